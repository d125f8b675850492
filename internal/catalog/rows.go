package catalog

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"

	"sds/codec"
	"sds/internal/engine"
	"sds/internal/fault"
)

// The meta table's rows are keyed like records, by owner, kind, name and
// number. An owner is an entity group, so one commit can change any of its rows.
// Each row holds one JSON document.
var metaSchema, _ = codec.NewSchema(codec.Definition{
	Attributes: []codec.Attribute{
		{Name: "owner", Type: codec.TypeString}, {Name: "kind", Type: codec.TypeString},
		{Name: "name", Type: codec.TypeString}, {Name: "number", Type: codec.TypeInt32},
	},
	Group:   []codec.KeyPart{{Attribute: "owner"}},
	Primary: []codec.KeyPart{{Attribute: "kind"}, {Attribute: "name"}, {Attribute: "number"}},
})

// The owners: the installation itself, and the account of the root key.
const (
	systemOwner = ""
	rootOwner   = "root"
)

// The kinds of row.
const (
	kindFormat = "format" // the one row that every release can read
	kindTable  = "table"  // name: the table's
	kindSchema = "schema" // name: the table's id; number: the version
	kindJob    = "job"    // name: the table's id; number: the job's
	kindLoose  = "loose"  // name: the id of storage that no table owns
)

func metaKey(parts ...string) codec.Record {
	key := make(codec.Record, len(parts))
	for i, part := range parts {
		key[i] = codec.Field{Name: metaSchema.Attributes[i].Name, Value: codec.StringValue(part)}
	}
	return key
}

// rowKey takes only names that have been checked, which always fit.
func rowKey(owner, kind, name string, number int) []byte {
	key, _ := metaSchema.RowKey(append(metaKey(owner, kind, name), codec.Field{Name: "number", Value: codec.Int32Value(int32(number))}))
	return key
}

func tableKey(name string) []byte { return rowKey(rootOwner, kindTable, name, 0) }

func (c *Catalog) read(ctx context.Context, key []byte) (engine.Row, error) {
	rows, err := c.engine.Get(ctx, engine.MetaTable, engine.Data, key)
	if err != nil {
		return engine.Row{}, catalogError(err)
	}
	return rows[0], nil
}

// catalogError keeps a missing meta table from being taken for a missing user table.
func catalogError(err error) error {
	if errors.Is(err, engine.ErrNoTable) {
		return fault.Unavailable.Errorf("storage is unavailable: the catalog's table is missing")
	}
	return err
}

// rows walks the rows under an owner, a kind and, optionally, a name.
func (c *Catalog) rows(ctx context.Context, parts ...string) iter.Seq2[engine.Row, error] {
	prefix, _ := metaSchema.Prefix(metaKey(parts...))
	span := engine.Span{Family: engine.Data, Low: prefix.Bytes, High: engine.PrefixEnd(prefix.Bytes), MaxRows: 500, MaxBytes: 1 << 20}
	return func(yield func(engine.Row, error) bool) {
		for more := true; more; {
			rows, further, err := c.engine.Scan(ctx, engine.MetaTable, span)
			if err != nil {
				yield(engine.Row{}, catalogError(err))
				return
			}
			for _, row := range rows {
				if span = span.After(row.Key); exists(row) && !yield(row, nil) {
					return
				}
			}
			more = further
		}
	}
}

func (c *Catalog) commit(ctx context.Context, changes ...engine.Change) error {
	defer c.coordinator.Notify(JobsTopic)
	defer c.cache.invalidate()
	return catalogError(c.engine.Commit(ctx, engine.MetaTable, engine.FirstEpoch, changes))
}

func exists(row engine.Row) bool { return len(row.Cells) > 0 }

// store replaces a row, as it was read, with a document.
func store(row engine.Row, document any) engine.Change {
	text, _ := json.Marshal(document) // the documents hold only plain fields
	cell := engine.Cell{Column: codec.ColumnPayload, Value: codec.AppendCell(nil, codec.BinaryValue(text))}
	return engine.Change{Family: engine.Data, Key: row.Key, Op: engine.Replace, Cells: []engine.Cell{cell}, Seen: row.Version}
}

func erase(row engine.Row) engine.Change {
	return engine.Change{Family: engine.Data, Key: row.Key, Op: engine.Delete, Seen: row.Version}
}

// storeTable replaces a table's entry, and adds the jobs that it has started.
func storeTable(row engine.Row, t *Table) []engine.Change {
	changes := []engine.Change{store(row, t)}
	for _, job := range t.started {
		changes = append(changes, blindly(store(engine.Row{Key: jobKey(t.ID, job.Number)}, job)))
	}
	return changes
}

func blindly(change engine.Change) engine.Change {
	change.Guard = engine.Blind
	return change
}

// keepVersion records t among the table's past schemas.
func keepVersion(t *Table) engine.Change {
	return blindly(store(engine.Row{Key: rowKey(rootOwner, kindSchema, t.ID.String(), t.Version)}, t))
}

func decode(row engine.Row, document any) error {
	payload, err := codec.DecodeCell(row.Cells[0].Value)
	if err == nil {
		err = json.Unmarshal(payload.Bytes(), document)
	}
	if err != nil {
		return fault.Internal.Errorf("a row of the catalog is corrupt: %w", err)
	}
	return nil
}

func decodeTable(row engine.Row) (*Table, error) {
	t := &Table{Schema: &codec.Schema{}}
	err := decode(row, t)
	if err != nil {
		return nil, err
	}
	if t.Schema, err = codec.NewSchema(t.Schema.Definition); err == nil {
		err = t.bindIndexes()
	}
	if err != nil {
		return nil, fault.Internal.Errorf("the catalog's entry for table %q is corrupt: %w", t.Name, err)
	}
	return t, nil
}

// readTable reads a table's entry from the engine.
func (c *Catalog) readTable(ctx context.Context, name string) (*Table, engine.Row, error) {
	if err := checkName("table", name); err != nil {
		return nil, engine.Row{}, err
	}
	row, err := c.read(ctx, tableKey(name))
	if err != nil {
		return nil, row, fmt.Errorf("looking up table %q: %w", name, err)
	}
	if !exists(row) {
		return nil, row, fault.NotFound.Errorf("table %q does not exist", name)
	}
	t, err := decodeTable(row)
	return t, row, err
}

// readTableAs is readTable for a name that must still be that of the given table.
func (c *Catalog) readTableAs(ctx context.Context, name string, id engine.TableID) (*Table, engine.Row, error) {
	t, row, err := c.readTable(ctx, name)
	if err == nil && t.ID != id {
		return nil, row, errReplaced(name)
	}
	return t, row, err
}

func errReplaced(name string) error {
	return fault.NotFound.Errorf("table %q was dropped or renamed during the call", name)
}
