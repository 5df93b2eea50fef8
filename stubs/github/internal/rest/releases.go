package rest

import (
	"cmp"
	"slices"
	"strings"

	"github.com/forgerig/forgerig/internal/plainjson"
	"github.com/forgerig/forgerig/stubs/github/internal/forge"
	"github.com/forgerig/forgerig/stubs/internal/lists"
)

func releaseOperations(t table) {
	read, write := forge.NeedContentsRead, forge.NeedContentsWrite
	t.add("repos/list-releases", read, listReleases)
	t.add("repos/create-release", needFiles, createRelease)
	t.add("repos/get-release", read, on(releaseInPath, getRelease))
	t.add("repos/get-latest-release", read, func(c *call) error { return getRelease(c, c.repo.LatestRelease()) })
	t.add("repos/get-release-by-tag", read, func(c *call) error { return getRelease(c, c.repo.ReleaseTagged(c.param("tag"))) })
	t.add("repos/update-release", write, on(releaseInPath, updateRelease))
	t.add("repos/delete-release", write, on(releaseInPath, func(c *call, release *forge.Release) error {
		return c.done(c.Forge.DeleteRelease(c.Caller, release))
	}))
	t.add("repos/generate-release-notes", write, generateNotes)
	assetOperations(t)
}

// Release is a release.
type Release struct {
	URL       string `json:"url"`
	AssetsURL string `json:"assets_url"`
	UploadURL string `json:"upload_url"`
	HTMLURL   string `json:"html_url"`
	ID        int64  `json:"id"`
	NodeID    string `json:"node_id"`
	Author    *User  `json:"author"`
	forge.ReleaseFields
	// Name and Body replace those of the fields, to be null when empty.
	Name        *string `json:"name"`
	Body        *string `json:"body"`
	Immutable   bool    `json:"immutable"`
	CreatedAt   Time    `json:"created_at"`
	UpdatedAt   Time    `json:"updated_at"`
	PublishedAt Time    `json:"published_at"`
	Assets      []Asset `json:"assets"`
	TarballURL  *string `json:"tarball_url"`
	ZipballURL  *string `json:"zipball_url"`
}

// Release renders a release.
func (v View) Release(r *forge.Release) Release {
	repo, path, tag := v.RepoURL(r.Repo), "/repos/"+r.Repo.FullName()+"/releases/"+itoa(r.ID), escapePath(r.Tag)
	wire := Release{
		URL: v.Site.API + path, AssetsURL: v.Site.API + path + "/assets", UploadURL: v.Site.Uploads + path + "/assets{?name,label}",
		HTMLURL: v.RepoPage(r.Repo) + "/releases/tag/" + tag, ID: r.ID, NodeID: r.NodeID, Author: v.User(r.Author),
		ReleaseFields: r.ReleaseFields, Name: plainjson.OrNull(r.Name), Body: plainjson.OrNull(r.Body), Assets: lists.Map(r.Assets, v.Asset),
		CreatedAt: Time(r.CreatedAt), UpdatedAt: Time(r.UpdatedAt), PublishedAt: Time(r.PublishedAt),
	}
	if !r.Draft {
		wire.TarballURL, wire.ZipballURL = new(repo+"/tarball/"+tag), new(repo+"/zipball/"+tag)
	}
	return wire
}

func releaseInPath(c *call) (*forge.Release, error) {
	return c.Forge.Release(c.Caller, c.repo, c.id("release_id"))
}

func getRelease(c *call, release *forge.Release) error {
	if release == nil {
		return forge.NotFound("%s has no such release; a draft is found only by its id, and a prerelease is never the latest", c.repo.FullName())
	}
	return c.ok(c.Release(release))
}

// listReleases puts drafts first, and then the newest.
func listReleases(c *call) error {
	releases := lists.Where(c.repo.Releases, c.Caller.SeesRelease)
	slices.SortStableFunc(releases, func(a, b *forge.Release) int { return a.CreatedAt.Compare(b.CreatedAt) })
	isDraft := func(r *forge.Release) bool { return r.Draft }
	drafts := lists.Where(releases, isDraft)
	for _, draft := range drafts {
		c.Caller.UsedRelease(draft)
	}
	return c.ok(lists.Map(pageBackwards(c, append(slices.DeleteFunc(releases, isDraft), drafts...)), c.Release))
}

type releaseInput struct {
	forge.ReleaseFields
	MakeLatest    string `json:"make_latest"`
	GenerateNotes bool   `json:"generate_release_notes"`
	PreviousTag   string `json:"previous_tag_name"`
}

func (c *call) releaseInput(start forge.ReleaseFields) (releaseInput, error) {
	in := releaseInput{ReleaseFields: start}
	err := cmp.Or(c.decode(&in), c.refuseUnmodelled("discussion_category_name", "configuration_file_path"))
	return in, err
}

func (c *call) notes(in releaseInput) (string, error) {
	if err := c.Caller.Require(c.repo, forge.NeedContentsWrite, forge.RoleWrite); err != nil {
		return "", err
	}
	return c.repo.ReleaseNotes(c.RepoPage(c.repo), in.Tag, in.Target, in.PreviousTag)
}

func createRelease(c *call) error {
	in, err := c.releaseInput(forge.ReleaseFields{})
	if err == nil && in.GenerateNotes {
		var notes string
		notes, err = c.notes(in)
		in.Name, in.Body = cmp.Or(in.Name, in.Tag), strings.TrimPrefix(in.Body+"\n\n"+notes, "\n\n")
	}
	if err != nil {
		return err
	}
	release, err := c.Forge.CreateRelease(c.Caller, c.repo, in.ReleaseFields, in.MakeLatest)
	if err != nil {
		return err
	}
	wire := c.Release(release)
	return c.createdAt(wire.URL, wire)
}

func updateRelease(c *call, release *forge.Release) error {
	in, err := c.releaseInput(release.ReleaseFields)
	if err != nil {
		return err
	}
	return cmp.Or(c.Forge.EditRelease(c.Caller, release, in.ReleaseFields, in.MakeLatest), getRelease(c, release))
}

func generateNotes(c *call) error {
	in, err := c.releaseInput(forge.ReleaseFields{})
	if err != nil {
		return err
	}
	notes, err := c.notes(in)
	return cmp.Or(err, c.ok(struct {
		Name string `json:"name"`
		Body string `json:"body"`
	}{in.Tag, notes}))
}
