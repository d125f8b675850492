package records

import (
	"bytes"
	"context"
	"slices"

	"sds/index"
	"sds/internal/catalog"
	"sds/internal/engine"
	"sds/internal/fault"
)

// A unique entry passes from record to record, so it has a guard of its own, and
// a plan decides who holds it only once all its records have had their say.

// bid is one record's wish to write or remove a unique entry.
type bid struct {
	change engine.Change
	record []byte
	// had says that the record had this value before, so that it should be the holder.
	had bool
	// yields gives way to another holder without an error.
	yields bool
	// doubts asks for the entry to be read, however plain its state seems.
	doubts bool
}

// claim is the bids for one entry.
type claim struct {
	index *catalog.Index
	bids  []bid
	// outcome has the entry's key and guard from the start.
	outcome engine.Change
	holder  []byte
}

type claims struct {
	list  []*claim
	byKey map[string]*claim
}

func (cs *claims) add(x *catalog.Index, b bid) {
	c := cs.byKey[string(b.change.Key)]
	if c == nil {
		if cs.byKey == nil {
			cs.byKey = map[string]*claim{}
		}
		c = &claim{index: x, outcome: engine.Change{Family: engine.Index, Key: b.change.Key}}
		cs.list, cs.byKey[string(b.change.Key)] = append(cs.list, c), c
	}
	c.bids = append(c.bids, b)
}

// settleClaims adds the changes to unique entries, or fails with fault.Exists.
func (p *plan) settleClaims(ctx context.Context) error {
	var doubtful []*claim
	var keys [][]byte
	for _, c := range p.claims.list {
		if p.hopeful && c.index.Complete() && !p.table.Expiring() && !slices.ContainsFunc(c.bids, func(b bid) bool { return b.doubts }) {
			c.presume()
			p.presumes = true
		} else {
			doubtful, keys = append(doubtful, c), append(keys, c.outcome.Key)
		}
	}
	if len(keys) > 0 {
		rows, err := p.engine.Get(ctx, p.table.ID, engine.Index, keys...)
		for i := 0; i < len(rows) && err == nil; i++ {
			err = doubtful[i].learn(rows[i])
		}
		if err != nil {
			return err
		}
	}
	for _, c := range p.claims.list {
		if err := p.award(c); err != nil {
			return err
		}
	}
	return nil
}

// presume takes the entry for that of the record which had the value, whose own
// guard then protects it, or else for one that has never existed.
func (c *claim) presume() {
	if i := slices.IndexFunc(c.bids, func(b bid) bool { return b.had }); i >= 0 {
		c.holder, c.outcome.Guard = c.bids[i].record, engine.Blind
	}
}

func (c *claim) learn(entry engine.Row) (err error) {
	if c.outcome.Seen = entry.Version; len(entry.Cells) > 0 {
		c.holder, err = c.index.Layout.RecordKey(index.Entry{Key: entry.Key, Cells: entry.Cells})
	}
	return err
}

// award takes releases first, so that records can swap values in one commit.
func (p *plan) award(c *claim) error {
	for _, b := range c.bids {
		if b.change.Op == engine.Delete && bytes.Equal(c.holder, b.record) {
			c.holder, c.outcome.Op = nil, engine.Delete
		}
	}
	for _, b := range c.bids {
		switch {
		case b.change.Op == engine.Delete:
		case c.holder == nil || bytes.Equal(c.holder, b.record):
			c.holder, c.outcome.Op, c.outcome.Cells, c.outcome.Expires = b.record, engine.Replace, b.change.Cells, b.change.Expires
		case !b.yields:
			value, _ := c.index.Layout.KeyOf(c.outcome.Key) // this plan encoded it
			return p.refuse(c.index, b.record, fault.Exists.Errorf("it is unique, and %s is taken by record %s", describe(value), describeKey(p.table.Schema, c.holder)))
		}
	}
	// Even an entry that stays as it is gets checked: a backfill may have just given it to a record that is leaving it.
	p.changes = append(p.changes, c.outcome)
	return nil
}
