package apitest

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/forgerig/forgerig/harness"
)

// These are refusals that the description does not state, or words differently.
func TestReportedRefusals(t *testing.T) {
	r := shop{app: "contents: write, checks: write"}.start(t)
	base, app := r.head("main"), r.app()

	for _, event := range []string{"PENDING", "approve", "CHANGES_REQUESTED"} {
		r.alice.post("/pulls/1/reviews", `{"event":%q,"body":"x"}`, event).is(422, "errors.0", "Variable $event of type PullRequestReviewEvent was provided invalid value")
	}
	r.alice.get("/pulls/1/reviews").is(200, "#", 0)

	r.alice.post("/statuses/"+base, `{"state":"skipped"}`).is(422, "errors", "Validation failed: State is not included in the list")
	r.alice.post("/git/refs", `{"ref":"refs/heads/x","sha":"abc"}`).is(422, "message", "Invalid request.\n\nAt least 40 characters are required; only 3 were supplied.")
	app.post("/check-runs", `{"name":"x"}`).is(422, "documentation_url", "https://docs.github.com/rest/checks/runs#create-a-check-run")

	const tree = `{"base_tree":%q,"tree":[{"path":%q,"mode":%q,"type":"blob","content":"x"}]}`
	app.post("/git/trees", tree, base, "x", "644").is(422, "message", "Must supply a valid tree.mode")
	app.post("/git/trees", tree, base, ".github/workflows/ci.yml", "100644").is(403, "message", "Resource not accessible by integration")
	r.push("fix", ".github/workflows/ci.yml", "x")
	app.post("/git/trees", tree, base, ".github/workflows/ci.yml", "100644").is(201)

	for _, name := range []string{"🐛", "⚠️ 🐞", "👩‍💻"} {
		r.alice.post("/labels", `{"name":"%s"}`, name).is(422, "errors.0.message", "name must contain more than native emoji")
		r.alice.post("/issues/1/labels", `["%s"]`, name).is(422)
	}
	for _, name := range []string{"🐛 bug", "虫", "+", "→"} {
		r.alice.post("/labels", `{"name":"%s"}`, name).is(201)
	}

	r.alice.get("/issues?milestone=9").is(422, "errors.0.field", "milestone")
	r.alice.get("/issues?milestone=none").is(200, "#", 1)
}

func TestAssignees_OfAnEditIncludeThoseWhoTookPart(t *testing.T) {
	r := shop{}.start(t)
	const both = `{"assignees":["bob","dave"]}`
	r.alice.patch("/issues/1", both).is(422, "errors.0.message", "assignees dave cannot be assigned to this issue")
	r.dave.post("/issues/1/comments", `{"body":"Mine"}`).is(201)
	r.alice.patch("/issues/1", both).is(200, "assignees.#.login", `["bob","dave"]`)
}

func TestIfModifiedSince(t *testing.T) {
	r := shop{}.start(t)
	comment := r.bob.post("/issues/1/comments", `{"body":"Hi"}`).is(201).at("url")
	for _, path := range []string{api + "/repos/acme/shop", "/issues/1", "/pulls/1", comment} {
		since := r.alice.with("If-Modified-Since", r.alice.get(path).is(200).header.Get("Last-Modified"))
		since.get(path).is(http.StatusNotModified)
		since.with("If-None-Match", `"other"`).get(path).is(200)
		r.Do("clock", "advance", "1m")
		if path == comment {
			r.bob.patch(comment, `{"body":"Hello"}`).is(200)
			since.get(path).is(200)
		}
	}
}

func TestActions_OpenAndApproveOnlyIfTheRepositoryAllows(t *testing.T) {
	for setting, statuses := range map[string][2]int{"": {403, 422}, "actions_can_approve: true": {201, 200}} {
		r := shop{repo: setting}.start(t)
		r.push("next", "b.txt", "b\n")
		env, err := r.Event(harness.Job{Selector: harness.Selector{Event: "pull_request.opened"}, Permissions: map[string]string{"contents": "read", "pull-requests": "write"}})
		require.NoError(t, err)
		job := r.nobody
		for _, variable := range env {
			if token, ok := strings.CutPrefix(variable, "GITHUB_TOKEN="); ok {
				job.token = token
			}
		}
		job.post("/pulls", `{"title":"Next","head":"next","base":"main"}`).is(statuses[0])
		job.review("APPROVE", "").is(statuses[1])
		job.review("COMMENT", "Seen").is(200)
	}
}
