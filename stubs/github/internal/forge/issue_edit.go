package forge

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/forgerig/forgerig/stubs/internal/lists"
)

const (
	maxTitle     = 256
	maxAssignees = 10
)

// IssueEdit holds the fields to change, or those of a new issue.
type IssueEdit struct {
	Title, Body        Optional[string]
	State, StateReason Optional[string]
	Labels, Assignees  Optional[[]string]
	// Milestone is a number, or 0 for none.
	Milestone Optional[int]
}

// checkText validates the title and body of an Issue or a PullRequest, which is the resource.
func checkText(resource, title, body string) error {
	switch {
	case isBlank(title):
		return Invalid("title-blank", FieldError{Resource: resource, Code: "missing_field", Field: "title"})
	case tooLong(title, maxTitle):
		return Invalid("title-too-long", FieldError{Resource: "Issue", Code: "custom", Field: "title", Message: "title is too long (maximum is 256 characters)"})
	case tooLong(body, MaxBody):
		return Invalid("body-too-long", FieldError{Resource: "Issue", Code: "custom", Field: "body", Message: "body is too long (maximum is 65536 characters)"})
	}
	return nil
}

// checkTriage validates labels, assignees and milestone. From a user who may not triage, GitHub drops them silently.
func (f *Forge) checkTriage(c *Caller, issue *Issue, edit *IssueEdit) error {
	repo := issue.Repo
	if !c.Can(repo, issue.WriteNeed(), RoleTriage) {
		*edit = IssueEdit{Title: edit.Title, Body: edit.Body, State: edit.State, StateReason: edit.StateReason}
	}
	invalid := func(rule, field, value string) *Error {
		return Invalid(rule, FieldError{Value: value, Resource: "Issue", Field: field, Code: "invalid"})
	}
	if outsiders := lists.Where(edit.Assignees.Value, func(login string) bool { return !issue.CanBeAssigned(f.Account(login)) }); len(outsiders) > 0 {
		logins := strings.Join(outsiders, ", ")
		err := invalid("assignees-invalid", "assignees", logins).Because("%q is no collaborator of %s, and has no part in the conversation", outsiders[0], repo.FullName())
		err.Fields[0].Message = "assignees " + logins + " cannot be assigned to this issue"
		return err
	}
	if len(edit.Assignees.Value) > maxAssignees {
		return invalid("assignees-invalid", "assignees", "").Because("an issue has at most %d assignees", maxAssignees)
	}
	if number := edit.Milestone.Value; number != 0 && repo.MilestoneNumbered(number) == nil {
		return invalid("milestone-invalid", "milestone", strconv.Itoa(number)).Because("%s has no milestone of that number", repo.FullName())
	}
	return checkLabelNames(edit.Labels.Value)
}

func (f *Forge) applyTriage(c *Caller, issue *Issue, edit IssueEdit) {
	if edit.Labels.Set {
		f.setLabels(c, issue, edit.Labels.Value)
	}
	if edit.Assignees.Set {
		f.setAssignees(c, issue, f.accountsNamed(edit.Assignees.Value))
	}
	if edit.Milestone.Set {
		f.setMilestone(c, issue, issue.Repo.MilestoneNumbered(edit.Milestone.Value))
	}
}

// CreateIssue opens an issue.
func (f *Forge) CreateIssue(c *Caller, repo *Repo, edit IssueEdit) (*Issue, error) {
	if err := c.Require(repo, NeedIssuesWrite, RoleRead); err != nil {
		return nil, err
	}
	if !repo.HasIssues {
		return nil, errIssuesDisabled()
	}
	if err := cmp.Or(checkText("Issue", edit.Title.Value, edit.Body.Value), f.checkTriage(c, &Issue{Repo: repo}, &edit)); err != nil {
		return nil, err
	}
	issue := f.addIssue(repo, c.Account, strings.TrimSpace(edit.Title.Value), edit.Body.Value)
	// GitHub's opened event already shows the labels, and the labeled events follow it.
	f.holdEvents(func() { f.applyTriage(c, issue, edit) }, IssueChanged{Change: c.change(repo, "opened"), Issue: issue})
	return issue, nil
}

// holdEvents runs fn, and then emits first and the events of fn.
func (f *Forge) holdEvents(fn func(), first Event) {
	f.deferEvents(func() {
		f.emit(first)
		fn()
	})
}

