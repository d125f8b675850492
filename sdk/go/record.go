package sds

import (
	"fmt"
	"reflect"

	"sds/codec"
)

// Record holds attribute values by name. The package documentation lists their Go types.
type Record map[string]any

// Key is a Record that holds a key, or the leading attributes of one.
type Key = Record

// Decode copies r into dst, which is as for [Table.Get].
func (r Record) Decode(dst any) error {
	fields, err := fieldsOf(r)
	if err != nil {
		return err
	}
	present := fields[:0]
	for _, f := range fields {
		if !f.Value.IsNull() {
			present = append(present, f)
		}
	}
	sortFields(present)
	return decodeFields(present, dst)
}

// fieldsOf converts any form of a record. A map's nil values stay, as nulls.
func fieldsOf(record any) (codec.Record, error) {
	v := indirect(reflect.ValueOf(record))
	switch {
	case !v.IsValid():
		return nil, nil
	case v.Type() == reflect.TypeFor[codec.Record]():
		return v.Interface().(codec.Record), nil
	case v.Kind() == reflect.Struct:
		return structFields(v)
	case v.Kind() != reflect.Map || v.Type().Key().Kind() != reflect.String:
		return nil, invalidf("a record or key must be a struct or a map with string keys, not %T", record)
	}
	fields := make(codec.Record, 0, v.Len())
	for name, entry := range v.Seq2() {
		value, err := valueOf(entry)
		if err != nil {
			return nil, fmt.Errorf("attribute %q: %w", name.String(), err)
		}
		fields = append(fields, codec.Field{Name: name.String(), Value: value})
	}
	return fields, nil
}

// keyFields refuses nil values: left out of a bound, they would widen its range.
func keyFields(key any) (codec.Record, error) {
	fields, err := fieldsOf(key)
	for _, f := range fields {
		if f.Value.IsNull() {
			return nil, invalidf("key attribute %q is nil", f.Name)
		}
	}
	return fields, err
}

func encodeRecord(record any) (datums, error) {
	fields, err := fieldsOf(record)
	return toDatums(fields), err
}

func encodeKey(key any) (datums, error) {
	fields, err := keyFields(key)
	return toDatums(fields), err
}

func decodeDatums(d datums, dst any) error {
	fields, err := fromDatums(d)
	if err != nil {
		return err
	}
	return decodeFields(fields, dst)
}

// decodeKey returns nil for an absent or empty key.
func decodeKey(d datums) (key Key, err error) {
	if len(d) > 0 {
		err = decodeDatums(d, &key)
	}
	return key, err
}

func decodeFields(fields codec.Record, dst any) error {
	v := reflect.ValueOf(dst)
	if v.Kind() != reflect.Pointer || v.IsNil() {
		return invalidf("cannot read a record into %T: it takes a pointer that is not nil", dst)
	}
	switch dst := dst.(type) {
	case *codec.Record:
		*dst = fields
		return nil
	case *Record:
		*dst = make(Record, len(fields))
		for _, f := range fields {
			(*dst)[f.Name] = nativeOf(f.Value)
		}
		return nil
	}
	switch v = v.Elem(); {
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		return decodeFields(fields, v.Interface())
	case v.Kind() == reflect.Struct:
		return fillStruct(v, fields)
	case v.Kind() == reflect.Map && v.Type().Key().Kind() == reflect.String:
		return fillMap(v, fields)
	}
	return invalidf("cannot read a record into %T: it takes a pointer to a struct or to a map with string keys", dst)
}

func fillMap(m reflect.Value, fields codec.Record) error {
	m.Set(reflect.MakeMapWithSize(m.Type(), len(fields)))
	for _, f := range fields {
		entry := reflect.New(m.Type().Elem()).Elem()
		if err := assign(entry, f.Value); err != nil {
			return fmt.Errorf("attribute %q: %w", f.Name, err)
		}
		m.SetMapIndex(reflect.ValueOf(f.Name).Convert(m.Type().Key()), entry)
	}
	return nil
}
