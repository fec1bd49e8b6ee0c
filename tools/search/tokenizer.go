package search

import (
	"hash/crc32"
	"hash/maphash"
	"math/bits"

	"github.com/blevesearch/snowballstem"
)

// A tokenizer turns text into terms. Most of a text is words that came before, so it remembers what each stretch
// between gaps has given, and only a new one is cut up, folded and looked up.
type tokenizer struct {
	vocabulary vocabulary // its own, since taking turns at a shared one costs more than merging
	slots      []slot

	terms    []hashedTerm
	pieces   []piece
	spelling []byte
	env      snowballstem.Env
}

// A slot holds the terms of the last text whose hash led to it, in half a cache line.
type slot struct {
	key   uint64 // the hash, with the count of terms in its low bits
	terms [3]hashedTerm
}

type hashedTerm struct {
	term int32
	hash uint32 // unlike the number, the same in every run
}

// newTokenizer suits a text of about so many different words.
func newTokenizer(base *vocabulary, words int) tokenizer {
	const mostSlots = 1 << 14
	return tokenizer{vocabulary: base.clone(words), slots: make([]slot, min(1<<bits.Len(uint(words)), mostSlots))}
}

// termsOf returns the terms of text but for stop words. The result is valid until the next call.
func (t *tokenizer) termsOf(text string) []hashedTerm {
	t.terms = t.terms[:0]
	for end := 0; end < len(text); end++ {
		for end < len(text) && isGap[text[end]] {
			end++
		}
		start := end
		for end < len(text) && !isGap[text[end]] {
			end++
		}
		if hash := maphash.String(seed, text[start:end]); !t.recall(hash) {
			first := len(t.terms)
			t.addTokens(text[start:end])
			t.remember(hash, t.terms[first:])
		}
	}
	return t.terms
}

func (t *tokenizer) addTokens(text string) {
	for token, rest := nextToken(text); token != ""; token, rest = nextToken(rest) {
		t.pieces = appendPieces(t.pieces[:0], token)
		for _, p := range t.pieces {
			// A piece has a slot apart from a stretch of the same text, which may give other terms: 1.2.3 gives 1.2 too.
			if p.text == text {
				t.addPiece(p.text)
			} else if hash := ^maphash.String(seed, p.text); !t.recall(hash) {
				first := len(t.terms)
				t.addPiece(p.text)
				t.remember(hash, t.terms[first:])
			}
		}
	}
}

func (t *tokenizer) addPiece(text string) {
	t.spelling = appendSpelling(t.spelling[:0], text)
	if term := t.vocabulary.enter(t.spelling, &t.env); term != noTerm {
		t.terms = append(t.terms, hashedTerm{term, crc32.ChecksumIEEE(t.spelling)})
	}
}

const countMask = 3

func (t *tokenizer) slotOf(hash uint64) *slot { return &t.slots[hash>>32&uint64(len(t.slots)-1)] }

// recall adds the terms of the text with a hash, if it is remembered.
func (t *tokenizer) recall(hash uint64) bool {
	s := t.slotOf(hash)
	if s.key^hash > countMask {
		return false
	}
	count := len(t.terms) + int(s.key&countMask)
	t.terms = append(t.terms, s.terms[0], s.terms[1], s.terms[2])[:count] // which spares a branch
	return true
}

func (t *tokenizer) remember(hash uint64, terms []hashedTerm) {
	if s := t.slotOf(hash); len(terms) <= len(s.terms) {
		s.key = hash&^countMask | uint64(copy(s.terms[:], terms))
	}
}

// isGap holds the bytes that neither are part of a word nor join or change one.
var isGap = func() (gaps [256]bool) {
	for c := range byte(0x80) {
		gaps[c] = !isASCIIWord(c) && !isConnector(c) && c != '\'' && c != '+' && c != '#'
	}
	return gaps
}()
