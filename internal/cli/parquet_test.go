package cli

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"sds/internal/recordfile"
	"sds/internal/recordfile/recordtest"
	"sds/internal/servertest"
	"sds/internal/specfile"
)

func TestParquetKeepsEveryValue(t *testing.T) {
	sh := inParallel(t, servertest.Config(t))
	definition, records := recordtest.Extremes()
	var spec, lines strings.Builder
	var names []string
	for _, a := range definition.Attributes {
		names = append(names, a.Name)
	}
	w := recordfile.NewWriter(&lines, recordfile.JSONLines, names)
	for _, r := range records {
		_ = w.Write(r) // Flush has the error too
	}
	if err := errors.Join(w.Flush(), specfile.Write(&spec, specfile.Spec{Definition: definition})); err != nil {
		t.Fatal(err)
	}
	sh.ok("table create t --spec", sh.file("t.yaml", spec.String()))
	sh.ok("import t", sh.file("t.jsonl", lines.String()))
	for i, target := range []string{"t.parquet", "folder/"} {
		path, copied := t.TempDir()+"/"+target, fmt.Sprint("copy", i)
		sh.ok("export t", path)
		sh.ok("table create --spec", sh.file("copy.yaml", sh.ok("import --propose", path)), copied)
		sh.ok("import", copied, path)
		sh.prints(sh.ok("scan t -o json"), "scan -o json", copied)
	}
}

const splitSpec = "group: [g]\nhash: true\npresplits: 4\nkey: [id]\nattributes: {g: int32, id: int32, n: int32}\n"

func splitRows(rows, n int) string {
	var lines strings.Builder
	for i := range rows {
		fmt.Fprintf(&lines, `{"g":%d,"id":%d,"n":%d}`+"\n", i%50, i, n)
	}
	return lines.String()
}

func TestAParquetExportIsOfOneMoment(t *testing.T) {
	sh := withServer(t)
	for i, setting := range []string{"", "transactional: true\n"} {
		name, folder := fmt.Sprint("t", i), t.TempDir()
		sh.ok("table create --spec", sh.file("t.yaml", splitSpec+setting), name)
		sh.ok("table create --spec", sh.file("t.yaml", splitSpec), name+"copy")
		sh.ok("import", name, sh.file("t.jsonl", splitRows(300, 1)))
		var changing sync.Once
		restore := sh.intercept(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
			if r.URL.Query().Get("type") == "scan" {
				changing.Do(func() { sh.ok("import", name, sh.file("t.jsonl", splitRows(400, 2))) })
			}
			server.ServeHTTP(w, r)
		})
		sh.shows("Exported 300 rows", "export", name, folder)
		restore()
		if files, _ := filepath.Glob(folder + "/*"); len(files) != 5 || filepath.Base(files[0]) != "_SUCCESS" {
			t.Errorf("the export is %q", files)
		}
		sh.ok("import", name+"copy", folder)
		sh.prints("300\n", "scan --count --filter n==1", name+"copy")
		sh.fails("is not empty", "export", name, folder)
		for range 5 { // more than a table can have open views
			sh.shows("Exported 8 rows", "export", name, t.TempDir(), "g=7", "--attributes", "n")
		}
	}
}

func TestAFailedParquetExportLeavesNothing(t *testing.T) {
	sh, folder := withServer(t), t.TempDir()
	sh.ok("table create t --spec", sh.file("t.yaml", splitSpec))
	var scans atomic.Int64
	sh.intercept(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if r.URL.Query().Get("type") == "scan" && scans.Add(1) > 100 {
			http.Error(w, "no", http.StatusUnauthorized)
			return
		}
		server.ServeHTTP(w, r)
	})
	sh.fails("was not written", "export t --concurrency 1", folder+"/out/")
	if files, _ := filepath.Glob(folder + "/out/*"); len(files) > 0 {
		t.Errorf("it has left %q", files)
	}
	sh.fails("has not finished", "import t", filepath.Dir(sh.file("_UNFINISHED", "")))
}

