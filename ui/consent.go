package ui

import (
	"crypto/hmac"
	"crypto/rand"
	"errors"
	"net/http"
	"strings"

	"github.com/patternd/patternd/store"
	"github.com/patternd/patternd/ui/signin"
)

const bindingCookie = "patternd_signin"

type consentView struct {
	signin.Request
	ReturnsTo string
	Loopback  bool // it returns to the reader's own computer

	Colleague *store.Holder // nil until someone has signed in
	Company   string        // the provider's host, if there is one

	Action, Proof string
	Decision      string // of the first button
	Complaint     string // a message key
}

func (h *Handler) consentPage(req *request) error {
	return h.review(req, req.r.URL.RawQuery, func(asked signin.Request) error { return h.showConsent(req, http.StatusOK, asked, "") })
}

func (h *Handler) showConsent(req *request, status int, asked signin.Request, complaint string) error {
	view := consentView{
		Request: asked, ReturnsTo: signin.Destination(asked.RedirectURI), Loopback: signin.IsLoopback(asked.RedirectURI),
		Colleague: req.colleague, Company: h.companyHost(),
		Action: h.link(req.locale, signin.AuthorizePath) + "?" + asked.Query, Proof: formProof(h.bindBrowser(req), asked.Query),
		Complaint: complaint, Decision: "allow",
	}
	if wantsFreshSignIn(req) {
		view.Colleague, view.Decision = nil, "switch"
	}
	return h.render(req, page{Name: "consent", Status: status, Data: view})
}

// answerConsent is carried out anew for a second submit, and its form has no
// "once": a client that got the same code twice would end its own connection.
func (h *Handler) answerConsent(req *request) error {
	query, binding := req.r.URL.RawQuery, h.binding(req)
	if binding == "" || !hmac.Equal([]byte(req.field("proof")), []byte(formProof(binding, query))) {
		return h.problem(req, http.StatusForbidden, "forged")
	}
	return h.review(req, query, func(asked signin.Request) error { return h.decide(req, asked) })
}

func (h *Handler) decide(req *request, asked signin.Request) error {
	switch decision := req.field("decision"); {
	case decision == "deny":
		return h.deny(req, asked)
	case req.colleague != nil && strings.TrimSpace(req.field("token")) == "" && decision != "switch":
		return h.approve(req, asked, req.colleague.ID)
	case h.cfg.Company != nil:
		return h.sendToCompany(req, asked.Query, decision == "switch")
	}
	holder, err := h.signInWithToken(req)
	if errors.Is(err, store.ErrNoHolder) {
		return h.showConsent(req, http.StatusUnauthorized, asked, "colleague.wrong_token")
	} else if err != nil {
		return err
	}
	return h.approve(req, asked, holder)
}

func (h *Handler) approve(req *request, asked signin.Request, holder store.HolderID) error {
	answer, err := h.cfg.OAuth.Approve(req.ctx(), asked, holder)
	if err != nil {
		return h.refuseSignIn(req, err, "")
	}
	return req.seeOther(answer)
}

// deny does not send someone to a site that they have just turned down.
func (h *Handler) deny(req *request, asked signin.Request) error {
	answer := h.cfg.OAuth.Deny(asked)
	if signin.IsLoopback(answer) {
		return req.seeOther(answer)
	}
	return h.render(req, page{Name: "refusal", Data: refusalView{Reason: "denied", Return: answer}})
}

// review passes on an authorization request that is sound, and answers one that is not. Anyone
// can register a client, so an error goes unasked only to the reader's own computer:
// otherwise our address would be a way to send people anywhere.
func (h *Handler) review(req *request, query string, proceed func(signin.Request) error) error {
	allowLeaving(req.w.Header())
	asked, err := h.cfg.OAuth.Review(req.r, query)
	switch refusal, refused := errors.AsType[*signin.Refusal](err); {
	case err == nil:
		return proceed(asked)
	case refused && signin.IsLoopback(refusal.Redirect):
		return req.seeOther(refusal.Redirect)
	}
	return h.refuseSignIn(req, err, "")
}

// allowLeaving lifts the two headers that stop a sign-in. Browsers apply
// form-action to every redirect after a form, the client's own too, and a client
// that opened us in a pop-up needs its window back.
func allowLeaving(header http.Header) {
	header.Set("Content-Security-Policy", strings.Replace(contentSecurityPolicy, " form-action 'self';", "", 1))
	header.Del("Cross-Origin-Opener-Policy")
}

// bindingCookieName has __Host- even under a sub-path, since a sibling domain
// that could plant the cookie could consent for someone else.
func (h *Handler) bindingCookieName() string {
	if h.secure() {
		return "__Host-" + bindingCookie
	}
	return bindingCookie
}

// binding is a secret that ties the steps of a sign-in to one browser, or "".
func (h *Handler) binding(req *request) string {
	if cookie, err := req.r.Cookie(h.bindingCookieName()); err == nil && len(cookie.Value) <= 64 {
		return cookie.Value
	}
	return ""
}

// bindBrowser returns the browser's binding, giving it one if need be.
func (h *Handler) bindBrowser(req *request) string {
	binding := h.binding(req)
	if binding == "" {
		binding = rand.Text()
		http.SetCookie(req.w, &http.Cookie{
			Name: h.bindingCookieName(), Value: binding, Path: "/", Secure: h.secure(), HttpOnly: true, SameSite: http.SameSiteLaxMode,
		})
	}
	return binding
}

// formProof shows that this browser was shown this very request.
func formProof(binding, query string) string { return store.Sign([]byte(binding), query) }
