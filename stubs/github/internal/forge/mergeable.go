package forge

import (
	"errors"
	"fmt"
	"slices"

	"github.com/forgerig/forgerig/stubs/github/internal/gitstore"
	"github.com/forgerig/forgerig/stubs/internal/lists"
)

// The values of mergeable_state.
const (
	MergeUnknown  = "unknown"
	MergeDirty    = "dirty"
	MergeDraft    = "draft"
	MergeBehind   = "behind"
	MergeBlocked  = "blocked"
	MergeUnstable = "unstable"
	MergeClean    = "clean"
)

// Mergeability is what GitHub's background job found. Its other fields are zero while State is MergeUnknown.
type Mergeability struct {
	State      string
	Rebaseable bool
	// Commit is the test merge, or empty if there are conflicts.
	Commit string
}

// Poll is a client's look at the mergeability. The first one after a change finds it unknown, and
// starts the job that the next one sees the result of. It may be called during a Read.
func (f *Forge) Poll(pull *Pull) (Mergeability, error) {
	if pull.IsOpen() && !pull.polled.Swap(true) {
		f.Touch()
		return Mergeability{State: MergeUnknown}, nil
	}
	return pull.Mergeability()
}

// Mergeability returns what is known so far, and starts no job.
func (p *Pull) Mergeability() (Mergeability, error) {
	if !p.IsOpen() || !p.polled.Load() {
		return Mergeability{State: MergeUnknown}, nil
	}
	commit, err := p.testMerge()
	if errors.Is(err, gitstore.ErrConflict) {
		return Mergeability{State: MergeDirty}, nil
	} else if err != nil {
		return Mergeability{}, err
	}
	result := Mergeability{State: p.mergeState(), Commit: commit}
	_, err = p.rebasedTrees()
	if result.Rebaseable = err == nil; errors.Is(err, gitstore.ErrConflict) {
		err = nil
	}
	return result, err
}

// TestMergeSHA is merge_commit_sha: the merge, or the test merge once it is known, or "".
func (p *Pull) TestMergeSHA() string {
	if !p.IsOpen() || !p.polled.Load() {
		return p.MergeCommit
	}
	sha, _ := p.testMerge() // empty on a conflict
	return sha
}

// mergeOf is a merge commit and its parents.
type mergeOf struct{ base, head, commit string }

// testMerge returns the commit of refs/pull/N/merge, which depends on nothing but its parents.
func (p *Pull) testMerge() (string, error) {
	base := p.baseTip()
	if last := p.lastTestMerge.Load(); last != nil && last.base == base && last.head == p.HeadSHA {
		return last.commit, nil
	}
	tree, err := p.objects().Merge(base, p.HeadSHA)
	if err != nil {
		return "", err
	}
	when := p.Issue.Repo.dateAfter(base, p.HeadSHA)
	commit := p.objects().WriteCommit(gitstore.Commit{
		Tree: tree, Parents: []string{base, p.HeadSHA}, Message: "Merge " + p.HeadSHA + " into " + base,
		Author: p.Issue.Author.signature(when), Committer: githubSignature(when),
	})
	p.lastTestMerge.Store(&mergeOf{base, p.HeadSHA, commit})
	return commit, nil
}

// rebasedTrees returns the tree after each commit, made again on the base. A merge commit changes nothing.
func (p *Pull) rebasedTrees() ([]string, error) {
	tree, err := p.objects().TreeOf(p.baseTip())
	trees := make([]string, len(p.Commits))
	for i, commit := range p.Commits {
		if err == nil && !commit.IsMerge() {
			tree, err = p.objects().Pick(commit, tree)
		}
		trees[i] = tree
	}
	return trees, err
}

// IsBehind reports whether the base has commits that the head lacks.
func (p *Pull) IsBehind() bool { return p.MergeBase != p.baseTip() }

