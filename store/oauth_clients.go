package store

import (
	"context"
	"errors"
	"time"
)

// MaxIdleClients caps the registered clients that were never used and, apart
// from those, the ones that are no longer connected. The oldest makes room, so
// a flood of registrations can neither fill the disk nor close the door.
const MaxIdleClients = 1000

// ErrNoClient says that a client was never registered, or has expired.
var ErrNoClient = errors.New("no such client")

// An OAuthClient is a program that people sign in from.
type OAuthClient struct {
	ID           string
	Name         string // its own choice
	RedirectURIs []string
}

// RegisterClient keeps a client until expires. Each sign-in or refresh keeps it longer.
func (s *Store) RegisterClient(ctx context.Context, c OAuthClient, now, expires time.Time) error {
	return s.exec(ctx, `
		INSERT INTO oauth_clients (id, name, redirect_uris, expires_at) VALUES (?1, ?2, ?3, ?4);
		DELETE FROM oauth_clients WHERE rowid IN (
			SELECT rowid FROM (
				SELECT rowid, expires_at, row_number() OVER (PARTITION BY used ORDER BY expires_at DESC, rowid DESC) AS age
				FROM oauth_clients WHERE id NOT IN (SELECT client_id FROM oauth_connections UNION ALL SELECT client_id FROM oauth_codes))
			WHERE age > ?5 OR expires_at <= ?6)`,
		c.ID, c.Name, jsonList{&c.RedirectURIs}, expires.UnixMilli(), MaxIdleClients, now.UnixMilli())
}

// RegisteredClient returns a client, or ErrNoClient.
func (s *Store) RegisteredClient(ctx context.Context, id string, now time.Time) (c OAuthClient, err error) {
	err = s.readRow(ctx, ErrNoClient, []any{&c.ID, &c.Name, jsonList{&c.RedirectURIs}},
		`SELECT id, name, redirect_uris FROM oauth_clients WHERE id = ? AND expires_at > ?`, id, now.UnixMilli())
	return c, err
}
