package forge

import (
	"slices"
	"strconv"
	"strings"

	"github.com/forgerig/forgerig/internal/suggest"
	"github.com/forgerig/forgerig/stubs/github/internal/gitstore"
	"github.com/forgerig/forgerig/stubs/internal/lists"
)

// The namespaces of refs.
const (
	BranchPrefix = "refs/heads/"
	TagPrefix    = "refs/tags/"
	PullPrefix   = "refs/pull/"
)

func isPullRef(name string) bool { return strings.HasPrefix(name, PullPrefix) }

// BranchHead returns the commit that a branch is at.
func (r *Repo) BranchHead(branch string) (sha string, ok bool) {
	sha, ok = r.refs[BranchPrefix+branch]
	return sha, ok
}

// Ref returns the object that a full ref name stands for.
func (r *Repo) Ref(name string) (sha string, ok bool) {
	if rest, isMerge := strings.CutSuffix(name, "/merge"); isMerge && isPullRef(name) {
		number, _ := strconv.Atoi(strings.TrimPrefix(rest, PullPrefix)) // 0 is no pull request's number
		if issue := r.IssueNumbered(number); issue != nil && issue.Pull != nil && issue.Pull.IsOpen() {
			sha, err := issue.Pull.testMerge()
			return sha, err == nil
		}
	}
	sha, ok = r.refs[name]
	return sha, ok
}

// Refs returns the refs whose full names start with prefix, sorted by name.
func (r *Repo) Refs(prefix string) []gitstore.Ref {
	refs := r.StoredRefs(prefix)
	for _, pull := range r.Pulls {
		if name := pull.ref("merge"); strings.HasPrefix(name, prefix) {
			if sha, ok := r.Ref(name); ok {
				refs = append(refs, gitstore.Ref{Name: name, ID: sha})
			}
		}
	}
	return sortRefs(refs)
}

// StoredRefs is Refs without the test merges, each of which may take a git process.
func (r *Repo) StoredRefs(prefix string) []gitstore.Ref {
	var refs []gitstore.Ref
	for name, sha := range r.refs {
		if strings.HasPrefix(name, prefix) {
			refs = append(refs, gitstore.Ref{Name: name, ID: sha})
		}
	}
	return sortRefs(refs)
}

func sortRefs(refs []gitstore.Ref) []gitstore.Ref {
	slices.SortFunc(refs, func(a, b gitstore.Ref) int { return strings.Compare(a.Name, b.Name) })
	return refs
}

// IsEmpty reports whether the repository has no branch.
func (r *Repo) IsEmpty() bool {
	_, ok := r.BranchHead(r.DefaultBranch)
	return !ok
}

// RequireCommits is the refusal that the operations on git data give in an empty repository.
func (r *Repo) RequireCommits() error {
	if r.IsEmpty() {
		return Refuse(KindConflict, "repository-empty", "Git Repository is empty.").
			Because("%s has no branch; push one, or create a file through the contents API", r.FullName())
	}
	return nil
}

// ResolveObject returns the object that a ref, in any of its spellings, or a full or short id names.
func (r *Repo) ResolveObject(name string) (sha string, ok bool) {
	if name == "HEAD" {
		return r.BranchHead(r.DefaultBranch)
	}
	for _, prefix := range []string{"", "refs/", BranchPrefix, TagPrefix} {
		if sha, ok := r.Ref(prefix + name); ok {
			return sha, true
		}
	}
	return r.Objects.Expand(name)
}

// ResolveCommit is ResolveObject for commits. It follows annotated tags, and the suffixes ~N and ^N.
func (r *Repo) ResolveCommit(name string) (sha string, ok bool) {
	cut := strings.LastIndexAny(name, "~^")
	if cut < 0 {
		sha, _ = r.ResolveObject(name)
		commit, err := r.Objects.Commit(r.Objects.Peel(sha))
		if err != nil {
			return "", false
		}
		return commit.ID, true
	}
	steps, parent := 1, 1
	if digits := name[cut+1:]; digits != "" {
		n, err := strconv.Atoi(digits)
		switch {
		case err != nil || n < 0:
			return "", false
		case name[cut] == '~' || n == 0:
			steps = n
		default:
			parent = n
		}
	}
	for sha, ok = r.ResolveCommit(name[:cut]); ok && steps > 0; steps-- {
		commit, err := r.Objects.Commit(sha)
		if err != nil || len(commit.Parents) < parent {
			return "", false
		}
		sha = commit.Parents[parent-1]
	}
	return sha, ok
}

// CommitAt is ResolveCommit with the commit itself, or nil. The empty name is the default branch.
func (r *Repo) CommitAt(name string) *gitstore.Commit {
	if name == "" {
		name = "HEAD"
	}
	sha, _ := r.ResolveCommit(name)
	commit, _ := r.Objects.Commit(sha) // nil if there is none
	return commit
}

// NoBranch explains to the ledger that a branch is missing.
func (r *Repo) NoBranch(err *Error, branch string) *Error {
	var names []string
	for _, ref := range r.StoredRefs(BranchPrefix) {
		names = append(names, strings.TrimPrefix(ref.Name, BranchPrefix))
	}
	return err.Because("%s has no branch %q%s", r.FullName(), branch, suggest.Hint(branch, names))
}

// BranchNotFound is the usual refusal for a missing branch.
func (r *Repo) BranchNotFound(branch string) error {
	return r.NoBranch(Refuse(KindNotFound, "branch-missing", "Branch not found"), branch)
}

// NetworkRepo returns the repository of the same fork network that an account owns and the caller
// sees, or nil. The name may be empty.
func (f *Forge) NetworkRepo(c *Caller, repo *Repo, owner, name string) *Repo {
	matches := func(r *Repo) bool {
		return r.Objects == repo.Objects && strings.EqualFold(r.Owner.Login, owner) && (name == "" || strings.EqualFold(r.Name, name)) && c.Sees(r)
	}
	if matches(repo) {
		return repo
	}
	return lists.First(f.Repos, matches)
}

// SplitRef reads "ref", "owner:ref" or "owner:repo:ref". The repository is nil if there is no such fork.
func (f *Forge) SplitRef(c *Caller, repo *Repo, text string) (in *Repo, ref string) {
	switch parts := strings.SplitN(text, ":", 3); len(parts) {
	case 2:
		owner, name, _ := strings.Cut(parts[0], "/")
		return f.NetworkRepo(c, repo, owner, name), parts[1]
	case 3:
		return f.NetworkRepo(c, repo, parts[0], parts[1]), parts[2]
	}
	return repo, text
}
