package linear

import (
	"cmp"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/forgerig/forgerig/internal/httpkit"
	"github.com/forgerig/forgerig/ledger"
	"github.com/forgerig/forgerig/stubs"
)

const (
	apiKeyPrefix  = "lin_api_"
	tokenLifetime = 30*24*time.Hour - time.Second
)

// credential is the API key, or a token that the OAuth application minted.
type credential struct {
	user *user
	// scopes are sorted. Every credential can read.
	scopes []string
	// expires is zero for the API key.
	expires time.Time
}

// presented returns the request's credential, without a scheme.
func presented(r *http.Request) string {
	return cmp.Or(httpkit.Bearer(r), r.Header.Get("Authorization"))
}

func (s *Stub) authenticate(r *http.Request) (*credential, *apiError) {
	value := presented(r)
	if strings.HasPrefix(value, apiKeyPrefix) && value != r.Header.Get("Authorization") {
		message := "It looks like you're trying to use an API key as a Bearer token. Remove the Bearer prefix from the Authorization header."
		return nil, inputError(ruleKeyAsBearer, message, "").withStatus(http.StatusBadRequest)
	}
	c := s.credentials[value]
	if c == nil || !c.expires.IsZero() && !s.config.Now().Before(c.expires) {
		return nil, unauthenticated()
	}
	return c, nil
}

// mayWrite refuses a credential that has neither the write scope nor the narrow one, if there is one.
func (c *credential) mayWrite(narrow string) error {
	if slices.Contains(c.scopes, "write") || slices.Contains(c.scopes, narrow) {
		return nil
	}
	wanted := "`write`"
	if narrow != "" {
		wanted += " or `" + narrow + "`"
	}
	return forbidden(ruleScope, "Invalid scope: "+wanted+" required").withStatus(http.StatusBadRequest)
}

func form(r *http.Request) url.Values {
	values, _ := url.ParseQuery(string(stubs.Body(r))) // what is malformed then counts as missing
	return values
}

func (s *Stub) knowsClient(r *http.Request) bool {
	id, secret, basic := r.BasicAuth()
	if !basic {
		id, secret = form(r).Get("client_id"), form(r).Get("client_secret")
	}
	return id == s.clientID && secret == s.clientSecret
}

type tokenResponse struct {
	AccessToken string `json:"access_token"`
	TokenType   string `json:"token_type"`
	ExpiresIn   int    `json:"expires_in"`
	Scope       string `json:"scope"`
}

type oauthError struct {
	Code        string `json:"error"`
	Description string `json:"error_description"`
}

func (s *Stub) serveToken(w http.ResponseWriter, r *http.Request) {
	grant := form(r).Get("grant_type")
	if grant == "authorization_code" || grant == "refresh_token" {
		refuse(w, r, unmodelled("the OAuth grant "+grant+" is not modelled"))
		return
	}
	scopes := strings.Fields(strings.ReplaceAll(form(r).Get("scope"), ",", " "))
	if refusal := s.checkGrant(r, grant, scopes); refusal != nil {
		refusal.write(w, r)
		return
	}
	httpkit.WriteJSON(w, http.StatusOK, tokenResponse{s.mint(scopes), "Bearer", int(tokenLifetime.Seconds()), strings.Join(scopes, " ")})
}

func (e *oauthError) write(w http.ResponseWriter, r *http.Request) {
	entry := ledger.EntryOf(r.Context())
	entry.Rule, entry.Hint = ruleOAuth, e.Description
	httpkit.WriteJSON(w, http.StatusBadRequest, e)
}

func (s *Stub) checkGrant(r *http.Request, grant string, scopes []string) *oauthError {
	enabled := s.config.World.Linear.App.ClientCredentials
	switch {
	case httpkit.MediaType(r.Header) != "application/x-www-form-urlencoded":
		return &oauthError{"invalid_request", "Invalid request: content must be application/x-www-form-urlencoded"}
	case grant != "client_credentials":
		return &oauthError{"unsupported_grant_type", "Unsupported grant type: `grant_type` is invalid"}
	case !s.knowsClient(r):
		return &oauthError{"invalid_client", "Invalid client: client is invalid"}
	case enabled != nil && !*enabled:
		return &oauthError{"Error", "Client does not support the client_credentials grant type"}
	case len(scopes) == 0:
		return &oauthError{"invalid_scope", "Missing parameter: `scope`"}
	}
	known := strings.Fields(`read write admin issues:create comments:create timeSchedule:write app:assignable
		app:mentionable customer:read customer:write initiative:read initiative:write`)
	for _, scope := range scopes {
		if !slices.Contains(known, scope) {
			return &oauthError{"invalid_scope", "Invalid scope: " + scope}
		}
	}
	return nil
}

// mint keeps the application's earlier tokens only if they have the same scopes.
func (s *Stub) mint(scopes []string) string {
	scopes = slices.Compact(slices.Sorted(slices.Values(scopes)))
	token := s.config.Issue(ledger.Linear, "linear-token", "lin_oauth_")
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.credentials, func(_ string, c *credential) bool { return c.user.app && !slices.Equal(c.scopes, scopes) })
	s.credentials[token] = &credential{s.workspace.app, scopes, s.config.Now().Add(tokenLifetime)}
	return token
}

func (s *Stub) serveRevoke(w http.ResponseWriter, r *http.Request) {
	if !s.revoke(cmp.Or(form(r).Get("token"), form(r).Get("access_token"), presented(r))) {
		(&oauthError{"invalid_token", "Unable to revoke token"}).write(w, r)
		return
	}
	httpkit.WriteEncoded(w, http.StatusOK, []byte(`{"success":true}`))
}

// revoke ends a minted token, and reports whether there was one.
func (s *Stub) revoke(token string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if c := s.credentials[token]; c == nil || !c.user.app {
		return false
	}
	delete(s.credentials, token)
	return true
}
