package forge

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/google/go-github/v62/github"

	"github.com/forgerig/forgerig/internal/retry"
)

const (
	// renewAfter leaves five minutes of a token's hour.
	renewAfter = 55 * time.Minute
	// jwtSlack is how far the forge's clock may be from ours before it refuses a JWT.
	jwtSlack = time.Minute
	// mintGrace is how long a mint in flight may outlive its caller, so that its token can be revoked.
	mintGrace = 5 * time.Second
)

// minter holds an App's installation tokens.
type minter struct {
	config    Config
	root      *url.URL
	transport http.RoundTripper
	api       *github.Client // authenticated as the App

	mu           sync.Mutex
	installation int64
	live         []minted // the newest last
}

type minted struct {
	token string
	at    time.Time
}

func newMinter(config Config, root *url.URL) *minter {
	// A token whose answer was lost is known to nobody, so minting again is safe.
	transport := &retry.Transport{Base: config.Transport, MaxWait: config.MaxWait, RepeatWrites: true}
	return &minter{
		config:       config,
		root:         root,
		transport:    transport,
		api:          newAPI(root, &appTransport{app: config.App, base: transport}),
		installation: config.App.InstallationID,
	}
}

func (m *minter) current(ctx context.Context) (string, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if n := len(m.live); n > 0 && time.Since(m.live[n-1].at) < renewAfter {
		return m.live[n-1].token, nil
	}
	if err := context.Cause(ctx); err != nil {
		return "", err
	}
	lasting, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(mintGrace, cancel) })()
	token, err := m.mint(lasting)
	if err != nil {
		return "", err
	}
	m.live = slices.DeleteFunc(m.live, func(old minted) bool { return time.Since(old.at) > time.Hour })
	m.live = append(m.live, minted{token, time.Now()})
	return token, nil
}

func (m *minter) mint(ctx context.Context) (string, error) {
	if m.installation == 0 {
		repo := m.config.Repos[0]
		installation, _, err := m.api.Apps.FindRepositoryInstallation(ctx, repo.Owner, repo.Name)
		if err != nil {
			return "", fmt.Errorf("find the App's installation on %s: %w", repo, err)
		}
		m.installation = installation.GetID()
	}
	options := &github.InstallationTokenOptions{Permissions: m.config.Permissions}
	for _, repo := range m.config.Repos {
		options.Repositories = append(options.Repositories, repo.Name)
	}
	token, _, err := m.api.Apps.CreateInstallationToken(ctx, m.installation, options)
	if err == nil && token.GetToken() == "" {
		err = errors.New("the answer holds none")
	}
	if err != nil {
		return "", fmt.Errorf("mint an installation token: %w", err)
	}
	return token.GetToken(), nil
}

// forget drops a token that the forge has refused.
func (m *minter) forget(token string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.live = slices.DeleteFunc(m.live, func(old minted) bool { return old.token == token })
}

func (m *minter) revoke(ctx context.Context) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	var errs []error
	for _, old := range m.live {
		_, err := newAPI(m.root, m.transport).WithAuthToken(old.token).Apps.RevokeInstallationToken(ctx)
		// 401 means that the token is dead already.
		if err != nil && Status(err) != http.StatusUnauthorized {
			errs = append(errs, fmt.Errorf("revoke the installation token: %w", err))
		}
	}
	m.live = nil
	return errors.Join(errs...)
}

// appTransport signs requests as the App.
type appTransport struct {
	app  *App
	base http.RoundTripper
	skew atomic.Int64 // the forge's clock less ours
}

func (t *appTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := t.send(req)
	if err != nil || resp.StatusCode != http.StatusUnauthorized {
		return resp, err
	}
	skew := time.Until(retry.ServerTime(resp))
	if (skew - time.Duration(t.skew.Swap(int64(skew)))).Abs() < jwtSlack/2 {
		return resp, nil
	}
	resp.Body.Close()
	if req, err = retry.Rewind(req); err != nil {
		return nil, err
	}
	return t.send(req)
}

func (t *appTransport) send(req *http.Request) (*http.Response, error) {
	now := time.Now().Add(time.Duration(t.skew.Load()))
	signed, err := jwt.NewWithClaims(jwt.SigningMethodRS256, jwt.RegisteredClaims{
		Issuer:    t.app.ID,
		IssuedAt:  jwt.NewNumericDate(now.Add(-jwtSlack)),
		ExpiresAt: jwt.NewNumericDate(now.Add(10*time.Minute - jwtSlack)),
	}).SignedString(t.app.Key)
	if err != nil {
		return nil, fmt.Errorf("sign the App's JWT: %w", err)
	}
	return t.base.RoundTrip(withBearer(req, signed))
}
