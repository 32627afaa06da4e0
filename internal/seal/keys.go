// Package seal signs what Sluice hands to shoppers, so that a forgery costs no network call.
package seal

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"hash"
	"strings"
	"sync"
)

const minSecretBytes = 16

// Keys are the secrets of SLUICE_SECRET. The first signs and all verify.
type Keys []*Key

// Key is one secret.
type Key struct{ signers sync.Pool }

// signer is kept between calls, since keying an HMAC costs more than using it.
type signer struct {
	mac hash.Hash
	buf []byte
}

// ParseKeys reads a comma-separated list of secrets.
func ParseKeys(list string) (Keys, error) {
	if list == "" {
		return nil, errors.New("SLUICE_SECRET is not set: make one with `openssl rand -hex 32` and give it to every service")
	}
	var keys Keys
	for secret := range strings.SplitSeq(list, ",") {
		if secret = strings.TrimSpace(secret); len(secret) < minSecretBytes {
			return nil, fmt.Errorf("SLUICE_SECRET: each secret must be at least %d characters long: make one with `openssl rand -hex 32`", minSecretBytes)
		}
		keys = append(keys, NewKey([]byte(secret)))
	}
	return keys, nil
}

// NewKey makes a key of any secret bytes.
func NewKey(secret []byte) *Key {
	return &Key{signers: sync.Pool{New: func() any { return &signer{mac: hmac.New(sha256.New, secret)} }}}
}

// Sum signs parts for one purpose. Each is prefixed with its length, so no two lists of parts sign alike.
func (k *Key) Sum(purpose string, parts ...string) (sum [sha256.Size]byte) {
	s := k.signers.Get().(*signer) //nolint:errcheck // the pool holds nothing else
	defer k.signers.Put(s)
	s.buf = append(append(s.buf[:0], purpose...), 0)
	for _, part := range parts {
		s.buf = append(binary.AppendUvarint(s.buf, uint64(len(part))), part...)
	}
	s.mac.Reset()
	s.mac.Write(s.buf)
	s.buf = s.mac.Sum(s.buf[:0])
	return [sha256.Size]byte(s.buf)
}

// Sum signs with the first key.
func (keys Keys) Sum(purpose string, parts ...string) [sha256.Size]byte {
	return keys[0].Sum(purpose, parts...)
}

// Signer returns the key whose sum starts with mac, or nil if there is none.
func (keys Keys) Signer(mac []byte, purpose string, parts ...string) *Key {
	if len(mac) < macBytes || len(mac) > sha256.Size {
		return nil
	}
	for _, key := range keys {
		if sum := key.Sum(purpose, parts...); hmac.Equal(mac, sum[:len(mac)]) {
			return key
		}
	}
	return nil
}
