package graph

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/forgerig/forgerig/stubs/github/internal/forge"
	"github.com/forgerig/forgerig/stubs/github/internal/gitstore"
	"github.com/forgerig/forgerig/stubs/internal/graphql"
	"github.com/forgerig/forgerig/stubs/internal/lists"
)

// eventTypes holds the type of each event, by its name in REST.
var eventTypes = map[string]string{
	"labeled": "LabeledEvent", "unlabeled": "UnlabeledEvent", "assigned": "AssignedEvent", "unassigned": "UnassignedEvent",
	"closed": "ClosedEvent", "reopened": "ReopenedEvent", "merged": "MergedEvent", "renamed": "RenamedTitleEvent",
	"locked": "LockedEvent", "unlocked": "UnlockedEvent", "milestoned": "MilestonedEvent", "demilestoned": "DemilestonedEvent",
	"ready_for_review": "ReadyForReviewEvent", "convert_to_draft": "ConvertToDraftEvent",
	"review_requested": "ReviewRequestedEvent", "review_request_removed": "ReviewRequestRemovedEvent",
	"review_dismissed": "ReviewDismissedEvent", "cross-referenced": "CrossReferencedEvent",
	"head_ref_force_pushed": "HeadRefForcePushedEvent", "head_ref_deleted": "HeadRefDeletedEvent", "base_ref_deleted": "BaseRefDeletedEvent",
	"base_ref_changed": "BaseRefChangedEvent", "automatic_base_change_succeeded": "AutomaticBaseChangeSucceededEvent",
	"auto_merge_enabled": "AutoMergeEnabledEvent", "auto_squash_enabled": "AutoSquashEnabledEvent",
	"auto_rebase_enabled": "AutoRebaseEnabledEvent", "auto_merge_disabled": "AutoMergeDisabledEvent",
}

type timelineArgs struct {
	graphql.Page
	ItemTypes []string
	Since     time.Time
}

type timelinePage struct {
	Nodes                    []any
	Edges                    []graphql.Edge
	PageInfo                 graphql.PageInfo
	FilteredCount, PageCount int
	TotalCount               any
}

// itemType returns the type of an item of the timeline.
func itemType(e *forge.IssueEvent) string {
	if e.Event == "committed" {
		return "PullRequestCommit"
	}
	return cmp.Or(eventTypes[e.Event], typeOf(e.Subject))
}

// typesNamed refuses a type of item that GitHub could have, and the stub does not record.
// Nothing can be connected by hand, so the two events for that never occur.
func typesNamed(itemTypes []string) (names []string, err error) {
	known := append(slices.Collect(maps.Values(eventTypes)), "IssueComment", "PullRequestReview", "PullRequestCommit", "ConnectedEvent", "DisconnectedEvent")
	for _, enum := range itemTypes {
		at := slices.IndexFunc(known, func(name string) bool { return strings.EqualFold(name, strings.ReplaceAll(enum, "_", "")) })
		if at < 0 {
			return nil, graphql.Unmodelled("the timeline's item type " + enum)
		}
		names = append(names, known[at])
	}
	return names, nil
}

func timeline(s *session, issue *forge.Issue, a timelineArgs) (any, error) {
	wanted, err := typesNamed(a.ItemTypes)
	if err != nil {
		return nil, err
	}
	events := lists.Where(s.Caller.Timeline(issue), func(e *forge.IssueEvent) bool { return among(wanted, itemType(e)) && !e.CreatedAt.Before(a.Since) })
	page, err := mappedPage(events, a.Page, func(e *forge.IssueEvent) any {
		switch subject := e.Subject.(type) {
		case *gitstore.Commit:
			return s.pullCommit(issue, subject)
		case *forge.Comment, *forge.Review:
			return subject
		}
		return e
	})
	if err != nil {
		return nil, err
	}
	var total any = len(events)
	if wanted != nil || !a.Since.IsZero() {
		total = graphql.Unmodelled("totalCount of a filtered timeline, which has filteredCount")
	}
	return timelinePage{page.Nodes, page.Edges, page.PageInfo, len(events), len(page.Nodes), total}, nil
}

