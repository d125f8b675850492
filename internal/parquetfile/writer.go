package parquetfile

import (
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress/zstd"

	"sds/codec"
)

const pageBytes = 128 << 10

var compression = &zstd.Codec{Level: zstd.SpeedFastest}

// Writer holds a row group in memory, compressed, until it ends.
type Writer struct {
	columns []Column
	byName  map[string]int
	file    *parquet.GenericWriter[any]
	// pending are the values of each column that the file has not been given. texts holds their bytes.
	pending [][]parquet.Value
	texts   []byte
	values  int
	row     []codec.Value
}

// NewWriter uses the plain encoding and the first version of pages, which every reader knows.
func NewWriter(out io.Writer, columns []Column) *Writer {
	w := &Writer{columns: columns, byName: map[string]int{}, pending: make([][]parquet.Value, len(columns)), row: make([]codec.Value, len(columns))}
	for i, c := range columns {
		w.byName[c.Name] = i
	}
	w.file = parquet.NewGenericWriter[any](out, schemaOf(columns), parquet.Compression(compression), parquet.DefaultEncoding(&parquet.Plain),
		parquet.DataPageVersion(1), parquet.DataPageStatistics(false), parquet.PageBufferSize(pageBytes))
	return w
}

// Write adds a record, whose fields must have the names and types of columns.
func (w *Writer) Write(record codec.Record) error {
	clear(w.row)
	for _, f := range record {
		i, known := w.byName[f.Name]
		if !known || f.Value.Type() != w.columns[i].Type {
			return fmt.Errorf("the file has no column %q of type %s", f.Name, f.Value.Type())
		}
		w.row[i] = f.Value
	}
	for i, c := range w.columns {
		if c.Required && w.row[i].IsNull() {
			return fmt.Errorf("a record lacks %q", c.Name)
		}
	}
	for i, v := range w.row {
		w.add(i, v)
	}
	if w.values < 4096 && len(w.texts) < pageBytes {
		return nil
	}
	return w.flush()
}

func (w *Writer) add(column int, v codec.Value) {
	present, values := w.columns[column].present(), w.pending[column]
	switch members := v.Members(); {
	case v.IsNull():
		values = append(values, parquet.NullValue().Level(0, 0, column))
	case !v.Type().IsSet():
		values = append(values, w.scalar(v).Level(0, present, column))
	case len(members) == 0:
		values = append(values, parquet.NullValue().Level(0, present, column))
	default:
		for i, m := range members {
			values = append(values, w.scalar(m).Level(min(i, 1), present+1, column))
		}
	}
	w.values += len(values) - len(w.pending[column])
	w.pending[column] = values
}

func (w *Writer) scalar(v codec.Value) parquet.Value {
	switch t := v.Type(); {
	case t.IsBytes():
		start := len(w.texts)
		w.texts = append(w.texts, v.Text()...)
		return parquet.ByteArrayValue(w.texts[start:])
	case t == codec.TypeBool:
		return parquet.BooleanValue(v.Bool())
	case t == codec.TypeInt64:
		return parquet.Int64Value(v.Int())
	case t.IsInteger():
		return parquet.Int32Value(int32(v.Int()))
	case t == codec.TypeFloat:
		return parquet.FloatValue(float32(v.Float()))
	}
	return parquet.DoubleValue(v.Float())
}

func (w *Writer) flush() error {
	for i, column := range w.file.ColumnWriters() {
		if _, err := column.WriteRowValues(w.pending[i]); err != nil {
			return err
		}
		w.pending[i] = w.pending[i][:0]
	}
	w.texts, w.values = w.texts[:0], 0
	return nil
}

// EndGroup writes the row group.
func (w *Writer) EndGroup() error {
	if err := w.flush(); err != nil {
		return err
	}
	return w.file.Flush()
}

// Close writes the file.
func (w *Writer) Close() error {
	if w.values > 0 {
		if err := w.flush(); err != nil {
			return err
		}
	}
	return w.file.Close()
}
