package records_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"sds/codec"
	"sds/internal/catalog"
	"sds/internal/engine"
	"sds/internal/records"
	"sds/internal/storetest"
)

// table is a table under test, named "t". Its methods fail the test on an error.
type table struct {
	*testing.T
	engine  engine.Engine
	catalog *catalog.Catalog
	store   *records.Store
}

func newTable(t *testing.T, spec catalog.Spec) table {
	t.Parallel()
	tb := table{T: t}.on(storetest.Open(t))
	_, err := tb.catalog.Create(t.Context(), "t", spec)
	tb.must(err)
	return tb
}

// on returns the table as a server of its own sees it through e.
func (t table) on(e engine.Engine) table {
	c, err := catalog.Open(t.Context(), e, nil)
	t.must(err)
	t.Cleanup(c.Close)
	return table{t.T, e, c, records.New(e, c)}
}

func (t table) must(err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (t table) refused(err error, kind error, cause string) {
	t.Helper()
	if !errors.Is(err, kind) || !strings.Contains(err.Error(), cause) {
		t.Errorf("got %v, want %q about %q", err, kind, cause)
	}
}

func (t table) try(op records.Op) error {
	_, err := t.store.Do(t.Context(), "t", op)
	return err
}

func (t table) do(op records.Op) records.Result {
	t.Helper()
	result, err := t.store.Do(t.Context(), "t", op)
	t.must(err)
	return result
}

// walk pages through a scan as clients do, and returns its records and matches.
func (t table) walk(s records.Scan) (found []codec.Record, matched int) {
	t.Helper()
	for {
		page, err := t.store.Scan(t.Context(), "t", s)
		t.must(err)
		if s.Limit > 0 && page.Matched > s.Limit {
			t.Fatalf("a page of at most %d has %d", s.Limit, page.Matched)
		}
		found, matched = append(found, page.Records...), matched+page.Matched
		if s.Start = page.Next; s.Start == nil {
			return found, matched
		}
	}
}

func (t table) expectScan(s records.Scan, want string) {
	t.Helper()
	if found, _ := t.walk(s); text(found...) != want {
		t.Errorf("the scan gives %s\nwant %s", text(found...), want)
	}
}

func (t table) expect(key codec.Record, want string) {
	t.Helper()
	if got := text(t.do(get(key)).Record); got != want {
		t.Fatalf("got %s, want %s", got, want)
	}
}

// rec builds a record from names, each followed by a string, an int or a codec.Value.
func rec(pairs ...any) (r codec.Record) {
	for pair := range slices.Chunk(pairs, 2) {
		value, _ := pair[1].(codec.Value)
		switch v := pair[1].(type) {
		case string:
			value = codec.StringValue(v)
		case int:
			value = codec.Int64Value(int64(v))
		}
		r = append(r, codec.Field{Name: pair[0].(string), Value: value})
	}
	return r
}

// text writes records as {a=1 b="x"}, with the names sorted, and a missing one as "none".
func text(found ...codec.Record) string {
	var all []string
	for _, r := range found {
		var fields []string
		for _, f := range r {
			fields = append(fields, fmt.Sprintf("%s=%s", f.Name, f.Value))
		}
		slices.Sort(fields)
		if all = append(all, "{"+strings.Join(fields, " ")+"}"); r == nil {
			all[len(all)-1] = "none"
		}
	}
	return strings.Join(all, " ")
}

func get(key codec.Record) records.Op    { return records.Op{Action: records.Get, Key: key} }
func remove(key codec.Record) records.Op { return records.Op{Action: records.Remove, Key: key} }

func put(key codec.Record, pairs ...any) records.Op {
	return records.Op{Action: records.Put, Values: slices.Concat(key, rec(pairs...))}
}

func add(key codec.Record, pairs ...any) records.Op {
	return records.Op{Action: records.Increment, Key: key, Values: rec(pairs...)}
}

var attributes = []codec.Attribute{
	{Name: "g", Type: codec.TypeString}, {Name: "k", Type: codec.TypeInt64},
	{Name: "n", Type: codec.TypeInt64}, {Name: "small", Type: codec.TypeInt8}, {Name: "s", Type: codec.TypeString},
}

// grouped has the entity group g and the primary key k.
func grouped(hashed bool) catalog.Spec {
	return catalog.Spec{Definition: codec.Definition{
		Attributes: attributes, Group: []codec.KeyPart{{Attribute: "g"}}, Hashed: hashed, Primary: []codec.KeyPart{{Attribute: "k"}},
	}}
}

func key(g string, k int) codec.Record { return rec("g", g, "k", k) }
