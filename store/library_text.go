package store

import (
	"context"
	"slices"
	"time"
)

// A LibraryText is when a passage or field of the library was served. Times are Unix milliseconds.
type LibraryText struct {
	Digest  int64
	AddedAt int64
	// Its latest absence. GoneAt is zero if there was none, and BackAt while it lasts.
	GoneAt, BackAt int64
}

// IsGone reports whether the text is absent now.
func (t LibraryText) IsGone() bool { return t.GoneAt != 0 && t.BackAt == 0 }

// ServedAt reports whether the library had the text at a moment.
func (t LibraryText) ServedAt(moment time.Time) bool {
	at := moment.UnixMilli()
	return at >= t.AddedAt && (t.GoneAt == 0 || at < t.GoneAt || !t.IsGone() && at >= t.BackAt)
}

// LibraryTexts returns those being served, and those that went within TextRetention.
func (s *Store) LibraryTexts(ctx context.Context) ([]LibraryText, error) {
	return readAll(ctx, s, func(t *LibraryText) []any { return []any{&t.Digest, &t.AddedAt, &t.GoneAt, &t.BackAt} },
		`SELECT digest, added_at, coalesce(gone_at, 0), coalesce(back_at, 0) FROM library_text`)
}

// SaveLibraryTexts adds or replaces texts, in steps that give other writes a turn.
func (s *Store) SaveLibraryTexts(ctx context.Context, texts []LibraryText) error {
	for step := range slices.Chunk(texts, 10*rowsPerStep) {
		var b batch
		for _, t := range step {
			b.add(`REPLACE INTO library_text (digest, added_at, gone_at, back_at) VALUES (?, ?, ?, ?)`,
				t.Digest, t.AddedAt, orNull(t.GoneAt), orNull(t.BackAt))
		}
		if err := s.execBatch(ctx, b); err != nil {
			return err
		}
	}
	return nil
}
