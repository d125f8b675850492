package sds_test

import (
	"math"
	"strings"
	"testing"
	"time"

	"sds/codec"
	sds "sds/sdk/go"
)

// newTypes returns a table with one attribute of each type, named after it.
func newTypes(t *testing.T) *sds.Table {
	spec := sds.TableSpec{Attributes: map[string]codec.Type{"id": codec.TypeInt64}, Primary: []codec.KeyPart{{Attribute: "id"}}}
	for _, typ := range codec.Types() {
		spec.Attributes[typ.String()] = typ
	}
	return createTable(t, connect(t, startServer(t)), spec)
}

func TestEveryTypeRoundTrips(t *testing.T) {
	table, ctx := newTypes(t), t.Context()
	samples := map[codec.Type]any{
		codec.TypeBool: true, codec.TypeInt8: int8(-128), codec.TypeInt16: int16(-300), codec.TypeInt32: int32(math.MaxInt32),
		codec.TypeInt64: int64(math.MaxInt64), codec.TypeFloat: float32(0.1), codec.TypeDouble: 0.1,
		codec.TypeString: "é'", codec.TypeBinary: []byte{0, 0xff}, codec.TypeRawBinary: []byte{},
		codec.TypeBoolSet: []bool{false, true}, codec.TypeInt8Set: []int8{-3, 4}, codec.TypeInt16Set: []int16{},
		codec.TypeInt32Set: []int32{7}, codec.TypeInt64Set: []int64{math.MinInt64, 1<<53 + 1},
		codec.TypeFloatSet: []float32{-0.1, 0.1}, codec.TypeDoubleSet: []float64{math.Inf(-1), 0.1},
		codec.TypeStringSet: []string{"", "a"}, codec.TypeBinarySet: [][]byte{{}, {0}},
	}
	wantEqual(t, len(samples), len(codec.Types()))
	want := sds.Record{"id": int64(1)}
	for typ, sample := range samples {
		want[typ.String()] = sample
	}
	must(t, table.Put(ctx, want))
	var got sds.Record
	must(t, table.Get(ctx, sds.Key{"id": 1}, &got))
	wantEqual(t, got, want)

	var typed codec.Record
	must(t, table.Get(ctx, sds.Key{"id": 1}, &typed))
	for _, typ := range codec.Types() {
		wantEqual(t, typed.Get(typ.String()).Type(), typ)
	}
	must(t, table.Remove(ctx, sds.Key{"id": 1}))
	must(t, table.Put(ctx, typed))
	must(t, table.Get(ctx, sds.Key{"id": 1}, &got))
	wantEqual(t, got, want)
}

func TestValuesConvertWithoutLoss(t *testing.T) {
	table, ctx := newTypes(t), t.Context()
	type label string
	for _, c := range []struct {
		typ       codec.Type
		put, want any // want is nil if put is refused
	}{
		{codec.TypeInt8, 127, int8(127)},
		{codec.TypeInt8, 128, nil},
		{codec.TypeInt16, uint8(200), int16(200)},
		{codec.TypeInt64, uint64(math.MaxInt64), int64(math.MaxInt64)},
		{codec.TypeInt64, uint64(math.MaxInt64 + 1), nil},
		{codec.TypeInt64, "1", nil},
		{codec.TypeInt64, time.Unix(0, 0), nil},
		{codec.TypeFloat, 0.5, float32(0.5)},
		{codec.TypeFloat, 0.1, nil},
		{codec.TypeDouble, new(3), 3.0},
		{codec.TypeString, label("x"), "x"},
		{codec.TypeString, codec.StringValue("y"), "y"},
		{codec.TypeBinary, [2]byte{1, 2}, []byte{1, 2}},
		{codec.TypeBinary, []byte(nil), []byte{}},
		{codec.TypeInt8Set, []int{3, 1, 3}, []int8{1, 3}},
		{codec.TypeDoubleSet, []any{2, 0.5}, []float64{0.5, 2}},
		{codec.TypeStringSet, []string(nil), []string{}},
		{codec.TypeStringSet, []any{"a", 1}, nil},
		{codec.TypeStringSet, []any{"a", nil}, nil},
		{codec.TypeStringSet, [][]string{{"a"}}, nil},
	} {
		name := c.typ.String()
		err := table.Put(ctx, sds.Record{"id": 1, name: c.put})
		if c.want == nil {
			if wantError(t, err, sds.ErrInvalid); err != nil && !strings.Contains(err.Error(), name) {
				t.Errorf("%v does not name the attribute %s", err, name)
			}
			continue
		}
		must(t, err)
		var got sds.Record
		must(t, table.Get(ctx, sds.Key{"id": 1}, &got, name))
		wantEqual(t, got, sds.Record{name: c.want})
	}
}

func TestStructsRoundTrip(t *testing.T) {
	type orderKey struct {
		Customer string `sds:"customer"`
		ID       uint   `sds:"id"`
	}
	type Pricing struct {
		Price  float64 `sds:"price"`
		Hidden string  `sds:"item"`
	}
	type full struct {
		orderKey
		*Pricing
		Item     *string  `sds:"item"`
		Quantity int      `sds:"quantity,omitempty"`
		Tags     []string `sds:"tags"`
		Local    string   `sds:"-"`
	}
	table, ctx := newOrders(t), t.Context()
	first := full{orderKey{"acme", 1}, &Pricing{Price: 2.5}, new("rope"), 3, []string{"a", "b"}, ""}
	must(t, table.Put(ctx, &first))
	var got full
	must(t, table.Get(ctx, first.orderKey, &got))
	wantEqual(t, got, first)

	// Nil pointers and omitempty leave values alone; a nil slice empties its set.
	must(t, table.Put(ctx, full{orderKey: first.orderKey}))
	must(t, table.Get(ctx, first.orderKey, &got))
	first.Tags = []string{}
	wantEqual(t, got, first)

	must(t, table.Put(ctx, key(2)))
	got.Local = "kept"
	must(t, table.Get(ctx, key(2), &got))
	wantEqual(t, got, full{orderKey: orderKey{"acme", 2}, Pricing: &Pricing{}, Local: "kept"})
}

func TestDecodeRefusals(t *testing.T) {
	type hidden struct{ V int }
	for _, c := range []struct {
		value, dst any
		want       string
	}{
		{300, new(struct{ V int8 }), "int64 300 does not fit a Go int8"},
		{-1, new(struct{ V uint }), "does not fit a Go uint"},
		{1.5, new(struct{ V int }), "field V"},
		{0.1, new(struct{ V float32 }), "does not fit a Go float32"},
		{int64(1<<53 + 1), new(struct{ V float64 }), "does not fit a Go float64"},
		{"1", new(struct{ V int }), `attribute "V"`},
		{1, new(struct{ V string }), "does not fit a Go string"},
		{[]int{1, 300}, new(struct{ V []int8 }), "300 does not fit"},
		{[]byte{1}, new(struct{ V [2]byte }), "does not fit a Go [2]uint8"},
		{"a", new(map[string]int), "does not fit a Go int"},
		{1, new(struct{ *hidden }), "not exported"},
		{1, new(struct {
			V int
			W int `sds:"V"`
		}), "both hold"},
		{1, new(struct {
			V int `sds:",omitmepty"`
		}), "unknown tag option"},
		{1, hidden{}, "pointer"},
		{1, new(int), "pointer to a struct"},
		{1, nil, "pointer"},
	} {
		err := sds.Record{"V": c.value}.Decode(c.dst)
		if wantError(t, err, sds.ErrInvalid); err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%v into %T: got %q, want %q in it", c.value, c.dst, err, c.want)
		}
	}
}
