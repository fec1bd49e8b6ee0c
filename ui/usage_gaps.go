package ui

import (
	"slices"

	"github.com/patternd/patternd/tools/library"
	"github.com/patternd/patternd/ui/gaps"
)

const (
	gapsListed   = 200 // each is searched for on every view
	gapsInSight  = 8   // the rest are folded away
	closestCards = 3
)

// A gap is a gaps.Gap as a page lists it.
type gap struct {
	gaps.Gap
	Closest []*library.Card
	Period  string
}

func (h *Handler) gapOn(period string, g gaps.Gap) gap {
	if card, found := h.cfg.Patterns.Library().Card(g.AnsweredBy); found {
		return gap{g, []*library.Card{card}, period}
	}
	closest, _ := h.cfg.Patterns.Search(g.Topic, closestCards)
	return gap{g, closest, period}
}

// A gapList is one lane's gaps, the open ones first, or else its dismissed ones.
type gapList struct {
	InSight, Folded []gap
	Open, Dismissed int
	Cut             bool // there are more than gapsListed
	ShowsDismissed  bool
	Switch          string // a link to the lane's other list
}

// gapLane is the parameter that chooses a lane's list, and the id of its section.
func gapLane(private bool) string {
	if private {
		return "private-gaps"
	}
	return "gaps"
}

func (h *Handler) gapList(req *request, period string, all []gaps.Gap, private bool) gapList {
	lane := gapLane(private)
	list, other := gapList{ShowsDismissed: req.query(lane) == gaps.Dismissed}, gaps.Dismissed
	if list.ShowsDismissed {
		other = ""
	}
	list.Switch = h.link(req.locale, usagePath, "period", period, lane, other) + "#" + lane

	var listed, closed int
	for _, g := range slices.DeleteFunc(slices.Clone(all), func(g gaps.Gap) bool { return g.Private != private }) {
		switch g.Status() {
		case gaps.Open:
			list.Open++
		case gaps.Dismissed:
			list.Dismissed++
		}
		if g.Dismissed != list.ShowsDismissed {
			continue
		}
		if g.AnsweredBy != "" {
			closed++
		}
		switch listed++; {
		case listed <= gapsInSight, g.AnsweredBy != "" && closed <= gapsInSight:
			list.InSight = append(list.InSight, h.gapOn(period, g))
		case listed <= gapsListed:
			list.Folded = append(list.Folded, h.gapOn(period, g))
		default:
			list.Cut = true
		}
	}
	return list
}

func (h *Handler) dismissGap(req *request, dismissed bool) error {
	g, err := h.cfg.Gaps.Dismiss(req.ctx(), req.id(), dismissed)
	if err != nil {
		return err
	}
	period, _ := periodOf(req)
	target := h.link(req.locale, usagePath, "period", period)
	if g.Private {
		target += "#" + gapLane(true)
	}
	return req.seeOther(target)
}
