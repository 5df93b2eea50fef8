package graph

import (
	"cmp"
	"slices"
	"strings"

	"github.com/forgerig/forgerig/stubs/github/internal/forge"
	"github.com/forgerig/forgerig/stubs/internal/graphql"
	"github.com/forgerig/forgerig/stubs/internal/lists"
)

type repoObject = graphql.Object[*session, *forge.Repo]

func defineRepository(r *graphql.Resolvers) {
	o := graphql.Define[*session, *forge.Repo](r, "Repository")
	identify(o, func(r *forge.Repo) forge.Node { return r.Node })
	locate(o, repoPath)
	o.Get("name", func(r *forge.Repo) any { return r.Name })
	o.Get("nameWithOwner", func(r *forge.Repo) any { return r.FullName() })
	o.Get("owner", func(r *forge.Repo) any { return r.Owner })
	o.Get("createdAt", func(r *forge.Repo) any { return r.CreatedAt })
	o.Get("updatedAt", func(r *forge.Repo) any { return r.UpdatedAt })
	o.Get("pushedAt", func(r *forge.Repo) any { return r.PushedAt })
	o.Get("isEmpty", func(r *forge.Repo) any { return r.IsEmpty() })
	o.Get("isInOrganization", func(r *forge.Repo) any { return r.Owner.Type == forge.TypeOrg })
	o.Get("isUserConfigurationRepository", func(r *forge.Repo) any {
		return r.Owner.Type == forge.TypeUser && strings.EqualFold(r.Name, r.Owner.Login)
	})
	o.Ask("sshUrl", func(s *session, r *forge.Repo) any {
		_, host, _ := strings.Cut(s.Site.Web, "://")
		return "git@" + host + ":" + r.FullName() + ".git"
	})
	o.Ask("openGraphImageUrl", func(_ *session, r *forge.Repo) any { return "https://opengraph.githubassets.com/1" + repoPath(r) })
	connect(o, "repositoryTopics", func(_ *session, r *forge.Repo) []repositoryTopic {
		return lists.Map(r.Topics, func(name string) repositoryTopic { return repositoryTopic{struct{ Name string }{name}} })
	})
	o.Get("isFork", func(r *forge.Repo) any { return r.Parent != nil })
	o.Ask("parent", func(s *session, r *forge.Repo) any { return s.ifSeen(r.Parent) })
	o.Get("forkCount", func(r *forge.Repo) any {
		return len(lists.Where(r.Forks, func(fork *forge.Repo) bool { return !fork.Deleted }))
	})
	graphql.WithArgs(o, "forks", func(s *session, r *forge.Repo, a repositoriesArgs) (any, error) {
		return s.repositories(r.Forks, nil, a)
	})
	defineRepoSettings(o)
	defineRepoPeople(o)
	defineTemplates(o)
}

type repositoryTopic struct{ Topic struct{ Name string } }

// ifSeen returns nil for a repository that is absent, deleted or hidden from the caller.
func (s *session) ifSeen(repo *forge.Repo) *forge.Repo {
	if repo == nil || !s.Caller.Sees(repo) {
		return nil
	}
	return repo
}

func visibility(r *forge.Repo) string {
	if r.Private {
		return "PRIVATE"
	}
	return "PUBLIC"
}

