package store

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"database/sql"
	"errors"
	"time"
)

// Every secret starts like a named token, so whatever masks one masks them all.
// A refresh token goes on with its family's key, its own random bytes and a tag.
const (
	accessPrefix  = tokenPrefix + "at"
	refreshPrefix = tokenPrefix + "rt"
	codePrefix    = tokenPrefix + "oc"

	familyBytes  = 16
	tagBytes     = 16
	familyLength = len(refreshPrefix) + 2*familyBytes
)

// Past these, the one that has gone unused the longest makes room.
const (
	MaxConnections  = 100 // of one holder
	maxAccessTokens = 50  // of one connection
)

// ErrReused says that a code or a refresh token came a second time. Someone
// else may have it, so whatever was issued from it has been ended.
var ErrReused = errors.New("the grant was used before")

// A Connection is one client signed in as one holder.
type Connection struct {
	ID int64
	Consent
	CreatedAt  time.Time
	LastUsedAt time.Time // zero until then
}

// A TokenPair holds secrets that cannot be had again.
type TokenPair struct{ Access, Refresh string }

// Terms say how long what is issued lasts.
type Terms struct {
	Now                                          time.Time
	AccessExpires, RefreshExpires, ClientExpires time.Time

	// Grace is how long the previous refresh token still gives the current one.
	Grace time.Duration
}

const selectConnections = `SELECT ` + consentColumns + `, id, created_at, last_used_at FROM oauth_connections `

func (c *Connection) columns() []any {
	return c.Consent.columns(&c.ID, unixMilli{&c.CreatedAt}, unixMilli{&c.LastUsedAt})
}

// Connections returns those that have not expired, newest first.
func (s *Store) Connections(ctx context.Context, now time.Time) ([]Connection, error) {
	return readAll(ctx, s, (*Connection).columns, selectConnections+`WHERE expires_at > ? ORDER BY id DESC`, now.UnixMilli())
}

// ConnectionOf returns the connection that issued an access token or a refresh
// token, spent or not, or ErrDeadGrant.
func (s *Store) ConnectionOf(ctx context.Context, secret string, now time.Time) (c Connection, err error) {
	err = s.readRow(ctx, ErrDeadGrant, c.columns(), selectConnections+`
		WHERE expires_at > ? AND (family_digest = ? OR id = (SELECT connection_id FROM oauth_access_tokens WHERE digest = ?))`,
		now.UnixMilli(), Digest(s.familyOf(secret)), Digest(secret))
	return c, err
}

// tagged ends a refresh token with the proof that we issued it. Without that, a
// token's first characters would pass for a spent one, and end its connection.
func (s *Store) tagged(token string) string {
	return token + Sign(s.rootKey, "refresh token "+token)[:2*tagBytes]
}

// familyOf returns "" for anything but a refresh token that we issued.
func (s *Store) familyOf(secret string) string {
	untagged := len(secret) - 2*tagBytes
	if untagged < familyLength || !hmac.Equal([]byte(secret), []byte(s.tagged(secret[:untagged]))) {
		return ""
	}
	return secret[:familyLength]
}

// EndConnection ends a holder's connection and its tokens, if it exists.
func (s *Store) EndConnection(ctx context.Context, holder HolderID, id int64) error {
	defer time.Sleep(TokenLease)
	return s.exec(ctx, `DELETE FROM oauth_connections WHERE `+heldBy+` AND id = ?3`, holder.args(id)...)
}

// RevokeOAuthToken ends one access token, or the whole connection of a refresh token.
func (s *Store) RevokeOAuthToken(ctx context.Context, secret string) error {
	defer time.Sleep(TokenLease)
	return s.exec(ctx, `DELETE FROM oauth_access_tokens WHERE digest = ?1; DELETE FROM oauth_connections WHERE family_digest = ?2`,
		Digest(secret), Digest(s.familyOf(secret)))
}

// KeepAudience ends the access tokens that were issued for any other audience.
func (s *Store) KeepAudience(ctx context.Context, audience string) error {
	return s.exec(ctx, `DELETE FROM oauth_access_tokens WHERE connection_id IN (SELECT id FROM oauth_connections WHERE audience <> ?)`, audience)
}

