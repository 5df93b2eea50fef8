// Package harness runs one rig: the stubs behind their front door, the clock, the faults and the ledger.
// Scripts, the command line and Go tests all drive this one implementation.
package harness

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os/exec"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/forgerig/forgerig/certgen"
	"github.com/forgerig/forgerig/fixtures"
	"github.com/forgerig/forgerig/internal/httpkit"
	"github.com/forgerig/forgerig/internal/proxy"
	"github.com/forgerig/forgerig/internal/seal"
	"github.com/forgerig/forgerig/internal/tempdir"
	"github.com/forgerig/forgerig/ledger"
	"github.com/forgerig/forgerig/stubs"
)

// Config sets up a rig. The zero value gives the default world.
type Config struct {
	World *fixtures.World
	// Keys defaults to those that every rig of this process shares.
	Keys *certgen.Keys
	// Sandbox is the value of FORGERIG_SANDBOX. The default is "process".
	Sandbox string
	// Sealed is set by the sealed backend, in the process that it started.
	Sealed bool
	// Site is where the model stub and the gateway run. The default is this process.
	Site Site
	// Env holds further NAME=VALUE variables for the program under test.
	Env []string
}

// Rig is a running rig. It is safe for concurrent use.
type Rig struct {
	// ProxyURL is the front door, as an HTTP proxy that answers for the real host names.
	ProxyURL string
	// GitHubURL is the GitHub stub itself, in the Enterprise layout.
	GitHubURL string
	// InferenceURL is the model stub itself.
	InferenceURL string

	config   Config
	dir      string
	clock    *Clock
	ledger   *ledger.Ledger
	server   *proxy.Server
	services services
	sealed   *seal.Network
	// direct maps the address of each direct port to its handler.
	direct    map[string]http.Handler
	traps     traps
	excuses   excuses
	artifacts artifacts
	client    *http.Client
	// ownAddresses holds every address that the rig listens on.
	ownAddresses []string
	// controlToken opens the control endpoint and the gateway.
	controlToken string
	mistake      atomic.Pointer[string]
	// vars holds the variables that need no work: addresses and the rig's own token.
	vars []string
	env  func() ([]string, error)

	closers []func() error
	close   func() error
}

// SharedKeys returns the keys that the rigs of this process use by default.
var SharedKeys = sync.OnceValues(certgen.NewKeys)

// CheckGit returns an error that says so if git is not installed.
func CheckGit() error {
	if _, err := exec.LookPath("git"); err != nil {
		return errors.New("git is not on PATH: forgerig needs it for diffs, merges and clones")
	}
	return nil
}

// Start starts a rig on loopback ports. The caller must Close it.
func Start(config Config) (*Rig, error) {
	r := &Rig{config: config, clock: &Clock{}, direct: map[string]http.Handler{}}
	r.close = sync.OnceValue(r.runClosers)
	r.env = sync.OnceValues(r.buildEnv)
	for _, step := range []func() error{CheckGit, r.applyDefaults, r.makeDir, r.startServices, r.listen, r.listenSealed, r.startControl, r.startGateway} {
		if err := step(); err != nil {
			return nil, errors.Join(err, r.Close())
		}
	}
	return r, nil
}

// Close stops the rig and removes its files. It runs no closing check: call Check first.
func (r *Rig) Close() error { return r.close() }

// Ledger returns the record of every request. It can be read until Close.
func (r *Rig) Ledger() *ledger.Ledger { return r.ledger }

// Clock returns the stubs' clock.
func (r *Rig) Clock() *Clock { return r.clock }

// World returns the world that the rig started from.
func (r *Rig) World() *fixtures.World { return r.config.World }

// Client returns a client that trusts the rig and reaches it under the real host names.
// It adds no credentials.
func (r *Rig) Client() *http.Client { return r.client }

// Token returns a user's GitHub token.
func (r *Rig) Token(user string) (string, error) { return r.services.github.Token(user) }

func (r *Rig) applyDefaults() (err error) {
	if r.config.World == nil {
		if r.config.World, err = fixtures.Default(); err != nil {
			return err
		}
	}
	if r.config.Keys == nil {
		if r.config.Keys, err = SharedKeys(); err != nil {
			return err
		}
	}
	if r.config.Site == nil {
		r.config.Site = inProcess{}
	}
	if r.config.Sandbox == "" {
		r.config.Sandbox = "process"
	}
	for _, purpose := range r.config.World.KeyPurposes() {
		r.config.Keys.RSA(purpose).Prepare()
	}
	r.ledger = ledger.New(r.clock.Now)
	r.onClose(r.ledger.Close)
	return nil
}

func (r *Rig) makeDir() (err error) {
	if r.dir, err = tempdir.New(); err != nil {
		return fmt.Errorf("make the rig's folder: %w", err)
	}
	r.onClose(func() error { return tempdir.Remove(r.dir) })
	return nil
}

func (r *Rig) stubConfig() stubs.Config {
	return stubs.Config{World: r.config.World, Keys: r.config.Keys, Now: r.clock.Now, Secrets: r.ledger.Secrets, Sink: r.ledger, Dir: r.dir}
}

func (r *Rig) listen() error {
	r.server = proxy.New(proxy.Config{CA: r.config.Keys.CA, HandshakeFailed: r.recordDistrust})
	r.onClose(r.server.Close)

	var err error
	if r.GitHubURL, err = r.listenDirect(ledger.GitHub); err != nil {
		return err
	}
	if r.InferenceURL, err = r.listenDirect(ledger.Inference); err != nil {
		return err
	}
	door, err := r.listenLoopback()
	if err != nil {
		return err
	}
	r.server.Serve(door, r.Handler())
	proxyURL := &url.URL{Scheme: "http", Host: door.Addr().String()}
	r.ProxyURL = proxyURL.String()

	transport := &http.Transport{
		Proxy: func(req *http.Request) (*url.URL, error) {
			if httpkit.IsLoopback(req.URL.Hostname()) {
				return nil, nil
			}
			return proxyURL, nil
		},
		TLSClientConfig:     &tls.Config{RootCAs: r.config.Keys.CA.Pool(), CurvePreferences: []tls.CurveID{tls.X25519}},
		MaxIdleConnsPerHost: 64,
	}
	r.client = &http.Client{Transport: transport}
	r.onClose(func() error { transport.CloseIdleConnections(); return nil })
	return nil
}

func (r *Rig) listenDirect(name string) (string, error) {
	l, err := r.listenLoopback()
	if err != nil {
		return "", err
	}
	target := r.services.named(name)
	handler := http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) { r.serve(w, req, target, "") })
	r.direct[l.Addr().String()] = handler
	r.server.ServeTLS(l, handler)
	return "https://" + l.Addr().String(), nil
}

func (r *Rig) listenLoopback() (net.Listener, error) {
	l, err := net.Listen("tcp4", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("listen on loopback: %w", err)
	}
	r.ownAddresses = append(r.ownAddresses, l.Addr().String())
	r.onClose(func() error { _ = l.Close(); return nil }) // its server may have closed it already
	return l, nil
}

// onClose registers clean-up during Start. Close runs it in reverse order.
func (r *Rig) onClose(closer func() error) { r.closers = append(r.closers, closer) }

func (r *Rig) runClosers() error {
	var errs []error
	for _, closer := range slices.Backward(r.closers) {
		errs = append(errs, closer())
	}
	return errors.Join(errs...)
}
