package ingest

import (
	"io"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"sds/internal/cdc"
	"sds/internal/strictyaml"
	"sds/internal/suggest"
)

// Rule sends the rows of some source tables to one of ours.
type Rule struct {
	// Source is a pattern of "database.table", or of the table alone. An empty one is chosen by the first messages.
	Source string
	Table  string
	Filter string
	// Columns say where attributes come from, if not from the column of their name.
	Columns map[string]Column
	// OwnKey allows a key that leaves out some of the source's.
	OwnKey bool
	// Ignore names the columns that are left out, and the attributes that are left alone.
	Ignore     []string
	NewColumns Policy
}

// Column is where one attribute comes from.
type Column struct {
	// Path is a column's name, and perhaps a way into it.
	Path []string
	// Declared tells what the messages do not.
	Declared *cdc.Type
	cdc.Options
}

// Policy says what becomes of a column that the table has no attribute for.
type Policy string

// The policies. An empty one is Stop.
const (
	Stop   Policy = "stop"
	Add    Policy = "add"
	Ignore Policy = "ignore"
)

// Policies lists them.
var Policies = []string{string(Stop), string(Add), string(Ignore)}

// Takes reports whether the rule is for a source.
func (r *Rule) Takes(source string) bool {
	database, table, _ := strings.Cut(source, ".")
	if table == "" && database != "" { // all of a database
		pattern, _, qualified := strings.Cut(r.Source, ".")
		matched, _ := path.Match(pattern, database)
		return qualified && matched
	}
	if !strings.Contains(r.Source, ".") {
		source = table
	}
	matched, _ := path.Match(r.Source, source)
	return matched
}

// ReadMapping reads a YAML file. The name is for messages.
func ReadMapping(name string, in io.Reader) (rules []*Rule, err error) {
	root, err := strictyaml.Parse(name, in)
	if err != nil {
		return nil, err
	}
	err = root.Read(strictyaml.Fields{"tables": func(list strictyaml.Node) error {
		for _, item := range list.Items() {
			rule, err := readRule(item)
			if err != nil {
				return err
			}
			rules = append(rules, rule)
		}
		return nil
	}})
	if err == nil && len(rules) == 0 {
		err = root.Errorf(`the mapping needs a list of "tables", each with a source and a table`)
	}
	return rules, err
}

func text(to *string) func(strictyaml.Node) error {
	return func(n strictyaml.Node) (err error) {
		*to, err = n.Text()
		return err
	}
}

func texts(to *[]string) func(strictyaml.Node) error {
	return func(n strictyaml.Node) error {
		for _, item := range n.Items() {
			*to = append(*to, "")
			if err := text(&(*to)[len(*to)-1])(item); err != nil {
				return err
			}
		}
		return nil
	}
}

func readRule(n strictyaml.Node) (*Rule, error) {
	r := &Rule{Columns: map[string]Column{}}
	columns := func(n strictyaml.Node) error {
		return n.Pairs(func(attribute string, key, value strictyaml.Node) (err error) {
			if _, repeated := r.Columns[attribute]; repeated {
				return key.Errorf("attribute %q is mapped twice", attribute)
			}
			r.Columns[attribute], err = readColumn(attribute, value)
			return err
		})
	}
	err := n.Read(strictyaml.Fields{
		"source": text(&r.Source), "table": text(&r.Table), "filter": text(&r.Filter), "ignore": texts(&r.Ignore),
		"new_columns": text((*string)(&r.NewColumns)), "columns": columns,
		"key": func(n strictyaml.Node) error {
			r.OwnKey = true
			return columns(n)
		},
	})
	switch _, malformed := path.Match(r.Source, ""); {
	case err != nil:
	case r.Source == "" || r.Table == "":
		err = n.Errorf(`each of the tables needs a "source" and a "table"`)
	case malformed != nil:
		err = n.Errorf("the source %q is no name or pattern", r.Source)
	case r.NewColumns != "" && !slices.Contains(Policies, string(r.NewColumns)):
		err = n.Errorf("new_columns cannot be %q; %s", r.NewColumns, suggest.Hint(string(r.NewColumns), Policies))
	}
	return r, err
}

var units = map[string]time.Duration{"days": 24 * time.Hour, "s": time.Second, "ms": time.Millisecond, "us": time.Microsecond, "ns": time.Nanosecond}

func readColumn(attribute string, n strictyaml.Node) (c Column, err error) {
	from := func(n strictyaml.Node) error {
		if dotted, err := n.Text(); err == nil {
			c.Path = strings.Split(dotted, ".")
			return nil
		}
		return texts(&c.Path)(n) // for names that hold a dot
	}
	if !n.IsMapping() {
		err = from(n)
	} else {
		var declared, scale, unit string
		if err = n.Read(strictyaml.Fields{"from": from, "type": text(&declared), "scale": text(&scale), "unit": text(&unit)}); err == nil {
			err = c.setOptions(n, declared, scale, unit)
		}
	}
	if len(c.Path) == 0 {
		c.Path = []string{attribute}
	}
	return c, err
}

func (c *Column) setOptions(n strictyaml.Node, declared, scale, unit string) (err error) {
	if c.Unit = units[unit]; c.Unit == 0 && unit != "" {
		return n.Errorf("the unit must be days, s, ms, us or ns, not %q", unit)
	}
	if c.Scale, err = strconv.Atoi(scale); scale != "" && (err != nil || c.Scale < 0 || c.Scale > 18) {
		return n.Errorf("the scale must be from 0 to 18, not %q", scale)
	}
	if c.Declared, err = cdc.ParseType(declared); declared != "" && err != nil {
		return n.Errorf("%w", err)
	}
	return nil
}
