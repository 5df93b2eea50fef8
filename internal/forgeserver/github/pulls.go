package github

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	gh "github.com/google/go-github/v62/github"

	"github.com/forgerig/forgerig/internal/forge"
	"github.com/forgerig/forgerig/internal/forgeserver/provider"
)

func (p *Provider) openPull(ctx context.Context, item provider.Item) (*repo, *gh.PullRequest, error) {
	r, err := p.open(ctx, item.Place)
	if err != nil {
		return nil, nil, err
	}
	pull, _, err := r.API.PullRequests.Get(ctx, r.Owner, r.Name, int(item.Number))
	return r, pull, explain(err)
}

func (r *repo) writtenPull(pull *gh.PullRequest) *provider.Written {
	result := r.written(pull.GetNumber(), pull.GetHTMLURL())
	result.State = pull.GetState()
	return result
}

// GetPullRequest reads a pull request, its reviews and the checks of its head.
func (p *Provider) GetPullRequest(ctx context.Context, item provider.Item) (*provider.PullRequest, error) {
	r, pull, err := p.openPull(ctx, item)
	if err != nil {
		return nil, err
	}
	result := &provider.PullRequest{
		Number: pull.GetNumber(), Title: pull.GetTitle(), Body: pull.GetBody(), URL: pull.GetHTMLURL(),
		State: provider.State(pull.GetState()), Draft: pull.GetDraft(), Merged: pull.GetMerged(),
		Labels: labelNames(pull.Labels), Author: pull.GetUser().GetLogin(),
		HeadRef: pull.GetHead().GetRef(), HeadSHA: pull.GetHead().GetSHA(), BaseRef: pull.GetBase().GetRef(),
		Additions: pull.GetAdditions(), Deletions: pull.GetDeletions(), ChangedFiles: pull.GetChangedFiles(),
	}
	reviews, err := r.Reviews(ctx, r.Repo, result.Number)
	if err != nil {
		return nil, explain(err)
	}
	for _, review := range reviews {
		result.Reviews = append(result.Reviews, provider.Review{
			Author: review.GetUser().GetLogin(), State: strings.ToLower(review.GetState()), URL: review.GetHTMLURL(), Body: review.GetBody(),
		})
	}
	if err := addChecks(result, "check runs", r.checkRuns(ctx, result.HeadSHA)); err != nil {
		return nil, err
	}
	return result, addChecks(result, "commit statuses", r.statuses(ctx, result.HeadSHA))
}

type checkPages func(gh.ListOptions) ([]provider.Check, *gh.Response, error)

// addChecks names a kind that needs a permission which the App lacks, so that it does not pass for having no checks.
func addChecks(pull *provider.PullRequest, kind string, pages checkPages) error {
	checks, err := forge.All(pages)
	if err = explain(err); err != nil && provider.AsError(err).Code == provider.PermissionDenied {
		pull.Unreadable = append(pull.Unreadable, kind)
		return nil
	}
	pull.Checks = append(pull.Checks, checks...)
	return err
}

func (r *repo) checkRuns(ctx context.Context, sha string) checkPages {
	return func(page gh.ListOptions) (checks []provider.Check, _ *gh.Response, _ error) {
		runs, resp, err := r.API.Checks.ListCheckRunsForRef(ctx, r.Owner, r.Name, sha, &gh.ListCheckRunsOptions{ListOptions: page})
		for _, run := range cmp.Or(runs, &gh.ListCheckRunsResults{}).CheckRuns {
			checks = append(checks, provider.Check{Name: run.GetName(), State: cmp.Or(run.GetConclusion(), run.GetStatus()), URL: run.GetHTMLURL()})
		}
		return checks, resp, err
	}
}

func (r *repo) statuses(ctx context.Context, sha string) checkPages {
	return func(page gh.ListOptions) (checks []provider.Check, _ *gh.Response, _ error) {
		combined, resp, err := r.API.Repositories.GetCombinedStatus(ctx, r.Owner, r.Name, sha, &page)
		for _, status := range cmp.Or(combined, &gh.CombinedStatus{}).Statuses {
			checks = append(checks, provider.Check{Name: status.GetContext(), State: status.GetState(), URL: status.GetTargetURL()})
		}
		return checks, resp, err
	}
}

