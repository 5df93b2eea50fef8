package forge

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/forgerig/forgerig/stubs/internal/lists"
)

const maxJWTLifetime = 10 * time.Minute

// jwtParser leaves the claims to checkTimes, since GitHub's rules and words are its own.
func jwtParser() *jwt.Parser {
	return jwt.NewParser(jwt.WithValidMethods([]string{"RS256"}), jwt.WithoutClaimsValidation(), jwt.WithJSONNumber(), jwt.WithPaddingAllowed())
}

// ErrNoJWT refuses what is not an App's JWT. The arguments explain it in the ledger.
func ErrNoJWT(format string, args ...any) *Error {
	return unauthorized("jwt-undecodable", "A JSON web token could not be decoded").Because(format, args...)
}

func (f *Forge) authenticateApp(credential string) (*Caller, error) {
	claims := jwt.MapClaims{}
	if _, _, err := jwtParser().ParseUnverified(credential, claims); err != nil {
		return nil, ErrNoJWT("%v", err)
	}
	app, err := f.issuer(claims)
	if err != nil {
		return nil, err
	}
	key, err := app.Key.Private()
	if err != nil {
		return nil, err
	}
	if _, err := jwtParser().Parse(credential, func(*jwt.Token) (any, error) { return &key.PublicKey, nil }); err != nil {
		return nil, ErrNoJWT("the JWT is not signed with RS256 and the key of the App %s", app.Slug)
	}
	// A client reads the machine's clock, which the rig cannot move. Its JWT would have been
	// right had the time really passed, so either clock will do.
	if err := checkTimes(claims, time.Now()); err != nil && checkTimes(claims, f.Now()) != nil {
		return nil, err
	}
	return &Caller{Account: app.Bot, App: app}, nil
}

// claimedApp returns the App that a JWT names, without verifying it.
func (f *Forge) claimedApp(credential string) *App {
	claims := jwt.MapClaims{}
	if _, _, err := jwtParser().ParseUnverified(credential, claims); err != nil {
		return nil
	}
	app, _ := f.issuer(claims)
	return app
}

// issuer reads Apps without the lock, which is safe because the list is fixed once the world is built.
func (f *Forge) issuer(claims jwt.MapClaims) (*App, error) {
	if claims["iss"] == nil {
		return nil, unauthorized("jwt-issuer", "Missing 'issuer' claim ('iss') in assertion")
	}
	issuer := fmt.Sprint(claims["iss"])
	id, err := strconv.ParseInt(issuer, 10, 64)
	if err != nil && !strings.HasPrefix(issuer, "Iv") {
		return nil, unauthorized("jwt-issuer", "'Issuer' claim ('iss') must be an Integer").Because("iss is %q, which is neither an App id nor a client id", issuer)
	}
	if app := lists.First(f.Apps, func(app *App) bool { return app.ID == id || app.ClientID == issuer }); app != nil {
		return app, nil
	}
	notFound := &Error{Kind: KindNotFound, Rule: "jwt-issuer", Message: "Integration not found", Docs: GeneralDocs}
	return nil, notFound.Because("iss is %q, and no App has that id; GITHUB_APP_ID holds the first App's", issuer)
}

func checkTimes(claims jwt.MapClaims, now time.Time) error {
	number := func(name string) json.Number { n, _ := claims[name].(json.Number); return n }
	issued, issuedErr := number("iat").Int64()
	expires, expiresErr := number("exp").Float64()
	left := expires - float64(now.Unix())
	switch {
	case claims["iat"] == nil:
		return unauthorized("jwt-issued-at", "Missing 'issued at' claim ('iat') in assertion")
	case claims["exp"] == nil:
		return unauthorized("jwt-expiry", "Missing 'expiration time' claim ('exp') in assertion")
	case issuedErr != nil || issued > now.Unix():
		return unauthorized("jwt-issued-at", "'Issued at' claim ('iat') must be an Integer representing the time that the assertion was issued").
			Because("iat must be whole seconds since 1970, and not in the future")
	case expiresErr != nil || left <= 0:
		return unauthorized("jwt-expiry", "'Expiration time' claim ('exp') must be a numeric value representing the future time at which the assertion expires").
			Because("exp is %s", cmp.Or(string(number("exp")), "not a number"))
	case left > maxJWTLifetime.Seconds():
		return unauthorized("jwt-expiry", "'Expiration time' claim ('exp') is too far in the future").
			Because("exp is %.0f seconds ahead, and the limit is %.0f", left, maxJWTLifetime.Seconds())
	}
	return nil
}
