package forge

import (
	"cmp"
	"slices"
	"time"

	"github.com/forgerig/forgerig/stubs/internal/lists"
)

// The states of an issue or a milestone.
const (
	StateOpen   = "open"
	StateClosed = "closed"
)

// Issue is an issue, or the part of a pull request that is one.
type Issue struct {
	Node
	Reactable
	Repo   *Repo
	Number int
	// Pull is nil for a plain issue.
	Pull        *Pull
	Title, Body string
	Author      *Account
	LastEdit    Edit
	State       string
	// StateReason is completed, not_planned, duplicate, reopened or "".
	StateReason string
	Labels      []*Label
	Assignees   []*Account
	Milestone   *Milestone
	Locked      bool
	LockReason  string
	Comments    []*Comment
	// Timeline holds events, comments and reviews in order.
	Timeline []*IssueEvent
	ClosedBy *Account
	// ClosedAt is zero while the issue is open.
	CreatedAt, UpdatedAt, ClosedAt time.Time
}

// IssueChanged is a change of an issue. If the issue is a pull request, GitHub calls it a pull_request event.
type IssueChanged struct {
	Change
	Issue *Issue
	// Label, Assignee and Milestone are set for the actions that concern one.
	Label     *Label
	Assignee  *Account
	Milestone *Milestone
}

// IssueEvent is an item of an issue's timeline.
type IssueEvent struct {
	Node
	Issue *Issue
	// Event is GitHub's name, such as "labeled" or "review_requested".
	Event     string
	Actor     *Account
	CreatedAt time.Time
	CommitID  string
	// Label is a copy, as the label was at the time.
	Label *Label
	// Account is the assignee, or the requested reviewer unless that is a Team.
	Account *Account
	Team    *Team
	// From and To are the titles of a renaming, or the branches of a new base. From is also the head before a force push. To
	// is also a milestone's title, or the reason for a closing or lock.
	From, To string
	// ReviewID is the review that was dismissed. From is then its state, and To the message.
	ReviewID int64
	// Subject is set for what only the timeline shows: a *Comment, a review, a commit, or the *Issue that refers to this one.
	Subject any
}

// Timeline returns the items that the caller may see. A pull request's commits come first, where
// those that it was opened with stand on GitHub.
func (c *Caller) Timeline(issue *Issue) (events []*IssueEvent) {
	if issue.Pull != nil {
		for _, commit := range issue.Pull.Commits {
			events = append(events, &IssueEvent{Issue: issue, Event: "committed", CreatedAt: commit.Committer.When, Subject: commit})
		}
	}
	return append(events, lists.Where(issue.Timeline, func(e *IssueEvent) bool {
		source, refers := e.Subject.(*Issue)
		return !refers || c.Reads(source)
	})...)
}

// ReadNeed is what an App needs to read the issue, and WriteNeed to change it.
func (i *Issue) ReadNeed() Need {
	if i.Pull != nil {
		return NeedPullsRead
	}
	return NeedIssuesRead
}

// WriteNeed is what an App needs to change the issue or comment on it.
func (i *Issue) WriteNeed() Need {
	if i.Pull != nil {
		return NeedPullsWrite
	}
	return NeedIssuesWrite
}

// IssueNumbered returns an issue or pull request, or nil. It checks no permission.
func (r *Repo) IssueNumbered(number int) *Issue {
	if i, ok := slices.BinarySearchFunc(r.Issues, number, func(i *Issue, n int) int { return cmp.Compare(i.Number, n) }); ok {
		return r.Issues[i]
	}
	return nil
}

// Issue returns an issue or pull request that the caller may read.
func (f *Forge) Issue(c *Caller, repo *Repo, number int) (*Issue, error) {
	issue := repo.IssueNumbered(number)
	switch {
	case issue == nil:
		return nil, NotFound("%s has no issue or pull request %d", repo.FullName(), number)
	case issue.Pull == nil && !repo.HasIssues:
		return nil, errIssuesDisabled()
	}
	return issue, c.Require(repo, issue.ReadNeed(), RoleRead)
}

func errIssuesDisabled() *Error {
	return Refuse(KindGone, "issues-disabled", "Issues are disabled for this repo")
}

// addIssue stores an open issue under the next number. It checks nothing and emits nothing.
func (f *Forge) addIssue(repo *Repo, author *Account, title, body string) *Issue {
	now := f.Now()
	repo.lastNumber++
	issue := &Issue{Repo: repo, Number: repo.lastNumber, Title: title, Body: body, Author: author, State: StateOpen, CreatedAt: now, UpdatedAt: now}
	issue.Node = f.newNode("I", issue)
	repo.Issues = append(repo.Issues, issue)
	repo.OpenIssues++
	f.crossReference(author, issue, body)
	return issue
}

// record adds an event to the issue's timeline, and marks the issue as updated.
func (f *Forge) record(c *Caller, issue *Issue, event IssueEvent) {
	event.Issue, event.Actor, event.CreatedAt = issue, c.Account, f.Now()
	if event.Subject == nil {
		event.Node = f.newNode("IE", &event)
		issue.Repo.Events = append(issue.Repo.Events, &event)
	}
	issue.Timeline = append(issue.Timeline, &event)
	issue.UpdatedAt = event.CreatedAt
}

// setState closes or reopens an issue, records it and emits it. It checks nothing.
// The commit is the one that closed the issue, or "".
func (f *Forge) setState(c *Caller, issue *Issue, state, reason, commit string) {
	if issue.State == state {
		return
	}
	action := "closed"
	if issue.State = state; state == StateClosed {
		issue.ClosedAt, issue.ClosedBy, issue.StateReason = f.Now(), c.Account, cmp.Or(reason, "completed")
		issue.Repo.OpenIssues--
	} else {
		action, issue.ClosedAt, issue.StateReason = "reopened", time.Time{}, "reopened"
		issue.Repo.OpenIssues++
	}
	if issue.Pull != nil {
		issue.StateReason = ""
	}
	f.record(c, issue, IssueEvent{Event: action, To: issue.StateReason, CommitID: commit})
	f.emit(IssueChanged{Change: c.change(issue.Repo, action), Issue: issue})
}
