package sds

import (
	"math"
	"reflect"

	"sds/codec"
)

var valueType = reflect.TypeFor[codec.Value]()

// nativeOf returns v as the Go type that a Record holds, or nil for null.
func nativeOf(v codec.Value) any {
	switch v.Type() {
	case codec.TypeBool:
		return v.Bool()
	case codec.TypeInt8:
		return intOf[int8](v)
	case codec.TypeInt16:
		return intOf[int16](v)
	case codec.TypeInt32:
		return intOf[int32](v)
	case codec.TypeInt64:
		return v.Int()
	case codec.TypeFloat:
		return float32Of(v)
	case codec.TypeDouble:
		return v.Float()
	case codec.TypeString:
		return v.Text()
	case codec.TypeBinary, codec.TypeRawBinary:
		return v.Bytes()
	case codec.TypeBoolSet:
		return mapSlice(v.Members(), codec.Value.Bool)
	case codec.TypeInt8Set:
		return mapSlice(v.Members(), intOf[int8])
	case codec.TypeInt16Set:
		return mapSlice(v.Members(), intOf[int16])
	case codec.TypeInt32Set:
		return mapSlice(v.Members(), intOf[int32])
	case codec.TypeInt64Set:
		return mapSlice(v.Members(), codec.Value.Int)
	case codec.TypeFloatSet:
		return mapSlice(v.Members(), float32Of)
	case codec.TypeDoubleSet:
		return mapSlice(v.Members(), codec.Value.Float)
	case codec.TypeStringSet:
		return mapSlice(v.Members(), codec.Value.Text)
	case codec.TypeBinarySet:
		return mapSlice(v.Members(), codec.Value.Bytes)
	}
	return nil
}

func intOf[T int8 | int16 | int32](v codec.Value) T { return T(v.Int()) }
func float32Of(v codec.Value) float32               { return float32(v.Float()) }

// valueOf converts a Go value. A nil pointer or interface gives null.
func valueOf(v reflect.Value) (codec.Value, error) {
	if v = indirect(v); isList(v) && !isBytes(v.Type()) {
		return setOf(v)
	}
	return singleValueOf(v)
}

// indirect follows pointers and interfaces, and returns the zero Value at a nil one.
func indirect(v reflect.Value) reflect.Value {
	for v.Kind() == reflect.Pointer || v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	return v
}

func isList(v reflect.Value) bool { return v.Kind() == reflect.Slice || v.Kind() == reflect.Array }

// isBytes takes a slice or array type.
func isBytes(t reflect.Type) bool { return t.Elem().Kind() == reflect.Uint8 }

func singleValueOf(v reflect.Value) (codec.Value, error) {
	switch kind := v.Kind(); {
	case !v.IsValid():
		return codec.Value{}, nil
	case v.Type() == valueType:
		return v.Interface().(codec.Value), nil
	case kind == reflect.Bool:
		return codec.BoolValue(v.Bool()), nil
	case kind == reflect.Int8:
		return codec.Int8Value(int8(v.Int())), nil
	case kind == reflect.Int16:
		return codec.Int16Value(int16(v.Int())), nil
	case kind == reflect.Int32:
		return codec.Int32Value(int32(v.Int())), nil
	case v.CanInt():
		return codec.Int64Value(v.Int()), nil
	case v.CanUint() && v.Uint() > math.MaxInt64:
		return codec.Value{}, invalidf("%d overflows int64, the widest integer type", v.Uint())
	case v.CanUint():
		return codec.Int64Value(int64(v.Uint())), nil
	case kind == reflect.Float32:
		return codec.FloatValue(float32(v.Float())), nil
	case kind == reflect.Float64:
		return codec.DoubleValue(v.Float()), nil
	case kind == reflect.String:
		return codec.StringValue(v.String()), nil
	case kind == reflect.Slice && isBytes(v.Type()):
		return codec.BinaryValue(v.Bytes()), nil
	case kind == reflect.Array && isBytes(v.Type()):
		addressable := reflect.New(v.Type()).Elem()
		addressable.Set(v)
		return codec.BinaryValue(addressable.Bytes()), nil
	}
	return codec.Value{}, invalidf("a Go %s is not a bool, number, string or byte slice, nor a slice of those", v.Type())
}

// setOf gives the set its widest member's type. An empty set converts to any
// set type, so its own does not matter.
func setOf(list reflect.Value) (codec.Value, error) {
	members := make([]codec.Value, list.Len())
	widest := codec.TypeBool
	for i := range members {
		m, err := singleValueOf(indirect(list.Index(i)))
		if err != nil {
			return codec.Value{}, invalidf("set member %d: %w", i+1, err)
		}
		if m.IsNull() || m.Type().IsSet() {
			return codec.Value{}, invalidf("set member %d is nil or a set", i+1)
		}
		members[i], widest = m, max(widest, min(m.Type(), codec.TypeBinary))
	}
	set, err := codec.SetValue(widest.Set(), members)
	if err != nil {
		return codec.Value{}, &kindedError{ErrInvalid, err}
	}
	return set, nil
}

// assign stores v, which is not null, in dst if that loses nothing.
func assign(dst reflect.Value, v codec.Value) error {
	t := v.Type()
	switch kind := dst.Kind(); {
	case dst.Type() == valueType:
		dst.Set(reflect.ValueOf(v))
	case kind == reflect.Interface && dst.NumMethod() == 0:
		dst.Set(reflect.ValueOf(nativeOf(v)))
	case kind == reflect.Pointer:
		dst.Set(reflect.New(dst.Type().Elem()))
		return assign(dst.Elem(), v)
	case kind == reflect.Bool && t == codec.TypeBool:
		dst.SetBool(v.Bool())
	case kind == reflect.String && t.IsBytes():
		dst.SetString(v.Text())
	case isList(dst) && isBytes(dst.Type()):
		if !t.IsBytes() || !resize(dst, len(v.Text())) {
			return misfit(dst, v)
		}
		copy(dst.Bytes(), v.Text())
	case isList(dst) && t.IsSet():
		members := v.Members()
		if !resize(dst, len(members)) {
			return misfit(dst, v)
		}
		for i, m := range members {
			if err := assign(dst.Index(i), m); err != nil {
				return err
			}
		}
	case !assignNumber(dst, v):
		return misfit(dst, v)
	}
	return nil
}

// resize gives a slice n fresh elements, and reports whether a slice or array now has n.
func resize(list reflect.Value, n int) bool {
	if list.Kind() == reflect.Slice {
		list.Set(reflect.MakeSlice(list.Type(), n, n))
	}
	return list.Len() == n
}

func assignNumber(dst reflect.Value, v codec.Value) bool {
	via := codec.TypeInt64
	switch dst.Kind() {
	case reflect.Float32:
		via = codec.TypeFloat
	case reflect.Float64:
		via = codec.TypeDouble
	}
	v, err := v.Convert(via)
	switch {
	case err != nil:
		return false
	case dst.CanFloat():
		dst.SetFloat(v.Float())
	case dst.CanInt() && !dst.OverflowInt(v.Int()):
		dst.SetInt(v.Int())
	case dst.CanUint() && v.Int() >= 0 && !dst.OverflowUint(uint64(v.Int())):
		dst.SetUint(uint64(v.Int()))
	default:
		return false
	}
	return true
}

func misfit(dst reflect.Value, v codec.Value) error {
	return invalidf("%s %s does not fit a Go %s", v.Type(), v, dst.Type())
}
