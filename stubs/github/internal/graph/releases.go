package graph

import (
	"net/url"

	"github.com/forgerig/forgerig/stubs/github/internal/forge"
	"github.com/forgerig/forgerig/stubs/internal/graphql"
	"github.com/forgerig/forgerig/stubs/internal/lists"
)

func (s *session) releases(repo *forge.Repo) ([]*forge.Release, error) {
	return lists.Where(repo.Releases, s.Caller.SeesRelease), s.read(repo, forge.NeedContentsRead)
}

func defineReleases(r *graphql.Resolvers) {
	repo := graphql.Define[*session, *forge.Repo](r, "Repository")
	repo.Try("latestRelease", func(s *session, r *forge.Repo) (any, error) {
		return r.LatestRelease(), s.read(r, forge.NeedContentsRead)
	})
	graphql.WithArgs(repo, "release", func(s *session, r *forge.Repo, a struct{ TagName string }) (any, error) {
		all, err := s.releases(r)
		for _, release := range all {
			if release.Tag == a.TagName {
				s.Caller.UsedRelease(release)
				return release, err
			}
		}
		return nil, err
	})
	graphql.WithArgs(repo, "releases", func(s *session, r *forge.Repo, a struct {
		graphql.Page
		OrderBy *orderBy
	}) (any, error) {
		all, err := s.releases(r)
		if err != nil {
			return nil, err
		}
		by := orderBy{Direction: "DESC"}
		if a.OrderBy != nil {
			by = *a.OrderBy
		}
		return sortedPage(all, by, a.Page, func(release *forge.Release) graphql.Key {
			if s.Caller.UsedRelease(release); by.Field == "NAME" {
				return graphql.Key{Text: release.Name, ID: release.ID}
			}
			return graphql.Key{Rank: release.CreatedAt.Unix(), ID: release.ID}
		})
	})

	o := graphql.Define[*session, *forge.Release](r, "Release")
	identify(o, func(r *forge.Release) forge.Node { return r.Node })
	locate(o, func(r *forge.Release) string { return repoPath(r.Repo) + "/releases/tag/" + url.PathEscape(r.Tag) })
	o.Get("name", func(r *forge.Release) any { return r.Name })
	o.Get("tagName", func(r *forge.Release) any { return r.Tag })
	o.Get("description", func(r *forge.Release) any { return r.Body })
	o.Get("author", func(r *forge.Release) any { return r.Author })
	o.Get("repository", func(r *forge.Release) any { return r.Repo })
	o.Get("isDraft", func(r *forge.Release) any { return r.Draft })
	o.Get("isPrerelease", func(r *forge.Release) any { return r.Prerelease })
	o.Get("isLatest", func(r *forge.Release) any { return r == r.Repo.LatestRelease() })
	o.Get("createdAt", func(r *forge.Release) any { return r.CreatedAt })
	o.Get("updatedAt", func(r *forge.Release) any { return r.UpdatedAt })
	o.Get("publishedAt", func(r *forge.Release) any { return r.PublishedAt })
	o.Get("tag", func(r *forge.Release) any { return findRef(r.Repo, forge.TagPrefix+r.Tag) })
	o.Always(false, "immutable")
}
