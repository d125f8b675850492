package wire

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/apache/thrift/lib/go/thrift"
)

var jsonTypeNames = [...]string{
	thrift.BOOL: "tf", thrift.BYTE: "i8", thrift.I16: "i16", thrift.I32: "i32", thrift.I64: "i64", thrift.DOUBLE: "dbl",
	thrift.STRING: "str", thrift.STRUCT: "rec", thrift.MAP: "map", thrift.SET: "set", thrift.LIST: "lst",
}

// jsonReader is the reading half of Thrift's JSON protocol. The library's own
// refuses what published clients send: unsigned bytes, and base64 with line
// feeds. Brackets and counts give the structure, so commas and colons only separate.
type jsonReader struct {
	thrift.TProtocol // nil: nothing is written
	source           *bytes.Buffer
}

var endsToken = [256]bool{',': true, ':': true, ' ': true, '\t': true, '\n': true, '\r': true, ']': true, '}': true}

// rest drops separators and returns what is left.
func (r *jsonReader) rest() []byte {
	rest, n := r.source.Bytes(), 0
	for n < len(rest) && endsToken[rest[n]] && rest[n] != ']' && rest[n] != '}' {
		n++
	}
	r.source.Next(n)
	return rest[n:]
}

func (r *jsonReader) expect(marks string) error {
	for i := range len(marks) {
		rest := r.rest()
		if len(rest) == 0 {
			return io.ErrUnexpectedEOF
		}
		if rest[0] != marks[i] {
			return fmt.Errorf("expected %q but found %q", marks[i], rest[0])
		}
		r.source.Next(1)
	}
	return nil
}

// text reads a string. The result may share memory with the source.
func (r *jsonReader) text() ([]byte, error) {
	if err := r.expect(`"`); err != nil {
		return nil, err
	}
	rest, escaped := r.source.Bytes(), false
	for n := 0; n < len(rest); n++ {
		switch rest[n] {
		case '\\':
			n, escaped = n+1, true
		case '"':
			if r.source.Next(n + 1); escaped {
				return unescape(rest[:n])
			}
			return rest[:n], nil
		}
	}
	return nil, io.ErrUnexpectedEOF
}

var errBadEscape = errors.New("a string has a bad escape or half a surrogate pair")

