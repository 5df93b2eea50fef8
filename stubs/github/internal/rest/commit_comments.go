package rest

import (
	"github.com/forgerig/forgerig/internal/plainjson"
	"github.com/forgerig/forgerig/stubs/github/internal/forge"
	"github.com/forgerig/forgerig/stubs/github/internal/gitstore"
)

// CommitComment is a comment on a commit.
type CommitComment struct {
	URL               string  `json:"url"`
	HTMLURL           string  `json:"html_url"`
	ID                int64   `json:"id"`
	NodeID            string  `json:"node_id"`
	User              *User   `json:"user"`
	Position          *int    `json:"position"`
	Line              *int    `json:"line"`
	Path              *string `json:"path"`
	CommitID          string  `json:"commit_id"`
	CreatedAt         Time    `json:"created_at"`
	UpdatedAt         Time    `json:"updated_at"`
	AuthorAssociation string  `json:"author_association"`
	Body              string  `json:"body"`
}

// CommitComment renders a comment on a commit.
func (v View) CommitComment(comment *forge.CommitComment) CommitComment {
	return CommitComment{
		URL:     v.RepoURL(comment.Repo) + "/comments/" + itoa(comment.ID),
		HTMLURL: v.RepoPage(comment.Repo) + "/commit/" + comment.CommitID + "#commitcomment-" + itoa(comment.ID),
		ID:      comment.ID, NodeID: comment.NodeID, User: v.User(comment.Author), AuthorAssociation: comment.Repo.Association(comment.Author),
		Position: plainjson.OrNull(comment.Position), Line: plainjson.OrNull(comment.Line), Path: plainjson.OrNull(comment.Path), CommitID: comment.CommitID,
		CreatedAt: Time(comment.CreatedAt), UpdatedAt: Time(comment.UpdatedAt), Body: comment.Body,
	}
}

func commitCommentOperations(t table) {
	t.add("repos/list-commit-comments-for-repo", forge.NeedMetadata, func(c *call) error { return list(c, c.repo.CommitComments, c.CommitComment) })
	t.add("repos/list-comments-for-commit", forge.NeedMetadata, on(commitAt("commit_sha"), func(c *call, commit *gitstore.Commit) error {
		return list(c, c.repo.CommentsOn(commit.ID), c.CommitComment)
	}))
	t.add("repos/create-commit-comment", forge.NeedContentsWrite, on(commitAt("commit_sha"), createCommitComment))
	t.add("repos/get-commit-comment", forge.NeedMetadata, on(commitCommentInPath, func(c *call, comment *forge.CommitComment) error {
		return c.ok(c.CommitComment(comment))
	}))
	t.add("repos/update-commit-comment", forge.NeedContentsWrite, on(commitCommentInPath, updateCommitComment))
	t.add("repos/delete-commit-comment", forge.NeedContentsWrite, on(commitCommentInPath, func(c *call, comment *forge.CommitComment) error {
		return c.done(c.Forge.DeleteCommitComment(c.Caller, comment))
	}))
}

func commitCommentInPath(c *call) (*forge.CommitComment, error) {
	return c.repo.CommitComment(c.id("comment_id"))
}

func createCommitComment(c *call, commit *gitstore.Commit) error {
	var from forge.NewCommitComment
	if err := c.decode(&from); err != nil {
		return err
	}
	comment, err := c.Forge.CreateCommitComment(c.Caller, c.repo, commit.ID, from)
	if err != nil {
		return err
	}
	return c.created(c.CommitComment(comment))
}

func updateCommitComment(c *call, comment *forge.CommitComment) error {
	text, err := c.bodyText()
	if err != nil {
		return err
	}
	if err := c.Forge.EditCommitComment(c.Caller, comment, text); err != nil {
		return err
	}
	return c.ok(c.CommitComment(comment))
}
