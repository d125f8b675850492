package recordfile

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// names matches column names as people write them to the names of a table.
type names struct {
	all    []string
	exact  map[string]bool
	folded map[string]string // to "" if several names fold alike
}

func newNames(all []string) *names {
	n := &names{all: all, exact: map[string]bool{}, folded: map[string]string{}}
	for _, name := range all {
		n.exact[name] = true
		key := fold(name)
		if _, taken := n.folded[key]; taken || key == "" {
			name = ""
		}
		n.folded[key] = name
	}
	return n
}

func (n *names) match(written string) (name string, ok bool) {
	if n.exact[written] {
		return written, true
	}
	name = n.folded[fold(written)]
	return name, name != ""
}

// fold drops letter case, spacing, underscores, hyphens and invisible marks.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || r == '_' || r == '-' || unicode.Is(unicode.Cf, r) {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFKC.String(name))
}
