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
// The copy has one more index from its creation, given as a line of a spec.
func load(t *testing.T, file, otherFormat string, rows int, index string) process.Tester {
	t.Parallel()
	u := process.NewTester(t)
	source, format := filepath.Join(os.Getenv("SDS_TEST_DATA"), file), filepath.Ext(file)
	want := plainRows(u, source)
	if len(want) != rows {
		t.Fatalf("%s has %d rows, want %d", source, len(want), rows)
	}
	u.Serve(emptyStore(t)...)
	spec, err := os.ReadFile("testdata/" + strings.TrimSuffix(file, format) + ".yaml")
	u.Must(err)
	for _, table := range []string{"t", "copy"} {
		specFile := filepath.Join(t.TempDir(), "spec.yaml")
		u.Must(os.WriteFile(specFile, spec, 0o600))
		u.SDS("table", "create", table, "--spec", specFile)
		spec = append(spec, "  "+index+"\n"...) // the file ends with its indexes
		u.SDS("import", table, source)
		exported := filepath.Join(t.TempDir(), table)
		u.SDS("export", table, exported+format)
		sameRows(t, plainRows(u, exported+format), want)
		u.SDS("export", table, exported+".parquet")
		u.SDS("remove", table, "--all", "--yes")
		u.SDS("import", table, exported+".parquet")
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

// expectSQL wants one answer with push-down and without, and with it a plan that reads so many records.
func expectSQL(u process.Tester, plan string, read int64, columns, want, statement string) {
	u.Helper()
	expectAnswer(u, columns, want, "sql", statement)
	expectAnswer(u, columns, want, "sql", statement, "--no-push-down")
	output, err := u.User.Command("sql", "--stats", statement).CombinedOutput()
	if explained := u.SDS("sql", "EXPLAIN "+statement); err != nil || !strings.Contains(explained, plan) || !strings.Contains(string(output), fmt.Sprintf("from %d record", read)) {
		u.Errorf("%s is planned as\n%sand gives\n%s", statement, explained, output)
	}
}

func TestRealDataNavaids(t *testing.T) {
	u := load(t, "navaids.csv", ".jsonl", 11008, "by_airport: {kind: global, key: associated_airport}")
	expectAnswer(u, "name type frequency_khz elevation_ft dme_channel", "Chièvres VOR 113200 221 null", "get", "t", "iso_country=BE", "ident=CIV", "id=86810")
	expectAnswer(u, "ident", "AD, GF, GFV, KL, KT, KTV, OA, OP, OW, RC, TM, WB, WBV, WH, WHV", "scan", "t", "iso_country=NA")
	expectAnswer(u, "ident id type", "CRI 87031 VOR-DME, JFK 89475 VOR-DME", "scan", "t", "--filter", "associated_airport == 'KJFK'")
	expectAnswer(u, "count", "2861", "scan", "t", "--count", "--filter", "type == 'NDB' and elevation_ft notnull")
	for _, index := range everyKindOf(u, "by_elevation", "elevation_ft") {
		expectAnswer(u, "ident elevation_ft", "TRM -87, NJK -50, IPL -20, IIK 0, NUQ 0", "scan", "t", "--index", index, "iso_country=US", "--stop", "elevation_ft=0")
	}
	for _, table := range withGlobalIndex(u, "by_airport", "--key", "associated_airport") {
		expectAnswer(u, "ident id type", "CRI 87031 VOR-DME, JFK 89475 VOR-DME", "scan", table, "--index", "by_airport", "associated_airport=KJFK")
		expectAnswer(u, "count", strconv.Itoa(11008-3634), "scan", table, "--index", "by_airport", "--count")
	}
	expectSQL(u, "get t", 1, "name type frequency_khz elevation_ft dme_channel", "Chièvres VOR 113200 221 null", "SELECT * FROM t WHERE iso_country = 'BE' AND ident = 'CIV' AND id = 86810")
	expectSQL(u, "in order", 15, "ident", "AD, GF, GFV, KL, KT, KTV, OA, OP, OW, RC, TM, WB, WBV, WH, WHV", "SELECT ident FROM t WHERE iso_country = 'NA' ORDER BY ident, id")
	expectSQL(u, "index by_elevation", 5, "ident elevation_ft", "TRM -87, NJK -50, IPL -20, IIK 0, NUQ 0",
		"SELECT ident, elevation_ft FROM t WHERE iso_country = 'US' AND elevation_ft <= 0 ORDER BY elevation_ft, ident, id")
	expectSQL(u, "index by_airport", 2, "ident id type", "CRI 87031 VOR-DME, JFK 89475 VOR-DME", "SELECT ident, id, type FROM t WHERE associated_airport = 'KJFK' ORDER BY ident")
	expectSQL(u, "scan all", 11008, "type COUNT(*) COUNT(elevation_ft)", "DME 167 158, NDB 6609 2861, NDB-DME 137 137, TACAN 442 442, VOR 308 227, VOR-DME 2601 2596, VORTAC 744 744",
		"SELECT type, COUNT(*), COUNT(elevation_ft) FROM t GROUP BY type")
	dropAndRestore(u, "navaids.csv", []string{"by_elevation", "iso_country=US"}, []string{"lazy", "iso_country=US"}, []string{"by_airport"})
}

func TestRealDataEarthquakes(t *testing.T) {
	u := load(t, "earthquakes.jsonl", ".csv", 1707, "by_magnitude: {kind: global, group: type, hash: true, key: mag}")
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
	for _, table := range withGlobalIndex(u, "by_magnitude", "--key", "type,mag") {
		earthquakes := []string{"scan", table, "--index", "by_magnitude", "type=earthquake"}
		// Ties come in the order of the table's key, reversed here: the oldest first.
		expectAnswer(u, "id mag", "us1000chhc 6.4, us2000crmu 6.1, us1000cfn6 6.1, us1000cdn0 6, us1000ce9r 6",
			append(earthquakes, "--reverse", "--stop", "mag=6")...)
		var mags []float64
		for _, row := range jsonRows(u, u.SDS(append(earthquakes, "--stop", "mag=0", "--filter", "mag < 0", "--output", "json")...)) {
			mags = append(mags, row["mag"].(float64))
		}
		if len(mags) != 44 || mags[0] != -0.8 || mags[43] != -0.02 || !slices.IsSorted(mags) {
			t.Errorf("the negative magnitudes of %s are %v", table, mags)
		}
	}
	expectSQL(u, "in order", 16, "id time mag", "hv70030597 1517937779580 1.4, hv70030592 1517937417890 0.93, hv70030562 1517935358650 1.97",
		"SELECT id, time, mag FROM t WHERE net = 'hv' ORDER BY time DESC LIMIT 3")
	expectSQL(u, "index by_magnitude", 5, "id mag", "us1000chhc 6.4, us1000cfn6 6.1, us2000crmu 6.1, us1000cdn0 6, us1000ce9r 6",
		"SELECT id, mag FROM t WHERE type = 'earthquake' AND mag >= 6 ORDER BY mag DESC, id")
	expectSQL(u, "index by_magnitude", 56, "count(*) min(mag) max(mag)", "44 -0.8 -0.02", "SELECT count(*), min(mag), max(mag) FROM t WHERE type = 'earthquake' AND mag < 0")
	expectSQL(u, "index by_product", 13, "id", "us1000cdn0, us1000cdp4, us1000ce2h, us1000ce9r, us1000cfn6, us1000cfns, us1000cfxn, us1000cg26, us1000chhc, us1000chl5, us2000crmu, us2000crq6, us2000crtj",
		"SELECT id FROM t WHERE net = 'us' AND types MATCH 'shakemap' ORDER BY id")
	expectSQL(u, "scan all", 1707, "COUNT(*) COUNT(felt) SUM(felt)", "1707 127 2887", "SELECT COUNT(*), COUNT(felt), SUM(felt) FROM t")
	dropAndRestore(u, "earthquakes.jsonl", []string{"by_product", "net=us"}, []string{"lazy", "net=us"}, []string{"by_magnitude", "type=earthquake"})
}

// dropAndRestore wants t back with the file's records, its spec, and the same answers to scans, each an index and a prefix.
func dropAndRestore(u process.Tester, file string, scans ...[]string) {
	answers := func() []string {
		all := []string{u.SDS("table", "describe", "t")}
		for _, scan := range scans {
			all = append(all, u.SDS(append([]string{"scan", "t", "--output", "json", "--index"}, scan...)...))
		}
		return all
	}
	before := answers()
	u.SDS("table", "drop", "t", "--yes")
	if _, err := u.User.Run("scan", "t", "--count"); err == nil {
		u.Fatal("the dropped table can be read")
	}
	u.SDS("table", "undelete", "t")

	exported := filepath.Join(u.TempDir(), file)
	u.SDS("export", "t", exported)
	sameRows(u.T, plainRows(u, exported), plainRows(u, filepath.Join(os.Getenv("SDS_TEST_DATA"), file)))
	for i, after := range answers() {
		if after == "" || after != before[i] {
			u.Errorf("answer %d is\n%.500s\nand was\n%.500s", i, after, before[i])
		}
	}
	u.SDS("index", "verify", "t")
}

// withGlobalIndex adds to t online the index that the copy has had from its creation, and returns both tables.
func withGlobalIndex(u process.Tester, name string, flags ...string) []string {
	u.SDS(append([]string{"index", "add", "t", name, "--kind", "global"}, flags...)...)
	tables := []string{"t", "copy"}
	for _, table := range tables {
		u.SDS("index", "verify", table, name)
	}
	return tables
}

// everyKindOf backfills the other kinds beside an eager index that the import has kept, and returns their names.
func everyKindOf(u process.Tester, eager, key string) []string {
	for _, kind := range []string{"lazy", "immutable"} {
		u.SDS("index", "add", "t", kind, "--key", key, "--kind", kind)
	}
	u.SDS("index", "verify", "t")
	return []string{eager, "lazy", "immutable"}
}
