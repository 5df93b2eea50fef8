package graph

import (
	"maps"
	"slices"
	"strings"

	"github.com/forgerig/forgerig/stubs/github/internal/forge"
	"github.com/forgerig/forgerig/stubs/github/internal/gitstore"
	"github.com/forgerig/forgerig/stubs/internal/graphql"
	"github.com/forgerig/forgerig/stubs/internal/lists"
)

// ref is a branch, a tag or another ref. Its full name is its prefix and then its name.
type ref struct {
	repo              *forge.Repo
	prefix, name, sha string
}

func (r *ref) fullName() string { return r.prefix + r.name }

// findRef returns a ref by its full name, or nil.
func findRef(repo *forge.Repo, fullName string) *ref {
	sha, ok := repo.Ref(fullName)
	if !ok {
		return nil
	}
	name := strings.SplitN(fullName, "/", 3)
	return &ref{repo, strings.TrimSuffix(fullName, name[len(name)-1]), name[len(name)-1], sha}
}

func (s *session) ref(repo *forge.Repo, fullName string) (*ref, error) {
	return findRef(repo, fullName), s.read(repo, forge.NeedContentsRead)
}

type refsArgs struct {
	graphql.Page
	RefPrefix, Query, Direction string
	OrderBy                     *orderBy
}

func (s *session) refs(repo *forge.Repo, a refsArgs) (any, error) {
	if err := s.read(repo, forge.NeedContentsRead); err != nil {
		return nil, err
	}
	if !strings.HasSuffix(a.RefPrefix, "/") {
		return nil, unprocessable("ref-prefix", "refPrefix must end with a /")
	}
	by := orderBy{Direction: a.Direction}
	if a.OrderBy != nil {
		by = *a.OrderBy
	}
	all := lists.Map(repo.StoredRefs(a.RefPrefix), func(r gitstore.Ref) *ref { return &ref{repo, a.RefPrefix, r.Name[len(a.RefPrefix):], r.ID} })
	return sortedPage(lists.Where(all, func(r *ref) bool { return containsFold(r.name, a.Query) }), by, a.Page, func(r *ref) graphql.Key {
		key := graphql.Key{Text: r.name}
		// GitHub sorts only tags by date.
		if by.Field == "TAG_COMMIT_DATE" && a.RefPrefix == forge.TagPrefix {
			if commit := repo.CommitAt(r.sha); commit != nil {
				key.Rank = commit.Committer.When.Unix()
			}
		}
		return key
	})
}

