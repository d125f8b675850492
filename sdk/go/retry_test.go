package sds_test

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/apache/thrift/lib/go/thrift"

	"sds/idl"
	sds "sds/sdk/go"
)

var plusFive = map[string]int64{"quantity": 5}

func TestAPlainPutWhoseReplyIsLostIsNotRepeated(t *testing.T) {
	p, ctx := startProxy(t), t.Context()
	for _, httpClient := range []*http.Client{nil, {Transport: new(http.Transport)}} {
		for _, loss := range []mishap{dropReply, cutReply} {
			p.config.HTTPClient = httpClient
			table := connect(t, p.config).Table("orders")
			// The put leaves a used connection, the only kind on which net/http repeats requests.
			must(t, table.Put(ctx, order(1, "quantity", 40)))
			p.play(loss)
			err := table.Put(ctx, order(1, "quantity", 45))
			wantError(t, err, sds.ErrOutcomeUnknown)
			wantEqual(t, errors.Is(err, sds.ErrUnavailable), false)
			wantEqual(t, p.count(), 1)
			wantEqual(t, stored(t, p.direct, 1, "quantity"), int32(45))
		}
	}
}

func TestOnlySafeFailuresAreRetried(t *testing.T) {
	p := startProxy(t)
	table := connect(t, p.config).Table("orders")
	must(t, table.Put(t.Context(), key(1)))
	for name, c := range map[string]struct {
		mishap      mishap
		read, write error // nil if the second attempt succeeds
	}{
		"unavailable":    {failure(2), nil, nil},
		"throttled":      {failure(25), nil, nil},
		"timed out":      {failure(37), nil, nil},
		"HTTP 429":       {status(429), nil, nil},
		"internal":       {failure(1), nil, sds.ErrOutcomeUnknown},
		"unknown":        {failure(3), nil, sds.ErrOutcomeUnknown},
		"HTTP 502":       {status(502), nil, sds.ErrOutcomeUnknown},
		"HTTP 503":       {status(503), nil, sds.ErrOutcomeUnknown},
		"no reply":       {dropReply, nil, sds.ErrOutcomeUnknown},
		"no result":      {answer(thrift.REPLY, &idl.TableServiceGetResult{}), nil, sds.ErrOutcomeUnknown},
		"denied":         {failure(21), sds.ErrDenied, sds.ErrDenied},
		"quota":          {failure(24), sds.ErrQuotaExceeded, sds.ErrQuotaExceeded},
		"HTTP 413":       {status(413), sds.ErrTooLarge, sds.ErrTooLarge},
		"redirect":       {status(307), sds.ErrUnsupported, sds.ErrUnsupported},
		"unknown method": {answer(thrift.EXCEPTION, thrift.NewTApplicationException(thrift.UNKNOWN_METHOD, "")), sds.ErrUnsupported, sds.ErrUnsupported},
	} {
		t.Run(name, func(t *testing.T) {
			ctx := t.Context()
			check := func(want error, call func() error) {
				t.Helper()
				p.play(c.mishap)
				wantError(t, call(), want)
				wantEqual(t, p.count() == 2, want == nil)
			}
			check(c.read, func() error { return table.Get(ctx, key(1), new(sds.Record)) })
			check(c.read, func() error { return errorOf(table.Batch(ctx, sds.GetOp(key(1)))) })
			check(c.read, func() error { return errorOf(table.Count(ctx, sds.Query{})) })
			check(c.write, func() error { return table.Put(ctx, key(1)) })
			check(c.write, func() error { return errorOf(table.Batch(ctx, sds.GetOp(key(1)), sds.PutOp(key(1)))) })
			check(c.write, func() error { return errorOf(table.Update(ctx, sds.Query{}, plusFive)) })
		})
	}
}

func TestFailureToConnectIsRetried(t *testing.T) {
	config := startServer(t)
	var refusals atomic.Int32
	config.MaxAttempts = 3
	config.HTTPClient = &http.Client{Transport: &http.Transport{
		DisableKeepAlives: true,
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			if refusals.Add(-1) >= 0 {
				return nil, errors.New("refused")
			}
			return new(net.Dialer).DialContext(ctx, network, address)
		},
	}}
	table := createTable(t, connect(t, config), ordersSpec())
	refusals.Store(3)
	wantError(t, errorOf(table.Increment(t.Context(), key(1), plusFive)), sds.ErrUnavailable)
	refusals.Store(2)
	must(t, errorOf(table.Increment(t.Context(), key(1), plusFive)))
	wantEqual(t, stored(t, table, 1, "quantity"), int32(5))
}

