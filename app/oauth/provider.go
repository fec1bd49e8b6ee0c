package oauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/oauth2"

	"github.com/patternd/patternd/ui/signin"
)

// providerTimeout is for all of one sign-in or check. Clients wait ten seconds.
const providerTimeout = 8 * time.Second

const maxRedirects = 10

const (
	googleIssuer = "https://accounts.google.com"
	entraLogin   = "https://login.microsoftonline."
)

// A provider speaks OpenID Connect with the company's issuer.
type provider struct {
	CompanyConfig
	http       *http.Client
	now        func() time.Time
	discovered atomic.Pointer[discovery]
}

type discovery struct {
	*oidc.Provider
	client       oauth2.Config
	namesItself  bool // every authorization response has iss
	discoveredAt time.Time
}

// keepSecretsAtHost lets only a request for a public document be redirected to
// another origin. A 307 would take our secret and a person's token along.
func keepSecretsAtHost(next *http.Request, via []*http.Request) error {
	first := via[0]
	secret := first.Method != http.MethodGet || first.Header.Get("Authorization") != ""
	if len(via) >= maxRedirects || next.URL.Scheme != first.URL.Scheme || secret && next.URL.Host != first.URL.Host {
		return http.ErrUseLastResponse
	}
	return nil
}

// call bounds an exchange with the provider. It outlives the request, since a
// refresh token that was spent but not stored would sign its person out.
func (p *provider) call(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(oidc.ClientContext(context.WithoutCancel(ctx), p.http), providerTimeout)
}

// discover reads the provider's metadata at first use, and again after a day.
func (p *provider) discover(ctx context.Context) (*discovery, error) {
	if d := p.discovered.Load(); d != nil && p.now().Sub(d.discoveredAt) < confirmationLifetime {
		return d, nil
	}
	found, err := oidc.NewProvider(ctx, p.Issuer)
	if err != nil {
		return nil, err
	}
	var offers struct {
		Scopes      []string `json:"scopes_supported"`
		AuthMethods []string `json:"token_endpoint_auth_methods_supported"`
		Iss         bool     `json:"authorization_response_iss_parameter_supported"`
	}
	if err := found.Claims(&offers); err != nil {
		return nil, err
	}
	client := oauth2.Config{ClientID: p.ClientID, ClientSecret: p.ClientSecret, Endpoint: found.Endpoint(), Scopes: []string{"openid", "email", "profile"}}
	if offers.Scopes == nil || slices.Contains(offers.Scopes, oidc.ScopeOfflineAccess) {
		client.Scopes = append(client.Scopes, oidc.ScopeOfflineAccess)
	}
	if len(p.Allow.groups) > 0 && slices.Contains(offers.Scopes, "groups") {
		client.Scopes = append(client.Scopes, "groups")
	}
	// Left to guess, the library sends a refused grant twice and reports the second error.
	client.Endpoint.AuthStyle = oauth2.AuthStyleInParams
	if p.ClientSecret != "" && (offers.AuthMethods == nil || slices.Contains(offers.AuthMethods, "client_secret_basic")) {
		client.Endpoint.AuthStyle = oauth2.AuthStyleInHeader
	}
	d := &discovery{found, client, offers.Iss, p.now()}
	p.discovered.Store(d)
	return d, nil
}

func (p *provider) signInURL(d *discovery, attempt signin.Attempt, afresh bool) string {
	options := []oauth2.AuthCodeOption{oauth2.S256ChallengeOption(attempt.Verifier), oidc.Nonce(attempt.Nonce)}
	if p.Issuer == googleIssuer {
		options = append(options, oauth2.AccessTypeOffline) // it has no offline_access
	}
	if prompt := p.prompt(d, afresh); prompt != "" {
		options = append(options, oauth2.SetAuthURLParam("prompt", prompt))
	}
	return d.client.AuthCodeURL(attempt.State, options...)
}

// prompt asks for the consent without which OpenID gives no refresh token. Entra
// gives one anyway, and would send everyone who is asked to their admin.
func (p *provider) prompt(d *discovery, afresh bool) string {
	if p.Issuer == googleIssuer {
		return "select_account consent"
	}
	var prompts []string
	if afresh {
		prompts = append(prompts, "login")
	}
	if slices.Contains(d.client.Scopes, oidc.ScopeOfflineAccess) && !strings.HasPrefix(d.client.Endpoint.AuthURL, entraLogin) {
		prompts = append(prompts, "consent")
	}
	return strings.Join(prompts, " ")
}

// claims are what the ID token and the user info endpoint say of someone.
type claims struct {
	Subject  string         `json:"sub"`
	Nonce    string         `json:"nonce"`
	Username string         `json:"preferred_username"`
	Email    string         `json:"email"`
	Verified jsontext.Value `json:"email_verified"` // a boolean or, from some providers, a string
	Groups   oneOrMany      `json:"groups"`

	Workspace string `json:"hd"` // Google's
}

type oneOrMany []string

func (list *oneOrMany) UnmarshalJSON(data []byte) error {
	if jsontext.Value(data).Kind() == '"' {
		data = slices.Concat([]byte("["), data, []byte("]"))
	}
	return json.Unmarshal(data, (*[]string)(list))
}

func (c claims) verified() string { return strings.Trim(string(c.Verified), `"`) }

// claimsOf checks the ID token, if there is one, and completes it from the user
// info endpoint: providers differ in which of the two has what. The subject is
// empty if neither spoke.
func (p *provider) claimsOf(ctx context.Context, d *discovery, token *oauth2.Token) (c claims, err error) {
	if raw, _ := token.Extra("id_token").(string); raw != "" {
		id, err := d.Verifier(&oidc.Config{ClientID: p.ClientID, Now: p.now}).Verify(ctx, raw)
		if err != nil {
			return c, err
		}
		if err := id.Claims(&c); err != nil {
			return c, err
		}
	}
	complete := c.Email != "" && c.Verified != nil && (c.Groups != nil || len(p.Allow.groups) == 0)
	if complete || d.UserInfoEndpoint() == "" {
		return c, nil
	}
	info, err := d.UserInfo(ctx, oauth2.StaticTokenSource(token))
	if err != nil {
		return c, fmt.Errorf("user info: %w", err)
	}
	var more claims
	if err := info.Claims(&more); err != nil {
		return c, fmt.Errorf("user info: %w", err)
	}
	if c.Subject != "" && more.Subject != c.Subject {
		return c, errors.New("the user info is of another subject than the ID token")
	}
	c.Subject, c.Username, c.Workspace = more.Subject, cmp.Or(c.Username, more.Username), cmp.Or(c.Workspace, more.Workspace)
	if more.Email != "" && (c.Email == "" || c.Verified == nil) {
		c.Email, c.Verified = more.Email, more.Verified // only ever as a pair
	}
	if c.Groups == nil {
		c.Groups = more.Groups
	}
	return c, nil
}

// refusesGrant tells the provider's no to a person from its outage, and from a
// fault of our own settings, neither of which says anything about them.
func refusesGrant(err error) bool {
	answer, ok := errors.AsType[*oauth2.RetrieveError](err)
	return ok && answer.Response.StatusCode < http.StatusInternalServerError && answer.Response.StatusCode != http.StatusTooManyRequests &&
		slices.Contains([]string{"invalid_grant", "invalid_request", "access_denied", "interaction_required", "login_required"}, answer.ErrorCode)
}
