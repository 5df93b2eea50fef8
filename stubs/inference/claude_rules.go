package inference

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/forgerig/forgerig/stubs/inference/internal/shape"
)

var claudeModelName = regexp.MustCompile(`^claude-(?:[a-z]+-)?(\d)(?:-(\d))?(?:$|[-@])`)

// claudeVersion returns 45 for a model of Claude 4.5, and 0 for a name that does not say.
// The rules that depend on a version leave such a model alone.
func claudeVersion(model string) int {
	digits := claudeModelName.FindStringSubmatch(model)
	if digits == nil {
		return 0
	}
	return int(digits[1][0]-'0')*10 + int((digits[2] + "0")[0]-'0')
}

// checkClaudeText refuses blank text in a system prompt or a message.
func checkClaudeText(where string, content *shape.Value) *refusal {
	var texts []string
	if content.Str != "" {
		texts = append(texts, content.Str)
	}
	for _, block := range content.Members() {
		if block.Get("type").Str == "text" {
			texts = append(texts, block.Get("text").Str)
		}
	}
	for _, text := range texts {
		if text == "" {
			return invalidClaude(ruleEmptyContent, "%s: text content blocks must be non-empty", where)
		}
		if strings.TrimSpace(text) == "" {
			return invalidClaude(ruleEmptyContent, "%s: text content blocks must contain non-whitespace text", where)
		}
	}
	return nil
}

func checkClaudeMessages(messages []*shape.Value, version int) *refusal {
	if len(messages) == 0 {
		return invalidClaude(ruleMissingField, "messages: at least one message is required")
	}
	for i, message := range messages {
		content := message.Get("content")
		switch role := message.Get("role").Str; {
		case role == "system":
			if refused := checkClaudeSystemMessage(messages, i, version); refused != nil {
				return refused
			}
		case role != "user" && role != "assistant":
			return invalidClaude(ruleBadValue, `messages: Unexpected role %.100q. Allowed roles are "user", "assistant" or "system"`, role)
		case role == "user" && content.Str == "" && len(content.Members()) == 0:
			return invalidClaude(ruleEmptyContent, "messages.%d: user messages must have non-empty content", i)
		}
		if refused := checkClaudeText("messages", content); refused != nil {
			return refused
		}
		for j, block := range content.Members() {
			if refused := checkClaudeBlock(block, message.Get("role").Str, i, j); refused != nil {
				return refused
			}
		}
	}
	return checkPrefill(messages[len(messages)-1], version)
}

func checkClaudeSystemMessage(messages []*shape.Value, i, version int) *refusal {
	const rule = "system-message"
	switch {
	case messages[i].Get("output_config").Set():
		return nil // a directive, which may stand anywhere
	case i == 0:
		return invalidClaude(rule, "messages.0: use the top-level 'system' parameter for the initial system prompt")
	case messages[i-1].Get("role").Str == "assistant":
		return invalidClaude(rule, "messages.%d: role 'system' must follow a 'user' message or an 'assistant' message ending in a server tool result", i)
	case i+1 < len(messages) && messages[i+1].Get("role").Str == "user":
		return invalidClaude(rule, "messages.%d: role 'system' must precede an 'assistant' message or end the array", i)
	case version > 0 && version <= 47:
		return invalidClaude(rule, "role 'system' is not supported on this model")
	}
	return nil
}

