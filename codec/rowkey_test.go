package codec

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// keySchema has the key attributes k0, k1 and so on, of which the first groupSize are its group.
// Bit i of descending gives the direction of part i.
func keySchema(groupSize int, hashed bool, descending uint, types ...Type) *Schema {
	d := Definition{Hashed: hashed, Attributes: []Attribute{{Name: "plain", Type: TypeString}}}
	var parts []KeyPart
	for i, typ := range types {
		name := "k" + strconv.Itoa(i)
		d.Attributes = append(d.Attributes, Attribute{Name: name, Type: typ})
		parts = append(parts, KeyPart{name, descending>>i&1 == 1})
	}
	d.Group, d.Primary = parts[:groupSize], parts[groupSize:]
	return must(NewSchema(d))
}

func keyOf(values ...Value) Record {
	key := make(Record, len(values))
	for i, v := range values {
		key[i] = Field{"k" + strconv.Itoa(i), v}
	}
	return key
}

func randomSchema(rng *rand.Rand) *Schema {
	types := make([]Type, 1+rng.IntN(5))
	for i := range types {
		types[i] = pick(rng, keyTypes)
	}
	groupSize := rng.IntN(len(types))
	return keySchema(groupSize, groupSize > 0 && rng.IntN(2) == 0, rng.Uint(), types...)
}

// randomKey returns a key that starts with the parts of shared.
func randomKey(rng *rand.Rand, s *Schema, shared Record) Record {
	key := slices.Clone(shared)
	for _, part := range s.key[len(shared):] {
		key = append(key, Field{part.Attribute, randomValue(rng, part.typ)})
	}
	return key
}

// modelKeyOrder compares the first n parts of two keys.
func modelKeyOrder(s *Schema, a, b Record, n int) int {
	for i, part := range s.key[:n] {
		if order := modelOrder(a[i].Value, b[i].Value, part.Descending); order != 0 {
			return order
		}
	}
	return 0
}

type storedKey struct {
	key       Record
	row, rest []byte // rest is row without its bucket
	bucket    int
}

func store(s *Schema, key Record) storedKey {
	k := storedKey{key: key, row: must(s.RowKey(key))}
	if k.rest = k.row; s.Hashed {
		k.bucket, k.rest = CutBucket(k.row)
	}
	return k
}

// forKeyPairs runs check on pairs of keys, often with leading parts in common, of seeded random schemas.
func forKeyPairs(t *testing.T, check func(s *Schema, a, b storedKey) bool) {
	t.Helper()
	for seed := range uint64(500) {
		rng := rand.New(rand.NewPCG(seed, 2))
		s := randomSchema(rng)
		for range 40 {
			key := randomKey(rng, s, nil)
			a, b := store(s, key), store(s, randomKey(rng, s, key[:rng.IntN(len(key))]))
			if !check(s, a, b) {
				t.Fatalf("seed %d, schema %+v:\n%v is %x\n%v is %x", seed, s.Definition, a.key, a.row, b.key, b.row)
			}
		}
	}
}

func TestRowKeyByteOrderIsKeyOrder(t *testing.T) {
	forKeyPairs(t, func(s *Schema, a, b storedKey) bool {
		want := modelKeyOrder(s, a.key, b.key, len(a.key))
		if a.bucket != b.bucket && (bytes.Compare(a.row, b.row) < 0) != (a.bucket < b.bucket) {
			return false
		}
		return bytes.Compare(a.rest, b.rest) == want && (a.bucket != b.bucket || bytes.Compare(a.row, b.row) == want)
	})
}

func TestRowKeyRoundTrip(t *testing.T) {
	forKeyPairs(t, func(s *Schema, a, _ storedKey) bool {
		got, err := s.AppendKey(Record{{Name: "kept"}}, a.row)
		return err == nil && got[0].Name == "kept" && slices.EqualFunc(got[1:], a.key, func(x, y Field) bool {
			return x.Name == y.Name && x.Value.Type() == y.Value.Type() && modelOrder(x.Value, y.Value, false) == 0
		})
	})
}

// A zero byte inside a group would let HBase split it, or merge it with its neighbours.
func TestFirstZeroByteEndsTheGroup(t *testing.T) {
	forKeyPairs(t, func(s *Schema, a, b storedKey) bool {
		groupSize := len(s.Group)
		if groupSize == 0 {
			groupSize = len(s.Primary)
		}
		tail := []byte{0, tagRecord}
		for i := groupSize; i < len(s.key); i++ {
			tail = AppendKeyPart(tail, a.key[i].Value, s.key[i].Descending)
		}
		front, found := bytes.CutSuffix(a.row, tail)
		sameGroup := modelKeyOrder(s, a.key, b.key, groupSize) == 0
		return found && !slices.Contains(front, 0) && len(GroupOf(a.row)) == len(front)+1 &&
			bytes.Equal(GroupOf(a.row), GroupOf(b.row)) == sameGroup
	})
}

