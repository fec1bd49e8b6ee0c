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
	writer, _ := flate.NewWriter(nil, flate.BestSpeed) // only an unknown level fails
	for _, t := range texts {
		t.mu.Lock()
		if len(t.plain) >= smallest {
			out.Reset()
			writer.Reset(&out)
			writeInChunks(writer, t.plain)
			_ = writer.Close()
			t.plain, t.compressed = "", bytes.Clone(out.Bytes())
		}
		t.mu.Unlock()
	}
}

func sumOf(s string) [sha256.Size]byte {
	hash := sha256.New()
	writeInChunks(hash, s)
	return [sha256.Size]byte(hash.Sum(nil))
}

// writeInChunks spares the copy of s that io.WriteString makes. w must be one that cannot fail.
func writeInChunks(w io.Writer, s string) {
	buffer := copyBuffers.Get().(*copyBuffer)
	defer copyBuffers.Put(buffer)
	_, _ = io.CopyBuffer(w, io.LimitReader(strings.NewReader(s), int64(len(s))), buffer[:])
}