func checkClaudeBlock(block *shape.Value, role string, i, j int) *refusal {
	switch kind := block.Get("type").Str; {
	case kind == "tool_use" && role != "assistant":
		return invalidClaude(ruleBadValue, "messages.%d: `tool_use` blocks can only be in `assistant` messages", i)
	case kind == "tool_result" && role != "user":
		return invalidClaude(ruleBadValue, "messages.%d: `tool_result` blocks can only be in `user` messages", i)
	case kind == "image" && role == "assistant":
		return invalidClaude(ruleBadValue, "messages.%d.content: 'image' blocks are not permitted within assistant turns.", i)
	case kind == "thinking" && block.Get("signature").Str != signature(block.Get("thinking").Str):
		return invalidClaude(ruleThoughtSignature, "messages.%d.content.%d: Invalid `signature` in `thinking` block", i, j).
			because("send a thinking block back exactly as it came")
	case block.Get("is_error").True() && block.Get("content").Str == "" && len(block.Get("content").Members()) == 0 && kind == "tool_result":
		return invalidClaude(ruleEmptyContent, "messages.%d.content.%d.tool_result: content cannot be empty if `is_error` is true", i, j)
	}
	return nil
}

// checkPrefill checks a last message that starts the model's answer for it.
func checkPrefill(last *shape.Value, version int) *refusal {
	text := last.Get("content").Str
	for _, block := range last.Get("content").Members() {
		text = block.Get("text").Str
	}
	switch {
	case last.Get("role").Str != "assistant" || text == "":
		return nil
	case version >= 46:
		return invalidClaude("prefill", "This model does not support assistant message prefill. The conversation must end with a user message.")
	case strings.TrimRightFunc(text, unicode.IsSpace) != text:
		return invalidClaude("prefill", "messages: final assistant content cannot end with trailing whitespace")
	}
	return nil
}

// claudePairing follows calls and their results through a conversation.
type claudePairing struct {
	// latest holds the calls of the assistant's latest turn, made in the message at index from.
	latest []string
	from   int
	// answered has every call so far, and says whether it has its result.
	answered map[string]bool
	open     map[string]bool
}

// checkClaudePairs wants each call's result at the start of the next turn. Messages of one role in a row are one turn.
func checkClaudePairs(messages []*shape.Value) *refusal {
	p := claudePairing{answered: map[string]bool{}, open: map[string]bool{}}
	wasAssistant := false
	for i, message := range messages {
		isAssistant := message.Get("role").Str == "assistant"
		if isAssistant && !wasAssistant || !isAssistant && message.Get("content").Kind == shape.String {
			if refused := p.closeTurn(); refused != nil {
				return refused
			}
		}
		wasAssistant = isAssistant
		for j, block := range message.Get("content").Members() {
			if refused := p.follow(block, isAssistant, i, j); refused != nil {
				return refused
			}
		}
	}
	return p.closeTurn()
}

func (p *claudePairing) follow(block *shape.Value, isAssistant bool, i, j int) *refusal {
	switch block.Get("type").Str {
	case "tool_use":
		id := block.Get("id").Str
		if _, seen := p.answered[id]; seen {
			return invalidClaude(ruleDuplicate, "messages.%d.content.%d: `tool_use` ids must be unique", i, j)
		}
		p.latest, p.from, p.answered[id], p.open[id] = append(p.latest, id), i, false, true
	case "tool_result":
		id := block.Get("tool_use_id").Str
		if !p.open[id] {
			return invalidClaude(ruleOrphanResult, "messages.%d.content.%d: unexpected `tool_use_id` found in `tool_result` blocks: %s. "+
				"Each `tool_result` block must have a corresponding `tool_use` block in the previous message.", i, j, id)
		}
		if p.answered[id] {
			return invalidClaude(ruleDuplicate, "messages.%d.content.%d: each tool_use must have a single result. "+
				"Found multiple `tool_result` blocks with id: %s", i, j, id)
		}
		p.answered[id] = true
	default:
		if !isAssistant {
			return p.closeTurn()
		}
	}
	return nil
}

func (p *claudePairing) closeTurn() *refusal {
	for _, id := range p.latest {
		delete(p.open, id)
	}
	missing := slices.DeleteFunc(p.latest, func(id string) bool { return p.answered[id] })
	if p.latest = nil; len(missing) == 0 {
		return nil
	}
	return invalidClaude(ruleUnansweredCall, "messages.%d: `tool_use` ids were found without `tool_result` blocks immediately after: %s. "+
		"Each `tool_use` block must have a corresponding `tool_result` block in the next message.", p.from, strings.Join(missing, ", "))
}

