package rules

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/patternd/patternd/tools/text"
)

// maxInterpolationDepth bounds the recursion into strings inside strings.
const maxInterpolationDepth = 32

var interpolationBrackets = map[string]string{"${": "{}", "#{": "{}", "$(": "()"}

// Code is a text with a space for each character of its comments and of the
// insides of its strings. Lines and columns are where they were.
type Code struct {
	Text    string
	Resumed []int // the offsets in Text of the lines that start inside a comment or a string
}

// CodeOnly finds the code in text. In an unknown language, all of it is code.
func CodeOnly(text, language string) Code { return grammarOf(language).codeOnly(text) }

func (g *grammar) codeOnly(text string) Code {
	if g == nil {
		return Code{Text: text}
	}
	var out output
	out.Grow(len(text))
	g.scan(text, &out)
	return Code{out.String(), out.resumed}
}

func (g *grammar) scan(text string, out *output) {
	s := scanner{grammar: g, text: text, out: out, unclosedUntil: make([]int, len(g.spans))}
	for _, sp := range g.spans {
		s.opens[sp.open[0]] = true
	}
	s.code(0, "{}")
}

type output struct {
	strings.Builder
	resumed []int
}

type scanner struct {
	*grammar
	text  string
	at    int
	opens [256]bool // the first bytes of the spans
	out   *output

	// heredocEnds holds the words that end the here-documents announced on this line.
	heredocEnds []string

	// unclosedUntil is, for each span, the end of the last line on which it was
	// found not to close. No line is searched twice.
	unclosedUntil []int
}

func (s *scanner) ahead(prefix string) bool { return strings.HasPrefix(s.text[s.at:], prefix) }

func (s *scanner) keep(n int) {
	s.out.WriteString(s.text[s.at : s.at+n])
	s.at += n
}

// blank replaces n characters.
func (s *scanner) blank(n int) {
	for ; n > 0 && s.at < len(s.text); n-- {
		r, size := utf8.DecodeRuneInString(s.text[s.at:])
		if r == '\n' {
			s.out.resumed = append(s.out.resumed, s.out.Len()+1)
		} else {
			r = ' '
		}
		s.out.WriteRune(r)
		s.at += size
	}
}

// code copies code up to the end of the text or, inside an interpolation, up to the
// bracket of the given pair that closes it.
func (s *scanner) code(nesting int, pair string) {
	for brackets := 0; s.at < len(s.text); {
		if sp := s.opening(); sp != nil {
			s.span(sp, nesting)
			continue
		}
		c := s.text[s.at]
		if c == '\n' && len(s.heredocEnds) > 0 {
			s.hereDocuments()
			continue
		}
		s.keep(1)
		switch c {
		case pair[0]:
			brackets++
		case pair[1]:
			if brackets--; brackets < 0 && nesting > 0 {
				return
			}
		}
		if nesting == 0 && len(s.heredocEnds) == 0 {
			s.keep(s.untilOpening())
		}
	}
}

// untilOpening counts the bytes ahead that cannot start a span.
func (s *scanner) untilOpening() int {
	rest := s.text[s.at:]
	for i := range len(rest) {
		if s.opens[rest[i]] {
			return i
		}
	}
	return len(rest)
}

func (s *scanner) opening() *span {
	if !s.opens[s.text[s.at]] {
		return nil
	}
	for i := range s.spans {
		sp := &s.spans[i]
		if s.at < s.unclosedUntil[i] || !s.ahead(sp.open) {
			continue
		}
		after := s.text[s.at+len(sp.open):]
		if sp.starts != nil && !sp.starts(s.text[:s.at], after) {
			continue
		}
		if sp.multiline || sp.closesOnLine(after) {
			return sp
		}
		rest, _, _ := strings.Cut(after, "\n")
		s.unclosedUntil[i] = s.at + len(sp.open) + len(rest)
	}
	return nil
}

// closesOnLine tells a string from a stray quote, such as an apostrophe in
// JSX text, which must not hide the code after it.
func (sp *span) closesOnLine(after string) bool {
	for i := 0; i < len(after) && after[i] != '\n'; i++ {
		if strings.HasPrefix(after[i:], sp.close) {
			return true
		}
		if sp.escapes && after[i] == '\\' {
			i++
		}
	}
	return sp.close == ""
}

