package main

import (
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/tidwall/gjson"
)

// step does some work once, and prints its time.
func step(work string, do func()) { report(work, timed(do)) }

// faces times a whole run on a world, with one GET, through each of the three faces.
func (b *bench) faces(work, text, path string) {
	step(work+": a whole run from Go", func() {
		r := b.rig(text)
		r.get(path)
		r.finish()
	})
	curl := `curl -fsS -H "Authorization: Bearer $GITHUB_TOKEN" https://api.github.com` + path
	file := b.write("faces.txtar", text)
	step("with `forgerig run`", func() { output(program("forgerig", "run", "--world", file, "--", "sh", "-c", curl)) })
	report("as a scenario", b.test("exec sh -c '"+curl+"'\n"+text, 1).wall)
}

func bigPull(b *bench) {
	const files = 3000
	text := repeat(40, "line #\n")
	text = world("", shop) + repeat(files, "-- main/pkg#/a.go --\n"+text+"-- fix/pkg#/a.go --\n"+text+"more in #\n")
	b.faces("a pull request of 3,000 files", text, "/repos/acme/shop/pulls/1")
	r := b.rig(text)
	expect(gjson.GetBytes(r.get("/repos/acme/shop/pulls/1"), "changed_files").Int() == files+1, "the pull request lacks files")
	step("its 30 pages of files", func() {
		for page := range files / 100 {
			r.get(fmt.Sprint("/repos/acme/shop/pulls/1/files?per_page=100&page=", page+1))
		}
	})
	step("a review with 100 comments", func() {
		comments := repeat(100, `,{"path":"pkg#/a.go","line":41,"body":"Why?"}`)[1:]
		r.call(http.MethodPost, "/repos/acme/shop/pulls/1/reviews", `{"event":"COMMENT","body":"Hm","comments":[`+comments+`]}`)
	})
	step("merging it, and the closing checks", func() {
		r.call(http.MethodPut, "/repos/acme/shop/pulls/1/merge", "{}")
		r.finish()
	})
}

func git(dir string, env []string, args ...string) {
	cmd := exec.Command("git", append([]string{"-c", "user.name=bench", "-c", "user.email=bench@example.com"}, args...)...)
	cmd.Dir, cmd.Env = dir, env
	output(cmd)
}

func bigRepo(b *bench) {
	random, source := rand.NewChaCha8([32]byte{}), filepath.Join(b.dir, "source")
	for i := range 2000 {
		data := make([]byte, 25_000)
		must(random.Read(data))
		b.write(fmt.Sprintf("source/pkg%d/%d.txt", i%50, i), hex.EncodeToString(data))
	}
	plain := append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull)
	for _, args := range [][]string{{"init", "-b", "main"}, {"add", "."}, {"commit", "-m", "Start"}, {"repack", "-ad", "--window=0"}} {
		git(source, plain, args...)
	}

	var s *server
	step("a repository of 100 MB: `forgerig serve`, and GET a file", func() {
		s = b.serve("--world", b.write("world.yaml", "users: [acme]\nrepos: {acme/shop: {clone: source}, acme/copy: {}}\n"))
		s.call(http.MethodGet, "/repos/acme/shop/contents/pkg7/7.txt", "")
	})
	remote := "https://x:" + s.tokens[0] + "@github.com/acme/"
	local := timed(func() { git(b.dir, plain, "clone", "--bare", "--no-local", source, "local") })
	compare("cloning it", timed(func() { git(b.dir, s.environ(), "clone", "--bare", remote+"shop", "clone") }), "git alone", local, 0)
	git(b.dir, plain, "init", "--bare", "empty")
	local = timed(func() { git(source, plain, "push", "../empty", "main") })
	compare("pushing it", timed(func() { git(source, s.environ(), "push", remote+"copy", "main") }), "git alone", local, 0)
	step("the closing checks on that push", func() { check(s.stop()) })
}

