package ui

import (
	"crypto/rand"
	"errors"
	"net/http"
	"sync"
	"time"

	"github.com/patternd/patternd/store"
	"github.com/patternd/patternd/tools"
)

// createToken answers with a redirect, so that a reload neither repeats the
// form nor shows the secret again.
func (h *Handler) createToken(req *request) error {
	form := readGrantsForm(req)
	grants, err := tools.ParseGrants(form.grants...)
	if err != nil {
		form.Complaint = "tokens.bad_grant"
		return h.showConnect(req, http.StatusUnprocessableEntity, connectView{Create: form})
	}
	switch secret, err := h.cfg.Store.CreateToken(req.ctx(), form.Name, grants.Names()); {
	case errors.Is(err, store.ErrTokenName):
		form.Complaint = "tokens.bad_name"
		return h.showConnect(req, http.StatusUnprocessableEntity, connectView{Create: form})
	case errors.Is(err, store.ErrTokenExists):
		form.Complaint = "tokens.name_taken"
		return h.showConnect(req, http.StatusConflict, connectView{Create: form})
	case err != nil:
		return err
	default:
		// The browser may have fetched the first answer's page and then dropped it.
		fresh := freshToken{req.session, form.Name, secret}
		req.answerAgain = func(req *request) error { return h.redirect(req, connectPath, "new", h.fresh.put(fresh)) }
		return req.answerAgain(req)
	}
}

func (h *Handler) setGrants(req *request) error {
	refuse := func(status int, form grantsForm) error { return h.showConnect(req, status, connectView{Edit: form}) }
	return h.saveGrants(req, store.HolderID{Token: req.id()}, refuse, h.tokenChanged)
}

func (h *Handler) revokeToken(req *request) error {
	token, err := h.cfg.Store.Holder(req.ctx(), store.HolderID{Token: req.id()})
	if errors.Is(err, store.ErrNoHolder) {
		return store.ErrNoToken
	} else if err != nil {
		return err
	}
	return h.tokenChanged(req, h.cfg.Store.RevokeToken(req.ctx(), token.Name))
}

func (h *Handler) tokenChanged(req *request, err error) error {
	if err != nil {
		return err
	}
	return req.seeOther(h.link(req.locale, connectPath) + "#tokens")
}

type freshToken struct{ session, Name, Secret string }

// freshTokens carries a new secret over the redirect, in memory.
type freshTokens struct{ byTicket sync.Map }

func (f *freshTokens) put(token freshToken) (ticket string) {
	ticket = rand.Text()
	f.byTicket.Store(ticket, token)
	time.AfterFunc(time.Minute, func() { f.byTicket.Delete(ticket) })
	return ticket
}

// take returns a ticket's token once, and only to the session that made it.
func (f *freshTokens) take(ticket, session string) *freshToken {
	held, _ := f.byTicket.LoadAndDelete(ticket)
	if token, ok := held.(freshToken); ok && token.session == session {
		return &token
	}
	return nil
}
