package rest

import (
	"strings"

	"github.com/forgerig/forgerig/stubs/github/internal/forge"
	"github.com/forgerig/forgerig/stubs/github/internal/gitstore"
	"github.com/forgerig/forgerig/stubs/internal/lists"
)

type gitRef struct {
	Ref    string     `json:"ref"`
	NodeID string     `json:"node_id"`
	URL    string     `json:"url"`
	Object ObjectLink `json:"object"`
}

func (c *call) objectLink(sha string) ObjectLink {
	kind, _, _ := c.repo.Objects.Stat(sha) // a ref or tag names only what the store has
	return ObjectLink{SHA: sha, Type: kind.String(), URL: c.objectURL(c.repo, kind, sha)}
}

func (c *call) gitRef(ref gitstore.Ref) gitRef {
	return gitRef{ref.Name, forge.NodeID("REF", c.repo.ID, ref.Name), c.RepoURL(c.repo) + "/git/" + escapePath(ref.Name), c.objectLink(ref.ID)}
}

func refOperations(t table) {
	t.add("git/get-ref", forge.NeedContentsRead, withCommits(getRef))
	t.add("git/list-matching-refs", forge.NeedContentsRead, withCommits(listMatchingRefs))
	t.add("git/create-ref", needFiles, createRef)
	t.add("git/update-ref", needFiles, updateRef)
	t.add("git/delete-ref", forge.NeedContentsWrite, func(c *call) error { return c.done(c.Forge.DeleteRef(c.Caller, c.repo, c.refName())) })
}

// withCommits refuses an empty repository.
func withCommits(handle handler) handler {
	return func(c *call) error {
		if err := c.repo.RequireCommits(); err != nil {
			return err
		}
		return handle(c)
	}
}

// refName is the full name of the ref in the path, where it goes without "refs/".
func (c *call) refName() string { return "refs/" + c.param("ref") }

// isOlderRefsPath reports whether the path is /git/refs, which GitHub still serves. There a name
// that is not exact gives pages of the refs that start with it.
func (c *call) isOlderRefsPath() bool { return strings.Contains(c.match.Path, "/git/refs") }

func getRef(c *call) error {
	if sha, ok := c.repo.Ref(c.refName()); ok {
		return c.ok(c.gitRef(gitstore.Ref{Name: c.refName(), ID: sha}))
	}
	if c.isOlderRefsPath() && c.repo.StoredRefs(c.refName()) != nil {
		return listMatchingRefs(c)
	}
	return forge.NotFound("%s has no ref %s; the path takes heads/BRANCH or tags/TAG", c.repo.FullName(), c.refName())
}

func listMatchingRefs(c *call) error {
	refs := c.repo.Refs(c.refName())
	if c.isOlderRefsPath() {
		refs = page(c, refs)
	}
	return c.ok(lists.Map(refs, c.gitRef))
}

type refBody struct {
	Ref   string `json:"ref"`
	SHA   string `json:"sha"`
	Force bool   `json:"force"`
}

func createRef(c *call) error {
	var body refBody
	if err := c.decode(&body); err != nil {
		return err
	}
	ref := gitstore.Ref{Name: body.Ref, ID: strings.ToLower(body.SHA)}
	if err := c.Forge.CreateRef(c.Caller, c.repo, ref.Name, ref.ID); err != nil {
		return err
	}
	wire := c.gitRef(ref)
	c.reply.location = wire.URL
	return c.created(wire)
}

func updateRef(c *call) error {
	var body refBody
	if err := c.decode(&body); err != nil {
		return err
	}
	ref := gitstore.Ref{Name: c.refName(), ID: strings.ToLower(body.SHA)}
	if err := c.Forge.UpdateRef(c.Caller, c.repo, ref.Name, ref.ID, body.Force); err != nil {
		return err
	}
	return c.ok(c.gitRef(ref))
}
