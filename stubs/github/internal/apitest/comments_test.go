package apitest

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// comment posts a single review comment on the head of pull request 1.
func (c client) comment(fields string, args ...any) reply {
	c.rig.t.Helper()
	return c.post("/pulls/1/comments", `{"body":"Note","commit_id":%q,%s}`, c.rig.head("pull/1/head"), fmt.Sprintf(fields, args...))
}

func (c client) reviewWith(comments string) reply {
	return c.post("/pulls/1/reviews", `{"event":"COMMENT","body":"Summary","comments":[%s]}`, comments)
}

func TestCommentMustBeOnALineOfTheDiff(t *testing.T) {
	r := shop{}.start(t)
	for _, line := range []int{22, 25, 28} {
		r.alice.comment(`"path":"a.txt","line":%d`, line).is(201, "line", line, "side", "RIGHT", "subject_type", "line", "in_reply_to_id", absent)
	}
	for _, line := range []int{0, 21, 29, 999} {
		refusal := r.alice.comment(`"path":"a.txt","line":%d,"side":"RIGHT"`, line).is(422)
		assert.JSONEq(t, `{"message":"Validation Failed","errors":[{"resource":"PullRequestReviewComment","code":"custom",
			"field":"pull_request_review_thread.line","message":"could not be resolved"}],
			"documentation_url":"https://docs.github.com/rest/pulls/comments#create-a-review-comment-for-a-pull-request","status":"422"}`, refusal.body)
	}
	assert.Contains(t, r.Do("ledger", "show", "--json", "status=422"), "which has lines 22-28, 47-52")
	r.alice.comment(`"path":"new.txt","line":2`).is(201, "position", 2, "diff_hunk", "@@ -0,0 +1,2 @@\n+one\n+two")
	r.alice.comment(`"path":"moved.txt","line":1`).is(422, "errors.0.field", "pull_request_review_thread.line")
	r.alice.get("/pulls/1").is(200, "review_comments", 4)
}

func TestOneBadCommentLosesTheWholeReview(t *testing.T) {
	r := shop{}.start(t)
	const good, badLine, badPath = `{"path":"a.txt","line":25,"body":"x"}`, `{"path":"a.txt","line":5,"body":"x"}`, `{"path":"README.md","line":1,"body":"x"}`
	r.alice.reviewWith(good+","+badLine).is(422, "message", "Unprocessable Entity", "errors", `["Line could not be resolved"]`)
	r.alice.reviewWith(badPath+","+badPath).is(422, "errors", `["Path could not be resolved and Path could not be resolved"]`)
	r.alice.reviewWith(badPath+","+badLine+","+badLine).is(422, "errors.0", "Path could not be resolved, Line could not be resolved, and Line could not be resolved")
	r.alice.get("/pulls/1/reviews").is(200, "#", 0)
	r.alice.get("/pulls/1/comments").is(200, "#", 0)

	id := r.alice.reviewWith(good).is(200, "state", "COMMENTED").at("id")
	r.bob.get("/pulls/1/comments").is(200, "0.pull_request_review_id", id, "0.line", 25)
	r.bob.get("/pulls/1/reviews/"+id+"/comments").is(200, "0.position", 5, "0.line", absent)
}

func TestRanges(t *testing.T) {
	r := shop{}.start(t)
	const field = "pull_request_review_thread.start_line"
	r.alice.comment(`"path":"a.txt","start_line":23,"line":26`).is(201, "start_line", 23, "start_side", "RIGHT", "line", 26)
	r.alice.comment(`"path":"a.txt","start_line":25,"start_side":"LEFT","line":25,"side":"RIGHT"`).is(201, "start_side", "LEFT")
	for start, problem := range map[int]string{25: " must precede the end line.", 27: " must precede the end line.", 10: " must be part of the same hunk as the line."} {
		r.alice.comment(`"path":"a.txt","start_line":%d,"line":25`, start).is(422, "errors.0.field", field, "errors.0.code", "custom", "errors.0.message", field+problem)
	}
	r.alice.reviewWith(`{"path":"a.txt","start_line":25,"line":25,"body":"x"}`).is(422, "errors.0", "Pull request review thread start line must precede the end line.")
	r.alice.reviewWith(`{"path":"a.txt","start_line":27,"line":25,"body":"x"}`).is(422, "errors.0", "Start position could not be resolved")
	r.alice.reviewWith(`{"path":"a.txt","start_line":25,"line":48,"body":"x"}`).is(422, "errors.0", "Pull request review thread start line must be part of the same hunk as the line.")
}

