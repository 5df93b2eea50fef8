package linear

import (
	"cmp"
	"fmt"
	"math"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/forgerig/forgerig/stubs/internal/graphql"
)

const (
	keyRequests, keyComplexity = 2500, 3_000_000
	appRequests, appComplexity = 5000, 2_000_000
	maxComplexity              = 10_000

	defaultPageSize, maxPageSize = 50, 250
)

// bucket is an hourly allowance that refills at a steady rate.
type bucket struct {
	// name is as in the X-RateLimit headers.
	name        string
	limit, used float64
	at          time.Time
}

// quota is what one user may spend.
type quota struct{ requests, complexity bucket }

func (b *bucket) refill(now time.Time) {
	b.used, b.at = max(0, b.used-b.limit*max(0, now.Sub(b.at).Hours())), now
}

func (b *bucket) report(header http.Header, reset time.Time) {
	prefix := "X-Ratelimit-" + b.name
	header.Set(prefix+"-Limit", strconv.Itoa(int(b.limit)))
	header.Set(prefix+"-Remaining", strconv.Itoa(int(b.limit-b.used)))
	header.Set(prefix+"-Reset", strconv.FormatInt(reset.UnixMilli(), 10))
}

type rateLimitResult struct {
	Allowed   bool `json:"allowed"`
	Requested int  `json:"requested"`
	Remaining int  `json:"remaining"`
	Duration  int  `json:"duration"`
	Limit     int  `json:"limit"`
}

// exceeded has the status 400: the 429 is only in the body.
func (b *bucket) exceeded(requested float64) *apiError {
	unit := "requests"
	if b.name != "Requests" {
		unit = "complexity points"
	}
	message := fmt.Sprintf("Rate limit exceeded. Only %.0f %s are allowed per 1 hour. "+
		"For more information see our developer docs at: https://linear.app/developers/rate-limiting", b.limit, unit)
	e := userError(ruleRateLimit, "ratelimited", "RATELIMITED", http.StatusTooManyRequests, message, message+".")
	e.Extensions.Meta = map[string]rateLimitResult{"rateLimitResult": {
		Requested: int(requested), Remaining: int(b.limit - b.used), Duration: int(time.Hour.Milliseconds()), Limit: int(b.limit),
	}}
	return e.withStatus(http.StatusBadRequest)
}

func (s *Stub) quotaOf(u *user) *quota {
	if s.quotas[u] == nil {
		requests, complexity := keyRequests, keyComplexity
		if u.app {
			requests, complexity = appRequests, appComplexity
		}
		s.quotas[u] = &quota{
			bucket{name: "Requests", limit: float64(cmp.Or(s.config.World.RateLimit.Hourly, requests))},
			bucket{name: "Complexity", limit: float64(complexity)},
		}
	}
	return s.quotas[u]
}

// charge takes one request and its complexity from a user's quota, and reports what is left.
func (s *Stub) charge(header http.Header, u *user, complexity float64) (refusal *apiError) {
	if complexity = math.Ceil(math.Round(complexity*10) / 10); complexity > maxComplexity {
		detail := fmt.Sprintf("The query is too complex. Complexity: %.0f. Maximum allowed complexity: %d.", complexity, maxComplexity)
		return inputError(ruleTooComplex, "Query too complex", detail).withStatus(http.StatusBadRequest)
	}
	q, now := s.quotaOf(u), s.config.Now()
	q.requests.refill(now)
	q.complexity.refill(now)
	switch {
	case s.config.World.RateLimit.Off:
	case q.requests.used+1 > q.requests.limit:
		refusal = q.requests.exceeded(1)
	case q.complexity.used+complexity > q.complexity.limit:
		refusal = q.complexity.exceeded(complexity)
	default:
		q.requests.used++
		q.complexity.used += complexity
	}
	header.Set("X-Complexity", strconv.Itoa(int(complexity)))
	q.requests.report(header, now.Add(time.Hour))
	q.complexity.report(header, now.Add(time.Hour))
	return refusal
}

// pretendExhausted answers as if the caller's requests were spent, and leaves the quota as it is.
func (s *Stub) pretendExhausted(header http.Header, r *http.Request, wait time.Duration) *apiError {
	s.mu.Lock()
	defer s.mu.Unlock()
	spent := s.quotaOf(cmp.Or(s.credentials[presented(r)], s.credentials[s.apiKey]).user).requests
	spent.used = spent.limit
	spent.report(header, s.config.Now().Add(cmp.Or(wait, time.Second)))
	return spent.exceeded(1)
}

// fieldComplexity follows Linear's documentation: 0.1 for a property and 1 for an object, times the
// page size inside a connection. An object of which only the id is asked counts as a property,
// which errs on the side of accepting.
func fieldComplexity(f *graphql.Field, inner float64) float64 {
	switch {
	case f.Def.Name == "__typename" || f.Def.Name == "pageInfo":
		return 0
	case strings.HasSuffix(f.Result().Name, "Connection"):
		first, _ := f.Arg("first").(int)
		last, _ := f.Arg("last").(int)
		return inner * float64(min(max(cmp.Or(first, last, defaultPageSize), 0), maxPageSize))
	case f.Def.Name == "edges":
		return inner
	case f.Result().IsLeafType() || inner <= 0.1 && f.Selects("id"):
		return 0.1
	}
	return 1 + inner
}
