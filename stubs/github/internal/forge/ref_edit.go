package forge

import (
	"cmp"
	"slices"
	"strings"

	"github.com/forgerig/forgerig/stubs/github/internal/gitstore"
)

// RefChanged is the creation, move or deletion of a ref: GitHub's push, create and delete events.
type RefChanged struct {
	Change
	// Ref is the full name. Old is gitstore.ZeroID for a new ref, and New for a deleted one.
	Ref, Old, New string
	Forced        bool
}

// refMove is a change of a ref that has been looked into, and not yet made.
type refMove struct {
	repo          *Repo
	name          string
	old, new      string // each may be empty
	branch        string // empty if the ref is no branch
	forced        bool
	gainedCommits []*gitstore.Commit // empty for a new ref
}

func (r *Repo) planMove(name, to string) (refMove, error) {
	move := refMove{repo: r, name: name, old: r.refs[name], new: to}
	if branch, ok := strings.CutPrefix(name, BranchPrefix); ok {
		move.branch = branch
	}
	if move.old == "" || to == "" {
		return move, nil
	}
	from, to := r.Objects.Peel(move.old), r.Objects.Peel(to)
	if !r.Objects.Has(gitstore.KindCommit, from) || !r.Objects.Has(gitstore.KindCommit, to) {
		move.forced = from != to
		return move, nil
	}
	comparison, err := r.Objects.Compare(from, to)
	move.forced, move.gainedCommits = comparison.Behind > 0, comparison.Ahead
	return move, err
}

// apply moves a ref, and with it all that follows the ref. It checks nothing.
func (f *Forge) apply(c *Caller, move refMove) error {
	repo := move.repo
	if move.old == move.new {
		return nil
	}
	if move.branch != "" && repo.IsEmpty() {
		repo.DefaultBranch = move.branch
	}
	if repo.refs[move.name] = move.new; move.new == "" {
		delete(repo.refs, move.name)
	}
	repo.PushedAt = f.Now()
	f.emit(RefChanged{c.change(repo, ""), move.name, cmp.Or(move.old, gitstore.ZeroID), cmp.Or(move.new, gitstore.ZeroID), move.forced})
	if move.branch == "" {
		return nil
	}
	f.requestSuites(c, move)
	if move.branch == repo.DefaultBranch {
		for _, commit := range move.gainedCommits {
			f.closeIssues(c, repo, f.issuesClosedBy(repo, commit.Message), commit.ID)
		}
	}
	return f.followBranch(c, move)
}

// moveChecked moves a ref that the caller may write, unless its rules forbid it.
// Refuse words the reasons of a protected branch as the operation does.
func (f *Forge) moveChecked(c *Caller, repo *Repo, name, to string, refuse func(reasons string) *Error) error {
	move, err := repo.planMove(name, to)
	if err != nil {
		return err
	}
	if path := c.forbiddenWorkflow(move.repo, move.old, move.new); path != "" {
		return errWorkflowByAPI(path)
	}
	if reasons := c.protectionAgainst(move); reasons != nil {
		return refuse(strings.Join(reasons, " "))
	}
	return f.apply(c, move)
}

// protectedAs returns a refusal for moveChecked.
func protectedAs(kind Kind, prefix string) func(string) *Error {
	return func(reasons string) *Error { return Refuse(kind, "protected-branch", prefix+reasons) }
}

// clash returns a ref that stands in the way of a new one, as refs/heads/a does of refs/heads/a/b.
func (r *Repo) clash(name string) string {
	for other := range r.refs {
		if isBelow(other, name) || isBelow(name, other) {
			return other
		}
	}
	return ""
}

func isBelow(name, folder string) bool {
	return len(name) > len(folder) && name[len(folder)] == '/' && strings.HasPrefix(name, folder)
}

func refError(rule, message string) *Error { return Refuse(KindInvalid, rule, message) }

// checkRefWrite holds what creating, moving and deleting a ref through the API share.
func checkRefWrite(c *Caller, repo *Repo, name string) error {
	if err := cmp.Or(c.Require(repo, NeedContentsWrite, RoleWrite), repo.RequireCommits()); err != nil {
		return err
	}
	if isPullRef(name) {
		return refError("hidden-ref", "refs/pull/* is read-only.")
	}
	return nil
}

func (r *Repo) checkRefTarget(name, sha string) error {
	kind, _, err := r.Objects.Stat(sha)
	switch {
	case !gitstore.IsID(sha):
		return NotSHA("sha")
	case err != nil:
		return refError("object-missing", "Object does not exist")
	case kind != gitstore.KindCommit && strings.HasPrefix(name, BranchPrefix):
		return refError("object-not-commit", "Object is not a commit").Because("%s is a %s", sha, kind)
	}
	return nil
}

