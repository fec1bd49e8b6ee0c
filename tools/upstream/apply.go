package upstream

import (
	"fmt"
	"log/slog"
	"slices"

	"github.com/patternd/patternd/tools"
)

// A slot is one name in the configuration.
type slot struct {
	server *server

	// previous ran an earlier entry of that name. It serves until server is up,
	// so that an edit leaves no gap, and one that cannot start loses nothing.
	previous *server
}

// Apply makes declared the configuration, and returns without waiting for any
// server. An unchanged entry's server is left alone. A removed one's tools are
// gone at once, and it stops when its calls have finished. So does a changed
// one, once its replacement is up. After an error, nothing has changed.
func (n *Installation) Apply(declared *Config) error {
	if err := n.validate(declared); err != nil {
		return err
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.lifetime.Err() != nil {
		return tools.ErrShutdown
	}
	for _, note := range declared.Notes {
		if !slices.Contains(n.notes, note) && isClosed(n.startedUp) {
			slog.Warn(note)
		}
	}
	n.notes = declared.Notes
	before, next := serversOf(n.slots), make([]slot, len(declared.Servers))
	for i, entry := range declared.Servers {
		next[i] = n.slotFor(entry)
	}
	after := serversOf(next)
	if slices.Equal(before, after) {
		return nil
	}
	if err := n.publish(next); err != nil {
		return err
	}
	for _, s := range before {
		if !slices.Contains(after, s) {
			n.workers.Go(s.retire)
		}
	}
	for _, s := range after {
		if !slices.Contains(before, s) {
			s.launch()
		}
	}
	if isClosed(n.startedUp) {
		slog.Info("MCP configuration reloaded", "servers", len(next))
	}
	return nil
}

func (n *Installation) validate(declared *Config) error {
	if err := n.limits.Validate(); err != nil {
		return err
	}
	named, enabled := map[string]bool{}, 0
	for _, entry := range declared.Servers {
		if entry.Name == "" || named[entry.Name] {
			return fmt.Errorf("every server needs a name of its own, and %q is not", entry.Name)
		}
		named[entry.Name] = true
		if !entry.Disabled {
			enabled++
		}
	}
	if enabled > n.limits.Servers {
		return fmt.Errorf("%d servers are enabled; the limit is %d", enabled, n.limits.Servers)
	}
	return nil
}

// slotFor keeps what it can of the slot that has entry's name. The caller holds mu.
func (n *Installation) slotFor(entry Server) slot {
	old, found := findSlot(n.slots, entry.Name)
	switch {
	case !found:
		return slot{server: newServer(n, entry, &callCounter{})}
	case old.server.entry.Equal(&entry):
		return old
	case old.previous != nil && old.previous.entry.Equal(&entry):
		return slot{server: old.previous}
	}
	next := slot{server: newServer(n, entry, old.server.calls)}
	// A problem may be a restriction that cannot be honoured.
	if serving := old.serving(); serving.offered != nil && !entry.Disabled && len(entry.Problems) == 0 {
		next.previous = serving
	}
	return next
}

// serving is the server that gets the slot's calls.
func (s slot) serving() *server {
	if s.previous != nil {
		return s.previous
	}
	return s.server
}

func findSlot(slots []slot, name string) (slot, bool) {
	for _, s := range slots {
		if s.server.entry.Name == name {
			return s, true
		}
	}
	return slot{}, false
}

func serversOf(slots []slot) (all []*server) {
	for _, s := range slots {
		if all = append(all, s.server); s.previous != nil {
			all = append(all, s.previous)
		}
	}
	return all
}

// currentSlots returns a list that is never changed, only replaced.
func (n *Installation) currentSlots() []slot {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.slots
}

func (n *Installation) servers() []*server { return serversOf(n.currentSlots()) }

// Retry connects the named server now, whatever its back-off, or reads its
// lists again if it is connected. done is closed when that has ended, and
// Servers then tells how.
func (n *Installation) Retry(name string) (done <-chan struct{}, found bool) {
	s, found := findSlot(n.currentSlots(), name)
	if !found {
		return nil, false
	}
	return s.server.requestRetry(), true
}
