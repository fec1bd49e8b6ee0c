package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/patternd/patternd/store/atomicfile"
)

// Backup writes a consistent copy of the database in dir to a new file that
// only its owner can read. Writers carry on meanwhile. It neither creates nor
// upgrades a database, so it works beside a server of any version.
func Backup(ctx context.Context, dir, file string) error {
	f, err := existingFolder(dir)
	if err != nil {
		return err
	}
	if file, err = filepath.Abs(file); err != nil {
		return err
	}
	if err := f.checkDestination(file); err != nil {
		return err
	}
	if err := f.checkWAL(ctx); err != nil {
		return f.explain(err)
	}
	db := f.connectGently()
	defer db.Close()
	switch _, err := supportedVersion(ctx, db); {
	case err == nil, errors.Is(err, ErrNewer):
	case needsWritableFolder(err) && sizeOf(f.writeAheadLog()) == 0:
		return fmt.Errorf("SQLite cannot open %s while its folder is read-only or full; "+
			"with no server running, a plain copy of that file is a complete backup (%w)", f.database(), err)
	default:
		return f.explain(err)
	}
	err = copyDatabase(ctx, db, file, renameNew)
	if err == nil || errors.Is(classify(err), ErrDamaged) {
		return f.explain(err)
	}
	return fmt.Errorf("no backup was written to %s: %w", file, err)
}

func (f folder) checkDestination(file string) error {
	if _, err := os.Lstat(file); err == nil {
		return fmt.Errorf("%s exists, and a backup never overwrites: name a new file", file)
	}
	parent, err := os.Stat(filepath.Dir(file))
	if err != nil {
		return fmt.Errorf("the backup's folder is missing or closed to this user: %w", err)
	}
	data, err := os.Stat(string(f))
	if err == nil && os.SameFile(parent, data) && strings.HasPrefix(filepath.Base(file), DatabaseName+"-") {
		return fmt.Errorf("%s is named like SQLite's own files beside the database: choose another name", file)
	}
	return err
}

// copyDatabase writes db as of one moment, without its free pages, to file.
func copyDatabase(ctx context.Context, db *sql.DB, file string, publish func(draft, file string) error) error {
	return atomicfile.Write(file, publish, func(draft *os.File) error {
		defer os.Remove(draft.Name() + "-journal")
		_, err := db.ExecContext(ctx, `VACUUM INTO ?`, fileURI(draft.Name()))
		return err
	})
}

// renameNew gives draft a name that must not exist yet.
func renameNew(draft, file string) error {
	err := os.Link(draft, file)
	if err == nil || errors.Is(err, fs.ErrExist) {
		return err
	}
	// FAT and many network shares have no hard links.
	if _, err := os.Lstat(file); err == nil {
		return fs.ErrExist
	}
	return os.Rename(draft, file)
}
