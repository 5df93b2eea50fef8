package forge

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/forgerig/forgerig/stubs/github/internal/gitstore"
)

func (a *Account) signature(when time.Time) gitstore.Signature {
	return gitstore.Signature{Name: a.Login, Email: a.Email(), When: when}
}

func githubSignature(when time.Time) gitstore.Signature {
	return gitstore.Signature{Name: "GitHub", Email: "noreply@github.com", When: when}
}

// Identity is an author, committer or tagger as a client gives it. Any part may be missing.
type Identity struct {
	Name, Email string
	Date        time.Time
}

func (i *Identity) or(fallback gitstore.Signature) gitstore.Signature {
	if i == nil {
		return fallback
	}
	return gitstore.Signature{Name: cmp.Or(i.Name, fallback.Name), Email: cmp.Or(i.Email, fallback.Email), When: cmp.Or(i.Date, fallback.When)}
}

// VerifiedAt returns when GitHub signed a commit, or the zero time if it did not.
func (f *Forge) VerifiedAt(sha string) time.Time { return f.verified[sha] }

// commitAsGitHub stores a commit that GitHub itself commits and signs.
func (f *Forge) commitAsGitHub(c *Caller, repo *Repo, author *Account, tree, message string, parents ...string) string {
	when := f.commitTime(c, repo, parents...)
	sha := repo.Objects.WriteCommit(gitstore.Commit{Tree: tree, Parents: parents, Message: message, Author: author.signature(when), Committer: githubSignature(when)})
	f.verified[sha] = when
	if !c.seeding {
		repo.noteWrite(sha)
	}
	return sha
}

func (f *Forge) commitTime(c *Caller, repo *Repo, parents ...string) time.Time {
	if c.seeding {
		return repo.dateAfter(parents...)
	}
	return f.Now()
}

// NewCommit is a commit that a client asks for.
type NewCommit struct {
	Message, Tree, Signature string
	Parents                  []string
	// Author is nil for the caller, and Committer for the author.
	Author, Committer *Identity
}

// writeCommit signs the commit of an App that gives no author, committer or signature, as GitHub does.
func (f *Forge) writeCommit(c *Caller, repo *Repo, from NewCommit) string {
	if c.Installation() != nil && from.Author == nil && from.Committer == nil && from.Signature == "" {
		return f.commitAsGitHub(c, repo, c.Account, from.Tree, from.Message, from.Parents...)
	}
	author := from.Author.or(c.Account.signature(f.Now()))
	sha := repo.Objects.WriteCommit(gitstore.Commit{
		Tree: from.Tree, Parents: from.Parents, Message: from.Message, Signed: from.Signature,
		Author: author, Committer: from.Committer.or(author),
	})
	repo.noteWrite(sha)
	return sha
}

func checkDataWrite(c *Caller, repo *Repo) error {
	return cmp.Or(c.Require(repo, NeedContentsWrite, RoleWrite), repo.RequireCommits())
}

func checkFileSize(data []byte) error {
	if len(data) > MaxFileSize {
		return refError("file-too-large", "Sorry, the file is too large to be processed. Consider creating/updating the file in a local clone and pushing it to GitHub.")
	}
	return nil
}

// CreateBlob stores a file's content.
func (f *Forge) CreateBlob(c *Caller, repo *Repo, data []byte) (string, error) {
	if err := cmp.Or(checkDataWrite(c, repo), checkFileSize(data)); err != nil {
		return "", err
	}
	return repo.writeBlob(data), nil
}

// TreeItem is one change of a new tree. An SHA that is set and empty removes the path.
type TreeItem struct {
	Path    string           `json:"path"`
	Mode    gitstore.Mode    `json:"mode"`
	Type    string           `json:"type"`
	SHA     Optional[string] `json:"sha"`
	Content *string          `json:"content"`
}

