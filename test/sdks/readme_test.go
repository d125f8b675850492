//go:build sdks

package sdks

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"sds/codec"
	"sds/internal/daemon"
	"sds/internal/localidp"
	sds "sds/sdk/go"
)

func (k *sdk) checkExample(t *testing.T, s *site, output string, env ...string) {
	cmd := k.command(t, s, k.example)
	cmd.Env, cmd.Stderr = append(cmd.Env, env...), t.Output()
	if got, err := cmd.Output(); string(got) != output || err != nil {
		t.Errorf("the example printed %q and ended with %v; the README promises %q", got, err, output)
	}
}

func TestReadmeExamples(t *testing.T) {
	forEach(t, func(t *testing.T, k *sdk) {
		outputs, s := k.readmeBlocks("text"), startSite(t)
		if k == browser {
			token := s.setUpNotes(t)
			s.pages.HandleFunc("/example.mjs", func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Content-Type", "text/javascript")
				fmt.Fprintf(w, "const [endpoint, idToken] = [%q, %q];\n%s", s.URL, token("ann"), k.readmeBlocks("javascript")[0])
			})
			k.checkExample(t, s, outputs[1])
			return
		}
		k.checkExample(t, s, outputs[0], s.environment()...)

		s, home := startSite(t), t.TempDir()
		profile := object{"endpoint": s.URL, "key_id": s.Key.ID, "secret": s.Key.Secret, "ca_file": s.ca.CertFile}
		write(filepath.Join(home, "sds", "profiles.json"), must(json.Marshal(object{"default": object{}, "work": profile})), 0o600)
		k.checkExample(t, s, outputs[0], "XDG_CONFIG_HOME="+home, "SDS_PROFILE=work")

		keyless := k.command(t, s, k.example)
		keyless.Env = append(keyless.Env, "XDG_CONFIG_HOME="+t.TempDir())
		if output, err := keyless.CombinedOutput(); err == nil || !strings.Contains(string(output), "set SDS_KEY_ID and SDS_SECRET") {
			t.Errorf("without a key, the example printed %s and ended with %v", output, err)
		}
	})
}

// setUpNotes makes the app acme/notes, whose users may use their own notes, and returns a source of their ID tokens.
func (s *site) setUpNotes(t *testing.T) func(user string) string {
	provider, ctx := must(localidp.Start(0)), t.Context()
	t.Cleanup(func() { must(0, provider.Close()) })
	must(s.direct.Accounts().CreateOrg(ctx, "acme", sds.Quota{}))
	must(s.direct.Accounts().CreateApp(ctx, "acme", "notes", sds.AppSettings{Issuer: new(provider.Issuer()), Audience: new("notes")}))
	must(0, s.direct.CreateTable(ctx, "acme/notes", sds.TableSpec{
		Attributes: map[string]codec.Type{"owner": codec.TypeString, "id": codec.TypeInt64, "text": codec.TypeString},
		Group:      []codec.KeyPart{{Attribute: "owner"}}, Primary: []codec.KeyPart{{Attribute: "id"}},
		Grants: &sds.Grants{Confine: true, Apps: map[string][]sds.Permission{"notes": {sds.PermOwnRead, sds.PermOwnWrite}}},
	}))
	return func(user string) string { return provider.Token(user, "notes") }
}

func TestAPageIsConfinedToItsUser(t *testing.T) {
	s := startSite(t)
	token := s.setUpNotes(t)
	d := browser.start(t, s, nil)
	d.table, d.saved = "notes", object{"ann": token("ann"), "bob": token("bob")}
	d.runAll(load("scenarios/signin.yaml")["in_a_browser"])
}

func TestAPageOfAnotherOriginIsRefused(t *testing.T) {
	s := startSite(t)
	elsewhere := httptest.NewServer(s.pages)
	t.Cleanup(elsewhere.Close)
	s.page = elsewhere.URL
	d := browser.start(t, s, nil)
	d.run(parse(`{do: connect, max_attempts: 1}`))
	d.run(parse(`{do: list, fails: Unavailable, says: --cors-origins}`))
}

func TestTheCommandInstallsFromAGitURL(t *testing.T) {
	home := t.TempDir()
	run(t, home, nil, "git", "clone", "--quiet", publish(t, workingFiles(t)), "clone")
	run(t, filepath.Join(home, "clone"), []string{"GOBIN=" + home}, "go", "install", "./cmd/sds")
	must(0, os.Rename(filepath.Join(home, "clone", "examples"), filepath.Join(home, "examples")))
	must(0, os.RemoveAll(filepath.Join(home, "clone")))

	binary, profiles := filepath.Join(home, "sds"), filepath.Join(home, "profiles.json")
	env := []string{"SDS_PROFILE_FILE=" + profiles}
	address := daemon.Loopback(must(daemon.FreePort()))
	serve := exec.CommandContext(t.Context(), binary, "serve", "--listen", address)
	serve.Dir, serve.Env = home, append(ownEnvironment(), env...)
	must(0, serve.Start())
	t.Cleanup(func() { _ = serve.Wait() }) // the context has killed it
	for began := time.Now(); ; time.Sleep(50 * time.Millisecond) {
		if _, err := os.Stat(profiles); err == nil || time.Since(began) > time.Minute {
			break
		}
	}
	run(t, home, env, binary, "table", "create", "orders", "--spec", "examples/orders.yaml")
	run(t, home, env, binary, "import", "orders", "examples/orders.csv")
	if found := run(t, home, env, binary, "get", "orders", "customer=acme", "id=1001"); !strings.Contains(found, "Anvil") {
		t.Errorf("the order is %s", found)
	}
}
