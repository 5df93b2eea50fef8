package egress

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"

	"github.com/forgerig/forgerig/internal/gateway/policy"
)

// Send makes one request, and follows no redirect. When the gateway breaks a request off, the upstream may
// react by answering, or by ending its stream, in good form. That is no whole answer, so it gives the cause.
func (e *Egress) Send(r *http.Request, reach policy.Reach) (*http.Response, error) {
	response, err := e.roundTrip(r, reach)
	if err != nil {
		return nil, err
	}
	if cause := brokenOff(r.Context()); cause != nil {
		_ = response.Body.Close() // the cause says more
		return nil, cause
	}
	response.Body = wholeBody{response.Body, r}
	return response, nil
}

// brokenOff returns why the gateway ended a request. A client that hangs up gives no cause, and may have had all of it.
func brokenOff(ctx context.Context) error {
	if cause := context.Cause(ctx); !errors.Is(cause, context.Canceled) {
		return cause
	}
	return nil
}

// wholeBody ends without an error only if its request was not broken off.
type wholeBody struct {
	io.ReadCloser
	request *http.Request
}

func (b wholeBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if errors.Is(err, io.EOF) {
		err = cmp.Or(brokenOff(b.request.Context()), err)
	}
	return n, err
}
