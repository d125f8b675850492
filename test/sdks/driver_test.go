//go:build sdks

package sdks

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"sds/internal/daemon"
)

// driver is a running program that uses one SDK.
type driver struct {
	t     *testing.T
	sdk   *sdk
	site  *site
	proxy *proxy
	pid   int
	in    *json.Encoder
	out   *json.Decoder
	// table is that of the steps which name none.
	table string
	saved object
	// heap is the most that a page has kept alive, if the driver says so.
	heap float64
}

// start connects a driver to the site, through a proxy unless that is nil.
func (k *sdk) start(t *testing.T, s *site, through *proxy) *driver {
	cmd := k.command(t, s, k.driver)
	d := &driver{t: t, sdk: k, site: s, proxy: through, saved: object{}}
	in := must(cmd.StdinPipe())
	d.in, d.out, cmd.Stderr = json.NewEncoder(in), json.NewDecoder(must(cmd.StdoutPipe())), t.Output()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = in.Close() // Wait says how the driver took it
		if err := cmd.Wait(); err != nil {
			t.Errorf("the driver of %s ended with %v", k.name, err)
		}
	})
	d.pid = cmd.Process.Pid
	d.run(object{"do": "connect"})
	return d
}

// complete gives a step what its scenario cannot know.
func (d *driver) complete(step object) object {
	step = withSaved(step, d.saved).(object)
	whole := object{"table": d.table}
	if step["do"] == "connect" {
		whole = object{
			"endpoint": d.site.URL, "key_id": d.site.Key.ID, "secret": d.site.Key.Secret, "ca_file": d.site.ca.CertFile,
			"timeout_ms": integer(60_000), "max_attempts": integer(20),
		}
		if d.proxy != nil {
			whole["endpoint"] = d.proxy.url
		}
	}
	switch maps.Copy(whole, step); whole["endpoint"] {
	case "impostor":
		whole["endpoint"] = impostor(d.t)
	case "nobody":
		whole["endpoint"] = "https://" + daemon.Loopback(must(daemon.FreePort()))
	}
	if place, named := step["place"].(string); named {
		whole["place"] = filepath.Join(filepath.Dir(d.site.ca.CertFile), place)
	}
	return whole
}

var errorSuffix = regexp.MustCompile(`(Error|Exception)$`)

func (d *driver) run(step object) {
	d.t.Helper()
	only, _ := step["only"].([]any)
	except, _ := step["except"].([]any)
	if name := any(d.sdk.name); only != nil && !slices.Contains(only, name) || slices.Contains(except, name) {
		return
	}
	step = d.complete(step)
	if d.proxy != nil {
		mishaps, _ := step["mishaps"].([]any)
		d.proxy.play(mishaps)
	}
	var answer struct {
		Result         any
		Error, Message string
		Heap           float64
	}
	sent := maps.Clone(step)
	delete(sent, "want")
	if err := cmp.Or(d.in.Encode(sent), d.out.Decode(&answer)); err != nil {
		d.t.Fatalf("%s: the driver gave %v at %s", d.sdk.name, err, show(step))
	}
	want, wanted := step["want"]
	fails, _ := step["fails"].(string)
	says, _ := step["says"].(string)
	if errorSuffix.ReplaceAllString(answer.Error, "") != fails || (answer.Message != "") != (fails != "") || !strings.Contains(answer.Message, says) ||
		strings.Contains(answer.Message, d.site.Key.Secret) || wanted && !matches(want, answer.Result) {
		d.t.Fatalf("%s: the step\n%s\ngave\n%s", d.sdk.name, show(step), show(answer))
	}
	if result, isMap := answer.Result.(object); isMap {
		maps.Copy(d.saved, result)
	}
	if d.heap = answer.Heap; d.proxy != nil {
		requests, connections := d.proxy.play(nil)
		if step["requests"] != nil && count(step["requests"]) != requests || step["connections"] != nil && count(step["connections"]) < connections {
			d.t.Fatalf("%s: the step\n%s\nmade %d requests and %d connections", d.sdk.name, show(step), requests, connections)
		}
	}
}

func (d *driver) runAll(steps any) {
	d.t.Helper()
	for _, step := range steps.([]any) {
		d.run(step.(object))
	}
}

func count(tagged any) int { return must(strconv.Atoi(tagged.(object)["$int"].(string))) }

func show(value any) string { return fmt.Sprintf("%.3000s", must(json.Marshal(value))) }

var highWaterMark = regexp.MustCompile(`VmHWM:\s+(\d+) kB`)

// peakMB is the most memory that the SDK has needed so far.
func (d *driver) peakMB() float64 {
	if d.sdk == browser {
		return d.heap / (1 << 20)
	}
	status := must(os.ReadFile(fmt.Sprintf("/proc/%d/status", d.pid)))
	return must(strconv.ParseFloat(string(highWaterMark.FindSubmatch(status)[1]), 64)) / 1024
}
