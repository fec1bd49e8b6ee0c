package outline

import (
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	mdtext "github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// newBlockParser has goldmark find where blocks start and end, and leave out the work that only HTML needs.
// without may be nil.
func newBlockParser(without parser.BlockParser) parser.Parser {
	var parsers []util.PrioritizedValue
	for _, p := range parser.DefaultBlockParsers() {
		switch p.Value {
		case without:
			continue
		case parser.NewListParser():
			p.Value = looseLists{parser.NewListParser()}
		case parser.NewFencedCodeBlockParser():
			p.Value = outerLines{parser.NewFencedCodeBlockParser()}
		}
		parsers = append(parsers, p)
	}
	return parser.NewParser(parser.WithBlockParsers(parsers...), parser.WithInlineParsers(util.Prioritized(skipInlines{}, 0)))
}

// looseLists leaves the paragraphs of a tight list as they are.
type looseLists struct{ parser.BlockParser }

func (looseLists) Close(ast.Node, mdtext.Reader, parser.Context) {}

// outerLines keeps only the first and last lines of a block.
type outerLines struct{ parser.BlockParser }

func (p outerLines) Continue(node ast.Node, reader mdtext.Reader, pc parser.Context) parser.State {
	state := p.BlockParser.Continue(node, reader, pc)
	if lines := node.Lines(); lines.Len() > 2 {
		lines.Set(1, lines.At(2))
		lines.SetSliced(0, 2)
	}
	return state
}

// skipInlines takes the whole text of a block at its first character, which spares a pass over every byte.
// One node stands for the text of all blocks, and moves from each to the next.
type skipInlines struct{}

var skippedText = parser.NewContextKey()

func (skipInlines) Trigger() []byte { return []byte(" *_`[<|!") }

func (skipInlines) Parse(_ ast.Node, block mdtext.Reader, pc parser.Context) ast.Node {
	for line, _ := block.PeekLine(); line != nil; line, _ = block.PeekLine() {
		block.AdvanceLine()
	}
	return pc.ComputeIfAbsent(skippedText, func() any { return ast.NewText() }).(ast.Node)
}