func TestExportsOfSeveralVersionsAreImportedTogether(t *testing.T) {
	sh, lake := inParallel(t, servertest.Config(t)), t.TempDir()
	sh.ok("table create t --spec", sh.file("t.yaml", splitSpec))
	sh.ok("put t g=1 id=1 n=1")
	sh.ok("export t", lake+"/1/")
	sh.ok("table alter t --add note=string --drop n --yes")
	sh.ok("put t g=2 id=2 note=new")
	sh.ok("export t", lake+"/2/", "g=2")
	sh.fails(`1/part-00000-00000.parquet: the table has no attribute "n"`, "import t", lake)
	sh.shows("Imported 2 rows", "import t --ignore n", lake)
	sh.ok("table create both --spec", sh.file("both.yaml", sh.ok("import --propose", lake)))
	sh.ok("import both", lake)
	sh.prints(`{"id":1,"g":1,"n":1}`+"\n"+`{"id":2,"g":2,"note":"new"}`+"\n", "scan both -o json")
}

func TestParquetOfOtherPrograms(t *testing.T) {
	type row struct {
		ID     uint32    `parquet:"Order ID"`
		Big    uint64    `parquet:"big"`
		Price  int64     `parquet:"price,decimal(2:18)"`
		Day    int32     `parquet:"day,date"`
		At     time.Time `parquet:"at,timestamp(microsecond)"`
		Nested struct{ A, B int }
		List   []int32 `parquet:"list,list"`
		Note   *string `parquet:"note,optional"`
	}
	sh, path := inParallel(t, servertest.Config(t)), filepath.Join(t.TempDir(), "theirs.parquet")
	if err := parquet.WriteFile(path, []row{
		{ID: 1<<32 - 1, Big: 1<<64 - 1, Price: -1250, Day: 20148, At: time.UnixMicro(1740817800123456), List: []int32{2, 1, 2}},
		{ID: 1, Price: 5, At: time.UnixMilli(5), Note: new("é")},
	}); err != nil {
		t.Fatal(err)
	}
	sh.fails(`column "Nested" is nested`, "import --propose", path)
	sh.ok("table create t --spec", sh.file("t.yaml", sh.ok("import --propose --ignore nested", path)))
	sh.ok("import t --ignore nested", path)
	sh.prints(`{"Order ID":1,"at":"1970-01-01T00:00:00.005Z","big":"0","day":"1970-01-01","list":"[]","note":"é","price":"0.05"}`+"\n"+
		`{"Order ID":4294967295,"at":"2025-03-01T08:30:00.123456Z","big":"18446744073709551615","day":"2025-03-01","list":"[2,1,2]","price":"-12.50"}`+"\n", "scan t -o json")
	sh.ok("table create typed --spec", sh.file("t.yaml", "key: [order_id]\nattributes: {order_id: int64, big: string, price: double, day: int64, at: int64, list: int8_set, note: binary}\n"))
	sh.fails(`line 1, field "at": 1740817800123456 is finer than 1ms`, "import typed --ignore nested", path)
	sh.prints(`{"order_id":1,"at":5,"big":"0","day":0,"list":[],"note":"w6k=","price":0.05}`+"\n", "scan typed -o json")

	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	sh.fails("cannot be read as Parquet", "import t", sh.file("cut.parquet", string(content[:len(content)/2])))
}

// The library cannot write such a column, so the test puts the annotation into the footer itself.
func TestHalfFloatsAreNotTakenForBytes(t *testing.T) {
	type row struct {
		ID   int32
		Half [2]byte
	}
	var plain bytes.Buffer
	if err := parquet.Write(&plain, []row{{1, [2]byte{0, 0x3c}}}); err != nil {
		t.Fatal(err)
	}
	content := plain.Bytes()
	file, err := parquet.OpenFile(bytes.NewReader(content), int64(len(content)))
	if err != nil {
		t.Fatal(err)
	}
	file.Metadata().Schema[2].LogicalType.Value = &format.Float16Type{}
	footer, err := thrift.Marshal(new(thrift.CompactProtocol), file.Metadata())
	if err != nil {
		t.Fatal(err)
	}
	pages := content[:len(content)-8-int(binary.LittleEndian.Uint32(content[len(content)-8:]))]
	annotated := binary.LittleEndian.AppendUint32(append(pages, footer...), uint32(len(footer)))
	sh := inParallel(t, servertest.Config(t))
	sh.fails(`column "Half"`, "import --propose", sh.file("half.parquet", string(annotated)+"PAR1"))
}
