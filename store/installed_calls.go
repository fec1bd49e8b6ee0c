package store

import (
	"context"
	"time"
)

// An InstalledCall is who called an installed tool. No other call has a caller.
type InstalledCall struct {
	StartedAt     time.Time
	Caller        HolderID
	Tool, Outcome string
}

// InstalledCalls returns up to limit calls, newest first, after skipping offset.
// A caller that is not zero selects theirs.
func (s *Store) InstalledCalls(ctx context.Context, caller HolderID, offset, limit int) ([]InstalledCall, error) {
	return readAll(ctx, s, func(c *InstalledCall) []any {
		return []any{unixMilli{&c.StartedAt}, &c.Caller.Token, &c.Caller.Person, &c.Tool, &c.Outcome}
	}, `SELECT started_at, `+holderColumns+`, tool_name, outcome `+installedCalls+` ORDER BY started_at DESC LIMIT ?3 OFFSET ?4`,
		caller.args(limit, offset)...)
}

// CountInstalledCalls counts what InstalledCalls can list.
func (s *Store) CountInstalledCalls(ctx context.Context, caller HolderID) (n int, err error) {
	err = s.readRow(ctx, nil, []any{&n}, `SELECT count(*) `+installedCalls, caller.args()...)
	return n, err
}

const installedCalls = `FROM call_log INDEXED BY call_log_callers
	WHERE (token_id IS NOT NULL OR person_id IS NOT NULL) AND (coalesce(?1, ?2) IS NULL OR ` + heldBy + `)`
