package apitest

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
)

func (c client) merge(body string) reply { return c.do(http.MethodPut, "/pulls/1/merge", "%s", body) }

func TestMergeRefusals(t *testing.T) {
	r := shop{}.start(t)
	r.alice.merge(`{"sha":"`+r.head("main")+`"}`).is(409, "message", "Head branch was modified. Review and try the merge again.")
	r.alice.merge(`{"merge_method":"SQUASH"}`).is(422)
	r.push("draft", "d", "d\n")
	r.bob.post("/pulls", `{"title":"T","head":"draft","base":"main","draft":true}`).is(201)
	r.alice.do(http.MethodPut, "/pulls/2/merge", "").is(405, "message", "Pull Request is still a draft")
	r.open("clash", "new.txt", "other\n")

	r.push("main", "README.md", "Moved\n")
	r.alice.merge("").is(405, "message", "Base branch was modified. Review and try the merge again.")
	r.alice.get("/pulls/1/merge").is(404)
	sha := r.alice.merge("").is(200, "merged", true).at("sha")
	r.alice.get("/pulls/1/merge").is(204)
	r.alice.merge("").is(200, "sha", sha)
	r.bob.do(http.MethodPatch, "/pulls/1", `{"state":"open"}`).is(422)

	r.alice.do(http.MethodPut, "/pulls/3/merge", "").is(405, "message", "Pull Request has merge conflicts")
	r.bob.do(http.MethodPatch, "/pulls/3", `{"state":"closed"}`).is(200)
	r.alice.do(http.MethodPut, "/pulls/3/merge", "").is(405, "message", "Pull Request is not mergeable")
}

func TestMergeMethods(t *testing.T) {
	for method, want := range map[string]struct{ log, message, author string }{
		"merge":  {"Merge pull request #1 from acme/fix\nUpdate main\nInitial commit\n", "Merge pull request #1 from acme/fix\n\nFix it", "carol"},
		"squash": {"Fix it (#1)\nUpdate main\nInitial commit\n", "Fix it (#1)\n\n* Update fix\n\n* Update fix", "bob"},
		"rebase": {"Update fix\nUpdate fix\nUpdate main\nInitial commit\n", "Update fix", "alice"},
	} {
		t.Run(method, func(t *testing.T) {
			r := shop{}.start(t)
			r.push("fix", "more.txt", "more\n")
			r.push("main", "a.txt", numbered(60, map[int]string{1: "top\n"}))
			r.settled(1).is(200, "rebaseable", true)
			sha := r.carol.merge(`{"merge_method":"` + method + `"}`).is(200).at("sha")
			r.bob.get("/commits/main").is(200, "sha", sha, "commit.message", want.message, "author.login", want.author)
			r.bob.get("/pulls/1").is(200, "merged", true, "state", "closed", "merge_commit_sha", sha, "merged_by.login", "carol", "mergeable", "null", "changed_files", 4)
			r.bob.get("/commits/"+sha+"/pulls").is(200, "#.number", "[1]")

			work := r.bob.clone()
			work.git("fsck", "--strict")
			assert.Equal(t, want.log, work.git("log", "--first-parent", "--format=%s"))
			assert.Equal(t, fixed(map[int]string{1: "top\n"}), work.git("show", "HEAD:a.txt"))
		})
	}
}

func TestMergeMethodMustBeAllowed(t *testing.T) {
	r := shop{main: "protection: {linear_history: true}"}.start(t)
	r.alice.do(http.MethodPatch, api+"/repos/acme/shop", `{"allow_squash_merge":false}`).is(200)
	r.bob.merge(`{"merge_method":"squash"}`).is(405, "message", "Squash merges are not allowed on this repository.")
	r.bob.merge("").is(405, "message", "This branch must not contain merge commits.")
	r.bob.merge(`{"merge_method":"rebase"}`).is(200)
}

func TestRequiredReviews(t *testing.T) {
	r := shop{main: "protection: {approvals: 1, dismiss_stale: true, enforce_admins: true}"}.start(t)
	const needsOne = "At least 1 approving review is required by reviewers with write access."
	r.dave.review("APPROVE", "").is(200)
	r.alice.merge("").is(405, "message", needsOne)
	r.settled(1).is(200, "mergeable", true, "mergeable_state", "blocked")

	r.carol.review("APPROVE", "").is(200)
	r.push("fix", "more", "x\n")
	r.alice.get("/pulls/1/reviews").is(200, "1.state", "DISMISSED")
	r.alice.merge("").is(405, "message", needsOne)

	r.carol.review("APPROVE", "").is(200)
	r.alice.review("REQUEST_CHANGES", "No").is(200)
	r.alice.review("COMMENT", "Still no").is(200)
	r.bob.merge("").is(405, "message", "1 review requesting changes by reviewers with write access.")
	r.alice.review("APPROVE", "").is(200)
	r.bob.merge("").is(200)
}

