package filter

import (
	"cmp"
	"math"

	"sds/codec"
)

// comparison is an operator's result when its left side is less, equal and greater.
type comparison [3]bool

var comparisons = map[string]comparison{
	"<": {true, false, false}, "<=": {true, true, false},
	">": {false, false, true}, ">=": {false, true, true},
	"==": {false, true, false}, "=": {false, true, false},
	"!=": {true, false, true}, "<>": {true, false, true},
}

func (c comparison) of(a, b codec.Value) codec.Value {
	if sign, ok := order(a, b); ok {
		return codec.BoolValue(c[sign+1])
	}
	return null
}

func (t *term) compare(c comparison, right *term) {
	left, leftFixed := t.fold()
	fixed, rightFixed := right.fold()
	switch {
	case rightFixed:
		t.apply(c.against(fixed), 0)
	case leftFixed:
		*t = *right
		t.apply(comparison{c[2], c[1], c[0]}.against(left), 0)
	default:
		t.combine(c.of, right, 0)
	}
}

// against compares with a constant. For a float, a double constant is first
// rounded as it would have been if stored, so that a float holding 0.1 equals 0.1.
func (c comparison) against(fixed codec.Value) unary {
	rounded := fixed
	if fixed.Type() == codec.TypeDouble {
		// Rounding to zero or infinity would equate numbers that are far apart.
		if f := float32(fixed.Float()); f != 0 && !math.IsInf(float64(f), 0) {
			rounded = codec.FloatValue(f)
		}
	}
	return func(v codec.Value) codec.Value {
		if v.Type() == codec.TypeFloat {
			return c.of(v, rounded)
		}
		return c.of(v, fixed)
	}
}

// order returns -1, 0 or 1 in the order of keys, if a and b can be compared.
func order(a, b codec.Value) (sign int, ok bool) {
	switch ta, tb := a.Type(), b.Type(); {
	case ta.IsInteger() && tb.IsFloating():
		return orderExactly(a.Int(), b.Float()), true
	case ta.IsFloating() && tb.IsInteger():
		return -orderExactly(b.Int(), a.Float()), true
	case ta.IsInteger() && tb.IsInteger(), ta.IsFloating() && tb.IsFloating(),
		ta == codec.TypeBool && tb == ta, ta.IsBytes() && tb.IsBytes() && isString(a) == isString(b):
		return codec.Compare(a, b), true
	}
	return 0, false
}

// orderExactly does not convert n to a double, which is lossy above 2^53.
func orderExactly(n int64, f float64) int {
	switch {
	case math.IsNaN(f) || f >= 1<<63:
		return -1
	case f < -1<<63:
		return 1
	}
	whole := math.Trunc(f)
	return cmp.Or(cmp.Compare(n, int64(whole)), cmp.Compare(whole, f))
}
