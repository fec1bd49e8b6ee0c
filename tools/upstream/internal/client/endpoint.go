package client

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/patternd/patternd/tools/upstream/login"
)

// backgroundTimeout bounds a request that nobody waits for, such as a cancellation.
const backgroundTimeout = time.Second

// An Endpoint is a server's URL with its credentials. It outlives its
// sessions, so that losing one never cuts off a call that is under way.
type Endpoint struct {
	url       *url.URL
	header    http.Header
	account   *login.Account // if not nil, supplies a bearer token for each request
	transport *http.Transport

	life context.Context
	end  context.CancelFunc

	mu     sync.Mutex
	closed bool
	active sync.WaitGroup
}

// NewEndpoint connects to nothing yet. Its errors never quote the URL.
func NewEndpoint(address string, headers map[string]string, account *login.Account) (*Endpoint, error) {
	parsed, err := url.Parse(address)
	switch {
	case address == "":
		return nil, errors.New("the url is empty")
	case err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https":
		return nil, errors.New("the url is not a valid http:// or https:// address")
	}
	e := &Endpoint{url: parsed, account: account, header: http.Header{"User-Agent": {clientName}}, transport: &http.Transport{
		Proxy:                  http.ProxyFromEnvironment,
		DialContext:            (&net.Dialer{Timeout: 30 * time.Second}).DialContext,
		ForceAttemptHTTP2:      true,
		HTTP2:                  &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
		TLSHandshakeTimeout:    30 * time.Second,
		MaxIdleConnsPerHost:    64,
		IdleConnTimeout:        50 * time.Second,
		MaxResponseHeaderBytes: 256 << 10,
	}}
	for name, value := range headers {
		e.header.Set(name, strings.TrimSpace(value))
	}
	e.life, e.end = context.WithCancel(context.Background())
	return e, nil
}

// Close ends every request and connection. Close its sessions first.
func (e *Endpoint) Close() {
	e.mu.Lock()
	e.closed = true
	e.mu.Unlock()
	e.end()
	e.active.Wait()
	e.transport.CloseIdleConnections()
}

func (e *Endpoint) enter() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	if !e.closed {
		e.active.Add(1)
	}
	return !e.closed
}

// bind returns a context that Close ends too. Close waits for release.
func (e *Endpoint) bind(ctx context.Context) (bound context.Context, release func(), err error) {
	if !e.enter() {
		return nil, nil, errClosed
	}
	bound, cancel := context.WithCancel(ctx)
	stop := context.AfterFunc(e.life, cancel)
	return bound, func() { stop(); cancel(); e.active.Done() }, nil
}

// inBackground runs a short request in the background. Close lets it finish.
func (e *Endpoint) inBackground(send func(context.Context)) {
	if !e.enter() {
		return
	}
	go func() {
		defer e.active.Done()
		ctx, cancel := context.WithTimeout(context.Background(), backgroundTimeout)
		defer cancel()
		send(ctx)
	}()
}

// send makes exactly one request. It uses no http.Client, so no redirect can
// take a credential or a call elsewhere.
func (e *Endpoint) send(ctx context.Context, method string, target *url.URL, header http.Header, body []byte) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, method, target.String(), bytes.NewReader(body))
	if err != nil {
		return nil, errors.New("the url is not valid")
	}
	req.Header = e.header.Clone()
	maps.Copy(req.Header, header)
	req.Host = req.Header.Get("Host")
	if body != nil {
		req.Header.Set("Content-Type", "application/json")
	}
	if user := e.url.User; user != nil && req.Header.Get("Authorization") == "" {
		password, _ := user.Password()
		req.SetBasicAuth(user.Username(), password)
	}
	if req.Header["Idempotency-Key"] != nil || req.Header["X-Idempotency-Key"] != nil {
		req.GetBody = nil // or net/http would take these as leave to repeat a POST
	}
	response, err := e.roundTrip(req)
	if failed := (*net.OpError)(nil); errors.As(err, &failed) && failed.Op == "dial" {
		return nil, NotSent(err)
	}
	return response, err
}

// roundTrip repeats no request that was refused for its token: the next one has a fresh token.
func (e *Endpoint) roundTrip(req *http.Request) (*http.Response, error) {
	if e.account == nil {
		return e.transport.RoundTrip(req)
	}
	token, err := e.account.Token(req.Context())
	if err != nil {
		return nil, NotSent(err)
	}
	if token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := e.transport.RoundTrip(req)
	if err == nil && statusError(response.StatusCode).Is(ErrUnauthorized) {
		if err := e.account.Rejected(req.Context(), token, response); err != nil {
			slog.Warn("an installed server's sign-in could not be updated", "error", err)
		}
	}
	return response, err
}

// A statusError is an HTTP answer that carries no JSON-RPC.
type statusError int

func (code statusError) Is(target error) bool {
	return target == ErrUnauthorized && (code == http.StatusUnauthorized || code == http.StatusForbidden)
}

func (code statusError) Error() string {
	switch {
	case code.Is(ErrUnauthorized):
		return fmt.Sprintf("the credential is missing or was rejected (HTTP %d); sign in on the Servers page or with 'patternd servers login NAME', or set a token in a header", int(code))
	case code/100 == 3:
		return fmt.Sprintf("the server answered with a redirect (HTTP %d), which is followed only on connecting, as a 307 or 308 within the origin; configure the final url", int(code))
	}
	return fmt.Sprintf("the server answered HTTP %d %s", int(code), http.StatusText(int(code)))
}

func isEventStream(response *http.Response) bool {
	return strings.HasPrefix(strings.ToLower(response.Header.Get("Content-Type")), "text/event-stream")
}
