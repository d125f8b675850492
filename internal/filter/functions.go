package filter

import (
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"sds/codec"
)

// function has an implementation for each number of arguments that it takes.
type function struct {
	usage string
	of0   func() codec.Value
	of1   unary
	of2   binary
	of3   func(a, b, c codec.Value) codec.Value
	// varies is set if equal arguments can give different results.
	varies bool
	// keepsText is set if the result can be as long as a string argument.
	keepsText bool
}

var functions = map[string]*function{
	"string": {usage: "string(x)", of1: toString, keepsText: true},
	"lower":  {usage: "lower(s)", of1: onText(strings.ToLower), keepsText: true},
	"upper":  {usage: "upper(s)", of1: onText(strings.ToUpper), keepsText: true},
	"trim":   {usage: "trim(s)", of1: onText(strings.TrimSpace), keepsText: true},
	"length": {usage: "length(s)", of1: length},
	"substr": {usage: "substr(s, from, to)", of3: substr, keepsText: true},
	"max":    {usage: "max(a, b)", of2: extreme(1), keepsText: true},
	"min":    {usage: "min(a, b)", of2: extreme(-1), keepsText: true},
	"abs":    {usage: "abs(n)", of1: abs},
	"pow":    {usage: "pow(base, exponent)", of2: pow},
	"log":    {usage: "log(n)", of1: log},
	"rand":   {usage: "rand() or rand(n)", of0: random, of1: randomBelow, varies: true},
	"now":    {usage: "now()", of0: now, varies: true},
}

// call returns the term of a call, or nil if f does not take that many arguments.
func (f *function) call(args []*term) *term {
	held := 0
	if f.keepsText {
		for _, arg := range args {
			held = max(held, arg.held)
		}
	}
	switch {
	case len(args) == 0 && f.of0 != nil:
		return &term{first: func(codec.Record) codec.Value { return f.of0() }, varies: f.varies}
	case len(args) == 1 && f.of1 != nil:
		args[0].apply(f.of1, held)
	case len(args) == 2 && f.of2 != nil:
		args[0].combine(f.of2, args[1], held)
	case len(args) == 3 && f.of3 != nil:
		second := args[0].use(args[1])
		args[0].held += args[1].held
		third := args[0].use(args[2])
		args[0].then(func(v codec.Value, r codec.Record) codec.Value { return f.of3(v, second(r), third(r)) }, held)
	default:
		return nil
	}
	args[0].varies = args[0].varies || f.varies
	return args[0]
}

func toString(v codec.Value) codec.Value {
	switch t := v.Type(); {
	case t == codec.TypeString:
		return v
	case t == codec.TypeBool:
		return codec.StringValue(strconv.FormatBool(v.Bool()))
	case t.IsInteger():
		return codec.StringValue(strconv.FormatInt(v.Int(), 10))
	case t == codec.TypeFloat:
		return formatFloating(v.Float(), 32)
	case t == codec.TypeDouble:
		return formatFloating(v.Float(), 64)
	}
	return null
}

func formatFloating(f float64, bits int) codec.Value {
	format := byte('f')
	if size := math.Abs(f); size >= 1e21 || size < 1e-6 && size != 0 {
		format = 'e'
	}
	return codec.StringValue(strconv.FormatFloat(f, format, -1, bits))
}

func onText(f func(string) string) unary {
	return func(v codec.Value) codec.Value {
		if !isString(v) {
			return null
		}
		return codec.StringValue(f(v.Text()))
	}
}

func length(v codec.Value) codec.Value {
	switch {
	case isString(v):
		return codec.Int64Value(int64(utf8.RuneCountInString(v.Text())))
	case v.Type().IsBytes():
		return codec.Int64Value(int64(len(v.Text())))
	}
	return null
}

func substr(s, from, to codec.Value) codec.Value {
	if !isString(s) || !from.Type().IsInteger() || !to.Type().IsInteger() || from.Int() < 0 || to.Int() < 0 {
		return null
	}
	head := s.Text()[:offsetOf(s.Text(), to.Int())]
	return codec.StringValue(head[offsetOf(head, from.Int()):])
}

// offsetOf returns where character n of s starts, or len(s) if there is none.
func offsetOf(s string, n int64) int {
	for offset := range s {
		if n == 0 {
			return offset
		}
		n--
	}
	return len(s)
}

// extreme makes max for a direction of 1 and min for -1.
func extreme(direction int) binary {
	return func(a, b codec.Value) codec.Value {
		switch sign, ok := order(b, a); {
		case !ok:
			return null
		case sign == direction:
			return b
		}
		return a
	}
}

func abs(v codec.Value) codec.Value {
	switch f, ok := double(v); {
	case !ok:
		return null
	case math.Signbit(f):
		return negate(v)
	}
	return v
}

func pow(base, exponent codec.Value) codec.Value { return inDoubles(math.Pow, base, exponent) }

func log(v codec.Value) codec.Value {
	if f, ok := double(v); ok {
		return finite(math.Log(f))
	}
	return null
}

func random() codec.Value { return codec.DoubleValue(rand.Float64()) }

func randomBelow(n codec.Value) codec.Value {
	switch t := n.Type(); {
	case t.IsInteger() && n.Int() > 0:
		return codec.Int64Value(rand.Int64N(n.Int()))
	case t.IsFloating() && n.Float() > 0 && !math.IsInf(n.Float(), 1):
		// The product can round up to n.
		return codec.DoubleValue(min(rand.Float64()*n.Float(), math.Nextafter(n.Float(), 0)))
	}
	return null
}

func now() codec.Value { return codec.Int64Value(time.Now().Unix()) }
