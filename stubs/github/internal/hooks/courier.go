package hooks

import (
	"bytes"
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha1" //nolint:gosec // GitHub still sends this signature
	"crypto/sha256"
	"crypto/tls"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/forgerig/forgerig/internal/httpkit"
	"github.com/forgerig/forgerig/ledger"
	"github.com/forgerig/forgerig/stubs"
	"github.com/forgerig/forgerig/stubs/github/internal/forge"
)

const (
	// timeout is how long GitHub waits for an answer, in real time.
	timeout     = 10 * time.Second
	maxResponse = 64 << 10
)

var errNotLoopback = errors.New("deliveries go to loopback only")

// courier makes the deliveries of each hook one at a time, in order, and records them.
type courier struct {
	forge  *forge.Forge
	config stubs.Config
	sink   ledger.Sink
	ctx    context.Context
	cancel context.CancelFunc
	// bySeq is guarded by the forge's lock.
	bySeq map[int]*forge.Delivery

	mu sync.Mutex
	// queues has a key for each hook that has a worker.
	queues map[*forge.Hook][]*parcel
	// idle is closed when the last worker ends.
	idle chan struct{}
}

// parcel is a delivery on its way.
type parcel struct {
	*forge.Delivery
	insecure bool
	entry    ledger.Entry
}

func newCourier(f *forge.Forge, config stubs.Config) *courier {
	c := &courier{forge: f, config: config, sink: config.Sink, bySeq: map[int]*forge.Delivery{}, queues: map[*forge.Hook][]*parcel{}}
	if c.sink == nil {
		c.sink = ledger.New(config.Now)
	}
	c.ctx, c.cancel = context.WithCancel(context.Background())
	return c
}

// post queues a delivery. Its entry is in the ledger before the request that caused it is answered.
func (c *courier) post(hook *forge.Hook, message forge.Message, redelivery bool) {
	target, _ := url.Parse(hook.URL) // checked when it was set
	header, body := encode(hook, message)
	p := &parcel{
		Delivery: &forge.Delivery{Message: message, Hook: hook, Redelivery: redelivery, URL: hook.URL, Header: header},
		insecure: hook.InsecureSSL,
		entry: ledger.Entry{Header: http.Header{}, Body: body, Call: ledger.Call{
			Service: ledger.Webhook, Method: http.MethodPost, Host: target.Hostname(), Path: cmp.Or(target.Path, "/"), Query: target.RawQuery,
			Op: opOf(message.Event, message.Action), Actor: message.Sender,
		}},
	}
	for name, values := range header {
		p.entry.Header.Set(name, values[0])
	}
	c.sink.Begin(&p.entry)
	c.bySeq[p.entry.Seq] = p.Delivery

	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.queues) == 0 {
		c.idle = make(chan struct{})
	}
	queue, working := c.queues[hook]
	if c.queues[hook] = append(queue, p); !working {
		go c.work(hook)
	}
}

// encode returns the headers, in GitHub's spelling, and the body that they sign.
func encode(hook *forge.Hook, message forge.Message) (http.Header, []byte) {
	contentType, body := "application/json", message.Payload
	if hook.ContentType != "json" {
		contentType, body = "application/x-www-form-urlencoded", []byte("payload="+url.QueryEscape(string(body)))
	}
	targetType, targetID := "repository", message.RepoID
	if hook.App != nil {
		targetType, targetID = "integration", hook.App.ID
	}
	header := http.Header{
		"Accept": {"*/*"}, "Content-Type": {contentType}, "User-Agent": {"GitHub-Hookshot/f09e219"},
		"X-GitHub-Delivery": {message.GUID}, "X-GitHub-Event": {message.Event}, "X-GitHub-Hook-ID": {strconv.FormatInt(hook.ID, 10)},
		"X-GitHub-Hook-Installation-Target-ID": {strconv.FormatInt(targetID, 10)}, "X-GitHub-Hook-Installation-Target-Type": {targetType},
	}
	sign := func(digest func() hash.Hash) string {
		mac := hmac.New(digest, []byte(hook.Secret))
		mac.Write(body)
		return hex.EncodeToString(mac.Sum(nil))
	}
	if hook.Secret != "" {
		header.Set("X-Hub-Signature", "sha1="+sign(sha1.New))
		header.Set("X-Hub-Signature-256", "sha256="+sign(sha256.New))
	}
	return header, body
}

