package codec

import (
	"cmp"
	"encoding/hex"
	"math"
	"math/rand/v2"
	"strings"
)

// This file holds the values that the tests draw on, and their expected order.

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// unhex reads hexadecimal in which spaces separate the fields.
func unhex(s string) []byte { return must(hex.DecodeString(strings.ReplaceAll(s, " ", ""))) }

func setOf(t Type, members ...Value) Value { return must(SetValue(t, members)) }

func binaryOf(s string) Value { return BinaryValue([]byte(s)) }

func valuesOf[T any](value func(T) Value, contents ...T) []Value {
	values := make([]Value, len(contents))
	for i, content := range contents {
		values[i] = value(content)
	}
	return values
}

var keyTypes = []Type{TypeBool, TypeInt8, TypeInt16, TypeInt32, TypeInt64, TypeFloat, TypeDouble, TypeString, TypeBinary}

var (
	nan          = math.Float64frombits(0x7ff8000000000000)
	negativeZero = math.Copysign(0, -1)
)

// ladders holds the extremes and awkward values of each key type, in strictly ascending order.
var ladders = map[Type][]Value{
	TypeBool:  valuesOf(BoolValue, false, true),
	TypeInt8:  valuesOf(Int8Value, math.MinInt8, -127, -1, 0, 1, math.MaxInt8),
	TypeInt16: valuesOf(Int16Value, math.MinInt16, -256, -1, 0, 1, 255, 256, math.MaxInt16),
	TypeInt32: valuesOf(Int32Value, math.MinInt32, -65536, -1, 0, 1, 65536, math.MaxInt32),
	TypeInt64: valuesOf(Int64Value, math.MinInt64, -1<<32, -1, 0, 1, 1<<53, 1<<53+1, math.MaxInt64),
	TypeFloat: valuesOf(FloatValue, float32(math.Inf(-1)), -math.MaxFloat32, -1, -math.SmallestNonzeroFloat32, 0,
		math.SmallestNonzeroFloat32, 0.1, math.MaxFloat32, float32(math.Inf(1)), float32(nan)),
	TypeDouble: valuesOf(DoubleValue, math.Inf(-1), -math.MaxFloat64, -1, -math.SmallestNonzeroFloat64, 0,
		math.SmallestNonzeroFloat64, 0.1, math.MaxFloat64, math.Inf(1), nan),
	TypeString: valuesOf(StringValue, "", "\x01", "\x01\x01", "\x02", "k", "k\x01", "ka", "kab", "é", "北", "\U0010ffff"),
	TypeBinary: valuesOf(binaryOf, "", "\x00", "\x00\x00", "\x00\x01", "\x00\xff", "\x01", "\x01\x00", "\x01\x02", "\x02",
		"\xfe", "\xff", "\xff\x00", "\xff\xff"),
}

// extremes returns values of any type: its ladder, or for a set the empty, single and full ones.
func extremes(t Type) []Value {
	switch {
	case t == TypeRawBinary:
		return valuesOf(RawBinaryValue, nil, []byte{0}, []byte{1, 0xff, 0}, make([]byte, 1<<16))
	case t.IsSet():
		ladder := ladders[t.Member()]
		return []Value{setOf(t), setOf(t, ladder[0]), setOf(t, ladder...)}
	}
	return ladders[t]
}

func pick[T any](rng *rand.Rand, from []T) T { return from[rng.IntN(len(from))] }

// randomValue favours the ladder and short texts, so that ties and shared prefixes are common.
func randomValue(rng *rand.Rand, t Type) Value {
	if t == TypeBool || rng.IntN(2) == 0 {
		return pick(rng, ladders[t])
	}
	bits := rng.Uint64()
	switch t {
	case TypeInt8:
		return Int8Value(int8(bits))
	case TypeInt16:
		return Int16Value(int16(bits))
	case TypeInt32:
		return Int32Value(int32(bits))
	case TypeInt64:
		return Int64Value(int64(bits))
	case TypeFloat:
		return FloatValue(math.Float32frombits(uint32(bits)))
	case TypeDouble:
		return DoubleValue(math.Float64frombits(bits))
	}
	text := pick(rng, ladders[t]).Text() + pick(rng, ladders[t]).Text()
	if t == TypeString {
		return StringValue(text)
	}
	return binaryOf(text)
}

// modelOrder is the expected order of a key part, stated without Compare.
func modelOrder(a, b Value, descending bool) int {
	if descending {
		a, b = b, a
	}
	switch x, y := a.Float(), b.Float(); {
	case a.Type().IsBytes():
		return strings.Compare(a.Text(), b.Text())
	case !a.Type().IsFloating():
		return cmp.Compare(a.Int(), b.Int())
	case x == y || math.IsNaN(x) && math.IsNaN(y):
		return 0
	case x < y || math.IsNaN(y):
		return -1
	}
	return 1
}
