package inference

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
)

type responseBody struct {
	ID         string         `json:"id"`
	Object     string         `json:"object"`
	CreatedAt  int64          `json:"created_at"`
	Status     string         `json:"status"`
	Error      *responseError `json:"error"`
	Incomplete *incomplete    `json:"incomplete_details"`
	Model      string         `json:"model"`
	Output     []outputItem   `json:"output"`
	Usage      *responseUsage `json:"usage"`

	// The rest repeats the request.
	Instructions       json.RawMessage `json:"instructions"`
	MaxOutputTokens    json.RawMessage `json:"max_output_tokens"`
	Metadata           json.RawMessage `json:"metadata"`
	ParallelToolCalls  json.RawMessage `json:"parallel_tool_calls"`
	PreviousResponseID json.RawMessage `json:"previous_response_id"`
	Store              json.RawMessage `json:"store"`
	Temperature        json.RawMessage `json:"temperature"`
	Text               json.RawMessage `json:"text"`
	ToolChoice         json.RawMessage `json:"tool_choice"`
	Tools              json.RawMessage `json:"tools"`
	TopP               json.RawMessage `json:"top_p"`
}

type responseError struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

type incomplete struct {
	Reason string `json:"reason"`
}

type outputItem struct {
	ID        string       `json:"id"`
	Type      string       `json:"type"`
	Status    string       `json:"status,omitempty"`
	Role      string       `json:"role,omitempty"`
	Content   []outputText `json:"content,omitzero"`
	Summary   []outputText `json:"summary,omitzero"`
	Encrypted string       `json:"encrypted_content,omitempty"`
	CallID    string       `json:"call_id,omitempty"`
	Name      string       `json:"name,omitempty"`
	Arguments *string      `json:"arguments,omitempty"`
}

type outputText struct {
	Type        string     `json:"type"`
	Text        string     `json:"text"`
	Annotations []struct{} `json:"annotations,omitzero"`
	Logprobs    []struct{} `json:"logprobs,omitzero"`
}

type responseUsage struct {
	Input         int             `json:"input_tokens"`
	InputDetails  cachedTokens    `json:"input_tokens_details"`
	Output        int             `json:"output_tokens"`
	OutputDetails reasoningTokens `json:"output_tokens_details"`
	Total         int             `json:"total_tokens"`
}

type responseEvent struct {
	Type         string        `json:"type"`
	Sequence     int           `json:"sequence_number"`
	Response     *responseBody `json:"response,omitempty"`
	OutputIndex  *int          `json:"output_index,omitempty"`
	Item         *outputItem   `json:"item,omitempty"`
	ItemID       string        `json:"item_id,omitempty"`
	ContentIndex *int          `json:"content_index,omitempty"`
	SummaryIndex *int          `json:"summary_index,omitempty"`
	Part         *outputText   `json:"part,omitempty"`
	Delta        string        `json:"delta,omitempty"`
	Text         *string       `json:"text,omitempty"`
	Arguments    *string       `json:"arguments,omitempty"`
	Logprobs     []struct{}    `json:"logprobs,omitzero"`
}

func newResponse(q *request, c *conversation, r *reply) *responseBody {
	echo := func(param, otherwise string) json.RawMessage {
		if v := q.body.Get(param); v.Set() {
			return json.RawMessage(v.Raw)
		}
		return json.RawMessage(cmp.Or(otherwise, "null"))
	}
	body := &responseBody{
		ID: "resp_" + r.id, Object: "response", CreatedAt: q.now().Unix(), Status: "completed", Model: q.model, Output: outputItems(q, r),
		Usage: &responseUsage{
			Input: r.input, Output: r.outputTokens(), OutputDetails: reasoningTokens{r.thoughtTokens()}, Total: r.input + r.outputTokens(),
		},
		Instructions: echo("instructions", ""), MaxOutputTokens: echo("max_output_tokens", ""), Metadata: echo("metadata", "{}"),
		ParallelToolCalls: echo("parallel_tool_calls", "true"), PreviousResponseID: echo("previous_response_id", ""),
		Store: echo("store", "true"), Temperature: echo("temperature", "1"), Text: echo("text", `{"format":{"type":"text"}}`),
		ToolChoice: echo("tool_choice", `"auto"`), Tools: echo("tools", "[]"), TopP: echo("top_p", "1"),
	}
	if reason := map[finish]string{finishLength: "max_output_tokens", finishFiltered: "content_filter"}[r.finish]; reason != "" {
		body.Status, body.Incomplete = "incomplete", &incomplete{reason}
		if last := len(body.Output) - 1; last >= 0 && body.Output[last].Status != "" {
			body.Output[last].Status = "incomplete"
		}
	}
	q.store(c, r, body)
	return body
}

