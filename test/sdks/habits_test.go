//go:build sdks

package sdks

import (
	"strings"
	"testing"
)

// The scenarios cannot say what only one language can do.
func TestHabitsOfOneLanguage(t *testing.T) {
	outputs := map[string]string{"python": "[1, 2]\n", "node": "[]\nUntrustedError\n", "php": "[\"put\"]\n"}
	for _, k := range all {
		if want, has := outputs[k.name]; has {
			s := startSite(t)
			cmd := k.command(t, s, strings.Replace(k.example, "example", "habits", 1))
			cmd.Env, cmd.Stderr = append(cmd.Env, s.environment()...), t.Output()
			if got, err := cmd.Output(); string(got) != want || err != nil {
				t.Errorf("%s printed %q and ended with %v; want %q", k.name, got, err, want)
			}
		}
	}
}
