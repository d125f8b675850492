package recordfile

import (
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"sds/codec"
	"sds/internal/recordfile/recordtest"
)

func written(t *testing.T, format Format, d codec.Definition, records []codec.Record) *bytes.Buffer {
	t.Helper()
	var columns []string
	for _, a := range d.Attributes {
		columns = append(columns, a.Name)
	}
	var file bytes.Buffer
	w := NewWriter(&file, format, columns)
	for _, r := range records {
		if err := w.Write(r); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Flush(); err != nil {
		t.Fatal(err)
	}
	return &file
}

func checkRoundTrip(t *testing.T, d codec.Definition, records []codec.Record) {
	t.Helper()
	for _, format := range []Format{CSV, TSV, JSONLines} {
		r, err := NewReader(written(t, format, d, records), mustSchema(t, d), Options{Format: format})
		if err != nil {
			t.Fatalf("%s: %v", format, err)
		}
		for _, want := range records {
			if got, err := r.Next(); err != nil || !slices.Equal(got.Record, want) {
				t.Fatalf("%s: %v\n got %v\nwant %v", format, err, got.Record, want)
			}
		}
		if _, err := r.Next(); !errors.Is(err, io.EOF) {
			t.Fatalf("%s: after the last record: %v", format, err)
		}
	}
}

func TestExtremesSurvive(t *testing.T) {
	d, records := recordtest.Extremes()
	checkRoundTrip(t, d, records)
}

func TestNoCellIsAFormula(t *testing.T) {
	d, records := recordtest.Extremes()
	d.Attributes = append(d.Attributes, codec.Attribute{Name: "=name", Type: codec.TypeBool})
	rows, err := csv.NewReader(written(t, CSV, d, records)).ReadAll()
	if err != nil || len(rows) != len(records)+1 {
		t.Fatalf("another reader found %d rows: %v", len(rows), err)
	}
	for _, cell := range slices.Concat(rows...) {
		if strings.IndexAny(strings.TrimLeft(cell, " "), "=+-@＝\t\r") == 0 && !canonicalNumber.MatchString(cell) {
			t.Errorf("a spreadsheet would run %q", cell)
		}
	}
}

func FuzzStringsSurvive(f *testing.F) {
	for _, seed := range []string{"", " ", "' =", "a;b", "\ufeff", "\r", `"`, "-x"} {
		f.Add("name", seed)
		f.Add(seed, seed)
	}
	f.Fuzz(func(t *testing.T, name, text string) {
		d := codec.Definition{Attributes: []codec.Attribute{{Name: name, Type: codec.TypeString}}, Primary: []codec.KeyPart{{Attribute: name}}}
		record := codec.Record{{Name: name, Value: codec.StringValue(text)}}
		if schema, err := codec.NewSchema(d); err == nil {
			if _, err := schema.RowKey(record); err == nil {
				checkRoundTrip(t, d, []codec.Record{record, record})
			}
		}
	})
}
