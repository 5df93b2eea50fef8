package forge

import (
	"cmp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/forgerig/forgerig/stubs/internal/lists"
)

// MaxBody is the most characters in the body of an issue, a pull request, a review or a comment.
const MaxBody = 65536

// Comment is a comment on an issue, or on a pull request as a whole.
type Comment struct {
	Node
	Reactable
	Issue  *Issue
	Author *Account
	Body   string
	// MinimizedReason is set while the comment is hidden.
	MinimizedReason      string
	LastEdit             Edit
	CreatedAt, UpdatedAt time.Time
}

// Edit says who last changed a body, and when. It is zero if nobody has.
type Edit struct {
	By *Account
	At time.Time
}

// CommentChanged is the creation, edit or deletion of a Comment.
type CommentChanged struct {
	Change
	Comment *Comment
}

// tooLong reports whether text has more characters than the limit.
func tooLong(text string, limit int) bool {
	return len(text) > limit && utf8.RuneCountInString(text) > limit
}

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }

func checkCommentBody(body string) error {
	problem := FieldError{Resource: "IssueComment", Code: "unprocessable", Field: "data"}
	switch {
	case isBlank(body):
		problem.Message = "Body cannot be blank"
		return Invalid("body-blank", problem)
	case tooLong(body, MaxBody):
		problem.Message = "Body is too long (maximum is 65536 characters)"
		return Invalid("body-too-long", problem).Because("the body has %d characters", utf8.RuneCountInString(body))
	}
	return nil
}

// Comment returns a comment that the caller may read.
func (f *Forge) Comment(c *Caller, repo *Repo, id int64) (*Comment, error) {
	comment, ok := byID(repo.Comments, id)
	if !ok {
		return nil, NotFound("%s has no issue comment %d; review comments are under /pulls/comments", repo.FullName(), id)
	}
	return comment, c.Require(repo, comment.Issue.ReadNeed(), RoleRead)
}

// HasVoice reports whether the caller may add to the conversation, and records no need.
func (c *Caller) HasVoice(issue *Issue) bool {
	return (&Caller{Account: c.Account, Token: c.Token}).requireVoice(issue) == nil
}

// requireVoice refuses a caller who may not add to the conversation.
func (c *Caller) requireVoice(issue *Issue) error {
	if err := c.Require(issue.Repo, issue.WriteNeed(), RoleRead); err != nil {
		return err
	}
	if issue.Locked && !c.Can(issue.Repo, issue.WriteNeed(), RoleWrite) {
		return Refuse(KindForbidden, "issue-locked", "Unable to create comment because issue is locked.")
	}
	return nil
}

// requireAuthorOr lets an author change what they wrote, and others only if they have the role.
func (c *Caller) requireAuthorOr(role Role, author *Account, issue *Issue) error {
	if c.Account == author {
		role = RoleRead
	}
	return c.Require(issue.Repo, issue.WriteNeed(), role)
}

// CreateComment adds a comment.
func (f *Forge) CreateComment(c *Caller, issue *Issue, body string) (*Comment, error) {
	if err := cmp.Or(c.requireVoice(issue), checkCommentBody(body)); err != nil {
		return nil, err
	}
	now := f.Now()
	comment := &Comment{Issue: issue, Author: c.Account, Body: body, CreatedAt: now, UpdatedAt: now}
	comment.Node = f.newNode("IC", comment)
	issue.Comments = append(issue.Comments, comment)
	issue.Repo.Comments = append(issue.Repo.Comments, comment)
	f.record(c, issue, IssueEvent{Event: "commented", Subject: comment})
	f.crossReference(c.Account, issue, body)
	f.emit(CommentChanged{c.change(issue.Repo, "created"), comment})
	return comment, nil
}

// EditComment replaces a comment's body.
func (f *Forge) EditComment(c *Caller, comment *Comment, body string) error {
	if err := cmp.Or(c.requireAuthorOr(RoleWrite, comment.Author, comment.Issue), checkCommentBody(body)); err != nil {
		return err
	}
	change := c.change(comment.Issue.Repo, "edited")
	if change.edit("body", &comment.Body, Some(body)); change.Before != nil {
		comment.LastEdit, comment.UpdatedAt, comment.Issue.UpdatedAt = Edit{c.Account, f.Now()}, f.Now(), f.Now()
		f.emit(CommentChanged{change, comment})
	}
	return nil
}

// MinimizeComment hides a comment for a reason, or shows it again if the reason is "".
func (f *Forge) MinimizeComment(c *Caller, comment *Comment, reason string) error {
	if err := c.requireAuthorOr(RoleTriage, comment.Author, comment.Issue); err != nil {
		return err
	}
	comment.MinimizedReason = reason
	return nil
}

// DeleteComment removes a comment.
func (f *Forge) DeleteComment(c *Caller, comment *Comment) error {
	issue := comment.Issue
	if err := c.requireAuthorOr(RoleWrite, comment.Author, issue); err != nil {
		return err
	}
	issue.Comments, issue.Repo.Comments = lists.Without(issue.Comments, comment), lists.Without(issue.Repo.Comments, comment)
	issue.Timeline = slices.DeleteFunc(issue.Timeline, func(e *IssueEvent) bool { return e.Subject == comment })
	issue.UpdatedAt = f.Now()
	f.forget(comment.Node)
	f.emit(CommentChanged{c.change(issue.Repo, "deleted"), comment})
	return nil
}
