package tree

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"

	"github.com/patternd/patternd/tools/glob"
)

// MaxFolders bounds one Walk. docs/limits.md states it.
const MaxFolders = 50_000

// ErrTooManyFolders ends a Walk.
var ErrTooManyFolders = fmt.Errorf("there are more than %d folders to search; narrow them with include or exclude in %s", MaxFolders, SettingsFile)

// A Visitor is what Walk reports to.
type Visitor struct {
	Wanted func(name string) bool // which files to visit; folders and links always are
	// Visit returns true to have a folder, or a link to one, walked.
	Visit      func(name string, kind fs.FileMode) bool
	Unreadable func(dir string, err error) // may be nil
}

// Walk visits what is below dirs a level at a time, so that git can be asked about a whole level at once.
func (t *Tree) Walk(dirs []string, v Visitor) error {
	for walked := 0; len(dirs) > 0; {
		if walked += len(dirs); walked > MaxFolders {
			return ErrTooManyFolders
		}
		var level []Entry   // named by their paths
		var direct []string // not reached through a link
		for _, dir := range dirs {
			entries, err := t.Scan(dir)
			if err != nil && v.Unreadable != nil {
				v.Unreadable(dir, err)
			}
			resolved, _, _ := t.Resolve(dir)
			for _, e := range entries {
				if name := path.Join(dir, e.Name); e.Kind&(fs.ModeDir|fs.ModeSymlink) != 0 || v.Wanted(name) {
					level = append(level, Entry{name, e.Kind})
					if resolved == dir {
						direct = append(direct, name)
					}
				}
			}
		}
		t.askGit(direct...)
		dirs = nil
		for _, e := range level {
			if v.Visit(e.Name, e.Kind) {
				dirs = append(dirs, e.Name)
			} else if e.Kind.IsDir() {
				t.passed[e.Name] = true
			}
		}
	}
	return nil
}

// Unwatched returns a second view of the same files. What is looked at through
// it causes no reload and is no part of the Digest.
func (t *Tree) Unwatched() *Tree {
	if t.unwatched == nil {
		t.unwatched = New(t.fsys)
		t.unwatched.disk = t.disk
		if t.earlier != nil && t.earlier.unwatched != nil {
			t.unwatched.Reuse(t.earlier.unwatched, t.changes)
		}
	}
	t.unwatched.Exclude = t.Exclude
	return t.unwatched
}

// Unmatched returns those of globs that match no file or folder.
func (t *Tree) Unmatched(globs []glob.Glob) []glob.Glob {
	if len(globs) == 0 {
		return nil
	}
	all := New(t.fsys) // without the exclusions, which may be the very globs
	all.disk = t.disk
	left := map[string][]glob.Glob{} // by base, so that a path meets only the globs that could match it
	for _, g := range globs {
		left[g.Base] = append(left[g.Base], g)
	}
	see := func(name string) bool {
		for dir := name; dir != "."; {
			if dir = path.Dir(dir); left[dir] != nil {
				if left[dir] = slices.DeleteFunc(left[dir], func(g glob.Glob) bool { return g.Matches(name) }); len(left[dir]) == 0 {
					delete(left, dir)
				}
			}
		}
		return false
	}
	err := all.Walk([]string{"."}, Visitor{Wanted: see, Visit: func(name string, kind fs.FileMode) bool {
		see(name)
		if !kind.IsDir() || len(left) == 0 {
			return false
		}
		denied := all.DeniedFolder(name) != nil
		for base := range left {
			if denied && IsWithin(base, name) { // what is inside is not ours to see
				delete(left, base)
			} else if !denied && (IsWithin(base, name) || IsWithin(name, base)) {
				return true
			}
		}
		return false
	}})
	return slices.DeleteFunc(slices.Clone(globs), func(g glob.Glob) bool { return err != nil || !slices.Contains(left[g.Base], g) })
}

// Files lists what is below a folder, but for what git ignores and what is in
// denied folders. From then on, any file that comes or goes there matters.
func (t *Tree) Files(dir string) (names []string) {
	if t.DeniedFolder(dir) != nil {
		return nil
	}
	watch := func(dir string) {
		if resolved, kind, _ := t.Resolve(dir); kind.IsDir() {
			t.list(resolved).whole = true
		}
	}
	watch(dir)
	_ = t.Walk([]string{dir}, Visitor{Wanted: func(string) bool { return true }, Visit: func(name string, kind fs.FileMode) bool { // too many are cut off
		if !kind.IsDir() && !errors.Is(t.DeniedFile(name), ErrIgnored) {
			names = append(names, name)
		}
		if !kind.IsDir() || t.DeniedFolder(name) != nil {
			return false
		}
		watch(name)
		return true
	}})
	return names
}
