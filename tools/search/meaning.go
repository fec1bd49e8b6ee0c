package search

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A meaning is how a query word is matched.
type meaning struct {
	variants []variant // best first
	weight   float32
	idf      float32
	lacking  float32 // 1 if the library has nothing like the word, and 0 if it has the word itself
	missing  bool    // the library has at most a synonym or a correction of it, which may not mean the same
	everyday bool    // its absence says little about the library
	// correction is the word that it is read as, if it seems to be misspelt.
	correction string
}

// A variant is a term that can stand for a query word, and what a match of it counts for, IDF included.
type variant struct {
	term  int32
	worth float32
}

// meaningOf works out a term's meaning once.
func (ix *Index) meaningOf(term int32) *meaning {
	if m := ix.stats[term].meaning.Load(); m != nil {
		return m
	}
	m := ix.newMeaning(ix.stems[term], ix.stats[term].idf)
	ix.offer(m, term, 1)
	m.missing = len(m.variants) == 0
	if listed := loadLexicon().listed; int(term) < len(listed) {
		m.weight, m.everyday = listed[term].weight, listed[term].everyday
		factor := float32(synonymFactor)
		if !ix.occurs(term) {
			factor = standInFactor
		}
		for _, synonym := range listed[term].synonyms {
			ix.offer(m, synonym, factor)
		}
	}
	ix.stats[term].meaning.CompareAndSwap(nil, m) // a query tells its terms apart by this pointer
	return ix.stats[term].meaning.Load()
}

// newMeaning finds the terms that share a root with stem, which serves abbreviations, compounds and the languages
// that have no stemmer here.
func (ix *Index) newMeaning(stem string, idf float32) *meaning {
	m := &meaning{weight: 1, idf: idf, lacking: 1}
	switch first, _ := utf8.DecodeRuneInString(stem); {
	case unicode.IsDigit(first):
		if m.everyday = !strings.Contains(stem, "."); m.everyday {
			m.weight = commonWeight
		}
	case unicode.Is(unicode.Hiragana, first): // grammar, mostly
		m.weight = fillerWeight
	case classOf(first) == unspaced:
		m.weight = characterWeight
	case isPlainWord(stem):
		for _, s := range ix.byEnds()[startOf(stem)] {
			other := ix.stems[s.term]
			if shared := commonPrefix(stem, other); shared >= max(shortestRoot, min(len(stem), len(other))-2) {
				factor := rootFactor * float32(shared) / float32(max(len(stem), len(other)))
				if shared < longRoot && (shared < min(len(stem), len(other)) || max(len(stem), len(other)) == shortestRoot+1) {
					continue // alike by chance, as "plan" and "plant" are
				}
				ix.offer(m, s.term, factor)
			}
		}
		for _, s := range ix.byEnds()[endOf(stem)] {
			if other := ix.stems[s.term]; len(stem) >= longRoot && strings.HasSuffix(other, stem) {
				ix.offer(m, s.term, rootFactor*float32(len(stem))/float32(len(other)))
			}
		}
	}
	return m
}

// offer adds a variant if it is among the best. A rare stand-in is worth no more than the word itself.
func (ix *Index) offer(m *meaning, term int32, factor float32) {
	if !ix.occurs(term) || factor < weakestVariant {
		return
	}
	m.lacking = min(m.lacking, 1-factor)
	v := variant{term, factor * min(m.idf, ix.stats[term].idf)}
	if at := slices.IndexFunc(m.variants, func(v variant) bool { return v.term == term }); at >= 0 {
		m.variants[at].worth = max(m.variants[at].worth, v.worth)
	} else {
		m.variants = append(m.variants, v)
	}
	slices.SortFunc(m.variants, func(a, b variant) int {
		return cmp.Or(cmp.Compare(b.worth, a.worth), strings.Compare(ix.stems[a.term], ix.stems[b.term]))
	})
	m.variants = m.variants[:min(len(m.variants), maxVariants)]
}

