package graph

import (
	"slices"

	"github.com/forgerig/forgerig/stubs/github/internal/forge"
	"github.com/forgerig/forgerig/stubs/internal/graphql"
	"github.com/forgerig/forgerig/stubs/internal/lists"
)

type reviewRequest struct {
	ID                string
	AsCodeOwner       bool
	RequestedReviewer any
	PullRequest       *forge.Issue
}

type reviewsArgs struct {
	graphql.Page
	Author string
	States []string
}

// latestReviews returns each reviewer's last review, unless they have been asked for another.
func latestReviews(_ *session, i *forge.Issue) (latest []*forge.Review) {
	for _, review := range i.Pull.Reviews {
		if review.VisibleTo(nil) && review.Author != i.Author && !slices.Contains(i.Pull.RequestedReviewers, review.Author) {
			latest = append(slices.DeleteFunc(latest, func(earlier *forge.Review) bool { return earlier.Author == review.Author }), review)
		}
	}
	return latest
}

func (s *session) reviewFilter(a reviewsArgs) func(*forge.Review) bool {
	return func(r *forge.Review) bool {
		return r.VisibleTo(s.Caller.Account) && among(a.States, r.State) && (a.Author == "" || r.Author == s.Forge.Account(a.Author))
	}
}

func defineReviews(r *graphql.Resolvers) {
	pull := graphql.Define[*session, *forge.Issue](r, "PullRequest")
	pull.Get("reviewDecision", func(i *forge.Issue) any { return graphql.OrNull(i.Pull.ReviewDecision()) })
	graphql.WithArgs(pull, "reviews", func(s *session, i *forge.Issue, a reviewsArgs) (any, error) {
		return postOrder[*forge.Review]().PaginateWhere(i.Pull.Reviews, s.reviewFilter(a), a.Page)
	})
	connect(pull, "latestReviews", latestReviews)
	graphql.WithArgs(pull, "latestOpinionatedReviews", func(_ *session, i *forge.Issue, a struct {
		graphql.Page
		WritersOnly bool
	}) (any, error) {
		return graphql.Paginate(lists.Where(i.Pull.Verdicts(), func(r *forge.Review) bool { return !a.WritersOnly || r.AuthorCanPush() }), a.Page)
	})
	pull.Ask("viewerLatestReview", func(s *session, i *forge.Issue) any {
		if own := lists.Where(i.Pull.Reviews, s.reviewFilter(reviewsArgs{Author: s.Caller.Login()})); len(own) > 0 {
			return own[len(own)-1]
		}
		return nil
	})
	connect(pull, "reviewRequests", func(s *session, i *forge.Issue) []reviewRequest {
		return append(lists.Map(i.Pull.RequestedReviewers, func(a *forge.Account) reviewRequest {
			return reviewRequest{forge.NodeID("RR", i.Pull.ID, a.Login), false, a, i}
		}), lists.Map(i.Pull.RequestedTeams, func(t *forge.Team) reviewRequest {
			return reviewRequest{forge.NodeID("RR", i.Pull.ID, combinedSlug(t)), false, s.team(t), i}
		})...)
	})

	o := graphql.Define[*session, *forge.Review](r, "PullRequestReview")
	o.Get("state", func(r *forge.Review) any { return r.State })
	o.Get("submittedAt", func(r *forge.Review) any { return r.SubmittedAt })
	o.Get("authorCanPushToRepository", func(r *forge.Review) any { return r.AuthorCanPush() })
	o.Try("commit", func(s *session, r *forge.Review) (any, error) { return s.object(r.Pull.Issue.Repo, r.CommitID) })
	o.Always(nothing, "onBehalfOf")
	graphql.WithArgs(o, "comments", func(_ *session, r *forge.Review, page graphql.Page) (any, error) {
		return postOrder[*forge.ReviewComment]().Paginate(r.Comments, page)
	})
}

