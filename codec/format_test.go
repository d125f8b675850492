package codec

import (
	"bytes"
	"testing"
)

// This file pins the stored bytes. Changing any of them needs a new Format.

func TestStoredKeyParts(t *testing.T) {
	for _, c := range []struct {
		value                 Value
		ascending, descending string
	}{
		{BoolValue(true), "01", "fe"},
		{Int8Value(-1), "7f", "80"},
		{Int16Value(258), "8102", "7efd"},
		{Int32Value(0), "80000000", "7fffffff"},
		{Int64Value(-2), "7ffffffffffffffe", "8000000000000001"},
		{FloatValue(1.5), "bfc00000", "403fffff"},
		{FloatValue(float32(nan)), "ffc00000", "003fffff"},
		{DoubleValue(-2), "3fffffffffffffff", "c000000000000000"},
		{DoubleValue(nan), "fff8000000000000", "0007ffffffffffff"},
		{StringValue("aé"), "61 c3a9 00", "9e 3c56 ff"},
		{binaryOf("\x00\x01\x02\xff"), "0101 0102 02 ff 00", "fefe fefd fd 00 ff"},
	} {
		up, down := AppendKeyPart(nil, c.value, false), AppendKeyPart(nil, c.value, true)
		if !bytes.Equal(up, unhex(c.ascending)) || !bytes.Equal(down, unhex(c.descending)) {
			t.Errorf("%s %v is %x and %x, want %s and %s", c.value.Type(), c.value, up, down, c.ascending, c.descending)
		}
	}
}

func TestStoredRowKeys(t *testing.T) {
	row := func(s *Schema, values ...Value) []byte { return must(s.RowKey(keyOf(values...))) }
	ann, seven := StringValue("ann"), Int16Value(7)
	flat := row(keySchema(0, false, 0, TypeString, TypeInt16), ann, seven)
	grouped := row(keySchema(1, false, 0, TypeString, TypeInt16), ann, seven)
	hashed := row(keySchema(1, true, 0, TypeString, TypeInt16), ann, seven)

	key, group := unhex("6b00"), unhex("7800") // the strings "k" and "x"
	entry := Entry{Index: 0x0109, Key: key}
	unique := Entry{Index: 0x0109, Key: key, Unique: true}
	inGroup := Entry{Index: 0x0109, Key: key, Group: group}
	uniqueInBucket := Entry{Index: 0x0109, Key: key, Group: group, Hashed: true, Unique: true}

	for _, c := range []struct {
		name string
		got  []byte
		want string
	}{
		{"record without a group", flat, "616e6e0101 8007 00 01"},
		{"record in a group", grouped, "616e6e0101 00 01 8007"},
		{"record in a bucket", hashed, "79 616e6e0101 00 01 8007"},
		{"descending record", row(keySchema(1, false, 0b11, TypeString, TypeInt16), ann, seven), "9e9191ff 00 01 7ff8"},
		{"bucket 0", row(keySchema(1, true, 0, TypeInt16, TypeBool), Int16Value(123), BoolValue(true)), "0101 807b 00 01 01"},
		{"bucket 1", row(keySchema(1, true, 0, TypeInt16, TypeBool), Int16Value(52), BoolValue(true)), "0102 8034 00 01 01"},
		{"bucket 255", row(keySchema(1, true, 0, TypeInt16, TypeBool), Int16Value(167), BoolValue(true)), "ff 80a7 00 01 01"},
		{"local entry", entry.LocalKey(hashed), "79 616e6e0101 00 02 0109 6b00 8007"},
		{"unique local entry", unique.LocalKey(hashed), "79 616e6e0101 00 02 0109 6b00"},
		{"global entry", entry.GlobalKey(grouped, false), "6b0101 616e6e01020102 0101 0102 8007 00 03 0109"},
		{"unique global entry", unique.GlobalKey(hashed, true), "6b0101 00 03 0109"},
		{"global entry in a group", inGroup.GlobalKey(hashed, true), "780101 00 03 0109 6b00 616e6e0101 00 01 8007"},
		{"unique global entry in a bucket", uniqueInBucket.GlobalKey(hashed, true), "0102 780101 00 03 0109 6b00"},
		{"old version", OldVersionKey(grouped, 0x0102), "616e6e0101 00 04 8007 fffffffffffffefd"},
		{"old version without a group", OldVersionKey(flat, 0x0102), "616e6e0101 8007 00 04 fffffffffffffefd"},
		{"outbox", OutboxKey(grouped, 0x0102), "616e6e0101 00 05 8007 0000000000000102"},
		{"marker", MarkerKey(hashed, []byte{0xab, 0}), "79 616e6e0101 00 06 ab00"},
	} {
		if !bytes.Equal(c.got, unhex(c.want)) {
			t.Errorf("%s is %x, want %s", c.name, c.got, c.want)
		}
	}
}

