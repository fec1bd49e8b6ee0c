package search

import (
	"hash/maphash"
	"maps"
	"slices"

	"github.com/blevesearch/snowballstem"
)

// noTerm stands for a stop word.
const noTerm = -1

// A vocabulary numbers terms. A term keeps its number from one index to the next, so that analyses can be reused.
type vocabulary struct {
	byWord    termTable // so that a word is stemmed once
	byStem    termTable
	spellings []spelling // of the words in byWord, but for stop words
	stems     []string   // by term
}

type spelling struct {
	text string
	term int32
}

// A termTable takes a text's hash for the text, which halves the memory that a look-up touches.
type termTable map[uint64]int32

var seed = maphash.MakeSeed()

func (t termTable) get(text string) (term int32, known bool) {
	term, known = t[maphash.String(seed, text)]
	return term, known
}

func (t termTable) set(text string, term int32) { t[maphash.String(seed, text)] = term }

func (t termTable) clone(more int) termTable {
	if more < len(t) {
		return maps.Clone(t)
	}
	clone := make(termTable, more)
	maps.Copy(clone, t)
	return clone
}

// clone leaves room for more words.
func (v *vocabulary) clone(more int) vocabulary {
	return vocabulary{v.byWord.clone(more), v.byStem.clone(more), slices.Grow(slices.Clip(v.spellings), more), slices.Grow(slices.Clip(v.stems), more)}
}

func (v *vocabulary) termOf(word []byte) (term int32, known bool) {
	term, known = v.byWord[maphash.Bytes(seed, word)]
	return term, known
}

// enter returns a word's term, and adds the word if it is new. env is scratch space.
func (v *vocabulary) enter(word []byte, env *snowballstem.Env) int32 {
	if term, known := v.termOf(word); known {
		return term
	}
	text := string(word)
	return v.add(text, stem(env, text))
}

// add takes a word that is new.
func (v *vocabulary) add(word, stem string) int32 {
	term, known := v.byStem.get(stem)
	if !known {
		term, v.stems = int32(len(v.stems)), append(v.stems, stem)
		v.byStem.set(stem, term)
	}
	v.byWord.set(word, term)
	v.spellings = append(v.spellings, spelling{word, term})
	return term
}

// merge adds the words of another clone of base, and returns the number that each of its terms has here.
func (v *vocabulary) merge(other, base *vocabulary) []int32 {
	numbers := make([]int32, len(other.stems))
	for term := range base.stems {
		numbers[term] = int32(term)
	}
	for _, s := range other.spellings[len(base.spellings):] {
		term, known := v.byWord.get(s.text)
		if !known {
			term = v.add(s.text, other.stems[s.term])
		}
		numbers[s.term] = term
	}
	return numbers
}
