package rest

import (
	"encoding/json"

	"github.com/forgerig/forgerig/stubs/github/internal/forge"
	"github.com/forgerig/forgerig/stubs/internal/lists"
)

func dispatchOperations(t table) {
	t.add("repos/create-dispatch-event", forge.NeedContentsWrite, dispatch)
	t.add("actions/create-workflow-dispatch", forge.NeedActionsWrite, dispatchWorkflow)
	t.add("actions/list-repo-workflows", forge.NeedActionsRead, func(c *call) error {
		all := c.repo.Workflows()
		return c.ok(struct {
			TotalCount int        `json:"total_count"`
			Workflows  []workflow `json:"workflows"`
		}{len(all), lists.Map(page(c, all), c.workflow)})
	})
	t.add("actions/get-workflow", forge.NeedActionsRead, func(c *call) error {
		found, err := c.repo.Workflow(c.param("workflow_id"))
		if err != nil {
			return err
		}
		return c.ok(c.workflow(found))
	})
}

type workflow struct {
	ID        int64  `json:"id"`
	NodeID    string `json:"node_id"`
	Name      string `json:"name"`
	Path      string `json:"path"`
	State     string `json:"state"`
	CreatedAt Time   `json:"created_at"`
	UpdatedAt Time   `json:"updated_at"`
	URL       string `json:"url"`
	HTMLURL   string `json:"html_url"`
	BadgeURL  string `json:"badge_url"`
}

func (c *call) workflow(w forge.Workflow) workflow {
	page, created := c.RepoPage(c.repo), Time(c.repo.CreatedAt)
	return workflow{
		ID: w.ID, NodeID: w.NodeID, Name: w.Name, Path: w.Path, State: "active", CreatedAt: created, UpdatedAt: created,
		URL: c.RepoURL(c.repo) + "/actions/workflows/" + itoa(w.ID), HTMLURL: page + "/blob/" + escapePath(c.repo.DefaultBranch+"/"+w.Path),
		BadgeURL: page + "/workflows/" + escapePath(w.Name) + "/badge.svg",
	}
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
		Ref     string               `json:"ref"`
		Inputs  map[string]looseText `json:"inputs"`
		Details bool                 `json:"return_run_details"`
	}
	if err := c.decode(&in); err != nil {
		return err
	}
	inputs := map[string]string{}
	for name, value := range in.Inputs {
		inputs[name] = string(value)
	}
	run, err := c.Forge.DispatchWorkflow(c.Caller, c.repo, c.param("workflow_id"), in.Ref, inputs)
	if err != nil || !in.Details && !c.wantsLatest() {
		return c.done(err)
	}
	path := "/actions/runs/" + itoa(run)
	return c.ok(struct {
		ID      int64  `json:"workflow_run_id"`
		URL     string `json:"run_url"`
		HTMLURL string `json:"html_url"`
	}{run, c.RepoURL(c.repo) + path, c.RepoPage(c.repo) + path})
}
