package linear

import (
	"strings"

	"github.com/forgerig/forgerig/stubs/internal/graphql"
	"github.com/forgerig/forgerig/stubs/internal/lists"
)

func (r *record) attribute(_ session, key string) any {
	switch key {
	case "id":
		return reference{r}
	case "createdAt":
		return r.createdAt
	case "updatedAt":
		return r.updatedAt
	case "archivedAt":
		return graphql.OrNull(r.archivedAt)
	}
	panic("the schema has a filter on " + key + ", which is no attribute")
}

func (u *user) attribute(s session, key string) any {
	switch key {
	case "name", "displayName":
		return u.name
	case "email":
		return u.email
	case "active":
		return true
	case "admin":
		return u.admin
	case "app":
		return u.app
	case "isMe":
		return u == s.user
	}
	return u.record.attribute(s, key)
}

func (t *team) attribute(s session, key string) any {
	switch key {
	case "key":
		return t.key
	case "name":
		return t.name
	case "issues":
		return collect(issuesOf(s, t, (*team).has))
	}
	return t.record.attribute(s, key)
}

func (st *state) attribute(s session, key string) any {
	switch key {
	case "name":
		return st.name
	case "type":
		return st.kind
	case "position":
		return st.position
	case "team":
		return st.team
	case "issues":
		return collect(issuesOf(s, st, (*state).has))
	}
	return st.record.attribute(s, key)
}

func (l *label) attribute(s session, key string) any {
	switch key {
	case "name":
		return l.name
	case "team":
		return graphql.OrNull(l.team)
	case "creator":
		return graphql.OrNull(l.creator)
	case "isGroup":
		return false
	}
	return l.record.attribute(s, key)
}

func (c *comment) attribute(s session, key string) any {
	switch key {
	case "body":
		return c.body
	case "user":
		return graphql.OrNull(c.user)
	case "issue":
		return c.issue
	case "parent":
		return graphql.OrNull(c.parent)
	}
	return c.record.attribute(s, key)
}

func (i *issue) attribute(s session, key string) any {
	switch key {
	case "number":
		return float64(i.number)
	case "title":
		return i.title
	case "description":
		if i.description == nil {
			return nil
		}
		return *i.description
	case "searchableContent":
		return i.content()
	case "priority":
		return float64(i.priority)
	case "estimate":
		if i.estimate == nil {
			return nil
		}
		return float64(*i.estimate)
	case "dueDate":
		return graphql.OrNull(i.dueDate)
	case "startedAt":
		return graphql.OrNull(i.startedAt)
	case "completedAt":
		return graphql.OrNull(i.completedAt)
	case "canceledAt":
		return graphql.OrNull(i.canceledAt)
	case "team":
		return i.team
	case "state":
		return i.state
	case "creator":
		return graphql.OrNull(i.user)
	case "assignee":
		return graphql.OrNull(i.assignee)
	case "parent":
		return graphql.OrNull(i.parent)
	case "children":
		return collect(issuesOf(s, i, (*issue).hasChild))
	case "labels":
		return collect(i.labels)
	case "comments":
		return collect(i.comments)
	}
	return i.record.attribute(s, key)
}

func (i *issue) content() content {
	parts := []string{i.identifier(), i.title}
	if i.description != nil {
		parts = append(parts, *i.description)
	}
	for _, c := range i.comments {
		parts = append(parts, c.body)
	}
	return content(strings.Join(parts, "\n"))
}

func (t *team) has(i *issue) bool           { return i.team == t }
func (st *state) has(i *issue) bool         { return i.state == st }
func (i *issue) hasChild(other *issue) bool { return other.parent == i }

func issuesOf[T any](s session, owner T, has func(T, *issue) bool) []*issue {
	return lists.Where(s.issues, func(i *issue) bool { return has(owner, i) })
}
