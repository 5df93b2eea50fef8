package rest

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/forgerig/forgerig/stubs/github/internal/forge"
	"github.com/forgerig/forgerig/stubs/internal/lists"
)

func issueOperations(t table) {
	t.add("issues/list-for-repo", forge.NeedTrackerRead, listRepoIssues)
	t.add("issues/list", userOnly, listOwnIssues)
	t.add("issues/list-for-authenticated-user", userOnly, listOwnIssues)
	t.add("issues/create", forge.NeedIssuesWrite, createIssue)
	t.add("issues/get", forge.NeedTrackerRead, on(issueInPath, getIssue))
	t.add("issues/update", forge.NeedTrackerWrite, on(issueInPath, updateIssue))
	t.add("issues/lock", forge.NeedTrackerWrite, on(issueInPath, lockIssue))
	t.add("issues/unlock", forge.NeedTrackerWrite, on(issueInPath, unlockIssue))
	t.add("issues/list-assignees", forge.NeedTrackerRead, listAssignees)
	t.add("issues/check-user-can-be-assigned", forge.NeedTrackerRead, checkAssignee)
	t.add("issues/check-user-can-be-assigned-to-issue", forge.NeedTrackerRead, on(issueInPath, checkIssueAssignee))
	t.add("issues/add-assignees", forge.NeedTrackerWrite, on(issueInPath, addAssignees))
	t.add("issues/remove-assignees", forge.NeedTrackerWrite, on(issueInPath, removeAssignees))
}

func issueInPath(c *call) (*forge.Issue, error) {
	return c.Forge.Issue(c.Caller, c.repo, c.number("issue_number"))
}

// looseText is a value that GitHub takes as a string, a number, or an object with a name or a login.
type looseText string

// UnmarshalJSON implements json.Unmarshaler.
func (l *looseText) UnmarshalJSON(data []byte) error {
	switch data[0] {
	case '"', 'n':
		return json.Unmarshal(data, (*string)(l))
	case '{':
		var object struct{ Name, Login string }
		err := json.Unmarshal(data, &object)
		*l = looseText(cmp.Or(object.Name, object.Login))
		return err
	}
	*l = looseText(data)
	return nil
}

func texts(values []looseText) []string {
	return lists.Map(values, func(l looseText) string { return string(l) })
}

type issueInput struct {
	Title       *looseText                  `json:"title"`
	Body        forge.Optional[string]      `json:"body"`
	State       forge.Optional[string]      `json:"state"`
	StateReason forge.Optional[string]      `json:"state_reason"`
	Milestone   forge.Optional[looseText]   `json:"milestone"`
	Labels      forge.Optional[[]looseText] `json:"labels"`
	Assignee    forge.Optional[string]      `json:"assignee"`
	Assignees   forge.Optional[[]looseText] `json:"assignees"`
}

func (c *call) issueEdit() (forge.IssueEdit, error) {
	var in issueInput
	err := cmp.Or(c.decode(&in), c.refuseUnmodelled("type", "issue_field_values", "parent_issue_id"))
	edit := forge.IssueEdit{
		Body: in.Body, State: in.State, StateReason: in.StateReason,
		Labels:    forge.Optional[[]string]{Set: in.Labels.Set, Value: texts(in.Labels.Value)},
		Assignees: forge.Optional[[]string]{Set: in.Assignees.Set, Value: texts(in.Assignees.Value)},
	}
	if in.Title != nil {
		edit.Title = forge.Some(string(*in.Title))
	}
	if in.Assignee.Set && !in.Assignees.Set && !c.wantsLatest() {
		edit.Assignees = forge.Some(strings.Fields(in.Assignee.Value))
	}
	if in.Milestone.Set {
		number, notNumber := strconv.Atoi(cmp.Or(string(in.Milestone.Value), "0"))
		if edit.Milestone = forge.Some(number); notNumber != nil {
			return edit, errMilestone(string(in.Milestone.Value))
		}
	}
	return edit, err
}

func errMilestone(value string) error {
	return forge.Invalid("milestone-invalid", forge.FieldError{Value: value, Resource: "Issue", Field: "milestone", Code: "invalid"}).
		Because("no milestone has the number %s; a title does not name one", value)
}

