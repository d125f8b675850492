//go:build exchange

package exchange

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"sds/codec"
	"sds/internal/recordfile/recordtest"
	"sds/internal/valuetext"
	sds "sds/sdk/go"
)

var environment = sync.OnceValue(func() string {
	venv := filepath.Join(must(os.UserCacheDir()), "sds", "exchange-venv")
	for _, cmd := range []*exec.Cmd{exec.Command("python3", "-m", "venv", venv), exec.Command(venv+"/bin/pip", "install", "--quiet", "-r", "python/requirements.txt")} {
		if output, err := cmd.CombinedOutput(); err != nil {
			panic(fmt.Sprintf("installing DuckDB and Spark: %v\n%s", err, output))
		}
	}
	return venv
})

func (s *site) python(script string, args ...string) string {
	cmd := exec.Command(environment()+"/bin/python", append([]string{must(filepath.Abs(script))}, args...)...)
	cmd.Dir, cmd.Env = s.TempDir(), append(os.Environ(), "SPARK_LOCAL_IP=127.0.0.1", "PYSPARK_PYTHON="+cmd.Path, "PYSPARK_SUBMIT_ARGS=--conf spark.ui.enabled=false pyspark-shell")
	return s.output(cmd)
}

var engineTypes = map[string]map[string]string{
	"duckdb": {"bool": "BOOLEAN", "int8": "TINYINT", "int64": "BIGINT", "float": "FLOAT", "string": "VARCHAR", "rawbinary": "BLOB", "int16_set": "SMALLINT[]"},
	"spark":  {"bool": "boolean", "int8": "tinyint", "int64": "bigint", "float": "float", "string": "string", "rawbinary": "binary", "int16_set": "array<smallint>"},
}

func TestDuckDBAndSparkAgreeWithSDS(t *testing.T) {
	s, lake := start(t, false), t.TempDir()
	definition, records := recordtest.Extremes()
	spec := sds.TableSpec{Attributes: map[string]codec.Type{"g": codec.TypeInt32}, Group: []codec.KeyPart{{Attribute: "g"}}, Hashed: true, PreSplits: 4, Primary: definition.Primary}
	for _, a := range definition.Attributes {
		spec.Attributes[a.Name] = a.Type
	}
	s.Must(s.client.CreateTable(t.Context(), "t", spec))
	for i, r := range records {
		s.Must(s.client.Table("t").Put(t.Context(), append(r, codec.Field{Name: "g", Value: codec.Int32Value(int32(i))})))
	}
	s.SDS("export", "t", lake+"/first/")
	s.SDS("table", "alter", "t", "--add", "later=string")
	s.SDS("put", "t", "g=-1", "id=-1", "later=yes")
	s.SDS("export", "t", lake+"/second/", "g=-1")
	spec.Attributes["later"] = codec.TypeString
	want := s.SDS("scan", "t", "-o", "json")

	for engine, wantTypes := range engineTypes {
		copied, foreign := t.TempDir()+"/copy.parquet", t.TempDir()+"/foreign.parquet"
		printed := lines(s.python("python/engines.py", engine, lake, copied, foreign))
		var types map[string]string
		s.Must(json.Unmarshal([]byte(printed[0]), &types))
		for name, want := range wantTypes {
			if types[name] != want {
				t.Errorf("%s takes a %s for %s", engine, name, types[name])
			}
		}
		if err := differ(s.typed(spec, printed[1:]), s.typed(spec, lines(want))); err != nil {
			t.Errorf("%s: %v", engine, err)
		}

		s.Must(s.client.CreateTable(t.Context(), engine, spec))
		s.SDS("import", engine, copied)
		s.Must(differ(lines(s.SDS("scan", engine, "-o", "json")), lines(want)))
		s.SDS("table", "create", engine+"_own", "--spec", s.file("own.yaml", s.SDS("import", "--propose", foreign)))
		s.SDS("import", engine+"_own", foreign)
		s.Must(differ(lines(s.SDS("scan", engine+"_own", "-o", "json")),
			[]string{`{"id":1,"amount":"-12345678901234567890.120","day":"2025-03-01","instant":"2025-03-01T08:30:00.123456Z","price":"-12.50"}`}))
	}
}

// typed writes rows of JSON again, with each value read as its attribute's type.
func (s *site) typed(spec sds.TableSpec, rows []string) (texts []string) {
	for _, row := range rows {
		var fields map[string]json.RawMessage
		s.Must(json.Unmarshal([]byte(row), &fields))
		values := map[string]string{}
		for name, raw := range fields {
			values[name] = valuetext.Format(must(valuetext.ParseJSON(spec.Attributes[name], raw, valuetext.Plain)))
		}
		texts = append(texts, fmt.Sprintf("%q", values))
	}
	return texts
}

func TestTheSparkExample(t *testing.T) {
	s, folder := start(t, false), t.TempDir()
	s.SDS("table", "create", "orders", "--spec", "../../examples/orders.yaml")
	s.SDS("import", "orders", "../../examples/orders.csv")
	s.SDS("export", "orders", folder)
	want := s.SDS("sql", "-o", "json", "SELECT customer, count(*) AS orders, sum(quantity) AS items FROM orders GROUP BY customer ORDER BY customer")
	if got := s.python("../../examples/spark/totals.py", folder); got != want || strings.Count(got, "\n") < 3 {
		t.Errorf("Spark gives\n%sand SDS\n%s", got, want)
	}
}
