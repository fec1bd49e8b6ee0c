package oauth

import (
	"cmp"
	"context"
	"crypto/cipher"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/sync/singleflight"

	"github.com/patternd/patternd/store"
	"github.com/patternd/patternd/tools/text"
	"github.com/patternd/patternd/ui/signin"
)

const (
	// confirmationLifetime is the longest that anyone stays in without the
	// provider's word, be it down or unable to give refresh tokens.
	confirmationLifetime = 24 * time.Hour

	// recheckInterval is how often the provider is asked about someone who reads
	// the pages. A client's every refresh asks too.
	recheckInterval = time.Hour

	// outagePause keeps every page from waiting for a provider that is down.
	outagePause = time.Minute
)

// CompanyConfig is the operator's settings for company sign-in.
type CompanyConfig struct {
	Issuer, ClientID, ClientSecret string
	Allow                          AllowList
}

// Check says what is wrong with the settings, in the flags' names.
func (c CompanyConfig) Check() error {
	u, ok := plainURL(c.Issuer)
	switch {
	case !ok || u.Hostname() == "" || u.RawQuery != "" || u.Scheme != "https" && !signin.IsLoopback(c.Issuer):
		return errors.New("--oidc-issuer takes an https URL, such as https://login.example.com")
	case strings.Contains(u.Path, "/.well-known/"):
		return errors.New("--oidc-issuer takes the issuer itself, without /.well-known/openid-configuration")
	case c.ClientID == "":
		return errors.New("--oidc-issuer needs --oidc-client-id")
	}
	return nil
}

// company decides who gets in, and stays in, on the provider's word.
type company struct {
	provider
	server *Server
	store  *store.Store
	cipher cipher.AEAD

	checks     singleflight.Group // by person: a provider's refresh token may work only once
	lastOutage atomic.Int64       // Unix milliseconds
}

func newCompany(s *Server) (c *company, err error) {
	c = &company{server: s, store: s.cfg.Store}
	c.CompanyConfig, c.http = *s.cfg.Company, &http.Client{Timeout: providerTimeout, CheckRedirect: keepSecretsAtHost}
	c.now = func() time.Time { return s.now() }
	c.cipher, err = c.store.Cipher("provider_token")
	return c, err
}

// CheckProvider logs a mistake in the settings before the first person meets it.
func (s *Server) CheckProvider(ctx context.Context) {
	if s.company == nil {
		return
	}
	call, cancel := s.company.call(ctx)
	defer cancel()
	if _, err := s.company.discover(call); err != nil {
		slog.Warn("the company's sign-in provider cannot be used yet; check --oidc-issuer", "error", loggable(err))
	}
}

// Host implements signin.Company.
func (c *company) Host() string { return signin.Destination(c.Issuer) }

// discoverFor returns the provider's metadata, with the callback by which r's browser returns.
func (c *company) discoverFor(ctx context.Context, r *http.Request) (*discovery, error) {
	base, ok := c.server.base(r)
	if !ok {
		return nil, refuse("invalid_request", needsBaseURL)
	}
	shared, err := c.discover(ctx)
	if err != nil {
		return nil, c.outage(err)
	}
	d := *shared
	d.client.RedirectURL = base + signin.CallbackPath
	return &d, nil
}

// Begin implements signin.Company.
func (c *company) Begin(r *http.Request, afresh bool) (string, signin.Attempt, error) {
	attempt := signin.Attempt{State: rand.Text(), Nonce: rand.Text(), Verifier: oauth2.GenerateVerifier()}
	ctx, cancel := c.call(r.Context())
	defer cancel()
	d, err := c.discoverFor(ctx, r)
	if err != nil {
		return "", attempt, err
	}
	return c.signInURL(d, attempt, afresh), attempt, nil
}

// Finish implements signin.Company.
func (c *company) Finish(r *http.Request, attempt signin.Attempt) (none store.HolderID, err error) {
	ctx, cancel := c.call(r.Context())
	defer cancel()
	d, err := c.discoverFor(ctx, r)
	if err != nil {
		return none, err
	}
	answer := r.URL.Query()
	switch fault := answer.Get("error"); {
	case answer.Get("state") != attempt.State, (d.namesItself || answer.Has("iss")) && answer.Get("iss") != c.Issuer:
		return none, declined(errors.New("the answer has another state or issuer"))
	case fault == "server_error" || fault == unavailable:
		return none, c.outage(errors.New(fault))
	case fault != "":
		return none, declined(errors.New(fault + ": " + answer.Get("error_description")))
	}
	token, err := d.client.Exchange(ctx, answer.Get("code"), oauth2.VerifierOption(attempt.Verifier))
	if refusesGrant(err) {
		return none, declined(err)
	} else if err != nil {
		return none, c.outage(err)
	}
	said, err := c.claimsOf(ctx, d, token)
	if err != nil {
		return none, c.outage(err)
	}
	if said.Subject == "" || said.Nonce != attempt.Nonce {
		return none, declined(errors.New("there is no ID token for this sign-in"))
	}
	who, err := c.admit(said)
	if err != nil {
		slog.Info("a company sign-in was refused", "reason", err)
		return none, err
	}
	id, err := c.store.ConfirmPerson(r.Context(), who, c.seal(who, token.RefreshToken), c.now())
	return store.HolderID{Person: id}, err
}

