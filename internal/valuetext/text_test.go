package valuetext

import (
	"strings"
	"testing"

	"sds/codec"
)

func TestParse(t *testing.T) {
	for _, c := range []struct {
		typ     codec.Type
		text    string
		decimal Decimal
		want    string // the value, or the end of a sentence about it
	}{
		{codec.TypeInt64, " 007 ", Plain, "7"},
		{codec.TypeInt64, "9007199254740993.0", Plain, "9007199254740993"},
		{codec.TypeInt64, "−1.2e1", Plain, "-12"},
		{codec.TypeInt64, "1.23457E+15", Plain, "may have been rounded"},
		{codec.TypeInt64, "1.000", Plain, "may hold a decimal comma"},
		{codec.TypeInt64, "1.000", Comma, "1000"},
		{codec.TypeInt64, "1.000", Point, "1"},
		{codec.TypeInt64, "9223372036854775808", Plain, "is outside the range"},
		{codec.TypeInt8, "128", Plain, "is outside the range of the type int8"},
		{codec.TypeInt8, "1e999999999", Plain, "is not a whole number"},
		{codec.TypeDouble, "1,234", Plain, "may hold a decimal comma"},
		{codec.TypeDouble, "1 234.5", Plain, "may hold a decimal comma"},
		{codec.TypeDouble, "1,234.5", Point, "1234.5"},
		{codec.TypeDouble, "1\u00a0234,5", Comma, "1234.5"},
		{codec.TypeDouble, "1,5", Point, "is not a number with a decimal point"},
		{codec.TypeDouble, "1.5", Comma, "is not a number with a decimal comma"},
		{codec.TypeDouble, "0x1p4", Plain, "is not a number"},
		{codec.TypeDouble, "1e-400", Plain, "is outside the range"},
		{codec.TypeFloat, "1e39", Plain, "is outside the range"},
		{codec.TypeFloat, "0.1", Plain, "0.1"},
		{codec.TypeBool, "YES", Plain, "true"},
		{codec.TypeBool, "2", Plain, "is not a bool"},
		{codec.TypeBinary, "a b", Plain, "is not base64"},
		{codec.TypeInt8Set, "[2, 1, 2]", Plain, "[1,2]"},
		{codec.TypeInt8Set, "[1,null]", Plain, "holds null"},
		{codec.TypeInt8Set, "[300]", Plain, "has a bad member"},
		{codec.TypeStringSet, "a;b", Plain, "is not a JSON array"},
	} {
		v, err := Parse(c.typ, c.text, c.decimal)
		if err == nil && Format(v) != c.want || err != nil && !strings.Contains(err.Error(), `" `+c.want) {
			t.Errorf("%s %q: got %s, %v; want %s", c.typ, c.text, Format(v), err, c.want)
		}
	}
}

func TestJSONHoldsNoRawControlCharacters(t *testing.T) {
	got := string(AppendJSON(nil, codec.StringValue("é\n\x1b\x7f\u009b\u202e\"")))
	if want := `"é\n\u001b\u007f\u009b\u202e\""`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
