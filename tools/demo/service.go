// Package demo is the state of the demo page, a message and a colour, and the
// five tools that read and change it. The Service knows nothing of HTTP or MCP:
// the tools and the admin page both call it.
package demo

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/patternd/patternd/store"
)

// The state of a new page, and the limits of the service.
const (
	InitialMessage = "Hello, Velociraptor."
	InitialColor   = "blue"

	MaxMessage     = 500 // characters
	MaxHistory     = 50
	DefaultHistory = 10

	maxAttempts = 5

	// maxQueueTime bounds the wait behind other writers, each of which may be
	// waiting for a locked database.
	maxQueueTime = 10 * time.Second
)

// Colors are the colours that the page can have.
var Colors = []string{"blue", "red", "green", "yellow", "orange", "purple"}

// Why a write was refused. Nothing has changed.
var (
	ErrInvalid  = errors.New("invalid")
	ErrConflict = errors.New("conflict: other writers kept changing the page")
)

// State is one version of the page.
type State = store.DemoState

// A Change is an accepted write. Before is the immediate predecessor of After.
type Change = store.DemoChange

// An Actor is who makes a change, as the server established it.
type Actor struct {
	Name string
	Addr netip.Addr // the zero value when there is no connection
}

// A Service reads and changes the page. It is safe for concurrent use.
type Service struct {
	store *store.Store
	now   func() time.Time

	// turn queues this process's writers, so that retries are spent only on
	// collisions with other processes.
	turn chan struct{}

	mu      sync.Mutex
	changed chan struct{}
}

// NewService returns the service of the page kept in st.
func NewService(st *store.Store) *Service {
	return &Service{store: st, now: time.Now, turn: make(chan struct{}, 1), changed: make(chan struct{})}
}

// State returns the page as it is now.
func (s *Service) State(ctx context.Context) (State, error) { return s.store.DemoState(ctx) }

// History returns the last changes, newest first. Limit is clamped to between
// 1 and MaxHistory.
func (s *Service) History(ctx context.Context, limit int) ([]Change, error) {
	return s.store.DemoHistory(ctx, min(max(limit, 1), MaxHistory))
}

// SetMessage stores message exactly as given. It is plain text: whoever shows
// it escapes it.
func (s *Service) SetMessage(ctx context.Context, by Actor, message string) (Change, error) {
	if length := utf8.RuneCountInString(message); length < 1 || length > MaxMessage {
		return Change{}, fmt.Errorf("%w message: it has %d characters and must have 1 to %d", ErrInvalid, length, MaxMessage)
	}
	if !utf8.ValidString(message) || strings.ContainsFunc(message, unicode.IsControl) {
		return Change{}, fmt.Errorf("%w message: it must be one line of text, without tabs or other control characters", ErrInvalid)
	}
	return s.update(ctx, by, func(state *State) { state.Message = message })
}

// SetColor sets one of Colors.
func (s *Service) SetColor(ctx context.Context, by Actor, color string) (Change, error) {
	if !slices.Contains(Colors, color) {
		return Change{}, fmt.Errorf("%w color: it must be one of %s", ErrInvalid, strings.Join(Colors, ", "))
	}
	return s.update(ctx, by, func(state *State) { state.Color = color })
}

// Reset brings back the initial message and colour, as a new version.
func (s *Service) Reset(ctx context.Context, by Actor) (Change, error) {
	return s.update(ctx, by, func(state *State) { state.Message, state.Color = InitialMessage, InitialColor })
}

// Changed returns a channel that is closed at the next change that this
// service commits. Take it before reading the state, so that none is missed.
func (s *Service) Changed() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.changed
}

func (s *Service) announce() {
	s.mu.Lock()
	defer s.mu.Unlock()
	close(s.changed)
	s.changed = make(chan struct{})
}

// addressKey returns the digest under which the history records an address.
func (s *Service) addressKey(addr netip.Addr) string {
	if !addr.IsValid() {
		return ""
	}
	return store.Sign(s.store.Secret("demo-address"), addr.Unmap().WithZone("").String())[:32]
}

// update applies edit to the current state. When another writer gets in between
// the read and the write, it starts again from a fresh read.
func (s *Service) update(ctx context.Context, by Actor, edit func(*State)) (Change, error) {
	addressKey := s.addressKey(by.Addr)
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-time.After(maxQueueTime):
		return Change{}, ErrConflict
	case <-ctx.Done():
		return Change{}, ctx.Err()
	}

	for range maxAttempts {
		before, err := s.store.DemoState(ctx)
		if err != nil {
			return Change{}, err
		}
		next := before
		edit(&next)
		next.UpdatedAt, next.UpdatedBy = s.now(), by.Name

		after, err := s.store.SwapDemoState(ctx, next, addressKey)
		if errors.Is(err, store.ErrStale) {
			continue
		} else if err != nil {
			return Change{}, err
		}
		s.announce()
		return Change{Before: before, After: after, AddressKey: addressKey}, nil
	}
	return Change{}, ErrConflict
}
