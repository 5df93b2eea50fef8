package rest

import (
	"net/http"

	"github.com/forgerig/forgerig/stubs/github/internal/forge"
	"github.com/forgerig/forgerig/stubs/internal/lists"
)

func appOperations(t table) {
	t.add("apps/get-authenticated", appJWT, getOwnApp)
	t.add("apps/get-by-slug", anyone, getAppBySlug)
	t.add("apps/list-installations", appJWT, listInstallations)
	t.add("apps/get-installation", appJWT, on(installationByID, getInstallation))
	t.add("apps/get-repo-installation", appJWT, on(installationOnRepo, getInstallation))
	t.add("apps/get-org-installation", appJWT, on(installationOnAccount("org"), getInstallation))
	t.add("apps/get-user-installation", appJWT, on(installationOnAccount("username"), getInstallation))
	t.add("apps/delete-installation", appJWT, on(installationByID, deleteInstallation))
	t.add("apps/suspend-installation", appJWT, on(installationByID, suspendInstallation(true)))
	t.add("apps/unsuspend-installation", appJWT, on(installationByID, suspendInstallation(false)))
	t.add("apps/create-installation-access-token", appJWT, on(installationByID, mintToken))
	t.add("apps/list-repos-accessible-to-installation", anyone, on(installationToken, listTokenRepos))
	t.add("apps/revoke-installation-access-token", anyone, on(installationToken, revokeToken))
}

func getOwnApp(c *call) error {
	app := c.App(c.Caller.App)
	app.InstallationsCount = new(len(c.ownInstallations()))
	return c.ok(app)
}

func getAppBySlug(c *call) error {
	app := c.Forge.AppBySlug(c.param("app_slug"))
	if app == nil {
		return forge.NotFound("no App has the slug %q", c.param("app_slug"))
	}
	return c.ok(c.App(app))
}

func (c *call) ownInstallations() []*forge.Installation {
	return lists.Where(c.Forge.Installations, func(i *forge.Installation) bool { return i.App == c.Caller.App })
}

func listInstallations(c *call) error {
	since := c.timeArg("since")
	return list(c, lists.Where(c.ownInstallations(), func(i *forge.Installation) bool { return !i.CreatedAt.Before(since) }), c.Installation)
}

func (c *call) ownInstallation(what string, matches func(*forge.Installation) bool) (*forge.Installation, error) {
	if found := lists.Where(c.ownInstallations(), matches); found != nil {
		return found[0], nil
	}
	return nil, forge.NotFound("the App %s has no installation %s", c.Caller.App.Slug, what)
}

func installationByID(c *call) (*forge.Installation, error) {
	return c.ownInstallation(c.param("installation_id"), func(i *forge.Installation) bool { return i.ID == c.id("installation_id") })
}

func installationOnRepo(c *call) (*forge.Installation, error) {
	return c.ownInstallation("on "+c.repo.FullName(), func(i *forge.Installation) bool { return i.Covers(c.repo) })
}

func installationOnAccount(param string) finder[*forge.Installation] {
	return func(c *call) (*forge.Installation, error) {
		account := c.Forge.Account(c.param(param))
		return c.ownInstallation("on "+c.param(param), func(i *forge.Installation) bool {
			return i.Account == account && (param != "org" || account.Type == forge.TypeOrg)
		})
	}
}

func getInstallation(c *call, i *forge.Installation) error { return c.ok(c.Installation(i)) }

func deleteInstallation(c *call, i *forge.Installation) error {
	c.Forge.Uninstall(c.Caller, i)
	if c.wantsLatest() {
		c.reply.status = http.StatusAccepted
		return nil
	}
	return c.noContent()
}

func suspendInstallation(suspended bool) func(*call, *forge.Installation) error {
	return func(c *call, i *forge.Installation) error {
		c.Forge.Suspend(c.Caller, i, suspended)
		return c.noContent()
	}
}

func mintToken(c *call, installation *forge.Installation) error {
	var scope forge.TokenScope
	if err := c.decode(&scope); err != nil {
		return err
	}
	token, err := c.Forge.Mint(installation, scope)
	if err != nil {
		return err
	}
	return c.created(struct {
		Token               string            `json:"token"`
		ExpiresAt           Time              `json:"expires_at"`
		Permissions         forge.Permissions `json:"permissions"`
		RepositorySelection string            `json:"repository_selection"`
		Repositories        []*Repo           `json:"repositories,omitempty"`
	}{token.Value, Time(token.ExpiresAt), token.Permissions, tokenSelection(token), lists.Map(token.Repos, c.Repo)})
}

func tokenSelection(token *forge.Token) string {
	return selection(token.Installation.All && token.Repos == nil)
}

func installationToken(c *call) (*forge.Token, error) {
	switch {
	case c.Caller.Account == nil:
		return nil, forge.ErrAnonymous()
	case c.Caller.Installation() == nil:
		return nil, forge.Refuse(forge.KindForbidden, "installation-token-needed", "You must authenticate with an installation access token in order to use this endpoint.")
	}
	return c.Caller.Token, nil
}

func listTokenRepos(c *call, token *forge.Token) error {
	repos := lists.Where(c.Forge.Repos, token.Covers)
	return c.ok(struct {
		TotalCount          int     `json:"total_count"`
		RepositorySelection string  `json:"repository_selection"`
		Repositories        []*Repo `json:"repositories"`
	}{len(repos), tokenSelection(token), lists.Map(page(c, repos), c.ownRepo)})
}

func revokeToken(c *call, token *forge.Token) error {
	token.End("was revoked")
	return c.noContent()
}
