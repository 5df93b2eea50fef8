// Package stubs holds what the service stubs have in common. Each stub is a package below this one.
package stubs

import (
	"bytes"
	"crypto/rand"
	"io"
	"net/http"
	"time"

	"github.com/forgerig/forgerig/certgen"
	"github.com/forgerig/forgerig/fixtures"
	"github.com/forgerig/forgerig/ledger"
)

// Config is what every stub is built from.
type Config struct {
	World *fixtures.World
	Keys  *certgen.Keys
	// Now is the rig's clock.
	Now func() time.Time
	// Secrets takes every credential that the stub issues. It may be nil.
	Secrets *ledger.Secrets
	// Sink takes the requests that the stub itself makes, which are webhooks. It may be nil.
	Sink ledger.Sink
	// Dir is a folder for the stub's files. The caller removes it.
	Dir string
}

// Service is a stub, as the front door sees it. All methods are safe for concurrent use.
// A handler explains a refusal, or fails a closing check, through ledger.EntryOf(r.Context()).
type Service interface {
	http.Handler
	// Serves reports whether the real service answers for a host name.
	Serves(host string) bool
	// Describe fills in what only the service knows of a request (Op, Actor, Write, Origin, and
	// Path if it has a prefix) before it is served. It changes no state.
	Describe(r *http.Request, call *ledger.Call)
	// Simulates reports whether ServeFault knows a kind of fault, other than FaultStatus.
	Simulates(kind string) bool
	// ServeFault answers with a fault, in the shape that the real service gives it.
	ServeFault(w http.ResponseWriter, r *http.Request, fault Fault)
	// CheckFilter returns an error if the filter names what the service does not have, such as
	// an unknown op, path or actor, so that a typo cannot make a negative assertion pass.
	CheckFilter(f ledger.Filter) error
	// Env returns the NAME=VALUE variables that the program under test gets for this service.
	Env() ([]string, error)
}

// Issue makes a credential that starts with prefix, and registers it under a name.
func (c Config) Issue(service, name, prefix string) string {
	value := prefix + (rand.Text() + rand.Text())[:36]
	c.Secrets.Add(ledger.Secret{Name: name, Value: value, Service: service})
	return value
}

// MaxBody is the limit of a request's body. It leaves room for GitHub's largest file, 100 MB, in base64.
const MaxBody = 160 << 20

type bufferedBody struct {
	bytes.Reader
	data []byte
}

func (*bufferedBody) Close() error { return nil }

// ReadBody reads the request's body once. It can then be read again, from here or from r.Body.
// The front door has done so for every request but git's, so a stub can use Body instead.
func ReadBody(r *http.Request) ([]byte, error) {
	if body, ok := r.Body.(*bufferedBody); ok {
		return body.data, nil
	}
	if r.Body == nil || r.Body == http.NoBody {
		return nil, nil
	}
	data := bytes.NewBuffer(make([]byte, 0, min(max(r.ContentLength, 0), MaxBody)+bytes.MinRead))
	_, err := io.Copy(data, r.Body)
	body := &bufferedBody{data: data.Bytes()}
	body.Reset(body.data)
	r.Body = body
	return body.data, err
}

// Body returns as much of the request's body as arrived. The caller must not change it.
func Body(r *http.Request) []byte {
	data, _ := ReadBody(r)
	return data
}
