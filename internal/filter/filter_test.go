package filter

import (
	"math"
	"slices"
	"strconv"
	"sync"
	"testing"

	"sds/codec"
)

// sample has no value for memo, which its schema declares.
var sample = codec.Record{
	{Name: "qty", Value: codec.Int32Value(12)},
	{Name: "price", Value: codec.DoubleValue(2.5)},
	{Name: "sku", Value: codec.StringValue("Ab-7")},
	{Name: "paid", Value: yes},
	{Name: "tenth", Value: codec.FloatValue(0.1)},
	{Name: "round", Value: codec.FloatValue(1 << 24)},
	{Name: "zero", Value: codec.FloatValue(0)},
	{Name: "odd", Value: codec.Int64Value(1<<53 + 1)},
	{Name: "top", Value: codec.Int64Value(math.MaxInt64)},
	{Name: "bottom", Value: codec.Int64Value(math.MinInt64)},
	{Name: "tiny", Value: codec.Int8Value(-128)},
	{Name: "nan", Value: codec.DoubleValue(math.NaN())},
	{Name: "inf", Value: codec.FloatValue(float32(math.Inf(1)))},
	{Name: "城市", Value: codec.StringValue("北京市")},
	{Name: "a ]b", Value: codec.Int16Value(1)},
	{Name: "not", Value: codec.Int16Value(2)},
	{Name: "length", Value: codec.Int16Value(3)},
	{Name: "false", Value: codec.Int16Value(4)},
	{Name: "blob", Value: codec.BinaryValue([]byte("é\x00"))},
	{Name: "raw", Value: codec.RawBinaryValue([]byte("é\x00"))},
	{Name: "tags", Value: must(codec.SetValue(codec.TypeStringSet, []codec.Value{codec.StringValue("a")}))},
}

var sampleSchema = func() *codec.Schema {
	attributes := []codec.Attribute{{Name: "memo", Type: codec.TypeString}}
	for _, f := range sample {
		attributes = append(attributes, codec.Attribute{Name: f.Name, Type: f.Value.Type()})
	}
	return must(codec.NewSchema(codec.Definition{Attributes: attributes, Primary: []codec.KeyPart{{Attribute: "sku"}}}))
}()

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func compile(t *testing.T, text string) *Filter {
	t.Helper()
	f, err := Compile(text, sampleSchema)
	if err != nil {
		t.Fatalf("%.80s: %v", text, err)
	}
	return f
}

