package upstream

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/patternd/patternd/tools"
	"github.com/patternd/patternd/tools/parallel"
)

// An attempt is one reconnection, shared by every call that waits for it.
type attempt struct {
	done chan struct{}
	err  error
}

// currentConnection returns a connection that was working a moment ago, reconnecting if need be.
func (s *server) currentConnection(ctx context.Context) (*connection, error) {
	// A late server's tools are published a moment before its connection is stored, under mu.
	if current := s.connection.Load(); current != nil && current.session.Err() == nil {
		return current, nil
	}
	s.mu.Lock()
	if current := s.connection.Load(); current.session.Err() == nil {
		s.mu.Unlock()
		return current, nil
	}
	if s.attempt == nil {
		s.attempt = &attempt{done: make(chan struct{})}
		parallel.Signal(s.connectionWanted)
	}
	awaited := s.attempt
	s.mu.Unlock()

	select {
	case <-awaited.done:
		return s.connection.Load(), awaited.err
	case <-s.supervised.Done():
		return nil, tools.ErrShutdown
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (s *server) requestRetry() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.entry.Disabled:
		return s.tried
	case s.supervised.Err() != nil:
		return s.supervised.Done()
	case s.retried == nil:
		s.retried = make(chan struct{})
	}
	parallel.Signal(s.retryRequested)
	return s.retried
}

// onRequest runs the task that the operator has asked for.
func (s *server) onRequest(task func()) {
	s.mu.Lock()
	if s.retried != nil {
		defer close(s.retried)
	}
	s.retried = nil
	s.mu.Unlock()
	task()
}

// supervise alone replaces the server's connection, so there is never more than one
// connection, and a caller who gives up cannot abort a start that others await.
func (s *server) supervise(reloaded bool) {
	defer s.release()
	if s.entry.Disabled {
		close(s.tried)
		return
	}
	connected := s.replace() == nil // an error is recorded as the failure
	close(s.tried)
	select {
	case <-s.startedUp:
	case <-s.supervised.Done():
		return
	}
	if reloaded { // start-up logs its own, in configuration order
		s.logFirstAttempt()
	}

	var forCalls backOff
	for ; connected || s.awaitConnection(&forCalls); connected = false {
		since := time.Now()
		lost := s.watch()
		if s.supervised.Err() != nil {
			return
		}
		s.noteLoss(lost)
		if lost.answered.Load() || time.Since(since) > steadyAfter {
			forCalls = backOff{}
		}
		forCalls.failed(longestBackOff)
	}
}

func (s *server) logFirstAttempt() {
	if status := s.status(&s.entry); status.Status == Failed {
		slog.Warn("MCP server not installed", "server", s.entry.Name, "diagnostic", status.Diagnostic)
	} else if status.Status != Disabled && status.Diagnostic != "" {
		slog.Warn("MCP server installed with remarks", "server", s.entry.Name, "diagnostic", status.Diagnostic)
	}
}

func (s *server) noteLoss(lost *connection) {
	lost.session.Close(false)
	s.mu.Lock()
	ended := s.stderr.latest
	s.mu.Unlock()
	failure := s.safe(lost.session.Err(), stderrOf(ended))
	s.setFailure(failure)
	slog.Warn("installed server is down", "server", s.entry.Name, "reason", failure.Error())
}

// awaitConnection reports whether the server is connected, or else has been
// stopped. A program that has run before is left down until it is needed.
func (s *server) awaitConnection(forCalls *backOff) bool {
	first := s.connection.Load() == nil
	scheduled, longest := backOff{pause: firstRetryPause}, longestBackOff
	if s.entry.Transport == Stdio {
		longest = longestProgramPause
	}
	var due <-chan time.Time
	for err := error(nil); ; {
		if due == nil && len(s.entry.Problems) == 0 && (first || s.entry.Transport != Stdio) {
			scheduled.failed(longest)
			s.setRetryAt(scheduled.notBefore)
			due = time.After(time.Until(scheduled.notBefore))
		}
		select {
		case <-s.supervised.Done():
			return false
		case <-due:
			due, err = nil, s.reopen()
		case <-s.connectionWanted:
			err = s.reconnect(forCalls)
		case <-s.retryRequested:
			due, scheduled = nil, backOff{pause: firstRetryPause}
			s.onRequest(func() { err = s.replace() })
		}
		if s.finishAttempt(err); err == nil {
			slog.Info("installed server is up", "server", s.entry.Name, "revision", s.connection.Load().catalogue.revision)
			return true
		}
	}
}

func (s *server) reconnect(backoff *backOff) error {
	wait := time.Until(backoff.notBefore)
	if wait > longestWait {
		return fmt.Errorf("it is down, and will not be tried again for %v", wait.Round(time.Second))
	}
	select {
	case <-time.After(wait):
	case <-s.supervised.Done():
		return tools.ErrShutdown
	}
	err := s.reopen()
	if err != nil {
		backoff.failed(longestBackOff)
	}
	return err
}

// finishAttempt answers the calls that wait for a connection.
func (s *server) finishAttempt(err error) {
	// Standard error is for the operator, not for a caller.
	if safe, ok := errors.AsType[*safeError](err); ok {
		err = errors.New("it could not be reconnected: " + safe.reason)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.attempt != nil {
		s.attempt.err = err
		close(s.attempt.done)
		s.attempt = nil
	}
	select {
	case <-s.connectionWanted:
	default:
	}
}

// reopen connects and puts the new connection in service, or records why it could not.
func (s *server) reopen() error {
	next, err := s.open(s.supervised)
	if err == nil {
		if err = s.adopt(next); err != nil {
			next.session.Close(false)
		}
	}
	if s.supervised.Err() != nil {
		return tools.ErrShutdown
	} else if err != nil {
		s.setFailure(err)
	}
	return err
}

// adopt makes next the connection that calls use, publishing its catalogue if that is new.
func (s *server) adopt(next *connection) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	current := s.connection.Load()
	if current == nil || !next.catalogue.sameAs(current.catalogue) {
		if err := s.offer(s, next.catalogue); err != nil {
			return s.safe(err, "")
		}
	}
	if current == nil || next.catalogue.revision != current.catalogue.revision {
		s.changedAt = time.Now()
	}
	s.connection.Store(next)
	s.failure, s.retryAt = nil, time.Time{}
	return nil
}

func (s *server) setFailure(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failure = err
}

func (s *server) setRetryAt(at time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.retryAt = at
}
