package telemetry

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"hash"
	"hash/fnv"
	"sync"
	"time"

	"github.com/patternd/patternd/app/mcp"
	"github.com/patternd/patternd/tools/topics"
	"github.com/patternd/patternd/tools/wire"
)

// A signer computes HMAC-SHA256 under one key, reusing the keyed state.
type signer struct{ pool sync.Pool }

type signing struct {
	mac hash.Hash
	buf []byte
}

func newSigner(key []byte) *signer {
	s := &signer{}
	s.pool.New = func() any { return &signing{mac: hmac.New(sha256.New, key)} }
	return s
}

// sign returns the MAC of what message appends.
func (s *signer) sign(message func([]byte) []byte) [sha256.Size]byte {
	state := s.pool.Get().(*signing)
	defer s.pool.Put(state)
	state.mac.Reset()
	state.buf = message(state.buf[:0])
	state.mac.Write(state.buf)
	state.buf = state.mac.Sum(state.buf[:0])
	return [sha256.Size]byte(state.buf)
}

// clientKey is HMAC(salt, "address:User-Agent:UTC date").
func clientKey(salted *signer, o *mcp.Observation, userAgent string) string {
	sum := salted.sign(func(b []byte) []byte {
		b = append(o.Addr.Unmap().AppendTo(b), ':')
		b = append(append(b, userAgent...), ':')
		return o.Arrived.UTC().AppendFormat(b, time.RFC3339)[:len(b)+len(time.DateOnly)] // this layout has a fast path
	})
	var digits [2 * sha256.Size]byte
	return string(hex.AppendEncode(digits[:0], sum[:]))
}

// callerBytes is a named token or a person, or else an address. It has at most 9 bytes.
func callerBytes(caller *mcp.Caller) []byte {
	b, addr := make([]byte, 0, 9), wire.Subscriber(caller.Addr)
	bytes := addr.As16()
	switch {
	case !caller.Principal.Anonymous():
		return binary.BigEndian.AppendUint64(append(b, byte(caller.Principal.Kind)), uint64(caller.Principal.ID))
	case addr.Is4():
		return append(append(b, '4'), bytes[12:]...)
	}
	return append(append(b, '6'), bytes[:8]...)
}

// askerKey is 16 bits of a MAC over the caller and the question: enough to
// count a few callers, and unrelated between questions.
func askerKey(secret *signer, caller []byte, form string) string {
	sum := secret.sign(func(b []byte) []byte { return append(append(b, caller...), form...) })
	return hex.EncodeToString(sum[:2])
}

// wordKeys is askerKey for each word. Encrypting one block does the work of an HMAC at a tenth of the cost.
func wordKeys(secret cipher.Block, caller []byte, wording topics.Wording) string {
	var block, sum [aes.BlockSize]byte
	return wording.Keys(func(term string) uint16 {
		hash := fnv.New64a()
		hash.Write([]byte(term))
		binary.BigEndian.PutUint64(block[8:], hash.Sum64())
		copy(block[:], caller) // 56 bits of the hash are left
		secret.Encrypt(sum[:], block[:])
		return binary.BigEndian.Uint16(sum[:])
	})
}
