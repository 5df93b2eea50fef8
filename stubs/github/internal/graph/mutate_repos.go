package graph

import (
	"strings"

	"github.com/forgerig/forgerig/stubs/github/internal/forge"
	"github.com/forgerig/forgerig/stubs/internal/graphql"
)

// settingsInput is what creating or updating a repository can set.
type settingsInput struct {
	Name, Description, HomepageURL                                                        *string
	Template, HasIssuesEnabled, HasWikiEnabled, HasProjectsEnabled, HasDiscussionsEnabled *bool
}

func (in settingsInput) over(s forge.RepoSettings) forge.RepoSettings {
	s.Name, s.Description, s.Homepage = given(in.Name).Or(s.Name), given(in.Description).Or(s.Description), given(in.HomepageURL).Or(s.Homepage)
	s.IsTemplate, s.HasIssues, s.HasWiki = given(in.Template).Or(s.IsTemplate), given(in.HasIssuesEnabled).Or(s.HasIssues), given(in.HasWikiEnabled).Or(s.HasWiki)
	s.HasProjects, s.HasDiscussions = given(in.HasProjectsEnabled).Or(s.HasProjects), given(in.HasDiscussionsEnabled).Or(s.HasDiscussions)
	return s
}

func (s *session) createRepository(in struct {
	settingsInput
	OwnerID, Visibility string
}) (_ *forge.Repo, err error) {
	if in.Visibility == "INTERNAL" {
		return nil, graphql.Unmodelled("an internal repository")
	}
	owner, settings := s.Caller.Account, in.over(forge.DefaultSettings(""))
	if in.OwnerID != "" {
		if owner, err = nodeAs[*forge.Account](s, "RepositoryOwner", in.OwnerID); err != nil {
			return nil, err
		}
	}
	settings.Private = in.Visibility == "PRIVATE"
	return s.Forge.CreateRepo(s.Caller, owner, forge.NewRepo{RepoSettings: settings})
}

func defineRepoMutations(r *graphql.Resolvers) {
	mutate(r, "createRepository", "repository", (*session).createRepository)
	mutate(r, "updateRepository", "repository", func(s *session, in struct {
		settingsInput
		RepositoryID string
	}) (*forge.Repo, error) {
		return on(s, "Repository", in.RepositoryID, func(repo *forge.Repo) error { return s.Forge.EditRepo(s.Caller, repo, in.over(repo.RepoSettings)) })
	})
	for name, archived := range map[string]bool{"archiveRepository": true, "unarchiveRepository": false} {
		mutate(r, name, "repository", func(s *session, in struct{ RepositoryID string }) (*forge.Repo, error) {
			return on(s, "Repository", in.RepositoryID, func(repo *forge.Repo) error {
				settings := repo.RepoSettings
				settings.Archived = archived
				return s.Forge.EditRepo(s.Caller, repo, settings)
			})
		})
	}
}

type branchInput struct{ ID, RepositoryNameWithOwner, BranchName string }

func (s *session) branch(in branchInput) (*ref, error) {
	if in.ID != "" {
		return nodeAs[*ref](s, "Ref", in.ID)
	}
	owner, name, _ := strings.Cut(in.RepositoryNameWithOwner, "/")
	repo, err := s.repository(repositoryArgs{owner, name, true})
	if err != nil {
		return nil, err
	}
	if found := findRef(repo, forge.BranchPrefix+strings.TrimPrefix(in.BranchName, forge.BranchPrefix)); found != nil {
		return found, nil
	}
	return nil, notFound("Branch not found")
}

func (s *session) commitOnBranch(in struct {
	Branch          branchInput
	ExpectedHeadOid string
	Message         struct{ Headline, Body string }
	FileChanges     struct{ Additions, Deletions []forge.FileChange }
}) (*ref, error) {
	branch, err := s.branch(in.Branch)
	if err != nil {
		return nil, err
	}
	err = s.Forge.CommitOnBranch(s.Caller, branch.repo, forge.BranchCommit{
		Ref: branch.fullName(), Head: in.ExpectedHeadOid, Message: strings.TrimSpace(in.Message.Headline + "\n\n" + in.Message.Body),
		Additions: in.FileChanges.Additions, Deletions: in.FileChanges.Deletions,
	})
	return findRef(branch.repo, branch.fullName()), err
}

func defineGitMutations(r *graphql.Resolvers) {
	mutate(r, "createRef", "ref", func(s *session, in struct{ RepositoryID, Name, Oid string }) (*ref, error) {
		return within(s, "Repository", in.RepositoryID, func(repo *forge.Repo) (*ref, error) {
			err := s.Forge.CreateRef(s.Caller, repo, in.Name, in.Oid)
			return findRef(repo, in.Name), err
		})
	})
	mutate(r, "updateRef", "ref", func(s *session, in struct {
		RefID, Oid string
		Force      bool
	}) (*ref, error) {
		return within(s, "Ref", in.RefID, func(old *ref) (*ref, error) {
			err := s.Forge.UpdateRef(s.Caller, old.repo, old.fullName(), in.Oid, in.Force)
			return findRef(old.repo, old.fullName()), err
		})
	})
	mutate(r, "deleteRef", "", func(s *session, in struct{ RefID string }) (*ref, error) {
		return on(s, "Ref", in.RefID, func(old *ref) error { return s.Forge.DeleteRef(s.Caller, old.repo, old.fullName()) })
	})
	mutate(r, "createCommitOnBranch", "ref", (*session).commitOnBranch).Get("commit", func(p payload) any {
		return findObject(p.subject.(*ref).repo, p.subject.(*ref).sha)
	})
}
