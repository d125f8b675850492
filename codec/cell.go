package codec

import (
	"encoding/binary"
	"math"
)

// Column numbers a cell within a row. In HBase it is the qualifier, as two
// big-endian bytes. Column 0 belongs to the engine.
type Column uint16

// Cell is one column of a row.
type Cell struct {
	Column Column
	Value  []byte
}

// Hidden columns. Their cells are encoded like any other value.
const (
	// ColumnWritten is an int64, the Unix milliseconds of the last write. A row
	// without it is not a record, whatever other hidden cells it holds.
	ColumnWritten Column = 1
	// ColumnCommitted is an int64, the transaction timestamp of the row's value. Absent means 0.
	ColumnCommitted Column = 2
	// ColumnLock is a binary: a transaction's lock with its pending value.
	ColumnLock Column = 3
	// ColumnSequence is an int64 that numbers the record's changes in streams.
	ColumnSequence Column = 4
	// ColumnPosition is a binary: the source position of the last ingested change.
	ColumnPosition Column = 5
	// ColumnRecordKey is a binary: the row key of the record that holds a unique
	// index entry. Other entries have it, empty, if they have no other cell.
	ColumnRecordKey Column = 6
	// ColumnPayload is a binary: the content of a catalog, outbox or marker row.
	ColumnPayload Column = 7

	// FirstAttributeColumn is the lowest column of a declared attribute.
	FirstAttributeColumn Column = 32
)

// AppendCell appends the stored form of v, which must not be null: its type as
// one byte, then a bool as 00 or 01, an integer as a zigzag varint, a float as
// big-endian IEEE 754, a string or binary as it is, and a set as the ascending
// key parts of its members.
func AppendCell(dst []byte, v Value) []byte {
	dst = append(dst, byte(v.typ))
	switch {
	case v.typ == TypeBool:
		return append(dst, byte(v.num))
	case v.typ.IsInteger():
		return binary.AppendVarint(dst, v.Int())
	case v.typ == TypeFloat:
		return binary.BigEndian.AppendUint32(dst, math.Float32bits(float32(v.Float())))
	case v.typ == TypeDouble:
		return binary.BigEndian.AppendUint64(dst, v.num)
	}
	return append(dst, v.str...)
}

// DecodeCell reads what AppendCell wrote. The value does not share memory with cell.
func DecodeCell(cell []byte) (Value, error) {
	if len(cell) == 0 {
		return Value{}, corruptf("a cell is empty")
	}
	t, body := Type(cell[0]), cell[1:]
	switch {
	case t.IsBytes():
		return Value{typ: t, str: string(body)}, nil
	case t.IsSet():
		if _, err := decodeMembers(t.Member(), body); err != nil {
			return Value{}, err
		}
		return Value{typ: t, str: string(body)}, nil
	case t.IsInteger():
		n, size := binary.Varint(body)
		shortest := size == 1 || size > 1 && body[size-1] != 0
		if v, fits := Int64Value(n).convertNumber(t); fits && shortest && size == len(body) {
			return v, nil
		}
	case t == TypeBool && len(body) == 1 && body[0] <= 1:
		return BoolValue(body[0] == 1), nil
	case t == TypeFloat && len(body) == 4:
		return FloatValue(math.Float32frombits(binary.BigEndian.Uint32(body))), nil
	case t == TypeDouble && len(body) == 8:
		return Value{typ: t, num: binary.BigEndian.Uint64(body)}, nil
	}
	return Value{}, corruptf("a cell of %d bytes is no value of %s", len(cell), t)
}
