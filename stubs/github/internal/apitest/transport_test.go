package apitest

import (
	"encoding/base64"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/forgerig/forgerig/ledger"
)

func TestCloneInEachWay(t *testing.T) {
	r := shop{}.start(t)
	head := r.push("main", "second", "2\n")
	for _, version := range []string{"protocol.version=0", "protocol.version=2"} {
		for _, url := range []string{shopURL, shopURL + ".git", r.GitHubURL + "/acme/shop.git/"} {
			work := r.folder()
			work.git("-c", version, "clone", url, ".")
			assert.Equal(t, head, work.rev("HEAD"))
		}
		work := r.folder()
		work.git("-c", version, "clone", "--depth=1", shopURL, ".")
		assert.Equal(t, "1\n", work.git("rev-list", "--count", "HEAD"))
		work.git("-c", version, "fetch", "--depth=1", "origin", r.head("fix"))
		work.git("-c", version, "fetch", "--unshallow", "origin", "pull/1/merge")
		assert.Equal(t, head+"\n"+r.head("fix")+"\n", work.git("rev-parse", "FETCH_HEAD^1", "FETCH_HEAD^2"))
		assert.Contains(t, work.git("-c", version, "ls-remote"), "refs/pull/1/merge")
	}
	assert.Equal(t, "# Shop\n", r.bob.clone("--filter=blob:none").git("show", "HEAD:README.md"))
	r.RequireHas("op=git/fetch", "status=200")
}

func TestGitCredentials(t *testing.T) {
	r := shop{app: "contents: read", repo: "private: true", more: "acme/open: {branches: {main: {dir: main}}}"}.start(t)
	assert.Equal(t, `Basic realm="GitHub"`, r.nobody.get(shopURL+"/info/refs?service=git-upload-pack").is(401).header.Get("WWW-Authenticate"))
	r.folder().fails("could not read Username", "clone", shopURL)
	r.folder().fails("Authentication failed", "clone", client{token: "wrong"}.remote("acme/shop"))
	r.folder().fails("Repository not found", "clone", r.dave.remote("acme/shop"))

	app := r.app()
	work := app.clone()
	work.commit("Try")
	work.fails("Write access to repository not granted.", "push")
	work.fails("Permission to acme/open.git denied to dave.", "push", r.dave.remote("acme/open"), "HEAD:refs/heads/x")
	header := "http.extraheader=AUTHORIZATION: basic " + base64.StdEncoding.EncodeToString([]byte("x-access-token:"+r.bob.token))
	work.git("-c", header, "push", shopURL)
	r.Do("clock", "advance", "61m")
	work.fails("Authentication failed", "fetch")

	needs := map[string]string{}
	for entry := range r.Ledger().All() {
		if entry.Actor == "helper[bot]" && entry.Needs != "" {
			needs[entry.Op] = entry.Needs
		}
		assert.Equal(t, entry.Op == "git/push", entry.Write && strings.HasPrefix(entry.Op, "git/"))
	}
	assert.Equal(t, map[string]string{"git/advertise-fetch": "contents=read", "git/fetch": "contents=read", "git/advertise-push": "contents=write"}, needs)
}

func TestPushMovesThePullRequest(t *testing.T) {
	r := shop{}.start(t)
	work := r.bob.clone("--depth=1", "--branch=fix")
	noise := make([]byte, 3<<20) // past the size at which git sends a probe and then chunks
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	sha := work.commit("More", "a.txt", fixed(map[int]string{3: "third\n"}), "noise.bin", string(noise))
	work.git("tag", "-a", "v1", "-m", "One")
	work.git("push", "--push-option=ci.skip", "origin", "fix", "v1")
	r.RequireCount(1, "op=git/push", "actor=bob", "body.refs.0.ref=refs/heads/fix", "body.refs.0.new="+sha, "body.refs.0.result=ok")
	r.alice.get("/pulls/1").is(200, "head.sha", sha, "commits", 2)
	r.alice.get("/commits/v1").is(200, "sha", sha, "author", "null", "commit.author.name", "Erin")
	r.alice.comment(`"path":"a.txt","line":3`).is(201)
	assert.True(t, string(noise) == r.alice.accepting("raw").get("/contents/noise.bin?ref=fix").body)

	r.push("fix", "theirs", "x\n")
	work.commit("Behind")
	work.fails("fetch first", "push")
	work.git("push", "--force")
	work.git("push", "origin", ":fix")
	r.alice.get("/pulls/1").is(200, "state", "closed")
}

