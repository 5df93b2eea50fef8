package inference_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/forgerig/forgerig/ledger"
)

type discard http.Header

func (d discard) Header() http.Header       { return http.Header(d) }
func (discard) Write(p []byte) (int, error) { return len(p), nil }
func (discard) WriteHeader(int)             {}

// BenchmarkChat measures the stub's own share of a request, without TLS or the ledger.
func BenchmarkChat(b *testing.B) {
	for name, body := range map[string]string{
		"whole":    chat("gpt-4o", "", hi),
		"streamed": chat("gpt-4o", `,"stream":true`, hi),
		"5MB":      chat("gpt-4o", "", saying(strings.Repeat(`+\treturn total - discount // cents\n`, 5<<20/37))),
	} {
		b.Run(name, func(b *testing.B) {
			r := newRig(b, chatty)
			req := r.request(chatURL, body)
			b.ReportAllocs()
			for b.Loop() {
				req.Body = io.NopCloser(strings.NewReader(body))
				r.Describe(req, &ledger.Call{})
				r.ServeHTTP(discard{}, req)
			}
		})
	}
}