func checkClaudeTools(body *shape.Value, c *conversation) *refusal {
	for i, tool := range body.Get("tools").Members() {
		schema := tool.Get("input_schema")
		if hasTopLevelUnion(schema) {
			return invalidClaude(ruleToolSchema, "tools.%d.custom.input_schema: input_schema does not support oneOf, allOf, or anyOf at the top level", i)
		}
		if schema.Set() && !wellFormed(schema) {
			return invalidClaude(ruleToolSchema, "tools.%d.custom.input_schema: JSON schema is invalid. It must match JSON Schema draft 2020-12 "+
				"(https://json-schema.org/draft/2020-12).", i)
		}
	}
	if _, found := firstDuplicate(c.tools); found {
		return invalidClaude(ruleDuplicate, "tools: Tool names must be unique.")
	}
	if name, unoffered := c.unofferedChoice(); unoffered {
		return invalidClaude(ruleToolChoice, "Tool '%s' not found in provided tools", name)
	}
	if c.choice.required && len(body.Get("tools").Members()) == 0 {
		return invalidClaude(ruleToolChoice, "tool_choice.any may only be specified while providing tools")
	}
	return nil
}

func wellFormed(schema *shape.Value) bool {
	for _, inner := range subschemas(schema) {
		if !wellFormed(inner) {
			return false
		}
	}
	return malformedSchema(schema) == ""
}

func checkClaudeSampling(body *shape.Value, version int) *refusal {
	temperature := body.Get("temperature")
	for _, param := range []string{"temperature", "top_p", "top_k"} {
		v := body.Get(param)
		if neutral := v == temperature && v.Float() == 1 || v.Float() == -1; version >= 47 && v.Set() && !neutral {
			return invalidClaude(ruleModelParameter, "`%s` is deprecated for this model.", param)
		}
	}
	if version >= 41 && temperature.Set() && body.Get("top_p").Set() {
		return invalidClaude(ruleConflict, "`temperature` and `top_p` cannot both be specified for this model. Please use only one.")
	}
	if slices.ContainsFunc(body.Get("stop_sequences").Strings(), func(stop string) bool { return strings.TrimSpace(stop) == "" }) {
		return invalidClaude(ruleBadValue, "stop_sequences: each stop sequence must contain non-whitespace")
	}
	return nil
}

func checkClaudeThinking(body *shape.Value, c *conversation, betas string) *refusal {
	switch temperature := body.Get("temperature"); {
	case body.Get("thinking", "type").Str != "enabled":
		return nil
	case body.Get("max_tokens").Set() && c.maxTokens <= body.Get("thinking", "budget_tokens").Int() && !strings.Contains(betas, "interleaved-thinking"):
		return invalidClaude(ruleConflict, "`max_tokens` must be greater than `thinking.budget_tokens`.")
	case temperature.Set() && temperature.Float() != 1:
		return invalidClaude(ruleConflict, "`temperature` may only be set to 1 when thinking is enabled.")
	case c.choice.required:
		return invalidClaude(ruleConflict, "Thinking may not be enabled when tool_choice forces tool use.")
	}
	return nil
}

func checkClaudeCaching(body *shape.Value) *refusal {
	blocks := slices.Concat(body.Get("tools").Members(), body.Get("system").Members())
	for _, message := range body.Get("messages").Members() {
		blocks = append(blocks, message.Get("content").Members()...)
	}
	if marked := slices.DeleteFunc(blocks, func(block *shape.Value) bool { return !block.Get("cache_control").Set() }); len(marked) > 4 {
		return invalidClaude("cache-breakpoints", "A maximum of 4 blocks with cache_control may be provided. Found %d.", len(marked))
	}
	return nil
}
