package ledger

import (
	"bytes"

	"github.com/tidwall/gjson"

	"github.com/forgerig/forgerig/internal/streamed"
)

func (p Payload) isEventStream() bool {
	return bytes.HasPrefix(p, []byte("data:")) || bytes.HasPrefix(p, []byte("event:"))
}

// documents returns a JSON payload, or the data of each event in a stream.
func (p Payload) documents() (all []gjson.Result) {
	if p.isEventStream() {
		for line := range bytes.Lines(p) {
			if data, ok := bytes.CutPrefix(line, []byte("data:")); ok {
				all = append(all, gjson.ParseBytes(data))
			}
		}
	} else if trimmed := bytes.TrimSpace(p); len(trimmed) > 0 && (trimmed[0] == '{' || trimmed[0] == '[') {
		all = append(all, gjson.ParseBytes(p))
	}
	return all
}

// reply returns a model's stream as it would have been unstreamed, and any other response as it is.
func (e *Entry) reply() (whole Payload, wasStreamed bool) {
	var events []gjson.Result
	if e.Response.isEventStream() {
		events = e.Response.documents()
	} else if (e.Service == Inference || e.Service == Gateway) && bytes.HasPrefix(e.Response, []byte("[")) {
		events = gjson.ParseBytes(e.Response).Array() // Gemini can stream one JSON array
	}
	if text := streamed.Reply(events); text != "" {
		return Payload(text), true
	}
	return e.Response, false
}

// responseValues reads a stream both whole and as it was sent, so that a filter does not depend on where its texts were cut.
func (e *Entry) responseValues(field string) []string {
	whole, wasStreamed := e.reply()
	if wasStreamed {
		return append(whole.values(field), e.Response.values(field)...)
	}
	return whole.values(field)
}
