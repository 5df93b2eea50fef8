package forge

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/forgerig/forgerig/stubs/github/internal/gitstore"
)

// PullEdit holds the fields to change.
type PullEdit struct {
	Title               Optional[string] `json:"title"`
	Body                Optional[string] `json:"body"`
	State               Optional[string] `json:"state"`
	Base                Optional[string] `json:"base"`
	MaintainerCanModify Optional[bool]   `json:"maintainer_can_modify"`
	// Triage holds labels, assignees and a milestone, which only GraphQL sets in the same request.
	Triage IssueEdit `json:"-"`
}

// EditPull changes a pull request.
func (f *Forge) EditPull(c *Caller, pull *Pull, edit PullEdit) error {
	base := cmp.Or(edit.Base.Value, pull.BaseRef)
	if base != pull.BaseRef || edit.MaintainerCanModify.Set {
		if err := c.requireAuthorOr(RoleWrite, pull.Issue.Author, pull.Issue); err != nil {
			return err
		}
	}
	if base != pull.BaseRef {
		if err := pull.checkNewBase(base); err != nil {
			return err
		}
	}
	if edit.Title.Value == "" {
		edit.Title.Set = false // GitHub passes over a null or empty title
	}
	shared := edit.Triage
	shared.Title, shared.Body, shared.State = edit.Title, edit.Body, edit.State
	if err := f.EditIssue(c, pull.Issue, shared); err != nil {
		return err
	}
	if pull.HeadRepo != pull.Issue.Repo && c.Can(pull.HeadRepo, NeedPullsWrite, RoleWrite) {
		pull.MaintainerCanModify = edit.MaintainerCanModify.Or(pull.MaintainerCanModify)
	}
	if base == pull.BaseRef {
		return nil
	}
	f.endAutoMerge(c, pull)
	return f.retarget(c, pull, base, "base_ref_changed")
}

func (p *Pull) checkNewBase(base string) *Error {
	invalid := func(format string, args ...any) *Error {
		return Invalid("pull-base-invalid", FieldError{Resource: "PullRequest", Field: "base", Code: "invalid", Message: fmt.Sprintf(format, args...)})
	}
	repo := p.Issue.Repo
	tip, exists := repo.BranchHead(base)
	comparison, _ := repo.Objects.Compare(tip, p.HeadSHA) // fails only if the branch is missing
	switch {
	case !p.IsOpen():
		return invalid("Cannot change the base branch of a closed pull request.")
	case !exists:
		return repo.NoBranch(invalid("Proposed base branch '%s' was not found", base), base)
	case len(comparison.Ahead) == 0 || comparison.MergeBase == "":
		return invalid("There are no new commits between base branch '%s' and head branch '%s'", base, p.HeadRef)
	case repo.hasOpenPull(base, p.HeadRepo, p.HeadRef):
		return invalid("A pull request already exists for base branch '%s' and head branch '%s'", base, p.HeadRef)
	}
	return nil
}

// retarget changes the base. The event's Before holds the old branch as "base" and its commit as "base_sha".
func (f *Forge) retarget(c *Caller, pull *Pull, base, event string) error {
	change := c.change(pull.Issue.Repo, "edited")
	change.edit("base", &pull.BaseRef, Some(base))
	change.Before["base_sha"] = pull.BaseSHA
	err := pull.sync(pull.HeadSHA)
	f.record(c, pull.Issue, IssueEvent{Event: event, From: change.Before["base"], To: base})
	f.emit(IssueChanged{Change: change, Issue: pull.Issue})
	return err
}

// retargetAll moves the pull requests into a branch that is about to go, where the new base suits them.
func (f *Forge) retargetAll(c *Caller, repo *Repo, from, to string) error {
	for _, pull := range repo.openPullsInto(from) {
		if pull.checkNewBase(to) == nil {
			if err := f.retarget(c, pull, to, "automatic_base_change_succeeded"); err != nil {
				return err
			}
		}
	}
	return nil
}

