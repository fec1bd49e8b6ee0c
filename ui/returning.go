package ui

import (
	"cmp"
	"crypto/hmac"
	"encoding/hex"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/patternd/patternd/store"
)

const (
	// knownCookie outlives a session. It opens nothing, but leads its browser to
	// the sign-in page where a stranger gets the 404.
	knownCookie = "patternd_known"

	// returnCookie holds the page to go back to. Unlike a parameter of /login, it
	// cannot be set by a link.
	returnCookie   = "patternd_return"
	returnLifetime = 30 * time.Minute
)

// knownMarks are the values of knownCookie, which a stranger cannot guess.
type knownMarks struct{ admin, signedOutAdmin, colleague string }

func knownMarksOf(st *store.Store) knownMarks {
	mark := func(name string) string { return hex.EncodeToString(st.Secret("known_" + name)[:16]) }
	return knownMarks{mark("admin"), mark("signed_out_admin"), mark("colleague")}
}

func (h *Handler) isKnownAs(r *http.Request, mark string) bool {
	return hmac.Equal([]byte(h.cookie(r, knownCookie)), []byte(mark))
}

func (h *Handler) wasAdmin(r *http.Request) bool {
	return h.isKnownAs(r, h.known.admin) || h.isKnownAs(r, h.known.signedOutAdmin)
}

// isReturning reports whether a browser with no session for a page once had one.
// A button or link on a page that is still open always counts. A bookmark counts
// only for an admin who did not sign out, and so has not left the computer to others.
func (h *Handler) isReturning(req *request, audience audience) bool {
	if req.r.Method == http.MethodPost || h.referringPage(req) != "" {
		return h.wasAdmin(req.r) || audience != adminOnly && h.isKnownAs(req.r, h.known.colleague)
	}
	return audience != colleagueOnly && h.isKnownAs(req.r, h.known.admin) && opensAPage(req.r)
}

func opensAPage(r *http.Request) bool { return strings.Contains(r.Header.Get("Accept"), "text/html") }

// referringPage returns the path and query of the page under /admin that a
// request came from, or "".
func (h *Handler) referringPage(req *request) string {
	from, err := url.Parse(req.r.Referer())
	if err != nil || from.Host != req.r.Host && from.Scheme+"://"+from.Host != h.origin() || !opensAPage(req.r) {
		return ""
	}
	page, ok := strings.CutPrefix(from.RequestURI(), h.basePath+req.locale.prefix)
	if !ok || !strings.HasPrefix(page, homePath) {
		return ""
	}
	return page
}

// askToSignIn stands in for a page whose session has ended.
func (h *Handler) askToSignIn(req *request) error {
	page := req.getURL()
	// The referrer may be the answer to a refused form, which no GET can show.
	if from := h.referringPage(req); req.r.Method == http.MethodPost && h.shows(from) {
		page = from
	}
	h.setCookie(req.w, returnCookie, url.QueryEscape(page), returnLifetime)
	return h.redirect(req, "/login")
}

// shows reports whether a GET of the address finds a page.
func (h *Handler) shows(address string) bool {
	path, _, _ := strings.Cut(address, "?")
	handle, _, _ := h.router.Lookup(http.MethodGet, path)
	return handle != nil
}

// enter sends someone who has just signed in back to where their session ended,
// if that is one of their pages, and otherwise to start.
func (h *Handler) enter(req *request, start string, theirs ...string) error {
	var back string
	if stored := h.cookie(req.r, returnCookie); stored != "" {
		h.setCookie(req.w, returnCookie, "", -returnLifetime)
		page, _ := url.QueryUnescape(stored)
		for _, prefix := range append(theirs, start) {
			if strings.HasPrefix(page, prefix) {
				back = page
			}
		}
	}
	return req.seeOther(h.basePath + req.locale.prefix + cmp.Or(back, start))
}
