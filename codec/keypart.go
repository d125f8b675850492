package codec

import (
	"bytes"
	"math"
)

// AppendKeyPart appends the order-preserving bytes of v, which must be a scalar.
// No encoding is a prefix of another, so parts can be joined into longer keys.
//
//   - A bool is 00 or 01.
//   - An integer is big-endian in its own width, with the sign bit flipped.
//   - A float is its IEEE 754 bits with the sign bit flipped, and every bit if it
//     is negative. -0 is written as 0, and every NaN as one quiet NaN.
//   - A string or binary is escaped (see appendEscaped) and ended by 00.
//   - A descending part has every byte complemented, the ending too.
func AppendKeyPart(dst []byte, v Value, descending bool) []byte {
	start := len(dst)
	if v.typ.IsBytes() {
		dst = append(appendEscaped(dst, v.str), 0)
	} else {
		bits := orderedBits(v)
		for shift := 8 * (v.typ.width() - 1); shift >= 0; shift -= 8 {
			dst = append(dst, byte(bits>>shift))
		}
	}
	if descending {
		complement(dst[start:])
	}
	return dst
}

func orderedBits(v Value) uint64 {
	sign := uint64(1) << (8*v.typ.width() - 1)
	switch {
	case v.typ == TypeBool:
		return v.num
	case v.typ.IsInteger():
		return (v.num ^ sign) & (sign<<1 - 1)
	}
	f := v.Float()
	bits, nan := math.Float64bits(f), uint64(0x7ff8000000000000)
	if v.typ == TypeFloat {
		bits, nan = uint64(math.Float32bits(float32(f))), 0x7fc00000
	}
	switch {
	case math.IsNaN(f):
		return nan | sign
	case f < 0:
		return ^bits & (sign<<1 - 1)
	}
	return bits | sign
}

// DecodeKeyPart reads one part of type t from the front of src and returns what follows it.
func DecodeKeyPart(src []byte, t Type, descending bool) (v Value, rest []byte, err error) {
	if !t.fitsKey() {
		return Value{}, nil, invalidf("the type %s cannot be part of a key", t)
	}
	size := t.width()
	if t.IsBytes() {
		ending := byte(0)
		if descending {
			ending = 0xff
		}
		size = bytes.IndexByte(src, ending) + 1
	}
	if size == 0 || size > len(src) {
		return Value{}, nil, corruptf("a key ends inside a part of type %s", t)
	}
	part, rest := src[:size], src[size:]
	if descending {
		part = complement(bytes.Clone(part))
	}
	if t.IsBytes() {
		raw, err := unescape(part[:size-1])
		return Value{typ: t, str: string(raw)}, rest, err
	}
	var bits uint64
	for _, b := range part {
		bits = bits<<8 | uint64(b)
	}
	if v = fromOrderedBits(t, bits); orderedBits(v) != bits {
		return Value{}, nil, corruptf("%x is no key part of type %s", bits, t)
	}
	return v, rest, nil
}

func fromOrderedBits(t Type, bits uint64) Value {
	unused := 64 - 8*t.width()
	sign := uint64(1) << (63 - unused)
	switch {
	case t == TypeBool:
		return BoolValue(bits != 0)
	case t.IsInteger():
		return Value{typ: t, num: uint64(int64(bits^sign) << unused >> unused)}
	case bits&sign == 0:
		bits = ^bits
	default:
		bits ^= sign
	}
	if t == TypeFloat {
		return FloatValue(math.Float32frombits(uint32(bits)))
	}
	return DoubleValue(math.Float64frombits(bits))
}

// appendEscaped writes 00 as 01 01 and 01 as 01 02. That keeps the order and
// leaves 00 free to be an ending that sorts before any content.
func appendEscaped[T string | []byte](dst []byte, src T) []byte {
	for i := range len(src) {
		if b := src[i]; b <= 1 {
			dst = append(dst, 1, b+1)
		} else {
			dst = append(dst, b)
		}
	}
	return dst
}

// unescape undoes appendEscaped. The result may share memory with src.
func unescape(src []byte) ([]byte, error) {
	if bytes.IndexByte(src, 1) < 0 {
		return src, nil
	}
	raw := make([]byte, 0, len(src))
	for i := 0; i < len(src); i++ {
		b := src[i]
		if b == 1 {
			if i++; i == len(src) || src[i] != 1 && src[i] != 2 {
				return nil, corruptf("a key has a bad escape")
			}
			b = src[i] - 1
		}
		raw = append(raw, b)
	}
	return raw, nil
}

func complement(b []byte) []byte {
	for i := range b {
		b[i] = ^b[i]
	}
	return b
}

// decodeMembers reads the packed members of a set, which must be strictly ascending.
func decodeMembers(t Type, packed []byte) ([]Value, error) {
	members := []Value{}
	for len(packed) > 0 {
		member, rest, err := DecodeKeyPart(packed, t, false)
		if err != nil {
			return nil, err
		}
		if n := len(members); n > 0 && Compare(members[n-1], member) >= 0 {
			return nil, corruptf("the members of a set are out of order")
		}
		members, packed = append(members, member), rest
	}
	return members, nil
}
