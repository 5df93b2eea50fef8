package main

import (
	"testing"

	"github.com/forgerig/forgerig/harness"
	"github.com/google/go-github/v62/github"
)

func TestGreetsOnce(t *testing.T) {
	rig := harness.New(t)
	client := github.NewClient(rig.Client()).WithAuthToken(rig.Getenv("GITHUB_TOKEN"))
	for range 2 {
		if err := greet(t.Context(), client, "acme", "shop", 1); err != nil {
			t.Fatal(err)
		}
	}
	rig.RequireCount(1, "github", "POST", "status=201", "body.body=Thanks, @bob!")
}
