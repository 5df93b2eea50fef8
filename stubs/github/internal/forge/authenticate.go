package forge

import (
	"encoding/base64"
	"strings"
)

// Authenticate returns the caller for the value of an Authorization header: a token, as "token",
// "Bearer" or "Basic", or an App's JWT. An empty value is anonymous. It needs no lock.
func (f *Forge) Authenticate(authorization string) (*Caller, error) {
	if authorization == "" {
		return &Caller{}, nil
	}
	scheme, credential := splitAuthorization(authorization)
	token := f.token(credential)
	switch {
	case token == nil && scheme == "bearer" && strings.Count(credential, ".") == 2:
		return f.authenticateApp(credential)
	case token == nil && scheme == "":
		return nil, ErrBadCredentials("bad-credentials", `the Authorization header must start with "Bearer", "token" or "Basic"`)
	case token == nil:
		return nil, ErrBadCredentials("bad-credentials", "the credential is not one that this rig issued")
	case token.ended.Load() != nil:
		return nil, ErrBadCredentials("token-ended", "the token %s", *token.ended.Load())
	case token.Installation != nil && !f.Now().Before(token.ExpiresAt):
		return nil, ErrBadCredentials("token-expired", "the installation token has expired: one lasts an hour, and the client must mint another")
	case token.Installation != nil && !token.Installation.SuspendedAt().IsZero():
		return nil, errSuspended()
	}
	return &Caller{Account: token.Account, Token: token}, nil
}

// ActorOf returns the login that a credential claims, whether or not it still works. It needs no lock.
func (f *Forge) ActorOf(authorization string) string {
	_, credential := splitAuthorization(authorization)
	if token := f.token(credential); token != nil {
		return token.Account.Login
	}
	if app := f.claimedApp(credential); app != nil {
		return app.Bot.Login
	}
	return ""
}

func (f *Forge) token(value string) *Token {
	stored, _ := f.tokens.Load(value)
	token, _ := stored.(*Token)
	return token
}

// splitAuthorization returns the scheme in lower case and the credential, or nothing for an unknown scheme.
func splitAuthorization(authorization string) (scheme, credential string) {
	scheme, credential, _ = strings.Cut(authorization, " ")
	credential = strings.TrimSpace(credential)
	for _, known := range []string{"bearer", "token"} {
		if strings.EqualFold(scheme, known) {
			return known, credential
		}
	}
	pair, err := base64.StdEncoding.DecodeString(credential)
	if !strings.EqualFold(scheme, "basic") || err != nil {
		return "", ""
	}
	user, password, _ := strings.Cut(string(pair), ":")
	if password == "" || password == "x-oauth-basic" {
		return "basic", user
	}
	return "basic", password
}

// ErrBadCredentials refuses a credential. GitHub never says why; the arguments do, in the ledger.
func ErrBadCredentials(rule, format string, args ...any) *Error {
	return unauthorized(rule, "Bad credentials").Because(format, args...)
}

func unauthorized(rule, message string) *Error {
	return &Error{Kind: KindUnauthorized, Rule: rule, Message: message, Docs: GeneralDocs}
}

// GeneralDocs is the documentation of refusals that belong to no one operation.
const GeneralDocs = "https://docs.github.com/rest"
