package forge

import (
	"slices"
	"time"

	"github.com/forgerig/forgerig/certgen"
)

// App is a GitHub App.
type App struct {
	Node
	Slug        string
	ClientID    string
	Owner       *Account
	Bot         *Account
	Permissions Permissions
	CreatedAt   time.Time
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
	// SuspendedAt is zero unless the installation is suspended.
	SuspendedAt time.Time
	Deleted     bool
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
	return filter(f.Installations, func(i *Installation) bool { return i.Covers(repo) })
}

// AppBySlug returns an App, or nil.
func (f *Forge) AppBySlug(slug string) *App {
	if bot := f.Account(slug + "[bot]"); bot != nil {
		return bot.App
	}
	return nil
}
