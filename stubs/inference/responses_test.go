package inference_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/forgerig/forgerig/stubs"
)

const (
	responsesURL = "https://api.openai.com/v1/responses"

	functionCall   = `{"type":"function_call","call_id":"a","name":"f","arguments":"{}"}`
	functionOutput = `{"type":"function_call_output","call_id":"a","output":"1"}`
	responsesTool  = `,"tools":[{"type":"function","name":"f"}]`
)

func responses(extra string, items ...string) string {
	return `{"model":"gpt-5","input":[` + strings.Join(items, ",") + `]` + extra + `}`
}

func TestResponses_Verdicts(t *testing.T) {
	checkVerdicts(t, responsesURL, []verdict{
		accepts("text alone", `{"model":"m","input":"Hi","tools":[{"type":"web_search"}]}`),
		accepts("a message between call and output", responses("", hi, functionCall, `{"role":"assistant","content":"x"}`, functionOutput)),
		accepts("what Codex adds", responses(`,"client_metadata":{"session":"1"}`, hi)),

		refuses("JSON mode announced only in the instructions", responses(`,"instructions":"JSON","text":{"format":{"type":"json_object"}}`, hi),
			"conflicting-parameters", "must contain the word 'json'"),
		refuses("chat's body", chat("m", "", hi), "unknown-field", "Unknown parameter: 'messages'."),
		refuses("chat's tool", responses(chatTool(`"name":"f"`), hi), "missing-field", "Missing required parameter: 'tools[0].name'."),
		refuses("chat's text part", responses("", user(remark)), "bad-value", "Invalid value: 'text'. Supported values are: 'input_audio', "),
		refuses("chat's result", responses("", hi, chatResult), "bad-value", "Invalid value: 'tool'."),
		refuses("input text from the assistant", responses("", assistant(`{"type":"input_text","text":"x"}`)), "bad-value", "'output_text' and 'refusal'"),
		refuses("no input", responses(""), "missing-field", "must be provided"),
		refuses("small limit", responses(`,"max_output_tokens":1`, hi), "bad-value", "Expected a value >= 16"),
		refuses("call without output", responses("", hi, functionCall), "unanswered-call", "No tool output found for function call a."),
		refuses("output without call", responses("", hi, functionOutput), "result-without-call", "No tool call found for function call output with call_id a."),
		refuses("call id as item id", responses("", strings.Replace(functionCall, "{", `{"id":"call_1",`, 1), functionOutput), "bad-value", "begins with 'fc'"),
		refuses("unknown previous response", responses(`,"previous_response_id":"resp_1"`, hi), "unknown-response", "Previous response with id 'resp_1' not found."),
		refuses("temperature", responses(`,"temperature":0`, hi), "parameter-not-for-model", "'temperature' is not supported with this model"),
		{"background", responses(`,"background":true`, hi), "unmodelled", "parameter background", http.StatusNotImplemented},
	})
}

const reasoning = "model: [{think: Hmm., call: f}, {expect: [Hi, found it], say: Done., repeat: true}]"

func outputFor(first answer) string {
	return `{"type":"function_call_output","call_id":"` + first.get("output.1.call_id") + `","output":"found it"}`
}

func TestResponses_Stored(t *testing.T) {
	r := newRig(t, reasoning)
	first := r.ok(responsesURL, responses(responsesTool, hi))
	previous := `,"previous_response_id":"` + first.get("id") + `"`
	reference := func(i string) string { return `{"type":"item_reference","id":"` + first.get("output."+i+".id") + `"}` }

	assert.JSONEq(t, `{"type":"output_text","text":"Done.","annotations":[],"logprobs":[]}`,
		r.ok(responsesURL, responses(previous, outputFor(first))).get("output.0.content.0"))
	r.ok(responsesURL, responses("", hi, reference("0"), reference("1"), outputFor(first)))
	assert.Equal(t, "unanswered-call", r.send(responsesURL, responses(previous, hi)).Rule)
	assert.Contains(t, r.send(responsesURL, responses("", hi, first.get("output.1"), outputFor(first))).message(), "without its required 'reasoning' item")
	assert.Contains(t, r.send(responsesURL, responses("", first.get("output.0"), hi)).message(), "without its required following item")

	url := responsesURL + "/" + first.get("id")
	assert.JSONEq(t, first.text, r.ok(url, "").text)
	deletion := r.request(url, "")
	deletion.Method = http.MethodDelete
	assert.Equal(t, "true", r.do(deletion, stubs.Fault{}).get("deleted"))
	assert.Equal(t, http.StatusNotFound, r.send(url, "").Code)
}

func TestResponses_NotStored(t *testing.T) {
	const stateless = `,"store":false`
	replay := func(include string) answer {
		r := newRig(t, reasoning)
		first := r.ok(responsesURL, responses(responsesTool+stateless+include, hi))
		return r.send(responsesURL, responses(stateless, hi, first.get("output.0"), first.get("output.1"), outputFor(first)))
	}
	assert.Contains(t, replay("").message(), "Items are not persisted when `store` is set to false")
	assert.Equal(t, "Done.", replay(`,"include":["reasoning.encrypted_content"]`).get("output.0.content.0.text"))
}

func TestResponses_ForgetsTheOldestPastItsLimit(t *testing.T) {
	r := newRig(t, chatty)
	first := r.ok(responsesURL, responses("", hi))
	for range 3 {
		r.ok(responsesURL, responses(strings.Repeat(" ", 22<<20), hi))
	}
	assert.Equal(t, http.StatusNotFound, r.send(responsesURL+"/"+first.get("id"), "").Code)
}