// setPullState closes or reopens a pull request, or refuses to.
func (f *Forge) setPullState(c *Caller, pull *Pull, state string) error {
	if state == StateClosed {
		f.closePull(c, pull)
		return nil
	}
	head, _ := pull.HeadRepo.BranchHead(pull.HeadRef)
	if reason := pull.whyNotReopen(head); reason != "" {
		return pullError("pull-cannot-reopen", "state", "state cannot be changed. %s", reason)
	}
	err := pull.sync(head)
	f.setState(c, pull.Issue, StateOpen, "", "")
	return err
}

func (p *Pull) whyNotReopen(head string) string {
	// Both fail only if a branch is missing.
	descends, _ := p.objects().IsAncestor(p.HeadSHA, head)
	comparison, _ := p.objects().Compare(p.baseTip(), head)
	switch {
	case p.IsMerged():
		return "The pull request cannot be reopened."
	case p.HeadRepo.Deleted:
		return "The repository that submitted this pull request has been deleted."
	case head == "":
		return "The " + p.HeadRef + " branch has been deleted."
	case p.baseTip() == "":
		return "The " + p.BaseRef + " branch has been deleted."
	case !descends:
		return "The " + p.HeadRef + " branch was force-pushed or recreated."
	case comparison.MergeBase == "":
		return "The " + p.HeadRef + " branch has no history in common with " + p.BaseRef + "."
	case len(comparison.Ahead) == 0:
		return "There are no new commits on the " + p.HeadLabel() + " branch."
	case p.Issue.Repo.hasOpenPull(p.BaseRef, p.HeadRepo, p.HeadRef):
		return "There is already an open pull request from " + p.HeadLabel() + " to " + p.BaseRef + "."
	}
	return ""
}

// SetDraft turns a pull request into a draft, or marks it ready for review.
func (f *Forge) SetDraft(c *Caller, pull *Pull, draft bool) error {
	switch err := c.requireAuthorOr(RoleWrite, pull.Issue.Author, pull.Issue); {
	case err != nil || pull.Draft == draft:
		return err
	case !pull.IsOpen():
		return Unprocessable("pull-closed", "Pull request is closed")
	}
	event, action := "ready_for_review", "ready_for_review"
	if pull.Draft = draft; draft {
		event, action = "convert_to_draft", "converted_to_draft"
		f.endAutoMerge(c, pull)
	}
	f.record(c, pull.Issue, IssueEvent{Event: event})
	f.emit(PullChanged{Change: c.change(pull.Issue.Repo, action), Pull: pull})
	return nil
}

// UpdateBranch merges the base into the head. The expected head may be empty.
func (f *Forge) UpdateBranch(c *Caller, pull *Pull, expectedHead string) error {
	if err := c.Require(pull.Issue.Repo, NeedPullsWrite, RoleRead); err != nil {
		return err
	}
	current, _ := pull.objects().IsAncestor(pull.baseTip(), pull.HeadSHA) // fails only once the pull request is closed
	switch c.note(NeedContentsWrite); {
	case !c.canPush(pull.HeadRepo, pull.HeadRef):
		return Refuse(KindForbidden, "head-not-writable", "user doesn't have permission to update head repository").Because("this needs %s in %s", NeedContentsWrite, pull.HeadRepo.FullName())
	case !pull.IsOpen():
		return refError("pull-closed", "head ref does not exist").Because("the pull request is closed")
	case expectedHead != "" && expectedHead != pull.HeadSHA:
		return refError("head-moved", "expected head sha didn’t match current head ref.").Because("the head is %s", pull.HeadSHA)
	case current:
		return refError("branch-up-to-date", "There are no new commits on the base branch.")
	}
	sha, err := f.mergeCommit(c, pull.HeadRepo, pull.HeadSHA, pull.baseTip(), "Merge branch '"+pull.BaseRef+"' into "+pull.HeadRef)
	if errors.Is(err, gitstore.ErrConflict) {
		return refError("merge-conflict", "merge conflict between base and head")
	} else if err != nil {
		return err
	}
	return f.moveChecked(c, pull.HeadRepo, BranchPrefix+pull.HeadRef, sha, protectedAs(KindInvalid, "protected branch '"+pull.HeadRef+"' check failed:\n  "))
}
