package library

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/patternd/patternd/tools/library/reason"
	"github.com/patternd/patternd/tools/library/tree"
	"github.com/patternd/patternd/tools/rules"
)

// Strictness is how much of a library is verified.
type Strictness int

const (
	// Serving verifies all that an answer depends on, and serves what is sound.
	Serving Strictness = iota
	// Checking also replays fixtures, and fails on any problem.
	Checking
	// BuiltIn skips anchors. Finding them means parsing every named file, and
	// embedded files cannot drift after the build that checked them.
	BuiltIn
	// Quick reads only the rules, the curated cards and the imported cards that
	// apply to paths. It verifies no ref, lists no skipped file, and reports only what concerns rules.
	Quick
)

// The limits of a library. docs/limits.md states them.
const (
	MaxRegistryBytes = 64 << 20 // a registry, or a pack's manifest
	maxValues        = 100_000  // JSON values in one card or rules file
	MaxCards         = 100_000
)

const (
	registryFile = "patterns.registry.json"
	rulesFile    = "snippet-rules.json"
)

var (
	cardFolders = []string{"patterns", "docs/patterns"}
	ruleFolders = []string{".", "mcp"} // and wherever the cards are
)

// Options says how to load a tree.
type Options struct {
	Strictness Strictness
	Importer   Importer // if nil, nothing is imported
	Registry   string   // if set, the one file to read cards from
	// Public keeps a reload from starting to import because patternd.yaml has gone.
	Public bool
	// Packing is set for a pack. That may travel, so like a public library it holds code as examples only if patternd.yaml says so.
	Packing bool
	// Previous is the library that this one replaces, or nil. It lends what has
	// not changed, and the last good text of what is broken.
	Previous *Library
}

// loader builds one Library. It reports a problem and goes on, so that one run finds them all.
type loader struct {
	Options
	memory          // of this load
	before  *memory // of the previous one; never nil
	tree    *tree.Tree
	treeUse sync.Mutex // held by the importers, which run side by side
	lib     *Library

	problems, ruleProblems Problems
	notices, ruleNotices   Problems

	cardPlaces  map[string]cardPlace // by id
	cardsLost   bool                 // a card could not be read
	cardFiles   map[string]string    // by resolved path: the name that a file was read as a card under
	unknownKeys map[[2]string]bool   // each file and key that has been reported
	fixtures    []placed[rules.Fixture]
}

type placed[T any] struct {
	value T
	at    place
}

// Load reads the library in a tree. A problem with one card or rule is in the
// library's Problems and costs nothing else. The error is a Report if a check
// has found any, or if they leave nothing that can be served.
func Load(t *tree.Tree, options Options) (*Library, error) {
	l := newLoader(t, options)
	if err := t.Readable(); err != nil {
		return nil, fmt.Errorf("the folder cannot be read: %w", err)
	}
	settled := l.readSettings()
	hasRegistry, besideCards := l.Registry != "", []string{path.Dir(l.Registry)}
	if hasRegistry {
		l.readRegistry(l.Registry)
	} else {
		hasRegistry, besideCards = l.readCurated(), cardFolders
	}
	l.readRuleFiles(slices.Concat(ruleFolders, besideCards))
	// Without its exclusions nothing may be imported, but the cards can still be checked.
	if settled && l.Importer != nil {
		if err := l.importAll(hasRegistry); err != nil {
			return nil, err
		}
	}
	l.checkDependencies()
	l.compileRules()
	if l.Strictness == Serving || l.Strictness == Checking {
		l.checkSettings()
		l.resolveMentions()
	}
	if l.Strictness == Checking {
		l.checkGlobs()
	}
	l.findAbsentFolders()
	if l.tree.Full() {
		return nil, tree.ErrFull
	}
	if l.Strictness == Quick && settled {
		l.problems, l.notices = l.ruleProblems, l.ruleNotices
	}
	unserved := len(l.lib.Cards) == 0 && l.lib.Rules.Len() == 0 && l.Previous == nil
	if len(l.problems) > 0 && (l.Strictness == Checking || !settled || unserved) {
		return nil, Report{l.problems.sorted(), l.notices.sorted()}
	}
	return l.finish(), nil
}

