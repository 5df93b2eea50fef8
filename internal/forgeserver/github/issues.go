package github

import (
	"context"
	"slices"
	"strconv"
	"strings"

	gh "github.com/google/go-github/v62/github"

	"github.com/forgerig/forgerig/internal/forgeserver/provider"
)

// openIssue refuses the number of a pull request, which GitHub's issue routes would take.
func (p *Provider) openIssue(ctx context.Context, item provider.Item) (*repo, *gh.Issue, error) {
	r, err := p.open(ctx, item.Place)
	if err != nil {
		return nil, nil, err
	}
	issue, _, err := r.API.Issues.Get(ctx, r.Owner, r.Name, int(item.Number))
	if err == nil && issue.IsPullRequest() {
		return nil, nil, provider.Errorf(provider.InvalidArgument, "%s#%d is a pull request, and not an issue", item.Repo, item.Number)
	}
	return r, issue, explain(err)
}

func summary(issue *gh.Issue) provider.Summary {
	return provider.Summary{
		Number: issue.GetNumber(), Title: issue.GetTitle(), State: provider.State(issue.GetState()),
		Labels: labelNames(issue.Labels), Author: issue.GetUser().GetLogin(), URL: issue.GetHTMLURL(),
	}
}

func (r *repo) writtenIssue(issue *gh.Issue) *provider.Written {
	result := r.written(issue.GetNumber(), issue.GetHTMLURL())
	result.State, result.Labels = issue.GetState(), labelNames(issue.Labels)
	return result
}

// GetIssue reads an issue.
func (p *Provider) GetIssue(ctx context.Context, item provider.Item) (*provider.Issue, error) {
	_, issue, err := p.openIssue(ctx, item)
	if err != nil {
		return nil, err
	}
	return &provider.Issue{Summary: summary(issue), Body: issue.GetBody()}, nil
}

// ListIssues leaves out the pull requests that GitHub lists among them.
func (p *Provider) ListIssues(ctx context.Context, query provider.IssueQuery) (*provider.IssueList, error) {
	if slices.ContainsFunc(query.Labels, func(label string) bool { return strings.Contains(label, ",") }) {
		return nil, provider.Errorf(provider.InvalidArgument, "GitHub cannot filter by a label that has a comma")
	}
	r, err := p.open(ctx, query.Place)
	if err != nil {
		return nil, err
	}
	list := &provider.IssueList{Issues: []provider.Summary{}}
	options := &gh.IssueListByRepoOptions{State: string(query.State), Labels: query.Labels, ListOptions: gh.ListOptions{PerPage: 100}}
	for {
		issues, resp, err := r.API.Issues.ListByRepo(ctx, r.Owner, r.Name, options)
		if err != nil {
			return nil, explain(err)
		}
		for _, issue := range issues {
			if !issue.IsPullRequest() && !list.Add(summary(issue), query.Limit) {
				return list, nil
			}
		}
		if resp.NextPage <= options.Page {
			return list, nil
		}
		options.Page = resp.NextPage
	}
}

// CreateIssue creates an issue.
func (p *Provider) CreateIssue(ctx context.Context, w provider.Write, args provider.NewIssue) (*provider.Written, error) {
	r, err := p.open(ctx, args.Place)
	if err != nil {
		return nil, err
	}
	request := &gh.IssueRequest{Title: &args.Title, Body: &args.Body}
	if len(args.Labels) > 0 {
		request.Labels = &args.Labels
	}
	write := func() (*gh.Issue, *gh.Response, error) { return r.API.Issues.Create(ctx, r.Owner, r.Name, request) }
	list := func(page gh.ListOptions) ([]*gh.Issue, *gh.Response, error) {
		return r.API.Issues.ListByRepo(ctx, r.Owner, r.Name, &gh.IssueListByRepoOptions{State: "all", ListOptions: page})
	}
	return once(ctx, w, write, stamped(r, w, list, (*gh.Issue).GetCreatedAt), r.writtenIssue)
}

// CommentOnIssue comments on an issue.
func (p *Provider) CommentOnIssue(ctx context.Context, w provider.Write, args provider.NewComment) (*provider.Written, error) {
	r, _, err := p.openIssue(ctx, args.Item)
	if err != nil {
		return nil, err
	}
	return r.comment(ctx, w, int(args.Number), args.Body)
}

func (r *repo) comment(ctx context.Context, w provider.Write, number int, body string) (*provider.Written, error) {
	write := func() (*gh.IssueComment, *gh.Response, error) {
		return r.API.Issues.CreateComment(ctx, r.Owner, r.Name, number, &gh.IssueComment{Body: &body})
	}
	list := func(page gh.ListOptions) ([]*gh.IssueComment, *gh.Response, error) {
		return r.API.Issues.ListComments(ctx, r.Owner, r.Name, number, &gh.IssueListCommentsOptions{ListOptions: page})
	}
	return once(ctx, w, write, stamped(r, w, list, nil), func(comment *gh.IssueComment) *provider.Written {
		result := r.written(number, comment.GetHTMLURL())
		result.ID = strconv.FormatInt(comment.GetID(), 10)
		return result
	})
}

// TransitionIssue closes or reopens an issue.
func (p *Provider) TransitionIssue(ctx context.Context, w provider.Write, args provider.IssueTransition) (*provider.Written, error) {
	if args.WorkflowState != "" {
		return nil, provider.Errorf(provider.InvalidArgument, "workflow_state is for Linear only")
	}
	r, _, err := p.openIssue(ctx, args.Item)
	if err != nil {
		return nil, err
	}
	write := func() (*gh.Issue, *gh.Response, error) {
		return r.API.Issues.Edit(ctx, r.Owner, r.Name, int(args.Number), &gh.IssueRequest{State: optional(args.State), StateReason: optional(args.CloseReason)})
	}
	find := func(ctx context.Context) (*gh.Issue, error) {
		issue, _, err := r.API.Issues.Get(ctx, r.Owner, r.Name, int(args.Number))
		if issue.GetState() != string(args.State) || args.CloseReason != "" && issue.GetStateReason() != string(args.CloseReason) {
			return nil, err
		}
		return issue, nil
	}
	return once(ctx, w, write, find, r.writtenIssue)
}
