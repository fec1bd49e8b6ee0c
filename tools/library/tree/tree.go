// Package tree decides which files under a root may be read, and reads them.
package tree

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/patternd/patternd/tools/glob"
	"github.com/patternd/patternd/tools/library/reason"
	"github.com/patternd/patternd/tools/outline"
	"github.com/patternd/patternd/tools/parallel"
	"github.com/patternd/patternd/tools/text"
)

// The limits of a tree. docs/limits.md states them.
const (
	MaxFileBytes     = 2 << 20   // one card, imported file or excerpt source
	MaxBytes         = 128 << 20 // all text together; a zip, packed or expanded
	maxNotebookBytes = 32 << 20  // with its outputs
	maxAssetBytes    = 16 << 20
	maxSymlinks      = 40 // followed for one path
	maxDepth         = 64 // folders above a file
)

// SettingsFile says what a folder's library holds.
const SettingsFile = "patternd.yaml"

var (
	ErrOutside  = reason.New("outside", "it is outside the library's root")
	ErrLinkLoop = reason.New("link_loop", "its symbolic links form a loop")
	ErrTooDeep  = reason.With("too_deep", "it is more than %d folders deep", maxDepth)
	ErrIsFolder = reason.New("folder", "it is a folder")
	errSpecial  = reason.New("special", "it is not a regular file")
	ErrNotText  = reason.New("not_text", "it is binary, or text that is not saved as UTF-8 or as UTF-16 with a byte order mark")
	ErrFull     = fmt.Errorf("the library holds more than %d MiB of text; leave some out with exclude in %s", MaxBytes>>20, SettingsFile)
)

// Tree is the loader's only way to the files under a root. It resolves
// symbolic links itself, so that it can judge where they lead, and it
// remembers what it looked at, so that a watcher knows what matters.
// Its errors name no path. It is not safe for concurrent use.
type Tree struct {
	Exclude    []glob.Glob      // from patternd.yaml
	BeforeList func(dir string) // may be nil

	fsys fs.FS
	disk *disk // nil for an archive or a commit

	folders  map[string]*folder      // by resolved path
	texts    map[string]*Text        // by resolved path
	ahead    map[string]func() *Text // likewise, from ReadAhead
	looked   map[string]location     // every path looked up, found or not
	verdicts map[string]error        // by folder: why it is withheld
	ignores  map[string]*IgnoreFile  // by folder
	byGit    map[string]bool         // git's answers on what it ignores
	passed   map[string]bool         // the folders that a Walk did not enter
	bytes    int64

	unwatched *Tree
	earlier   *Tree
	changes   *Changes // since earlier
}

type folder struct {
	entries []Entry // sorted by name
	err     error
	scanned bool // searched for sources, so a new entry may matter
	whole   bool // every file in it is wanted
}

// An Entry is a name in a folder, and the type bits of its mode.
type Entry struct {
	Name string
	Kind fs.FileMode
}

type location struct {
	resolved string
	kind     fs.FileMode
	err      error
}

// New returns the tree of an archive, a commit or embedded files.
func New(fsys fs.FS) *Tree {
	return &Tree{
		fsys:    fsys,
		folders: map[string]*folder{}, texts: map[string]*Text{}, ahead: map[string]func() *Text{}, looked: map[string]location{}, verdicts: map[string]error{},
		ignores: map[string]*IgnoreFile{}, byGit: map[string]bool{}, passed: map[string]bool{},
	}
}

func (f *folder) entry(name string) (Entry, bool) {
	i, found := slices.BinarySearchFunc(f.entries, name, func(e Entry, name string) int { return strings.Compare(e.Name, name) })
	if !found {
		return Entry{}, false
	}
	return f.entries[i], true
}

