package apitest

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestIssueLifecycle(t *testing.T) {
	r := shop{}.start(t)
	r.alice.post("/milestones", `{"title":"v1"}`).is(201)
	r.alice.post("/issues", `{"title":" "}`).is(422, "errors.0.code", "missing_field")
	r.alice.post("/issues", `{"title":%q}`, strings.Repeat("x", 257)).is(422, "errors.0.field", "title")
	r.alice.post("/issues", `{"title":"x","body":%q}`, strings.Repeat("x", 65537)).is(422, "errors.0.field", "body")
	r.alice.post("/issues", `{"title":"x","assignees":["dave"],"labels":["never"]}`).is(422, "errors.0.field", "assignees", "errors.0.value", "dave")
	r.alice.post("/issues", `{"title":"x","milestone":"v1"}`).is(422, "errors.0.field", "milestone")
	r.alice.get("/labels").is(200, "#", 0)

	const full = `{"title":"Crash","body":"See #1","labels":["bug",{"name":"p1"}],"assignees":["bob"],"milestone":1}`
	r.alice.post("/issues", full).is(201, "number", 2, "labels.#.name", `["bug","p1"]`, "assignee.login", "bob", "milestone.open_issues", 1, "author_association", "MEMBER")
	r.dave.post("/issues", full).is(201, "labels", "[]", "assignees", "[]", "milestone", "null", "author_association", "NONE")
	r.dave.patch("/issues/2", `{"state":"closed"}`).is(403)
	r.dave.patch("/issues/3", `{"state":"closed","state_reason":"not_planned"}`).is(200, "state_reason", "not_planned", "closed_by.login", "dave")
	r.Do("clock", "advance", "1h")
	r.bob.patch("/issues/2", `{"title":"Hang","body":null,"milestone":null,"labels":["BUG"]}`).is(200, "body", "null", "milestone", "null", "labels.#.name", `["bug"]`)
	r.bob.get("/issues/1").is(200, "pull_request.url", api+"/repos/acme/shop/pulls/1", "draft", false)

	since := r.bob.get("/issues/2").at("updated_at")
	for query, want := range map[string]string{
		"": "[2,1]", "state=all&direction=asc": "[1,2,3]", "state=closed": "[3]", "labels=Bug": "[2]", "labels=bug,p1": "[]",
		"assignee=none": "[1]", "assignee=bob": "[2]", "creator=bob": "[1]", "milestone=*": "[]", "since=" + since: "[2]", "state=all&sort=updated": "[2,3,1]",
	} {
		r.alice.get("/issues?"+query).is(200, "#.number", want)
	}
	r.bob.get(api+"/issues").is(200, "#.number", "[2]", "0.repository.name", "shop")
	r.bob.get(api+"/user/issues?filter=created").is(200, "#.number", "[1]")

	events := r.alice.get("/issues/2/events").is(200,
		"#.event", `["labeled","labeled","assigned","milestoned","renamed","unlabeled","demilestoned"]`, "4.rename.from", "Crash", "5.label.name", "p1")
	r.alice.get(events.at("2.url")).is(200, "assignee.login", "bob", "issue.number", 2)
	r.alice.get("/issues/events").is(200, "0.event", "demilestoned")
	r.alice.post("/issues/1/comments", `{"body":"Hello"}`).is(201)
	r.alice.post("/pulls/1/reviews", `{"event":"APPROVE"}`).is(200)
	r.alice.get("/issues/1/timeline").is(200, "#.event", `["committed","cross-referenced","cross-referenced","commented","reviewed"]`, "1.source.issue.number", 2, "4.state", "approved")
	r.alice.get("/issues/3/timeline").is(200, "0.state_reason", "not_planned")

	r.alice.patch(api+"/repos/acme/shop", `{"has_issues":false}`).is(200)
	r.alice.post("/issues", `{"title":"x"}`).is(410)
	r.alice.get("/issues/2").is(410)
	r.alice.post("/issues/1/comments", `{"body":"A pull request still takes comments"}`).is(201)
}

