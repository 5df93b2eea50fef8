package rest

import (
	"cmp"
	"strings"

	"github.com/forgerig/forgerig/internal/plainjson"
	"github.com/forgerig/forgerig/stubs/github/internal/forge"
	"github.com/forgerig/forgerig/stubs/github/internal/gitstore"
	"github.com/forgerig/forgerig/stubs/internal/lists"
)

// CheckRun is a check run.
type CheckRun struct {
	ID          int64       `json:"id"`
	Name        string      `json:"name"`
	NodeID      string      `json:"node_id"`
	HeadSHA     string      `json:"head_sha"`
	ExternalID  string      `json:"external_id"`
	URL         string      `json:"url"`
	HTMLURL     string      `json:"html_url"`
	DetailsURL  string      `json:"details_url"`
	Status      string      `json:"status"`
	Conclusion  *string     `json:"conclusion"`
	StartedAt   Time        `json:"started_at"`
	CompletedAt Time        `json:"completed_at"`
	Output      CheckOutput `json:"output"`
	CheckSuite  struct {
		ID int64 `json:"id"`
	} `json:"check_suite"`
	App          *App        `json:"app"`
	PullRequests []CheckPull `json:"pull_requests"`
}

// CheckOutput is what a run says, without its annotations.
type CheckOutput struct {
	Title            *string `json:"title"`
	Summary          *string `json:"summary"`
	Text             *string `json:"text"`
	AnnotationsCount int     `json:"annotations_count"`
	AnnotationsURL   string  `json:"annotations_url"`
}

// CheckPull is a pull request, as checks show it.
type CheckPull struct {
	URL    string       `json:"url"`
	ID     int64        `json:"id"`
	Number int          `json:"number"`
	Head   CheckPullEnd `json:"head"`
	Base   CheckPullEnd `json:"base"`
}

// CheckPullEnd is the head or the base of a CheckPull.
type CheckPullEnd struct {
	Ref  string `json:"ref"`
	SHA  string `json:"sha"`
	Repo struct {
		ID   int64  `json:"id"`
		URL  string `json:"url"`
		Name string `json:"name"`
	} `json:"repo"`
}

func (v View) checkPull(p *forge.Pull) CheckPull {
	end := func(repo *forge.Repo, ref, sha string) CheckPullEnd {
		wire := CheckPullEnd{Ref: ref, SHA: sha}
		wire.Repo.ID, wire.Repo.URL, wire.Repo.Name = repo.ID, v.RepoURL(repo), repo.Name
		return wire
	}
	return CheckPull{v.pullURL(p), p.ID, p.Issue.Number, end(p.HeadRepo, p.HeadRef, p.HeadSHA), end(p.Issue.Repo, p.BaseRef, p.BaseSHA)}
}

// CheckRun renders a run.
func (v View) CheckRun(run *forge.CheckRun) CheckRun {
	suite := run.Suite
	self, app := v.RepoURL(suite.Repo)+"/check-runs/"+itoa(run.ID), v.App(suite.App)
	wire := CheckRun{
		ID: run.ID, Name: run.Name, NodeID: run.NodeID, HeadSHA: suite.SHA, ExternalID: run.ExternalID,
		URL: self, HTMLURL: v.RepoPage(suite.Repo) + "/runs/" + itoa(run.ID), DetailsURL: cmp.Or(run.DetailsURL, app.ExternalURL),
		Status: run.Status, Conclusion: plainjson.OrNull(run.Conclusion), StartedAt: Time(run.StartedAt), CompletedAt: Time(run.CompletedAt),
		Output: CheckOutput{plainjson.OrNull(run.Title), plainjson.OrNull(run.Summary), plainjson.OrNull(run.Text), len(run.Annotations), self + "/annotations"},
		App:    app, PullRequests: lists.Map(suite.Pulls(), v.checkPull),
	}
	wire.CheckSuite.ID = suite.ID
	return wire
}

// CheckSuite is a check suite.
type CheckSuite struct {
	ID                int64       `json:"id"`
	NodeID            string      `json:"node_id"`
	HeadBranch        *string     `json:"head_branch"`
	HeadSHA           string      `json:"head_sha"`
	Status            string      `json:"status"`
	Conclusion        *string     `json:"conclusion"`
	URL               string      `json:"url"`
	Before            string      `json:"before"`
	After             string      `json:"after"`
	PullRequests      []CheckPull `json:"pull_requests"`
	App               *App        `json:"app"`
	CreatedAt         Time        `json:"created_at"`
	UpdatedAt         Time        `json:"updated_at"`
	Rerequestable     bool        `json:"rerequestable"`
	RunsRerequestable bool        `json:"runs_rerequestable"`
	LatestRunsCount   int         `json:"latest_check_runs_count"`
	CheckRunsURL      string      `json:"check_runs_url"`
	HeadCommit        HeadCommit  `json:"head_commit"`
	Repository        *Repo       `json:"repository,omitempty"`
}

// HeadCommit is a commit, as a suite shows it.
type HeadCommit struct {
	ID        string `json:"id"`
	TreeID    string `json:"tree_id"`
	Message   string `json:"message"`
	Timestamp Time   `json:"timestamp"`
	Author    Person `json:"author"`
	Committer Person `json:"committer"`
}

// Person is a commit's author or committer, without the date.
type Person struct {
	Name  string `json:"name"`
	Email string `json:"email"`
}

// CheckSuite renders a suite.
func (v View) CheckSuite(suite *forge.CheckSuite) CheckSuite {
	self, commit := v.RepoURL(suite.Repo)+"/check-suites/"+itoa(suite.ID), suite.Repo.CommitAt(suite.SHA)
	status, conclusion := suite.Outcome()
	return CheckSuite{
		ID: suite.ID, NodeID: suite.NodeID, HeadBranch: plainjson.OrNull(suite.Branch), HeadSHA: suite.SHA, Status: status, Conclusion: plainjson.OrNull(conclusion),
		URL: self, Before: cmp.Or(suite.Before, gitstore.ZeroID), After: suite.SHA, PullRequests: lists.Map(suite.Pulls(), v.checkPull),
		App: v.App(suite.App), CreatedAt: Time(suite.CreatedAt), UpdatedAt: Time(suite.UpdatedAt), Rerequestable: true, RunsRerequestable: true,
		LatestRunsCount: len(suite.LatestRuns()), CheckRunsURL: self + "/check-runs", Repository: v.Repo(suite.Repo),
		HeadCommit: HeadCommit{
			commit.ID, commit.Tree, strings.TrimRight(commit.Message, "\n"), Time(commit.Committer.When),
			Person{commit.Author.Name, commit.Author.Email}, Person{commit.Committer.Name, commit.Committer.Email},
		},
	}
}
