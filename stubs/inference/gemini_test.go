package inference_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

const (
	generateURL       = geminiURL + "/models/gemini-2.5-pro:generateContent"
	vertexGenerateURL = vertexURL + "/publishers/google/models/gemini-2.5-pro:generateContent"

	ask       = `{"role":"user","parts":[{"text":"Hi"}]}`
	oneCall   = `{"role":"model","parts":[{"functionCall":{"name":"f","args":{}}}]}`
	twoCalls  = `{"role":"model","parts":[{"functionCall":{"name":"f"}},{"functionCall":{"name":"f"}}]}`
	oneResult = `{"role":"user","parts":[{"functionResponse":{"name":"f","response":{"output":"1"}}}]}`
)

func gemini(extra string, contents ...string) string {
	return `{"contents":[` + strings.Join(contents, ",") + `]` + extra + `}`
}

func declaring(function string) string {
	return gemini(`,"tools":[{"functionDeclarations":[{`+function+`}]}]`, ask)
}

func withProperty(schema string) string {
	return declaring(`"name":"f","parameters":{"type":"object","properties":{"a":` + schema + `}}`)
}

func TestGemini_Verdicts(t *testing.T) {
	const property = "at 'tools[0].function_declarations[0].parameters.properties[0].value"
	config := func(fields string) string { return gemini(`,"generationConfig":{`+fields+`}`, ask) }
	checkVerdicts(t, generateURL, []verdict{
		accepts("a call and its result", gemini("", ask, oneCall, oneResult)),
		accepts("proto spellings", `{"system_instruction":{"parts":{"text":"x"}},"contents":{"parts":{"text":"Hi"}},"generation_config":{"max_output_tokens":"9"}}`),
		accepts("a property named as a keyword", declaring(`"name":"f","parameters":{"type":"OBJECT","properties":{"const":{"type":1,"maxItems":"3"}}}`)),
		accepts("JSON Schema where it belongs", declaring(`"name":"f","parametersJsonSchema":{"$schema":"x","additionalProperties":false}`)),

		refuses("no contents", `{}`, "missing-field", "contents is not specified"),
		refuses("OpenAI's body", chat("m", "", hi), "unknown-field", `Invalid JSON payload received. Unknown name "messages": Cannot find field.`),
		refuses("OpenAI's role", gemini("", `{"role":"assistant","parts":[{"text":"x"}]}`), "bad-value", "Please use a valid role: user, model."),
		refuses("no parts", gemini("", ask, `{"role":"model","parts":[]}`), "empty-content", "contents[1].parts: contents.parts must not be empty."),
		refuses("empty part", gemini("", `{"parts":[{}]}`), "empty-content", "contents[0].parts[0].data: required oneof field"),
		refuses("result as text", gemini("", ask, oneCall, strings.Replace(oneResult, `{"output":"1"}`, `"1"`, 1)), "wrong-type",
			"Invalid value at 'contents[2].parts[0].function_response.response'"),
		refuses("result without a name", gemini("", ask, oneCall, strings.Replace(oneResult, `"f"`, `""`, 1)), "missing-field", "function_response.name: Name cannot be empty."),

		refuses("too few results", gemini("", ask, twoCalls, oneResult), "unanswered-call",
			"Please ensure that the number of function response parts is equal to the number of function call parts of the function call turn."),
		accepts("results in two turns", gemini("", ask, twoCalls, oneResult, oneResult)),
		refuses("too many results", gemini("", ask, oneCall, oneResult, oneResult), "unanswered-call", "number of function response parts"),
		refuses("result without a call", gemini("", ask, oneResult), "result-without-call", "comes immediately after a function call turn"),
		refuses("history that starts with a call", gemini("", oneCall, oneResult), "call-without-prompt", "comes immediately after a user turn"),

		refuses("const", withProperty(`{"items":{"anyOf":[{"const":1}]}}`), "unknown-field", `Unknown name "const" `+property+`.items.any_of[0]': Cannot find field.`),
		refuses("exclusiveMinimum", withProperty(`{"exclusiveMinimum":0}`), "unknown-field", `Unknown name "exclusiveMinimum"`),
		refuses("propertyNames", withProperty(`{"propertyNames":{}}`), "unknown-field", `Unknown name "propertyNames"`),
		refuses("list of types", withProperty(`{"type":["string","null"]}`), "wrong-type", `Unknown name "type" `+property+`': Proto field is not repeating, cannot start list.`),
		refuses("enum of numbers", withProperty(`{"enum":[1]}`), "wrong-type", "enum[0]' (TYPE_STRING), 1"),
		refuses("array without items", withProperty(`{"type":"array"}`), "tool-schema", "parameters.properties[a].items: missing field."),
		refuses("required but not defined", withProperty(`{"type":"object","required":["b"]}`), "tool-schema", "properties[a].required[0]: property is not defined"),
		refuses("tool name", declaring(`"name":"server/tool"`), "bad-value", "function_declarations[0].name: Invalid function name."),
		refuses("a tool twice", declaring(`"name":"f"},{"name":"f"`), "duplicate", "Duplicate function declaration found: f"),
		refuses("choice of another tool", gemini(`,"toolConfig":{"functionCallingConfig":{"mode":"any","allowedFunctionNames":["g"]}}`, ask), "tool-choice", "subset"),

		refuses("temperature", config(`"temperature":3`), "bad-value", "temperature must be in the range [0, 2]"),
		refuses("no thinking for Pro", config(`"thinkingConfig":{"thinkingBudget":0}`), "parameter-not-for-model", "only works in thinking mode"),
		refuses("tools and JSON mode", gemini(`,"tools":{"functionDeclarations":{"name":"f"}},"generationConfig":{"responseMimeType":"application/json"}`, ask),
			"conflicting-parameters", "Function calling with a response mime type"),
	})
}

