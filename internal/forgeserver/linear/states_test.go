package linear

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/forgerig/forgerig/internal/forgeserver/provider"
)

func TestChooseState(t *testing.T) {
	states := []workflowState{
		{Name: "Later", Type: "backlog"}, {Name: "Doing", Type: "started"},
		{Name: "Shipped", Type: "completed"}, {Name: "Merged", Type: "completed"}, {Name: "Twin", Type: "duplicate"},
	}
	type asked = provider.IssueTransition
	for transition, want := range map[asked]string{
		{State: provider.Open}:                                                            "Later",
		{State: provider.Closed, WorkflowState: "merged"}:                                 "Merged",
		{State: provider.Closed, WorkflowState: "Twin", CloseReason: provider.NotPlanned}: "Twin",
		{State: provider.Closed}:                                                          "several states fit, so give one as workflow_state: Merged, Shipped",
		{State: provider.Closed, CloseReason: provider.NotPlanned}:                        "the team has no state of the type canceled, so give a workflow_state",
		{State: provider.Open, WorkflowState: "Doingg"}:                                   `the team has no state "Doingg" (did you mean "Doing"?)`,
		{State: provider.Closed, WorkflowState: "Twin", CloseReason: provider.Completed}:  "the state Twin is of the type duplicate, which contradicts completed",
	} {
		state, err := chooseState(states, transition)
		if err != nil {
			state.Name = err.Error()
		}
		assert.Equal(t, want, state.Name)
	}
}
