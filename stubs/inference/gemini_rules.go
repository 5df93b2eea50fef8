package inference

import (
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/forgerig/forgerig/stubs/inference/internal/shape"
)

// invalidField words a mistake that Gemini finds in a request once it has parsed it.
func invalidField(rule, field, problem string) *refusal {
	return invalid(rule, "* GenerateContentRequest.%s: %s\n", field, problem)
}

// unableToSubmit is how Vertex words the same.
func unableToSubmit(rule, reason string) *refusal {
	return invalid(rule, "Unable to submit request because %s. Learn more: https://cloud.google.com/vertex-ai/generative-ai/docs/model-reference/gemini", reason)
}

func (q *request) checkContents(body *shape.Value) *refusal {
	for _, content := range body.Get("contents").Members() {
		parts := content.Get("parts").Members()
		// Older models take results without a role, or under the roles function and tool.
		holdsResult := len(parts) > 0 && parts[0].Get("functionResponse").Set()
		switch role := strings.ToLower(content.Get("role").Str); {
		case role == "system":
			return invalid(ruleBadValue, "Content with system role is not supported.")
		case !slices.Contains([]string{"", "user", "model", "function", "tool"}, role) || role == "" && q.provider == vertex && !holdsResult:
			return invalid(ruleBadValue, "Please use a valid role: user, model.")
		case len(parts) == 0 && q.provider == vertex:
			return unableToSubmit(ruleEmptyContent, "it must include at least one parts field, which describes the prompt input")
		case len(parts) == 0:
			return invalidField(ruleEmptyContent, googlePath(content)+".parts", "contents.parts must not be empty.")
		}
		for _, p := range parts {
			if refused := checkGeminiPart(p); refused != nil {
				return refused
			}
		}
	}
	return nil
}

func checkGeminiPart(p *shape.Value) *refusal {
	data := 0
	for _, kind := range []string{
		"text", "functionCall", "functionResponse", "inlineData", "fileData", "executableCode", "codeExecutionResult", "toolCall", "toolResponse",
	} {
		if p.Get(kind).Set() {
			data++
		}
	}
	switch {
	case data == 0 && !p.Get("thoughtSignature").Set():
		return invalidField(ruleEmptyContent, googlePath(p)+".data", "required oneof field 'data' must have one initialized field")
	case data > 1:
		return invalid(ruleConflict, "Invalid value at '%s' (oneof), oneof field 'data' is already set.", googlePath(p))
	}
	for _, kind := range []string{"functionCall", "functionResponse"} {
		if v := p.Get(kind); v.Set() && v.Get("name").Str == "" {
			return invalidField(ruleMissingField, googlePath(v)+".name", "Name cannot be empty.")
		}
	}
	return nil
}

var geminiName = regexp.MustCompile(`^[a-zA-Z_][a-zA-Z0-9_.:-]*$`)

func checkGeminiNames(tools []string) *refusal {
	for i, name := range tools {
		if len(name) > 128 || !geminiName.MatchString(name) {
			return invalidField(ruleBadValue, fmt.Sprintf("tools[0].function_declarations[%d].name", i), "Invalid function name. Must start with a letter "+
				"or an underscore. Must be alphameric (a-z, A-Z, 0-9), underscores (_), dots (.), colons (:), or dashes (-), with a maximum length of 128.")
		}
	}
	if name, found := firstDuplicate(tools); found {
		return invalid(ruleDuplicate, "Duplicate function declaration found: %s", name)
	}
	return nil
}

func checkGeminiTools(body *shape.Value, c *conversation) *refusal {
	for _, declaration := range declarations(body) {
		parameters := declaration.Get("parameters")
		if parameters.Set() && declaration.Get("parametersJsonSchema").Set() {
			return invalidField(ruleConflict, googlePath(declaration)+".parameters_json_schema", "parameters_json_schema must not be set when parameters is set.")
		}
		if refused := checkGeminiSchema(parameters, googlePath(parameters)); refused != nil {
			return refused
		}
	}
	if _, unoffered := c.unofferedChoice(); unoffered {
		return invalidField(ruleToolChoice, "tool_config.function_calling_config.allowed_function_names",
			"allowed_function_names must be a subset of the function names in function_declarations.")
	}
	if c.choice.required && len(c.tools) == 0 {
		return invalid(ruleToolChoice, "Function calling config is set without function_declarations.")
	}
	return checkGeminiNames(c.tools)
}

