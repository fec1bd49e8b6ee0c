package library

import (
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/patternd/patternd/tools/library/mention"
	"github.com/patternd/patternd/tools/library/reason"
	"github.com/patternd/patternd/tools/library/tree"
	"github.com/patternd/patternd/tools/outline"
	"github.com/patternd/patternd/tools/rules"
	"github.com/patternd/patternd/tools/secrets"
)

// memory is what one load leaves for the next, so that a reload parses only
// what has changed and can keep the last good text of what is broken.
type memory struct {
	settings settings
	borrowed bool                 // settings is that of an earlier load, because the file is broken
	opened   map[string]*entry    // every file that was asked for
	served   map[string]*entry    // those on the allowlist
	imports  map[string]*imported // by file
	named    map[string][]string  // the candidates, by base name in lower case
	curated  map[string][]*Card   // by file
	rules    []placed[rules.Rule]

	quoted   map[string]quotedText // by card id
	programs mention.Programs
}

// next returns an empty memory with room for as much as m holds.
func (m *memory) next() memory {
	return memory{
		opened: sizedLike(m.opened), served: sizedLike(m.served), imports: sizedLike(m.imports),
		named: sizedLike(m.named), curated: sizedLike(m.curated), quoted: sizedLike(m.quoted),
	}
}

func sizedLike[V any](m map[string]V) map[string]V { return make(map[string]V, len(m)) }

// NeedsPrevious reports whether the library loaded only by the settings of Options.Previous.
func (l *Library) NeedsPrevious() bool { return l.memory.borrowed }

// entry is a file, or why it may not be served. It stays the same pointer while that does not change.
type entry struct {
	text     *tree.Text // not masked
	err      error
	load     func() *File
	isLoaded atomic.Bool
}

// newEntry puts off masking and splitting until a file is first asked for.
func newEntry(name string, text *tree.Text, err error) *entry {
	e := &entry{text: text, err: err}
	e.load = sync.OnceValue(func() *File {
		e.isLoaded.Store(true)
		return NewFile(name, secrets.Mask(text.String()))
	})
	return e
}

func (l *loader) open(name string) *entry {
	file := l.opened[name]
	if file == nil {
		text, err := l.tree.ReadServable(name)
		if file = l.before.opened[name]; file == nil || !file.text.Equal(text) || !sameError(file.err, err) {
			file = newEntry(name, text, err)
		}
		l.opened[name] = file
	}
	return file
}

// Compact compresses the files that may be served and that nobody has asked for, which are most of a repository's.
func (l *Library) Compact() {
	if l.combined != nil {
		for _, part := range l.combined.parts {
			if part.Library != nil {
				part.Compact()
			}
		}
		return
	}
	var unread []*tree.Text
	for _, file := range l.memory.served {
		if !file.isLoaded.Load() {
			unread = append(unread, file.text)
		}
	}
	tree.Compress(unread)
}

func sameError(a, b error) bool {
	return (a == nil) == (b == nil) && (a == nil || a.Error() == b.Error())
}

// reuseCards puts the previous library's card in the place of each that equals it.
func (l *loader) reuseCards() {
	if l.Previous == nil {
		return
	}
	for i, card := range l.lib.Cards {
		if earlier := l.Previous.byID[card.ID]; earlier == card || reflect.DeepEqual(earlier, card) {
			l.lib.Cards[i] = earlier
		}
	}
}

// keepLastGood stands in for a file that cannot be read, or for the one card
// of it that id names, with what was served from there before. The refs of a
// kept card follow the disk.
func (l *loader) keepLastGood(file, id string) {
	l.cardsLost = true
	if content, _ := l.tree.Read(file, MaxRegistryBytes); id == "" && len(l.problems) > 0 && strings.Contains(content, "rules") {
		l.ruleProblems = append(l.ruleProblems, l.problems[len(l.problems)-1]) // its rules may be lost with it
	}
	kept := false
	for _, card := range l.before.curated[file] {
		if _, taken := l.cardPlaces[card.ID]; taken || id != "" && card.ID != id {
			continue
		}
		at, outdated := place{file: file}, *card
		outdated.Outdated = true
		l.addCard(outdated.withRefs(func(key string, refs []Ref) []Ref {
			for i, ref := range refs {
				if ref.NamesFile() || ref.Kind == KindDir {
					l.verify(&refs[i], at, "card "+card.ID+": "+key)
				}
			}
			return refs
		}), cardPlace{at, at, at})
		kept = true
	}
	if text := l.before.served[file]; kept && text != nil {
		l.serve(file, text)
	} else if !kept && id == "" && outline.IsDocument(file) {
		l.skip(file, reason.New("broken_card", "it is a card with a problem; see 'patternd library check'"))
	}
	l.keepRules(func(rule placed[rules.Rule]) bool { return rule.at.file == file && (id == "" || rule.value.Card == id) })
}

// keepRules takes over the previous rules that are wanted, unless their ids are in use.
func (l *loader) keepRules(wanted func(placed[rules.Rule]) bool) {
	for _, rule := range l.before.rules {
		if wanted(rule) && !slices.ContainsFunc(l.rules, func(have placed[rules.Rule]) bool { return have.value.ID == rule.value.ID }) {
			l.rules = append(l.rules, rule)
		}
	}
}
