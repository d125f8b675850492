package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"sds/internal/engine"
	"sds/internal/fault"
)

// Create makes a table that is ready when it returns. The name is claimed last,
// so a failure leaves no half-made table, only loose storage that is swept up.
func (c *Catalog) Create(ctx context.Context, name string, spec Spec) (*Table, error) {
	t, err := newTable(name, spec)
	if err != nil {
		return nil, err
	}
	slot, err := c.freeName(ctx, name)
	if err != nil {
		return nil, err
	}
	foundFree := time.Now()
	claim, err := c.makeStorage(ctx, t)
	if err != nil {
		if fault.KindOf(err) == fault.Unknown {
			err = fault.Unavailable.Errorf("storage is unavailable: %s", err.Error())
		}
		return nil, fmt.Errorf("table %q was not created: %w", name, err)
	}
	c.cache.outlast(foundFree) // some server may still know the name as another table's
	err = c.commit(ctx, append(storeTable(slot, t), keepVersion(t), erase(claim))...)
	if errors.Is(err, engine.ErrConflict) {
		c.tidy(ctx, claim)
		if _, err = c.freeName(ctx, name); err == nil {
			err = fault.Busy.Errorf("table %q was not created, because another change used the name meanwhile; try again", name)
		}
	}
	if err != nil {
		return nil, err
	}
	return t, nil
}

// makeStorage returns the row that marks the new storage as loose.
func (c *Catalog) makeStorage(ctx context.Context, t *Table) (engine.Row, error) {
	claim := engine.Row{Key: looseKey(t.ID)}
	if err := c.commit(ctx, store(claim, loose{ID: t.ID, KeepUntil: time.Now().Add(creationGrace)})); err != nil {
		return claim, err
	}
	if err := c.engine.CreateTable(ctx, t.ID, t.splitKeys()); err != nil {
		return claim, err
	}
	claim, err := c.read(ctx, claim.Key)
	if err == nil && !isKept(claim) {
		err = fault.Unavailable.Errorf("storage took too long to make it")
	}
	return claim, err
}

func (c *Catalog) freeName(ctx context.Context, name string) (engine.Row, error) {
	if err := checkName("table", name); err != nil {
		return engine.Row{}, err
	}
	row, err := c.read(ctx, tableKey(name))
	if err == nil && exists(row) {
		err = fault.Exists.Errorf("table %q already exists", name)
	}
	return row, err
}

// update commits what plan makes of a table's entry, which it may change, and
// returns once every server knows. No changes mean that there is nothing to do.
func (c *Catalog) update(ctx context.Context, name string, plan func(*Table, engine.Row) ([]engine.Change, error)) (t *Table, err error) {
	err = untilNoConflict(func() error {
		var row engine.Row
		if t, row, err = c.readTable(ctx, name); err != nil {
			return err
		}
		changes, err := plan(t, row)
		if err != nil || len(changes) == 0 {
			return err
		}
		if err = c.commit(ctx, changes...); err == nil {
			c.cache.outlast(time.Now())
		}
		return err
	})
	return t, err
}

// Alter gives a table the spec that edit makes from its current entry, and starts
// the jobs that this needs. Keys and types cannot change. Edit may be called more than once.
func (c *Catalog) Alter(ctx context.Context, name string, edit func(current *Table) (Spec, error)) (*Table, error) {
	return c.update(ctx, name, func(t *Table, row engine.Row) ([]engine.Change, error) {
		spec, err := edit(t)
		if err == nil {
			err = t.alter(spec)
		}
		if err != nil {
			return nil, err
		}
		return append(storeTable(row, t), keepVersion(t)), nil
	})
}

// Rename changes a table's name in one step. No record moves.
func (c *Catalog) Rename(ctx context.Context, from, to string) error {
	_, err := c.update(ctx, from, func(t *Table, row engine.Row) ([]engine.Change, error) {
		slot, err := c.freeName(ctx, to)
		t.Name = to
		return []engine.Change{erase(row), store(slot, t)}, err
	})
	return err
}

// Disable stops a table from serving records. No write lands after it returns.
func (c *Catalog) Disable(ctx context.Context, name string) error {
	t, err := c.update(ctx, name, func(t *Table, row engine.Row) ([]engine.Change, error) {
		if t.State != Enabled {
			return nil, nil
		}
		t.State = Disabling
		t.Epoch++
		return []engine.Change{store(row, t)}, nil
	})
	if err != nil {
		return err
	}
	if err := c.finishDisabling(ctx, t); err != nil {
		return fault.Unknown.Errorf("table %q is left disabling; disable or enable it again: %w", name, err)
	}
	return nil
}

// finishDisabling fences the epoch in which the table was last enabled. Nobody
// writes in the new one until it is enabled again.
func (c *Catalog) finishDisabling(ctx context.Context, t *Table) error {
	if t.State != Disabling {
		return nil
	}
	if err := c.engine.Fence(ctx, t.ID, t.Epoch); err != nil {
		return c.Explain(ctx, t, err)
	}
	return untilNoConflict(func() error {
		now, row, err := c.readTable(ctx, t.Name)
		if err != nil || now.ID != t.ID || now.Epoch != t.Epoch || now.State != Disabling {
			return err
		}
		now.State = Disabled
		return c.commit(ctx, store(row, now))
	})
}

// Enable lets a table serve records again.
func (c *Catalog) Enable(ctx context.Context, name string) error {
	_, err := c.update(ctx, name, func(t *Table, row engine.Row) ([]engine.Change, error) {
		switch t.State {
		case Disabling:
			return nil, cmp.Or(c.finishDisabling(ctx, t), engine.ErrConflict) // then read it again
		case Disabled:
			t.State = Enabled
			return []engine.Change{store(row, t)}, nil
		}
		return nil, nil
	})
	return err
}

// Drop removes a table and its records for good.
func (c *Catalog) Drop(ctx context.Context, name string) error {
	t, err := c.update(ctx, name, func(t *Table, row engine.Row) ([]engine.Change, error) {
		return []engine.Change{erase(row), blindly(store(engine.Row{Key: looseKey(t.ID)}, loose{ID: t.ID}))}, nil
	})
	if err != nil {
		return err
	}
	c.cache.entries.Delete(name)
	if mark, err := c.read(ctx, looseKey(t.ID)); err == nil {
		c.tidy(ctx, mark)
	}
	return nil
}
