package apitest

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

const shopAPI = api + "/repos/acme/shop"

func TestRepoLifecycle(t *testing.T) {
	r := shop{}.start(t)
	r.dave.post(api+"/orgs/acme/repos", `{"name":"x"}`).is(403)
	r.bob.post(api+"/orgs/acme/repos", `{"name":"SHOP"}`).is(422, "message", "Repository creation failed.", "errors.0.message", "name already exists on this account")
	r.bob.post(api+"/user/repos", `{"name":"x","description":"two\nlines"}`).is(422)
	made := r.bob.post(api+"/user/repos", `{"name":"my tool","auto_init":true,"private":true}`).is(201, "full_name", "bob/my-tool", "permissions.admin", true)
	self := made.at("url")
	r.bob.accepting("raw").get(self + "/readme").is(200)
	r.bob.get(self+"/labels").is(200, "#", 9, "0.default", true)
	r.alice.get(self).is(404)

	r.bob.patch(self, `{"default_branch":"trunk"}`).is(422, "errors.0.field", "default_branch")
	r.bob.patch(self, `{"allow_merge_commit":false,"allow_squash_merge":false,"allow_rebase_merge":false}`).is(422)
	r.bob.patch(self, `{"name":"tool","visibility":"public"}`).is(200, "private", false)
	byID := api + "/repositories/" + made.at("id")
	assert.Equal(t, byID+"/issues?state=all", r.alice.get(self+"/issues?state=all").is(301).header.Get("Location"))
	r.alice.post(self+"/issues", `{"title":"x"}`).is(307)
	self = r.alice.get(byID).is(200, "name", "tool", "permissions.push", false).at("url")

	r.bob.do(http.MethodPut, self+"/topics", `{"names":["two words"]}`).is(422)
	r.bob.do(http.MethodPut, self+"/topics", `{"names":["Go"]}`).is(200)
	r.alice.get(self+"/topics").is(200, "names", `["go"]`)
	r.bob.get(api+"/user/repos").is(200, "#.full_name", `["acme/shop","bob/tool"]`)
	r.bob.get(api + "/user/repos?type=owner&visibility=public").is(422)
	r.alice.get(api+"/users/bob/repos").is(200, "#.name", `["tool"]`)
	r.dave.get(api+"/orgs/acme/repos").is(200, "#.name", `["shop"]`)

	r.bob.patch(self, `{"archived":true}`).is(200)
	r.bob.post(self+"/issues", `{"title":"x"}`).is(403, "message", "Repository was archived so is read-only.")
	r.bob.delete(shopAPI).is(403, "message", "Must have admin rights to Repository.")
	r.bob.delete(self).is(204)
	r.bob.get(byID).is(404)
	r.bob.post(api+"/user/repos", `{"name":"tool"}`).is(201)
	r.alice.post(self+"/forks", "").is(403)
}

func TestForking(t *testing.T) {
	r := shop{}.start(t)
	fork := r.dave.post("/forks", `{"default_branch_only":true}`).is(202, "full_name", "dave/shop", "parent.full_name", "acme/shop", "has_issues", false)
	r.dave.post("/forks", `{"name":"again"}`).is(202, "id", fork.at("id"))
	r.dave.get(fork.at("url")+"/branches").is(200, "#.name", `["main"]`)
	r.bob.post(api+"/user/repos", `{"name":"shop"}`).is(201)
	r.bob.post("/forks", "").is(202, "name", "shop-1")
	r.bob.get("/forks").is(200, "#.full_name", `["bob/shop-1","dave/shop"]`)
	r.alice.delete(shopAPI).is(204)
	r.dave.get(fork.at("url")).is(200, "fork", false, "forks_count", 1)
}

func TestAccountsAndMembership(t *testing.T) {
	r := shop{app: "members: read"}.start(t)
	const org = api + "/orgs/acme"
	id := r.bob.get(api+"/user").is(200, "login", "bob").at("id")
	r.nobody.get(api+"/user/"+id).is(200, "login", "bob")
	r.nobody.get(api+"/users/helper%5Bbot%5D").is(200, "type", "Bot")
	r.bob.get(api+"/user/emails").is(200, "0.email", id+"+bob@users.noreply.github.com")
	r.nobody.get(org).is(200, "public_repos", 1)
	r.nobody.get(api + "/orgs/bob").is(404)

	r.bob.get(api+"/user/orgs").is(200, "#.login", `["acme"]`)
	r.bob.get(api+"/user/memberships/orgs").is(200, "#.role", `["member"]`)
	r.alice.get(api+"/user/memberships/orgs/acme").is(200, "role", "admin")
	for _, insider := range []client{r.bob, r.app()} {
		insider.get(org+"/members").is(200, "#", 3)
		insider.get(org + "/members/carol").is(204)
		insider.get(org + "/members/dave").is(404)
		insider.get(org+"/memberships/carol").is(200, "state", "active")
	}
	for _, outsider := range []client{r.dave, r.minted(`{"permissions":{"metadata":"read"}}`)} {
		outsider.get(org+"/members").is(200, "#", 0)
		outsider.get(org+"/public_members").is(200, "#", 0)
		outsider.get(api+"/users/carol/orgs").is(200, "#", 0)
		outsider.get(outsider.get(org + "/members/carol").is(302).header.Get("Location")).is(404)
		outsider.get(org + "/memberships/carol").is(403)
	}
	r.alice.do(http.MethodPut, org+"/public_members/carol", "").is(403)
	r.carol.do(http.MethodPut, org+"/public_members/carol", "").is(204)
	r.dave.get(org + "/public_members/carol").is(204)
	r.dave.get(org+"/members").is(200, "#.login", `["carol"]`)
	r.carol.delete(org + "/public_members/carol").is(204)
	r.dave.get(org + "/public_members/carol").is(404)

	r.bob.delete(org + "/members/carol").is(403)
	r.alice.delete(org + "/members/carol").is(204)
	r.alice.delete(org + "/memberships/bob").is(204)
	r.bob.post("/labels", `{"name":"x"}`).is(404)
}