// heredocDelimiter reads what follows the << of a here-document. Without a mark or
// quotes it must be in capitals, or else it is a shift.
var heredocDelimiter = text.Regexp(`^(?:[<~-]? ?['"](\w+)['"]|[<~-] ?\\?([A-Za-z_]\w*)| ?\\?([A-Z_]{2}\w*))`)

// hereDocuments blanks the announced here-documents, which start at the line break
// ahead. One that never ends was none, and then no more are looked for.
func (s *scanner) hereDocuments() {
	for _, word := range s.heredocEnds {
		end, closed := s.at, false
		for line := range strings.Lines(s.text[s.at:]) {
			if closed = strings.TrimRight(strings.TrimSpace(line), ";,)") == word; closed {
				s.blank(utf8.RuneCountInString(s.text[s.at:end]))
				s.keep(len(strings.TrimSuffix(line, "\n")))
				break
			}
			end += len(line)
		}
		if !closed {
			s.unclosedUntil[slices.IndexFunc(s.spans, func(sp span) bool { return sp.heredoc })] = len(s.text)
			break
		}
	}
	s.heredocEnds = nil
}

func (s *scanner) span(sp *span, nesting int) {
	if sp.heredoc {
		s.keep(len(sp.open))
		if word := heredocDelimiter().FindStringSubmatch(s.text[s.at:]); word != nil {
			s.heredocEnds = append(s.heredocEnds, cmp.Or(word[1:]...))
			s.keep(len(word[0]))
		}
		return
	}
	if sp.escapeOnly {
		s.keep(min(2, len(s.text)-s.at))
		return
	}
	delimiter := s.keep
	if sp.comment {
		delimiter = s.blank
	}
	delimiter(len(sp.open))
	if sp.embedded != nil {
		inside, _, _ := strings.Cut(s.text[s.at:], sp.close)
		sp.embedded.scan(inside, s.out)
		s.at += len(inside)
		return
	}
	for depth, inClass := 1, false; depth > 0 && s.at < len(s.text); {
		switch {
		case !sp.multiline && s.ahead("\n"):
			return
		case sp.classes && (s.ahead("[") || s.ahead("]")):
			inClass = s.ahead("[")
			s.blank(1)
		case sp.close != "" && !inClass && s.ahead(sp.close):
			delimiter(len(sp.close))
			depth--
		case sp.nests && s.ahead(sp.open):
			delimiter(len(sp.open))
			depth++
		case sp.escapes && s.ahead(`\`):
			s.blank(2)
		case sp.interpolation != "" && nesting < maxInterpolationDepth && s.ahead(sp.interpolation):
			s.keep(len(sp.interpolation))
			s.code(nesting+1, interpolationBrackets[sp.interpolation])
		default:
			s.blank(1)
			s.blankWords()
		}
	}
}

// blankWords replaces the ASCII letters, digits and spaces ahead, which no delimiter starts with.
func (s *scanner) blankWords() {
	const spaces = "                                                                "
	n := 0
	for rest := s.text[s.at:]; n < min(len(rest), len(spaces)); n++ {
		if c := lowerASCII[rest[n]]; c != ' ' && (c < 'a' || c > 'z') && (c < '0' || c > '9') {
			break
		}
	}
	s.out.WriteString(spaces[:n])
	s.at += n
}

func atWordStart(before, _ string) bool {
	return before == "" || strings.ContainsAny(before[len(before)-1:], " \t\n;")
}

func notInWord(before, _ string) bool {
	return before == "" || strings.ContainsAny(before[len(before)-1:], " \t\n=:,([{&")
}

func isNoOperator(_, after string) bool { return !strings.HasPrefix(after, " ") }

func isNoHereString(before, after string) bool {
	return !strings.HasSuffix(before, "<") && !strings.HasPrefix(after, "<")
}

// isCharacter tells 'a' and '\n' from a Rust lifetime and a digit separator.
func isCharacter(_, after string) bool {
	r, size := utf8.DecodeRuneInString(after)
	return r == '\\' || strings.HasPrefix(after[size:], "'")
}

// isRegexLiteral tells /a/ from a division by what stands before it.
func isRegexLiteral(before, _ string) bool {
	before = strings.TrimRight(before, " \t")
	return before == "" || strings.ContainsAny(before[len(before)-1:], "\n(,=:[!&|?{;") ||
		strings.HasSuffix(before, "=>") || strings.HasSuffix(before, "return")
}
