package forge

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/forgerig/forgerig/stubs/internal/lists"
)

// followBranch brings the pull requests from and into a branch up to date with its move.
func (f *Forge) followBranch(c *Caller, move refMove) error {
	for _, pull := range move.repo.openPullsFrom(move.branch) {
		if err := f.followHead(c, pull, move); err != nil {
			return err
		}
	}
	for _, pull := range move.repo.openPullsInto(move.branch) {
		if err := f.followBase(c, pull, move); err != nil {
			return err
		}
	}
	for _, pull := range move.repo.proposals {
		if move.new == "" && pull.HeadRef == move.branch && pull.HeadSHA == move.old {
			f.record(c, pull.Issue, IssueEvent{Event: "head_ref_deleted"})
		}
	}
	return nil
}

func (f *Forge) followHead(c *Caller, pull *Pull, move refMove) error {
	if move.new == "" {
		f.closePull(c, pull)
		return nil
	}
	repo := pull.Issue.Repo
	oldBase := pull.MergeBase
	if err := pull.sync(move.new); err != nil {
		return err
	}
	pull.lastPusher, pull.Issue.UpdatedAt = c.Account, f.Now()
	if move.forced {
		f.record(c, pull.Issue, IssueEvent{Event: "head_ref_force_pushed", From: move.old, CommitID: move.new})
	}
	f.emit(PullChanged{Change: c.change(repo, "synchronize"), Pull: pull, OldHead: move.old})
	if !c.Can(repo, NeedContentsWrite, RoleWrite) {
		f.endAutoMerge(c, pull)
	}
	if related, err := repo.Objects.IsAncestor(pull.MergeBase, pull.HeadSHA); err != nil {
		return err
	} else if !related || len(pull.Commits) == 0 {
		f.closePull(c, pull)
		return nil
	}
	return f.dismissStale(c, pull, oldBase, move.old)
}

// followBase takes a pull request whose commits have all reached the base as merged.
func (f *Forge) followBase(c *Caller, pull *Pull, move refMove) error {
	if move.new == "" {
		f.record(c, pull.Issue, IssueEvent{Event: "base_ref_deleted"})
		f.closePull(c, pull)
		return nil
	}
	comparison, err := move.repo.Objects.Compare(move.new, pull.HeadSHA)
	switch {
	case err != nil || !pull.IsOpen():
		return err
	case len(comparison.Ahead) == 0:
		f.markMerged(c, pull, move.new)
		return f.finishMerge(c, pull)
	case comparison.MergeBase == "":
		f.closePull(c, pull)
		return nil
	case comparison.MergeBase != pull.MergeBase:
		err = pull.sync(pull.HeadSHA)
	}
	if pull.polled.Store(false); !c.seeding {
		pull.baseMovedAt = f.Now()
	}
	return err
}

func (f *Forge) closePull(c *Caller, pull *Pull) {
	f.endAutoMerge(c, pull)
	f.setState(c, pull.Issue, StateClosed, "", "")
}

var closingKeyword = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?[ \t]+(?:([\w.-]+/[\w.-]+)?#|GH-|https?://[^/\s]+/([\w.-]+/[\w.-]+)/(?:issues|pull)/)(\d+)\b`)
})

// hiddenMarkdown matches code and comments, in which GitHub sees no reference.
var hiddenMarkdown = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("(?s)<!--.*?-->|```.*?```|`[^`\n]*`") })

// issuesClosedBy returns the issues that follow a closing keyword in text.
func (f *Forge) issuesClosedBy(repo *Repo, text string) []*Issue {
	return lists.Where(f.issuesMatching(closingKeyword, repo, text), func(i *Issue) bool { return i.Pull == nil })
}

// issuesMatching returns the issues and pull requests that a pattern finds in text. Its groups are
// two ways to name a repository, and the number.
func (f *Forge) issuesMatching(pattern func() *regexp.Regexp, repo *Repo, text string) (issues []*Issue) {
	if !strings.ContainsAny(text, "0123456789") {
		return nil
	}
	for _, match := range pattern().FindAllStringSubmatch(text, -1) {
		in := repo
		if name := match[1] + match[2]; name != "" {
			in = f.RepoNamed(name)
		}
		if number, err := strconv.Atoi(match[3]); err == nil && in != nil {
			if issue := in.IssueNumbered(number); issue != nil && !slices.Contains(issues, issue) {
				issues = append(issues, issue)
			}
		}
	}
	return issues
}

// ClosingIssues returns the issues that merging the pull request closes. Only one into the default branch has any.
func (f *Forge) ClosingIssues(pull *Pull) []*Issue {
	if repo := pull.Issue.Repo; pull.BaseRef == repo.DefaultBranch && pull.Issue.Body != "" {
		return f.issuesClosedBy(repo, hiddenMarkdown().ReplaceAllString(pull.Issue.Body, " "))
	}
	return nil
}

// closeIssues closes issues on behalf of a change in repo: those of other repositories only if the caller may.
func (f *Forge) closeIssues(c *Caller, repo *Repo, issues []*Issue, commit string) {
	for _, issue := range issues {
		if issue.Repo == repo || c.Can(issue.Repo, NeedIssuesWrite, RoleWrite) {
			f.setState(c, issue, StateClosed, "", commit)
		}
	}
}
