package graph

import (
	"cmp"
	"strings"
	"time"

	"github.com/forgerig/forgerig/stubs/github/internal/forge"
	"github.com/forgerig/forgerig/stubs/github/internal/gitstore"
	"github.com/forgerig/forgerig/stubs/internal/graphql"
)

func definePulls(r *graphql.Resolvers) {
	o := graphql.Define[*session, *forge.Issue](r, "PullRequest")
	o.Ask("permalink", func(s *session, i *forge.Issue) any { return s.IssuePage(i) })
	o.Get("isDraft", func(i *forge.Issue) any { return i.Pull.Draft })
	o.Get("totalCommentsCount", func(i *forge.Issue) any { return len(i.Comments) + len(i.Pull.Comments) })
	graphql.WithArgs(o, "closingIssuesReferences", func(s *session, i *forge.Issue, a issuesArgs) (any, error) {
		return s.issuesPage(s.Forge.ClosingIssues(i.Pull), "Issue", a)
	})
	defineBranches(o)
	defineChanges(o)
	defineMerging(o)
}

func defineBranches(o issueObject) {
	o.Get("baseRepository", func(i *forge.Issue) any { return i.Repo })
	o.Get("baseRefName", func(i *forge.Issue) any { return i.Pull.BaseRef })
	o.Get("baseRefOid", func(i *forge.Issue) any { return i.Pull.BaseSHA })
	o.Try("baseRef", func(s *session, i *forge.Issue) (any, error) { return s.ref(i.Repo, forge.BranchPrefix+i.Pull.BaseRef) })
	o.Ask("headRepository", func(s *session, i *forge.Issue) any { return s.ifSeen(i.Pull.HeadRepo) })
	o.Get("headRepositoryOwner", func(i *forge.Issue) any { return i.Pull.HeadRepo.Owner })
	o.Get("headRefName", func(i *forge.Issue) any { return i.Pull.HeadRef })
	o.Get("headRefOid", func(i *forge.Issue) any { return i.Pull.HeadSHA })
	o.Try("headRef", func(s *session, i *forge.Issue) (any, error) {
		if !s.Caller.Sees(i.Pull.HeadRepo) {
			return nil, nil
		}
		return s.ref(i.Pull.HeadRepo, forge.BranchPrefix+i.Pull.HeadRef)
	})
	o.Get("isCrossRepository", func(i *forge.Issue) any { return i.Pull.HeadRepo != i.Repo })
	o.Get("maintainerCanModify", func(i *forge.Issue) any { return i.Pull.MaintainerCanModify })
}

type changedFile struct {
	Path, ChangeType, ViewerViewedState string
	Additions, Deletions                int
}

type pullCommit struct {
	ID          string
	Commit      *gitObject
	PullRequest *forge.Issue
}

func (s *session) pullCommit(i *forge.Issue, c *gitstore.Commit) any {
	commit, err := s.object(i.Repo, c.ID)
	return orError(pullCommit{forge.NodeID("PURC", i.Pull.ID, c.ID), commit, i}, err)
}

// countChanges registers the size of an object's diff.
func countChanges[T any](o graphql.Object[*session, T], diffOf func(T) (*gitstore.Diff, error), filesField string) {
	count := func(name string, get func(*gitstore.Diff) int) {
		o.Try(name, func(_ *session, source T) (any, error) {
			diff, err := diffOf(source)
			if err != nil {
				return nil, err
			}
			return get(diff), nil
		})
	}
	count("additions", func(d *gitstore.Diff) int { return d.Additions })
	count("deletions", func(d *gitstore.Diff) int { return d.Deletions })
	count(filesField, func(d *gitstore.Diff) int { return len(d.Files) })
}

