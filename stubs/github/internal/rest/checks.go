package rest

import (
	"cmp"
	"slices"

	"github.com/forgerig/forgerig/stubs/github/internal/forge"
	"github.com/forgerig/forgerig/stubs/github/internal/gitstore"
	"github.com/forgerig/forgerig/stubs/internal/lists"
)

func checkOperations(t table) {
	read, write := forge.NeedChecksRead, forge.NeedChecksWrite
	t.add("checks/create", write, createRun)
	t.add("checks/get", read, on(runInPath, getRun))
	t.add("checks/update", write, on(runInPath, updateRun))
	t.add("checks/list-annotations", read, on(runInPath, listAnnotations))
	t.add("checks/rerequest-run", write, on(runInPath, func(c *call, run *forge.CheckRun) error {
		return cmp.Or(c.Forge.RerequestRun(c.Caller, run), c.created(struct{}{}))
	}))
	t.add("checks/list-for-ref", read, on(commitAt("ref"), func(c *call, commit *gitstore.Commit) error { return c.listRuns(c.suitesOn(commit)...) }))
	t.add("checks/list-for-suite", read, on(suiteInPath, func(c *call, suite *forge.CheckSuite) error { return c.listRuns(suite) }))
	t.add("checks/create-suite", write, createSuite)
	t.add("checks/get-suite", read, on(suiteInPath, func(c *call, suite *forge.CheckSuite) error { return c.ok(c.CheckSuite(suite)) }))
	t.add("checks/list-suites-for-ref", read, on(commitAt("ref"), listSuites))
	t.add("checks/rerequest-suite", write, on(suiteInPath, func(c *call, suite *forge.CheckSuite) error {
		return cmp.Or(c.Forge.RerequestSuite(c.Caller, suite), c.created(struct{}{}))
	}))
}

func runInPath(c *call) (*forge.CheckRun, error) {
	return c.Forge.CheckRun(c.Caller, c.repo, c.id("check_run_id"))
}

func suiteInPath(c *call) (*forge.CheckSuite, error) {
	return c.Forge.CheckSuite(c.Caller, c.repo, c.id("check_suite_id"))
}

func createRun(c *call) error {
	var edit forge.CheckRunEdit
	if err := c.decode(&edit); err != nil {
		return err
	}
	run, err := c.Forge.CreateCheckRun(c.Caller, c.repo, edit)
	if err != nil {
		return err
	}
	wire := c.CheckRun(run)
	return c.createdAt(wire.URL, wire)
}

func getRun(c *call, run *forge.CheckRun) error { return c.ok(c.CheckRun(run)) }

func updateRun(c *call, run *forge.CheckRun) error {
	var edit forge.CheckRunEdit
	if err := c.decode(&edit); err != nil {
		return err
	}
	return cmp.Or(c.Forge.EditCheckRun(c.Caller, run, edit), getRun(c, run))
}

func listAnnotations(c *call, run *forge.CheckRun) error {
	type annotation struct {
		forge.Annotation
		BlobHref string `json:"blob_href"`
	}
	return list(c, run.Annotations, func(a forge.Annotation) annotation {
		return annotation{a, c.RepoPage(c.repo) + "/blob/" + run.Suite.SHA + "/" + escapePath(a.Path)}
	})
}

func (c *call) suitesOn(commit *gitstore.Commit) []*forge.CheckSuite {
	app := c.arg("app_id")
	return lists.Where(c.repo.CheckSuitesOn(commit.ID), func(suite *forge.CheckSuite) bool { return app == "" || app == itoa(suite.App.ID) })
}

func (c *call) hasCheckName(run *forge.CheckRun) bool {
	return cmp.Or(c.arg("check_name"), run.Name) == run.Name
}

func (c *call) listRuns(suites ...*forge.CheckSuite) error {
	var runs []*forge.CheckRun
	for _, suite := range suites {
		if c.arg("filter") == "all" {
			runs = append(runs, suite.Runs...)
		} else {
			runs = append(runs, suite.LatestRuns()...)
		}
	}
	runs = lists.Where(runs, func(run *forge.CheckRun) bool {
		return c.hasCheckName(run) && cmp.Or(c.arg("status"), run.Status) == run.Status
	})
	slices.SortFunc(runs, func(a, b *forge.CheckRun) int { return cmp.Compare(b.ID, a.ID) })
	return c.ok(struct {
		TotalCount int        `json:"total_count"`
		CheckRuns  []CheckRun `json:"check_runs"`
	}{len(runs), lists.Map(page(c, runs), c.CheckRun)})
}

func listSuites(c *call, commit *gitstore.Commit) error {
	suites := lists.Where(c.suitesOn(commit), func(suite *forge.CheckSuite) bool {
		return c.arg("check_name") == "" || slices.ContainsFunc(suite.Runs, c.hasCheckName)
	})
	return c.ok(struct {
		TotalCount  int          `json:"total_count"`
		CheckSuites []CheckSuite `json:"check_suites"`
	}{len(suites), lists.Map(page(c, suites), c.CheckSuite)})
}

func createSuite(c *call) error {
	var in struct {
		HeadSHA string `json:"head_sha"`
	}
	if err := c.decode(&in); err != nil {
		return err
	}
	suite, created, err := c.Forge.CreateCheckSuite(c.Caller, c.repo, in.HeadSHA)
	if err != nil {
		return err
	}
	if created {
		return c.created(c.CheckSuite(suite))
	}
	return c.ok(c.CheckSuite(suite))
}
