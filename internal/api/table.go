package api

import (
	"context"

	"sds/idl"
	"sds/internal/records"
	"sds/internal/wire"
)

var tableMethods = Service{
	"get":                 method(0, Caller.get),
	"put":                 method(Writes, Caller.put),
	"increment":           method(Writes, Caller.increment),
	"remove":              method(Writes, Caller.remove),
	"putToRebuildIndex":   method(Writes, Caller.putToRebuildIndex),
	"realRemove":          method(Writes, Caller.realRemove),
	"scan":                method(0, Caller.scan),
	"scanAll":             method(0, Caller.scanAll),
	"sql":                 method(Queries, Caller.sql),
	"batch":               batchMethod(plainBatch, records.Table.Batch),
	"partialAllowedBatch": batchMethod(plainBatch, records.Table.Partial),
	"batchCheckAndMutate": batchMethod(conditionalBatch, records.Table.Batch),
	"groupBatch":          batchMethod(groupBatch, records.Table.Atomic),
}

func (c Caller) get(ctx context.Context, in *idl.TableServiceGetArgs) (wire.Result, error) {
	return c.do(ctx, &idl.Request{GetRequest: in.Request})
}

func (c Caller) put(ctx context.Context, in *idl.TableServicePutArgs) (wire.Result, error) {
	return c.do(ctx, &idl.Request{PutRequest: in.Request})
}

func (c Caller) increment(ctx context.Context, in *idl.TableServiceIncrementArgs) (wire.Result, error) {
	return c.do(ctx, &idl.Request{IncrementRequest: in.Request})
}

func (c Caller) remove(ctx context.Context, in *idl.TableServiceRemoveArgs) (wire.Result, error) {
	return c.do(ctx, &idl.Request{RemoveRequest: in.Request})
}

func (c Caller) do(ctx context.Context, request *idl.Request) (wire.Result, error) {
	op, err := toOperation(request)
	if err != nil {
		return nil, err
	}
	result, err := c.Do(ctx, op.Table, op.Op)
	action := batchOps[op.Action]
	return success(func(e *encoder) { e.result(action, result) }), err
}

func (c Caller) putToRebuildIndex(ctx context.Context, in *idl.TableServicePutToRebuildIndexArgs) (wire.Result, error) {
	op, err := withoutToken(&idl.Request{PutRequest: in.Request})
	if err != nil {
		return nil, err
	}
	op.Action = records.Rebuild
	result, err := c.Do(ctx, op.Table, op.Op)
	return &idl.TableServicePutToRebuildIndexResult{Success: &idl.PutResult_{Success: &result.Held}}, err
}

func (c Caller) realRemove(ctx context.Context, in *idl.TableServiceRealRemoveArgs) (wire.Result, error) {
	table, ops, err := toOperations(in.RequestList, func(r *idl.RemoveRequest) (operation, error) {
		return withoutToken(&idl.Request{RemoveRequest: r})
	})
	if err != nil {
		return nil, err
	}
	results, err := c.Erase(ctx, table, ops)
	removed := make([]*idl.RemoveResult_, len(results))
	for i, result := range results {
		removed[i] = &idl.RemoveResult_{Success: &result.Held}
	}
	return &idl.TableServiceRealRemoveResult{Success: removed}, err
}
