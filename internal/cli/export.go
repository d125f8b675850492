package cli

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync/atomic"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"

	"sds/codec"
	"sds/internal/recordfile"
)

type exportFlags struct {
	fileFlags
	live        bool
	concurrency int
}

func (a *app) exportCommand() *cobra.Command {
	var f exportFlags
	cmd := &cobra.Command{
		Use:   "export TABLE FILE [name=value...]",
		Short: "Write a table's records to CSV, JSON lines or Parquet",
		Long: `Write a table's records, in key order, to a file that "sds import" reads back
without loss. FILE may be - for standard output; otherwise it appears, or is
replaced, only once it is complete. Further arguments are a key prefix as for
"sds scan".

Parquet is always of one snapshot. It can also go to an empty folder or s3:// address,
with files for each split. CSV and JSON lines are a snapshot only of a transactional table.`,
		Example: `  sds export orders orders.csv
  sds export orders acme.jsonl customer=acme --filter paid
  sds export orders orders.parquet
  sds export orders s3://lake/orders/monday
  sds export orders - --format jsonl | gzip > orders.jsonl.gz`,
		Args: argCount(2, unlimited), ValidArgsFunction: a.completeTableAndFile,
		RunE: a.onTable(func(cmd *cobra.Command, t *table, args []string) error {
			format, err := f.formatOf(args[0])
			if err != nil {
				return err
			}
			return a.export(cmd, t, args[0], format, args[1:], f)
		}),
	}
	f.addFormat(cmd)
	cmd.Flags().BoolVar(&f.live, "live", false, "export Parquet without a snapshot, as a standby must")
	cmd.Flags().IntVar(&f.concurrency, "concurrency", 4, "how many splits to export to a folder at once")
	addRangeFlags(cmd)
	addAttributesFlag(cmd, "export only the key and these `names`, separated by commas")
	return cmd
}

func (a *app) export(cmd *cobra.Command, t *table, path string, format recordfile.Format, prefix []string, f exportFlags) error {
	q, err := t.query(cmd, prefix)
	if err != nil {
		return err
	}
	names, err := t.attributesFlag(cmd)
	if err != nil {
		return err
	}
	if names != nil {
		q.Attributes = t.withKey(names)
	}
	if format == recordfile.Parquet {
		return a.exportParquet(cmd, t, path, q, f)
	} else if cmd.Flags().Changed("concurrency") {
		return errors.New("--concurrency applies only to Parquet")
	}
	var rows atomic.Int64
	write := func(out io.Writer) error {
		progress := a.startProgress(func() string { return count(rows.Load(), "row") + " done" })
		defer progress.stop()
		w := recordfile.NewWriter(out, format, t.columns(q.Attributes))
		if err := t.each(cmd.Context(), q, func(r codec.Record) error { rows.Add(1); return w.Write(r) }); err != nil {
			return err
		}
		if w.Oversized > 0 {
			progress.notef("warning: import will refuse %s of this export for being longer than %d bytes", count(w.Oversized, "row"), recordfile.MaxRowBytes)
		}
		return w.Flush()
	}
	if path == "-" {
		if err := write(a.dataOutput()); err != nil {
			return fmt.Errorf("the export is incomplete: %w", err)
		}
		a.notef("Exported %s of %s.", count(rows.Load(), "row"), t.Name())
		return nil
	}
	if err := writeWhole(path, write); err != nil {
		return fmt.Errorf("%s was not written: %w", path, err)
	}
	return a.done(object{"table": t.Name(), "rows": rows.Load(), "file": path}, "Exported %s of %s to %s.", count(rows.Load(), "row"), t.Name(), path)
}

// dataOutput is standard output. CSV has no escapes, so on a terminal harmful characters are masked.
func (a *app) dataOutput() io.Writer {
	if !isTerminal(a.out) {
		return a.out
	}
	return transform.NewWriter(a.out, runes.Map(func(r rune) rune {
		if harmful(r) {
			return utf8.RuneError
		}
		return r
	}))
}

// writeWhole puts a file in place only after write has succeeded. It keeps the
// permissions of a file that it replaces, and writes straight to a pipe or device.
func writeWhole(path string, write func(io.Writer) error) error {
	mode := fs.FileMode(0o666)
	switch old, err := os.Stat(path); {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return err
	case !old.Mode().IsRegular():
		file, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		return errors.Join(write(file), file.Close())
	default:
		mode = old.Mode().Perm()
		if path, err = filepath.EvalSymlinks(path); err != nil {
			return err
		}
	}
	partial := filepath.Join(filepath.Dir(path), ".sds-export-"+rand.Text()[:8]+".partial")
	file, err := os.OpenFile(partial, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	defer os.Remove(partial)
	if err := errors.Join(write(file), file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(partial, path)
}
