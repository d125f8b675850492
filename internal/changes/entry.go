// Package changes says how a change to a record is stored: as an entry, and in
// the outbox rows that are committed with the write. It does no I/O.
package changes

import (
	"slices"

	"sds/codec"
	"sds/internal/engine"
	"sds/internal/packed"
)

// Action is what a write did. The values are stored.
type Action uint8

// The actions.
const (
	Put Action = iota + 1
	Increment
	// Remove takes away the record, or the named attributes.
	Remove
	// Rewrite changes only the record's expiry or ingest position. It is for recovery, and no message.
	Rewrite
)

// Entry is one change to a record.
type Entry struct {
	Action Action
	// Writer is the id of the key that signed the write, or else a description.
	Writer string
	// Named are the columns that the write named. Those of an Increment hold its amounts.
	Named []engine.Cell
	// Before and After are the record's cells, or none while it is missing.
	Before, After []engine.Cell
	// Expires is that of the row after the write.
	Expires int64
}

func (e Entry) appendTo(w packed.Writer) packed.Writer {
	after := withoutSequence(e.After)
	w = w.Numbers(uint64(e.Action), uint64(e.Expires)).Bytes([]byte(e.Writer)).CountedCells(e.Named).CountedCells(after)
	return w.CountedCells(engine.Difference(after, withoutSequence(e.Before)))
}

// ReadEntry reads the next entry. Its cells share memory with in.
func ReadEntry(in *packed.Reader) Entry {
	e := Entry{Action: Action(in.Number()), Expires: int64(in.Number()), Writer: string(in.Bytes()), Named: in.CountedCells(), After: in.CountedCells()}
	e.Before = engine.Overlay(e.After, in.CountedCells())
	return e
}

func findSequence(cells []engine.Cell) (at int, found bool) {
	return slices.BinarySearchFunc(cells, codec.ColumnSequence, func(c engine.Cell, wanted codec.Column) int { return int(c.Column) - int(wanted) })
}

func withoutSequence(cells []engine.Cell) []engine.Cell {
	if at, found := findSequence(cells); found {
		return slices.Concat(cells[:at], cells[at+1:])
	}
	return cells
}

// WithSequence returns cells that also name the record's latest logged change.
func WithSequence(cells []engine.Cell, sequence uint64) []engine.Cell {
	cell := engine.Cell{Column: codec.ColumnSequence, Value: codec.AppendCell(nil, codec.Int64Value(int64(sequence)))}
	at, found := findSequence(cells)
	rest := cells[at:]
	if found {
		rest = rest[1:]
	}
	return slices.Concat(cells[:at], []engine.Cell{cell}, rest)
}

// SequenceOf returns what WithSequence has added, or zero.
func SequenceOf(cells []engine.Cell) uint64 {
	at, found := findSequence(cells)
	if !found {
		return 0
	}
	sequence, _ := codec.DecodeCell(cells[at].Value) // zero stands for "unknown", which is always safe
	return uint64(sequence.Int())
}
