package inference

import (
	"cmp"
	"fmt"
	"net/http"

	"github.com/forgerig/forgerig/internal/plainjson"
	"github.com/forgerig/forgerig/ledger"
)

// refusal is an error answer, before it is put in a provider's envelope.
type refusal struct {
	status  int
	message string
	// rule, hint and check go into the ledger.
	rule, hint, check string

	// kind, code and param are OpenAI's. The kind follows from the status unless it is set.
	kind, code, param string
	// details are Google's.
	details []googleDetail
	// claude marks a refusal by Claude itself, which keeps Anthropic's envelope on Vertex too.
	claude bool
}

func invalid(rule, format string, args ...any) *refusal {
	return &refusal{status: http.StatusBadRequest, rule: rule, message: fmt.Sprintf(format, args...)}
}

// at names the parameter at fault and the error's code, as OpenAI does.
func (r *refusal) at(param, code string) *refusal {
	r.param, r.code = param, code
	return r
}

func (r *refusal) withStatus(status int) *refusal {
	r.status = status
	return r
}

func (r *refusal) because(format string, args ...any) *refusal {
	r.hint = fmt.Sprintf(format, args...)
	return r
}

func unmodelled(what string) *refusal {
	return &refusal{
		status: http.StatusNotImplemented, message: "forgerig does not model " + what,
		rule: "unmodelled", check: ledger.CheckUnmodelled, hint: "the model stub does not model " + what,
	}
}

// unanswered is a 400, which no client retries. The reason stays in the ledger, as it quotes the script.
func unanswered(reason error) *refusal {
	refused := invalid("no-turn", "forgerig: no scripted turn answers this request; the ledger says why").because("%v", reason)
	refused.check = ledger.CheckExhausted
	return refused
}

func tooLarge(limit string) *refusal {
	return invalid("request-too-large", "Request exceeds the maximum allowed size of %s.", limit).withStatus(http.StatusRequestEntityTooLarge)
}

func (q *request) badJSON(err error) *refusal {
	var refused *refusal
	switch {
	case q.speaksClaude():
		refused = invalidClaude("bad-json", "The request body is not valid JSON: %v", err)
	case q.provider == openAI:
		refused = invalid("bad-json", "We could not parse the JSON body of your request. (HINT: This likely means you aren't using "+
			"your HTTP library correctly. The OpenAI API expects a JSON payload, but what was sent was not valid JSON.)")
	default:
		refused = invalid("bad-json", "Invalid JSON payload received. %v", err)
	}
	return refused.because("%v", err)
}

func (q *request) refuse(r *refusal) {
	note := q.note()
	note.Rule, note.Hint, note.Check = r.rule, cmp.Or(r.hint, r.message), r.check
	if r.status == http.StatusNotImplemented {
		// The SDKs of OpenAI and Anthropic would try a 501 again.
		q.w.Header().Set("X-Should-Retry", "false")
	}
	id := newID(r.message, r.status)
	q.setRequestID(id)
	switch {
	case r.claude || q.provider == anthropic:
		q.writeJSON(r.status, newClaudeError(r, "req_"+id))
	case q.provider == openAI:
		q.writeJSON(r.status, newOpenAIError(r))
	case q.route.op == opChat || q.route.op == opGeminiStream && q.r.URL.Query().Get("alt") != "sse":
		q.writeJSON(r.status, []googleError{newGoogleError(r)})
	default:
		q.writeJSON(r.status, newGoogleError(r))
	}
}

func (q *request) setRequestID(id string) {
	switch {
	case q.speaksClaude():
		q.w.Header()["Request-Id"] = []string{"req_" + id}
	case q.provider == openAI:
		q.w.Header()["X-Request-Id"] = []string{"req_" + id}
	}
}

type openAIError struct {
	Error struct {
		Message string  `json:"message"`
		Type    string  `json:"type"`
		Param   *string `json:"param"`
		Code    *string `json:"code"`
	} `json:"error"`
}

func newOpenAIError(r *refusal) (body openAIError) {
	kind := "invalid_request_error"
	if r.status >= http.StatusInternalServerError {
		kind = "server_error"
	}
	body.Error.Message, body.Error.Type = r.message, cmp.Or(r.kind, kind)
	body.Error.Param, body.Error.Code = plainjson.OrNull(r.param), plainjson.OrNull(r.code)
	return body
}

type claudeError struct {
	Type  string `json:"type"`
	Error struct {
		Type    string `json:"type"`
		Message string `json:"message"`
	} `json:"error"`
	RequestID string `json:"request_id,omitempty"`
}

var claudeErrorTypes = map[int]string{
	401: "authentication_error", 402: "billing_error", 403: "permission_error", 404: "not_found_error",
	413: "request_too_large", 429: "rate_limit_error", 504: "timeout_error", statusOverloaded: "overloaded_error",
}

func newClaudeError(r *refusal, requestID string) claudeError {
	body := claudeError{Type: "error", RequestID: requestID}
	kind := "invalid_request_error"
	if r.status >= http.StatusInternalServerError {
		kind = "api_error"
	}
	body.Error.Type, body.Error.Message = cmp.Or(claudeErrorTypes[r.status], kind), r.message
	return body
}

func invalidClaude(rule, format string, args ...any) *refusal {
	refused := invalid(rule, format, args...)
	refused.claude = true
	return refused
}

const googleRPC = "type.googleapis.com/google.rpc."

type googleError struct {
	Error struct {
		Code    int            `json:"code"`
		Message string         `json:"message"`
		Status  string         `json:"status"`
		Details []googleDetail `json:"details,omitempty"`
	} `json:"error"`
}

type googleDetail struct {
	Type            string            `json:"@type"`
	Reason          string            `json:"reason,omitempty"`
	Domain          string            `json:"domain,omitempty"`
	Metadata        map[string]string `json:"metadata,omitempty"`
	FieldViolations []fieldViolation  `json:"fieldViolations,omitempty"`
	RetryDelay      string            `json:"retryDelay,omitempty"`
}

type fieldViolation struct {
	Field       string `json:"field,omitempty"`
	Description string `json:"description"`
}

var googleStatuses = map[int]string{
	400: "INVALID_ARGUMENT", 401: "UNAUTHENTICATED", 403: "PERMISSION_DENIED", 404: "NOT_FOUND", 409: "ABORTED",
	413: "INVALID_ARGUMENT", 429: "RESOURCE_EXHAUSTED", 499: "CANCELLED", 500: "INTERNAL", 501: "UNIMPLEMENTED",
	502: "UNAVAILABLE", 503: "UNAVAILABLE", 504: "DEADLINE_EXCEEDED",
}

func newGoogleError(r *refusal) (body googleError) {
	body.Error.Code, body.Error.Message, body.Error.Details = r.status, r.message, r.details
	body.Error.Status = cmp.Or(googleStatuses[r.status], "UNKNOWN")
	return body
}

// withReason adds the ErrorInfo by which Google's clients tell errors of one status apart.
func (r *refusal) withReason(reason, domain string, metadata map[string]string) *refusal {
	r.details = append(r.details, googleDetail{Type: googleRPC + "ErrorInfo", Reason: reason, Domain: domain, Metadata: metadata})
	return r
}