func TestCollaborators(t *testing.T) {
	r := shop{repo: "private: true", app: "metadata: read"}.start(t)
	add := func(user, role string) reply {
		return r.alice.do(http.MethodPut, "/collaborators/"+user, `{"permission":%q}`, role)
	}
	level := func(user string) reply { return r.bob.get("/collaborators/" + user + "/permission") }
	level("dave").is(200, "permission", "none")
	level("helper%5Bbot%5D").is(200, "permission", "none")
	level("ghost").is(404, "message", "ghost is not a user")
	add("bob", "pull").is(422, "errors.0.message", "Cannot assign bob permission of read")
	add("bob", "maintain").is(204)
	level("bob").is(200, "permission", "write", "role_name", "maintain")

	r.dave.delete(add("dave", "push").is(201).at("url")).is(204)
	invitation := add("dave", "triage").is(201, "permissions", "triage").at("url")
	r.alice.get("/invitations").is(200, "#", 1)
	r.dave.get(api+"/user/repository_invitations").is(200, "0.url", invitation)
	r.dave.get(shopAPI).is(404)
	r.dave.patch(invitation, "").is(204)
	r.dave.post("/issues/1/labels", `["x"]`).is(200)
	r.dave.post("/issues/1/assignees", `{"assignees":["dave"]}`).is(201, "assignees.#", 1)
	r.dave.get("/collaborators").is(403)
	r.app().get("/collaborators?affiliation=outside").is(200, "#.role_name", `["triage"]`)
	r.bob.get("/collaborators/dave").is(204)
	r.dave.delete("/collaborators/dave").is(204)
	r.bob.get("/collaborators/dave").is(404)
	r.bob.get("/issues/1").is(200, "assignees", "[]")
}

func TestProtectionSettings(t *testing.T) {
	r := shop{}.start(t)
	const rules, checks, reviews = "/branches/main/protection", "/required_status_checks", "/required_pull_request_reviews"
	const body = `{"required_status_checks":{"strict":true,"checks":[{"context":"ci"}]},"enforce_admins":null,"required_pull_request_reviews":{},"restrictions":null}`
	r.alice.get(rules).is(404, "message", "Branch not protected")
	r.alice.get("/branches/none/protection").is(404, "message", "Branch not found")
	r.bob.do(http.MethodPut, rules, body).is(404, "message", "Not Found")
	r.alice.do(http.MethodPut, rules, `{"enforce_admins":true}`).is(422)
	r.alice.do(http.MethodPut, rules, body).is(200, "required_pull_request_reviews.required_approving_review_count", 1)
	r.settled(1).is(200, "mergeable_state", "blocked")

	r.alice.patch(rules+checks, `{"contexts":["a","b"]}`).is(200)
	r.alice.get(rules+checks).is(200, "strict", true)
	r.alice.get(rules+checks+"/contexts").is(200, "@this", `["a","b"]`)
	r.alice.patch(rules+reviews, `{"required_approving_review_count":7}`).is(422)
	r.alice.patch(rules+reviews, `{"dismiss_stale_reviews":true}`).is(200)
	r.alice.get(rules+reviews).is(200, "dismiss_stale_reviews", true, "required_approving_review_count", 1)
	r.alice.post(rules+"/enforce_admins", "").is(200)
	r.alice.get(rules+"/enforce_admins").is(200, "enabled", true)
	for _, part := range []string{checks, reviews, "/enforce_admins"} {
		r.alice.delete(rules + part).is(204)
	}
	r.alice.get(rules).is(200, "required_status_checks", absent, "enforce_admins.enabled", false)
	r.settled(1).is(200, "mergeable_state", "clean")
	r.alice.delete(rules).is(204)
	r.alice.get("/branches/main").is(200, "protected", false)
}