func defineRefs(r *graphql.Resolvers) {
	repo := graphql.Define[*session, *forge.Repo](r, "Repository")
	repo.Try("defaultBranchRef", func(s *session, r *forge.Repo) (any, error) { return s.ref(r, forge.BranchPrefix+r.DefaultBranch) })
	graphql.WithArgs(repo, "refs", (*session).refs)
	graphql.WithArgs(repo, "branchProtectionRules", func(s *session, r *forge.Repo, page graphql.Page) (any, error) {
		if s.Caller.Installation() == nil && !s.Caller.Can(r, forge.NeedAdminRead, forge.RoleAdmin) {
			return nothing, nil
		}
		if err := s.Caller.Require(r, forge.NeedAdminRead, forge.RoleAdmin); err != nil {
			return nil, err
		}
		return mappedPage(slices.Sorted(maps.Keys(r.Protections)), page, func(branch string) any { return protectionOf(&ref{r, forge.BranchPrefix, branch, ""}) })
	})
	graphql.WithArgs(repo, "ref", func(s *session, r *forge.Repo, a struct{ QualifiedName string }) (any, error) {
		for _, prefix := range []string{"", "refs/", forge.BranchPrefix, forge.TagPrefix} {
			if found, err := s.ref(r, prefix+a.QualifiedName); found != nil || err != nil {
				return found, err
			}
		}
		return nil, nil
	})

	o := graphql.Define[*session, *ref](r, "Ref")
	o.Get("id", func(r *ref) any { return forge.NodeID("REF", r.repo.ID, r.fullName()) })
	o.Get("name", func(r *ref) any { return r.name })
	o.Get("prefix", func(r *ref) any { return r.prefix })
	o.Get("repository", func(r *ref) any { return r.repo })
	o.Try("target", func(s *session, r *ref) (any, error) { return s.object(r.repo, r.sha) })
	o.Always(nothing, "rules")
	o.Get("refUpdateRule", func(r *ref) any { return protectionOf(r) })
	o.Ask("branchProtectionRule", func(s *session, r *ref) any {
		if !s.Caller.Can(r.repo, forge.NeedAdminRead, forge.RoleAdmin) {
			return nil
		}
		return orError(protectionOf(r), s.Caller.Require(r.repo, forge.NeedAdminRead, forge.RoleAdmin))
	})
	graphql.WithArgs(o, "compare", (*session).compare)
	graphql.WithArgs(o, "associatedPullRequests", func(s *session, r *ref, a issuesArgs) (any, error) {
		var pulls []*forge.Pull
		for _, base := range s.Forge.Repos {
			pulls = append(pulls, lists.Where(base.Pulls, func(p *forge.Pull) bool { return p.HeadRepo == r.repo && forge.BranchPrefix+p.HeadRef == r.fullName() })...)
		}
		return s.issuesPage(issuesOf(pulls), "PullRequest", a)
	})

	graphql.WithArgs(graphql.Define[*session, comparison](r, "Comparison"), "commits", func(s *session, c comparison, page graphql.Page) (any, error) {
		return mappedPage(c.Ahead, page, func(commit *gitstore.Commit) any { return orError(s.object(c.repo, commit.ID)) })
	})
	compared := graphql.Define[*session, comparison](r, "Comparison")
	compared.Get("aheadBy", func(c comparison) any { return len(c.Ahead) })
	compared.Get("behindBy", func(c comparison) any { return c.Behind })
	compared.Get("status", func(c comparison) any { return enumOf(c.Status()) })
}

type comparison struct {
	gitstore.Comparison
	repo *forge.Repo
}

func (s *session) compare(base *ref, a struct{ HeadRef string }) (any, error) {
	if repo, name := s.Forge.SplitRef(s.Caller, base.repo, a.HeadRef); repo != nil {
		if head, ok := repo.ResolveCommit(name); ok {
			result, err := base.repo.Objects.Compare(base.repo.Objects.Peel(base.sha), head)
			return comparison{result, base.repo}, err
		}
	}
	return nil, notFound("Could not resolve head ref '%s'.", a.HeadRef)
}

// protection is both a BranchProtectionRule and a RefUpdateRule.
type protection struct {
	Pattern                                                                  string
	IsAdminEnforced, AllowsDeletions, AllowsForcePushes, LockBranch          bool
	RequiresLinearHistory, RequiresConversationResolution                    bool
	RequiresStatusChecks, RequiresStrictStatusChecks                         bool
	RequiresApprovingReviews, DismissesStaleReviews, RequireLastPushApproval bool
	RequiresCodeOwnerReviews                                                 bool
	RequiredApprovingReviewCount                                             *int
	RequiredStatusCheckContexts                                              []string
}

func protectionOf(r *ref) *protection {
	rules := r.repo.Protections[strings.TrimPrefix(r.fullName(), forge.BranchPrefix)]
	if rules == nil {
		return nil
	}
	p := &protection{
		Pattern: r.name, IsAdminEnforced: rules.EnforceAdmins, AllowsDeletions: rules.AllowDeletions, AllowsForcePushes: rules.AllowForcePushes,
		LockBranch: rules.Locked, RequiresLinearHistory: rules.LinearHistory, RequiresConversationResolution: rules.ConversationResolution,
	}
	if checks := rules.Checks; checks != nil {
		p.RequiresStatusChecks, p.RequiresStrictStatusChecks = true, checks.Strict
		p.RequiredStatusCheckContexts = lists.Map(checks.Checks, func(c forge.RequiredCheck) string { return c.Context })
	}
	if reviews := rules.Reviews; reviews != nil {
		p.RequiresApprovingReviews, p.RequiredApprovingReviewCount = true, &reviews.Approvals
		p.DismissesStaleReviews, p.RequireLastPushApproval = reviews.DismissStale, reviews.LastPushApproval
	}
	return p
}
