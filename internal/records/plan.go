package records

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"sds/codec"
	"sds/internal/catalog"
	"sds/internal/engine"
	"sds/internal/fault"
)

// Limits of a commit to several records, with their index entries.
const (
	maxCommitRows  = 20_000
	maxCommitBytes = 32 << 20
)

var errCommitTooLarge = fault.TooLarge.Errorf("with their index entries, the records pass the limit of one commit, %d rows or %d bytes", maxCommitRows, maxCommitBytes)

// plan is one attempt at a commit.
type plan struct {
	engine engine.Engine
	table  *catalog.Table
	// hopeful lets the plan skip reads whose answer is likely, and presumes says that it did.
	hopeful, presumes bool
	changes           []engine.Change
	claims            claims
	rows, bytes       int
}

// make reads what the steps need, runs them and collects the changes to commit. keys are those of the steps, sorted.
func (p *plan) make(ctx context.Context, keys [][]byte, steps []*step, atomic bool) error {
	drafts := make([]draft, len(keys))
	draftOf := func(key []byte) *draft {
		i, _ := slices.BinarySearchFunc(keys, key, bytes.Compare)
		return &drafts[i]
	}
	for _, step := range steps {
		d := draftOf(step.key)
		d.row.Key, d.known = step.key, max(d.known, step.needs(p.table, p.hopeful))
	}
	if err := p.read(ctx, drafts); err != nil {
		return err
	}

	written := engine.Cell{Column: codec.ColumnWritten, Value: codec.AppendCell(nil, codec.Int64Value(time.Now().UnixMilli()))}
	abandoned := false
	for _, step := range steps {
		if err := draftOf(step.key).run(step, written); err != nil {
			return err
		}
		abandoned = abandoned || atomic && !step.result.Held
	}
	if abandoned {
		for _, step := range steps {
			step.result.Record = nil
		}
	}
	if err := checkReplySize(steps); err != nil {
		return err
	}

	for i := range drafts {
		d := &drafts[i]
		if abandoned {
			*d = draft{row: d.row, known: d.known}
		}
		// Rows are read one by one, so an atomic batch has even the unchanged ones checked.
		if err := p.addRecord(d, atomic && d.known == wholeRow && len(drafts) > 1); err != nil {
			return err
		}
		if i > 0 && (p.rows > maxCommitRows || p.bytes > maxCommitBytes) {
			return errCommitTooLarge
		}
	}
	err := p.settleClaims(ctx)
	if errors.Is(err, fault.Exists) && !p.presumes {
		return cmp.Or(p.checkUnchanged(ctx, drafts), err)
	}
	return err
}

// checkUnchanged makes sure that the records still were as they were read when
// their entries were. A refusal has no commit whose guards would.
func (p *plan) checkUnchanged(ctx context.Context, drafts []draft) error {
	again := slices.Clone(drafts)
	err := p.read(ctx, again)
	if err == nil && !slices.EqualFunc(drafts, again, func(a, b draft) bool { return sameState(a.row, b.row) }) {
		return engine.ErrConflict
	}
	return err
}

func (p *plan) read(ctx context.Context, drafts []draft) error {
	var keys [][]byte
	for i := range drafts {
		if p.presumes = p.presumes || drafts[i].known == presumedNew; drafts[i].known == wholeRow {
			keys = append(keys, drafts[i].row.Key)
		}
	}
	if len(keys) == 0 {
		return nil
	}
	rows, err := p.engine.Get(ctx, p.table.ID, engine.Data, keys...)
	for i := 0; len(rows) > 0; i++ {
		if drafts[i].known == wholeRow {
			drafts[i].row, rows = rows[0], rows[1:]
		}
	}
	return err
}

// addRecord adds a record's change and those of its entries.
func (p *plan) addRecord(d *draft, alwaysCheck bool) error {
	change, before := d.change(p.table), p.rows
	for _, x := range p.table.Indexes {
		if err := p.addEntries(x, d, &change); err != nil {
			return err
		}
	}
	if change.Op != engine.Check || alwaysCheck || p.rows > before {
		p.count(change.Key, change.Cells)
		p.changes = append(p.changes, change)
	}
	return nil
}

func (p *plan) count(key []byte, cells []engine.Cell) {
	p.rows, p.bytes = p.rows+1, p.bytes+len(key)+sizeOf(cells)
}
