package inference_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/forgerig/forgerig/stubs"
)

const (
	claudeURL       = "https://api.anthropic.com/v1/messages"
	vertexClaudeURL = vertexURL + "/publishers/anthropic/models/claude-haiku-4-5@20251001"

	useA    = `{"type":"tool_use","id":"a","name":"f","input":{}}`
	useB    = `{"type":"tool_use","id":"b","name":"f","input":{}}`
	resultA = `{"type":"tool_result","tool_use_id":"a","content":"1"}`
	resultB = `{"type":"tool_result","tool_use_id":"b"}`
	remark  = `{"type":"text","text":"Go on."}`
	toolF   = `{"name":"f","input_schema":{"type":"object"}}`
)

func claude(extra string, messages ...string) string {
	return chat("claude-haiku-4-5", `,"max_tokens":2000`+extra, messages...)
}

func user(blocks ...string) string {
	return `{"role":"user","content":[` + strings.Join(blocks, ",") + `]}`
}

func assistant(blocks ...string) string {
	return strings.Replace(user(blocks...), "user", "assistant", 1)
}

func TestClaude_Verdicts(t *testing.T) {
	const (
		system = `{"role":"system","content":"Be brief."}`
		cached = `{"type":"text","text":"x","cache_control":{"type":"ephemeral"}}`
		thinks = `,"thinking":{"type":"enabled","budget_tokens":1024}`
		blank  = `{"type":"text","text":"\n\n"}`

		cachedLong = `{"type":"text","text":"x","cache_control":{"type":"ephemeral","ttl":"1h"}}`
	)
	image := func(mediaType string) string {
		return `{"type":"image","source":{"type":"base64","media_type":"` + mediaType + `","data":"AA=="}}`
	}
	resultWith := func(block string) string { return strings.Replace(resultA, `"1"`, "["+block+"]", 1) }
	format := func(schema string) string {
		return `,"output_config":{"format":{"type":"json_schema","schema":{"type":"object",` + schema + `}}}`
	}
	newer := func(extra string, messages ...string) string {
		return chat("claude-sonnet-5-5", `,"max_tokens":9`+extra, messages...)
	}
	checkVerdicts(t, claudeURL, []verdict{
		accepts("results, then text", claude("", hi, assistant(remark, useA, useB), user(resultB, resultA, remark))),
		accepts("results in two messages", claude("", hi, assistant(useA, useB), user(resultA), user(resultB))),
		accepts("an assistant first, and empty", claude(`,"system":""`, assistant(), hi, hi)),
		accepts("prefill", claude("", hi, assistant(remark))),
		accepts("Anthropic's own tool", claude(`,"tools":[{"type":"bash_20250124","name":"bash"}]`, hi)),
		accepts("blank text beside other blocks", claude("", user(remark, blank), assistant(blank, useA), user(resultA, blank))),
		accepts("nulls for a tool without arguments", claude(`,"tools":[{"name":"f","input_schema":{"type":"object","properties":null,"required":null}}]`, hi)),
		accepts("top_p of 1 for a newer model", newer(`,"top_p":1`, hi)),
		accepts("a whole emoji, and an escaped half", claude("", `{"role":"user","content":"\ud83d\ude00 \\ud83d"}`)),
		accepts("the longer cache first", claude("", user(cachedLong, cached))),
		accepts("an image in a result", claude("", hi, assistant(useA), user(resultWith(image("image/png"))))),
		accepts("a closed output schema", claude(format(`"additionalProperties":false,"properties":{"a":{"type":"integer"}}`), hi)),
		accepts("a result's status", claude("", hi, assistant(useA), user(strings.Replace(resultA, "{", `{"status":"failed",`, 1)))),
		accepts("a directive without content", newer("", hi, `{"role":"system","output_config":{"effort":"low"}}`)),
		{
			"a call that is still running", claude("", hi, assistant(useA), user(strings.Replace(resultA, "{", `{"status":"running",`, 1))),
			"unmodelled", "asynchronous tools", http.StatusNotImplemented,
		},
		accepts("a later system message", newer(`,"temperature":1`, hi, system)),

		refuses("no max_tokens", chat("m", "", hi), "missing-field", "max_tokens: Field required"),
		refuses("max_tokens with a point", chat("m", `,"max_tokens":16.0`, hi), "wrong-type", "max_tokens: Input should be a valid integer"),
		refuses("no messages", claude(""), "missing-field", "messages: at least one message is required"),
		refuses("OpenAI's parameter", claude(`,"stop":["x"]`, hi), "unknown-field", "stop: Extra inputs are not permitted"),
		refuses("unknown field in a block", claude("", user(`{"type":"text","text":"x","y":1}`)), "unknown-field", "messages.0.content.0.text.y: Extra"),
		refuses("unknown block", claude("", user(`{"type":"image_url"}`)), "bad-value", "messages.0.content.0: Input tag 'image_url' found using 'type'"),
		refuses("beta without its header", claude(`,"context_management":{}`, hi), "unknown-field", "context_management: Extra inputs"),
		refuses("null system", claude(`,"system":null`, hi), "wrong-type", "system: Input should be a valid array"),
		refuses("empty text", claude("", user(`{"type":"text","text":""}`)), "empty-content", "messages: text content blocks must be non-empty"),
		refuses("blank text", claude(`,"system":" "`, hi), "empty-content", "system: text content blocks must contain non-whitespace text"),
		refuses("only blank text", claude("", user(blank, blank)), "empty-content", "messages: text content blocks must contain non-whitespace text"),
		refuses("half an emoji", claude("", `{"role":"user","content":"cut \ud83d"}`), "bad-json", "no low surrogate in string"),
		refuses("a PDF as an image", claude("", user(image("application/pdf"))), "bad-value",
			"messages.0.content.0.image.source.base64.media_type: Input should be 'image/jpeg', 'image/png', "),
		refuses("OpenAI's image in a result", claude("", hi, assistant(useA), user(resultWith(`{"type":"image_url"}`))), "bad-value",
			"tool_result.content.0: Input tag 'image_url'"),
		refuses("open output schema", claude(format(`"properties":{}`), hi), "tool-schema",
			"output_config.format.schema: For 'object' type, 'additionalProperties' must be explicitly set to false"),
		refuses("bounds in an output schema", claude(format(`"additionalProperties":false,"properties":{"a":{"type":"number","minimum":0,"maximum":1}}`), hi),
			"tool-schema", "For 'number' type, properties maximum, minimum are not supported"),
		refuses("open strict tool", claude(`,"tools":[{"name":"f","strict":true,"input_schema":{"type":"object"}}]`, hi), "tool-schema", "tools.0.custom: For 'object'"),
		refuses("empty message", claude("", user()), "empty-content", "messages.0: user messages must have non-empty content"),
		refuses("no content", claude("", `{"role":"assistant"}`), "missing-field", "messages.0.content: Field required"),
		refuses("tool role", claude("", `{"role":"tool","content":"x"}`), "bad-value", `Unexpected role "tool"`),
		refuses("system message first", newer("", system, hi), "system-message", "use the top-level 'system' parameter"),
		refuses("system message for an older model", claude("", hi, system), "system-message", "not supported on this model"),
		refuses("prefill with a space", claude("", hi, `{"role":"assistant","content":"So: "}`), "prefill", "cannot end with trailing whitespace"),
		refuses("prefill for a newer model", newer("", hi, assistant(remark)), "prefill", "does not support assistant message prefill"),

		refuses("calls without results", claude("", hi, assistant(useA, useB), hi), "unanswered-call",
			"messages.1: `tool_use` ids were found without `tool_result` blocks immediately after: a, b. "+
				"Each `tool_use` block must have a corresponding `tool_result` block in the next message."),
		refuses("text before the result", claude("", hi, assistant(useA), user(remark, resultA)), "unanswered-call", "immediately after: a."),
		refuses("a call at the end", claude("", hi, assistant(useA)), "unanswered-call", "immediately after: a."),
		refuses("result without a call", claude("", hi, assistant(useA), user(resultA, resultB)), "result-without-call",
			"messages.2.content.1: unexpected `tool_use_id` found in `tool_result` blocks: b. "+
				"Each `tool_result` block must have a corresponding `tool_use` block in the previous message."),
		refuses("result of an earlier turn", claude("", hi, assistant(useA), user(resultA), assistant(remark), user(resultA)), "result-without-call", "messages.4"),
		refuses("a result twice", claude("", hi, assistant(useA), user(resultA, resultA)), "duplicate", "must have a single result"),
		refuses("an id twice", claude("", hi, assistant(useA), user(resultA), assistant(useA), user(resultA)), "duplicate", "ids must be unique"),
		refuses("input as text", claude("", hi, assistant(strings.Replace(useA, "{}", `"{}"`, 1))), "wrong-type", "tool_use.input: Input should be a valid dictionary"),
		refuses("a call by the user", claude("", user(useA)), "bad-value", "can only be in `assistant` messages"),

		refuses("tool name", claude(`,"tools":[{"name":"a.b","input_schema":{"type":"object"}}]`, hi), "bad-value",
			"tools.0.custom.name: String should match pattern '^[a-zA-Z0-9_-]{1,128}$'"),
		refuses("OpenAI's tool", claude(chatTool(`"name":"f"`), hi), "bad-value", "tools.0: Input tag 'function'"),
		refuses("a tool twice", claude(`,"tools":[`+toolF+`,`+toolF+`]`, hi), "duplicate", "Tool names must be unique"),
		refuses("union at the top", claude(`,"tools":[{"name":"f","input_schema":{"type":"object","anyOf":[]}}]`, hi), "tool-schema", "at the top level"),
		refuses("draft 3 schema", claude(`,"tools":[{"name":"f","input_schema":{"type":"object","properties":{"a":{"required":true}}}}]`, hi), "tool-schema", "draft 2020-12"),
		refuses("choice of another tool", claude(`,"tools":[`+toolF+`],"tool_choice":{"type":"tool","name":"g"}`, hi), "tool-choice", "Tool 'g' not found"),

		refuses("OpenAI's temperature", claude(`,"temperature":1.5`, hi), "bad-value", "temperature: range: 0..1"),
		refuses("temperature and top_p", claude(`,"temperature":1,"top_p":1`, hi), "conflicting-parameters", "cannot both be specified"),
		refuses("temperature for a newer model", newer(`,"temperature":0`, hi), "parameter-not-for-model", "`temperature` is deprecated"),
		refuses("blank stop sequence", claude(`,"stop_sequences":["\n"]`, hi), "bad-value", "non-whitespace"),
		refuses("small budget", claude(strings.Replace(thinks, "1024", "10", 1), hi), "bad-value", "thinking.enabled.budget_tokens: Input should be greater than or equal to 1024"),
		refuses("large budget", claude(strings.Replace(thinks, "1024", "2000", 1), hi), "conflicting-parameters", "must be greater than `thinking.budget_tokens`"),
		refuses("thinking when cold", claude(thinks+`,"temperature":0`, hi), "conflicting-parameters", "may only be set to 1"),
		refuses("thinking with top_k", claude(thinks+`,"top_k":5`, hi), "conflicting-parameters", "`top_k` must be unset"),
		refuses("thinking with a low top_p", claude(thinks+`,"top_p":0.9`, hi), "conflicting-parameters", "greater than or equal to 0.95"),
		refuses("a budget for a newer model", newer(thinks, hi), "parameter-not-for-model", `"thinking.type.enabled" is not supported`),
		refuses("adaptive for an older model", claude(`,"thinking":{"type":"adaptive"}`, hi), "parameter-not-for-model", "adaptive thinking is not supported"),
		refuses("the longer cache last", claude("", user(cached, cachedLong)), "cache-breakpoints", "must not come after a ttl='5m'"),
		refuses("forged thinking", claude(thinks, hi, assistant(`{"type":"thinking","thinking":"x","signature":"y"}`), hi), "thought-signature", "Invalid `signature`"),
		refuses("five cache breakpoints", claude("", user(cached, cached, cached, cached, cached)), "cache-breakpoints", "Found 5."),
	})
}

