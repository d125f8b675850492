package valuetext

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strings"
	"unicode"
	"unicode/utf8"

	"sds/codec"
)

// AppendJSON appends v as plain JSON. Binaries are base64 strings, and the
// numbers that JSON lacks are the strings "NaN", "Infinity" and "-Infinity".
func AppendJSON(dst []byte, v codec.Value) []byte {
	switch t := v.Type(); {
	case v.IsNull():
		return append(dst, "null"...)
	case t.IsSet():
		dst = append(dst, '[')
		for i, member := range v.Members() {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst = AppendJSON(dst, member)
		}
		return append(dst, ']')
	case t.IsBytes(), t.IsFloating() && (math.IsNaN(v.Float()) || math.IsInf(v.Float(), 0)):
		return appendString(dst, Format(v))
	}
	return append(dst, Format(v)...)
}

// AppendObject appends r as a JSON object with its fields in order.
func AppendObject(dst []byte, r codec.Record) []byte {
	dst = append(dst, '{')
	for i, f := range r {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = AppendJSON(append(appendString(dst, f.Name), ':'), f.Value)
	}
	return append(dst, '}')
}

// WithNulls returns a field for each of the names, in their order.
func WithNulls(r codec.Record, names []string) codec.Record {
	all := make(codec.Record, len(names))
	for i, name := range names {
		all[i] = codec.Field{Name: name, Value: r.Get(name)}
	}
	return all
}

// Unprintable reports whether r can move the cursor, restyle a terminal or reorder a line.
func Unprintable(r rune) bool {
	return unicode.IsControl(r) || r >= '\u061c' && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// appendString escapes everything Unprintable; encoding/json lets DEL and the C1 controls through.
func appendString(dst []byte, s string) []byte {
	dst = append(dst, '"')
	for _, r := range s {
		switch short := strings.IndexRune("\"\\\n\r\t", r); {
		case short >= 0:
			dst = append(dst, '\\', `"\nrt`[short])
		case Unprintable(r):
			dst = fmt.Appendf(dst, `\u%04x`, r)
		default:
			dst = utf8.AppendRune(dst, r)
		}
	}
	return append(dst, '"')
}

// ParseJSON reads one well-formed JSON value as type t. A JSON string is read
// as Parse would; any other value given for a string keeps its JSON text.
func ParseJSON(t codec.Type, raw []byte, decimal Decimal) (codec.Value, error) {
	if raw[0] != '"' {
		switch {
		case string(raw) == "null":
			return codec.Value{}, nil
		case t == codec.TypeBinary || t == codec.TypeRawBinary:
			return codec.Value{}, fmt.Errorf("%.60s is not a base64 string, which the type %s needs", raw, t)
		}
		return Parse(t, string(raw), Point)
	}
	text, err := Unquote(raw)
	if err != nil {
		return codec.Value{}, err
	}
	return Parse(t, text, decimal)
}

// InferJSON is ParseJSON for a value that has no declared type. It gives a bool, an int64, a double or a string.
func InferJSON(raw []byte) (codec.Value, error) {
	t := codec.TypeString
	switch {
	case raw[0] == 't' || raw[0] == 'f':
		t = codec.TypeBool
	case raw[0] != '-' && (raw[0] < '0' || raw[0] > '9'):
	case bytes.ContainsAny(raw, ".eE"):
		t = codec.TypeDouble
	default:
		t = codec.TypeInt64
	}
	return ParseJSON(t, raw, Plain)
}

// Unquote reads a JSON string. It refuses what encoding/json would replace with U+FFFD without a word.
func Unquote(raw []byte) (text string, err error) {
	if !utf8.Valid(raw) || bytes.IndexByte(raw, '\\') < 0 {
		return string(raw[1 : len(raw)-1]), nil // Parse refuses other encodings
	}
	if err := json.Unmarshal(raw, &text); err != nil {
		return "", err
	}
	const replacement = "\ufffd"
	if n := strings.Count(text, replacement); n > 0 && n > bytes.Count(raw, []byte(replacement))+bytes.Count(bytes.ToLower(raw), []byte(`\ufffd`)) {
		return "", fmt.Errorf("%.60s holds half of a surrogate pair", raw)
	}
	return text, nil
}

func parseSet(t codec.Type, text string) (codec.Value, error) {
	var items []json.RawMessage
	if !strings.HasPrefix(text, "[") || json.Unmarshal([]byte(text), &items) != nil {
		return codec.Value{}, fmt.Errorf(`is not a JSON array such as ["a","b"] or [1,2], which the type %s needs`, t)
	}
	members := make([]codec.Value, len(items))
	for i, item := range items {
		if strings.IndexByte("n[{", item[0]) >= 0 {
			return codec.Value{}, errors.New("holds null, an array or an object, which a set cannot")
		}
		var err error
		if members[i], err = ParseJSON(t.Member(), item, Plain); err != nil {
			return codec.Value{}, fmt.Errorf("has a bad member: %w", err)
		}
	}
	return codec.SetValue(t, members)
}
