package patterns

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/patternd/patternd/tools"
	"github.com/patternd/patternd/tools/library"
	"github.com/patternd/patternd/tools/outline"
	"github.com/patternd/patternd/tools/search"
	"github.com/patternd/patternd/tools/text"
)

// A passage takes whole blocks of one section up to passageBytes. It goes on to twice that rather than cut a block,
// or part one from the line that introduces it.
const passageBytes = 500

// A passage is where a search.Passage stands. It has no file if it is made from the card's own fields.
type passage struct {
	file        *library.File
	first, last int32 // lines
	block       int32 // its first, in the file's outline
	shown       lazy[shownPassage]
}

// shownPassage is a passage as a hit shows it: where it is, how to read its section, and its text.
type shownPassage struct {
	place, call, text tools.Piece
	size              int // of place and text
}

// addPassages cuts a part of a file into passages.
func (e *cardText) addPassages(part library.Part) {
	doc := part.File.Outline()
	var (
		line, offset = 1, 0
		start, end   int // of the open passage, in the file's text
		section      = -2
		trail        []string
	)
	offsetOf := func(wanted int) int {
		for ; line < wanted && line <= len(part.File.Lines); line++ {
			offset += len(part.File.Lines[line-1]) + 1
		}
		return min(offset, len(doc.Text))
	}
	expected := min(len(doc.Within(part.Range)), len(doc.Sections)+len(doc.Text)/passageBytes)
	e.passages, e.Passages = slices.Grow(e.passages, expected), slices.Grow(e.Passages, expected)
	open := false
	for i, b := range doc.Blocks {
		if b.First < part.First || b.First > part.Last || b.Kind == outline.Markup {
			continue
		}
		if b.Section != section {
			section, trail, open = b.Section, doc.Trail(b.Section), false
		}
		if b.Kind == outline.Heading && i+1 < len(doc.Blocks) && doc.Blocks[i+1].First <= doc.Sections[section].Last { // it is in the trail of what follows
			continue
		}
		from, to, first := offsetOf(b.First), offsetOf(min(b.Last, part.Last)+1), b.First
		limit := passageBytes
		if open && (end-start < passageBytes/4 || b.Kind == outline.Code || strings.HasSuffix(doc.Text[:end], ":\n")) {
			limit *= 2
		}
		open = open && from-end < passageBytes/4 && (to-start <= limit || limit > passageBytes && to-from > limit && end-start < passageBytes)
		for from < to {
			if !open {
				start, open = from, true
				e.passages = append(e.passages, passage{file: part.File, first: int32(first), block: int32(i)})
				e.Passages = append(e.Passages, search.Passage{Trail: trail})
			}
			if end = to; to-start > 2*passageBytes {
				end, open = from+cutLength(doc.Text[from:to], max(passageBytes-(from-start), passageBytes/2)), false
			}
			last := len(e.passages) - 1
			e.Passages[last].Text = strings.TrimRight(doc.Text[start:end], "\n")
			e.passages[last].last = int32(first + strings.Count(doc.Text[from:end-1], "\n"))
			first, from = first+strings.Count(doc.Text[from:end], "\n"), end
		}
	}
}

// cutLength is where to cut a long block: after a line if it can, or else a sentence or a word.
func cutLength(block string, limit int) int {
	window := text.Prefix(block, limit)
	for _, mark := range [...]string{"\n\n", "\n", ". ", " "} {
		if at := strings.LastIndex(window, mark); at > limit/3 {
			return at + len(mark)
		}
	}
	return len(window)
}

// show writes a passage once, when it is first a hit.
func (e *cardText) show(i int) *shownPassage {
	p, source := &e.passages[i], e.Passages[i]
	return p.shown.get(func() shownPassage {
		place, call, body := e.Card.Source, cardCall(e.Card.ID), source.Text
		if p.file != nil {
			place, call, body = fmt.Sprintf("%s:%d", text.Clip(p.file.Path, maxName), p.first), e.sectionCall(p), p.framed(body)
		}
		trail := source.Trail
		if len(trail) > 0 && trail[0] == e.Card.Title {
			trail = trail[1:]
		}
		heading := ""
		if len(trail) > 0 {
			heading = " § " + text.Clip(strings.Join(trail[max(0, len(trail)-2):], " > "), labelBytes)
		}
		place, body = "\n   At "+text.OneLine(place)+heading, quote(body)
		return shownPassage{tools.Escape(place), tools.Escape("\n   Read the section: " + call), tools.Escape(body), len(place) + len(body)}
	})
}

