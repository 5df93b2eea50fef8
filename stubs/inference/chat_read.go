package inference

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/forgerig/forgerig/stubs/inference/internal/shape"
)

// chatDialect is OpenAI's chat completions, which Gemini and Vertex also offer.
type chatDialect struct{}

// openAIName is the shape of a tool's name. OpenAI documents 64 characters, and takes 128.
func openAIName() *shape.Shape { return text.AtLeast(1).AtMost(128).Matching(`^[a-zA-Z0-9_-]+$`) }

// chatFields describes what every provider reads of a request, with the limits of OpenAI or of Google.
func chatFields(p provider) shape.Fields {
	name, callID, maxTools, image := openAIName(), text.AtMost(64), 128.0, shape.Open(shape.Fields{"url": text}, "url")
	if p != openAI {
		name, callID, maxTools, image = text, text, 512, image.Or(shape.String)
	}
	content := shape.List(shape.Union("type", shape.Fields{
		"text":                           shape.Open(shape.Fields{"text": text}, "text"),
		"image_url":                      shape.Open(shape.Fields{"image_url": image}, "image_url"),
		"input_audio refusal audio file": object,
	})).Or(shape.String)
	call := shape.Union("type", shape.Fields{
		"function": shape.Open(shape.Fields{
			"id": callID, "function": shape.Open(shape.Fields{"name": name, "arguments": text}, "name", "arguments"),
		}, "id", "function"),
		"custom": shape.Open(shape.Fields{"id": text}, "id", "custom"),
	})
	message := shape.Union("role", shape.Fields{
		"system developer user function": shape.Open(shape.Fields{"content": content, "name": text}),
		"assistant":                      shape.Open(shape.Fields{"content": content, "tool_calls": shape.List(call)}),
		"tool":                           shape.Open(shape.Fields{"content": content, "tool_call_id": text}, "tool_call_id"),
	})
	tool := shape.Union("type", shape.Fields{
		"function": shape.Open(shape.Fields{
			"function": shape.Open(shape.Fields{"name": name, "description": text, "parameters": object, "strict": boolean}, "name"),
		}, "function"),
		"custom": shape.Open(shape.Fields{"custom": shape.Open(shape.Fields{"name": name}, "name")}, "custom"),
	})
	return shape.Fields{
		"model":                              text,
		"messages":                           shape.List(message).AtLeast(1),
		"tools":                              shape.List(tool).AtMost(maxTools),
		"tool_choice":                        shape.Enum("none", "auto", "required").Or(shape.Object),
		"max_tokens max_completion_tokens":   integer.AtLeast(1),
		"n":                                  integer.AtLeast(1).AtMost(128),
		"temperature":                        number.AtLeast(0).AtMost(2),
		"top_p":                              number.AtLeast(0).AtMost(1),
		"frequency_penalty presence_penalty": number.AtLeast(-2).AtMost(2),
		"stop":                               shape.List(text).Or(shape.String),
		"stream parallel_tool_calls":         boolean,
		"stream_options":                     shape.Open(shape.Fields{"include_usage": boolean}),
		"response_format": shape.Union("type", shape.Fields{
			"text json_object": object,
			"json_schema":      shape.Open(shape.Fields{"json_schema": shape.Open(shape.Fields{"name": name, "schema": object}, "name")}, "json_schema"),
		}),
	}
}

var openAIChatShape = sync.OnceValue(func() *shape.Shape {
	s := shape.Closed(chatFields(openAI), "messages")
	s.Define(shape.Fields{
		"stop":              shape.List(text).AtMost(4).Or(shape.String),
		"logprobs store":    boolean,
		"seed top_logprobs": integer,
		"metadata":          shape.Map(text),
		"reasoning_effort service_tier verbosity user safety_identifier prompt_cache_key prompt_cache_retention":            text,
		"audio function_call functions logit_bias modalities moderation prediction prompt_cache_options web_search_options": anything,
	})
	return s
})

func (chatDialect) read(q *request) (*conversation, *refusal) {
	check := checkOpenAIChat
	if q.provider != openAI {
		check = checkGoogleChat
	}
	q.model = q.body.Get("model").Str
	c := readChat(q.body)
	if refused := check(q, c); refused != nil {
		return nil, refused
	}
	if q.body.Get("functions").Set() {
		return nil, unmodelled("the deprecated parameter functions; use tools")
	}
	return c, nil
}

