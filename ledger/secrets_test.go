package ledger_test

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/forgerig/forgerig/ledger"
)

const sampleToken = "ghs_Q7RLM2XK4PZD6WNB3HTY5CVA7JEF2GSU4KOI"

func secretsOf(values ...string) *ledger.Secrets {
	secrets := &ledger.Secrets{}
	for _, value := range values {
		secrets.Add(ledger.Secret{Name: "s", Value: value})
	}
	return secrets
}

func quoted(text string) string {
	data, _ := json.Marshal(text)
	return string(data)
}

func wrapped(text string) string {
	return regexp.MustCompile(`.{20}`).ReplaceAllString(text, "$0\r\n  ")
}

func inBase64(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

var encoders = map[string]func(string) string{
	"plain":           func(s string) string { return s },
	"base64":          inBase64,
	"URL-safe base64": func(s string) string { return base64.RawURLEncoding.EncodeToString([]byte(s)) },
	"wrapped base64":  func(s string) string { return quoted(quoted(wrapped(inBase64(s)))) },
	"base64 in a URL": func(s string) string { return url.QueryEscape(url.QueryEscape(inBase64(s))) },
	"base64 twice":    func(s string) string { return wrapped(inBase64(inBase64(s))) },
	"hex":             func(s string) string { return hex.EncodeToString([]byte(s)) },
	"spaced hex":      func(s string) string { return fmt.Sprintf("% X", s) },
	"every byte %XX":  func(s string) string { return "%" + strings.ReplaceAll(fmt.Sprintf("% x", s), " ", "%") },
	"JSON":            func(s string) string { return strings.ReplaceAll(quoted(s), "_", `\u005f`) },
}

func FuzzSecretIsFoundInAnyText(f *testing.F) {
	for _, around := range []string{"", "a", "ab", "x-access-token:", "\xff\xfe?>", "100%", `C:\`, "%25", `\u00`} {
		f.Add(around, around)
	}
	secrets := secretsOf(sampleToken)
	f.Fuzz(func(t *testing.T, before, after string) {
		for name, encode := range encoders {
			text := encode(before + sampleToken + after)
			require.Len(t, secrets.Find(text), 1, "%s: %q", name, text)
			redacted := secrets.Redact(text)
			assert.Empty(t, secrets.Find(redacted), name)
			assert.Equal(t, json.Valid([]byte(text)), json.Valid([]byte(redacted)), "%s: %q", name, redacted)
		}
	})
}

func TestRedactionNamesTheForm(t *testing.T) {
	secrets := secretsOf(sampleToken, "webhook-secret", "p@ss/word+long enough", "tiny")
	for text, want := range map[string]string{
		"a " + sampleToken + " b " + sampleToken:       "a <s> b <s>",
		"Basic " + inBase64("x:"+sampleToken) + ".":    "Basic eD<s, base64>.",
		fmt.Sprintf("0x%x", sampleToken):               "0x<s, hex>",
		"k=" + url.PathEscape("p@ss/word+long enough"): "k=<s, URL-encoded>",
		strings.ToLower(sampleToken) + ".example.com":  "<s>.example.com",
		"$WEBHOOK_SECRET is webhook-secret":            "$WEBHOOK_SECRET is <s>",
		"tiny":                                         "<s>",
		sampleToken[:39] + "X":                         sampleToken[:39] + "X",
	} {
		assert.Equal(t, want, secrets.Redact(text))
	}
	assert.Empty(t, secrets.Find("a tiny change"), "a short secret cannot be told from a word")
}

func TestPrivateKeyIsFoundInAnyWrapping(t *testing.T) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	pkcs8, err := x509.MarshalPKCS8PrivateKey(key)
	require.NoError(t, err)
	public, err := x509.MarshalPKIXPublicKey(&key.PublicKey)
	require.NoError(t, err)
	armour := func(kind string, der []byte) string {
		return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
	}
	pkcs1 := armour("RSA PRIVATE KEY", x509.MarshalPKCS1PrivateKey(key))

	for _, issued := range []string{pkcs1, armour("PRIVATE KEY", pkcs8)} {
		secrets := secretsOf(issued)
		for name, encode := range encoders {
			text := encode(strings.TrimSpace(issued))
			assert.Len(t, secrets.Find(text), 1, name)
			assert.Less(t, len(secrets.Redact(text)), 40, name)
		}
		for name, text := range map[string]string{
			"PKCS #1": pkcs1, "PKCS #8": armour("PRIVATE KEY", pkcs8), "DER": string(pkcs8), "a form": url.QueryEscape(pkcs1),
			"JWK": base64.RawURLEncoding.EncodeToString(key.D.Bytes()), "base64 of CRLF": inBase64(strings.ReplaceAll(issued, "\n", "\r\n")),
			"one line": strings.Split(pkcs1, "\n")[15],
		} {
			assert.Len(t, secrets.Find(text), 1, name)
		}
		assert.Empty(t, secrets.Find(armour("PUBLIC KEY", public)+base64.RawURLEncoding.EncodeToString(key.N.Bytes())))
	}
}

func TestEveryPartOfAnEntryIsRedacted(t *testing.T) {
	l := ledger.New(nil)
	l.Add(ledger.Entry{
		Call:   ledger.Call{Method: sampleToken, Host: sampleToken, Path: sampleToken, RawPath: sampleToken, Query: sampleToken, Op: sampleToken, Actor: sampleToken},
		Note:   ledger.Note{Hint: sampleToken},
		Header: http.Header{sampleToken: {sampleToken}}, ResponseHeader: http.Header{"Location": {sampleToken}},
		Body: ledger.Payload(sampleToken), Response: ledger.Payload(sampleToken),
	})
	l.Secrets.Add(ledger.Secret{Name: "s", Value: sampleToken})
	assert.NotContains(t, strings.ToLower(fmt.Sprint(l.Get(1))), strings.ToLower(sampleToken))
}

// The time for a byte should not grow with the number of secrets.
func BenchmarkFind(b *testing.B) {
	text := strings.Repeat(`{"id":1,"body":"This can go below zero.\n","url":"https://api.github.com/repos/acme/shop"},`, 10_000)
	for _, n := range []int{10, 10_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			secrets := secretsOf()
			for range n {
				secrets.Add(ledger.Secret{Name: "s", Value: "ghs_" + rand.Text()})
			}
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				secrets.Find(text)
			}
		})
	}
}
