package hooks

import (
	"cmp"
	"fmt"
	"iter"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/forgerig/forgerig/internal/contract"
	"github.com/forgerig/forgerig/internal/suggest"
	"github.com/forgerig/forgerig/ledger"
	"github.com/forgerig/forgerig/stubs/github/internal/forge"
	"github.com/forgerig/forgerig/stubs/github/internal/gitstore"
)

// Selector picks the latest event that fits, among the changes so far and what the world starts with.
type Selector struct {
	// Event is a name such as "push", or a name and an action, such as "pull_request.opened".
	Event string
	// Repo, Number and Ref may be left out. They are the repository as owner/name, the issue or
	// pull request, and the branch or tag.
	Repo   string
	Number int
	Ref    string
}

func (s Selector) fitsSubject(e event) bool {
	return (s.Repo == "" || e.Repo != nil && strings.EqualFold(e.Repo.FullName(), s.Repo)) &&
		(s.Number == 0 || e.issue != nil && e.issue.Number == s.Number) &&
		(s.Ref == "" || e.ref != "" && (e.ref == s.Ref || shortName(e.ref) == s.Ref))
}

// find returns the selected event, among those that suit if that is given.
func (d *Dispatcher) find(s Selector, suits func(event) bool) (event, error) {
	if _, isName := contract.EventNamed(s.Event); !isName && !isOp(s.Event) {
		return event{}, fmt.Errorf("unknown event %q%s", s.Event, suggest.Hint(s.Event, contract.EventOps()))
	}
	if s.Repo != "" && d.forge.RepoNamed(s.Repo) == nil {
		return event{}, fmt.Errorf("unknown repository %q%s", s.Repo, suggest.Hint(s.Repo, d.forge.RepoNames()))
	}
	var others []string
	for place, change := range d.past() {
		for _, e := range eventsOf(d.forge, change) {
			switch e.place = place; {
			case !s.fitsSubject(e) || e.Repo != nil && e.Repo.Deleted || suits != nil && !suits(e):
			case e.name == s.Event || e.op() == s.Event:
				return e, nil
			case !slices.Contains(others, e.op()):
				others = append(others, e.op())
			}
		}
	}
	slices.Sort(others)
	return event{}, fmt.Errorf("no such %s has happened: make the change first, with api or push (so far: %s)", s.Event, cmp.Or(strings.Join(others, ", "), "nothing"))
}

// past yields the changes, latest first, and then those that must have led to the world's installations and branches.
// Each comes with its event's place.
func (d *Dispatcher) past() iter.Seq2[int, forge.Event] {
	return func(yield func(int, forge.Event) bool) {
		for i, change := range slices.Backward(d.forge.History) {
			if !yield(i+1, change) {
				return
			}
		}
		_ = slices.ContainsFunc(d.origins(), func(change forge.Event) bool { return !yield(0, change) })
	}
}

func (d *Dispatcher) origins() (changes []forge.Event) {
	user := d.forge.Accounts[0]
	for _, installation := range d.forge.Installations {
		changes = append(changes, forge.InstallationChanged{Change: forge.Change{Action: "created", Sender: user}, Installation: installation})
	}
	for _, repo := range d.forge.Repos {
		for _, ref := range slices.Concat(repo.StoredRefs(forge.BranchPrefix+repo.DefaultBranch), repo.StoredRefs(forge.BranchPrefix), repo.StoredRefs(forge.TagPrefix)) {
			commit := repo.CommitAt(ref.ID)
			if commit == nil {
				continue
			}
			change := forge.RefChanged{Ref: ref.Name, Old: gitstore.ZeroID, New: ref.ID}
			change.Repo, change.Sender = repo, cmp.Or(d.forge.AccountByEmail(commit.Author.Email), user)
			if refType(ref.Name) == "branch" {
				change.Old = cmp.Or(commit.FirstParent(), gitstore.ZeroID)
			}
			changes = append(changes, change)
		}
	}
	return changes
}

const dispatchPrefix = "repository_dispatch."

func isOp(op string) bool {
	return strings.HasPrefix(op, dispatchPrefix) || slices.Contains(contract.EventOps(), op)
}

// CheckFilter returns an error if the filter names what no delivery can have.
func (d *Dispatcher) CheckFilter(f ledger.Filter) error {
	if f.Method != "" && f.Method != http.MethodPost {
		return fmt.Errorf("a delivery is a POST, and never a %s", f.Method)
	}
	keys, ops := strings.Fields(payloadKeys+" payload"), contract.EventOps()
	for _, t := range f.Terms {
		switch first, _, _ := strings.Cut(t.Field, "."); {
		case t.Key == "op" && !slices.ContainsFunc(ops, t.Accepts) && !strings.Contains(t.Value, "repository_dispatch"):
			return fmt.Errorf("%s matches no event that the GitHub stub sends%s", t, suggest.Hint(t.Value, ops))
		case t.Key == "op" && t.Regexp == nil && !isOp(t.Value):
			return fmt.Errorf("%s must be written as %sEVENT_TYPE", t, dispatchPrefix)
		case t.Key == "body" && first != "" && first != "*" && !slices.Contains(keys, first):
			return fmt.Errorf("no payload has %s%s", t.Name(), suggest.Hint(first, keys))
		}
	}
	if f.Path == "" {
		return nil
	}
	return d.forge.Read(func() error {
		var paths []string
		for _, hook := range d.forge.Hooks {
			target, _ := url.Parse(hook.URL) // checked when it was set
			paths = append(paths, cmp.Or(target.Path, "/"))
		}
		if slices.ContainsFunc(paths, f.MatchesPath) {
			return nil
		}
		return fmt.Errorf("no hook has the path %s%s", f.Path, suggest.Hint(f.Path, paths))
	})
}
