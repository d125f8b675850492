package catalog

import (
	"context"
	"slices"
	"time"

	"sds/internal/engine"
	"sds/internal/fault"
	"sds/internal/meta"
)

// Window is how far a table can go back. A zero time means not at all.
type Window struct {
	// Earliest and Latest bound point-in-time recovery.
	Earliest, Latest time.Time
	// EarliestChange is from when the log is complete.
	EarliestChange time.Time
	bases          []*Snapshot
}

// Bases returns those of a table's snapshots that point-in-time recovery can start from, oldest first.
func (t *Table) Bases(snapshots []*Snapshot) (bases []*Snapshot) {
	for _, s := range snapshots {
		if t.Recovery.On() && s.Kind == RecoverySnapshot && s.Ready() && !s.Asked.Before(t.Recovery.Since) {
			bases = append(bases, s)
		}
	}
	// The last that was finished before the window is the first that is needed.
	for opens := time.Now().Add(-seconds(t.Recovery.Window)); len(bases) > 1 && !bases[1].Finished.After(opens); {
		bases = bases[1:]
	}
	return bases
}

// WindowOf returns the window of a live table.
func (c *Catalog) WindowOf(ctx context.Context, t *Table) (w Window, err error) {
	if t.Log.Since.IsZero() || t.LogRetention() == 0 {
		return w, nil
	}
	trimmed, err := c.LogOf(t).Trimmed(ctx)
	if err != nil {
		return w, c.Explain(ctx, t, err)
	}
	snapshots, err := c.Snapshots(ctx, t.ID)
	now := meta.Now()
	w.EarliestChange = Latest(t.Log.Since, trimmed, now.Add(-t.LogRetention()))
	if w.bases = t.Bases(snapshots); len(w.bases) > 0 {
		w.Earliest = Latest(w.bases[0].Finished, now.Add(-seconds(t.Recovery.Window)))
		w.Latest = Latest(now, w.Earliest)
	}
	return w, err
}

// Latest returns the latest of some times.
func Latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }

// Stamp words a time for a message.
func Stamp(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000Z") }

// baseFor returns the last snapshot that was finished by a time within the window.
func (w Window) baseFor(t *Table, at time.Time) (*Snapshot, error) {
	switch {
	case !t.Recovery.On():
		return nil, fault.Invalid.Errorf("point-in-time recovery is off for table %q; its snapshots may help", t.Name)
	case w.Earliest.IsZero():
		return nil, fault.Busy.Errorf("point-in-time recovery of table %q is still being turned on", t.Name)
	case at.Before(w.Earliest) || at.After(w.Latest):
		return nil, fault.Invalid.Errorf("table %q can be recovered to a time from %s to %s, and not to %s", t.Name, Stamp(w.Earliest), Stamp(w.Latest), Stamp(at))
	}
	base := w.bases[0]
	for _, s := range w.bases {
		if !s.Finished.After(at) {
			base = s
		}
	}
	return base, nil
}

// CheckChangesFrom refuses a time from which the log is not complete.
func (w Window) CheckChangesFrom(t *Table, from time.Time) error {
	switch {
	case t.LogRetention() == 0:
		return fault.Invalid.Errorf("the changes of table %q are not kept; that takes point-in-time recovery or a stream", t.Name)
	case w.EarliestChange.IsZero():
		return fault.Busy.Errorf("the change log of table %q is still being turned on", t.Name)
	case from.Before(w.EarliestChange):
		return fault.Invalid.Errorf("the changes of table %q are kept from %s on, and not from %s", t.Name, Stamp(w.EarliestChange), Stamp(from))
	}
	return nil
}

// Versions returns some of a table's past entries, from a version on. One that changed only grants or quotas is not kept.
func (c *Catalog) Versions(ctx context.Context, id engine.TableID, from int) (versions []*Table, err error) {
	const pageSize = 20
	span := kindSchema.Named(id.String())
	span.Low = kindSchema.Numbered(id.String(), max(from, 0))
	for row, err := range c.meta.Rows(ctx, span) {
		if err != nil {
			return nil, err
		}
		t, err := decodeTable(row)
		if versions = append(versions, t); err != nil || len(versions) == pageSize {
			return versions, err
		}
	}
	return versions, nil
}

// versionAt returns a table's entry as it was defined at a time, or base if it has not been altered since that.
func (c *Catalog) versionAt(ctx context.Context, base *Table, at time.Time) (*Table, error) {
	span := kindSchema.Named(base.ID.String())
	span.Low = kindSchema.Numbered(base.ID.String(), base.Version+1)
	found := base
	for row, err := range c.meta.Rows(ctx, span) {
		if err != nil {
			return nil, err
		}
		t, err := decodeTable(row)
		if err != nil || t.Altered.After(at) {
			return found, err
		}
		found = t
	}
	return found, nil
}
