package forge

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"sync"

	"github.com/google/go-github/v62/github"
)

// Repo names a repository.
type Repo struct{ Owner, Name string }

var repoPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\w-]+/[\w.-]+$`) })

// ParseRepo reads OWNER/NAME. What it accepts is safe in a URL path and in a glob.
func ParseRepo(text string) (Repo, error) {
	owner, name, _ := strings.Cut(text, "/")
	if !repoPattern().MatchString(text) || name == "." || name == ".." {
		return Repo{}, fmt.Errorf("the repository %q is not of the form OWNER/NAME", text)
	}
	return Repo{owner, name}, nil
}

func (r Repo) String() string { return r.Owner + "/" + r.Name }

// ErrDiffTooLarge is a diff past the caller's limit, or past the forge's own.
var ErrDiffTooLarge = errors.New("the diff is too large")

// Diff returns what head adds to its merge base with base. Both are commit ids, so that no push can change the answer.
func (c *Client) Diff(ctx context.Context, repo Repo, base, head string, limit int64) ([]byte, error) {
	req, err := c.API.NewRequest(http.MethodGet, fmt.Sprintf("repos/%s/compare/%s...%s", repo, base, head), nil)
	if err != nil {
		return nil, err
	}
	req.Header.Set("Accept", "application/vnd.github.diff")
	resp, err := c.API.BareDo(ctx, req)
	if Status(err) == http.StatusNotAcceptable {
		return nil, fmt.Errorf("%w: %w", ErrDiffTooLarge, err)
	}
	if err != nil {
		return nil, fmt.Errorf("read the diff: %w", err)
	}
	defer resp.Body.Close()
	diff, err := io.ReadAll(io.LimitReader(resp.Body, limit+1))
	if err != nil {
		return nil, fmt.Errorf("read the diff: %w", err)
	}
	if int64(len(diff)) > limit {
		return nil, fmt.Errorf("%w: the limit is %d KiB (%d bytes)", ErrDiffTooLarge, limit>>10, limit)
	}
	return diff, nil
}

// All reads every page of a list.
func All[T any](list func(github.ListOptions) ([]T, *github.Response, error)) ([]T, error) {
	var all []T
	for options := (github.ListOptions{PerPage: 100}); ; {
		page, resp, err := list(options)
		if err != nil {
			return nil, err
		}
		all = append(all, page...)
		if resp.NextPage <= options.Page {
			return all, nil
		}
		options.Page = resp.NextPage
	}
}

// Reviews returns all the reviews of a pull request.
func (c *Client) Reviews(ctx context.Context, repo Repo, number int) ([]*github.PullRequestReview, error) {
	return All(func(page github.ListOptions) ([]*github.PullRequestReview, *github.Response, error) {
		return c.API.PullRequests.ListReviews(ctx, repo.Owner, repo.Name, number, &page)
	})
}

// ReviewComments returns all the inline comments of a pull request.
func (c *Client) ReviewComments(ctx context.Context, repo Repo, number int) ([]*github.PullRequestComment, error) {
	return All(func(page github.ListOptions) ([]*github.PullRequestComment, *github.Response, error) {
		return c.API.PullRequests.ListComments(ctx, repo.Owner, repo.Name, number, &github.PullRequestListCommentsOptions{ListOptions: page})
	})
}
