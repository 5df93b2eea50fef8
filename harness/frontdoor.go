package harness

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"runtime/debug"
	"strings"

	"github.com/forgerig/forgerig/ledger"
	"github.com/forgerig/forgerig/stubs"
)

const maxBody = stubs.MaxBody

// Handler returns the front door. It takes proxy requests and direct ones, routes them by host name
// and never forwards anything.
func (r *Rig) Handler() http.Handler { return http.HandlerFunc(r.route) }

func (r *Rig) route(w http.ResponseWriter, req *http.Request) {
	host, port := splitHost(req.Host)
	target := r.services.serving(host)
	switch direct := r.direct[req.Host]; {
	case req.Method == http.MethodConnect && direct != nil:
		// Some clients send loopback addresses to the proxy whatever NO_PROXY says.
		_ = r.server.Intercept(w, req, direct) // a client that has left needs no answer
	case target == nil || port != "" && port != "443" && port != "80":
		r.refuseStray(w, req)
	case req.Method == http.MethodConnect:
		_ = r.server.Intercept(w, req, r.Handler())
	case req.TLS == nil:
		r.serve(w, req, &service{httpsOnly{target.Service}, target.name}, "")
	default:
		r.serve(w, req, target, "")
	}
}

const ruleHTTPSOnly = "https-only"

// httpsOnly is a service as it answers on port 80.
type httpsOnly struct{ stubs.Service }

func (httpsOnly) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	ledger.EntryOf(req.Context()).Note = ledger.Note{Rule: ruleHTTPSOnly, Hint: "the request was plain HTTP"}
	host, _ := splitHost(req.Host)
	http.Redirect(w, req, "https://"+host+req.URL.RequestURI(), http.StatusMovedPermanently)
}

// serve records one request to a stub, and answers it, or holds or breaks it as the script asked.
func (r *Rig) serve(w http.ResponseWriter, req *http.Request, target *service, origin string) ledger.Note {
	entry, readErr := arrival(w, req, target.name)
	target.Describe(req, &entry.Call)
	if origin != "" {
		entry.Origin = origin
	}
	x := ledger.Begin(r.ledger, w, entry)
	req = req.WithContext(ledger.WithEntry(req.Context(), &x.Entry))
	defer recoverStub(x)
	if readErr != nil {
		refuseBody(x, readErr)
	} else {
		r.answer(x, req, target)
	}
	return x.Entry.Note
}

func arrival(w http.ResponseWriter, req *http.Request, service string) (ledger.Entry, error) {
	host, _ := splitHost(req.Host)
	entry := ledger.Entry{
		Call:   ledger.Call{Service: service, Method: req.Method, Host: host, Path: req.URL.Path, Query: req.URL.RawQuery},
		Header: req.Header,
	}
	if strings.Contains(strings.ToUpper(req.URL.RawPath), "%2F") {
		entry.RawPath = req.URL.RawPath
	}
	if req.ContentLength == 0 || ledger.IsGitPack(req.Header) {
		return entry, nil
	}
	if req.ContentLength > maxBody {
		req.Body = http.NoBody
		return entry, &http.MaxBytesError{Limit: maxBody}
	}
	req.Body = http.MaxBytesReader(w, req.Body, maxBody)
	var err error
	entry.Body, err = stubs.ReadBody(req)
	return entry, err
}

func refuseBody(x *ledger.Exchange, err error) {
	status := http.StatusBadRequest
	x.Entry.Rule, x.Entry.Hint = "incomplete-body", "the request's body did not arrive whole: "+err.Error()
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		status = http.StatusRequestEntityTooLarge
		x.Entry.Rule, x.Entry.Hint = "body-too-large", fmt.Sprintf("the request's body is over the limit of %d MiB", maxBody>>20)
	}
	http.Error(x, x.Entry.Hint, status)
	x.Finish()
}

// recoverStub closes the entry of a handler that did not return. Unless it hung up on purpose,
// that is a defect in the rig, which must not pass for the service's own behaviour.
func recoverStub(x *ledger.Exchange) {
	cause := recover()
	if cause == nil {
		return
	}
	if err, _ := cause.(error); !errors.Is(err, http.ErrAbortHandler) {
		x.Entry.Check, x.Entry.Hint = ledger.CheckUnmodelled, fmt.Sprintf("the stub crashed, which is a bug in forgerig: %v\n%s", cause, debug.Stack())
	}
	x.Abandon()
	panic(http.ErrAbortHandler)
}

func (r *Rig) refuseStray(w http.ResponseWriter, req *http.Request) {
	entry, _ := arrival(w, req, ledger.Stray) // it is refused whether its body arrived or not
	if _, port := splitHost(req.Host); port != "" && port != "443" && port != "80" {
		entry.Host = req.Host
	}
	entry.Note = ledger.Note{Rule: "unknown-host", Check: ledger.CheckStray, Hint: "no stub serves " + entry.Host}
	x := ledger.Begin(r.ledger, w, entry)
	http.Error(x, "forgerig: "+entry.Hint+", and the rig forwards nothing", http.StatusForbidden)
	x.Finish()
}

// recordDistrust explains a TLS handshake that the client refused.
func (r *Rig) recordDistrust(host string, err error) {
	r.ledger.Add(ledger.Entry{
		Call: ledger.Call{Service: ledger.Stray, Method: http.MethodConnect, Host: host},
		Note: ledger.Note{Rule: "untrusted-certificate", Check: ledger.CheckStray, Hint: fmt.Sprintf(
			"the client broke off TLS (%v): it must trust $FORGERIG_CA_FILE; on macOS and Windows, "+
				"a program built with Go 1.26 or older has to load that file into RootCAs itself", err)},
	})
}

func splitHost(hostport string) (host, port string) {
	address := url.URL{Host: hostport}
	return strings.TrimSuffix(strings.ToLower(address.Hostname()), "."), address.Port()
}