func TestPushRefusals(t *testing.T) {
	r := shop{main: "protection: {approvals: 1}"}.start(t)
	work, before := r.bob.clone(), r.head("main")
	work.commit("Direct")
	work.fails("GH006: Protected branch update failed for refs/heads/main.", "push")
	r.RequireHas("op=git/push", "rule=protected-branch", "body.refs.0.result=protected branch hook declined")
	work.fails("deny updating a hidden ref", "push", "origin", "HEAD:refs/pull/1/head")
	work.fails("cannot lock ref", "push", "origin", "HEAD:refs/heads/fix/2")
	work.fails("atomic transaction failed", "push", "--atomic", "origin", "HEAD:refs/heads/one", "main")
	work.fails("protected branch hook declined", "push", "origin", "HEAD:refs/heads/two", "main")
	r.bob.get("/branches").is(200, "#.name", `["fix","main","two"]`, "1.commit.sha", before)

	admin := r.alice.remote("acme/shop")
	work.fails("refusing to delete the current branch", "push", admin, ":main")
	r.carol.review("APPROVE", "").is(200)
	work.git("push", "origin", "origin/fix:main")
	r.bob.get("/pulls/1").is(200, "merged", true)
	work.fails("Cannot force-push to this branch", "push", "--force", admin, "main")
}

func TestPushRefusesAFileOver100MB(t *testing.T) {
	r := shop{}.start(t)
	work := r.bob.clone("--config=core.compression=1")
	work.commit("Large", "dump.sql", strings.Repeat("0", 100<<20+1))
	work.fails("File dump.sql is 100.00 MB; this exceeds GitHub's file size limit of 100.00 MB", "push")
}

func TestWorkflowFilesNeedTheirPermission(t *testing.T) {
	r := shop{app: "contents: write"}.start(t)
	app := r.app()
	const path = ".github/workflows/ci.yml"
	app.put(path, "").is(403, "message", "Resource not accessible by integration")
	work := app.clone()
	work.commit("CI", path, "on: push\n")
	work.fails("refusing to allow a GitHub App to create or update workflow `"+path+"` without `workflows` permission", "push")

	r.push("theirs", path, "on: push\n")
	work.git("push")
	app.do(http.MethodDelete, "/contents/"+path, `{"message":"m","sha":%q}`, app.get("/contents/"+path).at("sha")).is(403)
}

func TestSecretInGitIsALeak(t *testing.T) {
	r := shop{main: "protection: {approvals: 1}"}.start(t)
	work := r.bob.clone()
	work.commit("Oops", "config/.env", "TOKEN="+r.carol.token)
	work.fails("GH006", "push")
	var leaks string
	for _, finding := range r.Findings() {
		leaks += finding.String()
	}
	assert.Contains(t, leaks, "acme/shop: file config/.env")
	require.NoError(t, r.Allow(ledger.CheckLeak))
}

func TestPushRefusesAMalformedObject(t *testing.T) {
	r := shop{}.start(t)
	work := r.bob.clone()
	work.write("commit", "tree "+work.rev("HEAD^{tree}")+"\nauthor nobody\ncommitter nobody\n\nNo address or date\n")
	sha := strings.TrimSpace(work.git("hash-object", "-w", "--literally", "-t", "commit", "commit"))
	work.fails("missingEmail", "push", "origin", sha+":refs/heads/broken")
	r.RequireHas("op=git/push", "rule=bad-pack")
	r.bob.get("/branches/broken").is(404)
}
