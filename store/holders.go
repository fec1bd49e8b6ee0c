package store

import (
	"context"
	"crypto/rand"
	"errors"
	"time"
)

// maxColleagueSessions is how many browsers one holder may be signed in to.
// The oldest makes room.
const maxColleagueSessions = 20

// ErrNoHolder says that a token is revoked or unknown, or a person shut out.
var ErrNoHolder = errors.New("the token or person has no access")

// A HolderID names whoever signs in: a named token or a person. Exactly one
// field is set.
type HolderID struct{ Token, Person int64 }

// A Holder may use the team surface now.
type Holder struct {
	ID     HolderID
	Name   string
	Grants []string
}

// holders is everyone who may use the team surface now. It is no view, because
// with one SQLite's integrity check can leave out the pages that nothing uses.
const holders = `(
	SELECT id AS token_id, NULL AS person_id, name, grants FROM tokens WHERE revoked_at IS NULL
	UNION ALL SELECT NULL, id, name, grants FROM people WHERE allowed AND blocked_at IS NULL)`

// heldBy is the condition on a row's holder. Its arguments are HolderID.args.
const heldBy = `token_id IS ?1 AND person_id IS ?2`

// args puts the holder's two columns before the other arguments of a statement.
func (id HolderID) args(others ...any) []any {
	return append([]any{orNull(id.Token), orNull(id.Person)}, others...)
}

// holderColumns selects what a HolderID is scanned from.
const holderColumns = `coalesce(token_id, 0), coalesce(person_id, 0)`

// Holder returns ErrNoHolder for one who has lost access.
func (s *Store) Holder(ctx context.Context, id HolderID) (Holder, error) {
	return s.findHolder(ctx, `SELECT `+holderColumns+`, name, grants FROM `+holders+` WHERE `+heldBy, id.args()...)
}

// HolderOfToken returns the live named token that has this secret, or ErrNoHolder.
func (s *Store) HolderOfToken(ctx context.Context, secret string) (Holder, error) {
	return s.findHolder(ctx, `SELECT id, 0, name, grants FROM tokens WHERE digest = ? AND revoked_at IS NULL`, Digest(secret))
}

// HolderOfSession returns who is signed in to a browser, or ErrNoHolder.
func (s *Store) HolderOfSession(ctx context.Context, secret string, now time.Time) (Holder, error) {
	var id HolderID
	err := s.readRow(ctx, ErrNoHolder, []any{&id.Token, &id.Person},
		`SELECT `+holderColumns+` FROM colleague_sessions WHERE digest = ? AND expires_at > ?`, Digest(secret), now.UnixMilli())
	if err != nil {
		return Holder{}, err
	}
	return s.Holder(ctx, id)
}

func (s *Store) findHolder(ctx context.Context, query string, args ...any) (h Holder, err error) {
	err = s.readRow(ctx, ErrNoHolder, []any{&h.ID.Token, &h.ID.Person, &h.Name, jsonList{&h.Grants}}, query, args...)
	return h, err
}

// CreateColleagueSession signs a holder in to the pages, and returns the
// session's secret or ErrNoHolder.
func (s *Store) CreateColleagueSession(ctx context.Context, id HolderID, now, expires time.Time) (secret string, err error) {
	secret = rand.Text()
	return secret, s.changeRow(ctx, ErrNoHolder, `
		DELETE FROM colleague_sessions WHERE expires_at <= ?3
		OR rowid IN (SELECT rowid FROM colleague_sessions WHERE `+heldBy+` ORDER BY rowid DESC LIMIT -1 OFFSET ?4);
		INSERT INTO colleague_sessions (token_id, person_id, digest, expires_at)
		SELECT token_id, person_id, ?5, ?6 FROM `+holders+` WHERE `+heldBy,
		id.args(now.UnixMilli(), maxColleagueSessions-1, Digest(secret), expires.UnixMilli())...)
}

// DeleteColleagueSession ends a session, if it exists.
func (s *Store) DeleteColleagueSession(ctx context.Context, secret string) error {
	return s.exec(ctx, `DELETE FROM colleague_sessions WHERE digest = ?`, Digest(secret))
}
