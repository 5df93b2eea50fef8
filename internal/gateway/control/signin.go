package control

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"sync"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/forgerig/forgerig/internal/httpkit"
)

// CheckURL returns an error unless credentials can be sent to address in private: by https, or on loopback.
func CheckURL(address string) error {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" || u.Scheme != "https" && u.Scheme != "http" {
		return fmt.Errorf("%q is not an https URL", address)
	}
	if u.Scheme == "http" && !httpkit.IsLoopback(u.Hostname()) {
		return fmt.Errorf("%q would carry credentials in the clear; use https", address)
	}
	return nil
}

// session holds an OIDC access token, and gets another when it expires.
type session struct {
	settings OIDC
	http     *http.Client

	mu      sync.Mutex
	current *oauth2.Token
}

func (s *session) token(ctx context.Context) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.current.Valid() {
		token, err := s.signIn(oidc.ClientContext(ctx, s.http))
		if err != nil {
			return "", fmt.Errorf("sign in to %s as %q: %w", s.settings.Issuer, s.settings.ClientID, err)
		}
		s.current = token
	}
	return s.current.AccessToken, nil
}

func (s *session) forget() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.current = nil
}

func (s *session) signIn(ctx context.Context) (*oauth2.Token, error) {
	if err := CheckURL(s.settings.Issuer); err != nil {
		return nil, err
	}
	issuer, err := oidc.NewProvider(ctx, s.settings.Issuer)
	if err != nil {
		return nil, err
	}
	grant := clientcredentials.Config{ClientID: s.settings.ClientID, ClientSecret: s.settings.ClientSecret, TokenURL: issuer.Endpoint().TokenURL}
	if err := CheckURL(grant.TokenURL); err != nil {
		return nil, err
	}
	if s.settings.Audience != "" {
		grant.EndpointParams = url.Values{"audience": {s.settings.Audience}}
	}
	return grant.Token(ctx)
}
