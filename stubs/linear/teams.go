package linear

import (
	"cmp"
	"slices"
	"strings"

	"github.com/forgerig/forgerig/fixtures"
	"github.com/forgerig/forgerig/stubs/internal/graphql"
	"github.com/forgerig/forgerig/stubs/internal/lists"
)

func (w *workspace) statesOf(t *team) []*state {
	return lists.Where(w.states, func(s *state) bool { return s.team == t })
}

// labelsFor returns the labels that a team's issues can carry: its own and the workspace's.
func (w *workspace) labelsFor(t *team) []*label {
	return lists.Where(w.labels, func(l *label) bool { return l.team == nil || l.team == t })
}

// firstState returns the team's first state of a type, or of any if the type is empty. It may be nil.
func (w *workspace) firstState(t *team, kind string) *state {
	states := w.statesOf(t)
	slices.SortStableFunc(states, func(a, b *state) int { return cmp.Compare(a.position, b.position) })
	return lists.First(states, func(s *state) bool { return !s.archived() && (kind == "" || s.kind == kind) })
}

func (w *workspace) defaultState(t *team) *state {
	return cmp.Or(w.firstState(t, "backlog"), w.firstState(t, "unstarted"), w.firstState(t, ""))
}

func (w *workspace) stateForNewIssue(t *team) *state {
	return cmp.Or(w.firstState(t, "triage"), w.defaultState(t))
}

type stateInput struct {
	ID                                     *string
	TeamID, Name, Type, Color, Description string
	Position                               *float64
}

func (s session) createState(in stateInput) (*state, error) {
	t, err := referTo[*team](s.workspace, "teamId", in.TeamID)
	switch err = cmp.Or(err, checkNewID[*state](s.workspace, in.ID)); {
	case err != nil:
		return nil, err
	case !slices.Contains(fixtures.LinearStateTypes, in.Type):
		return nil, badArgument("type", "isIn", "must be one of the following values: "+strings.Join(fixtures.LinearStateTypes, ", "))
	}
	position := *cmp.Or(in.Position, new(float64(len(s.statesOf(t)))))
	return insert(s.workspace, &s.states, &state{team: t, name: in.Name, kind: in.Type, color: in.Color, description: in.Description, position: position}, in.ID), nil
}

func (w *workspace) archiveState(id string) (*state, error) {
	s, err := find[*state](w, id)
	switch {
	case err != nil:
		return nil, err
	case slices.ContainsFunc(w.issues, func(i *issue) bool { return i.state == s && !i.archived() }):
		return nil, inputError(ruleInvalidInput, "unable to archive workflow state", "Only a state whose issues are all archived can be archived.")
	case !slices.ContainsFunc(w.statesOf(s.team), func(other *state) bool { return other != s && other.kind == s.kind && !other.archived() }):
		return nil, inputError(ruleInvalidInput, "unable to archive workflow state", "A team needs at least one state of each type.")
	}
	w.touch(&s.record)
	s.archivedAt = s.updatedAt
	return s, nil
}

type labelFields struct {
	Name, Color *string
	Description graphql.Optional[string]
}

type labelCreateInput struct {
	labelFields
	ID     *string
	TeamID graphql.Optional[*string]
}

func (s session) createLabel(in labelCreateInput) (*label, error) {
	l := &label{color: defaultColor, creator: s.user}
	if err := cmp.Or(link(s.workspace, &l.team, "teamId", in.TeamID), checkNewID[*label](s.workspace, in.ID), s.editLabel(l, in.labelFields)); err != nil {
		return nil, err
	}
	return insert(s.workspace, &s.labels, l, in.ID), nil
}

func (w *workspace) updateLabel(id string, in labelFields) (*label, error) {
	l, err := find[*label](w, id)
	if err == nil {
		err = w.editLabel(l, in)
	}
	if err == nil {
		w.touch(&l.record)
	}
	return l, err
}

func (w *workspace) editLabel(l *label, in labelFields) error {
	name := *cmp.Or(in.Name, &l.name)
	clashes := func(other *label) bool {
		return other != l && strings.EqualFold(other.name, name) && (other.team == l.team || other.team == nil || l.team == nil)
	}
	if strings.TrimSpace(name) == "" {
		return badArgument("name", "isNotEmpty", "should not be empty")
	}
	if slices.ContainsFunc(w.labels, clashes) {
		return inputError(ruleInvalidInput, "duplicate label name", `Label "`+name+`" already exists.`)
	}
	l.name, l.color = name, *cmp.Or(in.Color, &l.color)
	in.Description.Update(&l.description)
	return nil
}

func (w *workspace) deleteLabel(id string) (*label, error) {
	l, err := find[*label](w, id)
	if err != nil {
		return nil, err
	}
	for _, i := range w.issues {
		i.labels = lists.Without(i.labels, l)
	}
	remove(w, &w.labels, l)
	return l, nil
}
