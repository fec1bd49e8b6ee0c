package store

import (
	"context"
	"database/sql"
	"fmt"
	"runtime"
	"slices"
	"time"

	sqlite3 "modernc.org/sqlite/lib"
)

// The longest texts that call_log accepts: the first three in characters, the
// rest in bytes.
const (
	MaxQueryText    = 200
	MaxRewording    = 100
	MaxResponseText = 4000
	MaxSubject      = 512
	MaxName         = 64 // of a client, and of a library's version
	MaxVersion      = 32
)

// MaxRewordings is how many of a question's rewordings are kept.
const MaxRewordings = 5

// NoWordKeys is the WordKeys of a gap on the private surface, which has no callers to tell apart.
const NoWordKeys = "-"

// A CallKind is all that a counting row knows about its requests.
type CallKind struct{ Surface, Traffic, Stage, Outcome string }

// A Call is one row of call_log. An empty string is stored as NULL.
type Call struct {
	CallKind
	StartedAt time.Time

	Method, Tool, Subject           string
	Query                           Question
	Response, Workspace             string
	RequestedVersion, ServedVersion string
	Client                          Client
	TraceID, RegistryVersion        string
	Gate, Dispatch, Total           time.Duration

	// Caller is set only on a call to an installed tool.
	Caller HolderID

	// PlanGaps are stored in call_gap.
	PlanGaps []Question

	// Budget names the part of the daily budget that pays for the call.
	Budget string
}

// Cost is the number of rows that c adds.
func (c *Call) Cost() int { return 1 + len(c.PlanGaps) }

// A Client is the program that made a call.
type Client struct{ Family, Name, Version, Key string }

// A Question is text that a caller asked the library.
type Question struct {
	Text     string
	Also     string // its rewordings, one a line
	Asker    string
	WordKeys string // empty unless the question counts towards a gap
}

// A CallHour identifies a counting row.
type CallHour struct {
	CallKind
	Hour int64 // its start in Unix milliseconds
}

// CallCounts are requests that get no row of their own.
type CallCounts map[CallHour]int64

// Add counts one request.
func (counts CallCounts) Add(kind CallKind, at time.Time) {
	counts[CallHour{kind, hourly.bucket(at.UnixMilli())}]++
}

// WriteCalls stores calls, adds counts to the counting rows and updates the
// roll-ups, all or nothing. A call that breaks a CHECK does not fail the rest:
// it is counted instead, and the number of those is returned.
func (s *Store) WriteCalls(ctx context.Context, calls []Call, counts CallCounts) (refused int, err error) {
	err = s.write(ctx, func(tx *sql.Tx) error {
		w := callWriter{statements: prepareIn(tx), sums: rollup{}, layout: layoutOf(calls)}
		for chunk := range slices.Chunk(calls, rowsPerInsert) {
			if err := w.insert(chunk); err != nil {
				return err
			}
			// A batch takes milliseconds. Requests should not wait that long for its processor.
			runtime.Gosched()
		}
		for hour, n := range counts {
			if err := w.count(hour, n); err != nil {
				return err
			}
		}
		refused = w.refused
		return w.sums.save(w.statements)
	})
	if err != nil {
		return 0, fmt.Errorf("write the call log: %w", err)
	}
	return refused, nil
}

type callWriter struct {
	statements
	sums    rollup
	layout  *callLayout
	refused int
}

func (w *callWriter) insert(calls []Call) error {
	lastID, err := w.exec(w.layout.query(len(calls)), w.layout.values(calls)...)
	if brokeCheck(err) {
		return w.insertApart(calls)
	}
	if err != nil {
		return err
	}
	for i := range calls {
		id := lastID - int64(len(calls)-1-i)
		w.sums.addCall(&calls[i])
		if err := w.insertPlanGaps(&calls[i], id); err != nil {
			return err
		}
	}
	return nil
}

// insertApart finds the bad rows of a refused statement, which undid all of its rows.
func (w *callWriter) insertApart(calls []Call) error {
	if len(calls) == 1 {
		w.refused++
		return w.count(CallHour{calls[0].CallKind, hourly.bucket(calls[0].StartedAt.UnixMilli())}, 1)
	}
	for one := range slices.Chunk(calls, 1) {
		if err := w.insert(one); err != nil {
			return err
		}
	}
	return nil
}

func (w *callWriter) insertPlanGaps(c *Call, callID int64) error {
	for _, gap := range c.PlanGaps {
		_, err := w.exec(`INSERT INTO call_gap (call_id, started_at, surface, traffic, query_text, asker_key, word_keys)
			VALUES (?, ?, ?, ?, ?, ?, ?)`, callID, c.StartedAt.UnixMilli(), c.Surface, c.Traffic, gap.Text, gap.Asker, orNull(gap.WordKeys))
		if brokeCheck(err) {
			w.refused++
		} else if err != nil {
			return err
		}
	}
	return nil
}

// count adds to a counting row. An outcome that the schema does not know is
// our own fault, and is counted as one.
func (w *callWriter) count(hour CallHour, n int64) error {
	for _, outcome := range []string{hour.Outcome, "internal_error"} {
		hour.Outcome = outcome
		_, err := w.exec(`INSERT INTO call_log (started_at, surface, traffic, stage, outcome, observed_count, folded)
			VALUES (?, ?, ?, ?, ?, ?, 1)
			ON CONFLICT (started_at, surface, traffic, stage, outcome) WHERE folded = 1
			DO UPDATE SET observed_count = observed_count + excluded.observed_count`,
			hour.Hour, hour.Surface, hour.Traffic, hour.Stage, hour.Outcome, n)
		if !brokeCheck(err) {
			w.sums.addFolded(hour, n)
			return err
		}
	}
	w.refused++
	return nil
}

func brokeCheck(err error) bool { return resultCode(err) == sqlite3.SQLITE_CONSTRAINT_CHECK }
