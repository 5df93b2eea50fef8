package forge

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/forgerig/forgerig/stubs/github/internal/gitstore"
	"github.com/forgerig/forgerig/stubs/internal/lists"
)

// The merge methods.
const (
	MethodMerge  = "merge"
	MethodSquash = "squash"
	MethodRebase = "rebase"
)

// staleBaseWindow is how long after its base moves a pull request's test merge is taken to be out of date.
const staleBaseWindow = time.Minute

// MergeOptions says how to merge. Each field may be left out.
type MergeOptions struct {
	Method  string           `json:"merge_method"`
	Title   string           `json:"commit_title"`
	Message Optional[string] `json:"commit_message"`
	// SHA is what the head must be.
	SHA string `json:"sha"`
}

func notMergeable(rule, message string) *Error { return Refuse(KindNotAllowed, rule, message) }

// MergePull merges a pull request. As on GitHub, it succeeds and does nothing if that has been done.
func (f *Forge) MergePull(c *Caller, pull *Pull, options MergeOptions) error {
	repo := pull.Issue.Repo
	if err := c.Require(repo, NeedContentsWrite, RoleWrite); err != nil || pull.IsMerged() {
		return err
	}
	options.Method = cmp.Or(options.Method, MethodMerge)
	if err := f.checkMerge(c, pull, options); err != nil {
		return err
	}
	sha, err := f.mergeResult(c, pull, options)
	if err != nil {
		return err
	}
	move, err := repo.planMove(BranchPrefix+pull.BaseRef, sha)
	if err != nil {
		return err
	}
	if path := c.forbiddenWorkflow(move.repo, move.old, move.new); path != "" {
		return errWorkflow(path)
	}
	pull.BaseSHA = move.old
	// The branch must have moved by the time that anybody hears of the merge.
	f.deferEvents(func() {
		f.markMerged(c, pull, sha)
		err = f.apply(c, move)
	})
	return cmp.Or(err, f.finishMerge(c, pull))
}

// deferEvents emits the events of fn once all of its changes are made.
func (f *Forge) deferEvents(fn func()) {
	var held []Event
	subscribers := f.subscribers
	f.subscribers = []func(Event){func(event Event) { held = append(held, event) }}
	fn()
	f.subscribers = subscribers
	for _, event := range held {
		f.emit(event)
	}
}

func (f *Forge) checkMerge(c *Caller, pull *Pull, options MergeOptions) error {
	switch {
	case !pull.IsOpen():
		return notMergeable("pull-closed", "Pull Request is not mergeable").Because("the pull request is closed")
	case pull.Draft:
		return notMergeable("pull-draft", "Pull Request is still a draft")
	case options.SHA != "" && options.SHA != pull.HeadSHA:
		return Refuse(KindConflict, "head-moved", "Head branch was modified. Review and try the merge again.").Because("the head is %s", pull.HeadSHA)
	}
	rules := c.binding(pull.Issue.Repo, pull.BaseRef)
	if err := pull.Issue.Repo.checkMethod(options.Method); err != nil {
		return err
	}
	if _, err := pull.testMerge(); errors.Is(err, gitstore.ErrConflict) {
		return notMergeable("merge-conflict", "Pull Request has merge conflicts")
	} else if err != nil {
		return err
	}
	reasons := pull.blockers(rules)
	if rules != nil && rules.LinearHistory && options.Method == MethodMerge {
		reasons = append(reasons, reasonMergeCommit)
	}
	if reasons != nil {
		return notMergeable("protected-branch", strings.Join(reasons, " "))
	}
	if !pull.polled.Swap(true) && f.Now().Sub(pull.baseMovedAt) < staleBaseWindow {
		return notMergeable("base-moved", "Base branch was modified. Review and try the merge again.").
			Because("%s has just moved, and nobody has read the pull request since; a retry passes", pull.BaseRef)
	}
	return nil
}

func (r *Repo) checkMethod(method string) error {
	switch {
	case method == MethodMerge && !r.AllowMergeCommit:
		return notMergeable("merge-method", "Merge commits are not allowed on this repository.")
	case method == MethodSquash && !r.AllowSquashMerge:
		return notMergeable("merge-method", "Squash merges are not allowed on this repository.")
	case method == MethodRebase && !r.AllowRebaseMerge:
		return notMergeable("merge-method", "Rebase merges are not allowed on this repository.")
	}
	return nil
}

