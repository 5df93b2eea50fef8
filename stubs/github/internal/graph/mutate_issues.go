package graph

import (
	"cmp"
	"slices"

	"github.com/forgerig/forgerig/stubs/github/internal/forge"
	"github.com/forgerig/forgerig/stubs/internal/graphql"
	"github.com/forgerig/forgerig/stubs/internal/lists"
)

// issueInput is what creating or updating an issue or a pull request can set.
type issueInput struct {
	Title, Body           *string
	State                 string
	LabelIDs, AssigneeIDs []string
	MilestoneID           graphql.Optional[string]
}

// edit turns ids into the names that the forge takes.
func (s *session) edit(repo *forge.Repo, in issueInput) (edit forge.IssueEdit, err error) {
	edit.Title, edit.Body = given(in.Title), given(in.Body)
	edit.State = forge.Optional[string]{Set: in.State != "", Value: restValue(in.State)}
	edit.Labels.Set, edit.Assignees.Set, edit.Milestone.Set = in.LabelIDs != nil, in.AssigneeIDs != nil, in.MilestoneID.Given
	if edit.Labels.Value, err = s.labelNames(repo, in.LabelIDs); err != nil {
		return edit, err
	}
	if edit.Assignees.Value, err = s.logins(in.AssigneeIDs); err != nil || in.MilestoneID.Value == "" {
		return edit, err
	}
	_, err = on(s, "Milestone", in.MilestoneID.Value, func(m *forge.Milestone) error {
		edit.Milestone.Value = m.Number
		return belongs(m.Repo == repo, "Milestone", m.Node)
	})
	return edit, err
}

// belongs refuses a node that is from another repository or pull request than the one in hand.
func belongs(ok bool, typeName string, node forge.Node) error {
	if ok {
		return nil
	}
	e := notFound("Could not resolve to %s node with the global id of '%s'.", typeName, node.NodeID)
	e.hint = "the " + typeName + " belongs to something else"
	return e
}

func (s *session) labelNames(repo *forge.Repo, ids []string) ([]string, error) {
	var foreign error
	names, err := nodesAs(s, "Label", ids, func(l *forge.Label) string {
		foreign = cmp.Or(foreign, belongs(l.Repo == repo, "Label", l.Node))
		return l.Name
	})
	return names, cmp.Or(err, foreign)
}

func (s *session) logins(ids []string) ([]string, error) {
	return nodesAs(s, "Actor", ids, func(a *forge.Account) string { return a.Login })
}

func (s *session) editIssue(issue *forge.Issue, in issueInput) error {
	edit, err := s.edit(issue.Repo, in)
	if err != nil {
		return err
	}
	return s.Forge.EditIssue(s.Caller, issue, edit)
}

func (s *session) createIssue(in struct {
	issueInput
	RepositoryID string
}) (*forge.Issue, error) {
	return within(s, "Repository", in.RepositoryID, func(repo *forge.Repo) (*forge.Issue, error) {
		edit, err := s.edit(repo, in.issueInput)
		if err != nil {
			return nil, err
		}
		return s.Forge.CreateIssue(s.Caller, repo, edit)
	})
}

func defineIssueMutations(r *graphql.Resolvers) {
	mutate(r, "createIssue", "issue", (*session).createIssue)
	mutate(r, "updateIssue", "issue actor", func(s *session, in struct {
		issueInput
		ID string
	}) (*forge.Issue, error) {
		return on(s, "Issue", in.ID, func(i *forge.Issue) error { return s.editIssue(i, in.issueInput) })
	})
	mutate(r, "closeIssue", "issue", func(s *session, in struct{ IssueID, StateReason string }) (*forge.Issue, error) {
		edit := forge.IssueEdit{State: forge.Some(forge.StateClosed), StateReason: forge.Some(restValue(in.StateReason))}
		return on(s, "Issue", in.IssueID, func(i *forge.Issue) error { return s.Forge.EditIssue(s.Caller, i, edit) })
	})
	mutate(r, "reopenIssue", "issue", func(s *session, in struct{ IssueID string }) (*forge.Issue, error) {
		return on(s, "Issue", in.IssueID, func(i *forge.Issue) error { return s.editIssue(i, issueInput{State: "OPEN"}) })
	})
	mutate(r, "lockLockable", "lockedRecord actor", func(s *session, in struct{ LockableID, LockReason string }) (*forge.Issue, error) {
		reason := cmp.Or(map[string]string{"OFF_TOPIC": "off-topic", "TOO_HEATED": "too heated"}[in.LockReason], restValue(in.LockReason))
		return on(s, "Lockable", in.LockableID, func(i *forge.Issue) error { return s.Forge.SetLock(s.Caller, i, true, reason) })
	})
	mutate(r, "unlockLockable", "unlockedRecord actor", func(s *session, in struct{ LockableID string }) (*forge.Issue, error) {
		return on(s, "Lockable", in.LockableID, func(i *forge.Issue) error { return s.Forge.SetLock(s.Caller, i, false, "") })
	})
}

