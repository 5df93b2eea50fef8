package credential

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const value = "abab?~>secret-ab"

func maskOf(t testing.TB) *Mask {
	secret, err := NewSecret(value, nil)
	require.NoError(t, err)
	mask := &Mask{}
	mask.Add(secret, "<hidden>")
	return mask
}

func TestBase64IsHiddenAtEveryOffset(t *testing.T) {
	for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding} {
		for offset := range 6 {
			decoded, err := encoding.DecodeString(maskOf(t).Text(encoding.EncodeToString([]byte(strings.Repeat("-", offset) + value + "--"))))
			require.NoError(t, err)
			assert.NotContains(t, string(decoded), "secret", offset)
		}
	}
}

func TestASecretPrintsAsNothing(t *testing.T) {
	secret, err := NewSecret(value, nil)
	require.NoError(t, err)
	assert.NotContains(t, fmt.Sprintf("%v %+[1]v %#[1]v", Credential{Secret: secret}), "secret-ab")
}

func FuzzMaskInPieces(f *testing.F) {
	for size := range uint8(20) {
		f.Add("ab", "aba", size)
	}
	f.Fuzz(func(t *testing.T, before, after string, size uint8) {
		text, mask := before+value+after+value+after, maskOf(t)
		var out []byte
		for piece := range slices.Chunk([]byte(text), int(size)+1) {
			out = append(out, mask.Next(piece, false)...)
		}
		out = append(out, mask.Next(nil, true)...)
		assert.NotContains(t, string(out), value)
		assert.Equal(t, mask.Text(text), string(out))
	})
}
