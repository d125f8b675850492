package sds

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"sds/codec"
	"sds/idl"
)

const maxPageSize = 1000

// Query selects records in key order. The zero Query selects a whole table.
type Query struct {
	// Index, if set, names an index, whose key then orders and bounds the records.
	// For a local one that is the entity group, which must be given whole, the index's
	// key and the primary key. For a global one it is the index's group and key, and
	// the rest of the record's key. A bound holds one member in the place of a set.
	Index string
	// Prefix selects the records whose keys start with these attributes, such
	// as one entity group.
	Prefix any
	// Start and Stop bound the range in the direction of travel, so Start holds
	// the larger value in a reverse scan or on a descending attribute. Each is
	// a key or its leading attributes, and may leave out those of Prefix. Only
	// a Stop that is a whole key is excluded. Nil is the edge of the table or prefix.
	Start, Stop any
	Reverse     bool
	// Filter drops records from the range. The server still reads them.
	Filter Filter
	// Attributes are those to return. None means all.
	Attributes []string
	// Limit caps the matches in all. Zero means no limit.
	Limit int
	// PageSize caps the matches of one call. Zero means 1000, which is also the most.
	PageSize int
	// View, if set, is read in the place of the table as it is now.
	View *View
}

// bounds returns the start and stop keys with the prefix merged in.
func (q Query) bounds() (start, stop datums, err error) {
	prefix, err := keyFields(q.Prefix)
	if err != nil {
		return nil, nil, fmt.Errorf("prefix: %w", err)
	}
	if start, err = boundWithin(prefix, q.Start); err != nil {
		return nil, nil, fmt.Errorf("start: %w", err)
	}
	if stop, err = boundWithin(prefix, q.Stop); err != nil {
		return nil, nil, fmt.Errorf("stop: %w", err)
	}
	delete(stop, idl.SCAN_SNAPSHOT) // it may be a page's Next
	return start, stop, nil
}

func boundWithin(prefix codec.Record, bound any) (datums, error) {
	fields, err := keyFields(bound)
	if err != nil {
		return nil, err
	}
	for _, f := range prefix {
		if own := fields.Get(f.Name); !own.IsNull() {
			if same, err := own.Convert(f.Value.Type()); err != nil || codec.Compare(same, f.Value) != 0 {
				return nil, invalidf("attribute %q is %s, but the prefix has %s", f.Name, own, f.Value)
			}
		}
	}
	return toDatums(slices.Concat(fields, prefix)), nil
}

// request returns the request for the first page.
func (q Query) request(t *Table) (*idl.ScanRequest, error) {
	if q.Limit < 0 || q.PageSize < 0 {
		return nil, invalidf("Limit and PageSize cannot be negative")
	}
	if q.Filter.err != nil {
		return nil, q.Filter.err
	}
	r := idl.NewScanRequest()
	r.TableName, r.Attributes, r.Reverse = &t.name, q.Attributes, q.Reverse
	r.Limit = int32(min(cmp.Or(q.PageSize, maxPageSize), cmp.Or(q.Limit, maxPageSize), maxPageSize))
	if q.Index != "" {
		r.IndexName = &q.Index
	}
	if q.Filter.text != "" {
		r.Condition = &q.Filter.text
	}
	if stop, _ := keyFields(q.Stop); q.Prefix != nil && len(stop) == 0 { // bounds reports the error
		r.IncludeStop = new(true) // the prefix may be a whole key
	}
	var err error
	r.StartKey, r.StopKey, err = q.bounds()
	if t.snapshot != 0 {
		r.StartKey = withReserved(r.StartKey, idl.SCAN_SNAPSHOT, t.snapshot)
	} else if q.View != nil {
		r.StartKey = withReserved(r.StartKey, q.View.field, q.View.number)
	}
	return r, err
}

func withReserved(start datums, field string, number int64) datums {
	bound := datums{}
	maps.Copy(bound, start)
	bound[field] = toDatum(codec.Int64Value(number))
	return bound
}
