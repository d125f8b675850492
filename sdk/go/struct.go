package sds

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"sds/codec"
)

// structField maps one field of a struct to an attribute.
type structField struct {
	attribute string
	goName    string
	index     []int
	omitEmpty bool
}

var layouts sync.Map // reflect.Type to []structField

// layoutOf lists the attributes of a struct type. As in Go, a field hides those
// of the same name that are embedded more deeply.
func layoutOf(t reflect.Type) ([]structField, error) {
	if known, ok := layouts.Load(t); ok {
		return known.([]structField), nil
	}
	all, err := collectFields(t, nil, nil)
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(all, func(a, b structField) int {
		return cmp.Or(strings.Compare(a.attribute, b.attribute), len(a.index)-len(b.index))
	})
	var layout []structField
	for _, f := range all {
		if n := len(layout); n == 0 || layout[n-1].attribute != f.attribute {
			layout = append(layout, f)
		} else if rival := layout[n-1]; len(rival.index) == len(f.index) {
			return nil, invalidf("fields %s and %s of %s both hold attribute %q", rival.goName, f.goName, t, f.attribute)
		}
	}
	if len(layout) == 0 {
		return nil, invalidf("%s has no exported fields to hold attributes", t)
	}
	layouts.Store(t, layout)
	return layout, nil
}

// collectFields walks t, which lies at index within the outer types.
func collectFields(t reflect.Type, index []int, outer []reflect.Type) (fields []structField, err error) {
	if slices.Contains(outer, t) {
		return nil, nil
	}
	for f := range t.Fields() {
		tag := f.Tag.Get("sds")
		name, option, _ := strings.Cut(tag, ",")
		at := slices.Concat(index, f.Index)
		target := f.Type
		if target.Kind() == reflect.Pointer {
			target = target.Elem()
		}
		switch {
		case tag == "-":
		case option != "" && option != "omitempty":
			return nil, invalidf("field %s of %s has the unknown tag option %q", f.Name, t, option)
		case f.Anonymous && name == "" && target.Kind() == reflect.Struct:
			embedded, err := collectFields(target, at, append(outer, t))
			if err != nil {
				return nil, err
			}
			fields = append(fields, embedded...)
		case f.IsExported():
			fields = append(fields, structField{cmp.Or(name, f.Name), f.Name, at, option == "omitempty"})
		case tag != "":
			return nil, invalidf("field %s of %s has a tag but is not exported", f.Name, t)
		}
	}
	return fields, nil
}

func structFields(v reflect.Value) (codec.Record, error) {
	layout, err := layoutOf(v.Type())
	if err != nil {
		return nil, err
	}
	fields := make(codec.Record, 0, len(layout))
	for _, f := range layout {
		field, nilEmbedded := v.FieldByIndexErr(f.index)
		if nilEmbedded != nil || f.omitEmpty && isEmpty(field) {
			continue
		}
		value, err := valueOf(field)
		if err != nil {
			return nil, fmt.Errorf("field %s of %s: %w", f.goName, v.Type(), err)
		}
		if !value.IsNull() {
			fields = append(fields, codec.Field{Name: f.attribute, Value: value})
		}
	}
	return fields, nil
}

func isEmpty(v reflect.Value) bool {
	return v.IsZero() || v.Kind() == reflect.Slice && v.Len() == 0
}

// fillStruct zeroes the fields of absent attributes, so that v can be used again.
func fillStruct(v reflect.Value, fields codec.Record) error {
	layout, err := layoutOf(v.Type())
	if err != nil {
		return err
	}
	for _, f := range layout {
		value := fields.Get(f.attribute)
		if value.IsNull() {
			if field, err := v.FieldByIndexErr(f.index); err == nil {
				field.SetZero()
			}
			continue
		}
		field, err := allocateField(v, f.index)
		if err == nil {
			err = assign(field, value)
		}
		if err != nil {
			return fmt.Errorf("attribute %q, field %s of %s: %w", f.attribute, f.goName, v.Type(), err)
		}
	}
	return nil
}

// allocateField is FieldByIndex, but fills in nil embedded pointers on its way.
func allocateField(v reflect.Value, index []int) (reflect.Value, error) {
	for _, i := range index {
		if v.Kind() == reflect.Pointer && v.IsNil() {
			if !v.CanSet() {
				return v, invalidf("the embedded %s is nil and not exported", v.Type())
			}
			v.Set(reflect.New(v.Type().Elem()))
		}
		v = reflect.Indirect(v).Field(i)
	}
	return v, nil
}
