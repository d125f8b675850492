package recordfile

import (
	"bufio"
	"io"
	"math"
	"strings"

	"sds/codec"
	"sds/internal/valuetext"
)

// Writer writes records to a file.
type Writer struct {
	out     *bufio.Writer
	format  Format
	columns []string
	line    []byte
	// Oversized counts the rows written that are longer than MaxRowBytes.
	Oversized int
}

// NewWriter starts a file that holds the named attributes, in that order.
func NewWriter(out io.Writer, format Format, columns []string) *Writer {
	w := &Writer{out: bufio.NewWriterSize(out, 64<<10), format: format, columns: columns}
	if format != JSONLines {
		for i, name := range columns {
			w.appendCell(i, guard(name))
		}
		_ = w.endLine() // the buffer keeps an error for Write and Flush
	}
	return w
}

// Write adds a record. An absent attribute is an empty CSV cell, and is left out of JSON.
func (w *Writer) Write(r codec.Record) error {
	if w.format == JSONLines {
		w.line = valuetext.AppendObject(w.line, Select(r, w.columns))
		return w.endLine()
	}
	for i, name := range w.columns {
		v := r.Get(name)
		text := valuetext.Format(v)
		if v.Type().IsBytes() || v.Type().IsFloating() && math.IsInf(v.Float(), -1) {
			text = guard(text)
		}
		w.appendCell(i, text)
	}
	return w.endLine()
}

// appendCell quotes every possible separator, so no reader's choice of one starts a new cell.
func (w *Writer) appendCell(column int, text string) {
	switch {
	case column > 0 && w.format == TSV:
		w.line = append(w.line, '\t')
	case column > 0:
		w.line = append(w.line, ',')
	}
	if strings.ContainsAny(text, separators+"\"\r\n\ufeff") || text != strings.TrimSpace(text) {
		text = `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
	}
	w.line = append(w.line, text...)
}

func (w *Writer) endLine() error {
	if len(w.line) > MaxRowBytes {
		w.Oversized++
	}
	w.line = append(w.line, '\n')
	_, err := w.out.Write(w.line)
	w.line = w.line[:0]
	return err
}

// Flush writes what is buffered. The file is incomplete until it succeeds.
func (w *Writer) Flush() error { return w.out.Flush() }

// Select returns the named fields that r has, in the order of the names.
func Select(r codec.Record, names []string) codec.Record {
	selected := make(codec.Record, 0, len(r))
	for _, name := range names {
		if v := r.Get(name); !v.IsNull() {
			selected = append(selected, codec.Field{Name: name, Value: v})
		}
	}
	return selected
}
