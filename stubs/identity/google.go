package identity

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/forgerig/forgerig/fixtures"
	"github.com/forgerig/forgerig/internal/httpkit"
	"github.com/forgerig/forgerig/internal/jsonsize"
	"github.com/forgerig/forgerig/ledger"
	"github.com/forgerig/forgerig/stubs"
)

// CloudScope is the scope that Vertex needs.
const CloudScope = scopePrefix + "cloud-platform"

const (
	scopePrefix    = "https://www.googleapis.com/auth/"
	googleHost     = "oauth2.googleapis.com"
	googleTokenURL = "https://" + googleHost + "/token"
	googleLifetime = time.Hour
)

// ErrUnknownToken is the error for a token that the stub did not mint.
var ErrUnknownToken = errors.New("the token is neither $GOOGLE_VERTEX_AI_TOKEN nor one that the identity stub minted")

// GoogleToken is what is known of a Google access token.
type GoogleToken struct {
	// Account is a service account of the world, or fixtures.GoogleUser.
	Account string
	// Expired is set once the token's hour has passed on the rig's clock.
	Expired bool
	// Cloud is set when the token's scopes reach Google Cloud.
	Cloud bool
}

// google is Google's authorization server.
type google struct {
	cfg stubs.Config
	// user is what gcloud keeps for the person who signed in.
	user userFile
	env  func() ([]string, error)
	// grants holds a grant for each access token.
	grants sync.Map
}

type grant struct {
	account string
	scopes  []string
	expires time.Time
}

func newGoogle(cfg stubs.Config) *google {
	g := &google{cfg: cfg, user: userFile{
		Type:         "authorized_user",
		ClientID:     "forgerig.apps.googleusercontent.com",
		ClientSecret: cfg.Issue(ledger.Identity, "secret:gcloud", "d-"),
		RefreshToken: cfg.Issue(ledger.Identity, "refresh-token:"+fixtures.GoogleUser, "refresh-"),
		QuotaProject: cfg.World.Providers.ProjectID(),
	}}
	g.env = sync.OnceValues(g.writeCredentials)
	return g
}

func (g *google) endpoints() []endpoint {
	token := func(host, path string) endpoint {
		return endpoint{host: host, method: http.MethodPost, path: path, op: "google.token", serve: g.serveToken, actor: g.actor}
	}
	return []endpoint{
		token(googleHost, "/token"),
		{host: googleHost, path: "/tokeninfo"},
		{host: googleHost, path: "/revoke"},
		{host: googleHost, path: "/device/code"},
		// Some libraries ignore the key file's token_uri for one of these older addresses.
		token("www.googleapis.com", "/oauth2/v4/token"),
		{host: "www.googleapis.com", path: "/"},
		token("accounts.google.com", "/o/oauth2/token"),
		{host: "accounts.google.com", path: "/"},
		{host: "sts.googleapis.com", path: "/v1/"},
		{host: "iamcredentials.googleapis.com", path: "/v1/"},
	}
}

// GoogleToken looks up an access token, or a JWT that a service account signed in place of one.
func (s *Stub) GoogleToken(token string) (GoogleToken, error) {
	stored, _ := s.google.grants.Load(token)
	granted, minted := stored.(grant)
	if !minted {
		var err error
		if granted, err = s.google.selfSigned(token); err != nil {
			return GoogleToken{}, err
		}
	}
	return GoogleToken{
		Account: granted.account,
		Expired: !s.google.cfg.Now().Before(granted.expires),
		Cloud:   slices.Contains(granted.scopes, CloudScope) || slices.Contains(granted.scopes, scopePrefix+"aiplatform"),
	}, nil
}

func (g *google) actor(r *http.Request) string {
	granted, _ := g.authorize(r)
	return granted.account
}

func (g *google) serveToken(r *http.Request) (any, error) {
	granted, err := g.authorize(r)
	if err != nil {
		return nil, err
	}
	granted.expires = g.cfg.Now().Add(googleLifetime)
	token := g.cfg.Issue(ledger.Inference, "google-token:"+granted.account, "ya29.")
	g.grants.Store(token, granted)
	response := tokenResponse{AccessToken: token, ExpiresIn: int(googleLifetime.Seconds()) - 1, TokenType: "Bearer"}
	if granted.account == fixtures.GoogleUser {
		response.Scope = strings.Join(granted.scopes, " ")
	}
	return response, nil
}

func (g *google) authorize(r *http.Request) (grant, error) {
	params := googleParams(r)
	switch kind := params.Get("grant_type"); kind {
	case "urn:ietf:params:oauth:grant-type:jwt-bearer":
		return g.checkAssertion(params.Get("assertion"))
	case "refresh_token":
		return g.checkRefresh(r, params)
	default:
		return grant{}, badRequest("grant-type", "unsupported_grant_type", "Invalid grant_type: "+kind)
	}
}

// googleParams reads a form, or the JSON object that Google also takes.
func googleParams(r *http.Request) url.Values {
	params := form(r)
	var fields map[string]string
	if body := stubs.Body(r); httpkit.MediaType(r.Header) == "application/json" && jsonsize.Check(body) == nil && json.Unmarshal(body, &fields) == nil {
		for name, value := range fields {
			params.Set(name, value)
		}
	}
	return params
}

func (g *google) checkRefresh(r *http.Request, params url.Values) (grant, error) {
	switch id, secret := clientCredentials(r, params); {
	case id != g.user.ClientID:
		return grant{}, badClient("The OAuth client was not found.")
	case secret != g.user.ClientSecret:
		return grant{}, badClient("Unauthorized")
	case params.Get("refresh_token") != g.user.RefreshToken:
		return grant{}, badRequest("bad-credential", "invalid_grant", "Bad Request")
	}
	return grant{account: fixtures.GoogleUser, scopes: []string{CloudScope}}, nil
}
