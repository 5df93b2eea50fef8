package linear

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/forgerig/forgerig/internal/forgeserver/provider"
)

const (
	statesQuery = `query States($team: ID!) {
		workflowStates(filter: {team: {id: {eq: $team}}}, first: 250) { nodes { id name type } } }`
	moveMutation = `mutation MoveIssue($id: String!, $state: String!) {
		issueUpdate(id: $id, input: {stateId: $state}) { issue { ` + summaryFields + ` } } }`
)

type workflowState struct{ ID, Name, Type string }

// closedTypes are the types of state that count as closed.
func closedTypes() []string { return []string{"completed", "canceled", "duplicate"} }

func (s workflowState) plain() provider.State {
	if slices.Contains(closedTypes(), s.Type) {
		return provider.Closed
	}
	return provider.Open
}

// fits reports whether an issue in this state is as the transition asks.
func (s workflowState) fits(t provider.IssueTransition) bool {
	return s.plain() == t.State &&
		(t.CloseReason == "" || (t.CloseReason == provider.Completed) == (s.Type == "completed")) &&
		(t.WorkflowState == "" || strings.EqualFold(t.WorkflowState, s.Name))
}

// TransitionIssue leaves an issue alone that is as asked already: to open one that is in progress must not set it back.
func (p *Provider) TransitionIssue(ctx context.Context, _ provider.Write, args provider.IssueTransition) (*provider.Written, error) {
	current, err := p.issue(ctx, args.Item)
	if err != nil {
		return nil, err
	} else if current.State.fits(args) {
		return current.written(args.Place), nil
	}
	var team struct{ WorkflowStates connection[workflowState] }
	if err := p.call(ctx, statesQuery, variables{"team": current.Team.ID}, &team); err != nil {
		return nil, err
	}
	state, err := chooseState(team.WorkflowStates.Nodes, args)
	if err != nil {
		return nil, err
	}
	var data struct{ IssueUpdate struct{ Issue issue } }
	if err := p.call(ctx, moveMutation, variables{"id": current.ID, "state": state.ID}, &data); err != nil {
		if provider.AsError(err).RetryAfter > 0 {
			err = provider.InDoubt(err)
		}
		return nil, err
	}
	return data.IssueUpdate.Issue.written(args.Place), nil
}

func chooseState(states []workflowState, t provider.IssueTransition) (workflowState, error) {
	if t.WorkflowState != "" {
		state, err := named("state", t.WorkflowState, states, func(s workflowState) string { return s.Name })
		if err == nil && !state.fits(t) {
			err = provider.Errorf(provider.InvalidArgument, "the state %s is of the type %s, which contradicts %s",
				state.Name, state.Type, cmp.Or(string(t.CloseReason), string(t.State)))
		}
		return state, err
	}
	types := []string{"completed"}
	if t.State == provider.Open {
		types = []string{"unstarted", "backlog"}
	} else if t.CloseReason == provider.NotPlanned {
		types = []string{"canceled"}
	}
	for _, wanted := range types {
		var chosen workflowState
		var names []string
		for _, state := range states {
			if state.Type == wanted {
				chosen, names = state, append(names, state.Name)
			}
		}
		if len(names) == 1 {
			return chosen, nil
		} else if slices.Sort(names); len(names) > 1 {
			return chosen, provider.Errorf(provider.InvalidArgument, "several states fit, so give one as workflow_state: %s", strings.Join(names, ", "))
		}
	}
	return workflowState{}, provider.Errorf(provider.InvalidArgument, "the team has no state of the type %s, so give a workflow_state", types[0])
}
