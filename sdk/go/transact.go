package sds

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"sds/idl"
)

// A conflict is over as soon as the rival has committed, so its pauses are shorter than those after a failure.
const (
	firstConflictPause = 4 * time.Millisecond
	maxConflictPause   = 250 * time.Millisecond
)

// Transact calls run with a new transaction, and commits its writes, all or none,
// if run returns nil. An error from run is returned as it is, and nothing is written.
//
// If another write to one of those records came first, run is called again with a
// new transaction, until ctx ends; the error then matches [ErrConflict] or the
// context's. So run should have no effects outside the transaction. It is not called
// again after any other error, such as [ErrConditionFailed] or [ErrOutcomeUnknown].
func (c *Client) Transact(ctx context.Context, run func(*Tx) error) error {
	pace := newPacer(ctx)
	pace.ceiling = firstConflictPause
	for {
		r, err := call[idl.TableServiceNewTransactionResult_](ctx, c, tableMethod("newTransaction", reads).withoutTable(), &idl.TableServiceNewTransactionArgs_{})
		if err != nil {
			return err
		}
		tx := &Tx{client: c, start: r.Success}
		err = run(tx)
		if err = cmp.Or(err, tx.end()); err != nil {
			return err
		}
		if err = tx.commit(ctx); !errors.Is(err, ErrConflict) {
			return err
		}
		if !pace.wait(ctx, 0, maxConflictPause) {
			return gaveUp(ctx, err)
		}
	}
}

// items returns what to commit: the writes, which are checked anyway, and then the checks of other records.
func (tx *Tx) items(ctx context.Context) ([]txItem, error) {
	tx.mu.Lock()
	all, writes := slices.Concat(tx.writes, tx.checks), len(tx.writes)
	tx.mu.Unlock()
	if len(all) > max(writes, 1) {
		if err := tx.client.completeKeys(ctx, all); err != nil {
			return nil, err
		}
	}
	items := slices.Clone(all[:writes])
	for _, check := range all[writes:] {
		if !slices.ContainsFunc(items, func(item txItem) bool { return check.holds(item.selection) }) {
			items = append(items, check)
		}
	}
	return items, nil
}

func (tx *Tx) commit(ctx context.Context) error {
	items, err := tx.items(ctx)
	if err != nil || len(items) == 0 {
		return err
	}
	if len(items) > MaxBatchOps {
		return newError(ErrTooLarge, "the transaction writes or reads for update %d records; the limit is %d", len(items), MaxBatchOps)
	}
	a := access(items[0].action != idl.BatchOp_GET) // writes come first
	request := &idl.BatchRequest{Items: mapSlice(items, func(item txItem) *idl.BatchRequestItem {
		return &idl.BatchRequestItem{Action: &item.action, Request: item.request}
	})}
	r, err := call[idl.TableServiceTransactionCommitResult](ctx, tx.client, tableMethod("transactionCommit", a).with(newTokens(requestsOf(request.Items)...)),
		&idl.TableServiceTransactionCommitArgs{Transaction: tx.start, Request: request})
	if err != nil {
		return err
	}
	results, err := atomicResults(a, len(items), r.Success)
	for i, result := range results {
		if errors.Is(err, ErrConditionFailed) && result.Err != nil {
			return fmt.Errorf("write %d, to table %q: %w", i+1, items[i].table, err)
		}
	}
	return err
}
