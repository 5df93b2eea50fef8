package forge

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/forgerig/forgerig/fixtures"
	"github.com/forgerig/forgerig/stubs/github/internal/gitstore"
	"github.com/forgerig/forgerig/stubs/internal/lists"
)

// MaxFileSize is the largest file that GitHub takes or serves.
const MaxFileSize = 100 << 20

// Upload is what the pack of a push brought.
type Upload struct {
	ids []string
	// oversized describes a file past MaxFileSize, if there is one.
	oversized string
}

// InspectUpload looks at the objects of a push. It needs no lock.
func InspectUpload(objects *gitstore.Store, ids []string) (Upload, error) {
	upload := Upload{ids: ids}
	id, size, err := objects.Largest(ids)
	if err != nil || size <= MaxFileSize {
		return upload, err
	}
	paths, err := objects.PathsOf(ids)
	upload.oversized = fmt.Sprintf("File %s is %.2f MB; this exceeds GitHub's file size limit of 100.00 MB", cmp.Or(paths[id], id), float64(size)/(1<<20))
	return upload, err
}

// RequirePush refuses a caller who may push to no branch of the repository.
func (c *Caller) RequirePush(repo *Repo) error {
	if lists.First(repo.proposals, c.maintains) != nil && !repo.Archived {
		return nil
	}
	return c.Require(repo, NeedContentsWrite, RoleWrite)
}

// maintains reports whether a fork's branch is open to the caller as a maintainer of the pull request's base.
func (c *Caller) maintains(pull *Pull) bool {
	return pull.IsOpen() && pull.MaintainerCanModify && c.Installation() == nil && c.Can(pull.Issue.Repo, NeedContentsWrite, RoleWrite)
}

func (c *Caller) canPush(repo *Repo, branch string) bool {
	return c.Can(repo, NeedContentsWrite, RoleWrite) || lists.First(repo.openPullsFrom(branch), c.maintains) != nil
}

// Receive carries out the commands of a push that passed RequirePush, and writes each outcome into it.
// It returns the first refusal, for the ledger.
func (f *Forge) Receive(c *Caller, repo *Repo, push *gitstore.Push, upload Upload) (refused *Error, err error) {
	repo.noteWrite(upload.ids...)
	for _, command := range push.Commands {
		repo.written.refs = append(repo.written.refs, command.Ref)
	}
	refuse := func(command *gitstore.Command, refusal *Error) {
		command.Refusal, push.Messages = refusal.Message, append(push.Messages, refusal.Reasons...)
		refused = cmp.Or(refused, refusal)
	}
	if push.Atomic {
		for _, command := range push.Commands {
			if _, refusal := c.judge(repo, command, upload); refusal != nil {
				refuse(command, refusal)
			}
		}
	}
	for _, command := range push.Commands {
		if push.Atomic && refused != nil {
			command.Refusal = cmp.Or(command.Refusal, "atomic transaction failed")
		} else if move, refusal := c.judge(repo, command, upload); refusal != nil {
			refuse(command, refusal)
		} else if err := f.apply(c, move); err != nil {
			return nil, err
		}
	}
	return refused, nil
}

// judge decides on one command. A refusal's Message is the reason that git shows beside the ref,
// and its Reasons are the lines that come before.
func (c *Caller) judge(repo *Repo, command *gitstore.Command, upload Upload) (refMove, *Error) {
	decline := func(rule, reason string, lines ...string) (refMove, *Error) {
		return refMove{}, &Error{Kind: KindInvalid, Rule: rule, Message: reason, Reasons: lines}
	}
	name, to := command.Ref, strings.TrimPrefix(command.New, gitstore.ZeroID)
	move, err := repo.planMove(name, to)
	switch {
	case command.Refusal != "":
		return decline("bad-pack", command.Refusal)
	case isPullRef(name):
		return decline("hidden-ref", "deny updating a hidden ref")
	case !gitstore.ValidRefName(name) || !strings.HasPrefix(name, "refs/") || strings.Count(name, "/") < 2:
		return decline("ref-name", "funny refname")
	case !c.canPush(repo, move.branch):
		return decline("role", "permission denied")
	case upload.oversized != "":
		return decline("file-too-large", "pre-receive hook declined", "error: "+upload.oversized, "error: GH001: Large files detected.")
	case to != "" && isAmbiguousRef(name):
		return decline("ref-name", "pre-receive hook declined", "error: Sorry, branch or tag names that look like an object id or start with 'refs/' are not allowed.")
	case err != nil || to != "" && repo.checkRefTarget(name, to) != nil:
		return decline("object-missing", "missing necessary objects")
	case cmp.Or(move.old, gitstore.ZeroID) != command.Old:
		return decline("ref-moved", fmt.Sprintf("cannot lock ref '%s': is at %s but expected %s", name, cmp.Or(move.old, gitstore.ZeroID), command.Old))
	case move.old == "" && to != "" && repo.clash(name) != "":
		return decline("ref-clash", fmt.Sprintf("cannot lock ref '%s': '%s' exists; cannot create '%s'", name, repo.clash(name), name))
	case to == "" && move.branch == repo.DefaultBranch:
		return decline("default-branch", "refusing to delete the current branch: "+name)
	}
	if path := c.forbiddenWorkflow(move.repo, move.old, move.new); path != "" {
		return move, errWorkflow(path)
	}
	if reasons := c.protectionAgainst(move); reasons != nil {
		lines := []string{"error: GH006: Protected branch update failed for " + name + "."}
		for _, reason := range reasons {
			lines = append(lines, "", "- "+reason)
		}
		return decline("protected-branch", "protected branch hook declined", lines...)
	}
	return move, nil
}

// Push commits files on top of a branch as the caller, and returns the commit. It creates a branch
// that is missing, from the default branch, or with no parent in an empty repository.
// The commit is dated as the world's are, so that it has the same id in every run.
func (f *Forge) Push(c *Caller, repo *Repo, branch, message string, files []fixtures.File) (sha string, err error) {
	if err := c.RequirePush(repo); err != nil {
		return "", err
	}
	old, _ := repo.BranchHead(branch)
	start, _ := repo.BranchHead(repo.DefaultBranch)
	if sha, err = repo.commitFixture(cmp.Or(old, start), c.Account, fixtures.Commit{Message: message, Files: files}); err != nil {
		return "", err
	}
	move, refusal := c.judge(repo, &gitstore.Command{Ref: BranchPrefix + branch, Old: cmp.Or(old, gitstore.ZeroID), New: sha}, Upload{})
	if refusal != nil {
		refusal.Reasons = lists.Without(refusal.Reasons, "")
		return "", refusal
	}
	return sha, f.apply(c, move)
}
