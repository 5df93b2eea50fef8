package linear

import (
	_ "embed"
	"regexp"
	"strconv"
	"sync"
	"time"

	"github.com/forgerig/forgerig/stubs/internal/graphql"
)

var (
	//go:embed schema/objects.graphql
	objectsSDL string
	//go:embed schema/filters.graphql
	filtersSDL string
	//go:embed schema/mutations.graphql
	mutationsSDL string
	//go:embed schema/unused.graphql
	unusedSDL string
)

var schema = sync.OnceValue(func() *graphql.Schema {
	return graphql.NewSchema(objectsSDL+filtersSDL+mutationsSDL+unusedSDL, graphql.Dialect{
		TimeLayout: "2006-01-02T15:04:05.000Z",
		Scalars: map[string]func(any) (any, bool){
			"DateTime": readTime, "TimelessDate": readTime,
			"DateTimeOrDuration": readTimeOrDuration, "TimelessDateOrDuration": readTimeOrDuration,
		},
	})
})

var resolvers = sync.OnceValue(func() *graphql.Resolvers {
	r := &graphql.Resolvers{}
	defineQuery(r)
	defineOrganization(r)
	defineUser(r)
	defineTeam(r)
	defineStateAndLabel(r)
	defineIssue(r)
	defineComment(r)
	defineSettings(r)
	defineMutations(r)
	return r
})

// readTime reads ISO 8601, which Linear lets a client cut short, down to the year alone.
func readTime(value any) (any, bool) {
	text, _ := value.(string)
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly, "2006-01", "2006"} {
		if t, err := time.Parse(layout, text); err == nil {
			return t, true
		}
	}
	return nil, false
}

// offset is an ISO 8601 duration, which a filter adds to the present.
type offset func(now time.Time) time.Time

var isoDuration = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(-?)P(?:(\d+)Y)?(?:(\d+)M)?(?:(\d+)W)?(?:(\d+)D)?(?:T(?:(\d+)H)?(?:(\d+)M)?(?:(\d+)S)?)?$`)
})

func readTimeOrDuration(value any) (any, bool) {
	text, _ := value.(string)
	parts := isoDuration().FindStringSubmatch(text)
	if parts == nil {
		return readTime(value)
	}
	n := func(i int) int {
		number, _ := strconv.Atoi(parts[1] + parts[i]) // 0 for a part that is left out
		return number
	}
	return offset(func(now time.Time) time.Time {
		return now.AddDate(n(2), n(3), 7*n(4)+n(5)).Add(time.Duration(3600*n(6)+60*n(7)+n(8)) * time.Second)
	}), true
}
