package records

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"sds/internal/engine"
)

// litter holds the tables to which this server has written receipts, each with the time of the first since its last sweep.
type litter struct{ sync.Map } // engine.TableID → time.Time

func (l *litter) note(table engine.TableID) {
	if _, noted := l.Load(table); !noted {
		l.LoadOrStore(table, time.Now())
	}
}

// SweepReceipts removes expired ones from the embedded engine, which unlike HBase keeps expired rows until it is told.
func (s *Store) SweepReceipts(ctx context.Context) (err error) {
	for table, since := range s.littered.Range {
		if time.Since(since.(time.Time)) < s.receiptLife {
			continue
		}
		if s.littered.Delete(table); !s.engine.Shared() {
			err = errors.Join(err, s.sweepReceipts(ctx, table.(engine.TableID)))
		}
	}
	return err
}

func (s *Store) sweepReceipts(ctx context.Context, table engine.TableID) (err error) {
	for cursor := []byte{}; cursor != nil && err == nil; {
		var rows []engine.Row
		rows, cursor, err = s.receiptsFrom(ctx, table, cursor)
		expired := slices.DeleteFunc(slices.Clone(rows), func(r engine.Row) bool { return len(r.Cells) > 0 })
		if len(expired) < len(rows) {
			s.littered.note(table)
		}
		err = errors.Join(err, s.engine.Discard(ctx, table, engine.System, expired))
	}
	if errors.Is(err, engine.ErrNoTable) {
		return nil
	}
	return err
}

func (s *Store) receiptsFrom(ctx context.Context, table engine.TableID, cursor []byte) (rows []engine.Row, next []byte, err error) {
	rows, next, err = stretchOf(ctx, s.engine, table, engine.System, cursor)
	return slices.DeleteFunc(rows, func(r engine.Row) bool { return !IsReceipt(r.Key) }), next, err
}

// KeepsReceipts looks at one stretch of a table for a receipt from before a time, which may hold a value that has been removed since.
func (s *Store) KeepsReceipts(ctx context.Context, table engine.TableID, before time.Time, cursor []byte) (keeps bool, next []byte, err error) {
	rows, next, err := s.receiptsFrom(ctx, table, cursor)
	limit := before.Add(s.receiptLife).UnixMilli()
	return slices.ContainsFunc(rows, func(r engine.Row) bool { return len(r.Cells) > 0 && r.Expires <= limit }), next, err
}
