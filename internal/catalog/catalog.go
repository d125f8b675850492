// Package catalog owns the list of tables, their life cycle and their jobs.
// It keeps them in the engine's meta table, so that a server has no state of its own.
package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"

	"sds/codec"
	"sds/internal/coord"
	"sds/internal/engine"
	"sds/internal/fault"
)

// Catalog is safe for concurrent use, also by several servers on one engine.
type Catalog struct {
	engine      engine.Engine
	coordinator coord.Coordinator
	logger      *slog.Logger
	cache       cache

	stopSweeping context.CancelFunc
	sweeper      sync.WaitGroup
}

// Open prepares the meta table of a new store, or checks the format of an existing one.
func Open(ctx context.Context, e engine.Engine, coordinator coord.Coordinator, logger *slog.Logger) (*Catalog, error) {
	c := &Catalog{engine: e, coordinator: coordinator, logger: cmp.Or(logger, slog.New(slog.DiscardHandler))}
	if e.Shared() {
		c.cache.lease = sharedLease
	}
	err := e.CreateTable(ctx, engine.MetaTable, nil)
	if err == nil {
		err = c.checkFormat(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("opening the catalog: %w", err)
	}
	ctx, c.stopSweeping = context.WithCancel(context.WithoutCancel(ctx))
	c.sweeper.Go(func() { c.keepSweeping(ctx) })
	return c, nil
}

// Close ends the catalog's background work. It leaves the engine open.
func (c *Catalog) Close() {
	c.stopSweeping()
	c.sweeper.Wait()
}

type format struct {
	Format int `json:"format"`
}

var formatKey = rowKey(systemOwner, kindFormat, "", 0)

func (c *Catalog) checkFormat(ctx context.Context) error {
	return untilNoConflict(func() error {
		row, err := c.read(ctx, formatKey)
		if err != nil {
			return err
		}
		if !exists(row) {
			return c.commit(ctx, store(row, format{codec.Format}))
		}
		var found format
		if err := decode(row, &found); err != nil || found.Format == codec.Format {
			return err
		}
		return fault.Unsupported.Errorf("the data is stored in format %d, and this release of SDS reads format %d; use a newer release", found.Format, codec.Format)
	})
}

// untilNoConflict repeats a read and commit that lost a race. The engine ends it at the context's deadline.
func untilNoConflict(attempt func() error) error {
	for {
		if err := attempt(); !errors.Is(err, engine.ErrConflict) {
			return err
		}
	}
}

// Ping reports whether the engine answers.
func (c *Catalog) Ping(ctx context.Context) error {
	_, err := c.read(ctx, formatKey)
	return err
}

// Lookup returns a table in any state, as it is now.
func (c *Catalog) Lookup(ctx context.Context, name string) (*Table, error) {
	t, _, err := c.readTable(ctx, name)
	return t, err
}

// List returns every table in the order of their names.
func (c *Catalog) List(ctx context.Context) ([]*Table, error) {
	var tables []*Table
	for row, err := range c.rows(ctx, rootOwner, kindTable) {
		if err != nil {
			return nil, err
		}
		t, err := decodeTable(row)
		if err != nil {
			return nil, err
		}
		tables = append(tables, t)
	}
	return tables, nil
}

// Size estimates a table's bytes in storage.
func (c *Catalog) Size(ctx context.Context, name string) (int64, error) {
	t, err := c.Lookup(ctx, name)
	if err != nil {
		return 0, err
	}
	size, err := c.engine.Size(ctx, t.ID)
	return size, c.Explain(ctx, t, err)
}

// Explain turns an engine's ErrNoTable for t into what users need to know. It
// returns any other error as it is.
func (c *Catalog) Explain(ctx context.Context, t *Table, err error) error {
	if !errors.Is(err, engine.ErrNoTable) {
		return err
	}
	if _, err := c.Refresh(ctx, t); err != nil {
		return err
	}
	return fault.Unavailable.Errorf("storage is unavailable: table %q is in the catalog, but its storage %s is missing", t.Name, t.ID)
}
