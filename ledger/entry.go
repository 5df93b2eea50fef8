// Package ledger records every request of a run, in order of arrival, and answers questions about them.
package ledger

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"time"
	"unicode/utf8"

	"github.com/forgerig/forgerig/internal/plainjson"
)

// Version is the format version that each line of a ledger file carries.
const Version = 1

// The services that an entry can belong to.
const (
	GitHub    = "github"
	Linear    = "linear"
	Inference = "inference"
	Identity  = "identity"
	Gateway   = "gateway"
	Webhook   = "webhook"
	Stray     = "stray"
)

// Services lists every service.
var Services = []string{GitHub, Linear, Inference, Identity, Gateway, Webhook, Stray}

// Origins of requests that the program under test did not make. Filters leave them out unless asked.
const (
	OriginScript = "script" // the api and push commands
	OriginProbe  = "probe"  // the gateway's route probe
)

// The closing checks.
const (
	CheckStray      = "stray"
	CheckUnmodelled = "unmodelled"
	CheckUnused     = "unused"
	CheckExhausted  = "exhausted"
	CheckLeak       = "leak"
	CheckDelivery   = "delivery"
)

// Checks lists every closing check.
var Checks = []string{CheckStray, CheckUnmodelled, CheckUnused, CheckExhausted, CheckLeak, CheckDelivery}

// Entry is one request and its response.
type Entry struct {
	V    int       `json:"v"`
	Seq  int       `json:"seq"` // from 1
	Time time.Time `json:"time"`
	Call
	// Status is 0 while the request is in flight, and when it never got an answer.
	Status int `json:"status,omitempty"`
	Note
	Header         http.Header `json:"header,omitempty"`
	Body           Payload     `json:"body,omitempty"`
	ResponseHeader http.Header `json:"response_header,omitempty"`
	Response       Payload     `json:"response,omitempty"`
}

// Call says what a request is, before it is served.
type Call struct {
	Service string `json:"service"`
	Method  string `json:"method"`
	Host    string `json:"host"` // without a port, unless the port is part of the story
	Path    string `json:"path"` // decoded, and without the Enterprise prefix
	// RawPath is the path as sent, if it has an encoded slash.
	RawPath string `json:"raw_path,omitempty"`
	Query   string `json:"query,omitempty"` // as sent, without the question mark
	// Op is the operation id, or a GraphQL root field. Several root fields are joined by commas.
	Op     string `json:"op,omitempty"`
	Actor  string `json:"actor,omitempty"`
	Origin string `json:"origin,omitempty"` // empty for the program under test
	// Write is set when the request asks for a change of state, whatever its method.
	Write bool `json:"write,omitempty"`
}

// Note is what the service has to say about how it answered.
type Note struct {
	// Rule names the rule that refused the request, such as "review-comment-outside-diff".
	Rule string `json:"rule,omitempty"`
	// Hint explains the answer to the person testing. The client never sees it.
	Hint string `json:"hint,omitempty"`
	// Check is the closing check that this request fails, with Hint as the reason.
	Check string `json:"check,omitempty"`
	// Fault is the kind of fault that was injected.
	Fault string `json:"fault,omitempty"`
	// Needs holds the App permissions that this very request needs, written as in
	// X-Accepted-GitHub-Permissions: semicolons part alternatives, commas join what is needed together.
	Needs string `json:"needs,omitempty"`
}

// Finding is one failure of a closing check.
type Finding struct {
	Check   string `json:"check"`
	Message string `json:"message"`
	// Seq is the entry at fault, or 0 when there is none, as for an unused turn.
	Seq int `json:"seq,omitempty"`
	// Fault is the script line that reproduces a finding of the sweep.
	Fault string `json:"fault,omitempty"`
}

func (f Finding) String() string { return f.Check + ": " + f.Message }

// Payload is a request or response body. In a ledger file, a JSON object or list stands as itself,
// other text as a string, and binary data as a string that gives its size.
type Payload []byte

// MarshalJSON implements json.Marshaler.
func (p Payload) MarshalJSON() ([]byte, error) {
	if p.isJSON() {
		return p, nil
	}
	return plainjson.Marshal(p.String())
}

// UnmarshalJSON implements json.Unmarshaler.
func (p *Payload) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		*p = bytes.Clone(data)
		return nil
	}
	var text string
	err := json.Unmarshal(data, &text)
	*p = Payload(text)
	return err
}

// String returns the payload as text, or its size if it is binary.
func (p Payload) String() string {
	if !utf8.Valid(p) {
		return fmt.Sprintf("(%d bytes of binary data)", len(p))
	}
	return string(p)
}

func (p Payload) isJSON() bool {
	trimmed := bytes.TrimLeft(p, " \t\r\n")
	return len(trimmed) > 0 && (trimmed[0] == '{' || trimmed[0] == '[') && json.Valid(p) && utf8.Valid(p)
}
