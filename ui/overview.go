package ui

import (
	"slices"
	"time"

	"github.com/patternd/patternd/store"
	"github.com/patternd/patternd/tools/library"
	"github.com/patternd/patternd/tools/upstream"
	"github.com/patternd/patternd/ui/gaps"
)

const overviewRows = 5

type overviewView struct {
	gapStatus
	Gaps           []gap // the most asked of the open ones
	Open, Answered int

	Stale shortList[staleGuidance]

	// Those that need attention.
	Sources       []library.Source
	Servers       []upstream.ServerStatus
	ReloadFailure error

	SourceCount, ServerCount, Cards int

	Week       traffic
	MostRead   cardRanking
	OwnCalls   int64 // on the private surface
	FirstSteps bool
}

// staleGuidance is something that the library says and that no longer holds: a path in a card, or a notice.
type staleGuidance struct {
	library.StalePath
	Notice library.Problem
}

func findStale(lib *library.Library) (found []staleGuidance) {
	for _, stale := range stalePaths(lib) {
		found = append(found, staleGuidance{StalePath: stale})
	}
	for _, notice := range lib.Notices {
		found = append(found, staleGuidance{Notice: notice})
	}
	return found
}

func (h *Handler) overviewPage(req *request) error {
	r := &usageReader{ctx: req.ctx(), store: h.cfg.Store, period: store.LastDays(time.Now(), 7)}
	lib, servers := h.cfg.Patterns.Library(), h.cfg.Servers.Servers()
	sources := lib.Sources()
	view := overviewView{
		Stale:       shorten(findStale(lib), overviewRows),
		SourceCount: len(sources), ServerCount: len(servers), Cards: len(lib.Cards),
		Sources: slices.DeleteFunc(slices.Clone(sources), func(s library.Source) bool { return !s.NeedsAttention() }),
		Servers: slices.DeleteFunc(slices.Clone(servers), func(s upstream.ServerStatus) bool {
			return s.Status != upstream.Down && s.Status != upstream.Failed && !s.Outdated && !s.NeedsSignIn()
		}),
		ReloadFailure: h.cfg.Servers.ReloadFailure(),
		Week:          readTraffic(r, req.locale),
		MostRead:      rankCards(lib, r.counts(store.ByCard), overviewRows),
		OwnCalls:      sumCounts(r.counts(store.ByPrivateTool)),
	}

	view.gapStatus = h.readGaps(r, gaps.Month)
	all := slices.Clone(view.List.Gaps)
	slices.SortStableFunc(all, func(a, b gaps.Gap) int { return b.Asks - a.Asks })
	for _, g := range all {
		switch g.Status() {
		case gaps.Answered:
			view.Answered++
		case gaps.Open:
			if view.Open++; view.Open <= overviewRows {
				view.Gaps = append(view.Gaps, gap{Gap: g, Period: gaps.Month})
			}
		}
	}
	view.FirstSteps = view.Week.ToolCalls+view.OwnCalls == 0 && len(all) == 0
	if r.err != nil {
		return r.err
	}
	return h.render(req, page{Name: "overview", Data: view})
}

// AttentionCount counts what needs attention.
func (v overviewView) AttentionCount() int {
	n := len(v.Sources) + len(v.Servers)
	if v.ReloadFailure != nil {
		n++
	}
	return n
}
