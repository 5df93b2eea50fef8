package ledger

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync"
)

// maxRecorded is the most of one response that is kept. The rest still reaches the client.
const maxRecorded = 32 << 20

var responseBuffers = sync.Pool{New: func() any { return new([]byte) }}

// Exchange is an http.ResponseWriter that records one request. It holds the response back until
// the handler flushes or Finish is called, so the entry is there before the client has the answer.
type Exchange struct {
	Entry Entry

	sink     Sink
	client   http.ResponseWriter
	buffer   *[]byte
	sent     bool // the header has gone, so writes pass straight through
	withheld bool
	skipped  int // bytes that reached the client and were not recorded
}

// Begin records the arrival of the request that e describes. The caller must call Finish or Abandon.
func Begin(sink Sink, w http.ResponseWriter, e Entry) *Exchange {
	x := &Exchange{Entry: e, sink: sink, client: w}
	x.buffer, _ = responseBuffers.Get().(*[]byte)
	x.Entry.Response = (*x.buffer)[:0]
	sink.Begin(&x.Entry)
	return x
}

// Header implements http.ResponseWriter.
func (x *Exchange) Header() http.Header { return x.client.Header() }

// WriteHeader implements http.ResponseWriter.
func (x *Exchange) WriteHeader(status int) {
	if x.Entry.Status == 0 && status >= http.StatusOK {
		x.Entry.Status, x.Entry.ResponseHeader = status, x.client.Header()
	}
}

// Write implements http.ResponseWriter.
func (x *Exchange) Write(p []byte) (int, error) {
	x.WriteHeader(http.StatusOK)
	if x.withheld || x.skipped == 0 && len(x.Entry.Response)+len(p) <= maxRecorded && !IsGitPack(x.Header()) {
		x.Entry.Response = append(x.Entry.Response, p...)
		if !x.sent {
			return len(p), nil
		}
		x.Publish()
	} else {
		if !x.sent {
			x.Flush()
		}
		x.skipped += len(p)
	}
	return x.client.Write(p)
}

// Flush publishes the response so far in the ledger, and then sends it.
func (x *Exchange) Flush() {
	if x.withheld {
		return
	}
	x.WriteHeader(http.StatusOK)
	x.Publish()
	x.send()
	_ = http.NewResponseController(x.client).Flush() // a client that has left shows in the next Write
}

// Publish shows the entry to those who wait for it, although it is not finished.
func (x *Exchange) Publish() { x.sink.Update(&x.Entry) }

// Withhold keeps all of the response from the client until Finish, even if the handler flushes.
func (x *Exchange) Withhold() { x.withheld = true }

// Finish records the outcome, and then sends what the client does not have yet.
func (x *Exchange) Finish() {
	x.WriteHeader(http.StatusOK)
	x.record()
	if size := len(x.Entry.Response); !x.sent && size > 0 && x.Header().Get("Trailer") == "" {
		x.Header()["Content-Length"] = []string{strconv.Itoa(size)}
	}
	x.send()
	x.release()
}

// SendHalf sends the header of a withheld response and half of the body that it announces.
// The entry keeps all of it.
func (x *Exchange) SendHalf() {
	x.WriteHeader(http.StatusOK)
	x.Publish()
	if response := x.Entry.Response; len(response) > 0 {
		x.Header().Set("Content-Length", strconv.Itoa(len(response)))
		x.client.WriteHeader(x.Entry.Status)
		_, _ = x.client.Write(response[:len(response)/2]) // the connection is about to be broken anyway
		_ = http.NewResponseController(x.client).Flush()
	}
}

// Abandon records the outcome and sends nothing more.
func (x *Exchange) Abandon() {
	x.record()
	x.release()
}

func (x *Exchange) record() {
	if x.skipped > 0 {
		x.Entry.Response = fmt.Appendf(x.Entry.Response, "(%d bytes not recorded)", x.skipped)
	}
	x.sink.Finish(&x.Entry)
}

func (x *Exchange) send() {
	if !x.sent {
		x.sent = true
		x.client.WriteHeader(x.Entry.Status)
		_, _ = x.client.Write(x.Entry.Response) // nothing can be done for a client that has left
	}
}

func (x *Exchange) release() {
	if cap(x.Entry.Response) <= 1<<20 {
		*x.buffer = x.Entry.Response
		responseBuffers.Put(x.buffer)
	}
	x.Entry.Response = nil
}

// IsGitPack reports whether a message carries git's binary protocol, which is passed on unrecorded.
func IsGitPack(header http.Header) bool {
	return strings.HasPrefix(header.Get("Content-Type"), "application/x-git-")
}

type entryKey struct{}

// WithEntry returns a context from which a handler can annotate e.
func WithEntry(ctx context.Context, e *Entry) context.Context {
	return context.WithValue(ctx, entryKey{}, e)
}

// EntryOf returns the entry of the request being served, for its handler to set the Note.
// Where nothing is recorded, it returns a throwaway one.
func EntryOf(ctx context.Context) *Entry {
	if e, ok := ctx.Value(entryKey{}).(*Entry); ok {
		return e
	}
	return &Entry{}
}
