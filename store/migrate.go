package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/pressly/goose/v3"

	"github.com/patternd/patternd/migrations"
	"github.com/patternd/patternd/store/atomicfile"
)

// makeCurrent leaves the folder with a database at the latest schema version.
// The caller holds the opening lock: goose alone lets two processes apply one
// migration twice.
func (f folder) makeCurrent(ctx context.Context) error {
	version, err := f.inspect(ctx)
	if err != nil || version == latestVersion() {
		return err
	}
	f.removeDrafts()
	if version == 0 {
		return f.create(ctx, latestVersion())
	}
	return f.upgrade(ctx, version)
}

// removeDrafts clears what a killed create or upgrade left behind.
func (f folder) removeDrafts() {
	for _, target := range []string{DatabaseName, DatabaseName + ".v*.bak"} {
		drafts, _ := fs.Glob(os.DirFS(string(f)), target+atomicfile.DraftSuffix) // the pattern is valid
		for _, name := range drafts {
			os.Remove(filepath.Join(string(f), name))
		}
	}
}

// create builds a database under another name, where a crash harms nothing, so
// that all the migrations together cost one flush to disk.
func (f folder) create(ctx context.Context, version int64) error {
	return atomicfile.Write(f.database(), os.Rename, func(draft *os.File) error {
		db := connect(draft.Name(), "rw", "journal_mode(memory)", "synchronous(off)")
		err := migrate(ctx, db, version)
		if err == nil {
			_, err = db.ExecContext(ctx, `PRAGMA journal_mode = wal`)
		}
		return errors.Join(err, db.Close())
	})
}

// upgrade copies the database and then migrates it, unless a server is using
// the schema as it is.
func (f folder) upgrade(ctx context.Context, from int64) error {
	serving := f.servingLock()
	if idle, err := serving.TryLock(); err != nil {
		return err
	} else if !idle {
		return fmt.Errorf("%w %s and is older than this one: stop it before this one upgrades the database", ErrServing, f)
	}
	defer serving.Close()

	db := openWriter(f.database())
	defer db.Close()
	// One name for each version: a failing upgrade that is restarted in a loop
	// does not fill the disk.
	saved := fmt.Sprintf("%s.v%d.bak", f.database(), from)
	if err := copyDatabase(ctx, db, saved, os.Rename); err != nil {
		return fmt.Errorf("copying the database before its upgrade: %w", err)
	}
	if err := migrate(ctx, db, latestVersion()); err != nil {
		return fmt.Errorf("upgrading the database, of which %s is a copy from before: %w", saved, err)
	}
	slog.Info("upgraded the database; delete the copy once you will not go back", "from", from, "to", latestVersion(), "copy", saved)
	return nil
}

// migrate applies each migration up to version in a transaction of its own.
func migrate(ctx context.Context, db *sql.DB, version int64) error {
	// The provider is not closed, since that would close db.
	provider, err := goose.NewProvider(goose.DialectSQLite3, db, migrations.Files, goose.WithDisableGlobalRegistry(true))
	if err != nil {
		return err
	}
	if _, err := provider.UpTo(ctx, version); err != nil {
		return err
	}
	key := make([]byte, 32)
	rand.Read(key)
	_, err = db.ExecContext(ctx, `INSERT INTO root_key (id, value) VALUES (1, ?) ON CONFLICT DO NOTHING`, key)
	return err
}

// latestVersion is the number of the last migration.
func latestVersion() int64 {
	files, _ := migrations.Files.ReadDir(".") // embedded, and sorted by name
	version, _ := goose.NumericComponent(files[len(files)-1].Name())
	return version
}
