package api

import (
	"context"
	"time"

	"github.com/apache/thrift/lib/go/thrift"

	"sds/idl"
	"sds/internal/catalog"
	"sds/internal/fault"
	"sds/internal/wire"
)

func (a *api) adminMethods() Service {
	drop := method(Writes|Slow, func(ctx context.Context, in *idl.AdminServiceDropTableArgs) (wire.Result, error) {
		return void, a.catalog.Drop(ctx, in.TableName)
	})
	return Service{
		"createTable":   method(Writes|Slow, a.createTable),
		"alterTable":    method(Writes|Slow, a.alterTable),
		"dropTable":     drop,
		"lazyDropTable": drop,
		"renameTable": method(Writes|Slow, func(ctx context.Context, in *idl.AdminServiceRenameTableArgs) (wire.Result, error) {
			return void, a.catalog.Rename(ctx, in.SrcName, in.DestName)
		}),
		"enableTable": method(Writes|Slow, func(ctx context.Context, in *idl.AdminServiceEnableTableArgs) (wire.Result, error) {
			return void, a.catalog.Enable(ctx, in.TableName)
		}),
		"disableTable": method(Writes|Slow, func(ctx context.Context, in *idl.AdminServiceDisableTableArgs) (wire.Result, error) {
			return void, a.catalog.Disable(ctx, in.TableName)
		}),
		"listJobs":       method(0, a.listJobs),
		"verifyIndexes":  method(Writes, a.verifyIndexes),
		"findAllTables":  method(0, a.findAllTables),
		"describeTable":  method(0, a.describeTable),
		"getTableStatus": method(0, a.getTableStatus),
		"getTableState":  method(0, a.getTableState),
		"getTableSplits": method(0, a.getTableSplits),
		"getTableSize": method(0, func(ctx context.Context, in *idl.AdminServiceGetTableSizeArgs) (wire.Result, error) {
			size, err := a.catalog.Size(ctx, in.TableName)
			return &idl.AdminServiceGetTableSizeResult{Success: &size}, err
		}),
	}
}

func (a *api) createTable(ctx context.Context, in *idl.AdminServiceCreateTableArgs) (wire.Result, error) {
	if in.TableSpec == nil || in.TableSpec.Schema == nil {
		return nil, missing("schema")
	}
	if in.TableSpec.IfVersion != nil || in.TableSpec.Background != nil {
		return nil, fault.Invalid.Errorf("ifVersion and background apply only to alterTable")
	}
	spec, err := applySpec(catalog.Spec{}, in.TableSpec)
	if err != nil {
		return nil, err
	}
	t, err := a.catalog.Create(ctx, in.TableName, spec)
	if err != nil {
		return nil, err
	}
	return &idl.AdminServiceCreateTableResult{Success: infoOf(t)}, nil
}

func (a *api) alterTable(ctx context.Context, in *idl.AdminServiceAlterTableArgs) (wire.Result, error) {
	if in.TableSpec == nil {
		return nil, missing("spec")
	}
	altered, err := a.catalog.Alter(ctx, in.TableName, func(t *catalog.Table) (catalog.Spec, error) {
		if wanted := in.TableSpec.IfVersion; wanted != nil && int(*wanted) != t.Version {
			return catalog.Spec{}, fault.Busy.Errorf("table %q has been altered: it is at version %d, not %d", t.Name, t.Version, *wanted)
		}
		return applySpec(t.Spec(), in.TableSpec)
	})
	if err != nil || in.TableSpec.GetBackground() || altered.State != catalog.Enabled {
		return void, err
	}
	return void, a.awaitBriefly(ctx, altered.Started())
}

func (a *api) findAllTables(ctx context.Context, _ *idl.AdminServiceFindAllTablesArgs) (wire.Result, error) {
	tables, err := a.catalog.List(ctx)
	infos := make([]*idl.TableInfo, len(tables))
	for i, t := range tables {
		infos[i] = infoOf(t)
	}
	return &idl.AdminServiceFindAllTablesResult{Success: infos}, err
}

func (a *api) describeTable(ctx context.Context, in *idl.AdminServiceDescribeTableArgs) (wire.Result, error) {
	t, err := a.catalog.Lookup(ctx, in.TableName)
	if err != nil {
		return nil, err
	}
	return &idl.AdminServiceDescribeTableResult{Success: specOf(t)}, nil
}

func (a *api) getTableState(ctx context.Context, in *idl.AdminServiceGetTableStateArgs) (wire.Result, error) {
	t, err := a.catalog.Lookup(ctx, in.TableName)
	if err != nil {
		return nil, err
	}
	return &idl.AdminServiceGetTableStateResult{Success: statusOf(t).State}, nil
}

func (a *api) getTableStatus(ctx context.Context, in *idl.AdminServiceGetTableStatusArgs) (wire.Result, error) {
	t, err := a.catalog.Lookup(ctx, in.TableName)
	if err != nil {
		return nil, err
	}
	size, err := a.catalog.Size(ctx, in.TableName)
	status := statusOf(t)
	status.Size, status.StatTime = &size, new(time.Now().UnixMilli())
	return &idl.AdminServiceGetTableStatusResult{Success: status}, err
}

func (a *api) getTableSplits(ctx context.Context, in *idl.AdminServiceGetTableSplitsArgs) (wire.Result, error) {
	start, stop, err := toBounds(in.StartKey, in.StopKey)
	if err != nil {
		return nil, err
	}
	splits, err := a.store.Splits(ctx, in.TableName, start, stop)
	return reply(func(e *encoder) {
		e.listField(0, thrift.STRUCT, len(splits), func(i int) {
			e.structure(func() {
				e.boundField(1, splits[i].Start)
				e.boundField(2, splits[i].Stop)
			})
		})
	}), err
}

var tableStates = map[catalog.State]idl.TableState{
	catalog.Enabled: idl.TableState_ENABLED, catalog.Disabling: idl.TableState_DISABLING, catalog.Disabled: idl.TableState_DISABLED,
}

func statusOf(t *catalog.Table) *idl.TableStatus {
	return &idl.TableStatus{State: new(tableStates[t.State]), CreateTime: new(t.Created.UnixMilli()), AlterTime: new(t.Altered.UnixMilli())}
}

func infoOf(t *catalog.Table) *idl.TableInfo {
	return &idl.TableInfo{Name: new(t.Name), Spec: specOf(t), Status: statusOf(t)}
}
