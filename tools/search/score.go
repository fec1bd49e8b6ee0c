package search

import "slices"

// A use is a term's part in a query, as a variant of one of its words.
type use struct {
	word  int32 // in terms
	worth float32
	next  uint16 // one more than the place of the term's next use, or 0
}

// listUses lets a document be matched in one pass over its terms, however large the library or long the query.
func (s *searcher) listUses() {
	s.uses = s.uses[:0]
	for i := range s.terms {
		for _, v := range s.terms[i].variants {
			s.uses = append(s.uses, use{int32(i), v.worth, s.firstUse[v.term]})
			s.firstUse[v.term] = uint16(len(s.uses))
		}
	}
}

func (s *searcher) forgetUses() {
	for i := range s.terms {
		for _, v := range s.terms[i].variants {
			s.firstUse[v.term] = 0
		}
	}
}

// A termMatch is the variant of a query word that counts for most in a document. Its worth is 0 if there is none.
type termMatch struct {
	worth, impact, points float32
	occurrences           []occurrence
}

func (s *searcher) match(doc int32) {
	a, scale, firstUse := s.ix.docs[doc], &s.ix.scales[doc], s.firstUse
	s.matches = zeroed(s.matches, len(s.terms))
	for i, term := range a.terms {
		for at := firstUse[term]; at > 0; at = s.uses[at-1].next {
			u := s.uses[at-1]
			impact, estimate := scale.impacts(a.entries[i])
			if m := &s.matches[u.word]; u.worth*estimate > m.points {
				*m = termMatch{u.worth, impact, u.worth * estimate, a.occurrencesOf(i)}
			}
		}
	}
}

// score is a document's own score plus that of its best passage.
func (s *searcher) score(doc int32) Hit {
	hit := Hit{Doc: int(doc)}
	s.match(doc)
	passages := zeroed(s.passages, s.ix.docs[doc].passages)
	for i := range s.matches {
		m := &s.matches[i]
		worth := m.worth * s.terms[i].weight
		hit.Match += worth * m.impact
		worth, word := worth*passageImpactUnit, wordBit(i)
		for _, o := range m.occurrences {
			p := &passages[o.passage()]
			p.score, p.words = p.score+worth*o.impact(), p.words|word
		}
	}
	s.passages = passages
	for _, p := range s.pairs {
		s.scorePair(s.matches[p.first].occurrences, s.matches[p.second].occurrences, p.weight)
	}
	for i, p := range passages[1:] {
		if p.score > hit.passages[maxPassages-1].Score {
			insert(hit.passages[:], Match{int32(i), p.score, p.words})
		}
	}
	hit.Match += s.ix.scales[doc].passageWeight * max(passages[0].score, hit.passages[0].Score)
	return hit
}

// wordBit stands for a query term in Match.words. Those of a long query share bits.
func wordBit(term int) uint32 { return 1 << (term % 32) }

type passageScore struct {
	score float32
	words uint32 // as in Match
}

func zeroed[T any](reused []T, size int) []T {
	reused = slices.Grow(reused[:0], size)[:size]
	clear(reused)
	return reused
}

// scorePair adds weight to each passage in which two terms stand close together, in either order.
func (s *searcher) scorePair(a, b []occurrence, weight float32) {
	credited := -1
	for len(a) > 0 && len(b) > 0 {
		if a[0] > b[0] {
			a, b = b, a
		}
		if b[0]>>impactBits-a[0]>>impactBits <= pairWindow && !a[0].inTrail() && a[0].passage() != credited {
			credited = a[0].passage()
			s.passages[credited].score += weight
		}
		a = a[1:]
	}
}
