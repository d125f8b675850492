package cli

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"sds/idl"
	"sds/internal/importer"
	"sds/internal/servertest"
	sds "sds/sdk/go"
)

const notesSpec = "key: code\nattributes: {code: string, n: int32, a: string, b: string}"

func withNotes(t *testing.T) shell {
	sh := withServer(t)
	sh.piping(notesSpec).ok("table create notes --spec -")
	return sh
}

func TestCellsThatOnlyLookLikeNumbers(t *testing.T) {
	sh := withNotes(t)
	sh.prints("Imported 3 rows into notes.\n", "import notes", sh.file("codes.csv", "\ufeffcode\n00420\n420\n7e2\n"))
	sh.prints(`{"code":"00420"}`+"\n"+`{"code":"420"}`+"\n"+`{"code":"7e2"}`+"\n", "scan notes -o json")
}

func TestBadRowsAreNamedAndFailTheImport(t *testing.T) {
	sh := withNotes(t)
	path := sh.file("notes.csv", "code,n\na,1\nb,x\nc,3\n,4\n")
	sh.fails("2 good (this dry run wrote nothing), 2 bad", "import notes --dry-run", path)
	sh.prints("0\n", "scan notes --count")
	sh.fails("Rows from line 4 on may be missing", "import notes --max-bad-rows 1", path)
	sh.fails(strings.ReplaceAll(`@: line 3, column 2 (n): "x" is not a whole number, which the type int32 needs
@: line 5, column 1 (code): a key attribute needs a value
sds: @: of 4 rows read, 2 written, 2 bad
`, "@", path), "import notes", path)
	sh.prints("code\na\nc\n", "scan notes -a code")
	sh.fails("pass --format", "import notes -")
}

func TestFileFlags(t *testing.T) {
	sh := withNotes(t)
	sh.piping("code:n:memo\ncaf\xe9:1.200:x\n").ok("import notes - --format csv --separator : --decimal comma --encoding windows-1252 --ignore memo")
	sh.prints(`{"code":"café","n":1200}`+"\n", "scan notes -o json")
	sh.piping("code\ncaf\xe9\n").fails("is not UTF-8", "import notes - --format csv --encoding utf-8")
}

func TestRowsThatShareAKey(t *testing.T) {
	sh := withNotes(t)
	sh.piping("code\na\nb\na\n").fails("line 4 has the same key (code) as line 2", "import notes - --format csv")
	rows := []string{"code,n"}
	for i := range 3000 {
		rows = append(rows, fmt.Sprintf("k%d,%d", i%30, i))
	}
	sh = sh.piping(strings.Join(rows, "\n"))
	sh.fails("2970 rows overwrote an earlier row", "import notes - --format csv")
	sh.prints("Imported 3000 rows into notes. They make 30 records, because some share a key.\n", "import notes - --format csv --allow-repeated-keys")
	sh.prints("30\n", "scan notes --count --filter n>=2970")
}

func TestLargeRows(t *testing.T) {
	sh := withNotes(t)
	const largest = sds.MaxRequestBytes - 93 // what a put to this table has room for
	text := func(n int) string { return strings.Repeat("x", n) }
	file := "code,a,b,n\n0," + text(largest) + ",,\n1," + text(400_000) + "," + text(400_000) + ",1\n"
	for i := range 60 {
		file += fmt.Sprintf("k%02d,%s,,\n", i, text(26_150+i))
	}
	sh.piping(file).prints("Imported 62 rows into notes.\n", "import notes - --format csv --concurrency 1")
	sh.prints(file, "export notes - --format csv")
	sh.piping("code,a\n0,"+text(largest+1)).fails(`line 2, field "a": the value takes`, "import notes - --format csv")
}

func TestALostReplyIsAccountedFor(t *testing.T) {
	sh := withNotes(t)
	var batches atomic.Int32
	restore := sh.intercept(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if r.URL.Path == idl.TABLE_SERVICE_PATH && batches.Add(1) == 3 {
			server.ServeHTTP(httptest.NewRecorder(), r)
			panic(http.ErrAbortHandler)
		}
		server.ServeHTTP(w, r)
	})
	file := "code\n"
	for i := range 2000 {
		file += strconv.Itoa(i) + "\n"
	}
	stdout, stderr, status := sh.piping(file).run("import notes - --format csv --concurrency 1 -o json")
	var r importer.Report
	if err := json.Unmarshal([]byte(stdout), &r); err != nil || status == 0 || !strings.Contains(stderr, "200 written, 100 with an unknown outcome") {
		t.Fatalf("status %d, %s%s", status, stdout, stderr)
	}
	if r.MissingFrom != 202 || r.Unsent != r.Rows-300 || batches.Load() != 3 {
		t.Errorf("%+v after %d batches", r, batches.Load())
	}
	restore()
	sh.prints("300\n", "scan notes --count")
}

func TestAProposedSpecTakesItsFile(t *testing.T) {
	sh := withServer(t)
	const file = "Zip;Name;Area\n01234;Ash;2\n01234;Elm;2.5\n9;Ash;2\n"
	const spec = "key: [Zip, Name]\nattributes:\n  Zip: string\n  Name: string\n  Area: double\n"
	sh.piping(file).prints(spec, "import --propose - --format csv")
	sh.piping(spec).ok("table create places --spec -")
	sh.prints("Imported 3 rows into places.\n", "import places", sh.file("places.csv", file))
}

func TestColumnsBeyondAllAttributesAreLeftOutWithAWarning(t *testing.T) {
	sh := inParallel(t, servertest.Config(t))
	sh.ok("table create t --spec", sh.file("t.yaml", lampSpec))
	whole := sh.file("whole.csv", "sku,Remarks,price,note\n1,checked,2,\n")
	sh.fails(`no attribute "Remarks"`, "import t --strict", whole)
	sh.fails(`no attribute "Remarks"`, "import t", sh.file("part.csv", "sku,Remarks,price\n1,checked,2\n"))
	sh.shows(`warning: .* \["Remarks"\], so they are left out\nImported 1 row`, "import t", whole)
	sh.prints(`{"sku":1,"price":"2"}`+"\n", "scan t -o json")
}
