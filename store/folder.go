package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/patternd/patternd/store/atomicfile"
)

// DatabaseName is the database's file name. Every other file in the data
// folder starts with it.
const DatabaseName = "patternd.db"

const (
	privateFolder fs.FileMode = 0o700
	privateFile   fs.FileMode = 0o600
	othersAccess  fs.FileMode = 0o077

	// openingTimeout is how long to wait while another process creates or
	// upgrades the database.
	openingTimeout = time.Minute
)

// folder is the absolute path of a data folder.
type folder string

func newFolder(dir string) (folder, error) {
	if dir == "" {
		return "", errors.New("no data folder is set: name one with --data")
	}
	path, err := filepath.Abs(dir)
	if info, statErr := os.Stat(path); statErr == nil && !info.IsDir() {
		return "", fmt.Errorf("%s is a file: --data names the folder that holds %s", path, DatabaseName)
	}
	return folder(path), err
}

func existingFolder(dir string) (folder, error) {
	f, err := newFolder(dir)
	if err != nil {
		return "", err
	}
	if _, err = os.Stat(f.database()); errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("%w in %s: check --data", ErrNoDatabase, f)
	}
	return f, f.explain(err)
}

func (f folder) database() string { return filepath.Join(string(f), DatabaseName) }

func (f folder) writeAheadLog() string { return f.database() + "-wal" }

// prepare makes the folder and closes it, and our files in it, to other users.
// A folder that holds anything else, such as a home folder, keeps its mode.
func (f folder) prepare() error {
	if err := makeFolder(string(f)); err != nil {
		return err
	}
	entries, err := os.ReadDir(string(f))
	if err != nil {
		return err
	}
	ours := slices.DeleteFunc(slices.Clone(entries), func(e fs.DirEntry) bool {
		return !strings.HasPrefix(e.Name(), DatabaseName)
	})
	for _, entry := range ours {
		keepPrivate(filepath.Join(string(f), entry.Name()))
	}
	if len(ours) == len(entries) {
		keepPrivate(string(f))
	}
	return nil
}

// makeFolder is os.MkdirAll whose result outlasts a power cut.
func makeFolder(path string) error {
	parent := filepath.Dir(path)
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) || parent == path {
		return err
	}
	if err := makeFolder(parent); err != nil {
		return err
	}
	if err := os.MkdirAll(path, privateFolder); err != nil {
		return err
	}
	atomicfile.SyncFolder(parent)
	return nil
}

// keepPrivate only ever takes permissions away. Failing to is not fatal, since
// a mounted volume often belongs to root.
func keepPrivate(path string) {
	info, err := os.Stat(path)
	if err != nil || runtime.GOOS == "windows" || info.Mode()&othersAccess == 0 || info.Mode()&fs.ModeSticky != 0 {
		return
	}
	if err := os.Chmod(path, info.Mode()&^othersAccess); err != nil {
		slog.Warn("other users have access to the data folder", "error", err)
	}
}

// lockOpening waits for the lock that lets one process at a time create or
// upgrade the database, or claim the folder. The system drops both this lock
// and the serving lock when their holder dies, so neither goes stale.
func (f folder) lockOpening(ctx context.Context) (*flock.Flock, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, openingTimeout, ErrLocked)
	defer cancel()
	lock := f.lock(".opening")
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		if ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		return nil, err
	}
	return lock, nil
}

func (f folder) servingLock() *flock.Flock { return f.lock(".serving") }

func (f folder) lock(suffix string) *flock.Flock {
	return flock.New(f.database()+suffix, flock.SetFlag(os.O_CREATE|os.O_RDWR), flock.SetPermissions(privateFile))
}

// sizeOf is zero for a missing file.
func sizeOf(file string) int64 {
	info, err := os.Stat(file)
	if err != nil {
		return 0
	}
	return info.Size()
}
