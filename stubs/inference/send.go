package inference

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/http"
	"time"

	"github.com/forgerig/forgerig/internal/plainjson"
	"github.com/forgerig/forgerig/stubs"
)

// event is one server-sent event.
type event struct {
	name string
	// data is sent as JSON, unless it is a literal.
	data any
	// closing marks the first event that tells a client that the reply, or the last part of it, is whole.
	closing bool
}

// literal is text that goes into a stream as it is.
type literal string

// framing is how a stream's events are put together.
type framing struct {
	contentType                string
	open, between, after, shut string
	sse                        bool
}

var (
	eventStream = framing{contentType: "text/event-stream; charset=utf-8", after: "\n\n", sse: true}
	// Google ends its lines in CRLF, and streams one JSON array unless it is asked for events.
	googleEventStream = framing{contentType: "text/event-stream", after: "\r\n\r\n", sse: true}
	jsonArray         = framing{contentType: "application/json; charset=UTF-8", open: "[", between: "\n,\r\n", shut: "\n]"}
)

const defaultPace = 50 * time.Millisecond

func (q *request) send(d dialect, c *conversation, r *reply) {
	q.setRequestID(r.id)
	if !c.stream {
		q.sendWhole(d.whole(q, c, r))
		return
	}
	events, frame := d.events(q, c, r), eventStream
	if q.route.op == opGeminiStream {
		if frame = jsonArray; q.r.URL.Query().Get("alt") == "sse" {
			frame = googleEventStream
		}
	}
	switch q.fault.Kind {
	case stubs.FaultCutStream:
		events, frame.shut = unfinished(events), ""
	case stubs.FaultStreamError:
		events = unfinished(events)
		events = append(events, d.failure(q, events))
	}
	q.sendEvents(frame, events)
}

// unfinished returns the events before the last piece of the reply.
func unfinished(events []event) []event {
	end := 0
	for end < len(events) && !events[end].closing {
		end++
	}
	return events[:max(end-1, min(end, 1))]
}

func (q *request) sendWhole(body any) {
	switch q.fault.Kind {
	case stubs.FaultStreamError:
		q.refuse(q.statusFault(http.StatusInternalServerError))
	case stubs.FaultCutStream:
		data, _ := json.Marshal(body) // the stub's own types encode
		q.w.Header().Set("Content-Type", "application/json")
		_, _ = q.w.Write(data[:len(data)/2])
	default:
		if q.pace() {
			q.writeJSON(http.StatusOK, body)
		}
	}
}

// sendEvents writes a stream in one piece, unless a fault asks for pauses.
func (q *request) sendEvents(frame framing, events []event) {
	q.w.Header()["Content-Type"] = []string{frame.contentType}
	q.w.Header()["Cache-Control"] = []string{"no-cache"}
	out := bytes.NewBuffer(make([]byte, 0, 256*len(events)))
	encoder := plainjson.NewEncoder(out)
	out.WriteString(frame.open)
	for i, e := range events {
		if i > 0 && q.fault.Kind == stubs.FaultSlow {
			_, _ = out.WriteTo(q.w)
			_ = http.NewResponseController(q.w).Flush()
			if !q.pace() {
				return
			}
		}
		if i > 0 {
			out.WriteString(frame.between)
		}
		if e.name != "" {
			out.WriteString("event: " + e.name + "\n")
		}
		if frame.sse {
			out.WriteString("data: ")
		}
		if text, ok := e.data.(literal); ok {
			out.WriteString(string(text))
		} else if encoder.Encode(e.data) == nil {
			out.Truncate(out.Len() - 1)
		}
		out.WriteString(frame.after)
	}
	out.WriteString(frame.shut)
	_, _ = out.WriteTo(q.w) // nothing can be done for a client that has left
}

// pace waits as long as a slow fault asks, and reports whether the client is still there.
func (q *request) pace() bool {
	if q.fault.Kind != stubs.FaultSlow {
		return true
	}
	select {
	case <-time.After(cmp.Or(q.fault.Wait, defaultPace)):
		return true
	case <-q.r.Context().Done():
		return false
	}
}
