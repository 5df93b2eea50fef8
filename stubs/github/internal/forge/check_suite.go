package forge

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/forgerig/forgerig/stubs/github/internal/gitstore"
	"github.com/forgerig/forgerig/stubs/internal/lists"
)

// The statuses of a check run or suite.
const (
	CheckQueued     = "queued"
	CheckInProgress = "in_progress"
	CheckCompleted  = "completed"
)

// CheckSuite holds one App's check runs on one commit.
type CheckSuite struct {
	Node
	Repo *Repo
	App  *App
	SHA  string
	// Branch and Before are those of the push that brought the commit, and may be empty.
	Branch, Before       string
	Runs                 []*CheckRun
	CreatedAt, UpdatedAt time.Time

	rerequested bool
}

// CheckSuiteChanged is a request for a suite's checks, or their completion.
type CheckSuiteChanged struct {
	Change
	Suite *CheckSuite
}

// CheckSuitesOn returns the suites of a commit, oldest first.
func (r *Repo) CheckSuitesOn(sha string) []*CheckSuite { return r.suites[sha] }

// LatestRuns returns the newest run of each name, oldest first.
func (s *CheckSuite) LatestRuns() []*CheckRun {
	return latestOf(s.Runs, func(run *CheckRun) string { return run.Name })
}

// Outcome returns the suite's status, and its conclusion once every run has one.
func (s *CheckSuite) Outcome() (status, conclusion string) {
	runs := s.LatestRuns()
	switch {
	case s.rerequested || !slices.ContainsFunc(runs, func(run *CheckRun) bool { return run.Status != CheckQueued }):
		return CheckQueued, ""
	case slices.ContainsFunc(runs, func(run *CheckRun) bool { return run.Status != CheckCompleted }):
		return CheckInProgress, ""
	}
	byWeight := []string{"action_required", "cancelled", "timed_out", "failure", "success", "neutral", "skipped"}
	heaviest := slices.MinFunc(runs, func(a, b *CheckRun) int {
		return cmp.Compare(slices.Index(byWeight, a.Conclusion), slices.Index(byWeight, b.Conclusion))
	})
	return CheckCompleted, heaviest.Conclusion
}

// Pulls returns the open pull requests at the suite's commit. As on GitHub, those from forks are left out.
func (s *CheckSuite) Pulls() []*Pull {
	return lists.Where(s.Repo.Pulls, func(p *Pull) bool { return p.IsOpen() && p.HeadSHA == s.SHA && p.HeadRepo == s.Repo })
}

// CheckSuite returns a suite by its id.
func (f *Forge) CheckSuite(c *Caller, repo *Repo, id int64) (*CheckSuite, error) {
	if suite, ok := f.Node(NodeID("CS", id, "")).(*CheckSuite); ok && suite.Repo == repo {
		return suite, c.Require(repo, NeedChecksRead, RoleRead)
	}
	return nil, NotFound("%s has no check suite %d", repo.FullName(), id)
}

// requireChecker refuses all but an App that may write checks, and that is the owner if one is given.
func (c *Caller) requireChecker(repo *Repo, owner *App, what string) error {
	switch err := c.Require(repo, NeedChecksWrite, RoleRead); {
	case err != nil:
		return err
	case c.Installation() == nil:
		return Refuse(KindForbidden, "checks-need-app", "You must authenticate via a GitHub App.").Because("a user's token can set a commit status, and no check")
	case owner != nil && owner != c.Account.App:
		return Refuse(KindForbidden, "check-of-another-app", fmt.Sprintf("Invalid app_id `%d` - %s can only be modified by the GitHub App that created it.", c.Account.App.ID, what))
	}
	return nil
}

// CreateCheckSuite returns the caller's suite on a commit, and makes it if there is none.
func (f *Forge) CreateCheckSuite(c *Caller, repo *Repo, sha string) (suite *CheckSuite, created bool, err error) {
	if err := cmp.Or(c.requireChecker(repo, nil, ""), repo.checkHeadSHA(sha)); err != nil {
		return nil, false, err
	}
	suite, created = f.suiteOf(c.Account.App, repo, sha)
	return suite, created, nil
}

func (r *Repo) checkHeadSHA(sha string) error {
	if !gitstore.IsID(sha) || !r.Objects.Has(gitstore.KindCommit, sha) {
		return errNoCommit(sha).Because("head_sha must be the full id of a commit in %s", r.FullName())
	}
	return nil
}

func (f *Forge) suiteOf(app *App, repo *Repo, sha string) (suite *CheckSuite, created bool) {
	if suite = lists.First(repo.suites[sha], func(s *CheckSuite) bool { return s.App == app }); suite != nil {
		return suite, false
	}
	suite = &CheckSuite{Repo: repo, App: app, SHA: sha, CreatedAt: f.Now(), UpdatedAt: f.Now()}
	suite.Node = f.newNode("CS", suite)
	for _, ref := range repo.StoredRefs(BranchPrefix) {
		if ref.ID == sha {
			suite.Branch = cmp.Or(suite.Branch, strings.TrimPrefix(ref.Name, BranchPrefix))
		}
	}
	repo.suites[sha] = append(repo.suites[sha], suite)
	return suite, true
}

// requestSuites asks each App that may write checks to check the commit that a branch has moved to.
func (f *Forge) requestSuites(c *Caller, move refMove) {
	for _, installation := range f.InstallationsOn(move.repo) {
		if move.new == "" || !installation.App.Permissions.Allow(NeedChecksWrite) {
			continue
		}
		if suite, created := f.suiteOf(installation.App, move.repo, move.new); created {
			suite.Branch, suite.Before = move.branch, move.old
			f.emit(CheckSuiteChanged{c.change(move.repo, "requested"), suite})
		}
	}
}

// RerequestSuite puts a suite back in the queue, and tells its App. A user who can write may
// do so too, which stands for the button in GitHub's pages.
func (f *Forge) RerequestSuite(c *Caller, suite *CheckSuite) error {
	if err := c.requireRerequester(suite, "check suite"); err != nil {
		return err
	}
	suite.rerequested, suite.UpdatedAt = true, f.Now()
	f.emit(CheckSuiteChanged{c.change(suite.Repo, "rerequested"), suite})
	return nil
}

func (c *Caller) requireRerequester(suite *CheckSuite, what string) error {
	if c.Installation() == nil {
		return c.Require(suite.Repo, NeedChecksWrite, RoleWrite)
	}
	return c.requireChecker(suite.Repo, suite.App, what)
}
