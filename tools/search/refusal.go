package search

import (
	"math"
	"slices"
	"strings"
)

// A Verdict says how far the best hit can be trusted.
type Verdict uint8

// The verdicts, from worst to best.
const (
	Refused Verdict = iota // the hits are only the closest documents
	Unsure                 // the reader has to judge
	Answered
)

// Evidence is how the best document matches a query. With rewordings, each figure is a mean over all wordings.
type Evidence struct {
	Score float32
	// Unmatched is the weight of the words that the document lacks. Absent is that of the words, other than everyday
	// ones, that the whole library lacks. Both are scaled down for a long query, and for a library so small that it
	// lacks words by chance.
	Unmatched, Absent float32
	// Complete means that one passage has every word of the query or a stand-in for it, or has a whole rewording in its
	// headings. Exact means that it has the query's very words. Both hold if the query is the document's id or title.
	Complete, Exact bool
	// Missing lists the query's own absent words.
	Missing []MissingWord
}

// MissingWord is a word as the query has it and, if it seems to be misspelt, as it was read.
type MissingWord struct{ Written, ReadAs string }

// A Rule turns evidence into a verdict.
type Rule struct {
	UnmatchedCost, AbsentCost float32
	RefuseBelow, UnsureBelow  float32
}

// DefaultRule serves every library. The program in ./calibrate sets it.
var DefaultRule = Rule{UnmatchedCost: 2, AbsentCost: 2.5, RefuseBelow: 2.01, UnsureBelow: 3.95}

// Margin is what is left of the score once the words that were not found are paid for.
func (r Rule) Margin(e Evidence) float32 {
	return e.Score - r.UnmatchedCost*e.Unmatched - r.AbsentCost*e.Absent
}

// Verdict is never Answered if a word of the query is missing, whatever it was read as.
func (r Rule) Verdict(e Evidence) Verdict {
	switch margin := r.Margin(e); {
	case !e.Complete && margin < r.RefuseBelow:
		return Refused
	case !e.Exact && margin < r.UnsureBelow, len(e.Missing) > 0:
		return Unsure
	}
	return Answered
}

// weigh gathers the evidence for a hit, which is zero if there is none.
func (s *searcher) weigh(hit *Hit) (e Evidence) {
	var words, asked, found, exact float32
	var used, outsideHeading uint32 // by wording
	var query Match                 // as a passage that has all its words
	for i := range s.terms {
		t := &s.terms[i]
		words += t.weight
		if !t.everyday {
			e.Absent += t.weight * t.idf * t.lacking
			if t.asked > 0 && t.lacking > 0 && t.correction == "" && isName(t.written, s.text) {
				e.Absent += (nameWeight - 1) * t.weight * t.idf * t.lacking
			}
			if t.asked > 0 && t.missing {
				e.Missing = append(e.Missing, MissingWord{t.written, t.correction})
			}
		}
		if hit.Match == 0 {
			continue
		}
		worth, places := s.bestMatches[i].worth, s.bestMatches[i].occurrences
		e.Unmatched += t.weight * (t.idf - worth)
		if used |= t.wordings; !slices.ContainsFunc(places, hit.isInBestTrail) {
			outsideHeading |= t.wordings
		}
		if t.meaning.weight <= fillerWeight { // "a vs b" asks for a and b
			continue
		}
		if t.asked > 0 {
			query.words |= wordBit(i)
		}
		if asked += t.asked * t.idf; slices.ContainsFunc(places, hit.isInBestPassage) {
			found, exact = found+t.asked*t.idf, exact+t.asked*worth
		}
	}
	for _, name := range s.namesFoundInParts {
		e.Missing = append(e.Missing, MissingWord{Written: name})
	}
	if hit.Match > 0 {
		const nearlyAll = 0.85
		wordings := 1 + rewordingWeight*float32(s.wording)
		scale := s.ix.depth / wordings / float32(math.Sqrt(float64(max(words/wordings, 1))))
		// In a small library, a rewording that finds nothing counts less against the others.
		e.Score, e.Unmatched, e.Absent = hit.Match/pow(wordings, (1+s.ix.depth)/2), e.Unmatched*scale, e.Absent*scale
		// The best document may have won by repeating some of the words, so the first few hits count too.
		const firstHits = 3
		inAnyHit := query.words != 0 && slices.ContainsFunc(s.hits[:min(len(s.hits), firstHits)], func(h Hit) bool {
			return query.AddsNothingTo(h.passages[0])
		})
		e.Complete, e.Exact = found > nearlyAll*asked || inAnyHit || used != outsideHeading, exact > nearlyAll*asked
	}
	return e
}

// isName reports whether a word has a capital that does not merely start the query or a sentence of it.
func isName(word, query string) bool {
	before, _, _ := strings.Cut(query, word)
	if before = strings.TrimSpace(before); before == "" || strings.ContainsAny(before[len(before)-1:], ".?!") {
		word = word[1:]
	}
	return strings.ContainsFunc(word, func(r rune) bool { return 'A' <= r && r <= 'Z' })
}

func pow(x, y float32) float32 { return float32(math.Pow(float64(x), float64(y))) }

// isInBestPassage counts the card's own fields as part of every passage.
func (h *Hit) isInBestPassage(o occurrence) bool {
	return o.passage() == 0 || h.passages[0].Score > 0 && o.passage() == int(h.passages[0].Position)+1
}

func (h *Hit) isInBestTrail(o occurrence) bool {
	return o.inTrail() && o.passage() == int(h.passages[0].Position)+1
}

// depthOf is how much a missing word says about a library of so many terms: nothing up to a few pages of text, and
// all that it can at ten times as much.
func depthOf(terms float32) float32 {
	const fewPages = 2000
	return float32(min(max(math.Log10(float64(terms)/fewPages), 0), 1))
}
