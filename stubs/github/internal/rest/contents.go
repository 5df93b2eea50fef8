package rest

import (
	"cmp"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/forgerig/forgerig/stubs/github/internal/forge"
	"github.com/forgerig/forgerig/stubs/github/internal/gitstore"
	"github.com/forgerig/forgerig/stubs/internal/lists"
)

const (
	maxInlineContent = 1 << 20
	maxListedEntries = 1000
	// Octokit reads a body as text, and not as bytes, only if it has a charset.
	rawType = "application/vnd.github.raw; charset=utf-8"
)

type content struct {
	Name            string    `json:"name"`
	Path            string    `json:"path"`
	SHA             string    `json:"sha"`
	Size            int64     `json:"size"`
	URL             string    `json:"url"`
	HTMLURL         *string   `json:"html_url"`
	GitURL          *string   `json:"git_url"`
	DownloadURL     *string   `json:"download_url"`
	Type            string    `json:"type"`
	Content         *string   `json:"content,omitempty"`
	Encoding        string    `json:"encoding,omitempty"`
	Target          string    `json:"target,omitempty"`
	SubmoduleGitURL *string   `json:"submodule_git_url,omitempty"`
	Entries         []content `json:"entries,omitzero"`
	Links           struct {
		Self string  `json:"self"`
		Git  *string `json:"git"`
		HTML *string `json:"html"`
	} `json:"_links"`
}

func contentOperations(t table) {
	t.add("repos/get-content", forge.NeedContentsRead, onSnapshot(getContent))
	t.add("repos/get-readme", forge.NeedContentsRead, onSnapshot(func(s snapshot) error { return s.readme(".github", "", "docs") }))
	t.add("repos/get-readme-in-directory", forge.NeedContentsRead, onSnapshot(func(s snapshot) error { return s.readme(s.param("dir")) }))
	t.add("repos/create-or-update-file-contents", needFiles, editFile)
	t.add("repos/delete-file", needFiles, editFile)
	t.add("repos/download-tarball-archive", forge.NeedContentsRead, redirectToArchive("tar.gz"))
	t.add("repos/download-zipball-archive", forge.NeedContentsRead, redirectToArchive("zip"))
}

// snapshot is a call about the files at one ref.
type snapshot struct {
	*call
	ref, tree string
}

func onSnapshot(handle func(snapshot) error) handler {
	return func(c *call) error {
		ref := cmp.Or(c.query.Get("ref"), c.repo.DefaultBranch)
		switch commit := c.repo.CommitAt(ref); {
		case c.repo.IsEmpty():
			return forge.Refuse(forge.KindNotFound, "repository-empty", "This repository is empty.")
		case commit == nil:
			return c.repo.NoBranch(forge.Refuse(forge.KindNotFound, "commit-missing", "No commit found for the ref "+ref), ref)
		default:
			return handle(snapshot{c, ref, commit.Tree})
		}
	}
}

// describe renders an entry as a folder lists it. There a submodule is a "file" in the older API version.
func (s snapshot) describe(entry gitstore.Entry) content {
	at := "/" + escapePath(s.ref) + "/" + escapePath(entry.Path)
	wire := content{
		Name: strings.TrimPrefix(path.Base("/"+entry.Path), "/"), Path: entry.Path, SHA: entry.ID, Type: "file",
		URL: s.RepoURL(s.repo) + "/contents/" + escapePath(entry.Path) + "?ref=" + url.QueryEscape(s.ref),
	}
	switch kind := entry.Mode.Kind(); kind {
	case gitstore.KindTree:
		wire.Type, wire.HTMLURL, wire.GitURL = "dir", new(s.RepoPage(s.repo)+"/tree"+at), new(s.objectURL(s.repo, kind, entry.ID))
	case gitstore.KindBlob:
		_, wire.Size, _ = s.repo.Objects.Stat(entry.ID) // a tree names only what the store has
		wire.HTMLURL, wire.GitURL = new(s.RepoPage(s.repo)+"/blob"+at), new(s.objectURL(s.repo, kind, entry.ID))
		wire.DownloadURL = new(s.download(s.Site.Raw, s.repo, at))
		s.reply.volatile = s.repo.Private
	}
	if entry.Mode == gitstore.ModeSymlink {
		wire.Type = "symlink"
	} else if entry.Mode == gitstore.ModeSubmodule && s.wantsLatest() {
		wire.Type = "submodule"
	}
	wire.Links.Self, wire.Links.Git, wire.Links.HTML = wire.URL, wire.GitURL, wire.HTMLURL
	return wire
}

func getContent(s snapshot) error {
	name := strings.Trim(s.param("path"), "/")
	entry, err := s.repo.Objects.Lookup(s.tree, name)
	if err != nil {
		return forge.NotFound("%s has nothing at %q in %s", s.repo.FullName(), name, s.ref)
	}
	switch entry.Mode {
	case gitstore.ModeDir:
		return s.folder(entry)
	case gitstore.ModeSubmodule:
		wire := s.describe(entry)
		wire.Type, wire.SubmoduleGitURL = "submodule", new(s.submoduleURL(entry.Path))
		return s.ok(wire)
	}
	return s.file(entry)
}

