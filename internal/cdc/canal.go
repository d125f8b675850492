package cdc

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/tidwall/gjson"
)

func (d *Decoder) canal(root gjson.Result) ([]Event, error) {
	var id, database, table, key, isDDL, kind, happened, built, declared, data, old gjson.Result
	pick(root, func(name string) *gjson.Result {
		switch name {
		case "id":
			return &id
		case "database":
			return &database
		case "table":
			return &table
		case "pkNames":
			return &key
		case "isDdl":
			return &isDDL
		case "type":
			return &kind
		case "es":
			return &happened
		case "ts":
			return &built
		case "mysqlType":
			return &declared
		case "data":
			return &data
		case "old":
			return &old
		}
		return nil
	})
	// A message has no binlog position, and es is when its statement began, which a lock can put out of order.
	order := binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, built.Uint()), id.Uint())
	e := Event{Op: Write, Source: database.Str + "." + table.Str, Order: order, Time: max(happened.Int(), 0), Key: texts(key)}
	switch {
	case kind.Str == "TRUNCATE" || kind.Str == "ERASE":
		e.Op = Wipe
		return []Event{e}, nil
	case isDDL.Bool() || kind.Str == "QUERY":
		return nil, nil
	case kind.Str == "DELETE":
		e.Op = Delete
	case !kind.Exists():
		return nil, errors.New(`it has no "type", so it is no flat message of Canal; see --format`)
	case kind.Str != "INSERT" && kind.Str != "UPDATE":
		return nil, fmt.Errorf("its type %.40s is none of INSERT, UPDATE and DELETE", kind.Raw)
	}
	rows, formers := data.Array(), old.Array()
	if !data.IsArray() || len(formers) > 0 && len(formers) != len(rows) {
		return nil, errors.New(`"data" must list rows, and "old" none or as many`)
	}
	types := d.cachedTypes(declared, canalTypes)
	events := make([]Event, len(rows))
	for i, row := range rows {
		if e.Row = d.fields(row, types); e.Row == nil {
			return nil, fmt.Errorf(`row %d of "data" is not an object`, i+1)
		}
		if len(formers) > 0 {
			e.Before = d.fields(formers[i], types)
		}
		events[i] = e
	}
	return events, nil
}

func canalTypes(declared gjson.Result) map[string]*Type {
	types := map[string]*Type{}
	for name, text := range declared.ForEach {
		types[name.Str], _ = ParseType(text.Str) // an unknown one is left to the attribute's type
	}
	return types
}
