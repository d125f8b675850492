package records

import (
	"slices"

	"sds/codec"
	"sds/index"
	"sds/internal/catalog"
	"sds/internal/engine"
	"sds/quota"
)

// entryCost is what steps take of an index's own write units.
func entryCost(x *catalog.Index, steps []*step) (c quota.Cost) {
	for i := 0; i < len(steps) && x.Limits.Write.Units > 0; i++ {
		if s := steps[i]; s.touches(x) {
			c.Write += unitsOf(s.key, s.cells)
		}
	}
	return c
}

func (s *step) touches(x *catalog.Index) bool {
	if s.action == Get || x.State == catalog.Retiring {
		return false
	}
	added := func(a amount) bool { return x.Layout.TouchedBy([]engine.Cell{{Column: a.Column}}) }
	return s.removesRecord() && x.Kind != index.Lazy || x.Layout.TouchedBy(s.cells) || slices.ContainsFunc(s.amounts, added)
}

// unitsOf counts a row by its key and its attributes.
func unitsOf(key []byte, cells []engine.Cell) int64 {
	if isRecord(cells) {
		for len(cells) > 0 && cells[0].Column < codec.FirstAttributeColumn {
			cells = cells[1:]
		}
	}
	return quota.Units(len(key) + sizeOf(cells))
}

// cost is the published price of a step, but for the size of what a Get finds.
func (s *step) cost(t *catalog.Table) quota.Cost {
	if s.action == Get {
		return quota.Cost{Read: 1}
	}
	c := quota.Cost{Write: 1}
	if s.condition != nil || s.source != nil || s.action == Increment || s.action == Rebuild {
		c.Read++
	}
	for _, x := range t.Indexes {
		if !s.touches(x) {
			continue
		}
		if x.Limits.Write.Units == 0 {
			c.Write++
		}
		if x.Kind == index.Eager || x.IsGlobal() {
			c.Read++
		}
		if x.Unique {
			c.Read++
		}
	}
	size := unitsOf(s.key, s.cells)
	return quota.Cost{Read: c.Read * size, Write: c.Write * size}
}

func costOf(t *catalog.Table, steps []*step) (sum quota.Cost) {
	for _, s := range steps {
		sum = sum.Plus(s.cost(t))
	}
	return sum
}
