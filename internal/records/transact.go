package records

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"sds/internal/engine"
	"sds/internal/fault"
	"sds/internal/txn"
)

// Item is one operation of a transaction.
type Item struct {
	Table Table
	Op
}

// Begin returns the timestamp of a new transaction. Nothing is stored, so it needs no end.
func (s *Store) Begin(ctx context.Context) (txn.Timestamp, error) {
	switch role, err := s.catalog.Role(ctx); {
	case err != nil:
		return 0, err
	case role.Follows():
		return s.watermark(ctx, 0)
	}
	return s.txns.Next(ctx)
}

// Transact runs operations on distinct records of transactional tables as one. If any
// condition fails, nothing is written and no result has a Record. With a start,
// it fails with fault.Conflict if any of the records has been written since, even one that it only gets.
func (s *Store) Transact(ctx context.Context, items []Item, start txn.Timestamp) ([]Result, error) {
	w := &writing{atomic: true, start: start}
	steps, opened := make([]*step, len(items)), map[engine.TableID]Table{}
	for i, item := range items {
		t := item.Table.entry
		err := t.CheckTransactional()
		if err == nil {
			steps[i], err = item.Table.prepare(item.Op)
		}
		if err == nil {
			opened[t.ID], err = item.Table, w.add(t, steps[i])
		}
		if err != nil {
			return nil, fmt.Errorf("item %d: %w", i+1, err)
		}
	}
	if start != 0 && !w.parts[0].table.IsReplica() {
		if err := s.txns.CheckIssued(ctx, start); err != nil {
			return nil, err
		}
	}
	slices.SortFunc(w.parts, func(a, b part) int { return cmp.Compare(a.table.ID, b.table.ID) }) // the order of the queues
	if err := admitTogether(w.parts, opened); err != nil {
		return nil, err
	}
	err := s.run(ctx, w)
	for _, p := range w.parts {
		opened[p.table.ID].chargeReads(p.steps...)
		err = opened[p.table.ID].censor(err)
	}
	return resultsOf(steps, err)
}

// lossesBeforeHolding is how often an atomic write tries without locking its records first.
const lossesBeforeHolding = 3

// hold locks the records of w, so that busy writers of single ones cannot keep it out for ever.
func hold(ctx context.Context, tx *txn.Tx, w *writing) error {
	for _, p := range w.parts {
		for _, key := range p.keys {
			if err := tx.Hold(ctx, p.table.ID, p.table.Epoch, key); err != nil {
				return err
			}
		}
	}
	return nil
}

// attemptTransaction is one attempt at writing to tables that are not ordinary.
func (s *Store) attemptTransaction(ctx context.Context, w *writing, lost int) error {
	tx, plans := s.txns.Begin(), make([]*plan, len(w.parts))
	defer tx.Release(ctx)
	var steps []*step
	abandoned, records := false, 0
	for _, p := range w.parts {
		steps, records = append(steps, p.steps...), records+len(p.keys)
	}
	holds := lost >= lossesBeforeHolding && w.atomic && records > 1 && w.start == 0 && w.parts[0].table.Transactions.Locks()
	if holds {
		if err := hold(ctx, tx, w); err != nil {
			return err
		}
	}
	for i, part := range w.parts {
		plans[i] = &plan{store: s, reader: tx, part: part}
		err := plans[i].run(ctx)
		if err == nil && w.start != 0 {
			err = s.checkUnwritten(ctx, tx, part, w.start)
		}
		if err != nil {
			return err
		}
		abandoned = abandoned || w.atomic && !plans[i].held()
	}
	var writes []txn.Write
	for _, p := range plans {
		if err := p.collect(ctx, abandoned, w.atomic && records > 1); err != nil {
			return err
		}
		for i, change := range p.changes {
			writes = append(writes, txn.Write{Table: p.table.ID, Epoch: p.table.Epoch, Derived: change.Family != engine.Data, Change: change, Note: p.notes[i]})
		}
		if writes = append(writes, p.global...); len(writes) > maxCommitRows && records > 1 {
			return errCommitTooLarge
		}
	}
	if err := checkReplySize(steps); err != nil {
		return err
	}
	switch tx.Along = append(s.receiptChanges(w), plans[0].graves...); {
	case holds: // only a commit shows that no hold was broken
	case !slices.ContainsFunc(writes, func(w txn.Write) bool { return w.Op != engine.Check }):
		err := confirmReads(ctx, plans, records > 1 && w.atomic && w.start == 0)
		if t := w.parts[0].table; err == nil && tx.Along != nil {
			_, err = s.engine.Commit(ctx, t.ID, t.Epoch, tx.Along)
		}
		return err
	case !w.parts[0].table.Transactions.Locks():
		return tx.CommitUnlocked(ctx, writes)
	}
	return tx.Commit(ctx, writes)
}

// confirmReads makes sure, if needed, that there was a moment at which all records were as they were read.
func confirmReads(ctx context.Context, plans []*plan, needed bool) (err error) {
	for i := 0; i < len(plans) && needed && err == nil; i++ {
		err = plans[i].checkUnchanged(ctx)
	}
	return err
}

func (s *Store) checkUnwritten(ctx context.Context, tx *txn.Tx, p part, start txn.Timestamp) error {
	for _, key := range p.keys {
		if tx.ChangedSince(p.table.ID, key, start) {
			return fault.Conflict.Errorf("record %s of table %q was written after the transaction began; start it again", describeKey(p.table.Schema, key), p.table.Name)
		}
	}
	return s.catalog.Explain(ctx, p.table, s.txns.CheckSnapshot(ctx, p.table.ID, start))
}
