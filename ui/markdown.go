package ui

import (
	"bytes"
	"fmt"
	"html"
	"html/template"
	"net/url"
	"strings"
	"time"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer"
	"github.com/yuin/goldmark/util"

	"github.com/patternd/patternd/tools/outline"
	"github.com/patternd/patternd/tools/text"
)

const (
	maxProseBytes = 512 << 10 // of a page; the rest is cut

	// Beyond either, text is shown without its inline markup read. The parser is quadratic on odd text.
	maxParagraphBytes = 64 << 10
	maxParsingTime    = time.Second
)

// bareURL also takes localhost and numeric hosts, which goldmark's own does not.
var bareURL = text.Regexp("^https?://[\\w.-]*\\w(?::\\d+)?(?:[/#?][^\\s<>\"`\u2028]*)?")

// prose writes a document as HTML that loads and runs nothing: an image becomes
// its description, and a link needs a web or mail address or a place in the library.
type prose struct {
	follow func(outline.Link) string // a page's address, or ""
	quoted map[string]string         // where each code span that names something leads, or "" if that is gone
	labels proseLabels

	out      bytes.Buffer
	markdown goldmark.Markdown
	colors   highlighter
	started  time.Time
	written  int // of the document's bytes
}

// proseLabels are the words that prose adds, in the reader's language.
type proseLabels struct{ unlinked, gone, includes, done, open string }

func (p *prose) render(nodes []outline.Node) (_ template.HTML, cut bool) {
	p.started = time.Now()
	p.markdown = goldmark.New(
		goldmark.WithParser(parser.NewParser(
			parser.WithBlockParsers(util.Prioritized(parser.NewParagraphParser(), 0)),
			parser.WithInlineParsers(util.Prioritized(parser.NewCodeSpanParser(), 1), util.Prioritized(parser.NewLinkParser(), 2),
				util.Prioritized(parser.NewAutoLinkParser(), 3), util.Prioritized(parser.NewEmphasisParser(), 4)),
		)),
		goldmark.WithExtensions(extension.NewTable(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute)),
			extension.Strikethrough, extension.NewLinkify(extension.WithLinkifyURLRegexp(bareURL()))),
		goldmark.WithRendererOptions(renderer.WithNodeRenderers(util.Prioritized(p, 0))),
	)
	for _, node := range nodes {
		// Each takes the direction of its own script, and gives it to what it holds.
		p.node(node, ` dir="auto"`)
	}
	return template.HTML(p.out.String()), p.written > maxProseBytes
}

func (p *prose) node(n outline.Node, dir string) {
	if p.written > maxProseBytes {
		return
	}
	const tagBytes = 16
	n.Text, p.written = text.Prefix(n.Text, maxProseBytes-p.written), p.written+len(n.Text)+tagBytes
	wrap := func(tag, attributes, lead string) {
		p.out.WriteString("<" + tag + attributes + dir + ">" + lead)
		for _, child := range n.Children {
			p.node(child, "")
		}
		p.out.WriteString("</" + tag + ">\n")
	}
	switch n.Kind {
	case outline.TextNode:
		p.out.WriteString(strings.NewReplacer("<p>", "<p"+dir+">", "<table>", `<table tabindex="0"`+dir+">").Replace(p.paragraphs(n.Text)))
	case outline.HeadingNode: // it ranks below the page's own
		wrap(fmt.Sprint("h", min(max(n.Number, 2), 6)), ` id="`+html.EscapeString(n.Anchor)+`"`, p.line(n.Text))
	case outline.CodeNode:
		p.out.WriteString(`<pre class="code" tabindex="0"><code>`)
		for _, line := range p.colors.lines(n.Text, n.Language) {
			p.out.WriteString(string(line) + "\n")
		}
		p.out.WriteString("</code></pre>\n")
	case outline.RuleNode:
		p.out.WriteString("<hr>\n")
	case outline.IncludeNode:
		if href := p.follow(n.Link); href != "" {
			wrap("p", ` class="muted"`, html.EscapeString(p.labels.includes)+" "+linkTo(href)+"<code>"+html.EscapeString(n.Link.Target)+"</code></a>")
		}
	case outline.BulletsNode:
		wrap("ul", "", "")
	case outline.NumbersNode:
		wrap("ol", fmt.Sprintf(` start="%d"`, n.Number), "")
	case outline.ItemNode:
		wrap("li", "", "")
	case outline.OpenTaskNode:
		wrap("li", ` class="task"`, `<input type="checkbox" disabled aria-label="`+html.EscapeString(p.labels.open)+`">`)
	case outline.DoneTaskNode:
		wrap("li", ` class="task"`, `<input type="checkbox" disabled checked aria-label="`+html.EscapeString(p.labels.done)+`">`)
	case outline.QuoteNode:
		wrap("blockquote", "", "")
	case outline.AsideNode:
		if n.Text != "" { // it may be in another script, such as Note
			n.Text = `<p dir="auto"><strong>` + p.line(n.Text) + "</strong></p>"
		}
		wrap("div", ` class="aside"`, n.Text)
	}
}

