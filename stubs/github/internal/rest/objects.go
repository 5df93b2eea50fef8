package rest

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io/fs"
	"net/http"
	"slices"
	"strings"

	"github.com/forgerig/forgerig/internal/contract"
	"github.com/forgerig/forgerig/stubs/github/internal/forge"
	"github.com/forgerig/forgerig/stubs/github/internal/gitstore"
)

const maxTreeEntries = 100_000

func objectOperations(t table) {
	t.add("git/get-blob", forge.NeedContentsRead, withCommits(getBlob))
	t.add("git/create-blob", forge.NeedContentsWrite, createBlob)
	t.add("git/get-tree", forge.NeedContentsRead, withCommits(getTree))
	t.add("git/create-tree", forge.NeedContentsWrite, createTree)
	t.add("git/get-commit", forge.NeedContentsRead, withCommits(getGitCommit))
	t.add("git/create-commit", forge.NeedContentsWrite, createGitCommit)
	t.add("git/get-tag", forge.NeedContentsRead, withCommits(getTagObject))
	t.add("git/create-tag", forge.NeedContentsWrite, createTagObject)
}

// wrappedBase64 breaks lines after 60 characters, as GitHub does; a strict decoder fails on that.
func wrappedBase64(data []byte) string {
	out := make([]byte, 0, len(data)/45*61+62)
	for line := range slices.Chunk(data, 45) {
		out = append(base64.StdEncoding.AppendEncode(out, line), '\n')
	}
	return string(out)
}

// decodeBase64 takes line breaks, and padding or none.
func decodeBase64(text string) ([]byte, error) {
	data, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(text, "=\r\n"))
	if err != nil {
		return nil, forge.Refuse(forge.KindInvalid, "content-not-base64", "content is not valid Base64")
	}
	return data, nil
}

func errBlobTooLarge() error {
	err := forge.Invalid("file-too-large", forge.FieldError{Resource: "Blob", Field: "data", Code: "too_large"})
	err.Kind, err.Message = forge.KindForbidden, "This API returns blobs up to 100 MB in size. The requested blob is too large to fetch via the API."
	return err
}

func getBlob(c *call) error {
	sha := c.param("file_sha")
	if !gitstore.IsID(sha) {
		return forge.NotSHA("sha")
	}
	data, err := c.repo.Objects.Blob(sha)
	switch {
	case errors.Is(err, gitstore.ErrNotFound):
		return forge.NotFound("%s has no blob %s", c.repo.FullName(), sha)
	case err != nil:
		return err
	case len(data) > forge.MaxFileSize:
		return errBlobTooLarge()
	case c.media() == "raw":
		return c.raw(rawType, data)
	}
	return c.ok(struct {
		SHA      string `json:"sha"`
		NodeID   string `json:"node_id"`
		Size     int    `json:"size"`
		URL      string `json:"url"`
		Content  string `json:"content"`
		Encoding string `json:"encoding"`
	}{sha, forge.NodeID("B", c.repo.ID, sha), len(data), c.objectURL(c.repo, gitstore.KindBlob, sha), wrappedBase64(data), "base64"})
}

func createBlob(c *call) (err error) {
	var body struct {
		Content  string `json:"content"`
		Encoding string `json:"encoding"`
	}
	if err := c.decode(&body); err != nil {
		return err
	}
	data := []byte(body.Content)
	switch strings.ToLower(body.Encoding) {
	case "", "utf-8", "utf8":
	case "base64":
		data, err = decodeBase64(body.Content)
	default:
		err = forge.Refuse(forge.KindInvalid, "blob-encoding", "encoding must be utf-8 or base64")
	}
	if err != nil {
		return err
	}
	sha, err := c.Forge.CreateBlob(c.Caller, c.repo, data)
	if err != nil {
		return err
	}
	c.reply.location = c.objectURL(c.repo, gitstore.KindBlob, sha)
	return c.created(ObjectLink{SHA: sha, URL: c.reply.location})
}

type gitTree struct {
	SHA       string      `json:"sha"`
	URL       string      `json:"url"`
	Tree      []treeEntry `json:"tree"`
	Truncated bool        `json:"truncated"`
}

type treeEntry struct {
	Path string        `json:"path"`
	Mode gitstore.Mode `json:"mode"`
	Type string        `json:"type"`
	SHA  string        `json:"sha"`
	Size *int64        `json:"size,omitempty"`
	URL  string        `json:"url,omitempty"`
}

// gitTree lists a tree under the id that was asked for, which may be its commit's.
func (c *call) gitTree(asked, tree string, recursive bool) (gitTree, error) {
	wire := gitTree{SHA: asked, URL: c.objectURL(c.repo, gitstore.KindTree, asked), Tree: []treeEntry{}}
	err := c.repo.Objects.Walk(tree, func(entry gitstore.Entry) (err error) {
		if wire.Truncated = len(wire.Tree) == maxTreeEntries; wire.Truncated {
			return fs.SkipDir
		}
		kind := entry.Mode.Kind()
		item := treeEntry{Path: entry.Path, Mode: entry.Mode, Type: kind.String(), SHA: entry.ID}
		if kind != gitstore.KindCommit {
			item.URL = c.objectURL(c.repo, kind, entry.ID)
		}
		if kind == gitstore.KindBlob {
			item.Size = new(int64)
			_, *item.Size, err = c.repo.Objects.Stat(entry.ID)
		}
		if wire.Tree = append(wire.Tree, item); err == nil && !recursive {
			return fs.SkipDir
		}
		return err
	})
	return wire, err
}