func defineChanges(o issueObject) {
	countChanges(o, func(i *forge.Issue) (*gitstore.Diff, error) { return i.Pull.Diff() }, "changedFiles")
	graphql.WithArgs(o, "files", func(_ *session, i *forge.Issue, page graphql.Page) (any, error) {
		diff, err := i.Pull.Diff()
		if err != nil {
			return nil, err
		}
		return mappedPage(diff.Files[:min(len(diff.Files), forge.MaxPullFiles)], page, func(f *gitstore.FileDiff) any {
			changeType := enumOf(string(f.Status))
			if f.Status == gitstore.Removed {
				changeType = "DELETED"
			}
			return changedFile{f.Path(), changeType, "UNVIEWED", f.Additions, f.Deletions}
		})
	})
	graphql.WithArgs(o, "commits", func(s *session, i *forge.Issue, page graphql.Page) (any, error) {
		return mappedPage(i.Pull.Commits, page, func(c *gitstore.Commit) any { return s.pullCommit(i, c) })
	})
}

// mappedPage cuts a page by position, and converts only what is on it.
func mappedPage[T any](items []T, page graphql.Page, convert func(T) any) (*graphql.Connection, error) {
	c, err := graphql.Paginate(items, page)
	if err != nil {
		return nil, err
	}
	for i, node := range c.Nodes {
		c.Nodes[i] = convert(node.(T))
		c.Edges[i].Node = c.Nodes[i]
	}
	return c, nil
}

type autoMergeRequest struct {
	MergeMethod                             string
	AuthorEmail, CommitHeadline, CommitBody any
	EnabledAt                               time.Time
	EnabledBy                               *forge.Account
	PullRequest                             *forge.Issue
}

func (s *session) poll(pull *forge.Pull) (forge.Mergeability, error) {
	if known, ok := s.polls[pull]; ok {
		return known, nil
	}
	found, err := s.Forge.Poll(pull)
	if s.polls == nil {
		s.polls = map[*forge.Pull]forge.Mergeability{}
	}
	s.polls[pull] = found
	return found, err
}

func defineMerging(o issueObject) {
	polled := func(name string, get func(*session, *forge.Issue, forge.Mergeability) any) {
		o.Try(name, func(s *session, i *forge.Issue) (any, error) {
			found, err := s.poll(i.Pull)
			return get(s, i, found), err
		})
	}
	polled("mergeStateStatus", func(_ *session, _ *forge.Issue, m forge.Mergeability) any { return enumOf(m.State) })
	polled("canBeRebased", func(_ *session, _ *forge.Issue, m forge.Mergeability) any { return m.Rebaseable })
	polled("potentialMergeCommit", func(s *session, i *forge.Issue, m forge.Mergeability) any { return orError(s.object(i.Repo, m.Commit)) })
	polled("mergeable", func(_ *session, _ *forge.Issue, m forge.Mergeability) any {
		switch m.State {
		case forge.MergeUnknown:
			return "UNKNOWN"
		case forge.MergeDirty:
			return "CONFLICTING"
		}
		return "MERGEABLE"
	})
	o.Get("merged", func(i *forge.Issue) any { return i.Pull.IsMerged() })
	o.Get("mergedAt", func(i *forge.Issue) any { return i.Pull.MergedAt })
	o.Get("mergedBy", func(i *forge.Issue) any { return i.Pull.MergedBy })
	o.Try("mergeCommit", func(s *session, i *forge.Issue) (any, error) { return s.object(i.Repo, i.Pull.MergeCommit) })
	o.Get("autoMergeRequest", func(i *forge.Issue) any {
		a := i.Pull.AutoMerge
		if a == nil {
			return nil
		}
		return autoMergeRequest{enumOf(a.Method), nil, graphql.OrNull(a.Title), graphql.OrNull(a.Message.Value), a.EnabledAt, a.EnabledBy, i}
	})
	for at, name := range []string{"viewerMergeHeadlineText", "viewerMergeBodyText"} {
		graphql.WithArgs(o, name, func(_ *session, i *forge.Issue, a struct{ MergeType string }) (any, error) {
			title, body := i.Pull.DefaultMessage(cmp.Or(strings.ToLower(a.MergeType), forge.MethodMerge))
			return []string{title, body}[at], nil
		})
	}
	o.Always(false, "isInMergeQueue isMergeQueueEnabled")
	o.Always(nil, "mergeQueue mergeQueueEntry stack stackEntry")
}
