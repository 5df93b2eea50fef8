package apitest

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/forgerig/forgerig/fixtures"
)

func manyFiles(n int) (files []string) {
	for i := range n {
		files = append(files, fmt.Sprintf("dir%d/%d.txt", i%50, i), fmt.Sprintln(i))
	}
	return files
}

func TestDiffTooLarge(t *testing.T) {
	r := shop{}.start(t)
	diff := r.alice.accepting("v3.diff")
	r.open("wide", manyFiles(300)...)
	diff.get("/pulls/2").is(200)
	r.push("wide", "one-more", "x\n")
	assert.JSONEq(t, `{"message":"Sorry, the diff exceeded the maximum number of files (300). Consider using 'List pull requests files' API or locally cloning the repository instead.",
		"errors":[{"resource":"PullRequest","field":"diff","code":"too_large"}],
		"documentation_url":"https://docs.github.com/rest/pulls/pulls#list-pull-requests-files","status":"406"}`, diff.get("/pulls/2").is(406).body)

	r.open("long", "long.txt", numbered(20_001, nil))
	diff.get("/pulls/3").is(406, "message", "Sorry, the diff exceeded the maximum number of lines (20000)")
	r.alice.get("/pulls/3/files").is(200, "0.additions", 20_001, "0.patch", absent)
}

func TestListsStopSilently(t *testing.T) {
	r := shop{}.start(t)
	r.open("wide", manyFiles(3001)...).is(201, "changed_files", 3001)
	last := r.alice.get("/pulls/2/files?per_page=100&page=30").is(200, "#", 100)
	assert.NotContains(t, last.header.Get("Link"), `"next"`)
	r.alice.get("/pulls/2/files?per_page=100&page=31").is(200, "#", 0)
	r.alice.get("/compare/main...wide").is(200, "files.#", 300)
	assert.Contains(t, r.alice.get("/commits/wide").is(200, "files.#", 300, "stats.total", 3001).header.Get("Link"), `page=10>; rel="last"`)

	r.push("deep", "n", "start")
	var head string
	for i := range 251 {
		head = r.push("deep", "n", fmt.Sprint(i))
	}
	r.bob.post("/pulls", `{"title":"Deep","head":"deep","base":"main"}`).is(201, "commits", 252)
	r.alice.get("/pulls/3/commits?per_page=100&page=3").is(200, "#", 50)
	r.alice.get("/compare/main...deep").is(200, "total_commits", 252, "commits.#", 250, "commits.249.sha", head)
	r.alice.get("/compare/main...deep?per_page=100&page=3").is(200, "commits.#", 52, "files", absent)
}

func TestPatchIsAbsentForBinariesAndRenames(t *testing.T) {
	r := shop{}.start(t)
	r.push("fix", "logo.png", "\x00PNG")
	r.alice.get("/pulls/1/files").is(200, "#.filename", `["a.txt","logo.png","moved.txt","new.txt"]`,
		"1.patch", absent, "1.changes", 0, "1.status", "added",
		"2.patch", absent, "2.changes", 0, "2.status", "renamed", "2.previous_filename", "old.txt",
		"3.patch", "@@ -0,0 +1,2 @@\n+one\n+two", "3.previous_filename", absent)
}

