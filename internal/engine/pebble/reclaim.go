package pebble

import (
	"context"
	"errors"

	"github.com/cockroachdb/pebble/v2"

	"sds/internal/engine"
)

// Every stored key lies between these two.
var firstKey, lastKey = []byte{0}, []byte{0xff}

// Reclaim implements engine.Engine.
func (e *Engine) Reclaim(ctx context.Context, id engine.TableID) error {
	if found, err := e.deleteExpired(ctx, id); err != nil || !found {
		return err
	}
	if err := e.compact(ctx, id); err != nil {
		return err
	}
	t, err := e.use(ctx, id)
	if err != nil {
		return err
	}
	metrics := t.db.Metrics()
	t.gate.RUnlock()
	if logs := metrics.WAL.PhysicalSize + metrics.WAL.ObsoletePhysicalSize; int64(logs) < max(metrics.Total().TablesSize, 1<<20) {
		return nil // not worth a pause
	}
	return e.reopen(id)
}

// reopen drops the logs that Pebble keeps for reuse, and all but the previous manifest.
func (e *Engine) reopen(id engine.TableID) error {
	return e.exclusively(id, func(t *table) error { return errors.Join(t.close(), t.open(e.tableDir(id), e.pebbleOptions(false))) })
}

// Purge implements engine.Engine.
func (e *Engine) Purge(ctx context.Context, id engine.TableID) error {
	if _, err := e.deleteExpired(ctx, id); err != nil {
		return err
	}
	// The first round may only move a file of tombstones down, and their keys with it.
	for range 2 {
		if err := e.compact(ctx, id); err != nil {
			return err
		}
	}
	// Twice, because a manifest names the first and last key of each file that there was.
	return errors.Join(e.reopen(id), e.reopen(id))
}

func expired(row engine.Row) bool { return row.Expires != 0 && len(row.Cells) == 0 }

func (e *Engine) deleteExpired(ctx context.Context, id engine.TableID) (found bool, err error) {
	for _, family := range engine.Families {
		span := engine.Span{Family: family, MaxRows: 4096, MaxBytes: 1 << 20}
		for more := true; more; {
			var rows []engine.Row
			if rows, more, err = e.Scan(ctx, id, span); err != nil {
				return found, err
			}
			for _, row := range rows {
				if span = span.After(row.Key); expired(row) {
					if found, err = true, e.deleteIfExpired(ctx, id, family, row.Key); err != nil {
						return found, err
					}
				}
			}
		}
	}
	return found, nil
}

func (e *Engine) deleteIfExpired(ctx context.Context, id engine.TableID, family engine.Family, key []byte) error {
	t, err := e.use(ctx, id)
	if err != nil {
		return err
	}
	defer t.gate.RUnlock()
	stripe, stored := &t.stripes[t.stripeOf(key)], storedKey(family, key)
	stripe.Lock()
	defer stripe.Unlock()
	if row, err := t.read(stored); err != nil || !expired(row) {
		return err
	}
	t.rows.set(stored, nil)
	return t.db.Delete(stored, pebble.NoSync)
}

// compact rewrites every file of a table.
func (e *Engine) compact(ctx context.Context, id engine.TableID) error {
	t, err := e.use(ctx, id)
	if err != nil {
		return err
	}
	defer t.gate.RUnlock()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	t.stopUpkeep.Store(&stop)
	// Pebble leaves alone the bottom files that nothing newer overlaps.
	if err := errors.Join(t.db.Delete(firstKey, pebble.NoSync), t.db.Delete(lastKey, pebble.NoSync)); err != nil {
		return err
	}
	return t.db.Compact(ctx, firstKey, lastKey, false)
}
