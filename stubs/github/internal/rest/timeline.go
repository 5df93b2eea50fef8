package rest

import (
	"slices"
	"strings"

	"github.com/forgerig/forgerig/internal/plainjson"
	"github.com/forgerig/forgerig/stubs/github/internal/forge"
	"github.com/forgerig/forgerig/stubs/github/internal/gitstore"
	"github.com/forgerig/forgerig/stubs/internal/lists"
)

func timelineOperations(t table) {
	t.add("issues/list-events", forge.NeedTrackerRead, on(issueInPath, func(c *call, issue *forge.Issue) error {
		return list(c, lists.Where(issue.Timeline, func(e *forge.IssueEvent) bool { return e.Subject == nil }), c.issueEvent)
	}))
	t.add("issues/list-events-for-repo", forge.NeedTrackerRead, listRepoEvents)
	t.add("issues/get-event", forge.NeedTrackerRead, getEvent)
	t.add("issues/list-events-for-timeline", forge.NeedTrackerRead, on(issueInPath, listTimeline))
}

type issueEvent struct {
	ID        int64   `json:"id"`
	NodeID    string  `json:"node_id"`
	URL       string  `json:"url"`
	Actor     *User   `json:"actor"`
	Event     string  `json:"event"`
	CommitID  *string `json:"commit_id"`
	CommitURL *string `json:"commit_url"`
	CreatedAt Time    `json:"created_at"`
	ViaApp    *App    `json:"performed_via_github_app"`

	Label struct {
		Name  string `json:"name"`
		Color string `json:"color"`
	} `json:"label,omitzero"`
	Milestone struct {
		Title string `json:"title"`
	} `json:"milestone,omitzero"`
	Rename struct {
		From string `json:"from"`
		To   string `json:"to"`
	} `json:"rename,omitzero"`
	Dismissed struct {
		State    string `json:"state"`
		ReviewID int64  `json:"review_id"`
		Message  string `json:"dismissal_message"`
	} `json:"dismissed_review,omitzero"`
	Assignee  *User `json:"assignee,omitempty"`
	Assigner  *User `json:"assigner,omitempty"`
	Reviewer  *User `json:"requested_reviewer,omitempty"`
	Team      *Team `json:"requested_team,omitempty"`
	Requester *User `json:"review_requester,omitempty"`
	// The reasons are absent from other events, and null in their own when none was given.
	LockReason  **string `json:"lock_reason,omitempty"`
	StateReason **string `json:"state_reason,omitempty"`
	Issue       *Issue   `json:"issue,omitempty"`
}

func (v View) issueEvent(e *forge.IssueEvent) issueEvent {
	repo := v.RepoURL(e.Issue.Repo)
	wire := issueEvent{
		ID: e.ID, NodeID: e.NodeID, URL: repo + "/issues/events/" + itoa(e.ID), Actor: v.User(e.Actor), Event: e.Event,
		CreatedAt: Time(e.CreatedAt), ViaApp: v.App(e.Actor.App),
	}
	if e.CommitID != "" {
		wire.CommitID, wire.CommitURL = &e.CommitID, new(repo+"/commits/"+e.CommitID)
	}
	switch e.Event {
	case "labeled", "unlabeled":
		wire.Label.Name, wire.Label.Color = e.Label.Name, e.Label.Color
	case "milestoned", "demilestoned":
		wire.Milestone.Title = e.To
	case "renamed":
		wire.Rename.From, wire.Rename.To = e.From, e.To
	case "review_dismissed":
		wire.Dismissed.State, wire.Dismissed.ReviewID, wire.Dismissed.Message = e.From, e.ReviewID, e.To
	case "assigned", "unassigned":
		wire.Assignee, wire.Assigner = v.User(e.Account), wire.Actor
	case "review_requested", "review_request_removed":
		wire.Reviewer, wire.Team, wire.Requester = v.User(e.Account), v.Team(e.Team), wire.Actor
	case "locked", "unlocked":
		wire.LockReason = new(plainjson.OrNull(e.To))
	case "closed", "reopened":
		wire.StateReason = new(plainjson.OrNull(e.To))
	}
	return wire
}

func (c *call) eventWithIssue(e *forge.IssueEvent) issueEvent {
	c.Caller.Used(e.Issue)
	wire := c.issueEvent(e)
	wire.Issue = c.Issue(e.Issue)
	return wire
}

func listRepoEvents(c *call) error {
	events := lists.Where(c.repo.Events, func(e *forge.IssueEvent) bool { return c.Caller.Reads(e.Issue) })
	return c.ok(lists.Map(pageBackwards(c, events), c.eventWithIssue))
}

func getEvent(c *call) error {
	event, ok := c.Forge.Node(forge.NodeID("IE", c.id("event_id"), "")).(*forge.IssueEvent)
	if !ok || event.Issue.Repo != c.repo {
		return forge.NotFound("%s has no issue event %d", c.repo.FullName(), c.id("event_id"))
	}
	if err := c.Caller.Require(c.repo, event.Issue.ReadNeed(), forge.RoleRead); err != nil {
		return err
	}
	return c.ok(c.eventWithIssue(event))
}

func listTimeline(c *call, issue *forge.Issue) error {
	excluded := strings.Split(c.arg("exclude"), ",")
	return list(c, lists.Where(c.Caller.Timeline(issue), func(e *forge.IssueEvent) bool { return !slices.Contains(excluded, e.Event) }), c.timelineItem)
}

func (v View) timelineItem(e *forge.IssueEvent) any {
	switch subject := e.Subject.(type) {
	case *forge.Comment:
		return struct {
			*Comment
			Event string `json:"event"`
			Actor *User  `json:"actor"`
		}{v.Comment(subject), e.Event, v.User(e.Actor)}
	case *forge.Review:
		review := v.Review(subject)
		review.State = strings.ToLower(review.State)
		return struct {
			Review
			Event string `json:"event"`
		}{review, e.Event}
	case *gitstore.Commit:
		return struct {
			GitCommit
			Event string `json:"event"`
		}{v.GitCommit(e.Issue.Repo, subject), e.Event}
	case *forge.Issue:
		type source struct {
			Type  string `json:"type"`
			Issue *Issue `json:"issue"`
		}
		return struct {
			Event     string `json:"event"`
			Actor     *User  `json:"actor"`
			CreatedAt Time   `json:"created_at"`
			UpdatedAt Time   `json:"updated_at"`
			Source    source `json:"source"`
		}{e.Event, v.User(e.Actor), Time(e.CreatedAt), Time(e.CreatedAt), source{"issue", v.issueWithRepo(subject)}}
	}
	return v.issueEvent(e)
}
