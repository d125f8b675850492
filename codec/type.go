package codec

import (
	"strconv"
	"strings"
)

// Type is the type of an attribute or value. Its number is both the protocol's
// DataType and the first byte of a stored cell. Numbers 11 to 99 are free for
// further scalars, such as decimals, and 109 upwards for sets and documents.
type Type uint8

// The scalar types. TypeRawBinary is a TypeBinary that cannot be in a key or a set.
const (
	TypeBool Type = iota + 1
	TypeInt8
	TypeInt16
	TypeInt32
	TypeInt64
	TypeFloat
	TypeDouble
	TypeString
	TypeBinary
	TypeRawBinary
)

// The set types, in the order of their members' types.
const (
	TypeBoolSet Type = iota + 100
	TypeInt8Set
	TypeInt16Set
	TypeInt32Set
	TypeInt64Set
	TypeFloatSet
	TypeDoubleSet
	TypeStringSet
	TypeBinarySet
)

const setOffset = TypeBoolSet - TypeBool

var scalarNames = [...]string{"", "bool", "int8", "int16", "int32", "int64", "float", "double", "string", "binary", "rawbinary"}

// Types returns every type, scalars first.
func Types() []Type {
	var all []Type
	for t := TypeBool; t <= TypeBinarySet; t++ {
		if t.Valid() {
			all = append(all, t)
		}
	}
	return all
}

// ParseType reads a name as String writes it, in either letter case.
func ParseType(name string) (Type, error) {
	var names []string
	for _, t := range Types() {
		if strings.EqualFold(name, t.String()) {
			return t, nil
		}
		names = append(names, t.String())
	}
	return 0, invalidf("unknown type %q; the types are %s", name, strings.Join(names, ", "))
}

// String returns a name such as "int64" or "string_set".
func (t Type) String() string {
	switch {
	case t.IsSet():
		return t.Member().String() + "_set"
	case t.Valid():
		return scalarNames[t]
	}
	return "type " + strconv.Itoa(int(t))
}

// MarshalText implements encoding.TextMarshaler.
func (t Type) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (t *Type) UnmarshalText(text []byte) (err error) {
	*t, err = ParseType(string(text))
	return err
}

// Valid reports whether t is one of the declared types.
func (t Type) Valid() bool { return t >= TypeBool && t <= TypeRawBinary || t.IsSet() }

// IsSet reports whether t is a set type.
func (t Type) IsSet() bool { return t >= TypeBoolSet && t <= TypeBinarySet }

// IsInteger reports whether t is one of the four integer types.
func (t Type) IsInteger() bool { return t >= TypeInt8 && t <= TypeInt64 }

// IsFloating reports whether t is TypeFloat or TypeDouble.
func (t Type) IsFloating() bool { return t == TypeFloat || t == TypeDouble }

// IsBytes reports whether t is TypeString, TypeBinary or TypeRawBinary.
func (t Type) IsBytes() bool { return t >= TypeString && t <= TypeRawBinary }

// Member returns the type of a set's members, or t itself if t is no set.
func (t Type) Member() Type {
	if t.IsSet() {
		return t - setOffset
	}
	return t
}

// Set returns the type of a set of t, or 0 if there is none.
func (t Type) Set() Type {
	if !t.fitsKey() {
		return 0
	}
	return t + setOffset
}

func (t Type) fitsKey() bool { return t >= TypeBool && t <= TypeBinary }

// width returns the bytes that a bool or number takes in a key.
func (t Type) width() int {
	switch t {
	case TypeBool, TypeInt8:
		return 1
	case TypeInt16:
		return 2
	case TypeInt32, TypeFloat:
		return 4
	}
	return 8
}
