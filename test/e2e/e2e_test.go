package e2e

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"sds/internal/storetest"
	"sds/test/process"
)

func TestMain(m *testing.M) { process.Main(m) }

// emptyStore returns the flags of sds serve for a store that no other test uses.
func emptyStore(t *testing.T) []string {
	if hosts := storetest.ZooKeeper(); hosts != "" {
		return []string{"--hbase", hosts, "--hbase-namespace", storetest.Namespace()}
	}
	return []string{"--data", t.TempDir()}
}

// TestTheREADMEWorks runs the block of the README that starts with a table's
// creation. A line that starts with "#>" is output that must appear.
func TestTheREADMEWorks(t *testing.T) {
	u := process.NewTester(t)
	server, _ := u.Serve(emptyStore(t)...)
	readme, err := os.ReadFile("../../README.md")
	u.Must(err)
	const first = "bin/sds table create"
	_, block, _ := strings.Cut(string(readme), first)
	block, _, _ = strings.Cut(first+block, "```")

	shell := exec.Command("sh", "-ec", strings.ReplaceAll(block, "bin/sds", string(u.User.Binary)))
	shell.Dir, shell.Env = "../..", u.User.Env()
	output, err := shell.CombinedOutput()
	if err != nil || !strings.Contains(block, "#> ") {
		t.Fatalf("%v\n%s", err, output)
	}
	for line := range strings.Lines(block) {
		if want, isOutput := strings.CutPrefix(line, "#> "); isOutput && !strings.Contains(string(output), strings.TrimSpace(want)) {
			t.Errorf("the output lacks %q:\n%s", want, output)
		}
	}
	u.Must(server.Stop())
}
