package parquetfile

import (
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go"

	"sds/codec"
)

// maxGroupBytes limits what a row group may declare that it holds.
const maxGroupBytes = 2 << 30

// Reader reads the records of a file that has exactly the expected columns.
type Reader struct {
	columns []Column
	groups  []parquet.RowGroup
	rows    parquet.Rows
	ended   bool
	buffer  []parquet.Row
}

// survive turns the library's panic over a malformed file into an error.
func survive(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("the Parquet is malformed: %v", cause)
	}
}

func open(in io.ReaderAt, size int64) (*parquet.File, error) {
	file, err := parquet.OpenFile(in, size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true), parquet.ReadBufferSize(pageBytes))
	if err != nil {
		return nil, err
	}
	for _, group := range file.Metadata().RowGroups {
		if group.TotalByteSize > maxGroupBytes {
			return nil, fmt.Errorf("a row group has %d bytes; the limit is %d", group.TotalByteSize, int64(maxGroupBytes))
		}
	}
	return file, nil
}

// NewReader checks the file's footer.
func NewReader(in io.ReaderAt, size int64, columns []Column) (_ *Reader, err error) {
	defer survive(&err)
	file, err := open(in, size)
	if err != nil {
		return nil, err
	}
	fields := file.Schema().Fields()
	if len(fields) != len(columns) {
		return nil, fmt.Errorf("it has %d columns, not %d", len(fields), len(columns))
	}
	for i, c := range columns {
		if fields[i].Name() != c.Name || !parquet.EqualNodes(fields[i], c.node()) {
			return nil, fmt.Errorf("its column %d is not %q of type %s", i+1, c.Name, c.Type)
		}
	}
	return &Reader{columns: columns, groups: file.RowGroups(), buffer: make([]parquet.Row, 128)}, nil
}

// Read returns the next few records, with their fields in the order of the columns, or none at the end.
func (r *Reader) Read() (records []codec.Record, err error) {
	defer survive(&err)
	rows, err := r.readRows()
	records = make([]codec.Record, len(rows))
	for i := 0; i < len(rows) && err == nil; i++ {
		records[i], err = r.decode(rows[i])
	}
	if err != nil || len(rows) == 0 {
		return nil, err
	}
	return records, nil
}

// readRows returns none at the end. They are valid until the next call.
func (r *Reader) readRows() ([]parquet.Row, error) {
	for r.rows != nil || len(r.groups) > 0 {
		if r.rows == nil {
			r.rows, r.groups, r.ended = r.groups[0].Rows(), r.groups[1:], false
		}
		if r.ended {
			if err := r.rows.Close(); err != nil {
				return nil, err
			}
			r.rows = nil
			continue
		}
		n, err := r.rows.ReadRows(r.buffer)
		switch r.ended = errors.Is(err, io.EOF); {
		case err != nil && !r.ended:
			return nil, err
		case n > 0:
			return r.buffer[:n], nil
		case !r.ended:
			return nil, io.ErrNoProgress
		}
	}
	return nil, nil
}

func (r *Reader) decode(row parquet.Row) (record codec.Record, err error) {
	record = make(codec.Record, 0, len(r.columns))
	row.Range(func(i int, values []parquet.Value) bool {
		c := &r.columns[i]
		if values[0].DefinitionLevel() < c.present() {
			return true
		}
		f := codec.Field{Name: c.Name}
		if f.Value, err = c.decode(values); err != nil {
			err = fmt.Errorf("column %q: %w", c.Name, err)
		}
		record = append(record, f)
		return err == nil
	})
	return record, err
}

func (c *Column) decode(values []parquet.Value) (codec.Value, error) {
	if !c.Type.IsSet() {
		return scalarOf(values[0]).Convert(c.Type)
	}
	var members []codec.Value
	for _, v := range values {
		if v.DefinitionLevel() > c.present() {
			members = append(members, scalarOf(v))
		}
	}
	return codec.SetValue(c.Type, members)
}

func scalarOf(v parquet.Value) codec.Value {
	switch v.Kind() {
	case parquet.Boolean:
		return codec.BoolValue(v.Boolean())
	case parquet.Int32:
		return codec.Int32Value(v.Int32())
	case parquet.Int64:
		return codec.Int64Value(v.Int64())
	case parquet.Float:
		return codec.FloatValue(v.Float())
	case parquet.Double:
		return codec.DoubleValue(v.Double())
	}
	return codec.BinaryValue(v.ByteArray())
}