func TestCreateRefusals(t *testing.T) {
	r := shop{}.start(t)
	create := func(c client, head, base string) reply {
		return c.post("/pulls", `{"title":"T","head":%q,"base":%q}`, head, base)
	}
	r.alice.post("/git/refs", `{"ref":"refs/heads/same","sha":%q}`, r.head("main")).is(201)
	create(r.bob, "same", "main").is(422, "errors", `[{"resource":"PullRequest","code":"custom","message":"No commits between main and same"}]`)
	create(r.bob, "acme:fix", "main").is(422, "errors", `[{"resource":"PullRequest","code":"custom","message":"A pull request already exists for acme:fix."}]`)
	create(r.bob, "nope", "main").is(422, "message", "Validation Failed", "errors.0.field", "head", "errors.0.code", "invalid")
	create(r.bob, "bob:fix", "main").is(422, "errors.0.field", "head")
	create(r.bob, "fix", "master").is(422, "errors.0.field", "base")
	create(r.dave, "fix", "same").is(422, "errors.0.message", "must be a collaborator")
	r.bob.post("/pulls", `{"head":"fix","base":"same"}`).is(422, "errors.0.field", "title")

	root := r.alice.post("/git/commits", `{"message":"Root","tree":%q}`, r.alice.get("/commits/main").at("commit.tree.sha")).is(201).at("sha")
	r.alice.post("/git/refs", `{"ref":"refs/heads/orphan","sha":%q}`, root).is(201)
	create(r.bob, "orphan", "main").is(422, "errors.0.message", "The orphan branch has no history in common with main")

	r.bob.post("/issues", `{"title":"An idea"}`).is(201, "number", 2)
	r.bob.get("/pulls/2").is(404)
	r.bob.post("/pulls", `{"issue":2,"head":"fix","base":"same"}`).is(201, "number", 2, "title", "An idea", "mergeable", "null")
}

func TestAppNeedsContentsForDiffsAndNewPulls(t *testing.T) {
	r := shop{app: "pull_requests: write", repo: "private: true"}.start(t)
	app := r.app()
	app.get("/pulls/1/files").is(200)
	app.accepting("diff").get("/pulls/1").is(403, "message", "Resource not accessible by integration")
	r.push("other", "x", "x\n")
	app.post("/pulls", `{"title":"T","head":"other","base":"main"}`).is(422, "errors.0.message", "not all refs are readable")
	app.do(http.MethodPut, "/pulls/1/merge", "").is(403)
	app.get(shopURL + "/pull/1.diff").is(404)
}

func TestList(t *testing.T) {
	r := shop{}.start(t)
	r.open("second", "b", "b\n")
	r.open("third", "c", "c\n")
	r.bob.do(http.MethodPatch, "/pulls/3", `{"state":"closed"}`).is(200, "state", "closed", "merged", false)
	for query, want := range map[string]string{
		"": "[2,1]", "?state=all&direction=asc": "[1,2,3]", "?state=closed": "[3]", "?head=acme:fix": "[1]",
		"?head=fix": "[2,1]", "?base=fix": "[]", "?sort=popularity": "[1,2]", "?sort=long-running": "[]",
	} {
		r.alice.get("/pulls"+query).is(200, "#.number", want, "0.mergeable", absent, "0.additions", absent)
	}
}

func TestMergeableIsNullOnceAfterEachChange(t *testing.T) {
	r := shop{}.start(t)
	unknownThen := func(mergeable bool, state string) {
		t.Helper()
		r.alice.get("/pulls/1").is(200, "mergeable", "null", "mergeable_state", "unknown")
		r.alice.get("/pulls/1").is(200, "mergeable", mergeable, "mergeable_state", state)
		r.alice.get("/pulls/1").is(200, "mergeable", mergeable)
	}
	unknownThen(true, "clean")
	base := r.head("main")
	r.push("main", "README.md", "Changed\n")
	unknownThen(true, "clean")
	r.alice.get("/pulls/1").is(200, "base.sha", base, "changed_files", 3, "merge_commit_sha", r.head("pull/1/merge"))
	r.push("fix", "README.md", "Changed otherwise\n")
	unknownThen(false, "dirty")
	r.alice.get("/git/ref/pull/1/merge").is(404)
}

