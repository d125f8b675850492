package filter

import (
	"errors"
	"math"
	"math/big"
	"slices"
	"strings"
	"testing"

	"sds/codec"
	"sds/internal/fault"
)

// FuzzCompile checks that any text is refused with a known kind, or has one
// value that brackets keep and NOT inverts.
func FuzzCompile(f *testing.F) {
	for _, c := range truths {
		for _, text := range slices.Concat(c.isTrue, c.isFalse, c.nul) {
			f.Add(text)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		plain, err := Compile(text, sampleSchema)
		if err != nil {
			if !errors.Is(err, fault.Invalid) && !errors.Is(err, fault.TooLarge) {
				t.Fatalf("an error of no known kind: %v", err)
			}
			return
		}
		lower := strings.ToLower(text)
		repeatable := !strings.Contains(lower, "rand") && !strings.Contains(lower, "now")
		negated, err := Compile("not ("+text+")", sampleSchema)
		if errors.Is(err, fault.TooLarge) {
			return
		} else if err != nil {
			t.Fatal(err)
		}
		for _, record := range []codec.Record{sample, nil} {
			if v, opposite := plain.eval(record), negated.eval(record); repeatable && opposite != not(v) {
				t.Fatalf("the value is %v and its negation %v", v, opposite)
			}
		}
	})
}

// FuzzNumbers checks integer arithmetic and mixed comparison against math/big.
func FuzzNumbers(f *testing.F) {
	edges := []int64{math.MinInt64, math.MinInt64 + 1, -1 << 32, -2, -1, 0, 1, 1 << 31, 3037000500, 1<<53 + 1, math.MaxInt64}
	for _, a := range edges {
		for _, b := range edges {
			f.Add(a, b, float64(b)-0.5)
		}
	}
	exact := map[string]func(z, a, b *big.Int) *big.Int{
		"+": (*big.Int).Add, "-": (*big.Int).Sub, "*": (*big.Int).Mul, "/": (*big.Int).Quo, "%": (*big.Int).Rem,
	}
	f.Fuzz(func(t *testing.T, a, b int64, x float64) {
		for symbol, compute := range exact {
			want := null
			if b != 0 || symbol != "/" && symbol != "%" {
				if n := compute(new(big.Int), big.NewInt(a), big.NewInt(b)); n.IsInt64() {
					want = codec.Int64Value(n.Int64())
				}
			}
			if got := arithmetic[symbol](codec.Int64Value(a), codec.Int64Value(b)); got != want {
				t.Errorf("%d %s %d = %v, want %v", a, symbol, b, got, want)
			}
		}
		want := -1
		if !math.IsNaN(x) {
			want = new(big.Float).SetInt64(a).Cmp(big.NewFloat(x))
		}
		if got, _ := order(codec.Int64Value(a), codec.DoubleValue(x)); got != want {
			t.Errorf("the order of %d and %v is %d, want %d", a, x, got, want)
		}
	})
}
