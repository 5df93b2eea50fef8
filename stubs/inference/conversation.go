package inference

import (
	"slices"
	"strings"
)

// A dialect is one API's way of writing conversations and replies.
type dialect interface {
	// read checks the request's body as the real API does. It sets the request's model if the body names it.
	read(q *request) (*conversation, *refusal)
	// whole returns the body of an answer that is not streamed.
	whole(q *request, c *conversation, r *reply) any
	events(q *request, c *conversation, r *reply) []event
	// failure returns the event that breaks off a stream after those that were sent.
	failure(q *request, sent []event) event
}

// conversation is what a request says, in any dialect.
type conversation struct {
	parts []part
	// tools are the names of the tools on offer, and toolBytes the size of their definitions.
	tools     []string
	toolBytes int
	choice    toolChoice
	// maxTokens is zero for no limit, and negative for a limit of zero.
	maxTokens int
	stops     []string
	stream    bool
}

type partKind string

const (
	systemPart    partKind = "system"
	userPart      partKind = "user"
	assistantPart partKind = "assistant"
	callPart      partKind = "call"
	resultPart    partKind = "result"
)

// part is one text, tool call or tool result.
type part struct {
	kind partKind
	text string
	// id pairs a call with its result, where a later request needs it.
	id string
}

// toolChoice is what a request demands of the reply's calls.
type toolChoice struct {
	none     bool
	required bool
	single   bool
	// only, unless it is empty, holds the tools that may be called.
	only []string
}

func (c *conversation) add(kind partKind, text string) {
	c.parts = append(c.parts, part{kind: kind, text: text})
}

func (c *conversation) addCall(id, tool, args string) {
	c.parts = append(c.parts, part{kind: callPart, text: tool + " " + args, id: id})
}

func (c *conversation) prompt() []part {
	return slices.DeleteFunc(slices.Clone(c.parts), func(p part) bool { return p.kind != systemPart && p.kind != userPart })
}

// latestResults returns the tool results that came after the model last spoke.
func (c *conversation) latestResults() []part {
	var results []part
	for _, p := range slices.Backward(c.parts) {
		if p.kind == assistantPart || p.kind == callPart {
			break
		}
		if p.kind == resultPart {
			results = append(results, p)
		}
	}
	return results
}

func holds(parts []part, text string) bool {
	return slices.ContainsFunc(parts, func(p part) bool { return strings.Contains(p.text, text) })
}

// asksForTitle recognises the extra request with which OpenCode names a session.
func (c *conversation) asksForTitle() bool {
	return len(c.tools) == 0 && len(c.parts) > 0 && c.parts[0].kind == systemPart &&
		strings.HasPrefix(c.parts[0].text, "You are a title generator")
}

// bytesPerToken stands in for a tokenizer, so that usage is the same in every run.
const bytesPerToken = 4

func tokensIn(bytes int) int { return (bytes + bytesPerToken - 1) / bytesPerToken }

func (c *conversation) tokens() int {
	total := tokensIn(c.toolBytes)
	for _, p := range c.parts {
		total += tokensIn(len(p.text))
	}
	return total
}
