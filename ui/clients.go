package ui

import (
	"context"
	"slices"
	"time"

	"github.com/patternd/patternd/store"
	"github.com/patternd/patternd/ui/connect"
	"github.com/patternd/patternd/ui/signin"
)

const (
	clientsPath = connectPath + "/clients"
	ownPath     = "/admin/me"
)

// A connectedClient is a connection as a list shows it.
type connectedClient struct {
	store.Connection
	Owner     owner // zero on a colleague's own page
	ReturnsTo string
	EndURL    string
}

// An owner is a token or a person by name.
type owner struct {
	Name     string
	IsPerson bool
}

type clientsView struct {
	Clients []connectedClient
	Pager   pager
}

type ownView struct {
	Colleague *store.Holder
	URL       string
	Setups    []clientSetup
	Clients   []connectedClient
}

// owners names every token and person that there has ever been.
func (h *Handler) owners(ctx context.Context) (map[store.HolderID]owner, error) {
	tokens, err := h.cfg.Store.Tokens(ctx)
	if err != nil {
		return nil, err
	}
	people, err := h.cfg.Store.People(ctx)
	owners := map[store.HolderID]owner{}
	for _, token := range tokens {
		owners[store.HolderID{Token: token.ID}] = owner{token.Name, false}
	}
	for _, person := range people {
		owners[store.HolderID{Person: person.ID}] = owner{person.Name, true}
	}
	return owners, err
}

// connectedClients lists the connections that the page at path may end: on a
// colleague's own page theirs, and otherwise all.
func (h *Handler) connectedClients(req *request, path string) ([]connectedClient, error) {
	connections, err := h.cfg.Store.Connections(req.ctx(), time.Now())
	var clients []connectedClient
	for _, c := range connections {
		if path != ownPath || c.Holder == req.colleague.ID {
			end := h.link(req.locale, path+"/end", "client", c.ID)
			clients = append(clients, connectedClient{Connection: c, ReturnsTo: signin.Destination(c.RedirectURI), EndURL: end})
		}
	}
	return clients, err
}

func (h *Handler) clientsPage(req *request) error {
	clients, err := h.connectedClients(req, clientsPath)
	if err != nil {
		return err
	}
	owners, err := h.owners(req.ctx())
	if err != nil {
		return err
	}
	var view clientsView
	view.Clients, view.Pager = paginate(h, req, clients)
	for i, client := range view.Clients {
		view.Clients[i].Owner = owners[client.Holder]
	}
	return h.render(req, page{Name: "clients", Data: view})
}

func (h *Handler) ownPage(req *request) error {
	view := ownView{Colleague: req.colleague, URL: h.surfaceURL("team")}
	var err error
	if view.Setups, err = setupsFor(connect.Target{Surface: "team", URL: view.URL, SignIn: true}); err == nil {
		view.Clients, err = h.connectedClients(req, ownPath)
	}
	if err != nil {
		return err
	}
	return h.render(req, page{Name: "me", Data: view})
}

// endClient serves the form of the page at path. A client that is gone already
// is as good as ended.
func (h *Handler) endClient(path string) pageFunc {
	return func(req *request) error {
		clients, err := h.connectedClients(req, path)
		if i := slices.IndexFunc(clients, func(c connectedClient) bool { return c.ID == number(req.query("client")) }); i >= 0 {
			err = h.cfg.Store.EndConnection(req.ctx(), clients[i].Holder, clients[i].ID)
		}
		if err != nil {
			return err
		}
		return req.seeOther(h.link(req.locale, path) + "#clients")
	}
}