func TestIssueComments(t *testing.T) {
	r := shop{}.start(t)
	tooLong := r.alice.post("/issues/1/comments", `{"body":%q}`, strings.Repeat("x", 65537)).is(422, "message", "Validation Failed")
	assert.JSONEq(t, `{"resource":"IssueComment","code":"unprocessable","field":"data","message":"Body is too long (maximum is 65536 characters)"}`, tooLong.at("errors.0"))
	r.alice.post("/issues/1/comments", `{"body":"\n"}`).is(422)
	r.alice.post("/issues/2/comments", `{"body":"x"}`).is(404)
	first := r.alice.post("/issues/1/comments", `{"body":%q}`, strings.Repeat("é", 65536)).is(201)
	assert.Equal(t, first.at("url"), first.header.Get("Location"))
	second := r.dave.post("/issues/1/comments", `{"body":"Mine"}`).is(201).at("url")

	r.dave.patch(first.at("url"), `{"body":"Taken"}`).is(404)
	r.alice.get("/pulls/comments/" + first.at("id")).is(404)
	r.Do("clock", "advance", "1m")
	edited := r.bob.patch(first.at("url"), `{"body":"Edited"}`).is(200).at("updated_at")
	r.bob.get(first.at("url")).is(200, "body", "Edited", "user.login", "alice")
	r.bob.get("/issues/1/comments?since="+edited).is(200, "#.body", `["Edited"]`)
	r.bob.get("/issues/comments?sort=created&direction=desc").is(200, "#.body", `["Mine","Edited"]`)
	r.bob.get("/issues/1/comments?sort=created&direction=desc").is(200, "#.body", `["Edited","Mine"]`)
	r.dave.delete(second).is(204)
	r.dave.delete(second).is(404)

	r.alice.do(http.MethodPut, "/issues/1/lock", `{"lock_reason":"rude"}`).is(422)
	r.alice.do(http.MethodPut, "/issues/1/lock", `{"lock_reason":"too heated"}`).is(204)
	r.dave.post("/issues/1/comments", `{"body":"x"}`).is(403, "message", "Unable to create comment because issue is locked.")
	r.bob.post("/issues/1/comments", `{"body":"x"}`).is(201)
	r.alice.get("/issues/1/events").is(200, "0.lock_reason", "too heated")
	r.alice.delete("/issues/1/lock").is(204)
	r.dave.post("/issues/1/comments", `{"body":"x"}`).is(201)
}

func TestLabels(t *testing.T) {
	r := shop{}.start(t)
	r.alice.post("/labels", `{"name":"bug","color":"#ff0000"}`).is(422, "errors.0.field", "color")
	r.alice.post("/labels", `{"name":"bug","description":%q}`, strings.Repeat("x", 101)).is(422, "errors.0.field", "description")
	r.alice.post("/labels", `{"name":"kind/bug","color":"ff0000"}`).is(201)
	r.alice.post("/labels", `{"name":"KIND/bug"}`).is(422, "errors.0.code", "already_exists")
	r.dave.post("/issues/1/labels", `["x"]`).is(403)
	r.alice.post("/issues/1/labels", `[%q]`, strings.Repeat("x", 51)).is(422)
	r.alice.post("/issues/1/labels", `{"labels":[]}`).is(422)

	r.alice.post("/issues/1/labels", `["kind/bug","needs review"]`).is(200, "#.color", `["ff0000","ededed"]`)
	r.alice.post("/issues/1/labels", `{"labels":[{"name":"Kind/Bug"},"a"]}`).is(200, "#", 3)
	r.alice.patch("/labels/needs%20review", `{"new_name":"ready"}`).is(200)
	r.alice.get("/labels/kind%2Fbug").is(200, "name", "kind/bug")
	r.alice.delete("/issues/1/labels/kind/bug").is(200, "#.name", `["ready","a"]`)
	r.alice.delete("/issues/1/labels/kind/bug").is(404, "message", "Label does not exist")
	r.alice.delete("/labels/a").is(204)
	r.alice.get("/issues/1/labels").is(200, "#.name", `["ready"]`)
	r.alice.do(http.MethodPut, "/issues/1/labels", `{"labels":["z"]}`).is(200, "#.name", `["z"]`)
	r.alice.do(http.MethodPut, "/issues/1/labels", `[]`).is(200, "#", 0)
	r.alice.delete("/issues/1/labels").is(204)
	r.alice.get("/labels").is(200, "#.name", `["kind/bug","ready","z"]`)
}

