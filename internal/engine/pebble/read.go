package pebble

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"github.com/cockroachdb/pebble/v2"

	"sds/internal/engine"
)

// Get implements engine.Engine.
func (e *Engine) Get(ctx context.Context, id engine.TableID, family engine.Family, keys ...[]byte) ([]engine.Row, error) {
	t, err := e.use(ctx, id)
	if err != nil {
		return nil, err
	}
	defer t.gate.RUnlock()
	rows := make([]engine.Row, len(keys))
	for i, key := range keys {
		stripe := &t.stripes[t.stripeOf(key)]
		stripe.RLock()
		rows[i], err = t.read(storedKey(family, key))
		stripe.RUnlock()
		if err != nil {
			return nil, err
		}
	}
	return rows, nil
}

// read needs the row's stripe to be held.
func (t *table) read(stored []byte) (engine.Row, error) {
	if value := t.rows.get(stored); value != nil {
		return decodeRow(stored[1:], value)
	}
	value, closer, err := t.db.Get(stored)
	if errors.Is(err, pebble.ErrNotFound) {
		return engine.Row{Key: stored[1:]}, nil
	}
	if err != nil {
		return engine.Row{}, err
	}
	defer closer.Close()
	t.rows.set(stored, value)
	return decodeRow(stored[1:], bytes.Clone(value))
}

// Scan implements engine.Engine.
func (e *Engine) Scan(ctx context.Context, id engine.TableID, span engine.Span) (rows []engine.Row, more bool, err error) {
	t, err := e.use(ctx, id)
	if err != nil {
		return nil, false, err
	}
	defer t.gate.RUnlock()
	bounds := &pebble.IterOptions{LowerBound: storedKey(span.Family, span.Low), UpperBound: storedKey(span.Family, span.High)}
	if len(span.High) == 0 {
		bounds.UpperBound[0]++
	}
	if bytes.Compare(bounds.LowerBound, bounds.UpperBound) >= 0 {
		return nil, false, nil
	}
	iterator, err := t.db.NewIter(bounds)
	if err != nil {
		return nil, false, err
	}
	rows, more, err = collect(iterator, span)
	err = errors.Join(err, iterator.Close())
	if err == nil && t.syncing.Load() > 0 {
		err = t.db.LogData(nil, pebble.Sync) // returns once every write that the scan can have seen is on disk
	}
	if err != nil {
		return nil, false, err
	}
	return rows, more, nil
}

func collect(iterator *pebble.Iterator, span engine.Span) (rows []engine.Row, more bool, err error) {
	first, next := iterator.First, iterator.Next
	if span.Reverse {
		first, next = iterator.Last, iterator.Prev
	}
	size := 0
	for more = first(); more && len(rows) < span.MaxRows && size < span.MaxBytes; more = next() {
		key := iterator.Key()[1:]
		value, err := iterator.ValueAndErr()
		if err != nil {
			return nil, false, err
		}
		both := slices.Concat(key, value)
		row, err := decodeRow(both[:len(key):len(key)], both[len(key):])
		if err != nil {
			return nil, false, err
		}
		rows, size = append(rows, row), size+len(both)
	}
	return rows, more, nil
}
