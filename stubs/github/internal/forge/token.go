package forge

import (
	"fmt"
	"maps"
	"slices"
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
