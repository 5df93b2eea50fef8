package graph

import (
	"slices"
	"strings"

	"github.com/forgerig/forgerig/stubs/github/internal/forge"
	"github.com/forgerig/forgerig/stubs/internal/graphql"
	"github.com/forgerig/forgerig/stubs/internal/lists"
)

type (
	issueObject = graphql.Object[*session, *forge.Issue]
	byNumber    struct{ Number int }
)

func defineIssues(r *graphql.Resolvers) {
	repo := graphql.Define[*session, *forge.Repo](r, "Repository")
	listIssues(repo, func(_ *session, r *forge.Repo) []*forge.Issue { return r.Issues }, func(*forge.Repo, *forge.Issue) bool { return true })
	graphql.WithArgs(repo, "issue", numbered("Issue", "an Issue"))
	graphql.WithArgs(repo, "pullRequest", numbered("PullRequest", "a PullRequest"))
	graphql.WithArgs(repo, "issueOrPullRequest", numbered("IssueOrPullRequest", "an issue or pull request"))
	defineConversation(graphql.Define[*session, *forge.Issue](r, "Issue", "PullRequest"))

	o := graphql.Define[*session, *forge.Issue](r, "Issue")
	graphql.WithArgs(o, "stateReason", func(_ *session, i *forge.Issue, _ struct{ EnableDuplicate graphql.Ignored }) (any, error) {
		return graphql.OrNull(enumOf(i.StateReason)), nil
	})
	graphql.WithArgs(o, "closedByPullRequestsReferences", func(s *session, i *forge.Issue, a struct {
		graphql.Page
		IncludeClosedPrs bool
	}) (any, error) {
		closers := lists.Where(i.Repo.Pulls, func(p *forge.Pull) bool {
			return (p.IsOpen() || p.IsMerged() || a.IncludeClosedPrs) && slices.Contains(s.Forge.ClosingIssues(p), i)
		})
		return s.issuesPage(issuesOf(closers), "PullRequest", issuesArgs{Page: a.Page})
	})

	// What no world has.
	o.Always(false, "isPinned")
	o.Always(nil, "issueType parent")
	o.Always(nothing, "blockedBy blocking linkedBranches subIssues trackedInIssues trackedIssues")
	o.Always(struct{ Total, Completed, PercentCompleted int }{}, "subIssuesSummary")
}

// numbered finds an issue or pull request of a type.
func numbered(typeName, described string) func(*session, *forge.Repo, byNumber) (any, error) {
	return func(s *session, repo *forge.Repo, a byNumber) (any, error) {
		issue, err := s.Forge.Issue(s.Caller, repo, a.Number)
		if issue == nil || !schema().Is(typeOf(issue), typeName) {
			return nil, notFound("Could not resolve to %s with the number of %d.", described, a.Number).because(err)
		}
		return issue, err
	}
}

// enumOf turns one of REST's values, such as "too heated", into GraphQL's.
func enumOf(value string) string {
	return strings.ToUpper(strings.ReplaceAll(strings.ReplaceAll(value, "-", "_"), " ", "_"))
}

// defineConversation registers what issues and pull requests share, beside being posts.
func defineConversation(o issueObject) {
	o.Get("number", func(i *forge.Issue) any { return i.Number })
	o.Get("title", func(i *forge.Issue) any { return i.Title })
	o.Get("state", func(i *forge.Issue) any { return stateOf(i) })
	o.Get("closed", func(i *forge.Issue) any { return i.State == forge.StateClosed })
	o.Get("closedAt", func(i *forge.Issue) any { return i.ClosedAt })
	o.Get("locked", func(i *forge.Issue) any { return i.Locked })
	o.Get("activeLockReason", func(i *forge.Issue) any { return graphql.OrNull(enumOf(i.LockReason)) })
	o.Get("milestone", func(i *forge.Issue) any { return i.Milestone })
	o.Ask("viewerCanClose viewerCanReopen", func(s *session, i *forge.Issue) any { return s.mayChange(i, forge.RoleTriage) })
	o.Ask("viewerCanLabel viewerCanAssign", func(s *session, i *forge.Issue) any { return s.Caller.Can(i.Repo, i.WriteNeed(), forge.RoleTriage) })
	o.Always(nothing, "projectCards projectItems projectsV2")
	connect(o, "assignees assignedActors", func(_ *session, i *forge.Issue) []*forge.Account { return i.Assignees })
	graphql.WithArgs(o, "labels", func(_ *session, i *forge.Issue, a labelsArgs) (any, error) { return labelsPage(i.Labels, a) })
	graphql.WithArgs(o, "suggestedActors", func(s *session, i *forge.Issue, a peopleArgs) (any, error) { return s.people(a, i.CanBeAssigned) })
	graphql.WithArgs(o, "participants", func(s *session, i *forge.Issue, page graphql.Page) (any, error) {
		return s.people(peopleArgs{Page: page}, func(a *forge.Account) bool {
			return i.Author == a || i.HasCommenter(a) || slices.Contains(i.Assignees, a) ||
				i.Pull != nil && slices.ContainsFunc(i.Pull.Reviews, func(r *forge.Review) bool { return r.Author == a && r.VisibleTo(nil) })
		})
	})
	graphql.WithArgs(o, "comments", func(_ *session, i *forge.Issue, a struct {
		graphql.Page
		OrderBy *orderBy
	}) (any, error) {
		if a.OrderBy == nil {
			return postOrder[*forge.Comment]().Paginate(i.Comments, a.Page)
		}
		return sortedPage(i.Comments, *a.OrderBy, a.Page, func(c *forge.Comment) graphql.Key { return graphql.Key{Rank: c.UpdatedAt.Unix(), ID: c.ID} })
	})
}