// list reads a folder, given by its resolved path, once.
func (t *Tree) list(dir string) *folder {
	f, ok := t.folders[dir]
	if ok {
		return f
	}
	if t.BeforeList != nil {
		t.BeforeList(dir)
	}
	if t.Unchanged(dir) && !t.changes.folders[dir] && t.earlier.folders[dir] != nil && t.earlier.folders[dir].err == nil {
		f = &folder{entries: t.earlier.folders[dir].entries}
	} else {
		entries, err := fs.ReadDir(t.fsys, dir)
		f = &folder{entries: make([]Entry, len(entries)), err: WithoutPath(err)}
		for i, e := range entries {
			f.entries[i] = Entry{e.Name(), e.Type()}
		}
	}
	t.folders[dir] = f
	return f
}

// Scan lists a folder in order to find sources in it.
func (t *Tree) Scan(dir string) ([]Entry, error) {
	resolved, kind, err := t.Resolve(dir)
	if err != nil {
		return nil, err
	}
	if !kind.IsDir() {
		return nil, fs.ErrNotExist
	}
	f := t.list(resolved)
	f.scanned = true
	return f.entries, f.err
}

// Resolve follows the symbolic links in a path. Names match exactly, whatever
// the file system thinks of case, so a library loads alike everywhere.
func (t *Tree) Resolve(name string) (resolved string, kind fs.FileMode, err error) {
	at := t.locate(name, maxSymlinks)
	return at.resolved, at.kind, at.err
}

func (t *Tree) locate(name string, links int) location {
	at, known := t.looked[name]
	switch {
	case known:
		return at
	case name == "" || name == ".":
		return location{resolved: ".", kind: fs.ModeDir}
	case strings.Count(name, "/") > maxDepth:
		return location{err: ErrTooDeep}
	}
	dir, base := path.Split(name)
	at = t.step(t.locate(strings.TrimSuffix(dir, "/"), links), base, links)
	t.looked[name] = at
	return at
}

// step goes from a folder to one of its entries.
func (t *Tree) step(from location, base string, links int) location {
	switch {
	case from.err != nil || base == "" || base == ".":
		return from
	case !from.kind.IsDir():
		return location{err: fs.ErrNotExist}
	case base == ".." && from.resolved == ".":
		return location{err: ErrOutside}
	case base == "..":
		return location{resolved: path.Dir(from.resolved), kind: fs.ModeDir}
	}
	parent, name := t.list(from.resolved), path.Join(from.resolved, base)
	at := location{resolved: name}
	switch entry, found := parent.entry(base); {
	case parent.err != nil:
		at = location{err: parent.err}
	case !found:
		at = location{err: fs.ErrNotExist}
	case entry.Kind&fs.ModeSymlink == 0:
		at.kind = entry.Kind
	default:
		return t.follow(name, links)
	}
	t.looked[name] = at
	return at
}

func (t *Tree) follow(link string, links int) location {
	if at, known := t.looked[link]; known {
		return at
	}
	t.looked[link] = location{err: ErrLinkLoop} // for whoever comes back to it on the way
	target, err := fs.ReadLink(t.fsys, link)
	inside := true
	if target = filepath.ToSlash(target); IsAbsolute(target) {
		target, inside = t.disk.fromRoot(target)
	} else {
		target = path.Dir(link) + "/" + target
	}
	switch {
	case err != nil:
		t.looked[link] = location{err: errSpecial}
	case !inside:
		t.looked[link] = location{err: ErrOutside}
	case links > 0:
		t.looked[link] = t.locate(target, links-1)
	}
	return t.looked[link]
}

// HasFolder reports whether dir leads to a folder.
func (t *Tree) HasFolder(dir string) bool {
	_, kind, _ := t.Resolve(dir)
	return kind.IsDir()
}

// Read returns a file's text whether or not it may be served.
func (t *Tree) Read(name string, limit int64) (string, error) {
	text, err := t.read(name, "", limit, readContent)
	return text.String(), err
}

