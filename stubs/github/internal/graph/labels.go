package graph

import (
	"net/url"
	"strconv"
	"strings"

	"github.com/forgerig/forgerig/stubs/github/internal/forge"
	"github.com/forgerig/forgerig/stubs/internal/graphql"
	"github.com/forgerig/forgerig/stubs/internal/lists"
)

type labelsArgs struct {
	graphql.Page
	OrderBy orderBy
	Query   string
}

func labelsPage(labels []*forge.Label, a labelsArgs) (any, error) {
	found := lists.Where(labels, func(l *forge.Label) bool {
		return containsFold(l.Name, a.Query) || containsFold(l.Description, a.Query)
	})
	return sortedPage(found, a.OrderBy, a.Page, func(l *forge.Label) graphql.Key {
		key := graphql.Key{ID: l.ID}
		switch a.OrderBy.Field {
		case "NAME":
			key.Text = strings.ToLower(l.Name)
		case "ISSUE_COUNT":
			key.Rank = int64(len(lists.Where(l.Repo.Issues, func(i *forge.Issue) bool { return i.HasLabel(l.Name) })))
		}
		return key
	})
}

func defineLabels(r *graphql.Resolvers) {
	repo := graphql.Define[*session, *forge.Repo](r, "Repository")
	graphql.WithArgs(repo, "label", func(s *session, r *forge.Repo, a struct{ Name string }) (any, error) {
		return r.LabelNamed(a.Name), s.read(r, forge.NeedTrackerRead)
	})
	graphql.WithArgs(repo, "labels", func(s *session, r *forge.Repo, a labelsArgs) (any, error) {
		if err := s.read(r, forge.NeedTrackerRead); err != nil {
			return nil, err
		}
		return labelsPage(r.Labels, a)
	})

	o := graphql.Define[*session, *forge.Label](r, "Label")
	locate(o, func(l *forge.Label) string { return repoPath(l.Repo) + "/labels/" + url.PathEscape(l.Name) })
	o.Get("id", func(l *forge.Label) any { return l.NodeID })
	o.Get("name", func(l *forge.Label) any { return l.Name })
	o.Get("color", func(l *forge.Label) any { return l.Color })
	o.Get("description", func(l *forge.Label) any { return graphql.OrNull(l.Description) })
	o.Get("isDefault", func(l *forge.Label) any { return l.Default })
	o.Get("repository", func(l *forge.Label) any { return l.Repo })
	o.Always(nil, "createdAt updatedAt")
	listIssues(o, func(_ *session, l *forge.Label) []*forge.Issue { return l.Repo.Issues },
		func(l *forge.Label, i *forge.Issue) bool { return i.HasLabel(l.Name) })
}

type milestonesArgs struct {
	graphql.Page
	OrderBy orderBy
	Query   string
	States  []string
}

func (s *session) milestones(r *forge.Repo, a milestonesArgs) (any, error) {
	if err := s.read(r, forge.NeedTrackerRead); err != nil {
		return nil, err
	}
	found := lists.Where(r.Milestones, func(m *forge.Milestone) bool {
		return among(a.States, strings.ToUpper(m.State)) && containsFold(m.Title, a.Query)
	})
	return sortedPage(found, a.OrderBy, a.Page, func(m *forge.Milestone) graphql.Key {
		key := graphql.Key{ID: m.ID}
		switch a.OrderBy.Field {
		case "DUE_DATE":
			key.Rank = m.DueOn.Unix()
		case "UPDATED_AT":
			key.Rank = m.UpdatedAt.Unix()
		}
		return key
	})
}

func defineMilestones(r *graphql.Resolvers) {
	repo := graphql.Define[*session, *forge.Repo](r, "Repository")
	graphql.WithArgs(repo, "milestones", (*session).milestones)
	graphql.WithArgs(repo, "milestone", func(s *session, r *forge.Repo, a byNumber) (any, error) {
		return r.MilestoneNumbered(a.Number), s.read(r, forge.NeedTrackerRead)
	})

	o := graphql.Define[*session, *forge.Milestone](r, "Milestone")
	locate(o, func(m *forge.Milestone) string { return repoPath(m.Repo) + "/milestone/" + strconv.Itoa(m.Number) })
	o.Get("id", func(m *forge.Milestone) any { return m.NodeID })
	o.Get("number", func(m *forge.Milestone) any { return m.Number })
	o.Get("title", func(m *forge.Milestone) any { return m.Title })
	o.Get("description", func(m *forge.Milestone) any { return m.Description })
	o.Get("state", func(m *forge.Milestone) any { return strings.ToUpper(m.State) })
	o.Get("closed", func(m *forge.Milestone) any { return m.State == forge.StateClosed })
	o.Get("creator", func(m *forge.Milestone) any { return m.Creator })
	o.Get("repository", func(m *forge.Milestone) any { return m.Repo })
	o.Get("dueOn", func(m *forge.Milestone) any { return m.DueOn })
	o.Get("createdAt", func(m *forge.Milestone) any { return m.CreatedAt })
	o.Get("updatedAt", func(m *forge.Milestone) any { return m.UpdatedAt })
	o.Get("closedAt", func(m *forge.Milestone) any { return m.ClosedAt })
	o.Get("openIssueCount", func(m *forge.Milestone) any { return len(m.Issues(forge.StateOpen)) })
	o.Get("closedIssueCount", func(m *forge.Milestone) any { return len(m.Issues(forge.StateClosed)) })
	listIssues(o, func(_ *session, m *forge.Milestone) []*forge.Issue { return m.Repo.Issues },
		func(m *forge.Milestone, i *forge.Issue) bool { return i.Milestone == m })
}
