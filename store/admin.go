package store

import (
	"context"
	"database/sql"
	"errors"
	"time"
)

// maxAdminSessions bounds the table. The oldest session makes room.
const maxAdminSessions = 100

// ErrAdminChanged says that the password or set-up link on which a write
// depended is no longer the current one. Nothing was written.
var ErrAdminChanged = errors.New("the admin's password or set-up link has changed")

// Admin is the one person who may sign in.
type Admin struct {
	PasswordHash string // empty until a password is set
	SetupDigest  []byte // of the set-up link's secret, when there is one
	SetupExpires time.Time
	BaseURL      string // where the pages were last served
}

// An AdminSecret is a session or a set-up link. The secret itself is not kept.
type AdminSecret struct {
	Digest  []byte
	Expires time.Time
}

// Admin returns the admin's row, which always exists.
func (s *Store) Admin(ctx context.Context) (a Admin, err error) {
	err = s.readRow(ctx, sql.ErrNoRows, []any{&a.PasswordHash, &a.SetupDigest, unixMilli{&a.SetupExpires}, &a.BaseURL},
		`SELECT coalesce(password_hash, ''), setup_digest, setup_expires_at, base_url FROM admin`)
	return a, err
}

// SetAdminBaseURL notes where the pages are served.
func (s *Store) SetAdminBaseURL(ctx context.Context, baseURL string) error {
	return s.changeRow(ctx, ErrAdminChanged, `UPDATE admin SET base_url = ?`, baseURL)
}

// ResetAdmin removes the password, the sessions and any earlier set-up link,
// and opens link.
func (s *Store) ResetAdmin(ctx context.Context, link AdminSecret) error {
	return s.changeRow(ctx, ErrAdminChanged, `UPDATE admin SET password_hash = NULL, setup_digest = ?, setup_expires_at = ?`,
		link.Digest, link.Expires.UnixMilli())
}

// RedeemAdminSetup spends a set-up link on a password. Of any number of calls
// with one link, at most one succeeds; the rest get ErrAdminChanged.
func (s *Store) RedeemAdminSetup(ctx context.Context, digest []byte, now time.Time, passwordHash string) error {
	return s.changeRow(ctx, ErrAdminChanged, `
		UPDATE admin SET password_hash = ?, setup_digest = NULL, setup_expires_at = NULL
		WHERE setup_digest = ? AND setup_expires_at > ?`, passwordHash, digest, now.UnixMilli())
}

// ReplaceAdminPassword sets the password's hash if it is still old (empty for
// none), and ends every session and set-up link.
func (s *Store) ReplaceAdminPassword(ctx context.Context, old, passwordHash string) error {
	return s.changeRow(ctx, ErrAdminChanged, `
		UPDATE admin SET password_hash = ?, setup_digest = NULL, setup_expires_at = NULL
		WHERE coalesce(password_hash, '') = ?`, passwordHash, old)
}

// CreateAdminSession stores a session, unless the password has changed since
// passwordHash was checked. It also removes expired sessions.
func (s *Store) CreateAdminSession(ctx context.Context, session AdminSecret, passwordHash string, now time.Time) error {
	return s.changeRow(ctx, ErrAdminChanged, `
		DELETE FROM admin_sessions WHERE expires_at <= ?1
		OR digest NOT IN (SELECT digest FROM admin_sessions ORDER BY expires_at DESC LIMIT ?2);
		INSERT INTO admin_sessions (digest, expires_at) SELECT ?3, ?4 FROM admin WHERE password_hash = ?5`,
		now.UnixMilli(), maxAdminSessions-1, session.Digest, session.Expires.UnixMilli(), passwordHash)
}

// HasAdminSession reports whether the session exists and has not expired.
func (s *Store) HasAdminSession(ctx context.Context, digest []byte, now time.Time) (live bool, err error) {
	err = s.readRow(ctx, nil, []any{&live}, `SELECT 1 FROM admin_sessions WHERE digest = ? AND expires_at > ?`, digest, now.UnixMilli())
	return live, err
}

// DeleteAdminSession ends a session, if it exists.
func (s *Store) DeleteAdminSession(ctx context.Context, digest []byte) error {
	return s.exec(ctx, `DELETE FROM admin_sessions WHERE digest = ?`, digest)
}
