package inference_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestChat_ToolConversation(t *testing.T) {
	r := newRig(t, `
model:
  - {expect: weather, call: {tool: look, args: {city: "Zürich <old town> −5 €"}}}
  - {expect: sunny, say: It is sunny.}`)
	const start = `"model":"google/gemini-2.5-pro","tools":[{"type":"function","function":{"name":"look"}}],
		"messages":[{"role":"user","content":"weather?"}`

	first := r.ok(vertexChatURL, `{"stream":true,"stream_options":{"include_usage":true},`+start+`]}`)
	assert.Equal(t, `{"city":"Zürich <old town> −5 €"}`, first.streamed("choices.0.delta.tool_calls.0.function.arguments"))
	assert.Equal(t, "tool_calls", first.streamed("choices.0.finish_reason"))
	assert.Equal(t, "10", first.streamed("usage.completion_tokens"))
	assert.True(t, strings.HasSuffix(first.text, "data: [DONE]\n\n"))

	second := r.ok(chatURL, `{`+start+`,
		{"role":"assistant","tool_calls":[{"id":"a","type":"function","function":{"name":"look","arguments":"{}"}}]},
		{"role":"tool","tool_call_id":"a","content":"sunny"}]}`)
	assert.Equal(t, "It is sunny.", second.get("choices.0.message.content"))
	assert.Empty(t, r.Unused())
}

const (
	hi         = `{"role":"user","content":"Hi"}`
	callA      = `{"id":"a","type":"function","function":{"name":"f","arguments":"{}"}}`
	callB      = `{"id":"b","type":"function","function":{"name":"f","arguments":"{}"}}`
	bothCalls  = `{"role":"assistant","content":null,"tool_calls":[` + callA + `,` + callB + `]}`
	chatResult = `{"role":"tool","tool_call_id":"a","content":"1"}`
	chatOther  = `{"role":"tool","tool_call_id":"b","content":"2"}`
)

func chat(model, extra string, messages ...string) string {
	return `{"model":"` + model + `","messages":[` + strings.Join(messages, ",") + `]` + extra + `}`
}

func chatTool(function string) string {
	return `,"tools":[{"type":"function","function":{` + function + `}}]`
}

