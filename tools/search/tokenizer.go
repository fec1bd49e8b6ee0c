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
	vocabulary *sharedVocabulary
	slots      []slot
	remembered []hashedTerm

	terms    []hashedTerm
	pieces   []piece
	spelling []byte
	env      snowballstem.Env
}

// A slot holds the last text whose hash led to it, as a range of remembered.
type slot struct {
	hash       uint64
	start, end uint32
}

type hashedTerm struct {
	term int32
	hash uint32 // unlike the number, the same in every run
}

var seed = maphash.MakeSeed()

// newTokenizer suits a text of about so many different words.
func newTokenizer(v *sharedVocabulary, words int) tokenizer {
	const mostSlots = 1 << 16
	slots := min(1<<bits.Len(uint(words)), mostSlots)
	return tokenizer{vocabulary: v, slots: make([]slot, slots), remembered: make([]hashedTerm, 0, 4*slots)}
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
			hash := maphash.String(seed, p.text)
			if p.parts > 0 { // as a stretch of text, it stands for its parts too
				hash = ^hash
			}
			if t.recall(hash) {
				continue
			}
			first := len(t.terms)
			t.spelling = appendSpelling(t.spelling[:0], p.text)
			if term := t.vocabulary.termOf(t.spelling, &t.env); term != noTerm {
				t.terms = append(t.terms, hashedTerm{term, crc32.ChecksumIEEE(t.spelling)})
			}
			t.remember(hash, t.terms[first:])
		}
	}
}

// recall adds the terms of the text with a hash, if it is remembered.
func (t *tokenizer) recall(hash uint64) bool {
	s := &t.slots[hash&uint64(len(t.slots)-1)]
	if s.hash != hash {
		return false
	}
	for _, term := range t.remembered[s.start:s.end] { // one, mostly, which is too few to be worth a copy
		t.terms = append(t.terms, term)
	}
	return true
}

func (t *tokenizer) remember(hash uint64, terms []hashedTerm) {
	const most = 16 // a longer text seldom comes again
	if len(terms) > most {
		return
	}
	if len(t.remembered)+len(terms) > cap(t.remembered) {
		clear(t.slots)
		t.remembered = t.remembered[:0]
	}
	start := len(t.remembered)
	t.remembered = append(t.remembered, terms...)
	t.slots[hash&uint64(len(t.slots)-1)] = slot{hash, uint32(start), uint32(len(t.remembered))}
}

// isGap holds the bytes that neither are part of a word nor join or change one.
var isGap = func() (gaps [256]bool) {
	for c := range byte(0x80) {
		gaps[c] = !isASCIIWord(c) && !isConnector(c) && c != '\'' && c != '+' && c != '#'
	}
	return gaps
}()
