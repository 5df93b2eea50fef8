package apitest

import (
	"archive/tar"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func (c client) put(path, fields string) reply {
	return c.do(http.MethodPut, "/contents/"+path, `{"message":"Edit","content":"bmV3Cg=="%s}`, fields)
}

func TestWritingAFileNeedsItsSHA(t *testing.T) {
	r := shop{}.start(t)
	sha, wrong := r.bob.get("/contents/README.md").is(200).at("sha"), strings.Repeat("1", 40)
	r.bob.put("README.md", "").is(422, "message", "Invalid request.\n\n\"sha\" wasn't supplied.")
	r.bob.put("README.md", `,"sha":"`+wrong+`"`).is(409, "message", "README.md does not match "+wrong, "errors", absent)
	r.bob.put("README.md", `,"branch":"nope"`).is(404, "message", "Branch nope not found")
	r.dave.put("README.md", `,"sha":"`+sha+`"`).is(404)
	r.bob.put("docs/caf%C3%A9.md", `,"sha":"`+wrong+`"`).is(201, "content.path", "docs/café.md", "commit.author.name", "bob")
	written := r.bob.put("README.md", `,"sha":"`+sha+`","committer":{"name":"N","email":"n@example.com","date":"2030-01-02T03:04:05+02:00"}`).
		is(200, "commit.author.name", "N", "commit.committer.date", "2030-01-02T01:04:05Z", "commit.sha", r.head("main"))
	r.bob.get("/contents/README.md").is(200, "content", "bmV3Cg==\n", "sha", written.at("content.sha"))

	remove := func(path, sha string) reply {
		return r.bob.do(http.MethodDelete, "/contents/"+path, `{"message":"Remove","sha":%q}`, sha)
	}
	remove("README.md", sha).is(409)
	remove("nope", sha).is(404)
	remove("docs%2Fcaf%C3%A9.md", written.at("content.sha")).is(200, "content", "null")
	r.bob.get("/contents/docs").is(404)
}

func TestWritingAFileRefusals(t *testing.T) {
	r := shop{main: "protection: {approvals: 1}"}.start(t)
	r.bob.put("x", "").is(409, "message", "Could not create file: Changes must be made through a pull request.")
	r.alice.put("a.txt/x", "").is(409)
	r.alice.put("/x", "").is(422, "message", "path cannot start with a slash")
	r.alice.put(".git/config", "").is(422, "message", "path contains a malformed path component")
	r.alice.put("x", `,"committer":{"name":"N"}`).is(422)
	r.alice.do(http.MethodPut, "/contents/x", `{"message":"m","content":"plain text!"}`).is(422, "message", "content is not valid Base64")
}

func TestReadingFiles(t *testing.T) {
	r := shop{}.start(t)
	large := strings.Repeat("x", 1<<20+1)
	r.push("feature/x", "large", large, "exact", large[1:], "docs/readme.rst", "Docs\n")
	r.bob.get("/contents/large?ref=feature/x").is(200, "content", "", "encoding", "none", "size", len(large))
	r.bob.get("/contents/exact?ref=feature/x").is(200, "encoding", "base64")
	assert.Len(t, r.bob.accepting("raw+json").get("/contents/large?ref=feature/x").is(200).body, len(large))

	encoded := r.bob.get("/contents/a.txt").is(200, "type", "file").at("content")
	assert.Equal(t, 60, strings.IndexByte(encoded, '\n'))
	decoded, err := base64.StdEncoding.DecodeString(encoded)
	require.NoError(t, err)
	assert.Equal(t, numbered(60, nil), string(decoded))

	r.bob.get("/contents").is(200, "#.name", `["README.md","a.txt","old.txt"]`, "0.content", absent)
	r.bob.accepting("object").get("/contents/docs?ref=feature/x").is(200, "type", "dir", "entries.0.path", "docs/readme.rst")
	r.bob.get("/contents/a.txt?ref=nope").is(404, "message", "No commit found for the ref nope")
	r.bob.get("/readme").is(200, "name", "README.md")
	r.bob.get("/readme/docs?ref=feature/x").is(200, "path", "docs/readme.rst")
	assert.Equal(t, "Docs\n", r.nobody.get("https://raw.githubusercontent.com/acme/shop/feature/x/docs/readme.rst").is(200).body)

	var files []string
	for i := range 1001 {
		files = append(files, fmt.Sprint("wide/", i), "x")
	}
	r.push("main", files...)
	r.bob.get("/contents/wide").is(200, "#", 1000)
}

func TestLinksAndSubmodules(t *testing.T) {
	r := shop{}.start(t)
	tree := r.bob.post("/git/trees", `{"base_tree":%q,"tree":[
		{"path":"good","mode":"120000","type":"blob","content":"README.md"},
		{"path":"dangling","mode":"120000","type":"blob","content":"../out"},
		{"path":"lib","mode":"160000","type":"commit","sha":%q},
		{"path":".gitmodules","mode":"100644","type":"blob","content":"[submodule \"lib\"]\n\tpath = lib\n\turl = https://example.com/lib.git\n"}]}`,
		r.head("main"), strings.Repeat("1", 40)).is(201).at("sha")
	at := "?ref=" + r.bob.post("/git/commits", `{"message":"m","tree":%q}`, tree).is(201).at("sha")
	r.bob.get("/contents/good"+at).is(200, "type", "file", "content", "IyBTaG9wCg==\n")
	r.bob.get("/contents/dangling"+at).is(200, "type", "symlink", "target", "../out")
	r.bob.get("/contents/lib"+at).is(200, "type", "submodule", "submodule_git_url", "https://example.com/lib.git")
	r.bob.get("/contents"+at).is(200, `#(name=="lib").type`, "file")
}

func TestPrivateDownloadsExpire(t *testing.T) {
	r := shop{repo: "private: true"}.start(t)
	const raw = "https://raw.githubusercontent.com/acme/shop/main/README.md"
	r.nobody.get(raw).is(404)
	r.dave.get(raw).is(404)
	r.bob.get(raw).is(200)
	file, archive := r.bob.get("/contents/README.md").at("download_url"), r.bob.get("/tarball").is(302).header.Get("Location")
	assert.Equal(t, "# Shop\n", r.nobody.get(file).is(200).body)

	unzipped, err := gzip.NewReader(strings.NewReader(r.nobody.get(archive).is(200).body))
	require.NoError(t, err)
	var names []string
	for entries := tar.NewReader(unzipped); ; {
		entry, err := entries.Next()
		if err != nil {
			break
		}
		names = append(names, entry.Name)
	}
	assert.Contains(t, names, "acme-shop-"+r.head("main")[:7]+"/README.md")
	assert.True(t, strings.HasPrefix(r.nobody.get(r.bob.get("/zipball/fix").is(302).header.Get("Location")).is(200).body, "PK"))

	r.Do("clock", "advance", "6m")
	r.nobody.get(file).is(404)
	r.nobody.get(archive).is(404)
	r.nobody.get(r.bob.get("/contents/README.md").at("download_url")).is(200)
}

func TestDiffAddresses(t *testing.T) {
	r := shop{}.start(t)
	diff := r.bob.accepting("diff").get("/pulls/1").is(200).body
	moved := r.nobody.get(r.bob.get("/pulls/1").at("diff_url")).is(302).header.Get("Location")
	assert.Equal(t, diff, r.nobody.get(moved).is(200).body)
	assert.Equal(t, diff, r.nobody.get(r.GitHubURL+"/acme/shop/pull/1.diff").is(200).body)
	assert.Equal(t, diff, r.nobody.get(shopURL+"/compare/main...fix.diff").is(200).body)
	assert.Equal(t, diff, r.nobody.get(shopURL+"/commit/"+r.head("fix")+".diff").is(200).body)

	r.push("fix", "second", "2\n")
	work := r.bob.clone()
	work.write("../series", r.bob.accepting("patch").get("/pulls/1").is(200).body)
	work.git("am", "../series")
	assert.Equal(t, work.rev("origin/fix^{tree}"), work.rev("HEAD^{tree}"))
	assert.Equal(t, "3\n", work.git("rev-list", "--count", "HEAD"))
}

func TestEmptyRepository(t *testing.T) {
	r := start(t, "users: [alice]\norgs: {acme: [alice]}\nrepos: {acme/shop: {}}")
	r.alice.get("/contents").is(404, "message", "This repository is empty.")
	r.alice.get("/branches").is(200, "#", 0)
	for _, path := range []string{"/commits", "/commits/main", "/git/ref/heads/main", "/git/trees/main"} {
		r.alice.get(path).is(409, "message", "Git Repository is empty.")
	}
	r.alice.post("/git/blobs", `{"content":"x"}`).is(409)
	r.alice.clone()
	r.alice.put("README.md", "").is(201, "commit.parents", "[]")
	r.alice.get("/branches").is(200, "#.name", `["main"]`)
}
