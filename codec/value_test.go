package codec

import (
	"errors"
	"slices"
	"strings"
	"testing"
)

func TestTypeNames(t *testing.T) {
	if n := len(Types()); n != 19 {
		t.Errorf("%d types, want 19", n)
	}
	for _, typ := range Types() {
		var got Type
		if err := got.UnmarshalText([]byte(strings.ToUpper(string(must(typ.MarshalText()))))); err != nil || got != typ {
			t.Errorf("%s reads back as %s, %v", typ, got, err)
		}
		if typ.IsSet() && typ.Member().Set() != typ {
			t.Errorf("%s is not the set of its member type", typ)
		}
	}
	if _, err := ParseType("int"); !errors.Is(err, ErrInvalid) || !strings.Contains(err.Error(), "int64, float") {
		t.Errorf("got %v, want an error that lists the types", err)
	}
	if TypeRawBinary.Set() != 0 || TypeBoolSet.Set() != 0 {
		t.Error("a type that cannot be a member has a set type")
	}
}

func TestSetsAreSortedWithoutRepeats(t *testing.T) {
	for _, typ := range keyTypes {
		members := slices.Concat(ladders[typ], ladders[typ])
		slices.Reverse(members)
		if got := setOf(typ.Set(), members...).Members(); !slices.Equal(got, ladders[typ]) {
			t.Errorf("a set of %s holds %v", typ, got)
		}
	}
	if empty := setOf(TypeInt8Set); empty.IsNull() || empty.Members() == nil || Int8Value(1).Members() != nil {
		t.Error("an empty set cannot be told from no set")
	}
	for _, err := range []error{errorOf(SetValue(TypeInt8, nil)), errorOf(SetValue(TypeInt8Set, []Value{{}}))} {
		if !errors.Is(err, ErrInvalid) {
			t.Errorf("got %v, want ErrInvalid", err)
		}
	}
}

func TestValuesOwnTheirBytes(t *testing.T) {
	content := []byte("ab")
	v := BinaryValue(content)
	content[0], v.Bytes()[1] = 'x', 'y'
	if v.Text() != "ab" || BinaryValue(nil).Bytes() == nil {
		t.Errorf("the value became %q, or an empty one has nil bytes", v.Text())
	}
}

func TestValueString(t *testing.T) {
	for want, v := range map[string]Value{
		"null":   {},
		"true":   BoolValue(true),
		"-3":     Int8Value(-3),
		"0.1":    FloatValue(0.1),
		"0x00ff": binaryOf("\x00\xff"),
		"[1 2]":  setOf(TypeInt8Set, Int8Value(2), Int8Value(1)),

		`"` + strings.Repeat("a", 64) + `"`: StringValue(strings.Repeat("a", 1000)),
	} {
		if got := v.String(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestRecord(t *testing.T) {
	r := Record{{"id", Int32Value(7)}, {"name", StringValue("ann")}}
	if r.Get("name") != StringValue("ann") || !r.Get("Name").IsNull() || r.Size() != 13 {
		t.Errorf("name %v, Name %v, size %d", r.Get("name"), r.Get("Name"), r.Size())
	}
}
