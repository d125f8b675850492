//go:build sdks

package sdks

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
)

const root = "../.."

// sdk says how one is installed and run. Its commands run in the folder of the installation.
type sdk struct {
	name string
	// folder is that of the package in sdk, and of its driver.
	folder string
	// language marks its example in the README, which is saved as exampleFile.
	language, exampleFile string
	driver, example       string
	// shares, if set, is the SDK whose installation it uses.
	shares *sdk
	once   sync.Once
	home   string
}

// Runtimes that collect garbage lazily get a small heap, so that their memory shows what is kept.
var (
	node    = &sdk{name: "node", folder: "js", language: "js", exampleFile: "example.mjs", driver: "node --max-old-space-size=64 --max-semi-space-size=4 node.mjs", example: "node example.mjs"}
	browser = &sdk{name: "browser", folder: "js", driver: "node browser.mjs", example: "node browser.mjs /example.mjs", shares: node}
	all     = []*sdk{
		{name: "cpp", folder: "cpp", language: "cpp", exampleFile: "example.cpp", driver: "build/driver", example: "build/example"},
		{name: "php", folder: "php", language: "php", exampleFile: "example.php", driver: "php driver.php", example: "php example.php"},
		{name: "java", folder: "java", language: "java", exampleFile: "Example.java", driver: "java -Xms48m -Xmx48m -XX:+AlwaysPreTouch -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -cp .:jars/* Driver", example: "java -cp .:jars/* Example"},
		{name: "python", folder: "python", language: "python", exampleFile: "example.py", driver: "venv/bin/python driver.py", example: "venv/bin/python example.py"},
		{name: "go", folder: "go", language: "go", exampleFile: "example/main.go", driver: "./driver", example: "example/example"},
		node, browser,
	}
)

func forEach(t *testing.T, test func(*testing.T, *sdk)) {
	for _, k := range all {
		t.Run(k.name, func(t *testing.T) {
			t.Parallel()
			test(t, k)
		})
	}
}

func run(t *testing.T, dir string, env []string, command ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
	var complaints strings.Builder
	cmd.Dir, cmd.Env, cmd.Stderr = dir, append(ownEnvironment(), env...), &complaints
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", strings.Join(command, " "), err, output, &complaints)
	}
	return string(output)
}

// ownEnvironment leaves out the developer's own keys.
func ownEnvironment() []string {
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "SDS_") && !strings.HasPrefix(entry, "SDS_TEST_")
	})
}

// workingFiles lists what a commit of the given paths would hold now.
func workingFiles(t *testing.T, paths ...string) []string {
	listed := run(t, root, nil, append([]string{"git", "ls-files", "--cached", "--others", "--exclude-standard", "-z"}, paths...)...)
	return slices.DeleteFunc(strings.Split(strings.TrimSuffix(listed, "\x00"), "\x00"), func(name string) bool {
		_, err := os.Stat(filepath.Join(root, name))
		return err != nil
	})
}

func write(path string, content []byte, mode os.FileMode) {
	must(0, os.MkdirAll(filepath.Dir(path), 0o755))
	must(0, os.WriteFile(path, content, mode))
}

// publish returns the URL of a new repository with those files, which is gone after the test.
func publish(t *testing.T, files []string) string {
	dir := t.TempDir()
	for _, name := range files {
		write(filepath.Join(dir, name), must(os.ReadFile(filepath.Join(root, name))), must(os.Stat(filepath.Join(root, name))).Mode())
	}
	run(t, dir, nil, "sh", "-c", "git init --quiet && git add --all && git -c user.name=test -c user.email=test@localhost -c gc.auto=0 commit --quiet --no-gpg-sign --message=test")
	return "file://" + dir
}

// readmeBlocks returns the fenced blocks of a language in the SDK's README.
func (k *sdk) readmeBlocks(language string) (blocks []string) {
	readme := must(os.ReadFile(filepath.Join(root, "sdk", k.folder, "README.md")))
	for _, block := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllSubmatch(readme, -1) {
		blocks = append(blocks, string(block[1]))
	}
	return blocks
}

// installed returns a folder in the user's cache, which drivers/install.sh fills whenever the sources have changed.
func (k *sdk) installed(t *testing.T) string {
	if k.shares != nil {
		return k.shares.installed(t)
	}
	k.once.Do(func() {
		paths := []string{"sdk/" + k.folder, "idl", "test/sdks/drivers/install.sh", "test/sdks/drivers/" + k.folder}
		if k.folder == "go" {
			paths = append(paths, "go.mod", "go.sum", "acl", "codec", "quota", "index")
		}
		files, digest := workingFiles(t, paths...), sha256.New()
		for _, name := range files {
			fmt.Fprintln(digest, name, sha256.Sum256(must(os.ReadFile(filepath.Join(root, name)))))
		}
		home := filepath.Join(must(os.UserCacheDir()), "sds", "sdk-"+k.folder)
		stamp := filepath.Join(home, fmt.Sprintf("installed-%x", digest.Sum(nil)[:8]))
		if _, err := os.Stat(stamp); err != nil {
			must(0, os.RemoveAll(home))
			must(0, os.CopyFS(home, os.DirFS(filepath.Join("drivers", k.folder))))
			write(filepath.Join(home, k.exampleFile), []byte(k.readmeBlocks(k.language)[0]), 0o644)
			run(t, home, nil, must(filepath.Abs("drivers/install.sh")), k.folder, publish(t, files))
			write(stamp, nil, 0o644)
		}
		k.home = home
	})
	if k.home == "" {
		t.Fatalf("%s could not be installed", k.name)
	}
	return k.home
}

// command returns one that outlives the test's context, so that it can end by itself.
func (k *sdk) command(t *testing.T, s *site, line string) *exec.Cmd {
	words := strings.Fields(line)
	cmd := exec.CommandContext(context.WithoutCancel(t.Context()), words[0], words[1:]...)
	if cmd.Dir, cmd.Env = k.installed(t), ownEnvironment(); k == browser {
		s.pages.Handle("/", http.FileServer(http.Dir(cmd.Dir)))
		cmd.Env = append(cmd.Env, "SDS_TEST_CHROMIUM="+must(exec.LookPath("chromium")), "SDS_TEST_PAGE="+s.page, "SDS_TEST_SPKI="+s.pin())
	}
	return cmd
}
