package inference_test

import (
	"bytes"
	"encoding/gob"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/forgerig/forgerig/fixtures"
	"github.com/forgerig/forgerig/ledger"
	"github.com/forgerig/forgerig/stubs"
	"github.com/forgerig/forgerig/stubs/inference"
)

func (r *rig) sendAs(url, body, header, value string, fault stubs.Fault) answer {
	req := r.request(url, body)
	req.Header = http.Header{"Anthropic-Version": {"2023-06-01"}, header: {value}}
	return r.do(req, fault)
}

func TestCredentials(t *testing.T) {
	r := newRig(t, chatty)
	keys, generate := r.Keys(), gemini("", ask)
	for _, c := range []struct {
		url, body, header, value string
		status                   int
		actor, reason            string
	}{
		{chatURL, chat("m", "", hi), "Authorization", "bearer " + keys.OpenAI, 200, "openai", ""},
		{chatURL, "{}", "Authorization", "Bearer " + keys.Anthropic, 401, "", "invalid_api_key"},
		{chatURL, "{}", "Authorization", keys.OpenAI, 401, "", "You didn't provide an API key"},
		{claudeURL, claude("", hi), "Authorization", "Bearer " + keys.Anthropic, 200, "anthropic", ""},
		{claudeURL, "{}", "X-Api-Key", keys.OpenAI, 401, "", "invalid x-api-key"},
		{claudeURL, "{}", "X-Api-Key", "", 401, "", "x-api-key header is required"},
		{generateURL + "?key=" + keys.Gemini, generate, "Accept", "", 200, "gemini", ""},
		{generateURL, "{}", "X-Goog-Api-Key", "wrong", 400, "", "API_KEY_INVALID"},
		{generateURL, "{}", "Accept", "", 403, "", "unregistered callers"},
		{geminiURL + "/openai/chat/completions", chat("m", "", hi), "Authorization", "Bearer " + keys.Gemini, 200, "gemini", ""},
		{vertexGenerateURL, generate, "Authorization", "Bearer " + keys.Vertex, 200, "developer", ""},
		{vertexGenerateURL, generate, "Authorization", "Bearer minted-ci", 200, "ci", ""},
		{vertexGenerateURL, "{}", "Authorization", "Bearer minted-old", 401, "", "ACCESS_TOKEN_EXPIRED"},
		{vertexGenerateURL, "{}", "Authorization", "Bearer minted-narrow", 403, "narrow", "ACCESS_TOKEN_SCOPE_INSUFFICIENT"},
		{vertexGenerateURL, "{}", "Authorization", "Bearer " + keys.Gemini, 401, "", "UNAUTHENTICATED"},
		{vertexGenerateURL, "{}", "X-Goog-Api-Key", keys.Gemini, 401, "", "API keys are not supported"},
		{vertexGenerateURL, "{}", "Accept", "", 401, "", "CREDENTIALS_MISSING"},
	} {
		a := r.sendAs(c.url, c.body, c.header, c.value, stubs.Fault{})
		assert.Equal(t, c.status, a.Code, c)
		assert.Equal(t, c.actor, a.Actor, c)
		assert.Contains(t, a.text, c.reason, c)
	}
}

func TestExpiredTokenFault(t *testing.T) {
	r, expire := newRig(t, chatty), stubs.Fault{Kind: stubs.FaultExpiredToken}
	for token, afterwards := range map[string]int{"minted-ci": http.StatusUnauthorized, r.Keys().Vertex: http.StatusOK} {
		assert.Equal(t, "token-expired", r.sendAs(vertexGenerateURL, gemini("", ask), "Authorization", "Bearer "+token, expire).Rule)
		assert.Equal(t, afterwards, r.sendAs(vertexGenerateURL, gemini("", ask), "Authorization", "Bearer "+token, stubs.Fault{}).Code)
	}
	assert.Equal(t, http.StatusOK, r.do(r.request(chatURL, chat("m", "", hi)), expire).Code)
}

func TestModelsAndRegions(t *testing.T) {
	r := newRig(t, chatty+"\ninference: {models: {gemini-2.5-pro: {regions: global}, small: {context: 2, max_output: 100}}}")
	regional := strings.NewReplacer("//aiplatform", "//us-central1-aiplatform", "global", "us-central1")
	r.ok(vertexGenerateURL, gemini("", ask))
	assert.JSONEq(t, `{"error":{"code":404,"status":"NOT_FOUND","message":"Publisher Model `+
		"`projects/forgerig-test/locations/us-central1/publishers/google/models/gemini-2.5-pro`"+` was not found or your project does not have access to it. `+
		`Please ensure you are using a valid model version. For more information, see: https://cloud.google.com/vertex-ai/generative-ai/docs/learn/model-versions"}}`,
		r.send(regional.Replace(vertexGenerateURL), gemini("", ask)).text)

	for _, c := range []struct{ url, body, rule, message string }{
		{regional.Replace(vertexChatURL), chat("google/gemini-2.5-pro", "", hi), "model-not-in-region", "locations/us-central1/publishers/google/models/gemini-2.5-pro"},
		{chatURL, chat("gpt-4o", "", hi), "unknown-model", "The model `gpt-4o` does not exist"},
		{claudeURL, claude("", hi), "unknown-model", "model: claude-haiku-4-5"},
		{geminiURL + "/models/other", "", "unknown-model", "models/other is not found for API version v1beta"},
		{strings.Replace(vertexChatURL, "forgerig-test", "other", 1), "{}", "unknown-project", "Permission denied on resource project other."},
		{strings.Replace(vertexChatURL, "global", "undefined", 1), "{}", "unknown-region", "Invalid resource field value"},
		{strings.Replace(vertexChatURL, "//", "//global-", 1), "{}", "unknown-endpoint", "was not found on this server"},
		{chatURL, chat("small", "", saying("far too long")), "context-length", "maximum context length is 2 tokens. However, your messages resulted in 3 tokens"},
		{claudeURL, chat("small", `,"max_tokens":9`, saying("far too long")), "context-length", "prompt is too long: 3 tokens > 2 maximum"},
		{claudeURL, chat("small", `,"max_tokens":101`, hi), "max-output", "max_tokens: 101 > 100"},
	} {
		a := r.send(c.url, c.body)
		assert.Equal(t, c.rule, a.Rule, c.url)
		assert.Contains(t, a.message(), c.message)
	}
}

