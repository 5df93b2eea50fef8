// Package linear is the forge server's Linear provider. A team stands for a repository.
package linear

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/forgerig/forgerig/internal/forgeserver/provider"
	"github.com/forgerig/forgerig/internal/retry"
	"github.com/forgerig/forgerig/internal/textutil"
)

const (
	name   = "Linear"
	host   = "linear.app"
	apiURL = "https://api.linear.app"

	formType  = "application/x-www-form-urlencoded"
	maxAnswer = 32 << 20
)

// Credentials are those of an OAuth application or, failing that, a person's API key.
type Credentials struct{ ClientID, ClientSecret, APIKey string }

// Provider serves the teams of one workspace.
type Provider struct {
	credentials Credentials

	mu    sync.Mutex
	token string
}

// New returns a provider. It sends no request.
func New(credentials Credentials) *Provider { return &Provider{credentials: credentials} }

type answer struct {
	status int
	header http.Header
	now    time.Time
	body   []byte
}

// post follows no redirect. It repeats a request freely: every create names its own id, which Linear accepts only once.
func post(ctx context.Context, path, contentType, authorization string, body []byte) (*answer, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, apiURL+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", contentType)
	req.Header.Set("User-Agent", "forgerig")
	if authorization != "" {
		req.Header.Set("Authorization", authorization)
	}
	resp, err := (&retry.Transport{RepeatWrites: true}).RoundTrip(req)
	if err != nil {
		return nil, provider.NoAnswer(name, err)
	}
	defer resp.Body.Close()
	a := &answer{status: resp.StatusCode, header: resp.Header, now: retry.ServerTime(resp)}
	if a.body, err = io.ReadAll(io.LimitReader(resp.Body, maxAnswer)); err != nil {
		return nil, provider.NoAnswer(name, err)
	}
	if wait, limited := retry.RateLimit(resp, a.body); limited {
		return nil, provider.RateLimited(name, wait)
	}
	return a, nil
}

// authorization mints a token when there is none, or when the one in use is that which Linear has refused.
func (p *Provider) authorization(ctx context.Context, refused string) (string, error) {
	if p.credentials.ClientID == "" {
		return p.credentials.APIKey, nil // a key takes no "Bearer"
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.token == "" || "Bearer "+p.token == refused {
		var err error
		if p.token, err = p.mint(ctx); err != nil {
			return "", err
		}
	}
	return "Bearer " + p.token, nil
}

func (p *Provider) mint(ctx context.Context) (string, error) {
	form := url.Values{
		"grant_type": {"client_credentials"}, "scope": {"read,write"},
		"client_id": {p.credentials.ClientID}, "client_secret": {p.credentials.ClientSecret},
	}
	a, err := post(ctx, "/oauth/token", formType, "", []byte(form.Encode()))
	if err != nil {
		return "", err
	}
	var minted struct {
		Token   string `json:"access_token"`
		Refusal string `json:"error_description"`
	}
	_ = json.Unmarshal(a.body, &minted) // what is not JSON holds no token
	switch {
	case minted.Token != "":
		return minted.Token, nil
	case minted.Refusal != "" && !retry.ServerError(a.status):
		return "", provider.Errorf(provider.Internal, "Linear refused the server's credentials: %s", minted.Refusal)
	}
	return "", cmp.Or(a.decode(nil), provider.Errorf(provider.Internal, "Linear gave the server no token"))
}

// Close revokes the token, which would otherwise last a month.
func (p *Provider) Close(ctx context.Context) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.token == "" {
		return nil
	}
	a, err := post(ctx, "/oauth/revoke", formType, "", []byte(url.Values{"token": {p.token}}.Encode()))
	// A refusal means that the token is dead already.
	if p.token = ""; err == nil && retry.ServerError(a.status) {
		err = a.decode(nil)
	}
	if err != nil {
		return fmt.Errorf("revoke the Linear token: %w", err)
	}
	return nil
}

// variables differ from one operation to the next, and Linear checks them against the query's declarations.
type variables = map[string]any

// call runs one GraphQL operation, and decodes its data into out.
func (p *Provider) call(ctx context.Context, query string, vars variables, out any) error {
	request, err := json.Marshal(struct {
		Query     string    `json:"query"`
		Variables variables `json:"variables"`
	}{textutil.OneLine(query), vars})
	if err != nil {
		return err
	}
	for refused := ""; ; {
		authorization, err := p.authorization(ctx, refused)
		if err != nil {
			return err
		}
		a, err := post(ctx, "/graphql", "application/json", authorization, request)
		if err != nil {
			return err
		}
		if a.status != http.StatusUnauthorized || refused != "" || p.credentials.ClientID == "" {
			return a.decode(out)
		}
		refused = authorization
	}
}

type graphqlError struct {
	Message    string `json:"message"`
	Extensions struct {
		Code        string `json:"code"`
		Presentable string `json:"userPresentableMessage"`
	} `json:"extensions"`
}

// decode goes by the errors in the body: Linear refuses with 200, and limits with 400.
func (a *answer) decode(data any) error {
	envelope := struct {
		Data   any            `json:"data"`
		Errors []graphqlError `json:"errors"`
	}{Data: data}
	err := json.Unmarshal(a.body, &envelope)
	switch {
	case retry.ServerError(a.status):
		return provider.NoAnswer(name, fmt.Errorf("it answered %d", a.status))
	case len(envelope.Errors) > 0:
		return a.explain(envelope.Errors[0])
	case err != nil || a.status != http.StatusOK:
		return provider.Errorf(provider.Internal, "Linear's answer, with the status %d, cannot be read", a.status)
	}
	return nil
}

func (a *answer) explain(e graphqlError) error {
	code := provider.Internal
	switch e.Extensions.Code {
	case "RATELIMITED":
		return provider.RateLimited(name, a.limitWait())
	case "FORBIDDEN":
		code = provider.PermissionDenied
	case "INPUT_ERROR", "INVALID_INPUT":
		if code = provider.InvalidArgument; strings.HasPrefix(e.Message, "Entity not found") {
			code = provider.NotFound
		}
	}
	return provider.Errorf(code, "Linear answered: %s", cmp.Or(e.Extensions.Presentable, e.Message))
}

// limitWait is the time until the budget that ran out is reset. Linear gives that in epoch milliseconds.
func (a *answer) limitWait() time.Duration {
	budget := "Complexity"
	if a.header.Get("X-RateLimit-Requests-Remaining") == "0" {
		budget = "Requests"
	}
	reset, err := strconv.ParseInt(a.header.Get("X-RateLimit-"+budget+"-Reset"), 10, 64)
	if err != nil {
		return 0
	}
	return time.UnixMilli(reset).Sub(a.now)
}
