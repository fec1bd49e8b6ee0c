package library

import (
	"cmp"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/patternd/patternd/tools/library/tree"
	"github.com/patternd/patternd/tools/outline"
	"github.com/patternd/patternd/tools/parallel"
	"github.com/patternd/patternd/tools/secrets"
	"github.com/patternd/patternd/tools/text"
)

// A markdownFile is a file in a card folder, parsed as far as is possible side by side with others.
type markdownFile struct {
	name string
	*entry
	outline.Parts
	wasCard bool // in the previous load
	isCard  bool // sound or not, and so no page or skill that lives among cards

	front      yamlDocument // of a card
	maskedBody string
}

func (f *markdownFile) parse() {
	f.Parts = outline.Split(f.text.String())
	if f.isCard = f.wasCard || f.Fields().Count(ownKeys...) > 0 && path.Base(f.name) != "SKILL.md"; f.isCard {
		f.front, f.maskedBody = decodeYAML(f.Front, f.FrontLine), secrets.Mask(f.Body)
	}
}

// markdownFiles yields the files of the card folders in order.
func (l *loader) markdownFiles(yield func(*markdownFile) bool) {
	const atOnce = 256 // parsed YAML is many times its size
	for _, dir := range cardFolders {
		for names := range slices.Chunk(l.markdownIn(dir), atOnce) {
			files := make([]markdownFile, len(names))
			for i, name := range names {
				files[i] = markdownFile{name: name, entry: l.open(name), wasCard: len(l.before.curated[name]) > 0}
			}
			parallel.Each(len(files), func(i int) { files[i].parse() })
			for i := range files {
				if !yield(&files[i]) {
					return
				}
			}
		}
	}
}

// readMarkdownCards reads the cards in the card folders. The other files there are left to be imported.
func (l *loader) readMarkdownCards() {
	var pages []string // pages with front matter, which may have been meant as cards
	cardsBefore := len(l.lib.Cards)
	for file := range l.markdownFiles {
		name := file.name
		resolved, _, _ := l.tree.Resolve(name)
		switch {
		case l.cardFiles[resolved] != "", l.tree.DeniedFile(name) != nil:
			continue
		case file.err != nil && (file.wasCard || tree.IsWithin(name, cardFolders[0])):
			l.problems.add(place{file: name}, "cannot be read: %v", file.err)
			l.keepLastGood(name, "")
		case file.wasCard && file.FrontLine == 0:
			l.problems.add(place{name, 1}, "the card has lost its front matter")
			l.keepLastGood(name, "")
		case file.isCard:
			l.readMarkdownCard(file)
		case file.FrontLine > 0 && !IsIndexPage(name):
			pages = append(pages, name)
			continue
		default:
			continue
		}
		l.cardFiles[cmp.Or(resolved, name)] = name
	}
	for _, name := range pages {
		if len(l.lib.Cards) > cardsBefore || tree.IsWithin(name, cardFolders[0]) {
			l.notices.add(place{name, 1}, "it is a page and not a card, because it has no summary")
		}
	}
}

// markdownIn lists the Markdown files in a folder and the folders below it.
func (l *loader) markdownIn(dir string) (names []string) {
	if err := l.tree.DeniedFolder(dir); err != nil {
		if _, _, missing := l.tree.Resolve(dir); missing == nil && slices.Contains(cardFolders, dir) {
			l.skip(dir, err)
		}
		return nil
	}
	entries, err := l.tree.Scan(dir)
	if errors.Is(err, tree.ErrOutside) || errors.Is(err, tree.ErrLinkLoop) {
		l.skip(dir, err)
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		l.problems.add(place{file: dir}, "cannot be read: %v", err)
	}
	for _, entry := range entries {
		switch name := path.Join(dir, entry.Name); {
		case strings.HasPrefix(entry.Name, "."): // editors' lock files among them
		case entry.Kind.IsDir():
			names = append(names, l.markdownIn(name)...)
		case isMarkdown(name):
			names = append(names, name)
		}
	}
	return names
}

func (l *loader) readMarkdownCard(file *markdownFile) {
	var r *record
	if file.Unclosed {
		l.problems.add(place{file.name, file.FrontLine - 1}, "the front matter is not closed by a line of ---")
	} else if node, ok := l.checkYAML(file.front, file.name); ok {
		r, _ = l.record(node, file.name, "card")
	}
	if r == nil {
		l.keepLastGood(file.name, "")
		return
	}
	body, line := text.TrimBlankLines(file.maskedBody, file.BodyLine)
	if card := l.readCard(r, text.ASCIISlug(tree.Stem(file.name)), body); card != nil {
		card.BodyLine = line
		_ = l.admit(file.name) // it was just read; a long body is read on from there
	}
}

func isMarkdown(name string) bool {
	return slices.Contains([]string{".md", ".mdx", ".markdown"}, strings.ToLower(path.Ext(name)))
}

func inCardFolder(name string) bool {
	return slices.ContainsFunc(cardFolders, func(dir string) bool { return tree.IsWithin(name, dir) })
}
