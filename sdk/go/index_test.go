package sds_test

import (
	"strings"
	"testing"
	"time"

	"sds/codec"
	sds "sds/sdk/go"
)

func TestAnIndexFromAddingToDropping(t *testing.T) {
	t.Parallel()
	ctx, client := t.Context(), connect(t, startServer(t))
	orders := createTable(t, client, ordersSpec())
	for id, item := range []string{"rope", "anvil", "rope"} {
		must(t, orders.Put(ctx, order(id, "item", item)))
	}
	byItem := sds.IndexSpec{Key: []codec.KeyPart{{Attribute: "item", Descending: true}}, Projections: []string{"price"}, Unique: true}
	err := client.AddIndex(ctx, "orders", "by_item", byItem)
	if wantError(t, err, sds.ErrJobFailed); !strings.Contains(err.Error(), `(item="rope") is taken`) {
		t.Errorf("got %v", err)
	}
	must(t, orders.Purge(ctx, key(2)))
	must(t, client.AddIndex(ctx, "orders", "by_item", byItem))
	wantError(t, client.AddIndex(ctx, "orders", "by_item", byItem), sds.ErrExists)
	wantError(t, orders.Put(ctx, order(3, "item", "anvil")), sds.ErrExists)
	spec, err := client.DescribeTable(ctx, "orders")
	must(t, err)
	byItem.Kind = sds.Eager
	wantEqual(t, spec.Indexes, map[string]sds.IndexSpec{"by_item": byItem})

	var ids []any
	query := sds.Query{Index: "by_item", Prefix: sds.Key{"customer": "acme"}, Reverse: true, PageSize: 1}
	for r, err := range orders.Scan(ctx, query) {
		must(t, err)
		ids = append(ids, r["id"])
	}
	wantEqual(t, ids, []any{int64(1), int64(0)})
	must(t, orders.RebuildIndexes(ctx, order(0, "item", "rope")))
	wantError(t, orders.RebuildIndexes(ctx, order(0, "item", "twine")), sds.ErrConditionFailed)

	job, err := client.StartVerify(ctx, "orders", sds.VerifyOptions{})
	must(t, err)
	reports := 0
	job, err = client.WaitForJob(ctx, job, func(sds.Job) { reports++ })
	must(t, err)
	wantEqual(t, []any{job.Kind, job.Records, job.Entries, job.Faults, reports > 0}, []any{sds.JobVerify, int64(2), int64(2), int64(0), true})

	must(t, client.DropIndex(ctx, "orders", "by_item"))
	wantError(t, errorOf(orders.Count(ctx, query)), sds.ErrInvalid)
	must(t, orders.Put(ctx, order(3, "item", "anvil")))
}

func TestTTLAndJobsOnADisabledTable(t *testing.T) {
	t.Parallel()
	ctx, client := t.Context(), connect(t, startServer(t))
	createTable(t, client, ordersSpec())
	setTTL := func(ttl time.Duration) error {
		return client.AlterTable(ctx, "orders", func(s *sds.TableSpec) error { s.TTL = ttl; return nil })
	}
	wantError(t, setTTL(1500*time.Millisecond), sds.ErrInvalid)
	must(t, client.DisableTable(ctx, "orders"))
	wantError(t, setTTL(time.Hour), sds.ErrTableUnavailable)
	must(t, client.EnableTable(ctx, "orders"))
	jobs, err := client.Jobs(ctx, "orders")
	must(t, err)
	must(t, errorOf(client.WaitForJob(ctx, sds.Job{Table: "orders", Number: 1}, nil)))
	wantError(t, errorOf(client.WaitForJob(ctx, sds.Job{Table: "orders", Number: 2}, nil)), sds.ErrInvalid)
	spec, err := client.DescribeTable(ctx, "orders")
	must(t, err)
	wantEqual(t, []any{len(jobs), jobs[0].Kind, spec.TTL}, []any{1, sds.JobSetTTL, time.Hour})
}
