package ui

// serverCallbackPath is where an installed server's authorization server sends
// the admin back. It has no locale, since operators register it there.
const serverCallbackPath = "/admin/servers/callback"

func (h *Handler) signInToServer(req *request) error {
	account, found := h.cfg.Servers.Account(req.field("server"))
	if !found {
		return h.redirect(req, "/admin/servers")
	}
	page, err := h.serverLogins.Begin(req.ctx(), account, h.baseURL()+serverCallbackPath)
	if err != nil {
		return h.showServers(req, err)
	}
	return req.seeOther(page)
}

func (h *Handler) finishServerSignIn(req *request) error {
	server, err := h.serverLogins.Finish(req.r.URL)
	if err != nil {
		req.r.URL.RawQuery = "" // so that no link on the page repeats the code
		return h.showServers(req, err)
	}
	return h.retryAndShow(req, server)
}

func (h *Handler) signOutOfServer(req *request) error {
	server := req.field("server")
	if account, found := h.cfg.Servers.Account(server); found {
		if err := account.SignOut(req.ctx()); err != nil {
			return err
		}
	}
	return h.retryAndShow(req, server)
}
