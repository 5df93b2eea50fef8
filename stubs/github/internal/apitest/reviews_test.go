package apitest

import (
	"net/http"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
)

func (c client) review(event, body string) reply {
	return c.post("/pulls/1/reviews", `{"event":%q,"body":%q}`, event, body)
}

func TestVerdicts(t *testing.T) {
	r := shop{app: "contents: read, pull_requests: write"}.start(t)
	r.bob.review("APPROVE", "").is(422, "message", "Unprocessable Entity", "errors.0", "Review Can not approve your own pull request")
	r.bob.review("REQUEST_CHANGES", "No").is(422, "errors.0", "Review Can not request changes on your own pull request")
	r.bob.review("COMMENT", "Mine").is(200, "state", "COMMENTED")
	r.alice.review("COMMENT", " \n").is(422, "errors", `[""]`)
	r.alice.review("REQUEST_CHANGES", "").is(422, "errors.0", "Review You need to leave a comment indicating the requested changes.")
	r.alice.review("APPROVED", "").is(422)
	r.alice.post("/pulls/1/reviews", `{"event":"REQUEST_CHANGES","comments":[{"path":"a.txt","line":25,"body":"x"}]}`).is(200, "state", "CHANGES_REQUESTED")
	r.alice.review("APPROVE", "").is(200, "state", "APPROVED", "commit_id", r.head("fix"))

	app := r.app()
	r.push("bot", "b.txt", "b\n")
	app.post("/pulls", `{"title":"Bot's","head":"bot","base":"main"}`).is(201, "user.login", "helper[bot]")
	app.post("/pulls/2/reviews", `{"event":"APPROVE"}`).is(422, "errors.0", "Review Can not approve your own pull request")
}

func TestPendingReviews(t *testing.T) {
	r := shop{}.start(t)
	parent := r.carol.comment(`"path":"a.txt","line":22`).is(201).at("id")
	const pending = `{"comments":[{"path":"a.txt","line":25,"body":"Draft"}]}`
	path := "/pulls/1/reviews/" + r.alice.post("/pulls/1/reviews", pending).is(200, "state", "PENDING", "submitted_at", absent).at("id")
	r.alice.review("APPROVE", "").is(422, "errors.0", "User can only have one pending review per pull request")
	r.alice.post("/pulls/1/comments/"+parent+"/replies", `{"body":"x"}`).is(422, "errors",
		`[{"resource":"PullRequestReview","code":"custom","field":"user_id","message":"user_id can only have one pending review per pull request"}]`)
	r.alice.get("/pulls/1/reviews").is(200, "#", 2)
	r.bob.get("/pulls/1/reviews").is(200, "#", 1)
	r.bob.get(path).is(404)
	r.bob.get("/pulls/1/comments").is(200, "#", 1)

	r.alice.do(http.MethodDelete, path, "").is(200)
	r.alice.get(path).is(404)
	path = "/pulls/1/reviews/" + r.alice.post("/pulls/1/reviews", pending).is(200).at("id")
	r.alice.post(path+"/events", `{"event":"REQUEST_CHANGES","body":"Please"}`).is(200, "state", "CHANGES_REQUESTED", "body", "Please")
	r.bob.get("/pulls/1/comments").is(200, "#.body", `["Note","Draft"]`)
	r.alice.post(path+"/events", `{"event":"COMMENT"}`).is(422, "errors.0", "Could not comment pull request review.")
	r.alice.do(http.MethodDelete, path, "").is(422, "message", "Can not delete a non-pending pull request review")
	r.alice.do(http.MethodPut, path, `{"body":"Kindly"}`).is(200, "body", "Kindly")
}

func TestDismissal(t *testing.T) {
	r := shop{}.start(t)
	dismiss := func(c client, review reply) reply {
		return c.do(http.MethodPut, "/pulls/1/reviews/"+review.at("id")+"/dismissals", `{"message":"Stale"}`)
	}
	dismiss(r.alice, r.carol.review("COMMENT", "Hm")).is(422, "errors.0", "Can not dismiss a commented pull request review")
	approval := r.carol.review("APPROVE", "")
	dismiss(r.dave, approval).is(404)
	dismiss(r.alice, approval).is(200, "state", "DISMISSED")
	dismiss(r.alice, approval).is(422)
}

func TestRequestedReviewers(t *testing.T) {
	r := shop{}.start(t)
	const path = "/pulls/1/requested_reviewers"
	r.bob.post(path, `{"reviewers":["alice","bob"]}`).is(422, "message", "Review cannot be requested from pull request author.")
	for _, body := range []string{`{"reviewers":["dave"]}`, `{"reviewers":["nobody"]}`, `{"team_reviewers":["core"]}`} {
		assert.Contains(t, r.bob.post(path, "%s", body).is(422).at("message"), "Reviews may only be requested from collaborators.")
	}
	r.bob.get(path).is(200, "users.#", 0)
	r.bob.post(path, `{"reviewers":["alice","Carol"]}`).is(201, "requested_reviewers.#.login", `["alice","carol"]`)
	r.alice.review("COMMENT", "Seen").is(200)
	r.bob.get(path).is(200, "users.#.login", `["carol"]`)
	r.bob.post(path+"/rerequest", `{"reviewers":["alice"]}`).is(201)
	r.bob.do(http.MethodDelete, path, `{"reviewers":["carol"]}`).is(200, "requested_reviewers.#.login", `["alice"]`)
}

func TestConcurrentWritersLoseNothing(t *testing.T) {
	r := shop{}.start(t)
	head := r.head("fix")
	var clients sync.WaitGroup
	for i := range 64 {
		clients.Go(func() {
			assert.Equal(t, 201, r.alice.post("/pulls/1/comments", `{"body":"%d","commit_id":%q,"path":"a.txt","line":25}`, i, head).status)
			assert.Equal(t, 201, r.bob.do(http.MethodPut, "/contents/many/"+string(rune('一'+i)), `{"message":"Add","content":"eA=="}`).status)
			assert.Equal(t, 200, r.carol.get("/pulls/1").status)
		})
	}
	clients.Wait()
	ids := map[string]bool{}
	for _, id := range parse(r.alice.get("/pulls/1/comments?per_page=100").at("#.id")) {
		ids[id.Raw] = true
	}
	assert.Len(t, ids, 64)
	r.alice.get("/contents/many").is(200, "#", 64)
}
