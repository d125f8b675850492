package records

import (
	"slices"

	"sds/codec"
	"sds/index"
	"sds/internal/catalog"
	"sds/internal/changes"
	"sds/internal/engine"
	"sds/internal/fault"
)

// knowledge is what a plan must know of a record as it is stored.
type knowledge uint8

const (
	nothing knowledge = iota
	// presumedNew takes the record for missing, and leaves it to the commit's guard to say otherwise.
	presumedNew
	wholeRow
)

// draft is a record as a plan has changed it so far.
type draft struct {
	// row is what was read. Only its key is set unless known is wholeRow.
	row   engine.Row
	known knowledge
	// wiped says that the record has been removed; edits then start from nothing.
	wiped bool
	// edits are in column order, with a nil value for a cleared cell.
	edits  []engine.Cell
	upkeep upkeep
	// entries are for the table's log, if it has one.
	entries []changes.Entry
	// trail is set if the steps have sources.
	trail *trail
}

// upkeep is work on a record's index entries or expiry that leaves its values
// and its time of writing as they are.
type upkeep struct {
	// fill is the index whose entries are to be written.
	fill codec.IndexID
	// strays are entries of the index straysIn to remove, unless they are the record's.
	strays   []engine.Row
	straysIn codec.IndexID
	// rebuild stores the record again, with all its entries.
	rebuild bool
	// tidy does so if its expiry is not the table's, or it holds dropped attributes.
	tidy bool
}

// tend is the action of a step that has only upkeep.
const tend Action = 0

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
func (d *draft) run(s *step, written engine.Cell) (err error) {
	var record codec.Record
	if s.needsRead() && s.action != tend {
		if record, err = Decode(s.schema, s.key, d.cells()); err != nil {
			return err
		}
	}
	c := s.condition
	s.result = Result{Held: c == nil || c.holdsFor(d, record)}
	switch {
	case !s.result.Held:
	case s.action == tend:
		d.upkeep = s.upkeep
	case s.action == Rebuild:
		stored, err := encodeCells(s.schema, record)
		s.result.Held = record != nil && index.SameCells(stored, s.cells)
		d.upkeep.rebuild = s.result.Held
		return err
	case s.action == Get:
		s.result.Record, s.unitsRead = s.projection.apply(record), unitsOf(s.key, d.cells())
	case s.action == Increment:
		var cells []engine.Cell
		if s.result.Record, cells, err = increment(record, s.amounts); err == nil {
			d.edit(cells, written)
		}
	case s.removesRecord():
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
func (d *draft) change(t *catalog.Table) engine.Change {
	c := engine.Change{Family: engine.Data, Key: d.row.Key, Seen: d.row.Version}
	if d.known == nothing {
		c.Guard = engine.Blind
	}
	dropped := func(cell engine.Cell) bool { return t.HasDropped(cell.Column) }
	live := isRecord(d.row.Cells)
	untidy := d.upkeep.tidy && live && (d.row.Expires != expiresOf(d.row.Cells, t.Expiry) || slices.ContainsFunc(d.row.Cells, dropped))
	switch {
	case d.edits != nil && !d.wiped && !t.Expiring():
		c.Op, c.Cells = engine.Merge, d.edits
	case d.edits != nil, d.upkeep.rebuild && live, untidy:
		c.Op, c.Cells = engine.Replace, slices.DeleteFunc(slices.Clone(d.cells()), dropped)
		c.Expires = expiresOf(c.Cells, t.Expiry)
	case d.wiped && (d.known != wholeRow || live):
		c.Op = engine.Delete
	case d.upkeep.tidy && !live && d.row.Expires != 0:
		c.Op = engine.Delete // a later Merge would bring its cells back
	}
	return c
}

func expiresOf(record []engine.Cell, expiry catalog.Expiry) int64 {
	written, _ := codec.DecodeCell(record[0].Value) // this package's own int64
	return expiry.Expires(written.Int())
}
