package harness

import (
	"archive/zip"
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/forgerig/forgerig/ledger"
)

const leakValue = "Q7RLM2XK4PZD6WNB3HTY5CVA7JEF2GSU4KOI"

func rigWithSecret(t *testing.T, service, name string) *Rig {
	r, err := Start(Config{})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, r.Close()) })
	r.ledger.Secrets.Add(ledger.Secret{Name: name, Value: leakValue, Service: service})
	return r
}

func TestWhereASecretBelongs(t *testing.T) {
	// The secret's service and name; the request's service and address, and the part that carries it; the verdict.
	for row := range strings.Lines(strings.TrimSpace(`
		github    token:a        github    api.github.com/user                         Authorization  fine
		github    token:a        gateway   api.github.com/user                         Authorization  leak
		github    token:a        gateway   example.com/                                Authorization  leak
		github    token:a        stray     example.com/                                Authorization  leak
		github    token:a        github    api.github.com/user                         X-Debug        leak
		github    token:a        github    api.github.com/user                         ?access_token  leak
		github    token:a        github    api.github.com/applications/Iv1/token       body           fine
		github    token:a        github    api.github.com/repos/a/b/issues             body           leak
		github    token:a        identity  oauth2.googleapis.com/token                 body           leak
		github    token:a        inference api.openai.com/v1/models                    Authorization  leak
		webhook   secret:a       github    api.github.com/repos/a/b/hooks              body           fine
		webhook   secret:a       github    api.github.com/repos/a/b/issues             body           leak
		linear    secret:a       linear    api.linear.app/oauth/token                  body           fine
		linear    linear-api-key linear    api.linear.app/graphql                      body           leak
		identity  secret:a       identity  oauth2.googleapis.com/token                 body           fine
		gateway   oidc-token:a   identity  sts.googleapis.com/v1/token                 body           fine
		gateway   control-token  github    api.github.com/user                         Authorization  leak
		inference google-token:a identity  oauth2.googleapis.com/tokeninfo             ?access_token  fine
		inference token:vertex   inference aiplatform.googleapis.com/v1/models         Authorization  fine
		inference token:vertex   inference api.openai.com/v1/models                    Authorization  leak
		inference key:gemini     inference generativelanguage.googleapis.com/v1/models ?key           fine
		inference key:openai     inference api.openai.com/v1/models                    ?key           leak
		inference key:openai     inference 127.0.0.1/v1/models                         Authorization  fine
		inference key:openai     inference api.openai.com/v1/responses                 body           leak
		inference key:openai     identity  oauth2.googleapis.com/token                 body           leak`)) {
		words := strings.Fields(row)
		r := rigWithSecret(t, words[0], words[1])
		host, path, _ := strings.Cut(words[3], "/")
		e := ledger.Entry{Call: ledger.Call{Service: words[2], Method: http.MethodPost, Host: host, Path: "/" + path}}
		if parameter, inQuery := strings.CutPrefix(words[4], "?"); inQuery {
			e.Query = "a=b&" + parameter + "=" + leakValue
		} else if words[4] == "body" {
			e.Body = ledger.Payload(leakValue)
		} else {
			e.Header = http.Header{words[4]: {"Bearer " + leakValue}}
		}
		r.ledger.Add(e)
		err := r.Check()
		assert.Equal(t, words[5] == "leak", err != nil, "%s%v", row, err)
		assert.NotContains(t, fmt.Sprint(err), leakValue)
	}
}

// zipped returns an archive whose member "log" holds the text, behind many others.
func zipped(t *testing.T, text string) string {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for i := range 3000 {
		_, err := archive.Create(fmt.Sprint(i))
		require.NoError(t, err)
	}
	member, err := archive.Create("log")
	require.NoError(t, err)
	fmt.Fprint(member, text)
	require.NoError(t, archive.Close())
	return out.String()
}

func inBase64(data string) string { return base64.StdEncoding.EncodeToString([]byte(data)) }

func TestArtifactsAreSearchedThroughout(t *testing.T) {
	archive := zipped(t, strings.Repeat(leakValue, 9))
	const piece = 1 << 20 // what is searched at once
	dir := t.TempDir()
	for name, content := range map[string]string{
		"across-pieces": strings.Repeat(".", piece-10) + leakValue,
		"clean":         strings.Repeat(".", piece),
		"logs.zip":      archive,
		"report.html":   strings.Repeat(".", piece-100) + `"data:application/zip;base64,` + inBase64(archive) + `"`,
		leakValue:       "",
	} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	require.NoError(t, os.Symlink(".", filepath.Join(dir, "loop")))
	r := rigWithSecret(t, ledger.GitHub, "s")
	r.Artifacts(dir)
	require.NoError(t, os.RemoveAll(dir), "what is removed after it was named still counts")

	var places []string
	for _, finding := range r.Findings() {
		places = append(places, strings.ReplaceAll(finding.Message, filepath.ToSlash(dir), ""))
	}
	assert.Equal(t, []string{
		"<s> is in the artifact /across-pieces", "<s> is in the artifact /logs.zip/log", "<s> is in the artifact /report.html/log",
		"<s> is in the name of the artifact /<s>",
	}, places)
}

func packed[W io.WriteCloser](t *testing.T, open func(io.Writer) W, text string) string {
	var out strings.Builder
	w := open(&out)
	_, err := io.WriteString(w, text)
	require.NoError(t, errors.Join(err, w.Close()))
	return out.String()
}

