package cdc

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"sds/codec"
	"sds/internal/valuetext"
)

// Edit changes one place in a document.
type Edit struct {
	Path []string
	// Value is set there. One that does not exist removes the field.
	Value gjson.Result
	// Resizes gives an array a new Size instead.
	Resizes bool
	Size    int
	// Creates says that what the path leads through may be missing. Otherwise the source had it.
	Creates bool
	// Opaque marks a patch to the bytes of a value, which cannot be followed.
	Opaque bool
}

// At returns what is at a path within v. A string that holds JSON, as a MySQL column does, is looked into.
func (v Value) At(path []string) Value {
	if len(path) == 0 {
		return v
	}
	j := v.JSON
	if v.Format != Mongo && j.Type == gjson.String {
		j = gjson.Parse(j.Str)
	}
	for _, name := range path {
		if j.Type != gjson.JSON || v.Format == Mongo && isWrapper(j) {
			return Value{}
		}
		j = j.Get(gjson.Escape(name))
	}
	return Value{JSON: j, Format: Mongo} // whose strings are only ever text
}

// maxPadding is MongoDB's own limit on how far an array can be set beyond its end.
const maxPadding = 1_500_000

// node is a JSON value that has been taken apart as far as edits have needed.
type node struct {
	// raw is the text of one that has not.
	raw     string
	isArray bool
	names   []string
	items   []*node
	places  map[string]int
}

// Patch returns the JSON text of a document or an array after edits, whose paths start within it. An empty text is no value.
func Patch(text string, edits []Edit) (string, error) {
	if text != "" && !gjson.Valid(text) {
		text = ""
	}
	root := &node{raw: text}
	for _, e := range edits {
		if e.Opaque {
			return "", errors.New("the update patches its bytes; read a change stream with full documents")
		}
		if len(e.Path) > maxDepth {
			return "", errors.New("the update is nested too deeply")
		}
		if err := root.edit(e.Path, e); err != nil {
			return "", err
		}
	}
	return string(root.appendTo(nil)), nil
}

// open takes n apart. Anything but a document or an array becomes an empty document: older
// edits are replayed over rows that were loaded later, and the ones that follow mend the result.
func (n *node) open() {
	if n.places != nil {
		return
	}
	j := gjson.Parse(n.raw)
	n.raw, n.isArray, n.places = "", j.IsArray(), map[string]int{}
	if j.Type != gjson.JSON || isWrapper(j) {
		return
	}
	for name, item := range j.ForEach {
		n.add(name.Str, &node{raw: item.Raw})
	}
}

func (n *node) add(name string, item *node) {
	if n.items = append(n.items, item); !n.isArray {
		n.names, n.places[name] = append(n.names, name), len(n.names)
	}
}

func (n *node) resize(size int) error {
	if size < 0 || size > len(n.items)+maxPadding || size > 2*maxPadding {
		return fmt.Errorf("an array cannot be given %d elements", size)
	}
	for len(n.items) < size {
		n.add("", &node{raw: "null"})
	}
	n.items = n.items[:size]
	return nil
}

func (n *node) edit(path []string, e Edit) error {
	removes := !e.Resizes && !e.Value.Exists()
	switch {
	case len(path) == 0 && !e.Resizes:
		*n = node{raw: compact(e.Value)}
		return nil
	case len(path) == 0:
		if n.open(); !n.isArray {
			*n = node{isArray: true, places: map[string]int{}}
		}
		return n.resize(e.Size)
	case removes && n.places == nil && !strings.HasPrefix(n.raw, "{") && !strings.HasPrefix(n.raw, "["):
		return nil
	}
	n.open()
	place, err := strconv.Atoi(path[0])
	if n.isArray && (err != nil || place < 0) {
		*n = node{places: map[string]int{}}
	}
	known := n.isArray && place < len(n.items)
	if !n.isArray {
		place, known = n.places[path[0]]
	}
	switch {
	case removes && !known:
		return nil
	case removes && len(path) == 1 && n.isArray:
		n.items[place] = &node{raw: "null"}
		return nil
	case removes && len(path) == 1:
		n.items[place] = nil
		delete(n.places, path[0])
		return nil
	case !known && n.isArray:
		if err := n.resize(place + 1); err != nil {
			return err
		}
	case !known:
		place = len(n.items)
		n.add(path[0], new(node))
	}
	return n.items[place].edit(path[1:], e)
}

func (n *node) appendTo(text []byte) []byte {
	if n.places == nil {
		return append(text, n.raw...)
	}
	brackets := "{}"
	if n.isArray {
		brackets = "[]"
	}
	text = append(text, brackets[0])
	start := len(text)
	for i, item := range n.items {
		if item == nil {
			continue
		}
		if len(text) > start {
			text = append(text, ',')
		}
		if !n.isArray {
			text = append(valuetext.AppendJSON(text, codec.StringValue(n.names[i])), ':')
		}
		text = item.appendTo(text)
	}
	return append(text, brackets[1])
}

// Effect says what e does to the value at a path: nothing, or give it a new value, or change a part of it as within does.
func (e Edit) Effect(path []string) (value *Value, within *Edit) {
	common := min(len(path), len(e.Path))
	switch {
	case !slices.Equal(path[:common], e.Path[:common]):
		return nil, nil
	case len(e.Path) > len(path) || e.Opaque || e.Resizes && len(e.Path) == len(path):
		e.Path = e.Path[common:]
		return nil, &e
	case e.Resizes:
		if index, err := strconv.Atoi(path[common]); err != nil || index < e.Size {
			return nil, nil
		}
		return new(Value), nil
	}
	return new(Value{JSON: e.Value, Format: Mongo}.At(path[common:])), nil
}
