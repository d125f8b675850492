package records

import (
	"context"
	"fmt"
	"slices"

	"sds/internal/catalog"
	"sds/internal/engine"
	"sds/internal/fault"
)

// Store serves the records of every table. It is safe for concurrent use.
type Store struct {
	engine  engine.Engine
	catalog *catalog.Catalog
	queues  queues
}

// New returns a Store on the tables of c.
func New(e engine.Engine, c *catalog.Catalog) *Store {
	return &Store{engine: e, catalog: c}
}

// maxFanOut is how many engine calls one request may have under way.
const maxFanOut = 32

// Do runs one operation.
func (s *Store) Do(ctx context.Context, table string, op Op) (Result, error) {
	t, err := s.catalog.Serving(ctx, table)
	if err != nil {
		return Result{}, err
	}
	only, err := prepare(t, op)
	if err != nil {
		return Result{}, err
	}
	if op.Action == Get {
		err = s.get(ctx, t, only)
	} else {
		err = s.write(ctx, t, []*step{only}, false)
	}
	return only.result, err
}

// Batch runs operations that succeed or fail their conditions one by one. Those
// on one record run in order. All are validated first; after a later error,
// some may have been applied.
func (s *Store) Batch(ctx context.Context, table string, ops []Op) ([]Result, error) {
	t, steps, err := s.prepareBatch(ctx, table, ops)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(ops, func(op Op) bool { return op.Action != Get }) {
		err = s.writeByGroup(ctx, t, steps)
	} else if err = s.get(ctx, t, steps...); err == nil {
		err = checkReplySize(steps)
	}
	return resultsOf(steps, err)
}

// Atomic runs operations on one entity group in order and as one. If any
// condition fails, nothing is written and no result has a Record.
func (s *Store) Atomic(ctx context.Context, table string, ops []Op) ([]Result, error) {
	t, steps, err := s.prepareBatch(ctx, table, ops)
	if err != nil {
		return nil, err
	}
	if len(byGroup(steps, (*step).rowKey)) > 1 {
		if len(t.Schema.Group) == 0 {
			return nil, fault.Invalid.Errorf("table %q has no entity group, so an atomic batch can touch only one record", table)
		}
		return nil, fault.Invalid.Errorf("the items of an atomic batch must be in one entity group")
	}
	return resultsOf(steps, s.write(ctx, t, steps, true))
}

func (s *Store) prepareBatch(ctx context.Context, table string, ops []Op) (*catalog.Table, []*step, error) {
	if len(ops) == 0 {
		return nil, nil, fault.Invalid.Errorf("a batch needs at least one item")
	}
	if len(ops) > MaxBatchItems {
		return nil, nil, fault.TooLarge.Errorf("the batch has %d items; the limit is %d", len(ops), MaxBatchItems)
	}
	t, err := s.catalog.Serving(ctx, table)
	if err != nil {
		return nil, nil, err
	}
	steps := make([]*step, len(ops))
	for i, op := range ops {
		if steps[i], err = prepare(t, op); err != nil {
			return nil, nil, fmt.Errorf("item %d: %w", i+1, err)
		}
	}
	return t, steps, nil
}

func resultsOf(steps []*step, err error) ([]Result, error) {
	if err != nil {
		return nil, err
	}
	results := make([]Result, len(steps))
	for i, step := range steps {
		results[i] = step.result
	}
	return results, nil
}

// checkReplySize lets a single record of any size through, so that none is ever unreadable.
func checkReplySize(steps []*step) error {
	size, found := 0, 0
	for _, step := range steps {
		if step.action == Get && step.result.Record != nil {
			size, found = size+step.result.Record.Size(), found+1
		}
	}
	if found > 1 && size > MaxReplyBytes {
		return fault.TooLarge.Errorf("the batch reads %d bytes; the limit is %d, so get fewer records or attributes", size, MaxReplyBytes)
	}
	return nil
}

func (s *Store) get(ctx context.Context, t *catalog.Table, steps ...*step) error {
	keys := make([][]byte, len(steps))
	for i, step := range steps {
		keys[i] = step.key
	}
	rows, err := s.engine.Get(ctx, t.ID, engine.Data, keys...)
	if err != nil {
		return s.catalog.Explain(ctx, t, err)
	}
	for i, step := range steps {
		record, err := decodeRecord(t.Schema, step.key, rows[i].Cells)
		if err != nil {
			return err
		}
		step.result = Result{Held: true, Record: step.projection.apply(record)}
	}
	return nil
}
