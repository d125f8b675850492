package sds

import (
	"math"
	"reflect"
	"strconv"
	"strings"

	"sds/codec"
)

// Filter is an expression in the filter language. It selects the records of a
// [Query], and is also a [Condition]. The zero Filter selects everything.
type Filter struct {
	text string
	err  error
}

// Name is an argument of [Where] that stands for an attribute, not for a string.
type Name string

// Where returns a Filter in which each ? outside quotes and brackets stands for
// the next argument: a bool, a finite number, a string, a [Name] or another
// Filter. Arguments are quoted, so they cannot change the expression's shape.
// A mistake is reported by the call that uses the Filter.
//
//	sds.Where("item == ? and ? > ?", item, sds.Name(column), 10)
func Where(expression string, args ...any) Filter {
	var text strings.Builder
	var closer byte // what ends the quoted text or name that we are in
	used := 0
	for i := 0; i < len(expression); i++ {
		switch c := expression[i]; {
		case closer != 0 && c == closer && i+1 < len(expression) && expression[i+1] == closer:
			text.WriteByte(c) // doubled, it stands for itself
			i++
		case closer != 0:
			if c == closer {
				closer = 0
			}
		case c == '\'':
			closer = '\''
		case c == '[':
			closer = ']'
		case c == '?':
			if used++; used <= len(args) {
				literal, err := literalOf(args[used-1])
				if err != nil {
					return Filter{err: invalidf("filter argument %d: %w", used, err)}
				}
				text.WriteString("(" + literal + ")") // so that it cannot join a neighbouring token
			}
			continue
		}
		text.WriteByte(expression[i])
	}
	if used != len(args) {
		return Filter{err: invalidf("the filter has %d placeholders (?) but %d arguments", used, len(args))}
	}
	if closer != 0 {
		return Filter{err: invalidf("the filter lacks a closing %c", closer)}
	}
	if strings.TrimSpace(expression) == "" {
		return Filter{}
	}
	return Filter{text: text.String()}
}

// String returns the expression as it is sent.
func (f Filter) String() string { return f.text }

func literalOf(arg any) (string, error) {
	switch arg := arg.(type) {
	case Name:
		return "[" + strings.ReplaceAll(string(arg), "]", "]]") + "]", nil
	case Filter:
		if arg.text == "" {
			return "true", arg.err
		}
		return arg.text, nil
	}
	v, err := valueOf(reflect.ValueOf(arg))
	switch t := v.Type(); {
	case err != nil:
		return "", err
	case v.IsNull():
		return "", invalidf("nil has no literal; test for it with ISNULL")
	case t.IsInteger() && v.Int() == math.MinInt64:
		return "-9223372036854775807 - 1", nil // the digits alone would overflow
	case t == codec.TypeBool || t.IsInteger():
		return v.String(), nil
	case t.IsFloating() && !math.IsNaN(v.Float()) && !math.IsInf(v.Float(), 0):
		digits := strconv.FormatFloat(v.Float(), 'g', -1, 64)
		if !strings.ContainsAny(digits, ".e") {
			digits += ".0" // or division would truncate
		}
		return digits, nil
	case t == codec.TypeString:
		return "'" + strings.ReplaceAll(v.Text(), "'", "''") + "'", nil
	}
	return "", invalidf("%s %s has no literal in the filter language", v.Type(), v)
}
