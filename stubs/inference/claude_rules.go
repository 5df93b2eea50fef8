package inference

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/forgerig/forgerig/stubs/inference/internal/shape"
)

var claudeModelName = regexp.MustCompile(`^claude-(?:[a-z]+-)?(\d)(?:-(\d))?(?:$|[-@])`)

// checkClaudeText refuses an empty text block, and a system prompt or message with nothing but white space.
func checkClaudeText(where string, content *shape.Value) *refusal {
	blank := (content.Str != "" || len(content.Members()) > 0) && strings.TrimSpace(content.Str) == ""
	for _, block := range content.Members() {
		isText, text := block.Get("type").Str == "text", block.Get("text").Str
		if isText && text == "" {
			return invalidClaude(ruleEmptyContent, "%s: text content blocks must be non-empty", where)
		}
		blank = blank && isText && strings.TrimSpace(text) == ""
	}
	if blank {
		return invalidClaude(ruleEmptyContent, "%s: text content blocks must contain non-whitespace text", where)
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
		case !content.Set():
			return invalidClaude(ruleMissingField, "messages.%d.content: Field required", i)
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
	case kind == "tool_result" && block.Get("status").Str == "running":
		return unmodelled("Claude's asynchronous tools")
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
		return invalidClaude(rulePrefill, "This model does not support assistant message prefill. The conversation must end with a user message.")
	case strings.TrimRightFunc(text, unicode.IsSpace) != text:
		return invalidClaude(rulePrefill, "messages: final assistant content cannot end with trailing whitespace")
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
