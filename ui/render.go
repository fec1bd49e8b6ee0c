package ui

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"html/template"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/patternd/patternd/store"
	"github.com/patternd/patternd/tools/text"
	"github.com/patternd/patternd/ui/gaps"
)

// contentSecurityPolicy allows our own files and nothing inline: no script or
// style element, and no style or event attribute.
const contentSecurityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; " +
	"connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

func setPageHeaders(header http.Header) {
	header.Set("Content-Security-Policy", contentSecurityPolicy)
	header.Set("Cache-Control", "no-store")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("X-Frame-Options", "DENY")
	header.Set("Cross-Origin-Opener-Policy", "same-origin")
	// Under no-referrer, browsers send "Origin: null" with our own forms.
	header.Set("Referrer-Policy", "same-origin")
}

// A page is what a handler shows. Its Name selects templates/NAME*.html, which
// define "content" (executed with Data), the message NAME.title, and
// static/NAME.css and static/NAME.js where they exist.
type page struct {
	Name   string
	Data   any
	Status int // 200 when zero

	// Title replaces the section's heading, and its tabs by a breadcrumb, on a
	// page about one thing.
	Title string
	Back  string // where the breadcrumb leads, if not to the section as it opens
}

// borrowed names the page whose templates and styles another has too.
var borrowed = map[string]string{"overview": "usage"}

// Parts names the pages whose templates and styles p has. Later ones override earlier ones.
func (p page) Parts() []string {
	if lender := borrowed[p.Name]; lender != "" {
		return []string{lender, p.Name}
	}
	return []string{p.Name}
}

// frame is the layout's view of a page.
type frame struct {
	page
	Locale        *locale
	Others        []translation
	Menu          []menuGroup // nil for a stranger
	Home, SignOut string
	Section       *section
	Version       string
}

// A translation is the same page in another language.
type translation struct {
	Locale *locale
	URL    string
}

// render writes p inside the layout. The request is then answered, so it returns nil.
func (h *Handler) render(req *request, p page) error {
	f := frame{page: p, Locale: req.locale, Section: sectionOf(req.path)}
	switch {
	case req.session != "" && !strings.HasPrefix(req.path, ownPath):
		f.Menu, f.Home, f.SignOut, f.Version = menu, homePath, "/admin/logout", h.cfg.Version
	case req.colleague != nil:
		f.Menu, f.Home, f.SignOut = colleagueMenu, libraryPath, "/logout"
	}
	for _, other := range h.locales {
		if other != req.locale {
			f.Others = append(f.Others, translation{other, h.basePath + other.prefix + req.getURL()})
		}
	}
	body, err := h.execute(req.locale, p.Name, "layout", f)
	if err != nil {
		slog.Error("cannot render an admin page", "page", p.Name, "error", err)
		http.Error(req.w, "This page cannot be shown. The server's log has the reason.", http.StatusInternalServerError)
		return nil
	}
	h.rememberLocale(req)
	req.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	req.w.WriteHeader(max(p.Status, http.StatusOK))
	req.w.Write(body) //nolint:errcheck // the reader has left
	return nil
}

// problem shows the messages problem.KIND.title and problem.KIND.text.
func (h *Handler) problem(req *request, status int, kind string) error {
	return h.render(req, page{Name: "problem", Data: "problem." + kind, Status: status})
}

// fail answers with what an error means for the reader. One that means nothing
// to them is logged, and the notice says nothing of it.
func (h *Handler) fail(req *request, err error) {
	status, kind := http.StatusServiceUnavailable, "unavailable"
	switch {
	case errors.Is(err, store.ErrNoPerson), errors.Is(err, gaps.ErrNoGap):
		status, kind = http.StatusNotFound, "missing"
	case errors.Is(err, store.ErrNoToken):
		status, kind = http.StatusNotFound, "token_gone"
	case req.ctx().Err() == nil:
		slog.Error("an admin page failed", "error", err)
	}
	_ = h.problem(req, status, kind)
}

// execute runs one template of a page. Templates are parsed at first use.
func (h *Handler) execute(l *locale, pageName, templateName string, data any) ([]byte, error) {
	key := l.Code + "/" + pageName
	set, ok := h.templates.Load(key)
	if !ok {
		patterns := []string{"templates/layout*.html"}
		for _, part := range (page{Name: pageName}).Parts() {
			patterns = append(patterns, "templates/"+part+"*.html")
		}
		parsed, err := template.New("").Funcs(h.functions(l)).ParseFS(files, patterns...)
		if err != nil {
			return nil, err
		}
		set, _ = h.templates.LoadOrStore(key, parsed)
	}
	var out bytes.Buffer
	err := set.(*template.Template).ExecuteTemplate(&out, templateName, data)
	return out.Bytes(), err
}

// functions are what every template can call, besides the shared templates in
// layout_parts.html.
func (h *Handler) functions(l *locale) template.FuncMap {
	return template.FuncMap{
		"t":          l.text,
		"plural":     l.plural,
		"label":      l.label,
		"moment":     l.moment,
		"duration":   l.duration,
		"number":     func(n any) string { return l.printer.Sprint(n) },
		"iso":        func(t time.Time) string { return t.UTC().Format(time.RFC3339) },
		"settings":   markSettings,
		"asset":      h.assetURL,
		"random":     rand.Text,
		"grantChips": h.grantChips,
		"link": func(path string, query ...any) string {
			return h.link(l, path, query...)
		},
	}
}

var settingName = text.Regexp(`--[a-z][a-z-]*|\b[A-Z]+(?:_[A-Z]+)+`)

// markSettings sets the flags and variables in a message as code, which does not break at a hyphen.
func markSettings(message string) template.HTML {
	return template.HTML(settingName().ReplaceAllString(template.HTMLEscapeString(message), `<code class="setting">$0</code>`))
}

// link is the address of one of our pages, under the sub-path and the locale's
// prefix. query alternates names and values; empty values are left out.
func (h *Handler) link(l *locale, path string, query ...any) string {
	values := url.Values{}
	for i := 0; i+1 < len(query); i += 2 {
		if value := fmt.Sprint(query[i+1]); value != "" {
			values.Add(fmt.Sprint(query[i]), value)
		}
	}
	target := url.URL{Path: path, RawQuery: values.Encode()}
	return h.basePath + l.prefix + target.RequestURI()
}

// redirect sends the browser to one of our pages.
func (h *Handler) redirect(req *request, path string, query ...any) error {
	return req.seeOther(h.link(req.locale, path, query...))
}
