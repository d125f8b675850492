package cdc

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"sds/codec"
)

// Options say how values become integers.
type Options struct {
	// Scale is the power of ten that a number is multiplied by.
	Scale int
	// Unit is that of a time. Zero means a millisecond.
	Unit time.Duration
	// Zone is that of Canal's TIMESTAMP values.
	Zone *time.Location
}

// Convert returns v as a value of a type, or says what would be lost. Null stays null.
func (v Value) Convert(to codec.Type, o Options) (codec.Value, error) {
	if v.IsNull() {
		return codec.Value{}, nil
	}
	converted, err := v.convert(to, o)
	if err != nil {
		return converted, fmt.Errorf("%.80s %w", v.JSON.Raw, err)
	}
	return converted, nil
}

func (v Value) convert(to codec.Type, o Options) (codec.Value, error) {
	p, err := v.read(to)
	switch {
	case err != nil:
		return codec.Value{}, err
	case to == codec.TypeString && strings.IndexByte(p.text, 0) >= 0:
		return codec.Value{}, errors.New("holds a zero byte, which a string cannot; use the type binary")
	case !(&Type{Kind: p.kind}).Fits(to) && (!p.isNumber() || to.IsBytes() || to.IsSet()):
		return codec.Value{}, fmt.Errorf("is not of the type %s", to)
	case to == codec.TypeString:
		return codec.StringValue(p.text), nil
	case to.IsBytes() && p.bytes != nil:
		return codec.BinaryValue(p.bytes).Convert(to)
	case to.IsBytes():
		return codec.StringValue(p.text).Convert(to)
	case to.IsSet():
		return p.set(to, v.Format, o)
	case to == codec.TypeDouble && v.Format == Debezium && v.Type == nil: // which may be a decimal
		p.kind = Decimal
		return p.floating(to)
	case to.IsFloating():
		return p.floating(to)
	}
	n, err := p.integer(o)
	if err != nil {
		return codec.Value{}, err
	}
	if to == codec.TypeBool && n&^1 == 0 {
		return codec.BoolValue(n == 1), nil
	}
	converted, err := codec.Int64Value(n).Convert(to)
	if err != nil {
		return converted, fmt.Errorf("does not fit the type %s", to)
	}
	return converted, nil
}

func (p plain) isNumber() bool { return p.kind == Integer || p.kind == Decimal || p.kind == Float }

func (p plain) set(to codec.Type, format Format, o Options) (codec.Value, error) {
	var members []codec.Value
	for _, label := range p.members {
		members = append(members, codec.StringValue(label))
	}
	if p.kind == Document {
		array := gjson.Parse(p.text)
		if !array.IsArray() {
			return codec.Value{}, errors.New("is no array, which a set needs")
		}
		for _, item := range array.Array() {
			member, err := Value{JSON: item, Format: format}.Convert(to.Member(), o)
			if err != nil {
				return codec.Value{}, fmt.Errorf("has a bad member: %w", err)
			}
			members = append(members, member)
		}
	}
	set, err := codec.SetValue(to, members)
	if err != nil {
		return set, fmt.Errorf("is no %s: %w", to, err)
	}
	return set, nil
}

var decimalForm = regexp.MustCompile(`^[-+]?\d{1,1000}(\.\d{0,1000})?([eE][-+]?\d{1,4})?$`)

func exactly(text string) (*big.Rat, error) {
	if decimalForm.MatchString(text) {
		if exact, ok := new(big.Rat).SetString(text); ok {
			return exact, nil
		}
	}
	return nil, errors.New("is not a finite number")
}

// floating takes a number if the float that is nearest to it is shown with the same digits.
func (p plain) floating(to codec.Type) (codec.Value, error) {
	bits, sure, wrap := 64, 15, codec.DoubleValue
	if to == codec.TypeFloat {
		bits, sure, wrap = 32, 6, func(f float64) codec.Value { return codec.FloatValue(float32(f)) }
	}
	f, err := strconv.ParseFloat(p.text, bits)
	double, _ := strconv.ParseFloat(p.text, 64)
	switch {
	case errors.Is(err, strconv.ErrSyntax):
		return codec.Value{}, errors.New("is not a number")
	case err != nil:
	case p.kind == Float && f == double, math.IsNaN(f) || math.IsInf(f, 0), len(p.text) <= sure && !strings.ContainsAny(p.text, "eExX_"):
		return wrap(f), nil
	default:
		given, err := exactly(p.text)
		if shown, _ := exactly(strconv.FormatFloat(f, 'e', -1, bits)); err == nil && given.Cmp(shown) == 0 {
			return wrap(f), nil
		}
	}
	return codec.Value{}, fmt.Errorf("would be rounded in the type %s; a string keeps it", to)
}

func (p plain) integer(o Options) (int64, error) {
	switch p.kind {
	case Date, DateTime, Instant, Duration:
		return p.countUnits(o)
	case Enum, Set:
		if p.number == "" {
			return 0, errors.New("is a label, and not its number")
		}
		p.text = p.number
	}
	switch n, err := strconv.ParseInt(p.text, 10, 64); {
	case p.text == "true":
		return 1, nil
	case p.text == "false":
		return 0, nil
	case err == nil && o.Scale == 0:
		return n, nil
	}
	exact, err := exactly(p.text)
	if err != nil {
		return 0, err
	}
	exact.Mul(exact, new(big.Rat).SetInt(new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(o.Scale)), nil)))
	return whole(exact, "has a fraction that an integer would lose; a string keeps it, as does a scale in the mapping of an ingest")
}

func whole(exact *big.Rat, otherwise string) (int64, error) {
	switch {
	case !exact.IsInt():
		return 0, errors.New(otherwise)
	case !exact.Num().IsInt64():
		return 0, errors.New("is beyond the range of an int64; a string keeps it")
	}
	return exact.Num().Int64(), nil
}