func TestClaude_OnVertex(t *testing.T) {
	const body = `{"anthropic_version":"vertex-2023-10-16","max_tokens":9,"messages":[` + hi + `]`
	latest := func(extra string, messages ...string) string {
		return `{"anthropic_version":"2026-10-21","max_tokens":9,"messages":[` + strings.Join(messages, ",") + `]` + extra + `}`
	}
	const cited = `{"type":"text","text":"x","citations":[{}]}`
	checkVerdicts(t, vertexClaudeURL+":rawPredict", []verdict{
		accepts("the latest version", latest("", hi, assistant(cited), hi)),
		accepts("sampling in the earlier version", body+`,"temperature":0}`),
		refuses("sampling in the latest version", latest(`,"temperature":1`, hi), "unknown-field", "temperature: Extra inputs are not permitted"),
		refuses("the assistant's document", latest("", hi, assistant(`{"type":"document","source":{}}`), hi), "bad-value", "messages.1.content.0: `document`"),
		refuses("the user's citations", latest("", user(`{"type":"search_result","content":[`+cited+`]}`)), "bad-value", "messages.0.content.0: `citations`"),
		accepts("Vertex's body", body+`}`),
		accepts("a beta in the body", body+`,"anthropic_beta":["context-management-2025-06-27"],"context_management":{}}`),
		refuses("the direct API's body", claude("", hi), "missing-field", "anthropic_version: Field required"),
		refuses("the model in the body", body+`,"model":"m"}`, "unknown-field", "model: Extra inputs are not permitted"),
		refuses("the direct API's version", strings.Replace(body, "vertex-2023-10-16", "2023-06-01", 1)+`}`, "bad-value", "'vertex-2023-10-16'"),
	})
	checkVerdicts(t, vertexURL+"/publishers/anthropic/models/count-tokens:rawPredict", []verdict{
		accepts("counting without a version", chat("claude-haiku-4-5", "", hi)),
	})
	a := newRig(t, chatty).ok(vertexClaudeURL+":streamRawPredict", body+`,"stream":true}`)
	assert.Equal(t, "Hello there.", a.streamed("delta.text"))
	assert.Equal(t, "claude-haiku-4-5-20251001", a.streamed("message.model"))
}

