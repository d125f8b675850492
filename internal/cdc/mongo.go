package cdc

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
)

var mongoKey = []string{"_id"}

func (d *Decoder) mongo(root gjson.Result) ([]Event, error) {
	switch m := root.Map(); {
	case m["operationType"].Exists():
		return d.changeEvent(m)
	case m["op"].Exists():
		return d.oplogEntry(m)
	}
	return nil, errors.New(`it has neither "op" nor "operationType", so it is no oplog entry or change event; see --format, and --baseline for plain documents`)
}

// mongoEvent starts one at a timestamp of the cluster.
func mongoEvent(timestamp gjson.Result) (Event, error) {
	seconds, count := timestamp.Get("$timestamp.t"), timestamp.Get("$timestamp.i")
	if !seconds.Exists() {
		return Event{}, errors.New(`its "ts" or "clusterTime" is no $timestamp of Extended JSON`)
	}
	order := binary.BigEndian.AppendUint64(nil, seconds.Uint()<<32|count.Uint()&0xffffffff)
	return Event{Order: order, Time: int64(uint32(seconds.Uint())) * 1000, Key: mongoKey}, nil
}

// integerOf reads either form of Extended JSON.
func integerOf(j gjson.Result) int64 {
	for _, content := range j.ForEach {
		return content.Int()
	}
	return 0
}

func (d *Decoder) changeEvent(m map[string]gjson.Result) ([]Event, error) {
	kind := m["operationType"].Str
	e, err := mongoEvent(m["clusterTime"])
	e.Source = m["ns"].Get("db").Str + "." + m["ns"].Get("coll").Str
	// The events of a transaction share their time. The front of a resume token numbers them, and tokens sort.
	token := m["_id"].Get("_data").Str
	front, _ := hex.DecodeString(token[:min(len(token), 40)])
	e.Order, e.Before = append(e.Order, front...), d.fields(m["fullDocumentBeforeChange"], nil)
	switch whole := d.fields(m["fullDocument"], nil); {
	case kind == "drop" || kind == "dropDatabase":
		e.Op = Wipe
		return []Event{e}, nil
	case kind == "rename":
		e.Op = Wipe
		return []Event{e, {Op: Wipe, Source: m["to"].Get("db").Str + "." + m["to"].Get("coll").Str}}, nil
	case kind != "insert" && kind != "replace" && kind != "update" && kind != "delete":
		return nil, nil
	case kind == "delete" && e.Before != nil:
		e.Op, e.Row = Delete, e.Before
	case kind == "delete":
		e.Op, e.Row = Delete, d.fields(m["documentKey"], nil)
	case whole != nil:
		if e.Op, e.Row, e.Whole, e.Replaces = Write, whole, true, kind != "insert"; e.Before == nil {
			e.Before = d.fields(m["documentKey"], nil)
		}
	case kind == "update" && m["updateDescription"].IsObject():
		e.Op, e.Row, e.Edits = Amend, d.fields(m["documentKey"], nil), describedEdits(m["updateDescription"])
	}
	if e.Row == nil {
		return nil, fmt.Errorf("this %s lacks its fullDocument, updateDescription or documentKey", kind)
	}
	return []Event{e}, err
}

func describedEdits(description gjson.Result) (edits []Edit) {
	plain := description.Get("disambiguatedPaths").Map()
	pathOf := func(dotted string) (path []string) {
		for _, part := range plain[dotted].Array() {
			if part.IsObject() {
				part = gjson.Parse(fmt.Sprint(integerOf(part)))
			}
			path = append(path, part.String())
		}
		if path == nil {
			return strings.Split(dotted, ".")
		}
		return path
	}
	for _, array := range description.Get("truncatedArrays").Array() {
		edits = append(edits, Edit{Path: pathOf(array.Get("field").Str), Resizes: true, Size: int(integerOf(array.Get("newSize")))})
	}
	for _, name := range description.Get("removedFields").Array() {
		edits = append(edits, Edit{Path: pathOf(name.Str)})
	}
	if updated := description.Get("updatedFields"); updated.IsObject() {
		for name, value := range updated.ForEach {
			edits = append(edits, Edit{Path: pathOf(name.Str), Value: value})
		}
	}
	return edits
}