// truths lists filters by their value on sample.
var truths = []struct {
	topic                string
	isTrue, isFalse, nul []string
}{
	{
		topic: "protocol examples",
		isTrue: []string{
			"qty * price == 30", "qty % 5 + 1 == 3", "[qty] >= 12 and paid",
			"upper(sku) || '!' == 'AB-7!'", "substr(sku, 0, 2) == 'Ab'",
			"sku regexp '[A-Za-z]+-[0-9]'", "not qty < 3",
			"memo isnull", "paid or memo == 'x'", "paid or qty / 0 > 1",
		},
		isFalse: []string{"qty <> 12", "not paid", "substr(sku, 9, 12) != ''", "sku regexp 'b-'"},
		nul:     []string{"memo != 'x'", "not memo == 'x'", "paid and length(memo) > 0"},
	},
	{
		topic: "literals and names",
		isTrue: []string{
			"3e2 = 300", "25E-1 = price", ".5 = 0.5", "12. = qty", "010 = 10", "length('it''s') = 4", `length('\') = 1`,
			"TRUE", "[True]", "[false] = 4", "[a ]]b] = 1", "[not] = 2", "length = 3", "城市 = '北京市'",
			"\tqty\r\n>=12 AnD Paid IsNull", "UPPER (sku) = 'AB-7'",
		},
		isFalse: []string{"false"},
		nul:     []string{"QTY = 12", "memo = null"},
	},
	{
		topic: "precedence",
		isTrue: []string{
			"1 + 2 * 3 = 7", "(1 + 2) * 3 = 9", "10 - 3 - 2 = 5", "100 / 10 / 5 = 2", "2 * 7 % 4 = 2", "-qty + 2 = -10",
			"qty - -1 = 13", "--qty = 12", "qty-1 = 11", "true or true and false", "not false and true", "not not paid",
			"not sku regexp 'x'", "sku || 'x' regexp 'Ab' || '.*x'", "qty + memo isnull", "memo = 'x' isnull", "1 < 2 = true",
		},
		isFalse: []string{"(true or true) and false", "not true or false", "not memo isnull"},
		nul:     []string{"1 < 2 < 3", "sku regexp '.*' = true"},
	},
	{
		topic:   "three-valued logic",
		isTrue:  []string{"memo = 'x' or paid", "qty or paid", "qty notnull", "tags notnull", "false or paid"},
		isFalse: []string{"memo = 'x' and false", "false and memo = 'x'", "memo notnull", "qty isnull", "false or false"},
		nul:     []string{"memo or false", "false or memo", "memo and paid", "memo or memo", "qty and qty", "not qty"},
	},
	{
		topic: "comparisons",
		isTrue: []string{
			"qty <= 12", "qty != 13", "11 < qty", "13 >= qty", "qty > price", "price < qty", "-2 > -price", "2 < price",
			"sku < 'a'", "false < paid", "blob = raw", "zero = -0.0",
		},
		isFalse: []string{"qty < 12", "qty > 12", "12 < qty", "11 >= qty"},
		nul:     []string{"qty = '12'", "paid = 1", "tags = tags", "blob = 'é'", "memo = memo"},
	},
	{
		topic: "integers against doubles",
		isTrue: []string{
			"odd > 9007199254740992.0", "odd < 9007199254740994.0", "odd = 9007199254740993", "9007199254740992.0 < odd",
			"top < 9223372036854775808.0", "bottom = -9223372036854775808", "bottom = -9223372036854775808.0",
			"bottom > -1e19", "top < inf", "bottom > -inf",
		},
		isFalse: []string{"odd = 9007199254740992", "top = 9223372036854775807.0"},
	},
	{
		topic: "floats against constants",
		isTrue: []string{
			"tenth = 0.1", "0.1 = tenth", "tenth <= 0.1", "tenth = 0.10000000149011612", "-tenth = -0.1",
			"abs(-tenth) = 0.1", "tenth = 1 / 10.0", "round = 16777216", "zero < 1e-60", "inf > 1e300",
		},
		isFalse: []string{"tenth > 0.1", "tenth = 0.1000001", "round = 16777217", "price = 2.50000001"},
	},
	{
		topic:   "NaN",
		isTrue:  []string{"nan = nan", "nan > inf", "nan > top", "1 < nan", "nan notnull", "max(nan, 1) = nan"},
		isFalse: []string{"nan = 0", "nan < 0.5"},
		nul:     []string{"nan + 1", "inf - inf", "inf + 1"},
	},
	{
		topic: "arithmetic",
		isTrue: []string{
			"7 / 2 = 3", "-7 / 2 = -3", "-7 % 2 = -1", "7 / 2.0 = 3.5", "price % 1 = 0.5", "-tiny = 128",
			"tiny * tiny = 16384", "top + bottom = -1", "bottom % -1 = 0", "top * 0 = 0", "-1 - top = bottom",
		},
		nul: []string{
			"top + 1", "bottom - 1", "0 - bottom", "bottom * -1", "-1 * bottom", "odd * odd", "bottom / -1", "-bottom",
			"abs(bottom)", "qty / 0", "qty % 0", "price / 0", "price % 0.0", "1e308 * 10", "sku + 1", "paid * 1", "-sku",
		},
	},
	{
		topic: "strings",
		isTrue: []string{
			"'<' || sku || '>' = '<Ab-7>'", "sku || (sku || '') = 'Ab-7Ab-7'", "lower(sku || 'É') || 'X' = 'ab-7éX'",
			"trim(' a b\t\n') = 'a b'", "length(城市) = 3", "length(blob) = 3", "substr(城市, 1, 2) = '京'",
			"substr(sku, 2, top) = '-7'", "substr(sku, 3, 1) = ''",
			"string(qty) = '12'", "string(price) = '2.5'", "string(tenth) = '0.1'", "string(3e6) = '3000000'",
			"string(1e21) = '1e+21'", "string(paid) = 'true'", "string(sku) = sku", "string(nan) = 'NaN'",
		},
		nul: []string{
			"sku || qty", "qty || sku", "sku || memo", "upper(qty)", "length(qty)", "string(memo)", "string(blob)",
			"substr(sku, -1, 2)", "substr(sku, 0, -1)", "substr(sku, 0, 1.0)", "substr(memo, 0, 1)",
		},
	},
	{
		topic: "number functions",
		isTrue: []string{
			"max(qty, price) = 12", "min(qty, price) = 2.5", "max(9007199254740992.0, odd) = odd", "min(sku, 'B') = sku",
			"abs(tiny) = 128", "abs(-price) = 2.5", "abs(qty) = 12", "pow(2, 10) = 1024", "pow(4, -0.5) = 0.5",
			"abs(log(10) - 2.302585) < 1e-6", "rand(1) = 0", "rand(5e-324) = 0", "now() > 1.7e9 and now() < 1e11",
		},
		nul: []string{
			"max(qty, memo)", "min(qty, sku)", "abs(sku)", "pow(-1, 0.5)", "pow(0, -1)", "pow(memo, 0)",
			"log(0)", "log(-1)", "log(sku)", "rand(0)", "rand(-1.0)", "rand(inf)", "rand(nan)", "rand(memo)",
		},
	},
	{
		topic: "regexp",
		isTrue: []string{
			"sku regexp '.*b-.*'", "sku regexp 'A|Ab-7'", "sku regexp '^A.*?'", "sku regexp '(?i)ab-\\d'",
			`城市 regexp '\p{Han}{3}'`, `'a.' regexp '\Qa.'`, "'Ab-77' regexp sku || '+'", "'' regexp ''",
		},
		isFalse: []string{"sku regexp 'Ab|x'", "sku regexp 'x|-7'", "'a\nb' regexp '(?m)a$'", "'a\n' regexp 'a'", "'xAb-7' regexp sku"},
		nul:     []string{"memo regexp '.*'", "qty regexp '12'", "sku regexp 1", "sku regexp memo", "sku regexp sku || '('"},
	},
}

