package recordfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"sds/codec"
	"sds/internal/valuetext"
)

// looks is a set of the kinds of value seen in a column.
type looks uint8

const (
	likeBool looks = 1 << iota
	likeInteger
	likeLongInteger // fits an int64 but perhaps not a double
	likeFraction
	likeNonFinite
	likeText
	likeArray
	likeAmbiguous // a number, given the right decimal mark
)

// A double keeps any 15 digits, and is never printed with more than 17.
const (
	safeDigits    = 15
	printedDigits = 17
)

// canonicalNumber leaves out 007 and +44, which are codes that a number would spoil.
var canonicalNumber = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?$`)

// scalarType returns the narrowest type that loses nothing of any value seen.
func (l looks) scalarType() codec.Type {
	switch {
	case l == likeBool:
		return codec.TypeBool
	case l != 0 && l&^(likeInteger|likeLongInteger) == 0:
		return codec.TypeInt64
	case l&(likeInteger|likeFraction) != 0 && l&^(likeInteger|likeFraction|likeNonFinite) == 0:
		return codec.TypeDouble
	}
	return codec.TypeString
}

// survey is what the whole file shows of one column.
type survey struct {
	name           string
	declared       codec.Type // in Parquet
	looks, members looks
	rows, longest  int
	lastLine       int
	doubt          string // the first ambiguous number and its place
	texts          int    // cells that are plainly text
	firstText      string // the first of them and its place
}

func (s *survey) proposedType() codec.Type {
	if s.declared != 0 {
		return s.declared
	}
	if s.looks == likeArray {
		return s.members.scalarType().Set()
	}
	return s.looks.scalarType()
}

func (s *survey) add(c cell, line int, decimal valuetext.Decimal) {
	text := strings.TrimSpace(c.text)
	if text == "" || c.isJSON() && text == "null" || line == s.lastLine {
		return
	}
	s.rows, s.longest, s.lastLine = s.rows+1, max(s.longest, len(c.text)), line
	var l looks
	switch {
	case text[0] == '[':
		l = s.addArray(text)
	case c.isJSON():
		l = jsonLooks(text)
	default:
		l = textLooks(unguard(text), decimal)
	}
	if s.looks |= l; l == likeAmbiguous && s.doubt == "" {
		s.doubt = fmt.Sprintf("%.60q on line %d", text, line)
	}
	if l == likeText {
		if s.texts++; s.texts == 1 {
			s.firstText = fmt.Sprintf("%.60q on line %d", text, line)
		}
	}
}

// addArray takes an array for text if a set would drop or refuse a member.
func (s *survey) addArray(text string) looks {
	var items []json.RawMessage
	if json.Unmarshal([]byte(text), &items) != nil {
		return likeText
	}
	seen := map[string]bool{}
	for _, item := range items {
		if strings.IndexByte("n[{", item[0]) >= 0 || seen[string(item)] {
			return likeText
		}
		seen[string(item)] = true
		s.members |= jsonLooks(string(item))
	}
	return likeArray
}

func jsonLooks(raw string) looks {
	if raw[0] != '"' {
		return textLooks(raw, valuetext.Plain)
	}
	if nonFinite(strings.Trim(raw, `"`)) {
		return likeNonFinite
	}
	return likeText
}

func nonFinite(text string) bool { return text == "NaN" || strings.TrimPrefix(text, "-") == "Infinity" }

func textLooks(text string, decimal valuetext.Decimal) looks {
	number, err := decimal.Normalize(text)
	switch {
	case errors.Is(err, valuetext.ErrAmbiguous):
		return likeAmbiguous
	case strings.EqualFold(text, "true") || strings.EqualFold(text, "false"):
		return likeBool
	case nonFinite(text):
		return likeNonFinite
	case !canonicalNumber.MatchString(number):
		return likeText
	}
	mantissa, _, _ := strings.Cut(strings.ToLower(number), "e")
	digits := strings.TrimLeft(strings.Replace(mantissa, ".", "", 1), "-0")
	t, l := codec.TypeInt64, likeInteger
	switch {
	case strings.ContainsAny(number, ".eE") || number == "-0":
		t, l = codec.TypeDouble, likeFraction
	case len(digits) > safeDigits:
		l = likeLongInteger
	}
	if _, err := valuetext.Parse(t, number, valuetext.Plain); err != nil || l == likeFraction && len(strings.TrimRight(digits, "0")) > printedDigits {
		return likeText
	}
	return l
}

// surveyFile reads every row, and returns the columns in the order they first appear.
func surveyFile(in io.Reader, o Options) (columns []*survey, rows int, err error) {
	ignored, byName := newNames(o.Ignore), map[string]*survey{}
	find := func(name string) *survey {
		s := byName[name]
		if s == nil {
			s = &survey{name: name}
			byName[name] = s
			if _, skip := ignored.match(name); !skip {
				columns = append(columns, s)
			}
		}
		return s
	}
	var src source
	if o.Format == JSONLines {
		src = openJSON(in, o)
	} else {
		csv, err := openCSV(in, o, nil)
		if err != nil {
			return nil, 0, err
		}
		csv.noteSkipped(o)
		src, o.Decimal = csv, csv.decimal
		for _, c := range csv.columns {
			if c.name != "" {
				find(c.name)
			}
		}
	}
	for ; len(columns) <= codec.MaxAttributes; rows++ {
		cells, line, err := src.next()
		if errors.Is(err, io.EOF) {
			return columns, rows, nil
		} else if err != nil {
			return nil, 0, err
		}
		for _, c := range cells {
			if _, err := c.value(codec.TypeString, o.Decimal); err != nil {
				return nil, 0, &RowError{line, c.column, c.name, err}
			}
			find(c.name).add(c, line, o.Decimal)
		}
	}
	return nil, 0, fmt.Errorf("the file has more than %d columns, the limit of a table", codec.MaxAttributes)
}
