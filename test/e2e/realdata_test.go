//go:build realdata

package e2e

import (
	"cmp"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"sds/test/process"
)

// plainRows reads a file with the standard library alone. Absent values are left out.
func plainRows(u process.Tester, path string) (rows []map[string]any) {
	content, err := os.ReadFile(path)
	u.Must(err)
	if filepath.Ext(path) == ".jsonl" {
		return jsonRows(u, string(content))
	}
	lines, err := csv.NewReader(strings.NewReader(strings.TrimPrefix(string(content), "\ufeff"))).ReadAll()
	u.Must(err)
	for _, line := range lines[1:] {
		row := map[string]any{}
		for i, name := range lines[0] {
			if row[name] = line[i]; line[i] == "" {
				delete(row, name)
			} else if number, err := strconv.ParseFloat(line[i], 64); err == nil && (name == "id" || strings.Contains("_khz_deg_ft", name[max(0, len(name)-3):])) {
				row[name] = number
			}
		}
		rows = append(rows, row)
	}
	return rows
}

func jsonRows(u process.Tester, lines string) (rows []map[string]any) {
	for line := range strings.Lines(lines) {
		var row map[string]any
		u.Must(json.Unmarshal([]byte(line), &row))
		for name, value := range row {
			if members, isSet := value.([]any); isSet {
				slices.SortFunc(members, func(a, b any) int { return cmp.Compare(a.(string), b.(string)) })
			} else if value == nil {
				delete(row, name)
			}
		}
		rows = append(rows, row)
	}
	return rows
}

func sameRows(t *testing.T, got, want []map[string]any) {
	t.Helper()
	sorted := func(rows []map[string]any) (lines []string) {
		for _, row := range rows {
			lines = append(lines, fmt.Sprintf("%#v", row))
		}
		return slices.Sorted(slices.Values(lines))
	}
	gotLines, wantLines := sorted(got), sorted(want)
	if len(got) != len(want) {
		t.Fatalf("got %d rows, want %d", len(got), len(want))
	}
	for i := range gotLines {
		if gotLines[i] != wantLines[i] {
			t.Fatalf("got  %s\nwant %s", gotLines[i], wantLines[i])
		}
	}
}

// load imports a file of $SDS_TEST_DATA as the table t. Its export, and that of a copy made through the other format, must equal the file.
func load(t *testing.T, file, otherFormat string, rows int) process.Tester {
	t.Parallel()
	u := process.NewTester(t)
	source, format := filepath.Join(os.Getenv("SDS_TEST_DATA"), file), filepath.Ext(file)
	want := plainRows(u, source)
	if len(want) != rows {
		t.Fatalf("%s has %d rows, want %d", source, len(want), rows)
	}
	u.Serve(emptyStore(t)...)
	for _, table := range []string{"t", "copy"} {
		u.SDS("table", "create", table, "--spec", "testdata/"+strings.TrimSuffix(file, format)+".yaml")
		u.SDS("import", table, source)
		exported := filepath.Join(t.TempDir(), table)
		u.SDS("export", table, exported+format)
		sameRows(t, plainRows(u, exported+format), want)
		source = exported + otherFormat
		u.SDS("export", table, source)
	}
	return u
}

// expectAnswer runs a command and compares the given attributes of its records.
func expectAnswer(u process.Tester, attributes, want string, args ...string) {
	u.Helper()
	var got []string
	for _, row := range jsonRows(u, u.SDS(append(args, "--output", "json")...)) {
		var cells []string
		for name := range strings.FieldsSeq(attributes) {
			cell, _ := json.Marshal(row[name])
			cells = append(cells, strings.Trim(string(cell), `"`))
		}
		got = append(got, strings.Join(cells, " "))
	}
	if strings.Join(got, ", ") != want {
		u.Errorf("%s: got %s\nwant %s", args, strings.Join(got, ", "), want)
	}
}

func TestRealDataNavaids(t *testing.T) {
	u := load(t, "navaids.csv", ".jsonl", 11008)
	expectAnswer(u, "name type frequency_khz elevation_ft dme_channel", "Chièvres VOR 113200 221 null", "get", "t", "iso_country=BE", "ident=CIV", "id=86810")
	expectAnswer(u, "ident", "AD, GF, GFV, KL, KT, KTV, OA, OP, OW, RC, TM, WB, WBV, WH, WHV", "scan", "t", "iso_country=NA")
	expectAnswer(u, "ident id type", "CRI 87031 VOR-DME, JFK 89475 VOR-DME", "scan", "t", "--filter", "associated_airport == 'KJFK'")
	expectAnswer(u, "count", "2861", "scan", "t", "--count", "--filter", "type == 'NDB' and elevation_ft notnull")
	for _, index := range everyKindOf(u, "by_elevation", "elevation_ft") {
		expectAnswer(u, "ident elevation_ft", "TRM -87, NJK -50, IPL -20, IIK 0, NUQ 0", "scan", "t", "--index", index, "iso_country=US", "--stop", "elevation_ft=0")
	}
}

func TestRealDataEarthquakes(t *testing.T) {
	u := load(t, "earthquakes.jsonl", ".csv", 1707)
	expectAnswer(u, "id time mag", "hv70030597 1517937779580 1.4, hv70030592 1517937417890 0.93, hv70030562 1517935358650 1.97", "scan", "t", "net=hv", "--limit", "3")
	expectAnswer(u, "count", "44", "scan", "t", "--count", "--filter", "type == 'earthquake' and mag < 0")
	for _, index := range everyKindOf(u, "by_product", "types") {
		var ids []string
		for _, row := range jsonRows(u, u.SDS("scan", "t", "--index", index, "net=us", "types=shakemap", "--output", "json")) {
			ids = append(ids, row["id"].(string))
		}
		slices.Sort(ids)
		const want = "us1000cdn0 us1000cdp4 us1000ce2h us1000ce9r us1000cfn6 us1000cfns us1000cfxn us1000cg26 us1000chhc us1000chl5 us2000crmu us2000crq6 us2000crtj"
		if got := strings.Join(ids, " "); got != want {
			t.Errorf("%s gives %s", index, got)
		}
	}
}

// everyKindOf backfills the other kinds beside an eager index that the import has kept, and returns their names.
func everyKindOf(u process.Tester, eager, key string) []string {
	for _, kind := range []string{"lazy", "immutable"} {
		u.SDS("index", "add", "t", kind, "--key", key, "--kind", kind)
	}
	u.SDS("index", "verify", "t")
	return []string{eager, "lazy", "immutable"}
}
