package provider

import (
	"cmp"
	"strings"
)

// The types of the arguments that take one of a few words.
type (
	// State is that of an issue or a pull request.
	State string
	// StateFilter is a State, or All.
	StateFilter string
	// CloseReason says why an issue is closed.
	CloseReason string
	// Verdict is that of a review.
	Verdict string
	// Side is the old or the new text of a diff.
	Side string
)

// The words of those types.
const (
	Open   State       = "open"
	Closed State       = "closed"
	All    StateFilter = "all"

	Completed  CloseReason = "completed"
	NotPlanned CloseReason = "not_planned"

	Approve        Verdict = "approve"
	RequestChanges Verdict = "request_changes"
	CommentOnly    Verdict = "comment"

	Left  Side = "LEFT"
	Right Side = "RIGHT"
)

// Number counts from 1.
type Number int

const (
	defaultLimit = 30
	maxLimit     = 1000
	maxRequestID = 200
)

// Place is where a call acts.
type Place struct {
	Repo string `json:"repo" jsonschema:"A GitHub repository as OWNER/NAME, or the key of a Linear team, such as ENG"`
}

// Where lets the server authorise any arguments.
func (p *Place) Where() *Place { return p }

// Item is an issue or a pull request.
type Item struct {
	Place
	Number Number `json:"number" jsonschema:"The number of the issue or pull request; 7 for ENG-7"`
}

// Request makes a write safe to repeat.
type Request struct {
	RequestID string `json:"request_id" jsonschema:"A unique name that you choose for this write. To retry, send the same one with the same arguments: nothing is written twice"`
}

// ID returns the request id, if it is usable.
func (r Request) ID() (string, error) {
	if isBlank(r.RequestID) || len(r.RequestID) > maxRequestID {
		return "", Errorf(InvalidArgument, "request_id must have 1 to %d bytes", maxRequestID)
	}
	return r.RequestID, nil
}

// IssueQuery selects issues.
type IssueQuery struct {
	Place
	State  StateFilter `json:"state,omitempty" jsonschema:"The default is open"`
	Labels []string    `json:"labels,omitempty" jsonschema:"Only issues that have all of these labels"`
	Limit  Number      `json:"limit,omitempty" jsonschema:"The most issues to return: 30 by default, and 1000 at most"`
}

// WithDefaults fills in what the caller left out.
func (q IssueQuery) WithDefaults() (IssueQuery, error) {
	q.State, q.Limit = cmp.Or(q.State, StateFilter(Open)), cmp.Or(q.Limit, defaultLimit)
	if q.Limit > maxLimit {
		return q, Errorf(InvalidArgument, "limit is %d, and may be %d at most", q.Limit, maxLimit)
	}
	return q, nil
}

// NewIssue is an issue to create.
type NewIssue struct {
	Place
	Title  string   `json:"title"`
	Body   string   `json:"body,omitempty" jsonschema:"Markdown"`
	Labels []string `json:"labels,omitempty" jsonschema:"Names of labels; on Linear they must exist"`
	Request
}

// Prepare checks the arguments and stamps the body.
func (a *NewIssue) Prepare(s Stamp) error {
	return cmp.Or(needText("title", a.Title), s.apply("body", &a.Body))
}

// NewComment is a comment on an issue, or on a pull request as a whole.
type NewComment struct {
	Item
	Body string `json:"body" jsonschema:"Markdown"`
	Request
}

// Prepare checks the arguments and stamps the body.
func (a *NewComment) Prepare(s Stamp) error {
	return cmp.Or(needText("body", a.Body), s.apply("body", &a.Body))
}

// NewPullRequest is a pull request to open.
type NewPullRequest struct {
	Place
	Title   string `json:"title"`
	Body    string `json:"body,omitempty" jsonschema:"Markdown"`
	HeadRef string `json:"head_ref" jsonschema:"The branch that has the changes"`
	BaseRef string `json:"base_ref" jsonschema:"The branch to merge them into"`
	Draft   bool   `json:"draft,omitempty"`
	Request
}

// Prepare checks the arguments and stamps the body.
func (a *NewPullRequest) Prepare(s Stamp) error {
	return cmp.Or(needText("title", a.Title), needText("head_ref", a.HeadRef), needText("base_ref", a.BaseRef), s.apply("body", &a.Body))
}

// NewReview is a review to submit.
type NewReview struct {
	Item
	Verdict  Verdict         `json:"verdict"`
	Body     string          `json:"body,omitempty" jsonschema:"Markdown. Only an approval, or a review with comments, can do without"`
	CommitID string          `json:"commit_id,omitempty" jsonschema:"The head_sha that you reviewed; the default is the latest"`
	Comments []InlineComment `json:"comments,omitempty" jsonschema:"Comments on lines of the diff"`
	Request
}

// InlineComment is part of a review.
type InlineComment struct {
	Path string `json:"path"`
	Line Number `json:"line" jsonschema:"The line's number in the file"`
	Side Side   `json:"side,omitempty" jsonschema:"LEFT for a line of the old text; the default is RIGHT"`
	Body string `json:"body" jsonschema:"Markdown"`
}

// Prepare checks the arguments and stamps every body.
func (a *NewReview) Prepare(s Stamp) error {
	if a.Verdict != Approve && isBlank(a.Body) && len(a.Comments) == 0 {
		return Errorf(InvalidArgument, "the verdict %s needs a body or comments", a.Verdict)
	}
	for i := range a.Comments {
		c := &a.Comments[i]
		if err := cmp.Or(needText("a comment's body", c.Body), s.apply("a comment's body", &c.Body)); err != nil {
			return err
		}
	}
	return s.apply("body", &a.Body)
}

// IssueTransition closes or reopens an issue.
type IssueTransition struct {
	Item
	State         State       `json:"state"`
	CloseReason   CloseReason `json:"close_reason,omitempty" jsonschema:"Only with the state closed"`
	WorkflowState string      `json:"workflow_state,omitempty" jsonschema:"Linear only: the name of the team's state, such as In Progress"`
	Request
}

// Prepare checks the arguments. There is no text to stamp.
func (a *IssueTransition) Prepare(Stamp) error {
	if a.State == Open && a.CloseReason != "" {
		return Errorf(InvalidArgument, "close_reason needs the state closed")
	}
	return nil
}

// PullTransition closes or reopens a pull request.
type PullTransition struct {
	Item
	State State `json:"state"`
	Request
}

// Prepare has nothing to check or to stamp.
func (*PullTransition) Prepare(Stamp) error { return nil }

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }

// needText refuses what the forge would refuse too, if the stamp did not fill it.
func needText(field, text string) error {
	if isBlank(text) {
		return Errorf(InvalidArgument, "%s is empty", field)
	}
	return nil
}
