package secrets

import (
	"slices"
	"strings"
)

func isLower(c byte) bool        { return 'a' <= c && c <= 'z' }
func isUpper(c byte) bool        { return 'A' <= c && c <= 'Z' }
func isLetter(c byte) bool       { return isLower(c | 0x20) }
func isDigit(c byte) bool        { return '0' <= c && c <= '9' }
func isAlphanumeric(c byte) bool { return isLetter(c) || isDigit(c) }
func isHex(c byte) bool          { return isDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'f' }
func isHexOrDash(c byte) bool    { return isHex(c) || c == '-' }
func isKeyID(c byte) bool        { return isDigit(c) || isUpper(c) }
func isURLSafe(c byte) bool      { return isAlphanumeric(c) || c == '-' || c == '_' }
func isDotted(c byte) bool       { return isURLSafe(c) || c == '.' }
func isBase64(c byte) bool       { return isAlphanumeric(c) || c == '+' || c == '/' || c == '=' }
func isToken(c byte) bool        { return isURLSafe(c) || isBase64(c) }
func isBlank(c byte) bool        { return c == ' ' || c == '\t' }
func isSpace(c byte) bool        { return c <= ' ' }
func isQuote(c byte) bool        { return c == '"' || c == '\'' || c == '`' }
func isSymbol(c byte) bool {
	return c == '!' || '#' <= c && c <= '&' || c == '*' || c == '+' || c == '?' || c == '@' || c == '^' || c == '~'
}
func isInWord(c byte) bool { return !isSpace(c) && !isQuote(c) }

func oneOf(set string) func(byte) bool {
	return func(c byte) bool { return strings.IndexByte(set, c) >= 0 }
}

func hasPrefix(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

// byteAt is 0 outside of text.
func byteAt(text string, i int) byte {
	if uint(i) < uint(len(text)) {
		return text[i]
	}
	return 0
}

// skip returns the end of the run of accepted bytes that starts at i.
func skip(text string, i int, accept func(byte) bool) int {
	for i < len(text) && accept(text[i]) {
		i++
	}
	return i
}

func consistsOf(text string, accept func(byte) bool) bool { return skip(text, 0, accept) == len(text) }

// skipBack returns the start of the run of at most limit accepted bytes that ends before i.
func skipBack(text string, i, limit int, accept func(byte) bool) int {
	for limit = max(0, i-limit); i > limit && accept(text[i-1]); {
		i--
	}
	return i
}

func window(text string, i, size int) string { return text[i:min(i+size, len(text))] }
func before(text string, i, size int) string { return text[max(0, i-size):i] }

// startsWord also sees through the escapes \n and %20, which end in a word character.
func startsWord(text string, i int) bool {
	return !isAlphanumeric(byteAt(text, i-1)) || byteAt(text, i-2) == '\\' || byteAt(text, i-3) == '%'
}
