package graph

import (
	"slices"
	"strings"

	"github.com/forgerig/forgerig/stubs/github/internal/forge"
	"github.com/forgerig/forgerig/stubs/github/internal/rest"
	"github.com/forgerig/forgerig/stubs/internal/graphql"
	"github.com/forgerig/forgerig/stubs/internal/lists"
)

func defineAccounts(r *graphql.Resolvers) {
	accounts := graphql.Define[*session, *forge.Account](r, "User", "Organization", "Bot")
	identify(accounts, func(a *forge.Account) forge.Node { return a.Node })
	locate(accounts, func(a *forge.Account) string {
		if a.App != nil {
			return "/apps/" + a.App.Slug
		}
		return "/" + a.Login
	})
	accounts.Get("createdAt updatedAt", func(a *forge.Account) any { return a.CreatedAt })
	graphql.WithArgs(accounts, "avatarUrl", func(_ *session, a *forge.Account, _ struct{ Size graphql.Ignored }) (any, error) {
		return rest.AvatarURL(a), nil
	})
	// Unlike REST's, a Bot's login has no [bot]. It does where the schema makes the bot a User, as in viewer.
	graphql.Define[*session, *forge.Account](r, "Bot").Get("login", func(a *forge.Account) any { return a.App.Slug })

	defineOwners(graphql.Define[*session, *forge.Account](r, "User", "Organization"))
	defineUser(graphql.Define[*session, *forge.Account](r, "User"))
	defineOrganization(graphql.Define[*session, *forge.Account](r, "Organization"))

	apps := graphql.Define[*session, *forge.App](r, "App")
	identify(apps, func(a *forge.App) forge.Node { return a.Node })
	apps.Get("name slug", func(a *forge.App) any { return a.Slug })
	apps.Get("clientId", func(a *forge.App) any { return a.ClientID })
	apps.Get("createdAt updatedAt", func(a *forge.App) any { return a.CreatedAt })
}

func defineOwners(o graphql.Object[*session, *forge.Account]) {
	o.Get("login", func(a *forge.Account) any { return a.Login })
	o.Always(nil, "name location websiteUrl twitterUsername")
	graphql.WithArgs(o, "repository", func(s *session, owner *forge.Account, a repositoryArgs) (any, error) {
		a.Owner = owner.Login
		return s.repository(a)
	})
	graphql.WithArgs(o, "repositories", func(s *session, owner *forge.Account, a repositoriesArgs) (any, error) {
		return s.repositories(s.Forge.Repos, owner, a)
	})
}

func defineUser(o graphql.Object[*session, *forge.Account]) {
	o.Always("", "email")
	o.Always(nil, "bio company status")
	o.Always(false, "isSiteAdmin isEmployee")
	o.Ask("isViewer", func(s *session, a *forge.Account) any { return a == s.Caller.Account })
	connect(o, "organizations", func(s *session, a *forge.Account) []*forge.Account {
		return lists.Where(s.Forge.Accounts, func(org *forge.Account) bool { return org.HasMember(a) })
	})
	listIssues(o, func(s *session, _ *forge.Account) (issues []*forge.Issue) {
		for _, repo := range s.Forge.Repos {
			issues = append(issues, repo.Issues...)
		}
		return byCreation.Sorted(issues)
	}, func(a *forge.Account, i *forge.Issue) bool { return i.Author == a })
}

func defineOrganization(o graphql.Object[*session, *forge.Account]) {
	o.Always(nil, "description email")
	o.Always(nothing, "projects projectsV2")
	o.Ask("viewerIsAMember", func(s *session, org *forge.Account) any { return org.HasMember(s.Caller.Account) })
	o.Ask("viewerCanAdminister", func(s *session, org *forge.Account) any { return org.OwnedBy(s.Caller.Account) })
}

type repositoriesArgs struct {
	graphql.Page
	OrderBy                              orderBy
	Affiliations, OwnerAffiliations      []string
	Privacy, Visibility                  string
	IsFork, IsArchived, HasIssuesEnabled *bool
}

// repositories pages through those that the caller sees and, unless the owner is nil, that are the owner's.
func (s *session) repositories(repos []*forge.Repo, owner *forge.Account, a repositoriesArgs) (any, error) {
	agrees := func(wanted *bool, value bool) bool { return wanted == nil || *wanted == value }
	found := lists.Where(repos, func(repo *forge.Repo) bool {
		return s.Caller.Sees(repo) && (owner == nil || affiliated(repo, owner, a.OwnerAffiliations)) &&
			(len(a.Affiliations) == 0 || affiliated(repo, s.Caller.Account, a.Affiliations)) &&
			(a.Privacy == "" || a.Privacy == visibility(repo)) && (a.Visibility == "" || a.Visibility == visibility(repo)) &&
			agrees(a.IsFork, repo.Parent != nil) && agrees(a.IsArchived, repo.Archived) && agrees(a.HasIssuesEnabled, repo.HasIssues)
	})
	return sortedPage(found, a.OrderBy, a.Page, func(repo *forge.Repo) graphql.Key {
		key := graphql.Key{ID: repo.ID}
		switch a.OrderBy.Field {
		case "NAME":
			key.Text = strings.ToLower(repo.Name)
		case "PUSHED_AT":
			key.Rank = repo.PushedAt.Unix()
		case "UPDATED_AT":
			key.Rank = repo.UpdatedAt.Unix()
		}
		return key
	})
}

func affiliated(repo *forge.Repo, account *forge.Account, kinds []string) bool {
	return among(kinds, "OWNER") && repo.Owner == account ||
		among(kinds, "COLLABORATOR") && repo.Collaborators[account] > forge.RoleNone ||
		slices.Contains(kinds, "ORGANIZATION_MEMBER") && repo.Owner.HasMember(account)
}
