//go:build sdks

package sdks

import (
	"encoding/hex"
	"fmt"
	"math"
	"math/big"
	"os"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// object is a step, or a map within one, as it travels.
type object = map[string]any

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func integer[N int | int64](n N) object { return object{"$int": fmt.Sprint(n)} }

// parse reads YAML into the form in which steps travel.
func parse(format string, args ...any) object {
	var document yaml.Node
	if err := yaml.Unmarshal(fmt.Appendf(nil, format, args...), &document); err != nil {
		panic(err)
	}
	return tagged(document.Content[0]).(object)
}

func load(path string) object { return parse("%s", must(os.ReadFile(path))) }

func tagged(n *yaml.Node) any {
	if n.Alias != nil {
		return tagged(n.Alias)
	}
	members := make([]any, len(n.Content))
	for i, member := range n.Content {
		members[i] = tagged(member)
	}
	var scalar any
	switch n.ShortTag() {
	case "!!map", "!some":
		all := object{}
		for i := 0; i < len(members); i += 2 {
			all[n.Content[i].Value] = members[i+1]
		}
		if n.Tag == "!some" {
			return object{"$some": all}
		}
		return all
	case "!!seq":
		return members
	case "!set":
		return object{"$set": members}
	case "!repeat":
		return strings.Repeat(n.Content[0].Value, must(strconv.Atoi(n.Content[1].Value)))
	case "!saved":
		return object{"$saved": n.Value}
	case "!!int":
		return integer(must(strconv.ParseInt(n.Value, 10, 64)))
	}
	if err := n.Decode(&scalar); err != nil {
		panic(err)
	}
	switch n.ShortTag() {
	case "!!float":
		return object{"$float": fmt.Sprintf("%016x", math.Float64bits(scalar.(float64)))}
	case "!!binary":
		return object{"$bytes": hex.EncodeToString([]byte(scalar.(string)))}
	}
	return scalar
}

// withSaved returns a copy in which each !saved has its value.
func withSaved(value any, saved object) any {
	switch v := value.(type) {
	case []any:
		list := make([]any, len(v))
		for i, member := range v {
			list[i] = withSaved(member, saved)
		}
		return list
	case object:
		if name, refers := v["$saved"].(string); refers {
			return saved[name]
		}
		all := object{}
		for name, member := range v {
			all[name] = withSaved(member, saved)
		}
		return all
	}
	return value
}

// spellings returns a scalar's kind and exact value, or two such where the language does not know the kind.
func spellings(value any) []string {
	if text, isText := value.(string); isText {
		return []string{"text " + text}
	}
	v, _ := value.(object)
	for tag, content := range v {
		switch digits, _ := content.(string); tag {
		case "$int":
			return []string{"int " + digits}
		case "$bytes":
			return []string{"bytes " + digits}
		case "$octets":
			return []string{"bytes " + digits, "text " + string(must(hex.DecodeString(digits)))}
		case "$float", "$number":
			f := math.Float64frombits(must(strconv.ParseUint(digits, 16, 64)))
			if tag == "$number" && math.Abs(f) < 1<<53 && f == math.Trunc(f) {
				return []string{fmt.Sprint("float ", f), "int " + big.NewFloat(f).Text('f', 0)}
			}
			return []string{fmt.Sprint("float ", f)}
		}
	}
	return nil
}

func matches(want, got any) bool {
	if spelled := spellings(want); spelled != nil {
		return slices.Contains(spellings(got), spelled[0])
	}
	gotMap, isMap := got.(object)
	gotList, isList := got.([]any)
	switch w := want.(type) {
	case []any:
		return isList && slices.EqualFunc(w, gotList, matches)
	case object:
		if members, isSet := w["$set"].([]any); isSet {
			if !isList {
				gotList, isList = gotMap["$set"].([]any)
			}
			lacks := func(m any) bool { return !slices.ContainsFunc(gotList, func(g any) bool { return matches(m, g) }) }
			return isList && len(gotList) == len(members) && !slices.ContainsFunc(members, lacks)
		}
		some, partial := w["$some"].(object)
		if partial {
			w = some
		}
		for name, member := range gotMap {
			if _, wanted := w[name]; !wanted && member != nil && !partial {
				return false
			}
		}
		for name, member := range w {
			if !matches(member, gotMap[name]) {
				return false
			}
		}
		return isMap || isList && len(gotList) == 0 // PHP has one empty array
	}
	return !isMap && !isList && want == got
}
