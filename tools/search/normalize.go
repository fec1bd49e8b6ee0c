package search

import (
	"slices"
	"strings"

	"github.com/blevesearch/snowballstem"

	"github.com/patternd/patternd/tools/text"
)

// Normalize returns a key that is equal for queries that differ only in case, accents, word order, inflection,
// punctuation and stop words. A query of nothing but stop words, or of nothing but symbols, keeps them.
func Normalize(query string) string {
	query = clip(query)
	var (
		env          snowballstem.Env
		space        [128]byte
		stems, stops = make([]string, 0, 16), make([]string, 0, 16)
	)
	lexicon := loadLexicon()
	for word := range strings.SplitSeq(string(appendName(space[:0], query)), " ") {
		switch term, listed := lexicon.byWord.get(word); {
		case !listed:
			stems = append(stems, stem(&env, word))
		case term == noTerm:
			stops = append(stops, word)
		default:
			stems = append(stems, lexicon.stems[term])
		}
	}
	if len(stems) == 0 {
		stems = stops
	}
	slices.Sort(stems)
	return strings.Join(slices.Compact(stems), " ")
}

// clip keeps the part of a query that is read.
func clip(query string) string {
	return strings.TrimSpace(text.Prefix(query, maxQueryBytes))
}

// appendName appends the folded words of text with one space between them: the form in which a query is compared
// with ids and titles. Text with no words stands for itself.
func appendName(dst []byte, text string) []byte {
	start := len(dst)
	for word, rest, _ := nextWord(text); word != ""; word, rest, _ = nextWord(rest) {
		dst = append(appendFolded(dst, word), ' ')
	}
	if len(dst) == start {
		return append(dst, text...)
	}
	return dst[:len(dst)-1]
}
