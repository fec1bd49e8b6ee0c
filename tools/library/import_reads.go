package library

import (
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/patternd/patternd/tools/parallel"
)

// imported is the result of a Candidate's Read, and the answers that it rests on.
type imported struct {
	Candidate
	Import
	err      error
	keys     []copyKey // by card
	opened   map[string]*entry
	admitted map[string]error
	answers  []func(*loader) bool // each reports whether another answer of Files still holds
}

// recorder is the Files of one Read.
type recorder struct {
	*loader
	into *imported
}

func (r recorder) entry(name string) *entry {
	r.treeUse.Lock()
	defer r.treeUse.Unlock()
	if r.opened[name] == nil {
		read := r.tree.ReadAhead(name)
		r.treeUse.Unlock()
		read()
		r.treeUse.Lock()
	}
	return r.open(name)
}

func (r recorder) Open(name string) (*File, error) {
	file := r.entry(name)
	if r.into.opened[name] = file; file.err != nil {
		return nil, file.err
	}
	return file.load(), nil
}

func (r recorder) Size(name string) int {
	r.into.opened[name] = r.entry(name)
	return r.into.opened[name].text.Len()
}

func (r recorder) Admit(name string) error {
	err := fs.ErrNotExist
	if r.Strictness != Quick {
		err = r.entry(name).err
	}
	r.into.admitted[name] = err
	return err
}

func (r recorder) List(dir string) []string {
	if r.Strictness == Quick {
		return nil
	}
	r.treeUse.Lock()
	defer r.treeUse.Unlock()
	names := r.tree.Files(dir)
	r.into.answers = append(r.into.answers, func(l *loader) bool { return slices.Equal(l.tree.Files(dir), names) })
	return names
}

func (r recorder) Named(base string) []string {
	base = strings.ToLower(base)
	names := r.named[base]
	r.into.answers = append(r.into.answers, func(l *loader) bool { return slices.Equal(l.named[base], names) })
	return names
}

func (r recorder) Bytes(name string) (string, error) {
	r.treeUse.Lock()
	defer r.treeUse.Unlock()
	data, err := r.tree.ReadBytes(name)
	r.into.answers = append(r.into.answers, func(l *loader) bool {
		now, failed := l.tree.ReadBytes(name)
		return now == data && sameError(failed, err)
	})
	return data, err
}

// holds reports whether reading c would give the earlier result again.
func (l *loader) holds(earlier *imported, c Candidate) bool {
	if earlier == nil || earlier.Format != c.Format {
		return false
	}
	for name, file := range earlier.opened {
		if l.open(name) != file {
			return false
		}
	}
	for name, err := range earlier.admitted {
		if !sameError(l.open(name).err, err) {
			return false
		}
	}
	return !slices.ContainsFunc(earlier.answers, func(holds func(*loader) bool) bool { return !holds(l) })
}

// readAll reads the candidates that are new or have changed, on every core.
func (l *loader) readAll(candidates []Candidate) error {
	for _, c := range candidates {
		base := strings.ToLower(path.Base(c.Name))
		l.named[base] = append(l.named[base], c.Name)
	}
	var fresh []*imported
	var blocks atomic.Int64
	for _, c := range candidates {
		result := l.before.imports[c.Name]
		if !l.holds(result, c) {
			result = &imported{Candidate: c, opened: map[string]*entry{}, admitted: map[string]error{}}
			fresh = append(fresh, result)
		}
		l.imports[c.Name] = result
		blocks.Add(int64(result.Blocks))
	}
	parallel.Each(len(fresh), func(i int) {
		if blocks.Load() > maxBlocks {
			return
		}
		result := fresh[i]
		result.Import, result.err = result.Read(recorder{l, result})
		for _, card := range result.Cards {
			result.keys = append(result.keys, copyKeyOf(card, result.Described))
		}
		result.Read = nil // it may hold on to the tree
		blocks.Add(int64(result.Blocks))
	})
	if blocks.Load() > maxBlocks {
		return errTooManyBlocks
	}
	return nil
}
