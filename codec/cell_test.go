package codec

import (
	"bytes"
	"errors"
	"math"
	"testing"
)

func TestCellRoundTrip(t *testing.T) {
	// Unlike a key, a cell keeps the sign of a zero and the bits of a NaN.
	values := []Value{DoubleValue(negativeZero), FloatValue(float32(negativeZero)), DoubleValue(math.Float64frombits(0xfff8000000000123))}
	for _, typ := range Types() {
		values = append(values, extremes(typ)...)
	}
	for _, v := range values {
		cell := AppendCell([]byte{0xee}, v)[1:]
		got, err := DecodeCell(cell)
		clear(cell) // the value must not share it
		if err != nil || got != v {
			t.Errorf("%s %v came back as %v, %v", v.Type(), v, got, err)
		}
	}
}

func TestCorruptCells(t *testing.T) {
	for name, cell := range map[string]string{
		"empty":              "",
		"null":               "00",
		"unknown type":       "0b 00",
		"bool of 2":          "01 02",
		"long bool":          "01 0000",
		"no integer":         "05",
		"cut integer":        "05 80",
		"padded integer":     "05 8200",
		"bytes after it":     "05 02 00",
		"int8 of 128":        "02 8002",
		"integer of 70 bits": "05 ffffffffffffffffff7f",
		"short float":        "06 3f8000",
		"short double":       "07 3f800000",
		"unsorted set":       "65 82 81",
		"repeated member":    "65 81 81",
		"cut member":         "6b 6100 62",
	} {
		if v, err := DecodeCell(unhex(cell)); !errors.Is(err, ErrCorrupt) {
			t.Errorf("%s gave %v, %v", name, v, err)
		}
	}
}

func FuzzDecodeCell(f *testing.F) {
	for _, typ := range Types() {
		for _, v := range extremes(typ)[:2] {
			f.Add(AppendCell(nil, v))
		}
	}
	f.Fuzz(func(t *testing.T, cell []byte) {
		v, err := DecodeCell(cell)
		switch {
		case err != nil:
			if !errors.Is(err, ErrCorrupt) {
				t.Fatalf("an error of the wrong class: %v", err)
			}
		case v.Type() == TypeFloat && math.IsNaN(v.Float()):
			// Widening to a double may change the bits of a NaN.
		case !bytes.Equal(AppendCell(nil, v), cell):
			t.Fatalf("%x decodes to %v, which encodes to %x", cell, v, AppendCell(nil, v))
		}
	})
}