func defineTimeline(r *graphql.Resolvers) {
	graphql.WithArgs(graphql.Define[*session, *forge.Issue](r, "Issue", "PullRequest"), "timelineItems", timeline)
	of := func(names ...string) graphql.Object[*session, *forge.IssueEvent] {
		return graphql.Define[*session, *forge.IssueEvent](r, names...)
	}
	all := of(slices.Collect(maps.Values(eventTypes))...)
	all.Get("id", func(e *forge.IssueEvent) any { return e.NodeID })
	all.Get("actor", func(e *forge.IssueEvent) any { return e.Actor })
	all.Get("createdAt", func(e *forge.IssueEvent) any { return e.CreatedAt })
	of("LabeledEvent", "UnlabeledEvent").Get("label", func(e *forge.IssueEvent) any { return e.Label })
	of("AssignedEvent", "UnassignedEvent").Get("assignee", func(e *forge.IssueEvent) any { return e.Account })
	of("ReviewRequestedEvent", "ReviewRequestRemovedEvent").Ask("requestedReviewer", func(s *session, e *forge.IssueEvent) any {
		if e.Team != nil {
			return s.team(e.Team)
		}
		return e.Account
	})
	of("MilestonedEvent", "DemilestonedEvent").Get("milestoneTitle", func(e *forge.IssueEvent) any { return e.To })
	of("RenamedTitleEvent").Get("previousTitle", func(e *forge.IssueEvent) any { return e.From })
	of("RenamedTitleEvent").Get("currentTitle", func(e *forge.IssueEvent) any { return e.To })
	of("ClosedEvent").Get("stateReason", func(e *forge.IssueEvent) any { return graphql.OrNull(enumOf(e.To)) })
	of("MergedEvent").Try("commit", func(s *session, e *forge.IssueEvent) (any, error) { return s.object(e.Issue.Repo, e.CommitID) })
	of("ReviewDismissedEvent").Get("dismissalMessage", func(e *forge.IssueEvent) any { return e.To })
	of("ReviewDismissedEvent").Get("previousReviewState", func(e *forge.IssueEvent) any { return enumOf(e.From) })
	of("BaseRefChangedEvent").Get("previousRefName", func(e *forge.IssueEvent) any { return e.From })
	of("BaseRefChangedEvent").Get("currentRefName", func(e *forge.IssueEvent) any { return e.To })
	forced := of("HeadRefForcePushedEvent")
	forced.Try("beforeCommit", func(s *session, e *forge.IssueEvent) (any, error) { return s.object(e.Issue.Repo, e.From) })
	forced.Try("afterCommit", func(s *session, e *forge.IssueEvent) (any, error) { return s.object(e.Issue.Repo, e.CommitID) })
	defineCrossReference(of("CrossReferencedEvent"))
}

func defineCrossReference(o graphql.Object[*session, *forge.IssueEvent]) {
	source := func(e *forge.IssueEvent) *forge.Issue { return e.Subject.(*forge.Issue) }
	o.Get("id", func(e *forge.IssueEvent) any { return forge.NodeID("CRE", e.Issue.ID, source(e).NodeID) })
	o.Ask("source", func(s *session, e *forge.IssueEvent) any { s.Caller.Used(source(e)); return source(e) })
	o.Get("target", func(e *forge.IssueEvent) any { return e.Issue })
	o.Get("referencedAt", func(e *forge.IssueEvent) any { return e.CreatedAt })
	o.Get("isCrossRepository", func(e *forge.IssueEvent) any { return source(e).Repo != e.Issue.Repo })
	o.Ask("willCloseTarget", func(s *session, e *forge.IssueEvent) any {
		pull := source(e).Pull
		return pull != nil && pull.IsOpen() && slices.Contains(s.Forge.ClosingIssues(pull), e.Issue)
	})
}
