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
