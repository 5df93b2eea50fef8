package egress

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/forgerig/forgerig/internal/gateway/policy"
)

// politeUpstream calls itself, and then answers in good form whether or not the request still stands.
type politeUpstream func()

func (before politeUpstream) RoundTrip(*http.Request) (*http.Response, error) {
	before()
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader("part"))}, nil
}

func TestWhatIsBrokenOffIsNoAnswer(t *testing.T) {
	tooLate := errors.New("too late")
	for _, beforeHeaders := range []bool{true, false} {
		ctx, cancel := context.WithCancelCause(t.Context())
		e := &Egress{Upstream: politeUpstream(func() {
			if beforeHeaders {
				cancel(tooLate)
			}
		})}
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, "https://model.test/", nil)
		require.NoError(t, err)
		response, err := e.Send(request, policy.Reach{})
		if cancel(tooLate); !beforeHeaders {
			require.NoError(t, err)
			_, err = io.ReadAll(response.Body)
			require.NoError(t, response.Body.Close())
		}
		require.ErrorIs(t, err, tooLate)
	}
}
