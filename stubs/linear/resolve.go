package linear

import (
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/forgerig/forgerig/stubs/internal/graphql"
	"github.com/forgerig/forgerig/stubs/internal/lists"
)

// object registers a type with the fields that every entity has.
func object[T interface{ base() *record }](r *graphql.Resolvers, name string) graphql.Object[session, T] {
	o := graphql.Define[session, T](r, name)
	o.Get("id", func(e T) any { return e.base().id })
	o.Get("createdAt", func(e T) any { return e.base().createdAt })
	o.Get("updatedAt", func(e T) any { return e.base().updatedAt })
	o.Get("archivedAt", func(e T) any { return e.base().archivedAt })
	return o
}

// attributes registers the fields that have the value which a filter sees.
func attributes[T entity](o graphql.Object[session, T], names string) {
	for name := range strings.FieldsSeq(names) {
		o.Ask(name, func(s session, e T) any { return e.attribute(s, name) })
	}
}

func lookUp[T entity](s session, _ graphql.Root, a byID) (any, error) {
	return find[T](s.workspace, a.ID)
}

func allUsers[T any](s session, _ T) []*user   { return s.users }
func allTeams[T any](s session, _ T) []*team   { return s.teams }
func allLabels[T any](s session, _ T) []*label { return s.labels }
func allIssues[T any](s session, _ T) []*issue { return s.issues }
func organization[T any](s session, _ T) any   { return s.workspace }

func defineQuery(r *graphql.Resolvers) {
	q := graphql.Define[session, graphql.Root](r, "Query")
	q.Ask("viewer", func(s session, _ graphql.Root) any { return s.user })
	q.Ask("organization", organization)
	graphql.WithArgs(q, "user", func(s session, root graphql.Root, a byID) (any, error) {
		if a.ID == "me" {
			return s.user, nil
		}
		return lookUp[*user](s, root, a)
	})
	graphql.WithArgs(q, "team", lookUp[*team])
	graphql.WithArgs(q, "workflowState", lookUp[*state])
	graphql.WithArgs(q, "issueLabel", lookUp[*label])
	graphql.WithArgs(q, "issue", lookUp[*issue])
	graphql.WithArgs(q, "comment", lookUp[*comment])
	list(q, "users", allUsers)
	list(q, "teams", allTeams)
	list(q, "issueLabels", allLabels)
	list(q, "workflowStates", func(s session, _ graphql.Root) []*state { return s.states })
	list(q, "issues", allIssues)
	list(q, "comments", func(s session, _ graphql.Root) []*comment { return s.comments })
}

func defineOrganization(r *graphql.Resolvers) {
	o := object[*workspace](r, "Organization")
	o.Get("name urlKey", func(w *workspace) any { return w.name })
	o.Get("userCount", func(w *workspace) any { return len(w.users) - 1 })
	o.Get("createdIssueCount", func(w *workspace) any { return len(w.issues) })
	list(o, "users", allUsers)
	list(o, "teams", allTeams)
	list(o, "labels", func(s session, _ *workspace) []*label { return s.labelsFor(nil) })
}

func defineUser(r *graphql.Resolvers) {
	created := func(u *user, i *issue) bool { return i.user == u }
	o := object[*user](r, "User")
	attributes(o, "name displayName email active admin app isMe")
	o.Get("initials", func(u *user) any { return strings.ToUpper(string([]rune(u.name)[:1])) })
	o.Ask("url", func(s session, u *user) any { return s.url("profiles/" + u.name) })
	o.Ask("organization", organization)
	o.Ask("createdIssueCount", func(s session, u *user) any { return len(issuesOf(s, u, created)) })
	list(o, "teams", allTeams)
	listIssues(o, "createdIssues", created)
	listIssues(o, "assignedIssues", func(u *user, i *issue) bool { return i.assignee == u })
}

