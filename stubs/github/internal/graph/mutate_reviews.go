package graph

import (
	"errors"
	"strings"

	"github.com/forgerig/forgerig/stubs/github/internal/forge"
	"github.com/forgerig/forgerig/stubs/internal/graphql"
	"github.com/forgerig/forgerig/stubs/internal/lists"
)

// threadInput is a comment and its place, by line or by position.
type threadInput struct {
	Body, Path, Side, StartSide, SubjectType string
	Line                                     *int
	StartLine, Position                      int
}

func (in threadInput) thread() forge.NewThread {
	if in.StartLine == 0 {
		in.StartSide = "" // the schema gives it a default
	}
	return forge.NewThread{
		Body: in.Body, Path: in.Path, Line: given(in.Line), Side: in.Side, StartLine: in.StartLine, StartSide: in.StartSide,
		Position: in.Position, WholeFile: in.SubjectType == "FILE",
	}
}

type addReviewInput struct {
	PullRequestID, CommitOID, Event, Body string
	Comments, Threads                     []threadInput
}

// reviewInput names a review, or the caller's pending one on a pull request.
type reviewInput struct{ PullRequestReviewID, PullRequestID string }

// checkEvent refuses the one value of the enum that submits nothing.
func checkEvent(event string) error {
	if event == "DISMISS" {
		return graphql.Unmodelled("a review with the event DISMISS")
	}
	return nil
}

func (s *session) addReview(in addReviewInput) (*forge.Review, error) {
	if err := checkEvent(in.Event); err != nil {
		return nil, err
	}
	from := forge.NewReview{CommitID: in.CommitOID, Event: in.Event, Body: in.Body, Comments: append(lists.Map(in.Comments, threadInput.thread), lists.Map(in.Threads, threadInput.thread)...)}
	return within(s, "PullRequest", in.PullRequestID, func(i *forge.Issue) (*forge.Review, error) { return s.Forge.CreateReview(s.Caller, i.Pull, from) })
}

// review returns the review that an input names. If it names a pull request on which the caller has
// no pending review, begin says whether to start one.
func (s *session) review(in reviewInput, begin bool) (*forge.Review, error) {
	if in.PullRequestReviewID != "" {
		return nodeAs[*forge.Review](s, "PullRequestReview", in.PullRequestReviewID)
	}
	if in.PullRequestID == "" {
		return nil, unprocessable("review-missing", "Review or Pull Request required")
	}
	return within(s, "PullRequest", in.PullRequestID, func(i *forge.Issue) (*forge.Review, error) {
		if pending := i.Pull.PendingReview(s.Caller.Account); pending != nil {
			return pending, nil
		}
		if !begin {
			return nil, unprocessable("review-not-pending", "Could not find a pending review for this pull request")
		}
		return s.Forge.CreateReview(s.Caller, i.Pull, forge.NewReview{})
	})
}

func (s *session) submitReview(in struct {
	reviewInput
	Event string
	Body  *string
}) (*forge.Review, error) {
	if err := checkEvent(in.Event); err != nil {
		return nil, err
	}
	review, err := s.review(in.reviewInput, false)
	if err != nil {
		return nil, err
	}
	return review, s.Forge.SubmitReview(s.Caller, review, in.Event, given(in.Body))
}

func defineReviewMutations(r *graphql.Resolvers) {
	mutate(r, "addPullRequestReview", "pullRequestReview reviewEdge", (*session).addReview)
	mutate(r, "submitPullRequestReview", "pullRequestReview", (*session).submitReview)
	type input struct{ PullRequestReviewID, Body, Message string }
	onReview := func(name string, change func(*session, *forge.Review, input) error) {
		mutate(r, name, "pullRequestReview", func(s *session, in input) (*forge.Review, error) {
			return on(s, "PullRequestReview", in.PullRequestReviewID, func(review *forge.Review) error { return change(s, review, in) })
		})
	}
	onReview("updatePullRequestReview", func(s *session, review *forge.Review, in input) error {
		return s.Forge.EditReview(s.Caller, review, in.Body)
	})
	onReview("deletePullRequestReview", func(s *session, review *forge.Review, _ input) error { return s.Forge.DeleteReview(s.Caller, review) })
	onReview("dismissPullRequestReview", func(s *session, review *forge.Review, in input) error {
		return s.Forge.DismissReview(s.Caller, review, in.Message)
	})
}