func (l *loader) finish() *Library {
	lib, remembered := l.lib, l.memory
	lib.Problems, lib.Notices, lib.memory = l.problems.sorted(), l.notices.sorted(), &remembered
	slices.SortStableFunc(lib.Skipped, func(a, b Skip) int { return strings.Compare(a.Path, b.Path) })
	lib.Skipped = slices.CompactFunc(lib.Skipped, func(a, b Skip) bool { return a.Path == b.Path })
	lib.Digest = l.digest()
	lib.Version = cmp.Or(lib.Version, lib.Digest[:versionDigits])
	l.reuseCards()
	lib.index()
	return lib
}

// versionDigits is how much of the digest stands in for a version that is not declared.
const versionDigits = 12

func newLoader(t *tree.Tree, options Options) *loader {
	before := &memory{}
	if options.Previous != nil {
		before = options.Previous.memory
	}
	return &loader{
		Options: options, tree: t, memory: before.next(), before: before,
		lib:        &Library{files: make(map[string]func() *File, len(before.served)), Withheld: map[string]reason.Reason{}},
		cardPlaces: map[string]cardPlace{}, cardFiles: map[string]string{}, unknownKeys: map[[2]string]bool{},
	}
}

// readCurated reads the registries and the Markdown cards, and reports whether there is a registry.
func (l *loader) readCurated() (hasRegistry bool) {
	atRoot, inMCP := l.readRegistry(registryFile), l.readRegistry("mcp/"+registryFile)
	l.readMarkdownCards()
	return atRoot || inMCP
}

// readOwn reads one of patternd's own files. found is false if there is none.
func (l *loader) readOwn(name string, limit int64) (text string, found, ok bool) {
	text, err := l.tree.Read(name, limit)
	if err != nil && !l.tree.HasFolder(path.Dir(name)) || errors.Is(err, fs.ErrNotExist) {
		return "", false, false
	}
	if err != nil {
		l.problems.add(place{file: name}, "cannot be read: %v", err)
	}
	return text, true, err == nil
}

// flaw reports something that fails a check, and that a server only notes.
func (l *loader) flaw(at place, format string, args ...any) {
	if l.Strictness == Checking {
		l.problems.add(at, format, args...)
	} else {
		l.notices.add(at, format, args...)
	}
}

func (l *loader) skip(name string, why error) {
	l.lib.Skipped = append(l.lib.Skipped, Skip{name, reason.Of(why)})
}

// admit puts a file on the excerpt allowlist, or says why it cannot be there.
func (l *loader) admit(name string) error {
	file := l.open(name)
	switch {
	case file.err == nil && l.served[name] == nil:
		l.serve(name, file)
	case file.err != nil && !errors.Is(file.err, fs.ErrNotExist) && !errors.Is(file.err, tree.ErrIsFolder):
		l.lib.Withheld[name] = reason.Of(file.err)
	}
	return file.err
}

func (l *loader) serve(name string, file *entry) { l.served[name], l.lib.files[name] = file, file.load }

// digest covers every text that was read, and what became of each name.
func (l *loader) digest() string {
	hash := sha256.New()
	hash.Write(l.tree.Digest())
	for _, name := range slices.Sorted(maps.Keys(l.lib.files)) {
		resolved, _, _ := l.tree.Resolve(name)
		hash.Write([]byte("\x00" + name + "\x00" + resolved))
	}
	fmt.Fprint(hash, l.lib.Withheld, l.lib.Problems, l.lib.Absent, len(l.lib.Cards))
	return hex.EncodeToString(hash.Sum(nil))
}

// Restore completes a library that was stored as loaded, in the file named from.
// It repeats the checks that the tools rely on, since that file may have been edited.
func Restore(stored Library, list []rules.Rule, texts map[string]string, from string) (*Library, error) {
	l, at := newLoader(nil, Options{Strictness: Serving}), place{file: from}
	stored.files, stored.memory, l.lib = l.lib.files, &l.memory, &stored
	for name, content := range texts {
		l.serve(name, newEntry(name, tree.NewText(name, content), nil))
	}
	for _, card := range stored.Cards {
		if card == nil || !IsKebab(card.ID) || l.cardPlaces[card.ID].id == at {
			return nil, Problems{{File: from, Message: "a card's id is missing or repeated"}}
		}
		l.cardPlaces[card.ID] = cardPlace{id: at, dependsOn: at}
	}
	for _, rule := range list {
		l.rules = append(l.rules, placed[rules.Rule]{rule, at})
	}
	l.checkDependencies()
	l.compileRules()
	if err := l.problems.Err(); err != nil {
		return nil, err
	}
	stored.index()
	return &stored, nil
}
