package apitest

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestCommitThroughGitData(t *testing.T) {
	r := shop{app: "contents: write"}.start(t)
	app, parent := r.app(), r.head("fix")
	blob := app.post("/git/blobs", `{"content":"AAEC","encoding":"base64"}`).is(201).at("sha")
	app.get("/git/blobs/"+blob).is(200, "size", 3, "content", "AAEC\n")
	tree := app.post("/git/trees", `{"base_tree":%q,"tree":[{"path":"bin/tool","mode":"100755","type":"blob","sha":%q},
		{"path":"new.txt","mode":"100644","type":"blob","sha":null}]}`, app.get("/git/commits/"+parent).at("tree.sha"), blob).is(201).at("sha")
	app.get("/git/trees/"+tree).is(200, "tree.#.path", `["README.md","a.txt","bin","moved.txt"]`)
	app.get("/git/trees/"+tree+"?recursive=0").is(200, "tree.3.path", "bin/tool", "tree.3.size", 3, "truncated", false)
	sha := app.post("/git/commits", `{"message":"By API","tree":%q,"parents":[%q]}`, tree, parent).
		is(201, "verification.verified", true, "author.name", "helper[bot]", "committer.name", "GitHub").at("sha")
	app.do(http.MethodPatch, "/git/refs/heads/fix", `{"sha":%q}`, sha).is(200, "object.sha", sha)
	r.bob.get("/pulls/1").is(200, "head.sha", sha)

	tag := app.post("/git/tags", `{"tag":"v1.10","message":"Ten\n","object":%q,"type":"commit"}`, sha).is(201).at("sha")
	app.post("/git/refs", `{"ref":"refs/tags/v1.10","sha":%q}`, tag).is(201, "object.type", "tag")
	app.post("/git/refs", `{"ref":"refs/tags/v1.9","sha":%q}`, parent).is(201)
	app.get("/git/tags/"+tag).is(200, "object.sha", sha)
	app.get("/git/tags/" + parent).is(404)
	app.get("/tags").is(200, "#.name", `["v1.10","v1.9"]`, "0.commit.sha", sha)

	work := r.bob.clone("--branch=v1.10")
	work.git("fsck", "--strict")
	assert.Contains(t, work.git("ls-tree", "HEAD", "bin/tool"), "100755 blob "+blob)
}

func TestGitDataRefusals(t *testing.T) {
	r := shop{}.start(t)
	head, missing := r.head("main"), strings.Repeat("1", 40)
	for entry, message := range map[string]string{
		`{"path":"x","mode":"100644","type":"blob"}`:                                       "Must supply either tree.sha or tree.content. Request will be rejected if both are present.",
		`{"path":"x","mode":"100644","type":"blob","content":"x","sha":"` + missing + `"}`: "Must supply either tree.sha or tree.content. Request will be rejected if both are present.",
		`{"path":"x","mode":"100644","type":"blob","sha":"` + missing + `"}`:               "tree.sha " + missing + " is not a valid blob",
		`{"path":"x","mode":"100644","type":"blob","sha":null}`:                            "GitRPC::BadObjectState",
		`{"path":"/x","mode":"100644","type":"blob","content":"x"}`:                        "tree.path cannot start with a slash",
		`{"path":"./x","mode":"100644","type":"blob","content":"x"}`:                       "tree.path contains a malformed path component",
		``: "Invalid tree info",
	} {
		r.bob.post("/git/trees", `{"base_tree":%q,"tree":[%s]}`, head, entry).is(422, "message", message)
	}
	r.bob.post("/git/commits", `{"message":"m","tree":%q}`, missing).is(422, "message", "Tree SHA does not exist")
	r.bob.post("/git/commits", `{"message":"m","tree":%q,"parents":[%q]}`, r.bob.get("/git/commits/"+head).at("tree.sha"), missing).
		is(422, "message", "Parent SHA does not exist or is not a commit object")
	r.bob.get("/git/commits/main").is(404)
	r.bob.get("/git/blobs/" + missing).is(404)
}

