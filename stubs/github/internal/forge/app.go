package forge

import (
	"slices"
	"sync/atomic"
	"time"

	"github.com/forgerig/forgerig/certgen"
	"github.com/forgerig/forgerig/stubs/internal/lists"
)

// App is a GitHub App.
type App struct {
	Node
	Slug        string
	ClientID    string
	Owner       *Account
	Bot         *Account
	Permissions Permissions
	// Events are the webhook events that the App subscribes to.
	Events    []string
	CreatedAt time.Time
	// Key signs the App's JWTs.
	Key *certgen.RSAKey
}

// Installation is an App's access to one account's repositories.
type Installation struct {
	Node
	App     *App
	Account *Account
	// All is set when it covers every repository of the account, later ones too. Otherwise it covers Selected.
	All       bool
	Selected  []*Repo
	CreatedAt time.Time
	Deleted   bool

	// suspended is read without the lock, when a token is checked.
	suspended atomic.Pointer[time.Time]
}

// InstallationChanged is an installation's deletion, suspension or change of repositories.
type InstallationChanged struct {
	Change
	Installation *Installation
}

// Covers reports whether the installation reaches a repository.
func (i *Installation) Covers(repo *Repo) bool {
	return !i.Deleted && !repo.Deleted && repo.Owner == i.Account && (i.All || slices.Contains(i.Selected, repo))
}

// InstallationsOn returns the installations that reach a repository.
func (f *Forge) InstallationsOn(repo *Repo) []*Installation {
	return lists.Where(f.Installations, func(i *Installation) bool { return i.Covers(repo) })
}

// AppBySlug returns an App, or nil.
func (f *Forge) AppBySlug(slug string) *App {
	if bot := f.Account(slug + "[bot]"); bot != nil {
		return bot.App
	}
	return nil
}

// SuspendedAt is zero unless the installation is suspended.
func (i *Installation) SuspendedAt() time.Time {
	if at := i.suspended.Load(); at != nil {
		return *at
	}
	return time.Time{}
}

// Suspend stops an installation's tokens from working, or lets them work again.
func (f *Forge) Suspend(c *Caller, installation *Installation, suspended bool) {
	action, at := "unsuspend", (*time.Time)(nil)
	if suspended {
		action, at = "suspend", new(f.Now())
	}
	if was := installation.suspended.Swap(at); (was != nil) != suspended {
		f.emit(InstallationChanged{c.change(nil, action), installation})
	}
}

// Uninstall deletes an installation, and ends its tokens.
func (f *Forge) Uninstall(c *Caller, installation *Installation) {
	f.emit(InstallationChanged{c.change(nil, "deleted"), installation})
	installation.Deleted, f.Installations = true, lists.Without(f.Installations, installation)
	for _, stored := range f.tokens.Range {
		if token, _ := stored.(*Token); token.Installation == installation {
			token.End("belongs to an installation that was deleted")
		}
	}
}