func defineThreads(r *graphql.Resolvers) {
	pull := graphql.Define[*session, *forge.Issue](r, "PullRequest")
	graphql.WithArgs(pull, "reviewThreads", func(s *session, i *forge.Issue, page graphql.Page) (any, error) {
		order := graphql.Order[*forge.Thread]{Key: func(t *forge.Thread) graphql.Key { return graphql.Key{ID: t.ID} }}
		return order.PaginateWhere(i.Pull.Threads, func(t *forge.Thread) bool { return t.VisibleTo(s.Caller.Account) }, page)
	})

	o := graphql.Define[*session, *forge.Thread](r, "PullRequestReviewThread")
	definePlace(o, func(t *forge.Thread) *forge.Thread { return t })
	o.Get("id", func(t *forge.Thread) any { return t.NodeID })
	o.Get("pullRequest", func(t *forge.Thread) any { return t.Pull.Issue })
	o.Get("repository", func(t *forge.Thread) any { return t.Pull.Issue.Repo })
	o.Get("diffSide", func(t *forge.Thread) any { return t.Anchor.Side })
	o.Get("startDiffSide", func(t *forge.Thread) any { return graphql.OrNull(t.Anchor.StartSide) })
	o.Get("isOutdated", func(t *forge.Thread) any { return t.Outdated })
	o.Get("isResolved isCollapsed", func(t *forge.Thread) any { return t.ResolvedBy != nil })
	o.Get("resolvedBy", func(t *forge.Thread) any { return t.ResolvedBy })
	o.Ask("viewerCanResolve", func(s *session, t *forge.Thread) any { return t.ResolvedBy == nil && s.Forge.CanResolve(s.Caller, t) })
	o.Ask("viewerCanUnresolve", func(s *session, t *forge.Thread) any { return t.ResolvedBy != nil && s.Forge.CanResolve(s.Caller, t) })
	o.Ask("viewerCanReply", func(s *session, t *forge.Thread) any { return s.Caller.CanComment(t.Pull.Issue) })
	graphql.WithArgs(o, "comments", func(s *session, t *forge.Thread, page graphql.Page) (any, error) {
		return postOrder[*forge.ReviewComment]().PaginateWhere(t.Comments, func(c *forge.ReviewComment) bool { return c.Review.VisibleTo(s.Caller.Account) }, page)
	})
	defineReviewComment(graphql.Define[*session, *forge.ReviewComment](r, "PullRequestReviewComment"))
}

// current is a number of a thread's place, or null once the thread is outdated.
func current(t *forge.Thread, number int) any {
	if t.Outdated {
		return nil
	}
	return graphql.OrNull(number)
}

// definePlace registers where in the diff a thread, or a comment of it, is.
func definePlace[T any](o graphql.Object[*session, T], thread func(T) *forge.Thread) {
	o.Get("path", func(v T) any { return thread(v).Path })
	o.Get("line", func(v T) any { return current(thread(v), thread(v).Anchor.Line) })
	o.Get("startLine", func(v T) any { return current(thread(v), thread(v).Anchor.StartLine) })
	o.Get("originalLine", func(v T) any { return graphql.OrNull(thread(v).Original.Line) })
	o.Get("originalStartLine", func(v T) any { return graphql.OrNull(thread(v).Original.StartLine) })
	o.Get("subjectType", func(v T) any {
		if thread(v).WholeFile {
			return "FILE"
		}
		return "LINE"
	})
}

func defineReviewComment(o graphql.Object[*session, *forge.ReviewComment]) {
	definePlace(o, func(c *forge.ReviewComment) *forge.Thread { return c.Thread })
	o.Get("diffHunk", func(c *forge.ReviewComment) any { return c.Thread.DiffHunk })
	o.Get("outdated", func(c *forge.ReviewComment) any { return c.Thread.Outdated })
	o.Get("position", func(c *forge.ReviewComment) any { return current(c.Thread, c.Thread.Anchor.Position) })
	o.Get("originalPosition", func(c *forge.ReviewComment) any { return c.Thread.Original.Position })
	o.Get("draftedAt", func(c *forge.ReviewComment) any { return c.CreatedAt })
	o.Get("pullRequestReview", func(c *forge.ReviewComment) any { return c.Review })
	o.Get("replyTo", func(c *forge.ReviewComment) any { return c.ReplyTo() })
	o.Get("state", func(c *forge.ReviewComment) any {
		if c.Review.State == forge.ReviewPending {
			return "PENDING"
		}
		return "SUBMITTED"
	})
	o.Try("commit", func(s *session, c *forge.ReviewComment) (any, error) {
		return s.object(c.Thread.Pull.Issue.Repo, c.Thread.Anchor.CommitID)
	})
	o.Try("originalCommit", func(s *session, c *forge.ReviewComment) (any, error) {
		return s.object(c.Thread.Pull.Issue.Repo, c.Thread.Original.CommitID)
	})
}
