package tree

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
)

// disk is what a folder has that an archive lacks: absolute paths, and git checkouts.
type disk struct {
	spellings []string // of the root, absolute, the resolved one first
	rootFiles
	outer     func() (files []IgnoreFile, consulted []string)
	checkouts map[string]*checkout // by folder: the checkout that it is in, or nil
}

func newDisk(spellings ...string) *disk {
	outer := sync.OnceValues(func() ([]IgnoreFile, []string) { return outerIgnores(spellings[0]) })
	return &disk{spellings: spellings, outer: outer, checkouts: map[string]*checkout{}}
}

// Open returns the tree of a folder. The caller closes it.
func Open(dir string) (*Tree, error) {
	given, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	resolved, err := filepath.EvalSymlinks(given)
	if err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(resolved)
	if err != nil {
		return nil, err
	}
	d := newDisk(resolved, given)
	d.root = root
	t := New(d)
	t.disk = d
	return t, nil
}

// Close ends the reading. What was read stays, for Reuse and AffectedBy.
func (t *Tree) Close() {
	for _, c := range t.disk.checkouts {
		c.close()
	}
	t.disk.close()
	for ; t != nil; t = t.unwatched {
		t.earlier, t.ahead, t.verdicts, t.ignores = nil, nil, nil, nil
	}
}

// Root returns the resolved path of the folder.
func (t *Tree) Root() string { return t.disk.spellings[0] }

// OuterFiles names the files outside the tree that decide what git ignores in it.
func (t *Tree) OuterFiles() []string {
	_, consulted := t.disk.outer()
	return consulted
}

// rootFiles opens files through os.Root, which holds even if a folder has just become a link.
// That costs two system calls for each folder on the way, so the last few stay open. It is safe for concurrent use.
type rootFiles struct {
	root *os.Root

	mu   sync.Mutex
	idle []openFolder // oldest first
}

type openFolder struct {
	*os.Root
	dir string
}

// Open takes a path without links.
func (r *rootFiles) Open(name string) (fs.File, error) {
	folder, err := r.take(path.Dir(name))
	if err != nil {
		return nil, err
	}
	defer r.release(folder)
	// Without O_NONBLOCK, package os would set and clear it, in four more calls.
	return folder.OpenFile(path.Base(name), os.O_RDONLY|syscall.O_NONBLOCK, 0)
}

func (r *rootFiles) take(dir string) (folder openFolder, err error) {
	r.mu.Lock()
	if i := slices.IndexFunc(r.idle, func(f openFolder) bool { return f.dir == dir }); i >= 0 {
		folder = r.idle[i]
		r.idle = slices.Delete(r.idle, i, i+1)
	}
	r.mu.Unlock()
	if folder.Root == nil {
		folder.dir = dir
		folder.Root, err = r.root.OpenRoot(dir)
	}
	return folder, err
}

func (r *rootFiles) release(folder openFolder) {
	const most = 16
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.idle = append(r.idle, folder); len(r.idle) > most {
		r.idle[0].Close()
		r.idle = slices.Delete(r.idle, 0, 1)
	}
}

func (r *rootFiles) close() {
	for _, folder := range r.idle {
		folder.Close()
	}
	r.idle = nil
	r.root.Close()
}

// ReadDir does not go through os.Root, which saves a system call for each entry.
func (d *disk) ReadDir(name string) ([]fs.DirEntry, error) { return os.ReadDir(d.path(name)) }

func (d *disk) ReadLink(name string) (string, error) { return d.root.Readlink(name) }

func (d *disk) Lstat(name string) (fs.FileInfo, error) { return d.root.Lstat(name) }

func (d *disk) path(name string) string {
	return filepath.Join(d.spellings[0], filepath.FromSlash(name))
}

// fromRoot turns an absolute link's target into a path from the root. d may be nil.
func (d *disk) fromRoot(absolute string) (string, bool) {
	if d == nil {
		return "", false
	}
	for _, root := range d.spellings {
		if rest, ok := strings.CutPrefix(absolute+"/", filepath.ToSlash(root)+"/"); ok {
			return rest, true
		}
	}
	return "", false
}
