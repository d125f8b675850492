package sds_test

import (
	"errors"
	"testing"

	"sds/codec"
	sds "sds/sdk/go"
)

func TestTableLifeCycle(t *testing.T) {
	client, ctx := connect(t, startServer(t)), t.Context()
	tables, err := client.ListTables(ctx)
	must(t, err)
	wantEqual(t, len(tables), 0)

	spec := ordersSpec()
	spec.PreSplits, spec.Description, spec.Primary[0].Descending = 2, "What was ordered", true
	table := createTable(t, client, spec)
	wantError(t, client.CreateTable(ctx, "orders", spec), sds.ErrExists)
	described, err := client.DescribeTable(ctx, "orders")
	must(t, err)
	wantEqual(t, described, spec)
	must(t, table.Put(ctx, order(1, "item", "rope")))
	if size, err := client.TableSize(ctx, "orders"); err != nil || size < 0 {
		t.Errorf("size %d, %v", size, err)
	}

	must(t, client.DisableTable(ctx, "orders"))
	status, err := client.TableStatus(ctx, "orders")
	must(t, err)
	wantEqual(t, status.State, sds.TableDisabled)
	wantError(t, table.Put(ctx, key(2)), sds.ErrTableUnavailable)
	must(t, client.EnableTable(ctx, "orders"))

	must(t, client.RenameTable(ctx, "orders", "sales"))
	wantError(t, table.Put(ctx, key(2)), sds.ErrTableNotFound)
	wantEqual(t, stored(t, client.Table("sales"), 1, "item"), "rope")
	tables, err = client.ListTables(ctx)
	must(t, err)
	status.State = sds.TableEnabled
	wantEqual(t, tables, []sds.TableInfo{{Name: "sales", Spec: spec, Version: 1, Status: status}})

	must(t, client.DropTable(ctx, "sales"))
	wantError(t, client.DropTable(ctx, "sales"), sds.ErrTableNotFound)
}

func TestAlterKeepsARivalsChange(t *testing.T) {
	client, ctx := connect(t, startServer(t)), t.Context()
	createTable(t, client, ordersSpec())
	edits := 0
	must(t, client.AlterTable(ctx, "orders", func(s *sds.TableSpec) error {
		s.Attributes["mine"], s.Description = codec.TypeBool, "changed"
		delete(s.Attributes, "tags")
		if edits++; edits > 1 {
			return nil
		}
		return client.AlterTable(ctx, "orders", func(s *sds.TableSpec) error {
			s.Attributes["theirs"] = codec.TypeInt8
			return nil
		})
	}))
	wantEqual(t, edits, 2)
	want := ordersSpec()
	want.Attributes["mine"], want.Attributes["theirs"] = codec.TypeBool, codec.TypeInt8
	want.Description, want.PreSplits = "changed", 1
	delete(want.Attributes, "tags")
	got, err := client.DescribeTable(ctx, "orders")
	must(t, err)
	wantEqual(t, got, want)
}

func TestAlterRefusals(t *testing.T) {
	client, ctx := connect(t, startServer(t)), t.Context()
	createTable(t, client, ordersSpec())
	for _, edit := range []func(*sds.TableSpec){
		func(s *sds.TableSpec) { s.Attributes["item"] = codec.TypeBool },
		func(s *sds.TableSpec) { s.Group, s.Hashed = nil, false },
		func(s *sds.TableSpec) { s.Primary = nil },
		func(s *sds.TableSpec) { s.Primary[0].Descending = true },
	} {
		wantError(t, client.AlterTable(ctx, "orders", func(s *sds.TableSpec) error { edit(s); return nil }), sds.ErrInvalid)
	}
	stop := errors.New("stop")
	wantError(t, client.AlterTable(ctx, "orders", func(*sds.TableSpec) error { return stop }), stop)
}

func TestAlterWithoutEntityGroup(t *testing.T) {
	client, ctx := connect(t, startServer(t)), t.Context()
	spec := ordersSpec()
	spec.Group, spec.Hashed, spec.PreSplits, spec.Description = nil, false, 1, "old"
	createTable(t, client, spec)
	must(t, client.AlterTable(ctx, "orders", func(s *sds.TableSpec) error { s.Description = ""; return nil }))
	got, err := client.DescribeTable(ctx, "orders")
	must(t, err)
	spec.Description = ""
	wantEqual(t, got, spec)
}
