package apitest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-github/v62/github"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"github.com/yosida95/uritemplate/v3"

	"github.com/forgerig/forgerig/internal/contract"
	"github.com/forgerig/forgerig/internal/testenv"
)

// everyEvent makes each change that has an event, and returns what an App and a repository's hook got.
func everyEvent(t *testing.T) (*rig, []reply) {
	r := start(t, `-- world.yaml --
users: [alice, bob, carol, dave]
orgs: {acme: [alice, bob, carol]}
teams: {acme/core: [carol]}
apps:
  all:
    permissions: {checks: write, contents: read, issues: read, members: read, pull_requests: read, statuses: read}
    repos: [acme/*]
    webhook: {events: [`+strings.Join(contract.Subscribable(true), ", ")+`]}
repos:
  acme/shop:
    allow_auto_merge: true
    branches:
      main: {dir: main, protection: {checks: [ci]}}
      next: {from: main}
    webhooks: {plain: {events: ['*']}}
-- main/.github/workflows/go.yml --
on: workflow_dispatch
`)
	app, plain := r.inboxOf("ALL"), r.inboxOf("PLAIN")
	r.Do("webhook", "send", "ping")
	r.Do("webhook", "send", "installation.created")
	changeTracker(r)
	changePull(r)
	changeRepo(r)
	installation := api + "/app/installations/" + r.Getenv("GITHUB_APP_INSTALLATION_ID")
	r.jwt(nil).do(http.MethodPut, installation+"/suspended", "").is(204)
	r.jwt(nil).delete(installation + "/suspended").is(204)
	r.jwt(nil).delete(installation).is(204)
	return r, append(app.take(), plain.take()...)
}

func changeTracker(r *rig) {
	r.alice.post("/labels", `{"name":"bug"}`).is(201)
	r.alice.post("/milestones", `{"title":"One"}`).is(201)
	r.open("fix", "a.txt", "one\n")
	r.bob.post("/issues", `{"title":"Broken","body":"Badly"}`).is(201)
	for _, issue := range []string{"/issues/1", "/issues/2"} {
		r.alice.patch(issue, `{"title":"Renamed","labels":["bug"],"assignees":["bob"],"milestone":1}`).is(200)
		comment := r.bob.post(issue+"/comments", `{"body":"Hello"}`).is(201).at("url")
		r.bob.patch(comment, `{"body":"Goodbye"}`).is(200)
		r.bob.delete(comment).is(204)
		r.alice.do(http.MethodPut, issue+"/lock", `{"lock_reason":"spam"}`).is(204)
		r.alice.delete(issue + "/lock").is(204)
		r.alice.patch(issue, `{"labels":[],"assignees":[],"milestone":null,"state":"closed"}`).is(200)
		r.alice.patch(issue, `{"state":"open"}`).is(200)
	}
	r.alice.patch("/labels/bug", `{"color":"ff0000"}`).is(200)
	r.alice.delete("/labels/bug").is(204)
	for _, edit := range []string{`{"title":"Two"}`, `{"state":"closed"}`, `{"state":"open"}`} {
		r.alice.patch("/milestones/1", "%s", edit).is(200)
	}
	r.alice.delete("/milestones/1").is(204)
}

func changePull(r *rig) {
	mutate := func(name, key, id string) {
		r.alice.post(api+"/graphql", `{"query":%q}`, fmt.Sprintf(`mutation { %s(input: {%s: %q}) { clientMutationId } }`, name, key, id)).is(200, "errors", absent)
	}
	sha, pull := r.push("fix", "a.txt", "two\n"), r.bob.get("/pulls/1").at("node_id")
	for _, name := range []string{"convertPullRequestToDraft", "markPullRequestReadyForReview", "enablePullRequestAutoMerge", "disablePullRequestAutoMerge"} {
		mutate(name, "pullRequestId", pull)
	}
	r.bob.post("/pulls/1/requested_reviewers", `{"reviewers":["carol"],"team_reviewers":["core"]}`).is(201)
	r.bob.do(http.MethodDelete, "/pulls/1/requested_reviewers", `{"reviewers":["carol"],"team_reviewers":["core"]}`).is(200)
	review := "/pulls/1/reviews/" + r.alice.post("/pulls/1/reviews", `{"event":"APPROVE","body":"Good","comments":[{"path":"a.txt","line":1,"body":"Hm"}]}`).is(200).at("id")
	r.alice.do(http.MethodPut, review, `{"body":"Fine"}`).is(200)
	r.alice.do(http.MethodPut, review+"/dismissals", `{"message":"Stale"}`).is(200)
	thread := r.alice.post(api+"/graphql", `{"query":%q}`, `{ repository(owner: "acme", name: "shop") { pullRequest(number: 1) { reviewThreads(first: 1) { nodes { id } } } } }`).
		at("data.repository.pullRequest.reviewThreads.nodes.0.id")
	mutate("resolveReviewThread", "threadId", thread)
	mutate("unresolveReviewThread", "threadId", thread)
	comment := r.alice.get("/pulls/1/comments").at("0.url")
	r.alice.patch(comment, `{"body":"Ah"}`).is(200)
	r.alice.delete(comment).is(204)

	run := r.app().post("/check-runs", `{"name":"lint","head_sha":%q,"conclusion":"success"}`, sha).is(201)
	r.app().post(run.at("url")+"/rerequest", "").is(201)
	r.app().post("/check-suites/"+run.at("check_suite.id")+"/rerequest", "").is(201)
	r.alice.post("/statuses/"+sha, `{"state":"success","context":"ci"}`).is(201)
	r.alice.post("/commits/"+sha+"/comments", `{"body":"Nice"}`).is(201)
	r.bob.patch("/pulls/1", `{"base":"next"}`).is(200)
	r.settled(1)
	r.alice.merge("").is(200)
	r.alice.delete("/git/refs/heads/fix").is(204)
}