// mergeState judges a pull request that has no conflicts.
func (p *Pull) mergeState() string {
	rules := p.Issue.Repo.Protections[p.BaseRef]
	switch {
	case p.Draft:
		return MergeDraft
	case rules != nil && rules.Checks != nil && rules.Checks.Strict && len(rules.Checks.Checks) > 0 && p.IsBehind():
		return MergeBehind
	case p.blockers(rules) != nil:
		return MergeBlocked
	case slices.ContainsFunc(p.Issue.Repo.checkResults(p.HeadSHA), func(r checkResult) bool { return r.State != checkPassed }):
		return MergeUnstable
	}
	return MergeClean
}

// blockers returns GitHub's reasons why rules, which may be nil, keep the pull request from merging.
func (p *Pull) blockers(rules *Protection) (reasons []string) {
	if rules == nil {
		return nil
	}
	if rules.Locked {
		reasons = append(reasons, reasonLocked)
	}
	if rules.ConversationResolution && slices.ContainsFunc(p.Threads, func(t *Thread) bool { return t.ResolvedBy == nil && t.VisibleTo(nil) }) {
		reasons = append(reasons, "All comments must be resolved.")
	}
	if reason := p.unmetReviews(rules.Reviews); reason != "" {
		reasons = append(reasons, reason)
	}
	if reason := p.Issue.Repo.unmetChecks(rules, p.HeadSHA, p.IsBehind()); reason != "" {
		reasons = append(reasons, reason)
	}
	return reasons
}

// Verdicts returns the latest approval or request for changes of each reviewer, unless it was dismissed.
func (p *Pull) Verdicts() (verdicts []*Review) {
	for _, review := range p.Reviews {
		if review.State == ReviewPending || review.State == ReviewCommented {
			continue
		}
		verdicts = slices.DeleteFunc(verdicts, func(earlier *Review) bool { return earlier.Author == review.Author })
		if review.State != ReviewDismissed {
			verdicts = append(verdicts, review)
		}
	}
	return verdicts
}

// countedVerdicts returns those of one state that come from reviewers with write access.
func (p *Pull) countedVerdicts(state string) []*Review {
	return lists.Where(p.Verdicts(), func(r *Review) bool { return r.State == state && r.AuthorCanPush() })
}

func (p *Pull) unmetReviews(rules *RequiredReviews) string {
	if rules == nil {
		return ""
	}
	approvals, objections := p.countedVerdicts(ReviewApproved), len(p.countedVerdicts(ReviewChangesRequested))
	coversLastPush := func(r *Review) bool { return r.CommitID == p.HeadSHA && r.Author != p.lastPusher }
	switch {
	case objections == 1:
		return "1 review requesting changes by reviewers with write access."
	case objections > 1:
		return fmt.Sprintf("%d reviews requesting changes by reviewers with write access.", objections)
	case len(approvals) < rules.Approvals && rules.Approvals == 1:
		return "At least 1 approving review is required by reviewers with write access."
	case len(approvals) < rules.Approvals:
		return fmt.Sprintf("At least %d approving reviews are required by reviewers with write access.", rules.Approvals)
	case rules.LastPushApproval && !slices.ContainsFunc(approvals, coversLastPush):
		return "New changes require approval from someone other than " + p.lastPusher.Login + " because they were the last pusher."
	}
	return ""
}

// ReviewDecision is GraphQL's: APPROVED, CHANGES_REQUESTED, REVIEW_REQUIRED, or "" where no approval is required.
func (p *Pull) ReviewDecision() string {
	switch rules := p.Issue.Repo.Protections[p.BaseRef]; {
	case len(p.countedVerdicts(ReviewChangesRequested)) > 0:
		return ReviewChangesRequested
	case rules == nil || rules.Reviews == nil || rules.Reviews.Approvals == 0:
		return ""
	case p.unmetReviews(rules.Reviews) != "":
		return "REVIEW_REQUIRED"
	}
	return ReviewApproved
}
