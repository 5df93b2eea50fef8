package provider

import (
	"errors"
	"fmt"
	"time"

	"github.com/forgerig/forgerig/internal/retry"
)

// Code is the kind of a failure.
type Code string

// The codes. Only ResourceExhausted and Unavailable come with a time to wait.
const (
	InvalidArgument   Code = "invalid_argument"
	NotFound          Code = "not_found"
	PermissionDenied  Code = "permission_denied"
	AlreadyExists     Code = "already_exists"
	Unimplemented     Code = "unimplemented"
	ResourceExhausted Code = "resource_exhausted"
	Unavailable       Code = "unavailable"
	Internal          Code = "internal"
)

const (
	outageWait = 5 * time.Second
	// limitWait is for a rate limit that names no time.
	limitWait = time.Minute
)

// Error is a failure as the caller is told it.
type Error struct {
	Code       Code
	Message    string
	RetryAfter time.Duration
	// MayHaveHappened is set on a write that the forge may have carried out all the same.
	MayHaveHappened bool
}

func (e *Error) Error() string { return e.Message }

// Errorf returns an *Error.
func Errorf(code Code, format string, args ...any) error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// AsError returns err as an *Error. One that is not of that type is the server's own fault.
func AsError(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	return &Error{Code: Internal, Message: err.Error()}
}

// RateLimited is the error for a rate limit.
func RateLimited(forge string, wait time.Duration) error {
	if wait <= 0 {
		wait = limitWait
	}
	return &Error{Code: ResourceExhausted, Message: forge + "'s rate limit is spent", RetryAfter: wait}
}

// NoAnswer is the error for a forge that could not be reached, or that failed.
func NoAnswer(forge string, cause error) error {
	if retry.Untrusted(cause) {
		return Errorf(Internal, "the server does not trust %s's certificate; its CA belongs in SSL_CERT_FILE: %v", forge, cause)
	}
	return &Error{Code: Unavailable, Message: fmt.Sprintf("%s is unavailable: %v", forge, cause), RetryAfter: outageWait}
}

// InDoubt marks the failure of a write that may have happened. Whatever came last, the answer to it is to retry.
func InDoubt(err error) error {
	e := *AsError(err)
	if e.RetryAfter == 0 {
		e.Code, e.RetryAfter = Unavailable, outageWait
	}
	e.MayHaveHappened = true
	e.Message += "; the write may have happened, so retry with the same request_id and arguments"
	return &e
}
