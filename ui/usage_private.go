package ui

import (
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/patternd/patternd/store"
	"github.com/patternd/patternd/tools/library"
	"github.com/patternd/patternd/tools/search"
	"github.com/patternd/patternd/tools/text"
)

const (
	// Asking again so soon suggests that the first answer did not help.
	repeatWithin = 30 * time.Second

	previewWords    = 40
	repeatsSearched = 1000
)

// privateLane is the operator's own use, whatever its traffic class.
type privateLane struct {
	Open       bool  // the surface has a token
	Folded     int64 // requests that were only counted
	Search     string
	Calls      []privateCall
	Pager      pager
	Tools      []toolUsage
	Workspaces ranking
	Repeats    ranking // by question, with the tool as its detail
	Searched   int     // calls looked at for Repeats
}

type privateCall struct {
	store.PrivateCall
	Card *library.Card // the subject, if that is one
}

// Question ends with a mark if it was cut, perhaps after a space, when it was stored.
func (c privateCall) Question() string {
	if utf8.RuneCountInString(c.Query) >= store.MaxQueryText-1 {
		return c.Query + "…"
	}
	return c.Query
}

func (c privateCall) Rewordings() []string {
	return strings.FieldsFunc(c.Also, func(r rune) bool { return r == '\n' })
}

// CutAt is the length at which the answer was cut, or 0.
func (c privateCall) CutAt() int {
	if utf8.RuneCountInString(c.Answer) < store.MaxResponseText {
		return 0
	}
	return store.MaxResponseText
}

// Preview is the start of the answer, on one line and without Markdown's marks.
func (c privateCall) Preview() string {
	words := strings.Fields(strings.NewReplacer("# ", "", "#", "", "`", "", "**", "").Replace(c.Answer))
	if len(words) > previewWords {
		words = append(words[:previewWords], "…")
	}
	return strings.Join(words, " ")
}

func (h *Handler) readPrivateLane(req *request, r *usageReader, period string) privateLane {
	latest, err := r.store.PrivateCalls(r.ctx, r.period, "", 0, repeatsSearched)
	r.note(err)
	lane := privateLane{
		Open:       h.surfaceOpen("private"),
		Folded:     sumCounts(slices.DeleteFunc(r.counts(store.ByFolded), func(c store.Count) bool { return c.Detail != "private" })),
		Search:     text.PrefixRunes(text.OneLine(req.query("q")), store.MaxQueryText),
		Tools:      groupByTool(r.counts(store.ByPrivateTool), nil),
		Workspaces: rank(r.counts(store.ByWorkspace), rankingRows),
		Repeats:    rank(repeatAsks(latest), rankingRows),
		Searched:   len(latest),
	}
	total, err := r.store.CountPrivateCalls(r.ctx, r.period, lane.Search)
	r.note(err)
	lane.Pager = newPager(h, req, total, "period", period, "q", lane.Search)
	for _, link := range []*string{&lane.Pager.Previous, &lane.Pager.Next} {
		if *link != "" {
			*link += "#recent"
		}
	}
	calls, err := r.store.PrivateCalls(r.ctx, r.period, lane.Search, lane.Pager.First-1, min(total, pageSize))
	r.note(err)
	for _, call := range calls {
		card, _ := h.cfg.Patterns.Library().Card(call.Subject)
		lane.Calls = append(lane.Calls, privateCall{call, card})
	}
	return lane
}

// repeatAsks counts the calls, given newest first, that put the same question
// to the same tool from the same workspace as one just before.
func repeatAsks(calls []store.PrivateCall) []store.Count {
	type question struct{ form, tool, workspace string }
	var (
		repeats []store.Count
		places  = map[question]int{}
		next    = map[question]time.Time{}
	)
	for _, call := range calls {
		if call.Query == "" {
			continue
		}
		q := question{search.Normalize(call.Query), call.Tool, call.Workspace}
		if later, asked := next[q]; asked && later.Sub(call.At) <= repeatWithin {
			anywhere := question{form: q.form, tool: q.tool}
			if _, listed := places[anywhere]; !listed {
				places[anywhere] = len(repeats)
				repeats = append(repeats, store.Count{Name: call.Query, Detail: call.Tool})
			}
			repeats[places[anywhere]].N++
		}
		next[q] = call.At
	}
	slices.SortStableFunc(repeats, func(a, b store.Count) int { return int(b.N - a.N) })
	return repeats
}
