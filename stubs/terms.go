package stubs

import (
	"fmt"
	"slices"

	"github.com/forgerig/forgerig/internal/suggest"
	"github.com/forgerig/forgerig/ledger"
)

// CheckTerms returns an error if a term of the filter accepts none of the values that are known
// for its key. The empty value is always known: it is what a request has that the service cannot name.
func CheckTerms(f ledger.Filter, known map[string][]string) error {
	for _, t := range f.Terms {
		if values, listed := known[t.Key]; listed && !t.Accepts("") && !slices.ContainsFunc(values, t.Accepts) {
			return fmt.Errorf("unknown %s %q%s", t.Key, t.Value, suggest.Hint(t.Value, values))
		}
	}
	return nil
}
