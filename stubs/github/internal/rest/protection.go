package rest

import (
	"cmp"

	"github.com/forgerig/forgerig/stubs/github/internal/forge"
	"github.com/forgerig/forgerig/stubs/internal/lists"
)

func protectionOperations(t table) {
	read, write := forge.NeedAdminRead, forge.NeedAdminWrite
	t.add("repos/get-branch-protection", read, on(rulesInPath, getProtection))
	t.add("repos/update-branch-protection", write, putProtection)
	t.add("repos/delete-branch-protection", write, on(rulesInPath, func(c *call, _ *forge.Protection) error { return c.done(c.protect(nil)) }))
	t.add("repos/get-status-checks-protection", read, on(rulesWithChecks, getRequiredChecks))
	t.add("repos/get-all-status-check-contexts", read, on(rulesWithChecks, func(c *call, rules *forge.Protection) error {
		return c.ok(c.requiredChecks(rules).Contexts)
	}))
	t.add("repos/update-status-check-protection", write, on(rulesWithChecks, patchRequiredChecks))
	t.add("repos/remove-status-check-protection", write, on(rulesWithChecks, func(c *call, rules *forge.Protection) error {
		rules.Checks = nil
		return c.done(c.protect(rules))
	}))
	t.add("repos/get-pull-request-review-protection", read, on(rulesInPath, getRequiredReviews))
	t.add("repos/update-pull-request-review-protection", write, on(rulesInPath, patchRequiredReviews))
	t.add("repos/delete-pull-request-review-protection", write, on(rulesInPath, func(c *call, rules *forge.Protection) error {
		rules.Reviews = nil
		return c.done(c.protect(rules))
	}))
	t.add("repos/get-admin-branch-protection", read, on(rulesInPath, func(c *call, rules *forge.Protection) error { return c.ok(c.enforceAdmins(rules)) }))
	t.add("repos/set-admin-branch-protection", write, on(rulesInPath, func(c *call, rules *forge.Protection) error {
		rules.EnforceAdmins = true
		return cmp.Or(c.protect(rules), c.ok(c.enforceAdmins(rules)))
	}))
	t.add("repos/delete-admin-branch-protection", write, on(rulesInPath, func(c *call, rules *forge.Protection) error {
		rules.EnforceAdmins = false
		return c.done(c.protect(rules))
	}))
}

// rulesInPath returns a copy, which a handler can change and pass to protect.
func rulesInPath(c *call) (*forge.Protection, error) {
	rules, err := c.Forge.Protection(c.Caller, c.repo, c.param("branch"))
	if err == nil && rules == nil {
		return nil, forge.Refuse(forge.KindNotFound, "branch-not-protected", "Branch not protected")
	}
	return rules, err
}

func rulesWithChecks(c *call) (*forge.Protection, error) {
	rules, err := rulesInPath(c)
	if err == nil && rules.Checks == nil {
		return nil, forge.Refuse(forge.KindNotFound, "branch-not-protected", "Required status checks not enabled")
	}
	return rules, err
}

func (c *call) protect(rules *forge.Protection) error {
	return c.Forge.Protect(c.Caller, c.repo, c.param("branch"), rules)
}

func (c *call) protectionURL() string {
	return c.RepoURL(c.repo) + "/branches/" + escapePath(c.param("branch")) + "/protection"
}

type enabled struct {
	URL     string `json:"url,omitempty"`
	Enabled bool   `json:"enabled"`
}

type requiredChecks struct {
	URL         string         `json:"url"`
	Strict      bool           `json:"strict"`
	Contexts    []string       `json:"contexts"`
	ContextsURL string         `json:"contexts_url"`
	Checks      []summaryCheck `json:"checks"`
}

type requiredReviews struct {
	URL              string `json:"url"`
	DismissStale     bool   `json:"dismiss_stale_reviews"`
	CodeOwners       bool   `json:"require_code_owner_reviews"`
	LastPushApproval bool   `json:"require_last_push_approval"`
	Approvals        int    `json:"required_approving_review_count"`
}

func (c *call) enforceAdmins(rules *forge.Protection) enabled {
	return enabled{c.protectionURL() + "/enforce_admins", rules.EnforceAdmins}
}

func (c *call) requiredChecks(rules *forge.Protection) *requiredChecks {
	if rules.Checks == nil {
		return nil
	}
	self, summary := c.protectionURL()+"/required_status_checks", summarize(rules).Checks
	return &requiredChecks{self, rules.Checks.Strict, summary.Contexts, self + "/contexts", summary.Checks}
}

func (c *call) requiredReviews(reviews *forge.RequiredReviews) *requiredReviews {
	if reviews == nil {
		return nil
	}
	return &requiredReviews{c.protectionURL() + "/required_pull_request_reviews", reviews.DismissStale, false, reviews.LastPushApproval, reviews.Approvals}
}