func TestCompressedBodiesAreSearched(t *testing.T) {
	text := strings.Repeat(leakValue, 9)
	rawDeflate := func(w io.Writer) *flate.Writer { f, _ := flate.NewWriter(w, 1); return f }
	gzipped, bomb := packed(t, gzip.NewWriter, text), strings.Repeat(packed(t, gzip.NewWriter, strings.Repeat("\x00", 1<<20)), 70)
	for _, c := range []struct{ encoding, body, want string }{
		{"gzip", gzipped, "<s> is in the body"},
		{"GZIP", gzipped[:len(gzipped)-4], "<s> is in the body"},
		{"deflate", packed(t, zlib.NewWriter, text), "<s> is in the body"},
		{"deflate", packed(t, rawDeflate, text), "<s> is in the body"},
		{"deflate, gzip", packed(t, gzip.NewWriter, packed(t, zlib.NewWriter, text)), "<s> is in the body"},
		{"gzip", text, "<s> is in the body"},
		{"", gzipped, "<s> is in the body"}, // such as a release's asset
		{"br", "\x8b\xff", "could not be searched"},
		{"gzip", bomb, "could not be searched"},
		{"", bomb + bomb[:len(bomb)/7], "100 times its size"},
		{"gzip", packed(t, gzip.NewWriter, "clean"), ""},
		{"utf-8", "clean", ""},
		{"", "\x1f\x8b is no archive", ""},
	} {
		r := rigWithSecret(t, ledger.GitHub, "s")
		r.ledger.Add(ledger.Entry{Call: ledger.Call{Service: ledger.GitHub}, Header: http.Header{"Content-Encoding": {c.encoding}}, Body: ledger.Payload(c.body)})
		if c.want == "" {
			assert.NoError(t, r.Check(), c.encoding)
		} else {
			assert.ErrorContains(t, r.Check(), c.want, c.encoding)
		}
		if c.encoding == "deflate" {
			assert.Equal(t, "<s>", r.ledger.Get(1).Body.String(), "filters see the text")
		}
	}
}

func TestArchivesInsideABodyAreSearched(t *testing.T) {
	// The numbers make the base64 long enough to have every character.
	text := fmt.Sprint(rand.New(rand.NewPCG(1, 2)).Perm(500)) + strings.Repeat(leakValue, 9)
	gzipped := packed(t, gzip.NewWriter, text)
	encoded, clean := inBase64(gzipped), inBase64(packed(t, gzip.NewWriter, "clean"))
	wrapped := regexp.MustCompile(`.{76}`).ReplaceAllString(encoded, "$0\r\n  ")
	inThrees := func(data string) string { return data + "\x00\x00"[:(3-len(data)%3)%3] } // its base64 has no padding
	const leak = "<s> is in the body"
	for name, c := range map[string]struct{ body, want string }{
		"in JSON":           {`{"sarif":"` + encoded + `"}`, leak},
		"escaped":           {strings.NewReplacer("/", `\/`, "+", `\u002B`).Replace(encoded), leak},
		"wrapped":           {"log: |\n  " + wrapped + "\nnext: 1", leak},
		"wrapped in JSON":   {fmt.Sprintf(`{"body":%q}`, "Log:\n"+wrapped), leak},
		"in a form":         {"a=b&log=" + url.QueryEscape(encoded), leak},
		"URL-safe":          {base64.RawURLEncoding.EncodeToString([]byte(gzipped)) + " and so on", leak},
		"the second":        {strings.TrimRight(clean, "=") + "\n" + encoded, leak},
		"in HTML":           {strings.ReplaceAll(encoded, "+", "&#43;"), leak},
		"uploaded":          {"--b\r\n\r\n" + packed(t, gzip.NewWriter, "clean") + "\n" + gzipped + "\r\n--b--", leak},
		"uploaded zip":      {"--b\r\n\r\n" + zipped(t, text) + strings.Repeat("\x00", 1<<17) + zipped(t, "clean"), leak},
		"first of two zips": {inBase64(inThrees(zipped(t, text))) + "\n" + inBase64(zipped(t, "clean")), leak},
		"many clean":        {strings.Repeat(strings.TrimRight(clean, "=")+"\n", 5000) + strings.Repeat(inBase64(inThrees(packed(t, gzip.NewWriter, "clean")))+"\n", 5000), ""},
		"zip":               {`{"content":"` + inBase64(zipped(t, text)) + `"}`, leak},
		"bomb":              {inBase64(strings.Repeat(packed(t, gzip.NewWriter, strings.Repeat("\x00", 1<<20)), 90)), "100 times its size"},
		"clean":             {clean + " " + inBase64(zipped(t, "clean")), ""},
		"no archive":        {"H4sI and UEsDB, then H4sI", ""},
	} {
		r := rigWithSecret(t, ledger.GitHub, "s")
		r.ledger.Add(ledger.Entry{Call: ledger.Call{Service: ledger.GitHub}, Body: ledger.Payload(c.body)})
		if c.want == "" {
			assert.NoError(t, r.Check(), name)
		} else {
			assert.ErrorContains(t, r.Check(), c.want, name)
		}
	}
}

func BenchmarkLeakCheck(b *testing.B) {
	r, err := Start(Config{})
	require.NoError(b, err)
	defer r.Close()
	for i := range 100_000 {
		if i%20 == 0 {
			r.stubConfig().Issue(ledger.GitHub, "token:reviewer[bot]", "ghs_")
		}
		r.ledger.Add(ledger.Entry{
			Call:   ledger.Call{Service: ledger.GitHub, Method: http.MethodPost, Path: fmt.Sprintf("/repos/acme/shop/issues/%d/comments", i)},
			Header: http.Header{"Authorization": {"Bearer " + r.Getenv("GITHUB_TOKEN")}, "Accept": {"application/vnd.github+json"}},
			Body:   fmt.Appendf(nil, `{"body":"%d: %s"}`, i, strings.Repeat("This can go below zero. ", 10)),
		})
	}
	for b.Loop() {
		require.Empty(b, r.leaks())
	}
}
