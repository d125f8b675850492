package catalog

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"sds/internal/fault"
)

// sharedLease is how long a server may use a cached table when other servers can
// change it. Each change waits that long before it returns, so a call that
// starts afterwards sees the change on any server.
const sharedLease = time.Second

// loadTimeout bounds a read that several callers wait for.
const loadTimeout = 5 * time.Second

type cache struct {
	lease      time.Duration // zero if no other server can make changes
	generation atomic.Uint64 // counts this server's own changes
	entries    sync.Map      // name → *entry
	loads      singleflight.Group
}

// entry is the outcome of a read, with what was true just before it.
type entry struct {
	table      *Table
	err        error
	generation uint64
	readAt     time.Time
}

func (c *cache) invalidate() { c.generation.Add(1) }

// outlast waits until no server can be using what it cached before since.
func (c *cache) outlast(since time.Time) { time.Sleep(time.Until(since.Add(c.lease))) }

// Serving returns an enabled table, mostly from the cache.
func (c *Catalog) Serving(ctx context.Context, name string) (*Table, error) {
	generation, asked := c.cache.generation.Load(), time.Now()
	cached, _ := c.cache.entries.Load(name)
	e, _ := cached.(*entry)
	for e == nil || e.generation < generation || c.cache.lease > 0 && asked.Sub(e.readAt) >= c.cache.lease {
		select {
		case loaded := <-c.cache.loads.DoChan(name, func() (any, error) { return c.load(name), nil }):
			e = loaded.Val.(*entry)
		case <-ctx.Done():
			return nil, fault.Unavailable.Errorf("storage is unavailable: table %q was not looked up in time", name)
		}
	}
	if e.err != nil {
		return nil, e.err
	}
	return e.table, e.table.CheckEnabled()
}

func (c *Catalog) load(name string) *entry {
	ctx, cancel := context.WithTimeout(context.Background(), loadTimeout)
	defer cancel()
	e := &entry{generation: c.cache.generation.Load(), readAt: time.Now()}
	if e.table, e.err = c.Lookup(ctx, name); e.err == nil {
		c.cache.entries.Store(name, e)
	} else {
		c.cache.entries.Delete(name)
	}
	return e
}

// CheckEnabled returns an error unless the table serves its records.
func (t *Table) CheckEnabled() error {
	if t.State != Enabled {
		return fault.Busy.Errorf("table %q is %s; enable it to use its records", t.Name, t.State)
	}
	return nil
}

// Refresh returns the present state of a table that the engine has turned away.
func (c *Catalog) Refresh(ctx context.Context, stale *Table) (*Table, error) {
	c.cache.entries.Delete(stale.Name)
	t, _, err := c.readTableAs(ctx, stale.Name, stale.ID)
	return t, err
}
