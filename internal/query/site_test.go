package query_test

import (
	"errors"
	"strings"
	"testing"

	"sds/codec"
	"sds/internal/servertest"
	"sds/internal/valuetext"
	sds "sds/sdk/go"
	"sds/server"
)

// site is a real server and its operator.
type site struct {
	*testing.T
	*sds.Client
}

func start(t *testing.T, limits server.SQL) site {
	t.Parallel()
	config := servertest.Config(t)
	config.SQL = limits
	s := servertest.StartWith(t, config)
	client, err := sds.New(sds.Config{Endpoint: s.URL, KeyID: s.Key.ID, Secret: s.Key.Secret})
	site{T: t}.must(err)
	t.Cleanup(client.Close)
	return site{t, client}
}

func (s site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

// parts reads "a -b" as a, and b descending.
func parts(names string) (key []codec.KeyPart) {
	for name := range strings.FieldsSeq(names) {
		key = append(key, codec.KeyPart{Attribute: strings.TrimPrefix(name, "-"), Descending: name[0] == '-'})
	}
	return key
}

func (s site) fill(name string, spec sds.TableSpec, rows int, row func(int) any) {
	s.must(s.CreateTable(s.Context(), name, spec))
	for i := 0; i < rows; i += sds.MaxBatchOps {
		var ops []sds.Op
		for n := i; n < min(i+sds.MaxBatchOps, rows); n++ {
			ops = append(ops, sds.PutOp(row(n)))
		}
		_, err := s.Table(name).Batch(s.Context(), ops...)
		s.must(err)
	}
}

// ask returns each row as its values in JSON.
func (s site) ask(q sds.SQL) (lines []string, read int64, err error) {
	answer, err := sds.SQLAs[codec.Record](s.Context(), s.Client, q)
	for _, row := range answer.Rows {
		var cells []string
		for _, name := range answer.Columns {
			cells = append(cells, string(valuetext.AppendJSON(nil, row.Get(name))))
		}
		lines = append(lines, strings.Join(cells, " "))
	}
	return lines, answer.RecordsRead, err
}

func (s site) answers(statement, want string) (read int64) {
	s.Helper()
	lines, read, err := s.ask(sds.SQL{Statement: statement})
	if got := strings.Join(lines, "; "); got != want || err != nil {
		s.Errorf("%s\ngives %s %v\nwant  %s", statement, got, err, want)
	}
	return read
}

func (s site) refuses(statement string, kind error, cause string) {
	s.Helper()
	if _, _, err := s.ask(sds.SQL{Statement: statement}); !errors.Is(err, kind) || !strings.Contains(err.Error(), cause) {
		s.Errorf("%.200s\ngives %v\nwant  %v: %s", statement, err, kind, cause)
	}
}
