package topics

import (
	"math"
	"slices"
)

const (
	repeatedWeight = 1.5 // of a word that is in both the query and its rewordings
	bareWeight     = 1.5 // of a query without rewordings, which has fewer words to share
	genericWeight  = 0.7 // of a generic word

	// Few questions cannot show which words are rare, so they count as this many.
	minQuestions = 300

	// A question's vector is the mean of this many of its latest asks.
	asksPerVector = 8
)

type feature struct {
	term      int
	weight    float64
	questions int // that have the term
	generic   bool
}

// A vector is in order of term.
type vector []feature

func byTerm(a, b feature) int { return a.term - b.term }

func (q *Question) latestWordings() []*wording {
	return q.wordings[max(0, len(q.wordings)-asksPerVector):]
}

// terms returns the question's different terms, sorted.
func (q *Question) terms() (terms []string) {
	for _, w := range q.latestWordings() {
		terms = append(terms, w.terms...)
	}
	slices.Sort(terms)
	return slices.Compact(terms)
}

// vectorsOf leaves out the terms of only one question, which add to its length and to no product.
func vectorsOf(questions []*Question) (vectors []vector, terms int) {
	frequency, number := map[string]int{}, map[string]int{}
	for _, q := range questions {
		for _, term := range q.terms() {
			if frequency[term]++; frequency[term] == 2 {
				number[term] = len(number)
			}
		}
	}
	total := float64(max(len(questions), minQuestions) + 1)
	for _, q := range questions {
		terms, wordings := q.terms(), q.latestWordings()
		sum, weights := make([]float64, len(terms)), make([]float64, len(terms))
		for _, w := range wordings {
			clear(weights)
			for _, term := range w.terms {
				i, _ := slices.BinarySearch(terms, term)
				idf := math.Log(total / float64(frequency[term]))
				if weights[i] > 0 {
					idf *= repeatedWeight
				}
				weights[i] = idf
			}
			var squares float64
			for _, weight := range weights {
				squares += weight * weight
			}
			scale := 1 / math.Sqrt(squares) / float64(len(wordings))
			if w.Also == "" {
				scale *= bareWeight
			}
			for i, weight := range weights {
				sum[i] += weight * scale
			}
		}
		var v vector
		for i, term := range terms {
			if frequency[term] > 1 {
				f := feature{number[term], sum[i], 1, isGeneric(term)}
				if f.generic {
					f.weight *= genericWeight
				}
				v = append(v, f)
			}
		}
		slices.SortFunc(v, byTerm)
		vectors = append(vectors, v)
	}
	return vectors, len(number)
}
