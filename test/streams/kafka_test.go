//go:build kafka

package streams

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"sds/acl"
	"sds/internal/certs/localca"
	"sds/internal/localkafka"
	sds "sds/sdk/go"
	"sds/test/process"
)

const kafkaUser, kafkaPassword = "publisher", "sesame"

// The tests share one broker, each with tables of its own. Only those that are not parallel may stop it.
var (
	kafkaDir  string
	kafkaCA   *localca.CA
	broker    *localkafka.Broker
	kafkaOnce = sync.OnceValue(startKafka)
)

func TestMain(m *testing.M) {
	var err error
	if kafkaDir, err = os.MkdirTemp("", "sds-kafka-"); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer os.RemoveAll(kafkaDir)
	process.Main(m)
	if broker != nil {
		broker.Kill()
	}
}

func startKafka() (err error) {
	if kafkaCA, err = localca.New(kafkaDir, "ca"); err != nil {
		return err
	}
	secure := &localkafka.Secure{User: kafkaUser, Password: kafkaPassword}
	if secure.Certificate, err = kafkaCA.Server("kafka"); err != nil {
		return err
	}
	broker, err = localkafka.New(context.Background(), localkafka.Options{Dir: kafkaDir, Secure: secure})
	return err
}

// tester is a user with a client of the shared broker.
type tester struct {
	process.Tester
	admin *kadm.Client
}

var starting sync.Mutex

func newTester(t *testing.T) tester {
	u := process.NewTester(t)
	u.Must(kafkaOnce())
	starting.Lock()
	defer starting.Unlock()
	if !broker.Running() {
		u.Must(broker.Start(t.Context()))
	}
	admin, err := kadm.NewOptClient(kgo.SeedBrokers(broker.Address()))
	u.Must(err)
	t.Cleanup(admin.Close)
	return tester{u, admin}
}

// serve starts a server that publishes to the broker.
func (u tester) serve(args ...string) (*process.Server, *sds.Client) {
	u.Helper()
	return u.Serve(append(args, "--kafka", broker.Address())...)
}

// eventually repeats check until it passes, or fails the test with its last error.
func (u tester) eventually(check func() error) {
	u.Helper()
	for deadline := time.Now().Add(90 * time.Second); ; time.Sleep(200 * time.Millisecond) {
		if err := check(); err == nil || time.Now().After(deadline) {
			u.Must(err)
			return
		}
	}
}

func topicOf(table, stream string) string { return "sds." + acl.RootOrg + "." + table + "." + stream }

// Flink reads what was never committed too, unless it is told otherwise.
var isolationLevels = map[string]kgo.IsolationLevel{"read_committed": kgo.ReadCommitted(), "read_uncommitted": kgo.ReadUncommitted()}

// consume returns all that a topic holds now.
func (u tester) consume(topic string, level kgo.IsolationLevel) (records []*kgo.Record, err error) {
	ctx, cancel := context.WithTimeout(u.Context(), 10*time.Second)
	defer cancel()
	ends, err := u.admin.ListEndOffsets(ctx, topic)
	if err = cmp.Or(err, ends.Error()); err != nil {
		return nil, fmt.Errorf("%s: %w", topic, err)
	}
	unread := ends[topic]
	maps.DeleteFunc(unread, func(_ int32, end kadm.ListedOffset) bool { return end.Offset == 0 })
	client, err := kgo.NewClient(kgo.SeedBrokers(broker.Address()), kgo.ConsumeTopics(topic), kgo.FetchIsolationLevel(level),
		kgo.KeepControlRecords(), kgo.FetchMaxWait(100*time.Millisecond))
	if err != nil {
		return nil, err
	}
	defer client.Close()
	for len(unread) > 0 {
		fetches := client.PollFetches(ctx)
		if err := fetches.Err(); err != nil {
			return nil, fmt.Errorf("%s: %w", topic, err)
		}
		for r := range fetches.RecordsAll() {
			if !r.Attrs.IsControl() {
				records = append(records, r)
			}
			if r.Offset+1 >= unread[r.Partition].Offset {
				delete(unread, r.Partition)
			}
		}
	}
	return records, nil
}

// await returns a topic's committed messages once there are that many.
func (u tester) await(topic string, count int) (records []*kgo.Record) {
	u.Helper()
	u.eventually(func() (err error) {
		if records, err = u.consume(topic, kgo.ReadCommitted()); err == nil && len(records) < count {
			err = fmt.Errorf("%s has %d messages, want %d", topic, len(records), count)
		}
		return err
	})
	return records
}

// awaitMetric returns a server's metric once it is as wanted.
func (u tester) awaitMetric(url, name string, wanted func(float64) bool) (value float64) {
	u.Helper()
	u.eventually(func() error {
		reply, err := http.Get(url + "/metrics")
		u.Must(err)
		defer reply.Body.Close()
		text, err := io.ReadAll(reply.Body)
		u.Must(err)
		_, rest, _ := strings.Cut(string(text), "\n"+name+" ")
		if _, err = fmt.Sscan(rest, &value); err != nil {
			return fmt.Errorf("%s stays absent: %w", name, err)
		} else if !wanted(value) {
			return fmt.Errorf("%s stays at %v", name, value)
		}
		return nil
	})
	return value
}

func above(bound float64) func(float64) bool { return func(v float64) bool { return v > bound } }

func zero(v float64) bool { return v == 0 }
