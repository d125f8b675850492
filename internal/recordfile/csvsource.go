package recordfile

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"sds/internal/valuetext"
)

// csvSource reads the rows below the header of a CSV file.
type csvSource struct {
	splitter
	header  rawRow
	above   []rawRow
	columns []csvColumn // up to the last one with a name
	decimal valuetext.Decimal
	row     []cell
}

type csvColumn struct {
	name string
	// padded columns have spaces around their name, so those around their cells are layout too.
	padded bool
}

// openCSV finds the header and reads past it. known may be nil.
func openCSV(r io.Reader, o Options, known *names) (*csvSource, error) {
	in := bufio.NewReaderSize(o.text(r), headBytes)
	head, err := in.Peek(headBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	l, err := findLayout(head, o.Separator, known)
	if err != nil {
		return nil, err
	}
	s := &csvSource{
		splitter: splitter{in: in, separator: l.separator},
		header:   l.rows[l.header], above: l.rows[:l.header], decimal: o.Decimal,
	}
	if s.decimal == valuetext.Plain && l.separator == ';' && !l.showsDecimalPoint() {
		s.decimal = valuetext.Doubtful
	}
	for line := 0; line < s.header.line; {
		if s.header.cells, line, err = s.splitter.row(); s.header.cells == nil {
			return nil, err
		}
	}
	s.nameColumns(known)
	return s, nil
}

func (s *csvSource) nameColumns(known *names) {
	named := 0
	for i, written := range s.header.cells {
		c := csvColumn{name: unguard(written)}
		if known == nil || !known.exact[c.name] {
			c = csvColumn{name: strings.TrimSpace(c.name), padded: written != strings.Trim(written, " ")}
		}
		if s.columns = append(s.columns, c); c.name != "" {
			named = i + 1
		}
	}
	s.columns = s.columns[:named]
}

func (s *csvSource) noteSkipped(o Options) {
	if len(s.above) > 0 {
		o.notef("the header is on line %d; the text above it is skipped", s.header.line)
	}
}

func (s *csvSource) next() ([]cell, int, error) {
	for {
		cells, line, err := s.splitter.row()
		if err != nil {
			return nil, line, err
		}
		if filled(cells) > 0 {
			row, err := s.label(rawRow{line, cells})
			return row, line, err
		}
	}
}

func (s *csvSource) label(r rawRow) ([]cell, error) {
	if len(r.cells) < len(s.columns) {
		missing := len(r.cells)
		return nil, &RowError{r.line, missing + 1, s.columns[missing].name,
			fmt.Errorf("the row ends after %d of %d cells: %.60q", missing, len(s.columns), strings.Join(r.cells, string(s.separator)))}
	}
	if extra := slices.IndexFunc(r.cells[len(s.columns):], func(c string) bool { return !blank(c) }); extra >= 0 {
		extra += len(s.columns)
		return nil, &RowError{Line: r.line, Column: extra + 1,
			Err: fmt.Errorf("%.60q is beyond the header's %d columns; put quotes around cells that hold %q", r.cells[extra], len(s.columns), s.separator)}
	}
	s.row = s.row[:0]
	for i, c := range s.columns {
		text := r.cells[i]
		if c.padded {
			text = strings.Trim(text, " ")
		}
		switch {
		case c.name == "" && !blank(text):
			return nil, &RowError{Line: r.line, Column: i + 1, Err: fmt.Errorf("%.60q is in a column without a name; name it in the header", text)}
		case c.name != "" && text != "":
			s.row = append(s.row, cell{name: c.name, column: i + 1, text: text})
		}
	}
	return s.row, nil
}
