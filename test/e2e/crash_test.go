package e2e

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"sds/codec"
	sds "sds/sdk/go"
	"sds/test/process"
)

// Each writer adds a record and counts it, in one commit. After every crash its
// records must be those acknowledged, plus at most the one that was under way.
func TestKillingTheServerLosesNoAcknowledgedWrite(t *testing.T) {
	const writers, writesPerRound = 16, 1500
	u, store := process.NewTester(t), emptyStore(t)
	server, client := u.Serve(store...)
	u.Must(client.CreateTable(t.Context(), "log", sds.TableSpec{
		Attributes: map[string]codec.Type{"writer": codec.TypeInt32, "seq": codec.TypeInt64, "count": codec.TypeInt64, "text": codec.TypeString},
		Group:      []codec.KeyPart{{Attribute: "writer"}}, Hashed: true, Primary: []codec.KeyPart{{Attribute: "seq"}},
	}))
	textOf := func(seq int64) string { return strings.Repeat(fmt.Sprint(seq), 1000) }

	var acknowledged [writers]int64
	for range 4 {
		server.Config.MaxAttempts = 1
		once, err := sds.New(server.Config)
		u.Must(err)
		var total atomic.Int64
		var wg sync.WaitGroup
		for w := range writers {
			wg.Go(func() {
				for {
					seq := acknowledged[w] + 1
					_, err := once.Table("log").GroupBatch(t.Context(),
						sds.PutOp(sds.Record{"writer": w, "seq": seq, "text": textOf(seq)}),
						sds.IncrementOp(sds.Key{"writer": w, "seq": 0}, map[string]int64{"count": 1}))
					if err != nil {
						if total.Load() < writesPerRound || !errors.Is(err, sds.ErrOutcomeUnknown) && !errors.Is(err, sds.ErrUnavailable) {
							t.Error(err)
						}
						return
					}
					if acknowledged[w] = seq; total.Add(1) == writesPerRound {
						server.Crash()
					}
				}
			})
		}
		wg.Wait()

		server, client = u.Serve(store...)
		for w := range writers {
			var count, last int64
			for r, err := range client.Table("log").Scan(t.Context(), sds.Query{Prefix: sds.Key{"writer": w}}) {
				if u.Must(err); r["seq"] == int64(0) {
					count = r["count"].(int64)
				} else if last++; r["seq"] != last || r["text"] != textOf(last) {
					t.Fatalf("writer %d: record %d is missing or damaged", w, last)
				}
			}
			if count != last || last < acknowledged[w] || last > acknowledged[w]+1 {
				t.Fatalf("writer %d: %d acknowledged, %d stored, %d counted", w, acknowledged[w], last, count)
			}
			acknowledged[w] = last
		}
	}
}

func TestASecondServerOnOneFolderIsRefused(t *testing.T) {
	u, data := process.NewTester(t), t.TempDir()
	u.Serve("--data", data)
	second, err := process.NewTester(t).User.Serve("--data", data)
	if err == nil {
		second.Crash()
	}
	if err == nil || !strings.Contains(err.Error(), "another server") {
		t.Errorf("got %v", err)
	}
	u.SDS("table", "create", "orders", "--spec", "../../examples/orders.yaml")
}
