package jobs

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"sds/index"
	"sds/internal/catalog"
	"sds/internal/engine"
	"sds/internal/records"
)

var recipes = map[catalog.JobKind]recipe{
	catalog.AddIndex: {
		obsolete: indexDropped,
		stages: []stage{
			{name: "creating", only: forGlobalIndex, run: (*work).createIndexStorage, then: setState(catalog.Starting)},
			{name: "announcing", run: (*work).fence, then: setState(catalog.Building)},
			{name: "fencing", run: (*work).fence},
			{name: "backfilling", run: (*work).backfill, then: setState(catalog.Ready)},
			{name: "publishing", run: (*work).awaitServers},
		},
		undo: func(t *catalog.Table, job *catalog.Job) {
			t.DropIndex(t.IndexByID(job.Indexes[0].ID))
			t.NextVersion()
		},
	},
	catalog.DropIndex: {
		obsolete: never,
		stages: []stage{
			{name: "retiring", run: (*work).retireIndex, then: func(t *catalog.Table, job *catalog.Job) { t.ForgetIndex(job.Indexes[0].ID) }},
			{name: "fencing", run: (*work).fence},
			{name: "clearing", run: (*work).clearIndex},
		},
	},
	catalog.EnableTransactions: {
		obsolete: never,
		stages: []stage{
			{name: "announcing", run: (*work).fence, then: func(t *catalog.Table, _ *catalog.Job) { t.Transactions = catalog.Locking }},
			{name: "fencing", run: (*work).fenceOutUnlocked, then: func(t *catalog.Table, _ *catalog.Job) { t.FinishEnablingTransactions() }},
		},
	},
	catalog.Collect: {
		obsolete: never,
		stages: []stage{
			{name: "beginning", run: (*work).beginRound},
			{name: "raising", run: (*work).raiseSafePoint},
			{name: "collecting", run: (*work).collect},
			{name: "compacting", run: (*work).compactCollected},
		},
	},
	catalog.SetTTL: {
		obsolete: func(t *catalog.Table, job *catalog.Job) string {
			if t.TTLJob != job.Number {
				return "the ttl was changed again"
			}
			return ""
		},
		stages: []stage{
			{name: "announcing", run: (*work).fence, then: func(t *catalog.Table, _ *catalog.Job) { t.AppliedTTL = t.TTL }},
			{name: "fencing", run: (*work).fence},
			{name: "rewriting", run: (*work).tidy},
			// Stale entries have no record whose expiry they could share.
			{name: "clearing", run: (*work).clearStale, then: func(t *catalog.Table, _ *catalog.Job) { t.TTLJob = 0 }},
		},
	},
	catalog.Verify: {
		obsolete: indexDropped,
		// Strays go first, because one may hold a unique value that a record needs.
		stages: []stage{
			{name: "checking entries", run: (*work).checkEntries},
			{name: "checking global entries", only: forGlobalIndex, run: (*work).checkGlobalEntries},
			{name: "checking records", run: (*work).checkRecords},
		},
	},
	catalog.Purge: {
		obsolete: never,
		admit:    (*work).admitPurge,
		stages: []stage{
			{name: "rewriting", run: (*work).clearDropped},
			{name: "clearing", run: (*work).clearStale},
			{name: "settling", only: withVersions, run: (*work).settle},
			{name: "outliving snapshots", only: withVersions, run: (*work).outliveSnapshots},
			{name: "collecting", only: withVersions, run: (*work).collect},
			{name: "outliving receipts", only: func(w *work) bool { return w.job.Erase }, run: (*work).outliveReceipts},
			{name: "compacting", run: (*work).purge},
			{name: "forgetting snapshots", only: func(w *work) bool { return w.job.Erase }, run: (*work).forgetSystemSnapshots},
		},
	},
	catalog.StartLog:      startLog,
	catalog.Trim:          trim,
	catalog.Revert:        revertChanges,
	catalog.TakeSnapshot:  takeSnapshot,
	catalog.Restore:       restore,
	catalog.Backup:        writeBackup,
	catalog.RestoreBackup: restoreBackup,
	catalog.Reclaim: {
		obsolete: never,
		stages:   []stage{{name: "compacting", run: (*work).reclaim}},
	},
}

func never(*catalog.Table, *catalog.Job) string { return "" }

func forGlobalIndex(w *work) bool {
	return slices.ContainsFunc(w.job.Indexes, func(x catalog.IndexRef) bool { return x.Global })
}

func withVersions(w *work) bool { return w.table.Transactions.Locks() }

func indexDropped(t *catalog.Table, job *catalog.Job) string {
	for _, ref := range job.Indexes {
		if x := t.IndexByID(ref.ID); x == nil || x.State == catalog.Retiring {
			return fmt.Sprintf("index %q was dropped", ref.Name)
		}
	}
	return ""
}

func setState(state catalog.IndexState) func(*catalog.Table, *catalog.Job) {
	return func(t *catalog.Table, job *catalog.Job) {
		x := t.IndexByID(job.Indexes[0].ID)
		x.State, x.Since = state, job.Stamp
	}
}

func (w *work) fence(ctx context.Context) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, fenceTimeout)
	defer cancel()
	return true, w.catalog.Fence(ctx, w.table)
}

func (w *work) awaitServers(context.Context) (bool, error) {
	w.catalog.AwaitServers()
	return true, nil
}

