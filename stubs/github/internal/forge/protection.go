package forge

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
