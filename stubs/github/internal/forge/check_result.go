package forge

// The states of a checkResult, in the words of GitHub's refusals.
const (
	checkPassed  = "passed"
	checkPending = "pending"     // a status
	checkRunning = "in progress" // a check run
	checkFailing = "failing"
)

// checkResult is the latest status of one context, or the latest check run of one name.
type checkResult struct {
	Name  string
	AppID int64
	State string
}

// checkResults returns what has been reported on a commit.
func (r *Repo) checkResults(string) []checkResult { return nil }
