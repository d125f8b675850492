package enginetest

import (
	"bytes"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"sds/internal/engine"
)

func getsLineUpWithKeys(t Table) {
	groups := []string{"zebra", "ant", "missing", "hen", "ant", "asp"}
	var keys [][]byte
	for _, group := range groups {
		if keys = append(keys, Key(group, "get")); group != "missing" {
			t.Must(t.Commit(Blind(engine.Replace, Key(group, "get"), group)))
		}
	}
	rows, err := t.Engine.Get(t.Context(), t.ID, engine.Data, keys...)
	t.Must(err)
	for i, group := range groups {
		want := strings.TrimPrefix("1="+group, "1=missing")
		if !bytes.Equal(rows[i].Key, keys[i]) || Text(rows[i]) != want {
			t.Errorf("row %d is %q with %q, want %q with %q", i, rows[i].Key, Text(rows[i]), keys[i], want)
		}
	}
}

// scansAgreeWithAModel uses keys and bounds that lie on and around the table's
// splits, with an empty stretch between two of them.
func scansAgreeWithAModel(t Table) {
	t = NewTable(t.T, t.Engine, []byte(","), []byte("b"), []byte("bb"), []byte("c"), []byte("d"), []byte("\xff"))
	random := rand.New(rand.NewPCG(1, 2))
	text := func(alphabet string, least int) string {
		var b []byte
		for range least + random.IntN(3) {
			b = append(b, alphabet[random.IntN(len(alphabet))])
		}
		return string(b)
	}
	live := map[string]bool{}
	for range 300 {
		key := Key(text("\x01,abd\xff", 1), text("\x00\xff", 0))
		if live[string(key)] {
			t.Must(t.Commit(Blind(engine.Delete, key)))
			delete(live, string(key))
		} else {
			t.Must(t.Commit(Blind(engine.Replace, key, "x")))
			live[string(key)] = true
		}
	}
	all := slices.Sorted(maps.Keys(live))
	bound := func() string {
		if random.IntN(3) == 0 {
			return all[random.IntN(len(all))]
		}
		return text("\x00,abcd\xff", 0)
	}
	for range 150 {
		low, high := bound(), bound()
		span := engine.Span{
			Family: engine.Data, Low: []byte(low), High: []byte(high), Reverse: random.IntN(2) == 0,
			MaxRows: []int{1, 7, 1000}[random.IntN(3)], MaxBytes: 1 << 20,
		}
		want := slices.DeleteFunc(slices.Clone(all), func(key string) bool { return key < low || high != "" && key >= high })
		if span.Reverse {
			slices.Reverse(want)
		}
		got, err := t.Walk(span)
		if err != nil || !slices.Equal(got, want) {
			t.Fatalf("scan of [%q, %q), reverse %t, by %d: %v\n got %q\nwant %q", low, high, span.Reverse, span.MaxRows, err, got, want)
		}
	}
}

func scansStopAtTheirSizeLimit(t Table) {
	large := strings.Repeat("x", 100_000)
	for _, id := range []string{"1", "2", "3"} {
		t.Must(t.Commit(Blind(engine.Replace, Key("large", id), large, large, large)))
	}
	rows, more, err := t.Engine.Scan(t.Context(), t.ID, engine.Span{Family: engine.Data, Low: Key("large", ""), High: Key("large", "9"), MaxRows: 10, MaxBytes: 1000})
	if err != nil || len(rows) != 1 || len(rows[0].Cells) != 3 || !more {
		t.Fatalf("got %d rows, more = %t, %v; want one whole row and more", len(rows), more, err)
	}
}
