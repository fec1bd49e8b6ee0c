// Package secrets finds credentials in text and masks them. One set of finders
// and one table of names serve three strictnesses. Masking keeps the line count
// and takes linear time.
package secrets

import (
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// Placeholder stands where a credential was.
const Placeholder = "[redacted]"

// Strictness is how much harmless text may be lost so that no credential is kept.
type Strictness int

const (
	// Files is for a team's own documents and code, whose examples must stay
	// readable. It takes only values that look like credentials.
	Files Strictness = iota
	// Config is for a server's configuration and diagnostics. It also takes any
	// value given to a secret's name, and generated text that nothing labels.
	Config
	// Stored is for callers' text. It also takes e-mail and IP addresses, and
	// spares a few more words, because questions are about tokens and keys.
	Stored
)

// Mask is Files.Mask.
func Mask(text string) string { return Files.Mask(text) }

// Mask replaces each credential in text with Placeholder, and also each of the
// known strings, whole or with its end cut off.
func (s Strictness) Mask(text string, known ...string) string {
	f := finder{strictness: s, text: text}
	f.find(known)
	return f.masked(0)
}

// Find returns the credentials in text.
func (s Strictness) Find(text string) []string {
	f := finder{strictness: s, text: text}
	f.find(nil)
	return f.values()
}

// MaskArgs is Config.Mask for a command's arguments, and also returns what it masked.
func MaskArgs(args []string, known ...string) (masked, found []string) {
	masked = make([]string, len(args))
	for i, arg := range args {
		flag := ""
		if i > 0 && strings.HasPrefix(args[i-1], "-") && consistsOf(args[i-1], isDotted) {
			flag = args[i-1] + " "
		}
		f := finder{strictness: Config, text: flag + arg, arguments: []int{0, len(flag)}}
		f.find(known)
		masked[i], found = f.masked(len(flag)), append(found, f.values()...)
	}
	return masked, found
}

// Spellings lists the ways in which a program may print values: line by line,
// quoted or in a URL. It drops those under least bytes, which would mask ordinary words.
func Spellings(values []string, least int) []string {
	var all []string
	for _, value := range values {
		quoted := strconv.Quote(value)
		all = append(append(all, url.QueryEscape(value), quoted[1:len(quoted)-1]), strings.Split(value, "\n")...)
	}
	slices.Sort(all)
	return slices.DeleteFunc(slices.Compact(all), func(value string) bool { return len(value) < least })
}

// span is a half-open range of bytes.
type span struct{ start, end int }

// A finder collects the credentials of one text. To keep it linear, each of its
// methods looks a bounded way before it commits to a span.
type finder struct {
	strictness  Strictness
	text        string
	arguments   []int // where a command's arguments start, if text is made of them
	found       []span
	blocks      int // how many blocks the value being read lies in
	manifestEnd int // where the last Kubernetes Secret ended
}

func (f *finder) add(start, end int) {
	if start < end {
		f.found = append(f.found, span{start, end})
	}
}

func (f *finder) find(known []string) {
	if !isPlainWords(f.text) {
		f.scan()
	}
	for _, value := range known {
		f.known(value)
	}
	slices.SortFunc(f.found, func(a, b span) int { return a.start - b.start })
}

// isPlainWords reports whether text is only short words, as most queries are. No finder takes those.
func isPlainWords(text string) bool {
	word := 0
	for i := range len(text) {
		if c := text[i]; c == ' ' {
			word = 0
		} else if word++; word >= 12 || !isLower(c) && (word == 1 && !isUpper(c) || word > 1 && c != '-' && c != ',' && c != '.') {
			return false
		}
	}
	return true
}

func (f *finder) scan() {
	text, recent := f.text, trigram(0)
	for i := 0; i <= len(text); i++ {
		c := byteAt(text, i)
		recent = recent.then(c)
		first := keywords[recent.slot()]
		if first == nil && c != '-' && c != '@' {
			continue
		}
		if last := len(f.found) - 1; last >= 0 && f.found[last].start+2 <= i && i < f.found[last].end {
			i, recent = f.found[last].end-1, 0
			continue
		}
		for k := first; k != nil && i >= 2; k = k.next {
			if end := k.match(text, i-2); end > 0 {
				f.keyword(k, i-2, end)
			}
		}
		if c == '@' {
			f.userInfo(i)
		} else if c == '-' && (i == 0 || isSpace(text[i-1]) || isQuote(text[i-1])) {
			f.shortFlag(i)
		}
	}
	if f.strictness >= Config {
		f.unlabelled()
	}
	if f.strictness >= Config && skip(text, 0, func(c byte) bool { return !isDigit(c) }) < len(text) {
		if f.oddWords(); f.strictness == Stored {
			f.addresses()
		}
	}
}

func (f *finder) known(value string) {
	head := window(value, 0, 20)
	for end := 0; head != ""; {
		at := strings.Index(f.text[end:], head)
		if at < 0 {
			return
		}
		start := end + at
		for end = start; end < len(f.text) && end-start < len(value) && f.text[end] == value[end-start]; {
			end++
		}
		// A password such as "test" is masked as a word, and not inside "latest".
		isWord := len(value) <= 8 && consistsOf(value, isLetter)
		if !isWord || (startsWord(f.text, start) || byteAt(f.text, start-2) == '-') && !isLetter(byteAt(f.text, end)) {
			f.add(start, end)
		}
	}
}

func (f *finder) values() (values []string) {
	for _, s := range f.found {
		values = append(values, f.text[s.start:s.end])
	}
	return values
}

// masked returns the text from an offset on. Spans that overlap share a placeholder.
func (f *finder) masked(from int) string {
	if len(f.found) == 0 {
		return f.text[from:]
	}
	var out strings.Builder
	out.Grow(len(f.text))
	for _, s := range f.found {
		if s.start > from || out.Len() == 0 && s.end > from {
			out.WriteString(f.text[from:max(from, s.start)])
			out.WriteString(Placeholder)
		}
		if s.end > from {
			out.WriteString(strings.Repeat("\n"+Placeholder, strings.Count(f.text[max(from, s.start):s.end], "\n")))
			from = s.end
		}
	}
	out.WriteString(f.text[from:])
	return out.String()
}
