// Package client is an MCP client for a proxy: it speaks both protocol eras
// over stdio, Streamable HTTP and HTTP+SSE, hands on JSON undecoded, bounds
// every answer, and never repeats a request.
package client

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/patternd/patternd/tools/wire"
)

const (
	// modernMeta ends inside the object of our capabilities.
	modernMeta = `"` + wire.MetaProtocolVersion + `":"` + wire.ModernVersion + `","` + wire.MetaClientInfo + `":` + clientInfo +
		`,"` + wire.MetaClientCapabilities + `":{`

	// A shared connection speaks for all its callers, some of whom can answer a question.
	forAnyCaller = `,"elicitation":{}`

	// staleAfter is how long an HTTP session may rest before it is checked
	// ahead of a call. Servers expire sessions, and a refused call is not repeated.
	staleAfter = 30 * time.Second
)

// Options are what a session allows a server, and tells it.
type Options struct {
	LargestResult int // no result may exceed it

	Root         string // the folder that answers roots/list
	DeclareRoots bool   // whether the server is invited to ask
}

type transport interface {
	roundTrip(context.Context, *request) answer
	notify(context.Context, *request) error
	close(graceful bool)
}

// A Session is a connection whose era is settled. It is safe for concurrent use.
type Session struct {
	handshake

	transport transport
	peer      *peer
	listener  sync.WaitGroup
	lastID    atomic.Int64
	lastUsed  atomic.Pointer[time.Time] // only where a server can forget us unnoticed
}

// Context ends when the session can take no more requests.
func (s *Session) Context() context.Context { return s.peer.alive }

// Err says why the session is broken, or is nil.
func (s *Session) Err() error { return s.peer.err() }

// Close ends the session; a program and its descendants are gone when it
// returns. With graceful, the program first has a moment to exit by itself.
func (s *Session) Close(graceful bool) {
	s.transport.close(graceful)
	s.listener.Wait()
}

func (s *Session) request(version, method string, limit int, params ...[]byte) *request {
	if version == wire.ModernVersion {
		if len(params) > 0 {
			params = append(params, []byte(","))
		}
		params = append(params, []byte(`"_meta":{`+modernMeta+s.peer.capabilities+forAnyCaller+"}}"))
	}
	r := newRequest(s.lastID.Add(1), method, params...)
	r.version, r.limit = version, limit
	return r
}

func (s *Session) send(ctx context.Context, r *request) (jsontext.Value, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	a := s.transport.roundTrip(ctx, r)
	if t, ok := s.transport.(*streamable); ok && t.session.Load() != nil {
		s.lastUsed.Store(new(time.Now()))
	}
	return a.result, a.err
}

func quote(text string) []byte {
	quoted, _ := jsontext.AppendQuote(nil, text) // reports only the replaced UTF-8
	return quoted
}

// ping is sent for its effect on the session; any answer will do.
func (s *Session) ping(ctx context.Context) {
	method := "ping"
	if s.version == wire.ModernVersion {
		method = "server/discover"
	}
	_, _ = s.send(ctx, s.request(s.version, method, minFrameBytes))
}

// DropIfBlocked breaks the session if its program has kept a write waiting for
// as long as timeout.
func (s *Session) DropIfBlocked(timeout time.Duration) {
	if t, ok := s.transport.(*stdio); ok && t.blockedFor() >= timeout {
		s.peer.fail(errors.New("the server stopped reading its input"))
	}
}

// DropIfSilent pings the server, and breaks the session if nothing at all is
// heard from it within timeout.
func (s *Session) DropIfSilent(ctx context.Context, timeout time.Duration) {
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	before := s.peer.heard.Load()
	if s.ping(limited); ctx.Err() == nil && limited.Err() != nil && s.peer.heard.Load() == before {
		s.peer.fail(errors.New("the server stopped answering"))
	}
}
