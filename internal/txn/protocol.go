package txn

import (
	"context"
	"errors"
	"slices"

	"sds/internal/engine"
	"sds/internal/fanout"
	"sds/internal/fault"
	"sds/internal/packed"
)

// transaction is a Tx that is being committed. Its first group has the primary.
type transaction struct {
	*Manager
	id     uint64
	groups []*group
	along  []engine.Change
	ts     Timestamp
}

// decide runs the protocol up to the commit point. The primary is locked first, so
// whoever finds another lock and no primary one knows that the transaction has ended.
func (t *transaction) decide(ctx context.Context) (err error) {
	primary, secondaries := t.groups[0], t.groups[1:]
	if err = t.prewrite(ctx, primary); err == nil && len(secondaries) > 0 {
		err = fanout.Each(secondaries, func(g *group) error { return t.prewrite(ctx, g) })
	}
	if err == nil {
		t.ts, err = t.Reserve(ctx, t.mostEntries())
	}
	if err != nil {
		return harmless(err)
	}
	changes := append(t.finishingAll(primary.rows, t.ts), t.along...)
	if len(secondaries) > 0 {
		marker := packed.Writer(nil).Numbers(uint64(t.ts))
		for _, g := range secondaries {
			for _, r := range g.rows {
				marker = appendPlace(marker, r.place)
			}
		}
		changes = append(changes, systemRow(markerKey(primary.rows[0].key, t.id), marker))
	}
	_, err = t.engine.Commit(ctx, primary.table, primary.epoch, changes)
	primary.locked = err != nil
	return err
}

// mostEntries returns how many timestamps are needed to number the entries of any one record.
func (t *transaction) mostEntries() (most int) {
	for _, g := range t.groups {
		for _, r := range g.rows {
			most = max(most, r.lock.note.Header().Count)
		}
	}
	return most
}

// finishTimeout bounds the removal of a transaction's locks. What is left is finished by whoever meets it.
const finishTimeout = mostLife

// await waits for finish until ctx ends, and lets it go on beyond that.
func (t *transaction) await(ctx context.Context, outcome error) error {
	if !slices.ContainsFunc(t.groups, func(g *group) bool { return g.locked || g.doubtful }) {
		return outcome
	}
	finished := make(chan error, 1)
	go func() { finished <- t.finish(outcome) }()
	select {
	case settled := <-finished:
		return settled
	case <-ctx.Done():
		return outcome
	}
}

// finish removes the locks that are left after decide, and returns its outcome, which it may have settled.
func (t *transaction) finish(outcome error) error {
	ctx, cancel := context.WithTimeout(context.Background(), finishTimeout)
	defer cancel()
	if errors.Is(outcome, fault.Unknown) {
		if outcome = t.settle(ctx, outcome); errors.Is(outcome, fault.Unknown) {
			return outcome
		}
	}
	ts := t.ts
	if outcome != nil {
		ts = aborted
	}
	_ = fanout.Each(t.groups, func(g *group) error { return t.release(ctx, g, ts) }) // whoever meets a lock does the rest
	return outcome
}

// settle finds out what became of a commit point that got no answer, and rolls the primary back if it has not landed yet.
func (t *transaction) settle(ctx context.Context, unknown error) error {
	primary := &row{place: t.groups[0].rows[0].place}
	err := t.reread(ctx, primary)
	if err == nil && primary.lockedBy(t.id) {
		if _, err = t.engine.Commit(ctx, primary.table, engine.AnyEpoch, []engine.Change{primary.unlocking()}); err == nil {
			return harmless(unknown)
		}
		err = t.reread(ctx, primary)
	}
	if err != nil {
		return unknown
	}
	// The row's timestamp proves nothing: a rival that has rolled this transaction back may have been given the same.
	if ts, _ := t.readMarker(ctx, primary.place, t.id); ts == t.ts {
		t.groups[0].locked = false
		return nil
	}
	return unknown
}

// harmless is for the error of a step that changes no value, whether or not it was applied.
func harmless(err error) error {
	if errors.Is(err, fault.Unknown) {
		return fault.Unavailable.Errorf("storage is unavailable: %s", err.Error())
	}
	return err
}

func (t *transaction) prewrite(ctx context.Context, g *group) error {
	changes := make([]engine.Change, len(g.rows))
	for i, r := range g.rows {
		if changes[i] = r.locking(); r.hasIntent() {
			changes = append(changes, r.lock.note.Intent(r.key, t.id))
		}
	}
	version, err := t.engine.Commit(ctx, g.table, g.epoch, changes)
	g.locked, g.doubtful = err == nil, err != nil && (g.doubtful || errors.Is(err, fault.Unknown))
	for _, r := range g.rows {
		r.version = version
	}
	return err
}

func (t *transaction) finishingAll(rows []*row, ts Timestamp) (changes []engine.Change) {
	for _, r := range rows {
		changes = t.finishing(changes, r, ts)
	}
	return changes
}

func (t *transaction) release(ctx context.Context, g *group, ts Timestamp) (err error) {
	if g.locked {
		_, err = t.engine.Commit(ctx, g.table, engine.AnyEpoch, t.finishingAll(g.rows, ts))
	}
	if !g.doubtful && !errors.Is(err, engine.ErrConflict) && !errors.Is(err, fault.Unknown) {
		return err
	}
	// Another server has finished some of the rows, or they may not be locked at all.
	return fanout.Each(g.rows, func(r *row) error {
		err := t.reread(ctx, r)
		if err == nil && r.lockedBy(t.id) {
			_, err = t.engine.Commit(ctx, r.table, engine.AnyEpoch, t.finishing(nil, r, ts))
		}
		return err
	})
}
