package ui

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/patternd/patternd/store"
	"github.com/patternd/patternd/tools/library"
	"github.com/patternd/patternd/ui/gaps"
)

const (
	usagePath = "/admin/mcp/usage"

	rankingRows = 10
	unreadShown = 100
)

// periodOf reads the period parameter. Anything but a known name means seven days.
func periodOf(req *request) (name string, period store.Period) {
	if name = req.query("period"); !slices.Contains(gaps.Periods, name) {
		name = "7d"
	}
	return name, gaps.PeriodAt(name, time.Now())
}

type usageView struct {
	Period  string
	Periods []string

	gapStatus
	Gaps, PrivateGaps gapList

	// These count external traffic only.
	traffic
	Latency                      store.Latency
	Outcomes, Clients, Protocols ranking
	Tools                        []toolUsage
	MostRead                     cardRanking
	Unread                       shortList[*library.Card]

	NotExternal, Folded, Unclassified int64
	FailedAuth                        ranking
	Budget                            budgetUse
	Private                           privateLane
}

// gapStatus is the gaps, and the callers that one needs.
type gapStatus struct {
	List    gaps.List
	Callers int
}

func (h *Handler) readGaps(r *usageReader, period string) gapStatus {
	list, err := h.cfg.Gaps.Recent(r.ctx, period)
	r.note(err)
	return gapStatus{list, h.cfg.Gaps.Callers()}
}

// traffic is a period's external requests.
type traffic struct {
	Requests, ToolCalls, Unanswered int64
	Volume                          *barChart
	outcomes                        []store.Count
}

type budgetUse struct {
	Limit, Used int64
	Parts       ranking
}

// Percent is at most 100, also after the limit was lowered.
func (b budgetUse) Percent() float64 { return min(100, percent(b.Used, b.Limit)) }

type toolUsage struct {
	Name     string
	Calls    int64
	Outcomes []store.Count
	Latency  store.Latency
}

// A usageReader keeps the first error of a page's many reads.
type usageReader struct {
	ctx    context.Context
	store  *store.Store
	period store.Period
	err    error
}

func (r *usageReader) note(err error) { r.err = cmp.Or(r.err, err) }

func (r *usageReader) counts(dimension store.Dimension) []store.Count {
	return r.countsIn(r.period, dimension)
}

func (r *usageReader) countsIn(period store.Period, dimension store.Dimension) []store.Count {
	counts, err := r.store.UsageCounts(r.ctx, period, dimension)
	r.note(err)
	return counts
}

func (h *Handler) usagePage(req *request) error {
	name, period := periodOf(req)
	r := &usageReader{ctx: req.ctx(), store: h.cfg.Store, period: period}
	view := usageView{Period: name, Periods: gaps.Periods, gapStatus: h.readGaps(r, name), traffic: readTraffic(r, req.locale)}
	view.Gaps = h.gapList(req, name, view.List.Gaps, false)
	view.PrivateGaps = h.gapList(req, name, view.List.Gaps, true)
	view.Private = h.readPrivateLane(req, r, name)

	view.Outcomes = rank(view.outcomes, len(view.outcomes))
	view.Clients = rank(r.counts(store.ByClient), rankingRows)
	view.Protocols = rank(r.counts(store.ByProtocol), rankingRows)
	view.FailedAuth = rank(r.counts(store.ByFailedAuth), rankingRows)
	view.Folded = sumCounts(r.counts(store.ByFolded))
	view.Unclassified = sumCounts(r.counts(store.ByUnclassified))
	view.NotExternal = sumCounts(slices.DeleteFunc(r.counts(store.ByTraffic), func(c store.Count) bool { return c.Name == "external" }))

	all, byTool, err := r.store.UsageLatencies(r.ctx, r.period)
	r.note(err)
	view.Latency, view.Tools = all, groupByTool(r.counts(store.ByTool), byTool)

	lib := h.cfg.Patterns.Library()
	view.MostRead = rankCards(lib, r.counts(store.ByCard), rankingRows)
	wasRead := func(card *library.Card) bool { return view.MostRead.Cards[card.ID] != nil }
	view.Unread = shorten(slices.DeleteFunc(slices.Clone(lib.Cards), wasRead), unreadShown)

	spent := r.countsIn(store.LastDays(time.Now(), 1), store.ByBudget)
	view.Budget = budgetUse{Limit: int64(h.cfg.DailyRows), Used: sumCounts(spent), Parts: rank(spent, len(spent))}
	if r.err != nil {
		return r.err
	}
	return h.render(req, page{Name: "usage", Data: view})
}

func readTraffic(r *usageReader, l *locale) traffic {
	t := traffic{outcomes: r.counts(store.ByOutcome)}
	for _, c := range t.outcomes {
		t.Requests += c.N
		if c.Name == "tool" {
			t.ToolCalls += c.N
		}
		if c.Detail == "empty" {
			t.Unanswered += c.N
		}
	}
	timeline, err := r.store.UsageTimeline(r.ctx, r.period)
	r.note(err)
	t.Volume = volumeChart(r.period, timeline, l)
	return t
}

// UnansweredPercent is a share of the tool calls.
func (t traffic) UnansweredPercent() float64 { return percent(t.Unanswered, t.ToolCalls) }

// groupByTool returns the most used tools, each with its outcomes.
func groupByTool(counts []store.Count, latencies map[string]store.Latency) []toolUsage {
	var tools []toolUsage
	places := map[string]int{}
	for _, c := range counts {
		i, seen := places[c.Name]
		if !seen {
			i, places[c.Name] = len(tools), len(tools)
			tools = append(tools, toolUsage{Name: c.Name, Latency: latencies[c.Name]})
		}
		tools[i].Calls += c.N
		tools[i].Outcomes = append(tools[i].Outcomes, c)
	}
	slices.SortStableFunc(tools, func(a, b toolUsage) int { return cmp.Compare(b.Calls, a.Calls) })
	return tools[:min(len(tools), 50)]
}

// A cardRanking is a ranking whose names are the ids of Cards.
type cardRanking struct {
	ranking
	Cards map[string]*library.Card
}

// rankCards leaves out the cards that the library no longer has.
func rankCards(lib *library.Library, counts []store.Count, rows int) cardRanking {
	cards := map[string]*library.Card{}
	counts = slices.DeleteFunc(counts, func(c store.Count) bool {
		cards[c.Name], _ = lib.Card(c.Name)
		return cards[c.Name] == nil
	})
	return cardRanking{rank(counts, rows), cards}
}

func sumCounts(counts []store.Count) (sum int64) {
	for _, c := range counts {
		sum += c.N
	}
	return sum
}
