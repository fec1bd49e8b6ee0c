package store

import (
	"context"
	"database/sql"
	"maps"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
)

// An Ask is one time that a question went unanswered, in external traffic or on the private surface.
type Ask struct {
	ID int64
	At time.Time
	Question
}

// asksOf is the asks on the surface ?1 since ?2.
const asksOf = `
	SELECT 2 * id AS id, started_at, query_text, coalesce(also_text, ''), coalesce(asker_key, ''), word_keys FROM call_log INDEXED BY call_log_asks
	WHERE word_keys IS NOT NULL AND surface = ?1 AND started_at >= ?2
	UNION ALL
	SELECT 2 * id + 1, started_at, query_text, '', coalesce(asker_key, ''), word_keys FROM call_gap INDEXED BY call_gap_asks
	WHERE word_keys IS NOT NULL AND surface = ?1 AND started_at >= ?2
	ORDER BY started_at DESC LIMIT ?3`

// Asks returns a surface's latest asks in a period, oldest first. Their text has passed no threshold.
func (s *Store) Asks(ctx context.Context, surface string, p Period, limit int) ([]Ask, error) {
	columns := func(a *Ask) []any { return []any{&a.ID, unixMilli{&a.At}, &a.Text, &a.Also, &a.Asker, &a.WordKeys} }
	asks, err := readAll(ctx, s, columns, asksOf, surface, p.since, limit)
	slices.Reverse(asks)
	return asks, err
}

// An AskSample changes when an ask is added.
type AskSample struct{ Count, IDSum int64 }

// SampleAsks counts what Asks would return.
func (s *Store) SampleAsks(ctx context.Context, surface string, p Period, limit int) (sample AskSample, err error) {
	err = s.readRow(ctx, nil, []any{&sample.Count, &sample.IDSum},
		`SELECT count(*), coalesce(sum(id), 0) FROM (`+asksOf+`)`, surface, p.since, limit)
	return sample, err
}

// A Dismissal marks an ask. It is kept for as long as the ask's text.
type Dismissal struct {
	AskID   int64
	AskedAt time.Time
}

// Dismissals returns them all.
func (s *Store) Dismissals(ctx context.Context) ([]Dismissal, error) {
	return readAll(ctx, s, func(d *Dismissal) []any { return []any{&d.AskID, unixMilli{&d.AskedAt}} },
		`SELECT ask_id, asked_at FROM gap_dismissal`)
}

// ReplaceDismissals removes some and adds others.
func (s *Store) ReplaceDismissals(ctx context.Context, remove, add []Dismissal) error {
	var b batch
	for _, d := range remove {
		b.add(`DELETE FROM gap_dismissal WHERE ask_id = ?`, d.AskID)
	}
	for _, d := range add {
		b.add(`REPLACE INTO gap_dismissal (ask_id, asked_at) VALUES (?, ?)`, d.AskID, d.AskedAt.UnixMilli())
	}
	return s.execBatch(ctx, b)
}

// GapAnswers are the ids of the cards that answer topics, by each topic's latest ask.
type GapAnswers map[int64]string

// GapAnswers returns those that a server last stored.
func (s *Store) GapAnswers(ctx context.Context) (answers GapAnswers, err error) {
	var object []byte
	if err = s.readRow(ctx, nil, []any{&object}, `SELECT json_group_object(CAST(ask_id AS TEXT), card_id) FROM gap_answer`); err == nil {
		err = json.Unmarshal(object, &answers)
	}
	return answers, err
}

// SetGapAnswers replaces GapAnswers.
func (s *Store) SetGapAnswers(ctx context.Context, answers GapAnswers) error {
	if current, err := s.GapAnswers(ctx); err != nil || maps.Equal(current, answers) {
		return err
	}
	var b batch
	b.add(`DELETE FROM gap_answer`)
	for ask, card := range answers {
		b.add(`INSERT INTO gap_answer (ask_id, card_id) VALUES (?, ?)`, ask, card)
	}
	return s.execBatch(ctx, b)
}

// GapCallers is how many different callers must ask about a topic on the team surface before it is shown.
func (s *Store) GapCallers(ctx context.Context) (callers int, err error) {
	err = s.readRow(ctx, sql.ErrNoRows, []any{&callers}, `SELECT callers FROM gap_threshold`)
	return callers, err
}

// SetGapCallers sets GapCallers.
func (s *Store) SetGapCallers(ctx context.Context, callers int) error {
	if current, err := s.GapCallers(ctx); err != nil || current == callers {
		return err
	}
	return s.exec(ctx, `UPDATE gap_threshold SET callers = ?`, callers)
}