func (s snapshot) folder(folder gitstore.Entry) error {
	entries, err := s.repo.Objects.Tree(folder.ID)
	if err != nil {
		return err
	}
	listing := lists.Map(firstOf(entries, maxListedEntries), func(entry gitstore.Entry) content {
		entry.Path = path.Join(folder.Path, entry.Path)
		return s.describe(entry)
	})
	if s.media() != "object" {
		return s.ok(listing)
	}
	wire := s.describe(folder)
	wire.Entries = listing
	return s.ok(wire)
}

// file answers for a file or a link. A link to a plain file of the repository stands for that file.
func (s snapshot) file(entry gitstore.Entry) error {
	data, err := s.repo.Objects.Blob(entry.ID)
	if err != nil {
		return err
	}
	if entry.Mode == gitstore.ModeSymlink && !path.IsAbs(string(data)) {
		target, err := s.repo.Objects.Lookup(s.tree, path.Join(path.Dir(entry.Path), string(data)))
		if err == nil && (target.Mode == gitstore.ModeFile || target.Mode == gitstore.ModeExecutable) {
			return s.file(target)
		}
	}
	switch format := s.media(); {
	case len(data) > forge.MaxFileSize:
		return errBlobTooLarge()
	case format == "raw":
		return s.raw(rawType, data)
	case format == "html":
		return forge.Unmodelled("files rendered as HTML")
	}
	wire := s.describe(entry)
	switch {
	case entry.Mode == gitstore.ModeSymlink:
		wire.Target = string(data)
	case len(data) > maxInlineContent:
		wire.Content, wire.Encoding = new(""), "none"
		s.note("content is empty, since the file is over 1 MB; the raw media type gives its bytes")
	default:
		wire.Content, wire.Encoding = new(wrappedBase64(data)), "base64"
	}
	return s.ok(wire)
}

// submoduleURL reads .gitmodules, and returns "" if that does not say.
func (s snapshot) submoduleURL(at string) string {
	entry, _ := s.repo.Objects.Lookup(s.tree, ".gitmodules")
	data, _ := s.repo.Objects.Blob(entry.ID)
	for section := range strings.SplitSeq(string(data), "[submodule") {
		values := map[string]string{}
		for line := range strings.Lines(section) {
			key, value, _ := strings.Cut(line, "=")
			values[strings.TrimSpace(key)] = strings.TrimSpace(value)
		}
		if values["path"] == at {
			return values["url"]
		}
	}
	return ""
}

// readme answers with the README of the first folder that has one. Markdown is preferred.
func (s snapshot) readme(folders ...string) error {
	for _, name := range folders {
		folder, _ := s.repo.Objects.Lookup(s.tree, name) // a missing folder has no entries
		entries, _ := s.repo.Objects.Tree(folder.ID)
		found := lists.Where(entries, func(entry gitstore.Entry) bool {
			return entry.Mode.Kind() == gitstore.KindBlob && strings.EqualFold(strings.TrimSuffix(entry.Path, path.Ext(entry.Path)), "readme")
		})
		if len(found) > 0 {
			entry := found[max(slices.IndexFunc(found, func(e gitstore.Entry) bool { return strings.EqualFold(e.Path, "readme.md") }), 0)]
			entry.Path = path.Join(name, entry.Path)
			return s.file(entry)
		}
	}
	return forge.NotFound("%s has no README there in %s", s.repo.FullName(), s.ref)
}

// editFile writes a file, or deletes it.
func editFile(c *call) error {
	var body struct {
		Message, Content, SHA, Branch string
		Author, Committer             *identity
	}
	if err := c.decode(&body); err != nil {
		return err
	}
	data, err := decodeBase64(body.Content)
	if err != nil {
		return err
	}
	edit := forge.FileEdit{
		Path: c.param("path"), Message: body.Message, Branch: body.Branch, SHA: body.SHA, Content: data, Delete: c.request.Method == http.MethodDelete,
		Author: (*forge.Identity)(body.Author), Committer: (*forge.Identity)(body.Committer),
	}
	sha, created, err := c.Forge.EditFile(c.Caller, c.repo, edit)
	if err != nil {
		return err
	}
	commit := c.repo.CommitAt(sha)
	wire := struct {
		Content *content  `json:"content"`
		Commit  GitCommit `json:"commit"`
	}{Commit: c.GitCommit(c.repo, commit)}
	if entry, err := c.repo.Objects.Lookup(commit.Tree, edit.Path); err == nil {
		wire.Content = new(snapshot{c, cmp.Or(body.Branch, c.repo.DefaultBranch), commit.Tree}.describe(entry))
	}
	if created {
		return c.created(wire)
	}
	return c.ok(wire)
}
