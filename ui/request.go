package ui

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/julienschmidt/httprouter"

	"github.com/patternd/patternd/store"
)

// The admin's forms can list thousands of grants. A stranger's holds a password.
const (
	maxAdminForm = 1 << 20
	maxOpenForm  = 16 << 10
)

// A request asks for one page. A POST has passed the cross-origin check,
// and its form is in r.PostForm.
type request struct {
	w      http.ResponseWriter
	r      *http.Request
	params httprouter.Params

	locale  *locale
	path    string // without the sub-path and the locale's prefix
	session string // the admin's; empty for anyone else

	// colleague is who has signed in with a token or the company's provider, or
	// nil. The admin's own pages do not look.
	colleague *store.Holder

	// answerAgain answers a second submit, where a copy of the redirect will not do.
	answerAgain pageFunc
}

// A pageFunc answers a request, or returns the error that fail is to explain.
type pageFunc func(*request) error

func (req *request) ctx() context.Context { return req.r.Context() }

// query returns a parameter of the URL.
func (req *request) query(name string) string { return req.r.URL.Query().Get(name) }

// field returns a field of a POST's form.
func (req *request) field(name string) string { return req.r.PostForm.Get(name) }

// id is the token, person or gap that the path names. Forms go by id, since a
// revoked token's name can be used again.
func (req *request) id() int64 { return number(req.params.ByName("id")) }

func (req *request) pageNumber() int { return int(max(number(req.query("page")), 1)) }

// number is 0 for text that is none. Nothing has that id.
func number(text string) int64 {
	n, _ := strconv.ParseInt(text, 10, 64)
	return n
}

// seeOther redirects with a 303, after which no browser sends the form again.
func (req *request) seeOther(address string) error {
	req.w.Header().Set("Location", address)
	req.w.WriteHeader(http.StatusSeeOther)
	return nil
}

// getURL is an address at which a GET shows this page. An admin's form has one
// that takes only a POST, so its section stands in.
func (req *request) getURL() string {
	if req.r.Method == http.MethodPost && strings.HasPrefix(req.path, "/admin/") {
		return cmp.Or(sectionOf(req.path), &section{Path: homePath}).Path
	}
	here := url.URL{Path: req.path, RawQuery: req.r.URL.RawQuery}
	return here.RequestURI()
}

// An audience is who may see a page. To everyone else it does not exist.
type audience int

const (
	adminOnly audience = iota
	adminOrColleague
	colleagueOnly
	anyone
)

func (a audience) includes(admin, colleague bool) bool {
	return a == anyone || admin && a != colleagueOnly || colleague && a != adminOnly
}

// admit serves a request that passes the checks which every page shares, and
// answers one that fails. A stranger is turned away before any header is set.
func (h *Handler) admit(req *request, audience audience, serve pageFunc) error {
	session := h.cookie(req.r, sessionCookie)
	signedIn, err := h.account.SignedIn(req.ctx(), session)
	if signedIn || err != nil {
		req.session = session
	}
	var unconfirmed error // a colleague for whom the provider cannot be asked
	if audience != adminOnly && (req.session == "" || audience != adminOrColleague) {
		req.colleague, unconfirmed = h.colleagueOf(req.r)
	}
	if !audience.includes(req.session != "", req.colleague != nil || unconfirmed != nil) {
		if !h.isReturning(req, audience) {
			h.cfg.NotFound.ServeHTTP(req.w, req.r)
			return nil
		}
		serve = h.askToSignIn
	}
	setPageHeaders(req.w.Header())
	limit := int64(maxOpenForm)
	if audience == adminOnly {
		limit = maxAdminForm
	}
	req.r.Body = http.MaxBytesReader(req.w, req.r.Body, limit)

	switch {
	case err != nil:
		return err
	case unconfirmed != nil && audience != anyone:
		return h.refuseSignIn(req, unconfirmed, "")
	case h.crossOrigin.Check(req.r) != nil:
		return h.problem(req, http.StatusForbidden, "cross_origin")
	case req.r.Method == http.MethodPost && req.r.ParseForm() != nil:
		return h.problem(req, http.StatusBadRequest, "form")
	}
	return h.submissions.serve(req, serve)
}
