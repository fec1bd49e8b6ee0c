package telemetry

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/patternd/patternd/tools/secrets"
	"github.com/patternd/patternd/tools/text"
)

const (
	// lookAhead is how many characters past a limit are scrubbed, so that a
	// secret which crosses the limit is seen whole.
	lookAhead = 1024

	// minKnownSecret keeps a weak secret from blanking ordinary words.
	minKnownSecret = 8
)

// A scrubber makes callers' text fit to store: valid UTF-8, without control
// characters, credentials or addresses, and only then cut to length.
type scrubber struct{ known []string }

// line is at most limit characters, with each run of white space made one space.
func (s scrubber) line(raw string, limit int) string {
	clean := text.OneLine(s.scrub(strings.TrimSpace(raw), limit))
	return strings.Clone(strings.TrimSpace(text.PrefixRunes(clean, limit)))
}

// label is a line of at most limit bytes.
func (s scrubber) label(raw string, limit int) string { return text.Prefix(s.line(raw, limit), limit) }

// answer is at most limit characters, with its white space as it was.
func (s scrubber) answer(raw string, limit int) string {
	return strings.Clone(text.PrefixRunes(s.scrub(raw, limit), limit))
}

// knowing returns a scrubber that also removes the secrets in texts wherever they are quoted, escaped or cut short.
func (s scrubber) knowing(texts []string) scrubber {
	for _, text := range texts {
		if found := secrets.Stored.Find(text); found != nil {
			s.known = append(secrets.Spellings(found, minKnownSecret/2), s.known...)
		}
	}
	return s
}

func (s scrubber) scrub(raw string, limit int) string {
	masked := secrets.Stored.Mask(head(raw, limit+lookAhead), s.known...)
	if printable := withoutControls(masked); printable != masked {
		// A control character may have been all that split a secret in two.
		return secrets.Stored.Mask(printable, s.known...)
	}
	return masked
}

func (s scrubber) partOfSecret(id string) bool {
	return slices.ContainsFunc(s.known, func(secret string) bool {
		return strings.Contains(secret, id) || strings.Contains(id, secret)
	})
}

func isPrintableASCII(raw string) bool {
	for i := range len(raw) {
		if raw[i] < ' ' || raw[i] > '~' {
			return false
		}
	}
	return true
}

// withoutControls also drops invalid UTF-8, and the invisible characters that
// reorder or hide text. It keeps the joiners that scripts and emoji need.
func withoutControls(raw string) string {
	if isPrintableASCII(raw) {
		return raw
	}
	return strings.Map(func(r rune) rune {
		switch {
		case ' ' <= r && r <= '~', r == '\n', r == '\t', r == '\r', r == '\u200c', r == '\u200d':
			return r
		case unicode.IsControl(r) && unicode.IsSpace(r):
			return ' '
		case r == utf8.RuneError, unicode.In(r, unicode.Cc, unicode.Cf):
			return -1
		}
		return r
	}, raw)
}

// unspaced are the scripts that put no spaces between words.
var unspaced = []*unicode.RangeTable{unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai}

// head bounds the work of scrubbing. It masks a word that it would cut: half
// of a secret no longer looks like one.
func head(raw string, limit int) string {
	kept := text.PrefixRunes(raw, limit)
	if len(kept) == len(raw) {
		return raw
	}
	whole := strings.TrimRightFunc(kept, func(r rune) bool { return !unicode.IsSpace(r) && !unicode.In(r, unspaced...) })
	if len(whole) < len(kept) {
		return whole + secrets.Placeholder
	}
	return kept
}

// lines is the line of each text that has one.
func (s scrubber) lines(texts []string, limit int) string {
	var kept []string
	for _, raw := range texts {
		if line := s.line(raw, limit); line != "" {
			kept = append(kept, line)
		}
	}
	return strings.Join(kept, "\n")
}
