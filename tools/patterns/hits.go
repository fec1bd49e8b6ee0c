package patterns

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/patternd/patternd/tools"
	"github.com/patternd/patternd/tools/search"
	"github.com/patternd/patternd/tools/text"
)

// How the bytes of an answer are spent.
const (
	answerBytes  = 3700 // on the hits and their passages, and bytesPerHit more for each hit
	bytesPerHit  = 240
	refusalBytes = 2200

	weakestPassage = 0.45 // that is shown, as a share of the best one's worth
	hitShare       = 0.2  // of a hit's score, which adds to the worth of each of its passages
	repeatFactor   = 0.85 // for a passage with no word of the query that a better one of its hit lacks
)

// A listing is a hit as an answer shows it.
type listing struct {
	*entry
	passages []int // those to quote, in the card's order
	best     int   // the one whose section it offers to read, or -1
}

// choosePassages spends budget bytes on the best passages, whichever hits they belong to. The first hit always has one.
func (s *snapshot) choosePassages(hits []search.Hit, budget int) []listing {
	type candidate struct {
		hit, passage int
		worth        float32
	}
	listings, candidates := make([]listing, len(hits)), make([]candidate, 0, 32)
	var weakest float32
	for i := range hits {
		listings[i] = listing{entry: &s.entries[hits[i].Doc], best: -1}
		budget -= listings[i].hitLine().Len()
		if e := listings[i].text; e.described {
			budget -= e.summaryText().Len()
		}
		matches := hits[i].Passages()
		if len(matches) == 0 && len(listings[i].text.passages) > 0 { // it matches by its own fields, so show how it starts
			matches = opening
		}
		for n, m := range matches {
			c := candidate{i, int(m.Position), m.Score + hitShare*hits[i].Match}
			if slices.ContainsFunc(matches[:n], m.AddsNothingTo) {
				c.worth *= repeatFactor
			}
			if n == 0 {
				listings[i].best, budget = c.passage, budget-listings[i].text.show(c.passage).call.Len()
			}
			if len(candidates) == 0 {
				weakest, c.worth = weakestPassage*c.worth, 1e9
			}
			if c.worth >= weakest {
				candidates = append(candidates, c)
			}
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(b.worth, a.worth) })
	chosen, leadsLeft := candidates[:0], leadsPerSearch
	for _, c := range candidates {
		e := listings[c.hit].text
		if len(chosen) == 0 || len(e.Passages[c.passage].Text) < budget && e.show(c.passage).size <= budget {
			leads := min(leadsLeft, listings[c.hit].leadsIn(c.passage))
			chosen, budget, leadsLeft = append(chosen, c), budget-e.show(c.passage).size-leads*usualLeadBytes, leadsLeft-leads
		}
	}
	slices.SortFunc(chosen, func(a, b candidate) int { return cmp.Or(a.hit-b.hit, a.passage-b.passage) })
	all := make([]int, len(chosen))
	for i, c := range chosen {
		all[i] = c.passage
		listings[c.hit].passages = all[i-len(listings[c.hit].passages) : i+1]
	}
	return listings
}

var (
	opening    = []search.Match{{}}
	blankQuote = tools.Escape("\n>")
	hitNumbers = func() (numbers [maxHits]tools.Piece) {
		for i := range numbers {
			numbers[i] = hitNumber(i)
		}
		return numbers
	}()
)

func hitNumber(i int) tools.Piece { return tools.Escape("\n\n" + strconv.Itoa(i+1) + ". ") }

// writeHits is the hot path: it only lists text that is already escaped.
func (s *snapshot) writeHits(heading tools.Text, listings []listing, footer tools.Text) tools.Text {
	out := append(make(tools.Text, 0, len(heading)+5*len(listings)+len(footer)+24), heading...)
	leadsLeft := leadsPerSearch
	for i, l := range listings {
		if i < maxHits {
			out = append(out, hitNumbers[i], l.hitLine())
		} else {
			out = append(out, hitNumber(i), l.hitLine())
		}
		if l.text.described || len(l.passages) == 0 {
			out = append(out, l.text.summaryText())
		}
		if out = l.appendPassages(out); len(l.Mentions) > 0 {
			var added int
			out, added = s.appendLeads(out, l, leadsLeft)
			leadsLeft -= added
		}
	}
	return append(out, footer...)
}

