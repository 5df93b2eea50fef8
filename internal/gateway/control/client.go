package control

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
)

const maxResponseBytes = 16 << 20

// Client calls one gateway's control API. It is safe for concurrent use.
type Client struct {
	url     string
	token   string
	session *session // nil without OIDC
	http    *http.Client
}

// New returns a client for a target that Resolve has completed. It makes no request.
// A nil transport honours HTTPS_PROXY and the system's trust.
func New(target Target, transport http.RoundTripper) (*Client, error) {
	if err := CheckURL(target.URL); err != nil {
		return nil, fmt.Errorf("gateway: %w", err)
	}
	if transport == nil {
		// HTTP/1 only, since DialProxy upgrades the connection.
		protocols := &http.Protocols{}
		protocols.SetHTTP1(true)
		transport = &http.Transport{Proxy: http.ProxyFromEnvironment, Protocols: protocols}
	}
	c := &Client{url: strings.TrimRight(target.URL, "/"), token: target.Token}
	c.http = &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	if target.OIDC != nil {
		c.session = &session{settings: *target.OIDC, http: c.http}
	}
	return c, nil
}

// Close releases idle connections.
func (c *Client) Close() { c.http.CloseIdleConnections() }

// Info describes the gateway and the caller.
func (c *Client) Info(ctx context.Context) (Info, error) { return fetch[Info](ctx, c, "/v1/info") }

// CreateWorkspace needs a platform admin. A name is a DNS label.
func (c *Client) CreateWorkspace(ctx context.Context, name string) error {
	return c.call(ctx, http.MethodPost, "/v1/workspaces", Workspace{Name: name}, nil)
}

// Workspaces lists the workspaces that the caller belongs to.
func (c *Client) Workspaces(ctx context.Context) ([]Workspace, error) {
	return fetch[[]Workspace](ctx, c, "/v1/workspaces")
}

// DeleteWorkspace fails while the workspace has providers or sandboxes. Its members and route go with it.
func (c *Client) DeleteWorkspace(ctx context.Context, name string) error {
	return c.call(ctx, http.MethodDelete, in(name), nil, nil)
}

// SetMember adds a member, or changes its role.
func (c *Client) SetMember(ctx context.Context, workspace string, member Member) error {
	return c.call(ctx, http.MethodPost, in(workspace, "members"), member, nil)
}

// Members lists a workspace's members.
func (c *Client) Members(ctx context.Context, workspace string) ([]Member, error) {
	return fetch[[]Member](ctx, c, in(workspace, "members"))
}

// RemoveMember also ends the member's sandboxes.
func (c *Client) RemoveMember(ctx context.Context, workspace, subject string) error {
	return c.call(ctx, http.MethodDelete, in(workspace, "members", subject), nil, nil)
}

// CreateProvider fails if the name is taken.
func (c *Client) CreateProvider(ctx context.Context, workspace string, provider Provider) error {
	return c.call(ctx, http.MethodPost, in(workspace, "providers"), provider, nil)
}

// RotateCredential replaces a provider's credential, for running sandboxes too.
func (c *Client) RotateCredential(ctx context.Context, workspace, name, credential string) error {
	return c.call(ctx, http.MethodPut, in(workspace, "providers", name, "credential"), Provider{Credential: credential}, nil)
}

// Provider returns a provider, without its credential.
func (c *Client) Provider(ctx context.Context, workspace, name string) (Provider, error) {
	return fetch[Provider](ctx, c, in(workspace, "providers", name))
}

// Providers lists a workspace's providers, without their credentials.
func (c *Client) Providers(ctx context.Context, workspace string) ([]Provider, error) {
	return fetch[[]Provider](ctx, c, in(workspace, "providers"))
}

// DeleteProvider fails while a sandbox uses the provider. A route to it goes with it.
func (c *Client) DeleteProvider(ctx context.Context, workspace, name string) error {
	return c.call(ctx, http.MethodDelete, in(workspace, "providers", name), nil, nil)
}

// SetRoute probes the model, and points inference.local at it if it answers.
func (c *Client) SetRoute(ctx context.Context, workspace string, route Route) error {
	return c.call(ctx, http.MethodPut, in(workspace, "inference"), route, nil)
}

// Route returns the workspace's route. IsNotFound tells when there is none.
func (c *Client) Route(ctx context.Context, workspace string) (Route, error) {
	return fetch[Route](ctx, c, in(workspace, "inference"))
}

