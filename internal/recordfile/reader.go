package recordfile

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"sds/codec"
	"sds/internal/parquetfile"
	"sds/internal/suggest"
	"sds/internal/valuetext"
)

// Row is a record and its place in a file.
type Row struct {
	Line   int
	Record codec.Record
	// Key is the record's row key: equal for rows that are the same record.
	Key []byte
}

// Reader reads the records of one table from a file.
type Reader struct {
	source  source
	schema  *codec.Schema
	names   *names // of the attributes and the ignored columns
	ignored map[string]bool
	decimal valuetext.Decimal
	columns map[string]int // each attribute's CSV column
	seen    map[string]bool
}

// NewReader reads and checks the header, if the format has one.
func NewReader(in io.Reader, schema *codec.Schema, o Options) (*Reader, error) {
	r := &Reader{schema: schema, decimal: o.Decimal, ignored: map[string]bool{}, columns: map[string]int{}, seen: map[string]bool{}}
	var all []string
	for _, a := range schema.Attributes {
		all = append(all, a.Name)
	}
	declared := newNames(all)
	for _, name := range o.Ignore {
		if attribute, ok := declared.match(name); ok {
			name = attribute
		} else if !r.ignored[name] {
			all = append(all, name)
		}
		r.ignored[name] = true
	}
	r.names = newNames(all)
	if o.Format == Parquet {
		files := &parquetSource{parts: o.Parts, wanted: func(f *parquetfile.Field) (bool, error) {
			name, err := r.resolve(f.Name)
			return !r.ignored[name], err
		}}
		r.source = files
		return r, files.check()
	}
	if o.Format == JSONLines {
		r.source = openJSON(in, o)
		return r, nil
	}
	csv, err := openCSV(in, o, r.names)
	if err != nil {
		return nil, err
	}
	r.source, r.decimal = csv, csv.decimal
	if !o.Strict {
		r.leaveOutExtras(csv, o)
	}
	if err := r.checkHeader(csv); err != nil {
		return nil, err
	}
	csv.noteSkipped(o)
	return r, nil
}

// leaveOutExtras ignores the unknown columns of a header that has every attribute, so that none of them can be one misspelt.
func (r *Reader) leaveOutExtras(csv *csvSource, o Options) {
	var extras []string
	given := map[string]bool{}
	for _, c := range csv.columns {
		if name, known := r.names.match(c.name); known {
			given[name] = true
		} else if c.name != "" && utf8.ValidString(c.name) {
			extras = append(extras, c.name)
		}
	}
	if extras == nil || slices.ContainsFunc(r.schema.Attributes, func(a codec.Attribute) bool { return !given[a.Name] }) {
		return
	}
	for _, name := range extras {
		r.ignored[name] = true
	}
	r.names = newNames(slices.Concat(r.names.all, extras))
	o.notef("warning: the table has no attributes for the columns %.60q, so they are left out", extras)
}

func (r *Reader) checkHeader(csv *csvSource) error {
	line := csv.header.line
	for i := range csv.columns {
		c := &csv.columns[i]
		if c.name == "" {
			continue
		}
		name, err := r.resolve(c.name)
		if err != nil {
			return fmt.Errorf("line %d, column %d: %w", line, i+1, err)
		}
		if earlier := r.columns[name]; earlier > 0 && !r.ignored[name] {
			return fmt.Errorf("line %d: columns %d and %d are both %q", line, earlier, i+1, name)
		}
		c.name, r.columns[name] = name, i+1
	}
	for _, part := range r.keyParts() {
		if r.columns[part.Attribute] == 0 || r.ignored[part.Attribute] {
			return fmt.Errorf("line %d: the header has no column for the key attribute %q", line, part.Attribute)
		}
	}
	// Sorting a file can move its header down; the rows above it are then no title.
	for _, above := range csv.above {
		cells, err := csv.label(above)
		if err != nil || len(cells) < min(2, len(csv.columns)) {
			continue
		}
		if _, err := r.record(cells, above.line); err == nil {
			return fmt.Errorf("line %d reads as a record but is above the header on line %d; move the header to the top, or delete the line", above.line, line)
		}
	}
	return nil
}

func (r *Reader) keyParts() []codec.KeyPart { return slices.Concat(r.schema.Group, r.schema.Primary) }

func (r *Reader) resolve(written string) (string, error) {
	if name, ok := r.names.match(written); ok {
		return name, nil
	}
	if _, err := valuetext.Parse(codec.TypeString, written, r.decimal); err != nil {
		return "", withFix(err)
	}
	return "", fmt.Errorf("the table has no attribute %.60q; %s (--ignore leaves a column out)", written, suggest.Hint(written, r.names.all))
}

// Next returns the next row, or io.EOF after the last. A *RowError stands for
// one bad row, and reading can go on; any other error is final.
func (r *Reader) Next() (Row, error) {
	cells, line, err := r.source.next()
	if err != nil {
		return Row{}, err
	}
	return r.record(cells, line)
}

func (r *Reader) record(cells []cell, line int) (Row, error) {
	record := make(codec.Record, 0, len(cells))
	clear(r.seen)
	for _, c := range cells {
		field, err := r.field(c)
		if err != nil {
			return Row{}, &RowError{line, c.column, c.name, err}
		}
		if !field.Value.IsNull() {
			record = append(record, field)
		}
	}
	key, err := r.schema.RowKey(record)
	if err == nil {
		return Row{line, record, key}, nil
	}
	for _, part := range r.keyParts() {
		if record.Get(part.Attribute).IsNull() {
			return Row{}, &RowError{line, r.columns[part.Attribute], part.Attribute, errors.New("a key attribute needs a value")}
		}
	}
	return Row{}, &RowError{Line: line, Err: err}
}

// field returns a null field for a cell that is ignored or holds no value.
func (r *Reader) field(c cell) (codec.Field, error) {
	name, err := r.resolve(c.name)
	if err != nil || r.ignored[name] {
		return codec.Field{}, err
	}
	if c.isJSON() {
		if r.seen[name] {
			return codec.Field{}, errors.New("the field is given twice")
		}
		r.seen[name] = true
	}
	a, err := r.schema.Attribute(name)
	if err != nil {
		return codec.Field{}, err
	}
	if a.Type == codec.TypeString && !c.isJSON() {
		c.text = strings.Clone(c.text) // or the record would hold on to the whole row
	}
	v, err := c.value(a.Type, r.decimal)
	return codec.Field{Name: name, Value: v}, err
}
