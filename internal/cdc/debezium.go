package cdc

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

type envelope struct{ schema, payload, before, after, source, op gjson.Result }

func (e *envelope) member(name string) *gjson.Result {
	switch name {
	case "schema":
		return &e.schema
	case "payload":
		return &e.payload
	case "before":
		return &e.before
	case "after":
		return &e.after
	case "source":
		return &e.source
	case "op":
		return &e.op
	}
	return nil
}

func (d *Decoder) debezium(key []byte, root gjson.Result) ([]Event, error) {
	var m envelope
	var types map[string]*Type
	if pick(root, m.member); m.payload.Exists() && m.schema.Exists() {
		root, types = m.payload, d.cachedTypes(m.schema, debeziumTypes)
		pick(root, m.member)
	}
	e := debeziumSource(m.source, m.op.Str == "r")
	switch m.op.Str {
	case "c", "r", "u":
		e.Op, e.Row, e.Before = Write, d.fields(m.after, types), d.fields(m.before, types)
		e.Row = slices.DeleteFunc(e.Row, isUnavailable)
	case "d":
		e.Op, e.Row = Delete, d.fields(m.before, types)
	case "t":
		e.Op = Wipe
		return []Event{e}, nil
	case "m":
		return nil, nil
	default:
		return nil, notARow(root, m.op)
	}
	keyObject := gjson.ParseBytes(key)
	if payload := keyObject.Get("payload"); payload.IsObject() {
		keyObject = payload
	}
	keyFields := d.fields(keyObject, types)
	for _, f := range keyFields {
		e.Key = append(e.Key, f.Name)
	}
	if e.Row == nil && e.Op == Delete {
		e.Row = keyFields
	}
	if e.Row == nil {
		return nil, fmt.Errorf(`its op is %s, but "before" or "after" is not the row`, m.op.Raw)
	}
	return []Event{e}, nil
}

// isUnavailable finds what stands for a large value that the binlog has left out, as text or in base64.
func isUnavailable(f Field) bool {
	return f.JSON.Str == "__debezium_unavailable_value" || f.JSON.Str == "X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ=="
}

// notARow passes over tombstones, heartbeats, and what tells of schemas and transactions.
func notARow(payload, op gjson.Result) error {
	switch members := payload.Map(); {
	case op.Exists():
		return fmt.Errorf("its op %.40s is none of c, r, u, d and t", op.Raw)
	case payload.Type == gjson.Null, members["ddl"].Exists(), len(members) == 1 && members["ts_ms"].Exists(),
		members["event_count"].Exists() && members["status"].Exists():
		return nil
	}
	return errors.New(`it has no "op", so it is no change event of Debezium; see --format, and leave out any transformation that flattens events`)
}

func debeziumSource(source gjson.Result, snapshot bool) Event {
	var connector, database, table, happened, file, position, sequence gjson.Result
	pick(source, func(name string) *gjson.Result {
		switch name {
		case "connector":
			return &connector
		case "db":
			return &database
		case "table":
			return &table
		case "ts_ms":
			return &happened
		case "file":
			return &file
		case "pos":
			return &position
		case "sequence":
			return &sequence
		}
		return nil
	})
	e := Event{Source: database.Str + "." + table.Str, Time: max(happened.Int(), 0), Whole: connector.Str == "sds"}
	if e.Whole {
		e.Order = binary.BigEndian.AppendUint64(nil, sequence.Uint())
	} else if number, err := strconv.ParseUint(file.Str[strings.LastIndexByte(file.Str, '.')+1:], 10, 32); err == nil {
		// "row" is left out: it starts again within a compressed transaction, whose events all have one position.
		e.Order = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint32(nil, uint32(number)), position.Uint())
		if !snapshot {
			e.Order = append(e.Order, 1)
		}
	}
	return e
}

var (
	connectKinds = map[string]Kind{
		"boolean": Bool, "int8": Integer, "int16": Integer, "int32": Integer, "int64": Integer, "float": Float, "double": Float,
		"float32": Float, "float64": Float, "string": Text, "bytes": Binary, "array": Document, "map": Document, "struct": Document,
	}
	// logicalTypes are by the last part of their names, which Debezium and Kafka Connect share.
	logicalTypes = map[string]Type{
		"Decimal": {Kind: Decimal, Packed: true}, "VariableScaleDecimal": {Kind: Decimal}, "Bits": {Kind: Bits, Wide: true},
		"Json": {Kind: Document}, "EnumSet": {Kind: Set},
		"Date": {Kind: Date, Unit: 24 * time.Hour}, "IsoDate": {Kind: Date}, "ZonedTimestamp": {Kind: Instant}, "IsoTimestamp": {Kind: DateTime},
		"Timestamp": {Kind: DateTime, Unit: time.Millisecond}, "MicroTimestamp": {Kind: DateTime, Unit: time.Microsecond}, "NanoTimestamp": {Kind: DateTime, Unit: time.Nanosecond},
		"Time": {Kind: Duration, Unit: time.Millisecond}, "MicroTime": {Kind: Duration, Unit: time.Microsecond}, "NanoTime": {Kind: Duration, Unit: time.Nanosecond},
	}
)

func debeziumTypes(schema gjson.Result) map[string]*Type {
	types := map[string]*Type{}
	for _, field := range schema.Get(`fields.#(field=="after").fields`).Array() {
		name, parameters := field.Get("name").Str, field.Get("parameters").Map()
		name = name[strings.LastIndexByte(name, '.')+1:]
		t, logical := logicalTypes[name]
		if t.Name = name; !logical {
			t = Type{Name: field.Get("type").Str, Kind: connectKinds[field.Get("type").Str]}
		}
		t.Scale, t.Wide = int(parameters["scale"].Int()), t.Wide && parameters["length"].Int() >= 64
		switch source, _ := ParseType(parameters["__debezium.source.column.type"].Str); {
		case source == nil:
		case t.Kind == Integer && source.Kind == Integer:
			t.Name, t.Wide = source.Name, source.Wide
		case t.Kind == Text && source.Kind == Decimal:
			t = Type{Name: source.Name, Kind: Decimal}
		}
		if t.Kind != 0 {
			types[field.Get("field").Str] = &t
		}
	}
	return types
}
