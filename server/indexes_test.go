package server_test

import (
	"testing"

	"sds/idl"
)

func TestIndexesAndExpiryInThePublishedProtocol(t *testing.T) {
	_, admin, table := startWithParcels(t)
	ctx := t.Context()
	for seq, n := range []int64{7, 5, 7} {
		must(table.Put(ctx, &idl.PutRequest{TableName: parcels, Record: parcel("a", int64(seq), n)}))
	}
	spec := must(admin.DescribeTable(ctx, *parcels))
	byN := &idl.LocalSecondaryIndexSpec{IndexSchema: keySpec("n"), ConsistencyMode: idl.SecondaryIndexConsistencyMode_EAGER, Unique: true}
	spec.Schema.SecondaryIndexes["by_n"] = byN
	raises(t, admin.AlterTable(ctx, *parcels, spec), idl.ErrorCode_VALIDATION_FAILED, `(n=7) is taken by record (owner="a", seq=0)`)
	byN.Unique, spec.Schema.TTL = false, new(int32(3600))
	check(t, admin.AlterTable(ctx, *parcels, spec))

	// What a request leaves out stays.
	check(t, admin.AlterTable(ctx, *parcels, parcelSpec()))
	schema := must(admin.DescribeTable(ctx, *parcels)).Schema
	same(t, []any{schema.SecondaryIndexes, schema.GetTTL()}, []any{spec.Schema.SecondaryIndexes, int32(3600)})

	scan := &idl.ScanRequest{TableName: parcels, IndexName: new("by_n"), StartKey: datums{"owner": text("a")}, Limit: 2}
	page := must(table.Scan(ctx, scan))
	same(t, page.Records, []datums{parcel("a", 1, 5), parcel("a", 0, 7)})
	same(t, page.NextStartKey, parcel("a", 2, 7))

	for n, identical := range map[int64]bool{5: true, 6: false} {
		same(t, must(table.PutToRebuildIndex(ctx, &idl.PutRequest{TableName: parcels, Record: parcel("a", 1, n)})).GetSuccess(), identical)
	}
	removed := must(table.RealRemove(ctx, []*idl.RemoveRequest{
		{TableName: parcels, Keys: parcelKey("a", 0)},
		{TableName: parcels, Keys: parcelKey("a", 1), Condition: &idl.SimpleCondition{RowExist: new(false)}},
	}))
	same(t, removed, []*idl.RemoveResult_{{Success: new(true)}, {Success: new(false)}})
	same(t, must(table.Scan(ctx, scan)).Records, []datums{parcel("a", 1, 5), parcel("a", 2, 7)})

	byN.ConsistencyMode = 9
	raises(t, admin.AlterTable(ctx, *parcels, spec), idl.ErrorCode_VALIDATION_FAILED, "consistency mode 9")
}
