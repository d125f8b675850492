package sds_test

import (
	"errors"
	"math"
	"sync"
	"testing"

	sds "sds/sdk/go"
)

func TestPutGetRemove(t *testing.T) {
	table, ctx := newOrders(t), t.Context()
	var got sds.Record
	wantError(t, table.Get(ctx, key(1), &got), sds.ErrRecordNotFound)
	must(t, table.Put(ctx, order(1, "item", "rope")))
	must(t, table.Put(ctx, sds.Record{"customer": "acme", "id": 1, "quantity": 2, "item": nil}))
	must(t, table.Get(ctx, key(1), &got, "item", "quantity"))
	wantEqual(t, got, sds.Record{"item": "rope", "quantity": int32(2)})

	wantError(t, table.RemoveAttributes(ctx, key(1), nil), sds.ErrInvalid)
	must(t, table.RemoveAttributes(ctx, key(1), []string{"item"}))
	must(t, table.Get(ctx, key(1), &got, "item"))
	wantEqual(t, got, sds.Record{})

	must(t, table.Remove(ctx, key(1)))
	must(t, table.Remove(ctx, key(1)))
	wantError(t, table.Get(ctx, key(1), &got), sds.ErrRecordNotFound)
}

func TestComparisonsReadFieldFirst(t *testing.T) {
	table, ctx := newOrders(t), t.Context()
	must(t, table.Put(ctx, order(1, "quantity", 10)))
	for operator, want := range map[sds.Operator][3]bool{ // stored 10 against 9, 10 and 11
		sds.Equal:          {false, true, false},
		sds.NotEqual:       {true, false, true},
		sds.Less:           {false, false, true},
		sds.LessOrEqual:    {false, true, true},
		sds.Greater:        {true, false, false},
		sds.GreaterOrEqual: {true, true, false},
	} {
		for i, holds := range want {
			err := table.Put(ctx, key(1), sds.If("quantity", operator, 9+i))
			if holds && err != nil || !holds && !errors.Is(err, sds.ErrConditionFailed) {
				t.Errorf("10 %s %d: %v", operator, 9+i, err)
			}
		}
	}
}

func TestConditionsCombine(t *testing.T) {
	table, ctx := newOrders(t), t.Context()
	wantError(t, table.Put(ctx, key(1), sds.IfExists()), sds.ErrConditionFailed)
	must(t, table.Put(ctx, order(1, "quantity", 10), sds.IfNotExists()))
	wantError(t, table.Put(ctx, order(1, "quantity", 0), sds.IfNotExists()), sds.ErrConditionFailed)
	wantError(t, table.Remove(ctx, key(1), sds.Where("true or true"), sds.Where("quantity < ?", 5)), sds.ErrConditionFailed)
	for _, bad := range [][]sds.Condition{
		{nil},
		{sds.IfExists(), sds.IfNotExists()},
		{sds.If("quantity", "~", 1)},
		{sds.If("quantity", sds.Equal, nil)},
		{sds.If("quantity", sds.Less, 20), sds.If("quantity", sds.Greater, 1)},
		{sds.Where("quantity < ?")},
	} {
		wantError(t, table.Remove(ctx, key(1), bad...), sds.ErrInvalid)
	}
	wantEqual(t, stored(t, table, 1, "quantity"), int32(10))
	must(t, table.Remove(ctx, key(1), sds.IfExists(), sds.If("quantity", sds.Equal, 10), sds.Where("item isnull")))
	wantError(t, table.Get(ctx, key(1), new(sds.Record)), sds.ErrRecordNotFound)
}

func TestConcurrentIncrements(t *testing.T) {
	table, ctx := newOrders(t), t.Context()
	var clients sync.WaitGroup
	var seen sync.Map
	for range 32 {
		clients.Go(func() {
			for range 5 {
				sums, err := table.Increment(ctx, key(1), map[string]int64{"quantity": 1})
				if _, repeated := seen.LoadOrStore(sums["quantity"], true); err != nil || repeated {
					t.Errorf("got %v, %v", sums, err)
				}
			}
		})
	}
	clients.Wait()
	wantEqual(t, stored(t, table, 1, "quantity"), int32(160))
	wantError(t, errorOf(table.Increment(ctx, key(1), map[string]int64{"quantity": math.MaxInt32})), sds.ErrInvalid)
}

func TestErrorsCarryTheServersWords(t *testing.T) {
	config := startServer(t)
	err := connect(t, config).Table("nowhere").Get(t.Context(), key(1), new(sds.Record))
	wantError(t, err, sds.ErrTableNotFound)
	e, ok := errors.AsType[*sds.ServerError](err)
	if !ok || e.Code != 26 || e.Message == "" || e.CallID == "" || errors.Is(err, sds.ErrRecordNotFound) {
		t.Errorf("got %#v", err)
	}
	config.Secret += "x"
	wantError(t, errorOf(connect(t, config).ListTables(t.Context())), sds.ErrUnauthenticated)
}
