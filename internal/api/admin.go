package api

import (
	"context"
	"time"

	"github.com/apache/thrift/lib/go/thrift"

	"sds/acl"
	"sds/idl"
	"sds/internal/catalog"
	"sds/internal/fault"
	"sds/internal/gate"
	"sds/internal/wire"
)

var adminMethods = Service{
	"createTable":         method(Changes, Caller.createTable),
	"alterTable":          method(Changes, Caller.alterTable),
	"dropTable":           method(Changes, Caller.dropTable),
	"lazyDropTable":       method(Changes, Caller.dropTable),
	"renameTable":         method(Changes, Caller.renameTable),
	"setSpaceId":          method(Changes, Caller.setSpaceID),
	"enableTable":         method(Changes, Caller.enableTable),
	"disableTable":        method(Changes, Caller.disableTable),
	"verifyIndexes":       method(Changes, Caller.verifyIndexes),
	"listJobs":            method(Manages, Caller.listJobs),
	"listTableVersions":   method(Manages, Caller.listTableVersions),
	"findAllTables":       method(Manages, Caller.findAllTables),
	"getTableStatus":      method(Manages, Caller.getTableStatus),
	"getTableSize":        method(Manages, Caller.getTableSize),
	"getTableSplits":      method(Manages, Caller.getTableSplits),
	"getIndexTableSplits": method(Manages, Caller.getIndexTableSplits),
	"describeTable":       method(0, Caller.describeTable),
	"getTableState":       method(0, Caller.getTableState),
}

func (c Caller) createTable(ctx context.Context, in *idl.AdminServiceCreateTableArgs) (wire.Result, error) {
	if in.TableSpec == nil || in.TableSpec.Schema == nil {
		return nil, missing("schema")
	}
	if in.TableSpec.IfVersion != nil || in.TableSpec.Background != nil {
		return nil, fault.Invalid.Errorf("ifVersion and background apply only to alterTable")
	}
	org, _ := acl.Split(in.TableName, c.Org)
	spec, err := applySpec(catalog.Spec{}, org, in.TableSpec)
	if err != nil {
		return nil, err
	}
	t, err := c.Create(ctx, in.TableName, spec)
	if err != nil {
		return nil, err
	}
	return &idl.AdminServiceCreateTableResult{Success: infoOf(t)}, nil
}

func (c Caller) alterTable(ctx context.Context, in *idl.AdminServiceAlterTableArgs) (wire.Result, error) {
	if in.TableSpec == nil {
		return nil, missing("spec")
	}
	altered, err := c.Alter(ctx, in.TableName, func(t *catalog.Table) (catalog.Spec, error) {
		if wanted := in.TableSpec.IfVersion; wanted != nil && int(*wanted) != t.Version {
			return catalog.Spec{}, fault.Busy.Errorf("table %q has been altered: it is at version %d, not %d", t.Name, t.Version, *wanted)
		}
		if id := orEmpty(in.TableSpec.Metadata).GetDeveloperId(); id != "" && id != developerID(t.Org(), t.Developer) {
			return catalog.Spec{}, fault.Invalid.Errorf("the developerId of a table cannot be changed")
		}
		return applySpec(t.Spec(), t.Org(), in.TableSpec)
	})
	if err != nil || in.TableSpec.GetBackground() || altered.State != catalog.Enabled {
		return void, err
	}
	return void, c.awaitBriefly(ctx, in.TableName, altered.Started(), catalog.Failed)
}

func (c Caller) dropTable(ctx context.Context, in *idl.AdminServiceDropTableArgs) (wire.Result, error) {
	return void, c.Drop(ctx, in.TableName)
}

func (c Caller) renameTable(ctx context.Context, in *idl.AdminServiceRenameTableArgs) (wire.Result, error) {
	return void, c.Rename(ctx, in.SrcName, in.DestName)
}

func (c Caller) setSpaceID(ctx context.Context, in *idl.AdminServiceSetSpaceIdArgs) (wire.Result, error) {
	_, bare := acl.Split(in.TableName, c.Org)
	return void, c.Rename(ctx, in.TableName, in.SpaceId+"/"+bare)
}

