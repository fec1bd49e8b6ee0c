package store

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"time"
	"unicode"
)

// A PrivateCall is a tool call on the private surface.
type PrivateCall struct {
	At                                       time.Time
	Tool, Outcome, Workspace, Subject, Query string
	Also                                     string // one rewording a line
	Answer                                   string
}

// privateCalls is the calls since ?1 that match the pattern ?2, if there is one.
const privateCalls = `FROM call_log INDEXED BY call_log_private
	WHERE surface = 'private' AND tool_name IS NOT NULL AND started_at >= ?1 AND (?2 IS NULL
		OR concat_ws(' ', tool_name, workspace, subject, query_text, also_text) GLOB ?2 OR response_text GLOB ?2)`

// PrivateCalls returns up to limit of a period's private calls, newest first, after skipping offset.
// containing selects those that have it in any of their texts, in either case.
func (s *Store) PrivateCalls(ctx context.Context, p Period, containing string, offset, limit int) ([]PrivateCall, error) {
	return readAll(ctx, s, func(c *PrivateCall) []any {
		return []any{unixMilli{&c.At}, &c.Tool, &c.Outcome, &c.Workspace, &c.Subject, &c.Query, &c.Also, &c.Answer}
	}, `SELECT started_at, tool_name, outcome, coalesce(workspace, ''), coalesce(subject, ''), coalesce(query_text, ''),
		coalesce(also_text, ''), coalesce(response_text, '') `+privateCalls+` ORDER BY started_at DESC LIMIT ?3 OFFSET ?4`,
		p.since, globContaining(containing), limit, offset)
}

// CountPrivateCalls counts what PrivateCalls can list.
func (s *Store) CountPrivateCalls(ctx context.Context, p Period, containing string) (n int, err error) {
	err = s.readRow(ctx, nil, []any{&n}, `SELECT count(*) `+privateCalls, p.since, globContaining(containing))
	return n, err
}

// globContaining is for GLOB, since LIKE knows the cases of ASCII letters only.
func globContaining(text string) sql.NullString {
	var pattern strings.Builder
	for _, r := range text {
		if lower, upper := unicode.ToLower(r), unicode.ToUpper(r); lower != upper || strings.ContainsRune("*?[", r) {
			fmt.Fprintf(&pattern, "[%c%c]", lower, upper)
		} else {
			pattern.WriteRune(r)
		}
	}
	return sql.NullString{String: "*" + pattern.String() + "*", Valid: text != ""}
}
