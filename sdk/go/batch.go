package sds

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"sds/idl"
)

// MaxBatchOps is the most operations that one batch may hold.
const MaxBatchOps = 100

// Op is one operation of a batch. Its arguments are read when the batch is sent.
type Op struct {
	action     idl.BatchOp
	subject    any // the record of a put, or else the key
	attributes []string
	amounts    map[string]int64
	conditions []Condition
}

// GetOp is [Table.Get] in a batch.
func GetOp(key any, attributes ...string) Op {
	return Op{action: idl.BatchOp_GET, subject: key, attributes: attributes}
}

// PutOp is [Table.Put] in a batch.
func PutOp(record any, conditions ...Condition) Op {
	return Op{action: idl.BatchOp_PUT, subject: record, conditions: conditions}
}

// RemoveOp is [Table.Remove] in a batch.
func RemoveOp(key any, conditions ...Condition) Op {
	return Op{action: idl.BatchOp_REMOVE, subject: key, conditions: conditions}
}

// RemoveAttributesOp is [Table.RemoveAttributes] in a batch.
func RemoveAttributesOp(key any, attributes []string, conditions ...Condition) Op {
	return Op{action: idl.BatchOp_REMOVE, subject: key, attributes: append([]string{}, attributes...), conditions: conditions}
}

// IncrementOp is [Table.Increment] in a batch.
func IncrementOp(key any, amounts map[string]int64) Op {
	return Op{action: idl.BatchOp_INCREMENT, subject: key, amounts: amounts}
}

// Result is the outcome of the [Op] at the same position.
type Result struct {
	// Record is what a get found, or the new values after an increment.
	Record Record
	// Err is ErrRecordNotFound for a get and ErrConditionFailed for a write,
	// neither of which fails a batch that is not atomic. Any other error here
	// is also returned by the batch, beside the results.
	Err error
}

// Batch runs up to [MaxBatchOps] operations without conditions in one call. It
// is not atomic: after an error, some of its writes may have been applied.
func (t *Table) Batch(ctx context.Context, ops ...Op) ([]Result, error) {
	request, a, err := t.batchRequest(ops)
	if err != nil || len(ops) == 0 {
		return nil, err
	}
	r, err := call[idl.TableServiceBatchResult](ctx, t.client, tableMethod("batch", a), &idl.TableServiceBatchArgs{Request: request})
	if err != nil {
		return nil, err
	}
	return batchResults(a, len(ops), r.Success)
}

// ConditionalBatch runs puts and removes, each under its own conditions, and
// reports in the results which of those failed. It is not atomic.
func (t *Table) ConditionalBatch(ctx context.Context, ops ...Op) ([]Result, error) {
	request, a, err := t.batchRequest(ops)
	if err != nil || len(ops) == 0 {
		return nil, err
	}
	r, err := call[idl.TableServiceBatchCheckAndMutateResult](ctx, t.client, tableMethod("batchCheckAndMutate", a), &idl.TableServiceBatchCheckAndMutateArgs{Request: request})
	if err != nil {
		return nil, err
	}
	return batchResults(a, len(ops), r.Success)
}

// GroupBatch runs operations within one entity group, in order and atomically.
// If a condition does not hold, nothing is written or read: the error is
// [ErrConditionFailed], and so is the Err of each operation at fault.
func (t *Table) GroupBatch(ctx context.Context, ops ...Op) ([]Result, error) {
	request, a, err := t.batchRequest(ops)
	if err != nil || len(ops) == 0 {
		return nil, err
	}
	r, err := call[idl.TableServiceGroupBatchResult](ctx, t.client, tableMethod("groupBatch", a), &idl.TableServiceGroupBatchArgs{Request: request})
	if err != nil {
		return nil, err
	}
	results, err := batchResults(a, len(ops), r.Success)
	if err != nil || r.Success.GetApplied() {
		return results, err
	}
	for i, result := range results {
		if !errors.Is(result.Err, ErrConditionFailed) {
			results[i] = Result{}
		}
	}
	return results, ErrConditionFailed
}

func (t *Table) batchRequest(ops []Op) (*idl.BatchRequest, access, error) {
	if len(ops) > MaxBatchOps {
		return nil, reads, newError(ErrTooLarge, "the batch has %d operations; the limit is %d", len(ops), MaxBatchOps)
	}
	items := make([]*idl.BatchRequestItem, len(ops))
	for i, op := range ops {
		request, err := op.request(t)
		if err != nil {
			return nil, reads, fmt.Errorf("operation %d: %w", i+1, err)
		}
		items[i] = &idl.BatchRequestItem{Action: new(op.action), Request: request}
	}
	anyWrite := slices.ContainsFunc(ops, func(op Op) bool { return op.action != idl.BatchOp_GET })
	return &idl.BatchRequest{Items: items}, access(anyWrite), nil
}

func (op Op) request(t *Table) (r *idl.Request, err error) {
	r = new(idl.Request)
	switch op.action {
	case idl.BatchOp_GET:
		r.GetRequest, err = t.getRequest(op.subject, op.attributes)
	case idl.BatchOp_PUT:
		r.PutRequest, err = t.putRequest(op.subject, op.conditions)
	case idl.BatchOp_REMOVE:
		r.RemoveRequest, err = t.removeRequest(op.subject, op.attributes, op.conditions)
	case idl.BatchOp_INCREMENT:
		r.IncrementRequest, err = t.incrementRequest(op.subject, op.amounts)
	default:
		err = invalidf("the zero Op does nothing")
	}
	return r, err
}

func batchResults(a access, ops int, answer *idl.BatchResult_) (results []Result, failure error) {
	if len(answer.Items) != ops {
		return nil, unanswered(a, fmt.Errorf("the reply has %d results for %d operations", len(answer.Items), ops))
	}
	results = make([]Result, ops)
	for i, item := range answer.Items {
		err := itemResult(a, item, &results[i].Record)
		results[i].Err = err
		if err == nil || errors.Is(err, ErrRecordNotFound) || errors.Is(err, ErrConditionFailed) {
			continue
		}
		if failure == nil || errors.Is(err, ErrOutcomeUnknown) && !errors.Is(failure, ErrOutcomeUnknown) {
			failure = fmt.Errorf("operation %d: %w", i+1, err)
		}
	}
	return results, failure
}

func itemResult(a access, item *idl.BatchResultItem, record *Record) error {
	switch r := item.Result_; {
	case item.ServiceException != nil:
		return reported(a, serverError(item.ServiceException))
	case r == nil || !item.GetSuccess():
	case r.PutResult_ != nil:
		return conditionError(r.PutResult_.GetSuccess())
	case r.RemoveResult_ != nil:
		return conditionError(r.RemoveResult_.GetSuccess())
	case r.IncrementResult_ != nil:
		return decodeDatums(r.IncrementResult_.Amounts, record)
	case r.GetResult_ != nil && r.GetResult_.Item == nil:
		return ErrRecordNotFound
	case r.GetResult_ != nil:
		return decodeDatums(r.GetResult_.Item, record)
	}
	return unanswered(a, errors.New("the reply holds no result"))
}
