package cli

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"sds/codec"
	"sds/idl"
	"sds/internal/recordfile/recordtest"
	"sds/internal/specfile"
	sds "sds/sdk/go"
)

func TestExportThenImportLosesNothing(t *testing.T) {
	sh := withServer(t)
	client, err := sds.NewFromEnv()
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	definition, records := recordtest.Extremes()
	for _, name := range append([]string{"source"}, formats...) {
		if err := client.CreateTable(t.Context(), name, tableSpec(specfile.Spec{Definition: definition})); err != nil {
			t.Fatal(err)
		}
	}
	for _, r := range records {
		slices.SortFunc(r, func(a, b codec.Field) int { return strings.Compare(a.Name, b.Name) })
		if err := client.Table("source").Put(t.Context(), r); err != nil {
			t.Fatal(err)
		}
	}
	for _, format := range formats {
		path := filepath.Join(t.TempDir(), "all."+format)
		sh.ok("export source", path)
		sh.ok("import "+format, path)
		var got []codec.Record
		for r, err := range sds.ScanAs[codec.Record](t.Context(), client.Table(format), sds.Query{}) {
			if err != nil {
				t.Fatal(err)
			}
			got = append(got, r)
		}
		if !slices.EqualFunc(got, records, slices.Equal) {
			t.Errorf("%s:\n got %v\nwant %v", format, got, records)
		}
	}
}

func TestExportOfAPart(t *testing.T) {
	withOrders(t).prints("customer,id,item\nacme,1001,Anvil\nacme,1002,\"Rope, 30 m\"\n", "export orders - customer=acme --filter paid -a item --format csv")
}

func TestAFailedExportLeavesTheOldFile(t *testing.T) {
	sh := withOrders(t)
	path := sh.file("orders.csv", "old")
	restore := sh.intercept(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if r.URL.Path == idl.TABLE_SERVICE_PATH {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		server.ServeHTTP(w, r)
	})
	sh.fails("was not written", "export orders", path)
	content, _ := os.ReadFile(path)
	if entries, _ := os.ReadDir(filepath.Dir(path)); string(content) != "old" || len(entries) != 1 {
		t.Errorf("the file holds %q, and its folder %v", content, entries)
	}
	restore()
	sh.ok("export orders", path)
	if info, err := os.Stat(path); err != nil || info.Size() < 100 || info.Mode().Perm() != 0o600 {
		t.Errorf("the replaced file is %+v, %v", info, err)
	}
}