func readChat(body *shape.Value) *conversation {
	c := &conversation{
		stream:    body.Get("stream").True(),
		maxTokens: cmp.Or(body.Get("max_completion_tokens").Int(), body.Get("max_tokens").Int()),
		stops:     body.Get("stop").Strings(),
		toolBytes: len(body.Get("tools").Raw),
		choice:    readOpenAIChoice(body),
	}
	for _, tool := range body.Get("tools").Members() {
		c.tools = append(c.tools, openAIToolName(tool))
	}
	for _, message := range body.Get("messages").Members() {
		c.addContent(openAIRole(message.Get("role").Str), message.Get("content"))
		for _, call := range message.Get("tool_calls").Members() {
			c.addCall(call.Get("id").Str, openAIToolName(call), call.Get("function", "arguments").Str)
		}
	}
	return c
}

func openAIRole(role string) partKind {
	switch role {
	case "system", "developer":
		return systemPart
	case "assistant":
		return assistantPart
	case "tool", "function":
		return resultPart
	}
	return userPart
}

// openAIToolName reads a tool, a call or a choice. Chat nests the name under the type; Responses does not.
func openAIToolName(v *shape.Value) string {
	return cmp.Or(v.Get(v.Get("type").Str, "name").Str, v.Get("name").Str)
}

func readOpenAIChoice(body *shape.Value) toolChoice {
	asked := body.Get("tool_choice")
	choice := toolChoice{none: asked.Str == "none", required: asked.Str == "required", single: body.Get("parallel_tool_calls").Raw == "false"}
	if name := openAIToolName(asked); name != "" {
		choice.required, choice.only = true, []string{name}
	}
	if asked.Get("type").Str == "allowed_tools" {
		if nested := asked.Get("allowed_tools"); nested.Set() {
			asked = nested
		}
		choice.required = asked.Get("mode").Str == "required"
		for _, tool := range asked.Get("tools").Members() {
			choice.only = append(choice.only, openAIToolName(tool))
		}
	}
	return choice
}

// unofferedChoice returns a tool that the tool choice names and the request does not offer.
func (c *conversation) unofferedChoice() (string, bool) {
	for _, name := range c.choice.only {
		if name != "" && !slices.Contains(c.tools, name) {
			return name, true
		}
	}
	return "", false
}

func checkOpenAIChat(q *request, c *conversation) *refusal {
	if q.model == "" {
		return invalid(ruleMissingField, "you must provide a model parameter")
	}
	if refused := checkOpenAI(openAIChatShape(), q.body); refused != nil {
		return refused
	}
	for _, tool := range q.body.Get("tools").Members() {
		if refused := checkFunctionSchema(tool.Get("function")); refused != nil {
			return refused
		}
	}
	return cmp.Or(
		checkChatMessages(q.body.Get("messages").Members()),
		checkChatParameters(q.body, c),
		checkChatModel(q.model, q.body),
		checkFormatSchema(q.body.Get("response_format", "json_schema")),
	)
}

func checkChatMessages(messages []*shape.Value) *refusal {
	// calls holds the ids of the latest assistant message, and answers where each was answered.
	var calls []string
	var answers map[string]int
	for i, message := range messages {
		made, role := message.Get("tool_calls"), message.Get("role").Str
		switch {
		case made.Kind == shape.Array && len(made.Members()) == 0:
			return invalid(ruleBadValue, "Invalid '%s': empty array. Expected an array with minimum length 1, but got an empty array instead.",
				openAIPath(made)).at(openAIPath(made), "empty_array")
		case !message.Get("content").Set() && !made.Set() && role != "function" &&
			!message.Get("function_call").Set() && !message.Get("refusal").Set() && !message.Get("audio").Set():
			return invalid(ruleEmptyContent, "Invalid value for 'content': expected a string, got null.").at(chatParam(i, "content"), "")
		case role != "user" && slices.ContainsFunc(message.Get("content").Members(), isChatImage):
			return invalid(ruleBadValue, "Invalid '%s'. Image URLs are only allowed for messages with role 'user', "+
				"but this message with role '%s' contains an image URL.", openAIPath(message), role).at(openAIPath(message), "invalid_value")
		case role == "tool":
			if refused := answerChatCall(answers, message.Get("tool_call_id").Str, i); refused != nil {
				return refused
			}
			continue
		}
		if refused := checkChatAnswered(calls, answers, i); refused != nil {
			return refused
		}
		calls, answers = nil, nil
		for _, call := range made.Members() {
			if answers == nil {
				answers = map[string]int{}
			}
			calls = append(calls, call.Get("id").Str)
			answers[call.Get("id").Str] = 0
		}
	}
	return checkChatAnswered(calls, answers, len(messages))
}

