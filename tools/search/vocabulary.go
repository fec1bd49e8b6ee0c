package search

import (
	"maps"
	"slices"
	"sync"

	"github.com/blevesearch/snowballstem"
)

// noTerm stands for a stop word.
const noTerm = -1

// A vocabulary numbers terms. A term keeps its number from one index to the next, so that analyses can be reused.
type vocabulary struct {
	words map[string]int32 // by spelling, so that a word is stemmed once
	terms map[string]int32 // by stem
	stems []string         // by term
}

// clone leaves room for more words.
func (v *vocabulary) clone(more int) vocabulary {
	if more < len(v.words) {
		return vocabulary{maps.Clone(v.words), maps.Clone(v.terms), slices.Clone(v.stems)}
	}
	c := vocabulary{make(map[string]int32, more), make(map[string]int32, more), append(make([]string, 0, more), v.stems...)}
	maps.Copy(c.words, v.words)
	maps.Copy(c.terms, v.terms)
	return c
}

func (v *vocabulary) add(word, stem string) int32 {
	term, known := v.terms[stem]
	if !known {
		term = int32(len(v.stems))
		v.terms[stem], v.stems = term, append(v.stems, stem)
	}
	v.words[word] = term
	return term
}

// A sharedVocabulary is one that several workers add to.
type sharedVocabulary struct {
	mu sync.Mutex
	vocabulary
}

func (v *sharedVocabulary) termOf(spelling []byte, env *snowballstem.Env) int32 {
	v.mu.Lock()
	term, known := v.words[string(spelling)]
	v.mu.Unlock()
	if known {
		return term
	}
	word := string(spelling)
	stemmed := stem(env, word) // which is slow, so others go on meanwhile
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.add(word, stemmed)
}