func bigPrompt(b *bench) {
	r := b.rig(world("", shop+"inference: {models: {large: {context: 10000000}}}\nmodel: [{expect: 'line 199999 ', say: Fine, repeat: true}]\n"))
	model, peer := endpoint{"https://api.openai.com", r.Client(), []string{r.Getenv("OPENAI_API_KEY")}}, b.aimock("Fine")
	body := `{"model":"large","messages":[{"role":"user","content":"Review ` + repeat(200_000, `+\tline # of \"it\"\n`) + `"}]}`
	ask := func(e endpoint) func() time.Duration {
		return func() time.Duration { return timed(func() { e.call(http.MethodPost, "/v1/chat/completions", body) }) }
	}
	times := medians(*rounds, ask(model), ask(peer.endpoint))
	compare("a prompt of 5 MB", times[0], "aimock", times[1], 0)
	step("the closing checks on it", r.finish)
}

func bigWorld(b *bench) {
	const pulls = 1000
	b.faces("a world with 10,000 comments", withComments(10_000), "/repos/acme/shop/issues/1/comments")

	head, _, _ := strings.Cut(shop, "    branches:")
	yaml := head + "    branches:\n      main: {dir: main}\n" + repeat(pulls, "      b#: {from: main, dir: b#}\n") + "    pulls:\n" + repeat(pulls, "      - {title: Change, head: b#}\n")
	text := "-- world.yaml --\n" + yaml + "-- main/a --\n" + repeat(pulls, "-- b#/a --\n#\n")
	b.faces("a world with 1,000 pull requests", text, "/repos/acme/shop/pulls/1")
	r := b.rig(text)
	step("listing them all", func() {
		for page := range pulls / 100 {
			r.get(fmt.Sprint("/repos/acme/shop/pulls?per_page=100&page=", page+1))
		}
	})
	step("reading 100 of them", func() {
		for number := range 100 {
			r.get(fmt.Sprint("/repos/acme/shop/pulls/", number+1))
		}
	})
	step("a commit to their base", func() {
		r.call(http.MethodPut, "/repos/acme/shop/contents/new", `{"message":"Add","content":"aGk="}`)
	})
	r.finish()
}

// firstQuery needs a new process each time, since a schema is parsed once.
func firstQuery(b *bench) {
	const query = `{"query":"{repository(owner:\"acme\",name:\"shop\"){pullRequest(number:1){title author{login} comments(first:10){nodes{body}}}}}"}`
	var github endpoint
	ask := func() time.Duration {
		return timed(func() {
			answer := github.call(http.MethodPost, "/api/graphql", query)
			expect(gjson.GetBytes(answer, "data.repository.pullRequest.title").Exists(), "no title in %s", answer)
		})
	}
	times := medians(*rounds, func() time.Duration {
		s := b.serve()
		github = endpoint{s.env["FORGERIG_GITHUB_URL"], s.client, s.tokens}
		return ask()
	}, ask)
	compare("GitHub's first GraphQL query", times[0], "the second", times[1], 0)
}

func manyTokens(b *bench) {
	const n = 10_000
	r := b.rig(world("", shop+"apps: {reviewer: {permissions: {contents: read}, repos: [acme/shop]}}\n"))
	key := must(jwt.ParseRSAPrivateKeyFromPEM(must(os.ReadFile(r.Getenv("GITHUB_APP_PRIVATE_KEY_FILE")))))
	claims := jwt.RegisteredClaims{Issuer: r.Getenv("GITHUB_APP_ID"), IssuedAt: jwt.NewNumericDate(time.Now()), ExpiresAt: jwt.NewNumericDate(time.Now().Add(9 * time.Minute))}
	app := endpoint{r.url, r.client, []string{must(jwt.NewWithClaims(jwt.SigningMethodRS256, claims).SignedString(key))}}
	path := "/app/installations/" + r.Getenv("GITHUB_APP_INSTALLATION_ID") + "/access_tokens"
	mintAndUse := func() time.Duration {
		return timed(func() {
			token := gjson.GetBytes(app.call(http.MethodPost, path, ""), "token").String()
			endpoint{r.url, r.client, []string{token}}.call(http.MethodGet, "/repos/acme/shop", "")
		})
	}
	first := median(n/10, mintAndUse)
	median(n*8/10, mintAndUse)
	compare("minting and using a token, the last of 10,000", median(n/10, mintAndUse), "the first", first, 0)
	step("the closing checks on them", r.finish)
}
