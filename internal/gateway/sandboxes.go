package gateway

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/forgerig/forgerig/internal/gateway/control"
	"github.com/forgerig/forgerig/internal/gateway/credential"
	"github.com/forgerig/forgerig/internal/gateway/policy"
	"github.com/forgerig/forgerig/internal/proxy"
	"github.com/forgerig/forgerig/internal/suggest"
	"github.com/forgerig/forgerig/internal/yamldoc"
	"github.com/forgerig/forgerig/ledger"
)

// sandboxLifetime ends a sandbox whose owner was killed before it could delete it.
const sandboxLifetime = 24 * time.Hour

// sandbox is the gateway's side of one running command. Its fields never change.
type sandbox struct {
	control.Sandbox
	workspace *workspace
	token     string
	handle    string
	policy    *policy.Engine
	alive     context.Context
	end       context.CancelFunc
}

func (g *Gateway) createSandbox(c *call) (any, error) {
	request, err := decode[control.SandboxRequest](c)
	if err != nil {
		return nil, err
	}
	document := &policy.Document{}
	if request.Policy != "" {
		if document, err = policy.Parse(yamldoc.Source{Name: "policy", Data: []byte(request.Policy)}); err != nil {
			return nil, err
		}
	}
	s := &sandbox{
		Sandbox: control.Sandbox{Name: request.Name, Owner: c.subject, Providers: request.Providers, Expires: g.config.Now().Add(sandboxLifetime).UTC()},
		token:   rand.Text(), handle: strings.ToLower(rand.Text()[:12]), policy: policy.Compile(document),
	}
	created, err := g.as(control.RoleUser, c, func(c *call) (any, error) {
		s.workspace = c.workspace
		if err := s.check(); err != nil {
			return nil, err
		}
		s.alive, s.end = context.WithCancel(context.Background())
		s.workspace.sandboxes[s.Name] = s
		created := s.Sandbox
		created.Access = &control.Access{Token: s.token, CA: string(g.config.CA.CertPEM()), Env: s.walletLocked().Env()}
		return created, nil
	})
	if err == nil && len(request.Env) > 0 {
		// Like the probe, it is no request of the program's. The leak check reads it.
		g.record(ledger.Entry{
			Call:   ledger.Call{Service: ledger.Gateway, Method: http.MethodPost, Host: "gateway", Path: "/sandboxes", Op: ledger.OpSandboxEnv, Origin: ledger.OriginProbe},
			Status: http.StatusCreated, Body: ledger.Payload(strings.Join(request.Env, "\n")),
		})
	}
	return created, err
}

func (s *sandbox) check() error {
	if err := checkNew("sandbox", s.Name, s.workspace.sandboxes); err != nil {
		return err
	}
	setBy := map[string]string{}
	for _, name := range s.Providers {
		attached, err := s.workspace.provider(name)
		if err != nil {
			return err
		}
		for _, variable := range attached.Env {
			if other, taken := setBy[variable]; taken {
				return fmt.Errorf("the providers %q and %q both set %s", other, name, variable)
			}
			setBy[variable] = name
		}
	}
	for _, name := range s.policy.Bindings() {
		if !slices.Contains(s.Providers, name) {
			return fmt.Errorf("the policy binds the provider %q, which the sandbox does not have%s", name, suggest.Hint(name, s.Providers))
		}
	}
	return nil
}

func (s *sandbox) walletLocked() credential.Wallet {
	wallet := credential.Wallet{Handle: s.handle}
	for _, name := range s.Providers {
		if attached, ok := s.workspace.providers[name]; ok { // it is, unless the sandbox has just ended
			wallet.Credentials = append(wallet.Credentials, attached)
		}
	}
	return wallet
}

func listSandboxes(c *call) (any, error) {
	return describeAll(c.workspace.sandboxes, func(_ string, s *sandbox) control.Sandbox { return s.Sandbox }), nil
}

// ownSandbox returns the sandbox in the path, if it is the caller's or the caller is an admin.
func ownSandbox(c *call) (*sandbox, error) {
	name := c.PathValue("name")
	s := c.workspace.sandboxes[name]
	if s == nil {
		return nil, notFound("sandbox", name, c.workspace.sandboxes)
	}
	if s.Owner != c.subject && c.role() != control.RoleAdmin {
		return nil, refuse(http.StatusForbidden, "the sandbox %q belongs to another member", name)
	}
	return s, nil
}

func deleteSandbox(c *call) (any, error) {
	doomed, err := ownSandbox(c)
	c.workspace.endSandboxes(func(s *sandbox) bool { return s == doomed })
	return nil, err
}

func (w *workspace) endSandboxes(chosen func(*sandbox) bool) {
	for name, s := range w.sandboxes {
		if chosen(s) {
			s.end()
			delete(w.sandboxes, name)
		}
	}
}

// serveTunnel turns a control connection into one to the proxy, so that a gateway needs only one address.
func (g *Gateway) serveTunnel(w http.ResponseWriter, r *http.Request) {
	c, err := g.newCall(w, r)
	opened := connection{gateway: g, programs: r.URL.Query()["program"]}
	if err == nil {
		_, err = g.as(control.RoleUser, c, func(c *call) (_ any, err error) {
			opened.sandbox, err = ownSandbox(c)
			return nil, err
		})
	}
	if err == nil && r.Header.Get("Upgrade") != control.TunnelProtocol {
		err = refuse(http.StatusUpgradeRequired, "this takes an HTTP/1.1 upgrade to %s", control.TunnelProtocol)
	}
	if err != nil {
		writeError(w, err)
		return
	}
	if conn, err := proxy.Upgrade(w, control.TunnelProtocol); err == nil {
		g.server.ServeConn(conn, "", opened)
	}
}
