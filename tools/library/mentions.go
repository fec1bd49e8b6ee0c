package library

import (
	"slices"
	"strings"
	"sync"

	"github.com/patternd/patternd/tools/glob"
	"github.com/patternd/patternd/tools/library/mention"
	"github.com/patternd/patternd/tools/library/tree"
	"github.com/patternd/patternd/tools/outline"
	"github.com/patternd/patternd/tools/parallel"
)

// maxExampleBytes bounds the files that are served only because a card mentions them.
const maxExampleBytes = 24 << 20

// quotedText is the quotes of a card, and what they were read from.
type quotedText struct {
	body   string
	line   int
	quotes []mention.Quote
}

// resolveMentions finds what each card's back-quoted paths and identifiers name,
// and puts those files on the allowlist.
func (l *loader) resolveMentions() {
	pages := make([]mention.Page, len(l.lib.Cards))
	parallel.Each(len(pages), func(i int) { pages[i] = l.pageOf(l.lib.Cards[i]) })
	for i, card := range l.lib.Cards {
		l.quoted[card.ID] = quotedText{card.Body, card.BodyLine, pages[i].Quotes}
	}
	if !slices.ContainsFunc(pages, func(page mention.Page) bool { return len(page.Quotes) > 0 }) {
		return
	}
	repository := mention.Survey(l.tree)
	if l.settings.servesCode(l.Public || l.Packing) {
		l.programs = repository.Index(pages, l.before.programs, l.settings.isExample, l.exampleAdmitter())
	}
	defer l.prepareAside()()
	// The cards come best claim first, so rules get their examples before pages do.
	for i, card := range l.lib.Cards {
		mentions := repository.Resolve(pages[i])
		if !card.Imported || card.IsHistory() {
			mentions = slices.DeleteFunc(mentions, func(m mention.Mention) bool { return m.Gone })
		}
		if len(mentions) > 0 || len(card.Mentions) > 0 {
			linked := *card
			linked.Mentions = mentions
			l.lib.Cards[i] = &linked
		}
	}
}

// prepareAside outlines the files that the cards are searched by, while the
// tree, which takes one user at a time, keeps only one core busy.
func (l *loader) prepareAside() (wait func()) {
	var files []func() *File
	for _, card := range l.lib.Cards {
		for _, ref := range card.Docs {
			if file := l.served[ref.Path]; file != nil && card.isAbout(ref) && file != l.before.served[ref.Path] {
				files = append(files, file.load)
			}
		}
	}
	var done sync.WaitGroup
	done.Go(func() {
		for _, load := range files {
			load().Outline()
		}
	})
	return done.Wait
}

func (l *loader) exampleAdmitter() func(name string) bool {
	left := maxExampleBytes
	return func(name string) bool {
		if l.served[name] != nil {
			return true
		}
		// A document that is no card was left out on purpose.
		if left < 0 || outline.IsDocument(name) || l.tree.Size() > tree.MaxBytes-2*tree.MaxFileBytes {
			return false
		}
		file := l.open(name)
		if file.err == nil {
			l.serve(name, file)
			left -= file.text.Len()
		}
		return file.err == nil
	}
}

func (l *loader) pageOf(card *Card) mention.Page {
	page := mention.Page{Source: card.Source, Scope: card.scope(), ForAgents: len(card.Origins) > 0}
	if earlier, known := l.before.quoted[card.ID]; known && card.Imported && earlier.body == card.Body && earlier.line == card.BodyLine {
		page.Quotes = earlier.quotes
		return page
	}
	if !card.Imported {
		fields := outline.Parse("fields.md", strings.Join(slices.Concat([]string{card.Summary, card.WhenToUse}, card.Invariants, card.EmulationNotes), "\n\n"))
		page.Quotes = mention.Unplaced(mention.Quotes(fields, fields.Blocks))
	}
	if card.Body != "" {
		body := l.lib.Documents(card)[0]
		page.Quotes = slices.Concat(page.Quotes, mention.Quotes(body.File.Outline(), body.File.Outline().Within(body.Range)))
	}
	return page
}

// scope is the folder that a card is about, where its paths start.
func (c *Card) scope() string {
	if len(c.AppliesTo) > 0 && !strings.HasPrefix(c.AppliesTo[0], "!") {
		if g, ok := glob.Parse(c.AppliesTo[0]); ok {
			return g.Base
		}
	}
	return "."
}

// StalePaths lists the paths that imported pages name and that no longer exist.
func (l *Library) StalePaths() (stale []StalePath) {
	for _, card := range l.Cards {
		for _, m := range card.Mentions {
			if m.Gone {
				stale = append(stale, StalePath{card, m.Line, m.Text})
			}
		}
	}
	return stale
}

// A StalePath is a line of a card's file that names a path which is gone.
type StalePath struct {
	Card *Card
	Line int
	Path string // as it is written
}

func (s StalePath) String() string {
	return Problem{s.Card.Source, s.Line, s.Path + " is stale: it does not exist"}.String()
}
