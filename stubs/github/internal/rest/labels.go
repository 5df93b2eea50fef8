package rest

import (
	"cmp"
	"slices"
	"strings"

	"github.com/forgerig/forgerig/stubs/github/internal/forge"
	"github.com/forgerig/forgerig/stubs/internal/lists"
)

func labelOperations(t table) {
	t.add("issues/list-labels-for-repo", forge.NeedTrackerRead, func(c *call) error { return c.listLabels(c.repo.Labels) })
	t.add("issues/create-label", forge.NeedTrackerWrite, createLabel)
	t.add("issues/get-label", forge.NeedTrackerRead, on(labelInPath, getLabel))
	t.add("issues/update-label", forge.NeedTrackerWrite, on(labelInPath, updateLabel))
	t.add("issues/delete-label", forge.NeedTrackerWrite, on(labelInPath, deleteLabel))
	t.add("issues/list-labels-on-issue", forge.NeedTrackerRead, on(issueInPath, listIssueLabels))
	t.add("issues/add-labels", forge.NeedTrackerWrite, on(issueInPath, changeLabels((*forge.Forge).AddLabels)))
	t.add("issues/set-labels", forge.NeedTrackerWrite, on(issueInPath, changeLabels((*forge.Forge).SetLabels)))
	t.add("issues/remove-label", forge.NeedTrackerWrite, on(issueInPath, removeLabel))
	t.add("issues/remove-all-labels", forge.NeedTrackerWrite, on(issueInPath, removeAllLabels))
}

type labelInput struct {
	Name        forge.Optional[string] `json:"name"`
	NewName     forge.Optional[string] `json:"new_name"`
	Color       forge.Optional[string] `json:"color"`
	Description forge.Optional[string] `json:"description"`
}

func labelInPath(c *call) (*forge.Label, error) {
	if label := c.repo.LabelNamed(c.param("name")); label != nil {
		return label, nil
	}
	return nil, forge.NotFound("%s has no label %q", c.repo.FullName(), c.param("name"))
}

func (c *call) listLabels(labels []*forge.Label) error {
	return list(c, slices.SortedFunc(slices.Values(labels), func(a, b *forge.Label) int {
		return strings.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name))
	}), c.Label)
}

func createLabel(c *call) error {
	var in labelInput
	if err := c.decode(&in); err != nil {
		return err
	}
	label, err := c.Forge.CreateLabel(c.Caller, c.repo, forge.LabelEdit{Name: in.Name, Color: in.Color, Description: in.Description})
	if err != nil {
		return err
	}
	wire := c.Label(label)
	return c.createdAt(wire.URL, wire)
}

func getLabel(c *call, label *forge.Label) error { return c.ok(c.Label(label)) }

func updateLabel(c *call, label *forge.Label) error {
	var in labelInput
	if err := cmp.Or(c.decode(&in), c.refuseUnmodelled("archived")); err != nil {
		return err
	}
	// The key was once name, which go-github still sends and GitHub still takes.
	edit := forge.LabelEdit{Name: cmp.Or(in.NewName, in.Name), Color: in.Color, Description: in.Description}
	if err := c.Forge.EditLabel(c.Caller, label, edit); err != nil {
		return err
	}
	return getLabel(c, label)
}

func deleteLabel(c *call, label *forge.Label) error {
	return c.done(c.Forge.DeleteLabel(c.Caller, label))
}

func listIssueLabels(c *call, issue *forge.Issue) error { return list(c, issue.Labels, c.Label) }

func changeLabels(change func(*forge.Forge, *forge.Caller, *forge.Issue, []string) error) func(*call, *forge.Issue) error {
	return func(c *call, issue *forge.Issue) error {
		var in issueInput
		if err := c.decode(&in); err != nil {
			return err
		}
		if err := change(c.Forge, c.Caller, issue, texts(in.Labels.Value)); err != nil {
			return err
		}
		return c.ok(lists.Map(issue.Labels, c.Label))
	}
}

func removeLabel(c *call, issue *forge.Issue) error {
	if err := c.Forge.RemoveLabel(c.Caller, issue, c.param("name")); err != nil {
		return err
	}
	return c.ok(lists.Map(issue.Labels, c.Label))
}

func removeAllLabels(c *call, issue *forge.Issue) error {
	return c.done(c.Forge.SetLabels(c.Caller, issue, nil))
}
