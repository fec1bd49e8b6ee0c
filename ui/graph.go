package ui

import (
	"cmp"
	"iter"
	"net/http"
	"slices"

	"github.com/patternd/patternd/tools/library"
	"github.com/patternd/patternd/ui/diagram"
)

// A library with more linked cards or links than this is drawn one
// neighbourhood at a time: two steps each way, and so many cards a step.
const (
	maxGraphCards = 60
	maxGraphLinks = 120
	cardsPerStep  = 10
)

// cardGraph holds depends_on in both directions, by index into cards.
type cardGraph struct {
	cards         []*library.Card
	needs, usedBy [][]int
	links         int
}

func newCardGraph(lib *library.Library) cardGraph {
	g := cardGraph{cards: lib.Cards, needs: make([][]int, len(lib.Cards)), usedBy: make([][]int, len(lib.Cards))}
	index := make(map[string]int, len(lib.Cards))
	for i, card := range lib.Cards {
		index[card.ID] = i
	}
	for i, card := range lib.Cards {
		for _, id := range card.DependsOn {
			if needed, ok := index[id]; ok {
				g.needs[i], g.usedBy[needed] = append(g.needs[i], needed), append(g.usedBy[needed], i)
				g.links++
			}
		}
	}
	return g
}

func (g cardGraph) pick(indexes []int) []*library.Card {
	cards := make([]*library.Card, len(indexes))
	for i, index := range indexes {
		cards[i] = g.cards[index]
	}
	return cards
}

// linked lists the cards that have a link, those with the most first.
func (g cardGraph) linked() []int {
	degree := func(i int) int { return len(g.needs[i]) + len(g.usedBy[i]) }
	var linked []int
	for i := range g.cards {
		if degree(i) > 0 {
			linked = append(linked, i)
		}
	}
	slices.SortFunc(linked, func(a, b int) int { return cmp.Or(degree(b)-degree(a), a-b) })
	return linked
}

// neighbourhood returns the cards around centre, their distance from it
// (negative for what it needs), and whether some did not fit.
func (g cardGraph) neighbourhood(centre int) (cards []int, distance map[int]int, partial bool) {
	cards, distance = []int{centre}, map[int]int{centre: 0}
	for side, links := range [][][]int{g.needs, g.usedBy} {
		previous := []int{centre}
		for step := 1; step <= 2; step++ {
			start := len(cards)
			for to := range inTurns(previous, links) {
				if _, placed := distance[to]; placed {
					continue
				}
				if len(cards)-start == cardsPerStep {
					partial = true
					break
				}
				cards, distance[to] = append(cards, to), step*(2*side-1)
			}
			previous = cards[start:]
		}
	}
	return cards, distance, partial
}

// inTurns yields each card's first link, then each one's second, and so on, so
// that no card takes all the room.
func inTurns(cards []int, links [][]int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for turn, more := 0, true; more; turn++ {
			more = false
			for _, card := range cards {
				if turn < len(links[card]) {
					if more = true; !yield(links[card][turn]) {
						return
					}
				}
			}
		}
	}
}

// draw lays out the cards. Given distances, it draws only the links from one
// step to the next, which keeps a neighbourhood to five columns.
func (g cardGraph) draw(cards []int, distance map[int]int) diagram.Drawing {
	nodes := make([]diagram.Node, len(cards))
	for i, card := range cards {
		nodes[i].Label = g.cards[card].Title
		for _, needed := range g.needs[card] {
			if at := slices.Index(cards, needed); at >= 0 && (distance == nil || distance[card] == distance[needed]+1) {
				nodes[i].Needs = append(nodes[i].Needs, at)
			}
		}
	}
	return diagram.Draw(nodes)
}

type graphView struct {
	Focus   *library.Card // nil when every linked card is drawn
	Whole   bool          // the whole graph can be drawn
	Partial bool
	Drawing diagram.Drawing
	Drawn   []*library.Card // for each of Drawing.Boxes

	Rows  []graphRow
	Pager pager
}

type graphRow struct {
	*library.Card
	Needs  shortList[*library.Card]
	UsedBy int
}

func (h *Handler) graphPage(req *request) error {
	g := newCardGraph(h.cfg.Patterns.Library())
	linked, id := g.linked(), req.query("card")
	view := graphView{Whole: len(linked) <= maxGraphCards && g.links <= maxGraphLinks}

	centre := slices.IndexFunc(g.cards, func(card *library.Card) bool { return card.ID == id })
	if centre < 0 && id != "" {
		return h.problem(req, http.StatusNotFound, "missing")
	}
	if centre < 0 && !view.Whole {
		centre = linked[0]
	}
	drawn, distance := linked, map[int]int(nil)
	if centre >= 0 {
		view.Focus = g.cards[centre]
		drawn, distance, view.Partial = g.neighbourhood(centre)
	}
	view.Drawing, view.Drawn = g.draw(drawn, distance), g.pick(drawn)

	var rows []int
	rows, view.Pager = paginate(h, req, linked, "card", id)
	for _, card := range rows {
		view.Rows = append(view.Rows, graphRow{g.cards[card], shorten(g.pick(g.needs[card]), maxRelated), len(g.usedBy[card])})
	}
	return h.render(req, page{Name: "graph", Data: view})
}