// RotateRefreshToken spends a refresh token on a new pair. Within the grace, a
// second use gets the same successor, so the family never forks. Any other
// spent token of the family gives ErrReused, and ends the connection.
func (s *Store) RotateRefreshToken(ctx context.Context, secret string, terms Terms) (TokenPair, error) {
	var pair TokenPair
	var reused bool
	err := s.write(ctx, func(tx *sql.Tx) error {
		var id int64
		var current, inGrace bool
		var salt []byte
		err := tx.QueryRowContext(ctx, `
			SELECT id, refresh_digest = ?1, previous_digest IS ?1 AND rotated_at > ?2, rotation_salt
			FROM oauth_connections WHERE family_digest = ?3`,
			Digest(secret), terms.Now.Add(-terms.Grace).UnixMilli(), Digest(s.familyOf(secret))).Scan(&id, &current, &inGrace, &salt)
		switch {
		case err != nil:
			return orMissing(ErrDeadGrant, err)
		case current:
			salt = []byte(rand.Text())
			_, err = tx.ExecContext(ctx, `
				UPDATE oauth_connections SET previous_digest = refresh_digest, refresh_digest = ?, rotation_salt = ?, rotated_at = ?, expires_at = ?
				WHERE id = ?`, Digest(s.successor(secret, salt)), salt, terms.Now.UnixMilli(), terms.RefreshExpires.UnixMilli(), id)
		case !inGrace:
			reused = true
			_, err = tx.ExecContext(ctx, `DELETE FROM oauth_connections WHERE id = ?`, id)
			return err
		}
		if err == nil {
			pair.Refresh = s.successor(secret, salt)
			pair.Access, err = issueAccessToken(ctx, tx, id, terms)
		}
		return err
	})
	return issued(pair, reused, err)
}

// issued is the result of a transaction that either issues a pair, or commits
// the end of a connection whose grant was reused.
func issued(pair TokenPair, reused bool, err error) (TokenPair, error) {
	switch {
	case err != nil:
		return TokenPair{}, err
	case reused:
		time.Sleep(TokenLease)
		return TokenPair{}, ErrReused
	}
	return pair, nil
}

// successor takes both the token, which only the client has, and the salt,
// which only the database has.
func (s *Store) successor(refreshToken string, salt []byte) string {
	return s.tagged(refreshToken[:familyLength] + Sign(salt, refreshToken))
}

func issueAccessToken(ctx context.Context, tx *sql.Tx, connection int64, terms Terms) (secret string, err error) {
	secret = accessPrefix + randomHex(tokenBytes)
	_, err = tx.ExecContext(ctx, `
		DELETE FROM oauth_access_tokens WHERE connection_id = ?1 AND (expires_at <= ?2
			OR rowid IN (SELECT rowid FROM oauth_access_tokens WHERE connection_id = ?1 ORDER BY rowid DESC LIMIT -1 OFFSET ?3));
		INSERT INTO oauth_access_tokens (digest, connection_id, expires_at) VALUES (?4, ?1, ?5);
		UPDATE oauth_clients SET used = 1, expires_at = ?6 WHERE id = (SELECT client_id FROM oauth_connections WHERE id = ?1)`,
		connection, terms.Now.UnixMilli(), maxAccessTokens-1, Digest(secret), terms.AccessExpires.UnixMilli(), terms.ClientExpires.UnixMilli())
	return secret, err
}

func makeRoomForConnection(ctx context.Context, tx *sql.Tx, holder HolderID, now time.Time) error {
	_, err := tx.ExecContext(ctx, `
		DELETE FROM oauth_connections WHERE expires_at <= ?3
		OR id IN (SELECT id FROM oauth_connections WHERE `+heldBy+` ORDER BY expires_at DESC, id DESC LIMIT -1 OFFSET ?4)`,
		holder.args(now.UnixMilli(), MaxConnections-1)...)
	return err
}
