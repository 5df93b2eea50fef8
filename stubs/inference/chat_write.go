package inference

import "net/http"

type chatCompletion struct {
	ID      string       `json:"id"`
	Object  string       `json:"object"`
	Created int64        `json:"created"`
	Model   string       `json:"model"`
	Choices []chatChoice `json:"choices"`
	Usage   *chatUsage   `json:"usage,omitempty"`
}

type chatChoice struct {
	Index        int          `json:"index"`
	Message      *chatMessage `json:"message,omitempty"`
	Delta        *chatDelta   `json:"delta,omitempty"`
	Logprobs     *struct{}    `json:"logprobs"`
	FinishReason *string      `json:"finish_reason"`
}

type chatMessage struct {
	Role      string     `json:"role"`
	Content   *string    `json:"content"`
	ToolCalls []chatCall `json:"tool_calls,omitempty"`
	Refusal   *string    `json:"refusal"`
}

type chatDelta struct {
	Role      string     `json:"role,omitempty"`
	Content   *string    `json:"content,omitempty"`
	ToolCalls []chatCall `json:"tool_calls,omitempty"`
}

type chatCall struct {
	Index    *int   `json:"index,omitempty"`
	ID       string `json:"id,omitempty"`
	Type     string `json:"type,omitempty"`
	Function struct {
		Name      string `json:"name,omitempty"`
		Arguments string `json:"arguments"`
	} `json:"function"`
	Extra struct {
		Google struct {
			ThoughtSignature string `json:"thought_signature"`
		} `json:"google"`
	} `json:"extra_content,omitzero"`
}

type chatUsage struct {
	PromptTokens      int             `json:"prompt_tokens"`
	CompletionTokens  int             `json:"completion_tokens"`
	TotalTokens       int             `json:"total_tokens"`
	PromptDetails     cachedTokens    `json:"prompt_tokens_details"`
	CompletionDetails reasoningTokens `json:"completion_tokens_details"`
}

type cachedTokens struct {
	Cached int `json:"cached_tokens"`
}

type reasoningTokens struct {
	Reasoning int `json:"reasoning_tokens"`
}

var chatFinishes = [...]string{
	finishStop: "stop", finishCalls: "tool_calls", finishSequence: "stop", finishLength: "length", finishFiltered: "content_filter",
}

func newChatCompletion(q *request, r *reply, object string) chatCompletion {
	return chatCompletion{ID: "chatcmpl-" + r.id, Object: object, Created: q.now().Unix(), Model: q.body.Get("model").Str}
}

func newChatUsage(r *reply) *chatUsage {
	return &chatUsage{
		PromptTokens: r.input, CompletionTokens: r.outputTokens(), TotalTokens: r.input + r.outputTokens(),
		CompletionDetails: reasoningTokens{r.thoughtTokens()},
	}
}

func chatCalls(q *request, r *reply) []chatCall {
	calls := make([]chatCall, len(r.calls))
	for i, call := range r.calls {
		calls[i].ID, calls[i].Type = "call_"+call.id, "function"
		calls[i].Function.Name, calls[i].Function.Arguments = call.tool, call.args
		if i == 0 && q.provider != openAI && needsSignature(q.model) {
			calls[i].Extra.Google.ThoughtSignature = signature(call.tool)
		}
	}
	return calls
}

func (chatDialect) whole(q *request, _ *conversation, r *reply) any {
	message := &chatMessage{Role: "assistant", ToolCalls: chatCalls(q, r)}
	if r.text != "" || len(r.calls) == 0 {
		message.Content = &r.text
	}
	body := newChatCompletion(q, r, "chat.completion")
	body.Usage = newChatUsage(r)
	for i := range max(q.body.Get("n").Int(), 1) {
		body.Choices = append(body.Choices, chatChoice{Index: i, Message: message, FinishReason: &chatFinishes[r.finish]})
	}
	return &body
}

func (chatDialect) events(q *request, _ *conversation, r *reply) []event {
	chunk, choices := newChatCompletion(q, r, "chat.completion.chunk"), max(q.body.Get("n").Int(), 1)
	events := make([]event, 0, 8)
	add := func(delta chatDelta, finish *string) {
		for i := range choices {
			next := chunk
			next.Choices = []chatChoice{{Index: i, Delta: &delta, FinishReason: finish}}
			events = append(events, event{data: &next, closing: finish != nil})
		}
	}
	add(chatDelta{Role: "assistant", Content: new("")}, nil)
	for _, piece := range pieces(r.text) {
		add(chatDelta{Content: &piece}, nil)
	}
	for i, call := range chatCalls(q, r) {
		call.Index, call.Function.Arguments = &i, ""
		add(chatDelta{ToolCalls: []chatCall{call}}, nil)
		for _, piece := range pieces(r.calls[i].args) {
			more := chatCall{Index: &i}
			more.Function.Arguments = piece
			add(chatDelta{ToolCalls: []chatCall{more}}, nil)
		}
	}
	add(chatDelta{}, &chatFinishes[r.finish])
	if q.body.Get("stream_options", "include_usage").True() {
		chunk.Choices, chunk.Usage = []chatChoice{}, newChatUsage(r)
		events = append(events, event{data: &chunk})
	}
	return append(events, event{data: literal("[DONE]")})
}

func (chatDialect) failure(q *request, _ []event) event {
	refused := q.statusFault(http.StatusInternalServerError)
	if q.provider == openAI {
		return event{data: newOpenAIError(refused)}
	}
	return event{data: newGoogleError(refused)}
}