func changeRepo(r *rig) {
	r.alice.post("/releases", `{"tag_name":"v0","prerelease":true}`).is(201)
	release := r.alice.post("/releases", `{"tag_name":"v1","draft":true}`).is(201).at("url")
	r.alice.patch(release, `{"draft":false}`).is(200)
	r.alice.delete(release).is(204)
	r.alice.post("/dispatches", `{"event_type":"deploy","client_payload":{"to":"test"}}`).is(204)
	r.alice.post("/dispatches", `{"event_type":"deploy"}`).is(204)
	r.alice.post("/actions/workflows/go.yml/dispatches", `{"ref":"main"}`).is(204)
	r.dave.post("/forks", "").is(202)
	r.alice.do(http.MethodPut, "/collaborators/bob", `{"permission":"admin"}`).is(204)
	r.alice.do(http.MethodPut, "/collaborators/bob", `{"permission":"maintain"}`).is(204)
	r.alice.delete("/collaborators/bob").is(204)

	docs := r.alice.post(api+"/orgs/acme/repos", `{"name":"docs","auto_init":true}`).is(201).at("url")
	for _, edit := range []string{`"description":"Docs"`, `"private":true`, `"private":false`, `"archived":true`, `"archived":false`, `"name":"manual"`} {
		r.alice.patch(docs, "{%s}", edit).is(200)
	}
	r.alice.delete(api + "/repos/acme/manual").is(204)
}

func TestPayloads_CoverEveryEvent(t *testing.T) {
	r, deliveries := everyEvent(t)
	ops, keys := map[string]bool{}, map[string]bool{}
	for _, delivery := range deliveries {
		ops[strings.Replace(opOf(delivery), ".deploy", "."+contract.AnyAction, 1)] = true
		_, err := github.ParseWebHook(delivery.header.Get("X-GitHub-Event"), []byte(delivery.body))
		require.NoError(t, err, opOf(delivery))
		for key := range gjson.Parse(delivery.body).Map() {
			keys[key] = true
		}
	}
	assert.ElementsMatch(t, contract.EventOps(), slices.Collect(maps.Keys(ops)))
	for key := range keys {
		r.RequireCount(0, "webhook", "body."+key+"=never")
	}
}

// webhookJudge validates payloads against the published description.
type webhookJudge struct {
	t        *testing.T
	webhooks gjson.Result
	compiler *jsonschema.Compiler
}

func newWebhookJudge(t *testing.T) webhookJudge {
	data := testenv.Spec(t, "github-webhooks.openapi.json.gz")
	doc, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
	require.NoError(t, err)
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	// The library's own check refuses RFC 6570's {/name}.
	compiler.RegisterFormat(&jsonschema.Format{Name: "uri-template", Validate: func(value any) (err error) {
		if text, ok := value.(string); ok {
			_, err = uritemplate.New(text)
		}
		return err
	}})
	require.NoError(t, compiler.AddResource("webhooks.json", doc))
	return webhookJudge{t, gjson.GetBytes(data, "webhooks"), compiler}
}

func (j webhookJudge) validate(op, payload string) error {
	name := strings.NewReplacer("repository_dispatch.deploy", "repository-dispatch-sample\\.collected", "_", "-", ".", "-").Replace(op)
	ref := j.webhooks.Get(name + ".post.requestBody.content.application/json.schema.$ref").Str
	require.NotEmpty(j.t, ref, "the description has no %s", op)
	schema, err := j.compiler.Compile("webhooks.json" + ref)
	require.NoError(j.t, err)
	var value any
	require.NoError(j.t, json.Unmarshal([]byte(payload), &value))
	return schema.Validate(value)
}

func TestPayloads_FitTheDescription(t *testing.T) {
	judge := newWebhookJudge(t)
	_, deliveries := everyEvent(t)
	for _, delivery := range deliveries {
		if err := judge.validate(opOf(delivery), delivery.body); err != nil {
			t.Errorf("%s: %v", opOf(delivery), err)
		}
	}
	opened := deliveries[slices.IndexFunc(deliveries, func(d reply) bool { return opOf(d) == "issues.opened" })]
	assert.ErrorContains(t, judge.validate("issues.opened", strings.Replace(opened.body, `"number":2`, `"number":"2"`, 1)), "/issue/number")
}

func TestEvents_AreThoseOfTheDescription(t *testing.T) {
	ofRepos := map[string]bool{}
	for _, webhook := range newWebhookJudge(t).webhooks.Map() {
		about := webhook.Get("post.x-github")
		if strings.Contains(about.Get("supported-webhook-types").Raw, `"repository"`) {
			ofRepos[strings.ReplaceAll(about.Get("subcategory").Str, "-", "_")] = true
		}
	}
	assert.ElementsMatch(t, slices.Collect(maps.Keys(ofRepos)), slices.Concat(contract.Subscribable(false), strings.Fields(contract.UnsentEvents), []string{"ping"}))
}