func TestStoredHash(t *testing.T) {
	// The check value of CRC-32 is cbf43926.
	if got := bucketOf([]byte("123456789")); got != 0x26 {
		t.Errorf("got bucket %#x, want 0x26", got)
	}
}

func TestStoredCells(t *testing.T) {
	minusOne, two := Int8Value(-1), Int8Value(2)
	pinned := map[Type]bool{}
	for cell, v := range map[string]Value{
		"01 01":                   BoolValue(true),
		"02 01":                   minusOne,
		"03 d804":                 Int16Value(300),
		"04 00":                   Int32Value(0),
		"05 ffffffffffffffffff01": Int64Value(-1 << 63),
		"06 3fc00000":             FloatValue(1.5),
		"07 c000000000000000":     DoubleValue(-2),
		"08 61c3a9":               StringValue("aé"),
		"09 0001":                 binaryOf("\x00\x01"),
		"0a 00ff":                 RawBinaryValue([]byte{0, 0xff}),

		"64 00 01":                             setOf(TypeBoolSet, BoolValue(true), BoolValue(false)),
		"65":                                   setOf(TypeInt8Set),
		"65 7f 82":                             setOf(TypeInt8Set, two, minusOne),
		"66 7fff 8002":                         setOf(TypeInt16Set, two, minusOne),
		"67 7fffffff 80000002":                 setOf(TypeInt32Set, two, minusOne),
		"68 7fffffffffffffff 8000000000000002": setOf(TypeInt64Set, two, minusOne),
		"69 407fffff c0000000":                 setOf(TypeFloatSet, two, minusOne),
		"6a 400fffffffffffff c000000000000000": setOf(TypeDoubleSet, two, minusOne),
		"6b 00 6100":                           setOf(TypeStringSet, StringValue("a"), StringValue("")),
		"6c 010100 ff00":                       setOf(TypeBinarySet, binaryOf("\xff"), binaryOf("\x00")),
	} {
		pinned[v.Type()] = true
		if got := AppendCell(nil, v); !bytes.Equal(got, unhex(cell)) {
			t.Errorf("%s %v is %x, want %s", v.Type(), v, got, cell)
		}
		if got, err := DecodeCell(unhex(cell)); err != nil || got != v {
			t.Errorf("%s reads as %v, %v; want %v", cell, got, err, v)
		}
	}
	if len(pinned) != len(Types()) {
		t.Errorf("%d of %d types are pinned", len(pinned), len(Types()))
	}
}

func TestStoredColumns(t *testing.T) {
	for want, got := range map[Column]Column{
		1: ColumnWritten, 2: ColumnCommitted, 3: ColumnLock, 4: ColumnSequence,
		5: ColumnPosition, 6: ColumnRecordKey, 7: ColumnPayload, 32: FirstAttributeColumn,
	} {
		if got != want {
			t.Errorf("column %d is now %d", want, got)
		}
	}
}