func TestRequiredChecks(t *testing.T) {
	r := shop{main: "protection: {checks: [build, lint], strict: true}"}.start(t)
	report := func(context, state string) {
		r.alice.post("/statuses/"+r.head("fix"), `{"context":%q,"state":%q}`, context, state).is(201)
	}
	r.bob.merge("").is(405, "message", "2 of 2 required status checks are expected.")
	report("build", "pending")
	r.bob.merge("").is(405, "message", "2 of 2 required status checks have not succeeded: 1 expected and 1 pending.")
	report("build", "success")
	report("lint", "failure")
	r.bob.merge("").is(405, "message", `Required status check "lint" is failing.`)
	report("lint", "success")
	report("optional", "error")
	r.settled(1).is(200, "mergeable_state", "unstable")

	r.push("main", "README.md", "An administrator may\n")
	r.settled(1).is(200, "mergeable_state", "behind")
	r.bob.merge("").is(405, "message", "2 of 2 required status checks are expected.")
	r.alice.merge("").is(200)
}

func TestMergeClosesIssuesAndDeletesTheBranch(t *testing.T) {
	r := shop{repo: "delete_branch_on_merge: true"}.start(t)
	for range 5 {
		r.dave.post("/issues", `{"title":"Bug"}`).is(201)
	}
	r.bob.do(http.MethodPatch, "/pulls/1", `{"body":"Fixes #2, #3 and resolves: acme/shop#4. <!-- closes #5 -->"}`).is(200)
	r.alice.post("/git/refs", `{"ref":"refs/heads/next","sha":%q}`, r.head("fix")).is(201)
	r.push("next", "next", "x\n")
	r.bob.post("/pulls", `{"title":"Stacked","head":"next","base":"fix"}`).is(201, "number", 7)

	r.alice.merge(`{"commit_title":"Ship it","commit_message":"Closes #6"}`).is(200)
	r.alice.get("/issues?direction=asc").is(200, "#.number", "[3,5,7]")
	r.alice.get("/branches/fix").is(404, "message", "Branch not found")
	r.alice.get("/pulls/7").is(200, "base.ref", "main", "changed_files", 1)
}

func TestPushingTheHeadToTheBaseMerges(t *testing.T) {
	r := shop{}.start(t)
	r.alice.do(http.MethodPatch, "/git/refs/heads/main", `{"sha":%q}`, r.head("fix")).is(200)
	r.alice.get("/pulls/1").is(200, "merged", true, "changed_files", 3)
}

func TestMergeAsync(t *testing.T) {
	r := shop{main: "protection: {approvals: 1}"}.start(t)
	outcome := func() string {
		return "/pulls/1/merge-async/" + r.bob.do(http.MethodPut, "/pulls/1/merge-async", "").is(202, "status", "pending").at("details.uuid")
	}
	r.bob.get(outcome()).is(200, "status", "failed")
	r.carol.review("APPROVE", "").is(200)
	path := outcome()
	r.bob.get(path).is(200, "status", "merged", "details.sha", r.head("main"))
	r.bob.do(http.MethodPut, "/pulls/1/merge-async", "").is(200, "status", "merged")
	r.Do("clock", "advance", "25h")
	r.bob.get(path).is(404)
}

func TestMergeBranches(t *testing.T) {
	r := shop{}.start(t)
	merge := func(base, head string) reply { return r.bob.post("/merges", `{"base":%q,"head":%q}`, base, head) }
	r.push("clash", "new.txt", "other\n")
	merge("fix", "main").is(204)
	merge("fix", "clash").is(409, "message", "Merge conflict")
	merge("nope", "fix").is(404, "message", "Base does not exist")
	merge("main", "nope").is(404, "message", "Head does not exist")
	merge("main", "clash").is(201, "parents.#", 2, "commit.message", "Merge clash into main")
}

func TestTheTestMergeFollowsBothParents(t *testing.T) {
	r := shop{}.start(t)
	for _, branch := range []string{"fix", "main", "fix"} {
		r.push(branch, "on-"+branch, r.head(branch))
		merge := r.settled(1).at("merge_commit_sha")
		r.alice.get("/git/commits/"+merge).is(200, "parents.0.sha", r.head("main"), "parents.1.sha", r.head("fix"))
	}
}