// EditIssue changes an issue, or what a pull request shares with one.
func (f *Forge) EditIssue(c *Caller, issue *Issue, edit IssueEdit) error {
	role := RoleTriage
	if edit.Title.Set || edit.Body.Set {
		role = RoleWrite
	}
	if err := c.requireAuthorOr(role, issue.Author, issue); err != nil {
		return err
	}
	state := cmp.Or(edit.State.Value, issue.State)
	err := cmp.Or(checkText("Issue", edit.Title.Or(issue.Title), edit.Body.Value), f.checkTriage(c, issue, &edit))
	if err == nil && state != issue.State && issue.Pull != nil {
		err = f.setPullState(c, issue.Pull, state)
	}
	if err != nil {
		return err
	}
	f.editText(c, issue, edit)
	f.applyTriage(c, issue, edit)
	reason := edit.StateReason.Value
	if reason == "reopened" {
		reason = ""
	}
	f.setState(c, issue, state, reason, "")
	return nil
}

func (f *Forge) editText(c *Caller, issue *Issue, edit IssueEdit) {
	change := c.change(issue.Repo, "edited")
	edit.Title.Value = strings.TrimSpace(edit.Title.Value)
	change.edit("title", &issue.Title, edit.Title)
	change.edit("body", &issue.Body, edit.Body)
	if before, renamed := change.Before["title"]; renamed {
		f.record(c, issue, IssueEvent{Event: "renamed", From: before, To: issue.Title})
	}
	if _, rewritten := change.Before["body"]; rewritten {
		issue.LastEdit = Edit{c.Account, f.Now()}
	}
	if change.Before != nil {
		issue.UpdatedAt = f.Now()
		f.crossReference(c.Account, issue, issue.Body)
		f.emit(IssueChanged{Change: change, Issue: issue})
	}
}

// SetLock locks a conversation, with a reason or "", or unlocks it.
func (f *Forge) SetLock(c *Caller, issue *Issue, locked bool, reason string) error {
	if err := c.Require(issue.Repo, issue.WriteNeed(), RoleWrite); err != nil || issue.Locked == locked {
		return err
	}
	action := "unlocked"
	if issue.Locked, issue.LockReason = locked, reason; locked {
		action = "locked"
	}
	f.record(c, issue, IssueEvent{Event: action, To: reason})
	f.emit(IssueChanged{Change: c.change(issue.Repo, action), Issue: issue})
	return nil
}

// CanBeAssigned reports whether any issue of the repository can be assigned to an account, which may be nil.
func (r *Repo) CanBeAssigned(account *Account) bool {
	return r.IsCollaborator(account)
}

// CanBeAssigned also counts the issue's author, and the users who have commented on it.
func (i *Issue) CanBeAssigned(account *Account) bool {
	return i.Repo.CanBeAssigned(account) || account != nil && account.Type == TypeUser &&
		(account == i.Author || i.HasCommenter(account))
}

// AddAssignees assigns an issue. As GitHub does, it passes over whoever cannot be assigned, and
// does nothing for a user who may not triage.
func (f *Forge) AddAssignees(c *Caller, issue *Issue, logins []string) error {
	wanted := slices.Clone(issue.Assignees)
	for _, account := range lists.Where(f.accountsNamed(logins), issue.CanBeAssigned) {
		if !slices.Contains(wanted, account) && len(wanted) < maxAssignees {
			wanted = append(wanted, account)
		}
	}
	return f.assignIfAllowed(c, issue, wanted)
}

// RemoveAssignees unassigns an issue.
func (f *Forge) RemoveAssignees(c *Caller, issue *Issue, logins []string) error {
	unwanted := f.accountsNamed(logins)
	return f.assignIfAllowed(c, issue, lists.Where(issue.Assignees, func(a *Account) bool { return !slices.Contains(unwanted, a) }))
}

func (f *Forge) assignIfAllowed(c *Caller, issue *Issue, wanted []*Account) error {
	err := c.Require(issue.Repo, issue.WriteNeed(), RoleRead)
	if err == nil && c.Can(issue.Repo, issue.WriteNeed(), RoleTriage) {
		f.setAssignees(c, issue, wanted)
	}
	return err
}

func (f *Forge) setAssignees(c *Caller, issue *Issue, wanted []*Account) {
	replace(&issue.Assignees, wanted, "assigned", "unassigned", func(account *Account, action string) {
		f.record(c, issue, IssueEvent{Event: action, Account: account})
		f.emit(IssueChanged{Change: c.change(issue.Repo, action), Issue: issue, Assignee: account})
	})
}

// accountsNamed leaves out the logins that nobody has.
func (f *Forge) accountsNamed(logins []string) []*Account {
	var accounts []*Account
	for _, login := range logins {
		if account := f.Account(login); account != nil {
			accounts = append(accounts, account)
		}
	}
	return accounts
}
