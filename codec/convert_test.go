package codec

import (
	"errors"
	"math"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestConvert(t *testing.T) {
	for _, c := range []struct{ from, want Value }{
		{Int64Value(-128), Int8Value(-128)},
		{Int8Value(-1), Int64Value(-1)},
		{DoubleValue(-1 << 63), Int64Value(math.MinInt64)},
		{DoubleValue(negativeZero), Int32Value(0)},
		{Int64Value(1 << 62), FloatValue(1 << 62)},
		{DoubleValue(nan), FloatValue(float32(nan))},
		{DoubleValue(math.Inf(-1)), FloatValue(float32(math.Inf(-1)))},
		{binaryOf("é"), StringValue("é")},
		{StringValue("a"), binaryOf("a")},
		{binaryOf("\x00"), RawBinaryValue([]byte{0})},
		{setOf(TypeInt64Set, Int8Value(-1), Int8Value(2)), setOf(TypeDoubleSet, DoubleValue(2), DoubleValue(-1))},
		{setOf(TypeBinarySet, binaryOf("a")), setOf(TypeStringSet, StringValue("a"))},
	} {
		if got, err := c.from.Convert(c.want.Type()); err != nil || got != c.want {
			t.Errorf("%s %v to %s: got %v, %v", c.from.Type(), c.from, c.want.Type(), got, err)
		}
	}
	for _, typ := range Types() {
		for _, v := range extremes(typ) {
			if got, err := v.Convert(typ); err != nil || got != v {
				t.Errorf("%s %v to its own type: got %v, %v", typ, v, got, err)
			}
		}
	}
}

func TestConvertRefusesLoss(t *testing.T) {
	for _, c := range []struct {
		from Value
		to   Type
		want string
	}{
		{Value{}, TypeBool, "null is not"},
		{Int16Value(128), TypeInt8, "without loss"},
		{Int64Value(1<<53 + 1), TypeDouble, "without loss"},
		{Int64Value(math.MaxInt64), TypeDouble, "without loss"},
		{DoubleValue(1 << 63), TypeInt64, "without loss"},
		{DoubleValue(nan), TypeInt64, "without loss"},
		{DoubleValue(0.1), TypeFloat, "without loss"},
		{StringValue("\xff"), TypeString, "UTF-8"},
		{binaryOf("a\x00"), TypeString, "zero byte"},
		{StringValue("1"), TypeInt8, "not of type int8"},
		{BoolValue(true), TypeInt8, "not of type int8"},
		{Int8Value(1), TypeBool, "not of type bool"},
		{Int8Value(1), TypeInt8Set, "not of type int8_set"},
		{setOf(TypeInt8Set, Int8Value(1)), TypeInt8, "not of type int8"},
		{setOf(TypeInt16Set, Int16Value(1), Int16Value(300)), TypeInt8Set, "set member 2"},
	} {
		_, err := Attribute{Name: "a", Type: c.to}.Convert(c.from)
		if !errors.Is(err, ErrInvalid) || !strings.Contains(err.Error(), c.want) || !strings.HasPrefix(err.Error(), `attribute "a": `) {
			t.Errorf("%v to %s: got %v, want an error with %q", c.from, c.to, err, c.want)
		}
	}
}

func exactly(v Value) *big.Float {
	if v.Type().IsInteger() {
		return new(big.Float).SetInt64(v.Int())
	}
	return big.NewFloat(v.Float())
}

func holds(t Type, x *big.Float) bool {
	switch t {
	case TypeFloat:
		_, accuracy := x.Float32()
		return accuracy == big.Exact
	case TypeDouble:
		_, accuracy := x.Float64()
		return accuracy == big.Exact
	}
	n, accuracy := x.Int64()
	ladder := ladders[t]
	return x.IsInt() && accuracy == big.Exact && n >= ladder[0].Int() && n <= ladder[len(ladder)-1].Int()
}

func TestNumbersConvertExactlyWhenTheyFit(t *testing.T) {
	numbers := []Type{TypeInt8, TypeInt16, TypeInt32, TypeInt64, TypeFloat, TypeDouble}
	rng := rand.New(rand.NewPCG(4, 4))
	for range 20_000 {
		v, to := randomValue(rng, pick(rng, numbers)), pick(rng, numbers)
		if v.Type().IsFloating() && math.IsNaN(v.Float()) {
			continue // math/big has no NaN
		}
		got, err := v.Convert(to)
		if (err == nil) != holds(to, exactly(v)) || err == nil && (got.Type() != to || exactly(got).Cmp(exactly(v)) != 0) {
			t.Fatalf("%s %v to %s: got %v, %v", v.Type(), v, to, got, err)
		}
	}
}
