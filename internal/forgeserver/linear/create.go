package linear

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/forgerig/forgerig/internal/forgeserver/provider"
	"github.com/forgerig/forgerig/internal/suggest"
)

const (
	labelsQuery = `query Labels($team: ID!, $after: String) {
		issueLabels(filter: {or: [{team: {null: true}}, {team: {id: {eq: $team}}}]}, first: 250, after: $after) {
			nodes { id name } pageInfo { hasNextPage endCursor } } }`
	createIssueMutation   = `mutation CreateIssue($input: IssueCreateInput!) { issueCreate(input: $input) { issue { ` + summaryFields + ` } } }`
	createCommentMutation = `mutation CreateComment($input: CommentCreateInput!) { commentCreate(input: $input) { comment { id url } } }`
	commentQuery          = `query Comment($id: ID!) { comments(filter: {id: {eq: $id}}, first: 1, includeArchived: true) { nodes { id url } } }`
)

type issueInput struct {
	ID          string   `json:"id"`
	TeamID      string   `json:"teamId"`
	Title       string   `json:"title"`
	Description string   `json:"description"`
	LabelIDs    []string `json:"labelIds,omitempty"`
}

type commentInput struct {
	ID      string `json:"id"`
	IssueID string `json:"issueId"`
	Body    string `json:"body"`
}

type comment struct{ ID, URL string }

func written(place provider.Place, number int, url string) *provider.Written {
	return &provider.Written{Host: host, Repo: place.Repo, Number: number, URL: url}
}

// written is nil for no issue.
func (i *issue) written(place provider.Place) *provider.Written {
	if i == nil {
		return nil
	}
	s := i.summary()
	result := written(place, s.Number, s.URL)
	result.State, result.WorkflowState, result.Labels = string(s.State), s.WorkflowState, s.Labels
	return result
}

// written is nil for no comment.
func (c *comment) written(on provider.Item) *provider.Written {
	if c == nil {
		return nil
	}
	result := written(on.Place, int(on.Number), c.URL)
	result.ID = c.ID
	return result
}

// newID is the id of what a write creates, in the form of a version 4 UUID. The parent's id keeps workspaces apart.
func newID(w provider.Write, parent string) string {
	b := sha256.Sum256([]byte(w.Stamp.Key + parent))
	b[6], b[8] = b[6]&0x0f|0x40, b[8]&0x3f|0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:16])
}

// createOnce looks for the write after a refusal too, because that is how Linear answers an id that it has seen.
func createOnce(w provider.Write, create, find func() (*provider.Written, error)) (*provider.Written, error) {
	if w.Resumed() {
		if found, err := find(); err != nil {
			return nil, provider.InDoubt(err)
		} else if found != nil {
			found.Replayed = true
			return found, nil
		}
	}
	made, err := create()
	if err == nil && made != nil {
		return made, nil
	} else if err == nil {
		err = provider.Errorf(provider.Internal, "Linear answered without what it created")
	}
	if provider.AsError(err).RetryAfter > 0 {
		return nil, provider.InDoubt(err)
	}
	found, findErr := find()
	switch {
	case findErr != nil:
		return nil, provider.InDoubt(findErr)
	case found == nil:
		return nil, err
	}
	return found, nil
}

// CreateIssue creates an issue.
func (p *Provider) CreateIssue(ctx context.Context, w provider.Write, args provider.NewIssue) (*provider.Written, error) {
	team, err := p.teamID(ctx, args.Place)
	if err != nil {
		return nil, err
	}
	input := issueInput{ID: newID(w, team), TeamID: team, Title: args.Title, Description: args.Body}
	if input.LabelIDs, err = p.labelIDs(ctx, team, args.Labels); err != nil {
		return nil, err
	}
	return createOnce(w, func() (*provider.Written, error) {
		var data struct{ IssueCreate struct{ Issue *issue } }
		err := p.call(ctx, createIssueMutation, variables{"input": input}, &data)
		return data.IssueCreate.Issue.written(args.Place), err
	}, func() (*provider.Written, error) {
		found, err := p.findIssue(ctx, filter{"id": equals(input.ID)})
		return found.written(args.Place), err
	})
}

func (p *Provider) labelIDs(ctx context.Context, team string, wanted []string) (ids []string, err error) {
	var labels []node
	for vars, more := (variables{"team": team}), len(wanted) > 0; more; {
		var data struct{ IssueLabels connection[node] }
		if err := p.call(ctx, labelsQuery, vars, &data); err != nil {
			return nil, err
		}
		labels = append(labels, data.IssueLabels.Nodes...)
		vars["after"], more = data.IssueLabels.PageInfo.EndCursor, data.IssueLabels.PageInfo.HasNextPage
	}
	for _, name := range wanted {
		label, err := named("label", name, labels, func(l node) string { return l.Name })
		if err != nil {
			return nil, err
		}
		if !slices.Contains(ids, label.ID) {
			ids = append(ids, label.ID)
		}
	}
	return ids, nil
}

// named picks one of a team's labels or states, whatever the case of its name.
func named[T any](kind, wanted string, all []T, nameOf func(T) string) (none T, err error) {
	var names []string
	for _, item := range all {
		if strings.EqualFold(nameOf(item), wanted) {
			return item, nil
		}
		names = append(names, nameOf(item))
	}
	return none, provider.Errorf(provider.InvalidArgument, "the team has no %s %.100q%s", kind, wanted, suggest.Hint(wanted, names))
}

// CommentOnIssue comments on an issue.
func (p *Provider) CommentOnIssue(ctx context.Context, w provider.Write, args provider.NewComment) (*provider.Written, error) {
	on, err := p.issue(ctx, args.Item)
	if err != nil {
		return nil, err
	}
	input := commentInput{ID: newID(w, on.ID), IssueID: on.ID, Body: args.Body}
	return createOnce(w, func() (*provider.Written, error) {
		var data struct{ CommentCreate struct{ Comment *comment } }
		err := p.call(ctx, createCommentMutation, variables{"input": input}, &data)
		return data.CommentCreate.Comment.written(args.Item), err
	}, func() (*provider.Written, error) {
		var data struct{ Comments connection[comment] }
		err := p.call(ctx, commentQuery, variables{"id": input.ID}, &data)
		return data.Comments.first().written(args.Item), err
	})
}
