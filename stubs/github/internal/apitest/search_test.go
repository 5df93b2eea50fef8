package apitest

import (
	"net/url"
	"testing"
)

func TestSearch_ReposCommitsAndCode(t *testing.T) {
	r := shop{more: "acme/shop-vault: {private: true, branches: {main: {dir: main}}}\n  dave/shop: {fork_of: acme/shop}"}.start(t)
	search := func(c client, kind, query string) reply {
		return c.get(api + "/search/" + kind + "?q=" + url.QueryEscape(query))
	}
	search(r.alice, "repositories", "shop").is(200, "items.#.full_name", `["acme/shop","acme/shop-vault"]`)
	search(r.alice, "repositories", "org:acme is:private").is(200, "items.#.name", `["shop-vault"]`)
	search(r.dave, "repositories", "shop fork:true").is(200, "items.#.full_name", `["acme/shop","dave/shop"]`)

	head := r.push("main", "src/cart.go", "func Total() {}\n")
	search(r.alice, "commits", "hash:"+head[:7]).is(200, "items.#.sha", `["`+head+`"]`, "items.0.repository.name", "shop")
	search(r.alice, "commits", "hash:"+r.head("fix")).is(200, "total_count", 0)
	search(r.alice, "commits", "repo:acme/shop").is(422)

	search(r.alice, "code", "total extension:go path:src").is(200, "items.#.path", `["src/cart.go"]`)
	search(r.alice, "code", "total path:/").is(200, "total_count", 0)
	search(r.alice, "code", `"the same"`).is(200, "total_count", 2)
	search(r.dave, "code", `"the same"`).is(200, "items.#.repository.full_name", `["acme/shop"]`)
	search(r.dave, "code", "same repo:acme/shop-vault").is(422)
	search(r.nobody, "code", "same").is(401)

	search(r.alice, "code", "total language:go").is(501)
	r.Do("allow", "unmodelled")
}

func TestWorkflows_GoByIDOrFile(t *testing.T) {
	r := shop{}.start(t)
	r.alice.get("/actions/workflows").is(200, "total_count", 0)
	r.push("main", ".github/workflows/ci.yml", "name: CI\non: workflow_dispatch\n", ".github/workflows/notes.md", "")
	id := r.alice.get("/actions/workflows").is(200, "workflows.#.name", `["CI"]`).at("workflows.0.id")
	r.alice.get("/actions/workflows/ci.yml").is(200, "id", id)
	r.alice.get("/actions/workflows/CI").is(404)
	r.alice.post("/actions/workflows/"+id+"/dispatches", `{"ref":"main"}`).is(204)
	r.alice.post("/actions/workflows/ci.yml/dispatches", `{"ref":"main","return_run_details":true}`).is(200, "html_url", shopURL+"/actions/runs/30000000002")
}
