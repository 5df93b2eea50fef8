package forge

import (
	"cmp"
	"time"

	"github.com/forgerig/forgerig/stubs/internal/lists"
)

// Thread is a place in a pull request's diff, and the comments there.
type Thread struct {
	Node
	Pull *Pull
	Path string
	// WholeFile is set for a comment on no line in particular. It reads as line 1.
	WholeFile bool
	// DiffHunk is the patch up to the original line.
	DiffHunk string
	// Anchor follows pushes. Once the thread is Outdated, it is the last place that the thread had.
	Anchor, Original Anchor
	Outdated         bool
	// ResolvedBy is nil while the thread is unresolved.
	ResolvedBy *Account
	// Comments is never empty, and includes pending ones.
	Comments []*ReviewComment
}

// ReviewComment is a comment in a thread.
type ReviewComment struct {
	Node
	Reactable
	Thread *Thread
	Review *Review
	Author *Account
	Body   string
	// MinimizedReason is set while the comment is hidden.
	MinimizedReason      string
	LastEdit             Edit
	CreatedAt, UpdatedAt time.Time
}

// ReviewCommentChanged is the creation, edit or deletion of a published ReviewComment.
type ReviewCommentChanged struct {
	Change
	Comment *ReviewComment
}

// ThreadChanged is the resolving of a thread, or the reverse.
type ThreadChanged struct {
	Change
	Thread *Thread
}

// VisibleTo reports whether an account, which may be nil, can see the thread.
func (t *Thread) VisibleTo(account *Account) bool { return t.Comments[0].Review.VisibleTo(account) }

// ReplyTo returns the first comment of the thread, or nil for that comment itself.
func (c *ReviewComment) ReplyTo() *ReviewComment {
	if thread := c.Thread; len(thread.Comments) > 0 && thread.Comments[0].ID < c.ID {
		return thread.Comments[0]
	}
	return nil
}

// ReviewComment returns a comment that the caller can see.
func (f *Forge) ReviewComment(c *Caller, repo *Repo, id int64) (*ReviewComment, error) {
	comment, ok := f.Node(NodeID("PRRC", id, "")).(*ReviewComment)
	if !ok || comment.Thread.Pull.Issue.Repo != repo || !comment.Review.VisibleTo(c.Account) {
		return nil, NotFound("%s has no review comment %d; comments on the conversation are under /issues/comments", repo.FullName(), id)
	}
	return comment, nil
}

func checkReviewCommentBody(body string) error {
	switch {
	case isBlank(body):
		return Invalid("body-blank", threadField("body", "custom", "required when requesting changes"))
	case tooLong(body, MaxBody):
		return Invalid("body-too-long", FieldError{Resource: "PullRequestReviewComment", Code: "custom", Field: "body", Message: "body is too long (maximum is 65536 characters)"})
	}
	return nil
}

// checkSingleComment holds what a comment and a reply share, when each is a review of its own.
func checkSingleComment(c *Caller, pull *Pull, body string) error {
	if err := c.requireReviewer(pull); err != nil {
		return err
	}
	if pull.PendingReview(c.Account) != nil {
		return Invalid("review-pending", FieldError{Resource: "PullRequestReview", Code: "custom", Field: "user_id", Message: "user_id can only have one pending review per pull request"})
	}
	return checkReviewCommentBody(body)
}

// CreateReviewComment starts a thread and publishes it at once.
func (f *Forge) CreateReviewComment(c *Caller, pull *Pull, commit string, from NewThread) (*ReviewComment, error) {
	if err := checkSingleComment(c, pull, from.Body); err != nil {
		return nil, err
	}
	if !pull.knowsCommit(commit) {
		return nil, Invalid("review-commit",
			threadField("end_commit_oid", "custom", "pull_request_review_thread.end_commit_oid is not part of the pull request"),
			threadField("diff_hunk", "missing_field", "")).Because("%s", pull.foreignCommitHint(commit))
	}
	thread, err := pull.placeOne(commit, from)
	if err != nil {
		return nil, err
	}
	review := f.addReview(c, pull, commit)
	comment, err := f.addThread(review, thread, from.Body)
	f.submit(c, review, EventComment)
	return comment, err
}

// AddThread starts a thread in the caller's pending review. A place outside the diff is refused
// with a Rule that starts with "review-comment-".
func (f *Forge) AddThread(c *Caller, review *Review, from NewThread) (*ReviewComment, error) {
	if err := cmp.Or(c.requirePending(review), checkReviewCommentBody(from.Body)); err != nil {
		return nil, err
	}
	thread, err := review.Pull.placeOne(review.CommitID, from)
	if err != nil {
		return nil, err
	}
	return f.addThread(review, thread, from.Body)
}

func (c *Caller) requirePending(review *Review) error {
	if err := c.requireReviewer(review.Pull); err != nil || review.Pull.PendingReview(c.Account) == review {
		return err
	}
	return Unprocessable("review-not-pending", "Review must be pending")
}

