// Package cdc reads the change messages of Canal, Debezium and MongoDB, and turns their values into ours without loss. It does no I/O.
package cdc

import (
	"encoding/json"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

// Format is a producer's kind of message.
type Format string

// The formats. Mongo is that of both the oplog and change streams.
const (
	Canal    Format = "canal-json"
	Debezium Format = "debezium-json"
	Mongo    Format = "mongo-json"
)

// Op is what an Event does.
type Op uint8

// The operations.
const (
	// Write has a row.
	Write Op = iota + 1
	// Amend has Edits, and the key as its Row.
	Amend
	// Delete has at least the key as its Row.
	Delete
	// Wipe says that all rows are gone, by a truncation, a drop or a rename.
	Wipe
)

// Event is one change. It shares memory with its message.
type Event struct {
	Op Op
	// Source is "database.table". That of a dropped database has no table.
	Source string
	// Order sorts events as the source made them, as far as the message tells. Time is in Unix milliseconds, or zero.
	Order []byte
	Time  int64
	Row   []Field
	// Whole says that a field which Row lacks has no value. Otherwise it has not changed.
	Whole bool
	// Before has former values, among them those of any key that has changed.
	Before []Field
	// Replaces says that Row takes the place of a document, of which Before is all that is known.
	Replaces bool
	Edits    []Edit
	// Key names the source's primary key, if the message does.
	Key []string
}

// Field is a column, or a top-level field of a document.
type Field struct {
	Name string
	Value
}

// Value is as the message has it.
type Value struct {
	JSON   gjson.Result
	Format Format
	// Type is nil unless the message declares it.
	Type *Type
}

// IsNull also holds for a path that leads nowhere.
func (v Value) IsNull() bool { return v.JSON.Type == gjson.Null }

// Decoder reads the messages of one partition or file, in order.
type Decoder struct {
	Format Format
	// Documents says that each message is a plain MongoDB document, as mongoexport writes it.
	Documents bool

	// types are the columns of the declarations that have been read, by their text.
	types map[string]map[string]*Type
	transactions
}

// Decode returns no event for a message that changes no row. The key may be empty.
func (d *Decoder) Decode(key, message []byte) ([]Event, error) {
	if len(message) == 0 || string(message) == "null" { // a tombstone
		return nil, nil
	}
	if !json.Valid(message) {
		return nil, fmt.Errorf("it is not JSON: %w", json.Unmarshal(message, new(json.RawMessage)))
	}
	root := gjson.ParseBytes(message)
	switch {
	case !utf8.Valid(message):
		return nil, errors.New("it is not UTF-8")
	case !root.IsObject():
		return nil, errors.New("it is not a JSON object")
	case d.Documents:
		return []Event{{Op: Write, Row: d.fields(root, nil), Whole: true, Key: mongoKey}}, nil
	case d.Format == Canal:
		return d.canal(root)
	case d.Format == Debezium:
		return d.debezium(key, root)
	}
	return d.mongo(root)
}

func (d *Decoder) fields(object gjson.Result, types map[string]*Type) []Field {
	if !object.IsObject() {
		return nil
	}
	fields := make([]Field, 0, max(len(types), 8))
	for name, value := range object.ForEach {
		fields = append(fields, Field{name.Str, Value{value, d.Format, types[name.Str]}})
	}
	return fields
}

// pick sets the members of an object that are wanted, in one pass.
func pick(object gjson.Result, wanted func(name string) *gjson.Result) {
	for name, value := range object.ForEach {
		if place := wanted(name.Str); place != nil {
			*place = value
		}
	}
}

func (d *Decoder) cachedTypes(declaration gjson.Result, read func(gjson.Result) map[string]*Type) map[string]*Type {
	const mostCached = 256
	types, known := d.types[declaration.Raw]
	if !known {
		if d.types == nil || len(d.types) == mostCached {
			d.types = map[string]map[string]*Type{}
		}
		own := gjson.ParseBytes([]byte(declaration.Raw)) // or the cache would keep the message
		types = read(own)
		d.types[own.Raw] = types
	}
	return types
}

func texts(array gjson.Result) (all []string) {
	for _, item := range array.Array() {
		all = append(all, item.String())
	}
	return all
}