func TestPositionCountsLinesOfThePatch(t *testing.T) {
	r := shop{}.start(t)
	r.alice.comment(`"path":"a.txt","position":1`).is(201, "line", 22)
	r.alice.comment(`"path":"a.txt","position":4`).is(201, "line", 25, "side", "LEFT")
	r.alice.comment(`"path":"a.txt","position":10`).is(201, "line", 47) // position 9 is the second header
	r.alice.comment(`"path":"a.txt","position":25`).is(422, "errors",
		`[{"resource":"PullRequestReviewComment","code":"invalid","field":"pull_request_review_thread.position"},`+
			`{"resource":"PullRequestReviewComment","code":"missing_field","field":"pull_request_review_thread.diff_hunk"}]`)
	r.alice.reviewWith(`{"path":"a.txt","position":120,"body":"x"}`).is(422, "errors.0", "Position could not be resolved")
	r.alice.reviewWith(`{"path":"a.txt","position":16,"body":"x"}`).is(200)
}

func TestSide(t *testing.T) {
	r := shop{}.start(t)
	hunk := func(side string) string {
		return r.alice.comment(`"path":"a.txt","line":50,"side":%q`, side).is(201, "side", side).at("diff_hunk")
	}
	assert.True(t, strings.HasSuffix(hunk("LEFT"), "\n-line 50"))
	assert.True(t, strings.HasSuffix(hunk("RIGHT"), "\n line 51"), "the wrong side lands on other code")
	r.alice.comment(`"path":"a.txt","line":53,"side":"LEFT"`).is(201)
	r.alice.comment(`"path":"a.txt","line":53`).is(422)
	r.alice.comment(`"path":"new.txt","line":1,"side":"LEFT"`).is(422, "errors.0.field", "pull_request_review_thread.line")
	r.alice.comment(`"path":"a.txt","line":25,"side":"right"`).is(422)
	r.alice.reviewWith(`{"path":"a.txt","line":25,"side":"right","body":"x"}`).is(422)
}

func TestPathMustBeInTheDiff(t *testing.T) {
	r := shop{}.start(t)
	for _, path := range []string{"README.md", "old.txt", "./a.txt", "/a.txt", "b/a.txt"} {
		r.alice.comment(`"path":%q,"line":25`, path).is(422, "errors",
			`[{"resource":"PullRequestReviewComment","code":"invalid","field":"pull_request_review_thread.path","message":"could not be resolved"}]`)
	}
}

func TestCommitMustBeOfThePullRequest(t *testing.T) {
	r := shop{}.start(t)
	first, testMerge := r.head("fix"), r.settled(1).at("merge_commit_sha")
	const single = `{"body":"x","commit_id":%q,"path":"a.txt","line":25}`
	r.alice.post("/pulls/1/comments", single, testMerge).is(422, "errors.0.message", "pull_request_review_thread.end_commit_oid is not part of the pull request", "errors.#", 2)
	r.alice.post("/pulls/1/comments", single, r.head("main")).is(422, "errors.0.field", "pull_request_review_thread.path")
	r.alice.post("/pulls/1/reviews", `{"event":"APPROVE","commit_id":%q}`, testMerge).is(422, "errors.0", "The commitOID is not part of the pull request")
	r.alice.post("/pulls/1/reviews", `{"event":"APPROVE","commit_id":%q}`, first[:7]).is(422, "errors.0", "Variable $commitOID of type GitObjectID was provided invalid value")

	r.push("fix", "new.txt", "other\n")
	r.alice.post("/pulls/1/comments", single, first).is(201, "original_commit_id", first, "line", 25)

	r.alice.do(http.MethodPatch, "/git/refs/heads/fix", `{"sha":%q,"force":true}`, r.push("elsewhere", "a.txt", "gone\n")).is(200)
	r.alice.post("/pulls/1/comments", single, first).is(201, "original_commit_id", first, "line", "null")
}

func TestBodyLimits(t *testing.T) {
	r := shop{}.start(t)
	post := func(body string) reply {
		return r.alice.post("/pulls/1/comments", `{"body":%q,"commit_id":%q,"path":"a.txt","line":25}`, body, r.head("fix"))
	}
	post(strings.Repeat("é", 65536)).is(201)
	post(strings.Repeat("e", 65537)).is(422, "errors.0.message", "body is too long (maximum is 65536 characters)")
	post("").is(422, "errors.0.field", "pull_request_review_thread.body")
	r.alice.post("/pulls/1/reviews", `{"event":"COMMENT","body":%q}`, strings.Repeat("e", 65537)).is(422, "errors.0", "Body is too long (maximum is 65536 characters)")
	r.alice.reviewWith(fmt.Sprintf(`{"path":"a.txt","line":25,"body":%q}`, strings.Repeat("e", 65537))).is(422)
}

