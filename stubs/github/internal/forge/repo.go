package forge

import (
	"cmp"
	"strings"
	"time"

	"github.com/forgerig/forgerig/internal/suggest"
)

// Repo is a repository.
type Repo struct {
	Node
	repoGit
	RepoSettings
	Owner *Account
	// Parent is the repository that this one was forked from, or nil.
	Parent                         *Repo
	Forks                          []*Repo
	Topics                         []string
	CreatedAt, UpdatedAt, PushedAt time.Time
	Deleted                        bool

	// Collaborators holds the roles that were given directly.
	Collaborators map[*Account]Role
	// Protections is by branch name.
	Protections map[string]*Protection
	// Issues holds pull requests too, in order of number. The other lists are in order of creation.
	Issues     []*Issue
	Comments   []*Comment
	Labels     []*Label
	Milestones []*Milestone
	Events     []*IssueEvent
	Releases   []*Release
	// OpenIssues counts pull requests too, as GitHub does.
	OpenIssues int

	actionsCanApprove         bool
	lastNumber, lastMilestone int
	// statuses and suites are by commit.
	statuses      map[string][]*Status
	suites        map[string][]*CheckSuite
	latestRelease *Release
}

// RepoSettings is what an administrator can change, under the names that REST gives it.
type RepoSettings struct {
	Name                     string `json:"name"`
	Description              string `json:"description"`
	Homepage                 string `json:"homepage"`
	Private                  bool   `json:"private"`
	DefaultBranch            string `json:"default_branch"`
	Archived                 bool   `json:"archived"`
	IsTemplate               bool   `json:"is_template"`
	HasIssues                bool   `json:"has_issues"`
	HasProjects              bool   `json:"has_projects"`
	HasWiki                  bool   `json:"has_wiki"`
	HasDiscussions           bool   `json:"has_discussions"`
	AllowForking             bool   `json:"allow_forking"`
	AllowMergeCommit         bool   `json:"allow_merge_commit"`
	AllowSquashMerge         bool   `json:"allow_squash_merge"`
	AllowRebaseMerge         bool   `json:"allow_rebase_merge"`
	AllowAutoMerge           bool   `json:"allow_auto_merge"`
	AllowUpdateBranch        bool   `json:"allow_update_branch"`
	DeleteBranchOnMerge      bool   `json:"delete_branch_on_merge"`
	WebCommitSignoffRequired bool   `json:"web_commit_signoff_required"`
	SquashMergeCommitTitle   string `json:"squash_merge_commit_title"`
	SquashMergeCommitMessage string `json:"squash_merge_commit_message"`
	MergeCommitTitle         string `json:"merge_commit_title"`
	MergeCommitMessage       string `json:"merge_commit_message"`
}

// DefaultSettings returns the settings of a new repository.
func DefaultSettings(name string) RepoSettings {
	return RepoSettings{
		Name: name, DefaultBranch: "main", HasIssues: true, HasProjects: true, HasWiki: true, AllowForking: true,
		AllowMergeCommit: true, AllowSquashMerge: true, AllowRebaseMerge: true,
		SquashMergeCommitTitle: "COMMIT_OR_PR_TITLE", SquashMergeCommitMessage: "COMMIT_MESSAGES",
		MergeCommitTitle: "MERGE_MESSAGE", MergeCommitMessage: "PR_TITLE",
	}
}

// FullName is owner/name.
func (r *Repo) FullName() string { return r.Owner.Login + "/" + r.Name }

// Visibility is public or private.
func (r *Repo) Visibility() string {
	if r.Private {
		return "private"
	}
	return "public"
}

// Source returns the root of the repository's network of forks, which may be itself.
func (r *Repo) Source() *Repo {
	for r.Parent != nil {
		r = r.Parent
	}
	return r
}

// RoleOf returns a user's role. The members of an organisation can write to all of its repositories.
func (r *Repo) RoleOf(user *Account) Role {
	if granted := r.grantedRole(user); granted > RoleNone || r.Private {
		return granted
	}
	return RoleRead
}

// grantedRole leaves out what anybody has in a public repository.
func (r *Repo) grantedRole(user *Account) Role {
	switch {
	case r.Owner.OwnedBy(user):
		return RoleAdmin
	case r.Owner.HasMember(user):
		return max(RoleWrite, r.Collaborators[user])
	}
	return r.Collaborators[user]
}

// IsCollaborator reports whether a user was given a role, directly or through the organisation.
func (r *Repo) IsCollaborator(user *Account) bool {
	return user != nil && user.Type == TypeUser && r.grantedRole(user) > RoleNone
}

// Association is the author_association of an account's issues and comments.
func (r *Repo) Association(account *Account) string {
	switch {
	case r.Owner == account:
		return "OWNER"
	case r.Owner.HasMember(account):
		return "MEMBER"
	case r.IsCollaborator(account):
		return "COLLABORATOR"
	case r.hasContributor(account):
		return "CONTRIBUTOR"
	}
	return "NONE"
}

// Repo returns a repository that the caller can see, by its name or an earlier one, in any case.
func (f *Forge) Repo(c *Caller, owner, name string) (*Repo, error) {
	repo := f.RepoNamed(owner + "/" + name)
	switch {
	case repo == nil:
		return nil, NotFound("no repository %s/%s%s", owner, name, cmp.Or(suggest.Hint(owner+"/"+name, f.RepoNames()), " (the world has no `repos`)"))
	case !c.Sees(repo):
		return nil, c.hidden(repo)
	}
	return repo, nil
}

// RepoNamed returns the repository owner/name, or nil. It checks no permission.
func (f *Forge) RepoNamed(fullName string) *Repo { return f.repos[strings.ToLower(fullName)] }

// HasHadRepo reports whether a repository has the name owner/name, or once had it.
func (f *Forge) HasHadRepo(fullName string) bool {
	_, ok := f.repos[strings.ToLower(fullName)]
	return ok
}

// RepoByID returns a repository, or nil. It checks no permission.
func (f *Forge) RepoByID(id int64) *Repo {
	repo, _ := byID(f.Repos, id)
	return repo
}

// RepoNames returns the full name of every repository.
func (f *Forge) RepoNames() []string {
	names := make([]string, len(f.Repos))
	for i, repo := range f.Repos {
		names[i] = repo.FullName()
	}
	return names
}

// addRepo stores a repository that has no commits.
func (f *Forge) addRepo(owner *Account, settings RepoSettings, parent *Repo) *Repo {
	now := f.Now()
	repo := &Repo{
		RepoSettings: settings, Owner: owner, Parent: parent, CreatedAt: now, UpdatedAt: now, PushedAt: now,
		Collaborators: map[*Account]Role{}, Protections: map[string]*Protection{},
		statuses: map[string][]*Status{}, suites: map[string][]*CheckSuite{},
	}
	repo.Node = f.newNode("R", repo)
	f.Repos = append(f.Repos, repo)
	f.repos[strings.ToLower(repo.FullName())] = repo
	if parent != nil {
		parent.Forks = append(parent.Forks, repo)
	}
	return repo
}
