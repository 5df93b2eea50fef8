package forge

import "slices"

// probe returns a copy of the caller, on which a rule can be tried without recording a need.
func (c *Caller) probe() *Caller { return &Caller{Account: c.Account, Token: c.Token} }

// CanChange reports whether the caller may change what an author wrote in an issue, which for others takes a role.
func (c *Caller) CanChange(role Role, author *Account, issue *Issue) bool {
	return c.probe().requireAuthorOr(role, author, issue) == nil
}

// CanComment reports whether the caller may add to the conversation.
func (c *Caller) CanComment(issue *Issue) bool { return c.probe().requireVoice(issue) == nil }

// CanResolve reports whether the caller may resolve a thread, or undo that. It changes nothing.
func (f *Forge) CanResolve(c *Caller, thread *Thread) bool {
	return f.ResolveThread(c.probe(), thread, thread.ResolvedBy != nil) == nil
}

// IsMetBy reports whether a status or check run of a name is the required one. The App may be nil.
func (required RequiredCheck) IsMetBy(name string, app *App) bool {
	result := checkResult{Name: name, State: checkPassed}
	if app != nil {
		result.AppID = app.ID
	}
	return required.stateIn([]checkResult{result}) == checkPassed
}

// RollupState is failure, pending or success, over both the statuses and the check runs of a commit.
func (r *Repo) RollupState(sha string) string {
	switch results := r.checkResults(sha); {
	case slices.ContainsFunc(results, func(r checkResult) bool { return r.State == checkFailing }):
		return "failure"
	case slices.ContainsFunc(results, func(r checkResult) bool { return r.State != checkPassed }):
		return "pending"
	}
	return "success"
}