// admit applies the allow list. An address counts only if it is verified, and
// one that the provider calls unverified is refused outright.
func (c *company) admit(said claims) (store.Identity, error) {
	who := store.Identity{Issuer: c.Issuer, Subject: said.Subject, Groups: said.Groups}
	if said.verified() == "true" {
		who.Email = said.Email
	}
	who.Name = displayName(cmp.Or(who.Email, said.Username, said.Subject))
	allow := c.Allow
	// Anyone can make a private Google account with a work address, and keep it after leaving.
	if c.Issuer == googleIssuer && said.Workspace == "" {
		allow.domains = nil
	}
	switch {
	case said.Email != "" && said.verified() == "false":
		return who, signin.ErrUnverified
	case allow.admits(who):
		return who, nil
	case allow.admits(store.Identity{Email: said.Email}):
		return who, signin.ErrUnverified
	}
	return who, signin.ErrNotAllowed
}

// Confirm implements signin.Company.
func (c *company) Confirm(ctx context.Context, person int64) error {
	after := recheckInterval
	if c.now().Sub(time.UnixMilli(c.lastOutage.Load())) < outagePause {
		after = confirmationLifetime
	}
	_, err := c.vouch(ctx, person, after)
	return err
}

// vouch returns the time until which a person is let in. It asks the provider
// first if its last word is as old as after. While it cannot be asked, that word
// holds for confirmationLifetime; past that, access waits but nothing is lost.
func (c *company) vouch(ctx context.Context, id int64, after time.Duration) (time.Time, error) {
	person, err := c.store.Person(ctx, id)
	switch {
	case err != nil:
		return time.Time{}, err
	case !person.Allowed || !person.BlockedAt.IsZero():
		return time.Time{}, signin.ErrLapsed
	}
	until := person.ConfirmedAt.Add(confirmationLifetime)
	if age := c.now().Sub(person.ConfirmedAt); age >= 0 && age < after {
		return until, nil
	}
	_, err, _ = c.checks.Do(strconv.FormatInt(id, 10), func() (any, error) { return nil, c.recheck(context.WithoutCancel(ctx), id) })
	switch {
	case err == nil:
		return c.now().Add(confirmationLifetime), nil
	case (errors.Is(err, signin.ErrUnreachable) || errors.Is(err, errNoRefreshToken)) && c.now().Before(until):
		return until, nil
	}
	return time.Time{}, err
}

var errNoRefreshToken = fmt.Errorf("%w: it gave no refresh token", signin.ErrLapsed)

// recheck asks the provider about a person, and signs them out if it says no.
func (c *company) recheck(ctx context.Context, id int64) error {
	person, err := c.store.Person(ctx, id)
	if err != nil {
		return err
	}
	who, err := c.ask(ctx, person)
	switch {
	case err == nil:
		if _, err = c.store.ConfirmPerson(ctx, who, nil, c.now()); errors.Is(err, store.ErrNoHolder) {
			return signin.ErrLapsed
		}
	case errors.Is(err, signin.ErrDeclined), errors.Is(err, signin.ErrNotAllowed), errors.Is(err, signin.ErrUnverified):
		slog.Info("a person has lost access", "person", id, "reason", err)
		return cmp.Or(c.store.SignOutPerson(ctx, id), signin.ErrLapsed)
	}
	return err
}

func (c *company) ask(ctx context.Context, person store.Person) (none store.Identity, err error) {
	refreshToken, err := c.cipher.Open(nil, nil, person.ProviderToken, []byte(person.Subject))
	if err != nil {
		return none, errNoRefreshToken
	}
	call, cancel := c.call(ctx)
	defer cancel()
	d, err := c.discover(call)
	if err != nil {
		return none, c.outage(err)
	}
	token, err := d.client.TokenSource(call, &oauth2.Token{RefreshToken: string(refreshToken)}).Token()
	if refusesGrant(err) {
		return none, signin.ErrDeclined
	} else if err != nil {
		return none, c.outage(err)
	}
	if token.RefreshToken != string(refreshToken) {
		if err := c.store.SetProviderToken(ctx, person.ID, c.seal(person.Identity, token.RefreshToken)); err != nil {
			return none, err
		}
	}
	switch said, err := c.claimsOf(call, d, token); {
	case err != nil:
		return none, c.outage(err)
	case said.Subject == "": // the account lives, and that is all that this provider tells
		return person.Identity, nil
	case said.Subject != person.Subject:
		return none, signin.ErrDeclined
	default:
		if said.Email == "" && person.Email != "" {
			said.Email, said.Verified = person.Email, []byte("true")
		}
		return c.admit(said)
	}
}

// seal returns nil for no token.
func (c *company) seal(who store.Identity, refreshToken string) []byte {
	if refreshToken == "" {
		return nil
	}
	return c.cipher.Seal(nil, nil, []byte(refreshToken), []byte(who.Subject))
}

func (c *company) outage(cause error) error {
	c.lastOutage.Store(c.now().UnixMilli())
	slog.Warn("the company's sign-in provider cannot be used", "error", loggable(cause))
	return signin.ErrUnreachable
}

func declined(cause error) error {
	slog.Info("the company's sign-in provider did not sign someone in", "reason", loggable(cause))
	return signin.ErrDeclined
}

// loggable leaves out the body of the token endpoint's answer, which may quote
// the credentials that it was sent.
func loggable(err error) string {
	if answer, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		return text.Clip("the token endpoint answered "+answer.Response.Status+" "+answer.ErrorCode, 300)
	}
	return text.Clip(err.Error(), 300)
}