type labelsInput struct {
	LabelableID string
	LabelIDs    []string
}

// relabel registers a mutation that gives an issue the labels which result makes of its own and the input's.
func relabel(r *graphql.Resolvers, name string, result func(own, named []string) []string) {
	mutate(r, name, "labelable", func(s *session, in labelsInput) (*forge.Issue, error) {
		return on(s, "Labelable", in.LabelableID, func(i *forge.Issue) error {
			names, err := s.labelNames(i.Repo, in.LabelIDs)
			if err != nil {
				return err
			}
			return s.Forge.SetLabels(s.Caller, i, result(i.LabelNames(), names))
		})
	})
}

type assigneesInput struct {
	AssignableID                       string
	AssigneeIDs, ActorIDs, ActorLogins []string
}

// reassign registers a mutation of assignees. Unlike REST, it refuses a caller who may not triage.
func reassign(r *graphql.Resolvers, name string, change func(s *session, issue *forge.Issue, logins []string) error) {
	mutate(r, name, "assignable", func(s *session, in assigneesInput) (*forge.Issue, error) {
		return on(s, "Assignable", in.AssignableID, func(i *forge.Issue) error {
			logins, err := s.logins(slices.Concat(in.AssigneeIDs, in.ActorIDs))
			if err := cmp.Or(err, s.Caller.Require(i.Repo, i.WriteNeed(), forge.RoleTriage)); err != nil {
				return err
			}
			return change(s, i, append(logins, in.ActorLogins...))
		})
	})
}

func except(names, unwanted []string) []string {
	return lists.Where(names, func(name string) bool { return !slices.Contains(unwanted, name) })
}

type labelInput struct {
	ID, RepositoryID         string
	Name, Color, Description *string
}

func (in labelInput) edit() forge.LabelEdit {
	return forge.LabelEdit{Name: given(in.Name), Color: given(in.Color), Description: given(in.Description)}
}

func defineTriageMutations(r *graphql.Resolvers) {
	relabel(r, "addLabelsToLabelable", func(own, named []string) []string { return append(own, except(named, own)...) })
	relabel(r, "removeLabelsFromLabelable", except)
	relabel(r, "clearLabelsFromLabelable", func(_, _ []string) []string { return nil })

	reassign(r, "addAssigneesToAssignable", func(s *session, i *forge.Issue, logins []string) error {
		return s.Forge.AddAssignees(s.Caller, i, logins)
	})
	reassign(r, "removeAssigneesFromAssignable", func(s *session, i *forge.Issue, logins []string) error {
		return s.Forge.RemoveAssignees(s.Caller, i, logins)
	})
	reassign(r, "replaceActorsForAssignable", func(s *session, i *forge.Issue, logins []string) error {
		return s.Forge.EditIssue(s.Caller, i, forge.IssueEdit{Assignees: forge.Some(logins)})
	})

	mutate(r, "createLabel", "label", func(s *session, in labelInput) (*forge.Label, error) {
		return within(s, "Repository", in.RepositoryID, func(repo *forge.Repo) (*forge.Label, error) { return s.Forge.CreateLabel(s.Caller, repo, in.edit()) })
	})
	mutate(r, "updateLabel", "label", func(s *session, in labelInput) (*forge.Label, error) {
		return on(s, "Label", in.ID, func(l *forge.Label) error { return s.Forge.EditLabel(s.Caller, l, in.edit()) })
	})
	mutate(r, "deleteLabel", "", func(s *session, in labelInput) (*forge.Label, error) {
		return on(s, "Label", in.ID, func(l *forge.Label) error { return s.Forge.DeleteLabel(s.Caller, l) })
	})
}
