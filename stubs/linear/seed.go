package linear

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/forgerig/forgerig/fixtures"
	"github.com/forgerig/forgerig/stubs/internal/lists"
)

const defaultColor = "#bec2c8"

// newWorkspace builds the world's workspace, which fixtures has validated.
func newWorkspace(world fixtures.Linear, clock func() time.Time) *workspace {
	// Times are kept as they are shown, so that a filter finds one that a client gives back.
	now := func() time.Time { return clock().UTC().Truncate(time.Millisecond) }
	w := &workspace{name: world.Workspace, now: now, byID: map[string]entity{}}
	w.record = record{id: uuidOf("workspace"), createdAt: now(), updatedAt: now()}
	for i, name := range world.Users {
		insert(w, &w.users, &user{name: name, email: name + "@example.com", admin: i == 0}, nil)
	}
	w.app = insert(w, &w.users, &user{name: world.App.Name, app: true}, nil)
	w.app.email = w.app.id + "@oauthapp.linear.app"
	w.seedLabels(nil, world.Labels)
	for _, t := range world.Teams {
		w.seedTeam(t)
	}
	return w
}

func (w *workspace) seedLabels(t *team, names []string) {
	for _, name := range names {
		insert(w, &w.labels, &label{team: t, name: name, color: defaultColor}, nil)
	}
}

func (w *workspace) seedTeam(fixture fixtures.LinearTeam) {
	t := insert(w, &w.teams, &team{key: fixture.Key, name: fixture.Name}, nil)
	w.byID[strings.ToLower(t.key)] = t
	for i, s := range fixture.States {
		insert(w, &w.states, &state{team: t, name: s.Name, kind: s.Type, color: defaultColor, position: float64(i)}, nil)
	}
	w.seedLabels(t, fixture.Labels)
	for _, i := range fixture.Issues {
		w.seedIssue(t, i)
	}
}

func (w *workspace) seedIssue(t *team, fixture fixtures.LinearIssue) {
	named := func(name string) *user { return lists.First(w.users, func(u *user) bool { return u.name == name }) }
	i := &issue{
		author: author{user: named(fixture.Author)}, team: t,
		title: fixture.Title, assignee: named(fixture.Assignee), priority: fixture.Priority,
		labels: lists.Where(w.labelsFor(t), func(l *label) bool { return slices.Contains(fixture.Labels, l.name) }),
	}
	if fixture.Description != "" {
		i.description = &fixture.Description
	}
	w.moveTo(i, cmp.Or(lists.First(w.statesOf(t), func(s *state) bool { return s.name == fixture.State }), w.stateForNewIssue(t)))
	w.number(insert(w, &w.issues, i, nil))
	for _, c := range fixture.Comments {
		w.addComment(&comment{author: author{user: named(c.Author)}, issue: i, body: c.Body}, nil)
	}
}
