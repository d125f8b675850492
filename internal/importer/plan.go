package importer

import (
	"fmt"
	"slices"

	"sds/codec"
	"sds/internal/recordfile"
	sds "sds/sdk/go"
)

// What Thrift's binary protocol adds to names and values. Each request also
// holds the table's name once for every put.
const (
	fieldOverhead = 19
	putOverhead   = 36 // of a put on its own, exactly
	itemOverhead  = 48 // of a put in a batch, at most
	batchOverhead = 64 // at most
)

// put is a row, or a piece of one.
type put struct {
	line   int
	record codec.Record
	bytes  int  // of the record on the wire
	last   bool // completes its row
}

// plan turns a row into one put, or several if it is too large for one request.
func (im *Import) plan(row recordfile.Row) ([]put, error) {
	room := sds.MaxRequestBytes - putOverhead - len(im.Table.Name())
	if size := recordBytes(row.Record); size <= room {
		return []put{{row.Line, row.Record, size, true}}, nil
	}
	key := slices.Clip(slices.DeleteFunc(slices.Clone(row.Record), func(f codec.Field) bool { return !im.Schema.IsKey(f.Name) }))
	empty := put{line: row.Line, record: key, bytes: recordBytes(key)}
	puts := []put{empty}
	for _, f := range row.Record {
		size := fieldBytes(f)
		switch {
		case im.Schema.IsKey(f.Name):
			continue
		case empty.bytes+size > room:
			return nil, &recordfile.RowError{Line: row.Line, Name: f.Name,
				Err: fmt.Errorf("the value takes %d bytes, and with its key must fit a request of %d", valueBytes(f.Value), sds.MaxRequestBytes)}
		case puts[len(puts)-1].bytes+size > room:
			puts = append(puts, empty)
		}
		p := &puts[len(puts)-1]
		p.record, p.bytes = append(p.record, f), p.bytes+size
	}
	puts[len(puts)-1].last = true
	return puts, nil
}

func recordBytes(r codec.Record) (size int) {
	for _, f := range r {
		size += fieldBytes(f)
	}
	return size
}

func fieldBytes(f codec.Field) int { return fieldOverhead + len(f.Name) + valueBytes(f.Value) }

func valueBytes(v codec.Value) int {
	switch t := v.Type(); {
	case t.IsSet():
		size := 5
		for _, member := range v.Members() {
			size += valueBytes(member)
		}
		return size
	case t.IsBytes():
		return 4 + v.Size()
	case t.IsFloating():
		return 8
	}
	return v.Size()
}
