package search

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

// Options shape one search.
type Options struct {
	// Also holds rewordings of the query.
	Also []string
	// Limit is the most hits to return.
	Limit int
	// Keep admits a document by its position in the slice given to New. Nil admits all.
	Keep func(doc int) bool
}

// Hit is one matching document, by its position in the slice given to New. It stands for its near-copies too.
// Scores compare the hits of one query and mean nothing beyond it.
type Hit struct {
	Doc   int
	Score float32
	// Match is Score before any boost, or bonus for being named.
	Match float32

	passages [maxPassages]Match
}

// Match is a passage, by its position in its document, or a document.
type Match struct {
	Position int32
	Score    float32
	words    uint32 // of the query that a passage has, a bit for each
}

// AddsNothingTo reports whether other has every word of the query that m has.
func (m Match) AddsNothingTo(other Match) bool { return m.words&^other.words == 0 }

// Passages returns those that match best, in that order.
func (h *Hit) Passages() []Match {
	count := 0
	for count < len(h.passages) && h.passages[count].Score > 0 {
		count++
	}
	return h.passages[:count]
}

// Results are the hits, best first. There are none when no document shares a word with the query.
type Results struct {
	Hits     []Hit
	Verdict  Verdict
	Evidence Evidence
}

// Search ranks the documents against query.
func (ix *Index) Search(query string, opts Options) Results {
	s := ix.searchers.Get().(*searcher)
	results := s.search(clip(query), opts)
	ix.searchers.Put(s) // not deferred: a panic in Keep would leave scores behind
	return results
}

// searcher is the working memory of one search.
type searcher struct {
	query
	scores      []float32 // by document; all zero between searches
	credit      []float32 // likewise, for one term
	order       []int
	shortlist   []Match
	hits        []Hit
	uses        []use
	firstUse    []uint16       // by term, as use.next
	matches     []termMatch    // by query term, for the document being scored
	bestMatches []termMatch    // and for the best so far
	passages    []passageScore // by passage of the document being scored
}

func newSearcher(ix *Index) *searcher {
	return &searcher{query: query{ix: ix}, scores: make([]float32, len(ix.docs)), firstUse: make([]uint16, len(ix.stems)), credit: make([]float32, len(ix.docs))}
}

// search picks a shortlist from the postings, and then reads where the words stand in each document on it.
func (s *searcher) search(text string, opts Options) Results {
	s.read(text, opts.Also)
	spare, whole := spareCandidates, s.estimate()
	if !whole {
		spare *= 2
	}
	s.spelling = appendName(s.spelling[:0], text)
	named := s.ix.names[string(s.spelling)]
	for _, doc := range named {
		s.scores[doc] += s.nameBonus(doc, text)
	}
	wanted := min(max(opts.Limit, leastScored), len(s.scores))
	s.selectShortlist(wanted+spare, opts.Keep)
	clear(s.scores)

	s.listUses()
	defer s.forgetUses()
	s.hits = s.hits[:0]
	best, isNamed := Hit{}, false
	for _, candidate := range s.shortlist {
		if whole && len(s.hits) >= wanted && candidate.Score < s.hits[wanted-1].Score {
			break // an estimate is seldom too low
		}
		hit := s.score(candidate.Position)
		if hit.Score = hit.Match * s.ix.boosts[hit.Doc]; hit.Match > best.Match {
			best, s.bestMatches, s.matches = hit, s.matches, s.bestMatches
		}
		if slices.Contains(named, candidate.Position) {
			hit.Score, isNamed = hit.Score+s.nameBonus(candidate.Position, text)*s.ix.boosts[hit.Doc], true
		}
		at := len(s.hits)
		for at > 0 && s.hits[at-1].Score < hit.Score {
			at--
		}
		s.hits = slices.Insert(s.hits, at, hit)
	}
	results := Results{Hits: append([]Hit(nil), s.hits[:min(len(s.hits), max(opts.Limit, 0))]...), Evidence: s.weigh(&best)}
	if isNamed {
		results.Evidence.Complete, results.Evidence.Exact = true, true
	}
	results.Verdict = DefaultRule.Verdict(results.Evidence)
	return results
}

// estimate scores every document as if each word's best passage were the same one. In a large library, the rarer
// words do this alone, and it reports false.
func (s *searcher) estimate() (whole bool) {
	s.order = s.order[:0]
	for i := range s.terms {
		s.order = append(s.order, i)
	}
	if len(s.scores)*len(s.terms) > maxPostings {
		slices.SortStableFunc(s.order, func(a, b int) int {
			return cmp.Compare(s.terms[b].weight*s.terms[b].idf, s.terms[a].weight*s.terms[a].idf)
		})
	}
	budget := maxPostings
	for _, i := range s.order {
		t := &s.terms[i]
		for n, v := range t.variants {
			list := s.ix.postingsOf(v.term)
			if budget < 0 {
				clear(s.credit)
				return false
			}
			budget -= len(list)
			if s.addPostings(list, t.weight*v.worth*impactUnit, len(t.variants) > 1); n > 0 && n == len(t.variants)-1 {
				clear(s.credit)
			}
		}
	}
	return true
}

// addPostings credits the documents of a list. Of a term with several variants, each keeps only the best.
func (s *searcher) addPostings(list []posting, worth float32, several bool) {
	scores, credit := s.scores, s.credit
	if !several {
		for _, p := range list {
			scores[p.doc()] += worth * p.estimate()
		}
		return
	}
	for _, p := range list {
		// Numbers that are never negative are ordered as their bits are, which spares a branch.
		before := credit[p.doc()]
		after := math.Float32frombits(max(math.Float32bits(before), math.Float32bits(worth*p.estimate())))
		scores[p.doc()], credit[p.doc()] = scores[p.doc()]+after-before, after
	}
}

// nameBonus puts a document whose id or title is the query above all others, and the more exact above the less.
func (s *searcher) nameBonus(doc int32, text string) float32 {
	step := 10 * float32(len(s.terms)+1) * float32(s.wording+1)
	switch d := s.ix.docs[doc]; {
	case d.ID == text:
		return 512 * step
	case d.Title == text:
		return 64 * step
	case strings.EqualFold(d.ID, text), strings.EqualFold(d.Title, text):
		return 8 * step
	}
	return step
}

// selectShortlist keeps the best admitted documents, and one of each set of near-copies. The earlier wins a tie.
func (s *searcher) selectShortlist(size int, keep func(int) bool) {
	list, floor := s.shortlist[:0], float32(0)
	for doc, score := range s.scores {
		if score *= s.ix.boosts[doc]; score <= floor || keep != nil && !keep(doc) {
			continue
		}
		if original := s.ix.original[doc]; int(original) != doc {
			at := slices.IndexFunc(list, func(m Match) bool { return s.ix.original[m.Position] == original })
			if at >= 0 && list[at].Score >= score {
				continue
			} else if at >= 0 {
				list = slices.Delete(list, at, at+1)
			}
		}
		if len(list) < size {
			list = append(list, Match{})
		}
		if insert(list, Match{Position: int32(doc), Score: score}); len(list) == size {
			floor = list[size-1].Score
		}
	}
	s.shortlist = list
}

// insert puts m in its place in a list that is sorted best first, and drops the last.
func insert(list []Match, m Match) {
	at := len(list) - 1
	for ; at > 0 && list[at-1].Score < m.Score; at-- {
		list[at] = list[at-1]
	}
	list[at] = m
}
