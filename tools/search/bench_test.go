package search

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
)

// prose draws made-up words with the skewed frequencies of a language.
type prose struct {
	words []string
	zipf  *rand.Zipf
}

func newProse() prose {
	random := rand.New(rand.NewPCG(1, 2))
	words := make([]string, 50_000)
	for i := range words {
		for range 2 + random.IntN(3) {
			words[i] += string("bcdfgklmnprstvz"[random.IntN(15)]) + string("aeiou"[random.IntN(5)])
		}
		words[i] += [...]string{"", "", "s", "ting", "ned"}[random.IntN(5)]
	}
	return prose{words, rand.NewZipf(random, 1.1, 8, uint64(len(words)-1))}
}

func (p prose) text(words int) string {
	var text strings.Builder
	for range words {
		text.WriteString(p.words[p.zipf.Uint64()] + " ")
	}
	return text.String()
}

func (p prose) library(cards, bodyWords int) []*Document {
	docs := make([]*Document, cards)
	for i := range docs {
		docs[i] = &Document{ID: fmt.Sprint("card-", i), Title: p.text(4), About: []string{p.text(20)}}
		for left := bodyWords; left > 0; left -= 75 {
			docs[i].Passages = append(docs[i].Passages, Passage{Trail: []string{p.text(2)}, Text: p.text(min(left, 75))})
		}
	}
	return docs
}

var benchLibraries = []struct{ cards, bodyWords int }{{20, 500}, {600, 500}, {2_000, 0}, {20_000, 0}, {20_000, 300}}

func BenchmarkNew(b *testing.B) {
	for _, size := range benchLibraries {
		b.Run(fmt.Sprintf("cards=%d/body=%d", size.cards, size.bodyWords), func(b *testing.B) {
			docs := newProse().library(size.cards, size.bodyWords)
			var ix *Index
			before := liveBytes()
			for b.Loop() {
				ix = build(docs, nil)
			}
			b.ReportMetric((liveBytes()-before)/1e6, "MB-held")
			runtime.KeepAlive(ix)
			runtime.KeepAlive(docs)
		})
	}
}

func BenchmarkOneEdit(b *testing.B) {
	docs := newProse().library(10_000, 600)
	ix := build(docs, nil)
	for b.Loop() {
		docs[0] = note("edited", "Edited", "A new line.")
		ix = build(docs, ix)
	}
}

func liveBytes() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

func BenchmarkSearch(b *testing.B) {
	for _, size := range benchLibraries {
		p := newProse()
		ix := build(p.library(size.cards, size.bodyWords), nil)
		for _, query := range []struct{ words, also int }{{6, 0}, {6, 5}, {60, 0}, {600, 5}} {
			b.Run(fmt.Sprintf("cards=%d/body=%d/query=%d/also=%d", size.cards, size.bodyWords, query.words, query.also), func(b *testing.B) {
				queries := make([][]string, 500)
				for i := range queries {
					queries[i] = []string{p.text(query.words)}
					for range query.also {
						queries[i] = append(queries[i], p.text(4))
					}
				}
				var took []time.Duration
				for b.Loop() {
					start := time.Now()
					wordings := queries[len(took)%len(queries)]
					ix.Search(wordings[0], Options{Limit: 5, Also: wordings[1:]})
					took = append(took, time.Since(start))
				}
				slices.Sort(took)
				b.ReportMetric(float64(took[len(took)*95/100]), "p95-ns")
			})
		}
	}
}

func BenchmarkNormalize(b *testing.B) {
	for b.Loop() {
		Normalize("How do I retry failed background jobs with backoff?")
	}
}
