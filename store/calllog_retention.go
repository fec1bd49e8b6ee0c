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

// expiries are the statements of retention. Each changes up to ?1 rows from before
// the moment ?2. That is absolute age, so a run that was missed is made up by the next.
func expiries(now time.Time) (b batch) {
	ago := func(age time.Duration) int64 { return now.Add(-age).UnixMilli() }
	oldText, oldRows := ago(TextRetention), ago(RowRetention)

	// A clock that ran ahead leaves calls dated in the future. Each is at least
	// as old as a call that was logged after it, and is dated so.
	const lastOldCall = `(SELECT max(id) FROM call_log INDEXED BY call_log_age WHERE started_at < ?2)`
	b.add(`UPDATE call_log SET started_at = ?2 - 1 WHERE id IN (SELECT id FROM call_log INDEXED BY call_log_age
		WHERE started_at > ?3 AND folded = 0 AND id < `+lastOldCall+` LIMIT ?1)`, oldText, now.UnixMilli())
	b.add(`UPDATE call_gap SET started_at = ?2 - 1 WHERE id IN (SELECT id FROM call_gap INDEXED BY call_gap_age
		WHERE started_at > ?3 AND call_id < `+lastOldCall+` LIMIT ?1)`, oldText, now.UnixMilli())

	b.add(`DELETE FROM call_log WHERE id IN (SELECT id FROM call_log WHERE started_at < ?2 LIMIT ?1)`, oldRows)
	b.add(`DELETE FROM call_gap WHERE id IN (SELECT id FROM call_gap WHERE started_at < ?2 LIMIT ?1)`, oldRows)
	b.add(`UPDATE call_log SET query_text = NULL, also_text = NULL, trace_id = NULL, asker_key = NULL, word_keys = NULL WHERE id IN
		(SELECT id FROM call_log INDEXED BY call_log_erasable WHERE started_at < ?2 AND surface <> 'private'
			AND (query_text IS NOT NULL OR trace_id IS NOT NULL OR asker_key IS NOT NULL) LIMIT ?1)`, oldText)
	b.add(`UPDATE call_gap SET query_text = NULL, asker_key = NULL, word_keys = NULL WHERE id IN
		(SELECT id FROM call_gap INDEXED BY call_gap_erasable WHERE started_at < ?2 AND surface <> 'private'
			AND (query_text IS NOT NULL OR asker_key IS NOT NULL) LIMIT ?1)`, oldText)
	b.add(`DELETE FROM gap_dismissal WHERE ask_id IN (SELECT ask_id FROM gap_dismissal WHERE asked_at < ?2 LIMIT ?1)`, oldText)
	b.add(`DELETE FROM library_text WHERE digest IN
		(SELECT digest FROM library_text WHERE gone_at < ?2 AND back_at IS NULL LIMIT ?1)`, oldText)

	const counts = `DELETE FROM usage_count WHERE (span, dimension, bucket, name, detail) IN
		(SELECT span, dimension, bucket, name, detail FROM usage_count WHERE span = ?3 AND dimension = ?4 AND bucket < ?2 LIMIT ?1)`
	for _, dimension := range dimensions {
		b.add(counts, ago(hourlyRetention), hourly, dimension)
		b.add(counts, oldRows, daily, dimension)
	}
	return b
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
		result, err := tx.Exec(e.query, append([]any{rowsPerStep - changed}, e.args...)...)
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
