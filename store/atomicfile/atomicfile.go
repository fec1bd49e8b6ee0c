// Package atomicfile writes a file so that, whatever happens, it is complete or untouched.
package atomicfile

import (
	"errors"
	"os"
	"path/filepath"
)

// DraftSuffix, a glob, follows the name of a file that is still being written.
const DraftSuffix = ".partial-*"

// Write has fill write an empty private draft with file's extension. Once that is
// on the disk, publish, such as os.Rename, makes it the file.
func Write(file string, publish func(draft, file string) error, fill func(draft *os.File) error) error {
	draft, err := os.CreateTemp(filepath.Dir(file), filepath.Base(file)+DraftSuffix+filepath.Ext(file))
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	if err = fill(draft); err == nil {
		err = draft.Sync()
	}
	if err := errors.Join(err, draft.Close()); err != nil {
		return err
	}
	if err := publish(draft.Name(), file); err != nil {
		return err
	}
	SyncFolder(filepath.Dir(file))
	return nil
}

// SyncFolder makes the names in a folder durable where the platform can.
// Windows and some network file systems refuse, and SQLite ignores that too.
func SyncFolder(path string) {
	if dir, err := os.Open(path); err == nil {
		_ = dir.Sync()
		dir.Close()
	}
}
