package sds_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"sds/idl"
	sds "sds/sdk/go"
)

func TestWritesWithTokensAreRepeatedAndApplyOnce(t *testing.T) {
	p, ctx := startProxy(t), t.Context()
	client := connect(t, p.config)
	table := client.Table("orders")
	must(t, client.AlterTable(ctx, "orders", func(s *sds.TableSpec) error { s.Transactional = true; return nil }))
	add := sds.IncrementOp(key(1), plusFive)
	var total int32
	for i, loss := range []mishap{dropReply, cutReply, status(502), failure(idl.ErrorCode_UNKNOWN)} {
		for _, write := range []func() error{
			func() error { return errorOf(table.Increment(ctx, key(1), plusFive)) },
			func() error { return errorOf(table.Batch(ctx, add)) },
			func() error { return errorOf(table.GroupBatch(ctx, add)) },
			func() error { return errorOf(client.AtomicBatch(ctx, add.In(table))) },
			func() error {
				return client.Transact(ctx, func(tx *sds.Tx) error {
					p.play(loss, loss)
					return tx.Increment(table, key(1), plusFive)
				})
			},
		} {
			p.play(loss, loss)
			must(t, write())
			total += 5
			wantEqual(t, p.count(), 3)
			wantEqual(t, stored(t, p.direct, 1, "quantity"), total)
		}
		p.play(loss)
		must(t, table.Put(ctx, key(10+i), sds.IfNotExists()))
		p.play(loss)
		must(t, table.Remove(ctx, key(10+i), sds.IfExists()))
	}
}

func TestARefusedRepeatLeavesTheOutcomeUnknown(t *testing.T) {
	p := startProxy(t)
	p.config.MaxAttempts = 2
	table := connect(t, p.config).Table("orders")
	for _, refusal := range []mishap{failure(idl.ErrorCode_SERVICE_UNAVAILABLE), failure(idl.ErrorCode_ACCESS_DENIED), dropReply} {
		p.play(dropReply, refusal)
		_, err := table.Increment(t.Context(), key(1), plusFive)
		wantError(t, err, sds.ErrOutcomeUnknown)
		wantEqual(t, errors.Is(err, sds.ErrUnavailable) || errors.Is(err, sds.ErrDenied), false)
	}
	wantEqual(t, stored(t, p.direct, 1, "quantity"), int32(15))
}

func TestAReplyThatNeverComesLeavesTimeForARepeat(t *testing.T) {
	p := startProxy(t)
	p.config.Timeout = 4 * time.Second
	p.play(func(_ http.ResponseWriter, r *http.Request, _ http.Handler) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	})
	must(t, errorOf(connect(t, p.config).Table("orders").Increment(t.Context(), key(1), plusFive)))
}

func TestAServerWithoutTokensGetsTheWriteOnce(t *testing.T) {
	p := startProxy(t)
	p.play(refusal(&idl.ServiceException{
		ErrorCode:    new(idl.ErrorCode_UNSUPPORTED_OPERATION),
		ErrorMessage: new("the request has a field (id 101) that this release of the server does not know"),
	}), dropReply)
	wantError(t, errorOf(connect(t, p.config).Table("orders").Increment(t.Context(), key(1), plusFive)), sds.ErrOutcomeUnknown)
	wantEqual(t, p.count(), 2)
	wantEqual(t, stored(t, p.direct, 1, "quantity"), int32(5))
}

func TestABulkWriterKeepsWhatItHasNotWritten(t *testing.T) {
	p, ctx := startProxy(t), t.Context()
	table := connect(t, p.config).Table("orders")
	w := table.BulkWriter()
	for id := range 20 {
		must(t, w.Put(ctx, order(id, "item", strings.Repeat("x", 100_000))))
	}
	must(t, w.Put(ctx, order(20, "colour", "red")))
	must(t, w.Remove(ctx, key(0)))

	cancelled, cancel := context.WithCancel(ctx)
	cancel()
	wantError(t, w.Flush(cancelled), context.Canceled)
	wantError(t, w.Flush(ctx), sds.ErrInvalid)
	wantEqual(t, w.Pending(), 2)
	skipped, err := w.Skip()
	must(t, err)
	wantEqual(t, skipped["colour"], "red")
	must(t, w.Flush(ctx))
	count, err := table.Count(ctx, sds.Query{})
	must(t, err)
	wantEqual(t, count, int64(19))
}
