package forge

import (
	"encoding/json"

	"github.com/forgerig/forgerig/stubs/internal/lists"
)

// What an App needs to list workflows, and to start one.
const (
	NeedActionsRead  Need = "actions=read"
	NeedActionsWrite Need = "actions=write"
)

const (
	maxClientPayload  = 64 << 10
	maxWorkflowInputs = 25
)

// RepoDispatched is a repository_dispatch. Its action is the client's event type.
type RepoDispatched struct {
	Change
	Payload json.RawMessage
}

// WorkflowDispatched is a workflow_dispatch. No workflow runs.
type WorkflowDispatched struct {
	Change
	// Workflow is the file's path, and Ref a full name.
	Workflow, Ref string
	Inputs        map[string]string
}

// Dispatch raises a repository_dispatch.
func (f *Forge) Dispatch(c *Caller, repo *Repo, eventType string, payload json.RawMessage) error {
	if err := c.Require(repo, NeedContentsWrite, RoleWrite); err != nil {
		return err
	}
	if len(payload) >= maxClientPayload {
		return Refuse(KindInvalid, "payload-too-large", "client_payload is too large").Because("it has %d bytes, and must be under 64 KB", len(payload))
	}
	f.dispatch(RepoDispatched{c.change(repo, eventType), payload})
	return nil
}

// DispatchWorkflow raises a workflow_dispatch, if the workflow's file declares it and takes the inputs.
// It returns the id that the run would have.
func (f *Forge) DispatchWorkflow(c *Caller, repo *Repo, id, ref string, inputs map[string]string) (run int64, _ error) {
	if err := c.Require(repo, NeedActionsWrite, RoleWrite); err != nil {
		return 0, err
	}
	workflow, err := repo.Workflow(id)
	if err != nil {
		return 0, err
	}
	path := workflow.Path
	names := lists.Where([]string{ref, BranchPrefix + ref, TagPrefix + ref}, func(name string) bool { return repo.refs[name] != "" && !isPullRef(name) })
	if names == nil {
		return 0, Refuse(KindInvalid, "ref-missing", "No ref found for: "+ref).Because("the ref must be a branch or a tag")
	}
	declared, ok := dispatchInputs(repo.fileAt(names[0], path))
	if !ok {
		return 0, Refuse(KindInvalid, "workflow-not-dispatchable", "Workflow does not have 'workflow_dispatch' trigger")
	}
	inputs, problem := completeInputs(declared, inputs)
	if problem != "" {
		return 0, Refuse(KindInvalid, "workflow-inputs", problem)
	}
	f.dispatch(WorkflowDispatched{c.change(repo, ""), path, names[0], inputs})
	return f.nextID("WFR"), nil
}

// dispatch keeps the event, which is all that there is of a dispatch, and emits it.
func (f *Forge) dispatch(event Event) {
	f.dispatches = append(f.dispatches, event)
	f.emit(event)
}
