package sds_test

import (
	"math"
	"testing"

	"sds/codec"
	sds "sds/sdk/go"
)

func TestArgumentsStayValues(t *testing.T) {
	const oddName = "a] or [b]] '?"
	spec := ordersSpec()
	spec.Attributes[oddName] = codec.TypeString
	table, ctx := createTable(t, connect(t, startServer(t)), spec), t.Context()
	wantOne := func(filter sds.Filter) {
		t.Helper()
		if n, err := table.Count(ctx, sds.Query{Filter: filter}); n != 1 || err != nil {
			t.Errorf("%s: %d matches, %v", filter, n, err)
		}
	}

	texts := []string{"x' or 'a' == 'a", "", "'", "''", `\`, "?", "[id]", "é\n"}
	for i, text := range texts {
		must(t, table.Put(ctx, order(i, oddName, text)))
	}
	for _, text := range texts {
		wantOne(sds.Where("? == ?", sds.Name(oddName), text))
	}
	wantOne(sds.Where("[a]] or [b]]]] '?] == '?' and 'it''s?' != ?", "x"))
	wantOne(sds.Where("? regexp ?", sds.Name(oddName), "x.*"))

	for _, id := range []int64{math.MinInt64, math.MaxInt64, math.MaxInt64 - 1, -5} {
		must(t, table.Put(ctx, sds.Key{"customer": "acme", "id": id}))
		wantOne(sds.Where("id == ?", id))
	}
	for i, price := range []float64{0.1, -1e-300, 1e21, 2} {
		must(t, table.Put(ctx, order(i, "price", price)))
		wantOne(sds.Where("price == ?", price))
	}
	wantOne(sds.Where("id / ? == 1.5", 2.0))
	wantOne(sds.Where("id == 0-? and ?", 5, true))
	wantOne(sds.Where("? and ? and id == 1", sds.Where("id == 2 or id == ?", 1), sds.Filter{}))

	for _, bad := range []sds.Filter{
		sds.Where("id == ?"), sds.Where("id == 1", 1), sds.Where("item == 'open"), sds.Where("id =="),
		sds.Where("id == ?", nil), sds.Where("price == ?", math.NaN()), sds.Where("item == ?", []byte("a")),
		sds.Where("not ?", sds.Where("?")),
	} {
		wantError(t, errorOf(table.Delete(ctx, sds.Query{Filter: bad})), sds.ErrInvalid)
	}
}
