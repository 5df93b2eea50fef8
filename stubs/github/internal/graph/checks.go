package graph

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/vektah/gqlparser/v2/ast"

	"github.com/forgerig/forgerig/stubs/github/internal/forge"
	"github.com/forgerig/forgerig/stubs/internal/graphql"
	"github.com/forgerig/forgerig/stubs/internal/lists"
)

// rollup is the latest statuses and check runs of a commit.
type rollup struct {
	commit   *gitObject
	statuses []*forge.Status
	runs     []*forge.CheckRun
}

// rollupOf returns null if nothing has reported on the commit.
func rollupOf(commit *gitObject) *rollup {
	r := &rollup{commit: commit, statuses: commit.repo.LatestStatuses(commit.id)}
	for _, suite := range commit.repo.CheckSuitesOn(commit.id) {
		r.runs = append(r.runs, suite.LatestRuns()...)
	}
	if len(r.statuses)+len(r.runs) == 0 {
		return nil
	}
	return r
}

type stateCount struct {
	State string
	Count int
}

type contextsPage struct {
	*graphql.Connection
	CheckRunCount, StatusContextCount                 int
	CheckRunCountsByState, StatusContextCountsByState []stateCount
}

// countStates has a count, if only 0, for each value of an enum.
func countStates[T any](enum string, items []T, state func(T) string) []stateCount {
	return lists.Map(schema().Type(enum).EnumValues, func(value *ast.EnumValueDefinition) stateCount {
		return stateCount{value.Name, len(lists.Where(items, func(item T) bool { return enumOf(state(item)) == value.Name }))}
	})
}

func (s *session) contexts(r *rollup, page graphql.Page) (any, error) {
	all := append(lists.Map(r.runs, func(run *forge.CheckRun) any { return run }), lists.Map(r.statuses, func(st *forge.Status) any { return st })...)
	c, err := mappedPage(all, page, func(node any) any { return orError(node, s.read(home(node))) })
	return contextsPage{
		c, len(r.runs), len(r.statuses),
		countStates("CheckRunState", r.runs, func(run *forge.CheckRun) string { return cmp.Or(run.Conclusion, run.Status) }),
		countStates("StatusState", r.statuses, func(st *forge.Status) string { return st.State }),
	}, err
}

// combinedStatus knows nothing of check runs.
type combinedStatus struct {
	ID, State string
	Commit    *gitObject
	Contexts  []*forge.Status
}

func (s *session) status(commit *gitObject) (any, error) {
	repo, sha := commit.repo, commit.id
	if err := s.read(repo, forge.NeedStatusesRead); err != nil || len(repo.Statuses(sha)) == 0 {
		return nil, err
	}
	return combinedStatus{forge.NodeID("STA", repo.ID, sha), enumOf(repo.CombinedState(sha)), commit, repo.LatestStatuses(sha)}, nil
}

type requiredArgs struct {
	PullRequestID     string
	PullRequestNumber int
}

// isRequired reports whether the base of a pull request requires a status or check run, of an App or of nil.
func (s *session) isRequired(repo *forge.Repo, a requiredArgs, name string, app *forge.App) (any, error) {
	issue, err := repo.IssueNumbered(a.PullRequestNumber), error(nil)
	if a.PullRequestID != "" {
		issue, err = nodeAs[*forge.Issue](s, "PullRequest", a.PullRequestID)
	}
	if err != nil || issue == nil || issue.Pull == nil {
		return nil, cmp.Or[error](err, unprocessable("pull-missing", "A pull request ID or pull request number is required."))
	}
	rules := issue.Repo.Protections[issue.Pull.BaseRef]
	return rules != nil && rules.Checks != nil && slices.ContainsFunc(rules.Checks.Checks, func(c forge.RequiredCheck) bool { return c.IsMetBy(name, app) }), nil
}

func defineChecks(r *graphql.Resolvers) {
	graphql.Define[*session, *forge.Issue](r, "PullRequest").Get("statusCheckRollup", func(i *forge.Issue) any {
		return rollupOf(findObject(i.Repo, i.Pull.HeadSHA))
	})
	commit := graphql.Define[*session, *gitObject](r, "Commit")
	commit.Get("statusCheckRollup", func(o *gitObject) any { return rollupOf(o) })
	commit.Try("status", (*session).status)
	graphql.WithArgs(commit, "checkSuites", func(s *session, o *gitObject, a struct {
		graphql.Page
		FilterBy struct{ AppID int64 }
	}) (any, error) {
		if err := s.read(o.repo, forge.NeedChecksRead); err != nil {
			return nil, err
		}
		return graphql.Paginate(lists.Where(o.repo.CheckSuitesOn(o.id), func(suite *forge.CheckSuite) bool {
			return a.FilterBy.AppID == 0 || a.FilterBy.AppID == suite.App.ID
		}), a.Page)
	})

	o := graphql.Define[*session, *rollup](r, "StatusCheckRollup")
	o.Get("id", func(r *rollup) any { return forge.NodeID("SCR", r.commit.repo.ID, r.commit.id) })
	o.Try("commit", func(s *session, r *rollup) (any, error) { return s.object(r.commit.repo, r.commit.id) })
	o.Get("state", func(r *rollup) any { return enumOf(r.commit.repo.RollupState(r.commit.id)) })
	graphql.WithArgs(o, "contexts", (*session).contexts)

	defineStatusContext(graphql.Define[*session, *forge.Status](r, "StatusContext"))
	defineCheckRun(graphql.Define[*session, *forge.CheckRun](r, "CheckRun"))
	defineCheckSuite(graphql.Define[*session, *forge.CheckSuite](r, "CheckSuite"))
}