// mergeResult writes the commit that the base branch will move to.
func (f *Forge) mergeResult(c *Caller, pull *Pull, options MergeOptions) (string, error) {
	if options.Method == MethodRebase {
		return f.rebase(c, pull)
	}
	repo, base := pull.Issue.Repo, pull.baseTip()
	title, body := pull.DefaultMessage(options.Method)
	message := strings.TrimSpace(cmp.Or(options.Title, title) + "\n\n" + options.Message.Or(body))
	if options.Method == MethodMerge {
		return f.mergeCommit(c, repo, base, pull.HeadSHA, message)
	}
	tree, err := repo.Objects.Merge(base, pull.HeadSHA)
	if err != nil {
		return "", err
	}
	return f.commitAsGitHub(c, repo, pull.Issue.Author, tree, message, base), nil
}

// DefaultMessage returns the title and body of a merge or squash commit, by the repository's settings.
func (p *Pull) DefaultMessage(method string) (title, body string) {
	issue, repo := p.Issue, p.Issue.Repo
	titleFrom, bodyFrom := repo.MergeCommitTitle, repo.MergeCommitMessage
	if method == MethodSquash {
		titleFrom, bodyFrom = repo.SquashMergeCommitTitle, repo.SquashMergeCommitMessage
	}
	own := lists.Where(p.Commits, func(commit *gitstore.Commit) bool { return !commit.IsMerge() })
	switch title = fmt.Sprintf("%s (#%d)", issue.Title, issue.Number); {
	case titleFrom == "MERGE_MESSAGE":
		title = fmt.Sprintf("Merge pull request #%d from %s/%s", issue.Number, p.HeadRepo.Owner.Login, p.HeadRef)
	case titleFrom == "COMMIT_OR_PR_TITLE" && len(own) == 1:
		title = fmt.Sprintf("%s (#%d)", own[0].Subject(), issue.Number)
	}
	switch {
	case bodyFrom == "PR_TITLE":
		body = issue.Title
	case bodyFrom == "PR_BODY":
		body = issue.Body
	case bodyFrom == "COMMIT_MESSAGES" && len(own) == 1:
		body = own[0].Body()
	case bodyFrom == "COMMIT_MESSAGES":
		for _, commit := range own {
			body += "* " + strings.TrimSpace(commit.Message) + "\n\n"
		}
	}
	return title, strings.TrimSpace(body)
}

// rebase makes each commit again under a new committer, as GitHub does even where it could fast-forward.
func (f *Forge) rebase(c *Caller, pull *Pull) (string, error) {
	trees, err := pull.rebasedTrees()
	if errors.Is(err, gitstore.ErrConflict) {
		return "", notMergeable("rebase-conflict", "This branch can't be rebased")
	} else if err != nil {
		return "", err
	}
	tip := pull.baseTip()
	for i, commit := range pull.Commits {
		if before, err := pull.objects().TreeOf(tip); err != nil {
			return "", err
		} else if before != trees[i] {
			committer := c.Account.signature(f.commitTime(c, pull.Issue.Repo, tip))
			tip = pull.objects().WriteCommit(gitstore.Commit{Tree: trees[i], Parents: []string{tip}, Message: commit.Message, Author: commit.Author, Committer: committer})
		}
	}
	return tip, nil
}

func (f *Forge) markMerged(c *Caller, pull *Pull, sha string) {
	pull.MergedAt, pull.MergedBy, pull.MergeCommit = f.Now(), c.Account, sha
	pull.Issue.Repo.contributors[pull.Issue.Author] = true
	f.autoMerges = lists.Without(f.autoMerges, pull)
	f.record(c, pull.Issue, IssueEvent{Event: "merged", CommitID: sha})
	f.setState(c, pull.Issue, StateClosed, "", "")
}

// finishMerge closes the linked issues, and deletes the head branch if the repository asks for that.
func (f *Forge) finishMerge(c *Caller, pull *Pull) error {
	repo := pull.Issue.Repo
	f.closeIssues(c, repo, f.ClosingIssues(pull), "")
	rules := repo.Protections[pull.HeadRef]
	if !repo.DeleteBranchOnMerge || pull.HeadRepo != repo || pull.HeadRef == repo.DefaultBranch ||
		rules != nil && !rules.AllowDeletions || repo.openPullsFrom(pull.HeadRef) != nil {
		return nil
	}
	if err := f.retargetAll(c, repo, pull.HeadRef, pull.BaseRef); err != nil {
		return err
	}
	return f.apply(c, refMove{repo: repo, name: BranchPrefix + pull.HeadRef, branch: pull.HeadRef, old: pull.HeadSHA})
}
