package tree

import (
	"bytes"
	"compress/flate"
	"crypto/sha256"
	"io"
	"strings"
	"sync"
)

// A Text is what was read of a file. It is safe for concurrent use, and nil is empty.
type Text struct {
	size   int
	sum    func() [sha256.Size]byte
	denied func() error // by its resolved name, or for what it holds

	mu         sync.Mutex
	plain      string
	compressed []byte // in place of plain
}

// NewText takes the content of a named file.
func NewText(name, content string) *Text {
	t := &Text{size: len(content), plain: content}
	t.sum = sync.OnceValue(func() [sha256.Size]byte { return sumOf(t.String()) })
	t.denied = sync.OnceValue(func() error { return deniedContent(name, t.String()) })
	return t
}

// Len is the length of String.
func (t *Text) Len() int {
	if t == nil {
		return 0
	}
	return t.size
}

// Equal reports whether two texts are the same, and leaves them compressed.
func (t *Text) Equal(other *Text) bool {
	return t == other || t != nil && other != nil && t.size == other.size && t.sum() == other.sum()
}

// String undoes Compress.
func (t *Text) String() string {
	if t == nil {
		return ""
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.compressed != nil {
		var plain strings.Builder
		plain.Grow(t.size)
		_, _ = io.Copy(&plain, flate.NewReader(bytes.NewReader(t.compressed))) // it is what Compress wrote
		t.plain, t.compressed = plain.String(), nil
	}
	return t.plain
}

// Compress makes texts take less memory until they are next read.
func Compress(texts []*Text) {
	const smallest = 1 << 10 // that is worth it
	var out bytes.Buffer
	writer := sync.OnceValue(func() *flate.Writer {
		w, _ := flate.NewWriter(nil, flate.BestSpeed) // only an unknown level fails
		return w
	})
	for _, t := range texts {
		t.mu.Lock()
		if len(t.plain) >= smallest {
			out.Reset()
			writer().Reset(&out)
			_, _ = io.WriteString(writer(), t.plain) // a buffer takes all
			_ = writer().Close()
			t.plain, t.compressed = "", bytes.Clone(out.Bytes())
		}
		t.mu.Unlock()
	}
}

// sumOf hashes a text without copying all of it.
func sumOf(s string) [sha256.Size]byte {
	var chunk [4096]byte
	hash := sha256.New()
	for s != "" {
		n := copy(chunk[:], s)
		hash.Write(chunk[:n])
		s = s[n:]
	}
	return [sha256.Size]byte(hash.Sum(nil))
}
