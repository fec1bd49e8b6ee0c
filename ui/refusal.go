package ui

import (
	"errors"
	"html/template"
	"net/http"

	"github.com/patternd/patternd/store"
	"github.com/patternd/patternd/ui/signin"
)

// A refusalView says why a sign-in has ended, and offers the ways on.
type refusalView struct {
	Reason string          // selects the messages refusal.REASON.title and .text
	OAuth  *signin.Refusal // for the client's developer
	Retry  string
	Return string // takes the refusal to the client
}

// refuseSignIn explains err. consent is the authorization request under way, if any.
func (h *Handler) refuseSignIn(req *request, err error, consent string) error {
	status, view := http.StatusForbidden, refusalView{}
	switch refusal, refused := errors.AsType[*signin.Refusal](err); {
	case refused:
		status, view = http.StatusBadRequest, refusalView{Reason: "request", OAuth: refusal, Return: refusal.Redirect}
		if refusal.Code == "invalid_client" {
			view.Reason = "client"
		}
	case errors.Is(err, signin.ErrUnreachable):
		status, view.Reason = http.StatusServiceUnavailable, "unreachable"
	case errors.Is(err, signin.ErrNotAllowed):
		view.Reason = "not_allowed"
	case errors.Is(err, signin.ErrUnverified):
		view.Reason = "unverified"
	case errors.Is(err, signin.ErrDeclined):
		view.Reason = "declined"
	case errors.Is(err, store.ErrNoHolder):
		view.Reason = "ended"
	default:
		return err
	}
	var prompt string // another account may be let in
	if status == http.StatusForbidden {
		prompt = "login"
	}
	if asked, err := h.cfg.OAuth.Review(req.r, consent); err == nil {
		view.Retry = h.link(req.locale, signin.AuthorizePath) + "?" + asked.Query + "&prompt=" + prompt
		view.Return = h.cfg.OAuth.Deny(asked)
	} else if view.OAuth == nil && h.cfg.Company != nil {
		view.Retry = h.link(req.locale, companyPath, "prompt", prompt)
	}
	return h.render(req, page{Name: "refusal", Data: view, Status: status})
}

func (view refusalView) ReturnsTo() string { return signin.Destination(view.Return) }

// ReturnURL is Return as a link. It may have an app's scheme, which the server
// has checked and a template would not let through.
func (view refusalView) ReturnURL() template.URL { return template.URL(view.Return) } //nolint:gosec // see above
