package sds_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"testing"

	"sds/idl"
	"sds/internal/localidp"
	sds "sds/sdk/go"
)

// newLedgers returns two transactional tables. In each, key(1) has the quantity 100.
func newLedgers(t *testing.T) (client *sds.Client, a, b *sds.Table) {
	t.Helper()
	client = connect(t, startServer(t))
	spec := ordersSpec()
	spec.Transactional = true
	for _, name := range []string{"a", "b"} {
		must(t, client.CreateTable(t.Context(), name, spec))
		must(t, client.Table(name).Put(t.Context(), order(1, "quantity", 100)))
	}
	return client, client.Table("a"), client.Table("b")
}

type stock struct {
	Quantity int `sds:"quantity"`
}

func scanError(records func(func(sds.Record, error) bool)) error {
	for _, err := range records {
		if err != nil {
			return err
		}
	}
	return nil
}

func TestTransact(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	client, a, b := newLedgers(t)

	t.Run("rivals lose no update", func(t *testing.T) {
		var movers sync.WaitGroup
		for range 8 {
			movers.Go(func() {
				err := client.Transact(ctx, func(tx *sds.Tx) error {
					var from, to stock
					if err := errors.Join(tx.Get(ctx, a, key(1), &from), tx.GetForUpdate(ctx, b, key(1), &to)); err != nil {
						return err
					}
					if from.Quantity+to.Quantity != 200 {
						return fmt.Errorf("a snapshot holds %d and %d", from.Quantity, to.Quantity)
					}
					return errors.Join(tx.Put(a, order(1, "quantity", from.Quantity-5)), tx.Increment(b, key(1), map[string]int64{"quantity": 5}))
				})
				if err != nil {
					t.Error(err)
				}
			})
		}
		movers.Wait()
		wantEqual(t, []any{stored(t, a, 1, "quantity"), stored(t, b, 1, "quantity")}, []any{int32(60), int32(140)})
	})

	t.Run("only a get for update is checked", func(t *testing.T) {
		for id, get := range map[int]func(*sds.Tx, context.Context, *sds.Table, any, any, ...string) error{11: (*sds.Tx).Get, 12: (*sds.Tx).GetForUpdate} {
			runs := 0
			must(t, client.Transact(ctx, func(tx *sds.Tx) error {
				if runs++; runs == 1 {
					must(t, a.Put(ctx, key(id)))
					wantError(t, get(tx, ctx, a, key(id), new(stock)), sds.ErrRecordNotFound)
					wantError(t, get(tx, ctx, a, key(id), new(stock)), sds.ErrRecordNotFound)
				}
				return tx.Put(b, key(id))
			}))
			wantEqual(t, runs, id-10)
		}
	})

	t.Run("a failure writes nothing", func(t *testing.T) {
		refused := errors.New("refused")
		for i, c := range []struct {
			want error
			last func(*sds.Tx) error
		}{
			{refused, func(*sds.Tx) error { return refused }},
			{sds.ErrConditionFailed, func(tx *sds.Tx) error { return tx.Remove(b, key(1), sds.IfNotExists()) }},
			{sds.ErrInvalid, func(tx *sds.Tx) error { return tx.Put(a, order(20, "item", "twice")) }},
			{sds.ErrInvalid, func(tx *sds.Tx) error {
				_ = tx.RemoveAttributes(b, key(1), nil) // ignored, yet it must not be lost
				return nil
			}},
		} {
			t.Log("case", i)
			wantError(t, client.Transact(ctx, func(tx *sds.Tx) error { return errors.Join(tx.Put(a, key(20)), c.last(tx)) }), c.want)
			wantError(t, a.Get(ctx, key(20), new(stock)), sds.ErrRecordNotFound)
		}
	})

	t.Run("no read misses a write of its transaction", func(t *testing.T) {
		var kept *sds.Tx
		must(t, client.Transact(ctx, func(tx *sds.Tx) error {
			kept = tx
			must(t, tx.Put(a, order(30, "item", "rope")))
			wantError(t, tx.Get(ctx, a, sds.Key{"customer": []byte("acme"), "id": 30.0}, new(stock)), sds.ErrInvalid)
			wantError(t, tx.Get(ctx, client.Table("root/a"), key(30), new(stock)), sds.ErrInvalid)
			wantError(t, scanError(tx.Scan(ctx, a, sds.Query{})), sds.ErrInvalid)
			wantError(t, tx.Get(ctx, b, key(30), new(stock)), sds.ErrRecordNotFound)
			must(t, scanError(tx.Scan(ctx, a, sds.Query{Prefix: sds.Key{"customer": "globex"}})))
			return tx.Get(ctx, a, key(1), new(stock))
		}))
		wantEqual(t, stored(t, a, 30, "item"), "rope")
		wantError(t, kept.Put(a, key(31)), sds.ErrInvalid)
	})

	t.Run("a scan is of the start", func(t *testing.T) {
		for _, q := range []sds.Query{{}, {Reverse: true, PageSize: 1}, {Prefix: sds.Key{"customer": "acme"}, PageSize: 1}} {
			want, err := b.Count(ctx, q)
			must(t, err)
			var got int64
			must(t, client.Transact(ctx, func(tx *sds.Tx) error {
				must(t, b.Put(ctx, key(100+int(want))))
				for _, err := range tx.Scan(ctx, b, q) {
					must(t, err)
					got++
				}
				return nil
			}))
			wantEqual(t, got, want)
		}
	})

	t.Run("conflicts end with the context", func(t *testing.T) {
		short, cancel := context.WithCancel(ctx)
		defer cancel()
		runs := 0
		err := client.Transact(short, func(tx *sds.Tx) error {
			if runs++; runs == 10 {
				cancel()
			}
			return errors.Join(a.Put(ctx, key(40)), tx.Put(a, order(40, "item", "late")))
		})
		wantError(t, err, context.Canceled)
		wantEqual(t, []any{runs, stored(t, a, 40, "item")}, []any{10, nil})
	})
}

