package server

import (
	"context"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/patternd/patternd/tools/parallel"
)

const (
	// stallTime is how long a connection may stay in one state while others wait
	// for its slot.
	stallTime     = 500 * time.Millisecond
	sweepInterval = stallTime / 10
)

// A cappedListener bounds the open connections, and so the memory that slow
// clients can hold. When every slot is taken, stalled connections give up
// theirs. Its register and trackState methods are an http.Server's ConnContext and
// ConnState.
type cappedListener struct {
	net.Listener
	limit   int32
	taken   atomic.Int32
	freed   chan struct{}
	stopped <-chan struct{}
	swept   time.Time

	mu   sync.Mutex
	open map[net.Conn]*connection
}

type connection struct {
	state  http.ConnState
	since  time.Time
	exempt bool // holds no slot, until the state changes
	cancel context.CancelFunc
}

func capListener(ctx context.Context, listener net.Listener, limit int32) *cappedListener {
	return &cappedListener{Listener: listener, limit: limit, freed: make(chan struct{}, 1), stopped: ctx.Done(), open: map[net.Conn]*connection{}}
}

// Accept keeps a TCP connection's own methods. net/http needs them to half-close it, or
// else a client whose request is too large sees a reset in place of the refusal.
func (l *cappedListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	for l.full() {
		if now := time.Now(); now.Sub(l.swept) >= sweepInterval {
			l.swept = now
			l.hangUp(func(c *connection) bool { return now.Sub(c.since) >= stallTime })
		}
		select {
		case <-l.freed:
		case <-time.After(sweepInterval):
		case <-l.stopped:
			_ = conn.Close() // nothing was read or written
			return nil, net.ErrClosed
		}
	}
	l.taken.Add(1)
	if tcp, ok := conn.(*net.TCPConn); ok {
		return &coalescingConn{TCPConn: tcp}, nil
	}
	return conn, nil
}

func (l *cappedListener) full() bool { return l.taken.Load() >= l.limit }

func (l *cappedListener) freeSlot() {
	l.taken.Add(-1)
	parallel.Signal(l.freed)
}

// closeWhenFull ends keep-alive while every slot is taken, or busy clients would
// keep theirs for ever.
func (l *cappedListener) closeWhenFull(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if l.full() {
			w.Header().Set("Connection", "close")
		}
		next.ServeHTTP(w, r)
	})
}

type exemptKey struct{}

func (l *cappedListener) register(ctx context.Context, conn net.Conn) context.Context {
	ctx, cancel := context.WithCancel(ctx)
	c := &connection{since: time.Now(), cancel: cancel}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.open[conn] = c
	return context.WithValue(ctx, exemptKey{}, func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.open[conn] != nil {
			c.exempt = true
			l.freeSlot()
		}
	})
}

// exemptConnection exempts r from the cap for as long as it runs. Call it once.
func exemptConnection(r *http.Request) {
	if exempt, ok := r.Context().Value(exemptKey{}).(func()); ok {
		exempt()
	}
}

func (l *cappedListener) trackState(conn net.Conn, state http.ConnState) {
	now := time.Now()
	l.mu.Lock()
	defer l.mu.Unlock()
	c := l.open[conn]
	if c == nil { // hung up on
		return
	}
	if c.exempt {
		l.taken.Add(1)
	}
	c.state, c.since, c.exempt = state, now, false
	if state == http.StateClosed || state == http.StateHijacked {
		l.forget(conn)
	}
}

func (l *cappedListener) forget(conn net.Conn) {
	l.open[conn].cancel()
	delete(l.open, conn)
	l.freeSlot()
}

// hangUp closes the chosen connections, unless exempt, and cancels their requests.
func (l *cappedListener) hangUp(chosen func(*connection) bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for conn, c := range l.open {
		if !c.exempt && chosen(c) {
			l.forget(conn)
			go conn.Close() // which waits for the connection's goroutine to notice
		}
	}
}