func TestValues(t *testing.T) {
	for _, c := range truths {
		t.Run(c.topic, func(t *testing.T) {
			for want, texts := range map[codec.Value][]string{yes: c.isTrue, no: c.isFalse, null: c.nul} {
				for _, text := range texts {
					f := compile(t, text)
					if got, selected := f.eval(sample), f.Match(sample); got != want || selected != (want == yes) {
						t.Errorf("%s = %v, selected %v; want %v", text, got, selected, want)
					}
				}
			}
		})
	}
}

func TestOnlyTrueSelects(t *testing.T) {
	for _, text := range []string{"1", "qty", "'true'"} {
		if compile(t, text).Match(sample) {
			t.Errorf("%s selects the record", text)
		}
	}
}

func TestNilRecordIsAllNull(t *testing.T) {
	for text, want := range map[string]bool{"sku isnull": true, "sku isnull or qty < 5": true, "qty != 1": false, "not paid": false} {
		if got := compile(t, text).Match(nil); got != want {
			t.Errorf("%s = %v, want %v", text, got, want)
		}
	}
}

func TestUndeclared(t *testing.T) {
	f := compile(t, "Qty isnull and [no such] isnull and Qty isnull and memo isnull and [true]")
	if got, want := f.Undeclared(), []string{"Qty", "no such"}; !slices.Equal(got, want) {
		t.Errorf("Undeclared() = %q, want %q", got, want)
	}
	if !f.Match(codec.Record{{Name: "Qty", Value: yes}}) {
		t.Error("an undeclared name read a value from the record")
	}
}

func TestRandVariesWithinItsRange(t *testing.T) {
	for _, c := range []struct {
		call  string
		below int
	}{{"rand()", 1}, {"rand(2)", 2}, {"rand(4.0)", 4}} {
		inRange := compile(t, c.call+" >= 0 and "+c.call+" < "+strconv.Itoa(c.below))
		lowHalf := compile(t, c.call+" * 2 < "+strconv.Itoa(c.below))
		seen := map[bool]bool{}
		for range 200 {
			seen[lowHalf.Match(nil)] = true
			if !inRange.Match(nil) {
				t.Fatalf("%s left its range", c.call)
			}
		}
		if len(seen) != 2 {
			t.Errorf("%s stayed in one half of its range", c.call)
		}
	}
}

func TestComparisonsDoNotAllocate(t *testing.T) {
	f := compile(t, "qty * price >= 30 and tenth = 0.1 and not sku < 'A' and (memo = 'x' or length(substr(sku, 1, 3)) = 2)")
	allocations := testing.AllocsPerRun(100, func() {
		if !f.Match(sample) {
			t.Fatal("no match")
		}
	})
	if allocations != 0 {
		t.Errorf("%v allocations per match", allocations)
	}
}

func TestConcurrentUse(t *testing.T) {
	f := compile(t, "'n' || string(qty) || '!' regexp 'n.*[02468]!'")
	var workers sync.WaitGroup
	for n := range int32(8) {
		workers.Go(func() {
			record := codec.Record{{Name: "qty", Value: codec.Int32Value(n)}}
			for range 500 {
				if f.Match(record) != (n%2 == 0) {
					t.Errorf("wrong answer for %d", n)
					return
				}
			}
		})
	}
	workers.Wait()
}
