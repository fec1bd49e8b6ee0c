// Package search ranks a library's documents and their passages against a query, and says when none answers it.
package search

import (
	"math"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/patternd/patternd/tools/parallel"
)

// Document is the searchable text of one card. It must not change once it is indexed.
type Document struct {
	ID, Title string
	Path      string   // words that say where it is filed
	About     []string // what its author says of it: a summary, keywords, example queries
	Passages  []Passage
	Curated   bool // its author wrote it as a card
}

// Passage is a part of a document that can be read alone.
type Passage struct {
	Trail []string // the headings above it, outermost first
	Text  string
}

// Index is immutable and safe for concurrent use.
type Index struct {
	vocabulary
	docs     []*analysis
	scales   []scale
	boosts   []float32          // by document
	original []int32            // by document: the first of its near-copies, or itself
	names    map[string][]int32 // documents by folded id and by folded title

	stats    []termStats // by term
	postings []posting
	passages int
	depth    float32

	byEnds    func() spellingsByEnd
	searchers sync.Pool
}

type termStats struct {
	start, end int32 // in postings
	idf        float32
	meaning    atomic.Pointer[meaning] // set by the first query with the term
}

// A posting is a document, above an estimate of how strongly it is about a term, in impactUnits and without IDF.
type posting uint32

func (p posting) doc() uint32       { return uint32(p >> 8) }
func (p posting) estimate() float32 { return float32(uint8(p)) }

const impactUnit = 1.0 / 36

// A scale turns a document's counts into impacts.
type scale struct{ cardWeight, passageWeight, cardNorm, bodyNorm float32 }

// impacts gives a term's BM25F score in the whole document, and that with its best passage added.
func (s *scale) impacts(e entry) (whole, estimate float32) {
	whole = bodyWeight * saturate(float32(e.body), bodyK1, s.bodyNorm)
	if e.card > 0 {
		whole += s.cardWeight * saturate(float32(e.card), cardK1, s.cardNorm)
	}
	return whole, whole + bestShare*passageImpactUnit*s.passageWeight*float32(e.best)
}

// New indexes docs. Those that previous has too, which may be nil, are not read again.
// A document's score is multiplied by its boost, which has no say in a refusal.
func New(docs []*Document, boosts []float32, previous *Index) *Index {
	ix := &Index{docs: make([]*analysis, len(docs)), boosts: boosts}
	if previous == nil || previous.mostlyUnused() {
		previous = &Index{vocabulary: loadLexicon().vocabulary}
	}
	ix.analyse(docs, previous)
	ix.byEnds = sync.OnceValue(ix.fileSpellings)
	go ix.byEnds() // the first query needs them
	ix.invert()
	ix.original = findOriginals(ix.docs)
	ix.names = make(map[string][]int32, 2*len(docs))
	for doc, a := range ix.docs {
		for i, name := range a.names {
			if name != "" && (i == 0 || name != a.names[0]) {
				ix.names[name] = append(ix.names[name], int32(doc))
			}
		}
	}
	ix.searchers.New = func() any { return newSearcher(ix) }
	return ix
}

// mostlyUnused reports whether the vocabulary is largely that of documents which have gone.
func (ix *Index) mostlyUnused() bool {
	unused := -len(loadLexicon().stems)
	for term := range ix.stats {
		if !ix.occurs(int32(term)) {
			unused++
		}
	}
	return 2*unused > len(ix.stats)
}

