package rest

import (
	"github.com/forgerig/forgerig/stubs/github/internal/forge"
	"github.com/forgerig/forgerig/stubs/internal/lists"
)

func listAssignees(c *call) error {
	return list(c, lists.Where(c.Forge.Accounts, c.repo.CanBeAssigned), c.User)
}

func checkAssignee(c *call) error {
	return c.check(c.repo.CanBeAssigned(c.Forge.Account(c.param("assignee"))))
}

func checkIssueAssignee(c *call, issue *forge.Issue) error {
	return c.check(issue.CanBeAssigned(c.Forge.Account(c.param("assignee"))))
}

func (c *call) changeAssignees(issue *forge.Issue, change func(*forge.Caller, *forge.Issue, []string) error) error {
	var in issueInput
	if err := c.decode(&in); err != nil {
		return err
	}
	return change(c.Caller, issue, texts(in.Assignees.Value))
}

func addAssignees(c *call, issue *forge.Issue) error {
	if err := c.changeAssignees(issue, c.Forge.AddAssignees); err != nil {
		return err
	}
	return c.created(c.Issue(issue))
}

func removeAssignees(c *call, issue *forge.Issue) error {
	if err := c.changeAssignees(issue, c.Forge.RemoveAssignees); err != nil {
		return err
	}
	return getIssue(c, issue)
}
