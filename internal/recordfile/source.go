package recordfile

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"sds/codec"
	"sds/internal/parquetfile"
	"sds/internal/valuetext"
)

// A source yields the rows of a file before any type is applied.
type source interface {
	// next returns the cells that hold something, valid until the next call. It
	// ends with io.EOF, and can go on after a *RowError.
	next() (cells []cell, line int, err error)
}

type cell struct {
	name   string
	column int // from 1; 0 means that text is a JSON value
	text   string
	// typed, in Parquet, takes the place of the text.
	typed *parquetfile.Field
}

func (c cell) isJSON() bool { return c.column == 0 }

// value reads the cell as type t. A blank is no value, except as a string or binary.
func (c cell) value(t codec.Type, decimal valuetext.Decimal) (v codec.Value, err error) {
	switch {
	case c.typed != nil:
		return c.typed.As(t)
	case c.isJSON() && (t.IsBytes() || c.text != `""`):
		v, err = valuetext.ParseJSON(t, []byte(c.text), decimal)
	case !c.isJSON() && (t == codec.TypeString || strings.TrimSpace(c.text) != ""):
		v, err = valuetext.Parse(t, unguard(c.text), decimal)
	}
	return v, withFix(err)
}

func withFix(err error) error {
	switch {
	case errors.Is(err, valuetext.ErrAmbiguous):
		return fmt.Errorf("%w; pass --decimal comma if the file writes 1.234,5 or --decimal point if it writes 1,234.5", err)
	case errors.Is(err, valuetext.ErrNotUTF8):
		return fmt.Errorf("%w; save the file as UTF-8 or name its encoding, as in --encoding windows-1252", err)
	}
	return err
}

func (o Options) text(r io.Reader) io.Reader {
	e := o.Encoding
	if e == nil {
		e = encoding.Nop // bad bytes are reported with their cell, not replaced
	}
	return transform.NewReader(r, unicode.BOMOverride(e.NewDecoder()))
}
