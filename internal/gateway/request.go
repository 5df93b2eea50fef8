package gateway

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/forgerig/forgerig/internal/gateway/control"
	"github.com/forgerig/forgerig/internal/gateway/credential"
	"github.com/forgerig/forgerig/internal/gateway/policy"
	"github.com/forgerig/forgerig/ledger"
)

// maxBodyBytes is the largest request body. Each is read whole, since rules and placeholders apply to it.
const maxBodyBytes = 64 << 20

// hiddenCredential stands for a real value that the sandbox has no placeholder for.
const hiddenCredential = "<credential>"

var errSandboxEnded = errors.New("the sandbox has ended")

// passage is one request of a sandbox, on its way through the gateway.
type passage struct {
	gateway *Gateway
	to      destination
	secure  bool
	request policy.Request
	// decision is nil for inference.local, and for a request that is refused before the policy sees it.
	decision *policy.Decision
	exchange *ledger.Exchange
	// cut is set when a response that has begun cannot be completed.
	cut bool

	// What the workspace held when the request arrived.
	wallet      credential.Wallet
	route       *route
	routeSecret *credential.Secret
	mask        *credential.Mask
}

func (c connection) serveRequest(w http.ResponseWriter, r *http.Request, to destination, secure bool) {
	g, s := c.gateway, c.sandbox
	ctx, cancel := context.WithCancelCause(r.Context())
	defer cancel(nil)
	defer context.AfterFunc(s.alive, func() { cancel(errSandboxEnded) })()

	p := &passage{gateway: g, to: to, secure: secure}
	refusal := p.read(w, r)
	p.request.Programs = c.programs
	if !p.snapshot(s) {
		refusal = policy.Refuse(http.StatusForbidden, policy.CodeDenied, "sandbox-ended", errSandboxEnded.Error())
	}
	if refusal == nil && to.host != policy.InferenceHost {
		p.decision = s.policy.Decide(&p.request)
		refusal = p.decision.Refusal
	}
	p.exchange = ledger.Begin(g.config.Sink, w, p.entry())
	if refusal == nil && p.decision == nil {
		refusal = p.infer(ctx)
	} else if refusal == nil {
		refusal = p.forward(ctx)
	}
	if refusal != nil {
		writeRefusal(p.exchange, r, &p.request, refusal)
	}
	if p.cut {
		p.exchange.Abandon()
		panic(http.ErrAbortHandler) // or the client would take the part for the whole
	}
	p.exchange.Finish()
}

// snapshot reports whether the sandbox is still running.
func (p *passage) snapshot(s *sandbox) bool {
	now := p.gateway.config.Now()
	p.gateway.mu.RLock()
	defer p.gateway.mu.RUnlock()
	p.wallet, p.route = s.walletLocked(), s.workspace.route
	p.mask = p.wallet.Mask()
	if p.route != nil {
		p.routeSecret = s.workspace.providers[p.route.Provider].Secret
		p.mask.Add(p.routeSecret, hiddenCredential)
	}
	return s.alive.Err() == nil && !now.After(s.Expires)
}

// read fills in p.request, as far as it can be.
func (p *passage) read(w http.ResponseWriter, r *http.Request) *policy.Refusal {
	rawPath, rawQuery, _ := strings.Cut(originForm(r), "?")
	p.request = policy.Request{
		Method: r.Method, Host: p.to.host, Port: p.to.port, Header: endToEnd(r.Header),
		Path: policy.Path{Escaped: rawPath, Decoded: r.URL.Path}, RawQuery: rawQuery,
	}
	if p.request.Header.Get("User-Agent") == control.ProbeUserAgent { // which a ledger leaves out of assertions
		p.request.Header.Set("User-Agent", "sandbox")
	}
	path, err := policy.Canonical(rawPath)
	if err != nil {
		return policy.Refuse(http.StatusBadRequest, policy.CodeBadTarget, "bad-target", err.Error())
	}
	p.request.Path = path
	if refusal := p.checkHead(r); refusal != nil {
		return refusal
	}
	limit := int64(maxBodyBytes)
	if p.to.host == policy.InferenceHost {
		limit = maxPromptBytes - 1
	}
	if r.ContentLength <= limit {
		if p.request.Body, err = io.ReadAll(http.MaxBytesReader(w, r.Body, limit)); err == nil {
			return nil
		} else if int64(len(p.request.Body)) < limit {
			return policy.Refuse(http.StatusBadRequest, "invalid_request", "bad-body", "the body was cut short")
		}
	}
	p.request.Body = nil
	return policy.Refuse(http.StatusRequestEntityTooLarge, "request_too_large", "too-large", fmt.Sprintf("the body is over the limit of %d bytes", limit))
}