func TestWhoMayPredict(t *testing.T) {
	r := newRig(t, chatty+"\nidentity: {service_accounts: [ci]}\ninference: {predict: [ci]}")
	const resource = "projects/forgerig-test/locations/global/publishers/google/models/gemini-2.5-pro"
	assert.JSONEq(t, `{"error":{"code":403,"status":"PERMISSION_DENIED",
		"message":"Permission 'aiplatform.endpoints.predict' denied on resource '//aiplatform.googleapis.com/`+resource+`' (or it may not exist).",
		"details":[{"@type":"type.googleapis.com/google.rpc.ErrorInfo","reason":"IAM_PERMISSION_DENIED","domain":"aiplatform.googleapis.com",
		"metadata":{"resource":"`+resource+`","permission":"aiplatform.endpoints.predict"}}]}}`, r.send(vertexGenerateURL, gemini("", ask)).text)
	assert.Equal(t, "PERMISSION_DENIED", r.send(vertexChatURL, chat("google/m", "", hi)).get("0.error.status"))
	assert.Equal(t, http.StatusOK, r.sendAs(vertexGenerateURL, gemini("", ask), "Authorization", "Bearer minted-ci", stubs.Fault{}).Code)
}

func TestRoutes(t *testing.T) {
	const direct = "https://127.0.0.1:8443"
	r := newRig(t, chatty)
	r.ok(direct+"/v1/chat/completions", chat("m", "", hi))
	r.ok(direct+"/v1/messages?beta=true", claude("", hi))
	r.ok(direct+"/v1beta/models/m:generateContent", gemini("", ask))
	r.ok(strings.Replace(vertexGenerateURL, "https://aiplatform.googleapis.com", direct, 1), gemini("", ask))
	assert.Equal(t, "gpt-5", r.ok(direct+"/v1/models", "").get("data.0.id"))
	assert.Equal(t, "claude-sonnet-4-5", r.sendAs(direct+"/v1/models", "", "X-Api-Key", r.Keys().Anthropic, stubs.Fault{}).get("data.0.id"))

	for url, status := range map[string]int{
		"https://api.openai.com/v1/embeddings":            501,
		"https://api.openai.com/v1/files/f/content":       501,
		claudeURL + "/batches":                            501,
		geminiURL + "/models/m:embedContent":              501,
		vertexURL + "/publishers/google/models/m:predict": 501,
		"https://api.openai.com/v1/chat/completion":       404,
		"https://api.openai.com/chat/completions":         404,
		"https://api.openai.com/v1/messages":              404,
		geminiURL + "/models/m:generate":                  404,
	} {
		a := r.send(url, "{}")
		assert.Equal(t, status, a.Code, url)
		assert.Equal(t, status == http.StatusNotImplemented, a.Check == ledger.CheckUnmodelled, url)
	}
}

func TestCheckFilter(t *testing.T) {
	r := newRig(t, chatty)
	for words, want := range map[string]string{
		"POST /v1/chat/completions op=chat.completions.create actor=openai": "",
		"/**/chat/completions":                    "",
		"POST /**/*:streamRawPredict":             "",
		"/v1beta/models/*":                        "",
		"/v1/projects/**":                         "",
		"/v1/embeddings op~^messages":             "",
		"/v1/chat/completion":                     "no model API has the endpoint",
		"/**/chat/completion":                     "no model API has the endpoint",
		"/**/m:rawpredict":                        "no model API has the endpoint",
		"GET /v1/messages":                        "no model API has the endpoint",
		"/repos/acme/shop":                        "no model API has the endpoint",
		"op=message.create":                       `did you mean "messages.create"`,
		"actor=alice":                             `unknown actor "alice"`,
		"host=api.antropic.com":                   "does not answer for the host",
		"host=127.0.0.1":                          "",
		"host=us-east5-aiplatform.googleapis.com": "",
	} {
		f, err := ledger.ParseFilter(strings.Fields(words)...)
		require.NoError(t, err)
		if err := r.CheckFilter(f); want == "" {
			assert.NoError(t, err, words)
		} else {
			assert.ErrorContains(t, err, want, words)
		}
	}
}

func TestAStubBuiltFromSerialisedInputsAnswersAlike(t *testing.T) {
	const yaml = "model: [{say: '', call: {tool: f, args: {a: <b>}}}]\ninference: {predict: []}"
	world, err := fixtures.Parse(yaml)
	require.NoError(t, err)
	var wire bytes.Buffer
	var copied fixtures.World
	require.NoError(t, gob.NewEncoder(&wire).Encode(world))
	require.NoError(t, gob.NewDecoder(&wire).Decode(&copied))

	original := newRig(t, yaml)
	twin, err := inference.New(stubs.Config{World: &copied, Now: time.Now}, inference.Links{Keys: original.Keys()})
	require.NoError(t, err)
	r := &rig{twin, t}
	body := dialects["claude"].body
	assert.Equal(t, original.ok(claudeURL, body).text, r.do(original.request(claudeURL, body), stubs.Fault{}).text)
	assert.Equal(t, "may-not-predict", r.send(vertexGenerateURL, gemini("", ask)).Rule)
}