func (c *courier) work(hook *forge.Hook) {
	for p := c.next(hook); p != nil; p = c.next(hook) {
		start := time.Now()
		err := c.exchange(p)
		p.Duration = time.Since(start)
		_ = c.forge.Write(func() error {
			p.judge(err)
			c.forge.EndDelivery(p.Delivery)
			return nil
		})
		p.entry.Status, p.entry.ResponseHeader, p.entry.Response = p.Status, p.ResponseHeader, p.Response
		c.sink.Finish(&p.entry)
	}
}

// next takes a hook's next parcel or, if there is none, retires its worker.
func (c *courier) next(hook *forge.Hook) *parcel {
	c.mu.Lock()
	defer c.mu.Unlock()
	if queue := c.queues[hook]; len(queue) > 0 {
		c.queues[hook] = queue[1:]
		return queue[0]
	}
	if delete(c.queues, hook); len(c.queues) == 0 {
		close(c.idle)
	}
	return nil
}

// exchange uses a bare transport, which follows no redirect, uses no proxy and never retries.
func (c *courier) exchange(p *parcel) error {
	ctx, cancel := context.WithTimeout(c.ctx, timeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, p.URL, bytes.NewReader(p.entry.Body))
	if err != nil {
		return err
	}
	req.Header = p.Header.Clone()
	if user := req.URL.User; user != nil {
		password, _ := user.Password()
		req.SetBasicAuth(user.Username(), password)
	}
	transport := &http.Transport{
		DialContext: dialLoopback, DisableKeepAlives: true, DisableCompression: true,
		TLSClientConfig: &tls.Config{RootCAs: c.config.Keys.CA.Pool(), InsecureSkipVerify: p.insecure}, //nolint:gosec // the hook's insecure_ssl
	}
	resp, err := transport.RoundTrip(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if p.Response, err = io.ReadAll(io.LimitReader(resp.Body, maxResponse)); err == nil {
		p.Status, p.ResponseHeader = resp.StatusCode, resp.Header
	}
	return err
}

// dialLoopback asks no resolver. A server that listens on "localhost" may have either address.
func dialLoopback(ctx context.Context, network, address string) (net.Conn, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil || !httpkit.IsLoopback(host) {
		return nil, errNotLoopback
	}
	var dialer net.Dialer
	if !strings.EqualFold(host, "localhost") {
		return dialer.DialContext(ctx, network, address)
	}
	conn, err := dialer.DialContext(ctx, network, "127.0.0.1:"+port)
	if err != nil {
		if conn, err := dialer.DialContext(ctx, network, "[::1]:"+port); err == nil {
			return conn, nil
		}
	}
	return conn, err
}

// judge words the outcome, for GitHub's log and for the ledger. It needs the forge's lock.
func (p *parcel) judge(err error) {
	note := ledger.Note{Check: ledger.CheckDelivery}
	switch {
	case p.Status/100 == 2:
		p.Outcome, note = "OK", ledger.Note{}
	case err == nil:
		p.Outcome = fmt.Sprintf("Invalid HTTP Response: %d", p.Status)
		note.Hint = fmt.Sprintf("the server did not accept the delivery: %.200q", bytes.TrimSpace(p.Response))
	case errors.Is(err, context.DeadlineExceeded):
		p.Outcome, note.Rule, note.Hint = "timed out", "timed-out", fmt.Sprintf("GitHub waits %s for an answer: answer first, and do the work afterwards", timeout)
	case errors.Is(err, errNotLoopback):
		p.Outcome, note = "failed to connect to host", ledger.Note{Rule: "not-loopback", Hint: "it was not sent: " + err.Error()}
	default:
		p.Outcome, note.Rule, note.Hint = "failed to connect to host", "no-connection", ledger.Stable(err.Error())+"; is the server listening at the hook's port?"
		// A server that has answered before was stopped, and what it last did may still have caused events.
		if p.Hook.HasAnswered() {
			note.Check = ""
		}
	}
	p.entry.Note = note
}

// Await returns once no delivery is queued or in flight, those that deliveries lead to included.
func (c *courier) Await(ctx context.Context) error {
	c.mu.Lock()
	busy, idle := len(c.queues) > 0, c.idle
	c.mu.Unlock()
	if !busy {
		return nil
	}
	select {
	case <-idle:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (c *courier) stop() {
	c.cancel()
	_ = c.Await(context.Background()) // each delivery that is left now fails at once
}
