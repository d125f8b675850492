//go:build faults

package faults

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	sds "sds/sdk/go"
	"sds/test/process"
)

func fetch(u process.Tester, url string) (status int, body string) {
	response, err := http.Get(url)
	u.Must(err)
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	u.Must(err)
	return response.StatusCode, string(content)
}

func metric(u process.Tester, s *process.Server, name string) float64 {
	_, all := fetch(u, s.Config.Endpoint+"/metrics")
	_, rest, _ := strings.Cut(all, "\n"+name+" ")
	line, _, _ := strings.Cut(rest, "\n")
	value, err := strconv.ParseFloat(line, 64)
	u.Must(err)
	return value
}

func await(u process.Tester, what string, done func() bool) {
	u.Helper()
	for deadline := time.Now().Add(3 * time.Minute); !done(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			u.Fatalf("gave up waiting for %s", what)
		}
	}
}

// counter reads and increments one record, with two seconds for each call.
type counter struct {
	table                          *sds.Table
	key                            sds.Key
	succeeded, unknown, turnedAway atomic.Int64
}

func (c *counter) step(t *testing.T) {
	call := func(run func(context.Context) error) error {
		ctx, cancel := context.WithTimeout(t.Context(), 2*time.Second)
		defer cancel()
		err := run(ctx)
		// A ServerError shows that the server answered before the deadline.
		if _, answered := errors.AsType[*sds.ServerError](err); err != nil && (!answered || !strings.Contains(err.Error(), "storage is unavailable")) {
			t.Errorf("the error does not come from the server and name the storage: %v", err)
		}
		return err
	}
	switch err := call(func(ctx context.Context) error {
		_, err := c.table.Increment(ctx, c.key, map[string]int64{"n": 1})
		return err
	}); {
	case err == nil:
		c.succeeded.Add(1)
	case errors.Is(err, sds.ErrOutcomeUnknown):
		c.unknown.Add(1)
	default:
		c.turnedAway.Add(1)
	}
	_ = call(func(ctx context.Context) error {
		var record struct {
			N int64 `sds:"n"`
		}
		err := c.table.Get(ctx, c.key, &record)
		if err == nil && (record.N < c.succeeded.Load() || record.N > c.succeeded.Load()+c.unknown.Load()) {
			t.Errorf("the counter holds %d after %d increments and %d unknown outcomes", record.N, c.succeeded.Load(), c.unknown.Load())
		}
		return err
	})
	_ = call(func(ctx context.Context) error {
		n, err := c.table.Count(ctx, sds.Query{Prefix: sds.Key{"g": c.key["g"]}})
		if err == nil && n != 1 {
			t.Errorf("a scan finds %d records", n)
		}
		return err
	})
}

func TestHBaseIsAwayOrNotReady(t *testing.T) {
	u := process.NewTester(t)
	cluster := startHBase(u, nil)
	server, client := u.Serve("--hbase", cluster.ZooKeeper())
	createLog(u, client, "t", logSpec)
	server.Config.MaxAttempts = 1
	once, err := sds.New(server.Config)
	u.Must(err)

	counters := make([]counter, 16)
	var stop atomic.Bool
	var wg sync.WaitGroup
	defer wg.Wait()
	defer stop.Store(true)
	for i := range counters {
		c := &counters[i]
		c.table, c.key = once.Table("t"), sds.Key{"g": i, "seq": 0}
		u.Must(c.table.Put(t.Context(), sds.Record{"g": i, "seq": 0, "n": 0}))
		wg.Go(func() {
			for ; !stop.Load(); time.Sleep(20 * time.Millisecond) {
				c.step(t)
			}
		})
	}
	awaitAll := func(what string, count func(*counter) int64) {
		before := make([]int64, len(counters))
		for i := range counters {
			before[i] = count(&counters[i])
		}
		for i := range counters {
			await(u, what, func() bool { return count(&counters[i]) > before[i] })
		}
	}
	successes := func(c *counter) int64 { return c.succeeded.Load() }
	failures := func(c *counter) int64 { return c.turnedAway.Load() + c.unknown.Load() }
	awaitAll("the first calls", successes)
	goroutines := metric(u, server, "sds_go_goroutines")

	for _, outage := range []struct {
		name       string
		begin, end func() error
	}{
		{"frozen", func() error { return syscall.Kill(cluster.PID(), syscall.SIGSTOP) }, func() error { return syscall.Kill(cluster.PID(), syscall.SIGCONT) }},
		{"stopped", cluster.Stop, cluster.Launch},
	} {
		u.Must(outage.begin())
		awaitAll("calls to fail while HBase is "+outage.name, failures)
		ctx, cancel := context.WithTimeout(t.Context(), 2*time.Second)
		err := once.CreateTable(ctx, outage.name, logSpec)
		if cancel(); !errors.Is(err, sds.ErrUnavailable) || !strings.Contains(err.Error(), "storage is unavailable") {
			t.Errorf("creating a table while HBase is %s: %v", outage.name, err)
		}
		if status, _ := fetch(u, server.Config.Endpoint+"/readyz"); status != http.StatusServiceUnavailable {
			t.Errorf("readyz answers %d while HBase is %s", status, outage.name)
		}
		if now := metric(u, server, "sds_go_goroutines"); now > goroutines+float64(6*len(counters)) {
			t.Errorf("calls pile up while HBase is %s: %v goroutines, from %v", outage.name, now, goroutines)
		}

		u.Must(outage.end())
		awaitAll("calls to succeed again", successes)
		createLog(u, client, outage.name, logSpec)
	}
}
