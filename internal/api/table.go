package api

import (
	"context"

	"sds/idl"
	"sds/internal/records"
	"sds/internal/wire"
)

func (a *api) tableMethods() Service {
	// Without quotas nothing is cut short, so two pairs of methods are alike.
	batch := method(Writes, func(ctx context.Context, in *idl.TableServiceBatchArgs) (wire.Result, error) {
		return a.batch(ctx, in.Request, plainBatch)
	})
	scan := method(0, a.scan)
	return Service{
		"get": method(0, func(ctx context.Context, in *idl.TableServiceGetArgs) (wire.Result, error) {
			return a.do(ctx, &idl.Request{GetRequest: in.Request})
		}),
		"put": method(Writes, func(ctx context.Context, in *idl.TableServicePutArgs) (wire.Result, error) {
			return a.do(ctx, &idl.Request{PutRequest: in.Request})
		}),
		"increment": method(Writes, func(ctx context.Context, in *idl.TableServiceIncrementArgs) (wire.Result, error) {
			return a.do(ctx, &idl.Request{IncrementRequest: in.Request})
		}),
		"remove": method(Writes, func(ctx context.Context, in *idl.TableServiceRemoveArgs) (wire.Result, error) {
			return a.do(ctx, &idl.Request{RemoveRequest: in.Request})
		}),
		"putToRebuildIndex":   method(Writes, a.putToRebuildIndex),
		"realRemove":          method(Writes, a.realRemove),
		"scan":                scan,
		"scanAll":             scan,
		"batch":               batch,
		"partialAllowedBatch": batch,
		"batchCheckAndMutate": method(Writes, func(ctx context.Context, in *idl.TableServiceBatchCheckAndMutateArgs) (wire.Result, error) {
			return a.batch(ctx, in.Request, conditionalBatch)
		}),
		"groupBatch": method(Writes, func(ctx context.Context, in *idl.TableServiceGroupBatchArgs) (wire.Result, error) {
			return a.batch(ctx, in.Request, groupBatch)
		}),
	}
}

func (a *api) do(ctx context.Context, request *idl.Request) (wire.Result, error) {
	op, err := toOperation(request)
	if err != nil {
		return nil, err
	}
	result, err := a.store.Do(ctx, op.table, op.Op)
	action := op.Action
	return success(func(e *encoder) { e.result(action, result) }), err
}

func (a *api) putToRebuildIndex(ctx context.Context, in *idl.TableServicePutToRebuildIndexArgs) (wire.Result, error) {
	op, err := toOperation(&idl.Request{PutRequest: in.Request})
	if err != nil {
		return nil, err
	}
	op.Action = records.Rebuild
	result, err := a.store.Do(ctx, op.table, op.Op)
	return &idl.TableServicePutToRebuildIndexResult{Success: &idl.PutResult_{Success: &result.Held}}, err
}

func (a *api) realRemove(ctx context.Context, in *idl.TableServiceRealRemoveArgs) (wire.Result, error) {
	table, ops, err := toOperations(in.RequestList, func(r *idl.RemoveRequest) (operation, error) {
		return toOperation(&idl.Request{RemoveRequest: r})
	})
	if err != nil {
		return nil, err
	}
	results, err := a.store.Erase(ctx, table, ops)
	removed := make([]*idl.RemoveResult_, len(results))
	for i, result := range results {
		removed[i] = &idl.RemoveResult_{Success: &result.Held}
	}
	return &idl.TableServiceRealRemoveResult{Success: removed}, err
}
