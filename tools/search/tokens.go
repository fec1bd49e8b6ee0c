package search

import (
	"strings"
	"unicode/utf8"
)

func isDigit(c byte) bool     { return c-'0' < 10 }
func isConnector(c byte) bool { return c == '_' || c == '-' || c == '.' }

// nextToken is nextWord, but keeps together what a programmer reads as one name: max_age, --dry-run, os.Exit, 3.2.
func nextToken(text string) (token, rest string) {
	word, rest, class := nextWord(text)
	if class != spaced || len(rest) < 2 || !isConnector(rest[0]) || !strings.HasSuffix(text[:len(text)-len(rest)], word) {
		return word, rest
	}
	end := len(text) - len(rest)
	start := end - len(word)
	for end+1 < len(text) && isConnector(text[end]) && isASCIIWord(text[end+1]) {
		word, rest, _ = nextWord(text[end+1:])
		end += 1 + len(word)
		if end != len(text)-len(rest) { // a contraction followed
			break
		}
	}
	return text[start:end], rest
}

// A piece is a token or a part of one.
type piece struct {
	text string
	// parts counts the pieces that follow and are within this one. A piece with none is a plain word.
	parts int
}

// appendPieces appends a token and then, in order, what it is made of.
func appendPieces(pieces []piece, token string) []piece {
	plain := 1
	for plain < len(token) && token[plain]-'a' < 26 {
		plain++
	}
	if plain == len(token) && plain <= maxWordBytes {
		return append(pieces, piece{text: token})
	}
	if first, _ := utf8.DecodeRuneInString(token); first >= utf8.RuneSelf && classOf(first) == unspaced {
		return appendCharacters(pieces, string(appendFolded(nil, token)))
	}
	at, cuts := len(pieces), func(string, int) bool { return false }
	if len(token) <= maxWordBytes { // anything longer is data, though it may be made of words
		pieces = append(pieces, piece{text: token})
	}
	switch dot := strings.LastIndexByte(token, '.'); {
	case anyCut(token, atDot):
		cuts = atDot
	case anyCut(token, atDash):
		cuts = atDash
	case len(pieces) == at:
	case anyCut(token, atHump):
		cuts = atHump
	case dot > strings.IndexByte(token, '.'): // 3.2.1 is a kind of 3.2
		pieces = append(pieces, piece{text: token[:dot]})
	}
	start := 0
	for i := 1; i <= len(token); i++ {
		if i < len(token) && cuts(token, i) || i == len(token) && start > 0 {
			pieces, start = appendPieces(pieces, strings.TrimLeft(token[start:i], "._-")), i
		}
	}
	if len(token) <= maxWordBytes {
		pieces[at].parts = len(pieces) - at - 1
	}
	return pieces
}

func anyCut(token string, cuts func(string, int) bool) bool {
	for i := 1; i < len(token); i++ {
		if cuts(token, i) {
			return true
		}
	}
	return false
}

func betweenDigits(s string, i int) bool { return isDigit(s[i-1]) && isDigit(s[i+1]) }

// atDot spares the dots of a version.
func atDot(s string, i int) bool { return s[i] == '.' && !betweenDigits(s, i) }

func atDash(s string, i int) bool { return s[i] == '-' || s[i] == '_' }

// atHump cuts parseHTTPHeader, base64 and v3.2, but not URLs, i18n or a hash.
func atHump(s string, i int) bool {
	isUpper := func(i int) bool { return s[i]-'A' < 26 }
	isLower := func(i int) bool { return i < len(s) && s[i]-'a' < 26 }
	if isDigit(s[i]) && !isDigit(s[i-1]) && s[i-1] != '.' {
		return len(s) > len("v2") && strings.Trim(s[i:], "0123456789.") == ""
	}
	return isUpper(i) && (isLower(i-1) || isUpper(i-1) && isLower(i+1) && isLower(i+2))
}

// appendCharacters reads a script without spaces as characters, each after the pair that it starts.
func appendCharacters(pieces []piece, run string) []piece {
	for run != "" {
		_, size := utf8.DecodeRuneInString(run)
		if _, next := utf8.DecodeRuneInString(run[size:]); next > 0 {
			pieces = append(pieces, piece{text: run[:size+next], parts: 1})
		}
		pieces, run = append(pieces, piece{text: run[:size]}), run[size:]
	}
	return pieces
}

// appendSpelling folds a piece, so that rate-limit, rate_limit and RateLimit are one word. 3.2 is not 32.
func appendSpelling(dst []byte, text string) []byte {
	start := 0
	for i := 1; i < len(text)-1; i++ {
		if isConnector(text[i]) && !betweenDigits(text, i) {
			dst, start = appendFolded(dst, text[start:i]), i+1
		}
	}
	return appendFolded(dst, text[start:])
}