func TestClaude_VersionHeaderAndEnvelope(t *testing.T) {
	r := newRig(t, chatty)
	req := r.request(claudeURL, claude("", hi))
	req.Header.Del("Anthropic-Version")
	a := r.do(req, stubs.Fault{})
	assert.JSONEq(t, `{"type":"error","error":{"type":"invalid_request_error","message":"anthropic-version: header is required"},
		"request_id":"`+a.ResponseRecorder.Header().Get("Request-Id")+`"}`, a.text)
}

func TestClaude_LatestVersion(t *testing.T) {
	r := newRig(t, chatty)
	for extra, rule := range map[string]string{"": "", `,"top_p":1`: "unknown-field"} {
		req := r.request(claudeURL, claude(extra, hi))
		req.Header.Set("Anthropic-Version", "2026-10-21")
		assert.Equal(t, rule, r.do(req, stubs.Fault{}).Rule, extra)
	}
}

func TestClaude_Thinking(t *testing.T) {
	const thinks = `,"thinking":{"type":"enabled","budget_tokens":1024}`
	r := newRig(t, "model: [{think: Let me see., say: Yes., repeat: true}]")
	assert.Equal(t, `["text"]`, r.ok(claudeURL, claude("", hi)).get("content.#.type"), "thinking is shown only on request")

	block := r.ok(claudeURL, claude(thinks, hi)).get("content.0")
	r.ok(claudeURL, claude(thinks, hi, assistant(block, remark), hi))
	edited := strings.Replace(block, "see", "think", 1)
	assert.Equal(t, "thought-signature", r.send(claudeURL, claude(thinks, hi, assistant(edited, remark), hi)).Rule)
}
