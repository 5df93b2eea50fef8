package inference

import (
	"cmp"
	"fmt"
	"math"
	"net/http"
	"strconv"
	"time"

	"github.com/forgerig/forgerig/ledger"
	"github.com/forgerig/forgerig/stubs"
)

var faultKinds = []string{
	stubs.FaultRateLimit, stubs.FaultOverloaded, stubs.FaultExpiredToken, stubs.FaultStreamError,
	stubs.FaultCutStream, stubs.FaultLength, stubs.FaultBadArguments, stubs.FaultSlow,
}

// statusOverloaded is Anthropic's own status.
const statusOverloaded = 529

// faultRefusal returns the answer of a fault that takes the place of the reply, or nil.
func (q *request) faultRefusal() *refusal {
	switch q.fault.Kind {
	case stubs.FaultStatus:
		return q.statusFault(q.fault.Status)
	case stubs.FaultRateLimit:
		return q.statusFault(http.StatusTooManyRequests)
	case stubs.FaultOverloaded:
		if q.speaksClaude() {
			return q.statusFault(statusOverloaded)
		}
		return q.statusFault(http.StatusServiceUnavailable)
	case stubs.FaultExpiredToken:
		return q.expireToken()
	}
	return nil
}

func (q *request) statusFault(status int) *refusal {
	refused := &refusal{status: status, message: cmp.Or(http.StatusText(status), "Error")}
	switch {
	case status == statusOverloaded:
		refused.message, refused.claude = "Overloaded", q.speaksClaude()
	case status == http.StatusTooManyRequests:
		q.rateLimited(refused)
	case status == http.StatusServiceUnavailable && q.provider == openAI:
		refused.message = "The engine is currently overloaded, please try again later."
	case status == http.StatusServiceUnavailable && q.provider == gemini:
		refused.message = "The model is overloaded. Please try again later."
	case status == http.StatusServiceUnavailable && q.provider == vertex:
		refused.message = "The service is currently unavailable."
	case status == http.StatusInternalServerError && q.provider == openAI:
		refused.message = "The server had an error while processing your request. Sorry about that!"
	case status == http.StatusInternalServerError && q.provider == anthropic:
		refused.message = "Internal server error"
	case status == http.StatusInternalServerError:
		refused.message = "Internal error encountered."
	}
	return refused
}

// rateLimited words a 429, and says how long to wait where the provider does.
func (q *request) rateLimited(refused *refusal) {
	seconds := int(math.Ceil(cmp.Or(q.fault.Wait, time.Second).Seconds()))
	switch q.provider {
	case openAI:
		refused.code, refused.kind = "rate_limit_exceeded", "requests"
		refused.message = fmt.Sprintf("Rate limit reached on requests per min (RPM). Please try again in %ds.", seconds)
		q.w.Header().Set("Retry-After", strconv.Itoa(seconds))
		q.w.Header().Set("X-Ratelimit-Remaining-Requests", "0")
		q.w.Header().Set("X-Ratelimit-Reset-Requests", fmt.Sprintf("%ds", seconds))
	case anthropic:
		refused.message = "Number of requests has exceeded your per-minute rate limit. Please try again later."
		q.w.Header().Set("Retry-After", strconv.Itoa(seconds))
		q.w.Header().Set("Anthropic-Ratelimit-Requests-Remaining", "0")
		q.w.Header().Set("Anthropic-Ratelimit-Requests-Reset", q.now().Add(time.Duration(seconds)*time.Second).UTC().Format(time.RFC3339))
	case gemini:
		refused.message = "Resource has been exhausted (e.g. check quota)."
		refused.details = []googleDetail{{Type: googleRPC + "RetryInfo", RetryDelay: fmt.Sprintf("%ds", seconds)}}
	default:
		refused.message = "Resource exhausted. Please try again later. Please refer to " +
			"https://cloud.google.com/vertex-ai/generative-ai/docs/error-code-429 for more details."
	}
}

// spoilsReply reports whether a fault will damage the reply. Its turn then stays, for the client's next try.
func (q *request) spoilsReply() bool {
	switch q.fault.Kind {
	case stubs.FaultStreamError, stubs.FaultCutStream, stubs.FaultLength, stubs.FaultBadArguments:
		return true
	}
	return false
}

func (q *request) spoil(r *reply) {
	switch {
	case q.fault.Kind == stubs.FaultLength:
		r.limit(r.thoughtTokens() + r.answerTokens()/2)
	case q.fault.Kind == stubs.FaultBadArguments && len(r.calls) == 0:
		q.faultMissed("a reply that calls no tool")
	case q.fault.Kind == stubs.FaultBadArguments:
		call := &r.calls[0]
		call.args, call.broken = call.args[:len(call.args)-1], true
	}
}

// faultMissed fails a closing check, since the scenario would pass without the failure that it is about.
func (q *request) faultMissed(met string) {
	note := q.note()
	note.Check, note.Hint = ledger.CheckUnused, fmt.Sprintf("the fault %s met %s; aim it with --skip or a filter", q.fault.Kind, met)
}