// CreatePullRequest opens a pull request.
func (p *Provider) CreatePullRequest(ctx context.Context, w provider.Write, args provider.NewPullRequest) (*provider.Written, error) {
	r, err := p.open(ctx, args.Place)
	if err != nil {
		return nil, err
	}
	request := &gh.NewPullRequest{Title: &args.Title, Body: &args.Body, Head: &args.HeadRef, Base: &args.BaseRef, Draft: &args.Draft}
	write := func() (*gh.PullRequest, *gh.Response, error) {
		return r.API.PullRequests.Create(ctx, r.Owner, r.Name, request)
	}
	list := func(page gh.ListOptions) ([]*gh.PullRequest, *gh.Response, error) {
		return r.API.PullRequests.List(ctx, r.Owner, r.Name, &gh.PullRequestListOptions{State: "all", ListOptions: page})
	}
	return once(ctx, w, write, stamped(r, w, list, (*gh.PullRequest).GetCreatedAt), r.writtenPull)
}

// CommentOnPullRequest adds to a pull request's conversation. GitHub's route for that would take an issue too.
func (p *Provider) CommentOnPullRequest(ctx context.Context, w provider.Write, args provider.NewComment) (*provider.Written, error) {
	r, pull, err := p.openPull(ctx, args.Item)
	if err != nil {
		return nil, err
	}
	return r.comment(ctx, w, pull.GetNumber(), args.Body)
}

// SubmitReview submits a review and its comments in one request.
func (p *Provider) SubmitReview(ctx context.Context, w provider.Write, args provider.NewReview) (*provider.Written, error) {
	r, err := p.open(ctx, args.Place)
	if err != nil {
		return nil, err
	}
	number := int(args.Number)
	request := &gh.PullRequestReviewRequest{Event: new(strings.ToUpper(string(args.Verdict))), Body: &args.Body, CommitID: optional(args.CommitID)}
	for _, c := range args.Comments {
		request.Comments = append(request.Comments, &gh.DraftReviewComment{
			Path: &c.Path, Line: new(int(c.Line)), Side: optional(cmp.Or(c.Side, provider.Right)), Body: &c.Body,
		})
	}
	write := func() (*gh.PullRequestReview, *gh.Response, error) {
		return r.API.PullRequests.CreateReview(ctx, r.Owner, r.Name, number, request)
	}
	list := func(page gh.ListOptions) ([]*gh.PullRequestReview, *gh.Response, error) {
		return r.API.PullRequests.ListReviews(ctx, r.Owner, r.Name, number, &page)
	}
	return once(ctx, w, write, stamped(r, w, list, nil), func(review *gh.PullRequestReview) *provider.Written {
		result := r.written(number, review.GetHTMLURL())
		result.ID, result.State = strconv.FormatInt(review.GetID(), 10), strings.ToLower(review.GetState())
		return result
	})
}

// TransitionPullRequest closes or reopens a pull request.
func (p *Provider) TransitionPullRequest(ctx context.Context, w provider.Write, args provider.PullTransition) (*provider.Written, error) {
	r, err := p.open(ctx, args.Place)
	if err != nil {
		return nil, err
	}
	write := func() (*gh.PullRequest, *gh.Response, error) {
		return r.API.PullRequests.Edit(ctx, r.Owner, r.Name, int(args.Number), &gh.PullRequest{State: optional(args.State)})
	}
	find := func(ctx context.Context) (*gh.PullRequest, error) {
		pull, _, err := r.API.PullRequests.Get(ctx, r.Owner, r.Name, int(args.Number))
		if pull.GetState() != string(args.State) {
			return nil, err
		}
		return pull, nil
	}
	return once(ctx, w, write, find, r.writtenPull)
}
