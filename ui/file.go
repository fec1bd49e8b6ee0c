package ui

import (
	"html/template"
	"net/http"
	"slices"
	"strconv"

	"github.com/patternd/patternd/tools/library"
	"github.com/patternd/patternd/tools/outline"
	"github.com/patternd/patternd/tools/patterns"
)

const (
	filePath   = libraryPath + "/file"
	fileLines  = 250
	linesAbove = 3 // the place that a link names
)

type fileView struct {
	libraryRequest
	Path string

	// A document is shown as prose, unless the address asks for lines.
	HTML     template.HTML
	Cut      bool
	ProseURL string
	Excerpt  *excerpt
	Pager    pager

	Applying, Naming shortList[*library.Card]
}

// filePage shows a file that a card names, from the snapshot that agents read.
func (h *Handler) filePage(req *request) error {
	r := h.read(req)
	file, err := r.Library.File(req.query("path"))
	if err != nil {
		return h.problem(req, http.StatusNotFound, "file")
	}
	view := fileView{
		libraryRequest: r, Path: file.Path,
		Applying: shorten(h.cfg.Patterns.Applying(patterns.Question{Path: file.Path}), maxRelated),
		Naming:   shorten(cardsNaming(r.Library, file.Path), maxRelated),
	}
	isDocument := outline.IsDocument(file.Path)
	if isDocument && req.query("line")+req.query("anchor") == "" {
		view.HTML, view.Cut = r.prose(file.Path, file.Outline().Nodes(outline.Range{First: 1, Last: len(file.Lines)}), nil)
	}
	if view.HTML == "" {
		view.showLines(file)
		if isDocument {
			view.ProseURL = r.RefURL(library.Ref{Path: file.Path, Anchor: req.query("anchor")})
		}
	}
	return h.render(req, page{Name: "file", Data: view, Title: file.Path, Back: r.link(libraryPath)})
}

func (view *fileView) showLines(file *library.File) {
	anchor := view.req.query("anchor")
	markFirst, markLast, marked := file.Anchor(anchor)
	first, err := strconv.Atoi(view.req.query("line"))
	if err != nil && marked {
		first = markFirst - linesAbove
	}
	first = max(min(first, len(file.Lines)), 1)

	shown := new(highlighter).excerpt(file, first, min(first+fileLines-1, len(file.Lines)))
	for i, line := range shown.Lines {
		shown.Lines[i].Marked = marked && line.Number >= markFirst && line.Number <= markLast
	}
	view.Excerpt, view.Pager = shown, pager{First: shown.First, Last: shown.Last, Total: shown.Total}
	from := func(line int) string { return view.link(filePath, "path", file.Path, "anchor", anchor, "line", line) }
	if shown.First > 1 {
		view.Pager.Previous = from(max(shown.First-fileLines, 1))
	}
	if shown.Last < shown.Total {
		view.Pager.Next = from(shown.Last + 1)
	}
}

// cardsNaming lists the cards that were made from a file, refer to it or quote what it declares.
func cardsNaming(lib *library.Library, path string) (cards []*library.Card) {
	isFile := func(ref library.Ref) bool { return ref.Path == path }
	for _, card := range lib.Cards {
		if card.Source == path || mentionsFile(card, path) || slices.ContainsFunc(card.Refs(), isFile) {
			cards = append(cards, card)
		}
	}
	return cards
}
