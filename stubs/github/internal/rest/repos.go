package rest

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/forgerig/forgerig/stubs/github/internal/forge"
	"github.com/forgerig/forgerig/stubs/internal/lists"
)

func repoOperations(t table) {
	t.add("repos/get", forge.NeedMetadata, getRepo)
	t.add("repos/update", forge.NeedAdminWrite, updateRepo)
	t.add("repos/delete", forge.NeedAdminWrite, func(c *call) error { return c.done(c.Forge.DeleteRepo(c.Caller, c.repo)) })
	t.add("repos/create-in-org", forge.NeedAdminWrite, on(orgInPath, createRepo))
	t.add("repos/create-for-authenticated-user", userOnly, func(c *call) error { return createRepo(c, c.Caller.Account) })
	t.add("repos/create-fork", forge.NeedAdminWrite+","+forge.NeedContentsRead, createFork).checksAccess = true
	t.add("repos/list-forks", forge.NeedMetadata, listForks)
	t.add("repos/list-for-org", forge.NeedMetadata, on(orgInPath, listOrgRepos))
	t.add("repos/list-for-user", forge.NeedMetadata, on(userInPath, listUserRepos))
	t.add("repos/list-for-authenticated-user", userOnly, listOwnRepos)
	t.add("repos/get-all-topics", forge.NeedMetadata, getTopics)
	t.add("repos/replace-all-topics", forge.NeedAdminWrite, replaceTopics)
}

func getRepo(c *call) error { return c.dated(c.repo.UpdatedAt, c.FullRepo(c.repo)) }

// decodeSettings lays the body over some settings. Visibility is another way to say private.
func (c *call) decodeSettings(into any, settings *forge.RepoSettings) error {
	var in struct {
		Visibility string `json:"visibility"`
	}
	err := cmp.Or(c.decode(into), c.decode(&in),
		c.refuseUnmodelled("gitignore_template", "license_template", "team_id", "custom_properties", "security_and_analysis", "pull_request_creation_policy"))
	if in.Visibility != "" {
		settings.Private = in.Visibility != "public"
	}
	return err
}

func createRepo(c *call, owner *forge.Account) error {
	in := forge.NewRepo{RepoSettings: forge.DefaultSettings("")}
	if err := c.decodeSettings(&in, &in.RepoSettings); err != nil {
		return err
	}
	repo, err := c.Forge.CreateRepo(c.Caller, owner, in)
	if err != nil {
		return err
	}
	return c.createdAt(c.RepoURL(repo), c.FullRepo(repo))
}

func updateRepo(c *call) error {
	settings := c.repo.RepoSettings
	if err := c.decodeSettings(&settings, &settings); err != nil {
		return err
	}
	if err := c.Forge.EditRepo(c.Caller, c.repo, settings); err != nil {
		return err
	}
	return getRepo(c)
}

func createFork(c *call) error {
	// Older clients put the organisation in the query, and GitHub still reads it there.
	options := forge.ForkOptions{Organization: c.arg("organization")}
	if err := c.decode(&options); err != nil {
		return err
	}
	fork, err := c.Forge.Fork(c.Caller, c.repo, options)
	if err != nil {
		return err
	}
	return c.json(http.StatusAccepted, c.FullRepo(fork))
}

func listForks(c *call) error {
	forks := lists.Where(c.repo.Forks, c.Caller.Sees)
	if c.arg("sort") != "oldest" {
		slices.Reverse(forks)
	}
	return list(c, forks, c.ownRepo)
}

// listRepos answers with the visible repositories that are kept, in the order that the request asks for.
func (c *call) listRepos(keep func(*forge.Repo) bool) error {
	order := c.arg("sort")
	repos := lists.Where(c.Forge.Repos, func(r *forge.Repo) bool { return c.Caller.Sees(r) && keep(r) })
	slices.SortStableFunc(repos, func(a, b *forge.Repo) int {
		switch order {
		case "full_name":
			return strings.Compare(strings.ToLower(a.FullName()), strings.ToLower(b.FullName()))
		case "updated":
			return a.UpdatedAt.Compare(b.UpdatedAt)
		case "pushed":
			return a.PushedAt.Compare(b.PushedAt)
		}
		return 0
	})
	if direction := c.arg("direction"); direction == "desc" || direction == "" && order != "full_name" {
		slices.Reverse(repos)
	}
	return list(c, repos, c.ownRepo)
}

// hasType judges a repository by the type or visibility parameter, from one account's point of view.
func hasType(r *forge.Repo, kind string, account *forge.Account) bool {
	switch kind {
	case "public", "private":
		return r.Visibility() == kind
	case "forks", "sources":
		return (r.Parent != nil) == (kind == "forks")
	case "owner":
		return r.Owner == account
	case "member":
		return r.Owner != account && r.IsCollaborator(account)
	}
	return true
}

func listOrgRepos(c *call, org *forge.Account) error {
	return c.listRepos(func(r *forge.Repo) bool { return r.Owner == org && hasType(r, c.arg("type"), c.Caller.Account) })
}

func listUserRepos(c *call, user *forge.Account) error {
	return c.listRepos(func(r *forge.Repo) bool {
		return !r.Private && (r.Owner == user || r.Collaborators[user] > forge.RoleNone) && hasType(r, c.arg("type"), user)
	})
}

func listOwnRepos(c *call) error {
	if c.query.Has("type") && (c.query.Has("visibility") || c.query.Has("affiliation")) {
		return forge.Refuse(forge.KindInvalid, "query-invalid", "If you specify visibility or affiliation, you cannot specify type.")
	}
	me, affiliations, since, before := c.Caller.Account, strings.Split(c.arg("affiliation"), ","), c.timeArg("since"), c.timeArg("before")
	return c.listRepos(func(r *forge.Repo) bool {
		holds := map[string]bool{"owner": r.Owner == me, "collaborator": r.Collaborators[me] > forge.RoleNone, "organization_member": r.Owner.HasMember(me)}
		return slices.ContainsFunc(affiliations, func(name string) bool { return holds[strings.TrimSpace(name)] }) &&
			hasType(r, c.arg("type"), me) && hasType(r, c.arg("visibility"), me) &&
			!r.UpdatedAt.Before(since) && (before.IsZero() || r.UpdatedAt.Before(before))
	})
}

type topics struct {
	Names []string `json:"names"`
}

func getTopics(c *call) error { return c.ok(topics{append([]string{}, c.repo.Topics...)}) }

func replaceTopics(c *call) error {
	var in topics
	if err := c.decode(&in); err != nil {
		return err
	}
	if err := c.Forge.SetTopics(c.Caller, c.repo, in.Names); err != nil {
		return err
	}
	return getTopics(c)
}
