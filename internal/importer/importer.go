// Package importer writes a stream of rows to a table in concurrent batches,
// and accounts for every row.
package importer

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync/atomic"

	"sds/codec"
	"sds/internal/recordfile"
	"sds/internal/repeats"
	sds "sds/sdk/go"
)

// ErrTooManyBad ends a run that has met Import.MaxBad bad rows.
var ErrTooManyBad = errors.New("too many bad rows")

// Import is one run. Set its fields, then call Run once.
type Import struct {
	Table  *sds.Table
	Schema *codec.Schema
	// Lanes is the number of requests in flight. Rows with one key share a lane,
	// which keeps them in file order.
	Lanes int
	// DryRun checks every row and sends none.
	DryRun bool
	// Baseline writes no record that has had an ingested change.
	Baseline bool
	// MaxBad, if not zero, ends the run at that many bad rows.
	MaxBad int
	// OnBad is told of each row that cannot be written. Several goroutines may call it.
	OnBad func(*recordfile.RowError)
	// OnRepeat is told, at the end, of each line that has the key of an earlier one.
	OnRepeat func(line, first int)

	written, bad, superseded atomic.Int64
}

// Report accounts for the rows that were read: each is Bad, Written, Unknown or
// Unsent. In a dry run, Written counts those that would be.
type Report struct {
	Rows    int `json:"rows"`
	Written int `json:"written"`
	Bad     int `json:"bad"`
	// Unknown rows were in a request that failed, and may or may not be stored.
	Unknown int `json:"unknown"`
	// Unsent rows are not stored: they were never sent, or a quota refused them.
	Unsent int `json:"unsent"`
	// Superseded are those of the Written that a baseline has left to newer changes.
	Superseded int `json:"superseded,omitempty"`
	// Repeats are the good rows whose key is also on an earlier line.
	Repeats int `json:"repeated_keys"`
	// MissingFrom is set if the run ended early. Every good row above that line is written.
	MissingFrom int `json:"missing_from_line,omitempty"`
	// UnknownLines and UnsentLines name those rows, and UnreadFrom the line at which reading stopped short of the end.
	UnknownLines []int `json:"unknown_lines,omitempty"`
	UnsentLines  []int `json:"unsent_lines,omitempty"`
	UnreadFrom   int   `json:"unread_from_line,omitempty"`
}

// Written returns how many rows the server has acknowledged. It can be called during Run.
func (im *Import) Written() int64 { return im.written.Load() }

// Run imports the rows. The error says why it ended early; bad rows and
// repeated keys alone are only counted. The Report is valid either way.
func (im *Import) Run(ctx context.Context, rows *recordfile.Reader) (Report, error) {
	var keys repeats.Finder
	defer keys.Close()
	var report Report
	s := startSender(ctx, im)
	lastLine, err := im.feed(ctx, rows, s, &keys, &report)
	unknown, unsent, sendErr := s.finish()
	report.Written, report.Bad, report.Unknown, report.Unsent = int(im.Written()), int(im.bad.Load()), len(unknown), len(unsent)
	report.UnknownLines, report.UnsentLines, report.Superseded = unknown, unsent, int(im.superseded.Load())
	if errors.Is(err, io.EOF) {
		err = nil
	} else {
		report.UnreadFrom = lastLine + 1
	}
	if sendErr != nil {
		err = sendErr
	}
	if err != nil {
		report.MissingFrom = slices.Min(slices.Concat(unknown, unsent, []int{lastLine + 1}))
	}
	return report, errors.Join(err, keys.Each(func(line, first int) {
		report.Repeats++
		im.OnRepeat(line, first)
	}))
}

// feed hands rows to the sender until the file ends, with io.EOF, or something
// fails, and returns the line of the last row that it dealt with.
func (im *Import) feed(ctx context.Context, rows *recordfile.Reader, s *sender, keys *repeats.Finder, report *Report) (lastLine int, err error) {
	for !s.failed() && ctx.Err() == nil {
		row, err := rows.Next()
		var puts []put
		if err == nil {
			puts, err = im.plan(row)
		}
		bad, isBad := errors.AsType[*recordfile.RowError](err)
		switch {
		case isBad:
			report.Rows++
			lastLine = bad.Line
			if err := im.countBad(bad); err != nil {
				return lastLine, err
			}
			continue
		case err == nil:
			err = keys.Add(row.Key, row.Line)
		}
		if err != nil {
			return lastLine, err
		}
		s.add(row.Key, puts)
		report.Rows++
		lastLine = row.Line
	}
	return lastLine, ctx.Err()
}

func (im *Import) countBad(row *recordfile.RowError) error {
	if im.OnBad(row); im.bad.Add(1) == int64(im.MaxBad) {
		return ErrTooManyBad
	}
	return nil
}