// follows reports whether one passage goes on from another, under the same headings.
func (e *cardText) follows(before, after int) bool {
	return after == before+1 && e.passages[before].file == e.passages[after].file && slices.Equal(e.Passages[before].Trail, e.Passages[after].Trail)
}

// sectionCall reads the section that holds a passage, without its subsections.
func (e *cardText) sectionCall(p *passage) string {
	doc := p.file.Outline()
	at := doc.Blocks[p.block].Section
	lines := outline.Range{First: doc.BodyLine, Last: len(p.file.Lines)}
	if at >= 0 {
		lines.First = doc.Sections[at].First
	}
	if at+1 < len(doc.Sections) {
		lines.Last = doc.Sections[at+1].First - 1
	}
	if at >= 0 && doc.Sections[at].Last <= lines.Last && lines.Last-lines.First < maxExcerptLines {
		anchor := doc.Sections[at].Anchor
		if found, ok := doc.Find(anchor); ok && found.First == lines.First && len(anchor) <= labelBytes {
			if p.file.Path == e.Card.Source && e.parts[0].First <= lines.First {
				return call(toolCard, arguments{ID: e.Card.ID + "#" + anchor})
			}
			return call(toolExcerpt, arguments{Path: p.file.Path + "#" + anchor})
		}
	}
	if lines.Last-lines.First >= maxExcerptLines { // too long to read at once, so read around the passage
		const around = 30
		lines = outline.Range{First: max(lines.First, int(p.first)-around), Last: min(lines.Last, int(p.last)+around)}
	}
	return call(toolExcerpt, arguments{Path: fmt.Sprintf("%s#L%d-L%d", p.file.Path, lines.First, lines.Last)})
}

// framed gives a piece of a table its heading row, and a piece of a code block its fences.
func (p *passage) framed(body string) string {
	doc := p.file.Outline()
	b := doc.Blocks[p.block]
	if b.First < int(p.first) && b.Kind == outline.Table && strings.Contains(p.file.Lines[b.First-1], "|") {
		body = text.Prefix(p.file.Lines[b.First-1], sentenceBytes) + "\n" + body
	} else if b.First < int(p.first) && b.Fence != "" {
		body = text.Prefix(b.Fence, labelBytes) + "\n" + body
	}
	for _, b = range doc.Within(outline.Range{First: b.First, Last: int(p.last)}) {
		if b.Fence != "" && b.Last > int(p.last) {
			body += "\n" + text.Ellipsis + "\n" + cmp.Or(text.Prefix(strings.TrimRightFunc(b.Fence, func(r rune) bool { return r != '`' && r != '~' }), labelBytes), "```")
		}
	}
	return body
}

// quote starts each line with ">", so that none can look like a hit. It drops padding, which says nothing.
func quote(body string) string {
	var out strings.Builder
	blank := false
	for line := range strings.Lines(body) {
		line = strings.TrimRightFunc(line, unicode.IsSpace)
		if line == "" && blank {
			continue
		}
		if out.WriteString("\n>"); line != "" {
			out.WriteByte(' ')
		}
		blank = line == ""
		words := strings.TrimLeft(line, " \t")
		out.WriteString(line[:len(line)-len(words)])
		var previous rune
		run := 0
		for _, r := range words {
			if r != '\t' && unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp) {
				r = ' '
			}
			if run++; r != previous {
				previous, run = r, 1
			}
			if r == ' ' && run <= 2 || r != ' ' && (run <= 7 || !strings.ContainsRune("-=_─", r)) {
				out.WriteRune(r)
			}
		}
	}
	return out.String()
}