type addThreadInput struct {
	reviewInput
	threadInput
}

func (s *session) addComment(in addThreadInput) (*forge.ReviewComment, error) {
	review, err := s.review(in.reviewInput, true)
	if err != nil {
		return nil, err
	}
	return s.Forge.AddThread(s.Caller, review, in.thread())
}

// addThread answers a place outside the diff with a null thread and no error, as GitHub does.
func (s *session) addThread(in addThreadInput) (*forge.Thread, error) {
	comment, err := s.addComment(in)
	if refusal, ok := errors.AsType[*forge.Error](err); ok && strings.HasPrefix(refusal.Rule, "review-comment-") {
		s.dropped = err
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return comment.Thread, nil
}

// reply joins the review that is named, or else the caller's pending one. With neither, it is published at once.
func (s *session) reply(thread *forge.Thread, reviewID, body string) (_ *forge.ReviewComment, err error) {
	pending := thread.Pull.PendingReview(s.Caller.Account)
	if reviewID != "" {
		pending, err = on(s, "PullRequestReview", reviewID, func(r *forge.Review) error { return belongs(r.Pull == thread.Pull, "PullRequestReview", r.Node) })
		if err != nil {
			return nil, err
		}
	}
	return s.Forge.Reply(s.Caller, thread, pending, body)
}

func defineThreadMutations(r *graphql.Resolvers) {
	mutate(r, "addPullRequestReviewThread", "thread", (*session).addThread)
	mutate(r, "addPullRequestReviewThreadReply", "comment", func(s *session, in struct{ PullRequestReviewThreadID, PullRequestReviewID, Body string }) (*forge.ReviewComment, error) {
		return within(s, "PullRequestReviewThread", in.PullRequestReviewThreadID, func(t *forge.Thread) (*forge.ReviewComment, error) {
			return s.reply(t, in.PullRequestReviewID, in.Body)
		})
	})
	mutate(r, "addPullRequestReviewComment", "comment commentEdge", func(s *session, in struct {
		addThreadInput
		InReplyTo string
	}) (*forge.ReviewComment, error) {
		if in.InReplyTo == "" {
			return s.addComment(in.addThreadInput)
		}
		return within(s, "PullRequestReviewComment", in.InReplyTo, func(c *forge.ReviewComment) (*forge.ReviewComment, error) {
			return s.reply(c.Thread, in.PullRequestReviewID, in.Body)
		})
	})
	mutate(r, "updatePullRequestReviewComment", "pullRequestReviewComment", func(s *session, in struct{ PullRequestReviewCommentID, Body string }) (*forge.ReviewComment, error) {
		return on(s, "PullRequestReviewComment", in.PullRequestReviewCommentID, func(c *forge.ReviewComment) error { return s.Forge.EditReviewComment(s.Caller, c, in.Body) })
	})
	mutate(r, "deletePullRequestReviewComment", "pullRequestReviewComment", func(s *session, in struct{ ID string }) (*forge.ReviewComment, error) {
		return on(s, "PullRequestReviewComment", in.ID, func(c *forge.ReviewComment) error { return s.Forge.DeleteReviewComment(s.Caller, c) })
	}).Get("pullRequestReview", func(p payload) any { return p.subject.(*forge.ReviewComment).Review })
	for name, resolved := range map[string]bool{"resolveReviewThread": true, "unresolveReviewThread": false} {
		mutate(r, name, "thread", func(s *session, in struct{ ThreadID string }) (*forge.Thread, error) {
			return on(s, "PullRequestReviewThread", in.ThreadID, func(t *forge.Thread) error { return s.Forge.ResolveThread(s.Caller, t, resolved) })
		})
	}
}
