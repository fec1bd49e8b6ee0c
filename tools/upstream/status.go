package upstream

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// Status is the state of one server.
type Status string

// The states of a server.
const (
	Starting Status = "starting" // it is being tried for the first time
	Ready    Status = "ready"    // connected, and its tools are served
	Down     Status = "down"     // its tools are served, and the next call reconnects
	Failed   Status = "failed"   // it has no tools
	Disabled Status = "disabled" // its entry is switched off
)

// A ServerStatus is a server's state at one moment. It holds no credential.
type ServerStatus struct {
	Declaration

	Status Status `json:"status"`

	// Revision identifies the selected tools and the connection they are
	// bound to. It is empty for a server that has no catalogue.
	Revision string `json:"revision"`

	// RevisionChangedAt is when this process first published Revision.
	RevisionChangedAt time.Time `json:"-"`

	Tools      []string `json:"tools"`  // served names
	Grants     []string `json:"grants"` // Grants[i] is the exact grant for Tools[i]
	Diagnostic string   `json:"diagnostic"`

	// These count what SERVER.* grants besides tools. Resources include templates.
	Prompts   int `json:"prompts"`
	Resources int `json:"resources"`

	// Outdated is set while the server still runs as an earlier entry declared it.
	Outdated bool `json:"-"`

	// SignedIn is set while an OAuth token is stored, and WantsSignIn once the
	// server has refused a request that such a token could authorize.
	SignedIn    bool `json:"-"`
	WantsSignIn bool `json:"-"`

	// RetryAt is when it is next tried by itself, or zero for never.
	RetryAt time.Time `json:"-"`

	// Stderr is the last lines of a program's standard error.
	Stderr []string `json:"-"`

	Calls CallCounts `json:"-"`
}

// NeedsSignIn reports whether the server waits for someone to sign in to it.
func (s ServerStatus) NeedsSignIn() bool { return s.WantsSignIn && !s.SignedIn }

// Servers reports every declared server as it is now, in configuration order.
func (n *Installation) Servers() []ServerStatus {
	slots := n.currentSlots()
	statuses := make([]ServerStatus, len(slots))
	for i, s := range slots {
		statuses[i] = s.status()
	}
	return statuses
}

// status tells of the server that gets the calls, and of why its replacement does not.
func (s slot) status() ServerStatus {
	status := s.server.status(&s.server.entry)
	if s.previous == nil {
		return status
	}
	old := s.previous.status(&s.server.entry)
	old.Outdated, old.RetryAt = true, status.RetryAt
	if status.Status == Failed {
		old.Diagnostic, old.Stderr = status.Diagnostic, status.Stderr
		old.SignedIn, old.WantsSignIn = status.SignedIn, status.WantsSignIn
	}
	return old
}

func (s *server) status(filter *Server) ServerStatus {
	status := ServerStatus{Declaration: s.entry.Declaration(), Status: Failed, Tools: []string{}, Grants: []string{}}
	if s.entry.Disabled {
		status.Status, status.Diagnostic = Disabled, s.entry.WhyDisabled
		return status
	}

	s.mu.Lock()
	current, failure, stderr := s.connection.Load(), s.failure, s.stderr
	status.RevisionChangedAt, status.RetryAt = s.changedAt, s.retryAt
	s.mu.Unlock()
	status.Calls, status.Stderr = s.calls.read(), s.recentStderr(stderr)

	if s.account != nil {
		status.SignedIn, status.WantsSignIn = s.account.SignedIn(), s.account.Challenged()
	}

	notes := s.entry.Notes
	if current != nil {
		status.Status, status.Revision = Ready, current.catalogue.revision
		if err := current.session.Err(); err != nil {
			status.Status, failure = Down, cmp.Or[error](failure, s.safe(err, ""))
		}
		for _, tool := range current.catalogue.tools {
			if filter.Selects(tool.Origin.Tool) {
				status.Tools = append(status.Tools, tool.Name)
				status.Grants = append(status.Grants, tool.Origin.Grant())
			}
		}
		offered := current.catalogue.provider
		status.Prompts, status.Resources = len(offered.Prompts), len(offered.Resources)+len(offered.Templates)
		notes = slices.Concat(notes, current.catalogue.notes)
	} else if failure == nil {
		status.Status = Starting
	}
	var remarks []string
	if failure != nil {
		remarks = append(remarks, failure.Error())
	}
	for _, note := range notes {
		remarks = append(remarks, s.redactor().Line(note))
	}
	status.Diagnostic = strings.Join(remarks, "; ")
	return status
}
