package apitest

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/forgerig/forgerig/fixtures"
	"github.com/forgerig/forgerig/harness"
)

const richWorld = `-- world.yaml --
users: [alice, bob]
orgs: {acme: [alice, bob]}
repos:
  acme/shop:
    branches:
      main: {dir: one, commits: [{dir: two, message: Second, author: bob}]}
      old: {from: main~1, delete: [gone]}
      done: {from: main, rename: {f: g}}
    tags: {v1: main}
    pulls:
      - title: Remove
        head: old
        reviews: [{author: bob, event: approve, comments: [{path: gone, line: 1, side: LEFT, body: Good}]}]
      - {title: Rename, head: done, state: merged}
-- one/f --
1
-- one/gone --
soon
-- two/f --
2
`

func TestSameWorldGivesSameCommits(t *testing.T) {
	first, second := start(t, richWorld), start(t, richWorld)
	second.Do("clock", "advance", "1h")
	for _, ref := range []string{"main", "old", "v1", "pull/1/merge"} {
		assert.Equal(t, first.head(ref), second.head(ref))
	}
	assert.Equal(t, first.push("old", "x", "x"), second.push("old", "x", "x"))

	first.alice.get("/commits").is(200, "#.commit.message", `["Merge pull request #2 from acme/done\n\nRename","Update done","Second","Initial commit"]`, "2.author.login", "bob")
	first.alice.get("/compare/v1...old").is(200, "behind_by", 1, "files.0.status", "removed")
	first.alice.get("/pulls/1/reviews").is(200, "0.state", "APPROVED")
	first.alice.get("/pulls/1/comments").is(200, "0.side", "LEFT")
}

func TestSeedFromALocalClone(t *testing.T) {
	source := shop{}.start(t).bob
	for _, flags := range [][]string{nil, {"--depth=1", "--no-single-branch"}} {
		local := source.clone(flags...)
		local.git("checkout", "-b", "topic")
		sha := local.commit("Local work", "local.txt", "x\n")
		r := start(t, fmt.Sprintf("users: [alice]\norgs: {acme: [alice]}\nrepos: {acme/shop: {clone: %q, pulls: [{title: T, head: topic}]}}", local.dir))
		r.alice.get("/branches").is(200, "#.name", `["fix","main","topic"]`)
		r.alice.get("/pulls/1").is(200, "head.sha", sha, "base.ref", "main", "changed_files", 1)
		r.alice.merge("").is(200)
		assert.Equal(t, "x\n", r.alice.clone().git("show", "HEAD:local.txt"))
		assert.Equal(t, sha+"\n", local.git("rev-list", "--all", "-1", "--grep=Local", "--grep=Merge"), "the clone is only read")
	}
}

func TestWorldThatGitHubWouldRefuse(t *testing.T) {
	for repo, want := range map[string]string{
		`{branches: {main: {message: m}, same: {from: main}}, pulls: [{title: T, head: same}]}`: "No commits between main and same",
		`{branches: {main: {message: m}, b: {from: main, delete: [nope]}}}`:                     `"nope"`,
		`{branches: {main: {message: m}, main/b: {from: main}}}`:                                "main/b",
		`{branches: {main: {message: m}, b: {from: main~3}}}`:                                   "main",
	} {
		world, err := fixtures.Parse("users: [alice]\nrepos: {alice/shop: " + repo + "}")
		if err == nil {
			_, err = harness.Start(harness.Config{World: world})
		}
		require.ErrorContains(t, err, want)
	}
}