func (ix *Index) analyse(docs []*Document, previous *Index) {
	known := make(map[*Document]*analysis, len(previous.docs))
	for _, a := range previous.docs {
		known[a.Document] = a
	}
	var newBytes int
	for i, d := range docs {
		if ix.docs[i] = known[d]; ix.docs[i] == nil {
			for _, p := range d.Passages {
				newBytes += len(p.Text)
			}
		}
	}
	// Heaps' law, as it holds for technical text. Growing a map costs more than filling it.
	newWords := int(math.Pow(float64(newBytes), 0.75) / 3.5)
	const bytesPerWorker = 64 << 10 // less is not worth a copy of the vocabulary
	analysers := make([]*analyser, min(runtime.GOMAXPROCS(0), maxWorkers, 1+newBytes/bytesPerWorker))
	var next atomic.Int64
	parallel.Each(len(analysers), func(n int) {
		r := &analyser{tokenizer: newTokenizer(&previous.vocabulary, newWords)}
		for i := int(next.Add(1)) - 1; i < len(docs); i = int(next.Add(1)) - 1 {
			if ix.docs[i] == nil {
				ix.docs[i] = r.analyse(docs[i])
				r.analyses = append(r.analyses, ix.docs[i])
			}
		}
		analysers[n] = r
	})
	ix.vocabulary = analysers[0].tokenizer.vocabulary
	for _, r := range analysers[1:] {
		numbers := ix.merge(&r.tokenizer.vocabulary, &previous.vocabulary)
		for _, a := range r.analyses {
			for i, term := range a.terms {
				a.terms[i] = numbers[term]
			}
		}
	}
}

// invert files every document's entries under their terms.
func (ix *Index) invert() {
	type frequency struct{ docs, cards, passages int32 }
	frequencies := make([]frequency, len(ix.stems))
	var cardSize, bodySize mean
	for _, a := range ix.docs {
		cardSize.add(a.cardSize)
		bodySize.add(a.bodySize)
		ix.passages += a.passages
		for i, term := range a.terms {
			f, e := &frequencies[term], a.entries[i]
			f.docs, f.cards, f.passages = f.docs+1, f.cards+int32(min(e.card, 1)), f.passages+int32(e.passages)
		}
	}

	ix.stats = make([]termStats, len(ix.stems))
	next := make([]int32, len(ix.stems)) // of a term's postings, to be filled
	var total int32
	for term, f := range frequencies {
		// A word that every page uses in passing may still be the subject of few.
		about := max(f.cards, min(f.docs, 1+f.docs/8))
		ix.stats[term] = termStats{start: total, end: total + f.docs, idf: (1-aboutShare)*idf(f.passages, ix.passages) + aboutShare*idf(about, len(ix.docs))}
		next[term], total = total, total+f.docs
	}
	ix.depth = depthOf(cardSize.sum + bodySize.sum)

	ix.postings, ix.scales = make([]posting, total), make([]scale, len(ix.docs))
	for doc, a := range ix.docs {
		s := &ix.scales[doc]
		*s = scale{cardWeight, 1, lengthNorm(a.cardSize, cardSize.value(), cardB), lengthNorm(a.bodySize, bodySize.value(), bodyB)}
		if a.Curated {
			s.cardWeight, s.passageWeight = curatedCardWeight, curatedPassageWeight
		}
		for i, term := range a.terms {
			_, estimate := s.impacts(a.entries[i])
			ix.postings[next[term]] = posting(doc)<<8 | posting(min(int(estimate/impactUnit)+1, math.MaxUint8))
			next[term]++
		}
	}
}

// mean is that of the sizes which are not zero.
type mean struct{ sum, count float32 }

func (m *mean) add(size float32) { m.sum, m.count = m.sum+size, m.count+min(size, 1) }
func (m mean) value() float32    { return max(m.sum, 1) / max(m.count, 1) }

func lengthNorm(size, usual, b float32) float32 { return 1 - b + b*size/usual }

func saturate(count, k1, lengthNorm float32) float32 {
	return count * (k1 + 1) / (count + k1*lengthNorm)
}

// idf is 1 for a term in a single text. Imagined further texts keep it steady in a library of one or three.
func idf(with int32, all int) float32 {
	const imagined = 10
	return float32(math.Log(float64(all+imagined+1)/(float64(max(with, 1))+0.5)) / math.Log(float64(all+imagined+1)/1.5))
}

// postingsOf lists the documents that have a term, in order.
func (ix *Index) postingsOf(term int32) []posting {
	return ix.postings[ix.stats[term].start:ix.stats[term].end]
}

func (ix *Index) occurs(term int32) bool {
	return term != noTerm && ix.stats[term].end > ix.stats[term].start
}
