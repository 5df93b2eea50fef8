package inference

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/forgerig/forgerig/stubs/inference/internal/shape"
)

// responsesDialect is OpenAI's Responses API.
type responsesDialect struct{}

func responsesItemShape() *shape.Shape {
	withText := shape.Open(shape.Fields{"text": text}, "text")
	input := shape.List(shape.Union("type", shape.Fields{"input_text": withText, "input_image input_file input_audio": object})).Or(shape.String)
	output := shape.List(shape.Union("type", shape.Fields{"output_text": withText, "refusal": object})).Or(shape.String)
	message := func(content *shape.Shape) *shape.Shape {
		return shape.Closed(shape.Fields{"content": content, "type role id status phase": text}, "content")
	}
	callID := text.AtLeast(1).AtMost(64)
	return shape.Union("type", shape.Fields{
		"message": shape.Union("role", shape.Fields{"system developer user": message(input), "assistant": message(output)}),
		"function_call": shape.Closed(shape.Fields{
			"call_id": callID, "name": openAIName(), "type arguments id status namespace": text, "async caller": anything,
		}, "call_id", "name", "arguments"),
		"function_call_output": shape.Closed(shape.Fields{
			"call_id": callID, "output": input, "type id status name namespace": text, "caller": anything,
		}, "call_id", "output"),
		"reasoning":      shape.Open(shape.Fields{"summary": shape.List(object), "id encrypted_content": text}, "summary"),
		"item_reference": shape.Open(shape.Fields{"id": text}, "id"),
		"additional_tools apply_patch_call apply_patch_call_output code_interpreter_call compaction compaction_trigger computer_call " +
			"computer_call_output configuration_update custom_tool_call custom_tool_call_output file_search_call image_generation_call " +
			"local_shell_call local_shell_call_output mcp_approval_request mcp_approval_response mcp_call mcp_list_tools program " +
			"program_output shell_call shell_call_output tool_search_call tool_search_output web_search_call": object,
	}).Default("message")
}

var responsesShape = sync.OnceValue(func() *shape.Shape {
	tool := shape.Union("type", shape.Fields{
		"function": shape.Open(shape.Fields{"name": openAIName(), "description": text, "parameters": object, "strict": boolean}, "name"),
	}).OtherTags(`.`)
	format := shape.Union("type", shape.Fields{
		"text json_object": object,
		"json_schema":      shape.Open(shape.Fields{"name": openAIName().AtMost(64), "schema": object}, "name", "schema"),
	})
	return shape.Closed(shape.Fields{
		"input":                       shape.List(responsesItemShape()).Or(shape.String),
		"tools":                       shape.List(tool),
		"tool_choice":                 shape.Enum("none", "auto", "required").Or(shape.Object),
		"max_output_tokens":           integer.AtLeast(16),
		"max_tool_calls top_logprobs": integer,
		"temperature":                 number.AtLeast(0).AtMost(2),
		"top_p":                       number.AtLeast(0).AtMost(1),
		"text":                        shape.Closed(shape.Fields{"format": format, "verbosity": text}),
		"include":                     shape.List(text),
		"metadata":                    shape.Map(text),
		"reasoning":                   object,
		"stream_options":              shape.Closed(shape.Fields{"include_obfuscation": boolean}),
		"background parallel_tool_calls store stream": boolean,
		"model instructions previous_response_id prompt_cache_key prompt_cache_retention safety_identifier service_tier truncation user":  text,
		"access_programs background_options client_metadata context_management conversation image moderation prompt prompt_cache_options": anything,
	}, "model")
})

func (responsesDialect) read(q *request) (*conversation, *refusal) {
	body := q.body
	for _, param := range []string{"background", "conversation", "prompt"} {
		if v := body.Get(param); v.Set() && v.Raw != "false" {
			return nil, unmodelled("the Responses parameter " + param)
		}
	}
	if refused := checkOpenAI(responsesShape(), body); refused != nil {
		return nil, refused
	}
	q.model = body.Get("model").Str
	c := &conversation{
		stream:    body.Get("stream").True(),
		maxTokens: body.Get("max_output_tokens").Int(),
		toolBytes: len(body.Get("tools").Raw),
		choice:    readOpenAIChoice(body),
	}
	for _, tool := range body.Get("tools").Members() {
		if tool.Get("type").Str != "function" {
			continue
		}
		if refused := checkFunctionSchema(tool); refused != nil {
			return nil, refused
		}
		c.tools = append(c.tools, tool.Get("name").Str)
	}
	if refused := q.readInput(c); refused != nil {
		return nil, refused
	}
	return c, cmp.Or(checkResponsesPairs(c), checkResponsesParameters(q, c), checkFormatSchema(body.Get("text", "format")))
}

// readInput adds the instructions, the stored conversation that the request continues, and its own input.
func (q *request) readInput(c *conversation) *refusal {
	if instructions := q.body.Get("instructions"); instructions.Set() {
		c.add(systemPart, instructions.Str)
	}
	input := q.body.Get("input")
	if id := q.body.Get("previous_response_id"); id.Set() {
		previous := q.responses.find(id.Str)
		if previous == nil || previous.body.ID != id.Str {
			return invalid("unknown-response", "Previous response with id '%s' not found.", id.Str).at("previous_response_id", "previous_response_not_found")
		}
		c.parts = append(c.parts, previous.history...)
	} else if input.Str == "" && len(input.Members()) == 0 {
		return invalid(ruleMissingField, `One of "input" or "previous_response_id" or 'prompt' or 'conversation_id' must be provided.`).
			at("", "missing_required_parameter")
	}
	if input.Kind == shape.String {
		c.add(userPart, input.Str)
	}
	given := map[string]bool{}
	for _, item := range input.Members() {
		if refused := q.checkItemID(item, given); refused != nil {
			return refused
		}
		c.addItem(item, &q.responses)
	}
	return checkReasoningFollowed(input.Members())
}

