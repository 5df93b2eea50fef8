package graph

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/forgerig/forgerig/stubs/github/internal/forge"
	"github.com/forgerig/forgerig/stubs/internal/graphql"
)

// eventTypes holds the type of each event that a timeline can be asked for, by its name in REST.
var eventTypes = map[string]string{
	"labeled": "LabeledEvent", "unlabeled": "UnlabeledEvent", "assigned": "AssignedEvent", "unassigned": "UnassignedEvent",
	"closed": "ClosedEvent", "reopened": "ReopenedEvent", "merged": "MergedEvent", "renamed": "RenamedTitleEvent",
	"locked": "LockedEvent", "unlocked": "UnlockedEvent", "milestoned": "MilestonedEvent", "demilestoned": "DemilestonedEvent",
	"ready_for_review": "ReadyForReviewEvent", "convert_to_draft": "ConvertToDraftEvent",
	"review_requested": "ReviewRequestedEvent", "review_request_removed": "ReviewRequestRemovedEvent",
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
}

// timeline needs the types of item to be named, since it would otherwise leave out those that it lacks.
func timeline(_ *session, issue *forge.Issue, a timelineArgs) (any, error) {
	known, wanted := append(slices.Collect(maps.Values(eventTypes)), "IssueComment", "PullRequestReview"), []string{}
	for _, itemType := range a.ItemTypes {
		at := slices.IndexFunc(known, func(name string) bool { return strings.EqualFold(name, strings.ReplaceAll(itemType, "_", "")) })
		if at < 0 {
			return nil, graphql.Unmodelled("the timeline's item type " + itemType)
		}
		wanted = append(wanted, known[at])
	}
	if len(wanted) == 0 {
		return nil, graphql.Unmodelled("timelineItems without itemTypes")
	}
	var items []any
	for _, event := range issue.Timeline {
		item := event.Subject
		if item == nil {
			item = event
		}
		if slices.Contains(wanted, typeOf(item)) && !event.CreatedAt.Before(a.Since) {
			items = append(items, item)
		}
	}
	page, err := graphql.Paginate(items, a.Page)
	if err != nil {
		return nil, err
	}
	return timelinePage{page.Nodes, page.Edges, page.PageInfo, len(items), len(page.Nodes)}, nil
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
	of("ReviewRequestedEvent", "ReviewRequestRemovedEvent").Get("requestedReviewer", func(e *forge.IssueEvent) any { return e.Account })
	of("MilestonedEvent", "DemilestonedEvent").Get("milestoneTitle", func(e *forge.IssueEvent) any { return e.To })
	of("RenamedTitleEvent").Get("previousTitle", func(e *forge.IssueEvent) any { return e.From })
	of("RenamedTitleEvent").Get("currentTitle", func(e *forge.IssueEvent) any { return e.To })
	of("ClosedEvent").Get("stateReason", func(e *forge.IssueEvent) any { return graphql.OrNull(enumOf(e.To)) })
	of("MergedEvent").Try("commit", func(s *session, e *forge.IssueEvent) (any, error) { return s.object(e.Issue.Repo, e.CommitID) })
}
