package apitest

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestStatuses(t *testing.T) {
	r := shop{}.start(t)
	path := "/statuses/" + r.head("fix")
	r.alice.get("/commits/fix/status").is(200, "state", "pending", "total_count", 0)
	r.dave.post(path, `{"state":"success"}`).is(404)
	r.alice.post("/statuses/"+strings.Repeat("a", 40), `{"state":"success"}`).is(422, "message", "No commit found for SHA: "+strings.Repeat("a", 40))
	r.alice.post(path, `{"state":"success","description":%q}`, strings.Repeat("x", 141)).is(422, "errors", "Validation failed: Description is too long (maximum is 140 characters)")
	r.alice.post(path, `{"state":"success","target_url":"ci/7"}`).is(422)
	r.alice.post(path, `{"state":"passed"}`).is(422)

	r.alice.post(path, `{"state":"success"}`).is(201, "context", "default")
	r.alice.post(path, `{"state":"error","context":"CI"}`).is(201)
	r.alice.get("/commits/fix/status").is(200, "state", "failure")
	r.alice.post(path, `{"state":"success","context":"ci","description":null}`).is(201)
	r.alice.get("/commits/fix/status").is(200, "state", "success", "total_count", 2)
	r.alice.get("/commits/fix/statuses").is(200, "#.context", `["ci","CI","default"]`)
	r.alice.get(path).is(200, "#", 3)
	r.alice.get("/commits/nothing/status").is(404)
}

func TestCheckRunRefusals(t *testing.T) {
	r := shop{app: "checks: write"}.start(t)
	app, sha := r.app(), r.head("fix")
	create := func(fields string, args ...any) reply {
		return app.post("/check-runs", `{"name":"lint","head_sha":"`+sha+`",`+fields+`}`, args...)
	}
	const summary, annotated = `"output":{"title":"t","summary":%q}`, `"output":{"title":"t","summary":"s","annotations":[%s]}`
	r.alice.post("/check-runs", `{"name":"lint","head_sha":%q}`, sha).is(403, "message", "You must authenticate via a GitHub App.")
	app.post("/check-runs", `{"name":"lint","head_sha":"fix"}`).is(422)
	create(summary, strings.Repeat("x", 65536)).is(422, "message", "Invalid request.\n\nOnly 65535 characters are allowed; 65536 were supplied.")
	assert.JSONEq(t, `{"resource":"CheckRun","code":"custom","field":"summary","message":"summary exceeds a maximum bytesize of 65535"}`,
		create(summary, strings.Repeat("✅", 30000)).is(422, "message", "Validation Failed").at("errors.0"))
	create(`"status":"completed"`).is(422, "message", "Invalid request.\n\n\"conclusion\" wasn't supplied.")
	create(`"completed_at":"2030-01-01T00:00:00Z"`).is(422)
	create(`"conclusion":"stale"`).is(422)
	create(`"output":{"summary":"s"}`).is(422, "message", "Invalid request.\n\n\"title\" wasn't supplied.")
	const note = `{"path":"a.txt","annotation_level":"warning","message":"m","start_line":2,`
	create(annotated, strings.Repeat(note+`"end_line":2},`, 50)+note+`"end_line":2}`).is(422, "message", "Invalid request.\n\nNo more than 50 items are allowed; 51 were supplied.")
	for _, rest := range []string{`"end_line":1}`, `"end_line":3,"start_column":1,"end_column":2}`, `"end_line":2,"start_column":4,"end_column":3}`} {
		create(annotated, note+rest).is(422, "errors.0.field", "annotations")
	}
	app.get("/commits/fix/check-runs").is(200, "total_count", 0)
	create(`"conclusion":"neutral",`+summary, strings.Repeat("x", 65535)).is(201, "status", "completed")
}

func TestCheckRunsAndSuites(t *testing.T) {
	r := shop{app: "checks: write", main: "protection: {checks: [lint], enforce_admins: true}"}.start(t)
	app, sha := r.app(), r.push("fix", "more.txt", "more\n")
	suite := app.get("/commits/fix/check-suites").is(200, "total_count", 1, "check_suites.0.status", "queued", "check_suites.0.head_branch", "fix").at("check_suites.0.url")
	app.post("/check-suites", `{"head_sha":%q}`, sha).is(200, "url", suite)
	app.post("/check-suites", `{"head_sha":%q}`, r.head("main")).is(201)

	run := app.post("/check-runs", `{"name":"lint","head_sha":%q,"status":"in_progress"}`, sha).is(201, "pull_requests.0.number", 1, "conclusion", "null").at("url")
	app.post(run+"/rerequest", "").is(422)
	for range 2 {
		app.patch(run, `{"output":{"title":"t","summary":"","annotations":[{"path":"a.txt","start_line":1,"end_line":1,"annotation_level":"notice","message":"m"}]}}`).is(200)
	}
	app.patch(run, `{"status":"completed"}`).is(422)
	app.patch(run, `{"conclusion":"failure","output":{"title":"t","summary":"s"}}`).is(200, "status", "completed", "output.annotations_count", 2)
	r.alice.get(run+"/annotations").is(200, "#", 2, "0.start_column", "null")
	r.alice.get(suite).is(200, "status", "completed", "conclusion", "failure")
	r.settled(1).is(200, "mergeable_state", "blocked")
	r.alice.do(http.MethodPut, "/pulls/1/merge", "").is(405)

	app.post(run+"/rerequest", "").is(201)
	r.alice.get(suite).is(200, "status", "queued", "conclusion", "null")
	r.alice.get(run).is(200, "conclusion", "failure")
	app.post(suite+"/rerequest", "").is(201)
	app.post("/check-runs", `{"name":"lint","head_sha":%q,"conclusion":"success"}`, sha).is(201)
	r.alice.get("/commits/fix/check-runs").is(200, "check_runs.#.conclusion", `["success"]`)
	r.alice.get(suite+"/check-runs?filter=all").is(200, "total_count", 2)
	r.alice.get("/commits/fix/status").is(200, "state", "pending")
	r.alice.do(http.MethodPut, "/pulls/1/merge", "").is(200)
}
