package identity

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"math/big"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/forgerig/forgerig/fixtures"
	"github.com/forgerig/forgerig/internal/textutil"
	"github.com/forgerig/forgerig/ledger"
	"github.com/forgerig/forgerig/stubs"
)

// IssuerURL is the OIDC issuer's address, behind the front door.
const IssuerURL = "https://" + issuerHost

const (
	issuerHost     = "oidc.forgerig.test"
	issuerLifetime = 5 * time.Minute
)

// issuer is an OIDC provider that grants client credentials. Its tokens carry roles as Keycloak's do.
type issuer struct {
	cfg     stubs.Config
	clients []fixtures.OIDCClient

	mu sync.Mutex
	// The keys from oldest to newest are published, and the newest signs.
	oldest, newest int
	minted         int
}

func newIssuer(cfg stubs.Config) *issuer {
	clients := slices.Clone(cfg.World.Identity.Clients)
	for i, client := range clients {
		if name := "secret:" + client.ID; client.Secret == "" {
			clients[i].Secret = cfg.Issue(ledger.Identity, name, "")
		} else {
			cfg.Secrets.Add(ledger.Secret{Name: name, Value: client.Secret, Service: ledger.Identity})
		}
	}
	return &issuer{cfg: cfg, clients: clients}
}

func (i *issuer) endpoints() []endpoint {
	return []endpoint{
		{host: issuerHost, method: http.MethodGet, path: "/.well-known/openid-configuration", op: "oidc.discovery", serve: serveDiscovery},
		{host: issuerHost, method: http.MethodGet, path: "/jwks", op: "oidc.jwks", serve: i.serveKeys},
		{host: issuerHost, method: http.MethodPost, path: "/token", op: "oidc.token", serve: i.serveToken, actor: i.actor},
		{host: issuerHost, method: http.MethodPost, path: "/keys/rotate", op: "oidc.rotate", serve: i.serveRotate, origin: ledger.OriginScript},
		{host: issuerHost, path: "/authorize"},
	}
}

func (i *issuer) env() []string {
	if len(i.clients) == 0 {
		return nil
	}
	first := i.clients[0]
	env := []string{
		"OPENSHELL_OIDC_ISSUER=" + IssuerURL,
		"OPENSHELL_OIDC_AUDIENCE=" + first.Audiences[0],
		"OPENSHELL_OIDC_CLIENT_ID=" + first.ID,
		"OPENSHELL_OIDC_CLIENT_SECRET=" + first.Secret,
	}
	for _, client := range i.clients {
		env = append(env, "FORGERIG_OIDC_SECRET_"+textutil.EnvName(client.ID)+"="+client.Secret)
	}
	return env
}

func serveDiscovery(*http.Request) (any, error) {
	return struct {
		Issuer        string   `json:"issuer"`
		Authorization string   `json:"authorization_endpoint"`
		Token         string   `json:"token_endpoint"`
		Keys          string   `json:"jwks_uri"`
		Grants        []string `json:"grant_types_supported"`
		Responses     []string `json:"response_types_supported"`
		Subjects      []string `json:"subject_types_supported"`
		Algorithms    []string `json:"id_token_signing_alg_values_supported"`
		ClientAuth    []string `json:"token_endpoint_auth_methods_supported"`
	}{
		IssuerURL, IssuerURL + "/authorize", IssuerURL + "/token", IssuerURL + "/jwks",
		[]string{"client_credentials"}, []string{"code"}, []string{"public"}, []string{"RS256"},
		[]string{"client_secret_basic", "client_secret_post"},
	}, nil
}

type webKey struct {
	ID        string `json:"kid"`
	Type      string `json:"kty"`
	Algorithm string `json:"alg"`
	Use       string `json:"use"`
	Modulus   string `json:"n"`
	Exponent  string `json:"e"`
}

// issuerKeyID is the same in every run, so that a script can name a key.
func issuerKeyID(rotations int) string { return fmt.Sprintf("key-%d", rotations+1) }

func (i *issuer) serveKeys(*http.Request) (any, error) {
	i.mu.Lock()
	oldest, newest := i.oldest, i.newest
	i.mu.Unlock()
	var keys []webKey
	for n := newest; n >= oldest; n-- {
		key, err := i.cfg.Keys.RSA(fixtures.IssuerKeyPurpose(n)).Private()
		if err != nil {
			return nil, err
		}
		encode := base64.RawURLEncoding.EncodeToString
		keys = append(keys, webKey{issuerKeyID(n), "RSA", "RS256", "sig", encode(key.N.Bytes()), encode(big.NewInt(int64(key.E)).Bytes())})
	}
	return map[string][]webKey{"keys": keys}, nil
}

