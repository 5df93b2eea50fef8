package linear

import (
	"cmp"

	"github.com/forgerig/forgerig/stubs/internal/graphql"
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

// list registers a connection over the entities that items returns, in any order.
func list[T any, E entity](o graphql.Object[session, T], name string, items func(session, T) []E) {
	graphql.WithArgs(o, name, func(s session, source T, a listArgs) (any, error) {
		order, err := orderOf[E](a)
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
		found := graphql.Where(items(s, source), func(e E) bool {
			return (a.IncludeArchived || !e.base().archived()) && s.matches(e, a.Filter)
		})
		return order.Paginate(order.Sorted(found), a.Page)
	})
}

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
func orderOf[E entity](a listArgs) (order graphql.Order[E], _ error) {
	byUpdate, direction := a.OrderBy == "updatedAt", "Descending"
	if len(a.Sort) > 0 {
		sort := a.Sort[0]
		if len(a.Sort) > 1 || (sort.CreatedAt == nil) == (sort.UpdatedAt == nil) || cmp.Or(sort.CreatedAt, sort.UpdatedAt).Order == "" {
			return order, graphql.Unmodelled("a sort other than by one time, with its order,")
		}
		byUpdate, direction = sort.UpdatedAt != nil, cmp.Or(sort.CreatedAt, sort.UpdatedAt).Order
	}
	order.Descending = direction == "Descending"
	order.Key = func(e E) graphql.Key {
		if byUpdate {
			return graphql.Key{ID: e.base().updated}
		}
		return graphql.Key{ID: e.base().created}
	}
	return order, nil
}
