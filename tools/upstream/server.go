package upstream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/patternd/patternd/tools/upstream/config"
	"github.com/patternd/patternd/tools/upstream/internal/child"
	"github.com/patternd/patternd/tools/upstream/internal/client"
	"github.com/patternd/patternd/tools/upstream/login"
)

// A server is the running state of one entry.
type server struct {
	*Installation
	entry         Server
	entryRedactor config.Redactor
	account       *login.Account // nil unless it may be signed in to
	callTimeout   time.Duration
	calls         *callCounter

	offered *catalogue // what it publishes; guarded by the installation's mu

	// Only the supervisor writes these. Each is zero until it has first succeeded.
	command    child.Command    // of a program; found once, so a restart runs the launcher that the revision names
	endpoint   *client.Endpoint // of any other server
	connection atomic.Pointer[connection]

	supervised context.Context // ends when nothing is to reconnect any more
	stop       context.CancelFunc

	tried            chan struct{} // closed after the first attempt to connect
	connectionWanted chan struct{} // a call waits for a connection
	retryRequested   chan struct{} // the operator asks for an attempt
	timedOut         chan struct{} // a call has missed its deadline

	mu        sync.Mutex
	failure   error // why the server is failed or down, or its catalogue stale
	changedAt time.Time
	retryAt   time.Time
	attempt   *attempt      // the reconnection that calls are waiting for
	retried   chan struct{} // to close after the attempt that the operator asked for
	running   int           // calls
	retired   bool          // it takes no more calls
	stderr    stderrLog
}

// A connection is a session with the catalogue that it offers. A call takes both at
// once, so its arguments are checked against the schema of the server that gets them.
type connection struct {
	session   *client.Session
	catalogue *catalogue
	answered  atomic.Bool // a call has succeeded on it
}

func newServer(n *Installation, entry Server, calls *callCounter) *server {
	s := &server{
		Installation: n, entry: entry, calls: calls,
		entryRedactor:    entry.Redactor(n.environ),
		callTimeout:      cmp.Or(max(entry.CallTimeout, 0), n.limits.CallTimeout),
		tried:            make(chan struct{}),
		connectionWanted: make(chan struct{}, 1),
		retryRequested:   make(chan struct{}, 1),
		timedOut:         make(chan struct{}, 1),
	}
	if n.loginDir != "" && entry.SignsIn() && !entry.Disabled {
		s.account = login.NewAccount(n.loginDir, &s.entry)
	}
	return s
}

func (s *server) launch() {
	s.supervised, s.stop = context.WithCancel(s.lifetime)
	reloaded := isClosed(s.startedUp)
	s.workers.Go(func() { s.supervise(reloaded) })
}

// enter counts a call, which must then leave. A retired server refuses it.
func (s *server) enter() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.retired {
		s.running++
	}
	return !s.retired
}

func (s *server) leave() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.running--; s.running == 0 && s.retired {
		s.stop()
	}
}

// retire stops a server that is no longer published, once its calls have finished.
func (s *server) retire() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.retired = true; s.running == 0 {
		s.stop()
	}
}

func (s *server) startupTimeout() time.Duration {
	return min(cmp.Or(max(s.entry.StartupTimeout, 0), s.limits.StartupTimeout), s.limits.InstallTimeout)
}

// requiredFailure is the reason for which the server stops start-up, or nil.
func (s *server) requiredFailure() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.entry.Required || s.failure == nil || s.connection.Load() != nil {
		return nil
	}
	return fmt.Errorf("required server %q: %w", s.entry.Name, s.failure)
}

func (s *server) release() {
	if current := s.connection.Load(); current != nil {
		current.session.Close(!errors.Is(context.Cause(s.supervised), errAbandoned))
	}
	if s.endpoint != nil {
		s.endpoint.Close()
	}
	s.onRequest(func() {}) // nobody is left waiting for a retry
}
