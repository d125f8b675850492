package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/htmlindex"

	"sds/internal/place"
	"sds/internal/recordfile"
	"sds/internal/valuetext"
)

var (
	formats  = []string{string(recordfile.CSV), string(recordfile.TSV), string(recordfile.JSONLines), string(recordfile.Parquet)}
	decimals = map[string]valuetext.Decimal{"point": valuetext.Point, "comma": valuetext.Comma}
)

// fileFlags say how a data file is written.
type fileFlags struct {
	format, encoding, separator, decimal string
	ignore                               []string
	strict                               bool
	s3                                   s3Flags
}

func (f *fileFlags) addFormat(cmd *cobra.Command) {
	cmd.Flags().Var(choice{&f.format, formats}, "format", "the file's format (default from its extension)")
	completeWith(cmd, "format", formats)
	f.s3.add(cmd)
}

func (f *fileFlags) addAll(cmd *cobra.Command) {
	f.addFormat(cmd)
	marks := []string{"point", "comma"}
	cmd.Flags().Var(choice{&f.decimal, marks}, "decimal", "the decimal mark; stating it allows thousands separators")
	completeWith(cmd, "decimal", marks)
	cmd.Flags().StringVar(&f.encoding, "encoding", "", "the `name` of the file's encoding, such as windows-1252 (default UTF-8)")
	cmd.Flags().StringVar(&f.separator, "separator", "", "the `character` between CSV cells (default comma, semicolon, tab or |, as in the header)")
	cmd.Flags().BoolVar(&f.strict, "strict", false, "refuse a CSV file that has columns beyond all of the table's attributes")
	cmd.Flags().StringArrayVar(&f.ignore, "ignore", nil, "leave this `column` out (repeatable)")
}

func (f *fileFlags) formatOf(path string) (recordfile.Format, error) {
	format, known := recordfile.FormatOf(path)
	switch {
	case f.format != "":
		format = recordfile.Format(f.format)
	case isPlace(path):
		format = recordfile.Parquet
	case !known:
		return "", fmt.Errorf("the name %q does not tell the format; pass --format csv, --format jsonl or --format parquet", path)
	}
	if format != recordfile.Parquet && (isPlace(path) || place.IsS3(path)) {
		return "", fmt.Errorf("%s is a folder or in S3, which only Parquet can be", path)
	}
	return format, nil
}

func (f *fileFlags) options(ctx context.Context, path string) (o recordfile.Options, err error) {
	o.Decimal, o.Ignore, o.Strict = decimals[f.decimal], f.ignore, f.strict
	if o.Format, err = f.formatOf(path); err != nil {
		return o, err
	}
	if o.Format == recordfile.Parquet {
		if f.encoding+f.separator+f.decimal != "" {
			return o, errors.New("--encoding, --separator and --decimal do not apply to Parquet")
		}
		o.Parts, err = f.s3.parquetParts(ctx, path)
		return o, err
	}
	if f.encoding != "" {
		if o.Encoding, err = htmlindex.Get(f.encoding); err != nil {
			return o, fmt.Errorf("unknown --encoding %q; use a name such as windows-1252, gbk, shift_jis or utf-16le", f.encoding)
		}
		if name, _ := htmlindex.Name(o.Encoding); name == "utf-8" {
			o.Encoding = nil // its decoder would replace bad bytes without a word
		}
	}
	switch s := f.separator; {
	case s == "tab" || s == `\t`:
		o.Separator = '\t'
	case len(s) == 1 && !strings.ContainsAny(s, "\"\r\n"):
		o.Separator = s[0]
	case s != "":
		return o, fmt.Errorf(`--separator must be one ASCII character other than a quote, or "tab", not %q`, s)
	}
	return o, nil
}
