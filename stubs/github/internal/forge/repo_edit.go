package forge

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/forgerig/forgerig/fixtures"
	"github.com/forgerig/forgerig/stubs/internal/lists"
)

const (
	maxRepoName        = 100
	maxRepoDescription = 350
	maxTopics          = 20
)

var (
	oddInRepoName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[^\w.-]+`) })
	topicName     = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[a-z0-9][a-z0-9-]{0,49}$`) })
)

// defaultLabels are the name, color and description of the labels that a new repository gets.
var defaultLabels = [][3]string{
	{"bug", "d73a4a", "Something isn't working"},
	{"documentation", "0075ca", "Improvements or additions to documentation"},
	{"duplicate", "cfd3d7", "This issue or pull request already exists"},
	{"enhancement", "a2eeef", "New feature or request"},
	{"good first issue", "7057ff", "Good for newcomers"},
	{"help wanted", "008672", "Extra attention is needed"},
	{"invalid", "e4e669", "This doesn't seem right"},
	{"question", "d876e3", "Further information is requested"},
	{"wontfix", "ffffff", "This will not be worked on"},
}

// RepoChanged is the creation, edit or deletion of a repository.
type RepoChanged struct{ Change }

// NewRepo describes a repository to create. Start its settings from DefaultSettings.
type NewRepo struct {
	RepoSettings
	// AutoInit makes a first commit, with a README.
	AutoInit bool `json:"auto_init"`
}

// repoName returns the name that GitHub makes of what was asked for.
func repoName(asked string) string {
	return strings.TrimSuffix(oddInRepoName().ReplaceAllString(strings.TrimSpace(asked), "-"), ".git")
}

// checkSettings validates what a repository would become. Self is nil for a new one.
func (f *Forge) checkSettings(owner *Account, self *Repo, s RepoSettings) *Error {
	refuse := func(field, problem string) *Error {
		return Invalid("repository-invalid", FieldError{Resource: "Repository", Code: "custom", Field: field, Message: field + " " + problem})
	}
	switch other := f.RepoNamed(owner.Login + "/" + s.Name); {
	case s.Name == "":
		return refuse("name", "is too short (minimum is 1 character)")
	case len(s.Name) > maxRepoName:
		return refuse("name", "is too long (maximum is 100 characters)")
	case s.Name == "." || s.Name == "..":
		return refuse("name", "is reserved")
	case other != nil && other != self && strings.EqualFold(other.Name, s.Name):
		return refuse("name", "already exists on this account")
	case tooLong(s.Description, maxRepoDescription):
		return refuse("description", "cannot be more than 350 characters")
	case strings.ContainsFunc(s.Description, unicode.IsControl):
		return refuse("description", "control characters are not allowed")
	case !s.AllowMergeCommit && !s.AllowSquashMerge && !s.AllowRebaseMerge:
		return Invalid("repository-invalid", FieldError{Resource: "Repository", Code: "invalid", Field: "merge_commit_allowed",
			Message: "Sorry, you need to allow at least one merge strategy. (no_merge_method)"})
	}
	return nil
}

// requireRepoCreator refuses a caller who may not give the account a repository.
func (c *Caller) requireRepoCreator(owner *Account) error {
	c.note(NeedAdminWrite)
	switch installation := c.Installation(); {
	case c.Account == nil:
		return ErrAnonymous()
	case installation != nil && installation.Account != owner:
		return ErrIntegration("the token's installation is on %s, not %s", installation.Account.Login, owner.Login)
	case installation != nil && !c.Token.Permissions.Allow(NeedAdminWrite):
		return c.lacks(NeedAdminWrite)
	case installation == nil && owner != c.Account && !owner.HasMember(c.Account):
		return Refuse(KindForbidden, "role", "You need admin access to the organization before adding a repository to it.")
	}
	return nil
}

// CreateRepo makes a repository for the caller, or for an organisation.
func (f *Forge) CreateRepo(c *Caller, owner *Account, from NewRepo) (*Repo, error) {
	if err := c.requireRepoCreator(owner); err != nil {
		return nil, err
	}
	from.Name, from.DefaultBranch, from.Archived = repoName(from.Name), "main", false
	if err := f.checkSettings(owner, nil, from.RepoSettings); err != nil {
		err.Message = "Repository creation failed."
		return nil, err
	}
	repo, err := f.foundRepo(c, owner, from.RepoSettings, nil)
	if err != nil || !from.AutoInit {
		return repo, err
	}
	readme := "# " + repo.Name
	if repo.Description != "" {
		readme += "\n" + repo.Description + "\n"
	}
	_, err = f.Push(seeder(c.Account), repo, repo.DefaultBranch, "Initial commit", []fixtures.File{{Path: "README.md", Data: []byte(readme)}})
	return repo, err
}

