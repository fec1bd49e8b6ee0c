package ui

import (
	"cmp"
	"fmt"
	"html/template"
	"net/url"
	"slices"

	"github.com/patternd/patternd/tools/library"
	"github.com/patternd/patternd/tools/library/reason"
	"github.com/patternd/patternd/tools/outline"
)

// listParameters say which list of cards the reader came from. The links between the library's pages pass them on.
var listParameters = []string{"q", "as", "category", "source", "builds-on", "page"}

// A libraryRequest is one request for a page of the library. Its methods give the addresses of the others.
type libraryRequest struct {
	h    *Handler
	req  *request
	list url.Values

	Library *library.Library
	// Admin is false for a colleague, who sees no more than their agent can: nothing
	// of where the library comes from, or of what is wrong with it.
	Admin bool
}

func (h *Handler) read(req *request) libraryRequest {
	return libraryRequest{h: h, req: req, list: req.r.URL.Query(), Library: h.cfg.Patterns.Library(), Admin: req.session != ""}
}

// listQuery is the reader's list as the query of a link, without the parameters named.
func (r libraryRequest) listQuery(without ...string) (query []any) {
	for _, name := range listParameters {
		if !slices.Contains(without, name) {
			query = append(query, name, r.list.Get(name))
		}
	}
	return query
}

func (r libraryRequest) link(path string, query ...any) string {
	return r.h.link(r.req.locale, path, append(query, r.listQuery()...)...)
}

// ListURL is the first page of the reader's list, with one parameter changed.
func (r libraryRequest) ListURL(name, value string) string {
	return r.h.link(r.req.locale, libraryPath, append(r.listQuery(name, "page"), name, value)...)
}

// CardURL is the address of a card's page.
func (r libraryRequest) CardURL(card *library.Card) string {
	return r.url(library.Destination{Card: card})
}

// RefURL is the address of the card or the file that shows what a ref names.
func (r libraryRequest) RefURL(ref library.Ref) string {
	return r.url(r.Library.Locate(ref.Path, ref.Anchor))
}

// LinesURL is the address of some lines of a file as it is written.
func (r libraryRequest) LinesURL(path string, first, last int) string {
	return r.link(filePath, "path", path, "anchor", fmt.Sprintf("L%d-L%d", first, last), "line", max(first-linesAbove, 1))
}

// FileURL is the address of a file's page, or empty if the file is not served.
func (r libraryRequest) FileURL(path string) string {
	if _, err := r.Library.File(path); err != nil {
		return ""
	}
	return r.link(filePath, "path", path, "line", 1)
}

func (r libraryRequest) url(to library.Destination) string {
	fragment := (&url.URL{Fragment: to.Heading}).String()
	if to.Card != nil {
		return r.link(libraryPath+"/cards/"+to.Card.ID) + fragment
	}
	return r.link(filePath, "path", to.Path, "anchor", to.Anchor) + fragment
}

// text is a message without arguments. A test finds one that is missing.
func (r libraryRequest) text(key string) string {
	text, _ := r.req.locale.text(key)
	return text
}

// prose writes nodes of the document at a path.
func (r libraryRequest) prose(path string, nodes []outline.Node, quoted map[string]string) (_ template.HTML, cut bool) {
	p := prose{
		quoted: quoted,
		labels: proseLabels{r.text("prose.unlinked"), r.text("card.gone"), r.text("prose.includes"), r.text("prose.done"), r.text("prose.open")},
		follow: func(link outline.Link) string {
			if to, found := r.Library.Follow(path, link); found {
				return r.url(to)
			}
			return ""
		},
	}
	return p.render(nodes)
}

// CategoryTitle names a category as the library does. Those that importing makes are translated.
func (r libraryRequest) CategoryTitle(id string) string {
	i := slices.IndexFunc(r.Library.Categories, func(c library.Category) bool { return c.ID == id })
	if i >= 0 && r.Library.Categories[i].Title != library.TitleFromName(id) {
		return cmp.Or(r.Library.Categories[i].Title, id)
	}
	return cmp.Or(r.text("category."+id), library.TitleFromName(id))
}

// Why words a reason in the reader's language. One without a code stays as it is.
func (r libraryRequest) Why(why reason.Reason) string {
	var detail []any
	if why.Detail != "" {
		detail = append(detail, why.Detail)
	}
	if text, err := r.req.locale.text("reason."+string(why.Code), detail...); err == nil {
		return text
	}
	return why.Text
}
