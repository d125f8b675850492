package records

import (
	"slices"
	"strings"

	"sds/codec"
	"sds/index"
	"sds/internal/catalog"
	"sds/internal/engine"
	"sds/internal/fault"
)

// step is a validated Op and, once it has run, its result.
type step struct {
	// schema is the one that the step was checked against. The table may have moved on.
	schema *codec.Schema
	// writer is whom the table's log names.
	writer string
	action Action
	key    []byte
	// cells are what a Put writes, what a Rebuild expects, or what a Remove clears (nil means the record).
	cells      []engine.Cell
	amounts    []amount
	projection projection
	condition  *condition
	upkeep     upkeep
	source     *Source
	result     Result
	ticket
	// unitsRead is the size of the record that a Get has found.
	unitsRead int64
}

type amount struct {
	codec.Attribute
	delta int64
}

// needsRead reports whether the step depends on what the record holds.
func (s *step) needsRead() bool {
	return s.condition != nil || s.source != nil || s.action != Put && !s.removesRecord()
}

func (s *step) writes() bool { return s.action != Get }

func (s *step) removesRecord() bool { return s.action == Remove && s.cells == nil }

func (t Table) prepare(op Op) (s *step, err error) {
	schema := t.entry.Schema
	s = &step{schema: schema, writer: t.Writer, action: op.Action, ticket: ticket{op.Token, op.Condition}}
	if op.Action == Put || op.Action == Rebuild {
		s.key, err = schema.RowKey(op.Values)
	} else {
		s.key, err = exactKey(schema, op.Key)
	}
	if err != nil {
		return nil, err
	}
	if s.condition, err = newCondition(schema, op.Condition); err != nil {
		return nil, err
	}
	if s.condition != nil && (op.Action == Get || op.Action == Increment) {
		return nil, fault.Invalid.Errorf("only a put or a remove can have a condition")
	}
	switch op.Action {
	case Get:
		s.projection, err = newProjection(schema, op.Attributes)
	case Put, Rebuild:
		s.cells, err = encodeCells(schema, op.Values)
	case Remove:
		s.cells, err = clearedCells(schema, op.Attributes)
	case Increment:
		s.amounts, err = checkAmounts(schema, op.Values)
	default:
		err = fault.Invalid.Errorf("unknown action %d", op.Action)
	}
	if err == nil && op.Source != nil {
		err = s.addSource(op)
	}
	if err != nil {
		return nil, err
	}
	return s, s.checkIndexes(t.entry)
}

// checkIndexes applies the protocol's two rules about the attributes of local indexes.
func (s *step) checkIndexes(t *catalog.Table) error {
	for _, x := range t.Indexes {
		if x.State == catalog.Retiring || x.IsGlobal() {
			continue
		}
		if given, all := x.Layout.KeyCells(s.cells); x.Kind == index.Lazy && !s.needsRead() && given > 0 && given < all {
			return fault.Invalid.Errorf("a put without a condition must carry all of the attributes of lazy index %q or none: %s", x.Name, strings.Join(namesOf(x.Key), ", "))
		}
		for _, a := range s.amounts {
			if given, _ := x.Layout.KeyCells([]engine.Cell{{Column: a.Column}}); given > 0 {
				return fault.Invalid.Errorf("attribute %q is in the key of index %q, so it cannot be incremented; use a put with a condition", a.Name, x.Name)
			}
		}
	}
	return nil
}

func namesOf(parts []codec.KeyPart) (names []string) {
	for _, part := range parts {
		names = append(names, part.Attribute)
	}
	return names
}

// needs returns what a plan must know of the record, for the step itself or for the table's indexes, expiry and log.
func (s *step) needs(t *catalog.Table, hopeful bool) (need knowledge) {
	if s.needsRead() || s.action == Put && t.Expiring() || t.Transactions != catalog.Ordinary || t.Log.On {
		return wholeRow
	}
	for _, x := range t.Indexes {
		switch given, all := x.Layout.KeyCells(s.cells); {
		case x.Kind == index.Lazy && (given == 0 || given == all): // anything else was checked before the index was added
		case s.action == Put && !x.Layout.TouchedBy(s.cells):
		case s.action == Put && x.Kind == index.Immutable && hopeful:
			need = presumedNew
		default:
			return wholeRow
		}
	}
	return need
}

func exactKey(schema *codec.Schema, key codec.Record) ([]byte, error) {
	for _, f := range key {
		if !schema.IsKey(f.Name) {
			return nil, fault.Invalid.Errorf("attribute %.255q is not part of the key", f.Name)
		}
	}
	return schema.RowKey(key)
}

func byColumn(a, b engine.Cell) int { return int(a.Column) - int(b.Column) }

// encodeCells encodes the values that are not part of the key.
func encodeCells(schema *codec.Schema, values codec.Record) ([]engine.Cell, error) {
	const perCell = 12 // a type byte, and room for a number to widen
	cells := make([]engine.Cell, 0, min(len(values), codec.MaxAttributes))
	buffer := make([]byte, 0, values.Size()+perCell*len(values))
	for _, f := range values {
		if schema.IsKey(f.Name) {
			continue
		}
		attribute, err := schema.Attribute(f.Name)
		if err != nil {
			return nil, err
		}
		value, err := attribute.Convert(f.Value)
		if err != nil {
			return nil, err
		}
		start := len(buffer)
		buffer = codec.AppendCell(buffer, value)
		cells = append(cells, engine.Cell{Column: attribute.Column, Value: buffer[start:]})
	}
	slices.SortFunc(cells, byColumn)
	return cells, nil
}

func plainAttribute(schema *codec.Schema, name string) (codec.Attribute, error) {
	if schema.IsKey(name) {
		return codec.Attribute{}, fault.Invalid.Errorf("attribute %q is part of the key, which cannot be changed", name)
	}
	return schema.Attribute(name)
}

func clearedCells(schema *codec.Schema, names []string) (cells []engine.Cell, err error) {
	if names != nil && len(names) == 0 {
		return nil, fault.Invalid.Errorf("the list of attributes to remove is empty; leave it out to remove the record")
	}
	for _, name := range names {
		attribute, err := plainAttribute(schema, name)
		if err != nil {
			return nil, err
		}
		cells = append(cells, engine.Cell{Column: attribute.Column})
	}
	slices.SortFunc(cells, byColumn)
	return slices.CompactFunc(cells, func(a, b engine.Cell) bool { return a.Column == b.Column }), nil
}

func checkAmounts(schema *codec.Schema, values codec.Record) (amounts []amount, err error) {
	if len(values) == 0 {
		return nil, fault.Invalid.Errorf("an increment needs at least one amount")
	}
	for _, f := range values {
		attribute, err := plainAttribute(schema, f.Name)
		if err != nil {
			return nil, err
		}
		if !attribute.Type.IsInteger() {
			return nil, fault.Invalid.Errorf("attribute %q is of type %s; only integers can be incremented", f.Name, attribute.Type)
		}
		delta, err := f.Value.Convert(codec.TypeInt64)
		if err != nil {
			return nil, fault.Invalid.Errorf("the amount for attribute %q: %w", f.Name, err)
		}
		amounts = append(amounts, amount{attribute, delta.Int()})
	}
	slices.SortFunc(amounts, func(a, b amount) int { return int(a.Column) - int(b.Column) })
	return amounts, nil
}