func getProtection(c *call, rules *forge.Protection) error {
	return c.ok(struct {
		URL           string           `json:"url"`
		Checks        *requiredChecks  `json:"required_status_checks,omitempty"`
		Reviews       *requiredReviews `json:"required_pull_request_reviews,omitempty"`
		EnforceAdmins enabled          `json:"enforce_admins"`
		Signatures    enabled          `json:"required_signatures"`
		Linear        enabled          `json:"required_linear_history"`
		ForcePushes   enabled          `json:"allow_force_pushes"`
		Deletions     enabled          `json:"allow_deletions"`
		Conversations enabled          `json:"required_conversation_resolution"`
		Locked        enabled          `json:"lock_branch"`
		Creations     enabled          `json:"block_creations"`
		ForkSyncing   enabled          `json:"allow_fork_syncing"`
	}{
		URL: c.protectionURL(), Checks: c.requiredChecks(rules), Reviews: c.requiredReviews(rules.Reviews),
		EnforceAdmins: c.enforceAdmins(rules), Signatures: enabled{URL: c.protectionURL() + "/required_signatures"},
		Linear: enabled{Enabled: rules.LinearHistory}, ForcePushes: enabled{Enabled: rules.AllowForcePushes},
		Deletions: enabled{Enabled: rules.AllowDeletions}, Conversations: enabled{Enabled: rules.ConversationResolution},
		Locked: enabled{Enabled: rules.Locked},
	})
}

type checksInput struct {
	Strict   forge.Optional[bool] `json:"strict"`
	Contexts []string             `json:"contexts"`
	Checks   []struct {
		Context string `json:"context"`
		AppID   int64  `json:"app_id"`
	} `json:"checks"`
}

// over returns the rules with the input applied. No input means no rules.
func (in *checksInput) over(rules forge.RequiredChecks) *forge.RequiredChecks {
	if in == nil {
		return nil
	}
	if rules.Strict = in.Strict.Or(rules.Strict); in.Contexts != nil || in.Checks != nil {
		rules.Checks = lists.Map(in.Contexts, func(context string) forge.RequiredCheck { return forge.RequiredCheck{Context: context} })
	}
	for _, check := range in.Checks {
		rules.Checks = append(rules.Checks, forge.RequiredCheck{Context: check.Context, AppID: max(check.AppID, 0)}) // -1 is any App
	}
	return &rules
}

type reviewsInput struct {
	DismissStale     forge.Optional[bool] `json:"dismiss_stale_reviews"`
	LastPushApproval forge.Optional[bool] `json:"require_last_push_approval"`
	Approvals        forge.Optional[int]  `json:"required_approving_review_count"`
}

// over returns the rules, which may be nil, with the input applied. No input means no rules.
func (in *reviewsInput) over(rules *forge.RequiredReviews) *forge.RequiredReviews {
	if in == nil {
		return nil
	}
	rules = cmp.Or(rules, &forge.RequiredReviews{Approvals: 1})
	return &forge.RequiredReviews{
		Approvals: in.Approvals.Or(rules.Approvals), DismissStale: in.DismissStale.Or(rules.DismissStale), LastPushApproval: in.LastPushApproval.Or(rules.LastPushApproval),
	}
}

// refuseReviewExtras refuses the rules about reviews that nothing here would enforce.
func (c *call) refuseReviewExtras(prefix string) error {
	keys := []string{prefix + "require_code_owner_reviews"}
	for _, kind := range []string{"users", "teams", "apps"} {
		keys = append(keys, prefix+"dismissal_restrictions."+kind, prefix+"bypass_pull_request_allowances."+kind)
	}
	return c.refuseUnmodelled(keys...)
}

func putProtection(c *call) error {
	var in struct {
		Checks        *checksInput  `json:"required_status_checks"`
		Reviews       *reviewsInput `json:"required_pull_request_reviews"`
		EnforceAdmins bool          `json:"enforce_admins"`
		Linear        bool          `json:"required_linear_history"`
		ForcePushes   bool          `json:"allow_force_pushes"`
		Deletions     bool          `json:"allow_deletions"`
		Conversations bool          `json:"required_conversation_resolution"`
		Locked        bool          `json:"lock_branch"`
	}
	if err := cmp.Or(c.decode(&in), c.refuseUnmodelled("restrictions"), c.refuseReviewExtras("required_pull_request_reviews.")); err != nil {
		return err
	}
	rules := &forge.Protection{
		Checks: in.Checks.over(forge.RequiredChecks{}), Reviews: in.Reviews.over(nil), EnforceAdmins: in.EnforceAdmins, LinearHistory: in.Linear,
		AllowForcePushes: in.ForcePushes, AllowDeletions: in.Deletions, ConversationResolution: in.Conversations, Locked: in.Locked,
	}
	return cmp.Or(c.protect(rules), getProtection(c, rules))
}

func getRequiredChecks(c *call, rules *forge.Protection) error { return c.ok(c.requiredChecks(rules)) }

func patchRequiredChecks(c *call, rules *forge.Protection) error {
	var in checksInput
	if err := c.decode(&in); err != nil {
		return err
	}
	rules.Checks = in.over(*rules.Checks)
	return cmp.Or(c.protect(rules), getRequiredChecks(c, rules))
}

func getRequiredReviews(c *call, rules *forge.Protection) error {
	return c.ok(c.requiredReviews(cmp.Or(rules.Reviews, &forge.RequiredReviews{})))
}

func patchRequiredReviews(c *call, rules *forge.Protection) error {
	var in reviewsInput
	if err := cmp.Or(c.decode(&in), c.refuseReviewExtras("")); err != nil {
		return err
	}
	rules.Reviews = in.over(rules.Reviews)
	return cmp.Or(c.protect(rules), getRequiredReviews(c, rules))
}
