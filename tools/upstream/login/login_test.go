package login

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/oauth2"

	"github.com/patternd/patternd/tools/upstream/config"
)

// provider is a protected server with its authorization server. It rotates
// refresh tokens, and refuses one that was spent.
type provider struct {
	*httptest.Server

	mu        sync.Mutex
	issued    int
	challenge string
	scope     string // of the latest authorization
	tokensAt  string // the token endpoint's origin, if it is another
	failWith  int    // the token endpoint's status, if not zero
}

func newProvider(t *testing.T) *provider {
	p, mux := &provider{}, http.NewServeMux()
	p.Server = httptest.NewServer(mux)
	t.Cleanup(p.Close)
	answer := func(pattern string, handle func(http.ResponseWriter, *http.Request) (int, string)) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			p.mu.Lock()
			defer p.mu.Unlock()
			w.Header().Set("Content-Type", "application/json")
			status, body := handle(w, r)
			w.WriteHeader(status)
			fmt.Fprint(w, strings.ReplaceAll(body, "BASE", p.URL))
		})
	}
	fixed := func(pattern string, status int, body string) {
		answer(pattern, func(http.ResponseWriter, *http.Request) (int, string) { return status, body })
	}
	fixed("/.well-known/oauth-protected-resource/mcp", 200, `{"resource":"BASE/mcp","authorization_servers":["BASE"]}`)
	answer("/.well-known/oauth-authorization-server", func(http.ResponseWriter, *http.Request) (int, string) {
		return 200, `{"issuer":"BASE","authorization_endpoint":"BASE/authorize","token_endpoint":"` + cmp.Or(p.tokensAt, "BASE") + `/token",
			"registration_endpoint":"BASE/register","code_challenge_methods_supported":["S256"],"authorization_response_iss_parameter_supported":true}`
	})
	fixed("/register", 201, `{"client_id":"registered","token_endpoint_auth_method":"none"}`)
	answer("/mcp", func(w http.ResponseWriter, _ *http.Request) (int, string) {
		w.Header().Set("WWW-Authenticate", `Bearer scope="read"`)
		return 401, `{}`
	})
	answer("/authorize", func(w http.ResponseWriter, r *http.Request) (int, string) {
		p.challenge, p.scope = r.FormValue("code_challenge"), r.FormValue("scope")
		w.Header().Set("Location", r.FormValue("redirect_uri")+"?"+url.Values{"code": {"code"}, "state": {r.FormValue("state")}, "iss": {p.URL}}.Encode())
		return 302, ""
	})
	answer("/token", func(_ http.ResponseWriter, r *http.Request) (int, string) {
		if p.failWith != 0 {
			return p.failWith, `{"error_description":"you sent ` + r.FormValue("refresh_token") + `"}`
		}
		proven := r.FormValue("refresh_token") == fmt.Sprint("refresh-", p.issued) || oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) == p.challenge
		if !proven || r.FormValue("resource") != p.URL+"/mcp" {
			return 400, `{"error":"invalid_grant"}`
		}
		p.issued++
		return 200, fmt.Sprintf(`{"access_token":"access-%d","refresh_token":"refresh-%[1]d","token_type":"Bearer","expires_in":3600}`, p.issued)
	})
	return p
}

func (p *provider) change(change func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change()
}

// account opens the provider's account in dir, as a process that starts after some time would.
func (p *provider) account(dir string, after time.Duration) *Account {
	a := NewAccount(dir, &config.Server{Name: "s", URL: p.URL + "/mcp"})
	a.now = func() time.Time { return time.Now().Add(after) }
	return a
}

// consent is a Browser whose user agrees.
func consent(_ context.Context, page *url.URL) (url.Values, error) {
	response, err := (&http.Client{CheckRedirect: noRedirect}).Get(page.String())
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	back, err := response.Location()
	return back.Query(), err
}

