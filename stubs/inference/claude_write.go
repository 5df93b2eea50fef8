package inference

import (
	"encoding/json"
	"strings"

	"github.com/forgerig/forgerig/internal/plainjson"
)

type claudeMessage struct {
	ID      string        `json:"id"`
	Type    string        `json:"type"`
	Role    string        `json:"role"`
	Model   string        `json:"model"`
	Content []claudeBlock `json:"content"`
	claudeStop
	Usage claudeUsage `json:"usage"`
}

type claudeStop struct {
	Reason   *string `json:"stop_reason"`
	Sequence *string `json:"stop_sequence"`
}

// claudeBlock is a content block, or a delta of one.
type claudeBlock struct {
	Type        string          `json:"type"`
	Text        *string         `json:"text,omitempty"`
	Thinking    *string         `json:"thinking,omitempty"`
	Signature   *string         `json:"signature,omitempty"`
	ID          string          `json:"id,omitempty"`
	Name        string          `json:"name,omitempty"`
	Input       json.RawMessage `json:"input,omitempty"`
	PartialJSON *string         `json:"partial_json,omitempty"`

	// args is a call's input as the model wrote it.
	args string
}

type claudeUsage struct {
	Input         int `json:"input_tokens"`
	CacheCreation int `json:"cache_creation_input_tokens"`
	CacheRead     int `json:"cache_read_input_tokens"`
	Output        int `json:"output_tokens"`
}

type claudeEvent struct {
	Type    string         `json:"type"`
	Message *claudeMessage `json:"message,omitempty"`
	Index   *int           `json:"index,omitempty"`
	Block   *claudeBlock   `json:"content_block,omitempty"`
	Delta   any            `json:"delta,omitempty"`
	Usage   *claudeUsage   `json:"usage,omitempty"`
}

var claudeFinishes = [...]string{
	finishStop: "end_turn", finishCalls: "tool_use", finishSequence: "stop_sequence", finishLength: "max_tokens", finishFiltered: "refusal",
}

var noArguments = json.RawMessage("{}")

func newClaudeMessage(q *request, r *reply) *claudeMessage {
	m := &claudeMessage{
		ID: "msg_" + r.id, Type: "message", Role: "assistant", Model: strings.Replace(q.model, "@", "-", 1), Content: []claudeBlock{},
		claudeStop: claudeStop{&claudeFinishes[r.finish], plainjson.OrNull(r.stop)},
		Usage:      claudeUsage{Input: r.input, Output: r.outputTokens()},
	}
	if thinking := q.body.Get("thinking"); r.thought != "" && thinking.Set() && thinking.Get("type").Str != "disabled" {
		shown := r.thought
		if thinking.Get("display").Str == "omitted" {
			shown = ""
		}
		m.Content = append(m.Content, claudeBlock{Type: "thinking", Thinking: &shown, Signature: new(signature(shown))})
	}
	if r.text != "" {
		m.Content = append(m.Content, claudeBlock{Type: "text", Text: &r.text})
	}
	for _, call := range r.calls {
		block := claudeBlock{Type: "tool_use", ID: "toolu_" + call.id, Name: call.tool, Input: json.RawMessage(call.args), args: call.args}
		if call.broken {
			block.Input = noArguments
		}
		m.Content = append(m.Content, block)
	}
	return m
}

func (claudeDialect) whole(q *request, _ *conversation, r *reply) any { return newClaudeMessage(q, r) }

func (claudeDialect) events(q *request, _ *conversation, r *reply) []event {
	var events []event
	add := func(e claudeEvent, closing bool) {
		events = append(events, event{name: e.Type, data: &e, closing: closing})
	}
	whole := newClaudeMessage(q, r)
	start := *whole
	start.Content, start.claudeStop, start.Usage.Output = []claudeBlock{}, claudeStop{}, 1
	add(claudeEvent{Type: "message_start", Message: &start}, false)
	for i, block := range whole.Content {
		empty, deltas := block.split()
		add(claudeEvent{Type: "content_block_start", Index: &i, Block: &empty}, false)
		if i == 0 {
			add(claudeEvent{Type: "ping"}, false)
		}
		for _, delta := range deltas {
			add(claudeEvent{Type: "content_block_delta", Index: &i, Delta: delta}, false)
		}
		add(claudeEvent{Type: "content_block_stop", Index: &i}, i == len(whole.Content)-1)
	}
	add(claudeEvent{Type: "message_delta", Delta: whole.claudeStop, Usage: &whole.Usage}, true)
	add(claudeEvent{Type: "message_stop"}, true)
	return events
}

// split returns a block as a stream starts it, and the deltas that fill it.
func (b claudeBlock) split() (empty claudeBlock, deltas []claudeBlock) {
	switch empty = b; b.Type {
	case "text":
		empty.Text = new("")
		for _, piece := range pieces(*b.Text) {
			deltas = append(deltas, claudeBlock{Type: "text_delta", Text: &piece})
		}
	case "thinking":
		empty.Thinking, empty.Signature = new(""), new("")
		for _, piece := range pieces(*b.Thinking) {
			deltas = append(deltas, claudeBlock{Type: "thinking_delta", Thinking: &piece})
		}
		deltas = append(deltas, claudeBlock{Type: "signature_delta", Signature: b.Signature})
	default:
		// The first delta is empty, and for a call without arguments it is the only one.
		empty.Input, deltas = noArguments, []claudeBlock{{Type: "input_json_delta", PartialJSON: new("")}}
		if b.args == "{}" {
			break
		}
		for _, piece := range pieces(b.args) {
			deltas = append(deltas, claudeBlock{Type: "input_json_delta", PartialJSON: &piece})
		}
	}
	return empty, deltas
}

func (claudeDialect) failure(q *request, _ []event) event {
	return event{name: "error", data: newClaudeError(q.statusFault(statusOverloaded), "")}
}