// appendPassages joins passages that follow one another, and puts the call under the run that has the best.
func (l listing) appendPassages(out tools.Text) tools.Text {
	callIsDue := false
	for n, i := range l.passages {
		if n == 0 || !l.text.follows(l.passages[n-1], i) {
			out = append(out, l.text.show(i).place)
		} else if l.text.passages[i-1].last+1 < l.text.passages[i].first {
			out = append(out, blankQuote)
		}
		out, callIsDue = append(out, l.text.show(i).text), callIsDue || i == l.best
		if callIsDue && (n == len(l.passages)-1 || !l.text.follows(i, l.passages[n+1])) {
			out, callIsDue = append(out, l.text.show(l.best).call), false
		}
	}
	if l.best >= 0 && !slices.Contains(l.passages, l.best) {
		out = append(out, l.text.show(l.best).place, l.text.show(l.best).call)
	}
	return out
}

// hitLine follows a hit's number. The id comes first, and all that a card's author wrote stays behind it, a label
// or a quotation mark, so only a hit looks like one.
func (e *entry) hitLine() tools.Piece {
	return *e.hit.get(func() tools.Piece { return tools.Escape(e.label()) })
}

func (e *cardText) summaryText() tools.Piece {
	return *e.summary.get(func() tools.Piece {
		var summary string
		if e.Card.Summary != e.Card.Title && e.described {
			summary = ": " + text.Clip(e.Card.Summary, sentenceBytes)
		} else if e.Card.Summary != e.Card.Title {
			summary = ": " + text.Clip(e.Card.Summary, labelBytes)
		}
		if e.Card.WhenToUse != "" && e.Card.WhenToUse != e.Card.Summary {
			summary += "\n   Use when: " + text.Clip(e.Card.WhenToUse, sentenceBytes)
		}
		return tools.Escape(summary)
	})
}

// label names a card on one line.
func (e *entry) label() string {
	traits := e.Tier
	if e.Category != "" {
		traits += ", " + text.Clip(e.Category, labelBytes/2)
	}
	if e.oneOfSeveral {
		traits += "; library: " + e.Library
	}
	if e.Superseded {
		traits = "SUPERSEDED, " + traits
	} else if e.Proposed {
		traits = "PROPOSED, " + traits
	}
	return fmt.Sprintf("`%s` %s (%s)", e.ID, text.Clip(e.Title, labelBytes), traits)
}

// miss is a failure that lists the closest cards as hits. It suggests reading the first, after any better calls
// that the caller knows.
func (s *snapshot) miss(diag tools.Diag, explanation string, closest []search.Hit, better ...string) reply {
	calls := better
	if len(closest) > 0 {
		explanation += " The closest cards:"
		calls = append(calls, cardCall(s.Cards[closest[0].Doc].ID))
	}
	if better == nil {
		calls = append(calls, toolSearch+` {"query":"<the same need in other words>"}`)
	}
	r := fail(diag, "", calls[0], calls[1:]...)
	r.text = s.writeHits(tools.NewText(explanation), s.choosePassages(closest, refusalBytes), r.text)
	return r
}

// notCovered is a gap in the library.
func (s *snapshot) notCovered(what string, closest []search.Hit) reply {
	return s.miss(tools.Empty, "No card clearly covers "+what+", so the team may have no pattern for it.", closest)
}

func passageBudget(results search.Results) int {
	if results.Verdict == search.Refused {
		return refusalBytes
	}
	return answerBytes + bytesPerHit*len(results.Hits)
}
