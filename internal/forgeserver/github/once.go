package github

import (
	"context"
	"time"

	gh "github.com/google/go-github/v62/github"

	"github.com/forgerig/forgerig/internal/forge"
	"github.com/forgerig/forgerig/internal/forgeserver/provider"
	"github.com/forgerig/forgerig/internal/retry"
)

// clockSlack is how far ahead of GitHub's our clock may be.
const clockSlack = 24 * time.Hour

// once makes a write unless find shows that an earlier attempt made it, and returns the result in the caller's terms.
func once[T any](ctx context.Context, w provider.Write, write func() (*T, *gh.Response, error),
	find func(context.Context) (*T, error), describe func(*T) *provider.Written,
) (*provider.Written, error) {
	if w.Resumed() {
		found, err := findAbandoned(ctx, w, find)
		if err != nil {
			return nil, provider.InDoubt(explain(err))
		} else if found != nil {
			result := describe(found)
			result.Replayed = true
			return result, nil
		}
	}
	inDoubt := false
	made, err := forge.CreateOnce(ctx, func(context.Context) (*T, error) {
		made, _, err := write()
		inDoubt = inDoubt || err != nil && forge.MayHaveHappened(err)
		return made, err
	}, find)
	switch {
	case err == nil:
		return describe(made), nil
	case inDoubt:
		return nil, provider.InDoubt(explain(err))
	}
	return nil, explain(err)
}

// findAbandoned believes that a write is absent only once GitHub can no longer be working on it.
func findAbandoned[T any](ctx context.Context, w provider.Write, find func(context.Context) (*T, error)) (*T, error) {
	wait := min(time.Until(w.Abandoned.Add(forge.RequestLimit)), forge.RequestLimit)
	found, err := find(ctx)
	if found != nil || err != nil || wait <= 0 {
		return found, err
	}
	if err := retry.Sleep(ctx, wait); err != nil {
		return nil, err
	}
	return find(ctx)
}

// authored is an issue, a pull request, a comment or a review.
type authored[T any] interface {
	*T
	GetBody() string
	GetUser() *gh.User
}

// stamped returns a function that looks for a write in a list. A list that has the newest first gives created,
// so that the search can end where the list is older than the write.
func stamped[T any, P authored[T]](r *repo, w provider.Write, list func(gh.ListOptions) ([]P, *gh.Response, error),
	created func(P) gh.Timestamp,
) func(context.Context) (*T, error) {
	return func(ctx context.Context) (*T, error) {
		items, err := forge.All(func(page gh.ListOptions) ([]P, *gh.Response, error) {
			items, resp, err := list(page)
			if created != nil && len(items) > 0 && created(items[len(items)-1]).Before(w.Began.Add(-clockSlack)) {
				resp.NextPage = 0
			}
			return items, resp, err
		})
		for _, item := range items {
			if !w.Stamp.Starts(item.GetBody()) {
				continue
			}
			// Anybody can copy a stamp.
			if isSelf, err := r.Self(ctx); err != nil || isSelf(item.GetUser()) {
				return item, err
			}
		}
		return nil, err
	}
}
