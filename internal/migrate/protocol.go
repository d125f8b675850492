package migrate

import (
	"bytes"
	"fmt"
	"slices"

	"sds/codec"
	"sds/internal/catalog"
	"sds/internal/engine"
	"sds/internal/packed"
)

// This file has what a run and its source say to each other: JSON, and pages of rows.

// Limits of a page, which has at least one row.
const pageRows, pageBytes = 2000, 1 << 20

// Status is what a source says of itself.
type Status struct {
	catalog.Migration
	Role catalog.Role `json:"role"`
	// Format is the newest that its release stores.
	Format int `json:"format"`
	// Unreadable names the keys and apps whose secrets it cannot open.
	Unreadable []string `json:"unreadable,omitempty"`
}

// AbortRequest says whether a source that has moved is to serve again.
type AbortRequest struct {
	Force bool `json:"force"`
}

// view says what is read of the rows of transactions.
type view string

const (
	// stored leaves their locks and timestamps in.
	stored view = "stored"
	// committed reads their last committed values, and settled first waits for those that are running.
	committed view = "committed"
	settled   view = "settled"
)

// place is one family of a storage.
type place struct {
	Storage engine.TableID `json:"storage,string"`
	Family  engine.Family  `json:"family"`
}

// keySet is some rows of a place.
type keySet struct {
	place
	Keys [][]byte `json:"keys,omitempty"`
}

// distinct sorts the keys, and drops those that are repeated.
func (s keySet) distinct() keySet {
	slices.SortFunc(s.Keys, bytes.Compare)
	return keySet{s.place, slices.CompactFunc(s.Keys, bytes.Equal)}
}

// RowsRequest asks for the first rows of those that have the keys or, without any, of a span.
type RowsRequest struct {
	keySet
	View view   `json:"view"`
	Low  []byte `json:"low,omitempty"`
	High []byte `json:"high,omitempty"`
	// ExpiringAfter, if set, lets the rows of a span be left out unless they expire after that Unix millisecond.
	ExpiringAfter int64 `json:"expiring_after,omitempty"`
}

// ChangesRequest asks about a stretch of each partition of a table's log.
type ChangesRequest struct {
	Table string  `json:"table"`
	From  []int64 `json:"from"`
	To    []int64 `json:"to"`
}

// ChangesReply has the rows that the changes before Next can have touched. The records come last.
type ChangesReply struct {
	Touched []keySet `json:"touched"`
	Next    []int64  `json:"next"`
}

// LendRequest names a part of a snapshot, or none.
type LendRequest struct {
	catalog.Source
	Part codec.IndexID `json:"part"`
}

// LendReply has no storage if the snapshot is gone.
type LendReply struct {
	Storage engine.TableID `json:"storage,string"`
}

// encodePage writes 1 if more rows follow, and then each row's key, expiry and counted cells.
func encodePage(rows []engine.Row, more bool) []byte {
	w := append(make(packed.Writer, 0, sizeOf(rows)+16*len(rows)+1), 0)
	if more {
		w[0] = 1
	}
	for _, row := range rows {
		w = w.Bytes(row.Key).Numbers(uint64(row.Expires)).CountedCells(row.Cells)
	}
	return w
}

func decodePage(page []byte) (rows []engine.Row, more bool, err error) {
	in := packed.Reader{Rest: page}
	for more = in.Number() == 1; len(in.Rest) > 0; {
		rows = append(rows, engine.Row{Key: in.Bytes(), Expires: int64(in.Number()), Cells: in.CountedCells()})
	}
	if in.Err != nil || more && len(rows) == 0 {
		return nil, false, fmt.Errorf("the source has sent a malformed page of %d bytes", len(page))
	}
	return rows, more, nil
}

func sizeOf(rows []engine.Row) (size int) {
	for _, row := range rows {
		size += len(row.Key) + packed.SizeOf(row.Cells)
	}
	return size
}