func TestChat_Verdicts(t *testing.T) {
	with := func(extra string) string { return chat("gpt-4o", extra, hi) }
	history := func(messages ...string) string { return chat("gpt-4o", "", messages...) }
	strict := func(property string) string {
		return with(chatTool(`"name":"f","strict":true,"parameters":{"type":"object","additionalProperties":false,"required":["a"],"properties":{"a":` + property + `}}`))
	}
	checkVerdicts(t, chatURL, []verdict{
		accepts("results in any order", history(hi, bothCalls, chatOther, chatResult, hi)),
		accepts("a replayed reply, nulls and all", history(hi, `{"role":"assistant","content":"","refusal":null,"tool_calls":null,"annotations":[]}`, hi)),
		accepts("nulls for what is left out", with(`,"temperature":null,"stop":null,"tools":null`)),
		accepts("one stop sequence, longer than the list may be", with(`,"stop":"the end"`)),
		accepts("full JSON Schema", with(chatTool(`"name":"f","parameters":{"$schema":"x","type":"object","properties":{"a":{"type":["string","null"],"const":"x"}}}`))),
		accepts("a tool name past the documented 64", with(chatTool(`"name":"`+strings.Repeat("n", 128)+`"`))),
		accepts("an image", history(`{"role":"user","content":[{"type":"image_url","image_url":{"url":"data:"}}]}`)),

		refuses("no JSON", `{"model":`, "bad-json", "We could not parse the JSON body"),
		refuses("no model", `{"messages":[]}`, "missing-field", "you must provide a model parameter"),
		refuses("no messages", history(), "bad-value", "Invalid 'messages': empty array. Expected an array with minimum length 1"),
		refuses("unknown parameter", with(`,"max_output_tokens":5`), "unknown-field", "Unknown parameter: 'max_output_tokens'."),
		refuses("unknown role", history(`{"role":"model","content":"x"}`), "bad-value", "Invalid value: 'model'. Supported values are: 'assistant', "),
		refuses("null content", history(`{"role":"user","content":null}`), "empty-content", "expected a string, got null"),
		refuses("temperature", with(`,"temperature":2.5`), "bad-value", "Invalid 'temperature': decimal above maximum value. Expected a value <= 2, but got 2.5 instead."),
		refuses("no tokens", with(`,"max_tokens":0`), "bad-value", "integer below minimum value. Expected a value >= 1, but got 0"),

		refuses("result without a call", history(hi, chatResult), "result-without-call",
			"Invalid parameter: messages with role 'tool' must be a response to a preceeding message with 'tool_calls'."),
		refuses("result of another call", history(hi, `{"role":"assistant","tool_calls":[`+callB+`]}`, chatResult), "result-without-call", "'tool_call_id' of 'a' not found"),
		refuses("one result missing", history(hi, bothCalls, chatResult), "unanswered-call", "did not have response messages: b"),
		refuses("a message between the results", history(hi, bothCalls, chatResult, hi, chatOther), "unanswered-call", "messages: b"),
		refuses("a result twice", history(hi, bothCalls, chatResult, chatResult), "duplicate", "in messages[2] and messages[3]"),
		refuses("result without an id", history(hi, bothCalls, `{"role":"tool","content":"1"}`), "missing-field", "'messages[2].tool_call_id'"),
		refuses("long call id", history(hi, strings.Replace(bothCalls, `"a"`, `"`+strings.Repeat("a", 65)+`"`, 1)), "bad-value", "tool_calls[0].id': string too long"),
		refuses("an image as a result", history(hi, bothCalls, strings.Replace(chatResult, `"1"`, `[{"type":"image_url","image_url":{"url":"data:"}}]`, 1)),
			"bad-value", "Invalid 'messages[2]'. Image URLs are only allowed for messages with role 'user', but this message with role 'tool'"),
		refuses("empty calls", history(hi, `{"role":"assistant","content":"x","tool_calls":[]}`), "bad-value", "Invalid 'messages[1].tool_calls': empty array."),
		refuses("arguments as an object", history(hi, strings.Replace(bothCalls, `"{}"`, `{}`, 1)), "wrong-type",
			"Invalid type for 'messages[1].tool_calls[0].function.arguments': expected a string, but got an object instead."),

		refuses("tool name", with(chatTool(`"name":"github/get pr"`)), "bad-value",
			"Invalid 'tools[0].function.name': string does not match pattern. Expected a string that matches the pattern '^[a-zA-Z0-9_-]+$'."),
		refuses("tool name in the history", history(hi, strings.Replace(bothCalls, `"f"`, `"a.b"`, 1)), "bad-value", "'messages[1].tool_calls[0].function.name'"),
		refuses("long tool name", with(chatTool(`"name":"`+strings.Repeat("n", 129)+`"`)), "bad-value",
			"string too long. Expected a string with maximum length 128, but got a string with length 129 instead."),
		refuses("too many tools", with(`,"tools":[`+strings.Repeat(`{"type":"function","function":{"name":"f"}},`, 128)+`{}]`), "bad-value",
			"Invalid 'tools': array too long. Expected an array with maximum length 128, but got an array with length 129 instead."),
		refuses("a tool as Responses takes it", with(`,"tools":[{"type":"function","name":"f"}]`), "missing-field", "'tools[0].function'"),
		refuses("schema of a string", with(chatTool(`"name":"f","parameters":{"type":"string"}`)), "tool-schema", `got 'type: "string"'`),
		refuses("array without items", with(chatTool(`"name":"f","parameters":{"type":"object","properties":{"a":{"type":"array"}}}`)), "tool-schema",
			"Invalid schema for function 'f': In context=('properties', 'a'), array schema missing items."),
		refuses("strict and open", with(chatTool(`"name":"f","strict":true,"parameters":{"type":"object"}`)), "tool-schema", "'additionalProperties' is required"),
		refuses("strict and untyped", strict(`{}`), "tool-schema", "In context=('properties', 'a'), schema must have a 'type' key."),
		refuses("strict and a described reference", strict(`{"$ref":"#","description":"x"}`), "tool-schema", "$ref cannot have keywords {'description'}."),
		accepts("strict and a union", strict(`{"anyOf":[{"$ref":"#"},{"type":"null"}]}`)),
		refuses("strict and optional", with(`,"response_format":{"type":"json_schema","json_schema":{"name":"r","strict":true,
			"schema":{"type":"object","additionalProperties":false,"properties":{"a":{"type":"string"}}}}}`), "tool-schema", "Missing 'a'."),

		refuses("choice without tools", with(`,"tool_choice":"auto"`), "tool-choice", "only allowed when 'tools' are specified"),
		refuses("choice of another tool", with(chatTool(`"name":"f"`)+`,"tool_choice":{"type":"function","function":{"name":"g"}}`), "tool-choice", "no function named 'g'"),
		refuses("stream options alone", with(`,"stream_options":{}`), "conflicting-parameters", "only allowed when 'stream' is enabled"),
		refuses("both limits", with(`,"max_tokens":9,"max_completion_tokens":9`), "conflicting-parameters", "at the same time"),
		refuses("JSON mode unannounced", with(`,"response_format":{"type":"json_object"}`), "conflicting-parameters", "must contain the word 'json'"),
		refuses("max_tokens for a reasoning model", chat("o3-mini", `,"max_tokens":9`, hi), "parameter-not-for-model", "Use 'max_completion_tokens' instead."),
		refuses("stop for a reasoning model", chat("gpt-5.4-nano", `,"stop":"x"`, hi), "parameter-not-for-model", "'stop' is not supported with this model."),
		refuses("temperature for a reasoning model", chat("gpt-5", `,"temperature":0`, hi), "parameter-not-for-model", "does not support 0"),
	})
}

