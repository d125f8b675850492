package sds

import (
	"context"

	"sds/idl"
)

// View is a table as it was at one moment. Put it in a [Query] to have several scans agree. It is safe for concurrent use.
type View struct {
	table  *Table
	field  string
	number int64
}

// View keeps the table still for scans, while writers go on. That of a transactional table is a snapshot of its old versions, which
// lasts while it is being read. That of another is a clone, which has no indexes, and should be closed: a table can have four.
func (t *Table) View(ctx context.Context) (*View, error) {
	spec, err := t.client.DescribeTable(ctx, t.name)
	if err != nil {
		return nil, err
	}
	if spec.Transactional {
		r, err := call[idl.TableServiceNewTransactionResult_](ctx, t.client, tableMethod("newTransaction", reads), &idl.TableServiceNewTransactionArgs_{})
		if err != nil {
			return nil, err
		}
		return &View{t, idl.SCAN_SNAPSHOT, r.Success.StartTs}, nil
	}
	r, err := call[idl.TableServiceOpenViewResult](ctx, t.client, tableMethod("openView", writes), &idl.TableServiceOpenViewArgs{TableName: t.name})
	if err != nil {
		return nil, err
	}
	return &View{t, idl.SCAN_VIEW, r.GetSuccess()}, nil
}

// Close can be repeated. The server closes a view that has not been read for an hour.
func (v *View) Close(ctx context.Context) (err error) {
	if v.field == idl.SCAN_VIEW {
		_, err = call[idl.TableServiceCloseViewResult](ctx, v.table.client, tableMethod("closeView", writes), &idl.TableServiceCloseViewArgs{TableName: v.table.name, View: v.number})
	}
	return err
}