// guess finds the meaning of a word that neither the library nor the lexicon has.
func (ix *Index) guess(word, stem string, alone bool) *meaning {
	m := ix.newMeaning(stem, 1)
	m.missing = len(m.variants) == 0
	if !isPlainWord(word) {
		return m
	}
	shortest := shortestTypo
	if alone { // nothing else bears a correction out
		shortest++
	}
	var best spelling
	for _, end := range [...]wordEnd{startOf(word), endOf(word)} {
		for _, s := range ix.byEnds()[end] {
			if isTypo(word, s.text, shortest) && ix.occurs(s.term) && (best.text == "" ||
				cmp.Or(cmp.Compare(ix.stats[s.term].idf, ix.stats[best.term].idf), strings.Compare(s.text, best.text)) < 0) {
				best = s
			}
		}
	}
	if best.text != "" {
		meant := ix.meaningOf(best.term)
		m.missing, m.correction, m.weight, m.idf = true, best.text, meant.weight, meant.idf
		ix.offer(m, best.term, typoFactor)
	}
	return m
}

// spellingsByEnd files the vocabulary's words under their first two bytes and their last two. A word that shares a root
// with another, or is one edit from it, has one or the other in common.
type spellingsByEnd map[wordEnd][]spelling

type wordEnd uint32

func startOf(word string) wordEnd { return wordEnd(word[0])<<8 | wordEnd(word[1]) }
func endOf(word string) wordEnd   { return 1<<16 | startOf(word[len(word)-2:]) }

func (ix *Index) fileSpellings() spellingsByEnd {
	plain := slices.DeleteFunc(slices.Clone(ix.spellings), func(s spelling) bool { return !isPlainWord(s.text) })
	sizes := map[wordEnd]int{}
	for _, s := range plain {
		sizes[startOf(s.text)]++
		sizes[endOf(s.text)]++
	}
	all := make(spellingsByEnd, len(sizes))
	for end, size := range sizes {
		all[end] = make([]spelling, 0, size)
	}
	for _, s := range plain {
		for _, end := range [...]wordEnd{startOf(s.text), endOf(s.text)} {
			all[end] = append(all[end], s)
		}
	}
	return all
}

// isPlainWord reports whether the letters of a word mean anything: it is no number, hash or run-together name.
func isPlainWord(word string) bool {
	const longest = 24
	letters := 0
	for _, r := range word {
		if letters++; '0' <= r && r <= '9' {
			return false
		}
	}
	return letters >= shortestRoot && letters <= longest
}

// isTypo reports whether typed is one edit from word. Swapping or doubling letters seldom makes another real word.
// Other edits often do in a short one, so word must have shortest letters.
func isTypo(typed, word string, shortest int) bool {
	if gap := len(typed) - len(word); gap > utf8.UTFMax || gap < -utf8.UTFMax || typed == word {
		return false
	}
	shared := commonPrefix(typed, word)
	for shared > 0 && shared < len(typed) && !utf8.RuneStart(typed[shared]) {
		shared--
	}
	before, a, b := typed[:shared], typed[shared:], word[shared:]
	_, sizeA := utf8.DecodeRuneInString(a)
	_, sizeB := utf8.DecodeRuneInString(b)
	letterA, restA, letterB, restB := a[:sizeA], a[sizeA:], b[:sizeB], b[sizeB:]
	switch {
	case restA == b && strings.HasSuffix(before, letterA), restB == a && strings.HasSuffix(before, letterB):
		return true
	case restA == b, restB == a, restA == restB:
		return utf8.RuneCountInString(word) >= shortest
	}
	return strings.HasPrefix(restA, letterB) && strings.HasPrefix(restB, letterA) && restA[sizeB:] == restB[sizeA:]
}

func commonPrefix(a, b string) int {
	size := 0
	for size < len(a) && size < len(b) && a[size] == b[size] {
		size++
	}
	return size
}
