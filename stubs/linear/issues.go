package linear

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/forgerig/forgerig/stubs/internal/graphql"
	"github.com/forgerig/forgerig/stubs/internal/lists"
)

// issueFields is what both creating and updating an issue can set.
type issueFields struct {
	Title, StateID       *string
	Priority             *int
	SortOrder            *float64
	LabelIDs             []string
	Description          graphql.Optional[*string]
	AssigneeID, ParentID graphql.Optional[*string]
	Estimate             graphql.Optional[*int]
	DueDate              graphql.Optional[moment]
}

// attribution is how an app names the person that it acts for.
type attribution struct{ CreateAsUser, DisplayIconURL *string }

type issueCreateInput struct {
	issueFields
	attribution
	ID     *string
	TeamID string
}

type issueUpdateInput struct {
	issueFields
	TeamID                         *string
	AddedLabelIDs, RemovedLabelIDs []string
}

func (s session) authorOf(a attribution) (author, error) {
	switch {
	case a.CreateAsUser == nil:
		return author{user: s.user}, nil
	case !s.user.app:
		return author{}, inputError(ruleInvalidInput, "createAsUser used without OAuth actor=app mode", "")
	}
	return author{bot: &botActor{
		ID: s.user.id, Type: "oauthClient", Name: s.user.name, UserDisplayName: *a.CreateAsUser, AvatarURL: a.DisplayIconURL,
	}}, nil
}

func (s session) createIssue(in issueCreateInput) (*issue, error) {
	t, teamErr := referTo[*team](s.workspace, "teamId", in.TeamID)
	by, authorErr := s.authorOf(in.attribution)
	if err := cmp.Or(teamErr, authorErr, checkNewID[*issue](s.workspace, in.ID)); err != nil {
		return nil, err
	}
	i := &issue{author: by, team: t}
	s.moveTo(i, s.stateForNewIssue(t))
	in.Title = cmp.Or(in.Title, new(""))
	if err := s.apply(i, in.issueFields); err != nil {
		return nil, err
	}
	s.number(insert(s.workspace, &s.issues, i, in.ID))
	s.markApplied(i.labels, nil)
	return i, nil
}

// updateIssue changes a copy, so that a refusal leaves the issue as it was.
func (s session) updateIssue(id string, in issueUpdateInput) (*issue, error) {
	i, err := find[*issue](s.workspace, id)
	if err != nil {
		return nil, err
	}
	draft := *i
	if err := cmp.Or(s.changeTeam(&draft, in.TeamID), s.apply(&draft, in.issueFields), s.relabel(&draft, in)); err != nil {
		return nil, err
	}
	if draft.team != i.team {
		draft.previousIdentifiers = append(draft.previousIdentifiers, i.identifier())
	}
	before := *i
	if *i = draft; i.team != before.team {
		s.number(i)
	}
	s.markApplied(i.labels, before.labels)
	s.touch(&i.record)
	return i, nil
}

// changeTeam gives the issue a like state in the new team, and drops the old team's labels.
func (w *workspace) changeTeam(i *issue, id *string) error {
	if id == nil {
		return nil
	}
	t, err := referTo[*team](w, "teamId", *id)
	if err != nil || t == i.team {
		return err
	}
	i.team, i.labels = t, lists.Where(i.labels, func(l *label) bool { return l.team == nil })
	w.moveTo(i, cmp.Or(w.firstState(t, i.state.kind), w.stateForNewIssue(t)))
	return nil
}

