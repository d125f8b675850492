package query

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/ncruces/go-sqlite3"
	"github.com/tidwall/gjson"

	"sds/codec"
	"sds/internal/valuetext"
)

// sqlType gives a column its affinity, and carries the attribute's type to a result.
func sqlType(t codec.Type) string {
	affinity := "BLOB"
	switch {
	case t == codec.TypeBool || t.IsInteger():
		affinity = "INTEGER"
	case t.IsFloating():
		affinity = "REAL"
	case t == codec.TypeString || t.IsSet():
		affinity = "TEXT"
	}
	return fmt.Sprintf("%s(%d)", affinity, t)
}

func declaredType(sqlType string) codec.Type {
	_, number, _ := strings.Cut(sqlType, "(")
	t, _ := strconv.Atoi(strings.TrimSuffix(number, ")"))
	return codec.Type(t)
}

// realOf gives a float the digits that it is shown with, so that 0.1 finds a stored 0.1.
func realOf(v codec.Value) float64 {
	if v.Type() == codec.TypeDouble {
		return v.Float()
	}
	f, _ := strconv.ParseFloat(strconv.FormatFloat(v.Float(), 'g', -1, 32), 64)
	return f
}

// floatOf is the inverse of realOf, and keeps order. It gives an infinity past the largest float.
func floatOf(number float64) codec.Value {
	f, _ := strconv.ParseFloat(strconv.FormatFloat(number, 'g', -1, 64), 32)
	return codec.FloatValue(float32(f))
}

func giveValue(to sqlite3.Context, v codec.Value) {
	switch t := v.Type(); {
	case v.IsNull():
	case t == codec.TypeBool || t.IsInteger():
		to.ResultInt64(v.Int())
	case t.IsFloating():
		to.ResultFloat(realOf(v))
	case t == codec.TypeString || t.IsSet():
		to.ResultText(valuetext.Format(v))
	default:
		to.ResultBlob(v.Bytes())
	}
}

func bindValue(to *sqlite3.Stmt, place int, v codec.Value) error {
	switch t := v.Type(); {
	case t == codec.TypeBool || t.IsInteger():
		return to.BindInt64(place, v.Int())
	case t.IsFloating():
		return to.BindFloat(place, realOf(v))
	case t == codec.TypeString || t.IsSet():
		return to.BindText(place, valuetext.Format(v))
	}
	return to.BindBlob(place, v.Bytes())
}

func plainValue(v sqlite3.Value) codec.Value {
	switch v.Type() {
	case sqlite3.INTEGER:
		return codec.Int64Value(v.Int64())
	case sqlite3.FLOAT:
		return codec.DoubleValue(v.Float())
	case sqlite3.TEXT:
		return codec.StringValue(v.Text())
	case sqlite3.BLOB:
		return codec.BinaryValue(v.RawBlob())
	}
	return codec.Value{}
}

// resultValue gives bools and sets their types back.
func resultValue(of sqlite3.Value, declared codec.Type) (codec.Value, error) {
	switch v := plainValue(of); {
	case declared == codec.TypeBool && v.Type() == codec.TypeInt64 && v.Int()&^1 == 0:
		return codec.BoolValue(v.Int() == 1), nil
	case v.Type() != codec.TypeString:
		return v, nil
	case !utf8.ValidString(v.Text()):
		return v, errors.New("its text is not UTF-8; cast it to BLOB")
	case declared.IsSet():
		if set, err := valuetext.Parse(declared, v.Text(), valuetext.Plain); err == nil {
			return set, nil
		}
		return v, nil
	default:
		return v, nil
	}
}

// operand returns the right side of a comparison with an attribute, as SQLite will take it.
func operand(v sqlite3.Value, t codec.Type) codec.Value {
	if !t.IsBytes() && !t.IsSet() {
		v.NumericType() // converts text that reads as a number
	}
	return plainValue(v)
}

func isNumber(v codec.Value) bool { return v.Type().IsInteger() || v.Type().IsFloating() }

// only returns the one value of type t that can equal v, or null if none can.
func only(v codec.Value, t codec.Type) codec.Value {
	switch {
	case v.IsNull() || isNumber(v) == t.IsBytes() || (v.Type() == codec.TypeString) != (t == codec.TypeString):
		return codec.Value{}
	case t == codec.TypeBool:
		if n := only(v, codec.TypeInt8); !n.IsNull() && n.Int()&^1 == 0 {
			return codec.BoolValue(n.Int() == 1)
		}
		return codec.Value{}
	case t == codec.TypeFloat:
		if double := only(v, codec.TypeDouble); !double.IsNull() {
			return floatOf(double.Float())
		}
		return codec.Value{}
	case v.Size() > codec.MaxKeyBytes:
		return v
	}
	converted, _ := v.Convert(t)
	return converted
}

// boundOf returns a value of type t beyond which none can pass a comparison with v, or else null.
func boundOf(v codec.Value, t codec.Type, op sqlite3.IndexConstraintOp) codec.Value {
	lower := isLower(op)
	if t.IsInteger() && v.Type() == codec.TypeDouble && v.Float() != math.Trunc(v.Float()) {
		if lower {
			return only(codec.DoubleValue(math.Ceil(v.Float())), t)
		}
		return only(codec.DoubleValue(math.Floor(v.Float())), t)
	}
	bound := only(v, t)
	switch {
	case bound.IsNull() || !t.IsInteger():
	case op == sqlite3.INDEX_CONSTRAINT_GT && bound.Int() < math.MaxInt64:
		return only(codec.Int64Value(bound.Int()+1), t)
	case op == sqlite3.INDEX_CONSTRAINT_LT && bound.Int() > math.MinInt64:
		return only(codec.Int64Value(bound.Int()-1), t)
	}
	return bound
}

// memberOf returns the one member of type t that matches v, or null. It is the inverse of match.
func memberOf(v codec.Value, t codec.Type) codec.Value {
	if v.Type() == codec.TypeString && (t.IsFloating() || t == codec.TypeBinary) { // JSON has these as strings
		member, _ := valuetext.Parse(t, v.Text(), valuetext.Plain)
		return member
	}
	return only(v, t)
}

// match is "set MATCH member", on the set's JSON.
func match(to sqlite3.Context, arguments ...sqlite3.Value) {
	wanted, set := plainValue(arguments[0]), plainValue(arguments[1])
	if wanted.IsNull() || set.IsNull() {
		return
	}
	if !strings.HasPrefix(set.Text(), "[") {
		to.ResultError(errors.New("MATCH takes a set on its left, and a member on its right"))
		return
	}
	to.ResultBool(slices.ContainsFunc(gjson.Parse(set.Text()).Array(), func(member gjson.Result) bool {
		switch {
		case member.Type == gjson.String:
			return !isNumber(wanted) && member.Str == valuetext.Format(wanted)
		case member.IsBool():
			return only(wanted, codec.TypeBool) == codec.BoolValue(member.Bool())
		}
		if n, err := strconv.ParseInt(member.Raw, 10, 64); err == nil && wanted.Type() == codec.TypeInt64 {
			return n == wanted.Int()
		}
		double := only(wanted, codec.TypeDouble)
		return member.Type == gjson.Number && !double.IsNull() && double.Float() == member.Num
	}))
}

func addFunctions(db *sqlite3.Conn) error {
	return db.CreateFunction("match", 2, sqlite3.DETERMINISTIC|sqlite3.INNOCUOUS, match)
}
