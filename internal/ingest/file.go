package ingest

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"io"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxLineBytes is above the JSON of MongoDB's largest entry.
const maxLineBytes = 64 << 20

// File is a Source with one message a line.
type File struct {
	feed   *Feed
	size   int64
	lines  *bufio.Reader
	line   int64
	latest atomic.Int64
}

// NewFile takes a size of zero for a stream, whose lines no later run can know again.
func NewFile(name string, in io.Reader, size int64) *File {
	text := transform.NewReader(in, unicode.BOMOverride(encoding.Nop.NewDecoder()))
	return &File{feed: &Feed{Name: name, Partition: -1}, size: size, lines: bufio.NewReaderSize(text, 1<<20)}
}

// Fetch implements Source. It does not keep lines back to wait for more of a stream.
func (f *File) Fetch(context.Context) (messages []Message, err error) {
	for size := 0; len(messages) < chunkMessages && size < chunkBytes && (len(messages) == 0 || f.size > 0 || f.hasLine()); {
		line, err := f.readLine()
		if line = bytes.TrimSpace(line); len(line) > 0 && (err == nil || errors.Is(err, io.EOF)) {
			if f.feed.ID == 0 {
				f.identify(line)
			}
			messages, size = append(messages, Message{Feed: f.feed, Offset: f.line, Value: line}), size+len(line)
		}
		if err != nil {
			return messages, err
		}
	}
	return messages, nil
}

func (f *File) hasLine() bool {
	buffered, _ := f.lines.Peek(f.lines.Buffered())
	return bytes.IndexByte(buffered, '\n') >= 0
}

func (f *File) readLine() (line []byte, err error) {
	f.line++
	for err = bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull); {
		var piece []byte
		piece, err = f.lines.ReadSlice('\n')
		if line = append(line, piece...); len(line) > maxLineBytes {
			return nil, fmt.Errorf("%s, line %d is longer than the limit of %d bytes", f.feed.Name, f.line, maxLineBytes)
		}
	}
	return line, err
}

// identify tells a file by its size and its first line, so that one which has been edited is another.
func (f *File) identify(first []byte) {
	if f.feed.ID = rand.Int64(); f.size > 0 {
		f.feed.ID = feedID(f.size, string(first))
	}
}

func feedID(parts ...any) int64 {
	hash := fnv.New64a()
	_, _ = fmt.Fprintln(hash, parts...) // a hash takes everything
	return int64(hash.Sum64())
}

// Commit implements Source.
func (f *File) Commit(_ context.Context, marks map[*Feed]Mark) {
	for _, mark := range marks {
		f.latest.Store(mark.Time)
	}
}

// Standing is how far a source is.
type Standing struct {
	// Lag counts the messages in Kafka that are not done.
	Lag *int64 `json:"lag,omitempty"`
	// Watermark is the source's time up to which all that has arrived is done. It is zero while that is not known.
	Watermark time.Time `json:"watermark,omitzero"`
}

func watermarkAt(ms int64) time.Time {
	if ms <= 0 {
		return time.Time{}
	}
	return time.UnixMilli(ms).UTC()
}

// Standing can be called at any time.
func (f *File) Standing() Standing { return Standing{Watermark: watermarkAt(f.latest.Load())} }

// Unfinished reports whether the file has ended within a transaction of the oplog, whose changes are then not written.
func (f *File) Unfinished() bool { return f.feed.decoder != nil && f.feed.decoder.Holding() }
