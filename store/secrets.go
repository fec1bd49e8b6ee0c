package store

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
)

// Secret returns 32 secret bytes that belong to this installation and name.
// They never change, and one name's secret tells nothing of another's.
func (s *Store) Secret(name string) []byte {
	secret, _ := hkdf.Expand(sha256.New, s.rootKey, name, sha256.Size) // only a far greater length fails
	return secret
}

// Cipher encrypts under the installation's Secret of that name, with a random
// nonce. It is for credentials that must be sent again, and so cannot be hashed.
func (s *Store) Cipher(name string) (cipher.AEAD, error) {
	block, err := aes.NewCipher(s.Secret(name))
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}

// Digest is all that is stored of a random secret.
func Digest(secret string) []byte {
	sum := sha256.Sum256([]byte(secret))
	return sum[:]
}

// Sign returns the HMAC-SHA256 of a message, in hexadecimal.
func Sign(key []byte, message string) string {
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(message))
	return hex.EncodeToString(mac.Sum(nil))
}

func randomHex(bytes int) string {
	random := make([]byte, bytes)
	rand.Read(random)
	return hex.EncodeToString(random)
}