func TestServersClockIsAdopted(t *testing.T) {
	p := startProxy(t)
	table := connect(t, p.config).Table("orders")
	// The first answer sets the client's clock far back, and the real server corrects it.
	p.play(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.Header().Set("X-Xiaomi-Timestamp", "1000000000")
		w.WriteHeader(http.StatusPreconditionFailed)
	})
	must(t, table.Put(t.Context(), key(1)))
	wantEqual(t, p.count(), 3)
	must(t, table.Put(t.Context(), key(1)))
	wantEqual(t, p.count(), 4)
}

func TestCancelledCalls(t *testing.T) {
	p := startProxy(t)
	table := connect(t, p.config).Table("orders")
	cancelInFlight := func() context.Context {
		ctx, cancel := context.WithCancel(t.Context())
		p.play(failure(2), func(_ http.ResponseWriter, r *http.Request, _ http.Handler) {
			_, _ = io.Copy(io.Discard, r.Body)
			cancel()
			<-r.Context().Done()
		})
		return ctx
	}

	err := table.Get(cancelInFlight(), key(1), new(sds.Record))
	if wantError(t, err, context.Canceled); !strings.Contains(err.Error(), "scripted failure") {
		t.Errorf("%v hides the server's last word", err)
	}

	ctx := cancelInFlight()
	err = table.Put(ctx, key(1))
	wantError(t, err, context.Canceled)
	wantError(t, err, sds.ErrOutcomeUnknown)
	wantEqual(t, errors.Is(err, sds.ErrUnavailable), false)

	wantEqual(t, table.Put(ctx, key(1)), context.Canceled)
	wantEqual(t, p.count(), 2)
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func TestDeadlineKeepsTheLastRealError(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var budgets []int
		config := sds.Config{KeyID: "k", Secret: "s", Timeout: 2 * time.Second, MaxAttempts: 1000}
		config.HTTPClient = &http.Client{Transport: roundTripper(func(r *http.Request) (*http.Response, error) {
			budget, err := strconv.Atoi(r.Header.Get("X-Xiaomi-Request-Timeout"))
			budgets = append(budgets, budget)
			return replyOf(failure(2), r), err
		})}
		err := connect(t, config).Table("orders").Put(t.Context(), key(1))
		wantError(t, err, sds.ErrUnavailable)
		wantError(t, err, context.DeadlineExceeded)
		wantEqual(t, errors.Is(err, sds.ErrOutcomeUnknown), false)
		if len(budgets) < 5 || len(budgets) > 9 || budgets[0] != 2000 || slices.Min(budgets) < 250 {
			t.Errorf("milliseconds left at each attempt: %v", budgets)
		}
	})
}

func TestSizeLimits(t *testing.T) {
	p, ctx := startProxy(t), t.Context()
	table := connect(t, p.config).Table("orders")
	wantError(t, table.Put(ctx, order(1, "item", strings.Repeat("x", sds.MaxRequestBytes))), sds.ErrTooLarge)
	wantEqual(t, p.count(), 0)
	must(t, table.Put(ctx, order(1, "item", strings.Repeat("x", sds.MaxRequestBytes-200))))

	p.play(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		for chunk := make([]byte, 1<<16); ; {
			if _, err := w.Write(chunk); err != nil {
				return
			}
		}
	})
	wantError(t, table.Get(ctx, key(1), new(sds.Record)), sds.ErrTooLarge)
}

func TestPagingThroughMishaps(t *testing.T) {
	p := startProxy(t)
	fill(t, p.direct)
	table := connect(t, p.config).Table("orders")
	next := map[string]*idl.Datum{"customer": {Type: new(idl.DataType_STRING), Value: &idl.Value{StringValue: new("c")}}}
	p.play(answer(thrift.REPLY, &idl.TableServiceScanResult{Success: &idl.ScanResult_{NextStartKey: next}}), dropReply)
	wantEqual(t, strings.Join(scanned(t, table, sds.Query{}), " "), "c1 c2 c3 c4")

	p.play(pass, pass, failure(3))
	deleted, err := table.Delete(t.Context(), sds.Query{PageSize: 2})
	wantError(t, err, sds.ErrOutcomeUnknown)
	wantEqual(t, deleted, int64(4))
}
