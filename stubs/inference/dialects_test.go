package inference_test

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/forgerig/forgerig/ledger"
	"github.com/forgerig/forgerig/stubs"
)

// dialect says how to ask in one API, with a tool f on offer, and where its answers hold what.
type dialect struct {
	url, streamURL           string
	body                     string
	limit, stop              string
	text, finish             string
	streamText, streamFinish string
	streamArgs               string
	// finishes are its words for stop, length and filtered.
	finishes [3]string
}

var dialects = map[string]dialect{
	"chat": {
		url: chatURL, body: chat("m", chatTool(`"name":"f"`), hi), limit: `,"max_tokens":16`, stop: `,"stop":["two"]`,
		text: "choices.0.message.content", finish: "choices.0.finish_reason",
		streamText: "choices.0.delta.content", streamFinish: "choices.0.finish_reason", streamArgs: "choices.0.delta.tool_calls.0.function.arguments",
		finishes: [3]string{"stop", "length", "content_filter"},
	},
	"responses": {
		url: responsesURL, body: responses(responsesTool, hi), limit: `,"max_output_tokens":16`,
		text: "output.0.content.0.text", finish: "incomplete_details.reason",
		streamText: "delta", streamFinish: "response.incomplete_details.reason", streamArgs: "delta",
		finishes: [3]string{"", "max_output_tokens", "content_filter"},
	},
	"claude": {
		url: claudeURL, body: claude(`,"tools":[`+toolF+`]`, hi), limit: `,"max_tokens":16`, stop: `,"stop_sequences":["two"]`,
		text: "content.0.text", finish: "stop_reason",
		streamText: "delta.text", streamFinish: "delta.stop_reason", streamArgs: "delta.partial_json",
		finishes: [3]string{"end_turn", "max_tokens", "refusal"},
	},
	"gemini": {
		url: generateURL, streamURL: geminiURL + "/models/m:streamGenerateContent?alt=sse", body: declaring(`"name":"f"`),
		limit: `,"generationConfig":{"maxOutputTokens":16}`, stop: `,"generationConfig":{"stopSequences":["two"]}`,
		text: "candidates.0.content.parts.0.text", finish: "candidates.0.finishReason",
		streamText: "candidates.0.content.parts.0.text", streamFinish: "candidates.0.finishReason",
		finishes: [3]string{"STOP", "MAX_TOKENS", "SAFETY"},
	},
}

func (d dialect) with(extra string) string { return strings.TrimSuffix(d.body, "}") + extra + "}" }

func (d dialect) stream(r *rig) *http.Request {
	if d.streamURL != "" {
		return r.request(d.streamURL, d.body)
	}
	return r.request(d.url, d.with(`,"stream":true`))
}

func inEachDialect(t *testing.T, test func(t *testing.T, d dialect)) {
	for name, d := range dialects {
		t.Run(name, func(t *testing.T) { test(t, d) })
	}
}

const (
	long     = "one two three four five six seven eight nine ten eleven twelve thirteen fourteen"
	saysLong = "model: [{say: " + long + "}]"
)

func TestFinishReasons(t *testing.T) {
	inEachDialect(t, func(t *testing.T, d dialect) {
		r := newRig(t, "model: [{say: a}, {say: a, finish: length}, {finish: filtered}, {say: "+long+", repeat: true}]")
		for _, want := range d.finishes {
			assert.Equal(t, want, r.ok(d.url, d.body).get(d.finish))
		}
		limited := r.ok(d.url, d.with(d.limit))
		assert.Equal(t, long[:64], limited.get(d.text))
		assert.Equal(t, d.finishes[1], limited.get(d.finish))
		if d.stop != "" {
			assert.Equal(t, "one ", r.ok(d.url, d.with(d.stop)).get(d.text))
		}
	})
}

func TestTwoRunsGiveTheSameBytes(t *testing.T) {
	inEachDialect(t, func(t *testing.T, d dialect) {
		run := func() [2]string {
			r := newRig(t, "model: [{think: a, say: b, calls: [{tool: f}, {tool: f}], repeat: true}]")
			return [2]string{r.ok(d.url, d.body).text, r.ok(d.url, d.body).text}
		}
		first := run()
		assert.Equal(t, first, run())
		assert.NotEqual(t, first[0], first[1], "each reply has ids of its own")
	})
}

