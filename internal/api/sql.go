package api

import (
	"context"

	"github.com/apache/thrift/lib/go/thrift"

	"sds/idl"
	"sds/internal/query"
	"sds/internal/wire"
)

func (c Caller) sql(ctx context.Context, in *idl.TableServiceSqlArgs) (wire.Result, error) {
	if in.Request == nil {
		return nil, missing("statement")
	}
	parameters, err := toRecord(in.Request.Parameters)
	if err != nil {
		return nil, err
	}
	r, err := c.Queries.Run(ctx, c.Caller, query.Request{Statement: in.Request.GetStatement(), Parameters: parameters, NoPushDown: in.Request.GetNoPushDown()})
	return success(func(e *encoder) {
		e.listField(1, thrift.STRING, len(r.Columns), func(i int) { e.check(e.out.WriteString(e.ctx, r.Columns[i])) })
		e.listField(2, thrift.MAP, len(r.Rows), func(i int) { e.record(r.Rows[i]) })
		e.int64Field(3, r.RecordsRead)
	}), err
}
