package codec

import (
	"bytes"
	"cmp"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestKeyPartExtremes(t *testing.T) {
	for _, typ := range keyTypes {
		for i, a := range ladders[typ] {
			for _, descending := range []bool{false, true} {
				part := AppendKeyPart([]byte("before"), a, descending)
				got, rest, err := DecodeKeyPart(append(part[6:], "after"...), typ, descending)
				if err != nil || got != a || string(rest) != "after" || string(part[:6]) != "before" {
					t.Errorf("%s %v, descending %v: decoded %v, rest %q, error %v", typ, a, descending, got, rest, err)
				}
			}
			for j, b := range ladders[typ] {
				up := bytes.Compare(AppendKeyPart(nil, a, false), AppendKeyPart(nil, b, false))
				down := bytes.Compare(AppendKeyPart(nil, a, true), AppendKeyPart(nil, b, true))
				if want := cmp.Compare(i, j); up != want || down != -want || Compare(a, b) != want {
					t.Errorf("%s %v and %v: ascending %d, descending %d, Compare %d", typ, a, b, up, down, Compare(a, b))
				}
			}
		}
	}
}

func TestKeyPartByteOrderIsValueOrder(t *testing.T) {
	for _, typ := range keyTypes {
		rng := rand.New(rand.NewPCG(1, uint64(typ)))
		for range 10_000 {
			a, b, descending := randomValue(rng, typ), randomValue(rng, typ), rng.IntN(2) == 0
			x, y := AppendKeyPart(nil, a, descending), AppendKeyPart(nil, b, descending)
			want := modelOrder(a, b, descending)
			if bytes.Compare(x, y) != want || Compare(a, b) != modelOrder(a, b, false) {
				t.Fatalf("%s %v and %v, descending %v: %x and %x, want order %d", typ, a, b, descending, x, y, want)
			}
			if want != 0 && bytes.HasPrefix(x, y) {
				t.Fatalf("%s %v starts with %v: %x, %x", typ, a, b, x, y)
			}
		}
	}
}

func TestEqualFloatsShareOneKeyPart(t *testing.T) {
	otherNaN := math.Float64frombits(0xfff8123400000000)
	for _, pair := range [][2]Value{
		{DoubleValue(negativeZero), DoubleValue(0)},
		{FloatValue(float32(negativeZero)), FloatValue(0)},
		{DoubleValue(otherNaN), DoubleValue(nan)},
		{FloatValue(float32(otherNaN)), FloatValue(float32(nan))},
	} {
		if a, b := AppendKeyPart(nil, pair[0], false), AppendKeyPart(nil, pair[1], false); !bytes.Equal(a, b) || Compare(pair[0], pair[1]) != 0 {
			t.Errorf("%v differ: %x and %x", pair, a, b)
		}
	}
}

func TestBadKeyParts(t *testing.T) {
	for name, c := range map[string]struct {
		typ  Type
		part string
		want error
	}{
		"empty":         {TypeInt8, "", ErrCorrupt},
		"short integer": {TypeInt32, "800000", ErrCorrupt},
		"bool of 2":     {TypeBool, "02", ErrCorrupt},
		"negative zero": {TypeFloat, "7fffffff", ErrCorrupt},
		"other NaN":     {TypeFloat, "ffc00001", ErrCorrupt},
		"no ending":     {TypeString, "6162", ErrCorrupt},
		"bad escape":    {TypeBinary, "0103 00", ErrCorrupt},
		"cut escape":    {TypeBinary, "01 00", ErrCorrupt},
		"raw binary":    {TypeRawBinary, "00", ErrInvalid},
		"set":           {TypeBoolSet, "00", ErrInvalid},
	} {
		if _, _, err := DecodeKeyPart(unhex(c.part), c.typ, false); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
}

func FuzzDecodeKeyPart(f *testing.F) {
	for _, typ := range keyTypes {
		for i, v := range ladders[typ] {
			f.Add(AppendKeyPart(nil, v, i%2 == 0), uint8(typ), i%2 == 0)
		}
	}
	f.Fuzz(func(t *testing.T, src []byte, typ uint8, descending bool) {
		original := bytes.Clone(src)
		v, rest, err := DecodeKeyPart(src, Type(typ), descending)
		switch {
		case !bytes.Equal(src, original):
			t.Fatal("decoding changed its input")
		case err == nil:
			if again := append(AppendKeyPart(nil, v, descending), rest...); !bytes.Equal(again, src) {
				t.Fatalf("%x decodes to %v, which encodes to %x", src, v, again)
			}
		case errors.Is(err, ErrCorrupt) != slices.Contains(keyTypes, Type(typ)):
			t.Fatalf("an error of the wrong class: %v", err)
		}
	})
}
