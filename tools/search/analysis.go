package search

import (
	"math"
	"slices"
)

// An analysis is the index of one document. It depends on no other, so it outlives a change to the rest.
// Its passage 0 is the card's own fields.
type analysis struct {
	*Document
	names              [2]string // the id and the title, as appendName gives them
	terms              []int32
	entries            []entry      // parallel to terms
	occurrences        []occurrence // by entry, and then in order
	passages           int          // with the card's own fields
	cardSize, bodySize float32      // in terms
	sketch             sketch
}

// An entry is one term of a document.
type entry struct {
	end      int32  // of its occurrences
	body     uint16 // its count in the passages
	passages uint16 // that have it
	card     uint8  // and in the card's own fields
	best     uint8  // its greatest impact on one passage, in passageImpactUnits
}

// An occurrence is a term's place in a document. From the high bits down it holds a passage, a position within it,
// which is 0 in the heading trail, and an impact.
type occurrence uint32

const (
	impactBits   = 7
	passageShift = 16
	onePosition  = 1 << impactBits
	lastPosition = 1<<(passageShift-impactBits) - 1

	passageImpactUnit = (passageK1 + 1.0) / (onePosition - 1)
)

func (o occurrence) passage() int  { return int(o >> passageShift) }
func (o occurrence) inTrail() bool { return uint16(o) < onePosition }

// impact is what a term counts for in a passage, in passageImpactUnits. The first occurrence there has all of it.
func (o occurrence) impact() float32 { return float32(o % onePosition) }

func (a *analysis) occurrencesOf(entry int) []occurrence {
	if entry == 0 {
		return a.occurrences[:a.entries[0].end]
	}
	return a.occurrences[a.entries[entry-1].end:a.entries[entry].end]
}

// An analyser reads documents one at a time.
type analyser struct {
	tokenizer tokenizer
	analyses  []*analysis // that it has made
	trail     []heading   // the last that was read at each depth

	entryOf     []int32 // by term: one more than its place in entries, or 0
	terms       []int32
	entries     []entry
	sequence    []placedEntry
	lengthNorms []float32 // by passage
	position    int       // within the passage being read
}

type heading struct {
	title string
	terms []hashedTerm
}

type placedEntry struct {
	entry int32
	place occurrence
}

func (r *analyser) analyse(d *Document) *analysis {
	passages := d.Passages[:min(len(d.Passages), math.MaxUint16-1)]
	a := &analysis{Document: d, passages: len(passages) + 1}
	for i, name := range [...]string{d.ID, d.Title} {
		a.names[i] = string(appendName(make([]byte, 0, 128), clip(name)))
	}
	r.terms, r.entries, r.sequence, r.lengthNorms = r.terms[:0], r.entries[:0], r.sequence[:0], r.lengthNorms[:0]
	for _, text := range append(slices.Clip(d.About), d.Title) {
		for _, t := range r.tokenizer.termsOf(text) {
			e := r.addNext(t.term)
			e.card += min(1, math.MaxUint8-e.card)
		}
	}
	a.cardSize = float32(r.position)
	for _, t := range r.tokenizer.termsOf(d.Path) {
		e := r.addNext(t.term)
		e.card = max(e.card, 1)
	}
	r.endPassage(a.cardSize)

	var previous uint32
	addToBody := func(terms []hashedTerm, weight uint16) {
		for _, t := range terms {
			e := r.addNext(t.term)
			e.body += min(weight, math.MaxUint16-e.body)
			a.sketch.add(previous, t.hash)
			previous = t.hash
		}
	}
	for i, p := range passages {
		weight := uint16(1)
		if i == 0 {
			weight = openingWeight
		}
		var ownHeading []hashedTerm
		for depth, title := range p.Trail {
			ownHeading = r.termsOfHeading(depth, title)
			for _, t := range ownHeading {
				r.add(t.term)
			}
		}
		addToBody(ownHeading, weight)
		addToBody(r.tokenizer.termsOf(p.Text), weight)
		a.bodySize += float32(r.position)
		r.endPassage(float32(r.position))
	}
	r.group(a)
	return a
}

// addNext adds a term at the next position.
func (r *analyser) addNext(term int32) *entry {
	r.position++
	return r.add(term)
}

func (r *analyser) add(term int32) *entry {
	if int(term) >= len(r.entryOf) {
		r.entryOf = append(r.entryOf, make([]int32, term+1)...)
	}
	if r.entryOf[term] == 0 {
		r.terms, r.entries = append(r.terms, term), append(r.entries, entry{})
		r.entryOf[term] = int32(len(r.entries))
	}
	at := r.entryOf[term] - 1
	r.sequence = append(r.sequence, placedEntry{at, occurrence(len(r.lengthNorms)<<passageShift | min(r.position, lastPosition)<<impactBits)})
	r.entries[at].end++
	return &r.entries[at]
}

func (r *analyser) endPassage(size float32) {
	r.lengthNorms, r.position = append(r.lengthNorms, lengthNorm(size, usualPassageTerms, passageB)), 0
}

// group sorts the occurrences by entry, whose end has counted them so far.
func (r *analyser) group(a *analysis) {
	a.terms, a.entries, a.occurrences = slices.Clone(r.terms), slices.Clone(r.entries), make([]occurrence, len(r.sequence))
	var start int32
	for i := range a.entries {
		e := &a.entries[i]
		e.end, start = start, start+e.end
		r.entryOf[a.terms[i]] = 0
	}
	for _, p := range r.sequence {
		e := &a.entries[p.entry]
		a.occurrences[e.end] = p.place
		e.end++
	}
	for i := range a.entries {
		for e, list := &a.entries[i], a.occurrencesOf(i); len(list) > 0; e.passages++ {
			impact, count := r.impactOf(list)
			list[0] |= occurrence(impact)
			e.best, list = max(e.best, impact), list[count:]
		}
	}
}

// impactOf scores a term's first occurrences in their passage, and counts them.
func (r *analyser) impactOf(list []occurrence) (impact uint8, count int) {
	// BM25F, in which the trail is a field without length normalisation.
	norm, weighted := r.lengthNorms[list[0].passage()], float32(0)
	for ; count < len(list) && list[count].passage() == list[0].passage(); count++ {
		if list[count].inTrail() {
			weighted += trailWeight * norm
		} else {
			weighted++
		}
	}
	return uint8(saturate(weighted, passageK1, norm)/passageImpactUnit + 0.5), count
}

// termsOfHeading reads a heading once for all the passages below it.
func (r *analyser) termsOfHeading(depth int, title string) []hashedTerm {
	if depth == len(r.trail) {
		r.trail = append(r.trail, heading{})
	}
	h := &r.trail[depth]
	if h.title != title {
		h.title, h.terms = title, append(h.terms[:0], r.tokenizer.termsOf(title)...)
	}
	return h.terms
}
