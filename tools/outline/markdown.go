package outline

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	mdtext "github.com/yuin/goldmark/text"

	"github.com/patternd/patternd/tools/text"
)

var (
	markdown = &format{blocks: markdownBlocks, marks: setOf("`[!<\\#@{:\n"), inline: markdownInline}

	blockParser = sync.OnceValue(func() parser.Parser { return newBlockParser(nil) })
	// In MDX, what a tag holds is Markdown like the rest.
	mdxParser = sync.OnceValue(func() parser.Parser { return newBlockParser(parser.NewHTMLBlockParser()) })

	headingAttributes = text.Regexp(`\s*\{#([\w-]+)\}$|\s+\\?\{(?:/\*|:)? *(?:(?:[.-][^{}#]* )?#([\w-]+)|[.-])[^{}]*\}$`)
	htmlLabel         = text.Regexp(`<\w+ [^<>]*?\b(?:id|name)=["']([^"']+)|^\(([\w.:-]+)\)=$`)
	notProse          = text.Regexp(`^(?:\[[^\]^]+\]:|import (?:[\w{*][^.]*from )?['"]|export (?:const|default|function) |@\S+(?:\s+@\S+)*$|\([\w.:-]+\)=$|-+8<-|<<< |\[+_?(?i:toc)_?\]+$|%% )`)
	tableRule         = text.Regexp(`^[^\n]*\|[^\n]*\n[ :-]*\|[ |:-]*(?:\n|$)`)
	// What MkDocs indents a block under: an admonition or a tab.
	indentedAside = text.Regexp(`^(?:!!! |\?\?\?\+? |=== ")`)
)

// markdownParser turns the leaves of goldmark's tree into blocks.
type markdownParser struct {
	*Document
	body   string
	lines  text.LineCounter
	asides int // the admonitions that are open, by indentation
	colons int // and by ::: fences
}

func markdownBlocks(d *Document) {
	p := markdownParser{Document: d, body: d.readFrontMatter()}
	p.lines = text.LineCounter{Text: p.body, Line: d.BodyLine}
	source := affordable(p.body)
	d.Partial = len(source) < len(p.body)
	root := parseBlocks(d.Name, source)
	leaves, headings := countLeaves(root)
	d.Blocks, d.Sections = slices.Grow(d.Blocks, leaves), slices.Grow(d.Sections, headings)
	p.walk(root, false)
	d.attachIncludes(source)
}

func countLeaves(parent ast.Node) (leaves, headings int) {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		switch {
		case node.Kind() == ast.KindHeading:
			leaves, headings = leaves+1, headings+1
		case isLeaf(node):
			leaves++
		default:
			l, h := countLeaves(node)
			leaves, headings = leaves+l, headings+h
		}
	}
	return leaves, headings
}

// parseBlocks returns a tree that has a leaf for each Block.
func parseBlocks(name, body string) ast.Node {
	blocks := blockParser
	if isMDX(name) {
		blocks = mdxParser
	}
	buffer := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	*buffer = commonMark(*buffer, body, isMDX(name))
	return blocks().Parse(mdtext.NewReader(*buffer))
}

var buffers = sync.Pool{New: func() any { return new([]byte) }}

func isLeaf(node ast.Node) bool { return node.Lines().Len() > 0 || !node.HasChildren() }

func isIndentedAside[S string | []byte](body S, node ast.Node) bool {
	return node.Kind() == ast.KindListItem && strings.IndexByte("!?=", byteAt(body, node.Pos())) >= 0
}

func isCallout[S string | []byte](body S, node ast.Node) bool {
	at := min(max(node.Pos(), 0), len(body))
	return node.Kind() == ast.KindBlockquote && callout().MatchString(strings.TrimLeft(string(body[at:min(at+40, len(body))]), "> "))
}

// commonMark respells the dialects' blocks for the parser. All text keeps its offset.
func commonMark(buffer []byte, body string, isMDX bool) []byte {
	const deepest = 3 // indentation that does not make code
	// Many keyboards give a no-break space after #.
	source, at := append(buffer[:0], strings.ReplaceAll(body, "#\u00a0", "#  ")...), 0
	inTag := false
	for line := range strings.Lines(body) {
		indent := indentOf(line)
		rest := line[indent:]
		if isMDX && inTag && strings.HasPrefix(rest, ">") { // it ends the tag, and starts no quotation
			source[at+indent] = 'x'
		}
		inTag = isMDX && (inTag || strings.HasPrefix(rest, "<")) && strings.TrimSpace(rest) != "" && !strings.Contains(strings.ReplaceAll(rest, "=>", ""), ">")
		switch {
		case isMDX && at > 0 && indent > 0: // it has no indented code: spare indentation goes to the end of the line above
			copy(source[at-1:], strings.Repeat(" ", indent+1))
			source[at-1+max(indent-deepest, 0)] = '\n'
		case matchIf(strings.IndexByte("!?=", byteAt(rest, 0)) >= 0, indentedAside, rest) != nil: // it holds blocks as a list item does
			copy(source[at+indent:], "-   x")
		}
		at += len(line)
	}
	return source
}

func (p *markdownParser) walk(parent ast.Node, nested bool) {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		if isLeaf(node) {
			p.leaf(node, nested)
			continue
		}
		outer := p.asides
		if isIndentedAside(p.body, node) || isCallout(p.body, node) {
			p.asides++
		}
		p.walk(node, true)
		p.asides = outer
	}
}