func TestChat_ErrorBody(t *testing.T) {
	assert.JSONEq(t, `{"error":{"message":"Invalid parameter: messages with role 'tool' must be a response to a preceeding message with 'tool_calls'.",
		"type":"invalid_request_error","param":"messages.[1].role","code":null}}`, newRig(t, chatty).send(chatURL, chat("m", "", hi, chatResult)).text)
}

func TestChat_OnVertex(t *testing.T) {
	const pro = "google/gemini-2.5-pro"
	checkVerdicts(t, vertexChatURL, []verdict{
		accepts("what only OpenAI refuses", chat(pro, chatTool(`"name":"a.b:c"`)+`,"unknown":1,"stream_options":{}`, hi, bothCalls, chatResult, chatOther)),
		accepts("an image as a string", chat(pro, "", user(`{"type":"image_url","image_url":"gs://bucket/a.jpg"}`))),
		refuses("bare model", chat("gemini-2.5-pro", "", hi), "model-without-publisher", "expected '<publisher>/<model>'"),
		refuses("only a system message", chat(pro, "", `{"role":"system","content":"x"}`), "missing-field", "at least one contents field"),
		refuses("one result missing", chat(pro, "", hi, bothCalls, chatResult), "unanswered-call", "number of function response parts"),
		refuses("result without a call", chat(pro, "", hi, chatResult), "result-without-call", "immediately after a function call turn"),
		refuses("tool name", chat(pro, chatTool(`"name":"1st"`), hi), "bad-value", "Invalid function name"),
		refuses("signature dropped", chat("google/gemini-3-pro", "", hi, bothCalls, chatResult, chatOther), "thought-signature", "missing a `thought_signature`"),
	})

	r := newRig(t, "model: [{call: f}, {say: Done.}]")
	reply := r.ok(vertexChatURL, chat("google/gemini-3-pro", chatTool(`"name":"f"`), hi))
	result := `{"role":"tool","content":"1","tool_call_id":"` + reply.get("choices.0.message.tool_calls.0.id") + `"}`
	r.ok(vertexChatURL, chat("google/gemini-3-pro", "", hi, reply.get("choices.0.message"), result))
}
