package ingest

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"sds/codec"
	"sds/internal/cdc"
	sds "sds/sdk/go"
)

// change is what one event does to one record.
type change struct {
	*layout
	table    *sds.Table
	message  *Message
	key      []byte
	action   sds.SourceAction
	record   codec.Record
	cleared  []string
	position *sds.SourcePosition
	// patches are edits within attributes that hold JSON, and filtered says that an attribute of the filter changes. Both need the stored record.
	patches  map[string][]cdc.Edit
	filtered bool
	// flaw is why the message is set aside, if this change turns out not to be a replay.
	flaw error
	// refusal is that of a unique index, at the last try.
	refusal error
}

func (b *binding) convert(v cdc.Value) (codec.Value, error) {
	v.Type = v.Type.Refined(b.Declared)
	if v.Type != nil && !v.Type.Fits(b.Type) {
		return codec.Value{}, conflictf("column %q is of type %s, which attribute %q of type %s cannot hold; a type cannot be changed, so map the column to a new attribute",
			strings.Join(b.Path, "."), v.Type.Name, b.Name, b.Type)
	}
	converted, err := v.Convert(b.Type, b.Options)
	if err != nil {
		return converted, fmt.Errorf("column %q: %w", strings.Join(b.Path, "."), err)
	}
	return converted, nil
}

// values returns a field for each attribute that the columns give, which may be null.
func (t *target) values(columns []cdc.Field, keyOnly bool) (codec.Record, error) {
	record := make(codec.Record, 0, len(columns))
	var bad error
	for _, column := range columns {
		for _, b := range t.byColumn[t.fold(column.Name)] {
			if keyOnly && !b.isKey {
				continue
			}
			value, err := b.convert(column.At(b.Path[1:]))
			if _, stops := errors.AsType[conflict](err); stops {
				return nil, err
			}
			record, bad = append(record, codec.Field{Name: b.Name, Value: value}), cmp.Or(bad, err)
		}
	}
	return record, bad
}

func (t *target) keyOf(record codec.Record) ([]byte, error) {
	key, err := t.schema.RowKey(record)
	for i := 0; err != nil && i < len(t.bindings); i++ {
		if b := t.bindings[i]; b.isKey && record.Get(b.Name).IsNull() {
			return nil, fmt.Errorf("it has no value in the column %q, which the key attribute %q needs", strings.Join(b.Path, "."), b.Name)
		}
	}
	return key, err
}

// changesOf returns none for an event that touches no attribute, and two for one that changes the key.
func (t *target) changesOf(e *cdc.Event, m *Message, number int) ([]*change, error) {
	c := &change{layout: t.layout, table: t.table, message: m, action: sds.SourceWrite}
	if !t.run.Baseline {
		c.position = &sds.SourcePosition{Order: e.Order, Time: time.UnixMilli(e.Time), Feed: m.Feed.ID, Offset: m.Offset, Part: int32(number)}
	}
	var err error
	if c.record, err = t.values(e.Row, e.Op != cdc.Write); err == nil {
		c.key, err = t.keyOf(c.record)
	}
	switch {
	case err != nil:
		return nil, err
	case e.Op == cdc.Delete:
		c.action = sds.SourceDelete
		return []*change{c}, nil
	case e.Op == cdc.Amend:
		return c.amend(e.Edits)
	}
	former, err := t.formerOf(c, e)
	if err != nil {
		return nil, err
	}
	if e.Whole {
		given := make(map[string]bool, len(c.record))
		for _, f := range c.record {
			given[f.Name] = true
		}
		for _, b := range t.bindings {
			if !given[b.Name] {
				c.cleared = append(c.cleared, b.Name)
			}
		}
	}
	if c.separateNulls(); t.filter != nil && !t.filter.Match(c.record) {
		if c.position == nil {
			return nil, nil
		}
		c.becomeDelete()
	}
	return append(former, c), nil
}

// formerOf returns the deletion of the record's former key, if it has had another.
func (t *target) formerOf(c *change, e *cdc.Event) ([]*change, error) {
	if len(e.Before) == 0 {
		return nil, nil
	}
	key, err := t.values(e.Before, true)
	for _, f := range c.record {
		if t.schema.IsKey(f.Name) && !slices.ContainsFunc(key, func(old codec.Field) bool { return old.Name == f.Name }) {
			if key = append(key, f); e.Replaces {
				return nil, fmt.Errorf("it may have changed the key attribute %q; read a change stream with full documents from before and after", f.Name)
			}
		}
	}
	if _, stops := errors.AsType[conflict](err); stops {
		return nil, err
	}
	former := *c
	former.action, former.record = sds.SourceDelete, key
	if former.key, _ = t.schema.RowKey(key); err != nil || former.key == nil || bytes.Equal(former.key, c.key) {
		return nil, nil //nolint:nilerr // no record can be under a key that cannot be stored
	}
	return []*change{&former}, nil
}

