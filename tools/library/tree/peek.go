package tree

import (
	"sync"

	"github.com/patternd/patternd/tools/parallel"
)

// Peek passes the text of each file that a Walk has visited to read, side by side.
// The tree keeps nothing of it, so a change to the file causes no reload, and it
// does not say that the file may be served. One that cannot be read, or is
// larger than its limit, is left out.
func (t *Tree) Peek(names []string, limit func(i int) int64, read func(i int, text string)) {
	const batch = 16         // neighbours, which mostly share a folder
	var oneReader sync.Mutex // for a commit or an archive
	load := func(i int) (string, error) {
		if t.disk == nil {
			oneReader.Lock()
			defer oneReader.Unlock()
		}
		return ReadAtMost(t.fsys, names[i], limit(i))
	}
	parallel.Each((len(names)+batch-1)/batch, func(n int) {
		for i := n * batch; i < min((n+1)*batch, len(names)); i++ {
			if text, err := load(i); err == nil {
				read(i, text)
			}
		}
	})
}

// ReadAhead returns the slow part of ReadServable, which may run while others use the tree.
func (t *Tree) ReadAhead(name string) (read func()) {
	resolved, err := t.allowed(name)
	if _, kind, _ := t.Resolve(name); err != nil || !kind.IsRegular() || t.disk == nil || t.texts[resolved] != nil || t.Unchanged(resolved) || t.Full() {
		return func() {}
	}
	text := t.ahead[resolved]
	if text == nil {
		text = sync.OnceValue(func() *Text {
			text, err := readContent(t.disk, resolved, MaxFileBytes)
			if err != nil { // ReadServable will meet it again
				return nil
			}
			_ = text.denied()
			return text
		})
		t.ahead[resolved] = text
	}
	return func() { text() }
}
