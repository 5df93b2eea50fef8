package forge

import "slices"

// Role is what a user may do in a repository.
type Role int

// The roles, from least to most.
const (
	RoleNone Role = iota
	RoleRead
	RoleTriage
	RoleWrite
	RoleMaintain
	RoleAdmin
)

var roleNames = []string{"none", "read", "triage", "write", "maintain", "admin"}

func (r Role) String() string { return roleNames[r] }

// ParseRole reads a role by its name, or by the older names pull and push. Others give RoleNone.
func ParseRole(name string) Role {
	return Role(max(slices.Index(roleNames, name), slices.Index([]string{"none", "pull", "triage", "push"}, name), 0))
}

// Caller is who makes one request. It collects what the request needs, so each request has its own.
// The zero Caller is anonymous.
type Caller struct {
	// Account is the user, or the bot of an App. It is nil for an anonymous caller.
	Account *Account
	// Token is nil for an anonymous caller, an App's JWT and the world's own acts.
	Token *Token
	// App is set only when the credential is the App's JWT.
	App *App

	seeding bool
	needs   []Need
}

// seeder returns a caller who may do anything, for building the world.
func seeder(account *Account) *Caller { return &Caller{Account: account, seeding: true} }

// Installation returns the installation whose token the caller holds, or nil.
func (c *Caller) Installation() *Installation {
	if c.Token == nil {
		return nil
	}
	return c.Token.Installation
}

// Login returns the caller's login, or "".
func (c *Caller) Login() string {
	if c.Account == nil {
		return ""
	}
	return c.Account.Login
}

// Needs returns the least App permissions that pass every Require so far. It leaves out what
// any App has: metadata, and reading what is public.
func (c *Caller) Needs() Need { return allOf(c.needs) }

func (c *Caller) note(need Need) {
	if need != "" && need != NeedMetadata && !slices.Contains(c.needs, need) {
		c.needs = append(c.needs, need)
	}
}

// Sees reports whether the repository exists as far as the caller can tell.
func (c *Caller) Sees(repo *Repo) bool {
	switch {
	case repo.Deleted:
		return false
	case c.seeding || !repo.Private:
		return true
	case c.Installation() != nil:
		return c.Token.Covers(repo)
	case c.App != nil:
		return true // a JWT opens only the question of which installation covers the repository
	}
	return repo.RoleOf(c.Account) >= RoleRead
}

// Can reports whether Require would pass, and records no need.
func (c *Caller) Can(repo *Repo, need Need, role Role) bool {
	switch {
	case !c.Sees(repo):
		return false
	case c.seeding || isPublicRead(repo, need, role):
		return true
	case c.Installation() != nil:
		return c.Token.Covers(repo) && c.Token.Permissions.Allow(need)
	}
	return c.Account != nil && repo.RoleOf(c.Account) >= role
}

func isPublicRead(repo *Repo, need Need, role Role) bool {
	return !repo.Private && role <= RoleRead && need.onlyReads()
}

// Require refuses an App that lacks the need, and a user who lacks the role. It also refuses any
// write to an archived repository, other than to its settings.
func (c *Caller) Require(repo *Repo, need Need, role Role) error {
	if !isPublicRead(repo, need, role) {
		c.note(need)
	}
	switch {
	case !c.Can(repo, need, role):
		return c.refusal(repo, need, role)
	case repo.Archived && !need.onlyReads() && need != NeedAdminWrite && !c.seeding:
		return errArchived()
	}
	return nil
}

func errArchived() *Error {
	return Refuse(KindForbidden, "repository-archived", "Repository was archived so is read-only.")
}

func (c *Caller) refusal(repo *Repo, need Need, role Role) *Error {
	switch {
	case !c.Sees(repo):
		return c.hidden(repo)
	case c.Account == nil:
		return ErrAnonymous()
	case c.Installation() != nil && !c.Token.Covers(repo):
		return ErrIntegration("the token does not cover %s", repo.FullName())
	case c.Installation() != nil:
		return c.lacks(need)
	}
	err := Refuse(KindNotFound, "role", "Not Found")
	if role == RoleAdmin || role == RoleTriage {
		err = Refuse(KindForbidden, "role", "Must have admin rights to Repository.")
	}
	return err.Because("this takes the role %s in %s, and %s has %s", role, repo.FullName(), c.Login(), repo.RoleOf(c.Account))
}

func (c *Caller) lacks(need Need) *Error {
	return ErrIntegration("this needs %s, and the token has %s", need, c.Token.Permissions)
}

func (c *Caller) hidden(repo *Repo) *Error {
	if repo.Deleted {
		return NotFound("%s was deleted", repo.FullName())
	}
	return Refuse(KindNotFound, "private-repository", "Not Found").
		Because("%s is private, and the request has no credential that covers it", repo.FullName())
}

// RequireUser refuses all but a user's token.
func (c *Caller) RequireUser() error {
	switch {
	case c.Account == nil:
		return ErrAnonymous()
	case c.Account.App != nil && !c.seeding:
		return ErrIntegration("this takes a user's token; no permission opens it to an installation")
	}
	return nil
}

// ErrAnonymous refuses a request that needs a credential and has none.
func ErrAnonymous() *Error {
	return Refuse(KindUnauthorized, "requires-authentication", "Requires authentication").Because("the request has no Authorization header")
}

// ErrIntegration refuses an installation token. The arguments explain it in the ledger.
func ErrIntegration(format string, args ...any) *Error {
	return Refuse(KindForbidden, "app-permission", "Resource not accessible by integration").Because(format, args...)
}
