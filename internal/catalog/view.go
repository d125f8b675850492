package catalog

import (
	"context"
	"errors"
	"time"

	"sds/internal/engine"
	"sds/internal/fault"
	"sds/internal/meta"
)

// A view is the clone of a snapshot, which keeps an ordinary table still for a reader. It is loose
// storage from the start, so it is swept up if nobody closes it.
const (
	viewLife = time.Hour
	maxViews = 4
)

// OpenView returns the storage of a new view.
func (c *Catalog) OpenView(ctx context.Context, t *Table) (engine.TableID, error) {
	if t.Transactions == Transactional {
		return 0, fault.Invalid.Errorf("table %q is transactional, so it needs no view; scan it as of a transaction", t.Name)
	} else if t.Transactions != Ordinary {
		return 0, fault.Busy.Errorf("table %q is becoming transactional; try again when that job has ended", t.Name)
	}
	marks, err := meta.List[loose](ctx, c.meta, kindLoose.All())
	if err != nil {
		return 0, err
	}
	open := 0
	for _, l := range marks {
		if l.ViewOf == t.ID && time.Now().Before(l.KeepUntil) {
			open++
		}
	}
	if open >= maxViews {
		return 0, fault.Busy.Errorf("table %q has %d open views, which is the most; one that is not read for an hour is closed", t.Name, open)
	}
	id := engine.TableID(engine.NewCommitID())
	if err := c.meta.Commit(ctx, meta.Put(looseKey(id), loose{ID: id, KeepUntil: time.Now().Add(viewLife), Snapshot: true, Cloned: true, ViewOf: t.ID})); err != nil {
		return 0, err
	}
	if err = c.engine.Snapshot(ctx, t.ID, engine.SnapshotID(id)); err == nil {
		err = c.engine.Clone(ctx, engine.SnapshotID(id), id)
	}
	return id, c.Explain(ctx, t, err)
}

func (c *Catalog) readView(ctx context.Context, t *Table, id engine.TableID) (l loose, mark engine.Row, err error) {
	if mark, err = c.meta.Read(ctx, looseKey(id)); err == nil && meta.Exists(mark) {
		err = meta.Decode(mark, &l)
	}
	if err == nil && (l.ViewOf != t.ID || !isKept(mark)) {
		err = fault.TooOld.Errorf("the view of table %q is closed; start again", t.Name)
	}
	return l, mark, err
}

// UseView makes sure that a view is the table's, and keeps it open.
func (c *Catalog) UseView(ctx context.Context, t *Table, id engine.TableID) error {
	return meta.UntilNoConflict(func() error {
		l, mark, err := c.readView(ctx, t, id)
		if err != nil || time.Until(l.KeepUntil) > viewLife {
			return err
		}
		l.KeepUntil = time.Now().Add(viewLife + viewLife/10)
		return c.meta.Commit(ctx, meta.Replace(mark, l))
	})
}

// CloseView can be repeated.
func (c *Catalog) CloseView(ctx context.Context, t *Table, id engine.TableID) error {
	return meta.UntilNoConflict(func() error {
		_, mark, err := c.readView(ctx, t, id)
		if errors.Is(err, fault.TooOld) {
			return nil
		} else if err != nil {
			return err
		}
		return c.remove(ctx, mark)
	})
}