func (p *Pull) placeOne(commit string, from NewThread) (*Thread, error) {
	at, err := p.at(commit)
	if err != nil {
		return nil, err
	}
	thread, problem := at.place(from)
	if problem != nil {
		return nil, problem.asError()
	}
	return thread, nil
}

// addThread stores a thread. One on an earlier commit stays there until the next push, as on GitHub,
// and is outdated from the start if its lines are gone.
func (f *Forge) addThread(review *Review, thread *Thread, body string) (comment *ReviewComment, err error) {
	pull := review.Pull
	thread.Node, thread.Pull = f.newNode("PRRT", thread), pull
	pull.Threads = append(pull.Threads, thread)
	if thread.Original.CommitID != pull.HeadSHA {
		err = thread.carry()
		thread.Anchor = thread.Original
	}
	return f.addReviewComment(review, thread, body), err
}

func (f *Forge) addReviewComment(review *Review, thread *Thread, body string) *ReviewComment {
	now := f.Now()
	comment := &ReviewComment{Thread: thread, Review: review, Author: review.Author, Body: body, CreatedAt: now, UpdatedAt: now}
	comment.Node = f.newNode("PRRC", comment)
	thread.Comments, review.Comments = append(thread.Comments, comment), append(review.Comments, comment)
	return comment
}

// Reply adds to a thread. With a pending review of the caller's the reply joins it; with nil it is published at once.
func (f *Forge) Reply(c *Caller, thread *Thread, pending *Review, body string) (*ReviewComment, error) {
	if pending != nil {
		if err := cmp.Or(c.requirePending(pending), checkReviewCommentBody(body)); err != nil {
			return nil, err
		}
		return f.addReviewComment(pending, thread, body), nil
	}
	if err := checkSingleComment(c, thread.Pull, body); err != nil {
		return nil, err
	}
	review := f.addReview(c, thread.Pull, thread.Pull.HeadSHA)
	comment := f.addReviewComment(review, thread, body)
	f.submit(c, review, EventComment)
	return comment, nil
}

// EditReviewComment replaces a comment's body.
func (f *Forge) EditReviewComment(c *Caller, comment *ReviewComment, body string) error {
	issue := comment.Thread.Pull.Issue
	if err := cmp.Or(c.requireAuthorOr(RoleWrite, comment.Author, issue), checkReviewCommentBody(body)); err != nil {
		return err
	}
	change := c.change(issue.Repo, "edited")
	if change.edit("body", &comment.Body, Some(body)); change.Before != nil && comment.Review.State != ReviewPending {
		comment.LastEdit, comment.UpdatedAt, issue.UpdatedAt = Edit{c.Account, f.Now()}, f.Now(), f.Now()
		f.emit(ReviewCommentChanged{change, comment})
	}
	return nil
}

// MinimizeReviewComment hides a comment for a reason, or shows it again if the reason is "".
func (f *Forge) MinimizeReviewComment(c *Caller, comment *ReviewComment, reason string) error {
	err := c.requireAuthorOr(RoleTriage, comment.Author, comment.Thread.Pull.Issue)
	if err == nil {
		comment.MinimizedReason = reason
	}
	return err
}

// DeleteReviewComment removes a comment, and a review that held nothing else.
func (f *Forge) DeleteReviewComment(c *Caller, comment *ReviewComment) error {
	review, issue := comment.Review, comment.Thread.Pull.Issue
	if err := c.requireAuthorOr(RoleWrite, comment.Author, issue); err != nil {
		return err
	}
	f.removeReviewComment(comment)
	if review.State == ReviewCommented && review.Body == "" && len(review.Comments) == 0 {
		f.removeReview(review)
	}
	if review.State != ReviewPending {
		issue.UpdatedAt = f.Now()
		f.emit(ReviewCommentChanged{c.change(issue.Repo, "deleted"), comment})
	}
	return nil
}

func (f *Forge) removeReviewComment(comment *ReviewComment) {
	thread, pull := comment.Thread, comment.Thread.Pull
	for _, list := range []*[]*ReviewComment{&thread.Comments, &comment.Review.Comments, &pull.Comments, &pull.Issue.Repo.ReviewComments} {
		*list = lists.Without(*list, comment)
	}
	if f.forget(comment.Node); len(thread.Comments) == 0 {
		pull.Threads = lists.Without(pull.Threads, thread)
		f.forget(thread.Node)
	}
}

// ResolveThread marks a thread as resolved, or not. As on GitHub, an App needs contents=write for it.
func (f *Forge) ResolveThread(c *Caller, thread *Thread, resolved bool) error {
	issue := thread.Pull.Issue
	err := cmp.Or(c.requireAuthorOr(RoleWrite, issue.Author, issue), c.Require(issue.Repo, NeedContentsWrite, RoleRead))
	if err != nil || resolved == (thread.ResolvedBy != nil) {
		return err
	}
	action := "unresolved"
	if thread.ResolvedBy = nil; resolved {
		action, thread.ResolvedBy = "resolved", c.Account
	}
	f.emit(ThreadChanged{c.change(issue.Repo, action), thread})
	return nil
}
