//go:build exchange

package exchange

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"sds/internal/daemon"
	"sds/internal/localkafka"
	"sds/internal/maven"
	"sds/internal/storetest"
	sds "sds/sdk/go"
	"sds/test/process"
)

func TestMain(m *testing.M) { process.Main(m) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// site is a server, and perhaps a Kafka of its own.
type site struct {
	process.Tester
	client *sds.Client
	broker string
	kafka  *kgo.Client
	admin  *kadm.Client
}

func start(t *testing.T, withKafka bool) *site {
	t.Parallel()
	s := &site{Tester: process.NewTester(t)}
	flags := []string{"--data", t.TempDir()}
	if hosts := storetest.ZooKeeper(); hosts != "" {
		flags = []string{"--hbase", hosts, "--hbase-namespace", storetest.Namespace()}
	}
	if withKafka {
		broker := must(localkafka.New(t.Context(), localkafka.Options{Dir: t.TempDir(), Settings: map[string]string{"auto.create.topics.enable": "true"}}))
		s.Must(broker.Start(t.Context()))
		t.Cleanup(broker.Kill)
		s.broker, s.kafka = broker.Address(), must(kgo.NewClient(kgo.SeedBrokers(broker.Address()), kgo.AllowAutoTopicCreation()))
		t.Cleanup(s.kafka.Close)
		s.admin, flags = kadm.NewClient(s.kafka), append(flags, "--kafka", s.broker)
	}
	_, s.client = s.Serve(flags...)
	return s
}

func (s *site) file(name, content string) string {
	path := filepath.Join(s.TempDir(), name)
	s.Must(os.WriteFile(path, []byte(content), 0o600))
	return path
}

// launch runs a program until the test ends. If that fails, it shows the end of the program's log.
func (s *site) launch(name string, cmd *exec.Cmd) *daemon.Daemon {
	d := &daemon.Daemon{Name: name, Log: filepath.Join(s.TempDir(), "log")}
	s.Must(d.Launch(cmd))
	s.Cleanup(func() {
		if d.Kill(); s.Failed() {
			log := must(os.ReadFile(d.Log))
			s.Logf("%s has said:\n%s", name, log[max(len(log)-8000, 0):])
		}
	})
	return d
}

func (s *site) output(cmd *exec.Cmd) string {
	s.Helper()
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		s.Fatalf("%s: %v\n%s", cmd.Args[0], err, stderr.Bytes()[max(stderr.Len()-4000, 0):])
	}
	return string(output)
}

// java runs a class with the artifacts, each group:name:version.
func (s *site) java(artifacts string, args ...string) *exec.Cmd {
	var paths []string
	for artifact := range strings.FieldsSeq(artifacts + " org.slf4j:slf4j-simple:1.7.36") {
		parts := strings.Split(artifact, ":")
		paths = append(paths, must(maven.Resolve(s.Context(), parts[0], parts[1], parts[2])))
	}
	return exec.Command("java", slices.Concat([]string{"-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-Djava.net.preferIPv4Stack=true", "-cp", strings.Join(paths, ":")}, args)...)
}

func (s *site) eventually(check func() error) {
	s.Helper()
	for deadline := time.Now().Add(3 * time.Minute); ; time.Sleep(300 * time.Millisecond) {
		if err := check(); err == nil || time.Now().After(deadline) {
			s.Must(err)
			return
		}
	}
}

// differ returns the first difference between two sets of lines.
func differ(got, want []string) error {
	got, want = slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))
	for i := range max(len(got), len(want)) {
		if i == len(got) || i == len(want) || got[i] != want[i] {
			return fmt.Errorf("of %d and %d rows, these are the first to differ:\ngot  %.900q\nwant %.900q", len(got), len(want), got[i:min(i+1, len(got))], want[i:min(i+1, len(want))])
		}
	}
	return nil
}

func lines(text string) []string { return strings.Split(strings.TrimSuffix(text, "\n"), "\n") }

// harass runs two copies of an ingest and kills one at random moments. Once stop is called it lets one catch up, and returns the kills.
func (s *site) harass(args ...string) (stop func() int) {
	rejects := filepath.Join(s.TempDir(), "rejects.jsonl")
	args = append([]string{"ingest", "--kafka", s.broker, "--rejects", rejects}, args...)
	copies := []*daemon.Daemon{s.launch("ingest", s.User.Command(args...)), s.launch("ingest", s.User.Command(args...))}
	ctx, cancel := context.WithCancel(s.Context())
	var killer sync.WaitGroup
	kills := 0
	killer.Go(func() {
		for {
			// The group waits ten seconds for a dead copy, so that is when the others write again.
			select {
			case <-time.After(11*time.Second + rand.N(3*time.Second)):
			case <-ctx.Done():
				return
			}
			victim := copies[kills%2]
			if !victim.Running() {
				s.Error("a copy of the ingest has ended by itself")
			}
			victim.Kill()
			if kills++; victim.Launch(s.User.Command(args...)) != nil {
				s.Error("a copy of the ingest does not start again")
			}
		}
	})
	s.Cleanup(killer.Wait)
	return func() int {
		cancel()
		killer.Wait()
		s.Must(copies[0].Stop())
		s.Cleanup(func() {
			if content, err := os.ReadFile(rejects); err == nil {
				s.Errorf("messages were set aside:\n%.2000s", content)
			}
		})
		return kills
	}
}

// replay has a new group read the topics from their start, and wants it to change nothing.
func (s *site) replay(args ...string) {
	s.Helper()
	summary := s.SDS(append([]string{"ingest", "--kafka", s.broker, "--rejects", s.file("rejects", "")}, append(args, "--group", "again", "--catch-up")...)...)
	if s.Log(summary); !strings.Contains(summary, " 0 changes applied") || !strings.Contains(summary, "superseded") {
		s.Error("a replay has applied changes")
	}
}
