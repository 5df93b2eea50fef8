package records

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/forgerig/forgerig/internal/forgeserver/provider"
)

// These lines pin version 1 of the format.
const (
	begun = `{"v":1,"time":"2026-01-02T03:04:05Z","stage":"begun","caller":"triage","request_id":"ä","owner":"alice","tool":"forge_create_issue","repo":"acme/shop","digest":"d1","began":"2026-01-02T03:04:05Z"}` + "\n"
	done  = `{"v":1,"time":"2026-01-02T03:04:06Z","stage":"done","caller":"triage","request_id":"ä","owner":"alice","tool":"forge_create_issue","repo":"acme/shop","digest":"d1","began":"2026-01-02T03:04:05Z","result":{"host":"github.com","repo":"acme/shop","number":7,"url":"https://github.com/acme/shop/issues/7"}}` + "\n"
)

var (
	key   = Key{Caller: "triage", RequestID: "ä"}
	other = Record{Key: Key{Caller: "triage", RequestID: "b"}, Stage: Begun, Digest: "d2"}
)

func fileWith(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "records.jsonl")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// afterAppending adds a record to a file, opens it again, and returns what it then says of key.
func afterAppending(t *testing.T, text string) Record {
	path := fileWith(t, text)
	j, err := Open(path)
	require.NoError(t, err)
	require.NoError(t, j.Append(other))
	require.NoError(t, j.Close())
	j, err = Open(path)
	require.NoError(t, err)
	defer j.Close()
	_, found := j.Find(other.Key)
	require.True(t, found)
	r, _ := j.Find(key)
	return r
}

func TestOpen_ReadsVersion1HoweverItWasSaved(t *testing.T) {
	const text = begun + done
	for _, saved := range []string{text, strings.TrimSpace(text), text + "\n\n", "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")} {
		assert.Equal(t, &provider.Written{Host: "github.com", Repo: "acme/shop", Number: 7, URL: "https://github.com/acme/shop/issues/7"},
			afterAppending(t, saved).Result, saved)
	}
}

func TestOpen_DropsATornLastRecord(t *testing.T) {
	for cut := range len(done) - 1 {
		for _, rest := range []string{"", "\x00\x00", "\x00\x00}\n"} {
			all, whole, err := parse([]byte(begun + done[:cut] + rest))
			require.NoError(t, err, cut)
			require.Equal(t, []int{1, len(begun)}, []int{len(all), whole}, cut)
		}
	}
	assert.Equal(t, Begun, afterAppending(t, begun+done[:len(done)-2]).Stage)
}

func TestOpen_RefusesAndKeepsAnythingElse(t *testing.T) {
	for text, want := range map[string]string{
		"TOKEN=secret":                                   "records.jsonl:1: this is not a record",
		`{"name":"package"}`:                             "records.jsonl:1: this is not a record",
		begun[:40] + "\n" + done:                         "records.jsonl:1: this is not a record",
		begun + `{"v":2,"time":5}`:                       "records.jsonl:2: the record has version 2, and this forgerig reads version 1",
		strings.Replace(begun, `:"begun"`, `:"sent"`, 1): `records.jsonl:1: the record has the unknown stage "sent"`,
	} {
		path := fileWith(t, text)
		_, err := Open(path)
		require.ErrorContains(t, err, want)
		after, err := os.ReadFile(path)
		require.NoError(t, err)
		assert.Equal(t, text, string(after))
	}
}

func TestAppend_ARefusalFreesTheRequestID(t *testing.T) {
	assert.Zero(t, afterAppending(t, begun+strings.Replace(begun, `:"begun"`, `:"refused"`, 1)))
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{begun + done, begun + done[:30], "\x00", "{}\n"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if all, whole, err := parse(data); err == nil {
			again, _, err := parse(data[:whole])
			require.NoError(t, err)
			assert.Len(t, again, len(all))
		}
	})
}
