package graph

import (
	"net/mail"
	"strings"
	"time"

	"github.com/forgerig/forgerig/stubs/github/internal/forge"
	"github.com/forgerig/forgerig/stubs/github/internal/gitstore"
	"github.com/forgerig/forgerig/stubs/internal/graphql"
	"github.com/forgerig/forgerig/stubs/internal/lists"
)

// headlineLength is where GitHub cuts a commit's first line, in characters.
const headlineLength = 72

type gitActor struct {
	Name, Email, Date string
	User              *forge.Account
}

func (s *session) gitActor(who gitstore.Signature) gitActor {
	return gitActor{who.Name, who.Email, who.When.Format(time.RFC3339), s.Forge.AccountByEmail(who.Email)}
}

// authors returns a commit's author, and those in its Co-authored-by trailers.
func (s *session) authors(o *gitObject) []gitActor {
	authors := []gitActor{s.gitActor(o.commit.Author)}
	for line := range strings.Lines(o.commit.Body()) {
		if key, value, _ := strings.Cut(line, ":"); strings.EqualFold(key, "Co-authored-by") {
			if address, err := mail.ParseAddress(strings.TrimSpace(value)); err == nil {
				authors = append(authors, s.gitActor(gitstore.Signature{Name: address.Name, Email: address.Address, When: o.commit.Author.When}))
			}
		}
	}
	return authors
}

// splitMessage moves the end of a long first line to the body, as GitHub does.
func splitMessage(commit *gitstore.Commit) (headline, body string) {
	headline, body, _ = strings.Cut(strings.TrimSpace(commit.Message), "\n")
	body = strings.TrimSpace(body)
	if runes := []rune(headline); len(runes) > headlineLength {
		cut := headlineLength - len("...")
		return string(runes[:cut]) + "…", strings.TrimSpace("…" + string(runes[cut:]) + "\n\n" + body)
	}
	return headline, body
}

func commitPath(o *gitObject) string { return repoPath(o.repo) + "/commit/" + o.id }

type historyArgs struct {
	graphql.Page
	Path         string
	Since, Until time.Time
}

func (s *session) history(o *gitObject, a historyArgs) (any, error) {
	var commits []*gitstore.Commit
	for commit, err := range o.repo.Objects.Log(o.id, a.Path) {
		if err != nil {
			return nil, err
		}
		if when := commit.Committer.When; !when.Before(a.Since) && (a.Until.IsZero() || !when.After(a.Until)) {
			commits = append(commits, commit)
		}
	}
	return mappedPage(commits, a.Page, func(c *gitstore.Commit) any { return findObject(o.repo, c.ID) })
}

func defineCommits(r *graphql.Resolvers) {
	o := graphql.Define[*session, *gitObject](r, "Commit")
	locate(o, commitPath)
	o.Get("message", func(o *gitObject) any { return strings.TrimRight(o.commit.Message, "\n") })
	o.Get("messageHeadline", func(o *gitObject) any { headline, _ := splitMessage(o.commit); return headline })
	o.Get("messageBody", func(o *gitObject) any { _, body := splitMessage(o.commit); return body })
	o.Ask("author", func(s *session, o *gitObject) any { return s.gitActor(o.commit.Author) })
	o.Ask("committer", func(s *session, o *gitObject) any { return s.gitActor(o.commit.Committer) })
	o.Get("authoredDate", func(o *gitObject) any { return o.commit.Author.When })
	o.Get("committedDate", func(o *gitObject) any { return o.commit.Committer.When })
	o.Get("authoredByCommitter", func(o *gitObject) any { return o.commit.Author.Email == o.commit.Committer.Email })
	o.Ask("committedViaWeb", func(s *session, o *gitObject) any { return !s.Forge.VerifiedAt(o.id).IsZero() })
	o.Get("tree", func(o *gitObject) any { return findObject(o.repo, o.commit.Tree) })
	o.Always(nil, "pushedDate onBehalfOf")
	o.Always(nothing, "deployments")
	connect(o, "authors", (*session).authors)
	connect(o, "parents", func(_ *session, o *gitObject) []*gitObject {
		return lists.Map(o.commit.Parents, func(id string) *gitObject { return findObject(o.repo, id) })
	})
	countChanges(o, func(o *gitObject) (*gitstore.Diff, error) { return o.repo.Objects.Diff(o.commit.FirstParent(), o.id) }, "changedFiles changedFilesIfAvailable")
	graphql.WithArgs(o, "history", (*session).history)
	graphql.WithArgs(o, "file", func(_ *session, o *gitObject, a struct{ Path string }) (any, error) {
		if entry := entryAt(o.repo, o.commit, a.Path); entry != nil {
			return entry, nil
		}
		return nil, notFound("Could not resolve file for path '%s'.", a.Path)
	})
	graphql.WithArgs(o, "associatedPullRequests", func(s *session, o *gitObject, a issuesArgs) (any, error) {
		if err := s.read(o.repo, forge.NeedPullsRead); err != nil {
			return nil, err
		}
		return s.issuesPage(issuesOf(o.repo.PullsWith(o.id)), "PullRequest", a)
	})
}
