package gateway

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/forgerig/forgerig/internal/gateway/control"
)

func vertexIn(region string) map[string]string {
	return map[string]string{control.VertexProject: "p", control.VertexRegion: region}
}

func TestRoutes(t *testing.T) {
	const chat, messages, ping = "/v1/chat/completions", "/v1/messages", `"messages":[{"role":"user","content":"ping"}]`
	for _, c := range []struct {
		kind   string
		config map[string]string
		model  string
		path   string
		// What the provider gets.
		address, keyHeader, fields, probeLimit string
	}{
		{control.OpenAI, nil, "gpt-5", chat, "api.openai.com/v1/chat/completions", "Authorization", `"model":"gpt-5"`, "max_completion_tokens"},
		{control.OpenAI, map[string]string{control.BaseURL: "https://llm.test/api/v1/"}, "org/m", chat, "llm.test/api/v1/chat/completions", "Authorization", `"model":"org/m"`, "max_tokens"},
		{control.Anthropic, nil, "claude-haiku-4-5", messages, "api.anthropic.com/v1/messages", "X-Api-Key", `"model":"claude-haiku-4-5"`, "max_tokens"},
		{control.Gemini, nil, "gemini-2.5-pro", chat, "generativelanguage.googleapis.com/v1beta/openai/chat/completions", "Authorization", `"model":"gemini-2.5-pro"`, "max_tokens"},
		{control.Vertex, vertexIn(""), "gemini-2.5-pro", chat, "aiplatform.googleapis.com/v1beta1/projects/p/locations/global/endpoints/openapi/chat/completions", "Authorization", `"model":"google/gemini-2.5-pro"`, "max_tokens"},
		{control.Vertex, vertexIn("us-east5"), "claude-haiku-4-5@20251001", messages, "us-east5-aiplatform.googleapis.com/v1/projects/p/locations/us-east5/publishers/anthropic/models/claude-haiku-4-5@20251001:streamRawPredict", "Authorization", `"anthropic_version":"vertex-2023-10-16"`, "max_tokens"},
	} {
		t.Run(c.kind+" "+c.model, func(t *testing.T) {
			f := newFixture(t)
			f.provide(control.Provider{Name: "model", Type: c.kind, Config: c.config, Credential: modelKey})
			require.NoError(t, f.admin.SetRoute(t.Context(), "", control.Route{Provider: "model", Model: c.model}))
			probe := f.last()
			assert.Equal(t, strings.Replace(c.address, "streamRaw", "raw", 1), probe.host+probe.target)
			assert.JSONEq(t, fmt.Sprintf(`{%s,%s,%q:32}`, c.fields, ping, c.probeLimit), probe.body)
			assert.Equal(t, control.ProbeUserAgent, probe.header.Get("User-Agent"))

			answer := f.guest("").do("POST", "https://inference.local"+c.path+"?key=theirs", `{"model":"dear","Model":"dearer","stream":true,"seed":12345678901234567890,"x":"<é>"}`,
				"Authorization: Bearer theirs", "X-Api-Key: theirs", "X-Goog-Api-Key: theirs", "Cookie: theirs", "User-Agent: "+control.ProbeUserAgent)
			assert.Equal(t, 200, answer.status)
			got := f.last()
			assert.Equal(t, c.address, got.host+got.target)
			assert.Equal(t, modelKey, strings.TrimPrefix(got.header.Get(c.keyHeader), "Bearer "))
			assert.NotRegexp(t, "theirs|probe", fmt.Sprint(got.header))
			assert.Equal(t, `{`+c.fields+`,"seed":12345678901234567890,"stream":true,"x":"<é>"}`+"\n", got.body)
		})
	}
}

