package cli

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	sds "sds/sdk/go"
	"sds/server"
)

// serve starts "sds serve" on a free port. stop shuts it down and returns its log.
func (sh shell) serve(args ...string) (url string, stop func() string) {
	sh.Helper()
	ctx, cancel := context.WithCancel(context.Background())
	logs, logWriter := io.Pipe()
	var log strings.Builder
	var running sync.WaitGroup
	var status int
	urls := make(chan string, 1)
	running.Go(func() {
		defer logWriter.Close()
		status = Run(ctx, append([]string{"serve", "--listen", "127.0.0.1:0", "--log-format", "json"}, args...), nil, io.Discard, logWriter)
	})
	running.Go(func() {
		defer close(urls)
		for lines := bufio.NewScanner(io.TeeReader(logs, &log)); lines.Scan(); {
			var line struct{ Msg, URL string }
			if json.Unmarshal(lines.Bytes(), &line) == nil && line.Msg == "serving" {
				urls <- line.URL
			}
		}
	})
	stop = sync.OnceValue(func() string {
		cancel()
		if running.Wait(); status != 0 {
			sh.Errorf("serve failed: %s", log.String())
		}
		return log.String()
	})
	sh.Cleanup(func() { stop() })
	if url = <-urls; url == "" {
		sh.FailNow()
	}
	return url, stop
}

func (sh shell) profile(name string) sds.Config {
	sh.Helper()
	c, err := sds.LoadProfile(name)
	if err != nil {
		sh.Fatal(err)
	}
	return c
}

func TestTheFirstStartMakesAKeyAndLaterOnesReuseIt(t *testing.T) {
	sh, data := newShell(t), t.TempDir()
	_, stop := sh.serve("--data", data, "--log-level", "debug")
	sh.ok("table create orders --spec ../../examples/orders.yaml")
	first := sh.profile("")
	if log := stop(); first.Secret == "" || strings.Contains(log, first.Secret) {
		t.Errorf("the secret is empty or in the log: %s", log)
	}
	if info, err := os.Stat(os.Getenv("SDS_PROFILE_FILE")); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the profile file is %+v, %v", info, err)
	}
	url, _ := sh.serve("--data", data, "--log-level", "error")
	if second := sh.profile(""); second.Secret != first.Secret || second.Endpoint != url {
		t.Errorf("the profile was %v and is %v", first, second)
	}
	sh.prints("0\n", "scan orders --count")
}

func TestAProfileThatPointsElsewhereIsKept(t *testing.T) {
	sh, first, second := newShell(t), t.TempDir(), t.TempDir()
	sh.serve("--data", first)
	before := sh.profile("")
	url, stop := sh.serve("--data", second)
	own, _ := storeProfile(server.Config{Data: second})
	if c := sh.profile(own); sh.profile("") != before || c.Endpoint != url || c.Secret == before.Secret {
		t.Errorf("default is %v and %s is %v", sh.profile(""), own, c)
	}
	sh.ok("table list --profile", own)
	if log := stop(); !strings.Contains(log, "points elsewhere") || !strings.Contains(log, own) {
		t.Errorf("log: %s", log)
	}
}

func TestAProfileForTheListenAddressGivesTheKey(t *testing.T) {
	newShell(t)
	if _, err := sds.SaveProfile("", sds.Config{Endpoint: "http://localhost:9000/", KeyID: "mine", Secret: "kept"}); err != nil {
		t.Fatal(err)
	}
	for listen, want := range map[string]bool{":9000": true, "127.0.0.1:9000": true, "127.0.0.1:9001": false} {
		if root, err := findRootKey(server.Config{Listen: listen, Data: "data"}, ""); err != nil || (root.key.Secret == "kept") != want {
			t.Errorf("%s: got %v, %v", listen, root.key, err)
		}
	}
}

func TestRootKeyFromTheEnvironment(t *testing.T) {
	sh, data := newShell(t), t.TempDir()
	t.Setenv("SDS_ROOT_KEY_ID", "root")
	sh.fails("set both SDS_ROOT_KEY_ID and SDS_ROOT_SECRET", "serve --listen 127.0.0.1:0 --data", data)
	t.Setenv("SDS_ROOT_SECRET", "from the environment")
	url, _ := sh.serve("--data", data)
	t.Setenv("SDS_ENDPOINT", url)
	t.Setenv("SDS_KEY_ID", "root")
	t.Setenv("SDS_SECRET", "from the environment")
	sh.ok("table list")
	if _, err := os.Stat(os.Getenv("SDS_PROFILE_FILE")); err == nil {
		t.Error("the key was saved")
	}
}

func configOf(args ...string) (*serveConfig, error) {
	cmd := new(app).serveCommand()
	if err := cmd.ParseFlags(args); err != nil {
		return nil, err
	}
	return loadServeConfig(cmd)
}

func TestFlagsBeatTheEnvironmentWhichBeatsTheFile(t *testing.T) {
	path := newShell(t).file("sds.yaml", "listen: :1\nrequest_timeout: 1s\nshutdown_timeout: 1s\nhbase:\n  zookeeper: zk:2181\n  namespace: prod\n")
	t.Setenv("SDS_LISTEN", ":2")
	t.Setenv("SDS_REQUEST_TIMEOUT", "2s")
	want := server.Config{Listen: ":3", RequestTimeout: 2 * time.Second, ShutdownTimeout: time.Second, HBase: server.HBase{ZooKeeper: "zk:2181", Namespace: "prod"}}
	if c, err := configOf("--config", path, "--listen", ":3"); err != nil || c.Config != want {
		t.Errorf("got %+v, %v", c, err)
	}
	want.HBase, want.Data = server.HBase{}, "here"
	if c, err := configOf("--config", path, "--listen", ":3", "--data", "here"); err != nil || c.Config != want {
		t.Errorf("with --data: got %+v, %v", c, err)
	}
}

func TestBadSettingsAreNamed(t *testing.T) {
	sh := newShell(t)
	for want, args := range map[string][]string{
		`sds.yaml:2: unknown key "log.lvel"; did you mean "level"?`:   {"--config", sh.file("sds.yaml", "log:\n  lvel: debug")},
		`sds.yaml:1: request_timeout: "5" is not a positive duration`: {"--config", sh.file("sds.yaml", "request_timeout: 5")},
		"--data and --hbase exclude each other":                       {"--data", "here", "--hbase", "zk:2181"},
		`--listen: "8420" is not an address`:                          {"--listen", "8420"},
		"--hbase: the value is empty":                                 {"--hbase", ""},
	} {
		if _, err := configOf(args...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
