package forge

import "strconv"

// Protection is the rules of a protected branch.
type Protection struct {
	// Checks is nil unless status checks are required, and Reviews unless changes must come by pull request.
	Checks  *RequiredChecks
	Reviews *RequiredReviews
	// EnforceAdmins makes the rules bind administrators too.
	EnforceAdmins          bool
	LinearHistory          bool
	AllowForcePushes       bool
	AllowDeletions         bool
	ConversationResolution bool
	// Locked makes the branch read-only.
	Locked bool
}

// RequiredChecks names the statuses and check runs that must pass.
type RequiredChecks struct {
	// Strict asks that a branch be up to date with its base.
	Strict bool
	Checks []RequiredCheck
}

// RequiredCheck is a status context or the name of a check run. With an AppID, only that App's counts.
type RequiredCheck struct {
	Context string
	AppID   int64
}

// RequiredReviews says what approval a pull request needs.
type RequiredReviews struct {
	Approvals        int
	DismissStale     bool
	LastPushApproval bool
}

// ProtectionChanged is the creation, edit or deletion of a branch's rules.
type ProtectionChanged struct {
	Change
	Branch string
}

const maxApprovals = 6

// Protection returns a copy of a branch's rules, which is nil if it has none.
func (f *Forge) Protection(c *Caller, repo *Repo, branch string) (*Protection, error) {
	if err := c.requireProtector(repo, branch, NeedAdminRead); err != nil || repo.Protections[branch] == nil {
		return nil, err
	}
	return new(*repo.Protections[branch]), nil
}

// requireProtector hides the rules from a user who is no administrator.
func (c *Caller) requireProtector(repo *Repo, branch string, need Need) error {
	if err := c.Require(repo, need, RoleAdmin); err != nil {
		if c.Account != nil && c.Installation() == nil {
			return NotFound("only an administrator of %s can see or change branch protection", repo.FullName())
		}
		return err
	}
	if _, ok := repo.BranchHead(branch); !ok {
		return repo.BranchNotFound(branch)
	}
	return nil
}

// Protect replaces a branch's rules, or removes them if given nil.
func (f *Forge) Protect(c *Caller, repo *Repo, branch string, rules *Protection) error {
	if err := c.requireProtector(repo, branch, NeedAdminWrite); err != nil {
		return err
	}
	action := "edited"
	switch {
	case rules == nil:
		action = "deleted"
	case rules.Reviews != nil && (rules.Reviews.Approvals < 0 || rules.Reviews.Approvals > maxApprovals):
		return InvalidRequest("approvals-out-of-range", strconv.Itoa(rules.Reviews.Approvals)+" must be between 0 and 6.")
	case repo.Protections[branch] == nil:
		action = "created"
	}
	if repo.Protections[branch] = rules; rules == nil {
		delete(repo.Protections, branch)
	}
	f.emit(ProtectionChanged{c.change(repo, action), branch})
	return nil
}