func defineRepoSettings(o repoObject) {
	o.Get("description", func(r *forge.Repo) any { return graphql.OrNull(r.Description) })
	o.Get("homepageUrl", func(r *forge.Repo) any { return graphql.OrNull(r.Homepage) })
	o.Get("visibility", func(r *forge.Repo) any { return visibility(r) })
	o.Get("isPrivate", func(r *forge.Repo) any { return r.Private })
	o.Get("isArchived", func(r *forge.Repo) any { return r.Archived })
	o.Get("isTemplate", func(r *forge.Repo) any { return r.IsTemplate })
	o.Get("hasIssuesEnabled", func(r *forge.Repo) any { return r.HasIssues })
	o.Get("hasProjectsEnabled", func(r *forge.Repo) any { return r.HasProjects })
	o.Get("hasWikiEnabled", func(r *forge.Repo) any { return r.HasWiki })
	o.Get("hasDiscussionsEnabled", func(r *forge.Repo) any { return r.HasDiscussions })
	o.Get("forkingAllowed", func(r *forge.Repo) any { return r.AllowForking })
	o.Get("mergeCommitAllowed", func(r *forge.Repo) any { return r.AllowMergeCommit })
	o.Get("squashMergeAllowed", func(r *forge.Repo) any { return r.AllowSquashMerge })
	o.Get("rebaseMergeAllowed", func(r *forge.Repo) any { return r.AllowRebaseMerge })
	o.Get("autoMergeAllowed", func(r *forge.Repo) any { return r.AllowAutoMerge })
	o.Get("allowUpdateBranch", func(r *forge.Repo) any { return r.AllowUpdateBranch })
	o.Get("deleteBranchOnMerge", func(r *forge.Repo) any { return r.DeleteBranchOnMerge })
	o.Get("webCommitSignoffRequired", func(r *forge.Repo) any { return r.WebCommitSignoffRequired })
	o.Get("squashMergeCommitTitle", func(r *forge.Repo) any { return r.SquashMergeCommitTitle })
	o.Get("squashMergeCommitMessage", func(r *forge.Repo) any { return r.SquashMergeCommitMessage })
	o.Get("mergeCommitTitle", func(r *forge.Repo) any { return r.MergeCommitTitle })
	o.Get("mergeCommitMessage", func(r *forge.Repo) any { return r.MergeCommitMessage })
	o.Get("archivedAt", func(r *forge.Repo) any {
		if r.Archived {
			return r.UpdatedAt
		}
		return nil
	})
	o.Get("viewerDefaultMergeMethod", func(r *forge.Repo) any {
		switch {
		case r.AllowMergeCommit:
			return "MERGE"
		case r.AllowSquashMerge:
			return "SQUASH"
		}
		return "REBASE"
	})

	// What no world has.
	o.Always(true, "isBlankIssuesEnabled")
	o.Always(false, "hasVulnerabilityAlertsEnabled isDisabled isLocked isMirror isSecurityPolicyEnabled usesCustomOpenGraphImage viewerHasStarred")
	o.Always(0, "diskUsage stargazerCount")
	o.Always(nil, "codeOfConduct licenseInfo lockReason mergeQueue mirrorUrl primaryLanguage securityPolicyUrl templateRepository")
	o.Always([]any{}, "contactLinks fundingLinks")
	o.Always(nothing, "deployments environments issueTypes languages pinnedIssues projects projectsV2 rulesets stargazers vulnerabilityAlerts watchers")
	o.Always("UNSUBSCRIBED", "viewerSubscription")
}

func defineRepoPeople(o repoObject) {
	// An installation has permissions, and no role.
	o.Ask("viewerPermission", func(s *session, r *forge.Repo) any {
		if s.Caller.Installation() != nil {
			return nil
		}
		return strings.ToUpper(r.RoleOf(s.Caller.Account).String())
	})
	o.Ask("viewerCanAdminister", func(s *session, r *forge.Repo) any { return s.Caller.Can(r, forge.NeedAdminWrite, forge.RoleAdmin) })
	o.Ask("viewerDefaultCommitEmail", func(s *session, _ *forge.Repo) any { return s.Caller.Account.Email() })
	o.Ask("viewerPossibleCommitEmails", func(s *session, _ *forge.Repo) any { return []string{s.Caller.Account.Email()} })
	graphql.WithArgs(o, "assignableUsers mentionableUsers suggestedActors", func(s *session, r *forge.Repo, a peopleArgs) (any, error) {
		return s.people(a, r.CanBeAssigned)
	})
	graphql.WithArgs(o, "collaborators", func(s *session, r *forge.Repo, a peopleArgs) (any, error) {
		if err := s.Caller.Require(r, forge.NeedMetadata, forge.RoleWrite); err != nil {
			return nil, err
		}
		page, err := s.people(a, r.IsCollaborator)
		if err != nil {
			return nil, err
		}
		return collaborators{page, lists.Map(page.Edges, func(e graphql.Edge) collaboratorEdge {
			return collaboratorEdge{e, strings.ToUpper(r.RoleOf(e.Node.(*forge.Account)).String())}
		})}, nil
	})
}

type collaborators struct {
	*graphql.Connection
	Edges []collaboratorEdge
}

type collaboratorEdge struct {
	graphql.Edge
	Permission string
}

type peopleArgs struct {
	graphql.Page
	Query, Login, LoginNames string
	Capabilities             graphql.Ignored
}

// people pages through the users who pass a test.
func (s *session) people(a peopleArgs, keep func(*forge.Account) bool) (*graphql.Connection, error) {
	logins := strings.FieldsFunc(strings.ToLower(cmp.Or(a.Login, a.LoginNames)), func(r rune) bool { return r == ',' || r == ' ' })
	return graphql.Paginate(lists.Where(s.Forge.Accounts, func(account *forge.Account) bool {
		return account.Type == forge.TypeUser && keep(account) && containsFold(account.Login, a.Query) &&
			(len(logins) == 0 || slices.Contains(logins, strings.ToLower(account.Login)))
	}), a.Page)
}
