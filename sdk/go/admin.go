package sds

import (
	"context"
	"errors"
	"slices"
	"strings"

	"sds/idl"
)

// CreateTable creates a table, which is ready when it returns. A name holds
// letters, digits, _ and -. If it is taken, the error is [ErrExists].
func (c *Client) CreateTable(ctx context.Context, name string, spec TableSpec) error {
	wire, err := spec.toWire(TableSpec{})
	if err != nil {
		return err
	}
	_, err = call[idl.AdminServiceCreateTableResult](ctx, c, adminMethod("createTable", writes), &idl.AdminServiceCreateTableArgs{TableName: name, TableSpec: wire})
	return err
}

// DescribeTable returns a table's definition.
func (c *Client) DescribeTable(ctx context.Context, name string) (TableSpec, error) {
	spec, _, err := c.describe(ctx, name)
	return spec, err
}

func (c *Client) describe(ctx context.Context, name string) (spec TableSpec, version int, err error) {
	r, err := call[idl.AdminServiceDescribeTableResult](ctx, c, adminMethod("describeTable", reads), &idl.AdminServiceDescribeTableArgs{TableName: name})
	if err != nil {
		return TableSpec{}, 0, err
	}
	spec, version = specFromWire(r.Success)
	return spec, version, nil
}

// ListTables returns every table that the caller may see, in the order of their
// names. Those of other organisations are named "org/table", as any call may name them.
func (c *Client) ListTables(ctx context.Context) ([]TableInfo, error) {
	r, err := call[idl.AdminServiceFindAllTablesResult](ctx, c, adminMethod("findAllTables", reads), &idl.AdminServiceFindAllTablesArgs{})
	if err != nil {
		return nil, err
	}
	tables := mapSlice(r.Success, infoFromWire)
	slices.SortFunc(tables, func(a, b TableInfo) int { return strings.Compare(a.Name, b.Name) })
	return tables, nil
}

// TableVersions returns every definition that a table has had, oldest first. The numbers
// skip the versions that changed only grants or quotas. Status.Altered is when each began.
func (c *Client) TableVersions(ctx context.Context, name string) (versions []TableInfo, err error) {
	for from := 0; ; from = versions[len(versions)-1].Version + 1 {
		r, err := call[idl.AdminServiceListTableVersionsResult](ctx, c, adminMethod("listTableVersions", reads),
			&idl.AdminServiceListTableVersionsArgs{TableName: name, FromVersion: int32(from)})
		if err != nil || len(r.Success) == 0 {
			return versions, err
		}
		versions = append(versions, mapSlice(r.Success, infoFromWire)...)
	}
}

// AlterTable hands the table's definition to edit and stores the result. Edit may
// add and drop attributes, indexes and streams, make an immutable index eager, turn transactions
// on, and change the TTL, the description, the grants, the quotas and the settings for recovery;
// keys and types are fixed. If someone else alters the table meanwhile, edit is called again
// on the new definition. An error from edit ends the call.
//
// Indexes, transactions, the TTL, streams and recovery are changed by jobs, for which it waits as [Client.WaitForJob] does.
func (c *Client) AlterTable(ctx context.Context, name string, edit func(*TableSpec) error) error {
	jobs, err := c.StartAlterTable(ctx, name, edit)
	for _, job := range jobs {
		_, failure := c.WaitForJob(ctx, job, nil)
		err = errors.Join(err, failure)
	}
	return err
}

// StartAlterTable is [Client.AlterTable] that returns the jobs without waiting for them.
func (c *Client) StartAlterTable(ctx context.Context, name string, edit func(*TableSpec) error) ([]Job, error) {
	version, err := c.alter(ctx, name, func(spec TableSpec) (*idl.TableSpec, error) {
		before := spec
		if spec.Recovery != nil {
			spec.Recovery = new(*spec.Recovery) // edit may change it in place
		}
		if spec.Indexes == nil {
			spec.Indexes = map[string]IndexSpec{} // edit may add to it
		}
		if spec.Streams == nil {
			spec.Streams = map[string]StreamSpec{}
		}
		if err := edit(&spec); err != nil {
			return nil, err
		}
		wire, err := spec.toWire(before)
		if err != nil {
			return nil, err
		}
		// Absent would mean unchanged, and hide an edit that dropped the group.
		wire.Schema.EntityGroup = orEmpty(wire.Schema.EntityGroup)
		return wire, nil
	})
	if err != nil {
		return nil, err
	}
	return c.jobsOfVersion(ctx, name, version)
}

