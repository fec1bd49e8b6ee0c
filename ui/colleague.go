package ui

import (
	"errors"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/patternd/patternd/store"
	"github.com/patternd/patternd/ui/auth"
	"github.com/patternd/patternd/ui/signin"
)

const (
	colleagueCookie = "patternd_colleague"
	libraryPath     = "/admin/library"
)

// colleagueOf returns who is signed in to this browser as a colleague, or nil.
// The only error is signin.ErrUnreachable: with any other, nobody is.
func (h *Handler) colleagueOf(r *http.Request) (*store.Holder, error) {
	session := h.cookie(r, colleagueCookie)
	if session == "" {
		return nil, nil
	}
	holder, err := h.cfg.Store.HolderOfSession(r.Context(), session, time.Now())
	if err != nil || (holder.ID.Person != 0) != (h.cfg.Company != nil) { // a way in that is now closed
		return nil, nil
	}
	if h.cfg.Company != nil {
		err = h.cfg.Company.Confirm(r.Context(), holder.ID.Person)
	}
	switch {
	case errors.Is(err, signin.ErrUnreachable):
		return nil, err
	case err != nil:
		return nil, nil
	}
	return &holder, nil
}

// admitColleague signs the browser in as holder, in place of whoever it was.
func (h *Handler) admitColleague(req *request, holder store.HolderID) error {
	now := time.Now()
	session, err := h.cfg.Store.CreateColleagueSession(req.ctx(), holder, now, now.Add(auth.SessionLifetime))
	if err == nil {
		err = h.endColleagueSession(req)
	}
	if err != nil {
		return err
	}
	h.setCookie(req.w, colleagueCookie, session, auth.SessionLifetime)
	if !h.wasAdmin(req.r) {
		h.setCookie(req.w, knownCookie, h.known.colleague, browserLifetime)
	}
	return nil
}

func (h *Handler) endColleagueSession(req *request) error {
	if session := h.cookie(req.r, colleagueCookie); session != "" {
		return h.cfg.Store.DeleteColleagueSession(req.ctx(), session)
	}
	return nil
}

// signInWithToken checks the named token in the form. A company's provider
// takes the place of this way in.
func (h *Handler) signInWithToken(req *request) (store.HolderID, error) {
	if h.cfg.Company != nil {
		return store.HolderID{}, store.ErrNoHolder
	}
	holder, err := h.cfg.Store.HolderOfToken(req.ctx(), strings.TrimSpace(req.field("token")))
	if errors.Is(err, store.ErrNoHolder) {
		slog.Warn("a wrong named token was given at sign-in")
	} else if err == nil {
		err = h.admitColleague(req, holder.ID)
	}
	return holder.ID, err
}

func (h *Handler) signInColleague(req *request) error {
	switch _, err := h.signInWithToken(req); {
	case errors.Is(err, store.ErrNoHolder):
		return h.showLogin(req, http.StatusUnauthorized, passwordForm{TokenComplaint: "colleague.wrong_token"})
	case err != nil:
		return err
	default:
		return h.enter(req, libraryPath, ownPath)
	}
}

// throttled puts a page that strangers can make work behind the rate limit.
func (h *Handler) throttled(serve pageFunc) pageFunc {
	return func(req *request) error {
		if h.cfg.OAuth.Throttle(req.w, req.r) {
			return h.problem(req, http.StatusTooManyRequests, "throttled")
		}
		return serve(req)
	}
}
