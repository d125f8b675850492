package codec

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func mailDefinition() Definition {
	return Definition{
		Attributes: []Attribute{{Name: "user", Type: TypeString}, {Name: "id", Type: TypeInt32}, {Name: "body", Type: TypeRawBinary}},
		Group:      []KeyPart{{Attribute: "user"}},
		Hashed:     true,
		Primary:    []KeyPart{{Attribute: "id", Descending: true}},
	}
}

// grow adds attributes to d, and then key parts, until it has that many.
func grow(d *Definition, attributes, keyParts int) {
	for len(d.Attributes) < attributes {
		name := "a" + strconv.Itoa(len(d.Attributes))
		d.Attributes = append(d.Attributes, Attribute{Name: name, Type: TypeBool})
		if len(d.Group)+len(d.Primary) < keyParts {
			d.Primary = append(d.Primary, KeyPart{Attribute: name})
		}
	}
}

func setColumns(d *Definition, columns ...Column) {
	for i, c := range columns {
		d.Attributes[i].Column = c
	}
}

func TestSchemaLookups(t *testing.T) {
	d := mailDefinition()
	s := must(NewSchema(d))
	if !slices.Equal(d.Attributes, mailDefinition().Attributes) {
		t.Error("NewSchema changed its argument")
	}
	want := Attribute{Name: "body", Type: TypeRawBinary, Column: FirstAttributeColumn + 2}
	if at, ok := s.AttributeAt(want.Column); !ok || at != want || must(s.Attribute("body")) != want {
		t.Errorf("body is %+v", at)
	}
	if _, err := s.Attribute("Body"); !errors.Is(err, ErrInvalid) || !strings.Contains(err.Error(), `"Body"`) {
		t.Errorf("an undeclared name gave %v", err)
	}
	if !s.IsKey("user") || !s.IsKey("id") || s.IsKey("body") {
		t.Error("IsKey is wrong")
	}
}

func TestSchemaKeepsAssignedColumns(t *testing.T) {
	d := mailDefinition()
	setColumns(&d, 40, 32, 90)
	s := must(NewSchema(d))
	for column, want := range map[Column]string{40: "user", 32: "id", 90: "body", 33: "", ColumnWritten: ""} {
		if a, ok := s.AttributeAt(column); a.Name != want || ok != (want != "") {
			t.Errorf("column %d holds %q, want %q", column, a.Name, want)
		}
	}
}

func TestSchemaAtItsLimits(t *testing.T) {
	d := mailDefinition()
	d.Attributes[2].Name = strings.Repeat("北", MaxNameBytes/3)
	grow(&d, MaxAttributes, MaxKeyParts)
	if _, err := NewSchema(d); err != nil {
		t.Error(err)
	}
}

func TestBadSchemas(t *testing.T) {
	for _, c := range []struct {
		edit  func(*Definition)
		class error
		want  string
	}{
		{func(d *Definition) { grow(d, MaxAttributes+1, 0) }, ErrTooLarge, "1025 attributes"},
		{func(d *Definition) { grow(d, 100, MaxKeyParts+1) }, ErrTooLarge, "33 parts"},
		{func(d *Definition) { d.Attributes[2].Name = strings.Repeat("a", MaxNameBytes+1) }, ErrTooLarge, "256 bytes"},
		{func(d *Definition) { d.Attributes[2].Name = "" }, ErrInvalid, "no name"},
		{func(d *Definition) { d.Attributes[2].Name = "a\n" }, ErrInvalid, "control characters"},
		{func(d *Definition) { d.Attributes[2].Name = "\xff" }, ErrInvalid, "UTF-8"},
		{func(d *Definition) { d.Attributes[2].Name = "$a" }, ErrInvalid, "start with $"},
		{func(d *Definition) { d.Attributes[2].Name = "id" }, ErrInvalid, `"id" is declared twice`},
		{func(d *Definition) { d.Attributes[2].Type = 11 }, ErrInvalid, "unknown type 11"},
		{func(d *Definition) { setColumns(d, 32, 33, 33) }, ErrInvalid, "column 33"},
		{func(d *Definition) { setColumns(d, 32, 33, 31) }, ErrInvalid, "column 31"},
		{func(d *Definition) { setColumns(d, 32, 33, 0) }, ErrInvalid, "column 0"},
		{func(d *Definition) { d.Primary = nil }, ErrInvalid, "at least one attribute"},
		{func(d *Definition) { d.Group = nil }, ErrInvalid, "hashing needs an entity group"},
		{func(d *Definition) { d.Group[0].Attribute = "who" }, ErrInvalid, `"who" is not declared`},
		{func(d *Definition) { d.Primary[0].Attribute = "user" }, ErrInvalid, "in the key twice"},
		{func(d *Definition) { d.Primary[0].Attribute = "body" }, ErrInvalid, "cannot be part of a key"},
		{func(d *Definition) { d.Attributes[0].Type = TypeStringSet }, ErrInvalid, "cannot be part of a key"},
	} {
		d := mailDefinition()
		c.edit(&d)
		if _, err := NewSchema(d); !errors.Is(err, c.class) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want an error of class %q with %q", err, c.class, c.want)
		}
	}
}
