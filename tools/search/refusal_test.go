package search

import (
	"fmt"
	"slices"
	"testing"
)

func (f fixture) refusesAtLeast(share float64, queries []string) {
	f.t.Helper()
	var answered []string
	for _, query := range queries {
		if _, covered := f.ids(query); covered {
			answered = append(answered, query)
		}
	}
	if float64(len(queries)-len(answered)) < share*float64(len(queries)) {
		f.t.Errorf("%d cards answered %d of %d: %q", len(f.docs), len(answered), len(queries), answered)
	}
}

func TestUnrelatedQueriesAreRefused(t *testing.T) {
	cards, unrelated := serviceCards(t), serviceQueries(t)["unrelated"]
	for _, docs := range [][]*Document{nil, cards[:1], cards[:3], cards, repositoryNotes()} {
		index(t, docs...).refusesAtLeast(0.8, unrelated)
	}
}

func TestMissingCardsAreMostlyNoticed(t *testing.T) {
	index(t, serviceCards(t)...).refusesAtLeast(0.8, serviceQueries(t)["missing"])
}

func TestRefusalStillListsTheClosestCards(t *testing.T) {
	f := index(t, serviceCards(t)...)
	if ids, covered := f.ids("an empty fridge"); covered || len(ids) == 0 || ids[0] != "rate-limiting" {
		t.Errorf("got %v, covered %t", ids, covered)
	}
	f.refuses("", "  ", "how do I", "?!")
}

func TestWordThatTheLibraryLacksIsNeverAConfidentAnswer(t *testing.T) {
	f := index(t, append(newProse().library(50, 500), note("torch", "Using PyTorch", "Configure PyTorch for each Python interpreter."))...)
	f.refuses("configure the PyCharm interpreter", "PyCharm")
	got := f.Search("pytroch interpreter", Options{Limit: 1})
	if got.Verdict != Unsure || !slices.Equal(got.Evidence.Missing, []MissingWord{{"pytroch", "pytorch"}}) {
		t.Errorf("%+v", got)
	}
	for _, name := range []string{"configure_python_interpreter", "configurePythonInterpreter"} {
		if got := f.Search(name, Options{Limit: 1}); got.Verdict != Unsure || !slices.Equal(got.Evidence.Missing, []MissingWord{{Written: name}}) {
			t.Errorf("%+v", got)
		}
	}
	if got := f.Search("pytorch interpreter", Options{Limit: 1, Also: []string{"tensorflow runtime", "conda kernel"}}); got.Verdict != Answered {
		t.Errorf("rewordings spoilt an exact query: %+v", got)
	}
}

func TestASynonymFindsAPageButIsNoConfidentAnswer(t *testing.T) {
	f := index(t, append(newProse().library(50, 500), note("sign-in", "OAuth callback", "Register the OAuth callback with the provider."))...)
	f.answers("sign-in", "register the saml callback with the provider")
	if got := f.Search("register the saml callback with the provider", Options{Limit: 1}); got.Verdict != Unsure || !slices.Equal(got.Evidence.Missing, []MissingWord{{Written: "saml"}}) {
		t.Errorf("%+v", got)
	}
}

func TestAPassageWithAllTheWordsIsNeverRefused(t *testing.T) {
	words := newProse()
	docs := append(words.library(50, 500), note("aside", "Workspaces", words.text(60)+"Give the branch our naming convention."))
	docs = append(docs, note("log", "Branch naming", "Fixed the naming of a branch.\n"+words.text(40)))
	f := index(t, docs...)
	if got := f.Search("branch naming convention", Options{Limit: 5}); !got.Evidence.Complete || f.docs[got.Hits[0].Doc].ID == "aside" {
		t.Errorf("%+v", got)
	}
}

func TestTinyLibrariesAnswer(t *testing.T) {
	cards := serviceCards(t)
	for _, size := range []int{1, 3} {
		f := index(t, cards[:size]...)
		f.answers("rate-limiting", "rate limiting", "throttle", "throttle api requests", "how do I add rate limiting to my server")
		f.refuses("password hashing", "css grid")
	}
	index(t, cards[:3]...).answers("job-queue", "background jobs", "run slow work in the background")
}

func TestManyEquallyGoodCardsAreAnAnswer(t *testing.T) {
	for _, size := range []int{2, 12, 600} {
		var docs []*Document
		for i := range size {
			docs = append(docs, note(fmt.Sprint("service-", i), fmt.Sprint("Deploying service ", i), "Roll out one zone at a time.\nWatch the error budget."))
		}
		f := index(t, docs...)
		f.answers("service-0", "deploy a service", "how do we roll out to a zone", "error budget")
		f.answers("service-1", "deploy service 1")
		f.answers("service-1", "Deploynig service 1")
		f.refuses("budget for a kitchen renovation")
	}
}
