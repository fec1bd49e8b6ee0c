package search

import (
	"slices"
	"strings"
	"unicode"

	"github.com/blevesearch/snowballstem"
)

// A queryTerm is one word of a query or its rewordings.
type queryTerm struct {
	*meaning
	written  string
	weight   float32 // over all wordings
	asked    float32 // in the query itself
	wordings uint32  // a bit for each that has it
}

// A pair is two terms that stand side by side in a wording.
type pair struct {
	first, second int
	weight        float32
}

// query reads wordings into terms and pairs. Its slices are reused from one search to the next.
type query struct {
	ix      *Index
	terms   []queryTerm
	pairs   []pair
	guesses int
	// namesFoundInParts are the query's own identifiers of which the library has only the parts.
	namesFoundInParts []string

	text     string // of the query
	alone    bool   // it is one word
	wording  int    // 0 is the query itself
	share    float32
	previous int // the term of the wording's last word, or -1

	pieces   []piece
	spelling []byte
	env      snowballstem.Env
}

func (q *query) read(text string, also []string) {
	q.terms, q.pairs, q.namesFoundInParts, q.guesses = q.terms[:0], q.pairs[:0], q.namesFoundInParts[:0], 0
	q.wording, q.share, q.text, q.alone = 0, 1, text, !strings.Contains(text, " ")
	q.readWording(text)
	for _, rewording := range also {
		q.wording, q.share = q.wording+1, rewordingWeight
		q.readWording(clip(rewording))
	}
}

func (q *query) readWording(text string) {
	q.previous = -1
	for token, rest := nextToken(text); token != ""; token, rest = nextToken(rest) {
		q.pieces = appendPieces(q.pieces[:0], token)
		q.addPieces(q.pieces, 1)
	}
}

func (q *query) addPieces(pieces []piece, weight float32) {
	for len(pieces) > 0 {
		whole, parts := pieces[0], pieces[1:1+pieces[0].parts]
		pieces = pieces[1+whole.parts:]
		switch term, known := q.lookUp(whole.text); {
		case len(parts) == 0 && known && (term == noTerm || q.ix.occurs(term) || q.ix.meaningOf(term).everyday):
			if term != noTerm {
				q.addWord(q.ix.meaningOf(term), whole.text, weight)
			}
		case len(parts) > 0 && known && q.ix.occurs(term):
			q.add(q.ix.meaningOf(term), whole.text, weight*wholeWeight)
			q.addPieces(parts, weight*partWeight)
		case len(parts) > 0 && !q.isUnknownName(whole, parts):
			if q.wording == 0 && isIdentifier(whole.text) && len(q.namesFoundInParts) < maxGuesses {
				q.namesFoundInParts = append(q.namesFoundInParts, whole.text)
			}
			q.addPieces(parts, weight)
		default:
			q.addUnknown(whole.text, weight)
		}
	}
}

// isIdentifier tells max_age and maxAge from words that prose joins, as in above-the-fold or utf8.
func isIdentifier(text string) bool {
	return !strings.ContainsAny(text, ".-") && (strings.Contains(text, "_") || strings.ContainsFunc(text[1:], unicode.IsUpper))
}

// isUnknownName tells PyCharm, which is not about "py", from retryFailedJobs, whose parts the library has.
func (q *query) isUnknownName(whole piece, parts []piece) bool {
	return !anyCut(whole.text, atDot) && !anyCut(whole.text, atDash) && len(parts) == 2 && slices.ContainsFunc(parts, func(p piece) bool {
		term, known := q.lookUp(p.text)
		return !known || !q.ix.occurs(term)
	})
}

func (q *query) lookUp(written string) (term int32, known bool) {
	q.spelling = appendSpelling(q.spelling[:0], written)
	if term, known = q.ix.termOf(q.spelling); !known {
		term, known = q.ix.byStem.get(stem(&q.env, string(q.spelling)))
	}
	return term, known
}

// addUnknown adds a word that the library lacks in any inflection.
func (q *query) addUnknown(written string, weight float32) {
	word := string(appendSpelling(q.spelling[:0], written))
	if at := slices.IndexFunc(q.terms, func(t queryTerm) bool { return t.lacking > 0 && t.written == written }); at >= 0 {
		q.addWord(q.terms[at].meaning, written, weight)
	} else if q.guesses++; q.guesses > maxGuesses {
		q.addWord(&meaning{weight: 1, idf: 1, lacking: 1, missing: true}, written, weight)
	} else if left, right, ok := q.split(word); ok {
		q.addWord(q.ix.meaningOf(left), written, weight)
		q.addWord(q.ix.meaningOf(right), written, weight)
	} else if term, known := q.lookUp(word); known && term != noTerm && int(term) < len(loadLexicon().listed) {
		q.addWord(q.ix.meaningOf(term), written, weight)
	} else {
		q.addWord(q.ix.guess(word, stem(&q.env, word), q.alone), written, weight)
	}
}

// split reads "ratelimit" as two words that the library has.
func (q *query) split(word string) (left, right int32, ok bool) {
	for at := shortestRoot; at <= len(word)-shortestRoot; at++ {
		if left, known := q.ix.byWord.get(word[:at]); known && q.ix.occurs(left) {
			if right, known := q.lookUp(word[at:]); known && q.ix.occurs(right) {
				return left, right, true
			}
		}
	}
	return 0, 0, false
}

// addWord adds a term that is the neighbour of the one before.
func (q *query) addWord(m *meaning, written string, weight float32) {
	at := q.add(m, written, weight)
	if at >= 0 && q.previous >= 0 && at != q.previous {
		other := q.terms[q.previous].meaning
		p := pair{min(at, q.previous), max(at, q.previous), pairWeight * q.share * min(m.weight, other.weight) * min(m.idf, other.idf)}
		if len(q.pairs) < maxQueryTerms && !slices.ContainsFunc(q.pairs, func(o pair) bool { return o.first == p.first && o.second == p.second }) {
			q.pairs = append(q.pairs, p)
		}
	}
	q.previous = at
}

// add returns the term's place, or -1 if the query is full. A term counts once in each wording.
func (q *query) add(m *meaning, written string, weight float32) int {
	at := 0
	for at < len(q.terms) && q.terms[at].meaning != m {
		at++
	}
	if at == maxQueryTerms {
		return -1
	}
	if at == len(q.terms) {
		q.terms = append(q.terms, queryTerm{meaning: m, written: written})
	}
	if t := &q.terms[at]; t.wordings&(1<<q.wording) == 0 {
		t.wordings |= 1 << q.wording
		t.weight += weight * q.share * m.weight
		if q.wording == 0 {
			t.asked = t.weight
		}
	}
	return at
}
