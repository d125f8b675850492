package filter

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"sds/internal/fault"
)

type tokenKind uint8

const (
	tokenEnd       tokenKind = iota
	tokenNumber              // as written
	tokenString              // without its quotes
	tokenName                // an attribute or a function
	tokenBracketed           // a name without its square brackets
	tokenSymbol              // punctuation, or a keyword in lower case
)

type token struct {
	kind tokenKind
	text string
	at   int // byte offset in the filter
}

func (t token) is(symbol string) bool { return t.kind == tokenSymbol && t.text == symbol }

func (t token) String() string {
	switch t.kind {
	case tokenEnd:
		return "the end of the filter"
	case tokenString:
		return fmt.Sprintf("the string %.40q", t.text)
	}
	return fmt.Sprintf("%.40q", t.text)
}

var (
	keywords = []string{"and", "or", "not", "regexp", "isnull", "notnull", "true", "false"}
	// A symbol comes before those that are its prefix.
	symbols = []string{"||", "<=", ">=", "==", "!=", "<>", "<", ">", "=", "+", "-", "*", "/", "%", "(", ")", ","}
	// advice is for characters that other languages give a meaning.
	advice = map[rune]string{
		'"': "; strings take single quotes, and names square brackets",
		'`': "; names take square brackets",
		'&': "; write AND",
		'|': "; write OR, or || to join strings",
		'!': "; write NOT",
	}
)

// lexer reads one token at a time, so a refused filter costs only the part before its fault.
type lexer struct {
	text  string
	next  int
	token token
}

// errorAt reports a fault at a byte offset, which it shows as a character position from 1.
func (l *lexer) errorAt(kind fault.Kind, at int, format string, args ...any) error {
	return kind.Errorf("filter: position %d: %s", utf8.RuneCountInString(l.text[:at])+1, fmt.Sprintf(format, args...))
}

// advance moves to the next token.
func (l *lexer) advance() error {
	rest := strings.TrimLeftFunc(l.text[l.next:], unicode.IsSpace)
	l.next = len(l.text) - len(rest)
	first, _ := utf8.DecodeRuneInString(rest)
	switch {
	case rest == "":
		l.emit(tokenEnd, "", 0)
	case first == '\'':
		return l.quoted(tokenString, rest, "'")
	case first == '[':
		return l.quoted(tokenBracketed, rest, "]")
	case skipDigits(strings.TrimPrefix(rest, "."), 0) > 0:
		return l.number(rest)
	case first == '_' || unicode.IsLetter(first):
		l.word(rest[:wordSize(rest)])
	default:
		for _, symbol := range symbols {
			if strings.HasPrefix(rest, symbol) {
				l.emit(tokenSymbol, symbol, len(symbol))
				return nil
			}
		}
		return l.errorAt(fault.Invalid, l.next, "unexpected %q%s", first, advice[first])
	}
	return nil
}

func (l *lexer) emit(kind tokenKind, text string, size int) {
	l.token = token{kind, text, l.next}
	l.next += size
}

// quoted reads up to closer, which stands for itself when doubled.
func (l *lexer) quoted(kind tokenKind, rest, closer string) error {
	for end := 1; ; end++ {
		skip := strings.Index(rest[end:], closer)
		if skip < 0 {
			return l.errorAt(fault.Invalid, l.next, "this %c has no closing %s", rest[0], closer)
		}
		if end += skip + 1; !strings.HasPrefix(rest[end:], closer) {
			l.emit(kind, strings.ReplaceAll(rest[1:end-1], closer+closer, closer), end)
			return nil
		}
	}
}

func (l *lexer) number(rest string) error {
	end := skipDigits(rest, 0)
	if hasByteAt(rest, end, ".") {
		end = skipDigits(rest, end+1)
	}
	if hasByteAt(rest, end, "eE") {
		digits := end + 1
		if hasByteAt(rest, digits, "+-") {
			digits++
		}
		if after := skipDigits(rest, digits); after > digits {
			end = after
		}
	}
	if tail := wordSize(rest[end:]); tail > 0 {
		return l.errorAt(fault.Invalid, l.next, "%.40q is not a number; if it is a name, put it in square brackets", rest[:end+tail])
	}
	l.emit(tokenNumber, rest[:end], end)
	return nil
}

func (l *lexer) word(word string) {
	for _, keyword := range keywords {
		if len(word) == len(keyword) && strings.EqualFold(word, keyword) {
			l.emit(tokenSymbol, keyword, len(word))
			return
		}
	}
	l.emit(tokenName, word, len(word))
}

func wordSize(s string) int {
	return len(s) - len(strings.TrimLeftFunc(s, func(r rune) bool {
		return r == '_' || unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark)
	}))
}

func skipDigits(s string, i int) int {
	for hasByteAt(s, i, "0123456789") {
		i++
	}
	return i
}

func hasByteAt(s string, i int, anyOf string) bool {
	return i < len(s) && strings.IndexByte(anyOf, s[i]) >= 0
}