func (p *prose) paragraphs(markdown string) string {
	if len(markdown) > maxParagraphBytes || time.Since(p.started) > maxParsingTime {
		return "<p>" + html.EscapeString(outline.PlainText(markdown)) + "</p>"
	}
	var out strings.Builder
	_ = p.markdown.Convert([]byte(markdown), &out) // only a writer can fail it
	return strings.ReplaceAll(out.String(), outline.LineBreak, "<br>")
}

func (p *prose) line(markdown string) string {
	return strings.TrimSuffix(strings.TrimPrefix(p.paragraphs(text.OneLine(markdown)), "<p>"), "</p>\n")
}

// RegisterFuncs replaces goldmark's rendering of everything that could reach outside the page.
func (p *prose) RegisterFuncs(r renderer.NodeRendererFuncRegisterer) {
	// Each function returns the HTML before and after the node's children.
	for kind, render := range map[ast.NodeKind]func(ast.Node, []byte) (string, string){
		ast.KindLink:     p.link,
		ast.KindAutoLink: p.autoLink,
		ast.KindCodeSpan: p.codeSpan,
		ast.KindImage:    func(ast.Node, []byte) (string, string) { return `<span class="chip muted">`, "</span>" },
	} {
		closing := map[ast.Node]string{}
		r.Register(kind, func(w util.BufWriter, source []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
			text, status := closing[node], ast.WalkContinue
			if entering {
				text, closing[node] = render(node, source)
			}
			if kind == ast.KindCodeSpan {
				status = ast.WalkSkipChildren
			}
			_, err := w.WriteString(text)
			return status, err
		})
	}
}

func (p *prose) link(node ast.Node, _ []byte) (before, after string) {
	link := node.(*ast.Link)
	return p.anchor(outline.ParseLink(html.UnescapeString(string(util.UnescapePunctuations(link.Destination))), string(link.Title)))
}

func (p *prose) autoLink(node ast.Node, source []byte) (before, after string) {
	link := node.(*ast.AutoLink)
	destination := string(link.URL(source))
	if link.AutoLinkType == ast.AutoLinkEmail {
		destination = "mailto:" + destination
	}
	if !isInLink(node) {
		before, after = p.anchor(outline.Link{Target: destination})
	}
	return before + html.EscapeString(string(link.Label(source))), after
}

func (p *prose) anchor(link outline.Link) (before, after string) {
	if strings.HasPrefix(link.Target, "www.") {
		link.Target = "https://" + link.Target
	}
	if target, err := url.Parse(link.Target); err == nil && (target.Scheme == "https" || target.Scheme == "http" || target.Scheme == "mailto") {
		return linkTo(target.String()), "</a>"
	} else if href := p.follow(link); href != "" {
		return linkTo(href), "</a>"
	} else if link.Kind == outline.Import { // @someone
		return "", ""
	}
	return `<span class="unlinked" title="` + html.EscapeString(p.labels.unlinked+" "+text.OneLine(link.Target)) + `">`, "</span>"
}

func linkTo(href string) string { return `<a href="` + html.EscapeString(href) + `" rel="noreferrer">` }

func isInLink(node ast.Node) bool {
	for node != nil && node.Kind() != ast.KindLink {
		node = node.Parent()
	}
	return node != nil
}

func (p *prose) codeSpan(node ast.Node, source []byte) (before, after string) {
	var code strings.Builder
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		code.Write(child.(*ast.Text).Value(source))
	}
	shown := "<code>" + html.EscapeString(code.String()) + "</code>"
	switch href, known := p.quoted[strings.TrimSpace(code.String())]; {
	case known && href == "":
		return shown + ` <span class="badge warn">` + html.EscapeString(p.labels.gone), "</span>"
	case known && !isInLink(node):
		return linkTo(href) + shown, "</a>"
	}
	return shown, ""
}
