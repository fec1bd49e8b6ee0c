// Package ui serves the admin pages: rendered on the server from embedded
// templates, in English and German. One admin sees them all; colleagues sign
// in to read the library and to connect their clients.
package ui

import (
	"context"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"sync"

	"github.com/julienschmidt/httprouter"

	"github.com/patternd/patternd/store"
	"github.com/patternd/patternd/tools/demo"
	"github.com/patternd/patternd/tools/patterns"
	"github.com/patternd/patternd/tools/upstream/login"
	"github.com/patternd/patternd/tools/wire"
	"github.com/patternd/patternd/ui/auth"
	"github.com/patternd/patternd/ui/connect"
	"github.com/patternd/patternd/ui/gaps"
	"github.com/patternd/patternd/ui/signin"
)

// Config is what the pages show and need. Only Company, Password, Version and
// DailyRows may be left out.
type Config struct {
	Store    *store.Store
	Demo     *demo.Service
	Patterns *patterns.Service
	Servers  Servers
	Gaps     *gaps.Finder

	// BaseURL is where browsers reach the server. Its path is added to every
	// link, and must already be stripped from requests.
	BaseURL  *url.URL
	Surfaces []connect.Surface

	// DataDir tells this instance from others on the host. ResetCommand is the
	// shell command that resets its password.
	DataDir, ResetCommand string

	Password  string // replaces the stored password
	Version   string
	DailyRows int // the telemetry budget

	OAuth   signin.Server
	Company signin.Company

	ClientAddr func(*http.Request) netip.Addr

	// NotFound is the server's ordinary 404, which is all that a stranger sees
	// of the pages under /admin.
	NotFound http.Handler
}

// A Handler serves the pages.
type Handler struct {
	cfg      Config
	stopping <-chan struct{}
	basePath string // empty, or with a slash before and none after

	account      *auth.Account
	setupLink    string
	crossOrigin  *http.CrossOriginProtection
	router       *httprouter.Router
	cookieSuffix string
	known        knownMarks
	submissions  submissions
	fresh        freshTokens
	attempts     attempts
	serverLogins login.Pending

	locales   []*locale
	templates sync.Map // by locale and page
}

// New prepares the pages, and a set-up link if there is no admin yet. Streams
// to browsers end with ctx.
func New(ctx context.Context, cfg Config) (*Handler, error) {
	h := &Handler{
		cfg:         cfg,
		stopping:    ctx.Done(),
		basePath:    strings.TrimSuffix(cfg.BaseURL.EscapedPath(), "/"),
		crossOrigin: http.NewCrossOriginProtection(),
		locales:     newLocales(),
		submissions: submissions{recent: map[submissionKey]*submission{}},
	}
	// A proxy may pass on another Host than the one that the browser used.
	h.cookieSuffix, h.known = cookieSuffixOf(cfg), knownMarksOf(cfg.Store)
	err := h.crossOrigin.AddTrustedOrigin(h.origin())
	if err == nil {
		h.setupLink, err = h.prepareAdmin(ctx)
	}
	if err == nil {
		h.account, err = auth.Open(ctx, cfg.Store, cfg.Password)
	}
	if err != nil {
		return nil, fmt.Errorf("admin pages: %w", err)
	}
	return h, nil
}

func (h *Handler) prepareAdmin(ctx context.Context) (setupLink string, err error) {
	admin, err := h.cfg.Store.Admin(ctx)
	if err == nil && admin.BaseURL != h.baseURL() {
		err = h.cfg.Store.SetAdminBaseURL(ctx, h.baseURL())
	}
	if err != nil || admin.PasswordHash != "" || h.cfg.Password != "" {
		return "", err
	}
	return auth.Reset(ctx, h.cfg.Store, h.baseURL())
}

// SetupLink is the one-time link that sets the first password. It is empty if
// there was an admin at the start.
func (h *Handler) SetupLink() string { return h.setupLink }

// origin is the base URL's, as a browser writes it.
func (h *Handler) origin() string { return wire.Origin(h.cfg.BaseURL) }

func (h *Handler) baseURL() string { return h.origin() + h.basePath }
