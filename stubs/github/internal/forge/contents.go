package forge

import (
	"cmp"
	"errors"
	"strings"

	"github.com/forgerig/forgerig/stubs/github/internal/gitstore"
)

// FileEdit writes or deletes one file in a commit of its own.
type FileEdit struct {
	Path, Message string
	// Branch is empty for the default branch.
	Branch string
	// SHA is the blob that the client takes the file to be.
	SHA     string
	Content []byte
	Delete  bool
	// Committer is nil for the caller, and Author for the committer.
	Author, Committer *Identity
}

// EditFile returns the new commit, and whether the file is new.
func (f *Forge) EditFile(c *Caller, repo *Repo, edit FileEdit) (sha string, created bool, err error) {
	if err := cmp.Or(c.Require(repo, NeedContentsWrite, RoleWrite), checkFileSize(edit.Content), checkFilePath(edit.Path)); err != nil {
		return "", false, err
	}
	branch := strings.TrimPrefix(cmp.Or(edit.Branch, repo.DefaultBranch), BranchPrefix)
	parent, exists := repo.BranchHead(branch)
	if !exists && (!repo.IsEmpty() || repo.checkNewRef(BranchPrefix+branch) != nil) {
		return "", false, repo.NoBranch(Refuse(KindNotFound, "branch-missing", "Branch "+branch+" not found"), branch)
	}
	tree, err := repo.Objects.TreeOf(parent)
	if err != nil {
		return "", false, err
	}
	before, _ := repo.Objects.Lookup(tree, edit.Path) // zero for a new file
	if err := checkFileEdit(c, repo, edit, before); err != nil {
		return "", false, err
	}
	after, verb := gitstore.Entry{Path: edit.Path}, "delete"
	if !edit.Delete {
		after.Mode, after.ID, verb = cmp.Or(before.Mode, gitstore.ModeFile), repo.writeBlob(edit.Content), "update"
		repo.noteFiles(after)
	}
	if created = before.ID == ""; created {
		verb = "create"
	}
	if tree, err = repo.Objects.Edit(tree, []gitstore.Entry{after}); errors.Is(err, gitstore.ErrNotDir) {
		return "", false, Refuse(KindConflict, "path-is-file", "Sorry, a file exists where you’re trying to create a subdirectory. Choose a new path and try again.")
	} else if err != nil {
		return "", false, err
	}
	commit := NewCommit{Message: edit.Message, Tree: tree, Parents: strings.Fields(parent), Author: cmp.Or(edit.Author, edit.Committer), Committer: edit.Committer}
	if edit.Author != nil && edit.Committer == nil {
		commit.Committer = &Identity{Name: c.Account.Login, Email: c.Account.Email(), Date: f.Now()}
	}
	sha = f.writeCommit(c, repo, commit)
	return sha, created, f.moveChecked(c, repo, BranchPrefix+branch, sha, protectedAs(KindConflict, "Could not "+verb+" file: "))
}

func checkFilePath(path string) error {
	problem := "path contains a malformed path component"
	switch {
	case strings.HasPrefix(path, "/"):
		problem = "path cannot start with a slash"
	case strings.HasSuffix(path, "/"):
		problem = "path cannot end with a slash"
	case gitstore.ValidPath(path):
		return nil
	}
	err := Invalid("path-invalid", FieldError{Resource: "Commit", Field: "path", Code: "invalid"})
	err.Message = problem
	return err
}

func checkFileEdit(c *Caller, repo *Repo, edit FileEdit, before gitstore.Entry) error {
	switch {
	case before.ID == "" && edit.Delete:
		return NotFound("the branch has no file %q", edit.Path)
	case before.ID == "":
		return nil
	case edit.SHA == "":
		return InvalidRequest("contents-sha-missing", `"sha" wasn't supplied.`).Because("%s exists, so the request must give its blob's sha", edit.Path)
	case before.Mode.Kind() != gitstore.KindBlob:
		return refError("path-not-file", edit.Path+" is not a file")
	case edit.SHA != before.ID:
		return Refuse(KindConflict, "contents-sha-stale", edit.Path+" does not match "+edit.SHA).Because("the file's blob is %s", before.ID)
	case strings.HasPrefix(edit.Path, workflowDir+"/"):
		return c.Require(repo, NeedWorkflows, RoleWrite)
	}
	return nil
}