// read keeps what reader makes of a file under its resolved path and suffix.
func (t *Tree) read(name, suffix string, limit int64, reader func(fs.FS, string, int64) (*Text, error)) (*Text, error) {
	resolved, kind, err := t.Resolve(name)
	switch {
	case err != nil:
		return nil, err
	case kind.IsDir():
		return nil, ErrIsFolder
	case !kind.IsRegular(): // opening a FIFO would block
		return nil, errSpecial
	}
	c := t.texts[resolved+suffix]
	if c != nil && int64(c.size) <= limit {
		return c, nil
	}
	if t.Full() {
		return nil, ErrFull
	}
	if t.Unchanged(resolved) {
		c = t.earlier.texts[resolved+suffix]
	} else if ahead := t.ahead[resolved+suffix]; ahead != nil {
		c = ahead()
	}
	if c == nil || int64(c.size) > limit {
		if c, err = reader(t.fsys, resolved, limit); err != nil {
			return nil, err
		}
	}
	t.texts[resolved+suffix] = c
	t.bytes += int64(c.size)
	return c, nil
}

func readContent(fsys fs.FS, name string, limit int64) (*Text, error) {
	onDisk := limit
	if outline.IsNotebook(name) {
		onDisk = maxNotebookBytes
	}
	all, err := readText(fsys, name, onDisk)
	if err != nil {
		return nil, WithoutPath(err)
	}
	if all, err = outline.Readable(name, all); err != nil {
		return nil, reason.New("not_notebook", err.Error())
	}
	if onDisk != limit && int64(len(all)) > limit {
		return nil, reason.With("cells_too_large", "its cells are larger than %d MiB", limit>>20)
	}
	if !utf8.ValidString(all) || strings.IndexByte(all, 0) >= 0 {
		return nil, ErrNotText
	}
	return NewText(name, all), nil
}

func readBytes(fsys fs.FS, name string, limit int64) (*Text, error) {
	data, err := ReadAtMost(fsys, name, limit)
	return NewText(name, data), WithoutPath(err)
}

// ReadAtMost refuses a large file by its size, without reading it.
func ReadAtMost(fsys fs.FS, name string, limit int64) (string, error) {
	file, err := fsys.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return "", err
	}
	if info.Size() < 0 || info.Size() > limit {
		return "", reason.With("too_large", "it is larger than %d MiB", limit>>20)
	}
	buffer := copyBuffers.Get().(*copyBuffer)
	defer copyBuffers.Put(buffer)
	var data strings.Builder
	data.Grow(int(info.Size()))
	// Reading one byte further reaches the end, where a zip verifies its checksum.
	_, err = io.CopyBuffer(&data, io.LimitReader(file, info.Size()+1), buffer[:])
	return data.String(), err
}

type copyBuffer [64 << 10]byte

var copyBuffers = sync.Pool{New: func() any { return new(copyBuffer) }}

func readText(fsys fs.FS, name string, limit int64) (string, error) {
	data, err := ReadAtMost(fsys, name, limit)
	if err != nil {
		return "", err
	}
	return text.Decode(data), nil
}

// WithoutPath strips the machine's path from a file system error.
func WithoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

// Readable says why the root cannot be listed.
func (t *Tree) Readable() error { return t.list(".").err }

// IsEmpty reports whether the root holds nothing but what git, a file system or a desktop puts there.
func (t *Tree) IsEmpty() bool {
	entries, err := t.Scan(".")
	return err == nil && !slices.ContainsFunc(entries, func(e Entry) bool {
		return !slices.Contains([]string{".git", ".gitkeep", ".keep", ".DS_Store", "lost+found"}, e.Name)
	})
}

// Full reports whether more than MaxBytes of text were read.
func (t *Tree) Full() bool { return t.bytes > MaxBytes }

// Size is the bytes of text that were read.
func (t *Tree) Size() int64 { return t.bytes }

// Sum returns the digest of a file that was read, or nil.
func (t *Tree) Sum(name string) []byte {
	resolved, _, _ := t.Resolve(name)
	if c := t.texts[resolved]; c != nil {
		sum := c.sum()
		return sum[:]
	}
	return nil
}

// Digest covers every text that was read, and its name.
func (t *Tree) Digest() []byte {
	hash, names := sha256.New(), slices.Sorted(maps.Keys(t.texts))
	parallel.Each(len(names), func(i int) { t.texts[names[i]].sum() })
	for _, name := range names {
		sum := t.texts[name].sum()
		hash.Write(append(sum[:], name+"\x00"...))
	}
	return hash.Sum(nil)
}
