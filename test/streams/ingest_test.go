//go:build kafka

package streams

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"sds/internal/daemon"
)

const ingestSeconds = 1740817800

// produceCounts sends messages that each give one of 100 keys the message's number.
func (u tester) produceCounts(from, to int, also ...*kgo.Record) {
	client, err := kgo.NewClient(kgo.SeedBrokers(broker.Address()), kgo.DefaultProduceTopic("counts"))
	u.Must(err)
	defer client.Close()
	for n := from; n < to; n++ {
		also = append(also, &kgo.Record{Key: fmt.Appendf(nil, `{"id":%d}`, n%100), Value: fmt.Appendf(nil,
			`{"op":"u","after":{"id":%d,"n":%d},"source":{"db":"d","table":"t","file":"bin.1","pos":%[2]d,"ts_ms":%[3]d000}}`, n%100, n, ingestSeconds+n)})
	}
	u.Must(client.ProduceSync(u.Context(), also...).FirstErr())
}

// startIngest returns a copy and the address of its metrics.
func (u tester) startIngest(args []string) (*daemon.Daemon, string) {
	d, url := &daemon.Daemon{Name: "ingest", Log: filepath.Join(u.TempDir(), "log")}, ""
	u.Must(d.Launch(u.User.Command(append(args, "--metrics", "127.0.0.1:0")...)))
	u.Cleanup(d.Kill)
	u.eventually(func() error {
		log, err := os.ReadFile(d.Log)
		if url = string(regexp.MustCompile(`http://[\d.:]+`).Find(log)); url == "" {
			return cmp.Or(err, fmt.Errorf("it has said %s", log))
		}
		return nil
	})
	return d, url
}

func TestCopiesOfAnIngestShareATopic(t *testing.T) {
	t.Parallel()
	u, dir := newTester(t), t.TempDir()
	store := []string{"--data", t.TempDir()}
	server, _ := u.Serve(store...)
	u.Must(os.WriteFile(dir+"/spec", []byte("key: [id]\nattributes: {id: int32, n: int32}\n"), 0o600))
	u.Must(os.WriteFile(dir+"/auth", []byte(kafkaUser+":"+kafkaPassword), 0o600))
	u.SDS("table", "create", "counts", "--spec", dir+"/spec")
	_, err := u.admin.CreateTopics(t.Context(), 4, 1, nil, "counts", "counts-bad")
	u.Must(err)
	args := []string{"ingest", "--format", "debezium-json", "--table", "counts", "--topic", "counts", "--rejects-topic", "counts-bad",
		"--kafka", broker.SecureAddress(), "--kafka-ca", kafkaCA.CertFile, "--kafka-sasl", "scram-sha-512", "--kafka-auth-file", dir + "/auth"}
	holds := func(last int) {
		t.Helper()
		if got, want := u.SDS("sql", "--csv", "SELECT count(*) AS c, min(n) AS a, max(n) AS z FROM counts"), fmt.Sprintf("c,a,z\n100,%d,%d\n", last-100, last-1); got != want {
			t.Errorf("the table has %q, want %q", got, want)
		}
	}

	first, firstURL := u.startIngest(args)
	second, secondURL := u.startIngest(args)
	u.eventually(func() error {
		groups, err := u.admin.DescribeGroups(t.Context(), "sds-ingest.counts")
		g := groups["sds-ingest.counts"]
		if err != nil || g.State != "Stable" || len(g.Members) != 2 || len(g.AssignedPartitions()["counts"]) != 4 {
			return cmp.Or(err, fmt.Errorf("the group is %+v", g))
		}
		return nil
	})
	u.produceCounts(0, 1000, &kgo.Record{Value: []byte(`{"op":"c","after":{"id":"x"},"source":{"db":"d","table":"t"}}`)})
	u.awaitMetric(firstURL, "sds_ingest_messages_total", above(0))
	u.awaitMetric(secondURL, "sds_ingest_messages_total", above(0))
	u.awaitMetric(firstURL, "sds_ingest_watermark_seconds", func(v float64) bool { return v == ingestSeconds+999 })
	u.awaitMetric(firstURL, "sds_ingest_lag_messages", zero)
	holds(1000)
	if bad := u.await("counts-bad", 1); len(bad) != 1 || !strings.Contains(string(bad[0].Headers[0].Value), `column "id"`) {
		t.Errorf("it has set aside %+v", bad)
	}

	// While nothing can be written no offset moves, so a copy that is killed then loses nothing.
	server.Crash()
	u.produceCounts(1000, 2000)
	u.awaitMetric(firstURL, "sds_ingest_lag_messages", func(v float64) bool { return v == 1000 })
	u.awaitMetric(firstURL, "sds_ingest_watermark_seconds", func(v float64) bool { return v > ingestSeconds && v < ingestSeconds+1000 })
	second.Kill()
	u.Serve(append(store, "--listen", strings.TrimPrefix(server.Config.Endpoint, "http://"))...)
	u.awaitMetric(firstURL, "sds_ingest_lag_messages", zero)
	holds(2000)
	u.Must(first.Stop())

	u.produceCounts(2000, 2100)
	if summary := u.SDS(append(args, "--catch-up")...); !strings.Contains(summary, "100 messages: 100 changes applied; lag 0 messages") {
		t.Error(summary)
	}
	holds(2100)

	if summary, err := u.User.Run(append(args, "--catch-up", "--group", "new")...); !strings.Contains(summary, "0 changes applied, 2100 superseded, 1 set aside") || err == nil {
		t.Error(summary, err)
	}

	u.produceCounts(2100, 2200)
	var ends kadm.ListedOffsets
	if ends, err = u.admin.ListEndOffsets(t.Context(), "counts"); err == nil {
		_, err = u.admin.DeleteRecords(t.Context(), ends.Offsets())
	}
	u.Must(err)
	if _, err := u.User.Run(append(args, "--catch-up")...); err == nil || !strings.Contains(err.Error(), "no longer has the messages") {
		t.Errorf("after a gap it ends with %v", err)
	}
}
