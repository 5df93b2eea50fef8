// Package github is the forge server's GitHub provider, on the review pipeline's client.
package github

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"

	gh "github.com/google/go-github/v62/github"

	"github.com/forgerig/forgerig/internal/forge"
	"github.com/forgerig/forgerig/internal/forgeserver/provider"
	"github.com/forgerig/forgerig/internal/retry"
)

const name = "GitHub"

// Provider serves the repositories of one GitHub host.
type Provider struct {
	config forge.Config
	host   string

	mu sync.Mutex
	// Each repository has a client of its own, whose token opens no other.
	repos map[forge.Repo]*repo
}

type repo struct {
	forge.Repo
	*forge.Client
	host string
}

// New returns a provider. It sends no request.
func New(config forge.Config) (*Provider, error) {
	root, err := forge.ParseAPIURL(config.APIURL)
	if err != nil {
		return nil, err
	}
	config.Transport = stayPut{cmp.Or(config.Transport, http.DefaultTransport)}
	host := root.Host
	if config.APIURL == forge.DefaultAPIURL {
		host = "github.com"
	}
	return &Provider{config: config, host: host, repos: map[forge.Repo]*repo{}}, nil
}

// stayPut hides where a redirect leads. An issue or repository that has moved is no longer the one that the caller may touch.
type stayPut struct{ base http.RoundTripper }

func (s stayPut) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := s.base.RoundTrip(req)
	if err == nil {
		resp.Header.Del("Location")
	}
	return resp, err
}

// open returns a repository's client, with a token in hand.
func (p *Provider) open(ctx context.Context, place provider.Place) (*repo, error) {
	r, err := p.client(place.Repo)
	if err != nil {
		return nil, err
	}
	_, err = r.Token(ctx)
	if status := forge.Status(err); status == http.StatusNotFound || status == http.StatusUnprocessableEntity {
		return nil, provider.Errorf(provider.NotFound, "%s does not exist, or the server's App is not installed on it", place.Repo)
	}
	return r, explain(err)
}

func (p *Provider) client(fullName string) (*repo, error) {
	which, err := forge.ParseRepo(fullName)
	if err != nil {
		return nil, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.repos[which] == nil {
		config := p.config
		config.Repos = []forge.Repo{which}
		client, err := forge.New(config)
		if err != nil {
			return nil, err
		}
		p.repos[which] = &repo{which, client, p.host}
	}
	return p.repos[which], nil
}

// Close revokes the tokens that the provider minted.
func (p *Provider) Close(ctx context.Context) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	var errs []error
	for _, r := range p.repos {
		errs = append(errs, r.Close(ctx))
	}
	return errors.Join(errs...)
}

func (r *repo) written(number int, url string) *provider.Written {
	return &provider.Written{Host: r.host, Repo: r.String(), Number: number, URL: url}
}

// explain turns the client's error into the caller's. It passes nil through.
func explain(err error) error {
	if err == nil {
		return nil
	}
	if wait, limited := forge.RateLimit(err); limited {
		return provider.RateLimited(name, wait)
	}
	switch status := forge.Status(err); {
	case status == 0:
		return provider.NoAnswer(name, err)
	case retry.ServerError(status):
		return provider.NoAnswer(name, fmt.Errorf("it answered %d", status))
	case status < http.StatusBadRequest:
		return provider.Errorf(provider.NotFound, "the issue or repository has moved")
	case status == http.StatusNotFound, status == http.StatusGone:
		return provider.Errorf(provider.NotFound, "%s", refusal(err))
	case status == http.StatusForbidden:
		return provider.Errorf(provider.PermissionDenied, "%s", refusal(err))
	case status == http.StatusBadRequest, status == http.StatusConflict, status == http.StatusUnprocessableEntity:
		return provider.Errorf(provider.InvalidArgument, "%s", refusal(err))
	}
	return provider.Errorf(provider.Internal, "%s", refusal(err))
}

// refusal is GitHub's own account, without the URL and the Go syntax that go-github adds.
func refusal(err error) string {
	response, ok := errors.AsType[*gh.ErrorResponse](err)
	if !ok {
		return err.Error()
	}
	parts := []string{fmt.Sprintf("%s answered %d %s", name, response.Response.StatusCode, response.Message)}
	for _, detail := range response.Errors {
		if detail.Message == "" {
			detail.Message = detail.Field + " is " + detail.Code
		}
		parts = append(parts, detail.Message)
	}
	return strings.Join(parts, ": ")
}

func labelNames(labels []*gh.Label) []string {
	var names []string
	for _, label := range labels {
		names = append(names, label.GetName())
	}
	return names
}

// optional leaves an empty field out of a request.
func optional[T ~string](text T) *string {
	if text == "" {
		return nil
	}
	return new(string(text))
}
