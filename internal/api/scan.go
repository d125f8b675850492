package api

import (
	"cmp"
	"context"

	"github.com/apache/thrift/lib/go/thrift"

	"sds/codec"
	"sds/idl"
	"sds/internal/fault"
	"sds/internal/records"
	"sds/internal/wire"
)

func (c Caller) scan(ctx context.Context, in *idl.TableServiceScanArgs) (wire.Result, error) {
	return c.scanPage(ctx, in.Request, false)
}

func (c Caller) scanAll(ctx context.Context, in *idl.TableServiceScanAllArgs) (wire.Result, error) {
	return c.scanPage(ctx, in.Request, true)
}

func (c Caller) scanPage(ctx context.Context, in *idl.ScanRequest, whole bool) (wire.Result, error) {
	request, err := toScan(in)
	if err != nil {
		return nil, err
	}
	request.Whole = whole
	page, err := c.Scan(ctx, in.GetTableName(), request)
	if err != nil && fault.KindOf(err) == fault.Internal && (request.Action == records.Update || request.Action == records.Delete) {
		return nil, fault.Unknown.Errorf("%w", err)
	}
	if request.Action != records.Read {
		page.Records = []codec.Record{{{Name: idl.SCAN_COUNT, Value: codec.Int32Value(int32(page.Matched))}}}
	}
	return success(func(e *encoder) {
		e.boundField(1, page.Next)
		e.listField(2, thrift.MAP, len(page.Records), func(i int) { e.record(page.Records[i]) })
		if e.boolField(3, page.Throttled != nil); page.Throttled != nil {
			e.int32Field(100, retryAfterMs(page.Throttled))
		}
	}), err
}

func toScan(in *idl.ScanRequest) (s records.Scan, err error) {
	if in == nil {
		return s, missing("scan")
	}
	s = records.Scan{Index: in.GetIndexName(), IncludeStop: in.GetIncludeStop(), Reverse: in.Reverse, Filter: in.GetCondition(), Limit: int(in.Limit), Attributes: in.Attributes}
	if s.Start, s.Stop, err = toBounds(in.StartKey, in.StopKey); err != nil || in.Action == nil {
		return s, err
	}
	return s, setAction(&s, in.GetTableName(), in.Action)
}

func toBounds(startKey, stopKey map[string]*idl.Datum) (start, stop codec.Record, err error) {
	if start, err = toRecord(startKey); err == nil {
		stop, err = toRecord(stopKey)
	}
	return start, stop, err
}

func setAction(s *records.Scan, table string, action *idl.ScanAction) (err error) {
	var op operation
	if action.Request != nil {
		if op, err = withoutToken(action.Request); err != nil {
			return err
		}
	}
	if cmp.Or(op.Table, table) != table || len(op.Key) > 0 || (op.Condition != records.Condition{}) {
		return fault.Invalid.Errorf("the request of a scan action cannot have a table, a key or a condition of its own")
	}
	switch kind := action.GetAction(); {
	case action.Action == nil:
		return missing("kind of scan action")
	case kind == idl.ScanOp_COUNT && action.Request == nil:
		s.Action = records.Count
	case kind == idl.ScanOp_UPDATE && op.Action == records.Put:
		s.Action, s.Values = records.Update, op.Values
	case kind == idl.ScanOp_DELETE && (action.Request == nil || op.Action == records.Remove):
		s.Action, s.Attributes = records.Delete, op.Attributes
	default:
		return fault.Invalid.Errorf("a scan action is COUNT without a request, UPDATE with a put, or DELETE with a remove or without a request")
	}
	return nil
}
