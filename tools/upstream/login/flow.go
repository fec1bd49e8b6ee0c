package login

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"github.com/patternd/patternd/tools/text"
)

const maxErrorBytes = 400

// A Browser takes the operator to an authorization page, and returns the query
// with which that page sends them back to the redirect URL.
type Browser func(ctx context.Context, page *url.URL) (url.Values, error)

// SignIn runs the authorization code flow and stores its tokens. Until it
// succeeds, an earlier sign-in stays in force. Its error is safe to show.
func (a *Account) SignIn(ctx context.Context, redirectURL string, browser Browser) error {
	err := a.signIn(ctx, redirectURL, browser)
	if err == nil || ctx.Err() != nil {
		return err
	}
	return errors.New(text.Clip(a.server.Redactor(nil).With(a.Secrets()...).Line(err.Error()), maxErrorBytes))
}

func (a *Account) signIn(ctx context.Context, redirectURL string, browser Browser) error {
	f := &flow{Account: a, browser: browser}
	f.earlier, _ = a.file.read() // a damaged record is replaced
	request, response, err := a.probe(ctx)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	status := response.StatusCode

	f.client = discoveryClient(ctx, request.URL)
	handler, err := auth.NewAuthorizationCodeHandler(f.handlerConfig(redirectURL))
	if err != nil {
		return err
	}
	response.StatusCode = http.StatusUnauthorized // the operator asked, whatever the probe met
	err = withoutBody(handler.Authorize(ctx, request, response))
	if err != nil && f.resource == "" && status/100 == 2 {
		return fmt.Errorf("the server asks for no sign-in, and offers none: %w", err)
	}
	return err
}

// probe sends a request without a token, for the challenge in its answer. The
// request that it returns names the resource.
func (a *Account) probe(ctx context.Context) (*http.Request, *http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, a.server.URL, strings.NewReader(`{"jsonrpc":"2.0","id":0,"method":"tools/list"}`))
	if err != nil {
		return nil, nil, errors.New("the url is not valid")
	}
	for name, value := range a.server.Headers {
		request.Header.Set(name, value)
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json, text/event-stream")
	response, err := (&http.Client{Timeout: requestTimeout, CheckRedirect: noRedirect}).Do(request)
	if err != nil {
		return nil, nil, errors.Unwrap(err) // without the URL, which may hold a secret
	}
	_ = response.Body.Close()
	response.Body = http.NoBody

	resource := url.URL{Scheme: request.URL.Scheme, Host: request.URL.Host, Path: request.URL.Path, RawPath: request.URL.RawPath}
	request, err = http.NewRequestWithContext(ctx, http.MethodPost, cmp.Or(a.server.OAuth.Resource, resource.String()), nil)
	return request, response, err
}

// discoveryClient lets only a server on a private network name an authorization
// server on one. The SDK refuses such addresses unless it is given a dialer.
func discoveryClient(ctx context.Context, server *url.URL) *http.Client {
	client := &http.Client{Timeout: requestTimeout}
	addresses, _ := net.DefaultResolver.LookupNetIP(ctx, "ip", server.Hostname())
	if slices.ContainsFunc(addresses, func(a netip.Addr) bool { return a.IsPrivate() || a.IsLoopback() }) {
		client.Transport = http.DefaultTransport
	}
	return client
}

// A flow is one run of SignIn.
type flow struct {
	*Account
	browser  Browser
	client   *http.Client
	earlier  record
	resource string // known once discovery has succeeded
}

func (f *flow) handlerConfig(redirectURL string) *auth.AuthorizationCodeHandlerConfig {
	settings := f.server.OAuth
	c := &auth.AuthorizationCodeHandlerConfig{
		RedirectURL: redirectURL, Client: f.client, RequestRefreshToken: true, AcceptUnadvertisedIss: true,
		AuthorizationCodeFetcher: f.fetchCode, NewTokenSource: f.save,
		ScopeFilter: func(discovered []string) []string {
			if len(settings.Scopes) > 0 {
				return settings.Scopes
			}
			return union(discovered, f.earlier.Scopes)
		},
		DynamicClientRegistrationConfig: &auth.DynamicClientRegistrationConfig{Metadata: &oauthex.ClientRegistrationMetadata{
			ClientName: "patternd", RedirectURIs: []string{redirectURL},
			GrantTypes: []string{"authorization_code", "refresh_token"}, ResponseTypes: []string{"code"},
		}},
	}
	switch {
	case strings.HasPrefix(settings.ClientID, "https://"):
		c.ClientIDMetadataDocumentConfig = &auth.ClientIDMetadataDocumentConfig{URL: settings.ClientID}
	case settings.ClientSecret != "":
		c.PreregisteredClient = &oauthex.ClientCredentials{ClientID: settings.ClientID, ClientSecretAuth: &oauthex.ClientSecretAuth{ClientSecret: settings.ClientSecret}}
	case settings.ClientID != "":
		c.PreregisteredClient = &oauthex.ClientCredentials{ClientID: settings.ClientID}
	}
	return c
}

func (f *flow) fetchCode(ctx context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
	page, err := url.Parse(args.URL)
	if err != nil {
		return nil, err
	}
	if page.Scheme != "https" && page.Scheme != "http" {
		return nil, errors.New("the authorization endpoint is not a web address")
	}
	f.resource = page.Query().Get("resource")
	// A configured client belongs to the token endpoint that it was first used at.
	// The only request still to come is the one to that endpoint.
	if first, err := url.Parse(f.earlier.TokenURL); err == nil && f.earlier.ClientID != "" && f.earlier.ClientID == f.server.OAuth.ClientID {
		f.client.Transport = onlyHost(first.Host)
	}
	answer, err := f.browser(ctx, page)
	if err != nil {
		return nil, err
	}
	if answer.Has("error") {
		return nil, fmt.Errorf("the authorization server answered %.40q", answer.Get("error"))
	}
	return &auth.AuthorizationResult{Code: answer.Get("code"), State: answer.Get("state"), Iss: answer.Get("iss")}, nil
}

// onlyHost is a transport that sends to no other.
type onlyHost string

func (host onlyHost) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.URL.Host != string(host) {
		if r.Body != nil {
			_ = r.Body.Close()
		}
		return nil, fmt.Errorf("the configured client is for %s, and the server now names another authorization server; sign out first if that is right", host)
	}
	return http.DefaultTransport.RoundTrip(r)
}

func (f *flow) save(ctx context.Context, client *oauth2.Config, token *oauth2.Token) (oauth2.TokenSource, error) {
	defer f.cached.Store(nil)
	return oauth2.StaticTokenSource(token), f.file.update(ctx, func(r *record) error {
		*r = record{
			TokenURL: client.Endpoint.TokenURL, AuthStyle: client.Endpoint.AuthStyle,
			ClientID: client.ClientID, Resource: f.resource,
			// The SDK asks for offline_access afresh wherever it is offered.
			Scopes: slices.DeleteFunc(slices.Clone(client.Scopes), func(scope string) bool { return scope == "offline_access" }),
		}
		if client.ClientID != f.server.OAuth.ClientID {
			r.ClientSecret = client.ClientSecret
		}
		r.setToken(token, f.now())
		return nil
	})
}