func TestAssigneesAndMilestones(t *testing.T) {
	r := shop{}.start(t)
	r.alice.get("/assignees").is(200, "#.login", `["alice","bob","carol"]`)
	r.alice.get("/assignees/bob").is(204)
	r.alice.get("/assignees/dave").is(404)
	r.alice.post("/issues/1/assignees", `{"assignees":["carol","dave","ghost"]}`).is(201, "assignees.#.login", `["carol"]`)
	r.dave.post("/issues/1/assignees", `{"assignees":["bob"]}`).is(201, "assignees.#", 1)
	r.dave.post("/issues/1/comments", `{"body":"May I?"}`).is(201)
	r.alice.get("/issues/1/assignees/dave").is(204)
	r.alice.do(http.MethodDelete, "/issues/1/assignees", `{"assignees":["carol"]}`).is(200, "assignees", "[]")

	r.alice.post("/milestones", `{"title":"v1","due_on":"2030-01-01"}`).is(422)
	r.alice.post("/milestones", `{"title":"v1","due_on":"2030-01-01T08:00:00Z"}`).is(201, "number", 1)
	r.alice.post("/milestones", `{"title":"v1"}`).is(422, "errors.0.code", "already_exists")
	r.alice.patch("/issues/1", `{"milestone":1,"labels":["x"],"state":"closed"}`).is(200)
	r.alice.get("/milestones/1").is(200, "closed_issues", 1, "due_on", "2030-01-01T08:00:00Z")
	r.alice.get("/milestones/1/labels").is(200, "#.name", `["x"]`)
	r.alice.patch("/milestones/1", `{"state":"closed"}`).is(200, "state", "closed")
	r.alice.get("/milestones").is(200, "#", 0)
	r.alice.get("/milestones?state=all").is(200, "#", 1)
	r.alice.delete("/milestones/1").is(204)
	r.alice.get("/issues/1").is(200, "milestone", "null")
}

func TestReactions(t *testing.T) {
	r := shop{}.start(t)
	onLine := r.bob.post("/pulls/1/comments", `{"body":"x","commit_id":%q,"path":"a.txt","line":25}`, r.head("fix")).is(201).at("url")
	for _, target := range []string{"/issues/1", r.bob.post("/issues/1/comments", `{"body":"x"}`).at("url"), onLine} {
		r.bob.post(target+"/reactions", `{"content":"thumbsup"}`).is(422)
		id := r.bob.post(target+"/reactions", `{"content":"eyes"}`).is(201).at("id")
		r.bob.post(target+"/reactions", `{"content":"eyes"}`).is(200, "id", id)
		r.carol.post(target+"/reactions", `{"content":"+1"}`).is(201)
		r.bob.get(target+"/reactions?content=%2B1").is(200, "#.user.login", `["carol"]`)
		r.carol.delete(target + "/reactions/" + id).is(403)
		r.bob.delete(target + "/reactions/" + id).is(204)
		r.bob.get(target).is(200, "reactions.total_count", 1, "reactions.eyes", 0)
	}
}

func TestSearch(t *testing.T) {
	r := start(t, `-- world.yaml --
users: [alice, bob, dave]
orgs: {acme: [alice, bob]}
apps: {helper: {}}
repos:
  acme/shop:
    branches: {main: {}, fix: {from: main, dir: fix}}
    issues:
      - {title: 'fix(cart): crash on pay', body: '<!-- report:42 -->', labels: [bug, good first issue], author: 'helper[bot]'}
      - {title: Slow cart, state: closed, assignees: [bob], comments: [{author: dave, body: 'It crashes too, @alice'}]}
    pulls: [{title: Faster, head: fix, author: bob, draft: true, reviewers: [alice]}]
  acme/secret:
    private: true
    issues: [{title: Hidden crash, number: 9}]
-- fix/a --
`)
	search := func(c client, query string) reply { return c.get(api + "/search/issues?q=" + url.QueryEscape(query)) }
	for query, want := range map[string]string{
		"crash": "[9,1]", "crash repo:acme/shop repo:acme/secret": "[9,1]", "cart in:title is:open": "[1]", "crashes in:body": "[]", "fix(cart)": "[1]",
		`"report:42" in:body author:app/helper`: "[1]", `label:"good first issue",none`: "[1]", "org:acme -label:bug type:issue sort:created-asc": "[2,9]",
		"is:pr draft:true review-requested:@me base:main": "[3]", "( assignee:bob OR author:bob ) repo:acme/shop": "[3,2]",
		"mentions:alice commenter:dave comments:>0 closed:>2020-01-01 reason:completed": "[2]", "created:<2020-01-01": "[]", "cart NOT slow no:assignee": "[1]",
	} {
		assert.Equal(t, want, search(r.alice, query).is(200).at("items.#.number"), query)
	}
	search(r.dave, "crash").is(200, "total_count", 1)
	for _, query := range []string{"repo:acme/secret", "author:nobody", "created:soon", strings.Repeat("word ", 70), "a OR b OR c OR d OR e OR f OR g"} {
		search(r.dave, query).is(422, "errors.0.field", "q")
	}
	search(r.dave, "").is(422, "errors.0", `{"resource":"Search","code":"missing","field":"q"}`)
	limited := r.bob.get(api+"/search/issues?q=a&per_page=100&page=11").is(422, "message", "Only the first 1000 search results are available")
	assert.Equal(t, "30", limited.header.Get("X-RateLimit-Limit"))
}
