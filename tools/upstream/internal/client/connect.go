package client

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/patternd/patternd/tools/wire"
)

const (
	clientName = "patternd"
	clientInfo = `{"name":"` + clientName + `","version":"1"}`

	handshakeBytes = 4 * minFrameBytes

	// probeTimeout is how long an HTTP server has to show that it is modern.
	probeTimeout = 2 * time.Second

	// probeAfter is how long a program may leave initialize unanswered before it is probed too.
	probeAfter = 5 * time.Second
)

var (
	// Some servers still answer with the draft that came before the first version.
	legacyVersions = slices.Concat(wire.Versions[1:], []string{"2024-10-07"})

	errOtherEra   = errors.New("the server speaks no protocol version that is supported")
	errDiedProbed = errors.New("the program ended after server/discover")
)

// ConnectProgram opens a session with the program that start runs.
// On failure the program has been stopped.
//
// It opens with initialize, since an older program may ignore server/discover
// or die of it. Silence may mean a slow start or a newer program, so after a
// while the probe is sent too; a program that then dies gets a second start without it.
func ConnectProgram(ctx context.Context, start func() (Program, error), options Options) (*Session, error) {
	open := func(handshake func(*Session) error) (*Session, error) {
		program, err := start()
		if err != nil {
			return nil, err
		}
		transport := newStdio(program, options)
		s := &Session{transport: transport, peer: transport.peer}
		return s.orClose(handshake(s))
	}
	s, err := open(func(s *Session) error { return s.negotiateOrProbe(ctx) })
	if errors.Is(err, errDiedProbed) {
		return open(func(s *Session) error { return s.negotiate(ctx) })
	}
	return s, err
}

func (s *Session) negotiateOrProbe(ctx context.Context) error {
	timeout := probeAfter
	if deadline, bounded := ctx.Deadline(); bounded {
		timeout = min(timeout, time.Until(deadline)/2)
	}
	probing, stopProbing := context.WithCancel(ctx)
	defer stopProbing()
	opening, stopOpening := context.WithCancel(ctx)
	defer stopOpening()

	probed := make(chan handshake)
	probe := time.AfterFunc(timeout, func() {
		settled, err := s.discover(probing)
		if err == nil {
			stopOpening()
		}
		probed <- settled
	})
	err := s.negotiate(opening)
	if probe.Stop() {
		return err
	}

	// An older program now refuses the probe, ignores it, or dies.
	defer time.AfterFunc(timeout/4, stopProbing).Stop()
	switch settled := <-probed; {
	case s.Err() != nil:
		return errDiedProbed
	case err != nil && settled.version != "":
		s.handshake = settled
		return nil
	}
	return err
}

// ConnectSSE opens a session on the HTTP+SSE transport.
func (e *Endpoint) ConnectSSE(ctx context.Context, options Options) (*Session, error) {
	transport, err := openSSE(ctx, e, options)
	if err != nil {
		return nil, err
	}
	s := &Session{transport: transport, peer: transport.peer}
	return s.orClose(s.negotiate(ctx))
}

// Connect opens a session on Streamable HTTP, or on HTTP+SSE if the server
// takes no POST at the URL. Here the modern era is tried first: a refusal costs
// one request, and a server without sessions has none to lose.
func (e *Endpoint) Connect(ctx context.Context, options Options) (*Session, error) {
	probe, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	s := e.newSession(options)
	var err error
	if s.handshake, err = s.discover(probe); err == nil {
		return s.orClose(nil)
	}

	s = e.newSession(options)
	s, err = s.orClose(s.negotiate(ctx))
	if status, _ := errors.AsType[statusError](err); slices.Contains([]statusError{http.StatusBadRequest, http.StatusNotFound, http.StatusMethodNotAllowed}, status) {
		if s, sseErr := e.ConnectSSE(ctx, options); sseErr == nil {
			return s, nil
		}
	}
	return s, err
}

func (e *Endpoint) newSession(options Options) *Session {
	transport := newStreamable(e, options)
	return &Session{transport: transport, peer: transport.peer}
}

// orClose puts the session to work, unless its opening has failed.
func (s *Session) orClose(err error) (*Session, error) {
	if err != nil {
		s.transport.close(false)
		return nil, err
	}
	s.listener.Go(s.listen)
	return s, nil
}

// A handshake is what the opening of a session settles.
type handshake struct {
	version      string
	capabilities jsontext.Value
}

func newHandshake(version string, result jsontext.Value) handshake {
	return handshake{version, wire.Member(result, "capabilities")}
}

func (s *Session) negotiate(ctx context.Context) error {
	settled, err := s.initialize(ctx)
	if _, refused := errors.AsType[*RPCError](err); refused || errors.Is(err, errOtherEra) {
		if modern, probeErr := s.discover(ctx); probeErr == nil {
			settled, err = modern, nil
		}
	}
	s.handshake = settled
	return err
}

func (s *Session) initialize(ctx context.Context) (handshake, error) {
	result, err := s.send(ctx, s.request("", "initialize", handshakeBytes,
		[]byte(`"protocolVersion":"`+wire.LegacyVersion+`","capabilities":{`+s.peer.capabilities+forAnyCaller+`},"clientInfo":`+clientInfo)))
	if err != nil {
		return handshake{}, err
	}
	version := wire.StringMember(result, "protocolVersion")
	if !slices.Contains(legacyVersions, version) {
		return handshake{}, fmt.Errorf("%w: it offers %.20q", errOtherEra, version)
	}
	notification := newRequest(0, "notifications/initialized")
	notification.version = version
	return newHandshake(version, result), s.transport.notify(ctx, notification)
}

func (s *Session) discover(ctx context.Context) (handshake, error) {
	result, err := s.send(ctx, s.request(wire.ModernVersion, "server/discover", handshakeBytes))
	if err != nil {
		return handshake{}, err
	}
	var versions []string
	if json.Unmarshal(wire.Member(result, "supportedVersions"), &versions) != nil || !slices.Contains(versions, wire.ModernVersion) {
		return handshake{}, errOtherEra
	}
	return newHandshake(wire.ModernVersion, result), nil
}