func checkGeminiSchema(schema *shape.Value, path string) *refusal {
	kind, properties := schema.Get("type").Str, schema.Get("properties").Members()
	if kind == "ARRAY" && !schema.Get("items").Set() {
		return invalidField(ruleToolSchema, path+".items", "missing field.")
	}
	if len(properties) > 0 && kind != "" && kind != "OBJECT" {
		return invalidField(ruleToolSchema, path+".properties", "only allowed for OBJECT type")
	}
	defined := map[string]bool{}
	for _, property := range properties {
		defined[property.Key] = true
		if refused := checkGeminiSchema(property, path+".properties["+property.Key+"]"); refused != nil {
			return refused
		}
	}
	for i, name := range schema.Get("required").Strings() {
		if !defined[name] {
			return invalidField(ruleToolSchema, fmt.Sprintf("%s.required[%d]", path, i), "property is not defined")
		}
	}
	if items := schema.Get("items"); items.Set() {
		return checkGeminiSchema(items, path+".items")
	}
	return nil
}

func (q *request) checkGeminiTurns(turns []geminiTurn) *refusal {
	switch {
	case len(turns) == 0 && q.provider == vertex:
		return unableToSubmit(ruleMissingField, "at least one contents field is required")
	case len(turns) == 0:
		return invalidField(ruleMissingField, "contents", "contents is not specified")
	case turns[0].calls > 0:
		return invalid("call-without-prompt", "Please ensure that function call turn comes immediately after a user turn or after a function response turn.")
	}
	current := 0 // where the user last spoke
	for i, turn := range turns {
		switch {
		case turn.results > 0 && (i == 0 || turns[i-1].calls == 0):
			return invalid(ruleOrphanResult, "Please ensure that function response turn comes immediately after a function call turn.")
		case turn.calls > 0 && (i == len(turns)-1 || turns[i+1].results != turn.calls):
			return invalid(ruleUnansweredCall, "Please ensure that the number of function response parts is equal to the number of "+
				"function call parts of the function call turn.")
		case !turn.byModel && turn.results == 0:
			current = i
		}
	}
	if last := turns[len(turns)-1]; last.byModel && last.results == 0 && geminiVersion(q.model) >= 36 {
		return invalid(rulePrefill, "Requests ending with a model turn are not supported.")
	}
	for i := current; i < len(turns) && needsSignature(q.model); i++ {
		if refused := q.checkSignature(turns[i], i+1); refused != nil {
			return refused
		}
	}
	return nil
}

var geminiModelName = regexp.MustCompile(`^gemini-(\d)(?:\.(\d))?(?:$|-)`)

func geminiVersion(model string) int { return modelVersion(geminiModelName, model) }

func needsSignature(model string) bool { return geminiVersion(model) >= 30 }

func (q *request) checkSignature(turn geminiTurn, position int) *refusal {
	switch {
	case turn.calls == 0 || acceptsSignature(turn):
		return nil
	case turn.signature != "":
		return invalid(ruleThoughtSignature, "Corrupted thought signature.")
	case q.provider == vertex:
		return invalid(ruleThoughtSignature, "Unable to submit request because function call `%s` in the %d. content block is missing a "+
			"`thought_signature`. Learn more: https://docs.cloud.google.com/vertex-ai/generative-ai/docs/thought-signatures", turn.tool, position)
	}
	return invalid(ruleThoughtSignature, "Function call is missing a thought_signature in functionCall parts. This is required for tools to work "+
		"correctly, and missing thought_signature may lead to degraded model performance. Additional data, function call `default_api:%s` , "+
		"position %d. Please refer to https://ai.google.dev/gemini-api/docs/thought-signatures for more details.", turn.tool, position)
}

// acceptsSignature takes the stub's own signature, and those that Google documents for a history from elsewhere.
func acceptsSignature(turn geminiTurn) bool {
	if turn.signature == signature(turn.tool) {
		return true
	}
	return slices.ContainsFunc([]string{"skip_thought_signature_validator", "context_engineering_is_the_way_to_go"}, func(dummy string) bool {
		// A client that reads the stand-in as base64 may write it again in the other alphabet.
		return strings.ReplaceAll(turn.signature, "/", "_") == dummy || turn.signature == base64.StdEncoding.EncodeToString([]byte(dummy))
	})
}

func (q *request) checkGeminiConfig(body *shape.Value, c *conversation) *refusal {
	config := body.Get("generationConfig")
	mimeType, thinking := config.Get("responseMimeType").Str, config.Get("thinkingConfig")
	switch {
	case mimeType == "application/json" && len(c.tools) > 0 && geminiVersion(q.model) > 0 && geminiVersion(q.model) < 30:
		return invalid(ruleConflict, "Function calling with a response mime type: 'application/json' is unsupported")
	case config.Get("responseSchema").Set() && mimeType == "text/plain":
		return invalid(ruleConflict, "Response_schema with a response mime type 'text/plain' is unsupported.")
	case thinking.Get("thinkingBudget").Set() && thinking.Get("thinkingLevel").Set():
		return invalid(ruleConflict, "You can only set only one of thinking budget and thinking level.")
	case thinking.Get("thinkingBudget").Raw == "0" && strings.HasPrefix(q.model, "gemini-2.5-pro"):
		return invalid(ruleModelParameter, "Budget 0 is invalid. This model only works in thinking mode.")
	}
	return nil
}
