package identity

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/forgerig/forgerig/fixtures"
	"github.com/forgerig/forgerig/ledger"
)

// skew is how far Google lets a client's clock differ from its own.
const skew = 5 * time.Minute

type assertion struct {
	jwt.RegisteredClaims
	Scope          string `json:"scope"`
	TargetAudience string `json:"target_audience"`
}

func badGrant(rule, description string) error { return badRequest(rule, "invalid_grant", description) }

// verify returns the service account that signed a JWT, and its claims.
func (g *google) verify(signed string) (account string, claims assertion, err error) {
	_, err = jwt.ParseWithClaims(signed, &claims, func(*jwt.Token) (any, error) {
		for i, name := range g.cfg.World.Identity.ServiceAccounts {
			if g.email(name) == claims.Issuer {
				key, err := g.cfg.Keys.RSA(fixtures.ServiceAccountKeyPurpose(i)).Private()
				if err != nil {
					return nil, err
				}
				account = name
				return &key.PublicKey, nil
			}
		}
		return nil, badGrant("unknown-account", "Invalid grant: account not found")
	}, jwt.WithValidMethods([]string{"RS256"}), jwt.WithoutClaimsValidation())
	switch {
	case errors.Is(err, jwt.ErrTokenMalformed):
		err = badRequest("bad-assertion", "invalid_request", "Bad Request")
	case errors.Is(err, jwt.ErrTokenSignatureInvalid):
		err = badGrant("bad-credential", "Invalid JWT Signature.")
	}
	return account, claims, err
}

// timely reports whether a JWT is short-lived and current. The program under test signs by the
// machine's clock, which `clock advance` does not move, so either clock will do.
func (g *google) timely(claims assertion) bool {
	if claims.IssuedAt == nil || claims.ExpiresAt == nil {
		return false
	}
	lifetime := claims.ExpiresAt.Sub(claims.IssuedAt.Time)
	current := func(now time.Time) bool {
		return claims.IssuedAt.Before(now.Add(skew)) && claims.ExpiresAt.After(now.Add(-skew))
	}
	return lifetime > 0 && lifetime <= time.Hour+skew && (current(g.cfg.Now()) || current(time.Now()))
}

func (g *google) checkAssertion(signed string) (grant, error) {
	account, claims, err := g.verify(signed)
	scopes := strings.Fields(claims.Scope)
	switch {
	case err != nil:
		return grant{}, err
	case !g.timely(claims):
		return grant{}, badGrant("assertion-time", "Invalid JWT: Token must be a short-lived token (60 minutes) and in a reasonable timeframe. "+
			"Check your iat and exp values in the JWT claim.")
	case !slices.ContainsFunc(g.endpoints(), func(e endpoint) bool {
		return e.serve != nil && slices.Contains(claims.Audience, "https://"+e.host+e.path)
	}):
		return grant{}, badGrant("assertion-audience", "Invalid JWT: Failed audience check.")
	case claims.Subject != "" && claims.Subject != claims.Issuer:
		refused := badClient("Client is unauthorized to retrieve access tokens using this method, or client not authorized for any of the scopes requested.")
		refused.rule, refused.Code = "delegation", "unauthorized_client"
		return grant{}, refused
	case claims.TargetAudience != "":
		return grant{}, unmodelled("Google ID tokens")
	case len(scopes) == 0 || slices.ContainsFunc(scopes, unknownScope):
		return grant{}, badRequest("bad-scope", "invalid_scope", "Invalid OAuth scope or ID token audience provided.")
	}
	return grant{account: account, scopes: scopes}, nil
}

func unknownScope(scope string) bool {
	isURL := strings.HasPrefix(scope, "https://") && !strings.Contains(scope, ",")
	return !isURL && !slices.Contains([]string{"openid", "email", "profile"}, scope)
}

// selfSigned reads a JWT that a client sends straight to an API, as Google's libraries do when they can.
func (g *google) selfSigned(token string) (grant, error) {
	account, claims, err := g.verify(token)
	if err != nil || claims.Subject != claims.Issuer || !g.timely(claims) {
		return grant{}, ErrUnknownToken
	}
	granted := grant{account: account, scopes: strings.Fields(claims.Scope), expires: g.cfg.Now().Add(claims.ExpiresAt.Sub(claims.IssuedAt.Time))}
	if len(claims.Audience) > 0 {
		if !strings.HasSuffix(claims.Audience[0], "aiplatform.googleapis.com/") {
			return grant{}, ErrUnknownToken
		}
		granted.scopes = []string{CloudScope}
	}
	// Its lifetime runs on the rig's clock from its first use.
	g.grants.Store(token, granted)
	g.cfg.Secrets.Add(ledger.Secret{Name: "google-token:" + account, Value: token, Service: ledger.Inference})
	return granted, nil
}