func TestCloseReopenAndRetarget(t *testing.T) {
	r := shop{}.start(t)
	edit := func(body string) reply { return r.bob.do(http.MethodPatch, "/pulls/1", "%s", body) }
	head := r.head("fix")
	r.push("release", "r", "r\n")
	edit(`{"base":"nope"}`).is(422, "errors.0.message", "Proposed base branch 'nope' was not found")
	edit(`{"base":"fix"}`).is(422, "errors.0.message", "There are no new commits between base branch 'fix' and head branch 'fix'")
	edit(`{"base":"release","title":"Better"}`).is(200, "base.ref", "release", "title", "Better")

	r.bob.do(http.MethodDelete, "/git/refs/heads%2Ffix", "").is(204)
	r.bob.get("/pulls/1").is(200, "state", "closed", "head.sha", head, "changed_files", 3)
	edit(`{"base":"main"}`).is(422, "errors.0.message", "Cannot change the base branch of a closed pull request.")
	edit(`{"state":"open"}`).is(422, "errors.0.message", "state cannot be changed. The fix branch has been deleted.")
	r.bob.post("/git/refs", `{"ref":"refs/heads/fix","sha":%q}`, head).is(201)
	later := r.push("fix", "later", "x\n")
	r.bob.get("/pulls/1").is(200, "head.sha", head)
	edit(`{"state":"open"}`).is(200, "state", "open", "head.sha", later)

	r.bob.do(http.MethodPatch, "/git/refs/heads/fix", `{"sha":%q,"force":true}`, r.head("main")).is(200)
	r.bob.get("/pulls/1").is(200, "state", "closed", "commits", 0)
}

func TestUpdateBranch(t *testing.T) {
	r := shop{}.start(t)
	update := func(c client, body string) reply { return c.do(http.MethodPut, "/pulls/1/update-branch", "%s", body) }
	update(r.bob, "").is(422, "message", "There are no new commits on the base branch.")
	old, base := r.head("fix"), r.push("main", "README.md", "Changed\n")
	update(r.dave, "").is(403)
	update(r.bob, `{"expected_head_sha":"`+base+`"}`).is(422, "message", "expected head sha didn’t match current head ref.")
	update(r.bob, `{"expected_head_sha":"`+old+`"}`).is(202, "message", "Updating pull request branch.")
	r.bob.get("/commits/fix").is(200, "parents.#.sha", `["`+old+`","`+base+`"]`, "commit.message", "Merge branch 'main' into fix")
	r.bob.get("/pulls/1").is(200, "commits", 2, "changed_files", 3, "base.sha", base)
	r.push("main", "new.txt", "clash\n")
	update(r.bob, "").is(422, "message", "merge conflict between base and head")
}

func TestForks(t *testing.T) {
	r := shop{more: "dave/shop: {fork_of: acme/shop}"}.start(t)
	const fork = api + "/repos/dave/shop"
	sha, err := r.Push("dave", "dave/shop", "idea", []fixtures.File{{Path: "idea.txt", Data: []byte("x\n")}})
	require.NoError(t, err)
	r.dave.get(fork + "/git/ref/pull/1/head").is(404)
	r.dave.post("/pulls", `{"title":"Idea","head":"idea","base":"main"}`).is(422, "errors.0.field", "head")
	r.dave.post("/pulls", `{"title":"Idea","head":"dave:idea","base":"main"}`).is(201,
		"head.repo.full_name", "dave/shop", "head.label", "dave:idea", "maintainer_can_modify", true, "author_association", "NONE")
	r.alice.get("/compare/main...dave:idea").is(200, "status", "ahead")
	r.alice.get("/contents/idea.txt?ref=" + sha).is(200)

	work := r.alice.clone()
	work.git("fetch", "origin", "pull/2/head")
	work.git("checkout", "FETCH_HEAD")
	sha = work.commit("Polish", "idea.txt", "y\n")
	work.git("push", r.alice.remote("dave/shop"), "HEAD:idea")
	work.fails("permission denied", "push", r.alice.remote("dave/shop"), "HEAD:main")
	r.alice.get("/pulls/2").is(200, "head.sha", sha)

	r.dave.do(http.MethodPut, "/pulls/2/merge", "").is(404)
	r.alice.do(http.MethodPut, "/pulls/2/merge", "").is(200)
	r.alice.get("/pulls/2").is(200, "author_association", "CONTRIBUTOR")
	r.dave.post(fork+"/merge-upstream", `{"branch":"main"}`).is(200, "merge_type", "fast-forward", "base_branch", "acme:main")
	r.dave.post(fork+"/merge-upstream", `{"branch":"main"}`).is(200, "merge_type", "none")
	assert.True(t, strings.HasPrefix(r.dave.get(fork+"/commits/main").at("commit.message"), "Merge pull request #2 from dave/idea"))
}
