package search

import (
	"hash/crc32"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// termsAfresh is termsOf without its memory, and without its cutting at gaps.
func termsAfresh(t *tokenizer, text string) (terms []hashedTerm) {
	for token, rest := nextToken(text); token != ""; token, rest = nextToken(rest) {
		for _, p := range appendPieces(nil, token) {
			spelling := appendSpelling(nil, p.text)
			if term := t.vocabulary.enter(spelling, &t.env); term != noTerm {
				terms = append(terms, hashedTerm{term, crc32.ChecksumIEEE(spelling)})
			}
		}
	}
	return terms
}

func TestATextHasTheSameTermsWhateverWasReadBefore(t *testing.T) {
	texts := []string{"10.0.0.1", "10.0.0", "1.2.3", "1.2.3.4", "\u0e31", "ก\u0e31น"}
	bits := strings.Split("a|the|Max|age|HTTP|c|v|s|1|2|.|.|_|-|'|’|+|++|#| | |,|\n|é|\u0301|\u200d|中|文|ｶ|ก|\u0e31|ключ|\xff", "|")
	random := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		var text strings.Builder
		for range random.IntN(9) {
			text.WriteString(bits[random.IntN(len(bits))])
		}
		texts = append(texts, text.String())
	}
	for _, words := range []int{0, 10_000} {
		reader := newTokenizer(&loadLexicon().vocabulary, words)
		for _, text := range texts {
			if got, want := reader.termsOf(text), termsAfresh(&reader, text); !slices.Equal(got, want) {
				t.Fatalf("with room for %d words, %q has the terms %v, want %v", words, text, got, want)
			}
		}
	}
}
