package sds

import (
	"context"
	"fmt"
	"time"

	"sds/idl"
)

// MaxChanges is the most that one call of [Table.Apply] takes.
const MaxChanges = 1000

// SourceAction is what a [SourceChange] does.
type SourceAction int

// The actions. SourceAmend is a SourceWrite that needs the record to exist.
const (
	SourceWrite  = SourceAction(idl.SourceAction_WRITE)
	SourceAmend  = SourceAction(idl.SourceAction_AMEND)
	SourceDelete = SourceAction(idl.SourceAction_DELETE)
)

// SourceChange is a change that another database has made to a row.
type SourceChange struct {
	Action SourceAction
	// Record has the key, and the attributes to write. Cleared names those to remove.
	Record  any
	Cleared []string
	// Position is nil for a row from before all changes.
	Position *SourcePosition
}

// SourcePosition says where a change stands among those of its source.
type SourcePosition struct {
	// Order is the source's own, as up to 64 bytes that sort. It may be empty, or the same for several changes.
	Order []byte
	// Time is by the source's clock, and may be zero. A change that is later than all that the record has had is always applied.
	Time time.Time
	// Feed names the partition or file that has brought the change. Offset numbers its message there, and Part the change within that.
	Feed, Offset int64
	Part         int32
}

// SourceOutcome is what became of a [SourceChange].
type SourceOutcome int

// The outcomes. A change is superseded if the record has had it, or a later one. A SourceAmend may find the record missing.
const (
	SourceApplied    = SourceOutcome(idl.SourceOutcome_APPLIED)
	SourceSuperseded = SourceOutcome(idl.SourceOutcome_SUPERSEDED)
	SourceMissing    = SourceOutcome(idl.SourceOutcome_MISSING)
)

// Apply copies changes, each unless it is superseded. Those to one record are made in order. It is not atomic, but always safe to repeat.
// It slows down to the table's quota. With an error it returns the outcomes of the leading changes that are known.
func (t *Table) Apply(ctx context.Context, changes ...SourceChange) (outcomes []SourceOutcome, err error) {
	wire := make([]*idl.SourceChange, len(changes))
	for i, c := range changes {
		wire[i] = &idl.SourceChange{Action: new(idl.SourceAction(c.Action)), Cleared: c.Cleared}
		if wire[i].Record, err = encodeRecord(c.Record); err != nil {
			return nil, fmt.Errorf("change %d: %w", i+1, err)
		}
		if p := c.Position; p != nil {
			wire[i].Position = &idl.SourcePosition{Order: p.Order, Time: new(max(p.Time.UnixMilli(), 0)), Feed: &p.Feed, Offset: &p.Offset, Part: &p.Part}
		}
	}
	for pace, size := newPacer(ctx), len(wire); len(wire) > 0; {
		r, err := call[idl.TableServiceApplyChangesResult](ctx, t.client, tableMethod("applyChanges", writes),
			&idl.TableServiceApplyChangesArgs{TableName: t.name, Changes: wire[:min(size, len(wire))]})
		if err != nil {
			return outcomes, err
		}
		done := r.Success.Outcomes[:min(len(r.Success.Outcomes), len(wire))]
		for _, outcome := range done {
			outcomes = append(outcomes, SourceOutcome(outcome))
		}
		// Under a quota it sends little more than is being admitted.
		if wire, size = wire[len(done):], 2*len(done)+MaxBatchOps; r.Success.RetryAfterMs != nil &&
			!pace.awaitQuota(ctx, min(time.Duration(*r.Success.RetryAfterMs)*time.Millisecond, maxQuotaPause)) {
			return outcomes, gaveUp(ctx, newError(ErrThrottled, "the quota of table %q holds the changes back", t.name))
		}
	}
	return outcomes, nil
}