// CreateTree stores a tree. Its base is a tree, a commit, or empty.
func (f *Forge) CreateTree(c *Caller, repo *Repo, base string, items []TreeItem) (string, error) {
	if err := checkDataWrite(c, repo); err != nil {
		return "", err
	}
	if tree, err := repo.Objects.TreeOf(base); err == nil {
		base = tree
	}
	switch {
	case len(items) == 0:
		return "", refError("tree-invalid", "Invalid tree info").Because("the tree has no entries")
	case !repo.Objects.Has(gitstore.KindTree, base):
		return "", refError("tree-invalid", "base_tree is not a valid tree oid")
	}
	changes := make([]gitstore.Entry, len(items))
	for i, item := range items {
		if err := repo.checkTreeItem(item); err != nil {
			return "", err
		}
		if changes[i] = (gitstore.Entry{Path: item.Path, Mode: item.Mode, ID: item.SHA.Value}); item.Content != nil {
			changes[i].ID = repo.writeBlob([]byte(*item.Content))
		}
	}
	repo.noteFiles(changes...)
	tree, err := repo.Objects.Edit(base, changes)
	if errors.Is(err, gitstore.ErrNotFound) || errors.Is(err, gitstore.ErrNotDir) {
		return "", errBadObject().Because("%v", err)
	}
	if path := c.forbiddenWorkflow(repo, base, tree); path != "" {
		return "", errWorkflowByAPI(path)
	}
	return tree, err
}

func errBadObject() *Error { return refError("tree-invalid", "GitRPC::BadObjectState") }

func (r *Repo) checkTreeItem(item TreeItem) error {
	kind, sha := item.Mode.Kind(), item.SHA.Value
	var problem string
	switch {
	case item.Path == "":
		problem = "tree.path cannot be blank"
	case item.Path[0] == '/':
		problem = "tree.path cannot start with a slash"
	case strings.HasSuffix(item.Path, "/"):
		problem = "tree.path cannot end with a slash"
	case !gitstore.ValidPath(item.Path):
		problem = "tree.path contains a malformed path component"
	case !slices.Contains([]gitstore.Mode{gitstore.ModeFile, gitstore.ModeExecutable, gitstore.ModeSymlink, gitstore.ModeDir, gitstore.ModeSubmodule}, item.Mode):
		problem = "Must supply a valid tree.mode"
	case item.SHA.Set == (item.Content != nil):
		problem = "Must supply either tree.sha or tree.content. Request will be rejected if both are present."
	case sha == gitstore.ZeroID || item.Content != nil && kind != gitstore.KindBlob:
		return errBadObject().Because("%s cannot have that content under the mode %s", item.Path, item.Mode)
	case sha != "" && (!gitstore.IsID(sha) || kind != gitstore.KindCommit && !r.Objects.Has(kind, sha)): // a submodule's commit lives elsewhere
		problem = fmt.Sprintf("tree.sha %s is not a valid %s", sha, kind)
	default:
		return nil
	}
	return refError("tree-invalid", problem).Because("the entry is %q", item.Path)
}

// CreateCommit stores a commit, and moves no ref.
func (f *Forge) CreateCommit(c *Caller, repo *Repo, from NewCommit) (string, error) {
	switch err := checkDataWrite(c, repo); {
	case err != nil:
		return "", err
	case !gitstore.IsID(from.Tree):
		return "", NotSHA("tree")
	case !repo.Objects.Has(gitstore.KindTree, from.Tree):
		return "", refError("object-missing", "Tree SHA does not exist")
	}
	for _, parent := range from.Parents {
		if !repo.Objects.Has(gitstore.KindCommit, parent) {
			return "", refError("object-missing", "Parent SHA does not exist or is not a commit object").Because("%q is not the full id of a commit", parent)
		}
	}
	return f.writeCommit(c, repo, from), nil
}

// CreateTagObject stores an annotated tag, and makes no ref for it.
func (f *Forge) CreateTagObject(c *Caller, repo *Repo, tag gitstore.Tag, kind string, tagger *Identity) (sha string, err error) {
	if err := checkDataWrite(c, repo); err != nil {
		return "", err
	}
	tag.Kind, _, err = repo.Objects.Stat(tag.Object)
	switch {
	case !gitstore.IsID(tag.Object):
		return "", NotSHA("object")
	case err != nil:
		return "", refError("object-missing", "Object does not exist")
	case tag.Kind.String() != kind || !gitstore.ValidRefName(TagPrefix+tag.Name):
		return "", refError("tag-invalid", "Could not verify object").Because("the object is a %s, and the tag's name is %q", tag.Kind, tag.Name)
	}
	tag.Tagger = tagger.or(c.Account.signature(f.Now()))
	sha = repo.Objects.WriteTag(tag)
	repo.noteWrite(sha)
	return sha, nil
}