func isChatImage(block *shape.Value) bool { return block.Get("type").Str == "image_url" }

func chatParam(message int, field string) string {
	return fmt.Sprintf("messages.[%d].%s", message, field)
}

func answerChatCall(answers map[string]int, id string, at int) *refusal {
	switch earlier, called := answers[id]; {
	case answers == nil:
		return invalid(ruleOrphanResult, "Invalid parameter: messages with role 'tool' must be a response to a preceeding message with 'tool_calls'.").
			at(chatParam(at, "role"), "")
	case !called:
		return invalid(ruleOrphanResult, "Invalid parameter: 'tool_call_id' of '%s' not found in 'tool_calls' of previous message.", id).
			at(chatParam(at, "tool_call_id"), "")
	case earlier > 0:
		return invalid(ruleDuplicate, "Invalid parameter: Duplicate value for 'tool_call_id' of '%s', in messages[%d] and messages[%d].", id, earlier, at).
			at(chatParam(at, "tool_call_id"), "")
	}
	answers[id] = at
	return nil
}

func checkChatAnswered(calls []string, answers map[string]int, at int) *refusal {
	open := slices.DeleteFunc(calls, func(id string) bool { return answers[id] > 0 })
	if len(open) == 0 {
		return nil
	}
	return invalid(ruleUnansweredCall, "An assistant message with 'tool_calls' must be followed by tool messages responding to each 'tool_call_id'. "+
		"The following tool_call_ids did not have response messages: %s", strings.Join(open, ", ")).at(chatParam(at, "role"), "")
}

func checkChatParameters(body *shape.Value, c *conversation) *refusal {
	for _, param := range []string{"tool_choice", "parallel_tool_calls"} {
		if body.Get(param).Set() && len(c.tools) == 0 {
			return invalid(ruleToolChoice, "Invalid value for '%s': '%s' is only allowed when 'tools' are specified.", param, param).at(param, "")
		}
	}
	switch name, unoffered := c.unofferedChoice(); {
	case unoffered:
		return invalid(ruleToolChoice, "Invalid value for 'tool_choice': no function named '%s' was specified in the 'tools' parameter.", name).at("tool_choice", "")
	case body.Get("tool_choice", "type").Str == "function" && !body.Get("tool_choice", "function").Set():
		return invalid(ruleMissingField, "Missing required parameter: 'tool_choice.function'.").at("tool_choice.function", "missing_required_parameter")
	case body.Get("stream_options").Set() && !c.stream:
		return invalid(ruleConflict, "The 'stream_options' parameter is only allowed when 'stream' is enabled.").at("stream_options", "")
	case body.Get("max_tokens").Set() && body.Get("max_completion_tokens").Set():
		return invalid(ruleConflict, "Setting 'max_tokens' and 'max_completion_tokens' at the same time is not supported.").
			at("max_tokens", "invalid_parameter_combination")
	case body.Get("response_format", "type").Str == "json_object" && !mentionsJSON(c.parts):
		return invalid(ruleConflict, "'messages' must contain the word 'json' in some form, to use 'response_format' of type 'json_object'.").at("messages", "")
	}
	return nil
}

func checkChatModel(model string, body *shape.Value) *refusal {
	switch temperature := body.Get("temperature"); {
	case body.Get("max_tokens").Set() && isReasoningModel(model):
		return unsupportedParameter("max_tokens", " Use 'max_completion_tokens' instead.")
	case len(body.Get("stop").Strings()) > 0 && strings.HasPrefix(model, "gpt-5") && isReasoningModel(model):
		return unsupportedParameter("stop", "")
	case temperature.Set() && temperature.Float() != 1 && hasFixedSampling(model):
		return invalid(ruleModelParameter, "Unsupported value: 'temperature' does not support %s with this model. Only the default (1) value is supported.",
			temperature.Raw).at("temperature", "unsupported_value")
	}
	return nil
}
