package ingest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"sds/codec"
	"sds/internal/cdc"
	"sds/internal/filter"
	"sds/internal/suggest"
	sds "sds/sdk/go"
)

// target is a Rule together with its table.
type target struct {
	*Rule
	run   *Run
	table *sds.Table
	// layout is replaced, never changed, so the changes that wait to be written can keep theirs.
	*layout
	// keyChecked has the sources whose primary keys have been compared with the table's.
	keyChecked map[string]bool
}

// layout says where the attributes of one version of a table come from.
type layout struct {
	schema   *codec.Schema
	filter   *filter.Filter
	bindings []*binding
	// byColumn has an empty list for a column that is known and left out.
	byColumn map[string][]*binding
	// unique says that the table has such an index.
	unique bool
}

type binding struct {
	codec.Attribute
	Column
	isKey bool
}

// conflict stops the ingest: the table or the mapping must change first.
type conflict struct{ error }

func conflictf(format string, args ...any) error { return conflict{fmt.Errorf(format, args...)} }

// fold makes names equal that MySQL takes for the same.
func (t *target) fold(column string) string {
	if t.run.Format == cdc.Mongo {
		return column
	}
	return strings.ToLower(column)
}

func (t *target) load(ctx context.Context) error {
	spec, err := t.run.Client.DescribeTable(ctx, t.Table)
	if err != nil {
		return err
	}
	d := codec.Definition{Group: spec.Group, Hashed: spec.Hashed, Primary: spec.Primary}
	names := slices.Sorted(maps.Keys(spec.Attributes))
	for _, name := range names {
		d.Attributes = append(d.Attributes, codec.Attribute{Name: name, Type: spec.Attributes[name]})
	}
	l := &layout{byColumn: map[string][]*binding{}}
	if l.schema, err = codec.NewSchema(d); err != nil {
		return err
	}
	for _, x := range spec.Indexes {
		l.unique = l.unique || x.Unique
	}
	for name, c := range t.Columns {
		if as := spec.Attributes[name]; as == 0 {
			return conflictf("table %q has no attribute %q, which the mapping names; %s", t.Table, name, suggest.Hint(name, names))
		} else if (c.Scale != 0 || c.Unit != 0) && !as.Member().IsInteger() {
			return conflictf("attribute %q is of type %s; a scale or a unit applies only to an integer", name, as)
		}
	}
	for _, name := range t.Ignore {
		l.byColumn[t.fold(name)] = []*binding{}
	}
	for _, a := range l.schema.Attributes {
		c, mapped := t.Columns[a.Name]
		if !mapped && slices.ContainsFunc(t.Ignore, func(name string) bool { return t.fold(name) == t.fold(a.Name) }) {
			continue
		} else if !mapped {
			c.Path = []string{a.Name}
		}
		c.Zone = t.run.Zone
		b, column := &binding{a, c, l.schema.IsKey(a.Name)}, t.fold(c.Path[0])
		l.bindings, l.byColumn[column] = append(l.bindings, b), append(l.byColumn[column], b)
	}
	if err := l.compileFilter(t.Filter); err != nil {
		return conflictf("the filter of table %q: %w", t.Table, err)
	}
	t.layout = l
	return nil
}

func (l *layout) compileFilter(text string) (err error) {
	if text == "" {
		return nil
	}
	if l.filter, err = filter.Compile(text, l.schema); err == nil && len(l.filter.Undeclared()) > 0 {
		err = fmt.Errorf("%q is no attribute; a filter tests the record, not the source's row", l.filter.Undeclared()[0])
	}
	return err
}

// checkKey refuses a key under which two rows of the source could become one record.
func (t *target) checkKey(e *cdc.Event) error {
	if t.OwnKey || len(e.Key) == 0 || t.keyChecked[e.Source] {
		return nil
	}
	for _, column := range e.Key {
		if !slices.ContainsFunc(t.byColumn[t.fold(column)], func(b *binding) bool { return b.isKey }) {
			return conflictf("column %q is in the source's primary key, but no key attribute of table %q comes from it; name them under \"key\" in a mapping", column, t.Table)
		}
	}
	t.keyChecked[e.Source] = true
	return nil
}

// meet makes sure that a column is known, or has nothing to lose yet.
func (t *target) meet(ctx context.Context, f cdc.Field) error {
	as := f.Holder()
	if as == 0 || f.IsNull() && t.NewColumns != Add {
		return nil
	}
	// Somebody may have added it since.
	if err := t.reload(ctx); err != nil {
		return err
	}
	_, taken := t.schema.Attribute(f.Name)
	switch _, known := t.byColumn[t.fold(f.Name)]; {
	case known:
		return nil
	case taken == nil:
		return conflictf("column %q is new, but the attribute of that name in table %q comes from elsewhere; map or ignore the column", f.Name, t.Table)
	case t.NewColumns != Add:
		return conflictf("table %q has no attribute for the column %q; add one of type %s, or pass --new-columns add or --new-columns ignore", t.Table, f.Name, as)
	}
	err := t.run.patiently(ctx, func() error {
		return t.run.Client.AlterTable(ctx, t.Table, func(spec *sds.TableSpec) error {
			if spec.Attributes[f.Name] != 0 { // another copy came first
				return errAdded
			}
			spec.Attributes[f.Name] = as
			return nil
		})
	})
	if err == nil {
		t.run.Note(fmt.Sprintf("added attribute %q of type %s to table %s", f.Name, as, t.Table))
	} else if !errors.Is(err, errAdded) {
		return conflictf("adding an attribute for the column %q: %w", f.Name, err)
	}
	return t.reload(ctx)
}

func (t *target) reload(ctx context.Context) error {
	if err := t.run.patiently(ctx, func() error { return t.load(ctx) }); err != nil {
		return conflict{err}
	}
	return nil
}

var errAdded = errors.New("the attribute has been added")

// learn is meet for all columns of an event.
func (t *target) learn(ctx context.Context, e *cdc.Event) error {
	if t.NewColumns == Ignore || e.Op == cdc.Delete {
		return nil
	}
	fields := e.Row
	for _, edit := range e.Edits {
		if _, known := t.byColumn[edit.Path[0]]; known {
			continue
		} else if len(edit.Path) > 1 || edit.Resizes || edit.Opaque {
			if err := t.reload(ctx); err != nil || t.byColumn[edit.Path[0]] == nil {
				return cmp.Or(err, conflictf("an update is within the field %q, for which table %q has no attribute; map or ignore the field", edit.Path[0], t.Table))
			}
		}
		fields = append(slices.Clip(fields), cdc.Field{Name: edit.Path[0], Value: cdc.Value{JSON: edit.Value, Format: cdc.Mongo}})
	}
	for _, f := range fields {
		if _, known := t.byColumn[t.fold(f.Name)]; !known {
			if err := t.meet(ctx, f); err != nil {
				return err
			}
		}
	}
	return nil
}