func (c *change) separateNulls() {
	c.record = slices.DeleteFunc(c.record, func(f codec.Field) bool {
		if f.Value.IsNull() {
			c.cleared = append(c.cleared, f.Name)
		}
		return f.Value.IsNull()
	})
}

func (c *change) keyFields() codec.Record {
	return slices.DeleteFunc(slices.Clone(c.record), func(f codec.Field) bool { return !c.schema.IsKey(f.Name) })
}

func (c *change) becomeDelete() { c.action, c.record, c.cleared = sds.SourceDelete, c.keyFields(), nil }

func (c *change) amend(edits []cdc.Edit) ([]*change, error) {
	c.action = sds.SourceAmend
	keyParts := len(c.record)
	for _, edit := range edits {
		for _, b := range c.byColumn[edit.Path[0]] {
			value, within := edit.Effect(b.Path)
			switch {
			case value == nil && within == nil:
				continue
			case b.isKey:
				return nil, fmt.Errorf("it changes the key attribute %q; read a change stream with full documents from before and after", b.Name)
			case within != nil && b.Type != codec.TypeString:
				return nil, fmt.Errorf("it changes a part of the field %q, which attribute %q of type %s cannot follow; map it to a string, or read a change stream with full documents",
					strings.Join(b.Path, "."), b.Name, b.Type)
			case within != nil && c.patches == nil:
				c.patches = map[string][]cdc.Edit{b.Name: {*within}}
			case within != nil:
				c.patches[b.Name] = append(c.patches[b.Name], *within)
			default:
				converted, err := b.convert(*value)
				if err != nil {
					return nil, err
				}
				c.record = append(slices.DeleteFunc(c.record, func(f codec.Field) bool { return f.Name == b.Name }), codec.Field{Name: b.Name, Value: converted})
				delete(c.patches, b.Name)
			}
			c.filtered = c.filtered || c.filter != nil && slices.Contains(c.filter.Attributes(), b.Name)
		}
	}
	if len(c.record) == keyParts && len(c.patches) == 0 {
		return nil, nil
	}
	c.separateNulls()
	return []*change{c}, nil
}

func (c *change) needsRecord() bool {
	return c.action == sds.SourceAmend && (c.filtered || len(c.patches) > 0)
}

// on returns the change as it is for a stored record, which is nil if it is missing.
func (c *change) on(stored codec.Record) (*change, error) {
	done := *c
	if done.patches = nil; stored == nil {
		done.record, done.cleared, done.flaw = c.keyFields(), nil, errRaced // the server can tell whether it was deleted later
		return &done, nil
	}
	merged := slices.DeleteFunc(stored, func(f codec.Field) bool { return slices.Contains(c.cleared, f.Name) || !c.record.Get(f.Name).IsNull() })
	merged = append(merged, c.record...)
	for name, edits := range c.patches {
		if merged.Get(name).IsNull() && !edits[0].Creates {
			done.flaw = fmt.Errorf("it changes a part of attribute %q, which has no value; write the document again at the source", name)
			continue
		}
		text, err := cdc.Patch(merged.Get(name).Text(), edits)
		if err != nil {
			return nil, fmt.Errorf("attribute %q: %w", name, err)
		} else if text == "" {
			continue
		}
		other := func(f codec.Field) bool { return f.Name == name }
		patched := codec.Field{Name: name, Value: codec.StringValue(text)}
		merged, done.record = append(slices.DeleteFunc(merged, other), patched), append(slices.DeleteFunc(slices.Clone(done.record), other), patched)
		done.cleared = slices.DeleteFunc(slices.Clone(done.cleared), func(cleared string) bool { return cleared == name })
	}
	if c.filtered && !c.filter.Match(merged) {
		done.becomeDelete()
	}
	return &done, nil
}

// size is at least that of the change in a request.
func (c *change) size() int {
	const perChange, perField, perMember = 160, 28, 8
	size := perChange + c.record.Size() + perField*len(c.record)
	for _, f := range c.record {
		size += perMember * len(f.Value.Members())
	}
	for _, name := range c.cleared {
		size += 4 + len(name)
	}
	return size
}
