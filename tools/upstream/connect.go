package upstream

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/patternd/patternd/tools"
	"github.com/patternd/patternd/tools/upstream/internal/child"
	"github.com/patternd/patternd/tools/upstream/internal/client"
)

// A program is a running stdio server.
type program interface {
	client.Program
	Stderr() string
}

func startChild(command child.Command) (program, error) { return child.Start(command) }

// open connects, discovers and compiles under one deadline. On failure it has
// released all it took, and the error is safe to show.
func (s *server) open(ctx context.Context) (*connection, error) {
	if err := s.checkpoint(ctx); err != nil {
		return nil, err
	}
	limited, cancel := context.WithTimeout(ctx, s.startupTimeout())
	defer cancel()

	session, started, err := s.dial(limited)
	if err == nil {
		var offered *catalogue
		if offered, err = s.readCatalogue(limited, session); err == nil {
			return &connection{session: session, catalogue: offered}, nil
		}
		session.Close(false)
	}
	switch interrupted := errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded); {
	case interrupted && ctx.Err() != nil:
		return nil, tools.ErrShutdown
	case interrupted && limited.Err() != nil:
		err = fmt.Errorf("timed out: the server was not ready within %v", s.startupTimeout())
	}
	return nil, s.safe(err, stderrOf(started))
}

// dial opens a session. It returns the program that it started, even with an error.
func (s *server) dial(ctx context.Context) (session *client.Session, started program, err error) {
	switch transport := s.entry.Transport; {
	case len(s.entry.Problems) > 0:
		err = errors.New(strings.Join(s.entry.Problems, "; "))
	case transport != Stdio && transport != HTTP && transport != SSE:
		err = fmt.Errorf("the transport %q is not supported; use stdio, http or sse", transport)
	case transport == Stdio && s.command.Path == "":
		s.command, err = s.entry.Process(s.environ)
	case transport != Stdio && s.endpoint == nil:
		s.endpoint, err = client.NewEndpoint(s.entry.URL, s.entry.Headers, s.account)
	}
	switch {
	case err != nil:
	case s.entry.Transport == HTTP:
		session, err = s.endpoint.Connect(ctx, s.clientOptions())
	case s.entry.Transport == SSE:
		session, err = s.endpoint.ConnectSSE(ctx, s.clientOptions())
	default:
		session, err = client.ConnectProgram(ctx, func() (_ client.Program, err error) {
			started, err = s.startProgram()
			return started, err
		}, s.clientOptions())
	}
	return session, started, err
}

func (s *server) startProgram() (program, error) {
	started, err := s.start(s.command)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stderr = stderrLog{earlier: s.stderr.latest, latest: started}
	return started, nil
}
