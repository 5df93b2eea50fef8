package linear

import (
	"context"

	"github.com/forgerig/forgerig/internal/forgeserver/provider"
)

const (
	summaryFields = `id number title url state { id name type } team { id } creator { displayName } labels { nodes { name } }`

	teamQuery = `query Team($key: String!) { teams(filter: {key: {eq: $key}}, first: 1) { nodes { id } } }`
	// issue(id: "ENG-7") would follow an issue into another team, which the caller may have no right to.
	issueQuery = `query Issue($filter: IssueFilter!) {
		issues(filter: $filter, first: 1, includeArchived: true) { nodes { ` + summaryFields + ` description } } }`
	listQuery = `query Issues($filter: IssueFilter!, $after: String) {
		issues(filter: $filter, first: 50, after: $after) { nodes { ` + summaryFields + ` } pageInfo { hasNextPage endCursor } } }`
)

type connection[T any] struct {
	Nodes    []T
	PageInfo struct {
		HasNextPage bool
		EndCursor   string
	}
}

// first is nil for an empty list.
func (c connection[T]) first() *T {
	if len(c.Nodes) == 0 {
		return nil
	}
	return &c.Nodes[0]
}

type node struct{ ID, Name string }

type issue struct {
	ID, Title, URL, Description string
	Number                      float64
	State                       workflowState
	Team                        node
	Creator                     struct{ DisplayName string }
	Labels                      connection[node]
}

func (i *issue) summary() provider.Summary {
	s := provider.Summary{
		Number: int(i.Number), Title: i.Title, State: i.State.plain(), WorkflowState: i.State.Name, Author: i.Creator.DisplayName, URL: i.URL,
	}
	for _, label := range i.Labels.Nodes {
		s.Labels = append(s.Labels, label.Name)
	}
	return s
}

// filter is one of Linear's filter objects, whose keys depend on what is asked.
type filter = map[string]any

func equals(value any) filter { return filter{"eq": value} }

func (p *Provider) teamID(ctx context.Context, place provider.Place) (string, error) {
	var data struct{ Teams connection[node] }
	if err := p.call(ctx, teamQuery, variables{"key": place.Repo}, &data); err != nil {
		return "", err
	}
	if team := data.Teams.first(); team != nil {
		return team.ID, nil
	}
	return "", provider.Errorf(provider.NotFound, "Linear has no team with the key %s", place.Repo)
}

func (p *Provider) findIssue(ctx context.Context, by filter) (*issue, error) {
	var data struct{ Issues connection[issue] }
	err := p.call(ctx, issueQuery, variables{"filter": by}, &data)
	return data.Issues.first(), err
}

func (p *Provider) issue(ctx context.Context, item provider.Item) (*issue, error) {
	found, err := p.findIssue(ctx, filter{"team": filter{"key": equals(item.Repo)}, "number": equals(item.Number)})
	if err == nil && found == nil {
		err = provider.Errorf(provider.NotFound, "Linear has no issue %s-%d", item.Repo, item.Number)
	}
	return found, err
}

// GetIssue reads an issue.
func (p *Provider) GetIssue(ctx context.Context, item provider.Item) (*provider.Issue, error) {
	found, err := p.issue(ctx, item)
	if err != nil {
		return nil, err
	}
	return &provider.Issue{Summary: found.summary(), Body: found.Description}, nil
}

// ListIssues looks the team up first, so that a wrong key does not pass for a team without issues.
func (p *Provider) ListIssues(ctx context.Context, query provider.IssueQuery) (*provider.IssueList, error) {
	team, err := p.teamID(ctx, query.Place)
	if err != nil {
		return nil, err
	}
	list := &provider.IssueList{Issues: []provider.Summary{}}
	for vars := (variables{"filter": listFilter(team, query)}); ; {
		var data struct{ Issues connection[issue] }
		if err := p.call(ctx, listQuery, vars, &data); err != nil {
			return nil, err
		}
		for _, found := range data.Issues.Nodes {
			if !list.Add(found.summary(), query.Limit) {
				return list, nil
			}
		}
		if !data.Issues.PageInfo.HasNextPage {
			return list, nil
		}
		vars["after"] = data.Issues.PageInfo.EndCursor
	}
}

func listFilter(team string, query provider.IssueQuery) filter {
	all := []filter{{"team": filter{"id": equals(team)}}}
	switch provider.State(query.State) {
	case provider.Open:
		all = append(all, filter{"state": filter{"type": filter{"nin": closedTypes()}}})
	case provider.Closed:
		all = append(all, filter{"state": filter{"type": filter{"in": closedTypes()}}})
	}
	for _, label := range query.Labels {
		all = append(all, filter{"labels": filter{"some": filter{"name": filter{"eqIgnoreCase": label}}}})
	}
	return filter{"and": all}
}

var errNoPulls = &provider.Error{Code: provider.Unimplemented, Message: "Linear has no pull requests"}

// GetPullRequest is not for Linear.
func (*Provider) GetPullRequest(context.Context, provider.Item) (*provider.PullRequest, error) {
	return nil, errNoPulls
}

// CreatePullRequest is not for Linear.
func (*Provider) CreatePullRequest(context.Context, provider.Write, provider.NewPullRequest) (*provider.Written, error) {
	return nil, errNoPulls
}

// CommentOnPullRequest is not for Linear.
func (*Provider) CommentOnPullRequest(context.Context, provider.Write, provider.NewComment) (*provider.Written, error) {
	return nil, errNoPulls
}

// SubmitReview is not for Linear.
func (*Provider) SubmitReview(context.Context, provider.Write, provider.NewReview) (*provider.Written, error) {
	return nil, errNoPulls
}

// TransitionPullRequest is not for Linear.
func (*Provider) TransitionPullRequest(context.Context, provider.Write, provider.PullTransition) (*provider.Written, error) {
	return nil, errNoPulls
}
