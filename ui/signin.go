package ui

import (
	"errors"
	"log/slog"
	"net/http"
	"strconv"

	"github.com/patternd/patternd/ui/auth"
)

var errUnconfirmed = errors.New("the two passwords differ")

// passwordForm is the view of the sign-in, set-up and account pages.
type passwordForm struct {
	Complaint string // a message key
	Token     string // of the set-up link
	Closed    bool   // the form cannot be used
	Changed   bool
	Ended     bool // a session has ended, and signing in leads back

	// ResetCommand is empty while the password comes from the environment.
	ResetCommand string

	// For colleagues, on the sign-in page.
	Company        bool
	TokenComplaint string // a message key
}

func (passwordForm) MinLength() int { return auth.MinPassword }

func (h *Handler) entrance(req *request) error {
	if req.locale.prefix == "" {
		req.locale = h.lastLocale(req.r)
	}
	if req.colleague != nil && req.session == "" {
		return h.redirect(req, libraryPath)
	}
	return h.redirect(req, "/login")
}

func (h *Handler) home(req *request) error { return h.redirect(req, homePath) }

func (h *Handler) signInPage(req *request) error {
	if req.session != "" && h.cookie(req.r, returnCookie) == "" { // else a colleague's session has ended
		return h.home(req)
	}
	return h.showLogin(req, http.StatusOK, passwordForm{})
}

func (h *Handler) showLogin(req *request, status int, form passwordForm) error {
	ready, err := h.account.HasPassword(req.ctx())
	if err != nil {
		return err
	}
	form.Closed = !ready
	return h.renderForm(req, "login", status, form)
}

func (h *Handler) renderForm(req *request, name string, status int, form passwordForm) error {
	form.Company, form.Ended = h.cfg.Company != nil, h.cookie(req.r, returnCookie) != ""
	switch {
	case h.account.Configured():
	case h.wasAdmin(req.r) || h.cfg.ClientAddr(req.r).IsLoopback():
		form.ResetCommand = h.cfg.ResetCommand
	default: // a stranger is not told the server's paths
		form.ResetCommand = "patternd admin reset-password --data DATA_FOLDER"
	}
	return h.render(req, page{Name: name, Data: form, Status: status})
}

func (h *Handler) signIn(req *request) error {
	pass, err := h.account.SignIn(req.ctx(), h.originOf(req), req.field("password"))
	if err == nil && req.session != "" {
		err = h.account.SignOut(req.ctx(), req.session)
	}
	if err != nil {
		return h.showForm(req, "login", passwordForm{}, err)
	}
	slog.Info("the admin signed in")
	h.givePass(req, pass)
	return h.enter(req, homePath)
}

// signOut leaves nobody signed in to the browser, admin or colleague.
func (h *Handler) signOut(req *request) error {
	err := h.endColleagueSession(req)
	if err == nil && req.session != "" {
		err = h.account.SignOut(req.ctx(), req.session)
	}
	if err != nil {
		return err
	}
	if h.wasAdmin(req.r) {
		h.setCookie(req.w, knownCookie, h.known.signedOutAdmin, browserLifetime)
	}
	h.setCookie(req.w, colleagueCookie, "", -auth.SessionLifetime)
	h.setCookie(req.w, sessionCookie, "", -auth.SessionLifetime)
	return h.redirect(req, "/login")
}

func (h *Handler) setupPage(req *request) error {
	token := req.query("token")
	return h.showForm(req, "setup", passwordForm{Token: token}, h.account.CheckLink(req.ctx(), token))
}

func (h *Handler) setUp(req *request) error {
	var pass auth.Pass
	token := req.r.Form.Get("token")
	password, err := newPassword(req)
	if err == nil {
		pass, err = h.account.SetUp(req.ctx(), token, password)
	}
	if err != nil {
		return h.showForm(req, "setup", passwordForm{Token: token}, err)
	}
	slog.Info("the admin password was set")
	h.givePass(req, pass)
	return h.enter(req, homePath)
}

func (h *Handler) accountPage(req *request) error {
	return h.showForm(req, "account", passwordForm{Closed: h.account.Configured(), Changed: req.query("changed") != ""}, nil)
}

func (h *Handler) changePassword(req *request) error {
	var pass auth.Pass
	password, err := newPassword(req)
	if err == nil {
		pass, err = h.account.ChangePassword(req.ctx(), h.originOf(req), req.field("current"), password)
	}
	if err != nil {
		return h.showForm(req, "account", passwordForm{}, err)
	}
	slog.Info("the admin password was changed")
	h.givePass(req, pass)
	return h.redirect(req, "/admin/account", "changed", 1)
}

// newPassword reads a chosen password. The second field only catches typing
// mistakes, so a script may leave it out.
func newPassword(req *request) (string, error) {
	form := req.r.PostForm
	if form.Has("confirm") && form.Get("confirm") != form.Get("password") {
		return "", errUnconfirmed
	}
	return form.Get("password"), nil
}

// showForm shows a password form, with what err means for the person at it.
func (h *Handler) showForm(req *request, name string, form passwordForm, err error) error {
	status := http.StatusOK
	switch throttled, isThrottled := errors.AsType[*auth.ThrottledError](err); {
	case err == nil:
	case errors.Is(err, auth.ErrDeadLink):
		status, form.Closed = http.StatusNotFound, true
	case errors.Is(err, auth.ErrConfigured):
		status, form.Closed = http.StatusConflict, true
	case isThrottled:
		req.w.Header().Set("Retry-After", strconv.Itoa(int(throttled.RetryAfter.Seconds())+1))
		status, form.Complaint = http.StatusTooManyRequests, "password.throttled"
	case errors.Is(err, auth.ErrWrongPassword):
		slog.Warn("a wrong admin password was given")
		status, form.Complaint = http.StatusUnauthorized, "password.wrong"
	case errors.Is(err, auth.ErrPasswordLength):
		status, form.Complaint = http.StatusUnprocessableEntity, "password.length"
	case errors.Is(err, errUnconfirmed):
		status, form.Complaint = http.StatusUnprocessableEntity, "password.unconfirmed"
	default:
		return err
	}
	return h.renderForm(req, name, status, form)
}