func defineTeam(r *graphql.Resolvers) {
	o := object[*team](r, "Team")
	attributes(o, "key name")
	o.Get("displayName", func(t *team) any { return t.name })
	o.Ask("organization", organization)
	o.Ask("defaultIssueState", func(s session, t *team) any { return s.defaultState(t) })
	o.Ask("triageIssueState", func(s session, t *team) any { return s.firstState(t, "triage") })
	o.Ask("triageEnabled", func(s session, t *team) any { return s.firstState(t, "triage") != nil })
	o.Ask("viewerMembership", func(s session, t *team) any { return byID{uuidOf(t.id + s.user.id)} })
	graphql.WithArgs(o, "issueCount", func(s session, t *team, a struct{ IncludeArchived bool }) (any, error) {
		return len(lists.Where(s.issues, func(i *issue) bool { return t.has(i) && (a.IncludeArchived || !i.archived()) })), nil
	})
	list(o, "members", func(s session, _ *team) []*user { return lists.Without(s.users, s.app) })
	list(o, "states", func(s session, t *team) []*state { return s.statesOf(t) })
	list(o, "labels", func(s session, t *team) []*label { return s.labelsFor(t) })
	listIssues(o, "issues", (*team).has)
}

func defineStateAndLabel(r *graphql.Resolvers) {
	states := object[*state](r, "WorkflowState")
	attributes(states, "name type position team")
	states.Get("color", func(st *state) any { return st.color })
	states.Get("description", func(st *state) any { return graphql.OrNull(st.description) })
	listIssues(states, "issues", (*state).has)

	labels := object[*label](r, "IssueLabel")
	attributes(labels, "name team creator isGroup")
	labels.Get("color", func(l *label) any { return l.color })
	labels.Get("description", func(l *label) any { return graphql.OrNull(l.description) })
	labels.Get("lastAppliedAt", func(l *label) any { return l.lastAppliedAt })
	listIssues(labels, "issues", func(l *label, i *issue) bool { return slices.Contains(i.labels, l) })
}

func defineIssue(r *graphql.Resolvers) {
	o := object[*issue](r, "Issue")
	attributes(o, "number title description priority estimate startedAt completedAt canceledAt team state creator assignee parent")
	o.Get("identifier", func(i *issue) any { return i.identifier() })
	o.Get("previousIdentifiers", func(i *issue) any { return i.previousIdentifiers })
	o.Get("priorityLabel", func(i *issue) any { return []string{"No priority", "Urgent", "High", "Medium", "Low"}[i.priority] })
	o.Get("botActor", func(i *issue) any { return i.bot })
	o.Get("addedToTeamAt", func(i *issue) any { return i.addedToTeamAt })
	o.Get("trashed", func(i *issue) any { return graphql.OrNull(i.trashed) })
	o.Get("sortOrder prioritySortOrder boardOrder", func(i *issue) any { return i.sortOrder })
	o.Get("dueDate", func(i *issue) any {
		if i.dueDate.IsZero() {
			return nil
		}
		return i.dueDate.Format(time.DateOnly)
	})
	o.Get("labelIds", func(i *issue) any {
		ids := make([]string, len(i.labels))
		for n, l := range i.labels {
			ids[n] = l.id
		}
		return ids
	})
	o.Ask("url", func(s session, i *issue) any { return s.issueURL(i) })
	o.Ask("branchName", func(s session, i *issue) any { return s.user.name + "/" + slug(i.identifier()+" "+i.title) })
	list(o, "labels", func(_ session, i *issue) []*label {
		return graphql.Order[*label]{Key: creationKey[*label]}.Sorted(i.labels)
	})
	list(o, "comments", func(_ session, i *issue) []*comment { return i.comments })
	listIssues(o, "children", (*issue).hasChild)
}

func defineComment(r *graphql.Resolvers) {
	o := object[*comment](r, "Comment")
	attributes(o, "body user issue parent")
	o.Get("botActor", func(c *comment) any { return c.bot })
	o.Get("editedAt", func(c *comment) any { return c.editedAt })
	o.Get("issueId", func(c *comment) any { return c.issue.id })
	o.Get("parentId", func(c *comment) any {
		if c.parent == nil {
			return nil
		}
		return c.parent.id
	})
	o.Ask("url", func(s session, c *comment) any { return s.issueURL(c.issue) + "#comment-" + c.id[:8] })
	list(o, "children", func(_ session, c *comment) []*comment { return c.replies() })
}

func (w *workspace) url(path string) string { return "https://linear.app/" + w.name + "/" + path }

func (w *workspace) issueURL(i *issue) string {
	return w.url("issue/" + i.identifier() + "/" + slug(i.title))
}

func slug(text string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }), "-")
}
