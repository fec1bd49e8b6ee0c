package store

import (
	"context"
	"database/sql"
	"errors"
	"time"
)

// maxCodes is how many authorization codes one holder may have. The oldest makes room.
const maxCodes = 50

// ErrDeadGrant says that a code or a refresh token is unknown, spent or expired.
var ErrDeadGrant = errors.New("the grant is unknown, spent or expired")

// A Consent is a holder's leave for one client to act as them.
type Consent struct {
	Holder               HolderID
	ClientID, ClientName string
	RedirectURI          string
	Audience             string
}

const consentColumns = holderColumns + `, client_id, client_name, redirect_uri, audience`

func (c *Consent) columns(others ...any) []any {
	return append([]any{&c.Holder.Token, &c.Holder.Person, &c.ClientID, &c.ClientName, &c.RedirectURI, &c.Audience}, others...)
}

// A Code is a consent that its client has yet to collect.
type Code struct {
	Consent
	Challenge string // PKCE, S256
}

// CreateCode returns the secret of a new authorization code, or ErrNoHolder.
func (s *Store) CreateCode(ctx context.Context, c Code, now, expires time.Time) (secret string, err error) {
	secret = codePrefix + randomHex(tokenBytes)
	return secret, s.changeRow(ctx, ErrNoHolder, `
		DELETE FROM oauth_codes WHERE expires_at <= ?3
		OR rowid IN (SELECT rowid FROM oauth_codes WHERE `+heldBy+` ORDER BY rowid DESC LIMIT -1 OFFSET ?4);
		INSERT INTO oauth_codes (token_id, person_id, digest, client_id, client_name, redirect_uri, audience, challenge, expires_at)
		SELECT token_id, person_id, ?5, ?6, ?7, ?8, ?9, ?10, ?11 FROM `+holders+` WHERE `+heldBy,
		c.Holder.args(now.UnixMilli(), maxCodes-1,
			Digest(secret), c.ClientID, c.ClientName, c.RedirectURI, c.Audience, c.Challenge, expires.UnixMilli())...)
}

// Code returns a code that has not expired, spent or not, or ErrDeadGrant.
func (s *Store) Code(ctx context.Context, secret string, now time.Time) (c Code, err error) {
	err = s.readRow(ctx, ErrDeadGrant, c.columns(&c.Challenge),
		`SELECT `+consentColumns+`, challenge FROM oauth_codes WHERE digest = ? AND expires_at > ?`, Digest(secret), now.UnixMilli())
	return c, err
}

// SpendCode makes a code useless, after a wrong attempt to redeem it.
func (s *Store) SpendCode(ctx context.Context, secret string) error {
	return s.exec(ctx, `UPDATE oauth_codes SET spent = 1 WHERE digest = ?`, Digest(secret))
}

// RedeemCode spends a code on a new connection. A code that is already spent
// gives ErrReused, and ends the connection that it opened.
func (s *Store) RedeemCode(ctx context.Context, secret string, terms Terms) (TokenPair, error) {
	family := refreshPrefix + randomHex(familyBytes)
	pair := TokenPair{Refresh: s.tagged(family + randomHex(tokenBytes))}
	var reused bool
	err := s.write(ctx, func(tx *sql.Tx) error {
		var c Consent
		err := tx.QueryRowContext(ctx, `UPDATE oauth_codes SET spent = 1 WHERE digest = ? AND NOT spent RETURNING `+consentColumns,
			Digest(secret)).Scan(c.columns()...)
		if errors.Is(err, sql.ErrNoRows) {
			reused = true
			_, err = tx.ExecContext(ctx, `DELETE FROM oauth_connections WHERE code_digest = ?`, Digest(secret))
			return err
		} else if err != nil {
			return err
		}
		if err := makeRoomForConnection(ctx, tx, c.Holder, terms.Now); err != nil {
			return err
		}
		var id int64
		err = tx.QueryRowContext(ctx, `
			INSERT INTO oauth_connections (token_id, person_id, client_id, client_name, redirect_uri, audience,
				code_digest, family_digest, refresh_digest, created_at, expires_at)
			VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11) RETURNING id`,
			c.Holder.args(c.ClientID, c.ClientName, c.RedirectURI, c.Audience,
				Digest(secret), Digest(family), Digest(pair.Refresh), terms.Now.UnixMilli(), terms.RefreshExpires.UnixMilli())...).Scan(&id)
		if err == nil {
			pair.Access, err = issueAccessToken(ctx, tx, id, terms)
		}
		return err
	})
	return issued(pair, reused, err)
}
