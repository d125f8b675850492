package importer

import (
	"context"
	"errors"
	"hash/crc32"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"sds/internal/recordfile"
	sds "sds/sdk/go"
)

// sender spreads puts over lanes, each of which sends one batch at a time.
// After a failure nothing more is sent, and nothing is sent again: a request
// with an unknown outcome could still land on top of a later row.
type sender struct {
	*Import
	lanes   []*lane
	running sync.WaitGroup
	failure atomic.Pointer[error]
}

type lane struct {
	filling []put
	bytes   int
	full    chan []put

	// The lane's goroutine owns these until it ends.
	unknown      int
	firstMissing int
	touched      int // the last line of which anything was sent
	refused      int // the last line that the server refused
}

func startSender(ctx context.Context, im *Import) *sender {
	s := &sender{Import: im}
	for range max(im.Lanes, 1) {
		l := &lane{full: make(chan []put, 1), firstMissing: math.MaxInt}
		s.lanes = append(s.lanes, l)
		s.running.Go(func() { s.drain(ctx, l) })
	}
	return s
}

func (s *sender) failed() bool { return s.failure.Load() != nil }

// add blocks while the row's lane is behind, which bounds memory.
func (s *sender) add(key []byte, puts []put) {
	l := s.lanes[crc32.ChecksumIEEE(key)%uint32(len(s.lanes))]
	for _, p := range puts {
		size := p.bytes + itemOverhead + len(s.Table.Name())
		if len(l.filling) == sds.MaxBatchOps || batchOverhead+l.bytes+size > sds.MaxRequestBytes {
			l.flush()
		}
		l.filling, l.bytes = append(l.filling, p), l.bytes+size
	}
}

func (l *lane) flush() {
	if len(l.filling) > 0 {
		l.full <- l.filling
		l.filling, l.bytes = nil, 0
	}
}

func (s *sender) drain(ctx context.Context, l *lane) {
	for batch := range l.full {
		s.deliver(ctx, l, batch)
	}
}

// deliver sends a batch. If the server refuses what it holds, as an index may, halving finds the rows at fault.
func (s *sender) deliver(ctx context.Context, l *lane, batch []put) {
	if batch = slices.DeleteFunc(batch, func(p put) bool { return p.line == l.refused }); len(batch) == 0 {
		return
	}
	if !s.failed() {
		l.touched = max(l.touched, batch[len(batch)-1].line)
		err := s.send(ctx, batch)
		refused := errors.Is(err, sds.ErrExists) || errors.Is(err, sds.ErrInvalid) || errors.Is(err, sds.ErrTooLarge)
		switch {
		case err == nil:
			for _, p := range batch {
				if p.last {
					s.written.Add(1)
				}
			}
			return
		case refused && len(batch) > 1:
			s.deliver(ctx, l, slices.Clone(batch[:len(batch)/2]))
			s.deliver(ctx, l, batch[len(batch)/2:])
			return
		case refused:
			l.refused = batch[0].line
			if err := s.countBad(&recordfile.RowError{Line: l.refused, Err: err}); err != nil {
				s.failure.CompareAndSwap(nil, &err)
			}
			return
		}
		s.failure.CompareAndSwap(nil, &err)
	}
	for _, p := range batch {
		if p.last && p.line <= l.touched {
			l.unknown++
		}
	}
	l.firstMissing = min(l.firstMissing, batch[0].line)
}

func (s *sender) send(ctx context.Context, batch []put) error {
	switch {
	case s.DryRun:
		return nil
	case len(batch) == 1:
		err := s.Table.Put(ctx, batch[0].record) // has room for the largest values
		if errors.Is(err, sds.ErrInvalid) {
			// With a condition, a put may carry only some attributes of a lazy index.
			err = s.Table.Put(ctx, batch[0].record, sds.Where("true"))
		}
		return err
	}
	ops := make([]sds.Op, len(batch))
	for i, p := range batch {
		ops[i] = sds.PutOp(p.record)
	}
	_, err := s.Table.Batch(ctx, ops...)
	return err
}

// finish sends what is left and waits. firstMissing is math.MaxInt if all was written.
func (s *sender) finish() (unknown, firstMissing int, err error) {
	for _, l := range s.lanes {
		l.flush()
		close(l.full)
	}
	s.running.Wait()
	firstMissing = math.MaxInt
	for _, l := range s.lanes {
		unknown, firstMissing = unknown+l.unknown, min(firstMissing, l.firstMissing)
	}
	if failure := s.failure.Load(); failure != nil {
		err = *failure
	}
	return unknown, firstMissing, err
}
