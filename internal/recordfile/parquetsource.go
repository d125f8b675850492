package recordfile

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"sds/codec"
	"sds/internal/parquetfile"
)

// Part is one Parquet file. Its name is for messages, and may be empty.
type Part struct {
	Name string
	Size int64
	Open func() (File, error)
}

// File is a Part that is open.
type File = interface {
	io.ReaderAt
	io.Closer
}

// writtenColumn is the time of writing that the files of a backup have.
const writtenColumn = "$written"

// parquetSource reads files one after another, and numbers their rows through.
type parquetSource struct {
	parts []Part
	// wanted reports whether a column is, or refuses it.
	wanted func(*parquetfile.Field) (bool, error)
	file   io.Closer
	rows   *parquetfile.Foreign
	fields []*parquetfile.Field
	line   int
	row    []cell
}

// check reads every footer, so that nothing is written if a column cannot be.
func (s *parquetSource) check() error {
	for _, part := range s.parts {
		if err := errors.Join(s.open(part), s.close()); err != nil {
			return s.named(part, err)
		}
	}
	return nil
}

func (s *parquetSource) named(part Part, err error) error {
	if part.Name == "" {
		return err
	}
	return fmt.Errorf("%s: %w", part.Name, err)
}

func (s *parquetSource) open(part Part) error {
	file, err := part.Open()
	if err != nil {
		return err
	}
	s.file, s.fields = file, nil
	if s.rows, err = parquetfile.OpenForeign(file, part.Size); err != nil {
		return fmt.Errorf("it cannot be read as Parquet: %w", err)
	}
	for _, f := range s.rows.Fields {
		if f.Name == writtenColumn {
			continue
		}
		switch wanted, err := s.wanted(f); {
		case err != nil:
			return err
		case wanted && f.Type == 0:
			return fmt.Errorf("column %.60q is nested, or of a type that cannot be read; turn it into JSON text or plain columns, or --ignore it", f.Name)
		case wanted:
			s.fields = append(s.fields, f)
		}
	}
	return nil
}

func (s *parquetSource) close() (err error) {
	if s.file != nil {
		err = s.file.Close()
	}
	s.file = nil
	return err
}

func (s *parquetSource) next() ([]cell, int, error) {
	for ; len(s.parts) > 0; s.parts = s.parts[1:] {
		var err error
		if s.file == nil {
			err = s.open(s.parts[0])
		}
		if err == nil {
			err = s.rows.Next()
		}
		if err == nil {
			s.line, s.row = s.line+1, s.row[:0]
			for _, f := range s.fields {
				if !f.IsNull() {
					s.row = append(s.row, cell{name: f.Name, typed: f})
				}
			}
			return s.row, s.line, nil
		}
		if _ = s.close(); !errors.Is(err, io.EOF) { // it was only read
			return nil, s.line, s.named(s.parts[0], err)
		}
	}
	return nil, s.line, io.EOF
}

// surveyParquet takes the types that the files declare. Where two differ, only a string holds both.
func surveyParquet(o Options) (columns []*survey, rows int, err error) {
	byName := map[string]*survey{}
	source := &parquetSource{parts: o.Parts, wanted: func(f *parquetfile.Field) (bool, error) {
		switch s := byName[f.Name]; {
		case slices.ContainsFunc(o.Ignore, func(name string) bool { return fold(name) == fold(f.Name) }):
			return false, nil
		case s == nil:
			byName[f.Name] = &survey{name: f.Name, declared: f.Type}
			columns = append(columns, byName[f.Name])
		case s.declared.IsInteger() && f.Type.IsInteger():
			s.declared = max(s.declared, f.Type)
		case s.declared != f.Type:
			s.declared = codec.TypeString
		}
		return true, nil
	}}
	for {
		cells, line, err := source.next()
		if errors.Is(err, io.EOF) {
			return columns, line, nil
		} else if err != nil {
			return nil, 0, err
		}
		for _, c := range cells {
			s := byName[c.name]
			v, err := c.typed.As(s.declared)
			if s.declared.IsSet() && (err != nil || len(v.Members()) < c.typed.Length()) {
				s.declared = codec.TypeString
			}
			s.rows, s.longest = s.rows+1, max(s.longest, v.Size())
		}
	}
}
