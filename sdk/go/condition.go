package sds

import (
	"reflect"

	"sds/idl"
)

// Condition guards a put or remove, and is tested atomically with it. It comes
// from [IfExists], [IfNotExists], [If] or [Where]. If a write has several, all
// must hold; at most one of them may come from If.
type Condition interface {
	addTo(*guard) error
}

// guard is the conditions of one write, as they are sent.
type guard struct {
	simple *idl.SimpleCondition
	filter *string
}

func newGuard(conditions []Condition) (g guard, err error) {
	for _, c := range conditions {
		if c == nil {
			return g, invalidf("a condition is nil")
		}
		if err := c.addTo(&g); err != nil {
			return g, err
		}
	}
	return g, nil
}

func (g *guard) simpleCondition() *idl.SimpleCondition {
	if g.simple == nil {
		g.simple = new(idl.SimpleCondition)
	}
	return g.simple
}

// IfExists holds if the record exists.
func IfExists() Condition { return existence(true) }

// IfNotExists holds if the record does not exist.
func IfNotExists() Condition { return existence(false) }

type existence bool

func (e existence) addTo(g *guard) error {
	c := g.simpleCondition()
	if c.RowExist != nil && *c.RowExist != bool(e) {
		return invalidf("IfExists and IfNotExists cannot both hold")
	}
	c.RowExist = new(bool(e))
	return nil
}

// Operator compares a stored value, on its left, with a given one.
type Operator string

// The operators of [If].
const (
	Equal          Operator = "=="
	NotEqual       Operator = "!="
	Less           Operator = "<"
	LessOrEqual    Operator = "<="
	Greater        Operator = ">"
	GreaterOrEqual Operator = ">="
)

// mirrored gives the wire's operators, which have the stored value on their right.
var mirrored = map[Operator]idl.OperatorType{
	Equal:          idl.OperatorType_EQUAL,
	NotEqual:       idl.OperatorType_NOT_EQUAL,
	Less:           idl.OperatorType_GREATER,
	LessOrEqual:    idl.OperatorType_GREATER_OR_EQUAL,
	Greater:        idl.OperatorType_LESS,
	GreaterOrEqual: idl.OperatorType_LESS_OR_EQUAL,
}

// If compares a stored attribute with a value: If("stock", Greater, 0) holds
// while the stock is above 0. If the record or the attribute is missing, only
// NotEqual holds. Sets cannot be compared.
func If(attribute string, operator Operator, value any) Condition {
	return comparison{attribute, operator, value}
}

type comparison struct {
	attribute string
	operator  Operator
	value     any
}

func (c comparison) addTo(g *guard) error {
	simple := g.simpleCondition()
	operator, known := mirrored[c.operator]
	value, err := valueOf(reflect.ValueOf(c.value))
	switch {
	case simple.Operator != nil:
		return invalidf("a write takes one If; use Where to compare several attributes")
	case !known:
		return invalidf("condition on %q: unknown operator %q", c.attribute, c.operator)
	case err != nil:
		return invalidf("condition on %q: %w", c.attribute, err)
	case value.IsNull():
		return invalidf("condition on %q: the value is nil; use Where with ISNULL", c.attribute)
	}
	simple.Operator, simple.Field, simple.Value = &operator, &c.attribute, toDatum(value)
	return nil
}

func (f Filter) addTo(g *guard) error {
	switch {
	case f.text == "":
	case g.filter == nil:
		g.filter = &f.text
	default:
		g.filter = new("(" + *g.filter + ") and (" + f.text + ")")
	}
	return f.err
}
