//go:build exchange

package exchange

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"sds/internal/daemon"
	sds "sds/sdk/go"
)

const salesTopic = "sds.root.sales.changes"

var firstMinute = time.Date(2026, 3, 1, 8, 0, 0, 0, time.UTC)

// startFlink gives the example to Flink's SQL client, which runs it in a cluster within its own process.
func (s *site) startFlink(checkpoints, from string) *daemon.Daemon {
	artifacts := "org.apache.flink:flink-sql-connector-kafka:5.1.0-2.3"
	for name := range strings.FieldsSeq("sql-client sql-gateway python clients table-api-java-uber table-runtime table-planner-loader json connector-files connector-base") {
		artifacts += " org.apache.flink:flink-" + name + ":2.3.0"
	}
	settings := fmt.Sprintf(`execution.target: local
parallelism.default: 2
table.dml-sync: true
rest.bind-address: 127.0.0.1
jobmanager.bind-host: 127.0.0.1
taskmanager.bind-host: 127.0.0.1
execution.checkpointing.dir: file://%s
execution.checkpointing.externalized-checkpoint-retention: RETAIN_ON_CANCELLATION
execution.checkpointing.num-retained: 3
`, checkpoints)
	if from != "" {
		settings += "execution.state-recovery.path: file://" + from + "\n"
	}
	script := s.file("totals.sql", strings.ReplaceAll(string(must(os.ReadFile("../../examples/flink/totals.sql"))), "localhost:9092", s.broker))
	cmd := s.java(artifacts, "--add-opens=java.base/java.util=ALL-UNNAMED", "--add-opens=java.base/java.lang=ALL-UNNAMED", "-Djava.io.tmpdir="+s.TempDir(), "-Duser.home="+s.TempDir(),
		"org.apache.flink.table.client.SqlClient", "-f", script)
	cmd.Env = append(os.Environ(), "FLINK_CONF_DIR="+filepath.Dir(s.file("config.yaml", settings)))
	return s.launch("Flink", cmd)
}

// reader returns a function that gives all that a topic has held so far.
func (s *site) reader(topic string) func() []*kgo.Record {
	client := must(kgo.NewClient(kgo.SeedBrokers(s.broker), kgo.ConsumeTopics(topic), kgo.MetadataMinAge(100*time.Millisecond), kgo.FetchIsolationLevel(kgo.ReadCommitted())))
	s.Cleanup(client.Close)
	var all []*kgo.Record
	return func() []*kgo.Record {
		ctx, cancel := context.WithTimeout(s.Context(), 200*time.Millisecond)
		defer cancel()
		all = append(all, client.PollFetches(ctx).Records()...)
		return all
	}
}

func TestFlinkTotalsAWindowAcrossARestart(t *testing.T) {
	s, random, ctx := start(t, true), rand.New(rand.NewPCG(3, 3)), t.Context()
	s.SDS("table", "create", "sales", "--spec", "../../examples/flink/sales.yaml")
	must(s.admin.CreateTopic(ctx, 1, 1, nil, "totals"))
	sales, changes, totals, messages := s.client.Table("sales"), s.reader(salesTopic), s.reader("totals"), 0

	// sell makes 200 sales in each minute, corrects and removes some of those that an earlier call has made, and waits until Kafka has it all.
	sell := func(round int, minutes ...int) {
		for _, minute := range minutes {
			for i := range 200 {
				id := minute*1000 + round*200 + i
				sold := firstMinute.Add(time.Duration(minute)*time.Minute + time.Duration(random.IntN(60_000))*time.Millisecond)
				s.Must(sales.Put(ctx, sds.Record{"id": id, "shop": fmt.Sprint("shop", i%3), "cents": random.IntN(10_000), "sold": sold.UnixMilli()}))
				if messages++; round > 0 && i%4 == 0 {
					must(sales.Increment(ctx, sds.Key{"id": id - 200}, map[string]int64{"cents": 7}))
					s.Must(sales.Remove(ctx, sds.Key{"id": id - 199}))
					messages += 3 // with the tombstone
				}
			}
		}
		s.eventually(func() error {
			return errorUnless(len(changes()) >= messages, "Kafka has %d messages of %d", len(changes()), messages)
		})
	}
	agreeBefore := func(minute int) {
		var want []string
		for _, row := range must(s.client.SQL(ctx, sds.SQL{
			Statement:  "SELECT shop, datetime(sold / 60000 * 60, 'unixepoch') AS minute, count(*) AS sales, sum(cents) AS cents FROM sales WHERE sold < :end GROUP BY 1, 2",
			Parameters: sds.Record{"end": firstMinute.Add(time.Duration(minute) * time.Minute).UnixMilli()},
		})).Rows {
			want = append(want, string(must(json.Marshal(row))))
		}
		s.eventually(func() error {
			last := map[string]string{}
			for _, r := range totals() {
				var row map[string]any
				s.Must(json.Unmarshal(r.Value, &row))
				last[string(r.Key)] = string(must(json.Marshal(row)))
			}
			return differ(slices.Collect(maps.Values(last)), want)
		})
	}

	checkpoints := t.TempDir()
	sell(0, 0, 1, 2, 3)
	sell(1, 1, 2)
	flink := s.startFlink(checkpoints, "")
	sell(0, 12)
	agreeBefore(2)
	// Flink commits its offsets to Kafka once a checkpoint is complete.
	var covered kadm.Offsets
	s.eventually(func() error {
		done, behind := s.admin.FetchOffsets(ctx, "totals")
		must(s.admin.ListEndOffsets(ctx, salesTopic)).Each(func(end kadm.ListedOffset) {
			at, _ := done.Lookup(end.Topic, end.Partition)
			behind = errors.Join(behind, errorUnless(at.At >= end.Offset-1, "a checkpoint has reached %d of %d", at.At, end.Offset)) // but for a transaction's marker
		})
		covered = done.Offsets()
		return behind
	})
	flink.Kill()

	// Without these messages, only the checkpoint knows the open windows.
	s.Must(must(s.admin.DeleteRecords(ctx, covered)).Error())
	sell(1, 3, 12)
	sell(0, 4)
	saved := must(filepath.Glob(checkpoints + "/*/chk-*/_metadata"))
	latest := slices.MaxFunc(saved, func(a, b string) int { return must(os.Stat(a)).ModTime().Compare(must(os.Stat(b)).ModTime()) })
	s.startFlink(checkpoints, filepath.Dir(latest))
	sell(0, 60)
	agreeBefore(60)
}

func errorUnless(holds bool, format string, args ...any) error {
	if holds {
		return nil
	}
	return fmt.Errorf(format, args...)
}
