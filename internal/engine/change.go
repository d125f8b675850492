package engine

import (
	"bytes"
	"fmt"
	"slices"

	"sds/codec"
)

// Op is what a Change does to its row.
type Op uint8

// The operations.
const (
	// Check leaves the row alone; only its guard counts.
	Check Op = iota
	// Merge writes the given cells, clears those with a nil Value and keeps the
	// rest. It is not for rows that expire: replace those.
	Merge
	// Replace leaves the row with exactly the given cells.
	Replace
	// Insert is a cheaper Replace, for a row that has no cells in other columns.
	Insert
	// Delete removes the row.
	Delete
)

// Guard says how a Change is ordered among the other writes to its row.
type Guard uint8

// The guards.
const (
	// IfUnchanged fails the commit with ErrConflict unless the row is still at Change.Seen.
	IfUnchanged Guard = iota
	// Blind needs no read: the change follows whatever the row holds.
	Blind
	// Dependent is for rows such as index entries, which change only together with
	// the row they belong to, or under a Check of it. Under a Check, Change.Seen
	// is the owner's version for a write, and the row's own for a Delete. Once
	// nothing writes such a row any more, a Delete needs no Check.
	Dependent
)

// Change is the part of a commit that concerns one row.
type Change struct {
	Family Family
	Key    []byte
	Op     Op
	// Cells are in column order, from column 1. Values are not empty.
	Cells []Cell
	// Expires, with Replace or Insert, is the Unix millisecond from which the row reads as
	// missing. Zero means never. A System row may then forget its version too.
	Expires int64
	Guard   Guard
	Seen    Version
	// AnyGroup lets the row be in another entity group than the commit's first. Only an engine that is not Shared takes it.
	AnyGroup bool
}

// Validate reports changes that break the contract of Commit.
func Validate(changes []Change, shared bool) error {
	if !slices.ContainsFunc(changes, func(c Change) bool { return c.Guard != Dependent || c.Op == Delete }) {
		return fmt.Errorf("a commit needs a guarded change")
	}
	group := codec.GroupOf(changes[0].Key)
	for _, c := range changes {
		if len(group) < 2 || !bytes.HasPrefix(c.Key, group) && (shared || !c.AnyGroup) {
			return fmt.Errorf("row %.64x is outside the commit's entity group", c.Key)
		}
		if c.Op == Check && c.Guard != IfUnchanged || c.Expires != 0 && c.Op != Replace && c.Op != Insert {
			return fmt.Errorf("the change to row %.64x mixes settings that exclude each other", c.Key)
		}
		if err := c.checkOrder(); err != nil {
			return err
		}
	}
	return nil
}

// ValidateLoad reports changes that break the contract of Load.
func ValidateLoad(changes []Change) error {
	for i := range changes {
		c := &changes[i]
		if len(codec.GroupOf(c.Key)) < 2 {
			return fmt.Errorf("row %.64x is in no entity group", c.Key)
		}
		if c.Op == Check || c.Op == Merge || c.Expires != 0 && c.Op != Replace {
			return fmt.Errorf("the change to row %.64x cannot be loaded", c.Key)
		}
		if err := c.checkOrder(); err != nil {
			return err
		}
	}
	return nil
}

func (c *Change) checkOrder() error {
	previous := codec.Column(0)
	for _, cell := range c.Cells {
		if cell.Column <= previous {
			return fmt.Errorf("the cells of row %.64x are out of order", c.Key)
		}
		previous = cell.Column
	}
	return nil
}

// Overlay returns base with the cells of a Merge applied. Both are in column
// order, and neither is changed.
func Overlay(base, merge []Cell) []Cell {
	cells := make([]Cell, 0, len(base)+len(merge))
	for _, cell := range merge {
		for len(base) > 0 && base[0].Column <= cell.Column {
			if base[0].Column < cell.Column {
				cells = append(cells, base[0])
			}
			base = base[1:]
		}
		if cell.Value != nil {
			cells = append(cells, cell)
		}
	}
	return append(cells, base...)
}

// Difference returns the cells of the Merge that turns old into wanted.
func Difference(old, wanted []Cell) (edits []Cell) {
	for len(old)+len(wanted) > 0 {
		switch {
		case len(wanted) == 0 || len(old) > 0 && old[0].Column < wanted[0].Column:
			edits, old = append(edits, Cell{Column: old[0].Column}), old[1:]
		case len(old) == 0 || wanted[0].Column < old[0].Column:
			edits, wanted = append(edits, wanted[0]), wanted[1:]
		default:
			if !bytes.Equal(old[0].Value, wanted[0].Value) {
				edits = append(edits, wanted[0])
			}
			old, wanted = old[1:], wanted[1:]
		}
	}
	return edits
}

// Removal returns the change that removes a Dependent row as it was read.
func Removal(family Family, row Row) Change {
	return Change{Family: family, Key: row.Key, Op: Delete, Guard: Dependent, Seen: row.Version}
}
