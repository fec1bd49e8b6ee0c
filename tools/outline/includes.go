package outline

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/patternd/patternd/tools/text"
)

// includeForms are the ways in which site generators pull a file into Markdown.
// Each is tried from where its mark stands. The group that matches is the path.
var includeForms = []struct {
	mark   string
	expr   func() *regexp.Regexp
	inCode bool
}{
	{"8<-", text.Regexp(`^8<-+[ \t]+["']([^"':\n]+)|^8<-+\n((?:[ \t]*[\w./:-]*\w\n)+)`), true}, // MkDocs snippets
	{"{!", text.Regexp(`^\{!>?\s*([\w./-]+)`), true},                                           // markdown-include
	{"{* ", text.Regexp(`^\{\* ([\w./-]+)`), false},
	{"{%", text.Regexp(`^\{%-?\s*include[\w-]*\s+["']?([\w./-]+)`), true},                             // Jekyll, Jinja
	{"{{#", text.Regexp(`^\{\{#(?:\w*include|playground) ([\w./-]+)`), true},                          // mdBook
	{"{{<", text.Regexp(`^\{\{<\s*(?:include|embed|readfile|code\w*)\s+(?:\w+=)?"?([\w./-]+)`), true}, // Quarto, Hugo
	{"<<< ", text.Regexp(`^<<< @?([\w./-]+)`), false},                                                 // VitePress
	{"@include", text.Regexp(`^@include:\s*@?([\w./-]+)`), false},
	{"include}", text.Regexp(`^include\}\s+(\S+)`), true},                                                           // MyST
	{"import ", text.Regexp(`^import [^'"\n]*from ['"](?:!*raw-loader!)?(?:@site|@|~)?(\.{0,2}/[^'"?\n]+)`), false}, // MDX
	{"require(", text.Regexp(`^require\(['"]!*raw-loader!(?:@site)?([^'"\n]+)`), false},
	{"[embedmd]", text.Regexp(`^\[embedmd\]:# \(([\w./-]+)`), false},
	{":::code", text.Regexp(`^:::code [^\n]*source="~?([^"\n]+)`), false},                                     // Microsoft Learn
	{"```", text.Regexp("^```+[^\\n`]*?\\b(?:file|child|include) ?= ?[\"']?(?:<rootDir>)?([\\w./-]+)"), true}, // remark, knitr, Quarto
}

// attachIncludes gives each block of Markdown the files that it includes.
func (d *Document) attachIncludes(body string) {
	for _, form := range includeForms {
		lines, block := text.LineCounter{Text: body, Line: d.BodyLine}, 0
		for at := 0; ; at += len(firstLine(body[at:])) { // one to a line
			next := strings.Index(body[at:], form.mark)
			if next < 0 {
				break
			}
			at += next
			line := lines.At(at)
			for block < len(d.Blocks) && d.Blocks[block].Last < line {
				block++
			}
			rest := text.Prefix(body[at:], maxPath)
			isQuoted := strings.Count(body[strings.LastIndexByte(body[:at], '\n')+1:at], "`")%2 == 1
			if block == len(d.Blocks) || (isQuoted || d.Blocks[block].Kind == Code) && !form.inCode || form.mark == "```" && !strings.Contains(firstLine(rest), "=") {
				continue
			}
			if match := form.expr().FindStringSubmatch(rest); match != nil {
				for target := range strings.Lines(cmp.Or(match[1:]...)) {
					target, _, _ = strings.Cut(strings.TrimSpace(target), ":")
					d.attach(d.Blocks[block].First, Link{Target: target, Kind: Include, Line: line})
				}
			}
		}
	}
}

// maxPath bounds what is read of an include, in bytes.
const maxPath = 400

// attach gives the block that starts at a line a link that its inline markup does not hold.
func (d *Document) attach(first int, link Link) {
	if d.attached == nil {
		d.attached = map[int][]Link{}
	}
	if link.Target != "" {
		d.attached[first] = append(d.attached[first], link)
	}
}
