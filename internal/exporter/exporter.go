// Package exporter writes the records of a table as Parquet: to one file, or split by split to a place.
package exporter

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"sds/codec"
	"sds/internal/parquetfile"
	"sds/internal/place"
	sds "sds/sdk/go"
)

// groupBytes is how much goes into one row group, or one file of a place, before compression.
const groupBytes = 64 << 20

// A place has the file Unfinished while it is written, and Finished afterwards. Hadoop's tools know the latter.
const (
	Unfinished = "_UNFINISHED"
	Finished   = "_SUCCESS"
)

// Export is one run.
type Export struct {
	Table  *sds.Table
	Schema *codec.Schema
	// Query's attributes, if it names any, include the key.
	Query sds.Query
	// Whole says that it has no index, prefix or bounds.
	Whole bool
	// Lanes is how many splits are read at once.
	Lanes int
	// Rows counts those that have been read.
	Rows *atomic.Int64
}

func (e *Export) newWriter(out io.Writer) *parquetfile.Writer {
	return parquetfile.NewWriter(out, slices.DeleteFunc(parquetfile.ColumnsOf(e.Schema), func(c parquetfile.Column) bool {
		return len(e.Query.Attributes) > 0 && !slices.Contains(e.Query.Attributes, c.Name)
	}))
}

// copy calls full whenever a group's worth has been written.
func (e *Export) copy(ctx context.Context, queries []sds.Query, write func(codec.Record) error, full func() error) error {
	size := 0
	for _, q := range queries {
		if len(q.Attributes) == 0 { // or one that is added meanwhile would come too
			for _, a := range e.Schema.Attributes {
				q.Attributes = append(q.Attributes, a.Name)
			}
		}
		for record, err := range sds.ScanAs[codec.Record](ctx, e.Table, q) {
			if err == nil && size >= groupBytes {
				size, err = 0, full()
			}
			if err == nil {
				size, err = size+record.Size(), write(record)
			}
			if err != nil {
				return err
			}
			e.Rows.Add(1)
		}
	}
	return nil
}

// byBucket divides a split of a whole hashed table, so that the server need not merge its buckets for every page.
func byBucket(q sds.Query, split sds.Split) (queries []sds.Query) {
	const field = "$bucket"
	first, _ := split.Start[field].(int32)
	end, bounded := split.Stop[field].(int32)
	if !bounded {
		end = codec.Buckets
	}
	for bucket := first; bucket < end; bucket++ {
		q.Start, q.Stop = sds.Key{field: bucket}, sds.Key{field: bucket + 1}
		queries = append(queries, q)
	}
	return queries
}

// ToFile writes the records in order.
func (e *Export) ToFile(ctx context.Context, out io.Writer) error {
	w := e.newWriter(out)
	if err := e.copy(ctx, []sds.Query{e.Query}, w.Write, w.EndGroup); err != nil {
		return err
	}
	return w.Close()
}

// CheckEmpty refuses a place that holds anything, whose files a reader would take for part of the export.
func CheckEmpty(ctx context.Context, p place.Place) error {
	entries, err := p.List(ctx)
	if len(entries) > 0 {
		return fmt.Errorf("%s is not empty: it has %.200s; each export needs a place of its own", p, entries[0].Name)
	}
	return err
}

// ToPlace writes at least one file for each split. After a failure it removes them.
func (e *Export) ToPlace(ctx context.Context, to place.Place) error {
	splits := []sds.Split{{}}
	var err error
	if e.Query.Index == "" {
		if splits, err = e.Table.Splits(ctx, e.Query); err != nil {
			return err
		}
	}
	if err := to.WriteNew(ctx, Unfinished, nil); err != nil {
		return err
	}
	lanes, writing := errgroup.WithContext(ctx)
	lanes.SetLimit(e.Lanes)
	for number, split := range splits {
		q := e.Query
		if len(splits) > 1 {
			q.Prefix, q.Start, q.Stop = nil, split.Start, split.Stop
		}
		queries := []sds.Query{q}
		if e.Schema.Hashed && e.Whole {
			queries = byBucket(q, split)
		}
		lanes.Go(func() error { return e.writeSplit(writing, queries, to, number) })
	}
	if err = lanes.Wait(); err == nil {
		err = to.Write(ctx, Finished, nil)
	}
	if err != nil {
		return errors.Join(err, removeAll(ctx, to))
	}
	return to.Remove(ctx, Unfinished)
}

func (e *Export) writeSplit(ctx context.Context, queries []sds.Query, to place.Place, split int) error {
	var content bytes.Buffer
	w, number := e.newWriter(&content), 0
	store := func() error {
		if err := w.Close(); err != nil {
			return err
		}
		err := to.Write(ctx, fmt.Sprintf("part-%05d-%05d.parquet", split, number), content.Bytes())
		content.Reset()
		w, number = e.newWriter(&content), number+1
		return err
	}
	if err := e.copy(ctx, queries, func(r codec.Record) error { return w.Write(r) }, store); err != nil {
		return err
	}
	return store()
}

// removeAll leaves Unfinished to the last.
func removeAll(ctx context.Context, from place.Place) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	entries, err := from.List(ctx)
	for i := 0; i < len(entries) && err == nil; i++ {
		if strings.HasPrefix(entries[i].Name, "part-") {
			err = from.Remove(ctx, entries[i].Name)
		}
	}
	if err != nil {
		return err
	}
	return from.Remove(ctx, Unfinished)
}