func TestFieldsMustMatchOneForm(t *testing.T) {
	r := shop{}.start(t)
	const opening = "Invalid request.\n\nNo subschema in \"oneOf\" matched.\n\"positioning\" wasn't supplied.\n\"position\" wasn't supplied.\n\"in_reply_to\" wasn't supplied.\n"
	r.alice.comment(`"path":"a.txt","line":25,"subject_type":"line"`).is(422, "errors", absent, "message", opening+"\"subject_type\" is not a permitted key.\n\"line\" is not a permitted key.")
	r.alice.comment(`"path":"a.txt"`).is(422, "message", opening+"\"line\" wasn't supplied.\n\"subject_type\" wasn't supplied.")
	for fields, line := range map[string]string{
		`"line":null`:                  `For 'properties/line', nil is not an integer.`,
		`"line":"25"`:                  `For 'properties/line', "25" is not an integer.`,
		`"subject_type":"FILE"`:        `FILE is not a member of ["line", "file"].`,
		`"line":25,"in_reply_to_id":1`: `"in_reply_to_id" is not a permitted key.`,
	} {
		assert.Contains(t, r.alice.comment(`"path":"a.txt",%s`, fields).is(422).at("message"), line)
	}
	r.alice.post("/pulls/1/comments", `{"body":"x","path":"a.txt","subject_type":"file"}`).is(422, "message", "Invalid request.\n\n"+`No subschema in "oneOf" matched.
"positioning" wasn't supplied.
"commit_id", "position" weren't supplied.
"in_reply_to" wasn't supplied.
"subject_type" is not a permitted key.
"commit_id", "line" weren't supplied.
"commit_id" wasn't supplied.`)
}

func TestFileCommentsWorkOnOneEndpointOnly(t *testing.T) {
	r := shop{}.start(t)
	r.push("fix", "logo.png", "\x00\x01")
	r.alice.comment(`"path":"logo.png","subject_type":"file"`).is(201, "line", 1, "position", 1, "side", "RIGHT", "diff_hunk", "", "subject_type", "file")
	r.alice.reviewWith(`{"path":"a.txt","subject_type":"file","body":"x"}`).is(422, "errors.0", "Variable $comments of type [DraftPullRequestReviewComment] was provided "+
		"invalid value for 0.subjectType (Field is not defined on DraftPullRequestReviewComment), 0.position (Expected value to not be null)")
	assert.Contains(t, r.alice.reviewWith(`{"path":"a.txt","line":25,"in_reply_to":1,"body":"x"}`).is(422).body, "0.inReplyTo (Field is not defined on DraftPullRequestReviewThread)")
}

func TestReplies(t *testing.T) {
	r := shop{}.start(t)
	first := r.alice.comment(`"path":"a.txt","line":25`).is(201).at("id")
	second := r.bob.post("/pulls/1/comments/"+first+"/replies", `{"body":"Done"}`).is(201, "in_reply_to_id", first, "line", 25).at("id")
	r.alice.post("/pulls/1/comments", `{"body":"Thanks","in_reply_to":%s}`, second).is(201, "in_reply_to_id", first)
	r.alice.get("/pulls/1/reviews").is(200, "#.state", `["COMMENTED","COMMENTED","COMMENTED"]`, "1.body", "")
	r.bob.post("/pulls/1/comments/7/replies", `{"body":"x"}`).is(404, "message", "Parent comment not found")
	r.bob.post("/pulls/1/comments", `{"body":"x","in_reply_to":7}`).is(422)
	r.bob.post("/pulls/comments/"+first+"/replies", `{"body":"x"}`).is(404)

	r.dave.do(http.MethodPatch, "/pulls/comments/"+second, `{"body":"Mine"}`).is(404)
	r.bob.do(http.MethodPatch, "/pulls/comments/"+second, `{"body":"Edited"}`).is(200, "body", "Edited")
	r.bob.post("/pulls/comments/"+first+"/reactions", `{"content":"+1"}`).is(201)
	r.bob.get("/pulls/comments?sort=created&direction=desc").is(200, "#.body", `["Thanks","Edited","Note"]`, "2.reactions.total_count", 1)
	r.alice.do(http.MethodDelete, "/pulls/comments/"+first, "").is(204)
	r.alice.get("/pulls/comments/" + first).is(404)
	r.alice.get("/pulls/1/reviews").is(200, "#", 2)
}

func TestPushCarriesOrOutdatesComments(t *testing.T) {
	r := shop{}.start(t)
	old := r.head("fix")
	for _, fields := range []string{`"line":25`, `"line":48`, `"line":50,"side":"LEFT"`, `"subject_type":"file"`, `"start_line":24,"line":26`, `"start_line":47,"line":49`} {
		r.alice.comment(`"path":"a.txt",%s`, fields).is(201)
	}
	pushed := r.push("fix", "a.txt", "first\nsecond\n"+fixed(map[int]string{25: "rewritten\n"}))
	r.alice.get("/pulls/1/comments").is(200,
		"#.line", "[null,50,50,1,null,51]", "#.original_line", "[25,48,50,1,26,49]", "#.start_line", "[null,null,null,null,null,49]",
		"0.commit_id", old, "1.commit_id", pushed, "1.original_commit_id", old, "1.original_position", 11, "1.position", 17, "3.commit_id", pushed)

	r.push("fix", "a.txt", numbered(60, map[int]string{25: "changed\n"}))
	r.alice.get("/pulls/1/comments").is(200, "#.line", "[25,null,null,1,26,null]")
}
