package tree

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/patternd/patternd/tools/git"
)

// gitTimeout bounds how long git serves one load.
const gitTimeout = time.Minute

// checkout asks git what it ignores. The patterns decide, whatever is in the index.
type checkout struct {
	top     string
	dir     string // the outermost folder of the tree that is in it
	toDir   string // the way from top to dir
	ask     io.Writer
	answers *bufio.Reader // nil once git has failed
	stop    func()

	// tracked holds the ignored files that were added anyway, and their folders.
	tracked func() map[string]bool
}

// openCheckout returns nil if git is missing, or will not work in top.
func openCheckout(top, toDir, dir string) *checkout {
	ctx, cancel := context.WithTimeout(context.Background(), gitTimeout)
	cmd := git.Command(ctx, top, "check-ignore", "--no-index", "--stdin", "-z", "--verbose", "--non-matching")
	cmd.Env = append(cmd.Env, "GIT_FLUSH=1", "GIT_CEILING_DIRECTORIES="+filepath.Dir(top))
	ask, errIn := cmd.StdinPipe()
	answers, errOut := cmd.StdoutPipe()
	if errIn != nil || errOut != nil || cmd.Start() != nil {
		cancel()
		return nil
	}
	c := &checkout{top: top, dir: dir, toDir: toDir, ask: ask, answers: bufio.NewReader(answers)}
	c.stop = sync.OnceFunc(func() {
		cancel()
		_ = cmd.Wait() // it was told to stop
	})
	c.tracked = sync.OnceValue(func() map[string]bool {
		listed, _ := git.Run(ctx, filepath.Join(top, toDir), "ls-files", "-z", "--cached", "--ignored", "--exclude-standard")
		tracked := map[string]bool{}
		for name := range strings.SplitSeq(string(listed), "\x00") {
			for name = path.Join(dir, name); name != dir && !tracked[name]; name = path.Dir(name) {
				tracked[name] = true
			}
		}
		return tracked
	})
	return c
}

func (c *checkout) close() {
	if c != nil {
		c.stop()
	}
}

// check judges paths of the tree in one exchange, and records the verdicts that it gets.
func (c *checkout) check(names []string, ignored map[string]bool) {
	if c.answers == nil {
		return
	}
	var request bytes.Buffer
	for _, name := range names {
		// The ./ keeps a name that starts with a colon from being read as a pathspec.
		request.WriteString("./" + path.Join(c.toDir, strings.TrimPrefix(name, c.dir+"/")) + "\x00")
	}
	go request.WriteTo(c.ask) //nolint:errcheck // then the answers end, too
	for _, name := range names {
		var fields [4]string // file, line, pattern, path
		for i := range fields {
			var err error
			if fields[i], err = c.answers.ReadString(0); err != nil {
				c.answers = nil
				return
			}
		}
		ignored[name] = fields[2] != "\x00" && fields[2][0] != '!'
	}
}

// checkoutOf returns the checkout that holds a folder, given by its resolved path, or nil.
func (t *Tree) checkoutOf(dir string) *checkout {
	if t.disk == nil {
		return nil
	}
	c, known := t.disk.checkouts[dir]
	if known {
		return c
	}
	if _, isTop := t.list(dir).entry(".git"); isTop {
		c = openCheckout(t.disk.path(dir), ".", dir)
	} else if dir != "." {
		c = t.checkoutOf(path.Dir(dir))
	} else if top, inside := RepositoryOf(t.Root()); inside {
		toRoot, _ := filepath.Rel(top, t.Root())
		c = openCheckout(top, filepath.ToSlash(toRoot), dir)
		// A root that is itself ignored was chosen on purpose, and is no part of that checkout.
		if ignored := map[string]bool{}; c != nil {
			if c.check([]string{"."}, ignored); ignored["."] {
				c.close()
				c = nil
			}
		}
	}
	t.disk.checkouts[dir] = c
	return c
}

// askGit learns whether git ignores each of some existing paths, whose folders are resolved.
func (t *Tree) askGit(names ...string) {
	batches := map[*checkout][]string{}
	for _, name := range names {
		if _, known := t.byGit[name]; known {
			continue
		}
		if t.Unchanged(name) && !t.changes.ignoreRules {
			if ignored, known := t.earlier.byGit[name]; known {
				t.byGit[name] = ignored
				continue
			}
		}
		if c := t.checkoutOf(path.Dir(name)); c != nil {
			batches[c] = append(batches[c], name)
		}
	}
	for c, batch := range batches {
		c.check(batch, t.byGit)
	}
}

// ignored reports whether git ignores a path whose parents it does not ignore.
func (t *Tree) ignored(name string, isDir bool) bool {
	if ignored, known := t.byGit[name]; known {
		return ignored
	}
	if dir, kind, _ := t.Resolve(path.Dir(name)); kind.IsDir() {
		if entry, exists := t.list(dir).entry(path.Base(name)); exists {
			resolved := path.Join(dir, entry.Name)
			t.askGit(resolved)
			if ignored, known := t.byGit[resolved]; known {
				return ignored
			}
		}
	}
	return t.matchesIgnoreFiles(name, isDir)
}

// Committed reports whether an ignored path is in the repository all the same.
// All that an archive or a commit holds is.
func (t *Tree) Committed(name string) bool {
	if t.disk == nil {
		return true
	}
	c := t.checkoutOf(path.Dir(name))
	return c != nil && c.tracked()[name]
}

// Tracked lists the files of a checkout that match git's pathspecs, without a walk. Elsewhere it lists nothing.
func (t *Tree) Tracked(pathspecs ...string) []string {
	if t.checkoutOf(".") == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), gitTimeout)
	defer cancel()
	listed, _ := git.Run(ctx, t.Root(), append([]string{"ls-files", "-z", "--"}, pathspecs...)...)
	return strings.FieldsFunc(string(listed), func(c rune) bool { return c == 0 })
}