func (p *markdownParser) leaf(node ast.Node, nested bool) {
	at := min(max(node.Pos(), 0), len(p.body))
	b, start, end := Block{Kind: Markup, Nested: nested}, at, at
	if n := node.Lines().Len(); n > 0 {
		start, end = node.Lines().At(0).Start, node.Lines().At(n-1).Stop
		if html, ok := node.(*ast.HTMLBlock); ok && html.HasClosure() {
			end = html.ClosureLine.Stop
		}
		b.Source = strings.TrimRight(p.body[start:end], " \t\n")
	}
	b.First = p.lines.At(min(at, start))
	b.Last = p.lines.At(start + len(b.Source))
	switch node := node.(type) {
	case *ast.FencedCodeBlock:
		opening := p.body[strings.LastIndexByte(p.body[:at], '\n')+1:]
		opening = opening[max(strings.IndexAny(opening, "`~"), 0):]
		b.Kind, b.Fence = Code, opening[:len(opening)-len(strings.TrimLeft(opening, opening[:1]))]
		rest := p.body[end:]
		if end == at {
			rest = rest[len(firstLine(rest)):]
		}
		if rest = strings.TrimLeft(rest, " \t\n>"); strings.HasPrefix(rest, b.Fence) && isRuled(strings.TrimSpace(firstLine(rest))) && !opensAt(node, len(p.body)-len(rest)) {
			b.Last = p.lines.At(len(p.body) - len(rest))
		}
	case *ast.CodeBlock:
		b.Kind = Code
	case *ast.HTMLBlock:
		if node.HTMLBlockType >= ast.HTMLBlockType6 || strings.HasPrefix(b.Source, "<pre") {
			b.Kind = Aside
		}
	case *ast.Paragraph:
		b.Kind = p.paragraphKind(b.Source)
		if b.Kind == Paragraph && node.Parent().Kind() == ast.KindListItem && node.PreviousSibling() == nil {
			b.Kind = ListItem
		}
	}
	if b.Kind != Code && (strings.Contains(b.Source, " id=") || strings.Contains(b.Source, " name=") || strings.HasSuffix(b.Source, ")=")) {
		for _, match := range htmlLabel().FindAllStringSubmatch(b.Source, -1) {
			p.labels = append(p.labels, label{cmp.Or(match[1:]...), len(p.Blocks)})
		}
	}
	if heading, ok := node.(*ast.Heading); ok && b.Source != "" {
		if !strings.Contains(p.body[strings.LastIndexByte(p.body[:start], '\n')+1:start], "#") {
			b.Last++ // its underline
		}
		p.heading(b, heading.Level)
	} else {
		p.add(b)
	}
}

// opensAt reports whether the node after a fence has started by an offset, so
// that the marks there open another block and do not close this one.
func opensAt(node ast.Node, offset int) bool {
	for ; node != nil; node = node.Parent() {
		if next := node.NextSibling(); next != nil {
			return next.Pos() <= offset
		}
	}
	return false
}

func (p *markdownParser) heading(b Block, level int) {
	written, anchor := b.Source, ""
	if attributes := matchIf(strings.HasSuffix(written, "}"), headingAttributes, written); attributes != nil {
		b.Source, anchor = strings.TrimSuffix(written, attributes[0]), cmp.Or(attributes[1:]...)
	}
	p.addHeading(b, level, anchor)
	p.Blocks[len(p.Blocks)-1].Source, p.colons = written, 0
}

func (p *markdownParser) paragraphKind(source string) Kind {
	inAside := p.asides+p.colons > 0 || strings.HasPrefix(source, ":::") || strings.HasPrefix(source, "!!!") || strings.HasPrefix(source, "/// ")
	for line := range strings.Lines(source) {
		if name, isFence := strings.CutPrefix(strings.TrimSpace(line), ":::"); isFence && strings.Trim(name, ":") == "" {
			p.colons = max(p.colons-1, 0)
		} else if isFence && !strings.HasSuffix(name, ":::") {
			p.colons++
		}
	}
	switch first := byteAt(source, 0); {
	case matchIf(strings.IndexByte("[ie@(-<%", first) >= 0, notProse, text.Prefix(source, maxPath)) != nil:
		return Markup
	case first == '|' || matchIf(strings.Contains(firstLine(source), "|"), tableRule, source) != nil:
		return Table
	case inAside || first == '<' && !strings.Contains(source, "</a>") && htmlTag(source, 0).kind == element:
		return Aside
	}
	return Paragraph
}

// affordable returns as much of body as can be parsed cheaply. The parser's
// cost is each line's depth in lists and quotations, and more for each that it opens.
func affordable(body string) string {
	const opening = 4
	at, lines, depth, budget := 0, 0, 0, 400_000
	for line := range strings.Lines(body) {
		lead := 0
		for lead < len(line) && line[lead] <= '>' && line[lead] != '\n' && strings.IndexByte(" \t>*+-.)0123456789", line[lead]) >= 0 {
			lead++
		}
		if indentOf(line) < len(line)-1 { // not blank
			depth = min(depth, lead)
		}
		for i := range lead {
			if line[i] == '>' || strings.IndexByte("*+-.)", line[i]) >= 0 && isSpace(byteAt(line, i+1)) && (i == 0 || line[i-1] != line[i]) {
				depth, budget = i+1, budget-opening-i/opening
			}
		}
		if lines, budget = lines+1, budget-depth; lines > MaxLines || budget < 0 {
			break
		}
		at += len(line)
	}
	return body[:at]
}

func firstLine(s string) string {
	line, _, _ := strings.Cut(s, "\n")
	return line
}
