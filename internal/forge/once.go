package forge

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/google/go-github/v62/github"

	"github.com/forgerig/forgerig/internal/retry"
)

const (
	createAttempts = 3
	// settle is how long a write whose answer was lost gets to show up.
	settle = time.Second
	// RequestLimit is how long GitHub works on a request before it gives up.
	RequestLimit = 10 * time.Second
)

// CreateOnce makes something that must not exist twice. When create fails in a way that leaves
// open whether the write happened, find looks for it, and create runs again only if it is not there.
func CreateOnce[T any](ctx context.Context, create, find func(context.Context) (*T, error)) (*T, error) {
	for attempt := 1; ; attempt++ {
		sent := time.Now()
		created, err := create(ctx)
		if err == nil || !MayHaveHappened(err) {
			return created, err
		}
		// A server error that comes this late is GitHub's own timeout, which does not always end the write.
		timedOut := errors.Is(err, context.DeadlineExceeded) || Status(err) != 0 && time.Since(sent) >= RequestLimit
		waits := []time.Duration{settle}
		if Status(err) == 0 && !timedOut {
			// A broken connection says nothing of how far GitHub has come.
			waits = append(waits, RequestLimit-settle)
		}
		found, findErr := look(ctx, find, waits)
		switch {
		case findErr != nil:
			return nil, fmt.Errorf("%w; it may have happened all the same, and looking for it failed: %w", err, findErr)
		case found != nil:
			return found, nil
		case timedOut:
			return nil, fmt.Errorf("%w; not sent again, because the forge may still be working on it", err)
		case attempt == createAttempts:
			return nil, err
		}
	}
}

// look calls find at once, and after each wait until it finds something.
func look[T any](ctx context.Context, find func(context.Context) (*T, error), waits []time.Duration) (*T, error) {
	for _, wait := range waits {
		if found, err := find(ctx); found != nil || err != nil {
			return found, err
		}
		if err := retry.Sleep(ctx, wait); err != nil {
			return nil, err
		}
	}
	return find(ctx)
}

// notSent is a failure that came before the request left.
type notSent struct{ error }

func (e notSent) Unwrap() error { return e.error }

// NotSent marks an error of a CreateOnce create function as having come before its write.
func NotSent(err error) error { return notSent{err} }

// MayHaveHappened reports whether a write that failed with err may have been carried out.
func MayHaveHappened(err error) bool {
	if _, early := errors.AsType[notSent](err); early || retry.Untrusted(err) {
		return false
	}
	status := Status(err)
	return status == 0 || retry.ServerError(status)
}

// Status is the HTTP status with which the forge refused, or zero if err is no refusal.
func Status(err error) int { return response(err).StatusCode }

// RateLimit reports whether err is a rate limit, and how long the forge asks for: zero if it does not say.
func RateLimit(err error) (wait time.Duration, limited bool) {
	resp := response(err)
	if resp.StatusCode == 0 {
		return 0, false
	}
	if wait, limited := retry.RateLimit(&resp, []byte(err.Error())); limited {
		return wait, true
	}
	// go-github refuses by itself, with no headers, while it knows the limit to be spent.
	if primary, ok := errors.AsType[*github.RateLimitError](err); ok {
		return max(0, time.Until(primary.Rate.Reset.Time)), true
	}
	if secondary, ok := errors.AsType[*github.AbuseRateLimitError](err); ok {
		return secondary.GetRetryAfter(), true
	}
	return 0, false
}

func rateLimited(err error) bool {
	_, limited := RateLimit(err)
	return limited
}

// response is the zero Response if err is no refusal.
func response(err error) http.Response {
	if refusal, ok := errors.AsType[*github.ErrorResponse](err); ok {
		return *refusal.Response
	}
	if primary, ok := errors.AsType[*github.RateLimitError](err); ok {
		return *primary.Response
	}
	if secondary, ok := errors.AsType[*github.AbuseRateLimitError](err); ok {
		return *secondary.Response
	}
	return http.Response{}
}
