// Package retry repeats HTTP requests that failed for a passing reason, and only those that are safe to repeat.
package retry

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net/http"
	"strconv"
	"time"
)

const (
	// Attempts is the most times that one request is sent.
	Attempts = 4

	firstBackoff   = 200 * time.Millisecond
	defaultTimeout = 30 * time.Second
	// secondaryWait is what GitHub asks for when a secondary limit names no time.
	secondaryWait = time.Minute
	// readAhead is how much of a body must arrive before an attempt counts as answered.
	readAhead = 4 << 20
)

// Transport is an http.RoundTripper that sits out rate limits, and repeats reads after a server
// error or a broken connection. It is not for streams: it holds a response back until it has arrived.
type Transport struct {
	// Base sends the requests. Nil means http.DefaultTransport.
	Base http.RoundTripper
	// Timeout bounds each attempt. Zero means 30 seconds.
	Timeout time.Duration
	// MaxWait is the longest rate limit that is waited for. A longer one is handed to the caller.
	MaxWait time.Duration
	// RepeatWrites says that writes do no harm when they happen twice.
	RepeatWrites bool
}

// RoundTrip returns the first final answer, or else the last failure.
func (t *Transport) RoundTrip(req *http.Request) (*http.Response, error) {
	for attempt := 1; ; attempt++ {
		resp, head, err := t.send(req)
		wait, again := t.judge(req, resp, head, err, attempt)
		if !again || attempt == Attempts || !hasTime(req.Context(), wait) {
			return resp, err
		}
		next, rewindErr := Rewind(req)
		if rewindErr != nil {
			return resp, err
		}
		if resp != nil {
			resp.Body.Close()
		}
		if err := Sleep(req.Context(), wait); err != nil {
			return nil, err
		}
		req = next
	}
}

// send makes one attempt. It reads ahead, so that a truncated body fails here and can be asked for again.
func (t *Transport) send(req *http.Request) (resp *http.Response, head []byte, err error) {
	ctx, cancel := context.WithTimeout(req.Context(), cmp.Or(t.Timeout, defaultTimeout))
	base := t.Base
	if base == nil {
		base = http.DefaultTransport
	}
	if resp, err = base.RoundTrip(req.WithContext(ctx)); err != nil {
		cancel()
		return nil, nil, err
	}
	rest := resp.Body
	head, err = io.ReadAll(io.LimitReader(rest, readAhead))
	resp.Body = body{io.MultiReader(bytes.NewReader(head), rest), rest, cancel}
	if err != nil {
		resp.Body.Close()
		return nil, nil, err
	}
	return resp, head, nil
}

type body struct {
	io.Reader
	closer io.Closer
	cancel func()
}

func (b body) Close() error {
	defer b.cancel()
	return b.closer.Close()
}

func (t *Transport) judge(req *http.Request, resp *http.Response, head []byte, err error, attempt int) (wait time.Duration, again bool) {
	repeatable := t.RepeatWrites || req.Method == http.MethodGet || req.Method == http.MethodHead
	if err != nil {
		return Backoff(attempt), repeatable && !Untrusted(err)
	}
	if wait, limited := RateLimit(resp, head); limited {
		// A limited request was not carried out, so even a write can be sent again.
		wait = cmp.Or(wait, LimitBackoff(attempt))
		return wait, wait <= t.MaxWait
	}
	return Backoff(attempt), repeatable && ServerError(resp.StatusCode)
}

// RateLimit reports whether the response is a rate limit, and how long it asks the client to wait:
// zero if it does not say.
func RateLimit(resp *http.Response, body []byte) (wait time.Duration, limited bool) {
	if resp.StatusCode != http.StatusForbidden && resp.StatusCode != http.StatusTooManyRequests {
		return 0, false
	}
	if seconds, err := strconv.ParseInt(resp.Header.Get("Retry-After"), 10, 32); err == nil {
		return max(0, time.Duration(seconds)*time.Second), true
	}
	reset, err := strconv.ParseInt(resp.Header.Get("X-RateLimit-Reset"), 10, 64)
	if err == nil && resp.Header.Get("X-RateLimit-Remaining") == "0" {
		return max(0, time.Unix(reset, 0).Sub(ServerTime(resp))), true
	}
	if bytes.Contains(body, []byte("secondary rate limit")) {
		return secondaryWait, true
	}
	return 0, resp.StatusCode == http.StatusTooManyRequests
}

// ServerTime is the time by the server's clock, which need not agree with ours.
func ServerTime(resp *http.Response) time.Time {
	if date, err := http.ParseTime(resp.Header.Get("Date")); err == nil {
		return date
	}
	return time.Now()
}

// ServerError reports whether the status is a failure of the server that may pass.
func ServerError(status int) bool {
	return status >= http.StatusInternalServerError && status != http.StatusNotImplemented
}

// Untrusted reports whether the server's certificate was refused, which no retry mends.
func Untrusted(err error) bool {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	return untrusted
}

// Backoff is the pause after the given attempt, counted from 1.
func Backoff(attempt int) time.Duration { return firstBackoff << (2 * (attempt - 1)) }

// LimitBackoff is the pause after a rate limit that names none.
func LimitBackoff(attempt int) time.Duration { return time.Second << (attempt - 1) }

// Rewind returns a copy of a request that has been sent, ready to be sent again.
func Rewind(req *http.Request) (*http.Request, error) {
	next := req.Clone(req.Context())
	if req.Body == nil || req.Body == http.NoBody {
		return next, nil
	}
	if req.GetBody == nil {
		return nil, errors.New("the request body cannot be read again")
	}
	var err error
	next.Body, err = req.GetBody()
	return next, err
}

// Sleep waits, unless the context ends first.
func Sleep(ctx context.Context, wait time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(wait):
		return nil
	}
}

func hasTime(ctx context.Context, wait time.Duration) bool {
	deadline, bounded := ctx.Deadline()
	return ctx.Err() == nil && (!bounded || time.Until(deadline) > wait)
}
