// Package events writes and judges the JSON lines of `opencode run --format json`.
package events

import "encoding/json"

// Types of event.
const (
	TypeStepStart  = "step_start"
	TypeText       = "text"
	TypeToolUse    = "tool_use"
	TypeStepFinish = "step_finish"
	TypeError      = "error"
)

// Reasons for which a step ends.
const (
	ReasonStop      = "stop"
	ReasonToolCalls = "tool-calls"
	ReasonLength    = "length"
	ReasonFiltered  = "content-filter"
	ReasonUnknown   = "unknown"
)

// Statuses of a tool call. A command that ran and failed is completed, with its exit code in the metadata.
const (
	StatusCompleted = "completed"
	StatusError     = "error"
)

// Event is one line.
type Event struct {
	Type      string   `json:"type"`
	Timestamp int64    `json:"timestamp"`
	SessionID string   `json:"sessionID"`
	Part      Part     `json:"part,omitzero"`
	Error     *Failure `json:"error,omitempty"`
}

// Part is a piece of one of the model's messages.
type Part struct {
	ID        string `json:"id"`
	SessionID string `json:"sessionID"`
	MessageID string `json:"messageID"`
	Type      string `json:"type"`

	Text string `json:"text,omitempty"`
	Time Span   `json:"time,omitzero"`

	CallID string `json:"callID,omitempty"`
	Tool   string `json:"tool,omitempty"`
	State  *State `json:"state,omitempty"`

	Reason string   `json:"reason,omitempty"`
	Cost   *float64 `json:"cost,omitempty"`
	Tokens *Tokens  `json:"tokens,omitempty"`
}

// Span is a stretch of time, in milliseconds since 1970.
type Span struct {
	Start int64 `json:"start"`
	End   int64 `json:"end"`
}

// State is how a tool call ended.
type State struct {
	Status   string          `json:"status"`
	Input    json.RawMessage `json:"input"`
	Output   string          `json:"output,omitempty"`
	Error    string          `json:"error,omitempty"`
	Title    string          `json:"title,omitempty"`
	Metadata Metadata        `json:"metadata"`
	Time     Span            `json:"time"`
}

// Metadata is what a tool says about its run.
type Metadata struct {
	// Exit is absent for a tool that is no command, and null for a command that was killed.
	Exit      json.RawMessage `json:"exit,omitempty"`
	Truncated bool            `json:"truncated"`
}

// Tokens is what a step used.
type Tokens struct {
	Total     int `json:"total"`
	Input     int `json:"input"`
	Output    int `json:"output"`
	Reasoning int `json:"reasoning"`
	Cache     struct {
		Read  int `json:"read"`
		Write int `json:"write"`
	} `json:"cache"`
}

// Failure is an error that ended the run.
type Failure struct {
	Name string      `json:"name"`
	Data FailureData `json:"data"`
}

// FailureData holds a failure's details.
type FailureData struct {
	Message    string `json:"message"`
	StatusCode int    `json:"statusCode,omitempty"`
}

func (f *Failure) Error() string { return f.Name + ": " + f.Data.Message }