// unescape refuses what encoding/json would silently turn into U+FFFD.
func unescape(text []byte) ([]byte, error) {
	plain := make([]byte, 0, len(text))
	for {
		before, after, found := bytes.Cut(text, []byte(`\`))
		if plain = append(plain, before...); !found {
			return plain, nil
		}
		if i := strings.IndexByte(`"\/bfnrt`, after[0]); i >= 0 {
			plain, text = append(plain, "\"\\/\b\f\n\r\t"[i]), after[1:]
			continue
		}
		r, rest := cutCodeUnit(text[len(before):])
		if utf16.IsSurrogate(r) {
			var low rune
			low, rest = cutCodeUnit(rest)
			if r = utf16.DecodeRune(r, low); r == utf8.RuneError {
				return nil, errBadEscape
			}
		}
		if r < 0 {
			return nil, errBadEscape
		}
		plain, text = utf8.AppendRune(plain, r), rest
	}
}

// cutCodeUnit reads \uXXXX, or returns -1.
func cutCodeUnit(text []byte) (rune, []byte) {
	if len(text) >= 6 && text[0] == '\\' && text[1] == 'u' {
		if unit, err := strconv.ParseUint(string(text[2:6]), 16, 16); err == nil {
			return rune(unit), text[6:]
		}
	}
	return -1, text
}

// token reads a number or a word, which is quoted if it is a map's key or not finite.
func (r *jsonReader) token() ([]byte, error) {
	rest := r.rest()
	if len(rest) > 0 && rest[0] == '"' {
		return r.text()
	}
	for n := range rest {
		if endsToken[rest[n]] {
			return r.source.Next(n), nil
		}
	}
	return nil, io.ErrUnexpectedEOF
}

func (r *jsonReader) integer(lowest, highest int64) (int64, error) {
	token, err := r.token()
	if err != nil {
		return 0, err
	}
	n, err := strconv.ParseInt(string(token), 10, 64)
	if err != nil || n < lowest || n > highest {
		return 0, fmt.Errorf("%.32q is not an integer from %d to %d", token, lowest, highest)
	}
	return n, nil
}

func (r *jsonReader) typeName() (thrift.TType, error) {
	name, err := r.text()
	if err != nil {
		return 0, err
	}
	for kind, known := range &jsonTypeNames {
		if known == string(name) && known != "" {
			return thrift.TType(kind), nil
		}
	}
	return 0, fmt.Errorf("%.32q is not a type", name)
}

// typeAndCount ends the head of a container. Each element takes two bytes or more.
func (r *jsonReader) typeAndCount() (thrift.TType, int, error) {
	kind, err := r.typeName()
	if err != nil {
		return 0, 0, err
	}
	count, err := r.integer(0, int64(r.source.Len()/2))
	return kind, int(count), err
}

func (r *jsonReader) ReadMessageBegin(ctx context.Context) (string, thrift.TMessageType, int32, error) {
	if err := r.expect("[1"); err != nil {
		return "", 0, 0, err
	}
	name, err := r.ReadString(ctx)
	if err != nil {
		return "", 0, 0, err
	}
	kind, err := r.ReadI32(ctx)
	if err != nil {
		return "", 0, 0, err
	}
	seqID, err := r.ReadI32(ctx)
	return name, thrift.TMessageType(kind), seqID, err
}

func (r *jsonReader) ReadMessageEnd(context.Context) error {
	defer r.rest()
	return r.expect("]")
}

func (r *jsonReader) ReadFieldBegin(ctx context.Context) (string, thrift.TType, int16, error) {
	if rest := r.rest(); len(rest) > 0 && rest[0] == '}' {
		return "", thrift.STOP, 0, nil
	}
	id, err := r.ReadI16(ctx)
	if err == nil {
		err = r.expect("{")
	}
	if err != nil {
		return "", 0, 0, err
	}
	kind, err := r.typeName()
	return "", kind, id, err
}

func (r *jsonReader) ReadMapBegin(context.Context) (key, value thrift.TType, size int, err error) {
	if err = r.expect("["); err == nil {
		key, err = r.typeName()
	}
	if err == nil {
		value, size, err = r.typeAndCount()
	}
	if err == nil {
		err = r.expect("{")
	}
	return key, value, size, err
}

func (r *jsonReader) ReadListBegin(context.Context) (thrift.TType, int, error) {
	if err := r.expect("["); err != nil {
		return 0, 0, err
	}
	return r.typeAndCount()
}

func (r *jsonReader) ReadSetBegin(ctx context.Context) (thrift.TType, int, error) {
	return r.ReadListBegin(ctx)
}

func (r *jsonReader) ReadStructBegin(context.Context) (string, error) { return "", r.expect("{") }
func (r *jsonReader) ReadStructEnd(context.Context) error             { return r.expect("}") }
func (r *jsonReader) ReadFieldEnd(context.Context) error              { return r.expect("}") }
func (r *jsonReader) ReadMapEnd(context.Context) error                { return r.expect("}]") }
func (r *jsonReader) ReadListEnd(context.Context) error               { return r.expect("]") }
func (r *jsonReader) ReadSetEnd(context.Context) error                { return r.expect("]") }

func (r *jsonReader) ReadBool(context.Context) (bool, error) {
	token, err := r.token()
	value := string(token) == "1" || string(token) == "true"
	if err == nil && !value && string(token) != "0" && string(token) != "false" {
		err = fmt.Errorf("%.32q is not a bool", token)
	}
	return value, err
}

// ReadByte takes 128 to 255 as negative, which is how Go clients write them.
func (r *jsonReader) ReadByte(context.Context) (int8, error) { //nolint:govet // the signature is Thrift's
	n, err := r.integer(math.MinInt8, math.MaxUint8)
	return int8(n), err
}

func (r *jsonReader) ReadI16(context.Context) (int16, error) {
	n, err := r.integer(math.MinInt16, math.MaxInt16)
	return int16(n), err
}

func (r *jsonReader) ReadI32(context.Context) (int32, error) {
	n, err := r.integer(math.MinInt32, math.MaxInt32)
	return int32(n), err
}

func (r *jsonReader) ReadI64(context.Context) (int64, error) {
	return r.integer(math.MinInt64, math.MaxInt64)
}

func (r *jsonReader) ReadDouble(context.Context) (float64, error) {
	token, err := r.token()
	if err != nil {
		return 0, err
	}
	f, err := strconv.ParseFloat(string(token), 64)
	if err != nil {
		return 0, fmt.Errorf("%.32q is not a double", token)
	}
	return f, nil
}

func (r *jsonReader) ReadString(context.Context) (string, error) {
	text, err := r.text()
	return string(text), err
}

// ReadBinary takes base64 with or without padding. The decoder ignores line feeds.
func (r *jsonReader) ReadBinary(context.Context) ([]byte, error) {
	text, err := r.text()
	if err != nil {
		return nil, err
	}
	return base64.RawStdEncoding.AppendDecode(nil, bytes.TrimRight(text, "=\r\n"))
}