func defineStatusContext(o graphql.Object[*session, *forge.Status]) {
	o.Get("id", func(st *forge.Status) any { return st.NodeID })
	o.Get("context", func(st *forge.Status) any { return st.Context })
	o.Get("state", func(st *forge.Status) any { return enumOf(st.State) })
	o.Get("description", func(st *forge.Status) any { return graphql.OrNull(st.Description) })
	o.Get("targetUrl", func(st *forge.Status) any { return graphql.OrNull(st.TargetURL) })
	o.Get("creator", func(st *forge.Status) any { return st.Creator })
	o.Get("createdAt updatedAt", func(st *forge.Status) any { return st.CreatedAt })
	o.Try("commit", func(s *session, st *forge.Status) (any, error) { return s.object(st.Repo, st.SHA) })
	graphql.WithArgs(o, "isRequired", func(s *session, st *forge.Status, a requiredArgs) (any, error) {
		return s.isRequired(st.Repo, a, st.Context, st.Creator.App)
	})
}

func annotationOf(a forge.Annotation) any {
	type position struct {
		Line   int
		Column *int
	}
	type span struct{ Start, End position }
	return struct {
		Path, AnnotationLevel, Message string
		Title, RawDetails              *string
		Location                       span
	}{a.Path, enumOf(a.Level), a.Message, a.Title, a.RawDetails, span{position{a.StartLine, a.StartColumn}, position{a.EndLine, a.EndColumn}}}
}

func defineCheckRun(o graphql.Object[*session, *forge.CheckRun]) {
	identify(o, func(run *forge.CheckRun) forge.Node { return run.Node })
	path := func(run *forge.CheckRun) string {
		return repoPath(run.Suite.Repo) + "/runs/" + strconv.FormatInt(run.ID, 10)
	}
	locate(o, path)
	o.Ask("permalink", func(s *session, run *forge.CheckRun) any { return s.Site.Web + path(run) })
	graphql.WithArgs(o, "annotations", func(_ *session, run *forge.CheckRun, page graphql.Page) (any, error) {
		return mappedPage(run.Annotations, page, annotationOf)
	})
	o.Get("name", func(run *forge.CheckRun) any { return run.Name })
	o.Get("status", func(run *forge.CheckRun) any { return enumOf(run.Status) })
	o.Get("conclusion", func(run *forge.CheckRun) any { return graphql.OrNull(enumOf(run.Conclusion)) })
	o.Get("startedAt", func(run *forge.CheckRun) any { return run.StartedAt })
	o.Get("completedAt", func(run *forge.CheckRun) any { return run.CompletedAt })
	o.Get("detailsUrl", func(run *forge.CheckRun) any { return graphql.OrNull(run.DetailsURL) })
	o.Get("externalId", func(run *forge.CheckRun) any { return graphql.OrNull(run.ExternalID) })
	o.Get("title", func(run *forge.CheckRun) any { return graphql.OrNull(run.Title) })
	o.Get("summary", func(run *forge.CheckRun) any { return graphql.OrNull(run.Summary) })
	o.Get("text", func(run *forge.CheckRun) any { return graphql.OrNull(run.Text) })
	o.Get("checkSuite", func(run *forge.CheckRun) any { return run.Suite })
	o.Get("repository", func(run *forge.CheckRun) any { return run.Suite.Repo })
	graphql.WithArgs(o, "isRequired", func(s *session, run *forge.CheckRun, a requiredArgs) (any, error) {
		return s.isRequired(run.Suite.Repo, a, run.Name, run.Suite.App)
	})
}

func defineCheckSuite(o graphql.Object[*session, *forge.CheckSuite]) {
	identify(o, func(suite *forge.CheckSuite) forge.Node { return suite.Node })
	locate(o, func(suite *forge.CheckSuite) string {
		return repoPath(suite.Repo) + "/commit/" + suite.SHA + "/checks?check_suite_id=" + strconv.FormatInt(suite.ID, 10)
	})
	o.Get("app", func(suite *forge.CheckSuite) any { return suite.App })
	o.Get("repository", func(suite *forge.CheckSuite) any { return suite.Repo })
	o.Get("createdAt", func(suite *forge.CheckSuite) any { return suite.CreatedAt })
	o.Get("updatedAt", func(suite *forge.CheckSuite) any { return suite.UpdatedAt })
	o.Get("status", func(suite *forge.CheckSuite) any { status, _ := suite.Outcome(); return enumOf(status) })
	o.Get("conclusion", func(suite *forge.CheckSuite) any { _, end := suite.Outcome(); return graphql.OrNull(enumOf(end)) })
	o.Try("commit", func(s *session, suite *forge.CheckSuite) (any, error) { return s.object(suite.Repo, suite.SHA) })
	o.Always(nil, "workflowRun")
	graphql.WithArgs(o, "checkRuns", func(_ *session, suite *forge.CheckSuite, a struct {
		graphql.Page
		FilterBy struct{ CheckName, CheckType string }
	}) (any, error) {
		runs := suite.LatestRuns()
		if a.FilterBy.CheckType == "ALL" {
			runs = suite.Runs
		}
		return graphql.Paginate(lists.Where(runs, func(run *forge.CheckRun) bool { return a.FilterBy.CheckName == "" || a.FilterBy.CheckName == run.Name }), a.Page)
	})
}