// originForm returns the path and query as they were sent.
func originForm(r *http.Request) string {
	if r.URL.Scheme == "" {
		return r.RequestURI
	}
	_, rest, _ := strings.Cut(r.RequestURI, "://")
	if i := strings.IndexAny(rest, "/?"); i >= 0 {
		return "/" + strings.TrimPrefix(rest[i:], "/")
	}
	return "/"
}

// overrides holds the headers with which some servers let a request become another one.
var overrides = []string{"X-Http-Method-Override", "X-Http-Method", "X-Method-Override", "X-Original-Url", "X-Rewrite-Url", "X-Forwarded-Host"}

func (p *passage) checkHead(r *http.Request) *policy.Refusal {
	named, _ := parseDestination(r.Host, p.secure)
	if named.host != p.to.host || named.port != p.to.port && (&url.URL{Host: r.Host}).Port() != "" {
		return policy.Refuse(http.StatusForbidden, policy.CodeDenied, "host-mismatch", fmt.Sprintf("the Host header %q differs from the CONNECT target %s", r.Host, p.to))
	}
	if r.Method != strings.ToUpper(r.Method) || r.Method == http.MethodTrace || r.Method == http.MethodConnect {
		return policy.Refuse(http.StatusBadRequest, policy.CodeBadTarget, "bad-target", fmt.Sprintf("the method %s is not forwarded", r.Method))
	}
	if strings.ContainsAny(p.request.RawQuery, "# ") {
		return policy.Refuse(http.StatusBadRequest, policy.CodeBadTarget, "bad-target", "the query has a fragment or a space")
	}
	override := ""
	for name := range r.Header {
		if slices.Contains(overrides, http.CanonicalHeaderKey(strings.ReplaceAll(name, "_", "-"))) {
			override = "the header " + name
		}
	}
	if r.URL.Query().Has("_method") {
		override = "the parameter _method"
	}
	if override != "" {
		return policy.Refuse(http.StatusBadRequest, policy.CodeBadTarget, "override", override+" could turn this into another request than the policy sees")
	}
	return nil
}

// endToEnd returns a copy of a header without the fields that concern one connection only.
func endToEnd(header http.Header) http.Header {
	kept := header.Clone()
	for _, list := range header["Connection"] {
		for name := range strings.SplitSeq(list, ",") {
			kept.Del(strings.TrimSpace(name))
		}
	}
	for _, name := range []string{"Connection", "Proxy-Connection", "Proxy-Authorization", "Proxy-Authenticate", "Keep-Alive", "Te", "Trailer", "Transfer-Encoding", "Upgrade", "Expect", "Alt-Svc"} {
		delete(kept, name)
	}
	return kept
}

func (p *passage) entry() ledger.Entry {
	r := &p.request
	e := ledger.Entry{
		Call:   ledger.Call{Service: ledger.Gateway, Method: r.Method, Host: r.Host, Path: r.Path.Decoded, Query: r.RawQuery},
		Header: r.Header,
	}
	if p.decision != nil {
		var ops []string
		ops, e.Write = p.decision.Describe()
		e.Op = strings.Join(ops, ",")
	}
	if !ledger.IsGitPack(r.Header) {
		e.Body = r.Body
	}
	return e
}

// forward sends on a request that the policy allows.
func (p *passage) forward(ctx context.Context) *policy.Refusal {
	target := p.to.url(p.secure)
	target.Path, target.RawPath, target.RawQuery = p.request.Path.Decoded, p.request.Path.Escaped, p.request.RawQuery
	out := (&http.Request{Method: p.request.Method, URL: target, Host: target.Host, Header: p.request.Header.Clone()}).WithContext(ctx)
	body, refusal := p.wallet.Swap(out, &p.request, p.decision)
	if refusal != nil {
		return refusal
	}
	if refusal := p.decision.Spend(); refusal != nil {
		return refusal
	}
	if waived := p.decision.Audited; waived != nil {
		p.exchange.Entry.Rule, p.exchange.Entry.Hint = "audit", waived.Hint
	}
	out.Body = http.NoBody
	if len(body) > 0 {
		out.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
		out.Body, out.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	}
	out.Header.Del("Content-Length")
	out.Header.Del("Accept-Encoding") // the transport asks for what it can decode, so that the response can be searched
	if out.Header["User-Agent"] == nil {
		out.Header.Set("User-Agent", "") // or the transport would add its own
	}
	response, err := p.gateway.egress.Send(out, p.decision.Reach())
	if err != nil {
		return p.unreachable(http.StatusBadGateway, err)
	}
	defer response.Body.Close()
	return p.respond(response, func() {})
}
