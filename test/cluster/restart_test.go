//go:build servers

package cluster

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	sds "sds/sdk/go"
)

var one = map[string]int64{"n": 1}

// awaitTraffic waits until nginx has sent a server some calls since it started.
func (u tester) awaitTraffic(server int) {
	u.Helper()
	_, err := u.direct(server, cluster.Config()).ListTables(u.Context()) // the metric appears with a server's first call
	u.must(err)
	before := u.metric(server, "sds_call_duration_seconds_count", "")
	u.eventually("nginx uses the server", func() bool { return u.metric(server, "sds_call_duration_seconds_count", "") > before+50 })
}

func TestARollingRestartFailsNoRequest(t *testing.T) {
	u := begin(t)
	table := u.createTable(newName())
	var rounds atomic.Int64
	var counted [12]int64
	stop := u.repeat(len(counted), func(worker int) {
		key, stored := sds.Key{"g": worker, "id": 0}, sds.Record{}
		_, err := table.Increment(context.Background(), key, one)
		counted[worker]++
		if err = errors.Join(err, table.Get(context.Background(), key, &stored)); err != nil || stored["n"] != counted[worker] {
			t.Errorf("after %d increments: %v, %v", counted[worker], stored, err)
			time.Sleep(time.Second) // or one fault would flood the log
		}
		rounds.Add(1)
	})
	// The first pass gives nginx time to take each server back, and the second does not.
	for _, patient := range []bool{true, false} {
		for i, s := range cluster.Servers {
			if patient {
				u.awaitTraffic(i)
			}
			u.must(s.Stop())
			u.awaitMore(&rounds, 50)
			u.must(s.Start(t.Context()))
		}
	}
	u.awaitMore(&rounds, 50)
	stop()
	t.Logf("%d calls", 2*rounds.Load())
}

// Each increment has a record of its own, which shows how often it was applied.
func TestKillingAServerAppliesNoIncrementTwice(t *testing.T) {
	u := begin(t)
	name := u.createTable(newName()).Name()
	retrying, err := sds.New(cluster.Config())
	u.must(err)
	defer retrying.Close()
	// Tokens hide the kills from a client that retries. One that does not shows that they strike in mid-call.
	config := cluster.Config()
	config.MaxAttempts = 1
	impatient, err := sds.New(config)
	u.must(err)
	defer impatient.Close()
	var ids, acknowledged atomic.Int64
	var unknown sync.Map
	stop := u.repeat(64, func(worker int) {
		id, client := ids.Add(1), []*sds.Client{retrying, impatient}[worker%2]
		switch _, err := client.Table(name).Increment(context.Background(), sds.Key{"g": worker, "id": id}, one); {
		case err == nil:
			acknowledged.Add(1)
		case client == impatient && errors.Is(err, sds.ErrUnavailable):
		case client == impatient && errors.Is(err, sds.ErrOutcomeUnknown):
			unknown.Store(id, nil)
		default:
			t.Errorf("increment %d: %v", id, err)
		}
	})
	for i, s := range cluster.Servers {
		u.awaitTraffic(i)
		s.Kill()
		u.awaitMore(&acknowledged, 200)
		u.must(s.Start(t.Context()))
	}
	stop()

	var applied, unanswered int64
	for r, err := range retrying.Table(name).Scan(t.Context(), sds.Query{}) {
		u.must(err)
		if r["n"] != int64(1) {
			t.Errorf("increment %v was applied %v times", r["id"], r["n"])
		}
		if _, lost := unknown.Load(r["id"]); lost {
			unanswered++
		} else {
			applied++
		}
	}
	t.Logf("of %d increments, %d were acknowledged, and %d more applied without an answer", ids.Load(), acknowledged.Load(), unanswered)
	if applied != acknowledged.Load() {
		t.Errorf("%d of the acknowledged increments are stored", applied)
	}
	if unanswered == 0 {
		t.Error("no kill came between an increment and its answer, so nothing could have been applied twice")
	}
}