func TestTransactRepeatsOnlyConflicts(t *testing.T) {
	t.Parallel()
	p := startProxy(t)
	client := connect(t, p.config)
	must(t, client.AlterTable(t.Context(), "orders", func(s *sds.TableSpec) error { s.Transactional = true; return nil }))
	unavailable := func(details string) mishap {
		return refusal(&idl.ServiceException{ErrorCode: new(idl.ErrorCode_RESOURCE_UNAVAILABLE), Details: &details})
	}
	for _, c := range []struct {
		commit      mishap
		want        error
		runs, total int
	}{
		{dropReply, nil, 1, 1},
		{status(http.StatusBadGateway), nil, 1, 2},
		{unavailable(idl.SNAPSHOT_TOO_OLD), sds.ErrSnapshotTooOld, 1, 2},
		{unavailable("busy"), sds.ErrTableUnavailable, 1, 2},
		{unavailable(idl.WRITE_CONFLICT), nil, 2, 3},
	} {
		p.play(pass, c.commit)
		runs := 0
		wantError(t, client.Transact(t.Context(), func(tx *sds.Tx) error {
			runs++
			return tx.Increment(client.Table("orders"), key(1), map[string]int64{"quantity": 1})
		}), c.want)
		wantEqual(t, []any{runs, stored(t, p.direct, 1, "quantity")}, []any{c.runs, int32(c.total)})
	}
}

