package seal

import (
	"crypto/sha1"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/binary"
	"encoding/pem"
	"errors"
	"fmt"
	"strings"

	"github.com/forgerig/forgerig/internal/textutil"
)

// Where distributions keep their trusted roots.
var (
	systemFolders = []string{"/etc/ssl/certs", "/etc/pki/tls/certs"}
	systemBundles = []string{
		"/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem", "/etc/ca-certificates/extracted/tls-ca-bundle.pem",
		"/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem",
	}
	systemJavaStores = []string{"/etc/pki/java/cacerts"}
)

// trust is one root certificate, in each form that programs look for.
type trust struct {
	PEM []byte
	// HashedName is the file that OpenSSL opens when it is given a folder of roots.
	HashedName string
	Java       []byte
}

func newTrust(certificate []byte) (*trust, error) {
	block, _ := pem.Decode(certificate)
	if block == nil {
		return nil, errors.New("read the certificate to trust: it is not PEM")
	}
	parsed, err := x509.ParseCertificate(block.Bytes)
	if err != nil {
		return nil, fmt.Errorf("read the certificate to trust: %w", err)
	}
	hash, err := subjectHash(parsed.Subject)
	return &trust{PEM: certificate, HashedName: fmt.Sprintf("%08x.0", hash), Java: javaStore(block.Bytes)}, err
}

// folder returns the content of a system folder of roots.
func (t *trust) folder() map[string][]byte {
	return map[string][]byte{"ca-certificates.crt": t.PEM, "ca-bundle.crt": t.PEM, t.HashedName: t.PEM, "java/cacerts": t.Java}
}

// subjectHash is what `openssl x509 -subject_hash` prints: a digest of the name's parts, each as
// UTF-8 in lower case with its spaces collapsed.
func subjectHash(subject pkix.Name) (uint32, error) {
	digest := sha1.New()
	for _, part := range subject.Names {
		text := strings.ToLower(textutil.OneLine(fmt.Sprint(part.Value)))
		part.Value = asn1.RawValue{Tag: asn1.TagUTF8String, Bytes: []byte(text)}
		encoded, err := asn1.Marshal(pkix.RelativeDistinguishedNameSET{part})
		if err != nil {
			return 0, fmt.Errorf("hash the certificate's subject: %w", err)
		}
		digest.Write(encoded)
	}
	return binary.LittleEndian.Uint32(digest.Sum(nil)), nil
}

// javaStore returns a JKS key store that trusts one certificate, under Java's default password.
func javaStore(der []byte) []byte {
	const magic, version, entries, trustedCertificate = 0xFEEDFEED, 2, 1, 2
	order := binary.BigEndian
	text := func(to []byte, s string) []byte { return append(order.AppendUint16(to, uint16(len(s))), s...) }

	var store []byte
	for _, word := range []uint32{magic, version, entries, trustedCertificate} {
		store = order.AppendUint32(store, word)
	}
	store = order.AppendUint64(text(store, "forgerig"), 0) // the alias, and when it was added
	store = append(order.AppendUint32(text(store, "X.509"), uint32(len(der))), der...)

	var salt []byte
	for _, letter := range "changeit" {
		salt = order.AppendUint16(salt, uint16(letter))
	}
	checksum := sha1.Sum(append(append(salt, "Mighty Aphrodite"...), store...)) // the phrase is part of the format
	return append(store, checksum[:]...)
}