func TestGemini_OnVertex(t *testing.T) {
	checkVerdicts(t, vertexGenerateURL, []verdict{
		accepts("additionalProperties", withProperty(`{"type":"object","additionalProperties":false}`)),
		refuses("$schema", withProperty(`{"$schema":"x"}`), "unknown-field", `Unknown name "$schema"`),
		refuses("results in two turns", gemini("", ask, twoCalls, oneResult, oneResult), "unanswered-call", "number of function response parts"),
		refuses("no role", gemini("", `{"parts":[{"text":"Hi"}]}`), "bad-value", "Please use a valid role"),
		accepts("a result without a role", gemini("", ask, oneCall, strings.Replace(oneResult, `"role":"user",`, "", 1))),
		refuses("no parts", gemini("", `{"role":"user"}`), "empty-content", "must include at least one parts field"),
	})
}

func TestGemini_RulesByModel(t *testing.T) {
	prefill := gemini("", ask, `{"role":"model","parts":[{"text":"So"}]}`)
	toolsAndJSON := gemini(`,"tools":{"functionDeclarations":{"name":"f"}},"generationConfig":{"responseMimeType":"application/json"}`, ask)
	for model, v := range map[string]verdict{
		"gemini-3.5-flash":    accepts("prefill", prefill),
		"gemini-3.6-flash":    refuses("prefill for a newer model", prefill, "prefill", "Requests ending with a model turn are not supported."),
		"gemini-flash-latest": accepts("tools and JSON mode for a name without a version", toolsAndJSON),
	} {
		checkVerdicts(t, geminiURL+"/models/"+model+":generateContent", []verdict{v})
	}
}

func TestGemini_ListsEveryViolation(t *testing.T) {
	a := newRig(t, chatty).send(generateURL, declaring(`"name":"f","parameters":{"$schema":"x","additionalProperties":false}`))
	const field = "tools[0].function_declarations[0].parameters"
	first := `Invalid JSON payload received. Unknown name \"$schema\" at '` + field + `': Cannot find field.`
	second := strings.Replace(first, "$schema", "additionalProperties", 1)
	assert.JSONEq(t, `{"error":{"code":400,"message":"`+first+`\n`+second+`","status":"INVALID_ARGUMENT","details":[{
		"@type":"type.googleapis.com/google.rpc.BadRequest",
		"fieldViolations":[{"field":"`+field+`","description":"`+first+`"},{"field":"`+field+`","description":"`+second+`"}]}]}}`, a.text)
}

func TestGemini_ThoughtSignatures(t *testing.T) {
	url := strings.Replace(generateURL, "2.5", "3", 1)
	signed := func(signature string) string {
		return strings.Replace(oneCall, `{"functionCall"`, `{"thoughtSignature":"`+signature+`","functionCall"`, 1)
	}
	issued := newRig(t, "model: [{call: f}]").ok(url, declaring(`"name":"f"`)).get("candidates.0.content")
	checkVerdicts(t, url, []verdict{
		accepts("sent back", gemini("", ask, issued, oneResult)),
		accepts("dropped from an earlier turn", gemini("", ask, oneCall, oneResult, ask)),
		accepts("the documented stand-in", gemini("", ask, signed("skip_thought_signature_validator"), oneResult)),
		accepts("the stand-in in the other base64 alphabet", gemini("", ask, signed("skip/thought/signature/validator"), oneResult)),
		refuses("dropped", gemini("", ask, oneCall, oneResult), "thought-signature", "function call `default_api:f` , position 2."),
		refuses("changed", gemini("", ask, signed("AAAA"), oneResult), "thought-signature", "Corrupted thought signature."),
	})
}

func TestGemini_StreamsAnArrayUnlessAskedForEvents(t *testing.T) {
	r, url := newRig(t, chatty), strings.Replace(generateURL, ":g", ":streamG", 1)
	assert.Equal(t, `["Hello ","there."]`, r.ok(url, gemini("", ask)).get("#.candidates.0.content.parts.0.text"))
	assert.Equal(t, "INVALID_ARGUMENT", r.send(url, "{}").get("0.error.status"))
	assert.Equal(t, "Hello there.", r.ok(url+"?alt=sse", gemini("", ask)).streamed("candidates.0.content.parts.0.text"))
}
