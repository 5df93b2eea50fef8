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
