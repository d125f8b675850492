package records

import (
	"bytes"
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	"sds/codec"
	"sds/internal/catalog"
	"sds/internal/engine"
	"sds/internal/fault"
)

// write runs steps on one entity group as one commit, and plans again when it
// loses a race to another server. If atomic, one failed condition stops all.
func (s *Store) write(ctx context.Context, t *catalog.Table, steps []*step, atomic bool) error {
	keys := distinctKeys(steps)
	leave, err := s.queues.join(ctx, t.ID, keys)
	if err != nil {
		return err
	}
	defer leave()
	epoch := t.Epoch
	for lost := 0; ; lost++ {
		changes, err := s.plan(ctx, t, keys, steps, atomic)
		if err == nil && len(changes) > 0 {
			err = s.engine.Commit(ctx, t.ID, epoch, changes)
		}
		switch {
		case errors.Is(err, engine.ErrConflict):
			err = backOff(ctx, lost)
		case errors.Is(err, engine.ErrFenced):
			epoch, err = s.nextEpoch(ctx, t, epoch)
		default:
			return s.catalog.Explain(ctx, t, err)
		}
		if err != nil {
			return err
		}
	}
}

func distinctKeys(steps []*step) [][]byte {
	keys := make([][]byte, len(steps))
	for i, step := range steps {
		keys[i] = step.key
	}
	slices.SortFunc(keys, bytes.Compare)
	return slices.CompactFunc(keys, bytes.Equal)
}

// plan reads what the steps need, runs them and returns the changes to commit.
func (s *Store) plan(ctx context.Context, t *catalog.Table, keys [][]byte, steps []*step, atomic bool) ([]engine.Change, error) {
	drafts := make([]draft, len(keys))
	draftOf := func(key []byte) *draft {
		i, _ := slices.BinarySearchFunc(keys, key, bytes.Compare)
		return &drafts[i]
	}
	var toRead [][]byte
	for _, step := range steps {
		d := draftOf(step.key)
		if d.row.Key = step.key; step.needsRead() && !d.read {
			d.read, toRead = true, append(toRead, step.key)
		}
	}
	if len(toRead) > 0 {
		rows, err := s.engine.Get(ctx, t.ID, engine.Data, toRead...)
		if err != nil {
			return nil, err
		}
		for _, row := range rows {
			draftOf(row.Key).row = row
		}
	}

	written := engine.Cell{Column: codec.ColumnWritten, Value: codec.AppendCell(nil, codec.Int64Value(time.Now().UnixMilli()))}
	abandoned := false
	for _, step := range steps {
		if err := draftOf(step.key).run(t.Schema, step, written); err != nil {
			return nil, err
		}
		abandoned = abandoned || atomic && !step.result.Held
	}
	if abandoned {
		for _, step := range steps {
			step.result.Record = nil
		}
	}
	if err := checkReplySize(steps); err != nil {
		return nil, err
	}

	var changes []engine.Change
	for i := range drafts {
		d := &drafts[i]
		if abandoned {
			d.wiped, d.edits = false, nil
		}
		// Rows are read one by one, so an atomic batch has even the unchanged ones checked.
		if change := d.change(); change.Op != engine.Check || atomic && d.read && len(drafts) > 1 {
			changes = append(changes, change)
		}
	}
	return changes, nil
}

// backOff lets rival servers take turns at a record.
func backOff(ctx context.Context, lost int) error {
	select {
	case <-time.After(rand.N(500 * time.Microsecond << min(lost, 5))):
		return nil
	case <-ctx.Done():
		return errContended
	}
}

// nextEpoch follows a fenced commit. Steps name columns by id, so they stay valid.
func (s *Store) nextEpoch(ctx context.Context, t *catalog.Table, fenced engine.Epoch) (engine.Epoch, error) {
	now, err := s.catalog.Refresh(ctx, t)
	if err != nil {
		return 0, err
	}
	if err := now.CheckEnabled(); err != nil {
		return 0, err
	}
	if now.Epoch == fenced {
		return 0, fault.Unavailable.Errorf("storage is unavailable: it refuses epoch %d of table %q, which is the current one", fenced, t.Name)
	}
	return now.Epoch, nil
}
