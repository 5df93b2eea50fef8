package graph

import (
	"strconv"
	"time"

	"github.com/forgerig/forgerig/stubs/github/internal/forge"
	"github.com/forgerig/forgerig/stubs/internal/graphql"
)

// post is what issues, pull requests, reviews and both kinds of comment have in common.
type post struct {
	forge.Node
	*forge.Reactable
	issue           *forge.Issue
	author          *forge.Account
	body, minimized string
	// anchor is what comes before the id in the address.
	anchor                            string
	lastEdit                          forge.Edit
	createdAt, updatedAt, publishedAt time.Time
}

// postOf returns the zero post for any other value.
func postOf(value any) post {
	switch v := value.(type) {
	case *forge.Issue:
		p := post{v.Node, &v.Reactable, v, v.Author, v.Body, "", "", v.LastEdit, v.CreatedAt, v.UpdatedAt, v.CreatedAt}
		if v.Pull != nil {
			p.Node = v.Pull.Node
		}
		return p
	case *forge.Comment:
		return post{v.Node, &v.Reactable, v.Issue, v.Author, v.Body, v.MinimizedReason, "#issuecomment-", v.LastEdit, v.CreatedAt, v.UpdatedAt, v.CreatedAt}
	case *forge.Review:
		return post{v.Node, &v.Reactable, v.Pull.Issue, v.Author, v.Body, v.MinimizedReason, "#pullrequestreview-", v.LastEdit, v.CreatedAt, v.UpdatedAt, v.SubmittedAt}
	case *forge.ReviewComment:
		return post{v.Node, &v.Reactable, v.Thread.Pull.Issue, v.Author, v.Body, v.MinimizedReason, "#discussion_r", v.LastEdit, v.CreatedAt, v.UpdatedAt, v.Review.SubmittedAt}
	}
	return post{}
}

func (p post) path() string {
	kind := "/issues/"
	if p.issue.Pull != nil {
		kind = "/pull/"
	}
	path := repoPath(p.issue.Repo) + kind + strconv.Itoa(p.issue.Number)
	if p.anchor == "" {
		return path
	}
	return path + p.anchor + strconv.FormatInt(p.ID, 10)
}

func postKey[T any](value T) graphql.Key { return graphql.Key{ID: postOf(value).ID} }

// postOrder is the order of creation, in which the forge keeps posts.
func postOrder[T any]() graphql.Order[T] { return graphql.Order[T]{Key: postKey[T]} }

func posts(r *graphql.Resolvers) graphql.Object[*session, any] {
	return graphql.Define[*session, any](r, "Issue", "PullRequest", "IssueComment", "PullRequestReview", "PullRequestReviewComment")
}

// mayChange reports whether the caller wrote a post, or has a role.
func (s *session) mayChange(value any, role forge.Role) bool {
	p := postOf(value)
	return s.Caller.CanChange(role, p.author, p.issue)
}

func definePosts(r *graphql.Resolvers) {
	o := posts(r)
	identify(o, func(v any) forge.Node { return postOf(v).Node })
	locate(o, func(v any) string { return postOf(v).path() })
	o.Get("fullDatabaseId", func(v any) any { return strconv.FormatInt(postOf(v).ID, 10) })
	o.Get("repository", func(v any) any { return postOf(v).issue.Repo })
	o.Get("author", func(v any) any { return postOf(v).author })
	o.Get("authorAssociation", func(v any) any { return postOf(v).issue.Repo.Association(postOf(v).author) })
	o.Get("body", func(v any) any { return postOf(v).body })
	o.Get("createdAt", func(v any) any { return postOf(v).createdAt })
	o.Get("updatedAt", func(v any) any { return postOf(v).updatedAt })
	o.Get("publishedAt", func(v any) any { return postOf(v).publishedAt })
	o.Get("includesCreatedEdit", func(v any) any { return postOf(v).lastEdit.By != nil })
	o.Get("editor", func(v any) any { return postOf(v).lastEdit.By })
	o.Get("lastEditedAt", func(v any) any { return postOf(v).lastEdit.At })
	o.Always(false, "createdViaEmail")
	o.Ask("viewerCanReact", func(s *session, v any) any { return s.Caller.HasVoice(postOf(v).issue) })
	o.Ask("viewerDidAuthor", func(s *session, v any) any { return postOf(v).author == s.Caller.Account })
	o.Ask("viewerCanUpdate", func(s *session, v any) any { return s.mayChange(v, forge.RoleWrite) })

	o = graphql.Define[*session, any](r, "IssueComment", "PullRequestReview", "PullRequestReviewComment")
	o.Get("isMinimized", func(v any) any { return postOf(v).minimized != "" })
	o.Get("minimizedReason", func(v any) any { return graphql.OrNull(postOf(v).minimized) })
	o.Ask("viewerCanMinimize viewerCanUnminimize", func(s *session, v any) any { return s.mayChange(v, forge.RoleTriage) })
	o.Get("pullRequest", func(v any) any {
		if issue := postOf(v).issue; issue.Pull != nil {
			return issue
		}
		return nil
	})

	o.Ask("viewerCanDelete", func(s *session, v any) any { return s.mayChange(v, forge.RoleWrite) })
	graphql.Define[*session, *forge.Comment](r, "IssueComment").Get("issue", func(c *forge.Comment) any { return c.Issue })
}
