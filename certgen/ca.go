// Package certgen makes the throwaway keys of one run: a CA, its leaf certificates and RSA keys.
package certgen

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"sync"
	"time"
)

const (
	// backdate lets a client whose clock is behind, as in a virtual machine, accept a new certificate.
	backdate = time.Hour
	// lifetime stays under the 398 days that Apple's verifier allows a server certificate.
	lifetime = 365 * 24 * time.Hour
	// maxCachedLeaves bounds the memory that a client can use up by naming ever new hosts.
	maxCachedLeaves = 1024
)

// CA is a certificate authority with a P-256 key. It is safe for concurrent use.
type CA struct {
	cert *x509.Certificate
	key  crypto.Signer

	mu     sync.Mutex
	leaves map[string]*tls.Certificate
}

// NewCA makes a CA with a fresh key.
func NewCA() (*CA, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, fmt.Errorf("generate CA key: %w", err)
	}
	// A name of its own keeps verifiers from confusing two CAs that are trusted together.
	template := newTemplate("forgerig CA " + rand.Text()[:8])
	template.IsCA = true
	template.MaxPathLenZero = true
	template.KeyUsage = x509.KeyUsageCertSign | x509.KeyUsageDigitalSignature
	cert, err := sign(template, template, key, key)
	if err != nil {
		return nil, err
	}
	return &CA{cert: cert, key: key}, nil
}

// CertPEM returns the CA's certificate, for clients to trust.
func (ca *CA) CertPEM() []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: ca.cert.Raw})
}

// Pool returns a new pool that holds this CA alone.
func (ca *CA) Pool() *x509.CertPool {
	pool := x509.NewCertPool()
	pool.AddCert(ca.cert)
	return pool
}

// Leaf returns a P-256 server certificate for a host name or IP address, made on first use.
func (ca *CA) Leaf(host string) (*tls.Certificate, error) {
	ca.mu.Lock()
	defer ca.mu.Unlock()
	if leaf, ok := ca.leaves[host]; ok {
		return leaf, nil
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, fmt.Errorf("generate key for %q: %w", host, err)
	}
	leaf, err := ca.Issue(key, host)
	if err != nil {
		return nil, err
	}
	if ca.leaves == nil || len(ca.leaves) >= maxCachedLeaves {
		ca.leaves = map[string]*tls.Certificate{}
	}
	ca.leaves[host] = leaf
	return leaf, nil
}

// Issue signs a server certificate for the given key, such as an RSA one, and hosts.
func (ca *CA) Issue(key crypto.Signer, hosts ...string) (*tls.Certificate, error) {
	template := newTemplate("forgerig server")
	template.KeyUsage = x509.KeyUsageDigitalSignature
	template.ExtKeyUsage = []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}
	for _, host := range hosts {
		if ip := net.ParseIP(host); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else {
			template.DNSNames = append(template.DNSNames, host)
		}
	}
	cert, err := sign(template, ca.cert, key, ca.key)
	if err != nil {
		return nil, err
	}
	return &tls.Certificate{Certificate: [][]byte{cert.Raw}, PrivateKey: key, Leaf: cert}, nil
}

// MarshalText returns the certificate and its private key as PEM, to hand the CA to another process.
func (ca *CA) MarshalText() ([]byte, error) {
	der, err := x509.MarshalPKCS8PrivateKey(ca.key)
	if err != nil {
		return nil, fmt.Errorf("encode CA key: %w", err)
	}
	return append(ca.CertPEM(), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})...), nil
}

// UnmarshalText reads what MarshalText wrote.
func (ca *CA) UnmarshalText(text []byte) error {
	pair, err := tls.X509KeyPair(text, text)
	if err != nil {
		return fmt.Errorf("decode CA: %w", err)
	}
	ca.cert = pair.Leaf
	ca.key, _ = pair.PrivateKey.(crypto.Signer) // every key type that X509KeyPair accepts can sign
	return nil
}

func newTemplate(name string) *x509.Certificate {
	now := time.Now()
	return &x509.Certificate{
		Subject:               pkix.Name{CommonName: name},
		NotBefore:             now.Add(-backdate),
		NotAfter:              now.Add(lifetime),
		BasicConstraintsValid: true,
	}
}

func sign(template, parent *x509.Certificate, key, parentKey crypto.Signer) (*x509.Certificate, error) {
	der, err := x509.CreateCertificate(rand.Reader, template, parent, key.Public(), parentKey)
	if err != nil {
		return nil, fmt.Errorf("sign certificate: %w", err)
	}
	return x509.ParseCertificate(der)
}
