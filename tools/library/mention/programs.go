package mention

import (
	"hash/maphash"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/patternd/patternd/tools/outline"
	"github.com/patternd/patternd/tools/parallel"
	"github.com/patternd/patternd/tools/rules"
)

// The bounds of the search for identifiers. docs/limits.md states them.
const (
	maxProgramBytes = 256 << 10
	maxTestBytes    = 32 << 10 // tests are half of many repositories, and a long one is no example
	maxPrograms     = 20_000
)

// A program is what is kept of a source file: not its text, only its names.
type program struct {
	name, dir, stem string
	size            int
	isTest          bool
	names           []uint64 // each a key with its roles
}

type occurrence struct {
	*program
	roles outline.Role
}

const roleBits = 0xf

var seed = maphash.MakeSeed()

func keyOf(identifier string) uint64 { return maphash.String(seed, identifier) &^ roleBits }

// rolesOf is zero for an identifier that the program lacks.
func (p *program) rolesOf(identifier string) outline.Role {
	key := keyOf(identifier)
	for _, name := range p.names {
		if name&^roleBits == key {
			return outline.Role(name & roleBits)
		}
	}
	return 0
}

// Programs is what one Index has read, by file, for the next to reuse.
type Programs map[string]*program

// Index lets Resolve find the identifiers that pages quote, in the files that
// are wanted. It reads only those that have changed since previous, which may be
// nil. admit has a file served as an example, and reports whether it may be.
func (r *Repository) Index(pages []Page, previous Programs, wanted, admit func(name string) bool) Programs {
	r.admit = func(name string) bool { return wanted(name) && admit(name) }
	r.found, r.uses = map[uint64][]occurrence{}, map[usesKey][]string{}
	for _, page := range pages {
		for _, q := range page.Quotes {
			if q.name != "" {
				r.found[keyOf(q.name)], r.found[keyOf(q.owner)] = nil, nil
			}
		}
	}
	if len(r.found) == 0 {
		return nil
	}
	programs := Programs{}
	var all, fresh []*program
	var toRead []string
	for _, name := range r.files {
		if len(all) == maxPrograms {
			break
		} else if !outline.IsProgram(name) || strings.HasSuffix(name, ".d.ts") || strings.Contains(name, ".min.") || !wanted(name) {
			continue
		}
		p := previous[name]
		if p == nil || !r.tree.Unchanged(name) {
			stem, _, _ := strings.Cut(path.Base(name), ".")
			p = &program{name: name, dir: path.Dir(name), stem: stem}
			fresh, toRead = append(fresh, p), append(toRead, name)
		}
		all, programs[name] = append(all, p), p
	}
	parallel.Each(len(fresh), func(i int) { fresh[i].isTest = outline.IsTest(fresh[i].name) })
	r.tree.Peek(toRead, func(i int) int64 { return fresh[i].limit() }, func(i int, source string) { fresh[i].read(source) })
	for _, p := range all {
		for _, name := range p.names {
			if list, quoted := r.found[name&^roleBits]; quoted {
				r.found[name&^roleBits] = append(list, occurrence{p, outline.Role(name & roleBits)})
			}
		}
	}
	return programs
}

func (p *program) read(source string) {
	if rules.Generated(source) {
		return
	}
	p.size = len(source)
	set := nameSets.Get().(*nameSet)
	defer nameSets.Put(set)
	clear(set.places[:])
	set.names = set.names[:0]
	outline.Names(p.name, source, func(identifier string, _ int, role outline.Role) { set.add(keyOf(identifier), role) })
	p.names = slices.Clone(set.names)
}

// A nameSet gathers the roles of a program's names. A map would take a third of the reading.
type nameSet struct {
	names  []uint64               // as in program
	places [1 << placeBits]uint16 // in names, counted from 1
}

const placeBits = 13

var nameSets = sync.Pool{New: func() any { return new(nameSet) }}

func (s *nameSet) add(key uint64, role outline.Role) {
	slot := key >> (64 - placeBits)
	for s.places[slot] != 0 && s.names[s.places[slot]-1]&^roleBits != key {
		slot = (slot + 1) % uint64(len(s.places))
	}
	if s.places[slot] != 0 {
		s.names[s.places[slot]-1] |= uint64(role)
	} else if len(s.names) < len(s.places)/2 {
		s.names = append(s.names, key|uint64(role))
		s.places[slot] = uint16(len(s.names))
	}
}

func (p *program) limit() int64 {
	if p.isTest {
		return maxTestBytes
	}
	return maxProgramBytes
}