// DeleteRoute removes the workspace's route.
func (c *Client) DeleteRoute(ctx context.Context, workspace string) error {
	return c.call(ctx, http.MethodDelete, in(workspace, "inference"), nil, nil)
}

// CreateSandbox returns a sandbox with its Access.
func (c *Client) CreateSandbox(ctx context.Context, workspace string, request SandboxRequest) (Sandbox, error) {
	var sandbox Sandbox
	err := c.call(ctx, http.MethodPost, in(workspace, "sandboxes"), request, &sandbox)
	if err == nil && sandbox.Access == nil {
		err = fmt.Errorf("the gateway at %s returned a sandbox with no access", c.url)
	}
	return sandbox, err
}

// Sandboxes lists a workspace's sandboxes.
func (c *Client) Sandboxes(ctx context.Context, workspace string) ([]Sandbox, error) {
	return fetch[[]Sandbox](ctx, c, in(workspace, "sandboxes"))
}

// DeleteSandbox voids the sandbox's token and placeholders, and ends its requests.
func (c *Client) DeleteSandbox(ctx context.Context, workspace, name string) error {
	return c.call(ctx, http.MethodDelete, in(workspace, "sandboxes", name), nil, nil)
}

// DialProxy opens a connection to the gateway's proxy through the control endpoint.
// Requests on it still need the sandbox's token. The programs are those that the policy's binaries
// are matched against: the one that wants the connection, and its ancestors.
func (c *Client) DialProxy(ctx context.Context, workspace, sandbox string, programs ...string) (io.ReadWriteCloser, error) {
	header := http.Header{"Connection": {"Upgrade"}, "Upgrade": {TunnelProtocol}}
	response, err := c.send(ctx, http.MethodGet, in(workspace, "sandboxes", sandbox, "proxy")+"?"+url.Values{"program": programs}.Encode(), header, nil)
	if err != nil {
		return nil, err
	}
	if conn, ok := response.Body.(io.ReadWriteCloser); ok && response.StatusCode == http.StatusSwitchingProtocols {
		return conn, nil
	}
	defer response.Body.Close()
	return nil, c.refusal(response)
}

func in(workspace string, segments ...string) string {
	path := "/v1/workspaces"
	for _, segment := range append([]string{cmp.Or(workspace, DefaultWorkspace)}, segments...) {
		path += "/" + url.PathEscape(segment)
	}
	return path
}

func fetch[T any](ctx context.Context, c *Client, path string) (T, error) {
	var out T
	err := c.call(ctx, http.MethodGet, path, nil, &out)
	return out, err
}

func (c *Client) call(ctx context.Context, method, path string, message, out any) error {
	var body []byte
	if message != nil {
		body, _ = json.Marshal(message) // the messages hold nothing that can fail to encode
	}
	response, err := c.send(ctx, method, path, http.Header{"Content-Type": {"application/json"}}, body)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		return c.refusal(response)
	}
	if out == nil {
		return nil
	}
	if err := json.NewDecoder(io.LimitReader(response.Body, maxResponseBytes)).Decode(out); err != nil {
		return fmt.Errorf("read the answer of the gateway at %s: %w", c.url, err)
	}
	return nil
}

// send signs in again, once, if the gateway's clock says that the OIDC token is over before ours does.
func (c *Client) send(ctx context.Context, method, path string, header http.Header, body []byte) (*http.Response, error) {
	response, err := c.sendOnce(ctx, method, path, header, body)
	if err != nil || c.session == nil || !strings.Contains(response.Header.Get("WWW-Authenticate"), "expired") {
		return response, err
	}
	_ = response.Body.Close()
	c.session.forget()
	return c.sendOnce(ctx, method, path, header, body)
}

func (c *Client) sendOnce(ctx context.Context, method, path string, header http.Header, body []byte) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.url+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	token := c.token
	if c.session != nil {
		if token, err = c.session.token(ctx); err != nil {
			return nil, err
		}
	}
	request.Header = header.Clone()
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := c.http.Do(request)
	if err != nil {
		return nil, fmt.Errorf("reach the gateway: %w", err)
	}
	return response, nil
}

// refusal has no Status if the answer is not a gateway's, so that another server's 404 never passes for "already gone".
func (c *Client) refusal(response *http.Response) error {
	refusal := &Error{Status: response.StatusCode}
	if json.NewDecoder(io.LimitReader(response.Body, maxResponseBytes)).Decode(refusal) != nil || refusal.Message == "" {
		return fmt.Errorf("%s answered %s, and not as a gateway does", c.url, response.Status)
	}
	return refusal
}
