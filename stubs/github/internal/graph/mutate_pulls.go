package graph

import (
	"cmp"
	"slices"
	"strings"

	"github.com/forgerig/forgerig/stubs/github/internal/forge"
	"github.com/forgerig/forgerig/stubs/internal/graphql"
)

type pullInput struct{ PullRequestID string }

type createPullInput struct {
	RepositoryID, HeadRepositoryID        string
	Title, Body, BaseRefName, HeadRefName string
	Draft                                 bool
	MaintainerCanModify                   *bool
}

func (s *session) createPull(in createPullInput) (*forge.Issue, error) {
	from := forge.NewPull{Title: in.Title, Body: in.Body, Base: in.BaseRefName, Head: in.HeadRefName, Draft: in.Draft, MaintainerCanModify: given(in.MaintainerCanModify)}
	if in.HeadRepositoryID != "" {
		head, err := nodeAs[*forge.Repo](s, "Repository", in.HeadRepositoryID)
		if err != nil {
			return nil, err
		}
		from.HeadRepo = head.FullName()
	}
	return within(s, "Repository", in.RepositoryID, func(repo *forge.Repo) (*forge.Issue, error) {
		pull, err := s.Forge.CreatePull(s.Caller, repo, from)
		if err != nil {
			return nil, err
		}
		return pull.Issue, nil
	})
}

type updatePullInput struct {
	pullInput
	issueInput
	BaseRefName         *string
	MaintainerCanModify *bool
}

func (s *session) updatePull(in updatePullInput) (*forge.Issue, error) {
	return s.onPull(in.PullRequestID, func(pull *forge.Pull) error {
		edit, err := s.edit(pull.Issue.Repo, in.issueInput)
		if err != nil {
			return err
		}
		return s.Forge.EditPull(s.Caller, pull, forge.PullEdit{
			Title: edit.Title, Body: edit.Body, State: edit.State, Triage: edit, Base: given(in.BaseRefName), MaintainerCanModify: given(in.MaintainerCanModify),
		})
	})
}

type mergeInput struct {
	pullInput
	MergeMethod, CommitHeadline, ExpectedHeadOid string
	CommitBody                                   *string
}

func (in mergeInput) options() forge.MergeOptions {
	return forge.MergeOptions{Method: restValue(in.MergeMethod), Title: in.CommitHeadline, Message: given(in.CommitBody), SHA: in.ExpectedHeadOid}
}

type reviewersInput struct {
	pullInput
	UserIDs, BotIDs, TeamIDs, UserLogins, BotLogins, TeamSlugs []string
	Union                                                      bool
}

// requestReviews replaces the requests, unless it is asked for a union.
func (s *session) requestReviews(in reviewersInput) (*forge.Issue, error) {
	return s.onPull(in.PullRequestID, func(pull *forge.Pull) error {
		logins, err := s.logins(slices.Concat(in.UserIDs, in.BotIDs))
		for _, login := range in.UserLogins {
			_, missing := s.user(login)
			err = cmp.Or(err, missing)
		}
		slugs, missing := nodesAs(s, "Team", in.TeamIDs, combinedSlug)
		if err := cmp.Or(err, missing); err != nil {
			return err
		}
		named := forge.Reviewers{Users: slices.Concat(logins, in.UserLogins, in.BotLogins)}
		for _, slug := range append(slugs, in.TeamSlugs...) {
			named.Teams = append(named.Teams, strings.TrimPrefix(slug, pull.Issue.Repo.Owner.Login+"/"))
		}
		if in.Union {
			return s.Forge.RequestReviewers(s.Caller, pull, named)
		}
		return s.Forge.ReplaceReviewers(s.Caller, pull, named)
	})
}

func definePullMutations(r *graphql.Resolvers) {
	mutate(r, "createPullRequest", "pullRequest", (*session).createPull)
	mutate(r, "updatePullRequest", "pullRequest actor", (*session).updatePull)
	mutate(r, "requestReviews", "pullRequest actor", (*session).requestReviews)
	mutate(r, "requestReviewsByLogin", "pullRequest actor", (*session).requestReviews)
	for name, state := range map[string]string{"closePullRequest": "CLOSED", "reopenPullRequest": "OPEN"} {
		mutate(r, name, "pullRequest", func(s *session, in pullInput) (*forge.Issue, error) {
			return s.onPull(in.PullRequestID, func(p *forge.Pull) error { return s.editIssue(p.Issue, issueInput{State: state}) })
		})
	}
	for name, draft := range map[string]bool{"convertPullRequestToDraft": true, "markPullRequestReadyForReview": false} {
		mutate(r, name, "pullRequest", func(s *session, in pullInput) (*forge.Issue, error) {
			return s.onPull(in.PullRequestID, func(p *forge.Pull) error { return s.Forge.SetDraft(s.Caller, p, draft) })
		})
	}
	mutate(r, "mergePullRequest", "pullRequest actor", func(s *session, in mergeInput) (*forge.Issue, error) {
		return s.onPull(in.PullRequestID, func(p *forge.Pull) error { return s.Forge.MergePull(s.Caller, p, in.options()) })
	})
	mutate(r, "enablePullRequestAutoMerge", "pullRequest actor", func(s *session, in mergeInput) (*forge.Issue, error) {
		return s.onPull(in.PullRequestID, func(p *forge.Pull) error { return s.Forge.EnableAutoMerge(s.Caller, p, in.options()) })
	})
	mutate(r, "disablePullRequestAutoMerge", "pullRequest actor", func(s *session, in pullInput) (*forge.Issue, error) {
		return s.onPull(in.PullRequestID, func(p *forge.Pull) error { return s.Forge.DisableAutoMerge(s.Caller, p) })
	})
	mutate(r, "updatePullRequestBranch", "pullRequest", func(s *session, in struct{ PullRequestID, ExpectedHeadOid, UpdateMethod string }) (*forge.Issue, error) {
		if in.UpdateMethod == "REBASE" {
			return nil, graphql.Unmodelled("updatePullRequestBranch with the method REBASE")
		}
		return s.onPull(in.PullRequestID, func(p *forge.Pull) error { return s.Forge.UpdateBranch(s.Caller, p, in.ExpectedHeadOid) })
	})
}
