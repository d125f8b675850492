package api

import (
	"errors"
	"fmt"
	"math"

	"sds/codec"
	"sds/idl"
	"sds/internal/fault"
)

func toRecord(datums map[string]*idl.Datum) (codec.Record, error) {
	record := make(codec.Record, 0, len(datums))
	for name, datum := range datums {
		value, err := toValue(datum)
		if err != nil {
			return nil, fault.Invalid.Errorf("attribute %.255q: %w", name, err)
		}
		record = append(record, codec.Field{Name: name, Value: value})
	}
	return record, nil
}

// toValue reads a datum as the type it is labelled with. The core converts it to the declared one.
func toValue(d *idl.Datum) (codec.Value, error) {
	switch {
	case d == nil || d.Value == nil || d.Value.NullValue != nil:
		return codec.Value{}, errors.New("null is not a value; leave the attribute out, or remove it")
	case d.Value.CountSetFieldsValue() != 1:
		return codec.Value{}, errors.New("a value must have exactly one field")
	case d.Type == nil:
		return codec.Value{}, errors.New("the value has no type")
	}
	t, err := toType(*d.Type)
	if err != nil {
		return codec.Value{}, err
	}
	switch v := d.Value; t {
	case codec.TypeBool:
		return scalar(t, v.BoolValue, codec.BoolValue)
	case codec.TypeInt8:
		return scalar(t, v.Int8Value, codec.Int8Value)
	case codec.TypeInt16:
		return scalar(t, v.Int16Value, codec.Int16Value)
	case codec.TypeInt32:
		return scalar(t, v.Int32Value, codec.Int32Value)
	case codec.TypeInt64:
		return scalar(t, v.Int64Value, codec.Int64Value)
	case codec.TypeFloat:
		return scalar(t, v.DoubleValue, roundToFloat)
	case codec.TypeDouble:
		return scalar(t, v.DoubleValue, codec.DoubleValue)
	case codec.TypeString:
		return scalar(t, v.StringValue, codec.StringValue)
	case codec.TypeBinary, codec.TypeRawBinary:
		if v.BinaryValue == nil {
			return codec.Value{}, mislabelled(t)
		}
		return codec.BinaryValue(v.BinaryValue), nil
	case codec.TypeBoolSet:
		return set(t, v.BoolSetValue, codec.BoolValue)
	case codec.TypeInt8Set:
		return set(t, v.Int8SetValue, codec.Int8Value)
	case codec.TypeInt16Set:
		return set(t, v.Int16SetValue, codec.Int16Value)
	case codec.TypeInt32Set:
		return set(t, v.Int32SetValue, codec.Int32Value)
	case codec.TypeInt64Set:
		return set(t, v.Int64SetValue, codec.Int64Value)
	case codec.TypeFloatSet:
		return set(t, v.DoubleSetValue, roundToFloat)
	case codec.TypeDoubleSet:
		return set(t, v.DoubleSetValue, codec.DoubleValue)
	case codec.TypeStringSet:
		return set(t, v.StringSetValue, codec.StringValue)
	default:
		return set(t, v.BinarySetValue, codec.BinaryValue)
	}
}

func toType(t idl.DataType) (codec.Type, error) {
	if converted := codec.Type(t); idl.DataType(converted) == t && converted.Valid() {
		return converted, nil
	}
	return 0, fmt.Errorf("%d is not a data type", t)
}

// roundToFloat serves clients whose language has no 32-bit float: by the label
// FLOAT they ask for rounding. A number out of range stays a double, which no
// float attribute accepts.
func roundToFloat(f float64) codec.Value {
	if rounded := float64(float32(f)); math.IsInf(rounded, 0) != math.IsInf(f, 0) {
		return codec.DoubleValue(f)
	}
	return codec.FloatValue(float32(f))
}

func mislabelled(t codec.Type) error {
	return fmt.Errorf("the value is labelled %s, but is sent in the field of another type", t)
}

func scalar[T any](t codec.Type, content *T, wrap func(T) codec.Value) (codec.Value, error) {
	if content == nil {
		return codec.Value{}, mislabelled(t)
	}
	return wrap(*content), nil
}

func set[T any](t codec.Type, content []T, wrap func(T) codec.Value) (codec.Value, error) {
	if content == nil {
		return codec.Value{}, mislabelled(t)
	}
	members := make([]codec.Value, len(content))
	for i, member := range content {
		members[i] = wrap(member)
	}
	return codec.SetValue(t, members)
}
