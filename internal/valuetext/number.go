package valuetext

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"

	"sds/codec"
)

// Decimal says which mark starts a fraction. Once it is stated, the other mark,
// a space or an apostrophe may separate thousands.
type Decimal uint8

// The conventions.
const (
	// Plain takes a point as the decimal mark and allows no thousands separators.
	Plain Decimal = iota
	// Point reads 1,234.5.
	Point
	// Comma reads 1.234,5.
	Comma
	// Doubtful is Plain for a source that may well use decimal commas: it refuses 1.234.
	Doubtful
)

// ErrAmbiguous reports a number whose value depends on the decimal mark.
var ErrAmbiguous = errors.New("may hold a decimal comma or a thousands separator")

// Spreadsheets round whole numbers from here up when they show them with an exponent.
const roundedFrom = 1e11

var (
	pointNumber   = regexp.MustCompile(`^[-+]?([1-9]\d{0,2}([,'’ \x{a0}\x{202f}]\d{3})+|\d*)(\.\d*)?([eE][-+]?\d+)?$`)
	commaNumber   = regexp.MustCompile(`^[-+]?([1-9]\d{0,2}([.'’ \x{a0}\x{202f}]\d{3})+|\d*)(,\d*)?([eE][-+]?\d+)?$`)
	dottedOnce    = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}\.\d{3}$`)
	shortNumber   = regexp.MustCompile(`^[-+]?\d{1,20}(\.\d{0,30})?([eE][-+]?\d{1,2})?$`)
	fromPointForm = strings.NewReplacer(",", "", "'", "", "’", "", " ", "", "\u00a0", "", "\u202f", "")
	fromCommaForm = strings.NewReplacer(",", ".", ".", "", "'", "", "’", "", " ", "", "\u00a0", "", "\u202f", "")
)

// Normalize rewrites a number with a decimal point and no separators. Text that
// is no number in either convention is returned as it is.
func (d Decimal) Normalize(text string) (string, error) {
	text = strings.Replace(text, "−", "-", 1)
	if !strings.ContainsAny(text, ".,'’ \u00a0\u202f") {
		return text, nil
	}
	switch {
	case d == Doubtful && dottedOnce.MatchString(text):
		return "", ErrAmbiguous
	case d != Comma && strings.Count(text, ".") == 1 && strings.Trim(text, "0123456789.-+eE") == "":
		return text, nil
	case d == Point && pointNumber.MatchString(text):
		return fromPointForm.Replace(text), nil
	case d == Comma && commaNumber.MatchString(text):
		return fromCommaForm.Replace(text), nil
	case !strings.ContainsAny(text, "0123456789") || !pointNumber.MatchString(text) && !commaNumber.MatchString(text):
		return text, nil
	case d == Point:
		return "", errors.New("is not a number with a decimal point")
	case d == Comma:
		return "", errors.New("is not a number with a decimal comma")
	}
	return "", ErrAmbiguous
}

func parseNumber(t codec.Type, text string, decimal Decimal) (codec.Value, error) {
	if t.IsInteger() && decimal == Plain {
		decimal = Doubtful // 1.000 is as likely a thousand as one
	}
	text, err := decimal.Normalize(text)
	switch {
	case err != nil:
		return codec.Value{}, err
	case t.IsInteger():
		return parseInteger(t, text)
	}
	f, err := strconv.ParseFloat(text, bitsOf(t))
	mantissa, _, _ := strings.Cut(strings.ToLower(text), "e")
	switch {
	case errors.Is(err, strconv.ErrSyntax) || strings.ContainsAny(text, "xX_"):
		return codec.Value{}, fmt.Errorf("is not a number, which the type %s needs", t)
	case err != nil || f == 0 && strings.ContainsAny(mantissa, "123456789"):
		return codec.Value{}, outOfRange(t)
	case t == codec.TypeFloat:
		return codec.FloatValue(float32(f)), nil
	}
	return codec.DoubleValue(f), nil
}

func parseInteger(t codec.Type, text string) (codec.Value, error) {
	n, err := strconv.ParseInt(text, 10, 64)
	if errors.Is(err, strconv.ErrRange) {
		return codec.Value{}, outOfRange(t)
	}
	if err != nil {
		if n, err = parseWhole(t, text); err != nil {
			return codec.Value{}, err
		}
	}
	v, err := codec.Int64Value(n).Convert(t)
	if err != nil {
		return v, outOfRange(t)
	}
	return v, nil
}

// parseWhole reads whole numbers written like 12.0 or 1.2e1, exactly.
func parseWhole(t codec.Type, text string) (int64, error) {
	var exact big.Rat
	if !shortNumber.MatchString(text) {
		return 0, notWhole(t)
	}
	if _, ok := exact.SetString(text); !ok || !exact.IsInt() {
		return 0, notWhole(t)
	}
	if !exact.Num().IsInt64() {
		return 0, outOfRange(t)
	}
	n := exact.Num().Int64()
	if strings.ContainsAny(text, "eE") && math.Abs(float64(n)) >= roundedFrom {
		return 0, errors.New("may have been rounded by a spreadsheet; write all its digits")
	}
	return n, nil
}

func notWhole(t codec.Type) error {
	return fmt.Errorf("is not a whole number, which the type %s needs", t)
}
func outOfRange(t codec.Type) error { return fmt.Errorf("is outside the range of the type %s", t) }