func signedIn(t *testing.T) (p *provider, dir string) {
	p, dir = newProvider(t), t.TempDir()
	if err := p.account(dir, 0).SignIn(t.Context(), "http://127.0.0.1/callback", consent); err != nil {
		t.Fatal(err)
	}
	return p, dir
}

func wantToken(t *testing.T, a *Account, want string) {
	t.Helper()
	if token, err := a.Token(t.Context()); token != want || err != nil {
		t.Errorf("the token is %q, %v; want %q", token, err, want)
	}
}

func TestASignInSurvivesARestartAndStaysWithItsURL(t *testing.T) {
	p, dir := signedIn(t)
	wantToken(t, p.account(dir, 0), "access-1")
	wantToken(t, NewAccount(dir, &config.Server{Name: "s", URL: p.URL + "/other"}), "")
	if info, err := os.Stat(string(p.account(dir, 0).file)); err != nil || info.Mode().Perm()&0o077 != 0 {
		t.Errorf("the file is %v, %v", info, err)
	}
	if err := p.account(dir, 0).SignOut(t.Context()); err != nil {
		t.Fatal(err)
	}
	wantToken(t, p.account(dir, 0), "")
}

func TestSigningOutClearsADamagedSignIn(t *testing.T) {
	p, dir := signedIn(t)
	a := p.account(dir, 0)
	if err := os.WriteFile(string(a.file), []byte(`{"access_token":"access-1",`), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := a.SignOut(t.Context()); err != nil {
		t.Fatal(err)
	}
	wantToken(t, a, "")
}

func TestManyProcessesSpendARefreshTokenOnce(t *testing.T) {
	p, dir := signedIn(t)
	var all sync.WaitGroup
	for range 4 {
		a := p.account(dir, 58*time.Minute)
		for range 4 {
			all.Go(func() { wantToken(t, a, "access-2") })
		}
	}
	all.Wait()
	wantToken(t, p.account(dir, 3*time.Hour), "access-3")
}

func TestAnOutageLosesNothingAndADeadGrantSignsOut(t *testing.T) {
	p, dir := signedIn(t)
	p.change(func() { p.failWith = http.StatusServiceUnavailable })
	wantToken(t, p.account(dir, 58*time.Minute), "access-1")
	if _, err := p.account(dir, 2*time.Hour).Token(t.Context()); err == nil || !strings.Contains(err.Error(), "503") || strings.Contains(err.Error(), "refresh-1") {
		t.Errorf("past its expiry: %v", err)
	}
	p.change(func() { p.failWith = 0 })
	wantToken(t, p.account(dir, 2*time.Hour), "access-2")

	p.change(func() { p.issued = 9 })
	late := p.account(dir, 4*time.Hour)
	if wantToken(t, late, ""); late.SignedIn() {
		t.Error("still signed in")
	}
}

func TestARejectionRefreshesOrWidensTheNextSignIn(t *testing.T) {
	p, dir := signedIn(t)
	a := p.account(dir, 0)
	reject := func(token string, status int, challenge string) {
		if err := a.Rejected(t.Context(), token, &http.Response{StatusCode: status, Header: http.Header{"Www-Authenticate": {challenge}}}); err != nil {
			t.Fatal(err)
		}
	}
	reject("access-1", 401, "Bearer")
	wantToken(t, a, "access-2")
	reject("access-1", 401, "Bearer") // a slower call that still had the old token
	reject("access-2", 403, `Bearer error="insufficient_scope", scope="write"`)
	wantToken(t, a, "access-2")
	if err := a.SignIn(t.Context(), "http://127.0.0.1/callback", consent); err != nil || !strings.Contains(p.scope, "read") || !strings.Contains(p.scope, "write") {
		t.Errorf("asked for %q, %v", p.scope, err)
	}
}

func TestAFailedSignInKeepsTheEarlierOne(t *testing.T) {
	p, dir := signedIn(t)
	for member, value := range map[string]string{"iss": "https://elsewhere.example", "state": "forged", "error": "access_denied"} {
		err := p.account(dir, 0).SignIn(t.Context(), "http://127.0.0.1/callback", func(ctx context.Context, page *url.URL) (url.Values, error) {
			answer, err := consent(ctx, page)
			answer.Set(member, value)
			return answer, err
		})
		if err == nil {
			t.Errorf("signed in with %s=%s", member, value)
		}
	}
	wantToken(t, p.account(dir, 0), "access-1")
}

func TestALocalSignInTakesARedirectOrAPastedAddress(t *testing.T) {
	p := newProvider(t)
	a, pasted := p.account(t.TempDir(), 0), make(chan string, 2)
	for i, show := range []func(string){
		func(page string) {
			if response, err := http.Get(page); err == nil {
				response.Body.Close()
			}
		},
		func(page string) {
			address, _ := url.Parse(page)
			answer, _ := consent(t.Context(), address)
			pasted <- "http://127.0.0.1/callback?state=stale"
			pasted <- address.Query().Get("redirect_uri") + "?" + answer.Encode()
		},
	} {
		if err := a.SignInLocally(t.Context(), show, pasted); err != nil {
			t.Fatal(err)
		}
		wantToken(t, a, fmt.Sprint("access-", i+1))
	}
}

func TestAPendingSignInFinishesOnceHoweverOftenItReturns(t *testing.T) {
	p := newProvider(t)
	a, pending := p.account(t.TempDir(), 0), &Pending{}
	page, err := pending.Begin(t.Context(), a, "http://127.0.0.1/callback")
	if err != nil {
		t.Fatal(err)
	}
	address, _ := url.Parse(page)
	query, _ := consent(t.Context(), address)
	answer, _ := url.Parse(address.Query().Get("redirect_uri") + "?" + query.Encode())
	for _, other := range []url.URL{{Path: answer.Path, RawQuery: "state=forged&code=code"}, {Path: "/callback", RawQuery: answer.RawQuery}} {
		if _, err := pending.Finish(&other); err == nil {
			t.Errorf("%s finished", &other)
		}
	}
	for range 2 {
		if server, err := pending.Finish(answer); server != "s" || err != nil {
			t.Errorf("finished %q, %v", server, err)
		}
	}
	wantToken(t, a, "access-1")
}

func TestAConfiguredSecretStaysWithItsTokenEndpoint(t *testing.T) {
	p := newProvider(t)
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the secret went elsewhere") }))
	defer elsewhere.Close()
	a := p.account(t.TempDir(), 0)
	a.server.OAuth.ClientID, a.server.OAuth.ClientSecret = "id", "secret"
	for _, tokensAt := range []string{"", "", elsewhere.URL} {
		p.change(func() { p.tokensAt = tokensAt })
		if err := a.SignIn(t.Context(), "http://127.0.0.1/callback", consent); (err == nil) != (tokensAt == "") {
			t.Errorf("with tokens at %q: %v", tokensAt, err)
		}
	}
	wantToken(t, a, "access-2")
}

func TestAReplacedTokenIsStillASecret(t *testing.T) {
	p, dir := signedIn(t)
	a := p.account(dir, 0)
	wantToken(t, a, "access-1")
	a.now = func() time.Time { return time.Now().Add(time.Hour) }
	wantToken(t, a, "access-2")
	if secrets := a.Secrets(); !slices.Contains(secrets, "access-1") {
		t.Errorf("the secrets are %q", secrets)
	}
}

func TestASilentAuthorizationServerHoldsUpNoTokenThatIsStillGood(t *testing.T) {
	p, dir := signedIn(t)
	a := p.account(dir, 0)
	wantToken(t, a, "access-1")
	a.now = func() time.Time { return time.Now().Add(57 * time.Minute) }
	p.change(func() { wantToken(t, a, "access-1") }) // the provider answers nothing meanwhile
	wantToken(t, p.account(dir, 57*time.Minute), "access-2")
	<-a.loading.DoChan("", func() (any, error) { return "", nil })
}
