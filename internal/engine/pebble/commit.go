package pebble

import (
	"context"
	"slices"

	"github.com/cockroachdb/pebble/v2"

	"sds/internal/engine"
	"sds/internal/fault"
)

// Commit implements engine.Engine. Commits that arrive together share one sync.
func (e *Engine) Commit(ctx context.Context, id engine.TableID, epoch engine.Epoch, changes []engine.Change) error {
	if err := engine.Validate(changes); err != nil {
		return err
	}
	t, err := e.use(ctx, id)
	if err != nil {
		return err
	}
	defer t.gate.RUnlock()
	if epoch != t.Fence && epoch != t.Fence+1 {
		return engine.ErrFenced
	}
	held := t.lockRows(changes)
	defer func() {
		for _, stripe := range held {
			t.stripes[stripe].Unlock()
		}
	}()

	batch := t.db.NewBatch()
	defer batch.Close()
	commitID := engine.NewCommitID()
	for i := range changes {
		if err := t.stage(batch, commitID, &changes[i]); err != nil {
			return err
		}
	}
	if batch.Empty() {
		return nil
	}
	t.syncing.Add(1)
	defer t.syncing.Add(-1)
	if err := batch.Commit(pebble.Sync); err != nil {
		return fault.Unknown.Errorf("the outcome of the write is unknown: %w", err)
	}
	return nil
}

// lockRows takes the stripes in order, so that commits cannot deadlock.
func (t *table) lockRows(changes []engine.Change) []int {
	stripes := make([]int, len(changes))
	for i := range changes {
		stripes[i] = t.stripeOf(changes[i].Key)
	}
	slices.Sort(stripes)
	stripes = slices.Compact(stripes)
	for _, stripe := range stripes {
		t.stripes[stripe].Lock()
	}
	return stripes
}

func (t *table) stage(batch *pebble.Batch, commitID uint64, change *engine.Change) error {
	key := storedKey(change.Family, change.Key)
	cells := change.Cells
	if change.Guard == engine.IfUnchanged || change.Op == engine.Merge {
		old, err := t.read(key)
		if err != nil {
			return err
		}
		if change.Guard == engine.IfUnchanged && old.Version != change.Seen {
			return engine.ErrConflict
		}
		if change.Op == engine.Merge {
			cells = engine.Overlay(old.Cells, cells)
		}
	}
	switch change.Op {
	case engine.Check:
		return nil
	case engine.Delete:
		return batch.Delete(key, nil)
	}
	size := 32
	for _, cell := range cells {
		size += len(cell.Value) + 6
	}
	return batch.Set(key, appendRow(make([]byte, 0, size), commitID, change.Expires, cells), nil)
}