func createIssue(c *call) error {
	edit, err := c.issueEdit()
	if err != nil {
		return err
	}
	issue, err := c.Forge.CreateIssue(c.Caller, c.repo, edit)
	if err != nil {
		return err
	}
	return c.createdAt(c.IssueURL(issue), c.Issue(issue))
}

func getIssue(c *call, issue *forge.Issue) error { return c.dated(issue.UpdatedAt, c.Issue(issue)) }

func updateIssue(c *call, issue *forge.Issue) error {
	edit, err := c.issueEdit()
	if err != nil {
		return err
	}
	if err := c.Forge.EditIssue(c.Caller, issue, edit); err != nil {
		return err
	}
	return getIssue(c, issue)
}

func lockIssue(c *call, issue *forge.Issue) error {
	var in struct {
		Reason string `json:"lock_reason"`
	}
	if err := c.decode(&in); err != nil {
		return err
	}
	return c.done(c.Forge.SetLock(c.Caller, issue, true, in.Reason))
}

func unlockIssue(c *call, issue *forge.Issue) error {
	return c.done(c.Forge.SetLock(c.Caller, issue, false, ""))
}

func listRepoIssues(c *call) error {
	if value := c.arg("milestone"); value != "" && value != "none" && value != "*" {
		if number, _ := strconv.Atoi(value); c.repo.MilestoneNumbered(number) == nil {
			return errMilestone(value)
		}
	}
	issues := c.pageOfIssues(c.repo.Issues)
	for _, issue := range issues {
		c.Caller.Used(issue)
	}
	return c.ok(lists.Map(issues, c.Issue))
}

func listOwnIssues(c *call) error {
	me, kind := c.Caller.Account, c.arg("filter")
	var issues []*forge.Issue
	for _, repo := range lists.Where(c.Forge.Repos, c.Caller.Sees) {
		issues = append(issues, lists.Where(repo.Issues, func(i *forge.Issue) bool {
			return map[string]bool{
				"assigned": slices.Contains(i.Assignees, me), "created": i.Author == me, "mentioned": i.Mentions(me),
				"subscribed": i.Involves(me), "repos": repo.IsCollaborator(me), "all": repo.IsCollaborator(me) || i.Involves(me),
			}[kind]
		})...)
	}
	forge.SortIssues(issues, "created")
	return c.ok(lists.Map(c.pageOfIssues(issues), c.issueWithRepo))
}

func (v View) issueWithRepo(issue *forge.Issue) *Issue {
	wire := v.Issue(issue)
	wire.Repository = v.Repo(issue.Repo)
	return wire
}

// pageOfIssues filters, sorts and pages issues that are in order of creation.
func (c *call) pageOfIssues(issues []*forge.Issue) []*forge.Issue {
	issues = lists.Where(issues, c.issueFilter())
	if order := c.arg("sort"); order != "created" {
		forge.SortIssues(issues, order)
	}
	if c.arg("direction") == "desc" {
		return pageBackwards(c, issues)
	}
	return page(c, issues)
}

func (c *call) issueFilter() func(*forge.Issue) bool {
	state, since, milestone, assignee := c.arg("state"), c.timeArg("since"), c.arg("milestone"), c.arg("assignee")
	creator, mentioned, kind := c.arg("creator"), c.arg("mentioned"), c.arg("type")
	labels := strings.FieldsFunc(c.arg("labels"), func(r rune) bool { return r == ',' })
	return func(i *forge.Issue) bool {
		return (state == "all" || i.State == state) && !i.UpdatedAt.Before(since) && c.Caller.Reads(i) &&
			!slices.ContainsFunc(labels, func(name string) bool { return !i.HasLabel(name) }) &&
			(creator == "" || i.Author == c.Forge.Account(creator)) &&
			(mentioned == "" || i.Mentions(c.Forge.Account(mentioned))) &&
			selects(kind, false, func() bool { return false }) &&
			selects(assignee, len(i.Assignees) > 0, func() bool { return slices.Contains(i.Assignees, c.Forge.Account(assignee)) }) &&
			selects(milestone, i.Milestone != nil, func() bool { return itoa(i.Milestone.Number) == milestone })
	}
}

// selects judges a parameter that is empty, "none", "*", or a value for matches to judge.
func selects(value string, present bool, matches func() bool) bool {
	switch value {
	case "":
		return true
	case "none":
		return !present
	}
	return present && (value == "*" || matches())
}
