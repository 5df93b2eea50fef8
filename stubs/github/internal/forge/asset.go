package forge

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/forgerig/forgerig/stubs/internal/lists"
)

const maxAssets = 1000

var oddInAssetName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[^\w@+-]+`) })

// Asset is a file of a release.
type Asset struct {
	Node
	Release                          *Release
	Name, Label, ContentType, Digest string
	Data                             []byte
	Uploader                         *Account
	CreatedAt, UpdatedAt             time.Time
}

// AssetNamed returns one of the release's files, or nil.
func (r *Release) AssetNamed(name string) *Asset {
	return lists.First(r.Assets, func(a *Asset) bool { return strings.EqualFold(a.Name, name) })
}

// Asset returns a release's file by its id.
func (f *Forge) Asset(c *Caller, repo *Repo, id int64) (*Asset, error) {
	asset, ok := f.Node(NodeID("RA", id, "")).(*Asset)
	if !ok {
		return nil, NotFound("%s has no release asset %d", repo.FullName(), id)
	}
	_, err := f.Release(c, repo, asset.Release.ID)
	return asset, err
}

func errAsset(code, field, message string) *Error {
	return Invalid("asset-invalid", FieldError{Resource: "ReleaseAsset", Code: code, Field: field, Message: message})
}

// UploadAsset adds a file to a release. It reads the Name, Label, ContentType and Data that it is given.
func (f *Forge) UploadAsset(c *Caller, release *Release, asset *Asset) error {
	switch err := c.Require(release.Repo, NeedContentsWrite, RoleWrite); {
	case err != nil:
		return err
	case len(asset.Data) == 0:
		return errAsset("custom", "size", "size must be greater than or equal to 1")
	case asset.ContentType == "":
		return errAsset("missing_field", "content_type", "").Because("an upload needs a Content-Type header")
	case len(release.Assets) >= maxAssets:
		return errAsset("custom", "file_count", "file_count limited to 1000 assets per release")
	}
	asset.Release, asset.Uploader, asset.CreatedAt = release, c.Account, f.Now()
	if err := f.EditAsset(c, asset, asset.Name, asset.Label); err != nil {
		return err
	}
	asset.Node, asset.Digest = f.newNode("RA", asset), fmt.Sprintf("sha256:%x", sha256.Sum256(asset.Data))
	release.Assets = append(release.Assets, asset)
	return nil
}

// EditAsset renames a file. As GitHub does, it puts a period for each run of special characters.
func (f *Forge) EditAsset(c *Caller, asset *Asset, name, label string) error {
	name = strings.Trim(oddInAssetName().ReplaceAllString(name, "."), ".")
	switch err := c.Require(asset.Release.Repo, NeedContentsWrite, RoleWrite); {
	case err != nil:
		return err
	case name == "":
		return errAsset("missing_field", "name", "")
	case cmp.Or(asset.Release.AssetNamed(name), asset) != asset:
		return errAsset("already_exists", "name", "")
	}
	asset.Name, asset.Label, asset.UpdatedAt = name, label, f.Now()
	return nil
}

// DeleteAsset removes a file from its release.
func (f *Forge) DeleteAsset(c *Caller, asset *Asset) error {
	if err := c.Require(asset.Release.Repo, NeedContentsWrite, RoleWrite); err != nil {
		return err
	}
	asset.Release.Assets = lists.Without(asset.Release.Assets, asset)
	f.forget(asset.Node)
	return nil
}
