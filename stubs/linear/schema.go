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
			"DateTime": readMoment, "DateTimeOrDuration": readMoment,
			"TimelessDate": readDay, "TimelessDateOrDuration": readDay,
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

// moment is a time in an input, where an ISO 8601 duration counts from the present.
type moment func(now time.Time) time.Time

var isoDuration = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(-?)P(?:(\d+)Y)?(?:(\d+)M)?(?:(\d+)W)?(?:(\d+)D)?(?:T(?:(\d+)H)?(?:(\d+)M)?(?:(\d+)S)?)?$`)
})

func readMoment(value any) (any, bool) {
	text, _ := value.(string)
	if parts := isoDuration().FindStringSubmatch(text); parts != nil {
		return fromNow(parts), true
	}
	// Linear lets a client cut a time short, down to the year alone.
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly, "2006-01", "2006"} {
		if t, err := time.Parse(layout, text); err == nil {
			return moment(func(time.Time) time.Time { return t }), true
		}
	}
	return nil, false
}

func fromNow(duration []string) moment {
	n := func(i int) int {
		number, _ := strconv.Atoi(duration[1] + duration[i]) // 0 for a part that is left out
		return number
	}
	return func(now time.Time) time.Time {
		return now.AddDate(n(2), n(3), 7*n(4)+n(5)).Add(time.Duration(3600*n(6)+60*n(7)+n(8)) * time.Second)
	}
}

// readDay is readMoment without the time of day.
func readDay(value any) (any, bool) {
	at, ok := readMoment(value)
	return moment(func(now time.Time) time.Time {
		year, month, day := at.(moment)(now).Date()
		return time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
	}), ok
}