func TestPrefixBoundsExactlyItsKeys(t *testing.T) {
	forKeyPairs(t, func(s *Schema, a, b storedKey) bool {
		for n := range len(a.key) + 1 {
			p, err := s.Prefix(a.key[:n])
			full := n == len(a.key)
			hasGroup := full || len(s.Group) > 0 && n >= len(s.Group)
			order := bytes.Compare(p.Bytes, b.rest[:min(len(p.Bytes), len(b.rest))])
			if err != nil || order != modelKeyOrder(s, a.key, b.key, n) || p.Full != full || (p.Group != nil) != hasGroup ||
				full && !bytes.Equal(p.Bytes, a.rest) || s.Hashed && hasGroup && p.Bucket != a.bucket {
				return false
			}
		}
		return true
	})
}

func TestDerivedKeysStayInTheGroupAndKeepRecordOrder(t *testing.T) {
	entry := Entry{Index: 1, Key: []byte{0, 1}}
	forKeyPairs(t, func(s *Schema, a, b storedKey) bool {
		for _, derive := range []func([]byte) []byte{
			entry.LocalKey,
			func(row []byte) []byte { return OldVersionKey(row, 1) },
			func(row []byte) []byte { return OutboxKey(row, 1) },
		} {
			x, y := derive(a.row), derive(b.row)
			_, err := s.AppendKey(nil, x)
			if !bytes.Equal(GroupOf(x), GroupOf(a.row)) || bytes.Compare(x, y) != bytes.Compare(a.row, b.row) || !errors.Is(err, ErrCorrupt) {
				return false
			}
		}
		return bytes.Compare(entry.GlobalKey(a.row, s.Hashed), entry.GlobalKey(b.row, s.Hashed)) == bytes.Compare(a.rest, b.rest)
	})
}

func TestNegativeNumbersSortInKeysAndIndexes(t *testing.T) {
	part := func(x float64) []byte { return AppendKeyPart(nil, DoubleValue(x), false) }
	record := must(keySchema(1, true, 0, TypeString, TypeInt8).RowKey(keyOf(StringValue("g"), Int8Value(1))))
	for name, rowOf := range map[string]func(float64) []byte{
		"primary key":  func(x float64) []byte { return store(keySchema(0, false, 0, TypeDouble), keyOf(DoubleValue(x))).row },
		"local index":  func(x float64) []byte { return Entry{Key: part(x)}.LocalKey(record) },
		"global index": func(x float64) []byte { return Entry{Key: part(x)}.GlobalKey(record, true) },
	} {
		numbers := []float64{10, -0.25, 2, -30, 0, -0.75}
		slices.SortFunc(numbers, func(a, b float64) int { return bytes.Compare(rowOf(a), rowOf(b)) })
		if !slices.Equal(numbers, []float64{-30, -0.75, -0.25, 0, 2, 10}) {
			t.Errorf("%s: the order is %v", name, numbers)
		}
		inRange := slices.DeleteFunc(numbers, func(x float64) bool {
			return bytes.Compare(rowOf(x), rowOf(-1)) < 0 || bytes.Compare(rowOf(x), rowOf(2)) >= 0
		})
		if !slices.Equal(inRange, []float64{-0.75, -0.25, 0}) {
			t.Errorf("%s: from -1 up to 2 holds %v", name, inRange)
		}
	}
}

func TestDescendingStringsThatArePrefixesOfEachOther(t *testing.T) {
	key := func(s string, n int32) Record { return keyOf(StringValue(s), Int32Value(n)) }
	inOrder := []Record{key("m", 1), key("kab", 1), key("ka", 1), key("k", 1), key("k", 2)}
	for groupSize := range 2 {
		s := keySchema(groupSize, false, 0b01, TypeString, TypeInt32)
		prefix := must(s.Prefix(keyOf(StringValue("k"))))
		var previous []byte
		for i, key := range inOrder {
			row := must(s.RowKey(key))
			if bytes.Compare(previous, row) >= 0 {
				t.Errorf("group of %d: %v is out of order", groupSize, key)
			}
			if under := bytes.HasPrefix(row, prefix.Bytes); under != (i >= 3) {
				t.Errorf(`group of %d: %v under the prefix "k" is %v`, groupSize, key, under)
			}
			previous = row
		}
	}
}

