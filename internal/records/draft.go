package records

import (
	"sds/codec"
	"sds/internal/engine"
	"sds/internal/fault"
)

// draft is a record as a plan has changed it so far.
type draft struct {
	// row is what was read. Only its key is set if no step needs to know more.
	row  engine.Row
	read bool
	// wiped says that the record has been removed; edits then start from nothing.
	wiped bool
	// edits are in column order, with a nil value for a cleared cell.
	edits []engine.Cell
}

// cells returns the record's cells with the edits applied.
func (d *draft) cells() []engine.Cell {
	switch {
	case d.wiped:
		return engine.Overlay(nil, d.edits)
	case d.edits == nil:
		return d.row.Cells
	}
	return engine.Overlay(d.row.Cells, d.edits)
}

// edit adds cells to the edits, and the time of writing, which makes the row a record.
func (d *draft) edit(cells []engine.Cell, written engine.Cell) {
	merged := append(make([]engine.Cell, 0, 1+len(cells)+len(d.edits)), written)
	earlier := d.edits[min(1, len(d.edits)):]
	for _, cell := range cells {
		for ; len(earlier) > 0 && earlier[0].Column <= cell.Column; earlier = earlier[1:] {
			if earlier[0].Column < cell.Column {
				merged = append(merged, earlier[0])
			}
		}
		merged = append(merged, cell)
	}
	d.edits = append(merged, earlier...)
}

// run applies one step and sets its result.
func (d *draft) run(schema *codec.Schema, s *step, written engine.Cell) (err error) {
	var record codec.Record
	if s.needsRead() {
		if record, err = decodeRecord(schema, s.key, d.cells()); err != nil {
			return err
		}
	}
	c := s.condition
	s.result = Result{Held: c == nil || c.heldAt != nil && *c.heldAt == d.row.Version || c.holds(record)}
	switch {
	case !s.result.Held:
	case s.action == Get:
		s.result.Record = s.projection.apply(record)
	case s.action == Increment:
		var cells []engine.Cell
		if s.result.Record, cells, err = increment(record, s.amounts); err == nil {
			d.edit(cells, written)
		}
	case s.action == Remove && s.cells == nil:
		d.wiped, d.edits = true, nil
	case s.action == Put || record != nil: // removing attributes does not create a record
		d.edit(s.cells, written)
	}
	return err
}

func increment(record codec.Record, amounts []amount) (sums codec.Record, cells []engine.Cell, err error) {
	for _, a := range amounts {
		old := record.Get(a.Name).Int() // zero if it is missing
		sum, err := codec.Int64Value(old + a.delta).Convert(a.Type)
		if err != nil || (sum.Int() > old) != (a.delta > 0) {
			return nil, nil, fault.Invalid.Errorf("adding %d to %d overflows attribute %q, which is of type %s", a.delta, old, a.Name, a.Type)
		}
		sums = append(sums, codec.Field{Name: a.Name, Value: sum})
		cells = append(cells, engine.Cell{Column: a.Column, Value: codec.AppendCell(nil, sum)})
	}
	return sums, cells, nil
}

// change returns what the engine must do to the record. It is a Check if nothing changed.
func (d *draft) change() engine.Change {
	c := engine.Change{Family: engine.Data, Key: d.row.Key, Seen: d.row.Version}
	if !d.read {
		c.Guard = engine.Blind
	}
	switch {
	case d.wiped && d.edits != nil:
		c.Op, c.Cells = engine.Replace, d.cells()
	case d.edits != nil:
		c.Op, c.Cells = engine.Merge, d.edits
	case d.wiped && (!d.read || isRecord(d.row.Cells)):
		c.Op = engine.Delete
	}
	return c
}