func TestInferenceRefusals(t *testing.T) {
	const chat = "https://inference.local/v1/chat/completions"
	f := newFixture(t)
	g := f.guest("")
	assert.Equal(t, 503, g.do("POST", chat, "{}").status)

	f.provide(control.Provider{Name: "model", Type: control.Vertex, Config: vertexIn("global"), Credential: modelKey})
	require.NoError(t, f.admin.SetRoute(t.Context(), "", control.Route{Provider: "model", Model: "gemini", NoVerify: true, TimeoutSeconds: 1}))
	assert.JSONEq(t, `{"error":"connection not allowed by policy"}`, g.do("POST", "https://inference.local/v1/files", "{}").body)
	assert.Equal(t, 403, g.do("POST", "http://inference.local/v1/chat/completions", "{}").status)
	assert.Contains(t, g.do("POST", "https://inference.local/v1/messages", "{}").body, "serves /v1/chat/completions, and not /v1/messages")
	assert.Equal(t, 400, g.do("POST", chat, "null").status)
	assert.Equal(t, 413, g.raw("inference.local:443", "inference.local", fmt.Sprintf("POST /v1/messages HTTP/1.1\nHost: inference.local\nContent-Length: %d\n\n", maxPromptBytes)).status)
	assert.Contains(t, g.do("GET", "https://inference.local/v1/models", "").body, `"data":[{"id":"gemini"`)
	assert.Empty(t, f.arrived())

	f.answerWith(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	assert.Equal(t, 503, g.do("POST", chat, "{}").status)
	assert.Contains(t, f.ledger.Get(f.ledger.Len()).Hint, "the route's timeout")
}

func TestAFailedProbeKeepsTheOldRoute(t *testing.T) {
	f := newFixture(t)
	f.provide(control.Provider{Name: "model", Type: control.OpenAI, Credential: modelKey})
	require.NoError(t, f.admin.SetRoute(t.Context(), "", control.Route{Provider: "model", Model: "old"}))
	for status, want := range map[int]string{
		404: "the model is not available (404): no for <credential>", 403: "no permission to use the model (403)", 302: "refused the probe (302)", 200: "not a model's",
	} {
		f.answerWith(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", "https://other.test/")
			w.WriteHeader(status)
			fmt.Fprintf(w, `[{"error":{"message":"no for %s"}}]`, modelKey)
		})
		err := f.admin.SetRoute(t.Context(), "", control.Route{Provider: "model", Model: "new"})
		require.ErrorContains(t, err, want)
		refusal, _ := errors.AsType[*control.Error](err)
		assert.Equal(t, status, refusal.UpstreamStatus)
		assert.Equal(t, "api.openai.com", f.last().host)
	}
	route, err := f.admin.Route(t.Context(), "")
	require.NoError(t, err)
	assert.Equal(t, control.Route{Provider: "model", Model: "old", TimeoutSeconds: 60, Protocol: control.ProtocolChat}, route)
}

func TestAProvidersOwnURL(t *testing.T) {
	f := newFixture(t)
	f.provide(control.Provider{Name: "gemini", Type: control.Gemini, Credential: modelKey})
	f.provide(control.Provider{Name: "vertex", Type: control.Vertex, Config: vertexIn("global"), Credential: "ya29.vertex-token"})
	g := f.guest("version: 1\nnetwork_policies:\n  google:\n    endpoints: [{host: '*.googleapis.com', port: 443, protocol: rest, access: read-write}]\n", "gemini", "vertex", "github")

	g.do("POST", "https://generativelanguage.googleapis.com/v1beta/models/m:generateContent?key=$GEMINI_API_KEY", `"env says $GEMINI_API_KEY $GH_TOKEN"`)
	assert.Equal(t, "/v1beta/models/m:generateContent?key="+modelKey, f.last().target)
	assert.Equal(t, `"env says `+g.getenv("GEMINI_API_KEY")+" "+g.getenv("GH_TOKEN")+`"`, f.last().body, "a prompt keeps its placeholders")

	const token = "Authorization: Bearer $GOOGLE_VERTEX_AI_TOKEN"
	g.do("POST", "https://aiplatform.googleapis.com/v1/projects/p/locations/global/x", "", token)
	assert.Equal(t, "Bearer ya29.vertex-token", f.last().header.Get("Authorization"))
	assert.Equal(t, 403, g.do("POST", "https://aiplatform.googleapis.com/v1/projects/other/locations/global/x", "", token).status)
	assert.Equal(t, 403, g.do("GET", "https://storage.googleapis.com/v1/projects/p/x", "", token).status)
	assert.Len(t, f.arrived(), 2)
}
