package certgen

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"sync"
)

// RSAKey is an RSA-2048 key that may still be in the making, which takes about 50 ms.
// Its methods wait for it, and are safe for concurrent use.
type RSAKey struct {
	get func() (*rsa.PrivateKey, error)
}

// NewRSAKey returns a key that is generated when it is first used, or after Prepare.
func NewRSAKey() *RSAKey {
	return &RSAKey{get: sync.OnceValues(func() (*rsa.PrivateKey, error) {
		return rsa.GenerateKey(rand.Reader, 2048)
	})}
}

// Prepare starts generating the key in the background.
func (k *RSAKey) Prepare() {
	go func() { _, _ = k.get() }() // an error is kept for the first real use
}

// Private returns the key.
func (k *RSAKey) Private() (*rsa.PrivateKey, error) {
	key, err := k.get()
	if err != nil {
		return nil, fmt.Errorf("generate RSA key: %w", err)
	}
	return key, nil
}

// MarshalText returns the key as PKCS #1 PEM, the form in which GitHub hands out App keys.
func (k *RSAKey) MarshalText() ([]byte, error) {
	key, err := k.Private()
	if err != nil {
		return nil, err
	}
	return pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}), nil
}

// UnmarshalText reads what MarshalText wrote.
func (k *RSAKey) UnmarshalText(text []byte) error {
	block, _ := pem.Decode(text)
	if block == nil {
		return errors.New("decode RSA key: no PEM block")
	}
	k.get = sync.OnceValues(func() (*rsa.PrivateKey, error) { return x509.ParsePKCS1PrivateKey(block.Bytes) })
	return nil
}