func (w *work) backfill(ctx context.Context) (bool, error) {
	x := w.table.IndexByID(w.job.Indexes[0].ID)
	finished, err := w.pass(ctx, func(ctx context.Context, cursor []byte) ([]byte, error) {
		return w.store.Backfill(ctx, w.table, x, cursor, &w.job.Tally)
	})
	if !finished {
		return false, err
	}
	if w.job.Faults == 0 {
		return true, w.stamp(ctx)
	}
	more := ""
	if w.job.Faults >= catalog.MaxFindings {
		more = "\nThere may be more."
	}
	return false, failure{fmt.Errorf("index %q was not added:\n%s%s", x.Name, strings.Join(w.job.Findings, "\n"), more)}
}

func (w *work) clearIndex(ctx context.Context) (bool, error) {
	if forGlobalIndex(w) {
		return w.dropIndexStorage(ctx)
	}
	return w.pass(ctx, func(ctx context.Context, cursor []byte) ([]byte, error) {
		return w.store.ClearIndex(ctx, w.table, w.job.Indexes[0].ID, cursor, &w.job.Tally)
	})
}

func (w *work) tidy(ctx context.Context) (bool, error) {
	return w.pass(ctx, func(ctx context.Context, cursor []byte) ([]byte, error) {
		return w.store.Tidy(ctx, w.table, cursor, &w.job.Tally)
	})
}

func (w *work) clearDropped(ctx context.Context) (bool, error) {
	if !w.table.HasDroppedAny() {
		return true, nil
	}
	return w.tidy(ctx)
}

func (w *work) verifier() records.Verifier {
	v := records.Verifier{Store: w.store, Table: w.table, Repair: w.job.Repair, Tally: &w.job.Tally}
	for _, ref := range w.job.Indexes {
		v.Indexes = append(v.Indexes, w.table.IndexByID(ref.ID))
	}
	return v
}

func (w *work) checkEntries(ctx context.Context) (bool, error) {
	return w.pass(ctx, w.verifier().CheckEntries)
}

func (w *work) checkGlobalEntries(ctx context.Context) (bool, error) {
	var storages []engine.TableID
	for _, x := range w.job.Indexes {
		if x.Global {
			storages = append(storages, catalog.IndexStorage(w.table.ID, x.ID))
		}
	}
	slices.Sort(storages)
	return w.passOver(ctx, storages, w.verifier().CheckGlobalEntries)
}

func (w *work) checkRecords(ctx context.Context) (bool, error) {
	return w.pass(ctx, w.verifier().CheckRecords)
}

// waitFor returns errWaiting if any of the table's jobs is in the way.
func (w *work) waitFor(ctx context.Context, inTheWay func(*catalog.Job) bool) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	jobs, err := w.catalog.Jobs(ctx, w.job.Table)
	if slices.ContainsFunc(jobs, inTheWay) {
		return errWaiting
	}
	return err
}

// admitPurge lets requests gather while an earlier purge runs, and for four times as long again.
func (w *work) admitPurge(ctx context.Context) error {
	w.job.Due = time.Now() // so it records when the job began
	return w.waitFor(ctx, func(j *catalog.Job) bool {
		return j.Kind == catalog.Purge && j.Number < w.job.Number &&
			(j.State == catalog.Running || time.Since(j.Ended) < min(4*j.Ended.Sub(j.Due), time.Hour))
	})
}

// outliveReceipts waits for those from before the job began, because they hold keys and results.
func (w *work) outliveReceipts(ctx context.Context) (bool, error) {
	return w.pass(ctx, func(ctx context.Context, cursor []byte) ([]byte, error) {
		keeps, next, err := w.store.KeepsReceipts(ctx, w.table.ID, w.job.Due, cursor)
		if keeps {
			return cursor, errWaiting
		}
		return next, err
	})
}

// purge waits for the entries of dropped indexes to be cleared, because they may hold removed values.
func (w *work) purge(ctx context.Context) (bool, error) {
	if err := w.waitFor(ctx, func(j *catalog.Job) bool { return j.Kind == catalog.DropIndex && j.State == catalog.Running }); err != nil {
		return false, err
	}
	return w.compact(ctx, func(ctx context.Context, id engine.TableID) error {
		if id != w.table.ID {
			return w.engine.Purge(ctx, id)
		}
		if err := w.catalog.ForgetFindings(ctx, id); err != nil {
			return err
		}
		return errors.Join(w.engine.Purge(ctx, id), w.engine.Purge(ctx, engine.MetaTable))
	})
}

func (w *work) reclaim(ctx context.Context) (bool, error) { return w.compact(ctx, w.engine.Reclaim) }

// clearStale removes the outdated entries of lazy indexes, whose keys hold old values.
func (w *work) clearStale(ctx context.Context) (bool, error) {
	v := records.Verifier{Store: w.store, Table: w.table, Repair: true, Tally: &w.job.Tally}
	v.Indexes = slices.DeleteFunc(slices.Clone(w.table.Indexes), func(x *catalog.Index) bool { return x.Kind != index.Lazy })
	if len(v.Indexes) == 0 {
		w.job.Cursor = nil
		return true, nil
	}
	return w.pass(ctx, v.CheckEntries)
}

func (w *work) compact(ctx context.Context, run func(context.Context, engine.TableID) error) (bool, error) {
	return w.compactSome(ctx, w.table.Storages(), run)
}

func (w *work) compactSome(ctx context.Context, storages []engine.TableID, run func(context.Context, engine.TableID) error) (bool, error) {
	giveBack, err := take(ctx, w.compactions)
	if err != nil {
		return false, err
	}
	defer giveBack()
	ctx, cancel := context.WithTimeout(ctx, compactTimeout)
	defer cancel()
	for _, storage := range storages {
		if err := w.waitFor(ctx, holdsSafePoint); err != nil {
			return false, err
		}
		if err := run(ctx, storage); err != nil {
			return false, w.catalog.Explain(ctx, w.table, err)
		}
	}
	return true, nil
}
