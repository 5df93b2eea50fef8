package certgen

import (
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestLeaf_VerifiesForItsHostUnderItsCAOnly(t *testing.T) {
	ca, err := NewCA()
	require.NoError(t, err)
	other, err := NewCA()
	require.NoError(t, err)
	for _, host := range []string{"api.github.com", "127.0.0.1", "::1"} {
		leaf, err := ca.Leaf(host)
		require.NoError(t, err)
		_, err = leaf.Leaf.Verify(x509.VerifyOptions{Roots: ca.Pool(), DNSName: host})
		assert.NoError(t, err)
		_, err = leaf.Leaf.Verify(x509.VerifyOptions{Roots: ca.Pool(), DNSName: "example.com"})
		assert.Error(t, err)
		_, err = leaf.Leaf.Verify(x509.VerifyOptions{Roots: other.Pool(), DNSName: host})
		assert.Error(t, err)

		again, err := ca.Leaf(host)
		require.NoError(t, err)
		assert.Same(t, leaf, again)
	}
}

func TestKeys_TravelAsJSON(t *testing.T) {
	keys, err := NewKeys()
	require.NoError(t, err)
	keys.RSA("unwanted")
	data, err := json.Marshal(keys.Only("app/0"))
	require.NoError(t, err)
	assert.NotContains(t, string(data), "unwanted")

	var received Keys
	require.NoError(t, json.Unmarshal(data, &received))
	want, err := keys.RSA("app/0").Private()
	require.NoError(t, err)
	got, err := received.RSA("app/0").Private()
	require.NoError(t, err)
	assert.True(t, want.Equal(got))
	assert.Equal(t, 2048, got.N.BitLen())

	leaf, err := received.CA.Issue(got, "github.com")
	require.NoError(t, err)
	assert.IsType(t, &rsa.PublicKey{}, leaf.Leaf.PublicKey)
	_, err = leaf.Leaf.Verify(x509.VerifyOptions{Roots: keys.CA.Pool(), DNSName: "github.com"})
	assert.NoError(t, err)
}
