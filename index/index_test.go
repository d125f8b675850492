package index

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"

	"sds/codec"
)

var schema, _ = codec.NewSchema(codec.Definition{
	Attributes: []codec.Attribute{
		{Name: "g", Type: codec.TypeString}, {Name: "k", Type: codec.TypeInt8}, {Name: "n", Type: codec.TypeInt8},
		{Name: "tags", Type: codec.TypeStringSet}, {Name: "more", Type: codec.TypeBoolSet}, {Name: "raw", Type: codec.TypeRawBinary},
	},
	Group: key("g"), Primary: key("k"),
})

func key(names ...string) (parts []codec.KeyPart) {
	for _, name := range names {
		parts = append(parts, codec.KeyPart{Attribute: strings.TrimPrefix(name, "-"), Descending: name[0] == '-'})
	}
	return parts
}

// sample returns the record g="a" k=1 n=-1 tags=[p q] raw=zz.
func sample() (rowKey []byte, cells []codec.Cell) {
	rowKey, _ = schema.RowKey(codec.Record{{Name: "g", Value: codec.StringValue("a")}, {Name: "k", Value: codec.Int8Value(1)}})
	tags, _ := codec.SetValue(codec.TypeStringSet, []codec.Value{codec.StringValue("q"), codec.StringValue("p")})
	return rowKey, []codec.Cell{
		{Column: 34, Value: codec.AppendCell(nil, codec.Int8Value(-1))}, {Column: 35, Value: codec.AppendCell(nil, tags)},
		{Column: 37, Value: codec.AppendCell(nil, codec.RawBinaryValue([]byte("zz")))},
	}
}

// These bytes are stored. Changing them needs a new format.
func TestEntriesKeepTheirBytes(t *testing.T) {
	const group = "61010100"
	record, cells := sample()
	for want, d := range map[string]Definition{
		"0200077f81 34=0201;":                      {Kind: Eager, Key: key("n")},
		"0200078081 34=0201 37=0a7a7a;":            {Kind: Immutable, Key: key("-n"), Projections: []string{"raw", "k"}},
		"0200077f 6=09610101000181 34=0201;":       {Kind: Eager, Key: key("n"), Unique: true},
		"0200078eff7f81 6=09;0200078fff7f81 6=09;": {Kind: Lazy, Key: key("-tags", "n")},
		"0200077e81 6=09;":                         {Kind: Eager, Key: key("-k")},
		"":                                         {Kind: Eager, Key: key("n", "more")},
	} {
		x, err := New(7, d, schema)
		if err != nil {
			t.Fatal(err)
		}
		entries, err := x.Entries(record, cells)
		got := ""
		for _, e := range entries {
			got += strings.TrimPrefix(fmt.Sprintf("%x", e.Key), group)
			for _, cell := range e.Cells {
				got += fmt.Sprintf(" %d=%x", cell.Column, cell.Value)
			}
			got += ";"
			if owner, err := x.RecordKey(e); !bytes.Equal(owner, record) {
				t.Errorf("entry %x leads to %x, %v", e.Key, owner, err)
			}
		}
		if got != want || err != nil {
			t.Errorf("%+v gives %s, %v; want %s", d, got, err, want)
		}
	}
}

func TestBadDefinitionsAreRefused(t *testing.T) {
	for cause, d := range map[string]Definition{
		"eager, lazy or immutable":   {Key: key("n")},
		"at least one attribute":     {Kind: Eager},
		`"m" is not declared`:        {Kind: Eager, Key: key("m")},
		`"p" is not declared`:        {Kind: Eager, Key: key("n"), Projections: []string{"p"}},
		"in the entity group":        {Kind: Eager, Key: key("g")},
		"twice":                      {Kind: Eager, Key: key("n", "-n")},
		"cannot be part of a key":    {Kind: Eager, Key: key("raw")},
		"a second set":               {Kind: Eager, Key: key("tags", "more")},
		"only an eager index can be": {Kind: Immutable, Key: key("n"), Unique: true},
		"has no projections":         {Kind: Lazy, Key: key("n"), Projections: []string{"raw"}},
	} {
		if _, err := New(1, d, schema); !errors.Is(err, codec.ErrInvalid) || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
	flat, _ := codec.NewSchema(codec.Definition{Attributes: schema.Attributes, Primary: key("k")})
	if _, err := New(1, Definition{Kind: Eager, Key: key("n")}, flat); err == nil || !strings.Contains(err.Error(), "with an entity group") {
		t.Errorf("got %v", err)
	}
}

// A position that decodes is the one that its bound encodes, and other bytes give an error.
func FuzzPositions(f *testing.F) {
	x, _ := New(7, Definition{Kind: Eager, Key: key("-tags", "n")}, schema)
	entries, _ := x.Entries(sample())
	front, group := entries[0].Key[:7:7], codec.Record{{Name: "g", Value: codec.StringValue("a")}}
	f.Add(entries[0].Key[len(front):])
	f.Add([]byte{0xfe})
	f.Fuzz(func(t *testing.T, parts []byte) {
		position := append(front, parts...)
		fields, err := x.KeyAt(group, position)
		if err != nil {
			if !errors.Is(err, codec.ErrCorrupt) {
				t.Fatal(err)
			}
			return
		}
		if b, err := x.Bound(fields); err == nil && !bytes.HasPrefix(position, b.Position) {
			t.Fatalf("%x became %x", position, b.Position)
		}
	})
}
