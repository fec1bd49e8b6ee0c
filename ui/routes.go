package ui

import (
	"net/http"
	"strings"

	"github.com/julienschmidt/httprouter"

	"github.com/patternd/patternd/ui/signin"
)

// Register adds the pages to a router, which must answer every path and method
// that it does not know with Config.NotFound, and redirect none.
func (h *Handler) Register(router *httprouter.Router) {
	h.router = router
	router.GET("/static/:name", h.serveAsset)

	open := routes{h, router, anyone}
	open.get("/", h.entrance)
	open.get("/login", h.signInPage)
	open.post("/login", h.signIn)
	open.get("/setup", h.setupPage)
	open.post("/setup", h.setUp)
	open.get(signin.AuthorizePath, h.throttled(h.consentPage))
	open.post(signin.AuthorizePath, h.throttled(h.answerConsent))
	open.get("/login/colleague", h.signInPage)
	open.post("/login/colleague", h.throttled(h.signInColleague))
	open.post("/logout", h.throttled(h.signOut))
	if h.cfg.Company != nil {
		open.get(companyPath, h.throttled(func(req *request) error { return h.sendToCompany(req, "", wantsFreshSignIn(req)) }))
		open.get(signin.CallbackPath, h.throttled(h.returnFromCompany))
	}

	own := routes{h, router, colleagueOnly}
	own.get(ownPath, h.ownPage)
	own.post(ownPath+"/end", h.endClient(ownPath))

	readers := routes{h, router, adminOrColleague}
	readers.get("/admin/library", h.libraryPage)
	readers.get("/admin/library/cards/:id", h.cardPage)
	readers.get("/admin/library/file", h.filePage)
	readers.get("/admin/library/graph", h.graphPage)

	admin := routes{h, router, adminOnly}
	admin.get(homePath, h.overviewPage)
	admin.get("/admin/", h.home)
	admin.post("/admin/logout", h.signOut)
	admin.get("/admin/account", h.accountPage)
	admin.post("/admin/account", h.changePassword)
	admin.get("/admin/connect", h.connectPage)
	admin.post("/admin/connect/tokens", h.createToken)
	admin.post("/admin/connect/tokens/:id/grants", h.setGrants)
	admin.post("/admin/connect/tokens/:id/revoke", h.revokeToken)
	admin.get(peoplePath, h.peoplePage)
	admin.post(peoplePath+"/:id/grants", h.setPersonGrants)
	admin.post(peoplePath+"/:id/block", h.blockPerson)
	admin.post(peoplePath+"/:id/unblock", h.unblockPerson)
	admin.get(clientsPath, h.clientsPage)
	admin.post(clientsPath+"/end", h.endClient(clientsPath))
	admin.get(callsPath, h.callsPage)
	admin.get("/admin/servers", h.serversPage)
	admin.post("/admin/servers/retry", h.retryServer)
	admin.post("/admin/servers/login", h.signInToServer)
	admin.post("/admin/servers/logout", h.signOutOfServer)
	admin.get(serverCallbackPath, h.finishServerSignIn)
	admin.get(serverCallbackPath+"/:server", h.finishServerSignIn)
	admin.get("/admin/mcp", h.demoPage)
	admin.get("/admin/mcp/live", h.demoStream)
	admin.get(usagePath, h.usagePage)
	admin.get(usagePath+"/gaps.csv", h.exportGaps)
	admin.get(usagePath+"/gaps/:id/draft", h.downloadDraft)
	admin.post(usagePath+"/gaps/:id/dismiss", func(req *request) error { return h.dismissGap(req, true) })
	admin.post(usagePath+"/gaps/:id/restore", func(req *request) error { return h.dismissGap(req, false) })
}

// routes registers pages in every locale.
type routes struct {
	h        *Handler
	router   *httprouter.Router
	audience audience
}

// get also answers HEAD on the open pages, which monitors and link checkers probe.
func (rs routes) get(path string, serve pageFunc) {
	rs.add(http.MethodGet, path, serve)
	if rs.audience == anyone {
		rs.add(http.MethodHead, path, serve)
	}
}

func (rs routes) post(path string, serve pageFunc) { rs.add(http.MethodPost, path, serve) }

func (rs routes) add(method, path string, serve pageFunc) {
	for _, l := range rs.h.locales {
		rs.router.Handle(method, l.prefix+path, func(w http.ResponseWriter, r *http.Request, params httprouter.Params) {
			req := &request{w: w, r: r, params: params, locale: l, path: strings.TrimPrefix(r.URL.Path, l.prefix)}
			if err := rs.h.admit(req, rs.audience, serve); err != nil {
				rs.h.fail(req, err)
			}
		})
	}
}
