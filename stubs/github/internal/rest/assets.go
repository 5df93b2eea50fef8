package rest

import (
	"bytes"
	"cmp"
	"net/url"
	"strings"

	"github.com/forgerig/forgerig/stubs"
	"github.com/forgerig/forgerig/stubs/github/internal/forge"
)

const binaryType = "application/octet-stream"

func assetOperations(t table) {
	read, write := forge.NeedContentsRead, forge.NeedContentsWrite
	t.add("repos/upload-release-asset", write, on(releaseInPath, uploadAsset))
	t.add("repos/list-release-assets", read, on(releaseInPath, func(c *call, release *forge.Release) error { return list(c, release.Assets, c.Asset) }))
	t.add("repos/get-release-asset", read, on(assetInPath, getAsset))
	t.add("repos/update-release-asset", write, on(assetInPath, updateAsset))
	t.add("repos/delete-release-asset", write, on(assetInPath, func(c *call, asset *forge.Asset) error {
		return c.done(c.Forge.DeleteAsset(c.Caller, asset))
	}))
}

// Asset is a file of a release.
type Asset struct {
	URL           string `json:"url"`
	ID            int64  `json:"id"`
	NodeID        string `json:"node_id"`
	Name          string `json:"name"`
	Label         string `json:"label"`
	Uploader      *User  `json:"uploader"`
	ContentType   string `json:"content_type"`
	State         string `json:"state"`
	Size          int    `json:"size"`
	Digest        string `json:"digest"`
	DownloadCount int    `json:"download_count"`
	CreatedAt     Time   `json:"created_at"`
	UpdatedAt     Time   `json:"updated_at"`
	DownloadURL   string `json:"browser_download_url"`
}

// Asset renders a file of a release.
func (v View) Asset(a *forge.Asset) Asset {
	repo := a.Release.Repo
	return Asset{
		URL: v.RepoURL(repo) + "/releases/assets/" + itoa(a.ID), ID: a.ID, NodeID: a.NodeID, Name: a.Name, Label: a.Label,
		Uploader: v.User(a.Uploader), ContentType: a.ContentType, State: "uploaded", Size: len(a.Data), Digest: a.Digest,
		CreatedAt: Time(a.CreatedAt), UpdatedAt: Time(a.UpdatedAt),
		DownloadURL: v.RepoPage(repo) + "/releases/download/" + escapePath(a.Release.Tag) + "/" + url.PathEscape(a.Name),
	}
}

func assetInPath(c *call) (*forge.Asset, error) {
	return c.Forge.Asset(c.Caller, c.repo, c.id("asset_id"))
}

func uploadAsset(c *call, release *forge.Release) error {
	asset := &forge.Asset{Name: c.arg("name"), Label: c.arg("label"), ContentType: c.request.Header.Get("Content-Type"), Data: bytes.Clone(stubs.Body(c.request))}
	if err := c.Forge.UploadAsset(c.Caller, release, asset); err != nil {
		return err
	}
	return c.created(c.Asset(asset))
}

func getAsset(c *call, asset *forge.Asset) error {
	if strings.Contains(c.request.Header.Get("Accept"), binaryType) {
		return c.raw(binaryType, asset.Data)
	}
	return c.ok(c.Asset(asset))
}

func updateAsset(c *call, asset *forge.Asset) error {
	in := struct {
		Name  string `json:"name"`
		Label string `json:"label"`
	}{asset.Name, asset.Label}
	if err := c.decode(&in); err != nil {
		return err
	}
	return cmp.Or(c.Forge.EditAsset(c.Caller, asset, in.Name, in.Label), c.ok(c.Asset(asset)))
}

// downloadAsset serves a browser_download_url. The tag is empty for the latest release.
func downloadAsset(c *webCall) error {
	return c.onPublic(func(repo *forge.Repo) error {
		release := repo.LatestRelease()
		if tag := c.parts[0]; tag != "" {
			release = repo.ReleaseTagged(tag)
		}
		if release == nil || release.AssetNamed(c.parts[1]) == nil {
			return forge.NotFound("%s has no published release with that tag and file", repo.FullName())
		}
		return c.send(binaryType, release.AssetNamed(c.parts[1]).Data)
	})
}