// foundRepo stores a repository that a client asked for, and gives its creator access to it.
func (f *Forge) foundRepo(c *Caller, owner *Account, settings RepoSettings, parent *Repo) (*Repo, error) {
	repo := f.addRepo(owner, settings, parent)
	if installation := c.Installation(); installation != nil {
		installation.Selected = append(installation.Selected, repo)
	} else if !owner.OwnedBy(c.Account) {
		repo.Collaborators[c.Account] = RoleAdmin
	}
	for _, from := range defaultLabels {
		f.storeLabel(repo, from[0], from[1], from[2]).Default = true
	}
	if err := f.createGit(repo); err != nil {
		return nil, err
	}
	f.emit(RepoChanged{c.change(repo, "created")})
	return repo, nil
}

// EditRepo replaces a repository's settings. An earlier name goes on leading to it.
func (f *Forge) EditRepo(c *Caller, repo *Repo, settings RepoSettings) error {
	if err := c.Require(repo, NeedAdminWrite, RoleAdmin); err != nil {
		return err
	}
	settings.Name = repoName(settings.Name)
	if err := f.checkRepoEdit(repo, settings); err != nil {
		return err
	}
	was, change := repo.RepoSettings, c.change(repo, "edited")
	change.edit("name", &repo.Name, Some(settings.Name))
	change.edit("description", &repo.Description, Some(settings.Description))
	change.edit("homepage", &repo.Homepage, Some(settings.Homepage))
	change.edit("default_branch", &repo.DefaultBranch, Some(settings.DefaultBranch))
	repo.RepoSettings, repo.UpdatedAt = settings, f.Now()
	f.repos[strings.ToLower(repo.FullName())] = repo
	switch {
	case was == settings:
		return nil
	case was.Name != settings.Name:
		change.Action = "renamed"
	case was.Archived != settings.Archived:
		change.Action = map[bool]string{true: "archived", false: "unarchived"}[settings.Archived]
	case was.Private != settings.Private:
		change.Action = map[bool]string{true: "privatized", false: "publicized"}[settings.Private]
	}
	f.emit(RepoChanged{change})
	return nil
}

func (f *Forge) checkRepoEdit(repo *Repo, settings RepoSettings) error {
	if err := f.checkSettings(repo.Owner, repo, settings); err != nil {
		return err
	}
	switch _, exists := repo.BranchHead(settings.DefaultBranch); {
	case repo.Archived && settings.Archived && settings != repo.RepoSettings:
		return errArchived()
	case repo.Parent != nil && settings.Private != repo.Private:
		return Refuse(KindInvalid, "fork-visibility", "Public forks can't be made private, and private forks can't be made public")
	case settings.DefaultBranch != repo.DefaultBranch && !exists:
		return repo.NoBranch(Invalid("branch-missing", FieldError{Resource: "Repository", Field: "default_branch", Code: "invalid",
			Message: "The branch " + settings.DefaultBranch + " was not found. Please push that ref first or create it via the Git Data API."}), settings.DefaultBranch)
	}
	return nil
}

// SetTopics replaces a repository's topics.
func (f *Forge) SetTopics(c *Caller, repo *Repo, names []string) error {
	if err := c.Require(repo, NeedAdminWrite, RoleMaintain); err != nil {
		return err
	}
	var topics []string
	for _, name := range names {
		if name = strings.ToLower(name); !topicName().MatchString(name) {
			return &Error{Kind: KindInvalid, Rule: "topic-invalid", Message: "Validation Failed",
				Reasons: []string{"Topics must start with a lowercase letter or number, consist of 50 characters or less, and can include hyphens."}}
		}
		topics = append(lists.Without(topics, name), name)
		if len(topics) > maxTopics {
			return &Error{Kind: KindInvalid, Rule: "topic-invalid", Message: "Validation Failed", Reasons: []string{"A repository cannot have more than 20 topics."}}
		}
	}
	repo.Topics = topics
	f.emit(RepoChanged{c.change(repo, "edited")})
	return nil
}

// DeleteRepo removes a repository. Its private forks go with it, and its public ones are left to the oldest of them.
func (f *Forge) DeleteRepo(c *Caller, repo *Repo) error {
	if err := c.Require(repo, NeedAdminWrite, RoleAdmin); err != nil {
		return err
	}
	f.dropRepo(c, repo)
	return nil
}

func (f *Forge) dropRepo(c *Caller, repo *Repo) {
	heir := repo.Parent
	for _, fork := range slices.Clone(repo.Forks) {
		if repo.Private {
			f.dropRepo(c, fork)
		} else if fork.Parent = heir; heir == nil {
			heir = fork
		} else {
			heir.Forks = append(heir.Forks, fork)
		}
	}
	f.deleteGit(c, repo)
	f.emit(RepoChanged{c.change(repo, "deleted")})
	if repo.Parent != nil {
		repo.Parent.Forks = lists.Without(repo.Parent.Forks, repo)
	}
	repo.Deleted, f.Repos = true, lists.Without(f.Repos, repo)
	f.forget(repo.Node)
	for name, named := range f.repos {
		if named == repo {
			f.repos[name] = nil // HasHadRepo goes on knowing the name
		}
	}
}
