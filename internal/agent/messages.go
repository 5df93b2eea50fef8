package agent

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"

	"github.com/forgerig/forgerig/internal/agent/events"
)

// messagesMaxTokens bounds a reply. The API has no default.
const messagesMaxTokens = 8192

// messages is a conversation in Anthropic's messages.
type messages struct {
	model   Model
	request messagesRequest
}

type messagesRequest struct {
	Model     string         `json:"model"`
	MaxTokens int            `json:"max_tokens"`
	System    string         `json:"system,omitempty"`
	Messages  []message      `json:"messages"`
	Tools     []messagesTool `json:"tools,omitempty"`
}

type message struct {
	Role    string  `json:"role"`
	Content []block `json:"content"`
}

type block struct {
	Type string `json:"type"`
	Text string `json:"text,omitempty"`

	ID    string          `json:"id,omitempty"`
	Name  string          `json:"name,omitempty"`
	Input json.RawMessage `json:"input,omitempty"`

	ToolUseID string `json:"tool_use_id,omitempty"`
	Content   string `json:"content,omitempty"`
	IsError   bool   `json:"is_error,omitempty"`

	// Thinking goes back as it came.
	Thinking  *string `json:"thinking,omitempty"`
	Signature string  `json:"signature,omitempty"`
	Data      string  `json:"data,omitempty"`
}

type messagesTool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	InputSchema json.RawMessage `json:"input_schema"`
}

type messagesResponse struct {
	Content    []block `json:"content"`
	StopReason string  `json:"stop_reason"`
	Usage      struct {
		Input  int `json:"input_tokens"`
		Output int `json:"output_tokens"`
	} `json:"usage"`
}

func newMessages(model Model, system, prompt string, tools []Tool) *messages {
	request := messagesRequest{
		Model: model.Name, MaxTokens: messagesMaxTokens, System: system,
		Messages: []message{{"user", []block{{Type: "text", Text: prompt}}}},
	}
	for _, tool := range tools {
		request.Tools = append(request.Tools, messagesTool{tool.Name, tool.Description, tool.Schema})
	}
	return &messages{model, request}
}

func (m *messages) ask(ctx context.Context) (reply, error) {
	header := http.Header{"Anthropic-Version": {"2023-06-01"}}
	if m.model.Key != "" {
		header.Set("X-Api-Key", m.model.Key)
	}
	var response messagesResponse
	if err := m.model.post(ctx, "/messages", header, m.request, &response); err != nil {
		return reply{}, err
	}
	// The API may send an empty text block, but refuses to be sent one.
	content := slices.DeleteFunc(response.Content, func(b block) bool { return b.Type == "text" && b.Text == "" })
	m.request.Messages = append(m.request.Messages, message{"assistant", content})
	usage := response.Usage
	r := reply{
		reason: messagesReason(response.StopReason),
		tokens: events.Tokens{Total: usage.Input + usage.Output, Input: usage.Input, Output: usage.Output},
	}
	for _, b := range content {
		r.text += b.Text
		if b.Type == "tool_use" {
			r.calls = append(r.calls, call{b.ID, b.Name, string(b.Input)})
		}
	}
	return r, nil
}

func (m *messages) answer(outcomes []outcome) {
	results := message{Role: "user"}
	for _, o := range outcomes {
		results.Content = append(results.Content, block{Type: "tool_result", ToolUseID: o.callID, Content: o.text, IsError: o.failed})
	}
	m.request.Messages = append(m.request.Messages, results)
}

func messagesReason(stop string) string {
	switch stop {
	case "end_turn", "stop_sequence":
		return events.ReasonStop
	case "tool_use":
		return events.ReasonToolCalls
	case "max_tokens", "model_context_window_exceeded":
		return events.ReasonLength
	case "refusal":
		return events.ReasonFiltered
	}
	return events.ReasonUnknown
}
