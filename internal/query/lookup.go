package query

import (
	"slices"

	"sds/codec"
)

// lookup keeps a join from reading one range again for every outer row. SQLite makes no automatic index on a virtual table.
type lookup struct {
	// start and stop are the range that was read last, passes times in a row.
	start, stop codec.Record
	passes      int
	// byValue holds that range from its second pass on, unless it is too large.
	byValue map[string][]codec.Record
	bytes   int64
}

// recordOverhead and valueOverhead are about what Go needs to keep a record in the map.
const recordOverhead, valueOverhead = 120, 48

// serve gives c, whose scan has not begun, the records in which an attribute has a value. Otherwise it leaves c as it is.
func (l *lookup) serve(c *cursor, attribute string, value codec.Value) (served bool, err error) {
	if !slices.Equal(l.start, c.scan.Start) || !slices.Equal(l.stop, c.scan.Stop) {
		l.release(c.query)
		*l = lookup{start: c.scan.Start, stop: c.scan.Stop}
	}
	if l.passes++; l.passes == 2 {
		all := &cursor{table: c.table, scan: new(*c.scan), mayDivide: c.mayDivide}
		if err := l.load(all, attribute); err != nil {
			return false, err
		}
	}
	if l.byValue != nil {
		c.scan, c.page = nil, l.byValue[string(codec.AppendKeyPart(nil, value, false))]
	}
	return l.byValue != nil, nil
}

func (l *lookup) load(all *cursor, attribute string) error {
	l.byValue = map[string][]codec.Record{}
	for q := all.query; ; all.page = nil {
		if err := all.fill(); err != nil || all.EOF() {
			return err
		}
		for _, record := range all.page {
			value := record.Get(attribute)
			if value.IsNull() {
				continue
			}
			size := int64(recordOverhead + valueOverhead*len(record) + record.Size() + value.Size())
			if l.bytes, q.lookupRoom = l.bytes+size, q.lookupRoom-size; q.lookupRoom < 0 {
				l.release(q)
				return nil
			}
			key := string(codec.AppendKeyPart(nil, value, false))
			l.byValue[key] = append(l.byValue[key], slices.Clone(record)) // without the room of other attributes
		}
	}
}

func (l *lookup) release(q *query) {
	q.lookupRoom += l.bytes
	l.byValue, l.bytes = nil, 0
}
