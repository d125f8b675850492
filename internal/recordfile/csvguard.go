package recordfile

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// A leading apostrophe makes a spreadsheet treat a cell as text. We write one
// before text that would otherwise run as a formula or be taken for no value,
// and remove it on reading. Other apostrophes, as in 'tis, are left alone.

// needsGuard looks past apostrophes, so that guarded text is itself guarded.
func needsGuard(text string) bool {
	text = strings.TrimLeft(text, "'")
	visible := strings.TrimLeftFunc(text, unicode.IsSpace)
	first, _ := utf8.DecodeRuneInString(visible)
	return visible == "" || strings.ContainsRune("=+-@＝＋－＠", first) || strings.ContainsAny(text[:1], "\t\r\n")
}

func guard(text string) string {
	if needsGuard(text) {
		return "'" + text
	}
	return text
}

func unguard(cell string) string {
	if strings.HasPrefix(cell, "'") && needsGuard(cell) {
		return cell[1:]
	}
	return cell
}
