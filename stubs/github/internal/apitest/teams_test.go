package apitest

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
)

const teams = "\nteams: {acme/core: [alice, carol], acme/docs: []}"

func TestTeams(t *testing.T) {
	r := shop{app: "pull_requests: write", more: teams}.start(t)
	const core = api + "/orgs/acme/teams/core"
	r.bob.get(api+"/orgs/acme/teams").is(200, "#.slug", `["core","docs"]`)
	r.bob.get(core).is(200, "members_count", 2, "organization.login", "acme")
	r.bob.get(core+"/members?role=member").is(200, "#.login", `["carol"]`)
	r.bob.get(core+"/memberships/alice").is(200, "role", "maintainer", "state", "active")
	r.bob.get(core + "/memberships/bob").is(404)
	r.carol.get(api+"/user/teams").is(200, "#.slug", `["core"]`)
	r.dave.get(core).is(404)
	r.app().get(core + "/memberships/alice").is(404)
	r.app().get(api + "/orgs/acme/teams").is(403)
	r.alice.delete(api + "/orgs/acme/members/carol").is(204)
	r.bob.get(core + "/memberships/carol").is(404)
}

func TestTeams_AsReviewers(t *testing.T) {
	r := shop{app: "pull_requests: write", more: teams}.start(t)
	const path, both = "/pulls/1/requested_reviewers", `{"reviewers":["alice"],"team_reviewers":["core","docs"]}`
	assert.Contains(t, r.app().post(path, both).is(422, "message", "Validation Failed").at("errors.0"), "Could not resolve to a node with the global id of 'T_")
	r.bob.post(path, `{"reviewers":["alice"],"team_reviewers":["acme/core"]}`).is(422)
	r.bob.get(path).is(200, "users.#", 0, "teams.#", 0)

	r.bob.post(path, both).is(201, "requested_teams.#.slug", `["core","docs"]`)
	r.bob.get("/issues/1/events").is(200, "#.requested_team.slug", `["core","docs"]`)
	r.bob.get(api+"/search/issues?q=review-requested:carol").is(200, "total_count", 1)
	r.carol.review("APPROVE", "").is(200)
	r.bob.get(path).is(200, "teams.#.slug", `["docs"]`)
	r.bob.do(http.MethodDelete, path, `{"reviewers":[],"team_reviewers":["docs"]}`).is(200, "requested_teams.#", 0, "requested_reviewers.#", 1)
}
