package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"sds/internal/recordfile"
	"sds/internal/specfile"
)

func (a *app) propose(ctx context.Context, path string, options recordfile.Options) error {
	if options.Format == recordfile.Parquet {
		return a.proposeFrom(ctx, strings.NewReader(""), path, options)
	}
	in, name, err := a.open(ctx, path)
	if err != nil {
		return err
	}
	defer in.Close()
	file, ok := in.(*os.File)
	if !ok || !isRegular(file) {
		// A proposal takes several readings, which a stream cannot give.
		if file, err = os.CreateTemp("", "sds-propose-*"); err != nil {
			return err
		}
		defer os.Remove(file.Name())
		defer file.Close()
		if _, err := io.Copy(file, in); err != nil {
			return err
		}
		if _, err := file.Seek(0, io.SeekStart); err != nil {
			return err
		}
	}
	defer context.AfterFunc(ctx, func() { file.Close() })()
	return a.proposeFrom(ctx, file, name, options)
}

func (a *app) proposeFrom(ctx context.Context, file io.ReadSeeker, name string, options recordfile.Options) error {
	progress := a.startProgress(func() string { return "reading the whole file for its types and key" })
	options.Note = func(message string) { progress.notef("%s: %s", name, message) }
	definition, err := recordfile.Propose(file, options)
	progress.stop()
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err != nil:
		return fmt.Errorf("%s: %w", name, err)
	}
	return a.printSpec(specfile.Spec{Definition: definition})
}

func isRegular(file *os.File) bool {
	info, err := file.Stat()
	return err == nil && info.Mode().IsRegular()
}
