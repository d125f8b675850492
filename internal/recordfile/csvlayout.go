package recordfile

import (
	"bufio"
	"bytes"
	"errors"
	"regexp"
	"slices"
	"strings"
)

// The header must be within this much of the start of a file.
const (
	headBytes = 512 << 10
	headRows  = 100
)

const separators = ",;\t|"

type rawRow struct {
	line  int
	cells []string
}

// layout is one way to read the start of a CSV file.
type layout struct {
	separator byte
	rows      []rawRow // those that are not blank
	header    int      // an index into rows
	score     int
}

// findLayout tries each separator on the start of a file. With a table's names
// it looks for the row that holds most of them; without, it goes by shape.
func findLayout(head []byte, separator byte, known *names) (layout, error) {
	candidates := []byte(separators)
	if separator != 0 {
		candidates = []byte{separator}
	}
	best := layout{score: -1}
	for _, c := range candidates {
		l := layout{separator: c, rows: sampleRows(head, c)}
		if len(l.rows) == 0 {
			continue
		}
		if l.judgeShape(); known != nil {
			l.judgeNames(known)
		}
		if l.score > best.score {
			best = l
		}
	}
	if best.score < 0 {
		return best, errors.New("no header found: a CSV file starts with a line that names its columns")
	}
	return best, nil
}

func sampleRows(head []byte, separator byte) (rows []rawRow) {
	s := splitter{in: bufio.NewReader(bytes.NewReader(head)), separator: separator}
	for len(rows) < headRows {
		cells, line, err := s.row()
		if cells == nil {
			break
		}
		if err == nil && filled(cells) > 0 {
			rows = append(rows, rawRow{line, cells})
		}
	}
	return rows
}

// judgeShape takes the first well-filled row as the header, and scores by how
// many rows are as wide.
func (l *layout) judgeShape() {
	most := 0
	for _, r := range l.rows {
		most = max(most, filled(r.cells))
	}
	l.header = slices.IndexFunc(l.rows, func(r rawRow) bool { return 2*filled(r.cells) > most })
	width, alike := len(l.rows[l.header].cells), 0
	for _, r := range l.rows {
		if len(r.cells) == width {
			alike++
		}
	}
	if width > 1 && 2*alike > len(l.rows)-l.header {
		l.score = alike*headRows + min(width, headRows-1)
	}
}

// judgeNames outranks any score from judgeShape if a row holds a known name.
func (l *layout) judgeNames(known *names) {
	const weight = (headRows + 1) * headRows
	most := 0
	for i, r := range l.rows {
		found := map[string]bool{}
		for _, c := range r.cells {
			if name, ok := known.match(unguard(c)); ok {
				found[name] = true
			}
		}
		if len(found) > most {
			most = len(found)
			l.header, l.score = i, most*weight
		}
	}
}

var plainFraction = regexp.MustCompile(`^-?(\d+\.(\d{1,2}|\d{4,})|(0|\d{4,})\.\d+)$`)

// showsDecimalPoint reports whether a cell has a point that cannot separate thousands.
func (l *layout) showsDecimalPoint() bool {
	return slices.ContainsFunc(l.rows[l.header:], func(r rawRow) bool {
		return slices.ContainsFunc(r.cells, func(c string) bool { return plainFraction.MatchString(strings.TrimSpace(c)) })
	})
}
