package dotenv

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const sample = "# Tokens\nA=pa$WORD\nexport B = \"one\ntwo\" # a key\n"

func TestRead_HoweverItWasSaved(t *testing.T) {
	path := filepath.Join(t.TempDir(), ".env")
	for _, newline := range []string{"\n", "\r\n", "\r"} {
		require.NoError(t, os.WriteFile(path, []byte("\ufeff"+strings.ReplaceAll(sample, "\n", newline)), 0o600))
		values, err := Read(path)
		require.NoError(t, err)
		assert.Equal(t, map[string]string{"A": "pa$WORD", "B": "one\ntwo"}, values)
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{sample, "A= # none\n", "A=\"one\ntwo\"\nB='", "export", "=\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := parse(text); err != nil {
			assert.Regexp(t, `^\d+: the (line|name) is [\w ,=]+$`, err.Error())
		}
	})
}
