package rest

import (
	"cmp"
	"encoding/json"

	"github.com/forgerig/forgerig/stubs/github/internal/forge"
)

func dispatchOperations(t table) {
	t.add("repos/create-dispatch-event", forge.NeedContentsWrite, dispatch)
	t.add("actions/create-workflow-dispatch", forge.NeedActionsWrite, dispatchWorkflow)
}

func dispatch(c *call) error {
	var in struct {
		EventType string          `json:"event_type"`
		Payload   json.RawMessage `json:"client_payload"`
	}
	if err := c.decode(&in); err != nil {
		return err
	}
	return c.done(c.Forge.Dispatch(c.Caller, c.repo, in.EventType, in.Payload))
}

func dispatchWorkflow(c *call) error {
	var in struct {
		Ref    string               `json:"ref"`
		Inputs map[string]looseText `json:"inputs"`
	}
	if err := cmp.Or(c.decode(&in), c.refuseUnmodelled("return_run_details")); err != nil {
		return err
	}
	if c.wantsLatest() {
		return forge.Unmodelled("workflow runs, one of which this version of the API returns for a dispatch")
	}
	inputs := map[string]string{}
	for name, value := range in.Inputs {
		inputs[name] = string(value)
	}
	return c.done(c.Forge.DispatchWorkflow(c.Caller, c.repo, c.param("workflow_id"), in.Ref, inputs))
}
