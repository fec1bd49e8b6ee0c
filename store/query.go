package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"time"

	"github.com/go-json-experiment/json"
)

// write runs change in a transaction, and commits it unless change fails.
func (s *Store) write(ctx context.Context, change func(*sql.Tx) error) error {
	// Behind a locked database every writer ahead waits its own busyTimeout,
	// so the wait for a turn needs a limit too.
	turn, cancel := context.WithTimeout(ctx, 2*busyTimeout)
	defer cancel()
	conn, err := s.writer.Conn(turn)
	if err != nil {
		if ctx.Err() == nil && turn.Err() != nil {
			err = ErrLocked
		}
		return s.folder.explain(err)
	}
	defer conn.Close()

	tx, err := conn.BeginTx(ctx, nil)
	if err != nil {
		return s.folder.explain(err)
	}
	defer tx.Rollback() //nolint:errcheck // does nothing after a commit
	if err := stamp(ctx, tx); err != nil {
		return s.folder.explain(err)
	}
	if err := change(tx); err != nil {
		return s.folder.explain(err)
	}
	return s.folder.explain(tx.Commit())
}

// changeRow runs statements, and returns unchanged if the last touched no row.
func (s *Store) changeRow(ctx context.Context, unchanged error, statements string, args ...any) error {
	return s.write(ctx, func(tx *sql.Tx) error {
		result, err := tx.ExecContext(ctx, statements, args...)
		if err != nil {
			return err
		}
		if rows, err := result.RowsAffected(); err != nil || rows > 0 {
			return err
		}
		return unchanged
	})
}

func (s *Store) exec(ctx context.Context, statements string, args ...any) error {
	return s.changeRow(ctx, nil, statements, args...)
}

// A batch is many statements for one transaction.
type batch []statement

type statement struct {
	query string
	args  []any
}

func (b *batch) add(query string, args ...any) { *b = append(*b, statement{query, args}) }

func (s *Store) execBatch(ctx context.Context, b batch) error {
	return s.write(ctx, func(tx *sql.Tx) error {
		db := prepareIn(tx)
		for _, one := range b {
			if _, err := db.exec(one.query, one.args...); err != nil {
				return err
			}
		}
		return nil
	})
}

// readRow scans a query's one row, and returns missing if there is none.
func (s *Store) readRow(ctx context.Context, missing error, into []any, query string, args ...any) error {
	return s.folder.explain(orMissing(missing, s.readers.QueryRowContext(ctx, query, args...).Scan(into...)))
}

func orMissing(missing, err error) error {
	if errors.Is(err, sql.ErrNoRows) {
		return missing
	}
	return err
}

// readAll runs a query on a reader and scans each row into the columns of a new T.
func readAll[T any](ctx context.Context, s *Store, columns func(*T) []any, query string, args ...any) ([]T, error) {
	all, err := queryAll(ctx, s.readers, columns, query, args...)
	return all, s.folder.explain(err)
}

// A querier is a pool or a transaction.
type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

func queryAll[T any](ctx context.Context, db querier, columns func(*T) []any, query string, args ...any) ([]T, error) {
	rows, err := db.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var all []T
	for rows.Next() {
		var one T
		if err := rows.Scan(columns(&one)...); err != nil {
			return nil, err
		}
		all = append(all, one)
	}
	return all, rows.Err()
}

// unixMilli scans a column of Unix milliseconds into a time. NULL gives the
// zero time.
type unixMilli struct{ into *time.Time }

func (u unixMilli) Scan(column any) error {
	var millis sql.NullInt64
	if err := millis.Scan(column); err != nil || !millis.Valid {
		return err
	}
	*u.into = time.UnixMilli(millis.Int64).UTC()
	return nil
}

// jsonList is a column that holds a JSON array of strings.
type jsonList struct{ of *[]string }

func (l jsonList) Scan(column any) error {
	text, _ := column.(string)
	return json.Unmarshal([]byte(text), l.of)
}

func (l jsonList) Value() (driver.Value, error) {
	text, err := json.Marshal(*l.of)
	return string(text), err
}

func orNull[T comparable](value T) any {
	var zero T
	if value == zero {
		return nil
	}
	return value
}

// statements prepares each query once in a transaction, which closes them.
// They take no context: watching one costs as much as a small insert.
type statements struct {
	tx       *sql.Tx
	prepared map[string]*sql.Stmt
}

func prepareIn(tx *sql.Tx) statements { return statements{tx, map[string]*sql.Stmt{}} }

func (s statements) exec(query string, args ...any) (lastID int64, err error) {
	stmt := s.prepared[query]
	if stmt == nil {
		if stmt, err = s.tx.Prepare(query); err != nil {
			return 0, err
		}
		s.prepared[query] = stmt
	}
	result, err := stmt.Exec(args...)
	if err != nil {
		return 0, err
	}
	return result.LastInsertId()
}
