package forge

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/forgerig/forgerig/stubs/github/internal/gitstore"
	"github.com/forgerig/forgerig/stubs/internal/lists"
)

// Limits on what GitHub shows of a pull request or a diff.
const (
	MaxPullFiles   = 3000
	MaxPullCommits = 250
	maxDiffFiles   = 300
	maxDiffLines   = 20_000
	maxPatchBytes  = 500 << 10
)

// Pull is a pull request. Its title, body, state and conversation are its Issue's.
type Pull struct {
	Node
	Issue *Issue
	// HeadRepo is the issue's repository or a fork of it, and may have been deleted.
	HeadRepo         *Repo
	HeadRef, BaseRef string
	// HeadSHA follows the branch while the pull request is open. As on GitHub, BaseSHA is where the
	// base branch was when the diff last changed, which need not be where it is now.
	HeadSHA, BaseSHA string
	// MergeBase is where the diff starts, and Commits are the head's own, oldest first.
	MergeBase           string
	Commits             []*gitstore.Commit
	Draft               bool
	MaintainerCanModify bool
	RequestedReviewers  []*Account
	RequestedTeams      []*Team
	// Reviews and Threads include pending ones, which only their authors see. Comments does not.
	Reviews  []*Review
	Threads  []*Thread
	Comments []*ReviewComment
	// AutoMerge is nil unless the pull request waits to merge itself.
	AutoMerge *AutoMerge
	// MergedAt is zero, MergedBy nil and MergeCommit empty unless it was merged.
	MergedAt    time.Time
	MergedBy    *Account
	MergeCommit string

	pending     map[*Account]*Review
	formerHeads []string
	lastPusher  *Account
	asyncMerges []*AsyncMerge
	// polled is set once a client has asked for the mergeability since it last changed.
	polled atomic.Bool
	// lastTestMerge spares each read the writing of the same commit.
	lastTestMerge atomic.Pointer[mergeOf]
	baseMovedAt   time.Time
}

// PullChanged is a change that only a pull request can have. The others are an IssueChanged.
type PullChanged struct {
	Change
	Pull *Pull
	// OldHead is set for "synchronize", and Reviewer or Team for the actions on a request for review.
	OldHead  string
	Reviewer *Account
	Team     *Team
}

// IsOpen reports whether the pull request is neither closed nor merged.
func (p *Pull) IsOpen() bool { return p.Issue.State == StateOpen }

// IsMerged reports whether the pull request was merged.
func (p *Pull) IsMerged() bool { return !p.MergedAt.IsZero() }

// HeadLabel is owner:branch.
func (p *Pull) HeadLabel() string { return p.HeadRepo.Owner.Login + ":" + p.HeadRef }

func (p *Pull) ref(kind string) string { return PullPrefix + strconv.Itoa(p.Issue.Number) + "/" + kind }

func (p *Pull) objects() *gitstore.Store { return p.Issue.Repo.Objects }

// baseTip is where the base branch is now.
func (p *Pull) baseTip() string {
	sha, _ := p.Issue.Repo.BranchHead(p.BaseRef)
	return sha
}

// Diff returns the pull request's changes.
func (p *Pull) Diff() (*gitstore.Diff, error) { return p.objects().Diff(p.MergeBase, p.HeadSHA) }

// WholeDiff is Diff for an answer that holds all of it, and refuses one past GitHub's limits.
func (p *Pull) WholeDiff() (*gitstore.Diff, error) {
	diff, err := p.Diff()
	if err != nil {
		return nil, err
	}
	refusal := Invalid("diff-too-large", FieldError{Resource: "PullRequest", Field: "diff", Code: "too_large"})
	refusal.Kind = KindNotAcceptable
	switch {
	case len(diff.Files) > maxDiffFiles:
		refusal.Message = "Sorry, the diff exceeded the maximum number of files (300). Consider using 'List pull requests files' API or locally cloning the repository instead."
		refusal.Docs = "https://docs.github.com/rest/pulls/pulls#list-pull-requests-files"
	case strings.Count(diff.Text, "\n") > maxDiffLines:
		refusal.Message = "Sorry, the diff exceeded the maximum number of lines (20000)"
	default:
		return diff, nil
	}
	return nil, refusal
}

// ShownPatch returns a file's patch, or "" if it is too large for GitHub to show.
func ShownPatch(file *gitstore.FileDiff) string {
	if len(file.Patch) > maxPatchBytes || strings.Count(file.Patch, "\n") > maxDiffLines {
		return ""
	}
	return file.Patch
}

// Pull returns a pull request. It checks no permission.
func (r *Repo) Pull(number int) (*Pull, error) {
	switch issue := r.IssueNumbered(number); {
	case issue == nil:
		return nil, NotFound("%s has no pull request %d", r.FullName(), number)
	case issue.Pull == nil:
		return nil, NotFound("number %d of %s is an issue, not a pull request", number, r.FullName())
	default:
		return issue.Pull, nil
	}
}

func (r *Repo) openPullsInto(branch string) []*Pull {
	return lists.Where(r.Pulls, func(p *Pull) bool { return p.IsOpen() && p.BaseRef == branch })
}

func (r *Repo) openPullsFrom(branch string) []*Pull {
	return lists.Where(r.proposals, func(p *Pull) bool { return p.IsOpen() && p.HeadRef == branch && !p.Issue.Repo.Deleted })
}

// hasOpenPull reports whether a branch is already proposed for a base.
func (r *Repo) hasOpenPull(base string, headRepo *Repo, head string) bool {
	return slices.ContainsFunc(headRepo.openPullsFrom(head), func(p *Pull) bool { return p.Issue.Repo == r && p.BaseRef == base })
}

// PullsWith returns the pull requests that a commit belongs to: the merged ones if it is on the
// default branch, and otherwise the open ones too.
func (r *Repo) PullsWith(sha string) []*Pull {
	tip, _ := r.BranchHead(r.DefaultBranch)
	landed, _ := r.Objects.IsAncestor(sha, tip) // false in an empty repository
	return lists.Where(r.Pulls, func(p *Pull) bool {
		return (p.IsMerged() || p.IsOpen() && !landed) && (p.MergeCommit == sha || p.hasCommit(sha))
	})
}

func (p *Pull) hasCommit(sha string) bool {
	return slices.ContainsFunc(p.Commits, func(commit *gitstore.Commit) bool { return commit.ID == sha })
}

// sync measures the pull request anew, from the tip of its base to a head.
func (p *Pull) sync(head string) error {
	comparison, err := p.objects().Compare(p.baseTip(), head)
	if err != nil {
		return err
	}
	if head != p.HeadSHA {
		p.formerHeads = append(p.formerHeads, p.HeadSHA)
	}
	p.HeadSHA, p.BaseSHA, p.MergeBase, p.Commits = head, p.baseTip(), cmp.Or(comparison.MergeBase, p.baseTip()), comparison.Ahead
	p.Issue.Repo.refs[p.ref("head")], p.baseMovedAt = head, time.Time{}
	p.polled.Store(false)
	for _, thread := range p.Threads {
		if err := thread.carry(); err != nil {
			return err
		}
	}
	return nil
}
