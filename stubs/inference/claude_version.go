package inference

import (
	"slices"

	"github.com/forgerig/forgerig/stubs/inference/internal/shape"
)

// The versions of Anthropic's API. Vertex has its own name for the earlier one.
const (
	claudeAPI2023       = "2023-06-01"
	claudeAPI2023Vertex = "vertex-2023-10-16"
	claudeAPI2026       = "2026-10-21"
)

// checkClaudeVersion applies to every endpoint of Anthropic's own. Vertex takes the version in the body.
func (q *request) checkClaudeVersion() *refusal {
	switch version := q.r.Header.Get("Anthropic-Version"); {
	case q.provider != anthropic || version == claudeAPI2023 || version == claudeAPI2026:
		return nil
	case version == "":
		return invalidClaude(ruleMissingField, "anthropic-version: header is required")
	default:
		return invalidClaude(ruleBadValue, "anthropic-version: %q is not a valid version", version)
	}
}

// checkClaudeRemovals refuses, in a request for the version of 2026, what that version took away.
func (q *request) checkClaudeRemovals() *refusal {
	version := q.r.Header.Get("Anthropic-Version")
	if q.provider == vertex {
		version = q.body.Get("anthropic_version").Str
	}
	if version != claudeAPI2026 {
		return nil
	}
	for _, param := range []string{"temperature", "top_p", "top_k"} {
		if q.body.Get(param).Set() {
			return invalidClaude(ruleUnknownField, "%s: Extra inputs are not permitted", param).because("the API version %s has no %s", version, param)
		}
	}
	for i, message := range q.body.Get("messages").Members() {
		for j, block := range message.Get("content").Members() {
			switch role, kind := message.Get("role").Str, block.Get("type").Str; {
			case role == "assistant" && kind == "document":
				return invalidClaude(ruleBadValue, "messages.%d.content.%d: `document` blocks are not permitted in `assistant` messages", i, j)
			case role == "user" && (cites(block) || kind == "search_result" && slices.ContainsFunc(block.Get("content").Members(), cites)):
				return invalidClaude(ruleBadValue, "messages.%d.content.%d: `citations` are not permitted in `user` messages", i, j)
			}
		}
	}
	return nil
}

func cites(block *shape.Value) bool {
	return block.Get("type").Str == "text" && len(block.Get("citations").Members()) > 0
}
