package upstream

import (
	"github.com/patternd/patternd/tools/upstream/config"
	"github.com/patternd/patternd/tools/upstream/login"
)

// An Option changes how servers are installed.
type Option func(*Installation)

// WithLogins uses the OAuth sign-ins that the package login keeps in dir.
func WithLogins(dir string) Option {
	return func(n *Installation) { n.loginDir = dir }
}

// Account returns the sign-in of the server with that name, if it can have one.
func (n *Installation) Account(name string) (*login.Account, bool) {
	s, found := findSlot(n.currentSlots(), name)
	if !found {
		return nil, false
	}
	return s.server.account, s.server.account != nil
}

// redactor knows the tokens of this moment too.
func (s *server) redactor() config.Redactor {
	if s.account == nil {
		return s.entryRedactor
	}
	return s.entryRedactor.With(s.account.Secrets()...)
}
