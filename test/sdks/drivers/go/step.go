package main

import (
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
	"time"

	"sds/codec"
	sds "sds/sdk/go"
)

// step is a step, or an object within one, with native values.
type step map[string]any

func convert[A, B any](list []A, one func(A) B) []B {
	all := make([]B, len(list))
	for i, member := range list {
		all[i] = one(member)
	}
	return all
}

// decode trusts the test to write its tags well.
func decode(value any) any {
	if list, isList := value.([]any); isList {
		return convert(list, decode)
	}
	object, isObject := value.(map[string]any)
	if !isObject {
		return value
	}
	for name, member := range object {
		digits, _ := member.(string)
		switch object[name] = decode(member); name {
		case "$int":
			n, _ := strconv.ParseInt(digits, 10, 64)
			return n
		case "$float":
			bits, _ := strconv.ParseUint(digits, 16, 64)
			return math.Float64frombits(bits)
		case "$bytes":
			bytes, _ := hex.DecodeString(digits)
			return bytes
		case "$set":
			return object[name]
		}
	}
	return step(object)
}

func encode(value any) any {
	switch v := reflect.ValueOf(value); {
	case v.CanInt():
		return step{"$int": strconv.FormatInt(v.Int(), 10)}
	case v.CanFloat():
		return step{"$float": fmt.Sprintf("%016x", math.Float64bits(v.Float()))}
	case v.Kind() == reflect.Slice && v.Type().Elem().Kind() == reflect.Uint8:
		return step{"$bytes": hex.EncodeToString(v.Bytes())}
	case v.Kind() == reflect.Slice:
		list := []any{}
		for _, member := range v.Seq2() {
			list = append(list, encode(member.Interface()))
		}
		return list
	case v.Kind() == reflect.Map && !v.IsNil():
		object := step{}
		for name, member := range v.Seq2() {
			object[fmt.Sprint(name)] = encode(member.Interface())
		}
		return object
	}
	return value
}

func entry[T any](s step, name string) T {
	value, _ := s[name].(T)
	return value
}

func (s step) text(name string) string           { return entry[string](s, name) }
func (s step) number(name string) int64          { return entry[int64](s, name) }
func (s step) part(name string) step             { return entry[step](s, name) }
func (s step) seconds(name string) time.Duration { return time.Duration(s.number(name)) * time.Second }

func (s step) record(name string) any {
	if s[name] == nil {
		return nil
	}
	return sds.Record(s.part(name))
}

func (s step) names(name string) []string {
	return convert(entry[[]any](s, name), func(name any) string { return name.(string) })
}

func (s step) steps() []step {
	return convert(entry[[]any](s, "steps"), func(inner any) step { return inner.(step) })
}

func (s step) amounts(name string) map[string]int64 {
	amounts := map[string]int64{}
	for attribute := range s.part(name) {
		amounts[attribute] = s.part(name).number(attribute)
	}
	return amounts
}

func (s step) filter() sds.Filter {
	if where := entry[[]any](s, "where"); where != nil {
		return sds.Where(where[0].(string), where[1:]...)
	}
	return sds.Filter{}
}

func (s step) conditions() []sds.Condition {
	switch c := entry[[]any](s, "compare"); {
	case c != nil:
		return []sds.Condition{sds.If(c[0].(string), sds.Operator(c[1].(string)), c[2])}
	case s["exists"] == true:
		return []sds.Condition{sds.IfExists()}
	case s["exists"] == false:
		return []sds.Condition{sds.IfNotExists()}
	case s["where"] != nil:
		return []sds.Condition{s.filter()}
	}
	return nil
}

func (s step) op() sds.Op {
	op := map[any]sds.Op{
		"get": sds.GetOp(s.record("key"), s.names("attributes")...), "put": sds.PutOp(s.record("record"), s.conditions()...),
		"remove": sds.RemoveOp(s.record("key"), s.conditions()...), "increment": sds.IncrementOp(s.record("key"), s.amounts("by")),
	}[s["do"]]
	if s["do"] == "remove" && s["attributes"] != nil {
		op = sds.RemoveAttributesOp(s.record("key"), s.names("attributes"), s.conditions()...)
	}
	if s["table"] != nil {
		op = op.In(client.Table(s.text("table")))
	}
	return op
}

