package rest

import "github.com/forgerig/forgerig/stubs/github/internal/forge"

func repoOperations(t table) {
	t.add("repos/get", forge.NeedMetadata, func(c *call) error { return c.ok(c.FullRepo(c.repo)) })
}
