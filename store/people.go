package store

import (
	"context"
	"database/sql"
	"errors"
	"time"
)

// ErrNoPerson says that nobody has an id.
var ErrNoPerson = errors.New("no such person")

// An Identity is what the company's provider says of someone.
type Identity struct {
	Issuer, Subject string
	Name            string
	Email           string // empty unless verified
	Groups          []string
}

// A Person has signed in with the company's provider.
type Person struct {
	ID int64
	Identity
	Grants []string

	// ProviderToken is the provider's refresh token, encrypted, or nil.
	ProviderToken []byte

	// Allowed is false once the provider or the allow list has refused them.
	Allowed bool

	// LastUsedAt and BlockedAt are zero until then.
	CreatedAt, ConfirmedAt, LastUsedAt, BlockedAt time.Time
}

const selectPeople = `SELECT id, issuer, subject, name, email, member_of, grants, provider_token, allowed,
	created_at, confirmed_at, last_used_at, blocked_at FROM people `

func (p *Person) columns() []any {
	return []any{&p.ID, &p.Issuer, &p.Subject, &p.Name, &p.Email, jsonList{&p.Groups}, jsonList{&p.Grants}, &p.ProviderToken, &p.Allowed,
		unixMilli{&p.CreatedAt}, unixMilli{&p.ConfirmedAt}, unixMilli{&p.LastUsedAt}, unixMilli{&p.BlockedAt}}
}

// People returns everyone who has ever been let in, by name.
func (s *Store) People(ctx context.Context) ([]Person, error) {
	return readAll(ctx, s, (*Person).columns, selectPeople+`ORDER BY name COLLATE NOCASE, id`)
}

// Person returns one person, or ErrNoPerson.
func (s *Store) Person(ctx context.Context, id int64) (p Person, err error) {
	err = s.readRow(ctx, ErrNoPerson, p.columns(), selectPeople+`WHERE id = ?`, id)
	return p, err
}

// ConfirmPerson notes that the provider has just vouched for someone, and
// returns their id. A new person has no grants. A nil providerToken keeps the
// one that is stored. It returns ErrNoHolder for a person who is blocked.
func (s *Store) ConfirmPerson(ctx context.Context, who Identity, providerToken []byte, now time.Time) (id int64, err error) {
	err = s.write(ctx, func(tx *sql.Tx) error {
		return orMissing(ErrNoHolder, tx.QueryRowContext(ctx, `
			INSERT INTO people (issuer, subject, name, email, member_of, provider_token, created_at, confirmed_at, allowed)
			VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?7, 1)
			ON CONFLICT (issuer, subject) DO UPDATE SET name = ?3, email = ?4, member_of = ?5,
				provider_token = coalesce(?6, provider_token), confirmed_at = ?7, allowed = 1
			WHERE blocked_at IS NULL RETURNING id`,
			who.Issuer, who.Subject, who.Name, who.Email, jsonList{&who.Groups}, providerToken, now.UnixMilli()).Scan(&id))
	})
	return id, err
}

// SetProviderToken replaces a person's encrypted refresh token.
func (s *Store) SetProviderToken(ctx context.Context, id int64, providerToken []byte) error {
	return s.exec(ctx, `UPDATE people SET provider_token = ? WHERE id = ? AND blocked_at IS NULL`, providerToken, id)
}

// SetPersonAllowed suspends or resumes a person's access, and ends nothing.
func (s *Store) SetPersonAllowed(ctx context.Context, id int64, allowed bool) error {
	return s.exec(ctx, `UPDATE people SET allowed = ? WHERE id = ?`, allowed, id)
}

// SignOutPerson ends everything issued to someone for whom the provider no
// longer vouches. Their grants wait for their next sign-in.
func (s *Store) SignOutPerson(ctx context.Context, id int64) error {
	defer time.Sleep(TokenLease)
	return s.exec(ctx, `
		UPDATE people SET allowed = 0, provider_token = NULL, email = '', member_of = '[]' WHERE id = ?1;
		DELETE FROM oauth_codes WHERE person_id = ?1;
		DELETE FROM oauth_connections WHERE person_id = ?1;
		DELETE FROM colleague_sessions WHERE person_id = ?1`, id)
}

// BlockPerson ends everything issued to a person and refuses their sign-ins,
// whatever the provider says.
func (s *Store) BlockPerson(ctx context.Context, id int64, now time.Time) error {
	defer time.Sleep(TokenLease)
	return s.changeRow(ctx, ErrNoPerson, `UPDATE people SET blocked_at = coalesce(blocked_at, ?), provider_token = NULL WHERE id = ?`, now.UnixMilli(), id)
}

// UnblockPerson lets a person sign in again.
func (s *Store) UnblockPerson(ctx context.Context, id int64) error {
	return s.changeRow(ctx, ErrNoPerson, `UPDATE people SET blocked_at = NULL WHERE id = ?`, id)
}
