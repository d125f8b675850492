package repeats

import (
	"maps"
	"os"
	"strconv"
	"testing"
)

func TestRepeatsAreFoundAcrossRuns(t *testing.T) {
	scratch := t.TempDir()
	t.Setenv("TMPDIR", scratch)
	const lines = 2*runEntries + 10
	want := map[int]int{7: 3, runEntries + 5: 3, lines: runEntries + 1, lines - 1: lines - 2}
	var f Finder
	for line := 1; line <= lines; line++ {
		key := line
		if first, repeated := want[line]; repeated {
			key = first
		}
		if err := f.Add([]byte(strconv.Itoa(key)), line); err != nil {
			t.Fatal(err)
		}
	}
	got := map[int]int{}
	if err := f.Each(func(line, first int) { got[line] = first }); err != nil || !maps.Equal(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
	if err := f.Close(); err != nil {
		t.Fatal(err)
	}
	if left, _ := os.ReadDir(scratch); len(left) > 0 {
		t.Errorf("left %v behind", left)
	}
}
