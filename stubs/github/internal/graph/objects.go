package graph

import (
	"bytes"
	"path"
	"strconv"
	"strings"

	"github.com/forgerig/forgerig/stubs/github/internal/forge"
	"github.com/forgerig/forgerig/stubs/github/internal/gitstore"
	"github.com/forgerig/forgerig/stubs/internal/graphql"
	"github.com/forgerig/forgerig/stubs/internal/lists"
)

// gitObject is a commit, tree, blob or annotated tag, as one repository shows it.
type gitObject struct {
	repo *forge.Repo
	id   string
	kind gitstore.Kind
	size int64
	// path is where a tree or blob was found, if it was found by its path.
	path string
	// commit and tag are set for those kinds.
	commit *gitstore.Commit
	tag    *gitstore.Tag
}

var gitTypes = map[gitstore.Kind]struct{ name, idPrefix string }{
	gitstore.KindCommit: {"Commit", "C"}, gitstore.KindTree: {"Tree", "TREE"}, gitstore.KindBlob: {"Blob", "B"}, gitstore.KindTag: {"Tag", "TA"},
}

func (o *gitObject) typeName() string { return gitTypes[o.kind].name }

// findObject returns nil if the repository has no such object.
func findObject(repo *forge.Repo, id string) *gitObject {
	if commit, err := repo.Objects.Commit(id); err == nil {
		return &gitObject{repo: repo, id: id, kind: gitstore.KindCommit, commit: commit}
	}
	kind, size, err := repo.Objects.Stat(id)
	if err != nil {
		return nil
	}
	o := &gitObject{repo: repo, id: id, kind: kind, size: size}
	if kind == gitstore.KindTag {
		o.tag, _ = repo.Objects.Tag(id) // Stat has found it
	}
	return o
}

// object returns nil for the empty id, which needs no permission.
func (s *session) object(repo *forge.Repo, id string) (*gitObject, error) {
	if id == "" {
		return nil, nil
	}
	return findObject(repo, id), s.read(repo, forge.NeedContentsRead)
}

// gitNode returns the ref or object that a node id stands for, or nil.
func (s *session) gitNode(nodeID string) any {
	prefix, repoID, key, _ := forge.ParseNodeID(nodeID)
	repo := s.Forge.RepoByID(repoID)
	if repo == nil {
		return nil
	}
	if found := findRef(repo, key); found != nil && prefix == "REF" {
		return found
	}
	if found := findObject(repo, key); found != nil && prefix == gitTypes[found.kind].idPrefix {
		return found
	}
	return nil
}

// treeEntry is an entry whose Path is from the root of the repository, where that is known.
type treeEntry struct {
	gitstore.Entry
	repo *forge.Repo
}

// object is nil for a submodule.
func (e *treeEntry) object() *gitObject {
	if e == nil {
		return nil
	}
	o := findObject(e.repo, e.ID)
	if o != nil {
		o.path = e.Path
	}
	return o
}

// entryAt returns nil if the commit, which may be nil, has nothing at the path.
func entryAt(repo *forge.Repo, commit *gitstore.Commit, at string) *treeEntry {
	if commit == nil {
		return nil
	}
	at = strings.TrimSuffix(at, "/")
	entry, err := repo.Objects.Lookup(commit.Tree, at)
	if entry.Path = at; err != nil {
		return nil
	}
	return &treeEntry{entry, repo}
}

func (s *session) objectByName(repo *forge.Repo, a struct{ Oid, Expression string }) (any, error) {
	if err := s.read(repo, forge.NeedContentsRead); err != nil {
		return nil, err
	}
	if a.Oid != "" {
		return findObject(repo, a.Oid), nil
	}
	if revision, at, hasPath := strings.Cut(a.Expression, ":"); hasPath {
		return entryAt(repo, repo.CommitAt(revision), at).object(), nil
	}
	id, ok := repo.ResolveCommit(a.Expression)
	if !ok {
		id, _ = repo.ResolveObject(a.Expression)
	}
	return s.object(repo, id)
}

func defineObjects(r *graphql.Resolvers) {
	graphql.WithArgs(graphql.Define[*session, *forge.Repo](r, "Repository"), "object", (*session).objectByName)

	all := graphql.Define[*session, *gitObject](r, "Commit", "Tree", "Blob", "Tag")
	all.Get("id", func(o *gitObject) any { return forge.NodeID(gitTypes[o.kind].idPrefix, o.repo.ID, o.id) })
	all.Get("oid", func(o *gitObject) any { return o.id })
	all.Get("abbreviatedOid", func(o *gitObject) any { return o.id[:7] })
	all.Get("repository", func(o *gitObject) any { return o.repo })
	all.Ask("commitUrl", func(s *session, o *gitObject) any { return s.Site.Web + commitPath(o) })

	tag := graphql.Define[*session, *gitObject](r, "Tag")
	tag.Get("name", func(o *gitObject) any { return o.tag.Name })
	tag.Get("message", func(o *gitObject) any { return o.tag.Message })
	tag.Ask("tagger", func(s *session, o *gitObject) any { return s.gitActor(o.tag.Tagger) })
	tag.Get("target", func(o *gitObject) any { return findObject(o.repo, o.tag.Object) })

	blob := graphql.Define[*session, *gitObject](r, "Blob")
	blob.Get("byteSize", func(o *gitObject) any { return o.size })
	blob.Always(false, "isTruncated")
	blob.Try("isBinary", func(_ *session, o *gitObject) (any, error) {
		text, err := o.text()
		return text == nil, err
	})
	blob.Try("text", func(_ *session, o *gitObject) (any, error) { return o.text() })
	defineTrees(r)
}

// text is nil for a blob that git would call binary.
func (o *gitObject) text() (*string, error) {
	data, err := o.repo.Objects.Blob(o.id)
	if bytes.IndexByte(data[:min(len(data), 8000)], 0) >= 0 {
		return nil, err
	}
	return new(string(data)), err
}

func defineTrees(r *graphql.Resolvers) {
	graphql.Define[*session, *gitObject](r, "Tree").Try("entries", func(_ *session, o *gitObject) (any, error) {
		entries, err := o.repo.Objects.Tree(o.id)
		return lists.Map(entries, func(e gitstore.Entry) *treeEntry {
			e.Path = path.Join(o.path, e.Path)
			return &treeEntry{e, o.repo}
		}), err
	})

	o := graphql.Define[*session, *treeEntry](r, "TreeEntry")
	o.Get("name", func(e *treeEntry) any { return path.Base(e.Path) })
	o.Get("path", func(e *treeEntry) any { return e.Path })
	o.Get("extension", func(e *treeEntry) any { return path.Ext(e.Path) })
	o.Get("type", func(e *treeEntry) any { return e.Mode.Kind().String() })
	o.Get("oid", func(e *treeEntry) any { return e.ID })
	o.Get("object", func(e *treeEntry) any { return e.object() })
	o.Get("repository", func(e *treeEntry) any { return e.repo })
	o.Try("mode", func(_ *session, e *treeEntry) (any, error) { return strconv.ParseInt(string(e.Mode), 8, 32) })
	o.Get("size", func(e *treeEntry) any {
		if o := e.object(); o != nil && o.kind == gitstore.KindBlob {
			return o.size
		}
		return 0
	})
}
