package records_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"sds/codec"
	"sds/index"
	"sds/internal/catalog"
	"sds/internal/coord/coordtest"
	"sds/internal/engine"
	"sds/internal/fault"
	"sds/internal/jobs"
	"sds/internal/meta"
	"sds/internal/records"
	"sds/internal/storetest"
	"sds/internal/txn"
	"sds/quota"
)

func TestSnapshotIsolation(t *testing.T) {
	b := newBank(t)
	one, two, three := key("a", 1), key("a", 2), key("a", 3)
	b.do(put(one, "n", 10))
	b.do(put(two, "n", 20))
	first, second := b.begin(), b.begin()
	b.must(b.transact(first, b.in("t", put(one, "n", 11)), b.in("t", remove(two)), b.in("t", put(three, "n", 30))))
	third := b.begin()
	b.do(put(two, "n", 22))
	b.showsEverywhere("t", "a", second, 10, 20)
	b.showsEverywhere("t", "a", third, 11, 30)
	b.showsEverywhere("t", "a", 0, 11, 22, 30)
	b.has("t", three, second, -1)
	b.has("t", two, third, -1)

	for _, op := range []records.Op{put(one, "n", 0), put(two, "n", 0), remove(three), get(one)} {
		b.refused(b.transact(second, b.in("u", put(one, "n", 1)), b.in("t", op)), fault.Conflict, "written after the transaction began")
	}
	b.has("u", one, 0, -1)

	// Write skew passes, unless what was read is in the commit.
	first, second, third = b.begin(), b.begin(), b.begin()
	b.must(b.transact(first, b.in("t", put(one, "n", 0)), b.in("t", get(two))))
	b.refused(b.transact(second, b.in("t", put(two, "n", 0)), b.in("t", get(one))), fault.Conflict, "k=1")
	b.must(b.transact(third, b.in("t", put(two, "n", 0))))

	// A record may be both checked and written, but not written twice.
	b.must(b.transact(b.begin(), b.in("t", get(one)), b.in("t", put(one, "n", 7)), b.in("t", get(one))))
	b.has("t", one, 0, 7)
	b.refused(b.transact(b.begin(), b.in("t", put(one, "n", 8)), b.in("t", get(one)), b.in("t", remove(one))), fault.Invalid, "item 3: an earlier item")

	future := b.begin() + 1<<40
	b.refused(b.transact(future, b.in("t", put(one, "n", 1))), fault.Invalid, "not the timestamp")
	_, err := b.balance("t", one, future)
	b.refused(err, fault.Invalid, "not the timestamp")
}

func TestAnAtomicBatchIsAllOrNothing(t *testing.T) {
	b := newBank(t)
	b.openAccounts("a")
	plain := grouped(false)
	_, err := b.catalog.Create(t.Context(), "plain", plain)
	b.must(err)
	guarded := put(key("a", 1), "n", 0)
	guarded.Condition.Filter = "n > 100"
	results, err := b.store.Transact(t.Context(), []records.Item{b.in("t", put(key("b", 1), "n", 5)), b.in("u", guarded), b.in("t", get(key("a", 1)))}, 0)
	if b.must(err); !results[0].Held || results[1].Held || results[2].Record != nil {
		t.Errorf("got %s", outcome(results...))
	}
	write := b.in("t", put(key("b", 1), "n", 5))
	b.refused(b.transact(0, write, b.in("t", remove(key("b", 1)))), fault.Invalid, "item 2: an earlier item is for record")
	b.refused(b.transact(0, write, b.in("plain", remove(key("b", 1)))), fault.Invalid, `"plain" is not transactional`)
	b.refused(b.transact(0, write, b.in("u", put(key("b", 1), "other", 1))), codec.ErrInvalid, "other")
	stale := b.in("u", put(key("b", 1), "n", 5))
	b.must(b.catalog.Disable(t.Context(), "u"))
	b.refused(b.transact(0, write, stale), fault.Busy, "disabled")
	b.showsEverywhere("t", "b", 0)
}

