package importer

import (
	"context"
	"errors"
	"hash/crc32"
	"slices"
	"sync"
	"sync/atomic"

	"sds/internal/recordfile"
	sds "sds/sdk/go"
)

// sender spreads puts over lanes, each of which sends one batch at a time.
// After a failure nothing more is sent, and only what a quota has refused is sent
// again: a request with an unknown outcome could still land on top of a later row.
type sender struct {
	*Import
	lanes   []*lane
	running sync.WaitGroup
	failure atomic.Pointer[error]
	// turn is shared by the lanes that are sending, unless one needs the quota to itself.
	turn sync.RWMutex
}

type lane struct {
	filling []put
	bytes   int
	full    chan []put

	// The lane's goroutine owns these until it ends.
	unknown, unsent []int
	touched         int // the last line of which anything may be stored
	refused         int // the last line that the server refused
}

func startSender(ctx context.Context, im *Import) *sender {
	s := &sender{Import: im}
	for range max(im.Lanes, 1) {
		l := &lane{full: make(chan []put, 1)}
		s.lanes = append(s.lanes, l)
		s.running.Go(func() { s.drain(ctx, l) })
	}
	return s
}

func (s *sender) failed() bool { return s.failure.Load() != nil }

func (s *sender) fail(err error) { s.failure.CompareAndSwap(nil, &err) }

// add blocks while the row's lane is behind, which bounds memory.
func (s *sender) add(key []byte, puts []put) {
	l := s.lanes[crc32.ChecksumIEEE(key)%uint32(len(s.lanes))]
	for _, p := range puts {
		size := p.bytes + itemOverhead + len(s.Table.Name())
		if len(l.filling) == sds.MaxBatchOps || batchOverhead+l.bytes+size > sds.MaxRequestBytes {
			l.flush()
		}
		l.filling, l.bytes = append(l.filling, p), l.bytes+size
	}
}

func (l *lane) flush() {
	if len(l.filling) > 0 {
		l.full <- l.filling
		l.filling, l.bytes = nil, 0
	}
}

func (s *sender) drain(ctx context.Context, l *lane) {
	for batch := range l.full {
		s.deliver(ctx, l, batch)
	}
}

// deliver sends a batch. If the server refuses what it holds, as an index may, halving finds the rows at fault.
func (s *sender) deliver(ctx context.Context, l *lane, batch []put) {
	if batch = slices.DeleteFunc(batch, func(p put) bool { return p.line == l.refused }); len(batch) == 0 {
		return
	}
	batch, err := s.sendFairly(ctx, l, batch)
	refused := errors.Is(err, sds.ErrExists) || errors.Is(err, sds.ErrInvalid) || errors.Is(err, sds.ErrTooLarge)
	switch {
	case refused && len(batch) > 1:
		s.deliver(ctx, l, slices.Clone(batch[:len(batch)/2]))
		s.deliver(ctx, l, batch[len(batch)/2:])
		return
	case refused:
		l.refused = batch[0].line
		if err := s.countBad(&recordfile.RowError{Line: l.refused, Err: err}); err != nil {
			s.fail(err)
		}
		return
	case err != nil:
		s.fail(err)
	}
	for _, p := range batch {
		if p.last && p.line <= l.touched {
			l.unknown = append(l.unknown, p.line)
		} else if p.last {
			l.unsent = append(l.unsent, p.line)
		}
	}
}

// sendFairly is send, but a lane that a quota has kept out for a call's whole
// time tries once more alone, since the other lanes may have taken it all.
func (s *sender) sendFairly(ctx context.Context, l *lane, batch []put) (rest []put, err error) {
	s.turn.RLock()
	rest, err = s.send(ctx, l, batch)
	s.turn.RUnlock()
	if !errors.Is(err, sds.ErrThrottled) || ctx.Err() != nil {
		return rest, err
	}
	s.turn.Lock()
	defer s.turn.Unlock()
	if rest, err = s.send(ctx, l, rest); errors.Is(err, sds.ErrThrottled) {
		s.fail(err) // before the next lane takes its turn
	}
	return rest, err
}

// send counts what it writes of a batch, and returns the rest.
func (s *sender) send(ctx context.Context, l *lane, batch []put) (rest []put, err error) {
	if s.failed() {
		return batch, nil
	}
	results, err := s.write(ctx, batch)
	for i, p := range batch {
		outcome := err
		if results != nil {
			outcome = results[i].Err
		}
		if !errors.Is(outcome, sds.ErrThrottled) && !errors.Is(outcome, sds.ErrQuotaExceeded) && !errors.Is(outcome, sds.ErrDenied) {
			l.touched = max(l.touched, p.line)
		}
		if outcome != nil {
			rest = append(rest, p)
		} else if p.last {
			s.written.Add(1)
		}
	}
	return rest, err
}

// write returns no results if the error is that of every put.
func (s *sender) write(ctx context.Context, batch []put) ([]sds.Result, error) {
	switch {
	case s.DryRun:
		return nil, nil
	case s.Baseline:
		return s.writeBaseline(ctx, batch)
	case len(batch) == 1:
		err := s.Table.Put(ctx, batch[0].record) // has room for the largest values
		if errors.Is(err, sds.ErrInvalid) {
			// With a condition, a put may carry only some attributes of a lazy index. That takes the right to read.
			if again := s.Table.Put(ctx, batch[0].record, sds.Where("true")); !errors.Is(again, sds.ErrDenied) {
				err = again
			}
		}
		return nil, err
	}
	ops := make([]sds.Op, len(batch))
	for i, p := range batch {
		ops[i] = sds.PutOp(p.record)
	}
	return s.Table.Batch(ctx, ops...)
}

func (s *sender) writeBaseline(ctx context.Context, batch []put) ([]sds.Result, error) {
	changes, results := make([]sds.SourceChange, len(batch)), make([]sds.Result, len(batch))
	for i, p := range batch {
		changes[i] = sds.SourceChange{Action: sds.SourceWrite, Record: p.record}
	}
	outcomes, err := s.Table.Apply(ctx, changes...)
	for i, p := range batch {
		if i >= len(outcomes) {
			results[i].Err = err
		} else if p.last && outcomes[i] == sds.SourceSuperseded {
			s.superseded.Add(1)
		}
	}
	return results, err
}

// finish sends what is left, waits, and returns the lines of the rows that are not known to be written.
func (s *sender) finish() (unknown, unsent []int, err error) {
	for _, l := range s.lanes {
		l.flush()
		close(l.full)
	}
	s.running.Wait()
	for _, l := range s.lanes {
		unknown, unsent = append(unknown, l.unknown...), append(unsent, l.unsent...)
	}
	slices.Sort(unknown)
	slices.Sort(unsent)
	if failure := s.failure.Load(); failure != nil {
		err = *failure
	}
	return unknown, unsent, err
}
