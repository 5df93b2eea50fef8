package forge

import (
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/forgerig/forgerig/ledger"
	"github.com/forgerig/forgerig/stubs/internal/lists"
)

const (
	tokenLifetime = time.Hour
	maxTokenRepos = 500
)

// Token is a user's personal access token, or an installation's token.
type Token struct {
	Value string
	// Serial tells tokens apart in a way that is the same in every run.
	Serial  int64
	Account *Account
	// The rest is set only for an installation's token.
	Installation *Installation
	Permissions  Permissions
	// Repos is nil unless the token was narrowed to some of the installation's repositories.
	Repos     []*Repo
	ExpiresAt time.Time

	// ended says why the token stopped working before its time.
	ended atomic.Pointer[string]
}

// Covers reports whether an installation's token reaches a repository.
func (t *Token) Covers(repo *Repo) bool {
	return t.Installation.Covers(repo) && (t.Repos == nil || slices.Contains(t.Repos, repo))
}

// End stops the token for good. The reason completes "the token ...". It needs no lock.
func (t *Token) End(reason string) { t.ended.Store(&reason) }

func (f *Forge) issueToken(token *Token, prefix string) *Token {
	token.Value = f.config.Issue(ledger.GitHub, "token:"+token.Account.Login, prefix)
	token.Serial = f.nextID("token")
	f.tokens.Store(token.Value, token)
	return token
}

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

// TokenScope narrows a new installation token. The zero value asks for all that the installation has.
type TokenScope struct {
	Repositories  []string    `json:"repositories"`
	RepositoryIDs []int64     `json:"repository_ids"`
	Permissions   Permissions `json:"permissions"`
}

// Mint makes an installation token.
func (f *Forge) Mint(installation *Installation, scope TokenScope) (*Token, error) {
	if !installation.SuspendedAt().IsZero() {
		return nil, errSuspended()
	}
	granted := installation.App.Permissions
	if !granted.Include(scope.Permissions) {
		return nil, Refuse(KindInvalid, "permission-not-granted", "The permissions requested are not granted to this installation.").
			Because("the request asks for %s, and the installation has %s", scope.Permissions, granted)
	}
	if len(scope.Permissions) > 0 {
		granted = withMetadata(scope.Permissions)
	}
	repos, err := f.scopeRepos(installation, scope)
	if err != nil {
		return nil, err
	}
	return f.issueToken(&Token{
		Account: installation.App.Bot, Installation: installation, Permissions: granted, Repos: repos,
		ExpiresAt: f.Now().Add(tokenLifetime),
	}, "ghs_"), nil
}

func errSuspended() *Error {
	return Refuse(KindForbidden, "installation-suspended", "This installation has been suspended")
}

// withMetadata adds the permission that GitHub gives with any other.
func withMetadata(permissions map[string]string) Permissions {
	all := Permissions{"metadata": "read"}
	maps.Copy(all, permissions)
	return all
}

func (f *Forge) scopeRepos(installation *Installation, scope TokenScope) ([]*Repo, error) {
	if len(scope.Repositories)+len(scope.RepositoryIDs) > maxTokenRepos {
		return nil, Refuse(KindInvalid, "too-many-repositories", fmt.Sprintf("Too many repositories for installation. Please supply up to %d repositories.", maxTokenRepos))
	}
	var repos []*Repo
	add := func(repo *Repo, name any) error {
		if repo == nil || !installation.Covers(repo) {
			return Refuse(KindInvalid, "repository-not-in-installation", "There is at least one repository that does not exist or is not accessible to the parent installation.").
				Because("the installation on %s has no repository %v; names go without their owner", installation.Account.Login, name)
		}
		repos = append(lists.Without(repos, repo), repo)
		return nil
	}
	for _, name := range scope.Repositories {
		if err := add(f.RepoNamed(installation.Account.Login+"/"+name), name); err != nil {
			return nil, err
		}
	}
	for _, id := range scope.RepositoryIDs {
		if err := add(f.RepoByID(id), id); err != nil {
			return nil, err
		}
	}
	return repos, nil
}
