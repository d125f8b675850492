package hbase

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"iter"
	"time"

	"github.com/tsuna/gohbase/pb"

	"sds/codec"
	"sds/internal/engine"
)

// Every row has a head cell, in column 0, whose timestamp is the row's Version.Stamp:
//
//	commit id, 8 bytes | 01 if live or 00 if deleted | expiry in Unix ms, 8 bytes, if any
const (
	headColumn = codec.Column(0)
	headSize   = 9
)

func qualifier(c codec.Column) []byte { return binary.BigEndian.AppendUint16(nil, uint16(c)) }

func encodeHead(id uint64, change *engine.Change) []byte {
	head := binary.BigEndian.AppendUint64(make([]byte, 0, headSize+8), id)
	if change.Op == engine.Delete {
		return append(head, 0)
	}
	head = append(head, 1)
	if change.Expires != 0 {
		head = binary.BigEndian.AppendUint64(head, uint64(change.Expires))
	}
	return head
}

// decodeHead returns a row without its cells, and whether they count.
func decodeHead(kv keyValue, now int64) (row engine.Row, live bool, err error) {
	head := kv.value
	if len(head) != headSize && len(head) != headSize+8 || head[8] > 1 {
		return row, false, fmt.Errorf("%w: a row in HBase has a malformed head cell", codec.ErrCorrupt)
	}
	row = engine.Row{Key: kv.row, Version: engine.Version{ID: binary.BigEndian.Uint64(head), Stamp: kv.timestamp}}
	if len(head) > headSize {
		row.Expires = int64(binary.BigEndian.Uint64(head[headSize:]))
	}
	return row, head[8] == 1 && (row.Expires == 0 || now < row.Expires), nil
}

// appendRows decodes the cells of whole rows of one family.
func appendRows(rows []engine.Row, from answer) ([]engine.Row, error) {
	now := time.Now().UnixMilli()
	cells := make([]engine.Cell, 0, len(from.inline)+min(len(from.block)/64, 1024))
	var row *engine.Row
	var live bool
	var first int
	for kv, err := range from.cells() {
		if err != nil {
			return nil, err
		}
		starts := row == nil || !bytes.Equal(row.Key, kv.row)
		if len(kv.qualifier) != 2 || starts != (binary.BigEndian.Uint16(kv.qualifier) == uint16(headColumn)) {
			return nil, fmt.Errorf("%w: a row in HBase has cells that SDS did not write", codec.ErrCorrupt)
		}
		if starts {
			rows = append(rows, engine.Row{})
			row, first = &rows[len(rows)-1], len(cells)
			if *row, live, err = decodeHead(kv, now); err != nil {
				return nil, err
			}
		} else if live {
			cells = append(cells, engine.Cell{Column: codec.Column(binary.BigEndian.Uint16(kv.qualifier)), Value: kv.value})
			row.Cells = cells[first:len(cells):len(cells)]
		}
	}
	return rows, nil
}

type keyValue struct {
	row, qualifier, value []byte
	timestamp             int64
}

var errCellBlock = errors.New("HBase sent a malformed block of cells")

// answer holds the cells of a read. HBase sends those of a lone get inside its
// message, and all others in a block behind it.
type answer struct {
	inline []*pb.Cell
	block  []byte
}

func (a answer) cells() iter.Seq2[keyValue, error] {
	return func(yield func(keyValue, error) bool) {
		for _, c := range a.inline {
			if !yield(keyValue{c.Row, c.Qualifier, c.Value, int64(c.GetTimestamp())}, nil) {
				return
			}
		}
		for block := a.block; len(block) > 0; {
			kv, size := cutKeyValue(block)
			if size == 0 {
				yield(kv, errCellBlock)
				return
			}
			if block = block[size:]; !yield(kv, nil) {
				return
			}
		}
	}
}

// cutKeyValue reads one cell in HBase's KeyValue codec, without copying it:
//
//	size 4 | key size 4 | value size 4 | key | value
//	key = row size 2 | row | family size 1 | family | qualifier | timestamp 8 | type 1
func cutKeyValue(b []byte) (kv keyValue, size int) {
	const header, trailer = 14, 9
	if len(b) < header {
		return kv, 0
	}
	keyEnd := 12 + int(binary.BigEndian.Uint32(b[4:]))
	end := keyEnd + int(binary.BigEndian.Uint32(b[8:]))
	rowEnd := header + int(binary.BigEndian.Uint16(b[12:]))
	if end > len(b) || end != 4+int(binary.BigEndian.Uint32(b)) || rowEnd >= keyEnd {
		return kv, 0
	}
	familyEnd := rowEnd + 1 + int(b[rowEnd])
	if familyEnd > keyEnd-trailer {
		return kv, 0
	}
	return keyValue{
		row: b[header:rowEnd:rowEnd], qualifier: b[familyEnd : keyEnd-trailer], value: b[keyEnd:end:end],
		timestamp: int64(binary.BigEndian.Uint64(b[keyEnd-trailer:])),
	}, end
}