// withoutInstructions returns the parts that count as the request's input.
func (q *request) withoutInstructions(c *conversation) []part {
	if q.body.Get("instructions").Set() {
		return c.parts[1:]
	}
	return c.parts
}

func (c *conversation) addItem(item *shape.Value, store *responseStore) {
	switch item.Get("type").Str {
	case "", "message":
		c.addContent(openAIRole(item.Get("role").Str), item.Get("content"))
	case "function_call":
		c.addCall(item.Get("call_id").Str, item.Get("name").Str, item.Get("arguments").Str)
	case "function_call_output":
		c.addContent(resultPart, item.Get("output"))
		c.parts[len(c.parts)-1].id = item.Get("call_id").Str
	case "item_reference":
		if _, stored := store.item(item.Get("id").Str); stored != nil {
			c.addOutput(*stored)
		}
	}
}

// checkItemID applies the rules for an item that comes back with its id. Those before it are in given.
func (q *request) checkItemID(item *shape.Value, given map[string]bool) *refusal {
	id, kind := item.Get("id").Str, item.Get("type").Str
	if id == "" {
		return nil
	}
	if given[id] {
		return invalid(ruleDuplicate, "Duplicate item found with id %s. Remove duplicate items from your input and try again.", id).at("input", "")
	}
	given[id] = true
	response, stored := q.responses.item(id)
	switch encrypted := item.Get("encrypted_content"); {
	case kind == "function_call" && !strings.HasPrefix(id, "fc"):
		param := openAIPath(item.Get("id"))
		return invalid(ruleBadValue, "Invalid '%s': '%s'. Expected an ID that begins with 'fc'.", param, id).at(param, "invalid_value")
	case encrypted.Set() && kind == "reasoning" && encrypted.Str != signature(id):
		return invalid(ruleThoughtSignature, "The encrypted content for item %s could not be verified.", id).at("", "invalid_encrypted_content")
	case stored == nil && (kind == "item_reference" || kind == "reasoning" && !encrypted.Set()):
		advice := ""
		if !q.stores() {
			advice = " Items are not persisted when `store` is set to false. Try again with `store` set to true, or remove this item from your input."
		}
		return invalid("unknown-item", "Item with id '%s' not found.%s", id, advice).at("input", "").withStatus(http.StatusNotFound)
	case stored != nil && response.Output[0].Type == "reasoning" && !given[response.Output[0].ID]:
		return invalid(ruleThoughtSignature, "Item '%s' of type '%s' was provided without its required 'reasoning' item: '%s'.",
			id, stored.Type, response.Output[0].ID).at("input", "")
	}
	return nil
}

// checkReasoningFollowed refuses stored reasoning that comes back without what the model said after it.
func checkReasoningFollowed(items []*shape.Value) *refusal {
	for i, item := range items {
		id := item.Get("id").Str
		if !strings.HasPrefix(id, "rs_") || item.Get("encrypted_content").Set() {
			continue
		}
		if i+1 == len(items) || items[i+1].Get("id").Str == "" {
			return invalid(ruleThoughtSignature, "Item '%s' of type 'reasoning' was provided without its required following item.", id).at("input", "")
		}
	}
	return nil
}

func checkResponsesPairs(c *conversation) *refusal {
	answered := map[string]bool{}
	for _, p := range c.parts {
		switch _, called := answered[p.id]; {
		case p.kind == callPart && !called:
			answered[p.id] = false
		case p.kind != resultPart || p.id == "":
		case !called:
			return invalid(ruleOrphanResult, "No tool call found for function call output with call_id %s.", p.id).at("input", "")
		default:
			answered[p.id] = true
		}
	}
	if i := slices.IndexFunc(c.parts, func(p part) bool { return p.kind == callPart && !answered[p.id] }); i >= 0 {
		return invalid(ruleUnansweredCall, "No tool output found for function call %s.", c.parts[i].id).at("input", "")
	}
	return nil
}

func checkResponsesParameters(q *request, c *conversation) *refusal {
	switch name, unoffered := c.unofferedChoice(); {
	case unoffered && q.body.Get("tool_choice", "type").Str == "function":
		return invalid(ruleToolChoice, "Tool choice '%s' not found in 'tools' parameter.", name).at("tool_choice", "")
	case c.choice.required && len(q.body.Get("tools").Members()) == 0:
		return invalid(ruleToolChoice, "Tool choice 'required' must be specified with 'tools' parameter.").at("tool_choice", "")
	case q.body.Get("text", "format", "type").Str == "json_object" && !mentionsJSON(q.withoutInstructions(c)):
		return invalid(ruleConflict, "Response input messages must contain the word 'json' in some form to use 'text.format' of type 'json_object'.").at("input", "")
	case q.body.Get("temperature").Set() && q.body.Get("temperature").Float() != 1 && hasFixedSampling(q.model):
		return unsupportedParameter("temperature", "")
	case q.body.Get("reasoning", "effort").Set() && strings.HasPrefix(q.model, "gpt-4"):
		return unsupportedParameter("reasoning.effort", "")
	}
	return nil
}
