package api

import (
	"strings"

	"sds/idl"
	"sds/internal/fault"
	"sds/internal/gate"
	"sds/internal/records"
)

type operation = gate.Operation

// toOperation converts whichever request the union holds.
func toOperation(r *idl.Request) (op operation, err error) {
	if r == nil || r.CountSetFieldsRequest() != 1 {
		return op, fault.Invalid.Errorf("exactly one request must be given")
	}
	var token *string
	switch {
	case r.GetRequest != nil:
		in := r.GetRequest
		op.Table, op.Action, op.Attributes = in.GetTableName(), records.Get, in.Attributes
		op.Key, err = toRecord(in.Keys)
	case r.PutRequest != nil:
		in := r.PutRequest
		op.Table, op.Action, token = in.GetTableName(), records.Put, in.Token
		if op.Values, err = toRecord(in.Record); err == nil {
			op.Condition, err = toCondition(in.Condition, in.GetFilter())
		}
	case r.IncrementRequest != nil:
		in := r.IncrementRequest
		op.Table, op.Action, token = in.GetTableName(), records.Increment, in.Token
		if op.Key, err = toRecord(in.Keys); err == nil {
			op.Values, err = toRecord(in.Amounts)
		}
	default:
		in := r.RemoveRequest
		op.Table, op.Action, op.Attributes, token = in.GetTableName(), records.Remove, in.Attributes, in.Token
		if op.Key, err = toRecord(in.Keys); err == nil {
			op.Condition, err = toCondition(in.Condition, in.GetFilter())
		}
	}
	if err == nil && token != nil {
		op.Token, err = *token, checkToken(*token)
	}
	return op, err
}

// A shorter token could not be unique, and a repeat of another request would be taken for this one.
const minTokenBytes, maxTokenBytes = 16, 64

func checkToken(token string) error {
	if len(token) < minTokenBytes || len(token) > maxTokenBytes || strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return fault.Invalid.Errorf("an idempotency token must be %d to %d ASCII characters without spaces", minTokenBytes, maxTokenBytes)
	}
	return nil
}

// withoutToken is toOperation for a call that cannot keep a receipt.
func withoutToken(r *idl.Request) (operation, error) {
	op, err := toOperation(r)
	if err == nil && op.Token != "" {
		err = fault.Invalid.Errorf("this call takes no idempotency token")
	}
	return op, err
}

// mirrored turns the protocol's "value operator field" into "field operator value".
var mirrored = map[idl.OperatorType]records.Operator{
	idl.OperatorType_EQUAL:            records.Equal,
	idl.OperatorType_NOT_EQUAL:        records.NotEqual,
	idl.OperatorType_GREATER:          records.Less,
	idl.OperatorType_GREATER_OR_EQUAL: records.LessOrEqual,
	idl.OperatorType_LESS:             records.Greater,
	idl.OperatorType_LESS_OR_EQUAL:    records.GreaterOrEqual,
}

func toCondition(simple *idl.SimpleCondition, filter string) (records.Condition, error) {
	c := records.Condition{Filter: filter}
	if simple == nil {
		return c, nil
	}
	c.Exists = simple.RowExist
	if c.Exists != nil && simple.Operator == nil && simple.Field == nil && simple.Value == nil {
		return c, nil
	}
	operator, known := mirrored[simple.GetOperator()]
	if !known || simple.Field == nil || simple.Value == nil {
		return c, fault.Invalid.Errorf("a condition needs rowExist, or a known operator, a field and a value")
	}
	value, err := toValue(simple.Value)
	if err != nil {
		return c, fault.Invalid.Errorf("condition on %.255q: %w", *simple.Field, err)
	}
	c.Comparison = &records.Comparison{Attribute: *simple.Field, Operator: operator, Value: value}
	return c, nil
}

// result writes the fields of a GetResult, PutResult, IncrementResult or RemoveResult.
func (e *encoder) result(op idl.BatchOp, r records.Result) {
	if op == idl.BatchOp_GET || op == idl.BatchOp_INCREMENT {
		e.recordField(1, r.Record)
	} else {
		e.boolField(1, r.Held)
	}
}
