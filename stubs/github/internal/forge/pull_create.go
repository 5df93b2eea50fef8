package forge

import (
	"fmt"
	"strings"
)

// NewPull is a pull request to open.
type NewPull struct {
	Title string `json:"title"`
	Body  string `json:"body"`
	// Head is a branch, or owner:branch. HeadRepo names the fork where the owner does not tell.
	Head     string `json:"head"`
	HeadRepo string `json:"head_repo"`
	Base     string `json:"base"`
	Draft    bool   `json:"draft"`
	// Issue is the number of an issue to turn into the pull request, or 0.
	Issue               int            `json:"issue"`
	MaintainerCanModify Optional[bool] `json:"maintainer_can_modify"`
}

func pullError(rule, field, format string, args ...any) *Error {
	return Invalid(rule, FieldError{Resource: "PullRequest", Code: "custom", Field: field, Message: fmt.Sprintf(format, args...)})
}

func invalidPullField(rule, field string) *Error {
	return Invalid(rule, FieldError{Resource: "PullRequest", Field: field, Code: "invalid"})
}

// CreatePull opens a pull request.
func (f *Forge) CreatePull(c *Caller, repo *Repo, from NewPull) (*Pull, error) {
	if err := c.Require(repo, NeedPullsWrite, RoleRead); err != nil {
		return nil, err
	}
	if c.isBarredJob(repo) {
		return nil, Refuse(KindForbidden, ruleActionsBarred, "GitHub Actions is not permitted to create or approve pull requests.").Because(hintActionsBarred)
	}
	pull := &Pull{BaseRef: strings.TrimPrefix(from.Base, BranchPrefix), Draft: from.Draft, lastPusher: c.Account, pending: map[*Account]*Review{}}
	issue := repo.IssueNumbered(from.Issue)
	switch {
	case from.Issue == 0:
		if err := checkText("PullRequest", from.Title, from.Body); err != nil {
			return nil, err
		}
	case issue == nil || issue.Pull != nil || issue.State != StateOpen || c.requireAuthorOr(RoleWrite, issue.Author, issue) != nil:
		return nil, invalidPullField("pull-issue-invalid", "issue").Because("%d is not an open issue that the caller may edit", from.Issue)
	}
	if err := f.findHead(c, repo, pull, from); err != nil {
		return nil, err
	}
	if err := repo.checkProposal(pull); err != nil {
		return nil, err
	}
	if issue == nil {
		issue = f.addIssue(repo, c.Account, strings.TrimSpace(from.Title), from.Body)
	}
	pull.Node, pull.Issue, issue.Pull = f.newNode("PR", pull), issue, pull
	repo.Pulls, pull.HeadRepo.proposals = append(repo.Pulls, pull), append(pull.HeadRepo.proposals, pull)
	err := pull.sync(pull.HeadSHA)
	f.emit(IssueChanged{Change: c.change(repo, "opened"), Issue: issue})
	return pull, err
}

// findHead fills in the head of a new pull request, if the caller may propose it.
func (f *Forge) findHead(c *Caller, repo *Repo, pull *Pull, from NewPull) error {
	head, branch := f.SplitRef(c, repo, from.Head)
	if owner, name, full := strings.Cut(from.HeadRepo, "/"); full {
		head = f.NetworkRepo(c, repo, owner, name)
	} else if from.HeadRepo != "" && head != nil {
		head = f.NetworkRepo(c, repo, head.Owner.Login, from.HeadRepo)
	}
	if head == nil {
		return invalidPullField("pull-head-invalid", "head").Because("%q names no fork of %s that the caller sees", from.Head, repo.FullName())
	}
	pull.HeadRepo, pull.HeadRef = head, strings.TrimPrefix(branch, BranchPrefix)
	pull.HeadSHA, _ = head.BranchHead(pull.HeadRef)
	pull.MaintainerCanModify = head != repo && head.Owner.Type == TypeUser && from.MaintainerCanModify.Or(true)
	writesHead := c.Can(head, NeedPullsWrite, RoleWrite)
	switch {
	case c.Require(repo, NeedContentsRead, RoleRead) != nil:
		return pullError("app-permission", "", "not all refs are readable").Because("opening a pull request in a private repository also needs %s", NeedContentsRead)
	case pull.HeadSHA == "":
		return head.NoBranch(invalidPullField("pull-head-invalid", "head"), pull.HeadRef)
	case !writesHead && !repo.Private && !c.Can(repo, NeedPullsWrite, RoleWrite):
		return pullError("role", "", "must be a collaborator").Because("%s cannot write to %s", c.Login(), head.FullName())
	case !writesHead && pull.MaintainerCanModify:
		return pullError("fork-collab", "fork_collab", "fork_collab Fork collab can't be granted by someone without permission").Because("send maintainer_can_modify: false")
	}
	return nil
}

// checkProposal refuses a new pull request that its base has no use for.
func (r *Repo) checkProposal(pull *Pull) error {
	base, ok := r.BranchHead(pull.BaseRef)
	if !ok {
		return r.NoBranch(invalidPullField("pull-base-invalid", "base"), pull.BaseRef)
	}
	comparison, err := r.Objects.Compare(base, pull.HeadSHA)
	baseName, headName := pull.BaseRef, pull.HeadRef
	if pull.HeadRepo != r {
		baseName, headName = r.Owner.Login+":"+baseName, pull.HeadLabel()
	}
	switch {
	case err != nil:
		return err
	case r.hasOpenPull(pull.BaseRef, pull.HeadRepo, pull.HeadRef):
		return pullError("pull-exists", "", "A pull request already exists for %s.", pull.HeadLabel())
	case comparison.MergeBase == "":
		return pullError("pull-unrelated", "", "The %s branch has no history in common with %s", headName, baseName)
	case len(comparison.Ahead) == 0:
		return pullError("pull-no-commits", "", "No commits between %s and %s", baseName, headName)
	}
	return nil
}
