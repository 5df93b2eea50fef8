package forge

import "time"

const (
	actionsSlug = "github-actions"
	// ActionsBot is the login of a workflow's token.
	ActionsBot = actionsSlug + "[bot]"

	jobTokenLifetime = 6 * time.Hour

	ruleActionsBarred = "actions-not-permitted"
	hintActionsBarred = "a repository must allow a workflow's token to open and approve pull requests: set actions_can_approve in the world"
)

// isBarredJob reports whether the caller is a workflow, and may neither open nor approve a pull request.
func (c *Caller) isBarredJob(repo *Repo) bool {
	return c.Login() == ActionsBot && !c.seeding && !repo.actionsCanApprove
}

// JobToken makes the GITHUB_TOKEN of a workflow's job, which reaches one repository.
// Its App is in no list: it has no key and no hook, and gets no check suite for a push.
func (f *Forge) JobToken(repo *Repo, permissions Permissions) *Token {
	app := f.AppBySlug(actionsSlug)
	if app == nil {
		app = f.addApp(actionsSlug, Permissions{
			"actions": "write", "checks": "write", "contents": "write", "issues": "write", "pull_requests": "write", "statuses": "write",
		})
	}
	installation := &Installation{App: app, Account: repo.Owner, Selected: []*Repo{repo}, CreatedAt: f.Now()}
	installation.Node = f.newNode("INST", installation)
	return f.issueToken(&Token{
		Account: app.Bot, Installation: installation, Permissions: withMetadata(permissions), ExpiresAt: f.Now().Add(jobTokenLifetime),
	}, "ghs_")
}

// MergeRef returns the name of the pull request's test merge and its commit, which is empty if there is a conflict.
func (p *Pull) MergeRef() (name, sha string) {
	sha, _ = p.testMerge()
	return p.ref("merge"), sha
}
