package store

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"time"
)

// ErrStale reports that another writer changed the demo state after it was read.
var ErrStale = errors.New("the demo state has changed since it was read")

// DemoState is one version of the demo page.
type DemoState struct {
	Message   string    `json:"message"`
	Color     string    `json:"color"`
	Version   int64     `json:"version"`
	UpdatedAt time.Time `json:"updatedAt"`
	UpdatedBy string    `json:"updatedBy"`
}

// A DemoChange is one accepted write.
type DemoChange struct {
	Before DemoState `json:"before"`
	After  DemoState `json:"after"`

	// AddressKey is a keyed digest of the writer's address, or empty.
	AddressKey string `json:"-"`
}

func (d *DemoState) columns() []any {
	return []any{&d.Message, &d.Color, &d.Version, unixMilli{&d.UpdatedAt}, &d.UpdatedBy}
}

// DemoState returns the current state.
func (s *Store) DemoState(ctx context.Context) (state DemoState, err error) {
	err = s.readRow(ctx, sql.ErrNoRows, state.columns(), `SELECT message, color, version, updated_at, updated_by FROM demo_state WHERE id = 1`)
	return state, err
}

// SwapDemoState stores next if the version is still the one it was derived
// from, next.Version, and returns it under its new version. Otherwise it
// returns ErrStale. The history row commits with the change or not at all.
func (s *Store) SwapDemoState(ctx context.Context, next DemoState, addressKey string) (DemoState, error) {
	var stored DemoState
	err := s.write(ctx, func(tx *sql.Tx) error {
		err := tx.QueryRowContext(ctx, `
			UPDATE demo_state SET message = ?, color = ?, version = version + 1, updated_at = ?, updated_by = ?
			WHERE id = 1 AND version = ?
			RETURNING message, color, version, updated_at, updated_by`,
			next.Message, next.Color, next.UpdatedAt.UnixMilli(), next.UpdatedBy, next.Version).Scan(stored.columns()...)
		if err != nil {
			return orMissing(ErrStale, err)
		}
		_, err = tx.ExecContext(ctx, `
			INSERT INTO demo_history (version, message, color, updated_at, updated_by, address_key)
			SELECT version, message, color, updated_at, updated_by, nullif(?, '') FROM demo_state WHERE id = 1`, addressKey)
		return err
	})
	return stored, err
}

// demoHistoryQuery walks the primary key backwards, so its cost does not
// depend on the length of the history.
const demoHistoryQuery = `
	SELECT b.message, b.color, b.version, b.updated_at, b.updated_by,
	       a.message, a.color, a.version, a.updated_at, a.updated_by, coalesce(a.address_key, '')
	FROM demo_history a CROSS JOIN demo_history b ON b.version = a.version - 1
	ORDER BY a.version DESC LIMIT ?`

// DemoHistory returns the last changes, newest first.
func (s *Store) DemoHistory(ctx context.Context, limit int) ([]DemoChange, error) {
	return readAll(ctx, s, func(change *DemoChange) []any {
		return slices.Concat(change.Before.columns(), change.After.columns(), []any{&change.AddressKey})
	}, demoHistoryQuery, limit)
}
