package tree

import (
	"path"
	"strings"
)

// Changes is the paths that may have changed since a Tree was read.
type Changes struct {
	paths       map[string]bool // with all that is below them
	folders     map[string]bool // whose entries may differ
	ignoreRules bool
}

// NewChanges returns no changes.
func NewChanges() *Changes { return &Changes{paths: map[string]bool{}, folders: map[string]bool{}} }

// Add records a path from the root; "." stands for everything.
func (c *Changes) Add(name string) {
	const most = 10_000 // a busy folder must not fill memory between two loads
	if len(c.paths) >= most {
		name = "."
	}
	c.paths[name], c.folders[path.Dir(name)] = true, true
	c.ignoreRules = c.ignoreRules || setsIgnoreRules(name)
}

func setsIgnoreRules(name string) bool { return path.Base(name) == ".gitignore" }

// Reach reports whether a path, or a folder above it, has changed.
func (c *Changes) Reach(name string) bool {
	for end := len(name); end > 0; end = strings.LastIndexByte(name[:end], '/') {
		if c.paths[name[:end]] {
			return true
		}
	}
	return c.paths["."]
}

// Reuse has t take from an earlier tree of the same root whatever has not changed since.
// Call it before anything is read.
func (t *Tree) Reuse(earlier *Tree, changes *Changes) {
	t.earlier, t.changes = earlier, changes
	t.looked, t.texts = make(map[string]location, len(earlier.looked)), make(map[string]*Text, len(earlier.texts))
}

// Unchanged reports whether a path is known to be as it was in the earlier tree.
func (t *Tree) Unchanged(name string) bool { return t.earlier != nil && !t.changes.Reach(name) }

// Listed reports whether a folder was read.
func (t *Tree) Listed(dir string) bool { return t.folders[dir] != nil }

// AffectedBy reports whether a change to a path may alter what was read.
// couldBeSource says that it is a folder, a link or a document that came or went.
func (t *Tree) AffectedBy(name string, couldBeSource bool) bool {
	if _, looked := t.looked[name]; looked || name == "." || setsIgnoreRules(name) {
		return true
	}
	parent := t.folders[path.Dir(name)]
	return parent != nil && (couldBeSource || parent.whole) && parent.scanned && !t.passed[name] && !t.byGit[name]
}
