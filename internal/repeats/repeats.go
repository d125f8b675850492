// Package repeats finds the lines of a file that share a key, in bounded
// memory: digests of the keys are sorted in runs on disk and then merged.
package repeats

import (
	"bufio"
	"bytes"
	"container/heap"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
)

const (
	digestBytes = 16
	entryBytes  = digestBytes + 8
	runEntries  = 1 << 18
)

// An entry is a key's digest and then its line, big-endian, so that bytes sort by both.
type entry [entryBytes]byte

func (e *entry) line() int { return int(binary.BigEndian.Uint64(e[digestBytes:])) }

func compare(a, b entry) int { return bytes.Compare(a[:], b[:]) }

// Finder collects keys. The zero Finder is ready; Close it to remove its temporary file.
type Finder struct {
	pending []entry
	file    *os.File // full runs, one after another
	runs    int
}

// Add notes that key is on the given line. It does not keep key.
func (f *Finder) Add(key []byte, line int) error {
	var e entry
	digest := sha256.Sum256(key)
	copy(e[:], digest[:digestBytes])
	binary.BigEndian.PutUint64(e[digestBytes:], uint64(line))
	if f.pending = append(f.pending, e); len(f.pending) < runEntries {
		return nil
	}
	if err := f.spill(); err != nil {
		return fmt.Errorf("keeping track of keys in a temporary file: %w", err)
	}
	return nil
}

func (f *Finder) spill() (err error) {
	if f.file == nil {
		if f.file, err = os.CreateTemp("", "sds-keys-*"); err != nil {
			return err
		}
	}
	if _, err := f.file.Write(f.sortedRun()); err != nil {
		return err
	}
	f.pending, f.runs = f.pending[:0], f.runs+1
	return nil
}

func (f *Finder) sortedRun() []byte {
	slices.SortFunc(f.pending, compare)
	run := make([]byte, 0, len(f.pending)*entryBytes)
	for i := range f.pending {
		run = append(run, f.pending[i][:]...)
	}
	return run
}

// Each calls found for every line whose key is also on an earlier line, in no
// useful order, with the first line that has the key.
func (f *Finder) Each(found func(line, first int)) error {
	const runBytes = runEntries * entryBytes
	open := cursors{{source: bytes.NewReader(f.sortedRun())}}
	for i := range int64(f.runs) {
		open = append(open, &cursor{source: bufio.NewReader(io.NewSectionReader(f.file, i*runBytes, runBytes))})
	}
	// Every cursor starts on the zero entry, which sorts first and is skipped.
	var first entry
	for len(open) > 0 {
		least := open[0]
		if !bytes.Equal(least.at[:digestBytes], first[:digestBytes]) {
			first = least.at
		} else if least.at != (entry{}) {
			found(least.at.line(), first.line())
		}
		switch _, err := io.ReadFull(least.source, least.at[:]); {
		case errors.Is(err, io.EOF):
			heap.Pop(&open)
		case err != nil:
			return err
		default:
			heap.Fix(&open, 0)
		}
	}
	return nil
}

// Close removes the temporary file, if there is one.
func (f *Finder) Close() error {
	if f.file == nil {
		return nil
	}
	return errors.Join(f.file.Close(), os.Remove(f.file.Name()))
}

type cursor struct {
	source io.Reader
	at     entry
}

// cursors is a heap with the least entry on top.
type cursors []*cursor

func (c cursors) Len() int           { return len(c) }
func (c cursors) Less(i, j int) bool { return compare(c[i].at, c[j].at) < 0 }
func (c cursors) Swap(i, j int)      { c[i], c[j] = c[j], c[i] }
func (c *cursors) Push(x any)        { *c = append(*c, x.(*cursor)) }
func (c *cursors) Pop() any {
	last := (*c)[len(*c)-1]
	*c = (*c)[:len(*c)-1]
	return last
}
