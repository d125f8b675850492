package records_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"sds/internal/catalog"
	"sds/internal/engine"
	"sds/internal/fault"
	"sds/internal/records"
	"sds/internal/txn"
)

func named(token string, op records.Op) records.Op {
	op.Token = token
	return op
}

func when(filter string, op records.Op) records.Op {
	op.Condition.Filter = filter
	return op
}

// onEveryKindOfTable gives test two servers.
func onEveryKindOfTable(t *testing.T, test func(one, other table)) {
	t.Parallel()
	expiring := indexed(indexes{"u": unique("u")})
	expiring.TTL = 3600
	for name, spec := range map[string]catalog.Spec{"plain": grouped(true), "expiring": expiring, "transactional": bankSpec()} {
		t.Run(name, func(t *testing.T) {
			one := newTable(t, spec)
			test(bank{one}.through(one.engine).table, bank{one}.through(one.engine).table)
		})
	}
}

func (t table) gives(want string) func([]records.Result, error) {
	return func(results []records.Result, err error) {
		t.Helper()
		if got := outcome(results...); got != want || err != nil {
			t.Errorf("got %s%v, want %s", got, err, want)
		}
	}
}

func (t table) one(op records.Op) ([]records.Result, error) {
	result, err := t.open().Do(t.Context(), op)
	return []records.Result{result}, err
}

func TestARepeatGetsTheFirstResult(t *testing.T) {
	onEveryKindOfTable(t, func(one, other table) {
		k := key("a", 1)
		calls := []struct {
			op   records.Op
			want string
		}{
			{named("too early", when("small == 100", put(k, "s", "early"))), "false none; "},
			{named("add", add(k, "small", 100)), "true {small=100}; "}, // a second one would overflow
			{named("claim", when("s isnull", put(k, "s", "mine"))), "true none; "},
			{named("clear", remove(key("a", 2))), "true none; "},
			{named("plain", put(key("a", 2), "s", "first")), "true none; "},
		}
		for _, c := range calls {
			one.gives(c.want)(one.one(c.op))
		}
		one.do(put(key("a", 2), "s", "later"))
		for _, c := range calls {
			other.gives(c.want)(other.one(c.op))
		}
		other.expectScan(records.Scan{}, `{g="a" k=1 s="mine" small=100} {g="a" k=2 s="later"}`)
		other.refused(other.try(named("add", add(k, "small", 1))), fault.Invalid, "used for another request")
	})
}

func TestCopiesThatRaceApplyOnce(t *testing.T) {
	onEveryKindOfTable(t, func(one, other table) {
		for round := 1; round <= 10; round++ {
			var copies errgroup.Group
			for _, server := range []table{one, other, one, other} {
				copies.Go(func() error {
					server.gives(fmt.Sprintf("true {small=%d}; ", round))(server.one(named(fmt.Sprint(round), add(key("a", 1), "small", 1))))
					return nil
				})
			}
			one.must(copies.Wait())
		}
		one.expect(key("a", 1), `{g="a" k=1 small=10}`)
	})
}

func TestABatchCanBeRepeatedInOtherParts(t *testing.T) {
	onEveryKindOfTable(t, func(one, other table) {
		ops := []records.Op{named("1", add(key("a", 1), "small", 1)), named("2", add(key("b", 1), "small", 2)), named("3", add(key("a", 1), "small", 4))}
		one.gives("true {small=1}; ")(one.open().Partial(one.Context(), ops[:1]))
		other.gives("true {small=1}; true {small=2}; true {small=5}; ")(other.open().Batch(other.Context(), ops))
		one.gives("true {small=2}; true {small=5}; ")(one.open().Batch(one.Context(), ops[1:]))
		one.expectScan(records.Scan{}, `{g="a" k=1 small=5} {g="b" k=1 small=2}`)
		_, err := one.open().Batch(one.Context(), []records.Op{ops[0], named("1", remove(key("c", 1)))})
		one.refused(err, fault.Invalid, "item 2: an earlier item has the same idempotency token")
	})
}

