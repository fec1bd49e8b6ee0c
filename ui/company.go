package ui

import (
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/patternd/patternd/ui/signin"
)

const (
	companyPath = "/login/company"

	attemptLifetime = 15 * time.Minute
	maxAttempts     = 4096 // the oldest makes room
)

// An attempt is someone away at the company's provider.
type attempt struct {
	signin.Attempt
	binding string
	locale  *locale
	consent string // the authorization request that they have agreed to, if any
	began   time.Time
}

type attempts struct {
	mu   sync.Mutex
	open []attempt // oldest first
}

func (a *attempts) add(one attempt) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for len(a.open) > 0 && (len(a.open) >= maxAttempts || time.Since(a.open[0].began) > attemptLifetime) {
		a.open = a.open[1:]
	}
	a.open = append(a.open, one)
}

// take gives an attempt once, and only to the browser that began it.
func (a *attempts) take(state, binding string) (attempt, bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	i := slices.IndexFunc(a.open, func(one attempt) bool { return one.State == state && one.binding == binding })
	if i < 0 {
		return attempt{}, false
	}
	one := a.open[i]
	a.open = slices.Delete(a.open, i, i+1)
	return one, time.Since(one.began) <= attemptLifetime
}

// wantsFreshSignIn reads OpenID's prompt=login. Without it, someone whose account
// was refused would be signed in to that same account again.
func wantsFreshSignIn(req *request) bool { return req.query("prompt") == "login" }

func (h *Handler) companyHost() string {
	if h.cfg.Company == nil {
		return ""
	}
	return h.cfg.Company.Host()
}

// sendToCompany comes after the consent, never before: the provider may sign
// someone in without showing them anything.
func (h *Handler) sendToCompany(req *request, consent string, afresh bool) error {
	address, secrets, err := h.cfg.Company.Begin(req.r, afresh)
	if err != nil {
		return h.refuseSignIn(req, err, consent)
	}
	h.attempts.add(attempt{secrets, h.bindBrowser(req), req.locale, consent, time.Now()})
	return req.seeOther(address)
}

func (h *Handler) returnFromCompany(req *request) error {
	allowLeaving(req.w.Header())
	began, ok := h.attempts.take(req.query("state"), h.binding(req))
	if !ok {
		return h.problem(req, http.StatusBadRequest, "stale_signin")
	}
	req.locale = began.locale
	holder, err := h.cfg.Company.Finish(req.r, began.Attempt)
	if err == nil {
		err = h.admitColleague(req, holder)
	}
	switch {
	case err != nil:
		return h.refuseSignIn(req, err, began.consent)
	case began.consent == "":
		return h.enter(req, libraryPath, ownPath)
	}
	return h.review(req, began.consent, func(asked signin.Request) error { return h.approve(req, asked, holder) })
}
