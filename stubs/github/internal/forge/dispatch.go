package forge

import (
	"cmp"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/forgerig/forgerig/internal/yamldoc"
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

// Workflow is a file in the default branch's folder of workflows.
type Workflow struct {
	// Node depends on the repository and the path alone.
	Node
	Name, Path string
}

// Workflows returns the workflows in order of their paths.
func (r *Repo) Workflows() (workflows []Workflow) {
	head := r.CommitAt("HEAD")
	if head == nil {
		return nil
	}
	folder, _ := r.Objects.Lookup(head.Tree, workflowDir) // a missing folder has no files
	files, _ := r.Objects.Tree(folder.ID)
	for _, file := range files {
		if path := workflowDir + "/" + file.Path; strings.HasSuffix(path, ".yml") || strings.HasSuffix(path, ".yaml") {
			id := int64(crc32.ChecksumIEEE([]byte(r.NodeID + path)))
			name := gjson.ParseBytes(workflowKeys(r.fileAt("HEAD", path))["name"]).String()
			workflows = append(workflows, Workflow{Node{id, NodeID("W", id, "")}, cmp.Or(name, path), path})
		}
	}
	return workflows
}

// Workflow finds a workflow by its id or the name of its file.
func (r *Repo) Workflow(id string) (Workflow, error) {
	for _, workflow := range r.Workflows() {
		if id == fmt.Sprint(workflow.ID) || workflowDir+"/"+id == workflow.Path {
			return workflow, nil
		}
	}
	return Workflow{}, NotFound("the default branch of %s has no %s/%s; a workflow goes by its id or the name of its file", r.FullName(), workflowDir, id)
}

// workflowKeys returns nil for a file that is not valid.
func workflowKeys(workflow []byte) (keys map[string]json.RawMessage) {
	if _, err := yamldoc.Decode(yamldoc.Source{Data: workflow}, &keys); err != nil {
		return nil
	}
	return keys
}

// fileAt returns a file's content, or nil.
func (r *Repo) fileAt(ref, path string) []byte {
	commit := r.CommitAt(ref)
	if commit == nil {
		return nil
	}
	entry, _ := r.Objects.Lookup(commit.Tree, path) // a missing entry names no blob
	data, _ := r.Objects.Blob(entry.ID)
	return data
}

// dispatchInputs returns the inputs that a workflow declares, and whether it can be dispatched at all.
func dispatchInputs(workflow []byte) (inputs map[string]gjson.Result, ok bool) {
	on := gjson.ParseBytes(workflowKeys(workflow)["on"])
	listed := slices.ContainsFunc(on.Array(), func(event gjson.Result) bool { return event.Str == "workflow_dispatch" })
	return on.Get("workflow_dispatch.inputs").Map(), listed || on.Get("workflow_dispatch").Exists()
}

// completeInputs fills in defaults, or says what is wrong.
func completeInputs(declared map[string]gjson.Result, given map[string]string) (inputs map[string]string, problem string) {
	if len(given) > maxWorkflowInputs {
		return nil, fmt.Sprintf("Invalid request.\n\nNo more than %d properties are allowed; %d were supplied.", maxWorkflowInputs, len(given))
	}
	if unknown := lists.Where(slices.Sorted(maps.Keys(given)), func(name string) bool { return !declared[name].Exists() }); unknown != nil {
		return nil, `Unexpected inputs provided: ["` + strings.Join(unknown, `", "`) + `"]`
	}
	inputs = map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(declared)) {
		input := declared[name]
		value, options := cmp.Or(given[name], input.Get("default").String()), input.Get("options").Array()
		switch {
		case value == "" && input.Get("required").Bool():
			return nil, "Required input '" + name + "' not provided"
		case value == "":
			continue
		case input.Get("type").Str == "boolean" && value != "true" && value != "false",
			len(options) > 0 && !slices.ContainsFunc(options, func(option gjson.Result) bool { return option.String() == value }):
			return nil, "Provided value '" + value + "' for input '" + name + "' not in the list of allowed values"
		}
		inputs[name] = value
	}
	return inputs, ""
}

// dispatch keeps the event, which is all that there is of a dispatch, and emits it.
func (f *Forge) dispatch(event Event) {
	f.dispatches = append(f.dispatches, event)
	f.emit(event)
}