func (w *workspace) apply(i *issue, in issueFields) error {
	switch {
	case in.Title != nil && strings.TrimSpace(*in.Title) == "":
		return badArgument("title", "isNotEmpty", "should not be empty")
	case in.Priority != nil && *in.Priority < 0:
		return badArgument("priority", "min", "must not be less than 0")
	case in.Priority != nil && *in.Priority > 4:
		return badArgument("priority", "max", "must not be greater than 4")
	}
	i.title, i.priority, i.sortOrder = *cmp.Or(in.Title, &i.title), *cmp.Or(in.Priority, &i.priority), *cmp.Or(in.SortOrder, &i.sortOrder)
	in.Description.Update(&i.description)
	in.Estimate.Update(&i.estimate)
	if in.DueDate.Value != nil {
		i.dueDate = in.DueDate.Value(w.now())
	} else if in.DueDate.Given {
		i.dueDate = time.Time{}
	}
	if in.LabelIDs != nil {
		i.labels = nil
	}
	return cmp.Or(
		w.setState(i, in.StateID),
		link(w, &i.assignee, "assigneeId", in.AssigneeID),
		link(w, &i.parent, "parentId", in.ParentID),
		checkAncestry(i),
		w.addLabels(i, "labelIds", in.LabelIDs),
	)
}

// link sets or clears a reference, if the input asks for either.
func link[T entity](w *workspace, to *T, property string, id graphql.Optional[*string]) (err error) {
	if id.Value != nil {
		*to, err = referTo[T](w, property, *id.Value)
	} else if id.Given {
		*to = *new(T)
	}
	return err
}

func checkAncestry(i *issue) error {
	for ancestor := i.parent; ancestor != nil; ancestor = ancestor.parent {
		if ancestor.id == i.id {
			return inputError(ruleInvalidInput, "Circular issue hierarchy", "An issue cannot be a sub-issue of itself.")
		}
	}
	return nil
}

func (w *workspace) setState(i *issue, id *string) error {
	if id == nil {
		return nil
	}
	to, err := referTo[*state](w, "stateId", *id)
	switch {
	case err != nil:
		return err
	case to.archived():
		return notFound("WorkflowState")
	case to.team != i.team:
		return userError(ruleInvalidInput, "invalid input", "INVALID_INPUT", 0, "Discrepancy between issue team and state, cycle or project.", "")
	}
	w.moveTo(i, to)
	return nil
}

// moveTo sets an issue's state and the times that go with it.
func (w *workspace) moveTo(i *issue, to *state) {
	since := func(at time.Time, kinds ...string) time.Time {
		if !slices.Contains(kinds, to.kind) {
			return time.Time{}
		}
		return cmp.Or(at, w.now())
	}
	i.state, i.completedAt, i.canceledAt = to, since(i.completedAt, "completed"), since(i.canceledAt, "canceled", "duplicate")
	if i.completedAt.IsZero() && i.canceledAt.IsZero() {
		i.startedAt = since(i.startedAt, "started")
	}
}

func (w *workspace) addLabels(i *issue, property string, ids []string) error {
	for _, id := range ids {
		l, err := referTo[*label](w, "each value in "+property, id)
		if err != nil {
			return err
		}
		if l.team != nil && l.team != i.team {
			return inputError(ruleInvalidInput, "labelIds for incorrect team", "The label '"+l.name+"' is not associated with the same team as the issue.")
		}
		i.labels = append(lists.Without(i.labels, l), l)
	}
	return nil
}

func (w *workspace) relabel(i *issue, in issueUpdateInput) error {
	for _, id := range in.RemovedLabelIDs {
		l, err := referTo[*label](w, "each value in removedLabelIds", id)
		if err != nil {
			return err
		}
		i.labels = lists.Without(i.labels, l)
	}
	return w.addLabels(i, "addedLabelIds", in.AddedLabelIDs)
}

func (w *workspace) markApplied(labels, before []*label) {
	for _, l := range labels {
		if !slices.Contains(before, l) {
			l.lastAppliedAt = w.now()
		}
	}
}

// number gives an issue the next number in its team.
func (w *workspace) number(i *issue) {
	i.team.lastNumber++
	i.number, i.addedToTeamAt = i.team.lastNumber, w.now()
	w.byID[strings.ToLower(i.identifier())] = i
}

func (w *workspace) archiveIssue(id string, at time.Time, trash bool) (*issue, error) {
	i, err := find[*issue](w, id)
	if err == nil {
		i.archivedAt, i.trashed = at, trash
		w.touch(&i.record)
	}
	return i, err
}
