package ui

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/patternd/patternd/tools/library"
	"github.com/patternd/patternd/tools/patterns"
	"github.com/patternd/patternd/tools/search"
	"github.com/patternd/patternd/tools/text"
)

const (
	hitsPerPage = 5  // as search_patterns lists by default
	searchDepth = 50 // hits that can be paged through
)

// A hit is a card in the results of a search.
type hit struct {
	*library.Card
	Rank     int
	Passages []passageView
}

type passageView struct {
	patterns.FoundPassage
	Heading string
	URL     string // of its section
}

// search shows a page of hits. The first is what an agent gets.
func (view *libraryView) search(q patterns.Question) {
	q.Query, q.Limit = view.Query, hitsPerPage
	found, first, total := view.h.cfg.Patterns.FindPage(q, view.req.pageNumber(), searchDepth)
	view.Covered = found.Verdict != search.Refused
	view.Pager = view.h.pagerAt(view.req, first/q.Limit+1, q.Limit, total, view.listQuery("page")...)
	for i, card := range found.Hits {
		shown := hit{Card: card.Card, Rank: first + i + 1}
		for _, p := range card.Passages {
			to := library.Destination{Card: card.Card}
			if p.First > 0 {
				to = view.Library.Locate(p.File, fmt.Sprint("L", p.First))
			}
			trail := slices.DeleteFunc(slices.Clone(p.Trail), func(title string) bool { return title == card.Title })
			shown.Passages = append(shown.Passages, passageView{p, strings.Join(trail, " › "), view.url(to)})
		}
		view.Hits = append(view.Hits, shown)
	}
	view.Answer = view.h.agentAnswer(view.req, "search_patterns", map[string]string{"query": q.Query, "category": q.Category, "library": q.Library})
}

// listApplying shows the cards whose globs match the path that was typed.
func (view *libraryView) listApplying(q patterns.Question) {
	q.Path = typedPath(view.Query)
	view.Path = q.Path
	view.Cards, view.Pager = paginate(view.h, view.req, view.h.cfg.Patterns.Applying(q), view.listQuery("page")...)
	view.Answer = view.h.agentAnswer(view.req, "search_patterns", map[string]string{"path": q.Path, "category": q.Category, "library": q.Library})
}

var (
	position     = text.Regexp(`(?::\d+){1,2}$|#L\d+(?:-L?\d+)?$`)
	anyExtension = text.Regexp(`^\.[A-Za-z][\w-]*$`)

	fileExtensions = strings.Fields(".md .mdx .json .yaml .yml .toml .xml .html .css .scss .sql .sh .go .py .js .jsx .mjs .ts .tsx .vue .svelte " +
		".rs .rb .java .kt .swift .c .h .cc .cpp .cs .php .ex .exs .tf .proto .rst")
)

// typedPath drops what editors and chats put around a path.
func typedPath(query string) string {
	return position().ReplaceAllString(strings.Trim(query, "`\"'"), "")
}

// isPath tells a file's path from words such as CI/CD and Node.js. The page offers the other reading.
func isPath(lib *library.Library, query string) bool {
	name := strings.ReplaceAll(typedPath(query), `\`, "/")
	if _, err := lib.File(name); err == nil {
		return true
	}
	folder, _, inFolder := strings.Cut(strings.TrimPrefix(name, "./"), "/")
	switch {
	case strings.Contains(folder, " ") || strings.Contains(name, "://") && !strings.HasPrefix(name, "file:"):
		return false
	case !inFolder:
		isProduct := path.Ext(name) == ".js" && name != strings.ToLower(name)
		return slices.Contains(fileExtensions, path.Ext(name)) && !isProduct
	case anyExtension().MatchString(path.Ext(name)):
		return true
	}
	inIt := func(other string) bool { return strings.HasPrefix(other, folder+"/") }
	return !strings.Contains(name, " ") && slices.ContainsFunc(lib.Cards, func(card *library.Card) bool {
		return inIt(card.Source) || slices.ContainsFunc(card.AppliesTo, inIt)
	})
}
