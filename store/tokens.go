package store

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// MaxTokenName is the most characters that a token's name may have.
const MaxTokenName = 64

// TokenLease is how long a server may reuse what it has read about a token. A
// change waits that long before it returns, and so holds in every process by then.
const TokenLease = 50 * time.Millisecond

// A token's secret is tokenPrefix and tokenBytes random bytes in hexadecimal.
// The prefix lets people and secret scanners recognise one.
const (
	tokenPrefix = "ptd_"
	tokenBytes  = 32
)

// Why a change to the tokens was refused.
var (
	ErrTokenName   = fmt.Errorf("a token's name has 1 to %d printable characters", MaxTokenName)
	ErrTokenExists = errors.New("a token of that name exists")
	ErrNoToken     = errors.New("no live token has that name")
)

// A Token is a named credential for the team surface. Its secret is not kept.
type Token struct {
	ID     int64
	Name   string
	Grants []string

	// LastUsedAt and RevokedAt are zero until then.
	CreatedAt, LastUsedAt, RevokedAt time.Time
}

// A TokenDigest is the SHA-256 of a secret. 256 random bits cannot be guessed,
// so a salt or a slow hash would add nothing.
type TokenDigest [sha256.Size]byte

// CreateToken makes a token and returns its secret, which cannot be had again.
// The caller has checked the grants. Names are unique among live tokens,
// whatever their ASCII case.
func (s *Store) CreateToken(ctx context.Context, name string, grants []string) (secret string, err error) {
	name = tidyTokenName(name)
	if length := utf8.RuneCountInString(name); length == 0 || length > MaxTokenName || !utf8.ValidString(name) ||
		strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return "", ErrTokenName
	}
	secret = tokenPrefix + randomHex(tokenBytes)
	err = s.changeRow(ctx, ErrTokenExists, `
		INSERT INTO tokens (name, digest, grants, created_at) VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING`,
		name, Digest(secret), jsonList{&grants}, time.Now().UnixMilli())
	if err != nil {
		return "", err
	}
	return secret, nil
}

// RevokeToken ends the live token of that name for good, or returns ErrNoToken.
func (s *Store) RevokeToken(ctx context.Context, name string) error {
	defer time.Sleep(TokenLease)
	return s.changeRow(ctx, ErrNoToken, `UPDATE tokens SET revoked_at = ? WHERE name = ? AND revoked_at IS NULL`,
		time.Now().UnixMilli(), tidyTokenName(name))
}

// tidyTokenName makes names equal that look equal.
func tidyTokenName(name string) string { return norm.NFC.String(strings.TrimSpace(name)) }

// Tokens returns every token, revoked ones too, oldest first.
func (s *Store) Tokens(ctx context.Context) ([]Token, error) {
	return readAll(ctx, s, func(t *Token) []any {
		return []any{&t.ID, &t.Name, jsonList{&t.Grants}, unixMilli{&t.CreatedAt}, unixMilli{&t.LastUsedAt}, unixMilli{&t.RevokedAt}}
	}, `SELECT id, name, grants, created_at, last_used_at, revoked_at FROM tokens ORDER BY id`)
}