func TestRefs(t *testing.T) {
	r := shop{}.start(t)
	main := r.head("main")
	for name, message := range map[string]string{
		"refs/heads/fix":   "Reference already exists",
		"feature":          "Reference name must contain at least three slash-separated components.",
		"heads/a/b":        "Reference name must start with 'refs/'.",
		"refs/heads/a b":   "refs/heads/a b is not a valid ref name.",
		"refs/heads/fix/2": "Reference update failed",
		"refs/pull/9/head": "refs/pull/* is read-only.",
	} {
		r.bob.post("/git/refs", `{"ref":%q,"sha":%q}`, name, main).is(422, "message", message)
	}
	r.bob.post("/git/refs", `{"ref":"refs/heads/x","sha":%q}`, strings.Repeat("1", 40)).is(422, "message", "Object does not exist")
	r.bob.post("/git/refs", `{"ref":"refs/heads/fixes/one","sha":%q}`, main).is(201)
	r.bob.do(http.MethodPatch, "/git/refs/heads/fix", `{"sha":%q}`, main).is(422, "message", "Update is not a fast forward")
	r.bob.do(http.MethodPatch, "/git/refs/refs/heads/fix", `{"sha":%q}`, main).is(422, "message", "Reference does not exist")
	r.alice.do(http.MethodDelete, "/git/refs/heads/main", "").is(422, "message", "Cannot delete the default branch")

	r.bob.get("/git/ref/heads/fi").is(404)
	r.bob.get("/git/refs/heads/fix").is(200, "ref", "refs/heads/fix")
	r.bob.get("/git/refs/heads/fi").is(200, "#", 2)
	r.bob.get("/git/matching-refs/heads/fix").is(200, "#.ref", `["refs/heads/fix","refs/heads/fixes/one"]`)
	r.bob.get("/git/matching-refs/pull").is(200, "#.ref", `["refs/pull/1/head","refs/pull/1/merge"]`)
	r.bob.get("/branches/fixes/one").is(200, "commit.sha", main, "protected", false)
	r.bob.get("/commits/"+main+"/branches-where-head").is(200, "#.name", `["fixes/one","main"]`)
}

func TestRenameBranch(t *testing.T) {
	r := shop{main: "protection: {checks: [build]}"}.start(t)
	r.bob.post("/branches/main/rename", `{"new_name":"trunk"}`).is(403)
	r.alice.post("/branches/main/rename", `{"new_name":"fix"}`).is(422)
	r.alice.post("/branches/main/rename", `{"new_name":"trunk"}`).is(201, "protected", true, "protection.required_status_checks.contexts", `["build"]`)
	r.bob.get("/pulls/1").is(200, "state", "open", "base.ref", "trunk", "base.repo.default_branch", "trunk")
	r.bob.get("/branches?protected=true").is(200, "#.name", `["trunk"]`)
	r.bob.post("/branches/fix/rename", `{"new_name":"mend"}`).is(201)
	r.bob.get("/pulls/1").is(200, "state", "closed")
}

func TestCommitsAndCompare(t *testing.T) {
	r := shop{}.start(t)
	root := r.head("main")
	edited := r.bob.put("b.txt", "").is(201).at("commit.sha")
	r.bob.get("/commits").is(200, "#.sha", `["`+edited+`","`+root+`"]`, "0.author.login", "bob", "0.files", absent)
	for _, query := range []string{"path=b.txt", "author=bob", "since=2025-01-01T00:00:00Z"} {
		r.bob.get("/commits?"+query).is(200, "#.sha", `["`+edited+`"]`)
	}
	r.bob.get("/commits?until=2025-01-01T00:00:00Z").is(200, "#.sha", `["`+root+`"]`)
	r.bob.get("/commits?sha=nope").is(404)
	r.bob.get("/commits/nope").is(422, "message", "No commit found for SHA: nope")
	r.bob.get("/commits/"+root[:7]).is(200, "sha", root, "files.#", 3)
	r.bob.get("/commits/heads/main~1").is(200, "sha", root)
	r.bob.get("/contributors").is(200, "#.login", `["bob","alice"]`)

	r.bob.get("/compare/main...fix").is(200, "status", "diverged", "ahead_by", 1, "behind_by", 1, "merge_base_commit.sha", root, "files.#", 3)
	r.bob.get("/compare/main..."+root).is(200, "status", "behind", "files", "[]")
	r.bob.get("/compare/main...acme:main").is(200, "status", "identical")
	r.bob.get("/compare/main..fix").is(404)

	id := r.dave.post("/commits/"+root+"/comments", `{"body":"Nice"}`).is(201, "commit_id", root).at("id")
	r.bob.get("/commits/"+root).is(200, "commit.comment_count", 1)
	r.dave.do(http.MethodPatch, "/comments/"+id, `{"body":"Fine"}`).is(200)
	r.bob.get("/comments").is(200, "#.body", `["Fine"]`)
	r.dave.do(http.MethodDelete, "/comments/"+id, "").is(204)
	r.bob.get("/comments/" + id).is(404)
}
