package container

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"runtime/debug"

	"github.com/forgerig/forgerig/ledger"
	"github.com/forgerig/forgerig/stubs"
)

// request is a request on its way to a stub in a container. HTTP would not do for this hop: it
// would blur where the stub flushed and how it hung up, and has no place for the stub's note.
type request struct {
	Method, Host string
	URL          *url.URL
	Header       http.Header
	Body         []byte
	Secure       bool
	Call         ledger.Call
	Fault        stubs.Fault
}

// step is what the stub did with its response since the step before.
type step struct {
	Status int
	Header http.Header
	Data   []byte
	Note   ledger.Note
	Then   ending
	// Crash is the panic that ended the stub, with its stack.
	Crash string
}

type ending int

const (
	flushed ending = iota
	finished
	hungUp
)

func newRequest(r *http.Request, call ledger.Call, fault stubs.Fault) request {
	return request{r.Method, r.Host, r.URL, r.Header, stubs.Body(r), r.TLS != nil, call, fault}
}

func (r request) toHTTP(ctx context.Context) *http.Request {
	req := &http.Request{
		Method: r.Method, Host: r.Host, URL: r.URL, Header: r.Header, RequestURI: r.URL.RequestURI(),
		Body: io.NopCloser(bytes.NewReader(r.Body)), ContentLength: int64(len(r.Body)),
	}
	if r.Secure {
		req.TLS = &tls.ConnectionState{}
	}
	return req.WithContext(ctx)
}

// forward sends a request, and does to w and to the request's entry what the stub did to its own.
func forward(conn net.Conn, w http.ResponseWriter, r *http.Request, fault stubs.Fault) error {
	defer conn.Close()
	entry := ledger.EntryOf(r.Context())
	if err := gob.NewEncoder(conn).Encode(newRequest(r, entry.Call, fault)); err != nil {
		return err
	}
	// The stub is told of a client that has left, and is still heard out.
	defer context.AfterFunc(r.Context(), func() { _ = conn.(interface{ CloseWrite() error }).CloseWrite() })()
	for steps := gob.NewDecoder(conn); ; {
		var s step
		if err := steps.Decode(&s); err != nil {
			return err
		} else if s.Crash != "" {
			return errors.New(s.Crash)
		}
		s.Note.Fault = entry.Fault // the front door's to set
		entry.Note = s.Note
		if s.Status != 0 {
			maps.Copy(w.Header(), s.Header)
			w.WriteHeader(s.Status)
		}
		if len(s.Data) > 0 {
			_, _ = w.Write(s.Data) // a client that has left shows in the context
		}
		switch s.Then {
		case finished:
			return nil
		case hungUp:
			panic(http.ErrAbortHandler)
		}
		_ = http.NewResponseController(w).Flush()
	}
}

// answer serves the request that forward sent.
func answer(ctx context.Context, conn net.Conn, stub stubs.Service) {
	var r request
	if gob.NewDecoder(conn).Decode(&r) != nil {
		return
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		_, _ = io.Copy(io.Discard, conn)
		cancel()
	}()
	w := &stepWriter{steps: gob.NewEncoder(conn), header: http.Header{}, entry: ledger.Entry{Call: r.Call}}
	defer func() {
		switch cause := recover(); cause {
		case nil:
			w.send(finished)
		case http.ErrAbortHandler:
			w.send(hungUp)
		default:
			w.next.Crash = fmt.Sprintf("%v\n%s", cause, debug.Stack())
			w.send(hungUp)
		}
	}()
	stub.ServeFault(w, r.toHTTP(ledger.WithEntry(ctx, &w.entry)), r.Fault)
}

type stepWriter struct {
	steps       *gob.Encoder
	header      http.Header
	entry       ledger.Entry
	wroteHeader bool
	next        step
}

func (w *stepWriter) Header() http.Header { return w.header }

func (w *stepWriter) WriteHeader(status int) {
	if !w.wroteHeader {
		w.wroteHeader, w.next.Status, w.next.Header = true, status, w.header
	}
}

func (w *stepWriter) Write(p []byte) (int, error) {
	w.WriteHeader(http.StatusOK)
	w.next.Data = append(w.next.Data, p...)
	return len(p), nil
}

func (w *stepWriter) Flush() {
	w.WriteHeader(http.StatusOK)
	w.send(flushed)
}

func (w *stepWriter) send(then ending) {
	w.next.Then, w.next.Note = then, w.entry.Note
	_ = w.steps.Encode(w.next) // a rig that has gone shows in the context
	w.next = step{}
}
