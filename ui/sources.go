package ui

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/patternd/patternd/tools/library"
	"github.com/patternd/patternd/tools/text"
)

const maxProblemsShown = 20

// sourceView is a row of the Library page's sources.
type sourceView struct {
	library.Source
	State   string // ok, problems, stale or missing
	AgeUnit string // a message's name
	Age     int
}

func viewSources(lib *library.Library) (views []sourceView) {
	for _, s := range lib.Sources() {
		view := sourceView{Source: s, State: "ok"}
		switch {
		case s.Revision == "":
			view.State = "missing"
		case s.Err != nil:
			view.State = "stale"
		case len(s.Problems) > 0:
			view.State = "problems"
		}
		switch age := time.Since(s.Updated); {
		case age < time.Hour:
			view.AgeUnit, view.Age = "library.age.minutes", max(0, int(age.Minutes()))
		case age < 48*time.Hour:
			view.AgeUnit, view.Age = "library.age.hours", int(age.Hours())
		default:
			view.AgeUnit, view.Age = "library.age.days", int(age.Hours()/24)
		}
		views = append(views, view)
	}
	return views
}

// Listing writes the first problems, one a line.
func (sourceView) Listing(problems []library.Problem) string {
	listing := library.Problems(problems[:min(len(problems), maxProblemsShown)]).Error()
	if len(problems) > maxProblemsShown {
		listing += "\n" + text.Ellipsis
	}
	return listing
}

// stalePaths is the guidance that names what is gone, by file and line. A ref has no line.
func stalePaths(lib *library.Library) []library.StalePath {
	stale := lib.StalePaths()
	for _, card := range lib.Cards {
		for _, ref := range card.Refs() {
			if ref.Stale {
				stale = append(stale, library.StalePath{Card: card, Path: ref.String()})
			}
		}
	}
	slices.SortStableFunc(stale, func(a, b library.StalePath) int {
		return cmp.Or(strings.Compare(a.Card.Source, b.Card.Source), a.Line-b.Line)
	})
	return stale
}