func TestBuckets(t *testing.T) {
	for bucket := range Buckets {
		prefix := BucketPrefix(bucket)
		if got, rest := CutBucket(slices.Concat(prefix, []byte("x"))); got != bucket || string(rest) != "x" || slices.Contains(prefix, 0) {
			t.Errorf("bucket %d has the prefix %x, which reads as %d and %q", bucket, prefix, got, rest)
		}
	}
	s := keySchema(1, true, 0, TypeInt64, TypeBool)
	var counts [Buckets]int
	for n := range int64(100 * Buckets) {
		counts[store(s, keyOf(Int64Value(n), BoolValue(true))).bucket]++
	}
	if low, high := slices.Min(counts[:]), slices.Max(counts[:]); low < 50 || high > 150 {
		t.Errorf("consecutive groups fill the buckets unevenly: from %d to %d", low, high)
	}
}

func TestRowKeyConvertsPartsAndIgnoresOtherFields(t *testing.T) {
	s := keySchema(1, true, 0, TypeString, TypeInt16)
	got := must(s.RowKey(Record{{"plain", StringValue("x")}, {"k1", Int64Value(7)}, {"k0", binaryOf("ann")}}))
	if want := must(s.RowKey(keyOf(StringValue("ann"), Int16Value(7)))); !bytes.Equal(got, want) {
		t.Errorf("got %x, want %x", got, want)
	}
}

func errorOf[T any](_ T, err error) error { return err }

func TestBadKeysAndBounds(t *testing.T) {
	s := keySchema(1, false, 0, TypeString, TypeInt8)
	ann, one := StringValue("ann"), Int8Value(1)
	// The string's escaped ending, the group's end, the tag and the int8 take 5 bytes.
	longest := strings.Repeat("a", MaxKeyBytes-5)
	if row := must(s.RowKey(keyOf(StringValue(longest), one))); len(row) != MaxKeyBytes {
		t.Errorf("the longest key has %d bytes", len(row))
	}
	for _, c := range []struct {
		err, class error
		want       string
	}{
		{errorOf(s.RowKey(nil)), ErrInvalid, `"k0" is missing`},
		{errorOf(s.RowKey(keyOf(ann, Value{}))), ErrInvalid, `"k1" is missing`},
		{errorOf(s.RowKey(keyOf(ann, Int32Value(128)))), ErrInvalid, `"k1": int32 128 does not fit`},
		{errorOf(s.RowKey(keyOf(StringValue("a\x00"), one))), ErrInvalid, "zero byte"},
		{errorOf(s.RowKey(keyOf(StringValue(longest+"a"), one))), ErrTooLarge, "4097 bytes"},
		{errorOf(s.Prefix(Record{{"k1", one}})), ErrInvalid, `"k0" is missing: a bound must be a leading part`},
		{errorOf(s.Prefix(Record{{"k0", ann}, {"plain", ann}})), ErrInvalid, `"plain" is not part of the key`},
		{errorOf(s.Prefix(keyOf(one))), ErrInvalid, "not of type string"},
		{errorOf(s.Prefix(keyOf(StringValue(longest + "aa")))), ErrTooLarge, "the limit is 4096"},
	} {
		if !errors.Is(c.err, c.class) || !strings.Contains(c.err.Error(), c.want) {
			t.Errorf("got %v, want an error of class %q with %q", c.err, c.class, c.want)
		}
	}
}

func TestCorruptRowKeys(t *testing.T) {
	s := keySchema(1, true, 0, TypeString, TypeInt32)
	row := must(s.RowKey(keyOf(StringValue("ann"), Int32Value(7))))
	bad := [][]byte{
		slices.Concat(row, []byte{0}),
		slices.Concat([]byte{row[0] + 1}, row[1:]),
		slices.Concat([]byte{1, 9}, row[1:]),
		{0, tagRecord},
	}
	for size := range row {
		bad = append(bad, row[:size])
	}
	for _, row := range bad {
		if key, err := s.AppendKey(nil, row); !errors.Is(err, ErrCorrupt) {
			t.Errorf("%x gave %v, %v", row, key, err)
		}
	}
}

func FuzzAppendKey(f *testing.F) {
	for seed := range uint64(32) {
		rng := rand.New(rand.NewPCG(seed, 3))
		s := randomSchema(rng)
		f.Add(seed, must(s.RowKey(randomKey(rng, s, nil))))
	}
	f.Fuzz(func(t *testing.T, seed uint64, row []byte) {
		s := randomSchema(rand.New(rand.NewPCG(seed, 3)))
		if _, rest := CutBucket(row); !bytes.HasSuffix(row, rest) || !bytes.HasPrefix(row, GroupOf(row)) {
			t.Fatalf("%x is cut into bytes that it lacks", row)
		}
		key, err := s.AppendKey(nil, row)
		if err != nil {
			if !errors.Is(err, ErrCorrupt) {
				t.Fatalf("an error of the wrong class: %v", err)
			}
			return
		}
		// Reads do not check that strings are UTF-8 or that the key is short, as writes do.
		if again, err := s.RowKey(key); err == nil && !bytes.Equal(again, row) {
			t.Fatalf("%x decodes to %v, which encodes to %x", row, key, again)
		}
	})
}