func TestARefusedTransactionWritesAndCostsNothing(t *testing.T) {
	b := newBank(t)
	items := []records.Item{b.in("t", put(key("a", 0), "n", 1))}
	for i := range 6 {
		for _, name := range []string{"t", "u"} {
			b.must(b.transact(0, b.in(name, put(key("b", i), "s", strings.Repeat("x", 400<<10)))))
			items = append(items, b.in(name, get(key("b", i))))
		}
	}
	b.refused(b.transact(0, items...), fault.TooLarge, "fewer records")
	b.has("t", key("a", 0), 0, -1)

	for _, rich := range []int{0, 1} {
		var purses [2]purse
		purses[rich].room, items = quota.Cost{Read: 100, Write: 100}, nil
		for i, name := range []string{"t", "u"} {
			entry, err := b.catalog.Lookup(t.Context(), name)
			b.must(err)
			items = append(items, records.Item{Table: b.store.Open(entry, &purses[i]), Op: put(key("a", 0))})
		}
		if b.refused(b.transact(0, items...), fault.Throttled, ""); purses[rich].spent != (quota.Cost{}) {
			t.Errorf("the other table was charged %+v", purses[rich].spent)
		}
	}
}

func TestALargeRecordCanBeRewritten(t *testing.T) {
	b := newBank(t, func(spec *catalog.Spec) {
		for i := range 22 {
			spec.Definition.Attributes = append(spec.Definition.Attributes, codec.Attribute{Name: fmt.Sprint("part", i), Type: codec.TypeString})
		}
	})
	var parts []any
	for i := range 22 {
		parts = append(parts, fmt.Sprint("part", i), strings.Repeat("x", 500_000))
	}
	for half := range slices.Chunk(parts, 22) {
		b.do(put(key("a", 1), half...))
	}
	b.runJobs()
	b.complete(b.alter(func(spec *catalog.Spec) { spec.TTL = 3600 })...)
	if size := b.do(get(key("a", 1))).Record.Size(); size < 11_000_000 {
		t.Errorf("%d bytes are left", size)
	}
}

