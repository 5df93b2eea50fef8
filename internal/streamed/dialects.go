package streamed

import (
	"strconv"

	"github.com/tidwall/gjson"
)

// item returns the path of the list's item that a number names. Google leaves out an index of 0.
func item(list string, index gjson.Result) string {
	const highest = 10_000 // the list is filled up to the index
	return list + "." + strconv.FormatInt(min(max(index.Int(), 0), highest), 10)
}

func (r *reply) addChat(chunk gjson.Result) {
	if r.json == "{}" {
		r.merge("", chunk, "")
		r.set("object", `"chat.completion"`)
		r.set("choices", "[]")
	}
	if usage := chunk.Get("usage"); usage.IsObject() {
		r.set("usage", usage.Raw)
	}
	for _, choice := range chunk.Get("choices").Array() {
		at := item("choices", choice.Get("index"))
		r.start(at, `{"index":0,"message":{"role":"assistant","content":null}}`)
		r.merge(at+".", choice, "delta")
		r.extend(at+".message.content", choice.Get("delta.content").Str)
		for _, call := range choice.Get("delta.tool_calls").Array() {
			callAt := item(at+".message.tool_calls", call.Get("index"))
			if !r.get(callAt).Exists() {
				r.start(at+".message.tool_calls", "[]")
				r.merge(callAt+".", call, "index")
			}
			r.extend(callAt+".function.arguments", call.Get("function.arguments").Str)
		}
		if choice.Get("finish_reason").Str != "" {
			r.start(at+".message.refusal", "null")
		}
	}
}

func (r *reply) addResponses(event gjson.Result) {
	at := item("output", event.Get("output_index"))
	content, summary := item(at+".content", event.Get("content_index")), item(at+".summary", event.Get("summary_index"))
	switch event.Get("type").Str {
	case "response.created", "response.completed", "response.incomplete":
		clear(r.texts)
		r.json = event.Get("response").Raw
	case "response.failed":
		r.merge("", event.Get("response"), "output")
	case "response.output_item.added", "response.output_item.done":
		r.set(at, event.Get("item").Raw)
	case "response.content_part.added":
		r.set(content, event.Get("part").Raw)
	case "response.reasoning_summary_part.added":
		r.set(summary, event.Get("part").Raw)
	case "response.output_text.delta":
		r.extend(content+".text", event.Get("delta").Str)
	case "response.reasoning_summary_text.delta":
		r.extend(summary+".text", event.Get("delta").Str)
	case "response.function_call_arguments.delta":
		r.extend(at+".arguments", event.Get("delta").Str)
	}
}

func (r *reply) addClaude(event gjson.Result) {
	at := item("content", event.Get("index"))
	switch event.Get("type").Str {
	case "message_start":
		r.json = event.Get("message").Raw
	case "content_block_start":
		r.set(at, event.Get("content_block").Raw)
	case "content_block_delta":
		for _, name := range []string{"text", "thinking", "signature", "partial_json"} {
			r.extend(at+"."+name, event.Get("delta."+name).Str)
		}
	case "content_block_stop":
		// A call's input that is broken or cut short stays text.
		if input := r.texts[at+".partial_json"]; input != nil && gjson.Valid(input.String()) {
			r.set(at+".input", input.String())
			r.remove(at + ".partial_json")
		}
	case "message_delta":
		r.merge("", event.Get("delta"), "")
		r.merge("usage.", event.Get("usage"), "")
	}
}

func (r *reply) addGemini(chunk gjson.Result) {
	r.start("candidates", "[]")
	r.merge("", chunk, "candidates")
	for _, candidate := range chunk.Get("candidates").Array() {
		at := item("candidates", candidate.Get("index"))
		r.start(at, `{"content":{"role":"model"}}`)
		for _, part := range candidate.Get("content.parts").Array() {
			r.start(at+".content.parts", "[]")
			parts := r.get(at + ".content.parts").Array()
			// Texts that follow each other are one part, unless only one of them is a thought.
			next := len(parts)
			if next > 0 && part.Get("text").Exists() && parts[next-1].Get("text").Exists() && part.Get("thought").Bool() == parts[next-1].Get("thought").Bool() {
				next--
			}
			partAt := at + ".content.parts." + strconv.Itoa(next)
			r.merge(partAt+".", part, "")
			r.extend(partAt+".text", part.Get("text").Str)
		}
		r.merge(at+".", candidate, "content")
	}
}
