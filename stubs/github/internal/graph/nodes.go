package graph

import (
	"slices"

	"github.com/forgerig/forgerig/stubs/github/internal/forge"
	"github.com/forgerig/forgerig/stubs/internal/graphql"
)

// typeOf names the object type of a value. Both an issue and a pull request are a *forge.Issue.
func typeOf(value any) string {
	switch v := value.(type) {
	case *forge.Account:
		return v.Type
	case *forge.Issue:
		if v.Pull != nil {
			return "PullRequest"
		}
		return "Issue"
	case *gitObject:
		return v.typeName()
	case *forge.IssueEvent:
		return eventTypes[v.Event]
	case pullCommit:
		return "PullRequestCommit"
	case *forge.Team:
		return "Team"
	case *forge.App:
		return "App"
	case *forge.Repo:
		return "Repository"
	case *forge.Comment:
		return "IssueComment"
	case *forge.Label:
		return "Label"
	case *forge.Milestone:
		return "Milestone"
	case *forge.Review:
		return "PullRequestReview"
	case *forge.Thread:
		return "PullRequestReviewThread"
	case *forge.ReviewComment:
		return "PullRequestReviewComment"
	case *ref:
		return "Ref"
	case *forge.Release:
		return "Release"
	case *forge.Status:
		return "StatusContext"
	case *forge.CheckRun:
		return "CheckRun"
	case *forge.CheckSuite:
		return "CheckSuite"
	}
	return ""
}

// home returns the repository that a node is in, or nil, and what an App needs to read the node.
func home(node any) (*forge.Repo, forge.Need) {
	switch v := node.(type) {
	case *forge.Repo:
		return v, forge.NeedMetadata
	case *forge.Label:
		return v.Repo, forge.NeedTrackerRead
	case *forge.Milestone:
		return v.Repo, forge.NeedTrackerRead
	case *forge.Thread:
		return home(v.Pull.Issue)
	case *forge.IssueEvent:
		return home(v.Issue)
	case *gitObject:
		return v.repo, forge.NeedContentsRead
	case *ref:
		return v.repo, forge.NeedContentsRead
	case *forge.Release:
		return v.Repo, forge.NeedContentsRead
	case *forge.Status:
		return v.Repo, forge.NeedStatusesRead
	case *forge.CheckRun:
		return v.Suite.Repo, forge.NeedChecksRead
	case *forge.CheckSuite:
		return v.Repo, forge.NeedChecksRead
	}
	if issue := postOf(node).issue; issue != nil {
		return issue.Repo, issue.ReadNeed()
	}
	return nil, ""
}

func (s *session) sees(node any) bool {
	if comment, ok := node.(*forge.ReviewComment); ok {
		node = comment.Review
	}
	if pending, ok := node.(interface{ VisibleTo(*forge.Account) bool }); ok && !pending.VisibleTo(s.Caller.Account) {
		return false
	}
	if release, ok := node.(*forge.Release); ok && !s.Caller.SeesRelease(release) {
		return false
	}
	if team, ok := node.(*forge.Team); ok {
		return s.Caller.SeesMembers(team.Org)
	}
	repo, _ := home(node)
	return repo == nil || s.Caller.Sees(repo)
}

// read refuses a caller who may not read a kind of thing in a repository.
func (s *session) read(repo *forge.Repo, need forge.Need) error {
	return s.Caller.Require(repo, need, forge.RoleRead)
}

// derivedIDs start the ids that are given out, but that lead to nothing stored.
var derivedIDs = []string{"CRE", "PURC", "RR", "SCR", "STA"}

// lookUp returns the node with an id, if the caller can tell that it exists.
func (s *session) lookUp(id string) (any, error) {
	node := s.Forge.Node(id)
	if pull, ok := node.(*forge.Pull); ok {
		node = pull.Issue
	} else if node == nil {
		node = s.gitNode(id)
	}
	if prefix, _, _, ok := forge.ParseNodeID(id); ok && slices.Contains(derivedIDs, prefix) {
		return nil, graphql.Unmodelled("finding a node whose id starts with " + prefix)
	}
	if node == nil || !s.sees(node) {
		return nil, notFound("Could not resolve to a node with the global id of '%s'", id)
	}
	if typeOf(node) == "" {
		return nil, graphql.Unmodelled("the type of the node " + id)
	}
	return node, nil
}

// readNode is lookUp for a caller who asks for the node itself.
func (s *session) readNode(id string) (any, error) {
	node, err := s.lookUp(id)
	if repo, need := home(node); repo != nil {
		err = s.read(repo, need)
	}
	return node, err
}

// nodeAs returns the node that an input names, which must be of a GraphQL type.
func nodeAs[T any](s *session, typeName, id string) (T, error) {
	node, err := s.lookUp(id)
	found, ok := node.(T)
	if err == nil && (!ok || !schema().Is(typeOf(node), typeName)) {
		err = notFound("Could not resolve to %s node with the global id of '%s'.", typeName, id)
	}
	return found, err
}

// nodesAs is nodeAs for each id, followed by a conversion.
func nodesAs[T, U any](s *session, typeName string, ids []string, convert func(T) U) ([]U, error) {
	converted := make([]U, len(ids))
	for i, id := range ids {
		node, err := nodeAs[T](s, typeName, id)
		if err != nil {
			return nil, err
		}
		converted[i] = convert(node)
	}
	return converted, nil
}

// identify registers a stored object's two ids.
func identify[T any](o graphql.Object[*session, T], node func(T) forge.Node) {
	o.Get("id", func(v T) any { return node(v).NodeID })
	o.Get("databaseId", func(v T) any { return node(v).ID })
}

// locate registers an object's address on the web, from its path.
func locate[T any](o graphql.Object[*session, T], path func(T) string) {
	o.Get("resourcePath", func(v T) any { return path(v) })
	o.Ask("url", func(s *session, v T) any { return s.Site.Web + path(v) })
}

func repoPath(repo *forge.Repo) string { return "/" + repo.FullName() }
