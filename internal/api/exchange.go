package api

import (
	"context"

	"sds/idl"
	"sds/internal/engine"
	"sds/internal/fault"
	"sds/internal/records"
	"sds/internal/wire"
)

// exchangeMethods serve the programs that bring data in and take it out.
var exchangeMethods = Service{
	"applyChanges": method(Writes, Caller.applyChanges),
	"openView":     method(Manages|Queries, Caller.openView),
	"closeView":    method(Manages|Queries, Caller.closeView),
}

func (c Caller) applyChanges(ctx context.Context, in *idl.TableServiceApplyChangesArgs) (wire.Result, error) {
	ops := make([]records.Op, len(in.Changes))
	for i, change := range in.Changes {
		var err error
		if ops[i], err = toSourced(change); err != nil {
			return nil, fault.Invalid.Errorf("change %d: %w", i+1, err)
		}
	}
	results, err := c.Apply(ctx, in.TableName, ops)
	out := &idl.ApplyResult_{Outcomes: make([]idl.SourceOutcome, 0, len(results))}
	for _, r := range results {
		switch {
		case r.Refused != nil:
			out.RetryAfterMs = new(retryAfterMs(r.Refused))
		case r.Held:
			out.Outcomes = append(out.Outcomes, idl.SourceOutcome_APPLIED)
		case r.Missing:
			out.Outcomes = append(out.Outcomes, idl.SourceOutcome_MISSING)
		default:
			out.Outcomes = append(out.Outcomes, idl.SourceOutcome_SUPERSEDED)
		}
	}
	return &idl.TableServiceApplyChangesResult{Success: out}, err
}

func toSourced(change *idl.SourceChange) (op records.Op, err error) {
	op.Source = &records.Source{Amends: change.GetAction() == idl.SourceAction_AMEND}
	if p := change.Position; p != nil {
		op.Source.Position = &records.Position{Order: p.Order, Time: p.GetTime(), Feed: p.GetFeed(), Offset: p.GetOffset(), Part: p.GetPart()}
	}
	switch action := change.GetAction(); {
	case action == idl.SourceAction_WRITE || action == idl.SourceAction_AMEND:
		op.Action, op.Attributes = records.Put, change.Cleared
		op.Values, err = toRecord(change.Record)
	case action == idl.SourceAction_DELETE && len(change.Cleared) == 0:
		op.Action = records.Remove
		op.Key, err = toRecord(change.Record)
	default:
		err = fault.Invalid.Errorf("the action must be WRITE, AMEND or, without cleared attributes, DELETE")
	}
	return op, err
}

func (c Caller) openView(ctx context.Context, in *idl.TableServiceOpenViewArgs) (wire.Result, error) {
	view, err := c.OpenView(ctx, in.TableName)
	return &idl.TableServiceOpenViewResult{Success: new(int64(view))}, err
}

func (c Caller) closeView(ctx context.Context, in *idl.TableServiceCloseViewArgs) (wire.Result, error) {
	return void, c.CloseView(ctx, in.TableName, engine.TableID(in.View))
}
