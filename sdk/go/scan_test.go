package sds_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	sds "sds/sdk/go"
)

// fill stores ids 1 to 4 for customers a, b and c, with the id as the quantity.
func fill(t *testing.T, table *sds.Table) *sds.Table {
	var ops []sds.Op
	for _, customer := range []string{"a", "b", "c"} {
		for id := 1; id <= 4; id++ {
			ops = append(ops, sds.PutOp(sds.Record{"customer": customer, "id": id, "quantity": id}))
		}
	}
	must(t, errorOf(table.Batch(t.Context(), ops...)))
	return table
}

const everything = "a1 a2 a3 a4 b1 b2 b3 b4 c1 c2 c3 c4"

func label(r sds.Record) string { return fmt.Sprintf("%s%d", r["customer"], r["id"]) }

func scanned(t *testing.T, table *sds.Table, q sds.Query) (labels []string) {
	t.Helper()
	for record, err := range table.Scan(t.Context(), q) {
		must(t, err)
		labels = append(labels, label(record))
	}
	return labels
}

func TestQueries(t *testing.T) {
	table, ctx := fill(t, newOrders(t)), t.Context()
	b := sds.Key{"customer": "b"}
	for want, q := range map[string]sds.Query{
		everything:       {},
		"b1 b2 b3 b4":    {Prefix: b},
		"b4 b3 b2 b1":    {Prefix: b, Reverse: true},
		"b2 b3":          {Prefix: b, Start: sds.Key{"id": 2}, Stop: sds.Key{"id": 4}},
		"b3 b2":          {Prefix: b, Start: sds.Key{"id": 3}, Stop: sds.Key{"id": 1}, Reverse: true},
		"a4 b1 b2 b3 b4": {Start: sds.Key{"customer": "a", "id": 4}, Stop: b},
		"a3 a4 b3":       {Filter: sds.Where("quantity > ?", 2), Limit: 3},
		"":               {Prefix: sds.Key{"customer": "z"}},
		"b2":             {Prefix: sds.Key{"customer": "b", "id": 2}},
	} {
		for _, q.PageSize = range []int{0, 1, 2, 5} {
			labels := scanned(t, table, q)
			wantEqual(t, strings.Join(labels, " "), want)
			n, err := table.Count(ctx, q)
			must(t, err)
			wantEqual(t, int(n), len(labels))
		}
	}
	for _, bad := range []sds.Query{
		{Prefix: sds.Key{"customer": nil}},
		{Prefix: b, Start: sds.Key{"customer": "a"}},
		{Prefix: sds.Key{"id": 1}},
		{Prefix: "b"},
		{Limit: -1},
		{Attributes: []string{"item"}},
	} {
		wantError(t, errorOf(table.Delete(ctx, bad)), sds.ErrInvalid)
	}
	wantEqual(t, strings.Join(scanned(t, table, sds.Query{}), " "), everything)
}

func TestScanAs(t *testing.T) {
	type row struct {
		ID       int `sds:"id"`
		Quantity int `sds:"quantity"`
	}
	table, ctx := fill(t, newOrders(t)), t.Context()
	rows := sds.ScanAs[*row](ctx, table, sds.Query{Attributes: []string{"quantity"}, PageSize: 2})
	for range 2 { // each walk starts afresh
		var got []*row
		for r, err := range rows {
			must(t, err)
			if got = append(got, r); len(got) == 3 {
				break
			}
		}
		wantEqual(t, got, []*row{{0, 1}, {0, 2}, {0, 3}})
	}

	var failures []error
	for _, err := range sds.ScanAs[map[string]bool](ctx, table, sds.Query{}) {
		failures = append(failures, err)
	}
	wantEqual(t, len(failures), 1)
	wantError(t, failures[0], sds.ErrInvalid)
}

func TestScanPage(t *testing.T) {
	table := fill(t, newOrders(t))
	q := sds.Query{Prefix: sds.Key{"customer": "b"}, PageSize: 3}
	first, err := table.ScanPage(t.Context(), q)
	must(t, err)
	wantEqual(t, len(first.Records), 3)
	q.Start = first.Next
	second, err := table.ScanPage(t.Context(), q)
	must(t, err)
	wantEqual(t, second, sds.Page{Records: []sds.Record{{"customer": "b", "id": int64(4), "quantity": int32(4)}}})
}

func TestScanActions(t *testing.T) {
	table, ctx := fill(t, newOrders(t)), t.Context()
	wantCount := func(want int64) func(int64, error) {
		return func(got int64, err error) {
			t.Helper()
			must(t, err)
			wantEqual(t, got, want)
		}
	}
	large := sds.Query{Filter: sds.Where("quantity > 2"), PageSize: 2}
	marked := sds.Query{Filter: sds.Where("item == 'large'"), PageSize: 2}
	wantCount(6)(table.Update(ctx, large, sds.Record{"item": "large"}))
	wantCount(4)(table.DeleteAttributes(ctx, sds.Query{Prefix: sds.Key{"customer": "a"}}, []string{"item"}))
	wantError(t, errorOf(table.DeleteAttributes(ctx, large, nil)), sds.ErrInvalid)
	wantCount(4)(table.Count(ctx, marked))
	marked.Limit = 3
	wantCount(3)(table.Delete(ctx, marked))
	wantEqual(t, strings.Join(scanned(t, table, sds.Query{}), " "), "a1 a2 a3 a4 b1 b2 c1 c2 c4")
}

func TestSplitsCoverTheRangeOnce(t *testing.T) {
	spec := ordersSpec()
	spec.PreSplits = 4
	table := fill(t, createTable(t, connect(t, startServer(t)), spec))
	splits, err := table.Splits(t.Context(), sds.Query{})
	must(t, err)
	wantEqual(t, len(splits), 4)
	var labels []string
	for _, split := range splits {
		labels = append(labels, scanned(t, table, sds.Query{Start: split.Start, Stop: split.Stop, PageSize: 3})...)
	}
	slices.Sort(labels)
	wantEqual(t, strings.Join(labels, " "), everything)
}