// alter sends what change makes of a table's definition, anew if a rival got in
// between, and returns the version that results.
func (c *Client) alter(ctx context.Context, name string, change func(TableSpec) (*idl.TableSpec, error)) (int, error) {
	spec, version, err := c.describe(ctx, name)
	for err == nil {
		var wire *idl.TableSpec
		if wire, err = change(spec); err != nil {
			break
		}
		wire.IfVersion, wire.Background = new(int32(version)), new(true)
		_, refusal := call[idl.AdminServiceAlterTableResult](ctx, c, adminMethod("alterTable", writes), &idl.AdminServiceAlterTableArgs{TableName: name, TableSpec: wire})
		if !errors.Is(refusal, ErrTableUnavailable) {
			return version + 1, refusal
		}
		tried := version
		if spec, version, err = c.describe(ctx, name); err == nil && version == tried {
			return 0, refusal
		}
	}
	return 0, err
}

// MoveTable hands a table to another organisation. No record is moved.
func (c *Client) MoveTable(ctx context.Context, name, org string) error {
	_, err := call[idl.AdminServiceSetSpaceIdResult](ctx, c, adminMethod("setSpaceId", writes), &idl.AdminServiceSetSpaceIdArgs{TableName: name, SpaceId: org})
	return err
}

// RenameTable gives a table a name that is free. No record is moved.
func (c *Client) RenameTable(ctx context.Context, name, newName string) error {
	_, err := call[idl.AdminServiceRenameTableResult](ctx, c, adminMethod("renameTable", writes), &idl.AdminServiceRenameTableArgs{SrcName: name, DestName: newName})
	return err
}

// DisableTable makes reads and writes of a table fail with [ErrTableUnavailable].
func (c *Client) DisableTable(ctx context.Context, name string) error {
	_, err := call[idl.AdminServiceDisableTableResult](ctx, c, adminMethod("disableTable", writes), &idl.AdminServiceDisableTableArgs{TableName: name})
	return err
}

// EnableTable undoes [Client.DisableTable].
func (c *Client) EnableTable(ctx context.Context, name string) error {
	_, err := call[idl.AdminServiceEnableTableResult](ctx, c, adminMethod("enableTable", writes), &idl.AdminServiceEnableTableArgs{TableName: name})
	return err
}

// DropTable removes a table and frees its name. [Client.UndeleteTable] brings it back, for as long as its KeepDropped says.
func (c *Client) DropTable(ctx context.Context, name string) error {
	_, err := call[idl.AdminServiceDropTableResult](ctx, c, adminMethod("dropTable", writes), &idl.AdminServiceDropTableArgs{TableName: name})
	return err
}

// TableStatus returns a table's state.
func (c *Client) TableStatus(ctx context.Context, name string) (TableStatus, error) {
	r, err := call[idl.AdminServiceGetTableStatusResult](ctx, c, adminMethod("getTableStatus", reads), &idl.AdminServiceGetTableStatusArgs{TableName: name})
	if err != nil {
		return TableStatus{}, err
	}
	return statusFromWire(r.Success), nil
}

// TableSize estimates the bytes that a table takes in storage.
func (c *Client) TableSize(ctx context.Context, name string) (int64, error) {
	r, err := call[idl.AdminServiceGetTableSizeResult](ctx, c, adminMethod("getTableSize", reads), &idl.AdminServiceGetTableSizeArgs{TableName: name})
	if err != nil {
		return 0, err
	}
	return r.GetSuccess(), nil
}
