package filter

import (
	"strings"

	"sds/codec"
)

var (
	null codec.Value
	yes  = codec.BoolValue(true)
	no   = codec.BoolValue(false)
)

type (
	evaluator func(codec.Record) codec.Value
	// step takes the value of everything to its left to the next value.
	step   func(left codec.Value, r codec.Record) codec.Value
	unary  func(v codec.Value) codec.Value
	binary func(a, b codec.Value) codec.Value
)

// term is an expression being compiled: a first value and the steps applied to
// it. Each operator adds a step to its left operand, so a chain of any length
// runs as a loop and only right operands recurse.
type term struct {
	first evaluator
	steps []step
	// joined are the operands of a run of || that is not a step yet.
	joined []evaluator
	// varies is set if the value depends on the record, the clock or chance.
	varies bool
	// held is how many string attributes the value can be made of, and peak
	// the most that are in hand at any point of its evaluation.
	held, peak int
}

func constant(v codec.Value) *term {
	return &term{first: func(codec.Record) codec.Value { return v }}
}

func attribute(a codec.Attribute) *term {
	name := a.Name
	t := &term{first: func(r codec.Record) codec.Value { return r.Get(name) }, varies: true}
	if a.Type == codec.TypeString {
		t.held, t.peak = 1, 1
	}
	return t
}

// evaluator ends the compilation of t.
func (t *term) evaluator() evaluator {
	t.endJoin()
	first, steps := t.first, t.steps
	if len(steps) == 0 {
		return first
	}
	return func(r codec.Record) codec.Value {
		v := first(r)
		for _, next := range steps {
			v = next(v, r)
		}
		return v
	}
}

// fold computes t now, and once, if it does not vary.
func (t *term) fold() (v codec.Value, folded bool) {
	if t.varies {
		return null, false
	}
	v = t.evaluator()(nil)
	*t = *constant(v)
	return v, true
}

// then adds a step whose result is made of up to held string attributes.
func (t *term) then(next step, held int) {
	t.endJoin()
	t.steps, t.held = append(t.steps, next), held
}

// use accounts for evaluating right while the value of t is in hand.
func (t *term) use(right *term) evaluator {
	t.varies = t.varies || right.varies
	t.peak = max(t.peak, t.held+right.peak)
	return right.evaluator()
}

func (t *term) apply(f unary, held int) {
	t.then(func(v codec.Value, _ codec.Record) codec.Value { return f(v) }, held)
}

func (t *term) combine(f binary, right *term, held int) {
	eval := t.use(right)
	t.then(func(v codec.Value, r codec.Record) codec.Value { return f(v, eval(r)) }, held)
}

func (t *term) testNull(want bool) {
	t.apply(func(v codec.Value) codec.Value { return codec.BoolValue(v.IsNull() == want) }, 0)
}

// connect adds an OR if decisive is true and an AND if it is false, in three-valued logic.
func (t *term) connect(decisive codec.Value, right *term) {
	eval := t.use(right)
	t.then(func(a codec.Value, r codec.Record) codec.Value {
		if a == decisive {
			return a
		}
		if b := eval(r); b == decisive || b == a && b.Type() == codec.TypeBool {
			return b
		}
		return null
	}, 0)
}

func not(v codec.Value) codec.Value {
	switch v {
	case yes:
		return no
	case no:
		return yes
	}
	return null
}

// join adds an operand of ||. A whole run becomes one step, which copies each byte once.
func (t *term) join(right *term) {
	t.joined = append(t.joined, t.use(right))
	t.held += right.held
}

func (t *term) endJoin() {
	parts := t.joined
	if parts == nil {
		return
	}
	t.joined = nil
	t.steps = append(t.steps, func(v codec.Value, r codec.Record) codec.Value {
		if !isString(v) {
			return null
		}
		texts := append(make([]string, 0, 8), v.Text())
		for _, part := range parts {
			if v = part(r); !isString(v) {
				return null
			}
			texts = append(texts, v.Text())
		}
		return codec.StringValue(strings.Join(texts, ""))
	})
}

func isString(v codec.Value) bool { return v.Type() == codec.TypeString }