// RotateKey has the issuer sign with a new key. The earlier keys stay published unless retire is set.
func (s *Stub) RotateKey(retire bool) { s.issuer.rotate(retire) }

func (i *issuer) rotate(retire bool) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.newest++; retire {
		i.oldest = i.newest
	}
}

func (i *issuer) serveRotate(r *http.Request) (any, error) {
	if r.URL.RawQuery != "" && r.URL.RawQuery != "retire=true" {
		return nil, badRequest("bad-value", "invalid_request", "The only parameter is retire=true")
	}
	i.rotate(r.URL.RawQuery != "")
	return i.serveKeys(r)
}

func (i *issuer) client(r *http.Request) (fixtures.OIDCClient, bool) {
	id, secret := clientCredentials(r, form(r))
	for _, client := range i.clients {
		if client.ID == id && client.Secret == secret {
			return client, true
		}
	}
	return fixtures.OIDCClient{}, false
}

func (i *issuer) actor(r *http.Request) string {
	client, _ := i.client(r)
	return client.ID
}

func (i *issuer) serveToken(r *http.Request) (any, error) {
	params := form(r)
	client, known := i.client(r)
	scopes, audiences := strings.Fields(params.Get("scope")), slices.Concat(params["audience"], params["resource"])
	switch kind := params.Get("grant_type"); {
	case kind == "":
		return nil, badRequest("grant-type", "invalid_request", "Missing form parameter: grant_type")
	case kind != "client_credentials":
		return nil, badRequest("grant-type", "unsupported_grant_type", "Unsupported grant_type")
	case !known:
		return nil, badClient("Invalid client or Invalid client credentials")
	case !within(scopes, append([]string{"openid", "profile", "email"}, client.Scopes...)):
		return nil, badRequest("bad-scope", "invalid_scope", "Invalid scopes: "+params.Get("scope"))
	case !within(audiences, client.Audiences):
		return nil, badRequest("bad-audience", "invalid_target", "Requested audience not available: "+strings.Join(audiences, " "))
	}
	if len(audiences) == 0 {
		audiences = client.Audiences[:1]
	}
	return i.mint(client, audiences, cmp.Or(strings.Join(scopes, " "), strings.Join(client.Scopes, " ")))
}

func within(asked, allowed []string) bool {
	return !slices.ContainsFunc(asked, func(name string) bool { return !slices.Contains(allowed, name) })
}

type accessClaims struct {
	jwt.RegisteredClaims
	Party       string `json:"azp"`
	ClientID    string `json:"client_id"`
	Username    string `json:"preferred_username"`
	Scope       string `json:"scope,omitempty"`
	RealmAccess struct {
		Roles []string `json:"roles"`
	} `json:"realm_access"`
}

func (i *issuer) mint(client fixtures.OIDCClient, audiences []string, scope string) (any, error) {
	i.mu.Lock()
	i.minted++
	serial, signer := i.minted, i.newest
	i.mu.Unlock()
	key, err := i.cfg.Keys.RSA(fixtures.IssuerKeyPurpose(signer)).Private()
	if err != nil {
		return nil, err
	}
	now := i.cfg.Now()
	claims := accessClaims{Party: client.ID, ClientID: client.ID, Username: "service-account-" + client.ID, Scope: scope}
	claims.RealmAccess.Roles = append([]string{}, client.Roles...)
	claims.RegisteredClaims = jwt.RegisteredClaims{
		Issuer: IssuerURL, Subject: client.ID, Audience: audiences, ID: fmt.Sprint(serial),
		IssuedAt: jwt.NewNumericDate(now), ExpiresAt: jwt.NewNumericDate(now.Add(issuerLifetime)),
	}
	token := jwt.NewWithClaims(jwt.SigningMethodRS256, claims)
	token.Header["kid"] = issuerKeyID(signer)
	signed, err := token.SignedString(key)
	i.cfg.Secrets.Add(ledger.Secret{Name: "oidc-token:" + client.ID, Value: signed, Service: ledger.Gateway})
	return tokenResponse{AccessToken: signed, ExpiresIn: int(issuerLifetime.Seconds()), TokenType: "Bearer", Scope: scope}, err
}
