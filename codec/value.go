package codec

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Value is an immutable typed value. The zero Value is null: the attribute has
// no value. Two values are == when they have the same type and the same bits.
type Value struct {
	typ Type
	num uint64 // a bool, an int64, or the bits of a float64
	str string // a string, a binary, or the key encodings of a set's members in order
}

// BoolValue returns a TypeBool value.
func BoolValue(b bool) Value {
	if b {
		return Value{typ: TypeBool, num: 1}
	}
	return Value{typ: TypeBool}
}

// Int8Value returns a TypeInt8 value.
func Int8Value(n int8) Value { return Value{typ: TypeInt8, num: uint64(n)} }

// Int16Value returns a TypeInt16 value.
func Int16Value(n int16) Value { return Value{typ: TypeInt16, num: uint64(n)} }

// Int32Value returns a TypeInt32 value.
func Int32Value(n int32) Value { return Value{typ: TypeInt32, num: uint64(n)} }

// Int64Value returns a TypeInt64 value.
func Int64Value(n int64) Value { return Value{typ: TypeInt64, num: uint64(n)} }

// FloatValue returns a TypeFloat value.
func FloatValue(f float32) Value { return Value{typ: TypeFloat, num: math.Float64bits(float64(f))} }

// DoubleValue returns a TypeDouble value.
func DoubleValue(f float64) Value { return Value{typ: TypeDouble, num: math.Float64bits(f)} }

// StringValue returns a TypeString value. Convert checks that it can be stored.
func StringValue(s string) Value { return Value{typ: TypeString, str: s} }

// BinaryValue returns a TypeBinary value holding a copy of b.
func BinaryValue(b []byte) Value { return Value{typ: TypeBinary, str: string(b)} }

// RawBinaryValue returns a TypeRawBinary value holding a copy of b.
func RawBinaryValue(b []byte) Value { return Value{typ: TypeRawBinary, str: string(b)} }

// SetValue returns a value of the set type t. The members are converted to its
// member type and sorted, and repeats are dropped.
func SetValue(t Type, members []Value) (Value, error) {
	if !t.IsSet() {
		return Value{}, invalidf("%s is not a set type", t)
	}
	sorted := make([]Value, len(members))
	for i, m := range members {
		var err error
		if sorted[i], err = m.Convert(t.Member()); err != nil {
			return Value{}, fmt.Errorf("set member %d: %w", i+1, err)
		}
	}
	slices.SortFunc(sorted, Compare)
	var packed []byte
	for i, m := range sorted {
		if i == 0 || Compare(sorted[i-1], m) != 0 {
			packed = AppendKeyPart(packed, m, false)
		}
	}
	return Value{typ: t, str: string(packed)}, nil
}

// Type returns the value's type, or 0 for null.
func (v Value) Type() Type { return v.typ }

// IsNull reports whether v is the zero Value.
func (v Value) IsNull() bool { return v.typ == 0 }

// Bool returns the content of a TypeBool value.
func (v Value) Bool() bool { return v.num != 0 }

// Int returns the content of a value of any integer type.
func (v Value) Int() int64 { return int64(v.num) }

// Float returns the content of a TypeFloat or TypeDouble value.
func (v Value) Float() float64 { return math.Float64frombits(v.num) }

// Text returns the content of a string or binary value without copying it.
func (v Value) Text() string { return v.str }

// Bytes returns a copy of the content of a string or binary value. It is never nil.
func (v Value) Bytes() []byte { return []byte(v.str) }

// Members returns the members of a set in ascending order, or nil if v is no set.
func (v Value) Members() []Value {
	if !v.typ.IsSet() {
		return nil
	}
	members, _ := decodeMembers(v.typ.Member(), []byte(v.str)) // checked when v was made
	return members
}

// Size returns roughly how many bytes of data v holds.
func (v Value) Size() int {
	if v.typ.IsBytes() || v.typ.IsSet() || v.IsNull() {
		return len(v.str)
	}
	return v.typ.width()
}

// String formats v for messages. Long content is cut short.
func (v Value) String() string {
	switch t := v.typ; {
	case v.IsNull():
		return "null"
	case t == TypeBool:
		return strconv.FormatBool(v.Bool())
	case t.IsInteger():
		return strconv.FormatInt(v.Int(), 10)
	case t.IsFloating():
		return strconv.FormatFloat(v.Float(), 'g', -1, 8*t.width())
	case t == TypeString:
		return fmt.Sprintf("%.64q", v.str)
	case t.IsBytes():
		return fmt.Sprintf("0x%.32x", v.str)
	}
	members := v.Members()
	return fmt.Sprint(members[:min(len(members), 16)])
}

// Compare orders two scalars of one type as keys do: false before true, strings
// and binaries by their bytes, -0 equal to 0, and NaN above every other number.
func Compare(a, b Value) int {
	switch {
	case a.typ.IsFloating():
		return -cmp.Compare(-a.Float(), -b.Float()) // cmp.Compare puts NaN first
	case a.typ.IsBytes():
		return strings.Compare(a.str, b.str)
	}
	return cmp.Compare(a.Int(), b.Int())
}

// Field is one named value of a record.
type Field struct {
	Name  string
	Value Value
}

// Record is a list of fields with distinct names. It also holds keys and bounds.
type Record []Field

// Get returns the named value, or null if r has none.
func (r Record) Get(name string) Value {
	for i := range r {
		if r[i].Name == name {
			return r[i].Value
		}
	}
	return Value{}
}

// Size returns roughly how many bytes of names and data r holds.
func (r Record) Size() int {
	size := 0
	for i := range r {
		size += len(r[i].Name) + r[i].Value.Size()
	}
	return size
}
