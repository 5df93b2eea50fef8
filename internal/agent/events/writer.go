package events

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"time"

	"github.com/forgerig/forgerig/internal/plainjson"
)

// Writer prints the events of one session. After a write has failed it prints nothing more: see Err.
type Writer struct {
	encoder      *json.Encoder
	session      string
	steps, parts int
	err          error
}

// NewWriter starts a session.
func NewWriter(out io.Writer) *Writer {
	encoder := plainjson.NewEncoder(out)
	return &Writer{encoder: encoder, session: "ses_" + rand.Text()}
}

// Since is the span from start until now.
func Since(start time.Time) Span { return Span{start.UnixMilli(), time.Now().UnixMilli()} }

// StepStart opens a message of the model's.
func (w *Writer) StepStart() {
	w.steps++
	w.part(TypeStepStart, Part{Type: "step-start"})
}

// Text prints finished text.
func (w *Writer) Text(text string, span Span) {
	w.part(TypeText, Part{Type: "text", Text: text, Time: span})
}

// ToolUse prints a finished tool call.
func (w *Writer) ToolUse(callID, tool string, state State) {
	w.part(TypeToolUse, Part{Type: "tool", CallID: callID, Tool: tool, State: &state})
}

// StepFinish closes the message.
func (w *Writer) StepFinish(reason string, tokens Tokens) {
	w.part(TypeStepFinish, Part{Type: "step-finish", Reason: reason, Cost: new(float64), Tokens: &tokens})
}

// Fail prints the error that ends the run.
func (w *Writer) Fail(failure *Failure) { w.write(Event{Type: TypeError, Error: failure}) }

// Err is the first write error.
func (w *Writer) Err() error { return w.err }

func (w *Writer) part(kind string, part Part) {
	w.parts++
	part.ID, part.MessageID, part.SessionID = fmt.Sprintf("prt_%06d", w.parts), fmt.Sprintf("msg_%06d", w.steps), w.session
	w.write(Event{Type: kind, Part: part})
}

func (w *Writer) write(event Event) {
	if w.err == nil {
		event.Timestamp, event.SessionID = time.Now().UnixMilli(), w.session
		w.err = w.encoder.Encode(event)
	}
}
