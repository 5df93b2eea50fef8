package inference_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/forgerig/forgerig/fixtures"
	"github.com/forgerig/forgerig/ledger"
	"github.com/forgerig/forgerig/stubs"
	"github.com/forgerig/forgerig/stubs/identity"
	"github.com/forgerig/forgerig/stubs/inference"
)

const (
	vertexURL = "https://aiplatform.googleapis.com/v1/projects/forgerig-test/locations/global"
	geminiURL = "https://generativelanguage.googleapis.com/v1beta"

	chatURL       = "https://api.openai.com/v1/chat/completions"
	vertexChatURL = vertexURL + "/endpoints/openapi/chat/completions"

	// chatty is a world that answers every request.
	chatty = "model: [{say: Hello there., repeat: true}]"
)

type rig struct {
	*inference.Stub
	t testing.TB
}

func newRig(t testing.TB, yaml string) *rig {
	t.Helper()
	world, err := fixtures.Parse(yaml)
	require.NoError(t, err)
	now := func() time.Time { return time.Unix(1800000000, 0) }
	stub, err := inference.New(stubs.Config{World: world, Now: now}, inference.Links{
		Head: func(repo, branch string) (string, error) {
			if branch != "main" {
				return "", errors.New("no such branch")
			}
			return "head-of-" + repo, nil
		},
		GoogleToken: func(token string) (identity.GoogleToken, error) {
			account, minted := strings.CutPrefix(token, "minted-")
			if !minted {
				return identity.GoogleToken{}, identity.ErrUnknownToken
			}
			return identity.GoogleToken{Account: account, Expired: account == "old", Cloud: account != "narrow"}, nil
		},
	})
	require.NoError(t, err)
	return &rig{stub, t}
}

// request returns a request with the credential that its URL calls for. Without a body, it is a GET.
func (r *rig) request(url, body string) *http.Request {
	method := http.MethodPost
	if body == "" {
		method = http.MethodGet
	}
	req := httptest.NewRequest(method, url, strings.NewReader(body))
	req.Header.Set("Content-Type", "application/json")
	switch keys := r.Keys(); {
	case strings.Contains(url, "/projects/") || strings.Contains(url, "aiplatform"):
		req.Header.Set("Authorization", "Bearer "+keys.Vertex)
	case strings.Contains(url, "/v1beta/openai/"):
		req.Header.Set("Authorization", "Bearer "+keys.Gemini)
	case strings.Contains(url, "/v1beta/"):
		req.Header.Set("X-Goog-Api-Key", keys.Gemini)
	case strings.Contains(url, "anthropic.com") || strings.Contains(url, "/v1/messages"):
		req.Header.Set("X-Api-Key", keys.Anthropic)
		req.Header.Set("Anthropic-Version", "2023-06-01")
	default:
		req.Header.Set("Authorization", "Bearer "+keys.OpenAI)
	}
	return req
}

// answer is a response, with what the ledger would hold of its request.
type answer struct {
	*httptest.ResponseRecorder
	*ledger.Entry
	text string
}

func (r *rig) do(req *http.Request, fault stubs.Fault) answer {
	a := answer{ResponseRecorder: httptest.NewRecorder(), Entry: &ledger.Entry{}}
	r.Describe(req, &a.Call)
	r.ServeFault(a.ResponseRecorder, req.WithContext(ledger.WithEntry(req.Context(), a.Entry)), fault)
	a.text = a.ResponseRecorder.Body.String()
	return a
}

func (r *rig) send(url, body string) answer { return r.do(r.request(url, body), stubs.Fault{}) }

func (r *rig) ok(url, body string) answer {
	r.t.Helper()
	a := r.send(url, body)
	require.Equal(r.t, http.StatusOK, a.Code, "%s\n%s", a.text, a.Hint)
	return a
}

func (a answer) get(path string) string { return gjson.Get(a.text, path).String() }

// message returns an error's message, which Google sometimes puts in an array.
func (a answer) message() string { return a.get("error.message") + a.get("0.error.message") }

// streamed joins what a path finds in each event of a stream.
func (a answer) streamed(path string) string {
	var joined strings.Builder
	for line := range strings.Lines(a.text) {
		if data, ok := strings.CutPrefix(line, "data: "); ok {
			joined.WriteString(gjson.Get(data, path).String())
		}
	}
	return joined.String()
}