// NotSHA refuses a parameter that is not a whole object id.
func NotSHA(parameter string) *Error {
	return refError("sha-malformed", "The "+parameter+" parameter must be exactly 40 characters and contain only [0-9a-f].")
}

// checkNewRef refuses a name that a new ref cannot have.
func (r *Repo) checkNewRef(name string) error {
	_, exists := r.refs[name]
	switch {
	case strings.Count(name, "/") < 2:
		return refError("ref-name", "Reference name must contain at least three slash-separated components.")
	case !strings.HasPrefix(name, "refs/"):
		return refError("ref-name", "Reference name must start with 'refs/'.")
	case !gitstore.ValidRefName(name) || isAmbiguousRef(name):
		return refError("ref-name", name+" is not a valid ref name.")
	case exists:
		return refError("ref-exists", "Reference already exists")
	case r.clash(name) != "":
		return refError("ref-clash", "Reference update failed").Because("git cannot keep both %s and %s", name, r.clash(name))
	}
	return nil
}

// isAmbiguousRef reports whether a branch or tag looks like an object id or a full ref, which GitHub forbids.
func isAmbiguousRef(name string) bool {
	return slices.ContainsFunc([]string{BranchPrefix, TagPrefix}, func(prefix string) bool {
		short, ok := strings.CutPrefix(name, prefix)
		return ok && (gitstore.IsID(short) || strings.HasPrefix(short, "refs/"))
	})
}

// CreateRef makes a ref, given by its full name.
func (f *Forge) CreateRef(c *Caller, repo *Repo, name, sha string) error {
	if err := cmp.Or(checkRefWrite(c, repo, name), repo.checkNewRef(name), repo.checkRefTarget(name, sha)); err != nil {
		return err
	}
	repo.written.refs = append(repo.written.refs, name)
	return f.moveChecked(c, repo, name, sha, protectedAs(KindInvalid, ""))
}

// createTag points a new lightweight tag at a commit.
func (f *Forge) createTag(c *Caller, repo *Repo, name, sha string) error {
	return f.CreateRef(c, repo, TagPrefix+name, sha)
}

func (r *Repo) checkRefExists(name string) error {
	if _, ok := r.refs[name]; !ok {
		return refError("ref-missing", "Reference does not exist").Because("%s has no ref %s", r.FullName(), name)
	}
	return nil
}

// UpdateRef moves a ref.
func (f *Forge) UpdateRef(c *Caller, repo *Repo, name, sha string, force bool) error {
	if err := cmp.Or(checkRefWrite(c, repo, name), repo.checkRefExists(name), repo.checkRefTarget(name, sha)); err != nil {
		return err
	}
	if move, err := repo.planMove(name, sha); err == nil && move.forced && !force {
		return refError("not-fast-forward", "Update is not a fast forward").Because("%s is at %s, which %s does not descend from", name, move.old, sha)
	}
	return f.moveChecked(c, repo, name, sha, protectedAs(KindInvalid, ""))
}

// DeleteRef removes a ref, which closes the pull requests from it and into it.
func (f *Forge) DeleteRef(c *Caller, repo *Repo, name string) error {
	if err := cmp.Or(checkRefWrite(c, repo, name), repo.checkRefExists(name)); err != nil {
		return err
	}
	if name == BranchPrefix+repo.DefaultBranch {
		return refError("default-branch", "Cannot delete the default branch")
	}
	return f.moveChecked(c, repo, name, "", protectedAs(KindInvalid, ""))
}

// RenameBranch takes a branch's protection and the pull requests into it along, and closes those from it.
func (f *Forge) RenameBranch(c *Caller, repo *Repo, from, to string) error {
	err := c.Require(repo, NeedContentsWrite, RoleWrite)
	protection := repo.Protections[from]
	if from == repo.DefaultBranch || protection != nil {
		err = cmp.Or(err, c.Require(repo, NeedAdminWrite, RoleAdmin))
	}
	sha, exists := repo.BranchHead(from)
	switch {
	case err != nil:
		return err
	case !exists:
		return repo.BranchNotFound(from)
	case repo.checkNewRef(BranchPrefix+to) != nil:
		return Invalid("ref-name", FieldError{Resource: "Branch", Code: "invalid", Field: "new_name"}).Because("%v", repo.checkNewRef(BranchPrefix+to))
	}
	if err := f.apply(c, refMove{repo: repo, name: BranchPrefix + to, branch: to, new: sha}); err != nil {
		return err
	}
	if from == repo.DefaultBranch {
		repo.DefaultBranch = to
	}
	if delete(repo.Protections, from); protection != nil {
		repo.Protections[to] = protection
	}
	return cmp.Or(f.retargetAll(c, repo, from, to), f.apply(c, refMove{repo: repo, name: BranchPrefix + from, branch: from, old: sha}))
}
