package library

import (
	"strconv"
	"strings"
	"sync"

	"github.com/patternd/patternd/tools/outline"
)

// File is the text of a file that a card names, with credentials masked.
type File struct {
	Path, Text string
	Lines      []string                 // without line ends
	Outline    func() *outline.Document // parsed once, on first use
}

// NewFile takes text that is already masked.
func NewFile(name, text string) *File {
	file := &File{Path: name, Text: text, Outline: sync.OnceValue(func() *outline.Document { return outline.Parse(name, text) })}
	if text != "" {
		file.Lines = strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	}
	return file
}

// at returns the same file under another path.
func (f *File) at(name string) *File {
	moved := *f
	moved.Path = name
	return &moved
}

// Anchor returns the first and last line of a heading, a declaration or a range such as L10-L20.
func (f *File) Anchor(name string) (first, last int, ok bool) {
	if name = strings.TrimSpace(name); name == "" {
		return 0, 0, false
	}
	if found, ok := f.Outline().Find(name); ok {
		return found.First, found.Last, true
	}
	name, ok = strings.CutPrefix(name, "L")
	from, to, ranged := strings.Cut(name, "-")
	if !ranged {
		to = from
	}
	first, _ = strconv.Atoi(from)
	last, _ = strconv.Atoi(strings.TrimPrefix(to, "L"))
	return first, last, ok && 1 <= first && first <= last && last <= len(f.Lines)
}
