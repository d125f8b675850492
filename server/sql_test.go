package server_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"sds/acl"
	"sds/idl"
)

func TestSQLInJSON(t *testing.T) {
	s, _, table := startWithParcels(t)
	must(table.Put(t.Context(), &idl.PutRequest{TableName: parcels, Record: parcel("a", 1, 1<<53+1)}))
	for body, want := range map[string]string{
		`{"statement": "SELECT n, label, :b AS b FROM parcels WHERE n = :n", "parameters": {"n": 9007199254740993, "b": true}}`: `{"columns":["n","label","b"],"rows":[{"n":9007199254740993,"label":null,"b":1}],"records_read":1}`,
		`{"statement": "SELECT 1 AS x WHERE 0"}`: `{"columns":["x"],"rows":[],"records_read":0}`,
		`{"statement": "DROP TABLE parcels"}`:    `{"code":22,"message":"only SELECT`,
		`{"query": "SELECT 1"}`:                  `unknown field`,
	} {
		r := must(http.NewRequest(http.MethodPost, s.URL+"/v1/sql", strings.NewReader(body)))
		acl.Sign(r, []byte(body), s.Key, time.Now())
		if got := must(send(r)); !strings.Contains(string(got.body), want) {
			t.Errorf("%s gives %s", body, got.body)
		}
	}
}