// getTree takes a tree, a commit, a ref, or any of them and ":path".
func getTree(c *call) error {
	name, path, _ := strings.Cut(c.param("tree_sha"), ":")
	asked, _ := c.repo.ResolveObject(name)
	tree := asked
	if commit := c.repo.CommitAt(name); commit != nil {
		asked, tree = commit.ID, commit.Tree
	}
	if path != "" {
		entry, _ := c.repo.Objects.Lookup(tree, path) // refused below if it is missing
		asked, tree = entry.ID, entry.ID
	}
	switch {
	case c.repo.Objects.Has(gitstore.KindBlob, tree):
		return forge.Refuse(forge.KindInvalid, "object-not-tree", "Invalid object requested. SHA must identify a commit or a tree.")
	case !c.repo.Objects.Has(gitstore.KindTree, tree):
		return forge.NotFound("%s has no tree, commit or ref %q", c.repo.FullName(), c.param("tree_sha"))
	}
	wire, err := c.gitTree(asked, tree, c.query.Has("recursive"))
	return cmp.Or(err, c.ok(wire))
}

func createTree(c *call) error {
	var body struct {
		Base string           `json:"base_tree"`
		Tree []forge.TreeItem `json:"tree"`
	}
	if err := c.decode(&body); err != nil {
		return err
	}
	sha, err := c.Forge.CreateTree(c.Caller, c.repo, body.Base, body.Tree)
	if err != nil {
		return err
	}
	wire, err := c.gitTree(sha, sha, false)
	c.reply.location = wire.URL
	return cmp.Or(err, c.created(wire))
}

// identity is an author, committer or tagger in a request.
type identity forge.Identity

// UnmarshalJSON implements json.Unmarshaler.
func (i *identity) UnmarshalJSON(data []byte) error {
	var given struct{ Name, Email, Date string }
	err := json.Unmarshal(data, &given)
	if i.Name, i.Email = given.Name, given.Email; err == nil && given.Date != "" {
		i.Date, err = contract.ParseTime(given.Date)
	}
	return err
}

func getGitCommit(c *call) error {
	commit, err := c.repo.Objects.Commit(c.param("commit_sha"))
	if errors.Is(err, gitstore.ErrNotFound) {
		return forge.NotFound("%s has no commit %q; this operation takes all 40 digits, and no branch", c.repo.FullName(), c.param("commit_sha"))
	} else if err != nil {
		return err
	}
	return c.ok(c.GitCommit(c.repo, commit))
}

func createGitCommit(c *call) error {
	var body struct {
		Message, Tree, Signature string
		Parents                  []string
		Author, Committer        *identity
	}
	if err := c.decode(&body); err != nil {
		return err
	}
	sha, err := c.Forge.CreateCommit(c.Caller, c.repo, forge.NewCommit{
		Message: body.Message, Tree: body.Tree, Signature: body.Signature, Parents: body.Parents,
		Author: (*forge.Identity)(body.Author), Committer: (*forge.Identity)(body.Committer),
	})
	if err != nil {
		return err
	}
	wire := c.GitCommit(c.repo, c.repo.CommitAt(sha))
	c.reply.location = wire.URL
	return c.created(wire)
}

type gitTag struct {
	NodeID       string       `json:"node_id"`
	SHA          string       `json:"sha"`
	URL          string       `json:"url"`
	Tagger       GitUser      `json:"tagger"`
	Object       ObjectLink   `json:"object"`
	Tag          string       `json:"tag"`
	Message      string       `json:"message"`
	Verification Verification `json:"verification"`
}

func (c *call) answerTag(status int, sha string) error {
	tag, err := c.repo.Objects.Tag(sha)
	if errors.Is(err, gitstore.ErrNotFound) {
		return forge.NotFound("%s has no annotated tag %q; a lightweight tag's ref names the commit itself", c.repo.FullName(), sha)
	} else if err != nil {
		return err
	}
	return c.json(status, gitTag{
		NodeID: forge.NodeID("TA", c.repo.ID, sha), SHA: sha, URL: c.objectURL(c.repo, gitstore.KindTag, sha), Tagger: gitUser(tag.Tagger),
		Object: c.objectLink(tag.Object), Tag: tag.Name, Message: tag.Message, Verification: Verification{Reason: "unsigned"},
	})
}

func getTagObject(c *call) error { return c.answerTag(http.StatusOK, c.param("tag_sha")) }

func createTagObject(c *call) error {
	var body struct {
		Tag, Message, Object, Type string
		Tagger                     *identity
	}
	if err := c.decode(&body); err != nil {
		return err
	}
	tag := gitstore.Tag{Name: body.Tag, Message: body.Message, Object: body.Object}
	sha, err := c.Forge.CreateTagObject(c.Caller, c.repo, tag, body.Type, (*forge.Identity)(body.Tagger))
	if err != nil {
		return err
	}
	return c.answerTag(http.StatusCreated, sha)
}
