// Package outline reads a document as sections, blocks and links, and a source
// file as declarations. It holds the one parser of each format.
package outline

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/patternd/patternd/tools/rules"
	"github.com/patternd/patternd/tools/text"
)

// MaxLines is how much of a document is outlined.
const MaxLines = 50_000

// Document is the outline of one file. Its strings share Text's memory. It is
// safe for concurrent use; callers must not change it.
type Document struct {
	Name, Text   string
	Fields       Fields // the front matter
	BodyLine     int    // the first line after the front matter
	Sections     []Section
	Blocks       []Block
	Declarations []Place // of a source file; a member is Owner.name, with name as an alias
	Partial      bool    // the outline stops early, at MaxLines or where nesting goes beyond all reason

	format    *format
	labels    []label
	attached  map[int][]Link // by the first line of their block
	variables map[string]string
	loose     bool // case and punctuation do not count in anchors
	anchors   func() anchorTable
}

// Range is a run of lines, counted from 1. It includes Last.
type Range struct{ First, Last int }

// Place is a range that an anchor names.
type Place struct {
	Anchor  string
	Aliases []string
	Range
}

// Section is a heading and all that follows it, up to the next of its level or above.
type Section struct {
	Place
	Title  string // without markup
	Level  int    // from 1
	Parent int    // in Sections, or -1
	Block  int    // its heading, in Blocks
}

// Kind says what a block holds.
type Kind uint8

// The kinds of a Block.
const (
	Paragraph Kind = iota
	Heading
	ListItem // the paragraph that opens one
	Table
	Code
	Aside  // text in a wrapper, such as an admonition or HTML
	Markup // nothing to read: a comment, an import, a link's definition
)

// Block is a piece of a document. Blocks are in order and do not overlap.
type Block struct {
	Range
	Kind    Kind
	Nested  bool   // in a list, a quotation or a directive
	Section int    // the innermost, in Sections; -1 before the first heading
	Source  string // with inline markup, but without an opening marker or fences
	Fence   string // the marks around a Code block, if it has any
}

// A format is a markup language.
type format struct {
	blocks func(*Document)
	marks  *byteSet                             // the characters that may start inline markup
	inline func(source string, at int) (s span) // zero if none starts there
}

type byteSet [256]bool

func setOf(members string) *byteSet {
	var set byteSet
	for _, c := range []byte(members) {
		set[c] = true
	}
	return &set
}

var formats = map[string]*format{
	".md": markdown, ".mdx": markdown, ".mdc": markdown, ".markdown": markdown, ".rmd": markdown, ".qmd": markdown, ".ipynb": markdown,
	".mdown": markdown, ".mkd": markdown, ".mkdn": markdown, ".mdoc": markdown,
	".rst": restructuredText, ".rest": restructuredText, ".adoc": asciiDoc, ".asciidoc": asciiDoc,
	// Whole names of agents' instructions.
	".cursorrules": markdown, ".windsurfrules": markdown, ".clinerules": markdown, ".roorules": markdown, ".kilocoderules": markdown,
	".continuerules": markdown, ".goosehints": markdown, ".augment-guidelines": markdown,
}

func formatOf(name string) *format {
	extension := strings.ToLower(path.Ext(name))
	// Zed's rules, and the plain text that some agents take in their folders of rules.
	if path.Base(name) == ".rules" || extension == ".txt" && textRules().MatchString(name) {
		return markdown
	}
	return formats[extension]
}

var textRules = text.Regexp(`(?:^|/)\.(?:clinerules|(?:roo|kilocode)/rules[\w-]*)/`)

// IsMarkdown reports whether a file's text, as Parse takes it, is Markdown without MDX's tags.
func IsMarkdown(name string) bool { return formatOf(name) == markdown && !isMDX(name) }

func isMDX(name string) bool { return strings.EqualFold(path.Ext(name), ".mdx") }

// IsDocument reports whether a file's name is that of a document rather than of source code.
func IsDocument(name string) bool { return formatOf(name) != nil }

// Parse outlines text, which has \n line ends, in the format that its file's name gives.
func Parse(name, text string) *Document {
	d := &Document{Name: name, Text: text, Fields: Fields{}, BodyLine: 1, format: formatOf(name)}
	switch language := rules.LanguageOf(name); {
	case d.format != nil:
		d.format.blocks(d)
		if d.loose = true; cap(d.Blocks) > len(d.Blocks)*5/4 {
			d.Blocks = slices.Clone(d.Blocks) // without spare capacity
		}
		d.closeSections()
	case language == "go":
		d.Declarations = goDeclarations(text)
	default:
		d.Declarations, d.loose = declarations(text, language), language == "sql"
	}
	d.anchors = sync.OnceValue(d.indexAnchors)
	return d
}

// Trail returns the titles from the outermost section down to the given one.
func (d *Document) Trail(section int) (titles []string) {
	if section >= 0 {
		titles = make([]string, 0, d.Sections[section].Level)
	}
	for ; section >= 0; section = d.Sections[section].Parent {
		titles = append(titles, d.Sections[section].Title)
	}
	slices.Reverse(titles)
	return titles
}

// Within returns the blocks that start in a range.
func (d *Document) Within(r Range) []Block {
	from := func(line int) int {
		i, _ := slices.BinarySearchFunc(d.Blocks, line, func(b Block, line int) int { return b.First - line })
		return i
	}
	return d.Blocks[from(r.First):from(max(r.First, r.Last+1))]
}

func (d *Document) add(b Block) {
	b.Section = len(d.Sections) - 1
	d.Blocks = append(d.Blocks, b)
}

// addHeading starts a section. Without an anchor, it gets the slug of its title.
func (d *Document) addHeading(b Block, level int, anchor string) {
	b.Kind = Heading
	s := Section{Title: d.Plain(b), Level: level, Parent: len(d.Sections) - 1, Block: len(d.Blocks)}
	for s.Parent >= 0 && d.Sections[s.Parent].Level >= level {
		s.Parent = d.Sections[s.Parent].Parent
	}
	if s.Anchor, s.Range = anchor, b.Range; anchor == "" {
		s.Anchor = slug(s.Title)
	}
	d.Sections = append(d.Sections, s)
	d.add(b)
}

// matchIf spares the cost of a regular expression where a cheap test rules it out.
func matchIf(possible bool, expr func() *regexp.Regexp, s string) []string {
	if !possible {
		return nil
	}
	return expr().FindStringSubmatch(s)
}
