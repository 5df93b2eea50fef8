package forge

import (
	"cmp"
	"time"

	"github.com/forgerig/forgerig/stubs/internal/lists"
)

// CommitComment is a comment on a commit, outside any pull request.
type CommitComment struct {
	Node
	Repo   *Repo
	Author *Account
	NewCommitComment
	CommitID             string
	CreatedAt, UpdatedAt time.Time
}

// NewCommitComment is what a client gives. Only the body is required.
type NewCommitComment struct {
	Body     string `json:"body"`
	Path     string `json:"path"`
	Position int    `json:"position"`
	Line     int    `json:"line"`
}

// CommitCommentCreated is the only change of a CommitComment that GitHub tells of.
type CommitCommentCreated struct {
	Change
	Comment *CommitComment
}

func checkCommitCommentBody(body string) error {
	switch {
	case isBlank(body):
		return Invalid("body-blank", FieldError{Resource: "CommitComment", Code: "missing_field", Field: "body"})
	case tooLong(body, MaxBody):
		return Invalid("body-too-long", FieldError{Resource: "CommitComment", Code: "custom", Field: "body", Message: "body is too long (maximum is 65536 characters)"})
	}
	return nil
}

// CommitComment returns a comment. It checks no permission.
func (r *Repo) CommitComment(id int64) (*CommitComment, error) {
	comment, ok := byID(r.CommitComments, id)
	if !ok {
		return nil, NotFound("%s has no commit comment %d", r.FullName(), id)
	}
	return comment, nil
}

// CommentsOn returns the comments on a commit.
func (r *Repo) CommentsOn(sha string) []*CommitComment {
	return lists.Where(r.CommitComments, func(c *CommitComment) bool { return c.CommitID == sha })
}

// CreateCommitComment adds a comment. Unlike a review comment, it is not checked against the diff.
func (f *Forge) CreateCommitComment(c *Caller, repo *Repo, sha string, from NewCommitComment) (*CommitComment, error) {
	if err := cmp.Or(c.Require(repo, NeedContentsWrite, RoleRead), checkCommitCommentBody(from.Body)); err != nil {
		return nil, err
	}
	comment := &CommitComment{Repo: repo, Author: c.Account, NewCommitComment: from, CommitID: sha, CreatedAt: f.Now(), UpdatedAt: f.Now()}
	comment.Node = f.newNode("CC", comment)
	repo.CommitComments = append(repo.CommitComments, comment)
	f.emit(CommitCommentCreated{c.change(repo, "created"), comment})
	return comment, nil
}

func (c *Caller) requireCommenter(comment *CommitComment) error {
	if c.Account == comment.Author {
		return c.Require(comment.Repo, NeedContentsWrite, RoleRead)
	}
	return c.Require(comment.Repo, NeedContentsWrite, RoleWrite)
}

// EditCommitComment replaces a comment's body.
func (f *Forge) EditCommitComment(c *Caller, comment *CommitComment, body string) error {
	err := cmp.Or(c.requireCommenter(comment), checkCommitCommentBody(body))
	if err == nil {
		comment.Body, comment.UpdatedAt = body, f.Now()
	}
	return err
}

// DeleteCommitComment removes a comment.
func (f *Forge) DeleteCommitComment(c *Caller, comment *CommitComment) error {
	err := c.requireCommenter(comment)
	if err == nil {
		comment.Repo.CommitComments = lists.Without(comment.Repo.CommitComments, comment)
		f.forget(comment.Node)
	}
	return err
}
