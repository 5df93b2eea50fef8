package graph

import (
	"slices"
	"strconv"
	"time"

	"github.com/forgerig/forgerig/stubs/github/internal/forge"
	"github.com/forgerig/forgerig/stubs/internal/graphql"
	"github.com/forgerig/forgerig/stubs/internal/lists"
)

// issuesArgs is what any list of issues or pull requests takes.
type issuesArgs struct {
	graphql.Page
	OrderBy                  orderBy
	States, Labels           []string
	BaseRefName, HeadRefName string
	FilterBy                 issueFilters
}

type issueFilters struct {
	States, Labels       []string
	CreatedBy, Mentioned string
	Since                time.Time
	// For these, "*" asks for any. gh sends null for an assignee that it does not filter on.
	Assignee, Milestone, MilestoneNumber string
}

// listIssues registers an object's issues and pullRequests. They are those that it has among what
// source returns, which is in order of creation.
func listIssues[T any](o graphql.Object[*session, T], source func(*session, T) []*forge.Issue, has func(T, *forge.Issue) bool) {
	for name, typeName := range map[string]string{"issues": "Issue", "pullRequests": "PullRequest"} {
		graphql.WithArgs(o, name, func(s *session, owner T, a issuesArgs) (any, error) {
			if repo, _ := home(owner); repo != nil {
				if err := s.read(repo, readNeeds[typeName]); err != nil {
					return nil, err
				}
			}
			return s.issuesWhere(source(s, owner), func(i *forge.Issue) bool { return typeOf(i) == typeName && has(owner, i) }, a)
		})
	}
}

var (
	readNeeds  = map[string]forge.Need{"Issue": forge.NeedIssuesRead, "PullRequest": forge.NeedPullsRead}
	byCreation = graphql.Order[*forge.Issue]{Key: func(i *forge.Issue) graphql.Key { return graphql.Key{ID: i.ID} }}
)

// issuesPage pages through the issues of one type that the caller may read. They may be in any order.
func (s *session) issuesPage(issues []*forge.Issue, typeName string, a issuesArgs) (any, error) {
	return s.issuesWhere(byCreation.Sorted(issues), func(i *forge.Issue) bool { return typeOf(i) == typeName }, a)
}

// issuesWhere takes issues in order of creation, so that a page in that order need not visit the rest.
func (s *session) issuesWhere(issues []*forge.Issue, listed func(*forge.Issue) bool, a issuesArgs) (any, error) {
	keep := func(i *forge.Issue) bool {
		shown := listed(i) && s.wanted(i, &a) && s.Caller.Reads(i)
		if shown {
			s.Caller.Used(i)
		}
		return shown
	}
	var rank func(*forge.Issue) int64
	switch a.OrderBy.Field {
	case "UPDATED_AT":
		rank = func(i *forge.Issue) int64 { return i.UpdatedAt.Unix() }
	case "COMMENTS":
		rank = func(i *forge.Issue) int64 { return int64(len(i.Comments)) }
	default:
		order := byCreation
		order.Descending = a.OrderBy.Direction == "DESC"
		return order.PaginateWhere(issues, keep, a.Page)
	}
	return sortedPage(lists.Where(issues, keep), a.OrderBy, a.Page, func(i *forge.Issue) graphql.Key { return graphql.Key{Rank: rank(i), ID: i.ID} })
}

func (s *session) wanted(i *forge.Issue, a *issuesArgs) bool {
	by := &a.FilterBy
	// Unlike in REST, one of the labels is enough.
	labelled := func(names []string) bool { return len(names) == 0 || slices.ContainsFunc(names, i.HasLabel) }
	inMilestone := func(number string) bool {
		return number == "" || i.Milestone != nil && (number == "*" || number == strconv.Itoa(i.Milestone.Number) || number == strconv.FormatInt(i.Milestone.ID, 10))
	}
	return among(a.States, stateOf(i)) && among(by.States, stateOf(i)) && labelled(a.Labels) && labelled(by.Labels) &&
		(a.BaseRefName == "" || i.Pull.BaseRef == a.BaseRefName) && (a.HeadRefName == "" || i.Pull.HeadRef == a.HeadRefName) &&
		(by.CreatedBy == "" || i.Author == s.Forge.Account(by.CreatedBy)) &&
		(by.Mentioned == "" || i.Mentions(s.Forge.Account(by.Mentioned))) &&
		(by.Assignee == "" || by.Assignee == "*" && len(i.Assignees) > 0 || slices.Contains(i.Assignees, s.Forge.Account(by.Assignee))) &&
		inMilestone(by.Milestone) && inMilestone(by.MilestoneNumber) && !i.UpdatedAt.Before(by.Since)
}

func stateOf(i *forge.Issue) string {
	switch {
	case i.State == forge.StateOpen:
		return "OPEN"
	case i.Pull != nil && i.Pull.IsMerged():
		return "MERGED"
	}
	return "CLOSED"
}

func issuesOf(pulls []*forge.Pull) []*forge.Issue {
	return lists.Map(pulls, func(p *forge.Pull) *forge.Issue { return p.Issue })
}
