package forge

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/forgerig/forgerig/stubs/github/internal/gitstore"
	"github.com/forgerig/forgerig/stubs/internal/lists"
)

const (
	maxStatusDescription = 140
	maxStatusContext     = 255
	maxStatusesOfContext = 1000
)

// Status is one report on a commit. A later one with the same context supersedes it.
type Status struct {
	Node
	NewStatus
	Repo      *Repo
	SHA       string
	Creator   *Account
	CreatedAt time.Time
}

// NewStatus is what a client says in a status.
type NewStatus struct {
	// State is error, failure, pending or success.
	State       string `json:"state"`
	TargetURL   string `json:"target_url"`
	Description string `json:"description"`
	Context     string `json:"context"`
}

// StatusCreated is a new Status.
type StatusCreated struct {
	Change
	Status *Status
}

// Statuses returns every status of a commit, oldest first.
func (r *Repo) Statuses(sha string) []*Status { return r.statuses[sha] }

// LatestStatuses returns the newest status of each context, oldest first.
func (r *Repo) LatestStatuses(sha string) []*Status {
	return latestOf(r.statuses[sha], func(s *Status) string { return strings.ToLower(s.Context) })
}

// latestOf keeps the last item of each key, in order.
func latestOf[T any](items []T, key func(T) string) []T {
	var latest []T
	seen := map[string]bool{}
	for _, item := range slices.Backward(items) {
		if !seen[key(item)] {
			seen[key(item)], latest = true, append(latest, item)
		}
	}
	slices.Reverse(latest)
	return latest
}

// CombinedState is failure, pending or success. It knows nothing of check runs, and is pending with no status at all.
func (r *Repo) CombinedState(sha string) string {
	statuses := r.LatestStatuses(sha)
	has := func(state string) bool {
		return slices.ContainsFunc(statuses, func(s *Status) bool { return s.State == state })
	}
	switch {
	case has("error") || has("failure"):
		return "failure"
	case has("pending") || statuses == nil:
		return "pending"
	}
	return "success"
}

func errNoCommit(sha string) *Error {
	return Refuse(KindInvalid, "commit-missing", "No commit found for SHA: "+sha)
}

func isWebURL(text string) bool {
	return strings.HasPrefix(text, "http://") || strings.HasPrefix(text, "https://")
}

func (r *Repo) checkStatus(sha string, from NewStatus) error {
	refuse := func(problem string) error {
		return &Error{Kind: KindInvalid, Rule: "status-invalid", Message: "Validation Failed", Detail: "Validation failed: " + problem}
	}
	switch {
	case !gitstore.IsID(sha):
		return refuse("Sha must be a valid hex object ID")
	case !r.Objects.Has(gitstore.KindCommit, sha):
		return errNoCommit(sha)
	case !slices.Contains([]string{"error", "failure", "pending", "success"}, from.State):
		return refuse("State is not included in the list")
	case tooLong(from.Description, maxStatusDescription):
		return refuse("Description is too long (maximum is 140 characters)")
	case strings.ContainsFunc(from.Description, func(r rune) bool { return r > 0xFFFF }):
		return refuse("Description doesn't accept 4-byte Unicode")
	case tooLong(from.Context, maxStatusContext):
		return refuse("Context is too long (maximum is 255 characters)")
	case from.TargetURL != "" && !isWebURL(from.TargetURL):
		return refuse("Target url must use http(s) scheme")
	case len(lists.Where(r.statuses[sha], func(s *Status) bool { return strings.EqualFold(s.Context, from.Context) })) >= maxStatusesOfContext:
		return refuse("This SHA and context has reached the maximum number of statuses.")
	}
	return nil
}

// CreateStatus reports on a commit.
func (f *Forge) CreateStatus(c *Caller, repo *Repo, sha string, from NewStatus) (*Status, error) {
	from.Context = cmp.Or(from.Context, "default")
	if err := cmp.Or(c.Require(repo, NeedStatusesWrite, RoleWrite), repo.checkStatus(sha, from)); err != nil {
		return nil, err
	}
	status := &Status{NewStatus: from, Repo: repo, SHA: sha, Creator: c.Account, CreatedAt: f.Now()}
	status.Node = f.newNode("SC", status)
	repo.statuses[sha] = append(repo.statuses[sha], status)
	f.emit(StatusCreated{c.change(repo, ""), status})
	return status, nil
}