func TestAnAtomicBatchGetsItsTurnAmongBusyWriters(t *testing.T) {
	b := newBank(t, func(spec *catalog.Spec) { spec.Indexes, spec.Transactional = nil, true })
	slow := meddler{b.engine, func([]engine.Change) error { time.Sleep(2 * time.Millisecond); return nil }}
	rival, patient := b.through(slow), b.through(slow)
	keys := []codec.Record{key("a", 1), key("b", 1), key("c", 1)}
	var writers sync.WaitGroup
	var done atomic.Bool
	var added atomic.Int64
	for i := range 6 {
		writers.Go(func() {
			for ; !done.Load(); added.Add(1) {
				rival.do(add(keys[i%3], "n", 1))
			}
		})
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	for _, first := range []records.Op{add(keys[0], "n", 0), get(keys[0])} {
		for _, second := range []records.Op{add(keys[1], "n", 0), get(keys[1])} {
			if _, err := patient.store.Transact(ctx, []records.Item{patient.in("t", first), patient.in("t", second), patient.in("t", get(keys[2]))}, 0); err != nil {
				t.Error(err)
			}
		}
	}
	done.Store(true)
	writers.Wait()
	if all, err := b.balances("t", records.Scan{}); err != nil || sum(all) != added.Load() {
		t.Errorf("%d increments have left %v, %v", added.Load(), all, err)
	}
}

func TestABackfillCannotSlipPastAWriterThatRespectsLocks(t *testing.T) {
	tb := newTable(t, indexed(indexes{}))
	tb.do(put(key("a", 1), "n", 1))
	tb.alter(func(spec *catalog.Spec) { spec.Indexes["late"] = eager("n") })
	ordinary, respecting := tb.current(), tb.current()
	ordinary.Indexes[0].State, respecting.Indexes[0].State, respecting.Transactions = catalog.Building, catalog.Building, catalog.Respecting
	writer := tb.interruptedBy(func() {
		_, err := tb.store.Backfill(t.Context(), ordinary, ordinary.Indexes[0], nil, new(catalog.Tally))
		tb.must(err)
	})
	_, err := writer.store.Open(respecting, &purse{room: quota.Cost{Read: 9, Write: 9}}).Do(t.Context(), put(key("a", 1), "n", 2))
	if tb.must(err); len(tb.entries()) != 1 {
		t.Errorf("the record has %d entries", len(tb.entries()))
	}
}

func TestTransfersKeepTheirTotalInEverySnapshot(t *testing.T) {
	const accounts, opening = 6, 100
	b := newBank(t)
	nameOf := func(account int) string { return []string{"t", "u"}[account%2] }
	keyOf := func(account int) codec.Record { return key(fmt.Sprint("g", account), 1) }
	for account := range accounts {
		b.must(b.transact(0, b.in(nameOf(account), put(keyOf(account), "n", opening))))
	}
	runner := jobs.Start(b.relay, b.catalog, b.store, b.coordinator, jobs.Backups{}, time.Millisecond, nil)
	defer runner.Close()

	var tellers sync.WaitGroup
	var transfers, audits atomic.Int64
	due := int64(storetest.Size(40, 8))
	enough := func() bool { return t.Failed() || transfers.Load() >= 5*due && audits.Load() >= due }
	for teller := range 6 {
		server, random := b.through(b.engine), rand.New(rand.NewPCG(5, uint64(teller)))
		work := func(at txn.Timestamp) error {
			pair, amount := random.Perm(accounts)[:2], random.IntN(50)
			from, fromErr := server.balance(nameOf(pair[0]), keyOf(pair[0]), at)
			to, toErr := server.balance(nameOf(pair[1]), keyOf(pair[1]), at)
			if err := errors.Join(fromErr, toErr); err != nil {
				return err
			}
			return server.transact(at, server.in(nameOf(pair[0]), put(keyOf(pair[0]), "n", int(from)-amount)), server.in(nameOf(pair[1]), put(keyOf(pair[1]), "n", int(to)+amount)))
		}
		count := &transfers
		if teller < 2 {
			count, work = &audits, func(at txn.Timestamp) error {
				s := records.Scan{Index: []string{"", "global"}[teller], Start: snapshotAt(at), Limit: 2}
				inT, errT := server.balances("t", s)
				inU, errU := server.balances("u", s)
				if all := slices.Concat(inT, inU); errT == nil && errU == nil && (len(all) != accounts || sum(all) != accounts*opening) {
					return fmt.Errorf("a snapshot through index %q has %v", s.Index, all)
				}
				return errors.Join(errT, errU)
			}
		}
		tellers.Go(func() {
			for !enough() {
				if err := work(server.begin()); err == nil {
					count.Add(1)
				} else if !errors.Is(err, fault.Conflict) && !errors.Is(err, fault.TooOld) {
					t.Error(err)
				}
			}
		})
	}
	tellers.Wait()
	b.expectSound()
}

func sum(numbers []int64) (total int64) {
	for _, n := range numbers {
		total += n
	}
	return total
}

func TestAScanAndABatchOfGetsAreOneSnapshot(t *testing.T) {
	b := newBank(t)
	swap := func(first, last int) {
		b.must(b.transact(0, b.in("t", put(key("a", 1), "n", first)), b.in("t", put(key("z", 1), "n", last))))
	}
	swap(1, 99)
	page, err := b.open().Scan(t.Context(), records.Scan{Limit: 1})
	b.must(err)
	swap(50, 50)
	b.expectScan(records.Scan{Start: page.Next, Attributes: []string{"n"}}, "{n=99}")
	_, err = b.open().Scan(t.Context(), records.Scan{Start: page.Next, Action: records.Delete})
	b.refused(err, fault.Invalid, "leave $snapshot out")

	// The transaction lands between the two reads of the batch.
	var once sync.Once
	torn := b.through(rowByRow{b.engine, func() { once.Do(func() { swap(30, 70) }) }})
	results, err := torn.open().Batch(t.Context(), []records.Op{get(key("a", 1)), get(key("z", 1)), put(key("a", 1))})
	if b.must(err); results[0].Record.Get("n").Int() != 50 || results[1].Record.Get("n").Int() != 50 {
		t.Errorf("got %s", outcome(results...))
	}
}

// rowByRow runs between the rows of a Get.
type rowByRow struct {
	engine.Engine
	between func()
}

func (e rowByRow) Get(ctx context.Context, id engine.TableID, family engine.Family, keys ...[]byte) (rows []engine.Row, err error) {
	for i := 0; i < len(keys) && err == nil; i++ {
		if i > 0 {
			e.between()
		}
		var one []engine.Row
		one, err = e.Engine.Get(ctx, id, family, keys[i])
		rows = append(rows, one...)
	}
	return rows, err
}

func byEmail(spec *catalog.Spec) {
	spec.Indexes = indexes{"email": {Kind: index.Global, Key: parts("s"), Unique: true}}
}

func TestOneOfThirtyTwoClaimsWins(t *testing.T) {
	b := newBank(t, byEmail)
	servers := []bank{b, b.through(b.engine), b.through(b.engine)}
	for round := range 3 {
		var claims sync.WaitGroup
		var wins atomic.Int64
		for client := range 32 {
			claims.Go(func() {
				if err := servers[client%3].try(put(key(fmt.Sprint(client), round), "s", fmt.Sprint(round, "@example.com"))); err == nil {
					wins.Add(1)
				} else {
					b.refused(err, fault.Exists, "@example.com")
				}
			})
		}
		claims.Wait()
		if _, stored := b.walk(records.Scan{Action: records.Count, Limit: 100}); wins.Load() != 1 || stored != round+1 {
			t.Errorf("%d claims won, and there are %d records", wins.Load(), stored)
		}
	}
	b.do(put(key("x", 1), "s", "p"))
	b.do(put(key("y", 1), "s", "q"))
	b.must(b.transact(0, b.in("t", put(key("x", 1), "s", "q")), b.in("t", put(key("y", 1), "s", "p"))))
	b.expectScan(records.Scan{Index: "email", Start: rec("s", "p"), Attributes: []string{"g", "s"}, Limit: 1}, `{g="y" s="p"} {g="x" s="q"}`)
}

func TestOldVersionsAreCollectedAndTheirSnapshotsRefused(t *testing.T) {
	b := newBank(t)
	b.do(put(key("a", 2), "n", -1))
	forgotten := b.begin()
	for n := range 50 {
		b.do(put(key("a", 1), "n", n))
	}
	used := b.begin()
	b.do(remove(key("a", 2)))
	b.do(put(key("a", 1), "n", 50))
	b.collect("t")
	b.showsEverywhere("t", "a", used, -1, 49)
	b.collect("t")
	b.showsEverywhere("t", "a", used, -1, 49)
	_, getErr := b.balance("t", key("a", 1), forgotten)
	_, scanErr := b.balances("t", records.Scan{Index: "global", Start: snapshotAt(forgotten)})
	for _, err := range []error{getErr, scanErr, b.transact(forgotten, b.in("t", put(key("new", 1))))} {
		b.refused(err, fault.TooOld, "too old")
	}

	b.collect("t")
	b.collect("t")
	_, err := b.balance("t", key("a", 2), used)
	b.refused(err, fault.TooOld, "too old")
	if live, system := b.rows(engine.Data, engine.Index), b.rows(engine.System); live != 3 || system != 1 {
		t.Errorf("%d and %d rows are left; want a record with its two entries, and the safe point", live, system)
	}
	b.showsEverywhere("t", "a", 0, 50)
}

func TestARewriteKeepsARecordInAnEarlierSnapshot(t *testing.T) {
	b := newBank(t, func(spec *catalog.Spec) { spec.TTL = 4 })
	b.do(put(key("a", 1), "n", 1))
	b.do(put(key("a", 2), "n", 2))
	at := b.begin()
	coordtest.Eventually(t, "the second record expires, while the first is kept alive", func() bool {
		time.Sleep(100 * time.Millisecond)
		b.do(put(key("a", 1), "n", 3))
		return b.do(get(key("a", 2))).Record == nil
	})
	b.showsEverywhere("t", "a", at, 1)
	b.showsEverywhere("t", "a", 0, 3)
}

func TestAPurgeErasesOldVersionsAndAbandonedLocks(t *testing.T) {
	b := newBank(t)
	secret := strings.Repeat("secret", 3)
	b.do(put(key("a", 1), "n", 1, "s", secret))
	b.refused(b.through(&unlucky{Engine: b.engine, mishap: mishap{fatal: true}, left: 3}).try(put(key("b", 1), "n", 2, "s", secret)), fault.Unavailable, "")
	_, err := b.open().Erase(t.Context(), []records.Op{remove(key("a", 1))})
	b.must(err)
	runner := jobs.Start(b.relay, b.catalog, b.store, b.coordinator, jobs.Backups{}, time.Millisecond, nil)
	defer runner.Close()
	started, err := b.catalog.Jobs(t.Context(), b.current().ID)
	b.must(err)
	if b.complete(started...); len(started) != 1 || b.rows(engine.Families...) != 1 {
		t.Errorf("after %d jobs, %d rows are left; want only the safe point", len(started), b.rows(engine.Families...))
	}
}

func TestATableBecomesTransactionalOnline(t *testing.T) {
	b := bank{newTable(t, indexed(indexes{"local": eager("n")}))}
	b = b.through(b.engine)
	b.do(put(key("a", 1), "n", 1, "s", "same"))
	b.do(put(key("b", 1), "n", 2, "s", "same"))
	early := b.begin()
	started := b.alter(func(spec *catalog.Spec) { spec.Transactional = true })
	b.refused(b.transact(0, b.in("t", put(key("a", 1)))), fault.Busy, "still being turned on")
	b.do(put(key("a", 2), "n", 3))
	b.runJobs()
	b.complete(started...)
	_, err := b.balance("t", key("a", 2), early)
	b.refused(err, fault.TooOld, "too old")
	_, err = b.tryAlter(func(spec *catalog.Spec) { spec.Transactional = false })
	b.refused(err, fault.Invalid, "cannot be turned off")

	beforeIndex := b.begin()
	b.do(put(key("a", 1), "n", 4))
	started = b.alter(func(spec *catalog.Spec) {
		spec.Indexes["global"], spec.Indexes["email"] = bankSpec().Indexes["global"], index.Definition{Kind: index.Global, Key: parts("s"), Unique: true}
	})
	if clash := b.await(started[0]); clash.State != catalog.Failed || !strings.Contains(clash.Error, `(s="same") is taken`) {
		t.Errorf("the unique index is %s: %s", clash.State, clash.Error)
	}
	b.complete(started[1])
	b.has("t", key("a", 1), beforeIndex, 1)
	_, err = b.balances("t", records.Scan{Index: "global", Start: snapshotAt(beforeIndex)})
	b.refused(err, fault.TooOld, "older than index")
	b.showsEverywhere("t", "a", 0, 3, 4)

	storages := b.current().Storages()
	b.complete(b.alter(func(spec *catalog.Spec) { delete(spec.Indexes, "global") })...)
	b.do(put(key("a", 1), "n", 5))
	_, err = b.engine.Size(t.Context(), storages[1])
	b.refused(err, engine.ErrNoTable, "")
}

func TestDroppingATableDropsItsIndexes(t *testing.T) {
	b := newBank(t)
	storages := b.current().Storages()
	b.runJobs()
	b.must(b.catalog.Drop(t.Context(), "t"))
	for _, storage := range storages {
		b.eventually("storage is removed once the snapshot is taken", func() bool {
			_, err := b.engine.Size(t.Context(), storage)
			return errors.Is(err, engine.ErrNoTable)
		})
	}
}

func TestVerifyFindsAndRepairsAGlobalIndex(t *testing.T) {
	b := newBank(t)
	b.runJobs()
	b.do(put(key("a", 1), "n", 1))
	x, _ := b.current().Index("global")
	storage, _ := b.current().PlaceOf(x)
	entries, _, err := b.engine.Scan(t.Context(), storage, engine.Span{Family: engine.Data, MaxRows: 1, MaxBytes: 1})
	b.must(err)
	stray, err := x.Layout.Table.RowKey(rec("g", "a", "n", 2, "k", 1))
	b.must(err)
	for _, damage := range []engine.Change{{Key: entries[0].Key, Op: engine.Delete}, {Key: stray, Op: engine.Replace, Cells: entries[0].Cells}} {
		damage.Family, damage.Guard = engine.Data, engine.Blind
		_, err := b.engine.Commit(t.Context(), storage, engine.AnyEpoch, []engine.Change{damage})
		b.must(err)
	}
	if tally := b.verify(true); tally.Faults != 2 || tally.Repaired != 2 {
		t.Errorf("verify gives %+v", tally)
	}
	b.expectSound()
	b.showsEverywhere("t", "a", 0, 1)
}

func TestScanActionsAndSplitsThroughAGlobalIndex(t *testing.T) {
	b := newBank(t, func(spec *catalog.Spec) {
		spec.Indexes = indexes{"spread": {Kind: index.Global, Group: parts("s"), Hashed: true, Key: parts("n")}}
		spec.Globals = map[string]catalog.GlobalSettings{"spread": {PreSplits: 4}}
	})
	for i := range 24 {
		b.do(put(key(fmt.Sprint(i%5), i), "s", fmt.Sprint(i%12), "n", i))
	}
	splits, err := b.store.Splits(t.Context(), b.current(), "spread", nil, nil)
	b.must(err)
	var all []int64
	for _, split := range splits {
		some, err := b.balances("t", records.Scan{Index: "spread", Start: split.Start, Stop: split.Stop, Limit: 2})
		b.must(err)
		all = append(all, some...)
	}
	if len(splits) != 4 || len(all) != 24 || sum(all) != 23*24/2 {
		t.Errorf("%d splits hold %v", len(splits), all)
	}
	b.do(add(key("0", 0), "n", 100))
	seven := rec("s", "7")
	_, updated := b.walk(records.Scan{Index: "spread", Start: seven, Stop: seven, Action: records.Update, Values: rec("u", 1), Limit: 1})
	_, removed := b.walk(records.Scan{Index: "spread", Action: records.Delete, Filter: "u isnull and n < 100", Limit: 5})
	if b.expectScan(records.Scan{Index: "spread", Attributes: []string{"n", "u"}}, "{n=100} {n=7 u=1} {n=19 u=1}"); updated != 2 || removed != 21 {
		t.Errorf("%d were updated and %d removed", updated, removed)
	}
}

func TestAnOrdinaryTablePaysNothing(t *testing.T) {
	tb := newTable(t, grouped(false))
	calls := &counting{Engine: tb.engine}
	b := bank{tb}.through(calls)
	b.do(put(key("a", 1), "n", 1))
	b.walk(records.Scan{})
	clock, _, err := tb.engine.Scan(t.Context(), engine.MetaTable, meta.Kind("clock").All())
	if tb.must(err); len(clock) != 0 || b.rows(engine.Families...) != 1 {
		t.Error("a timestamp was issued, or more than the record was stored")
	}
	calls.expect(tb, "a put and a scan", 0, 1, 1)
}