func (c Caller) enableTable(ctx context.Context, in *idl.AdminServiceEnableTableArgs) (wire.Result, error) {
	return void, c.Enable(ctx, in.TableName)
}

func (c Caller) disableTable(ctx context.Context, in *idl.AdminServiceDisableTableArgs) (wire.Result, error) {
	return void, c.Disable(ctx, in.TableName)
}

func (c Caller) findAllTables(ctx context.Context, _ *idl.AdminServiceFindAllTablesArgs) (wire.Result, error) {
	tables, err := c.List(ctx)
	return &idl.AdminServiceFindAllTablesResult{Success: each(tables, infoOf)}, err
}

func (c Caller) listTableVersions(ctx context.Context, in *idl.AdminServiceListTableVersionsArgs) (wire.Result, error) {
	versions, err := c.Versions(ctx, in.TableName, int(in.FromVersion))
	return &idl.AdminServiceListTableVersionsResult{Success: each(versions, infoOf)}, err
}

func (c Caller) describeTable(ctx context.Context, in *idl.AdminServiceDescribeTableArgs) (wire.Result, error) {
	t, err := c.Describe(ctx, in.TableName)
	if err != nil {
		return nil, err
	}
	return &idl.AdminServiceDescribeTableResult{Success: specOf(t)}, nil
}

func (c Caller) getTableState(ctx context.Context, in *idl.AdminServiceGetTableStateArgs) (wire.Result, error) {
	t, err := c.Describe(ctx, in.TableName)
	if err != nil {
		return nil, err
	}
	return &idl.AdminServiceGetTableStateResult{Success: statusOf(t).State}, nil
}

// getTableStatus leaves the size out for a caller who may not see it.
func (c Caller) getTableStatus(ctx context.Context, in *idl.AdminServiceGetTableStatusArgs) (wire.Result, error) {
	t, err := c.Describe(ctx, in.TableName)
	if err != nil {
		return nil, err
	}
	status := statusOf(t)
	if t.Overseen {
		status.Size, status.StatTime = new(int64), new(time.Now().UnixMilli())
		*status.Size, err = c.Size(ctx, in.TableName)
	}
	return &idl.AdminServiceGetTableStatusResult{Success: status}, err
}

func (c Caller) getTableSize(ctx context.Context, in *idl.AdminServiceGetTableSizeArgs) (wire.Result, error) {
	size, err := c.Size(ctx, in.TableName)
	return &idl.AdminServiceGetTableSizeResult{Success: &size}, err
}

func (c Caller) getTableSplits(ctx context.Context, in *idl.AdminServiceGetTableSplitsArgs) (wire.Result, error) {
	return c.splits(ctx, in.TableName, "", in.StartKey, in.StopKey)
}

func (c Caller) getIndexTableSplits(ctx context.Context, in *idl.AdminServiceGetIndexTableSplitsArgs) (wire.Result, error) {
	if in.IndexName == "" {
		return nil, missing("indexName")
	}
	return c.splits(ctx, in.TableName, in.IndexName, in.StartKey, in.StopKey)
}

func (c Caller) splits(ctx context.Context, table, index string, startKey, stopKey map[string]*idl.Datum) (wire.Result, error) {
	start, stop, err := toBounds(startKey, stopKey)
	if err != nil {
		return nil, err
	}
	splits, err := c.Splits(ctx, table, index, start, stop)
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
	catalog.Recovering: idl.TableState_RECOVERING, catalog.Dropped: idl.TableState_DELETED,
}

func statusOf(t gate.View) *idl.TableStatus {
	return &idl.TableStatus{State: new(tableStates[t.State]), CreateTime: new(t.Created.UnixMilli()), AlterTime: new(t.Altered.UnixMilli())}
}

func infoOf(t gate.View) *idl.TableInfo {
	return &idl.TableInfo{Name: new(t.Known), Spec: specOf(t), Status: statusOf(t)}
}
