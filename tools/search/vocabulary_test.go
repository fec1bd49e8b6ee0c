package search

import (
	"reflect"
	"runtime"
	"testing"
)

func TestWorkersBuildTheIndexThatOneDoes(t *testing.T) {
	words := newProse()
	docs := words.library(200, 300)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	alone := build(docs, nil)
	runtime.GOMAXPROCS(maxWorkers)
	shared := build(docs, nil)
	for range 200 {
		query := words.text(4)
		want, got := alone.Search(query, Options{Limit: 5}), shared.Search(query, Options{Limit: 5})
		if !reflect.DeepEqual(got, want) {
			t.Fatalf("%q: got %+v, want %+v", query, got, want)
		}
	}
}