func outputItems(q *request, r *reply) []outputItem {
	items := []outputItem{}
	id := func(prefix string) string { return fmt.Sprintf("%s_%s%02d", prefix, r.id, len(items)) }
	if r.thought != "" {
		item := outputItem{ID: id("rs"), Type: "reasoning", Summary: []outputText{}}
		if q.body.Get("reasoning", "summary").Set() {
			item.Summary = []outputText{{Type: "summary_text", Text: r.thought}}
		}
		if slices.Contains(q.body.Get("include").Strings(), "reasoning.encrypted_content") {
			item.Encrypted = signature(item.ID)
		}
		items = append(items, item)
	}
	if r.text != "" || r.finish == finishStop {
		content := []outputText{{Type: "output_text", Text: r.text, Annotations: []struct{}{}, Logprobs: []struct{}{}}}
		items = append(items, outputItem{ID: id("msg"), Type: "message", Status: "completed", Role: "assistant", Content: content})
	}
	for _, call := range r.calls {
		items = append(items, outputItem{
			ID: id("fc"), Type: "function_call", Status: "completed", CallID: "call_" + call.id, Name: call.tool, Arguments: &call.args,
		})
	}
	return items
}

func (responsesDialect) whole(q *request, c *conversation, r *reply) any { return newResponse(q, c, r) }

// responseStream numbers the events of one response.
type responseStream struct {
	events []event
	// last is set while the last item is being written.
	last bool
}

func (s *responseStream) add(kind string, e responseEvent) {
	e.Type, e.Sequence = "response."+kind, len(s.events)
	closing := s.last && (e.Text != nil || e.Arguments != nil || kind == "output_item.done") || e.Response != nil && e.Response.Usage != nil
	s.events = append(s.events, event{name: e.Type, data: &e, closing: closing})
}

func (responsesDialect) events(q *request, c *conversation, r *reply) []event {
	var s responseStream
	whole := newResponse(q, c, r)
	start := *whole
	start.Status, start.Output, start.Usage, start.Incomplete = "in_progress", []outputItem{}, nil, nil
	s.add("created", responseEvent{Response: &start})
	s.add("in_progress", responseEvent{Response: &start})
	for i, item := range whole.Output {
		s.last = i == len(whole.Output)-1
		s.addItem(i, item)
	}
	s.add(whole.Status, responseEvent{Response: whole})
	return s.events
}

func (s *responseStream) addItem(index int, item outputItem) {
	empty := item
	switch item.Type {
	case "reasoning":
		empty.Summary = []outputText{}
	case "message":
		empty.Status, empty.Content = "in_progress", []outputText{}
	default:
		empty.Status, empty.Arguments = "in_progress", new("")
	}
	s.add("output_item.added", responseEvent{OutputIndex: &index, Item: &empty})
	for _, summary := range item.Summary {
		s.addText("reasoning_summary_part", "reasoning_summary_text", summary, responseEvent{OutputIndex: &index, ItemID: item.ID, SummaryIndex: new(0)})
	}
	for _, content := range item.Content {
		s.addText("content_part", "output_text", content, responseEvent{OutputIndex: &index, ItemID: item.ID, ContentIndex: new(0), Logprobs: []struct{}{}})
	}
	if item.Arguments != nil {
		for _, piece := range pieces(*item.Arguments) {
			s.add("function_call_arguments.delta", responseEvent{OutputIndex: &index, ItemID: item.ID, Delta: piece})
		}
		s.add("function_call_arguments.done", responseEvent{OutputIndex: &index, ItemID: item.ID, Arguments: item.Arguments})
	}
	s.add("output_item.done", responseEvent{OutputIndex: &index, Item: &item})
}

// addText streams one part of an item. Each of its events starts as a copy of at.
func (s *responseStream) addText(partName, textName string, whole outputText, at responseEvent) {
	part, empty := at, whole
	part.Part, part.Logprobs, empty.Text = &empty, nil, ""
	s.add(partName+".added", part)
	for _, at.Delta = range pieces(whole.Text) {
		s.add(textName+".delta", at)
	}
	at.Delta, at.Text, part.Part = "", &whole.Text, &whole
	s.add(textName+".done", at)
	s.add(partName+".done", part)
}

func (responsesDialect) failure(q *request, sent []event) event {
	created, _ := sent[0].data.(*responseEvent)
	failed := *created.Response
	failed.Status, failed.Error = "failed", &responseError{"server_error", q.statusFault(http.StatusInternalServerError).message}
	return event{name: "response.failed", data: responseEvent{Type: "response.failed", Sequence: len(sent), Response: &failed}}
}
