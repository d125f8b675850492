package enginetest

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"sds/internal/engine"
	"sds/internal/fault"
)

func changesShapeARow(t Table) {
	key := Key("shape", "1")
	row := t.Expect(engine.Data, key, "")
	for _, step := range []struct {
		op     engine.Op
		values []string
		want   string
	}{
		{engine.Merge, []string{"a", "b"}, "1=a 2=b"},
		{engine.Merge, []string{"", "B", "c"}, "1=a 2=B 3=c"},
		{engine.Merge, []string{"-", "", "C", "-"}, "2=B 3=C"},
		{engine.Merge, []string{"again"}, "1=again 2=B 3=C"},
		{engine.Replace, []string{"", "only"}, "2=only"},
		{engine.Delete, nil, ""},
		{engine.Merge, []string{"new"}, "1=new"},
		{engine.Insert, []string{"newer", "b"}, "1=newer 2=b"},
	} {
		t.Must(t.Commit(After(row, step.op, step.values...), Blind(step.op, Key("shape", "blind"), step.values...)))
		previous := row
		if row = t.Expect(engine.Data, key, step.want); row.Version == previous.Version {
			t.Fatalf("the version did not change with %v", step)
		}
		t.Expect(engine.Data, Key("shape", "blind"), step.want)
	}
	for _, family := range engine.Families[1:] {
		t.Expect(family, key, "")
	}
}

func conflictAppliesNothing(t Table) {
	a, b, c := Key("conflict", "a"), Key("conflict", "b"), Key("conflict", "c")
	missing := t.Get(engine.Data, a)
	t.Must(t.Commit(After(missing, engine.Merge, "first")))
	stale := t.Get(engine.Data, a)
	t.Must(t.Commit(Blind(engine.Merge, a, "second")))
	entry := engine.Change{Family: engine.Index, Key: c, Op: engine.Replace, Cells: Cells("x"), Guard: engine.Dependent}
	for _, seen := range []engine.Row{missing, stale} {
		for _, op := range []engine.Op{engine.Check, engine.Merge, engine.Replace, engine.Delete} {
			t.Refused(t.Commit(Blind(engine.Merge, b, "x"), After(seen, op), entry), engine.ErrConflict)
		}
		t.Refused(t.Commit(After(seen, engine.Check)), engine.ErrConflict)
	}
	t.Expect(engine.Data, b, "")
	t.Expect(engine.Index, c, "")

	current := t.Expect(engine.Data, a, "1=second")
	t.Must(t.Commit(After(current, engine.Check)))
	t.Must(t.Commit(Blind(engine.Merge, b, "x"), After(current, engine.Check), entry))
	t.Expect(engine.Data, b, "1=x")
	t.Expect(engine.Index, c, "1=x")

	t.Must(t.Commit(After(current, engine.Delete)))
	t.Refused(t.Commit(After(current, engine.Merge, "late")), engine.ErrConflict)
}

func deleteThenWriteWithoutPause(t Table) {
	key := Key("flicker", "")
	for i := range 300 {
		t.Must(t.Commit(Blind(engine.Delete, key)))
		t.Must(t.Commit(Blind(engine.Merge, key, strconv.Itoa(i))))
		t.Expect(engine.Data, key, "1="+strconv.Itoa(i))
	}
}

func guardedIncrementsLoseNothing(t Table) {
	const writers, each = 8, 25
	key := Key("counter", "")
	var group errgroup.Group
	for range writers {
		group.Go(func() error {
			for done := 0; done < each; {
				rows, err := t.Engine.Get(t.Context(), t.ID, engine.Data, key)
				if err != nil {
					return err
				}
				var n int
				_, _ = fmt.Sscanf(Text(rows[0]), "1=%d", &n)
				if err = t.Commit(After(rows[0], engine.Merge, strconv.Itoa(n+1))); err == nil {
					done++
				} else if !errors.Is(err, engine.ErrConflict) {
					return err
				}
			}
			return nil
		})
	}
	t.Must(group.Wait())
	t.Expect(engine.Data, key, fmt.Sprint("1=", writers*each))
}

func blindMergesKeepEachOthersCells(t Table) {
	key := Key("shared", "")
	var group errgroup.Group
	for column := range 4 {
		group.Go(func() (err error) {
			values := make([]string, column+1)
			for i := 1; i <= 50 && err == nil; i++ {
				values[column] = strconv.Itoa(i)
				err = t.Commit(Blind(engine.Merge, key, values...))
			}
			return err
		})
	}
	t.Must(group.Wait())
	t.Expect(engine.Data, key, "1=50 2=50 3=50 4=50")
}

