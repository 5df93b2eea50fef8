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
func (r *Repo) checkResults(sha string) (results []checkResult) {
	for _, status := range r.LatestStatuses(sha) {
		result := checkResult{Name: status.Context, State: checkFailing}
		if app := status.Creator.App; app != nil {
			result.AppID = app.ID
		}
		switch status.State {
		case "success":
			result.State = checkPassed
		case "pending":
			result.State = checkPending
		}
		results = append(results, result)
	}
	for _, suite := range r.suites[sha] {
		for _, run := range suite.LatestRuns() {
			result := checkResult{Name: run.Name, AppID: suite.App.ID, State: checkFailing}
			switch run.Conclusion {
			case "success", "neutral", "skipped":
				result.State = checkPassed
			case "":
				result.State = checkRunning
			}
			results = append(results, result)
		}
	}
	return results
}