func (s step) query() sds.Query {
	return sds.Query{
		Index: s.text("index"), Prefix: s.record("prefix"), Start: s.record("start"), Stop: s.record("stop"), Reverse: s["reverse"] != nil,
		Filter: s.filter(), Attributes: s.names("attributes"), Limit: int(s.number("limit")), PageSize: int(s.number("page_size")),
	}
}

func (s step) key(name string) []codec.KeyPart {
	return convert(s.names(name), func(part string) codec.KeyPart {
		attribute, descending := strings.CutPrefix(part, "-")
		return codec.KeyPart{Attribute: attribute, Descending: descending}
	})
}

// edit applies a spec, or a change, whose additions have a prefix.
func (s step) edit(prefix string, spec *sds.TableSpec) (err error) {
	if prefix == "" {
		*spec = sds.TableSpec{Attributes: map[string]codec.Type{}, Primary: s.key("primary"), Group: s.key("group"), Hashed: s["hashed"] != nil}
	}
	for name, word := range s.part(prefix + "attributes") {
		kind, failure := codec.ParseType(word.(string))
		spec.Attributes[name], err = kind, errors.Join(err, failure)
	}
	for name := range s.part(prefix + "indexes") {
		x := s.part(prefix + "indexes").part(name)
		err = errors.Join(err, spec.AddIndex(name, sds.IndexSpec{
			Key: x.key("key"), Kind: sds.IndexKind(x.text("kind")), Projections: x.names("projections"), Unique: x["unique"] != nil, Group: x.key("group"), Hashed: x["hashed"] != nil,
		}))
	}
	for name := range s.part(prefix + "streams") {
		x := s.part(prefix + "streams").part(name)
		err = errors.Join(err, spec.AddStream(name, sds.StreamSpec{View: sds.StreamView(x.text("view")), Attributes: x.names("attributes"), Retention: x.seconds("retention_seconds")}))
	}
	for _, name := range s.names("drop_attributes") {
		delete(spec.Attributes, name)
	}
	err = errors.Join(err, errors.Join(convert(s.names("drop_indexes"), spec.DropIndex)...), errors.Join(convert(s.names("drop_streams"), spec.DropStream)...))
	spec.Transactional, spec.Quota = spec.Transactional || s["transactional"] != nil, cmp.Or(spec.Quota, new(sds.TableQuota))
	if s["ttl_seconds"] != nil {
		spec.TTL = s.seconds("ttl_seconds")
	}
	spec.Quota.Read.Units, spec.Quota.Write.Units = cmp.Or(s.number("read_units"), spec.Quota.Read.Units), cmp.Or(s.number("write_units"), spec.Quota.Write.Units)
	return err
}

func describe(spec sds.TableSpec) step {
	key := func(parts []codec.KeyPart) []string {
		return convert(parts, func(p codec.KeyPart) string { return map[bool]string{true: "-"}[p.Descending] + p.Attribute })
	}
	attributes, indexes, streams, quota := step{}, step{}, step{}, cmp.Or(spec.Quota, new(sds.TableQuota))
	for name, kind := range spec.Attributes {
		attributes[name] = kind.String()
	}
	for name, x := range spec.Indexes {
		indexes[name] = step{"key": key(x.Key), "kind": x.Kind, "projections": x.Projections, "unique": x.Unique, "group": key(x.Group), "hashed": x.Hashed}
	}
	for name, s := range spec.Streams {
		streams[name] = step{"view": s.View, "attributes": s.Attributes, "retention_seconds": s.Retention / time.Second}
	}
	return step{
		"attributes": attributes, "primary": key(spec.Primary), "group": key(spec.Group), "hashed": spec.Hashed, "indexes": indexes, "streams": streams,
		"transactional": spec.Transactional, "ttl_seconds": spec.TTL / time.Second, "read_units": quota.Read.Units, "write_units": quota.Write.Units,
	}
}
