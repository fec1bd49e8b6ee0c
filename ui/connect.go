package ui

import (
	"errors"
	"net/http"
	"slices"

	"github.com/patternd/patternd/store"
	"github.com/patternd/patternd/ui/connect"
)

const connectPath = "/admin/connect"

type connectView struct {
	Surfaces []surfaceView
	Chosen   surfaceView
	SignIn   bool // and not a token in the client's configuration
	Setups   []clientSetup
	Hooks    []clientSetup

	Fresh         *freshToken // shown on this page only
	Live, Revoked []store.Token
	Create, Edit  grantsForm
}

type surfaceView struct {
	connect.Surface
	URL     string
	Waiting bool // open, but no token exists that could use it
}

type clientSetup struct {
	connect.Setup
	Group         string // of the radio buttons
	Client, Title string
}

func (h *Handler) connectPage(req *request) error {
	return h.showConnect(req, http.StatusOK, connectView{Edit: grantsForm{ID: number(req.query("edit"))}})
}

// showConnect completes view, which may hold a refused form, and shows it.
func (h *Handler) showConnect(req *request, status int, view connectView) error {
	tokens, err := h.cfg.Store.Tokens(req.ctx())
	if err != nil {
		return err
	}
	for _, token := range tokens {
		if token.RevokedAt.IsZero() {
			view.Live = append(view.Live, token)
		} else {
			view.Revoked = append(view.Revoked, token)
		}
	}
	if i := slices.IndexFunc(view.Live, func(token store.Token) bool { return token.ID == view.Edit.ID }); i >= 0 {
		view.Edit.startFrom(view.Live[i].Grants)
	}
	servers := h.cfg.Servers.Servers()
	view.Create.offer(servers)
	view.Edit.offer(servers)

	wanted, secret := req.query("surface"), ""
	if view.Fresh = h.fresh.take(req.query("new"), req.session); view.Fresh != nil {
		wanted, secret = "team", view.Fresh.Secret
	}
	view.Surfaces = h.surfaces(len(view.Live) > 0)
	view.Chosen = chooseSurface(view.Surfaces, wanted)
	view.SignIn = view.Chosen.Name == "team" && secret == "" && req.query("with") != "token"
	view.Setups, err = setupsFor(connect.Target{Surface: view.Chosen.Name, URL: view.Chosen.URL, Token: secret, SignIn: view.SignIn})
	if err != nil {
		return err
	}
	hookServer := ""
	if view.Chosen.Name == "team" {
		hookServer = h.baseURL()
	}
	for _, client := range connect.HookClients {
		setup, _ := connect.Hooks(client, hookServer) // it knows each of HookClients
		view.Hooks = append(view.Hooks, clientSetup{setup, "hook", client, connect.Title(client)})
	}
	return h.render(req, page{Name: "connect", Data: view, Status: status})
}

// setupsFor leaves out the clients that cannot use the target.
func setupsFor(target connect.Target) (setups []clientSetup, err error) {
	for _, client := range connect.Clients {
		setup, err := connect.Snippet(client, target)
		if errors.Is(err, connect.ErrHosted) {
			continue
		} else if err != nil {
			return nil, err
		}
		setups = append(setups, clientSetup{setup, "client", client, connect.Title(client)})
	}
	return setups, nil
}

func (h *Handler) surfaceURL(name string) string { return h.baseURL() + "/api/mcp/" + name }

func (h *Handler) surfaces(hasToken bool) []surfaceView {
	var views []surfaceView
	for _, name := range connect.Surfaces {
		views = append(views, surfaceView{
			Surface: connect.Surface{Name: name, Open: h.surfaceOpen(name)},
			URL:     h.surfaceURL(name),
			Waiting: name == "team" && !hasToken && h.cfg.Company == nil,
		})
	}
	return views
}

func (h *Handler) surfaceOpen(name string) bool {
	return slices.Contains(h.cfg.Surfaces, connect.Surface{Name: name, Open: true})
}

// chooseSurface returns the wanted surface, or else team once someone can use it,
// or else the first that is open.
func chooseSurface(surfaces []surfaceView, wanted string) surfaceView {
	i := slices.IndexFunc(surfaces, func(s surfaceView) bool { return s.Name == wanted })
	if i < 0 {
		i = slices.IndexFunc(surfaces, func(s surfaceView) bool { return s.Name == "team" && !s.Waiting })
	}
	if i < 0 {
		i = slices.IndexFunc(surfaces, func(s surfaceView) bool { return s.Open })
	}
	return surfaces[max(i, 0)]
}