func commitsAreSeenWhole(t Table) {
	write := func(i int) error {
		value := strconv.Itoa(i)
		return t.Commit(Blind(engine.Replace, Key("whole", "a"), value), Blind(engine.Replace, Key("whole", "b"), value))
	}
	t.Must(write(0))
	var group errgroup.Group
	group.Go(func() (err error) {
		for i := 1; i < 200 && err == nil; i++ {
			err = write(i)
		}
		return err
	})
	for range 200 {
		rows, _, err := t.Engine.Scan(t.Context(), t.ID, engine.Span{Family: engine.Data, Low: Key("whole", ""), High: Key("whole", "z"), MaxRows: 5, MaxBytes: 1 << 20})
		if err != nil || len(rows) != 2 || Text(rows[0]) != Text(rows[1]) {
			t.Errorf("a scan saw half a commit: %v, %v", rows, err)
			break
		}
	}
	t.Must(group.Wait())
}

func dependentRowsFollowTheirOwner(t Table) {
	key, entryKey := Key("owner", "record"), Key("owner", "entry")
	entry := func(op engine.Op, values ...string) engine.Change {
		return engine.Change{Family: engine.Index, Key: entryKey, Op: op, Cells: Cells(values...), Guard: engine.Dependent}
	}
	for range 50 {
		t.Must(t.Commit(Blind(engine.Merge, key, "v")))
		record := t.Get(engine.Data, key)
		filling := entry(engine.Replace, "filled", "in")
		filling.Seen = record.Version
		t.Must(t.Commit(After(record, engine.Check), filling, Blind(engine.Merge, Key("owner", "other"), "v")))
		t.Expect(engine.Index, entryKey, "1=filled 2=in")
		t.Must(t.Commit(After(record, engine.Merge, "w"), entry(engine.Delete)))
		t.Expect(engine.Index, entryKey, "")
		record = t.Get(engine.Data, key)
		filling.Seen = record.Version
		t.Must(t.Commit(After(record, engine.Check), filling))
		t.Expect(engine.Index, entryKey, "1=filled 2=in")

		t.Must(t.Commit(Blind(engine.Merge, key, "x"), entry(engine.Replace, "back")))
		t.Must(t.Commit(Blind(engine.Delete, key)))
		clearing := entry(engine.Delete)
		clearing.Seen = t.Expect(engine.Index, entryKey, "1=back").Version
		t.Must(t.Commit(After(t.Get(engine.Data, key), engine.Check), clearing))
		t.Expect(engine.Index, entryKey, "")
	}
}

func rowsExpireWhole(t Table) {
	key := Key("expiry", "")
	expiring := func(in time.Duration, values ...string) engine.Change {
		change := Blind(engine.Replace, key, values...)
		change.Expires = time.Now().Add(in).UnixMilli()
		return change
	}
	t.Must(t.Commit(Blind(engine.Replace, key, "old", "old")))
	t.Must(t.Commit(expiring(time.Hour, "a")))
	t.Expect(engine.Data, key, "1=a")
	t.Must(t.Commit(expiring(-time.Millisecond, "b")))
	expired := t.Expect(engine.Data, key, "")
	keys, err := t.Walk(engine.Span{Family: engine.Data, Low: key, High: Key("expiry", "z"), MaxRows: 1, MaxBytes: 1})
	if err != nil || len(keys) > 0 {
		t.Fatalf("a scan found the expired row: %q, %v", keys, err)
	}
	if expired.Expires == 0 {
		t.Error("an expired row does not say so")
	}
	t.Must(t.Commit(After(expired, engine.Replace, "", "c")))
	t.Expect(engine.Data, key, "2=c")
}

func commitsStayInsideAGroup(t Table) {
	if t.Commit(Blind(engine.Merge, Key("ann", "1"), "x"), Blind(engine.Merge, Key("anna", "1"), "x")) == nil {
		t.Fatal("a commit to two groups was accepted")
	}
	t.Expect(engine.Data, Key("ann", "1"), "")
	apart := Blind(engine.Merge, Key("anna", "1"), "x")
	apart.AnyGroup = true
	if err := t.Commit(Blind(engine.Merge, Key("ann", "1"), "x"), apart); (err != nil) != t.Engine.Shared() {
		t.Fatalf("a commit that asks for two groups gives %v", err)
	}
}

func expiredContextsApplyNothing(t Table) {
	ctx, cancel := context.WithDeadline(t.Context(), time.Now())
	defer cancel()
	_, late := t.Engine.Commit(ctx, t.ID, engine.FirstEpoch, []engine.Change{Blind(engine.Merge, Key("late", ""), "x")})
	t.Refused(late, fault.Unavailable)
	_, err := t.Engine.Get(ctx, t.ID, engine.Data, Key("late", ""))
	t.Refused(err, fault.Unavailable)
	t.Expect(engine.Data, Key("late", ""), "")
}
