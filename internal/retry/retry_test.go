package retry

import (
	"context"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type answer func(*http.Request) (*http.Response, error)

func (a answer) RoundTrip(req *http.Request) (*http.Response, error) { return a(req) }

func status(code int, body string, header ...string) answer {
	return func(*http.Request) (*http.Response, error) {
		resp := &http.Response{StatusCode: code, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(body))}
		for i := 0; i < len(header); i += 2 {
			resp.Header.Set(header[i], header[i+1])
		}
		return resp, nil
	}
}

func TestTransport(t *testing.T) {
	reset := answer(func(*http.Request) (*http.Response, error) { return nil, io.ErrUnexpectedEOF })
	truncated := answer(func(*http.Request) (*http.Response, error) {
		return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(iotest.ErrReader(io.ErrUnexpectedEOF))}, nil
	})
	stall := answer(func(req *http.Request) (*http.Response, error) {
		<-req.Context().Done()
		return nil, req.Context().Err()
	})
	spent := status(403, "", "X-RateLimit-Remaining", "0", "X-RateLimit-Reset", "1007", "Date", "Thu, 01 Jan 1970 00:16:40 GMT")
	for name, c := range map[string]struct {
		method       string
		failure      answer
		times, sends int
		waited       time.Duration
	}{
		"a read after 502":                {"GET", status(502, ""), 1, 2, firstBackoff},
		"a read after a reset":            {"GET", reset, 1, 2, firstBackoff},
		"a read that was cut short":       {"GET", truncated, 1, 2, firstBackoff},
		"a read that stalls":              {"GET", stall, 1, 2, defaultTimeout + firstBackoff},
		"a read that keeps failing":       {"GET", status(502, ""), 99, Attempts, 4200 * time.Millisecond},
		"not a write after 502":           {"POST", status(502, ""), 1, 1, 0},
		"not a write after a reset":       {"POST", reset, 1, 1, 0},
		"not a refusal":                   {"GET", status(403, "", "X-RateLimit-Remaining", "12", "X-RateLimit-Reset", "1"), 1, 1, 0},
		"not what is not implemented":     {"GET", status(501, ""), 1, 1, 0},
		"a write after Retry-After":       {"POST", status(403, "", "Retry-After", "3"), 1, 2, 3 * time.Second},
		"a reset by the server's clock":   {"POST", spent, 1, 2, 7 * time.Second},
		"a secondary limit with no time":  {"POST", status(403, "exceeded a secondary rate limit"), 1, 2, time.Minute},
		"429 with no time":                {"POST", status(429, ""), 2, 3, 3 * time.Second},
		"not a limit that lasts too long": {"GET", status(429, "", "Retry-After", "61"), 1, 1, 0},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				sends, start := 0, time.Now()
				transport := &Transport{MaxWait: time.Minute, Base: answer(func(req *http.Request) (*http.Response, error) {
					body, _ := io.ReadAll(req.Body)
					assert.Equal(t, "whole", string(body))
					if sends++; sends <= c.times {
						return c.failure(req)
					}
					return status(200, "")(req)
				})}
				req, err := http.NewRequest(c.method, "https://forge.test", strings.NewReader("whole"))
				require.NoError(t, err)
				resp, err := transport.RoundTrip(req)
				if err == nil {
					resp.Body.Close()
				}
				assert.Equal(t, c.sends > c.times, err == nil && resp.StatusCode == http.StatusOK)
				assert.Equal(t, c.sends, sends)
				assert.Equal(t, c.waited, time.Since(start))
			})
		})
	}
}

func TestTransport_HandsOverALimitThatOutlastsTheCaller(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, "https://forge.test", nil)
	require.NoError(t, err)
	resp, err := (&Transport{MaxWait: time.Minute, Base: status(429, "later", "Retry-After", "45")}).RoundTrip(req)
	require.NoError(t, err)
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	require.NoError(t, err)
	assert.Equal(t, "later", string(body))
}
