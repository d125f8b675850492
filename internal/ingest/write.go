package ingest

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"

	"golang.org/x/sync/errgroup"

	"sds/codec"
	sds "sds/sdk/go"
)

// batchBytes leaves room in a request for the table's name.
const batchBytes = sds.MaxRequestBytes - 1024

var (
	errMissing    = errors.New("it updates a record that the table lacks; load the rows from before the feed first, with --baseline")
	errUnfiltered = errors.New("it may make the filter take a document of which the table has no record; read a change stream with full documents")
	errRaced      = errors.New("its record was loaded while it was being applied; load the baseline before the feed")
)

// write returns once each change of a chunk is applied, superseded or rejected.
func (r *Run) write(ctx context.Context, c *chunk) error {
	// The source's rows take turns at a unique value in an order that lanes do not keep. So what is refused comes again while others get through.
	for left := c.changes; len(left) > 0; {
		lanes := map[laneID]*lane{}
		for _, one := range left {
			id := laneID{one.table.Name(), crc32.ChecksumIEEE(codec.GroupOf(one.key)) % uint32(r.Lanes)}
			if lanes[id] == nil {
				lanes[id] = &lane{Run: r, chunk: c, blocked: map[string]bool{}}
			}
			lanes[id].changes = append(lanes[id].changes, one)
		}
		writers, ctx := errgroup.WithContext(ctx)
		writers.SetLimit(r.Lanes)
		for _, l := range lanes {
			writers.Go(func() error { return l.drain(ctx) })
		}
		if err := writers.Wait(); err != nil {
			return err
		}
		var again []*change
		for _, l := range lanes {
			again = append(again, l.again...)
		}
		if len(again) == len(left) {
			again = giveUpFirsts(c, again)
		}
		left = again
	}
	return nil
}

// giveUpFirsts rejects the changes that an index has refused, and returns those that waited behind them.
func giveUpFirsts(c *chunk, changes []*change) []*change {
	return slices.DeleteFunc(changes, func(one *change) bool {
		if one.refusal != nil {
			c.reject(one.message, one.refusal)
		}
		return one.refusal != nil
	})
}

type laneID struct {
	table  string
	number uint32
}

// lane writes the changes of some entity groups of one table, in order.
type lane struct {
	*Run
	chunk   *chunk
	changes []*change
	// again are those that a unique index has refused, and the later ones that build on them. blocked has their keys.
	again   []*change
	blocked map[string]bool
}

func (l *lane) drain(ctx context.Context) error {
	var batch []*change
	bytes, keys := 0, map[string]bool{}
	flush := func() error {
		err := l.send(ctx, batch)
		batch, bytes = nil, 0
		clear(keys)
		return err
	}
	for _, c := range l.changes {
		if c.action == sds.SourceAmend && keys[string(c.key)] && (c.needsRecord() || c.unique) {
			if err := flush(); err != nil {
				return err
			}
		}
		if c.refusal = nil; c.action == sds.SourceAmend && l.blocked[string(c.key)] {
			l.again = append(l.again, c)
			continue
		}
		c, err := l.complete(ctx, c)
		if err != nil {
			return err
		} else if c == nil {
			continue
		}
		if len(batch) == sds.MaxChanges || bytes+c.size() > batchBytes {
			if err := flush(); err != nil {
				return err
			}
		}
		batch, bytes, keys[string(c.key)] = append(batch, c), bytes+c.size(), true
	}
	return flush()
}

// complete reads the record if the change needs it. It returns nil for a change that it has rejected.
// No guard is needed: whatever a rival writes meanwhile also supersedes this change.
func (l *lane) complete(ctx context.Context, c *change) (*change, error) {
	if !c.needsRecord() {
		return c, nil
	}
	var stored codec.Record
	err := l.patiently(ctx, func() error { return c.table.Get(ctx, c.keyFields(), &stored) })
	if err != nil && !errors.Is(err, sds.ErrRecordNotFound) {
		return nil, err
	}
	done, bad := c.on(stored)
	if bad != nil {
		l.chunk.reject(c.message, bad)
	}
	return done, nil
}

// send halves a batch that the server refuses, to find the changes at fault.
func (l *lane) send(ctx context.Context, batch []*change) error {
	err := l.patiently(ctx, func() error {
		if len(batch) == 0 {
			return nil
		}
		wire := make([]sds.SourceChange, len(batch))
		for i, c := range batch {
			wire[i] = sds.SourceChange{Action: c.action, Record: c.record, Cleared: c.cleared, Position: c.position}
		}
		outcomes, err := batch[0].table.Apply(ctx, wire...)
		l.count(batch, outcomes)
		batch = batch[len(outcomes):]
		return err
	})
	switch taken := errors.Is(err, sds.ErrExists); {
	case err == nil:
	case !taken && !errors.Is(err, sds.ErrTooLarge):
		return fmt.Errorf("writing to table %q: %w", batch[0].table.Name(), err)
	case len(batch) > 1:
		if err := l.send(ctx, batch[:len(batch)/2]); err != nil {
			return err
		}
		return l.send(ctx, batch[len(batch)/2:])
	case taken:
		batch[0].refusal, l.blocked[string(batch[0].key)], l.again = err, true, append(l.again, batch[0])
	default:
		l.chunk.reject(batch[0].message, err)
	}
	return nil
}

func (l *lane) count(batch []*change, outcomes []sds.SourceOutcome) {
	var done Counts
	for i, outcome := range outcomes {
		switch c := batch[i]; {
		case outcome == sds.SourceSuperseded:
			done.Superseded++
		case outcome == sds.SourceApplied && c.flaw != nil:
			l.chunk.reject(c.message, c.flaw)
		case outcome == sds.SourceApplied:
			done.Applied++
		case c.filter != nil && !c.filtered:
			done.Unmapped++
		case c.filter != nil:
			l.chunk.reject(c.message, errUnfiltered)
		default:
			l.chunk.reject(c.message, errMissing)
		}
	}
	l.chunk.mu.Lock()
	defer l.chunk.mu.Unlock()
	l.chunk.Applied, l.chunk.Superseded, l.chunk.Unmapped = l.chunk.Applied+done.Applied, l.chunk.Superseded+done.Superseded, l.chunk.Unmapped+done.Unmapped
}
