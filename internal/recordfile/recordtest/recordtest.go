// Package recordtest supplies the records that are hardest to carry through a file.
package recordtest

import (
	"math"
	"slices"

	"sds/codec"
)

// Extremes returns a table with an attribute of every type, named after it, and
// records in key order that hold the awkward values of each. Fields are in the
// order of the attributes.
func Extremes() (codec.Definition, []codec.Record) {
	d := codec.Definition{Attributes: []codec.Attribute{{Name: "id", Type: codec.TypeInt32}}, Primary: []codec.KeyPart{{Attribute: "id"}}}
	var records []codec.Record
	for _, t := range codec.Types() {
		d.Attributes = append(d.Attributes, codec.Attribute{Name: t.String(), Type: t})
		for i, v := range values(t) {
			if i == len(records) {
				records = append(records, codec.Record{{Name: "id", Value: codec.Int32Value(int32(i))}})
			}
			records[i] = append(records[i], codec.Field{Name: t.String(), Value: v})
		}
	}
	return d, append(records, codec.Record{{Name: "id", Value: codec.Int32Value(math.MaxInt32)}})
}

func values(t codec.Type) []codec.Value {
	if t.IsSet() {
		members := values(t.Member())
		return each(func(members []codec.Value) codec.Value {
			set, err := codec.SetValue(t, members)
			if err != nil {
				panic(err)
			}
			return set
		}, nil, members[:1], members)
	}
	zero, nan, inf := math.Copysign(0, -1), math.NaN(), math.Inf(1)
	binaries := [][]byte{{}, {0}, {0xfb, 0xff, 0xfe}, []byte("\r\n"), slices.Repeat([]byte{0x80}, 300)}
	switch t {
	case codec.TypeBool:
		return each(codec.BoolValue, false, true)
	case codec.TypeInt8:
		return each(codec.Int8Value, math.MinInt8, 0, math.MaxInt8)
	case codec.TypeInt16:
		return each(codec.Int16Value, math.MinInt16, 0, math.MaxInt16)
	case codec.TypeInt32:
		return each(codec.Int32Value, math.MinInt32, 0, math.MaxInt32)
	case codec.TypeInt64:
		return each(codec.Int64Value, math.MinInt64, 0, 1<<53+1, math.MaxInt64)
	case codec.TypeFloat:
		return each(codec.FloatValue, float32(zero), 0, 0.1, math.SmallestNonzeroFloat32, -math.MaxFloat32, float32(nan), float32(inf), float32(-inf))
	case codec.TypeDouble:
		return each(codec.DoubleValue, zero, 0, 0.1, 1.234, 1e20, math.SmallestNonzeroFloat64, -math.MaxFloat64, nan, inf, -inf)
	case codec.TypeBinary:
		return each(codec.BinaryValue, binaries...)
	case codec.TypeRawBinary:
		return each(codec.RawBinaryValue, binaries...)
	}
	return each(codec.StringValue, "", " ", "'", "''", "'tis", "=1+1", "'=1+1", " =A1", "+44", "-", "@here", "＝1", "\t", "\r", "\n",
		"a\r\nb\rc\nd\r\n", `"`, ` "a", b `, "a;b|c\td", "null", "NaN", "007", "[1]", `\`, "\ufeffx\ufffd\x01", "\x1b[2J\u009b\u202e", "é😀", "id")
}

func each[T any](value func(T) codec.Value, contents ...T) (values []codec.Value) {
	for _, c := range contents {
		values = append(values, value(c))
	}
	return values
}
