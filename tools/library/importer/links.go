package importer

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/patternd/patternd/tools/library"
	"github.com/patternd/patternd/tools/outline"
)

// localLinks returns the links of blocks that may lead to a file, each once.
func (d *document) localLinks(blocks []outline.Block) (links []outline.Link) {
	seen := map[string]bool{}
	for _, b := range blocks {
		for _, link := range d.Links(b) {
			name, _, _ := strings.Cut(link.Target, "#")
			if seen[link.Target] || name == "" || strings.HasPrefix(name, "//") || strings.Contains(name, ":") || isMedia(name) ||
				link.Kind == outline.Import && path.Ext(name) == "" && (!isInstructions(d.Name) || isAgentsFile(d.Name)) { // @someone
				continue
			}
			if seen[link.Target], links = true, append(links, link); len(links) == maxLinks {
				return links
			}
		}
	}
	return links
}

// addLinks turns the links in an imported card's text into refs, which puts
// their files on the allowlist. A link to a file that is withheld or gone gives no ref.
func (d *document) addLinks(card *library.Card) {
	for _, link := range d.localLinks(d.Within(card.BodyRange())) {
		if ref, ok := d.follow(link); ok && ref.Path != d.Name {
			ref.Included = link.Kind == outline.Include
			addRef(card, ref)
		}
	}
}

func addRef(card *library.Card, ref library.Ref) {
	list := &card.Code
	if outline.IsDocument(ref.Path) {
		list = &card.Docs
	} else if outline.IsTest(ref.Path) {
		list = &card.Tests
	}
	if !slices.ContainsFunc(*list, func(have library.Ref) bool { return have.Path == ref.Path && have.Anchor == ref.Anchor }) {
		*list = append(*list, ref)
	}
}

// follow finds a link's file and admits it.
func (d *document) follow(link outline.Link) (library.Ref, bool) {
	_, fragment, _ := strings.Cut(link.Target, "#")
	for name := range library.LinkPaths(d.Name, link, d.files.Named) {
		switch err := d.files.Admit(name); {
		case err == nil:
			return d.refTo(name, fragment), true
		case !errors.Is(err, fs.ErrNotExist) && link.Kind != outline.Wiki:
			return library.Ref{}, false
		}
	}
	return library.Ref{}, false
}

// refTo keeps a fragment only if the file has such an anchor.
func (d *document) refTo(name, fragment string) library.Ref {
	if fragment != "" {
		if file, err := d.files.Open(name); err == nil {
			if _, _, found := file.Anchor(fragment); found {
				return library.Ref{Path: name, Anchor: fragment, Kind: library.KindAnchor}
			}
		}
	}
	return library.Ref{Path: name, Kind: library.KindFile}
}

func isMedia(name string) bool {
	return slices.Contains([]string{".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp", ".ico", ".pdf", ".mp4"}, strings.ToLower(path.Ext(name)))
}