func TestReleases(t *testing.T) {
	r := shop{}.start(t)
	r.alice.post("/releases", `{"tag_name":"v 1"}`).is(422, "errors.0.field", "tag_name")
	r.alice.post("/releases", `{"tag_name":"v1","target_commitish":"none"}`).is(422, "errors.0.field", "target_commitish")
	r.alice.post("/releases", `{"tag_name":"v1","make_latest":true}`).is(422)
	r.alice.get("/releases/latest").is(404)
	first := r.alice.post("/releases", `{"tag_name":"v1"}`).is(201, "target_commitish", "main", "name", "null")
	r.alice.post("/releases", `{"tag_name":"v1"}`).is(422, "errors.0.code", "already_exists")
	assert.Equal(t, r.head("main"), r.head("v1"))

	r.alice.do(http.MethodPut, "/pulls/1/merge", "").is(200)
	const notes = "## What's Changed\n* Fix it by @bob in " + shopURL + "/pull/1\n\n\n**Full Changelog**: " + shopURL + "/compare/v1...v2"
	r.alice.post("/releases/generate-notes", `{"tag_name":"v2"}`).is(200, "body", notes)
	draft := r.alice.post("/releases", `{"tag_name":"v2","draft":true,"generate_release_notes":true}`).is(201, "body", notes, "published_at", "null").at("url")
	r.alice.get("/git/ref/tags/v2").is(404)
	r.alice.get("/releases/tags/v2").is(404)
	r.dave.get(draft).is(404)
	r.dave.get("/releases").is(200, "#.tag_name", `["v1"]`)
	r.bob.get("/releases").is(200, "#.tag_name", `["v2","v1"]`)
	r.bob.patch(draft, `{"draft":false,"make_latest":"false"}`).is(200)
	r.dave.get("/releases/latest").is(200, "tag_name", "v1")
	r.dave.get(draft).is(200)

	upload, uploader := strings.TrimSuffix(first.at("upload_url"), "{?name,label}"), r.bob.with("Content-Type", "text/plain")
	uploader.post(first.at("assets_url")+"?name=a", "x").is(404)
	uploader.post(upload+"?name=empty", "").is(422)
	asset := uploader.post(upload+"?name=my%20file.txt", "data").is(201, "name", "my.file.txt", "size", 4)
	uploader.post(upload+"?name=my.file.txt", "data").is(422, "errors.0.code", "already_exists")
	assert.Equal(t, "data", r.nobody.get(asset.at("browser_download_url")).is(200).body)
	assert.Equal(t, "data", r.dave.with("Accept", "application/octet-stream").get(asset.at("url")).is(200).body)
	r.bob.patch(asset.at("url"), `{"label":"Notes"}`).is(200)
	r.dave.get(asset.at("url")).is(200, "label", "Notes")
	r.dave.get(first.at("assets_url")).is(200, "#", 1)
	r.dave.get("/releases/tags/v1").is(200, "assets.#", 1)
	r.bob.delete(asset.at("url")).is(204)
	r.bob.delete(first.at("url")).is(204)
	r.dave.get("/releases/latest").is(200, "tag_name", "v2")
	r.dave.get("/git/ref/tags/v1").is(200)
}

func TestDispatches(t *testing.T) {
	r := shop{}.start(t)
	r.bob.post("/dispatches", `{"event_type":"deploy","client_payload":{"to":"prod"}}`).is(204)
	r.dave.post("/dispatches", `{"event_type":"deploy"}`).is(404)
	r.bob.post("/dispatches", `{"event_type":"deploy","client_payload":{"a":0,"b":0,"c":0,"d":0,"e":0,"f":0,"g":0,"h":0,"i":0,"j":0,"k":0}}`).
		is(422, "message", "Invalid request.\n\nNo more than 10 properties are allowed; 11 were supplied.")
	r.bob.post("/dispatches", `{"event_type":"deploy","client_payload":{"a":%q}}`, strings.Repeat("x", 1<<16)).is(422)

	r.push("main", ".github/workflows/ci.yml", "on: [push]\n",
		".github/workflows/go.yml", "on:\n  workflow_dispatch:\n    inputs:\n      to: {required: true, type: choice, options: [test, prod]}\n")
	run := func(file, body string) reply { return r.bob.post("/actions/workflows/"+file+"/dispatches", "%s", body) }
	run("none.yml", `{"ref":"main"}`).is(404)
	run("ci.yml", `{"ref":"main"}`).is(422, "message", "Workflow does not have 'workflow_dispatch' trigger")
	run("go.yml", `{"ref":"none"}`).is(422, "message", "No ref found for: none")
	run("go.yml", `{"ref":"main"}`).is(422, "message", "Required input 'to' not provided")
	run("go.yml", `{"ref":"main","inputs":{"to":"prod","x":"1"}}`).is(422, "message", `Unexpected inputs provided: ["x"]`)
	run("go.yml", `{"ref":"main","inputs":{"to":"moon"}}`).is(422)
	run("go.yml", `{"ref":"main","inputs":{"to":"prod"}}`).is(204)
}
