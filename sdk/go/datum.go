package sds

import (
	"fmt"
	"slices"
	"strings"

	"sds/codec"
	"sds/idl"
)

// datums is a record, key or bound on the wire.
type datums = map[string]*idl.Datum

// toDatum takes a value that is not null.
func toDatum(v codec.Value) *idl.Datum {
	var w idl.Value
	switch native := nativeOf(v).(type) {
	case bool:
		w.BoolValue = &native
	case int8:
		w.Int8Value = &native
	case int16:
		w.Int16Value = &native
	case int32:
		w.Int32Value = &native
	case int64:
		w.Int64Value = &native
	case float32, float64:
		w.DoubleValue = new(v.Float())
	case string:
		w.StringValue = &native
	case []byte:
		w.BinaryValue = native
	case []bool:
		w.BoolSetValue = native
	case []int8:
		w.Int8SetValue = native
	case []int16:
		w.Int16SetValue = native
	case []int32:
		w.Int32SetValue = native
	case []int64:
		w.Int64SetValue = native
	case []float32, []float64:
		w.DoubleSetValue = mapSlice(v.Members(), codec.Value.Float)
	case []string:
		w.StringSetValue = native
	case [][]byte:
		w.BinarySetValue = native
	}
	return &idl.Datum{Type: new(idl.DataType(v.Type())), Value: &w}
}

func fromDatum(d *idl.Datum) (codec.Value, error) {
	w, t := d.Value, codec.Type(d.GetType())
	if w == nil {
		return codec.Value{}, newError(ErrInternal, "the server sent no value")
	}
	switch t {
	case codec.TypeBool:
		return codec.BoolValue(w.GetBoolValue()), nil
	case codec.TypeInt8:
		return codec.Int8Value(w.GetInt8Value()), nil
	case codec.TypeInt16:
		return codec.Int16Value(w.GetInt16Value()), nil
	case codec.TypeInt32:
		return codec.Int32Value(w.GetInt32Value()), nil
	case codec.TypeInt64:
		return codec.Int64Value(w.GetInt64Value()), nil
	case codec.TypeFloat:
		return codec.FloatValue(float32(w.GetDoubleValue())), nil
	case codec.TypeDouble:
		return codec.DoubleValue(w.GetDoubleValue()), nil
	case codec.TypeString:
		return codec.StringValue(w.GetStringValue()), nil
	case codec.TypeBinary:
		return codec.BinaryValue(w.BinaryValue), nil
	case codec.TypeRawBinary:
		return codec.RawBinaryValue(w.BinaryValue), nil
	case codec.TypeBoolSet:
		return codec.SetValue(t, mapSlice(w.BoolSetValue, codec.BoolValue))
	case codec.TypeInt8Set:
		return codec.SetValue(t, mapSlice(w.Int8SetValue, codec.Int8Value))
	case codec.TypeInt16Set:
		return codec.SetValue(t, mapSlice(w.Int16SetValue, codec.Int16Value))
	case codec.TypeInt32Set:
		return codec.SetValue(t, mapSlice(w.Int32SetValue, codec.Int32Value))
	case codec.TypeInt64Set:
		return codec.SetValue(t, mapSlice(w.Int64SetValue, codec.Int64Value))
	case codec.TypeFloatSet, codec.TypeDoubleSet:
		return codec.SetValue(t, mapSlice(w.DoubleSetValue, codec.DoubleValue))
	case codec.TypeStringSet:
		return codec.SetValue(t, mapSlice(w.StringSetValue, codec.StringValue))
	case codec.TypeBinarySet:
		return codec.SetValue(t, mapSlice(w.BinarySetValue, codec.BinaryValue))
	}
	return codec.Value{}, newError(ErrUnsupported, "type %d needs a newer SDK", d.GetType())
}

// toDatums leaves null values out, and returns nil for an empty record.
func toDatums(r codec.Record) datums {
	if len(r) == 0 {
		return nil
	}
	d := make(datums, len(r))
	for _, f := range r {
		if !f.Value.IsNull() {
			d[f.Name] = toDatum(f.Value)
		}
	}
	return d
}

// fromDatums returns the fields in the order of their names.
func fromDatums(d datums) (codec.Record, error) {
	r := make(codec.Record, 0, len(d))
	for name, datum := range d {
		v, err := fromDatum(datum)
		if err != nil {
			return nil, fmt.Errorf("attribute %q: %w", name, err)
		}
		r = append(r, codec.Field{Name: name, Value: v})
	}
	sortFields(r)
	return r, nil
}

func sortFields(r codec.Record) {
	slices.SortFunc(r, func(a, b codec.Field) int { return strings.Compare(a.Name, b.Name) })
}

// mapSlice never returns nil, which the wire would take for an absent field.
func mapSlice[A, B any](in []A, f func(A) B) []B {
	out := make([]B, len(in))
	for i, a := range in {
		out[i] = f(a)
	}
	return out
}