func TestStreamsKeepCharactersWhole(t *testing.T) {
	inEachDialect(t, func(t *testing.T, d dialect) {
		for _, text := range []string{"é", "😀😀😀", strings.Repeat("a−€😀\n\"\\", 500)} {
			quoted, err := json.Marshal(text)
			require.NoError(t, err)
			r := newRig(t, "model: [{say: "+string(quoted)+"}]")
			a := r.do(d.stream(r), stubs.Fault{})
			assert.Equal(t, text, a.streamed(d.streamText))
			assert.False(t, a.Flushed)
		}
	})
}

func TestFaults_BrokenStreams(t *testing.T) {
	for _, kind := range []string{stubs.FaultCutStream, stubs.FaultStreamError, stubs.FaultLength} {
		inEachDialect(t, func(t *testing.T, d dialect) {
			r := newRig(t, saysLong)
			a := r.do(d.stream(r), stubs.Fault{Kind: kind})
			got := a.streamed(d.streamText)
			assert.Equal(t, http.StatusOK, a.Code)
			assert.True(t, got != "" && got != long && strings.HasPrefix(long, got), "%s gave %q", kind, got)
			assert.Equal(t, kind == stubs.FaultStreamError, a.streamed("error.message")+a.streamed("response.error.message") != "")
			if kind == stubs.FaultLength {
				assert.Equal(t, d.finishes[1], a.streamed(d.streamFinish))
			} else {
				assert.Empty(t, a.streamed(d.streamFinish))
				assert.NotContains(t, a.text, "[DONE]")
				assert.NotContains(t, a.text, `"completed"`)
			}
			assert.Empty(t, r.Unused())
			assert.Equal(t, long, r.ok(d.url, d.body).get(d.text), "the turn waits for the retry")
		})
	}
}

func TestFaults_WithoutAStream(t *testing.T) {
	inEachDialect(t, func(t *testing.T, d dialect) {
		r := newRig(t, saysLong)
		assert.Equal(t, http.StatusInternalServerError, r.do(r.request(d.url, d.body), stubs.Fault{Kind: stubs.FaultStreamError}).Code)
		assert.False(t, json.Valid([]byte(r.do(r.request(d.url, d.body), stubs.Fault{Kind: stubs.FaultCutStream}).text)))
	})
}

func TestFaults_BadArguments(t *testing.T) {
	fault := stubs.Fault{Kind: stubs.FaultBadArguments}
	inEachDialect(t, func(t *testing.T, d dialect) {
		r := newRig(t, "model: [{call: {tool: f, args: {a: 1}}}]")
		if a := r.do(d.stream(r), fault); d.streamArgs == "" {
			assert.Equal(t, "MALFORMED_FUNCTION_CALL", a.streamed(d.streamFinish))
		} else {
			assert.Equal(t, `{"a":1`, a.streamed(d.streamArgs))
		}
		assert.True(t, json.Valid([]byte(r.do(r.request(d.url, d.body), fault).text)))

		r = newRig(t, chatty)
		assert.Equal(t, ledger.CheckUnused, r.do(d.stream(r), fault).Check, "a fault that changed nothing must not pass")
	})
}

func TestFaults_ThatMeetNoReply(t *testing.T) {
	r := newRig(t, chatty)
	a := r.do(r.request(claudeURL+"/count_tokens", chat("m", "", hi)), stubs.Fault{Kind: stubs.FaultCutStream})
	assert.Equal(t, ledger.CheckUnused, a.Check)
}

func TestFaults_Slow(t *testing.T) {
	inEachDialect(t, func(t *testing.T, d dialect) {
		r := newRig(t, chatty)
		start := time.Now()
		a := r.do(d.stream(r), stubs.Fault{Kind: stubs.FaultSlow, Wait: 3 * time.Millisecond})
		assert.GreaterOrEqual(t, time.Since(start), 3*time.Millisecond)
		assert.True(t, a.Flushed)
		assert.Equal(t, "Hello there.", a.streamed(d.streamText))

		gone, hangUp := context.WithCancel(t.Context())
		hangUp()
		stalled := r.do(d.stream(r).WithContext(gone), stubs.Fault{Kind: stubs.FaultSlow, Wait: time.Hour})
		assert.Equal(t, 1, strings.Count(stalled.text, "data: "))
	})
}

