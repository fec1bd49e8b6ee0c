package ui

import (
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/patternd/patternd/tools/upstream"
	"github.com/patternd/patternd/tools/upstream/login"
)

// retryWait is how long Retry keeps the page back for the outcome.
const retryWait = 5 * time.Second

// Servers are the installed servers, as an upstream.Installation has them.
type Servers interface {
	Servers() []upstream.ServerStatus
	ReloadFailure() error
	Retry(name string) (done <-chan struct{}, found bool)
	Account(name string) (*login.Account, bool)
}

type serversView struct {
	Servers       []serverView
	ReloadFailure error
	SignInFailure error
}

type serverView struct {
	upstream.ServerStatus
	Holders []holderLink // who may call one of its tools
}

// A holderLink leads to the grants of a live token or of a person who is let in.
type holderLink struct {
	Name, URL string
	grants    []string
}

func (h *Handler) holderLinks(req *request) (links []holderLink, err error) {
	tokens, err := h.cfg.Store.Tokens(req.ctx())
	if err != nil {
		return nil, err
	}
	for _, token := range tokens {
		if token.RevokedAt.IsZero() {
			links = append(links, holderLink{token.Name, fmt.Sprint(h.link(req.locale, connectPath, "edit", token.ID), "#token-", token.ID), token.Grants})
		}
	}
	people, err := h.cfg.Store.People(req.ctx())
	for _, person := range people {
		if person.Allowed && person.BlockedAt.IsZero() {
			links = append(links, holderLink{person.Name, h.link(req.locale, peoplePath, "edit", person.ID), person.Grants})
		}
	}
	return links, err
}

func (h *Handler) serversPage(req *request) error { return h.showServers(req, nil) }

func (h *Handler) showServers(req *request, signInFailure error) error {
	holders, err := h.holderLinks(req)
	if err != nil {
		return err
	}
	var views []serverView
	for _, server := range h.cfg.Servers.Servers() {
		view := serverView{ServerStatus: server}
		reaches := func(grant string) bool { return grant == server.Name+".*" || slices.Contains(server.Grants, grant) }
		for _, holder := range holders {
			if slices.ContainsFunc(holder.grants, reaches) {
				view.Holders = append(view.Holders, holder)
			}
		}
		if server.SignedIn || server.WantsSignIn {
			allowLeaving(req.w.Header())
		}
		views = append(views, view)
	}
	shown := page{Name: "servers", Data: serversView{views, h.cfg.Servers.ReloadFailure(), signInFailure}}
	if signInFailure != nil {
		shown.Status = http.StatusBadRequest
	}
	return h.render(req, shown)
}

func (h *Handler) retryServer(req *request) error { return h.retryAndShow(req, req.field("server")) }

func (h *Handler) retryAndShow(req *request, server string) error {
	if done, found := h.cfg.Servers.Retry(server); found {
		select {
		case <-done:
		case <-time.After(retryWait):
		case <-h.stopping:
		}
	}
	return h.redirect(req, "/admin/servers")
}