func TestASignedInUsersTransactionTellsGroupsApart(t *testing.T) {
	t.Parallel()
	a, ctx := startAcme(t), t.Context()
	provider, err := localidp.Start(0)
	must(t, err)
	defer provider.Close()
	must(t, errorOf(a.root.Accounts().CreateApp(ctx, "acme", "shop", sds.AppSettings{Issuer: new(provider.Issuer()), Audience: new("shop")})))
	spec := ordersSpec()
	spec.Transactional, spec.Grants = true, &sds.Grants{Apps: grantees{"shop": {sds.PermUserRead, sds.PermUserWrite}}, Confine: true}
	must(t, a.admin.CreateTable(ctx, "carts", spec))
	session, err := sds.SignIn(ctx, sds.Config{Endpoint: a.endpoint}, "acme/shop", provider.Token("eve", "shop"))
	must(t, err)
	eve := connect(t, session.Config)
	carts, short := eve.Table("carts"), sds.Key{"id": 1}

	whole := sds.Key{"customer": "eve", "id": 1}
	for _, c := range []struct{ read, written sds.Key }{{short, key(1)}, {short, whole}, {whole, short}} {
		runs := 0
		must(t, eve.Transact(ctx, func(tx *sds.Tx) error {
			if runs++; runs == 1 {
				must(t, carts.Put(ctx, short))
			}
			if err := tx.GetForUpdate(ctx, carts, c.read, new(stock)); !errors.Is(err, sds.ErrRecordNotFound) {
				must(t, err)
			}
			return tx.Put(carts, c.written)
		}))
		wantEqual(t, runs, 2)
	}
}

func TestAtomicBatch(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	client, a, b := newLedgers(t)
	move := func() ([]sds.Result, error) {
		return client.AtomicBatch(ctx,
			sds.IncrementOp(key(1), map[string]int64{"quantity": -30}).In(a),
			sds.PutOp(order(2, "quantity", 30), sds.IfNotExists()).In(b),
			sds.GetOp(key(1), "quantity").In(b))
	}
	results, err := move()
	must(t, err)
	wantEqual(t, results, []sds.Result{{Record: sds.Record{"quantity": int32(70)}}, {}, {Record: sds.Record{"quantity": int32(100)}}})
	results, err = move()
	wantError(t, err, sds.ErrConditionFailed)
	wantEqual(t, results, []sds.Result{{}, {Err: sds.ErrConditionFailed}, {}})
	wantEqual(t, stored(t, a, 1, "quantity"), int32(70))

	wantError(t, errorOf(client.AtomicBatch(ctx, sds.RemoveOp(key(1)))), sds.ErrInvalid)
	wantError(t, errorOf(a.Batch(ctx, sds.RemoveOp(key(1)).In(b))), sds.ErrInvalid)
	plain := createTable(t, client, ordersSpec())
	wantError(t, errorOf(client.AtomicBatch(ctx, sds.RemoveOp(key(1)).In(a), sds.PutOp(key(1)).In(plain))), sds.ErrInvalid)
	wantEqual(t, stored(t, a, 1, "quantity"), int32(70))
}

func TestPagesOfASnapshot(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	_, table, _ := newLedgers(t)
	must(t, table.Put(ctx, key(2)))
	first, err := table.ScanPage(ctx, sds.Query{PageSize: 1})
	must(t, err)
	must(t, table.Put(ctx, key(3)))
	count := func(q sds.Query) int64 {
		n, err := table.Count(ctx, q)
		must(t, err)
		return n
	}
	wantEqual(t, first.Next.WithoutSnapshot(), sds.Key{"customer": "acme", "id": int64(2)})
	wantEqual(t, count(sds.Query{Start: first.Next}), int64(1))
	wantEqual(t, count(sds.Query{Start: first.Next.WithoutSnapshot()}), int64(2))

	// A position serves wherever that of an ordinary table does.
	wantEqual(t, count(sds.Query{Stop: first.Next}), int64(1))
	must(t, errorOf(table.Splits(ctx, sds.Query{Start: first.Next})))
	must(t, errorOf(table.Delete(ctx, sds.Query{Start: first.Next})))
	wantEqual(t, count(sds.Query{}), int64(1))
}