func TestAnAtomicBatchIsRepeatedWhole(t *testing.T) {
	onEveryKindOfTable(t, func(one, other table) {
		one.do(put(key("a", 2), "s", "old"))
		batch := []records.Op{get(key("a", 2)), named("t", add(key("a", 1), "small", 1)), remove(key("a", 3))}
		refused := []records.Op{named("r", when("s == 'new'", remove(key("a", 2)))), add(key("a", 1), "small", 1)}
		for _, server := range []table{one, other} {
			server.gives(`true {g="a" k=2 s="old"}; true {small=1}; true none; `)(server.open().Atomic(server.Context(), batch))
			server.gives("false none; true none; ")(server.open().Atomic(server.Context(), refused))
			server.do(put(key("a", 2), "s", "new"))
		}
		one.expectScan(records.Scan{}, `{g="a" k=1 small=1} {g="a" k=2 s="new"}`)
	})
}

func TestARepeatSettlesAFaultAtEachStep(t *testing.T) {
	b := newBank(t)
	transfer := func(server bank, group string, start txn.Timestamp) error {
		return server.transact(start, server.in("u", named(group, add(key(group, 1), "small", 30))), server.in("t", add(key(group, 1), "small", -30)))
	}
	var repeats errgroup.Group
	repeats.SetLimit(32)
	for _, m := range mishaps {
		for step := 1; step <= 5; step++ { // two prewrites, a timestamp, the commit point and a roll forward
			group := fmt.Sprintf("%s at step %d", m.name, step)
			start, faulty := b.begin()*txn.Timestamp(step%2), &unlucky{Engine: b.engine, mishap: m, left: step}
			first := transfer(b.through(faulty), group, start)
			repeats.Go(func() error {
				err := transfer(b, group, start)
				if faulty.held != nil {
					faulty.held()
				}
				found, scanErr := b.named("u").Scan(b.Context(), records.Scan{Start: rec("g", group), Stop: rec("g", group), Attributes: []string{"small"}})
				if got := text(found.Records...); errors.Join(err, scanErr) != nil || got != "{small=30}" {
					return fmt.Errorf("%s: the first copy gave %w, and the repeat left %s: %w", group, first, got, errors.Join(err, scanErr))
				}
				return nil
			})
		}
	}
	b.must(repeats.Wait())
}

func (t table) receipts() (live, expired int) {
	rows, _, err := t.engine.Scan(t.Context(), t.current().ID, engine.Span{Family: engine.System, MaxRows: 1000, MaxBytes: 1 << 20})
	t.must(err)
	rows = slices.DeleteFunc(rows, func(r engine.Row) bool { return !records.IsReceipt(r.Key) })
	live = len(slices.DeleteFunc(slices.Clone(rows), func(r engine.Row) bool { return len(r.Cells) == 0 }))
	return live, len(rows) - live
}

func TestReceiptsExpireAndAreSwept(t *testing.T) {
	tb := newTable(t, grouped(false))
	tb.store.SetReceiptLife(300 * time.Millisecond)
	op := named("t", add(key("a", 1), "n", 1))
	tb.do(op)
	tb.eventually("the receipt expires", func() bool { live, _ := tb.receipts(); return live == 0 })
	tb.gives("true {n=2}; ")(tb.one(op))
	tb.eventually("no receipt is left", func() bool {
		tb.must(tb.store.SweepReceipts(t.Context()))
		live, expired := tb.receipts()
		return live+expired == 0
	})
}

func TestAnErasureOutlivesReceipts(t *testing.T) {
	tb := newTable(t, grouped(false))
	tb.store.SetReceiptLife(2 * time.Second)
	tb.do(named("t", add(key("secret", 1), "n", 1)))
	_, err := tb.open().Erase(t.Context(), []records.Op{remove(key("secret", 1))})
	tb.must(err)
	tb.runJobs()
	started, err := tb.catalog.Jobs(t.Context(), tb.current().ID)
	tb.must(err)
	tb.complete(started...)
	if live, expired := tb.receipts(); len(started) != 1 || live+expired != 0 {
		t.Errorf("after %d jobs, %d live and %d expired receipts are left", len(started), live, expired)
	}
}
