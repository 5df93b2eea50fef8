package linear

import (
	"cmp"

	"github.com/forgerig/forgerig/stubs/internal/graphql"
	"github.com/forgerig/forgerig/stubs/internal/lists"
)

// listArgs is what any connection takes.
type listArgs struct {
	graphql.Page
	Filter          filter
	OrderBy         string
	Sort            []struct{ CreatedAt, UpdatedAt *struct{ Order string } }
	IncludeArchived bool
	// No world has a disabled user or a sub-team.
	IncludeDisabled, IncludeSubTeams graphql.Ignored
}

// list registers a connection over the entities that items returns, which are in order of creation.
func list[T any, E entity](o graphql.Object[session, T], name string, items func(session, T) []E) {
	listWhere(o, name, items, func(T, E) bool { return true })
}

// listIssues registers a connection over those of the workspace's issues that an object has.
func listIssues[T any](o graphql.Object[session, T], name string, has func(T, *issue) bool) {
	listWhere(o, name, allIssues[T], has)
}

func listWhere[T any, E entity](o graphql.Object[session, T], name string, items func(session, T) []E, has func(T, E) bool) {
	graphql.WithArgs(o, name, func(s session, source T, a listArgs) (any, error) {
		byUpdate, descending, err := orderOf(a)
		if err := cmp.Or(err, checkSize("first", a.First), checkSize("last", a.Last), checkIDs(a.Filter, false, "")); err != nil {
			return nil, err
		}
		if a.First == nil && a.Last == nil {
			if a.Before != nil {
				a.Last = new(defaultPageSize)
			} else {
				a.First = new(defaultPageSize)
			}
		}
		keep := func(e E) bool {
			return has(source, e) && (a.IncludeArchived || !e.base().archived()) && s.matches(e, a.Filter)
		}
		order := graphql.Order[E]{Key: creationKey[E], Descending: descending}
		if !byUpdate {
			return order.PaginateWhere(items(s, source), keep, a.Page)
		}
		order.Key = func(e E) graphql.Key { return graphql.Key{ID: e.base().updated} }
		return order.Paginate(order.Sorted(lists.Where(items(s, source), keep)), a.Page)
	})
}

func creationKey[E entity](e E) graphql.Key { return graphql.Key{ID: e.base().created} }

func checkSize(name string, size *int) error {
	switch {
	case size != nil && *size > maxPageSize:
		return badArgument(name, "max", "must not be greater than 250")
	case size != nil && *size < 0:
		return badArgument(name, "min", "must not be less than 0")
	}
	return nil
}

// orderOf puts the newest first, unless the arguments sort otherwise.
func orderOf(a listArgs) (byUpdate, descending bool, _ error) {
	if len(a.Sort) == 0 {
		return a.OrderBy == "updatedAt", true, nil
	}
	sort := a.Sort[0]
	by := cmp.Or(sort.CreatedAt, sort.UpdatedAt)
	if len(a.Sort) > 1 || (sort.CreatedAt == nil) == (sort.UpdatedAt == nil) || by.Order == "" {
		return false, false, graphql.Unmodelled("a sort other than by one time, with its order,")
	}
	return sort.UpdatedAt != nil, by.Order == "Descending", nil
}
