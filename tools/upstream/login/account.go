// Package login signs patternd in to an installed server with OAuth, and keeps
// the tokens fresh. Processes that share a folder share each sign-in.
package login

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
	"golang.org/x/sync/singleflight"

	"github.com/patternd/patternd/tools/upstream/config"
)

const (
	// rereadAfter is how soon another process's sign-in or sign-out takes hold.
	rereadAfter = time.Second

	requestTimeout = 30 * time.Second

	// refreshWait is how long a refresh holds up requests for which the old token is still good.
	refreshWait = time.Second

	// maxUsedTokens covers the tokens that the longest call can outlive.
	maxUsedTokens = 64
)

// An Account is patternd's sign-in to one server. It is safe for concurrent use.
type Account struct {
	server *config.Server
	file   file
	now    func() time.Time

	cached     atomic.Pointer[cachedToken]
	loading    singleflight.Group
	challenged atomic.Bool

	mu   sync.Mutex
	used []string // the latest access tokens, which an answer may quote after they were replaced
}

type cachedToken struct {
	token  string
	expiry time.Time
	err    error
	readAt time.Time
}

// NewAccount keeps the sign-in to server in the folder dir. It belongs to the
// server's name and URL together, so an edited entry cannot take a token elsewhere.
func NewAccount(dir string, server *config.Server) *Account {
	return &Account{server: server, file: fileFor(dir, server), now: time.Now}
}

// Token returns the access token, refreshed if it is due, or "" if nobody has signed in.
func (a *Account) Token(ctx context.Context) (string, error) {
	old := a.cached.Load()
	if old != nil && a.now().Sub(old.readAt) < rereadAfter {
		return old.token, old.err
	}
	// A refresh outlives its caller: a rotated token that is not saved is lost.
	loaded := a.loading.DoChan("", func() (any, error) {
		c := a.load(context.WithoutCancel(ctx))
		a.noteUsed(c.token)
		a.cached.Store(c)
		return c.token, c.err
	})
	var overdue <-chan time.Time
	if old != nil && a.now().Add(refreshWait+rereadAfter).Before(old.expiry) {
		overdue = time.After(refreshWait)
	}
	select {
	case result := <-loaded:
		return result.Val.(string), result.Err
	case <-overdue:
		return old.token, nil
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

func (a *Account) noteUsed(token string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if !slices.Contains(a.used, token) {
		a.used = append(a.used[max(0, len(a.used)+1-maxUsedTokens):], token)
	}
}

func (a *Account) load(ctx context.Context) *cachedToken {
	r, err := a.file.read()
	if err == nil && r.due(a.now()) {
		err = a.file.update(ctx, func(latest *record) (err error) {
			if latest.due(a.now()) { // unless another process was first
				err = a.refresh(ctx, latest)
			}
			r = *latest
			return err
		})
	}
	if a.now().Before(r.Expiry) {
		err = nil // the old token outlasts an outage of the authorization server
	}
	return &cachedToken{r.AccessToken, r.Expiry, err, a.now()}
}

func (a *Account) refresh(ctx context.Context, r *record) error {
	// Only this client of x/oauth2 can send resource along with a refresh token.
	request := clientcredentials.Config{
		ClientID: r.ClientID, ClientSecret: r.ClientSecret, TokenURL: r.TokenURL, AuthStyle: r.AuthStyle,
		EndpointParams: url.Values{"grant_type": {"refresh_token"}, "refresh_token": {r.RefreshToken}, "resource": {r.Resource}},
	}
	if a.server.OAuth.ClientID == r.ClientID {
		request.ClientSecret = a.server.OAuth.ClientSecret
	}
	token, err := request.Token(context.WithValue(ctx, oauth2.HTTPClient, &http.Client{Timeout: requestTimeout, CheckRedirect: noRedirect}))
	refusal, refused := errors.AsType[*oauth2.RetrieveError](err)
	switch {
	case refused && slices.Contains([]string{"invalid_grant", "invalid_client", "unauthorized_client"}, refusal.ErrorCode):
		r.AccessToken, r.RefreshToken = "", "" // the server's 401 then asks for a new sign-in
	case err != nil:
		return fmt.Errorf("the sign-in could not be refreshed: %w", withoutBody(err))
	default:
		r.setToken(token, a.now())
	}
	return nil
}

// Rejected records that the server answered a request made with token by 401 or
// 403. The next Token refreshes after a 401, and the next sign-in asks for the
// scopes that the answer names.
func (a *Account) Rejected(ctx context.Context, token string, response *http.Response) error {
	defer a.cached.Store(nil)
	a.challenged.Store(true)
	scopes := challengedScopes(response.Header)
	if token == "" && len(scopes) == 0 {
		return nil
	}
	return a.file.update(ctx, func(r *record) error {
		r.Scopes = union(r.Scopes, scopes)
		if response.StatusCode == http.StatusUnauthorized && token == r.AccessToken && token != "" {
			r.RefreshAt, r.Expiry = a.now(), time.Time{}
		}
		return nil
	})
}

// Challenged reports whether the server has refused a request for its credential.
func (a *Account) Challenged() bool { return a.challenged.Load() }

// SignedIn reports whether a token is stored.
func (a *Account) SignedIn() bool {
	r, _ := a.file.read()
	return r.AccessToken != ""
}

// SignOut forgets the tokens and the client.
func (a *Account) SignOut(ctx context.Context) error {
	defer a.cached.Store(nil)
	return a.file.update(ctx, func(r *record) error {
		*r = record{}
		return nil
	})
}

// Secrets returns what must not appear in a diagnostic.
func (a *Account) Secrets() []string {
	r, _ := a.file.read()
	a.mu.Lock()
	defer a.mu.Unlock()
	return append([]string{r.AccessToken, r.RefreshToken, r.ClientSecret}, a.used...)
}

func challengedScopes(header http.Header) []string {
	challenges, _ := oauthex.ParseWWWAuthenticate(header.Values("WWW-Authenticate")) // a malformed one names none
	for _, challenge := range challenges {
		if challenge.Scheme == "bearer" {
			return strings.Fields(challenge.Params["scope"])
		}
	}
	return nil
}

func union(lists ...[]string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists...))))
}

func noRedirect(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }

// withoutBody keeps a token endpoint's answer, which may repeat a secret, out of an error.
func withoutBody(err error) error {
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		return fmt.Errorf("the token endpoint answered %.40q", cmp.Or(refusal.ErrorCode, refusal.Response.Status))
	}
	return err
}
