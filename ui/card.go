package ui

import (
	"cmp"
	"html/template"
	"net/http"
	"slices"
	"strings"

	"github.com/patternd/patternd/tools/library"
	"github.com/patternd/patternd/tools/library/mention"
	"github.com/patternd/patternd/tools/outline"
	"github.com/patternd/patternd/tools/text"
)

const (
	previewLines = 40
	maxPreviews  = 12
	maxRelated   = 12
)

type cardView struct {
	libraryRequest
	Card        *library.Card
	Lead        string
	TitleAnchor string        // of the heading that the title stands for
	HTML        template.HTML // the body
	Cut         bool          // the body is too long to show whole
	Sources     []refGroup
	Faults      string // in its file, if the text is the last good one
	Unread      error  // why its source is out of date
	Names       []nameView
	Gone        []mention.Mention
	Needs       []*library.Card
	UsedBy      shortList[*library.Card]
	Answer      string // what an agent receives
}

type refGroup struct {
	Kind string
	Refs []refView
}

type refView struct {
	library.Ref
	Served  bool // its file can be read
	Preview *excerpt
}

// An excerpt is a run of highlighted lines from a file.
type excerpt struct {
	First, Last, Total int
	Lines              []numberedLine
}

type numberedLine struct {
	Number int
	HTML   template.HTML
	Marked bool
}

func (h *Handler) cardPage(req *request) error {
	r := h.read(req)
	lib := r.Library
	card, ok := lib.Card(req.params.ByName("id"))
	if !ok {
		return h.problem(req, http.StatusNotFound, "missing")
	}
	view := cardView{
		libraryRequest: r, Card: card, Lead: card.Summary,
		Sources: sourcesOf(lib, card),
		Answer:  h.agentAnswer(req, "get_pattern", map[string]string{"id": card.ID}),
	}
	if quoted := view.showMentions(); card.Body != "" {
		view.showBody(quoted)
	}
	if r.Admin {
		view.showFaults()
	}
	graph := newCardGraph(lib)
	self := slices.Index(lib.Cards, card)
	view.Needs, view.UsedBy = graph.pick(graph.needs[self]), shorten(graph.pick(graph.usedBy[self]), maxRelated)
	return h.render(req, page{Name: "card", Data: view, Title: card.Title, Back: r.link(libraryPath)})
}

func (view *cardView) showFaults() {
	if view.Card.Outdated {
		elsewhere := func(p library.Problem) bool { return p.File != view.Card.Source }
		view.Faults = cmp.Or(sourceView{}.Listing(slices.DeleteFunc(slices.Clone(view.Library.Problems), elsewhere)), view.Card.Source)
	}
	for _, source := range view.Library.Sources() {
		if source.Name == view.Card.Library {
			view.Unread = source.Err
		}
	}
}

// showBody leaves out what the page would say twice: a heading that is the title, and a summary that is how the text starts.
func (view *cardView) showBody(quoted map[string]string) {
	card := view.Card
	body := view.Library.Documents(card)[0]
	nodes := body.File.Outline().Nodes(body.Range)
	words := func(markdown string) string { return strings.Join(text.Words(outline.PlainText(markdown)), "") }
	title := words(card.Title)
	isTitle := func(n outline.Node) bool {
		return title != "" && (words(n.Text) == title || strings.HasSuffix(card.Title, text.Ellipsis) && strings.HasPrefix(words(n.Text), title))
	}
	if i := slices.IndexFunc(nodes, func(n outline.Node) bool { return n.Kind == outline.HeadingNode }); i >= 0 && isTitle(nodes[i]) {
		view.TitleAnchor = nodes[i].Anchor
		nodes = slices.Delete(nodes, i, i+1)
	} else if len(nodes) > 0 && nodes[0].Kind == outline.TextNode && isTitle(nodes[0]) { // a heading in HTML
		nodes = nodes[1:]
	}
	const opening = 3 // nodes
	if summary := words(card.Summary); summary == title || slices.ContainsFunc(nodes[:min(len(nodes), opening)], func(n outline.Node) bool {
		for len(n.Children) > 0 { // a list starts with its first item
			n = n.Children[0]
		}
		return n.Kind == outline.TextNode && startAlike(words(n.Text), summary)
	}) {
		view.Lead = ""
	}
	view.HTML, view.Cut = view.prose(card.Source, nodes, quoted)
}

// startAlike compares the starts alone, since a summary may join several items or end early.
func startAlike(opening, summary string) bool {
	const compared, least = 60, 20 // bytes
	return strings.HasPrefix(opening, text.Prefix(summary, compared)) || len(opening) >= least && strings.HasPrefix(summary, opening)
}

// sourcesOf previews code and tests. Documents are prose, and are only linked.
func sourcesOf(lib *library.Library, card *library.Card) []refGroup {
	var groups []refGroup
	var colors highlighter
	previews := 0
	add := func(kind string, refs []library.Ref, preview bool) {
		group := refGroup{Kind: kind}
		for _, ref := range refs {
			file, err := lib.File(ref.Path)
			view := refView{Ref: ref, Served: err == nil && ref.NamesFile()}
			if view.Served && preview && previews < maxPreviews {
				first, last, ok := file.Anchor(ref.Anchor)
				if !ok {
					first, last = 1, len(file.Lines)
				}
				view.Preview = colors.excerpt(file, first, min(last, first+previewLines-1))
				previews++
			}
			group.Refs = append(group.Refs, view)
		}
		if len(refs) > 0 {
			groups = append(groups, group)
		}
	}
	add("code", card.Code, true)
	add("tests", card.Tests, true)
	// An imported card's first document is the one that it was made from.
	add("docs", slices.DeleteFunc(slices.Clone(card.Docs), func(ref library.Ref) bool { return card.Imported && ref.Path == card.Source }), false)
	add("showcases", card.Showcases, false)
	return groups
}
