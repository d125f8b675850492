package sds_test

import (
	"slices"
	"testing"

	sds "sds/sdk/go"
)

func TestBatch(t *testing.T) {
	table, ctx := newOrders(t), t.Context()
	must(t, errorOf(table.Batch(ctx, sds.PutOp(order(1, "item", "rope")), sds.PutOp(key(2)), sds.PutOp(order(5, "item", "nail")))))
	results, err := table.Batch(ctx,
		sds.GetOp(key(1), "item"),
		sds.GetOp(key(3)),
		sds.RemoveOp(key(2)),
		sds.IncrementOp(key(4), map[string]int64{"quantity": -2}),
		sds.RemoveAttributesOp(key(5), []string{"item"}))
	must(t, err)
	wantEqual(t, results, []sds.Result{
		{Record: sds.Record{"item": "rope"}}, {Err: sds.ErrRecordNotFound}, {}, {Record: sds.Record{"quantity": int32(-2)}}, {},
	})
	wantError(t, table.Get(ctx, key(2), new(sds.Record)), sds.ErrRecordNotFound)
	wantEqual(t, stored(t, table, 5, "item"), nil)

	must(t, errorOf(table.Batch(ctx)))
	wantError(t, errorOf(table.Batch(ctx, sds.Op{})), sds.ErrInvalid)
	wantError(t, errorOf(table.Batch(ctx, sds.RemoveAttributesOp(key(1), nil))), sds.ErrInvalid)
	wantError(t, errorOf(table.Batch(ctx, sds.PutOp(key(1), sds.IfExists()))), sds.ErrInvalid)
	full := slices.Repeat([]sds.Op{sds.GetOp(key(1))}, sds.MaxBatchOps)
	must(t, errorOf(table.Batch(ctx, full...)))
	wantError(t, errorOf(table.Batch(ctx, append(full, full[0])...)), sds.ErrTooLarge)
}

func TestConditionalBatch(t *testing.T) {
	table, ctx := newOrders(t), t.Context()
	results, err := table.ConditionalBatch(ctx, sds.PutOp(key(1), sds.IfExists()), sds.PutOp(order(2, "item", "rope"), sds.IfNotExists()))
	must(t, err)
	wantEqual(t, results, []sds.Result{{Err: sds.ErrConditionFailed}, {}})
	wantError(t, table.Get(ctx, key(1), new(sds.Record)), sds.ErrRecordNotFound)
	wantEqual(t, stored(t, table, 2, "item"), "rope")
}

func TestGroupBatchIsAllOrNothing(t *testing.T) {
	table, ctx := newOrders(t), t.Context()
	must(t, table.Put(ctx, order(0, "quantity", 1)))
	ops := []sds.Op{
		sds.IncrementOp(key(0), map[string]int64{"quantity": 1}),
		sds.GetOp(key(0), "quantity"),
		sds.PutOp(key(1), sds.IfNotExists()),
	}
	results, err := table.GroupBatch(ctx, ops...)
	must(t, err)
	two := sds.Result{Record: sds.Record{"quantity": int32(2)}}
	wantEqual(t, results, []sds.Result{two, two, {}})

	results, err = table.GroupBatch(ctx, ops...)
	wantError(t, err, sds.ErrConditionFailed)
	wantEqual(t, results, []sds.Result{{}, {}, {Err: sds.ErrConditionFailed}})
	wantEqual(t, stored(t, table, 0, "quantity"), int32(2))

	wantError(t, errorOf(table.GroupBatch(ctx, sds.PutOp(key(2)), sds.PutOp(sds.Key{"customer": "globex", "id": 1}))), sds.ErrInvalid)
}
