package ui

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/patternd/patternd/tools"
	"github.com/patternd/patternd/tools/library"
	"github.com/patternd/patternd/tools/patterns"
)

const (
	maxFaultsShown  = 200 // of skipped files, and of stale paths
	categoriesShown = 12  // the rest are folded away
)

type libraryView struct {
	libraryRequest
	Sources []sourceView
	Skipped shortList[library.Skip]
	Stale   shortList[library.StalePath]

	Query, Category, Source string
	BuildsOn                *library.Card
	Path                    string // the query, if it is read as a file's path
	MayBePath               bool
	Covered                 bool
	Answer                  string // what an agent receives for Query

	SourceNames                []string // if there are several
	Total                      int      // of the cards in Source
	Categories, MoreCategories []categoryCount
	Cards                      []*library.Card
	Hits                       []hit
	Pager                      pager
}

type categoryCount struct {
	ID    string
	Cards int
}

func (h *Handler) libraryPage(req *request) error {
	view := libraryView{libraryRequest: h.read(req), Query: strings.TrimSpace(req.query("q")), Category: req.query("category"), Source: req.query("source")}
	lib := view.Library
	// The state of the library would push the cards that were asked for out of sight.
	if view.Admin && view.Query+view.Category+view.Source+req.query("builds-on") == "" && req.pageNumber() == 1 {
		view.Sources, view.Skipped, view.Stale = viewSources(lib), shorten(lib.Skipped, maxFaultsShown), shorten(stalePaths(lib), maxFaultsShown)
	}
	for _, source := range lib.Sources() {
		if source.Cards > 0 {
			view.SourceNames = append(view.SourceNames, source.Name)
		}
	}
	if len(view.SourceNames) == 1 {
		view.SourceNames = nil
	}
	cards := slices.DeleteFunc(slices.Clone(lib.Cards), func(card *library.Card) bool { return view.Source != "" && card.Library != view.Source })
	categories := countCategories(cards)
	shown := min(len(categories), categoriesShown)
	view.Total, view.Categories, view.MoreCategories = len(cards), categories[:shown], categories[shown:]

	switch as, within := req.query("as"), (patterns.Question{Category: view.Category, Library: view.Source}); {
	case view.Query == "":
		view.BuildsOn, _ = lib.Card(req.query("builds-on"))
		cards = slices.DeleteFunc(cards, func(card *library.Card) bool {
			return view.Category != "" && card.Category != view.Category ||
				view.BuildsOn != nil && !slices.Contains(card.DependsOn, view.BuildsOn.ID)
		})
		view.Cards, view.Pager = paginate(h, req, cards, view.listQuery("page")...)
	case as == "path" || as == "" && isPath(lib, view.Query):
		view.listApplying(within)
	default:
		view.MayBePath = !strings.Contains(view.Query, " ") && (strings.ContainsAny(view.Query, `./\`) || strings.HasSuffix(view.Query, "file"))
		view.search(within)
	}
	return h.render(req, page{Name: "library", Data: view})
}

// countCategories lists the categories that have cards, largest first.
func countCategories(cards []*library.Card) []categoryCount {
	counts := map[string]int{}
	for _, card := range cards {
		counts[card.Category]++
	}
	delete(counts, "")
	var all []categoryCount
	for id, count := range counts {
		all = append(all, categoryCount{id, count})
	}
	slices.SortFunc(all, func(a, b categoryCount) int { return cmp.Or(b.Cards-a.Cards, strings.Compare(a.ID, b.ID)) })
	return all
}

// agentAnswer is the very text that a tool gives an agent. Empty arguments are left out.
// The call passes no transport, so telemetry does not count it.
func (h *Handler) agentAnswer(req *request, name string, given map[string]string) string {
	maps.DeleteFunc(given, func(_, value string) bool { return value == "" })
	arguments, _ := json.Marshal(given, jsontext.AllowInvalidUTF8(true)) // text always encodes
	for _, tool := range h.cfg.Patterns.Tools() {
		if tool.Name == name {
			return tool.Handler(req.ctx(), tools.Call{Arguments: arguments}).String()
		}
	}
	return ""
}
