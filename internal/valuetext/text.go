// Package valuetext turns values into plain text or JSON and back, without
// loss. The declared type, never the look of the text, decides how it is read.
package valuetext

import (
	"encoding/base64"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"sds/codec"
)

// ErrNotUTF8 reports text in another encoding.
var ErrNotUTF8 = errors.New("is not UTF-8")

// Format returns the text that Parse reads back as v. Binaries are base64,
// sets are JSON arrays, and null is empty.
func Format(v codec.Value) string {
	switch t := v.Type(); {
	case v.IsNull():
		return ""
	case t == codec.TypeString:
		return v.Text()
	case t.IsBytes():
		return base64.StdEncoding.EncodeToString(v.Bytes())
	case t.IsSet():
		return string(AppendJSON(nil, v))
	case t.IsFloating():
		return formatFloat(v.Float(), bitsOf(t))
	}
	return v.String()
}

func formatFloat(f float64, bits int) string {
	switch size := math.Abs(f); {
	case math.IsInf(f, 1):
		return "Infinity"
	case math.IsInf(f, -1):
		return "-Infinity"
	case size != 0 && (size < 1e-6 || size >= 1e21):
		return strconv.FormatFloat(f, 'e', -1, bits)
	}
	return strconv.FormatFloat(f, 'f', -1, bits)
}

func bitsOf(t codec.Type) int {
	if t == codec.TypeFloat {
		return 32
	}
	return 64
}

// Parse reads text as a value of type t. Strings are taken as they are; around
// other types, spaces are ignored.
func Parse(t codec.Type, text string, decimal Decimal) (codec.Value, error) {
	v, err := parse(t, text, decimal)
	if err != nil {
		return v, fmt.Errorf("%.60q %w", text, err)
	}
	return v, nil
}

// parse returns errors that continue a sentence whose subject is the text.
func parse(t codec.Type, text string, decimal Decimal) (codec.Value, error) {
	switch {
	case !utf8.ValidString(text):
		return codec.Value{}, ErrNotUTF8
	case t == codec.TypeString && strings.IndexByte(text, 0) >= 0:
		return codec.Value{}, errors.New("holds a zero byte, which a string cannot; use the type binary")
	case t == codec.TypeString:
		return codec.StringValue(text), nil
	}
	switch text = strings.TrimSpace(text); {
	case t == codec.TypeBool:
		return parseBool(text)
	case t.IsSet():
		return parseSet(t, text)
	case t.IsBytes():
		raw, err := base64.StdEncoding.DecodeString(text)
		if err != nil {
			return codec.Value{}, fmt.Errorf("is not base64, which the type %s is written in", t)
		}
		return codec.BinaryValue(raw).Convert(t)
	}
	return parseNumber(t, text, decimal)
}

func parseBool(text string) (codec.Value, error) {
	switch strings.ToLower(text) {
	case "true", "t", "yes", "y", "1":
		return codec.BoolValue(true), nil
	case "false", "f", "no", "n", "0":
		return codec.BoolValue(false), nil
	}
	return codec.Value{}, errors.New("is not a bool; write true or false")
}
