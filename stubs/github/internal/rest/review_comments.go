package rest

import (
	"encoding/json"
	"slices"

	"github.com/forgerig/forgerig/internal/plainjson"
	"github.com/forgerig/forgerig/stubs/github/internal/forge"
	"github.com/forgerig/forgerig/stubs/internal/lists"
)

// ReviewComment is a comment on a pull request's diff.
type ReviewComment struct {
	URL               string      `json:"url"`
	ReviewID          int64       `json:"pull_request_review_id"`
	ID                int64       `json:"id"`
	NodeID            string      `json:"node_id"`
	DiffHunk          string      `json:"diff_hunk"`
	Path              string      `json:"path"`
	CommitID          string      `json:"commit_id"`
	OriginalCommitID  string      `json:"original_commit_id"`
	User              *User       `json:"user"`
	Body              string      `json:"body"`
	CreatedAt         Time        `json:"created_at"`
	UpdatedAt         Time        `json:"updated_at"`
	HTMLURL           string      `json:"html_url"`
	PullRequestURL    string      `json:"pull_request_url"`
	AuthorAssociation string      `json:"author_association"`
	Links             ReviewLinks `json:"_links"`
	Reactions         Reactions   `json:"reactions"`
	*CommentLines
	InReplyToID      int64 `json:"in_reply_to_id,omitempty"`
	OriginalPosition int   `json:"original_position"`
	Position         int   `json:"position"`
}

// CommentLines is where a review comment is. Line and StartLine are null once it is outdated.
type CommentLines struct {
	StartLine         *int    `json:"start_line"`
	OriginalStartLine *int    `json:"original_start_line"`
	StartSide         *string `json:"start_side"`
	Line              *int    `json:"line"`
	OriginalLine      int     `json:"original_line"`
	Side              string  `json:"side"`
	SubjectType       string  `json:"subject_type"`
}

// ReviewComment renders a review comment.
func (v View) ReviewComment(comment *forge.ReviewComment) ReviewComment {
	thread, repo := comment.Thread, comment.Thread.Pull.Issue.Repo
	now, original := thread.Anchor, thread.Original
	url, pullURL := v.RepoURL(repo)+"/pulls/comments/"+itoa(comment.ID), v.pullURL(thread.Pull)
	page := v.IssuePage(thread.Pull.Issue) + "#discussion_r" + itoa(comment.ID)
	wire := ReviewComment{
		URL: url, ReviewID: comment.Review.ID, ID: comment.ID, NodeID: comment.NodeID, DiffHunk: thread.DiffHunk, Path: thread.Path,
		CommitID: now.CommitID, OriginalCommitID: original.CommitID, Position: now.Position, OriginalPosition: original.Position,
		User: v.User(comment.Author), AuthorAssociation: repo.Association(comment.Author), Body: comment.Body,
		CreatedAt: Time(comment.CreatedAt), UpdatedAt: Time(comment.UpdatedAt), Reactions: v.Reactions(url, &comment.Reactable),
		HTMLURL: page, PullRequestURL: pullURL, Links: ReviewLinks{Href{url}, Href{page}, Href{pullURL}},
		CommentLines: &CommentLines{
			OriginalStartLine: plainjson.OrNull(original.StartLine), StartSide: plainjson.OrNull(original.StartSide),
			OriginalLine: original.Line, Side: original.Side, SubjectType: "line",
		},
	}
	if !thread.Outdated {
		wire.Line, wire.StartLine = &now.Line, plainjson.OrNull(now.StartLine)
	}
	if thread.WholeFile {
		wire.SubjectType = "file"
	}
	if first := comment.ReplyTo(); first != nil {
		wire.InReplyToID = first.ID
	}
	return wire
}

func reviewCommentOperations(t table) {
	t.add("pulls/list-review-comments-for-repo", forge.NeedPullsRead, func(c *call) error { return listReviewComments(c, c.repo.ReviewComments) })
	t.add("pulls/list-review-comments", forge.NeedPullsRead, on(pullInPath, func(c *call, pull *forge.Pull) error { return listReviewComments(c, pull.Comments) }))
	t.add("pulls/create-review-comment", forge.NeedPullsWrite, on(pullInPath, createReviewComment)).judgesBody = true
	t.addReactions("for-pull-request-review-comment", "for-pull-request-comment", forge.NeedPullsRead, forge.NeedPullsWrite, reviewCommentReactions)
	t.add("pulls/create-reply-for-review-comment", forge.NeedPullsWrite, on(pullInPath, createReply))
	t.add("pulls/get-review-comment", forge.NeedPullsRead, on(reviewCommentInPath, func(c *call, comment *forge.ReviewComment) error {
		return c.ok(c.ReviewComment(comment))
	}))
	t.add("pulls/update-review-comment", forge.NeedPullsWrite, on(reviewCommentInPath, updateReviewComment))
	t.add("pulls/delete-review-comment", forge.NeedPullsWrite, on(reviewCommentInPath, func(c *call, comment *forge.ReviewComment) error {
		return c.done(c.Forge.DeleteReviewComment(c.Caller, comment))
	}))
}

