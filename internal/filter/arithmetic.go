package filter

import (
	"math"

	"sds/codec"
)

var arithmetic = map[string]binary{
	"+": numeric(addInts, func(a, b float64) float64 { return a + b }),
	"-": numeric(subtractInts, func(a, b float64) float64 { return a - b }),
	"*": numeric(multiplyInts, func(a, b float64) float64 { return a * b }),
	"/": numeric(divideInts, func(a, b float64) float64 { return a / b }),
	"%": numeric(remainderInts, math.Mod),
}

// numeric makes an operator that works in int64 on two integers and in doubles on other numbers.
func numeric(ints func(a, b int64) (n int64, ok bool), doubles func(a, b float64) float64) binary {
	return func(a, b codec.Value) codec.Value {
		if !a.Type().IsInteger() || !b.Type().IsInteger() {
			return inDoubles(doubles, a, b)
		}
		if n, ok := ints(a.Int(), b.Int()); ok {
			return codec.Int64Value(n)
		}
		return null
	}
}

// inDoubles returns f(a, b), or null unless a and b are numbers and the result is finite.
func inDoubles(f func(a, b float64) float64, a, b codec.Value) codec.Value {
	x, xOK := double(a)
	y, yOK := double(b)
	if !xOK || !yOK {
		return null
	}
	return finite(f(x, y))
}

func double(v codec.Value) (f float64, ok bool) {
	if v.Type().IsInteger() {
		return float64(v.Int()), true
	}
	return v.Float(), v.Type().IsFloating()
}

func finite(f float64) codec.Value {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return null
	}
	return codec.DoubleValue(f)
}

func addInts(a, b int64) (int64, bool)      { return a + b, (a+b > a) == (b > 0) }
func subtractInts(a, b int64) (int64, bool) { return a - b, (a-b < a) == (b > 0) }

func multiplyInts(a, b int64) (int64, bool) {
	back, ok := divideInts(a*b, b)
	return a * b, b == 0 || ok && back == a
}

func divideInts(a, b int64) (int64, bool) {
	if b == 0 || a == math.MinInt64 && b == -1 {
		return 0, false
	}
	return a / b, true
}

func remainderInts(a, b int64) (int64, bool) {
	if b == 0 {
		return 0, false
	}
	return a % b, true
}

// negate keeps a float a float, so that it still compares as one.
func negate(v codec.Value) codec.Value {
	switch t := v.Type(); {
	case t.IsInteger() && v.Int() != math.MinInt64:
		return codec.Int64Value(-v.Int())
	case t == codec.TypeFloat:
		return codec.FloatValue(float32(-v.Float()))
	case t == codec.TypeDouble:
		return codec.DoubleValue(-v.Float())
	}
	return null
}
