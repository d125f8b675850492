package recordfile

import (
	"errors"
	"io"
	"strings"
	"testing"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"sds/codec"
	"sds/internal/valuetext"
)

func mustSchema(t testing.TB, d codec.Definition) *codec.Schema {
	t.Helper()
	s, err := codec.NewSchema(d)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

var products = codec.Definition{
	Attributes: []codec.Attribute{{Name: "code", Type: codec.TypeString}, {Name: "unit_price", Type: codec.TypeDouble}, {Name: "stock", Type: codec.TypeInt32}},
	Primary:    []codec.KeyPart{{Attribute: "code"}},
}

// transcript returns each record as JSON and each error as text, a line each.
func transcript(t testing.TB, in io.Reader, o Options) string {
	t.Helper()
	r, err := NewReader(in, mustSchema(t, products), o)
	var lines []string
	for err == nil {
		var row Row
		var bad *RowError
		if row, err = r.Next(); err == nil {
			lines = append(lines, string(valuetext.AppendObject(nil, Select(row.Record, []string{"code", "unit_price", "stock"}))))
		} else if errors.As(err, &bad) {
			lines, err = append(lines, err.Error()), nil
		}
	}
	if !errors.Is(err, io.EOF) {
		lines = append(lines, "stopped: "+err.Error())
	}
	return strings.Join(lines, "\n")
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const (
		clean = "code,unit_price,stock\né,1.5,2000\n007,3,\n"
		want  = `{"code":"é","unit_price":1.5,"stock":2000}` + "\n" + `{"code":"007","unit_price":3}`
	)
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for name, c := range map[string]struct {
		text string
		Options
	}{
		"clean":               {text: clean},
		"byte order mark":     {text: "\ufeff" + clean},
		"UTF-16":              {text: utf16},
		"Windows-1252":        {strings.ReplaceAll(clean, "é", "\xe9"), Options{Encoding: charmap.Windows1252}},
		"CR LF":               {text: strings.ReplaceAll(clean, "\n", "\r\n")},
		"CR":                  {text: strings.ReplaceAll(clean, "\n", "\r")},
		"no last line end":    {text: strings.TrimSpace(clean)},
		"semicolons":          {text: "sep=;\n" + strings.ReplaceAll(clean, ",", ";")},
		"tabs":                {text: strings.ReplaceAll(clean, ",", "\t")},
		"stated separator":    {strings.ReplaceAll(clean, ",", ":"), Options{Separator: ':'}},
		"trailing separators": {text: strings.ReplaceAll(clean, "\n", ",,\n")},
		"empty rows":          {text: strings.ReplaceAll(clean, "\n", "\n,,\n \n\n")},
		"title":               {text: "Price list,,\nPrinted,May\n\n" + clean},
		"header spelling":     {text: strings.Replace(clean, "code,unit_price,stock", "CODE, Unit Price ,Stock", 1)},
		"all quoted":          {text: "\"code\",\"unit_price\",\"stock\"\n\"é\",\"1.5\",\"2000\"\n\"007\",\"3\",\"\"\n"},
		"aligned":             {text: "stock, code , unit_price\n 2000, \"é\" , 1.5\n     , 007  , 3.0\n"},
		"decimal commas":      {"code;unit_price;stock\né;1,5;2.000\n007;3;\n", Options{Decimal: valuetext.Comma}},
		"ignored column":      {"code,memo,unit_price,stock\né,x,1.5,2000\n007,y,3,\n", Options{Ignore: []string{"Memo"}}},
		"JSON lines": {"\ufeff{\"Code\":\"\\u00e9\",\"unit_price\":\"1.5\",\"stock\":2e3}\r\n\n{\"stock\":null,\"unit_price\":3,\"code\":\"007\"}",
			Options{Format: JSONLines}},
	} {
		if got := transcript(t, strings.NewReader(c.text), c.Options); got != want {
			t.Errorf("%s:\n%s", name, got)
		}
	}
}

func TestBadCSVIsPlaced(t *testing.T) {
	const header = "code,unit_price,stock\n"
	for text, want := range map[string]string{
		header + "\"a\r\nb\",1,1\nc,x,1\nd,1,1": `line 4, column 2 (unit_price): "x" is not a number, which the type double needs` + "\n" + `{"code":"d"`,
		header + "a,\"1,5\",1":                  `line 2, column 2 (unit_price): "1,5" may hold a decimal comma or a thousands separator; pass --decimal comma`,
		"code;unit_price\na;1.250":              `line 2, column 2 (unit_price): "1.250" may hold`,
		"code;unit_price\na;1.250\nb;0.5":       `"unit_price":1.25}`,
		header + ",1,1":                         "line 2, column 1 (code): a key attribute needs a value",
		header + "a,1":                          "line 2, column 3 (stock): the row ends after 2 of 3 cells",
		header + "a,1,5,2":                      `line 2, column 4: "2" is beyond the header's 3 columns`,
		header + "\"a\"b,1,1\nc,1,1":            "line 2, column 1: text follows a closing quote",
		header + "\"a,1,1\nc,1,1":               "stopped: line 2, column 1: a quote is opened and never closed",
		header + "caf\xe9,1,1":                  `line 2, column 1 (code): "caf\xe9" is not UTF-8; save the file as UTF-8 or name its encoding`,
		"code,,stock\na,1,1":                    `line 2, column 2: "1" is in a column without a name`,
		"code,stokc\n":                          `stopped: line 1, column 2: the table has no attribute "stokc"; did you mean "stock"?`,
		"code,stock,Stock\n":                    `stopped: line 1: columns 2 and 3 are both "stock"`,
		"stock\n1":                              `stopped: line 1: the header has no column for the key attribute "code"`,
		"a,1,1\n" + header + "d,1,1":            "stopped: line 1 reads as a record but is above the header on line 2",
		"\n":                                    "stopped: no header found",
	} {
		if got := transcript(t, strings.NewReader(text), Options{Format: CSV}); !strings.Contains(got, want) {
			t.Errorf("%q:\n got %s\nwant %s", text, got, want)
		}
	}
}

func TestBadJSONIsPlaced(t *testing.T) {
	for text, want := range map[string]string{
		"\n{\"code\":\"a\",}\n{\"code\":\"b\"}": "line 2: bad JSON at byte 13",
		`{"code":"a"} {"code":"b"}`:             "line 1: bad JSON at byte 14",
		`{"code":"a","stock":1.5}`:              `line 1, field "stock": "1.5" is not a whole number`,
		`{"code":"a","code":"b"}`:               `line 1, field "code": the field is given twice`,
		`{"code":"a","stocks":1}`:               `did you mean "stock"?`,
		`{"code":"\ud83d"}`:                     "half of a surrogate pair",
		`{"code":"a\u0000"}`:                    "holds a zero byte",
		`{"stock":1}`:                           `line 1, field "code": a key attribute needs a value`,
		`"text"`:                                "is not a JSON object",
		`[{"code":"a"}]`:                        "stopped: line 1: expected one JSON object a line",
	} {
		if got := transcript(t, strings.NewReader(text), Options{Format: JSONLines}); !strings.Contains(got, want) {
			t.Errorf("%q:\n got %s\nwant %s", text, got, want)
		}
	}
}

type endless byte

func (e endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = byte(e)
	}
	return len(p), nil
}

func TestEndlessRowsAreRefused(t *testing.T) {
	for _, format := range []Format{CSV, JSONLines} {
		for _, filler := range []endless{'x', ',', '"'} {
			got := transcript(t, io.MultiReader(strings.NewReader("code\n"), filler), Options{Format: format})
			if !strings.Contains(got, "stopped: line 2") || !strings.Contains(got, "limit") {
				t.Errorf("%s of %q: %s", format, filler, got)
			}
		}
	}
}
