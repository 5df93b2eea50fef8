package graph

import (
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/forgerig/forgerig/stubs/github/internal/forge"
	"github.com/forgerig/forgerig/stubs/internal/graphql"
	"github.com/forgerig/forgerig/stubs/internal/lists"
)

type rateLimit struct {
	Cost, Limit, NodeCount, Remaining, Used int
	ResetAt                                 time.Time
}

type repositoryArgs struct {
	Owner, Name   string
	FollowRenames bool
}

func defineQuery(r *graphql.Resolvers) {
	type byLogin struct{ Login string }
	q := graphql.Define[*session, graphql.Root](r, "Query")
	q.Always(graphql.Root{}, "relay")
	q.Ask("viewer", func(s *session, _ graphql.Root) any { return s.Caller.Account })
	q.Ask("rateLimit", func(s *session, _ graphql.Root) any {
		return rateLimit{s.price.points, s.quota.Limit, s.price.nodes, s.quota.Remaining(), s.quota.Used, s.quota.Reset}
	})
	graphql.WithArgs(q, "node", func(s *session, _ graphql.Root, a struct{ ID string }) (any, error) { return s.readNode(a.ID) })
	graphql.WithArgs(q, "nodes", func(s *session, _ graphql.Root, a struct{ IDs []string }) (any, error) {
		if len(a.IDs) > maxPage {
			return nil, &apiError{Type: "ARGUMENT_LIMIT", Message: "You may not provide more than 100 node ids; you provided " + strconv.Itoa(len(a.IDs)) + ".", rule: rulePaging}
		}
		return lists.Map(a.IDs, func(id string) any { return orError(s.readNode(id)) }), nil
	})
	graphql.WithArgs(q, "repository", func(s *session, _ graphql.Root, a repositoryArgs) (any, error) { return s.repository(a) })
	graphql.WithArgs(q, "user", func(s *session, _ graphql.Root, a byLogin) (any, error) { return s.user(a.Login) })
	graphql.WithArgs(q, "organization", func(s *session, _ graphql.Root, a byLogin) (any, error) {
		if account := s.Forge.Account(a.Login); account != nil && account.Type == forge.TypeOrg {
			return account, nil
		}
		return nil, notFound("Could not resolve to an Organization with the login of '%s'.", a.Login)
	})
	graphql.WithArgs(q, "repositoryOwner", func(s *session, _ graphql.Root, a byLogin) (any, error) {
		if account := s.Forge.Account(a.Login); account != nil && account.Type != forge.TypeBot {
			return account, nil
		}
		return nil, nil
	})
	graphql.WithArgs(q, "resource", func(s *session, _ graphql.Root, a struct{ URL string }) (any, error) { return s.resource(a.URL) })
}

// orError makes an item of a list fail alone.
func orError(value any, err error) any {
	if err != nil {
		return err
	}
	return value
}

func (s *session) user(login string) (*forge.Account, error) {
	if account := s.Forge.Account(login); account != nil && account.Type == forge.TypeUser {
		return account, nil
	}
	return nil, notFound("Could not resolve to a User with the login of '%s'.", login)
}

func (s *session) repository(a repositoryArgs) (*forge.Repo, error) {
	name := a.Owner + "/" + a.Name
	repo, err := s.Forge.Repo(s.Caller, a.Owner, a.Name)
	if err != nil || !a.FollowRenames && !strings.EqualFold(repo.FullName(), name) {
		return nil, notFound("Could not resolve to a Repository with the name '%s'.", name).because(err)
	}
	return repo, nil
}

// resource finds a repository, an issue or a pull request by its address.
func (s *session) resource(address string) (any, error) {
	u, err := url.Parse(address)
	if err != nil {
		return nil, nil
	}
	parts := strings.Split(strings.Trim(u.Path, "/"), "/")
	isIssue := len(parts) == 4 && (parts[2] == "issues" || parts[2] == "pull")
	if len(parts) != 2 && !isIssue {
		return nil, graphql.Unmodelled("Query.resource for anything but a repository, an issue or a pull request")
	}
	repo, err := s.Forge.Repo(s.Caller, parts[0], parts[1])
	if err != nil || u.Host != "" && !strings.HasSuffix(s.Site.Web, "/"+u.Host) {
		return nil, nil
	} else if !isIssue {
		return repo, nil
	}
	number, _ := strconv.Atoi(parts[3]) // 0 is no issue's number
	if issue := repo.IssueNumbered(number); issue != nil {
		return issue, s.read(repo, issue.ReadNeed())
	}
	return nil, nil
}
