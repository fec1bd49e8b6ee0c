package search

import (
	"os"
	"slices"
	"strings"
	"testing"
)

func fixtureLines(t testing.TB, name string) []string {
	t.Helper()
	text, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return strings.Split(strings.TrimSpace(string(text)), "\n")[1:]
}

// serviceCards are twenty curated cards.
func serviceCards(t testing.TB) (docs []*Document) {
	for _, line := range fixtureLines(t, "cards.txt") {
		f := strings.Split(line, " | ")
		docs = append(docs, &Document{ID: f[0], Title: f[1], Path: f[0], About: f[2:], Curated: true})
	}
	return docs
}

// serviceQueries are listed under the id of their card, under "missing" or under "unrelated".
func serviceQueries(t testing.TB) map[string][]string {
	queries := map[string][]string{}
	for _, line := range fixtureLines(t, "queries.txt") {
		label, list, _ := strings.Cut(line, ": ")
		queries[label] = append(queries[label], strings.Split(list, " | ")...)
	}
	return queries
}

// note is a page of a repository, with a passage for each line. "Heading # text" puts one under a heading.
func note(id, title, body string) *Document {
	d := &Document{ID: id, Title: title}
	for line := range strings.Lines(body) {
		trail := strings.Split(line, " # ")
		d.Passages = append(d.Passages, Passage{Trail: trail[:len(trail)-1], Text: trail[len(trail)-1]})
	}
	return d
}

// superseded is the Path of a document that build ranks low.
const superseded = "superseded"

func build(docs []*Document, previous *Index) *Index {
	boosts := slices.Repeat([]float32{1}, len(docs))
	for i, d := range docs {
		if d.Path == superseded {
			boosts[i] = 0.3
		}
	}
	return New(docs, boosts, previous)
}

func repositoryNotes() []*Document {
	replaced := note("adr-3", "Queue background work in RabbitMQ", "Background work needs a queue.\nWe queue background work in RabbitMQ.")
	replaced.Path = superseded
	return []*Document{
		replaced,
		note("adr-7", "Queue background work in MySQL", "The broker lost messages.\nWe write each job with the change that caused it."),
		note("schema", "Schema migrations are reversible", "Write the down step first."),
		note("changelog", "Changelog", "Draft the notes when cutting a new version.\nGroup them by what a customer notices."),
		note("money", "Money", "Keep amounts as whole cents.\nRound half to even, once, on the invoice total."),
		note("languages", "Native code", "Write bindings in C++ and nothing else."),
		note("desktop", "Desktop client", "The client is C# on WinUI, talking over a WebSocket."),
		note("seo", "Marketing pages", "Check SEO before a page goes live.\nCall renderStaticPage and wait for the login banner."),
	}
}

// A fixture is an index that answers in ids.
type fixture struct {
	*Index
	t    *testing.T
	docs []*Document
}

func index(t *testing.T, docs ...*Document) fixture { return fixture{build(docs, nil), t, docs} }

func (f fixture) ids(query string) (ids []string, covered bool) {
	results := f.Search(query, Options{Limit: 5})
	for _, hit := range results.Hits {
		ids = append(ids, f.docs[hit.Doc].ID)
	}
	return ids, results.Verdict != Refused
}

func (f fixture) answers(id string, queries ...string) {
	f.t.Helper()
	for _, query := range queries {
		if ids, covered := f.ids(query); !covered || ids[0] != id {
			f.t.Errorf("%q: got %v, covered %t; want %s", query, ids, covered, id)
		}
	}
}

func (f fixture) refuses(queries ...string) {
	f.t.Helper()
	for _, query := range queries {
		if ids, covered := f.ids(query); covered {
			f.t.Errorf("%q: answered with %v; want a refusal", query, ids)
		}
	}
}

// lists wants the card first, whether or not the query is refused.
func (f fixture) lists(id string, queries ...string) {
	f.t.Helper()
	for _, query := range queries {
		if ids, _ := f.ids(query); len(ids) == 0 || ids[0] != id {
			f.t.Errorf("%q: got %v; want %s first", query, ids, id)
		}
	}
}
