package codec

import (
	"math"
	"strings"
	"unicode/utf8"
)

// Convert returns v as a value of type t that can be stored. It converts among
// numbers, among strings and binaries, and among sets of either, and fails if
// anything would be lost. A string must be UTF-8 without a zero byte.
func (v Value) Convert(t Type) (Value, error) {
	from := v.typ
	switch {
	case v.IsNull():
		return Value{}, invalidf("null is not a value of type %s", t)
	case from.IsBytes() && t == TypeString:
		if !utf8.ValidString(v.str) || strings.IndexByte(v.str, 0) >= 0 {
			return Value{}, invalidf("%s is not a string: it must be UTF-8 without a zero byte; use the type binary for other bytes", v)
		}
		return Value{typ: t, str: v.str}, nil
	case from == t:
		return v, nil
	case from.IsBytes() && t.IsBytes():
		return Value{typ: t, str: v.str}, nil
	case from.IsSet() && t.IsSet():
		return SetValue(t, v.Members())
	case (from.IsInteger() || from.IsFloating()) && (t.IsInteger() || t.IsFloating()):
		if converted, exact := v.convertNumber(t); exact {
			return converted, nil
		}
		return Value{}, invalidf("%s %s does not fit the type %s without loss", from, v, t)
	}
	return Value{}, invalidf("%s %s is not of type %s", from, v, t)
}

func (v Value) convertNumber(t Type) (converted Value, exact bool) {
	n, f := v.Int(), v.Float()
	if v.typ.IsInteger() {
		f = float64(n)
	} else {
		n = int64(f)
	}
	same := f >= -1<<63 && f < 1<<63 && int64(f) == n && float64(n) == f
	if v.typ.IsInteger() != t.IsInteger() && !same {
		return Value{}, false
	}
	switch t {
	case TypeDouble:
		return DoubleValue(f), true
	case TypeFloat:
		return FloatValue(float32(f)), float64(float32(f)) == f || math.IsNaN(f)
	}
	unused := 64 - 8*t.width()
	return Value{typ: t, num: uint64(n)}, n<<unused>>unused == n
}
