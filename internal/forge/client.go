// Package forge is the pipeline's GitHub client: go-github, with a token of its own, bounded retries,
// and writes that never happen twice.
package forge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/google/go-github/v62/github"

	"github.com/forgerig/forgerig/internal/retry"
)

// DefaultAPIURL is the REST API of github.com.
const DefaultAPIURL = "https://api.github.com"

// Config says where the forge is and who calls it.
type Config struct {
	// APIURL is the root of the REST API, with /api/v3 on an Enterprise server. Empty means DefaultAPIURL.
	APIURL string
	// App mints installation tokens. Where it is nil, Token serves.
	App   *App
	Token string
	// Repos narrows a minted token to these repositories, and finds the installation if App names none.
	Repos []Repo
	// Permissions narrows a minted token. Nil means all that the installation has.
	Permissions *github.InstallationPermissions
	// MaxWait is the longest rate limit that a call waits for. Past it, the call fails.
	MaxWait time.Duration
	// Transport sends the requests. Nil means http.DefaultTransport.
	Transport http.RoundTripper
}

// Client calls the forge. It mints when it first needs a token, and again when that one has expired.
// It is safe for concurrent use.
type Client struct {
	// API is the authenticated go-github client. It repeats reads that failed, and never a write
	// that may have happened: see CreateOnce.
	API *github.Client

	root   *url.URL
	given  string
	minter *minter // nil with a given token
}

// New checks the configuration. It sends no request.
func New(config Config) (*Client, error) {
	root, err := ParseAPIURL(config.APIURL)
	if err != nil {
		return nil, err
	}
	c := &Client{root: root, given: config.Token}
	switch {
	case config.App == nil && config.Token == "":
		return nil, errors.New("no GitHub credential: set GITHUB_APP_CLIENT_ID and GITHUB_APP_PRIVATE_KEY_FILE, or GITHUB_TOKEN")
	case config.App != nil && config.App.InstallationID == 0 && len(config.Repos) == 0:
		return nil, errors.New("the GitHub App needs an installation id, or a repository to find it by")
	case config.App != nil:
		c.minter = newMinter(config, root)
	}
	c.API = newAPI(root, &tokenTransport{c, &retry.Transport{Base: config.Transport, MaxWait: config.MaxWait}})
	return c, nil
}

// ParseAPIURL returns the root of a REST API, with a final slash. Empty means DefaultAPIURL.
func ParseAPIURL(text string) (*url.URL, error) {
	root, err := url.Parse(strings.TrimRight(cmp.Or(text, DefaultAPIURL), "/") + "/")
	if err != nil || root.Scheme != "https" || root.Host == "" {
		return nil, fmt.Errorf("the GitHub API address %q is not an https URL", text)
	}
	return root, nil
}

func newAPI(root *url.URL, transport http.RoundTripper) *github.Client {
	api := github.NewClient(&http.Client{Transport: transport, CheckRedirect: func(req *http.Request, via []*http.Request) error {
		// The transports add a credential to every request, and a redirected POST becomes a GET that seems to succeed.
		if req.URL.Scheme != root.Scheme || req.URL.Host != root.Host || req.Method != via[0].Method || len(via) > 5 {
			return http.ErrUseLastResponse
		}
		return nil
	}})
	api.BaseURL, api.UserAgent = root, "forgerig"
	return api
}

// Root is the root of the REST API, with a final slash.
func (c *Client) Root() url.URL { return *c.root }

// Token returns the token in use, minting one if need be.
func (c *Client) Token(ctx context.Context) (string, error) {
	if c.minter == nil {
		return c.given, nil
	}
	return c.minter.current(ctx)
}

// Close revokes the tokens that the client minted. A given token is left alone.
func (c *Client) Close(ctx context.Context) error {
	if c.minter == nil {
		return nil
	}
	return c.minter.revoke(ctx)
}

// Self returns a test for the account that the client acts as, so that nobody else's text can pass for its own.
func (c *Client) Self(ctx context.Context) (func(*github.User) bool, error) {
	login, err := c.login(ctx)
	if c.minter == nil && Status(err) == http.StatusForbidden && !rateLimited(err) {
		// A given installation token, such as that of an Actions job, may not ask who it is.
		return func(user *github.User) bool { return user.GetType() == "Bot" }, nil
	}
	if err != nil {
		return nil, fmt.Errorf("ask GitHub who we are: %w", err)
	}
	return func(user *github.User) bool { return strings.EqualFold(user.GetLogin(), login) }, nil
}

func (c *Client) login(ctx context.Context) (string, error) {
	if c.minter != nil {
		app, _, err := c.minter.api.Apps.Get(ctx, "")
		return app.GetSlug() + "[bot]", err
	}
	user, _, err := c.API.Users.Get(ctx, "")
	return user.GetLogin(), err
}

// tokenTransport adds the token, and replaces a minted one that the forge no longer accepts.
type tokenTransport struct {
	client *Client
	base   http.RoundTripper
}

func (t *tokenTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	token, resp, err := t.send(req)
	if err != nil || resp.StatusCode != http.StatusUnauthorized || t.client.minter == nil {
		return resp, err
	}
	resp.Body.Close()
	t.client.minter.forget(token)
	if req, err = retry.Rewind(req); err != nil {
		return nil, notSent{err}
	}
	_, resp, err = t.send(req)
	return resp, err
}

func (t *tokenTransport) send(req *http.Request) (string, *http.Response, error) {
	token, err := t.client.Token(req.Context())
	if err != nil {
		return "", nil, notSent{err}
	}
	resp, err := t.base.RoundTrip(withBearer(req, token))
	return token, resp, err
}

func withBearer(req *http.Request, token string) *http.Request {
	req = req.Clone(req.Context())
	req.Header.Set("Authorization", "Bearer "+token)
	return req
}