func reviewCommentInPath(c *call) (*forge.ReviewComment, error) {
	return c.Forge.ReviewComment(c.Caller, c.repo, c.id("comment_id"))
}

func reviewCommentReactions(c *call) (reactionTarget, error) {
	comment, err := reviewCommentInPath(c)
	if err != nil {
		return reactionTarget{}, err
	}
	return reactionTarget{comment.Thread.Pull.Issue, &comment.Reactable}, nil
}

func listReviewComments(c *call, comments []*forge.ReviewComment) error {
	sort, since := c.query.Get("sort"), c.timeArg("since")
	if !since.IsZero() || sort == "updated" {
		comments = lists.Where(comments, func(comment *forge.ReviewComment) bool { return !comment.UpdatedAt.Before(since) })
	}
	if sort == "updated" {
		slices.SortStableFunc(comments, func(a, b *forge.ReviewComment) int { return a.UpdatedAt.Compare(b.UpdatedAt) })
	}
	if sort != "" && c.query.Get("direction") == "desc" {
		comments = pageBackwards(c, comments)
	} else {
		comments = page(c, comments)
	}
	if i := slices.IndexFunc(comments, func(comment *forge.ReviewComment) bool { return comment.Thread.Outdated }); i >= 0 {
		c.note("a comment on %s is outdated, so its line is null; original_line stays", comments[i].Thread.Path)
	}
	return c.ok(lists.Map(comments, c.ReviewComment))
}

func createReviewComment(c *call, pull *forge.Pull) error {
	var keys map[string]json.RawMessage
	if err := c.decode(&keys); err != nil {
		return err
	}
	form, err := matchCommentForm(keys, c.violations)
	if err != nil {
		return err
	}
	var body struct {
		forge.NewThread
		CommitID    string `json:"commit_id"`
		InReplyTo   int64  `json:"in_reply_to"`
		SubjectType string `json:"subject_type"`
	}
	if err := c.decode(&body); err != nil {
		return err
	}
	switch form {
	case "in_reply_to":
		parent, err := c.parentComment(pull, body.InReplyTo)
		if err != nil {
			return forge.Invalid("reply-parent", forge.FieldError{Resource: "PullRequestReviewComment", Code: "invalid", Field: "in_reply_to"}).Because("%v", err)
		}
		return c.createdComment(c.Forge.Reply(c.Caller, parent.Thread, nil, body.Body))
	case "position":
		body.Line.Set = false
	case "subject_type":
		body.WholeFile, body.Line.Set = body.SubjectType == "file", true
	}
	return c.createdComment(c.Forge.CreateReviewComment(c.Caller, pull, body.CommitID, body.NewThread))
}

func (c *call) createdComment(comment *forge.ReviewComment, err error) error {
	if err != nil {
		return err
	}
	wire := c.ReviewComment(comment)
	c.reply.location = wire.URL
	return c.created(wire)
}

func (c *call) parentComment(pull *forge.Pull, id int64) (*forge.ReviewComment, error) {
	parent, err := c.Forge.ReviewComment(c.Caller, c.repo, id)
	if err != nil || parent.Thread.Pull != pull {
		return nil, forge.Refuse(forge.KindNotFound, "reply-parent", "Parent comment not found").Because("pull request %d has no review comment %d", pull.Issue.Number, id)
	}
	return parent, nil
}

func (c *call) bodyText() (string, error) {
	var body struct {
		Body string `json:"body"`
	}
	err := c.decode(&body)
	return body.Body, err
}

func createReply(c *call, pull *forge.Pull) error {
	parent, err := c.parentComment(pull, c.id("comment_id"))
	if err != nil {
		return err
	}
	text, err := c.bodyText()
	if err != nil {
		return err
	}
	return c.createdComment(c.Forge.Reply(c.Caller, parent.Thread, nil, text))
}

func updateReviewComment(c *call, comment *forge.ReviewComment) error {
	text, err := c.bodyText()
	if err != nil {
		return err
	}
	if err := c.Forge.EditReviewComment(c.Caller, comment, text); err != nil {
		return err
	}
	return c.ok(c.ReviewComment(comment))
}
