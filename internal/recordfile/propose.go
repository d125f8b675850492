package recordfile

import (
	"cmp"
	"errors"
	"hash/maphash"
	"io"
	"regexp"
	"slices"

	"sds/codec"
	"sds/internal/repeats"
)

// Bounds on the search for a key. Candidates are tried on a sample first, and
// only those that pass cost a reading of the whole file.
const (
	sampleSize      = 50_000
	maxCombined     = 12 // columns tried in pairs and triples
	maxFullChecks   = 8
	maxKeyCellBytes = 1024
)

var idLike = regexp.MustCompile(`(^|[_ -])(?i:id|key|code|uuid|sku)$|[a-z]I[dD]$`)

// Propose works out a table for a file: types that hold every value in it, and a
// key that no two rows share. It reads the file several times, from the start.
func Propose(file io.ReadSeeker, o Options) (codec.Definition, error) {
	survey := func(o Options) ([]*survey, int, error) { return surveyFile(file, o) }
	if o.Format == Parquet {
		survey = surveyParquet
	}
	columns, rows, err := survey(o)
	if err != nil {
		return codec.Definition{}, err
	}
	if rows == 0 {
		return codec.Definition{}, errors.New("the file has no rows to propose a spec from")
	}
	p := proposer{file: file, options: o}
	p.options.Note = nil
	for _, c := range columns {
		t := c.proposedType()
		p.attributes = append(p.attributes, codec.Attribute{Name: c.name, Type: t})
		switch {
		case c.doubt != "" && c.looks&(likeText|likeBool|likeArray) == 0:
			o.notef("column %q is proposed as a string because of %s; if it holds numbers, pass --decimal comma or --decimal point", c.name, c.doubt)
		case t == codec.TypeString && c.texts > 0 && 2*c.texts < c.rows:
			o.notef("column %q is proposed as a string because of a few values such as %s", c.name, c.firstText)
		case t.IsSet():
			o.notef("column %q is proposed as a set, which keeps its members sorted", c.name)
		}
		if c.rows == rows && !t.IsSet() && c.longest <= maxKeyCellBytes {
			p.candidates = append(p.candidates, p.attributes[len(p.attributes)-1])
		}
	}
	slices.SortStableFunc(p.candidates, func(a, b codec.Attribute) int { return cmp.Compare(keyRank(a), keyRank(b)) })
	p.candidates = p.candidates[:min(len(p.candidates), codec.MaxKeyParts)]
	return p.findKey(rows)
}

// keyRank puts identifiers first and measurements last.
func keyRank(a codec.Attribute) int {
	switch {
	case a.Type.IsFloating():
		return 2
	case idLike.MatchString(a.Name):
		return 0
	}
	return 1
}

type proposer struct {
	file       io.ReadSeeker
	options    Options
	attributes []codec.Attribute
	candidates []codec.Attribute // those with a value in every row, best first
}

// choices lists keys as indexes into the candidates, shortest first.
func (p *proposer) choices() [][]int {
	var all [][]int
	for i := range p.candidates {
		all = append(all, []int{i})
	}
	for k := range min(len(p.candidates), maxCombined) {
		for j := range k {
			all = append(all, []int{j, k})
			for i := range j {
				all = append(all, []int{i, j, k})
			}
		}
	}
	cost := func(choice []int) int {
		if p.candidates[choice[len(choice)-1]].Type.IsFloating() {
			return len(choice) + 3
		}
		return len(choice)
	}
	slices.SortStableFunc(all, func(a, b []int) int { return cmp.Compare(cost(a), cost(b)) })
	return all
}

func (p *proposer) findKey(rows int) (codec.Definition, error) {
	errNoKey := errors.New("no columns tell all rows apart, so some rows would overwrite others; remove repeated rows or add a column that numbers them")
	if len(p.candidates) == 0 {
		return codec.Definition{}, errNoKey
	}
	sample, err := p.sample()
	if err != nil {
		return codec.Definition{}, err
	}
	checks := 0
	for _, choice := range p.choices() {
		if !distinct(sample, choice) {
			continue
		}
		if rows == len(sample) {
			return p.definition(choice), nil
		}
		if unique, err := p.unique(choice); unique || err != nil {
			return p.definition(choice), err
		}
		if checks++; checks == maxFullChecks {
			break
		}
	}
	if unique, err := p.unique(p.everything()); unique || err != nil {
		return p.definition(p.everything()), err
	}
	return codec.Definition{}, errNoKey
}

func (p *proposer) everything() []int {
	choice := make([]int, len(p.candidates))
	for i := range choice {
		choice[i] = i
	}
	return choice
}

// definition puts the key's parts in the order of the file.
func (p *proposer) definition(choice []int) codec.Definition {
	d := codec.Definition{Attributes: p.attributes}
	for _, a := range p.attributes {
		if slices.ContainsFunc(choice, func(i int) bool { return p.candidates[i] == a }) {
			d.Primary = append(d.Primary, codec.KeyPart{Attribute: a.Name})
		}
	}
	return d
}

// read goes through the file as an import with the chosen key would, while visit asks for more.
func (p *proposer) read(choice []int, visit func(Row) (more bool, err error)) error {
	schema, err := codec.NewSchema(p.definition(choice))
	if err != nil {
		return err
	}
	if _, err := p.file.Seek(0, io.SeekStart); err != nil {
		return err
	}
	r, err := NewReader(p.file, schema, p.options)
	for more := true; more && err == nil; {
		var row Row
		if row, err = r.Next(); err == nil {
			more, err = visit(row)
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// sample returns a hash of each candidate's value in each of the first rows.
func (p *proposer) sample() (sample [][]uint64, err error) {
	seed := maphash.MakeSeed()
	err = p.read([]int{0}, func(row Row) (bool, error) {
		hashes := make([]uint64, len(p.candidates))
		for i, a := range p.candidates {
			hashes[i] = maphash.Bytes(seed, codec.AppendKeyPart(nil, row.Record.Get(a.Name), false))
		}
		sample = append(sample, hashes)
		return len(sample) < sampleSize, nil
	})
	return sample, err
}

func distinct(sample [][]uint64, choice []int) bool {
	seen := map[[3]uint64]bool{}
	for _, hashes := range sample {
		var key [3]uint64
		for i, candidate := range choice {
			key[i] = hashes[candidate]
		}
		if seen[key] {
			return false
		}
		seen[key] = true
	}
	return true
}

func (p *proposer) unique(choice []int) (bool, error) {
	var keys repeats.Finder
	defer keys.Close()
	if err := p.read(choice, func(row Row) (bool, error) { return true, keys.Add(row.Key, row.Line) }); err != nil {
		return false, err
	}
	unique := true
	err := keys.Each(func(int, int) { unique = false })
	return unique, err
}
