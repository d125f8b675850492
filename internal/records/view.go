package records

import (
	"context"
	"slices"

	"sds/codec"
	"sds/internal/engine"
	"sds/internal/fault"
)

// ViewField is a reserved int64 field of a scan's start: the catalog's view that is read in the table's place. Page.Next has it too.
const ViewField = "$view"

func (sc *scan) cutView() error {
	value := sc.Start.Get(ViewField)
	switch {
	case value.IsNull():
		return nil
	case !value.Type().IsInteger() || value.Int() == 0 || sc.snapshot != 0:
		return fault.Invalid.Errorf("%s must be the number of a view, and come without %s", ViewField, SnapshotField)
	case sc.Index != "" || sc.Action != Read && sc.Action != Count:
		return fault.Invalid.Errorf("a view can only be read, and not through an index")
	}
	sc.view = engine.TableID(value.Int())
	sc.Start = slices.DeleteFunc(slices.Clone(sc.Start), func(f codec.Field) bool { return f.Name == ViewField })
	return nil
}

func (s *Store) readView(ctx context.Context, sc *scan) (page Page, err error) {
	if err := s.catalog.UseView(ctx, sc.table, sc.view); err != nil {
		return Page{}, err
	}
	rows, err := newMerger(ctx, s.engine, sc.view, sc.keys.spans(sc.Reverse), sc.allowance.rows(sc.Limit+1))
	if err == nil {
		page, _, err = sc.read(ctx, tableCursor{rows, sc})
	}
	if page.Next != nil {
		page.Next = append(page.Next, codec.Field{Name: ViewField, Value: codec.Int64Value(int64(sc.view))})
	}
	return page, err
}
