// Package upstream installs other MCP servers as additional tools.
//
// Load reads the configuration files of the common clients. Install connects to
// every server at once and adds their tools to a registry, named server__tool,
// leaving the tools already there alone. Apply and Follow change what is
// installed. Schemas and results pass through undecoded, and no call is ever
// sent twice.
package upstream

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/patternd/patternd/tools"
	"github.com/patternd/patternd/tools/upstream/internal/child"
)

// An Installation owns the connections and processes of the installed servers.
type Installation struct {
	limits    Limits
	environ   []string
	compilers *semaphore.Weighted
	registry  *tools.Registry
	loginDir  string // empty where no server is signed in to
	group     string // its own in the registry, so that it cannot replace another installation's tools

	lifetime context.Context
	end      context.CancelCauseFunc
	workers  sync.WaitGroup

	startedUp chan struct{} // closed when start-up has succeeded; nothing is published before
	settled   chan struct{} // closed when each of the first servers has been tried

	mu            sync.Mutex
	slots         []slot
	notes         []string // of the configuration, which are logged once
	reloadFailure error

	// Tests replace these, to run servers in memory and to cancel at a chosen step.
	start      func(child.Command) (program, error)
	checkpoint func(context.Context) error
}

// errAbandoned ends servers that never served, and so need no time to finish.
var errAbandoned = errors.New("start-up has failed")

func newInstallation(registry *tools.Registry, limits Limits, options ...Option) *Installation {
	n := &Installation{
		limits:     limits,
		environ:    os.Environ(),
		compilers:  semaphore.NewWeighted(int64(runtime.GOMAXPROCS(0))),
		registry:   registry,
		group:      "upstream " + rand.Text(),
		startedUp:  make(chan struct{}),
		settled:    make(chan struct{}),
		start:      startChild,
		checkpoint: context.Context.Err,
	}
	n.lifetime, n.end = context.WithCancelCause(context.Background())
	for _, option := range options {
		option(n)
	}
	return n
}

// Install connects to the enabled servers concurrently and adds all their
// tools to registry in one step, in configuration order.
//
// It fails if a required server does, if two tools would share a name, or if
// ctx ends first. The registry is then unchanged, and every process, connection
// and goroutine is gone. An optional server that fails is reported by Servers,
// and tried again. After Install returns, ctx has no further effect, and the
// caller must Close.
func Install(ctx context.Context, declared *Config, registry *tools.Registry, limits Limits, options ...Option) (*Installation, error) {
	return newInstallation(registry, limits, options...).install(ctx, declared, everyServer)
}

// Start is Install, but waits only for the required servers. The tools of the
// others are added as they arrive.
func Start(ctx context.Context, declared *Config, registry *tools.Registry, limits Limits, options ...Option) (*Installation, error) {
	return newInstallation(registry, limits, options...).install(ctx, declared, requiredServers)
}

// Check installs the servers into a registry of its own, reports on each, and
// closes them. It returns the error that Install would, and with it the report
// unless no server was tried.
func Check(ctx context.Context, declared *Config, limits Limits, options ...Option) ([]ServerStatus, error) {
	n := newInstallation(&tools.Registry{}, limits, options...)
	defer n.Close()
	if err := n.Apply(declared); err != nil {
		return nil, err
	}
	for _, s := range n.servers() {
		select {
		case <-s.tried:
		case <-ctx.Done():
		}
	}
	err := n.connect(ctx, everyServer)
	return n.Servers(), err
}

func everyServer(*Server) bool           { return true }
func requiredServers(entry *Server) bool { return entry.Required }

func (n *Installation) install(ctx context.Context, declared *Config, awaited func(*Server) bool) (*Installation, error) {
	err := n.Apply(declared)
	if err == nil {
		err = n.connect(ctx, awaited)
	}
	if err != nil {
		n.end(errAbandoned)
		n.workers.Wait()
		return nil, err
	}
	first := n.servers()
	for _, s := range first {
		if awaited(&s.entry) {
			s.logFirstAttempt()
		}
	}
	n.workers.Go(func() {
		for _, s := range first {
			if <-s.tried; !awaited(&s.entry) {
				s.logFirstAttempt()
			}
		}
		close(n.settled)
	})
	return n, nil
}

// connect waits until the awaited servers have been tried, or a required one
// has failed, and publishes.
func (n *Installation) connect(ctx context.Context, awaited func(*Server) bool) error {
	tried, waiting := errgroup.WithContext(ctx)
	servers := slices.DeleteFunc(n.servers(), func(s *server) bool { return !awaited(&s.entry) })
	for _, s := range servers {
		tried.Go(func() error {
			select {
			case <-s.tried:
			case <-waiting.Done():
			}
			return s.requiredFailure()
		})
	}
	_ = tried.Wait() // all the failures are collected below

	if err := n.checkpoint(ctx); err != nil {
		return fmt.Errorf("installing servers: %w", err)
	}
	var failures []error
	for _, s := range servers {
		failures = append(failures, s.requiredFailure())
	}
	if err := errors.Join(failures...); err != nil {
		return err
	}
	return n.finishStartUp()
}

// Settled is closed once every server of the first configuration has been tried.
func (n *Installation) Settled() <-chan struct{} { return n.settled }

// Close takes the installed tools out of the registry and fails the calls under
// way. When it returns, every child and grandchild is gone.
func (n *Installation) Close() error {
	n.mu.Lock()
	err := n.registry.Publish(tools.Group{Name: n.group})
	n.end(tools.ErrShutdown)
	n.mu.Unlock()
	n.workers.Wait()
	return err
}

func isClosed(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return false
	}
}
