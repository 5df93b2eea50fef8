package graph

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/forgerig/forgerig/stubs/internal/graphql"
)

const (
	maxPage  = 100
	maxNodes = 500_000
)

func isConnection(f *graphql.Field) bool {
	return len(f.Def.Arguments) >= 4 && strings.HasSuffix(f.Def.Type.Name(), "Connection")
}

// guardPaging holds GitHub's rules for every connection.
func guardPaging(f *graphql.Field) error {
	if !isConnection(f) {
		return nil
	}
	refuse := func(kind, format string, args ...any) error {
		return &apiError{Type: kind, Message: fmt.Sprintf(format, args...), rule: rulePaging}
	}
	name := f.Def.Name
	switch first, last := f.Arg("first"), f.Arg("last"); {
	case first != nil && last != nil:
		return refuse("INVALID_PAGINATION", "Passing both `first` and `last` to paginate the `%s` connection is not supported.", name)
	case first == nil && last == nil && f.Selects("nodes", "edges"):
		return refuse("MISSING_PAGINATION_BOUNDARIES", "You must provide a `first` or `last` value to properly paginate the `%s` connection.", name)
	}
	for _, end := range [...]string{"first", "last"} {
		if size, _ := f.Arg(end).(int); size > maxPage {
			return refuse("EXCESSIVE_PAGINATION", "Requesting %d records on the `%s` connection exceeds the `%s` limit of %d records.", size, name, end, maxPage)
		} else if size < 0 {
			return refuse("INVALID_PAGINATION", "`%s` on the `%s` connection cannot be less than zero.", end, name)
		}
	}
	return nil
}

// price is what a query may fetch, and what it takes from the rate limit.
type price struct{ nodes, points int }

func pageSize(f *graphql.Field) float64 {
	first, _ := f.Arg("first").(int)
	last, _ := f.Arg("last").(int)
	return float64(min(max(cmp.Or(first, last), 0), maxPage))
}

// priceOf assumes that every page is full, as GitHub does. A hundred pages cost a point.
func priceOf(op *graphql.Operation) (price, *apiError) {
	nodes := op.Cost(func(f *graphql.Field, inner float64) float64 {
		if isConnection(f) {
			return pageSize(f) * (1 + inner)
		}
		return inner
	})
	if nodes > maxNodes {
		message := fmt.Sprintf("This query requests up to %s possible nodes which exceeds the maximum limit of %s.", withCommas(nodes), withCommas(maxNodes))
		return price{}, &apiError{Type: "MAX_NODE_LIMIT_EXCEEDED", Message: message, rule: "graphql-node-limit"}
	}
	pages := op.Cost(func(f *graphql.Field, inner float64) float64 {
		if isConnection(f) {
			return 1 + pageSize(f)*inner
		}
		return inner
	})
	return price{int(nodes), max(1, int(math.Round(pages/100)))}, nil
}

func withCommas(n float64) string {
	digits := strconv.FormatFloat(n, 'f', 0, 64)
	for at := len(digits) - 3; at > 0; at -= 3 {
		digits = digits[:at] + "," + digits[at:]
	}
	return digits
}

// nothing is the connection over what no world holds.
var nothing = &graphql.Connection{TotalCount: func() int { return 0 }}

// orderBy is any of the schema's orders.
type orderBy struct{ Field, Direction string }

// sortedPage sorts items by a key, in the direction asked for, and cuts a page.
func sortedPage[E any](items []E, by orderBy, page graphql.Page, key func(E) graphql.Key) (*graphql.Connection, error) {
	order := graphql.Order[E]{Key: key, Descending: by.Direction == "DESC"}
	return order.Paginate(order.Sorted(items), page)
}

// connect registers connections that take no arguments but those for paging, and are paged by position.
func connect[T, E any](o graphql.Object[*session, T], names string, items func(*session, T) []E) {
	graphql.WithArgs(o, names, func(s *session, source T, page graphql.Page) (any, error) {
		return graphql.Paginate(items(s, source), page)
	})
}

// among reports whether a value passes a filter that lists the values wanted. An empty one wants all.
func among(wanted []string, value string) bool {
	return len(wanted) == 0 || slices.Contains(wanted, value)
}

func containsFold(text, part string) bool {
	return strings.Contains(strings.ToLower(text), strings.ToLower(part))
}
