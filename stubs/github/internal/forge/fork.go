package forge

import (
	"cmp"
	"fmt"
	"maps"

	"github.com/forgerig/forgerig/stubs/internal/lists"
)

// RepoForked is the making of Fork from the event's repository.
type RepoForked struct {
	Change
	Fork *Repo
}

// ForkOptions say where a fork goes. The zero value is the caller's own account.
type ForkOptions struct {
	Organization      string `json:"organization"`
	Name              string `json:"name"`
	DefaultBranchOnly bool   `json:"default_branch_only"`
}

// Fork makes a fork, or returns the repository that the account already has in the same network.
func (f *Forge) Fork(c *Caller, parent *Repo, options ForkOptions) (*Repo, error) {
	owner, err := f.forkOwner(c, parent, options.Organization)
	if err != nil {
		return nil, err
	}
	if existing := lists.First(f.Repos, func(r *Repo) bool { return r.Owner == owner && r.Objects == parent.Objects }); existing != nil {
		return existing, nil
	}
	settings := DefaultSettings(repoName(cmp.Or(options.Name, parent.Name)))
	settings.Description, settings.Homepage, settings.Private = parent.Description, parent.Homepage, parent.Private
	settings.DefaultBranch, settings.HasIssues = parent.DefaultBranch, false
	for n := 1; options.Name == "" && f.RepoNamed(owner.Login+"/"+settings.Name) != nil; n++ {
		settings.Name = fmt.Sprintf("%s-%d", parent.Name, n)
	}
	if err := f.checkSettings(owner, nil, settings); err != nil {
		return nil, err
	}
	fork, err := f.foundRepo(c, owner, settings, parent)
	if err != nil {
		return nil, err
	}
	if options.DefaultBranchOnly {
		maps.DeleteFunc(fork.refs, func(name, _ string) bool { return name != BranchPrefix+fork.DefaultBranch })
	}
	f.emit(RepoForked{c.change(parent, ""), fork})
	return fork, nil
}

func (f *Forge) forkOwner(c *Caller, parent *Repo, organization string) (*Account, error) {
	owner := c.Account
	if organization != "" {
		if owner = f.Account(organization); owner == nil || owner.Type != TypeOrg {
			return nil, Invalid("fork-owner", FieldError{Resource: "Fork", Code: "invalid", Field: "organization"})
		}
	} else if c.Installation() != nil {
		owner = c.Installation().Account
	}
	if err := cmp.Or(c.Require(parent, NeedContentsRead, RoleRead), c.requireRepoCreator(owner)); err != nil {
		return nil, err
	}
	switch {
	case c.Installation() != nil && !c.Installation().All:
		return nil, ErrIntegration("to fork, an App must be installed on all repositories of %s", owner.Login)
	case parent.IsEmpty():
		return nil, Refuse(KindForbidden, "repository-empty", "The repository exists, but it contains no Git content. Empty repositories cannot be forked.")
	case parent.Private && !parent.AllowForking:
		return nil, Refuse(KindForbidden, "forking-disabled", "The repository exists, but forking is disabled.")
	}
	return owner, nil
}
