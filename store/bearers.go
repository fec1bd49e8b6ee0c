package store

import (
	"context"
	"crypto/sha256"
	"strings"
	"time"
)

// A Bearer is a credential that opens the team surface now.
type Bearer struct {
	Holder
	Connection int64 // zero for a named token
}

// A Use is who used the team surface, and through which connection if any.
type Use struct {
	Holder     HolderID
	Connection int64
}

// DigestToken returns false for text that is neither a named token nor an access token.
func DigestToken(secret string) (TokenDigest, bool) {
	var text [len(accessPrefix) + 2*tokenBytes]byte
	if prefix := secret[:max(len(secret)-2*tokenBytes, 0)]; prefix != tokenPrefix && prefix != accessPrefix {
		return TokenDigest{}, false
	}
	return sha256.Sum256(text[:copy(text[:], secret)]), true
}

// Bearer looks up a named token or an access token, or returns ErrNoHolder. The
// answer holds for TokenLease from the moment of asking.
func (s *Store) Bearer(ctx context.Context, secret string, now time.Time) (b Bearer, err error) {
	if !strings.HasPrefix(secret, accessPrefix) {
		b.Holder, err = s.HolderOfToken(ctx, secret)
		return b, err
	}
	var holder HolderID
	err = s.readRow(ctx, ErrNoHolder, []any{&holder.Token, &holder.Person, &b.Connection}, `
		SELECT `+holderColumns+`, id FROM oauth_connections
		WHERE id = (SELECT connection_id FROM oauth_access_tokens WHERE digest = ? AND expires_at > ?)`, Digest(secret), now.UnixMilli())
	if err == nil {
		b.Holder, err = s.Holder(ctx, holder)
	}
	return b, err
}

// RecordUses notes when holders and connections were used. A time never moves back.
func (s *Store) RecordUses(ctx context.Context, uses map[Use]time.Time) error {
	var b batch
	for use, at := range uses {
		for table, id := range map[string]int64{"tokens": use.Holder.Token, "people": use.Holder.Person, "oauth_connections": use.Connection} {
			b.add(`UPDATE `+table+` SET last_used_at = max(coalesce(last_used_at, 0), ?) WHERE id = ?`, at.UnixMilli(), id)
		}
	}
	return s.execBatch(ctx, b)
}
