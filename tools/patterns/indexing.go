package patterns

import (
	"path"
	"slices"
	"strings"

	"github.com/patternd/patternd/tools"
	"github.com/patternd/patternd/tools/library"
	"github.com/patternd/patternd/tools/parallel"
	"github.com/patternd/patternd/tools/search"
	"github.com/patternd/patternd/tools/text"
)

// cardText is a card as search reads and shows it. It is kept for as long as the card and its files are.
type cardText struct {
	search.Document
	Card     *library.Card
	parts    []library.Part
	passages []passage // parallel to Passages
	// described is false if the summary is only the start of the body.
	described bool
	summary   lazy[tools.Piece]
}

// indexCards gives each entry its text and indexes them all, reusing what previous has, which may be nil.
func (s *snapshot) indexCards(previous *snapshot) {
	known := map[*library.Card]*cardText{}
	var index *search.Index
	if previous != nil {
		index = previous.index
		for i := range previous.entries {
			known[previous.Cards[i]] = previous.entries[i].text
		}
	}
	docs := make([]*search.Document, len(s.Cards))
	parallel.Each(len(s.Cards), func(i int) {
		e, parts := &s.entries[i], s.Documents(s.Cards[i])
		if e.text = known[e.Card]; e.text == nil || !slices.Equal(e.text.parts, parts) {
			e.text = newCardText(e.Card, parts)
		}
		docs[i] = &e.text.Document
	})
	s.index = search.New(docs, boosts(s.Cards), index)
}

func newCardText(card *library.Card, parts []library.Part) *cardText {
	e := &cardText{Card: card, parts: parts, described: !card.Imported || len(parts) == 0 || parts[0].File.Outline().Fields.Text("description") != ""}
	if card.Unlisted { // with no text, nothing finds it
		return e
	}
	e.Document = search.Document{
		ID: card.ID, Title: card.Title, Path: card.ID + " " + card.Category, Curated: !card.Imported,
		About: slices.Concat([]string{card.WhenToUse}, card.Keywords, card.Capabilities, card.Examples),
	}
	if e.described {
		e.About = append(e.About, card.Summary)
	}
	if card.Imported {
		e.Path = strings.TrimSuffix(card.Source, path.Ext(card.Source))
	}
	e.addList("Invariants", card.Invariants)
	e.addList("Emulation notes", card.EmulationNotes)
	for _, part := range parts {
		e.addPassages(part)
	}
	return e
}

// addList makes passages of a field that is a list.
func (e *cardText) addList(heading string, items []string) {
	for i, item := range items {
		item = "- " + text.Clip(item, 2*passageBytes)
		if last := len(e.Passages) - 1; i > 0 && len(e.Passages[last].Text)+len(item) < passageBytes {
			e.Passages[last].Text += "\n" + item
			continue
		}
		e.Passages, e.passages = append(e.Passages, search.Passage{Trail: []string{heading}, Text: item}), append(e.passages, passage{})
	}
}
