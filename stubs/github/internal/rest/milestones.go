package rest

import (
	"cmp"
	"slices"

	"github.com/forgerig/forgerig/stubs/github/internal/forge"
	"github.com/forgerig/forgerig/stubs/internal/lists"
)

func milestoneOperations(t table) {
	t.add("issues/list-milestones", forge.NeedTrackerRead, listMilestones)
	t.add("issues/create-milestone", forge.NeedTrackerWrite, createMilestone)
	t.add("issues/get-milestone", forge.NeedTrackerRead, on(milestoneInPath, getMilestone))
	t.add("issues/update-milestone", forge.NeedTrackerWrite, on(milestoneInPath, updateMilestone))
	t.add("issues/delete-milestone", forge.NeedTrackerWrite, on(milestoneInPath, func(c *call, m *forge.Milestone) error {
		return c.done(c.Forge.DeleteMilestone(c.Caller, m))
	}))
	t.add("issues/list-labels-for-milestone", forge.NeedTrackerRead, on(milestoneInPath, listMilestoneLabels))
}

func milestoneInPath(c *call) (*forge.Milestone, error) {
	if milestone := c.repo.MilestoneNumbered(c.number("milestone_number")); milestone != nil {
		return milestone, nil
	}
	return nil, forge.NotFound("%s has no milestone %d", c.repo.FullName(), c.number("milestone_number"))
}

func completeness(m *forge.Milestone) float64 {
	closed := len(m.Issues(forge.StateClosed))
	return float64(closed) / float64(max(closed+len(m.Issues(forge.StateOpen)), 1))
}

func listMilestones(c *call) error {
	state := c.arg("state")
	milestones := lists.Where(c.repo.Milestones, func(m *forge.Milestone) bool { return state == "all" || m.State == state })
	slices.SortStableFunc(milestones, func(a, b *forge.Milestone) int {
		if c.arg("sort") == "completeness" {
			return cmp.Compare(completeness(a), completeness(b))
		}
		return a.DueOn.Compare(b.DueOn)
	})
	if c.arg("direction") == "desc" {
		slices.Reverse(milestones)
	}
	return list(c, milestones, c.Milestone)
}

func createMilestone(c *call) error {
	var edit forge.MilestoneEdit
	if err := c.decode(&edit); err != nil {
		return err
	}
	milestone, err := c.Forge.CreateMilestone(c.Caller, c.repo, edit)
	if err != nil {
		return err
	}
	wire := c.Milestone(milestone)
	return c.createdAt(wire.URL, wire)
}

func getMilestone(c *call, m *forge.Milestone) error { return c.ok(c.Milestone(m)) }

func updateMilestone(c *call, m *forge.Milestone) error {
	var edit forge.MilestoneEdit
	if err := c.decode(&edit); err != nil {
		return err
	}
	return cmp.Or(c.Forge.EditMilestone(c.Caller, m, edit), getMilestone(c, m))
}

func listMilestoneLabels(c *call, m *forge.Milestone) error {
	return c.listLabels(lists.Where(c.repo.Labels, func(label *forge.Label) bool {
		return slices.ContainsFunc(c.repo.Issues, func(i *forge.Issue) bool { return i.Milestone == m && slices.Contains(i.Labels, label) })
	}))
}
