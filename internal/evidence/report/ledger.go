package report

import (
	"bytes"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"github.com/forgerig/forgerig/internal/textutil"
	"github.com/forgerig/forgerig/ledger"
)

// What a report keeps of one scenario.
const (
	maxRequests  = 200 // half from the start and half from the end
	maxFindings  = 50
	maxScript    = 64 << 10
	maxLog       = 16 << 10
	maxField     = 1 << 10
	maxBody      = 2 << 10
	maxBodies    = 32 << 10
	failedFactor = 4 // a scenario that failed keeps this many times as much of its bodies
)

// The headers that a report keeps. Others are left out, as they may hold a time or a random id.
var (
	requestHeaders = []string{
		"Accept", "Anthropic-Version", "Authorization", "Content-Type", "User-Agent",
		"X-Api-Key", "X-Github-Api-Version", "X-Github-Event", "X-Goog-Api-Key",
	}
	responseHeaders = []string{"Content-Type", "Link", "Location"}
)

// Ledger is a scenario's traffic in a form that is small, and the same in every run.
type Ledger struct {
	Traffic
	// Total counts the requests of every origin, whether Requests holds them or not.
	Total    int       `json:"total"`
	Requests []Request `json:"requests,omitempty"`
}

// Request is a ledger entry without its time, and with long bodies cut.
type Request struct {
	Seq int `json:"seq"`
	ledger.Call
	Status int `json:"status,omitempty"`
	ledger.Note
	Header         string `json:"header,omitempty"`
	Body           string `json:"body,omitempty"`
	ResponseHeader string `json:"response_header,omitempty"`
	Response       string `json:"response,omitempty"`
	// Bare is set when headers and bodies were left out to keep the report small.
	Bare bool `json:"bare,omitempty"`
}

// Stabilise takes times and ports out of the case's texts, and cuts those that are long.
func (c *Case) Stabilise() {
	c.Message, c.Log = Stable(c.Message, maxMessage), Stable(c.Log, maxLog)
	if len(c.Script) > maxScript {
		c.Script = textutil.Head(c.Script, maxScript) // from the end only, so that Line still holds
	}
	c.Findings = slices.Clone(c.Findings[:min(len(c.Findings), maxFindings)])
	for i := range c.Findings {
		c.Findings[i].Message = Stable(c.Findings[i].Message, maxMessage)
	}
	for i := range c.NearMisses {
		c.NearMisses[i].Differs = Stable(c.NearMisses[i].Differs, maxMessage)
	}
}

// Record sets the case's Ledger. Set its status, findings and near misses first: the requests that
// they point at are always kept, with their bodies.
func (c *Case) Record(l *ledger.Ledger) {
	c.Ledger = &Ledger{Traffic: summarise(l), Total: l.Len()}
	scale := 1
	if c.Status.Failing() {
		scale = failedFactor
	}
	focus, budget := c.focus(), scale*maxBodies
	for e := range l.Heads() {
		if !focus[e.Seq] && e.Seq > maxRequests/2 && e.Seq <= c.Ledger.Total-maxRequests/2 {
			continue
		}
		r := Request{Seq: e.Seq, Call: e.Call, Status: e.Status, Note: e.Note, Bare: budget <= 0 && !focus[e.Seq]}
		for _, field := range []*string{&r.Host, &r.Path, &r.RawPath, &r.Query, &r.Op, &r.Hint} {
			*field = Stable(*field, maxField)
		}
		if !r.Bare {
			r.fill(l.Get(e.Seq), scale*maxBody)
			budget -= len(r.Header) + len(r.Body) + len(r.ResponseHeader) + len(r.Response)
		}
		c.Ledger.Requests = append(c.Ledger.Requests, r)
	}
}

func (c *Case) focus() map[int]bool {
	focus := map[int]bool{}
	for _, finding := range c.Findings[:min(len(c.Findings), maxFindings)] {
		focus[finding.Seq] = true
	}
	for _, miss := range c.NearMisses {
		focus[miss.Seq] = true
	}
	return focus
}

func (r *Request) fill(e ledger.Entry, limit int) {
	r.Header, r.Body = headerText(e.Header, requestHeaders), bodyText(e.Body, limit)
	r.ResponseHeader, r.Response = headerText(e.ResponseHeader, responseHeaders), bodyText(e.Response, limit)
}

func headerText(header http.Header, names []string) string {
	var lines []string
	for _, name := range names {
		for _, value := range header[name] {
			lines = append(lines, name+": "+value)
		}
	}
	return Stable(strings.Join(lines, "\n"), maxField)
}

// bodyText indents JSON before it is cut, since it cannot be afterwards.
func bodyText(body ledger.Payload, limit int) string {
	var indented bytes.Buffer
	if len(body) <= 1<<20 && json.Indent(&indented, body, "", " ") == nil {
		body = indented.Bytes()
	}
	return strings.TrimSpace(Stable(body.String(), limit))
}