func TestFaults_Statuses(t *testing.T) {
	for _, c := range []struct {
		url, kind          string
		status             int
		path, want, resume string
	}{
		{chatURL, stubs.FaultRateLimit, 429, "error.code", "rate_limit_exceeded", "7"},
		{claudeURL, stubs.FaultRateLimit, 429, "error.type", "rate_limit_error", "7"},
		{generateURL, stubs.FaultRateLimit, 429, "error.details.0.retryDelay", "7s", ""},
		{vertexChatURL, stubs.FaultRateLimit, 429, "0.error.status", "RESOURCE_EXHAUSTED", ""},
		{vertexClaudeURL + ":rawPredict", stubs.FaultRateLimit, 429, "error.message", "Resource exhausted. Please try again later. " +
			"Please refer to https://cloud.google.com/vertex-ai/generative-ai/docs/error-code-429 for more details.", ""},
		{chatURL, stubs.FaultOverloaded, 503, "error.type", "server_error", ""},
		{claudeURL, stubs.FaultOverloaded, 529, "error.type", "overloaded_error", ""},
		{vertexClaudeURL + ":rawPredict", stubs.FaultOverloaded, 529, "error.type", "overloaded_error", ""},
		{generateURL, stubs.FaultOverloaded, 503, "error.status", "UNAVAILABLE", ""},
		{claudeURL, "", 500, "error.type", "api_error", ""},
	} {
		r := newRig(t, chatty)
		a := r.do(r.request(c.url, "{}"), stubs.Fault{Kind: cmp.Or(c.kind, stubs.FaultStatus), Status: c.status, Wait: 7 * time.Second})
		assert.Equal(t, c.status, a.Code, c)
		assert.Equal(t, c.want, a.get(c.path), c)
		assert.Equal(t, c.resume, a.ResponseRecorder.Header().Get("Retry-After"), c)
	}
}

func TestLimitsOfTheStub(t *testing.T) {
	r := newRig(t, chatty)
	r.ok(chatURL, chat("m", "", saying(`\"`+strings.Repeat("[{,", 1_100_000))))
	deep := strings.Repeat(`{"items":`, 200) + "{}" + strings.Repeat("}", 200)
	for name, a := range map[string]answer{
		"bytes":  r.send(chatURL, strings.Repeat(" ", 33<<20)),
		"values": r.send(chatURL, chat("m", `,"stop":[`+strings.Repeat(`"",`, 1_100_000)+`""]`, hi)),
		"depth":  r.send(generateURL, withProperty(deep)),
	} {
		assert.Equal(t, http.StatusRequestEntityTooLarge, a.Code, name)
	}
}

// FuzzRequest wants any body to get a JSON answer or a stream, and never a crash.
func FuzzRequest(f *testing.F) {
	urls := []string{chatURL, vertexChatURL, responsesURL, claudeURL, claudeURL + "/count_tokens", generateURL, vertexGenerateURL}
	for _, d := range dialects {
		f.Add(d.with(d.limit + d.stop))
	}
	f.Add(chat("google/gemini-3", "", hi, bothCalls, chatResult, chatOther))
	f.Add(claude("", hi, assistant(useA), user(resultA)))
	f.Add(gemini("", ask, oneCall, oneResult))
	f.Add(responses("", hi, functionCall, functionOutput, `{"type":"item_reference","id":"x"}`))
	f.Add(withProperty(`{"type":"array","items":{"enum":["a"]}}`))
	r := newRig(f, "model: [{think: a, say: b, call: f, disobey: true, repeat: true}]")
	f.Fuzz(func(t *testing.T, body string) {
		for _, url := range urls {
			a := r.send(url, body+" ")
			assert.True(t, json.Valid([]byte(a.text)) || strings.Contains(a.text, "data: "), a.text)
			assert.True(t, a.Code == http.StatusOK || a.Rule != "", a.text)
		}
	})
}
