package recordfile

import (
	"fmt"
	"strings"
	"testing"
)

func proposal(text string, format Format) string {
	d, err := Propose(strings.NewReader(text), Options{Format: format})
	if err != nil {
		return err.Error()
	}
	var words []string
	for _, a := range d.Attributes {
		words = append(words, a.Name+":"+a.Type.String())
	}
	for _, part := range d.Primary {
		words = append(words, "key="+part.Attribute)
	}
	return strings.Join(words, " ")
}

func TestProposedTypesHoldEveryValue(t *testing.T) {
	for cells, want := range map[[2]string]string{
		{"1", "-2"}:                     "int64",
		{"1", "2.5"}:                    "double",
		{"1", "NaN"}:                    "double",
		{"420", "00420"}:                "string",
		{"44", "+44"}:                   "string",
		{"1", "99999999999999999999"}:   "string",
		{"0.5", "9007199254740993"}:     "string",
		{"1", "0.12345678901234567891"}: "string",
		{"1", "7e999"}:                  "string",
		{"1", `"1,5"`}:                  "string",
		{"true", "FALSE"}:               "bool",
		{"", ""}:                        "string",
		{"[]", `"[1,2.5]"`}:             "double_set",
		{"[1]", `"[1,1]"`}:              "string",
	} {
		if got := proposal(fmt.Sprintf("id,v\n1,%s\n2,%s\n", cells[0], cells[1]), CSV); got != "id:int64 v:"+want+" key=id" {
			t.Errorf("%q: got %s, want %s", cells, got, want)
		}
	}
	const lines = `{"n":2,"id":"1","tags":[],"zip":"12"}` + "\n" + `{"n":2.5,"id":"2","tags":["a"],"zip":null,"more":{"a":1}}`
	if got, want := proposal(lines, JSONLines), "n:double id:string tags:string_set zip:string more:string key=id"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestProposedKeyIsUnique(t *testing.T) {
	var lateRepeat strings.Builder
	lateRepeat.WriteString("id,serial\n")
	for i := range sampleSize + 1 {
		fmt.Fprintf(&lateRepeat, "%d,%d\n", i%sampleSize, i)
	}
	for text, want := range map[string]string{
		"name,order_id\na,1\nb,2\n":         "int64 key=order_id",
		"id,name\n1,a\n,b\n":                "string key=name",
		"Sales;\n\nday;shop\n1;a\n1;b\n2;a": "day:int64 shop:string key=day key=shop",
		"id,name\n1,a\n1.0,a\n":             "no columns tell all rows apart",
		"id,name\n":                         "no rows",
		lateRepeat.String():                 "int64 key=serial",
	} {
		if got := proposal(text, CSV); !strings.Contains(got, want) {
			t.Errorf("%.60q: got %s, want %s", text, got, want)
		}
	}
}

func TestProposalSaysWhyNumbersBecameStrings(t *testing.T) {
	var notes []string
	_, err := Propose(strings.NewReader("id;a;b\n1;1;2\n2;n/a;2,5\n3;3;4\n"), Options{Format: CSV, Note: func(n string) { notes = append(notes, n) }})
	if err != nil || len(notes) != 2 || !strings.Contains(notes[0], `"n/a" on line 3`) || !strings.Contains(notes[1], `"2,5" on line 3; if it holds numbers, pass --decimal`) {
		t.Errorf("notes %q, %v", notes, err)
	}
}
