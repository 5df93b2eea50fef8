package agent

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"

	"github.com/forgerig/forgerig/internal/agent/events"
)

// chat is a conversation in OpenAI's chat completions.
type chat struct {
	model   Model
	request chatRequest
}

type chatRequest struct {
	Model    string        `json:"model"`
	Messages []chatMessage `json:"messages"`
	Tools    []chatTool    `json:"tools,omitempty"`
}

type chatMessage struct {
	Role       string     `json:"role"`
	Content    string     `json:"content,omitempty"`
	ToolCalls  []chatCall `json:"tool_calls,omitempty"`
	ToolCallID string     `json:"tool_call_id,omitempty"`
}

type chatCall struct {
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
	// ExtraContent carries Gemini's thought signature, which it wants back.
	ExtraContent json.RawMessage `json:"extra_content,omitempty"`
}

type chatTool struct {
	Type     string       `json:"type"`
	Function chatFunction `json:"function"`
}

type chatFunction struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Parameters  json.RawMessage `json:"parameters"`
}

type chatResponse struct {
	Choices []struct {
		Message      chatMessage `json:"message"`
		FinishReason string      `json:"finish_reason"`
	} `json:"choices"`
	Usage struct {
		Prompt     int `json:"prompt_tokens"`
		Completion int `json:"completion_tokens"`
		Total      int `json:"total_tokens"`
	} `json:"usage"`
}

func newChat(model Model, system, prompt string, tools []Tool) *chat {
	request := chatRequest{Model: model.Name}
	if system != "" {
		request.Messages = append(request.Messages, chatMessage{Role: "system", Content: system})
	}
	request.Messages = append(request.Messages, chatMessage{Role: "user", Content: prompt})
	for _, tool := range tools {
		request.Tools = append(request.Tools, chatTool{"function", chatFunction{tool.Name, tool.Description, tool.Schema}})
	}
	return &chat{model, request}
}

func (c *chat) ask(ctx context.Context) (reply, error) {
	header := http.Header{}
	if c.model.Key != "" {
		header.Set("Authorization", "Bearer "+c.model.Key)
	}
	var response chatResponse
	if err := c.model.post(ctx, "/chat/completions", header, c.request, &response); err != nil {
		return reply{}, err
	}
	if len(response.Choices) == 0 {
		return reply{}, errors.New("the model's reply has no choices")
	}
	choice, usage := response.Choices[0], response.Usage
	choice.Message.Role = "assistant"
	c.request.Messages = append(c.request.Messages, choice.Message)
	r := reply{
		text:   choice.Message.Content,
		reason: chatReason(choice.FinishReason),
		tokens: events.Tokens{Total: usage.Total, Input: usage.Prompt, Output: usage.Completion},
	}
	for _, made := range choice.Message.ToolCalls {
		r.calls = append(r.calls, call{made.ID, made.Function.Name, made.Function.Arguments})
	}
	return r, nil
}

func (c *chat) answer(outcomes []outcome) {
	for _, o := range outcomes {
		c.request.Messages = append(c.request.Messages, chatMessage{Role: "tool", ToolCallID: o.callID, Content: o.text})
	}
}

func chatReason(finish string) string {
	switch finish {
	case "stop":
		return events.ReasonStop
	case "tool_calls":
		return events.ReasonToolCalls
	case "length":
		return events.ReasonLength
	case "content_filter":
		return events.ReasonFiltered
	}
	return events.ReasonUnknown
}
