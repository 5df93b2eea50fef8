// Package provider is what the forge server asks of a forge. The types are also the tools' arguments
// and results: their tags are what a model is told.
package provider

import (
	"context"
	"time"
)

// Provider is one forge. It sends no request until a method is called, and is safe for concurrent use.
// Its errors are of type *Error.
type Provider interface {
	GetIssue(context.Context, Item) (*Issue, error)
	ListIssues(context.Context, IssueQuery) (*IssueList, error)
	GetPullRequest(context.Context, Item) (*PullRequest, error)

	CreateIssue(context.Context, Write, NewIssue) (*Written, error)
	CommentOnIssue(context.Context, Write, NewComment) (*Written, error)
	TransitionIssue(context.Context, Write, IssueTransition) (*Written, error)
	CreatePullRequest(context.Context, Write, NewPullRequest) (*Written, error)
	CommentOnPullRequest(context.Context, Write, NewComment) (*Written, error)
	SubmitReview(context.Context, Write, NewReview) (*Written, error)
	TransitionPullRequest(context.Context, Write, PullTransition) (*Written, error)

	// Close revokes the tokens that the provider minted.
	Close(context.Context) error
}

// Write is what a provider needs in order to make a write only once.
type Write struct {
	// Stamp starts each body of the write, and is the same in every attempt.
	Stamp Stamp
	// Began is when the first attempt began.
	Began time.Time
	// Abandoned is when an earlier attempt, which may have taken effect, was last running. It is zero if there was none.
	Abandoned time.Time
}

// Resumed reports whether the write may exist already.
func (w Write) Resumed() bool { return !w.Abandoned.IsZero() }
