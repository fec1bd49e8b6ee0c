package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"
)

// How long telemetry is kept.
const (
	TextRetention = 30 * 24 * time.Hour // text, trace ids and asker keys, except on the private surface
	RowRetention  = 90 * 24 * time.Hour

	hourlyRetention = 48 * time.Hour
)

// rowsPerStep keeps one step's hold on the writer to a few milliseconds.
const rowsPerStep = 1000

// An expiry changes up to ?2 rows from before the moment ?1. It goes by
// absolute age, so a run that was missed is made up by the next.
type expiry struct {
	before time.Time
	query  string
	args   []any
}

func expiries(now time.Time) []expiry {
	oldText, oldRows := now.Add(-TextRetention), now.Add(-RowRetention)
	// A clock that ran ahead leaves calls dated in the future. Each is at least
	// as old as a call that was logged after it, and is dated so.
	const lastOldCall = `(SELECT max(id) FROM call_log INDEXED BY call_log_age WHERE started_at < ?1)`
	list := []expiry{
		{oldText, `UPDATE call_log SET started_at = ?1 - 1 WHERE id IN (SELECT id FROM call_log INDEXED BY call_log_age
			WHERE started_at > ?3 AND folded = 0 AND id < ` + lastOldCall + ` LIMIT ?2)`, []any{now.UnixMilli()}},
		{oldText, `UPDATE call_gap SET started_at = ?1 - 1 WHERE id IN (SELECT id FROM call_gap INDEXED BY call_gap_age
			WHERE started_at > ?3 AND call_id < ` + lastOldCall + ` LIMIT ?2)`, []any{now.UnixMilli()}},
	}
	for _, table := range []string{"call_log", "call_gap"} {
		list = append(list, expiry{before: oldRows, query: `DELETE FROM ` + table + ` WHERE id IN
			(SELECT id FROM ` + table + ` WHERE started_at < ?1 LIMIT ?2)`})
	}
	list = append(list,
		expiry{before: oldText, query: `UPDATE call_log SET query_text = NULL, also_text = NULL, trace_id = NULL,
			asker_key = NULL, word_keys = NULL WHERE id IN
			(SELECT id FROM call_log INDEXED BY call_log_erasable WHERE started_at < ?1 AND surface <> 'private'
				AND (query_text IS NOT NULL OR trace_id IS NOT NULL OR asker_key IS NOT NULL) LIMIT ?2)`},
		expiry{before: oldText, query: `UPDATE call_gap SET query_text = NULL, asker_key = NULL, word_keys = NULL WHERE id IN
			(SELECT id FROM call_gap INDEXED BY call_gap_erasable WHERE started_at < ?1 AND surface <> 'private'
				AND (query_text IS NOT NULL OR asker_key IS NOT NULL) LIMIT ?2)`},
		expiry{before: oldText, query: `DELETE FROM gap_dismissal WHERE ask_id IN
			(SELECT ask_id FROM gap_dismissal WHERE asked_at < ?1 LIMIT ?2)`},
		expiry{before: oldText, query: `DELETE FROM library_text WHERE digest IN
			(SELECT digest FROM library_text WHERE gone_at < ?1 AND back_at IS NULL LIMIT ?2)`})
	const counts = `DELETE FROM usage_count WHERE (span, dimension, bucket, name, detail) IN
		(SELECT span, dimension, bucket, name, detail FROM usage_count WHERE span = ?3 AND dimension = ?4 AND bucket < ?1 LIMIT ?2)`
	for _, dimension := range dimensions {
		list = append(list,
			expiry{now.Add(-hourlyRetention), counts, []any{hourly, dimension}},
			expiry{oldRows, counts, []any{daily, dimension}})
	}
	return list
}

// LastCallBefore returns when the last call before a moment was logged, or the
// zero time.
func (s *Store) LastCallBefore(ctx context.Context, moment time.Time) (last time.Time, err error) {
	err = s.readRow(ctx, nil, []any{unixMilli{&last}}, `SELECT max(started_at) FROM call_log WHERE started_at < ?`, moment.UnixMilli())
	return last, err
}

// ExpireUsage takes one small step towards erasing the text, rows and roll-ups
// that are too old at now. It returns how many rows it changed. Call it while
// there is more to do, then SweepPages likewise, and then EraseJournal.
func (s *Store) ExpireUsage(ctx context.Context, now time.Time) (changed int64, more bool, err error) {
	err = s.write(ctx, func(tx *sql.Tx) error {
		if changed, more, err = expireRows(tx, now); err == nil && changed > 0 {
			startSweep(tx)
		}
		return err
	})
	if err != nil {
		return 0, false, fmt.Errorf("expire telemetry: %w", err)
	}
	return changed, more, nil
}

func expireRows(tx *sql.Tx, now time.Time) (changed int64, more bool, err error) {
	for _, e := range expiries(now) {
		result, err := tx.Exec(e.query, append([]any{e.before.UnixMilli(), rowsPerStep - changed}, e.args...)...)
		if err != nil {
			return 0, false, err
		}
		rows, err := result.RowsAffected()
		if changed += rows; changed == rowsPerStep || err != nil {
			return changed, true, err
		}
	}
	return changed, false, nil
}

// ErrJournalInUse means that a long read, such as a backup, still needs the
// write-ahead log.
var ErrJournalInUse = errors.New("the write-ahead log is in use")

// EraseJournal empties the write-ahead log, which holds old copies of erased
// rows. Writes wait while it waits for readers, so it gives up quickly.
func (s *Store) EraseJournal(ctx context.Context) (err error) {
	conn, err := s.writer.Conn(ctx)
	if err != nil {
		return s.folder.explain(err)
	}
	defer conn.Close()
	waitUpTo := func(d time.Duration) error {
		_, err := conn.ExecContext(context.WithoutCancel(ctx), fmt.Sprintf("PRAGMA busy_timeout(%d)", d.Milliseconds()))
		return err
	}
	if err := waitUpTo(20 * time.Millisecond); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, waitUpTo(busyTimeout)) }()

	var busy, frames, copied int
	err = conn.QueryRowContext(ctx, `PRAGMA wal_checkpoint(TRUNCATE)`).Scan(&busy, &frames, &copied)
	if err == nil && busy != 0 {
		return ErrJournalInUse
	}
	return s.folder.explain(err)
}
