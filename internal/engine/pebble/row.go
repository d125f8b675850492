package pebble

import (
	"encoding/binary"
	"fmt"
	"math"
	"time"

	"sds/codec"
	"sds/internal/engine"
)

// A row is one Pebble entry. Its key is the family's byte, then the row key. Its value is
//
//	commit id, 8 bytes | expiry in Unix ms or 0 | cells
//	cell = column | size | bytes
//
// with every number but the id a varint.

func storedKey(family engine.Family, key []byte) []byte {
	return append(append(make([]byte, 0, 1+len(key)), byte(family)), key...)
}

func appendRow(dst []byte, id uint64, expires int64, cells []engine.Cell) []byte {
	dst = binary.AppendUvarint(binary.BigEndian.AppendUint64(dst, id), uint64(expires))
	for _, cell := range cells {
		dst = binary.AppendUvarint(binary.AppendUvarint(dst, uint64(cell.Column)), uint64(len(cell.Value)))
		dst = append(dst, cell.Value...)
	}
	return dst
}

var errMalformed = fmt.Errorf("%w: a stored row is malformed", codec.ErrCorrupt)

// decodeRow returns a row whose cells point into value.
func decodeRow(key, value []byte) (engine.Row, error) {
	if len(value) <= 8 {
		return engine.Row{}, errMalformed
	}
	row := engine.Row{Key: key, Version: engine.Version{ID: binary.BigEndian.Uint64(value)}}
	expires, n := binary.Uvarint(value[8:])
	if n <= 0 {
		return engine.Row{}, errMalformed
	}
	if row.Expires = int64(expires); expires != 0 && row.Expires <= time.Now().UnixMilli() {
		return row, nil
	}
	var room [32]engine.Cell
	cells := room[:0]
	for value = value[8+n:]; len(value) > 0; {
		column, n := binary.Uvarint(value)
		if n <= 0 || column > math.MaxUint16 {
			return engine.Row{}, errMalformed
		}
		size, m := binary.Uvarint(value[n:])
		if m <= 0 || size > uint64(len(value)-n-m) {
			return engine.Row{}, errMalformed
		}
		value = value[n+m:]
		cells = append(cells, engine.Cell{Column: codec.Column(column), Value: value[:size:size]})
		value = value[size:]
	}
	row.Cells = append(row.Cells, cells...)
	return row, nil
}
