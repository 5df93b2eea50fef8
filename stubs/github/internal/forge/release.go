package forge

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/forgerig/forgerig/stubs/github/internal/gitstore"
	"github.com/forgerig/forgerig/stubs/internal/lists"
)

const (
	maxReleaseName = 255
	maxReleaseBody = 125_000
)

// Release is a release. Publishing it makes its tag, if there is none yet.
type Release struct {
	Node
	ReleaseFields
	Repo   *Repo
	Author *Account
	Assets []*Asset
	// CreatedAt is the date of the tagged commit once the release is published. PublishedAt is zero for a draft.
	CreatedAt, UpdatedAt, PublishedAt time.Time
}

// ReleaseFields is what a client says of a release.
type ReleaseFields struct {
	Tag        string `json:"tag_name"`
	Target     string `json:"target_commitish"`
	Name       string `json:"name"`
	Body       string `json:"body"`
	Draft      bool   `json:"draft"`
	Prerelease bool   `json:"prerelease"`
}

// ReleaseChanged is a change of a Release.
type ReleaseChanged struct {
	Change
	Release *Release
}

// SeesRelease hides drafts from those who cannot push.
func (c *Caller) SeesRelease(release *Release) bool {
	return !release.Draft || c.Can(release.Repo, NeedContentsWrite, RoleWrite)
}

// UsedRelease records that an answer showed a release, which for a draft needs the right to push.
func (c *Caller) UsedRelease(release *Release) {
	if release.Draft {
		c.note(NeedContentsWrite)
	}
}

// Release returns a release by its id.
func (f *Forge) Release(c *Caller, repo *Repo, id int64) (*Release, error) {
	release, ok := byID(repo.Releases, id)
	if !ok || !c.SeesRelease(release) {
		return nil, NotFound("%s has no release %d that the caller can see", repo.FullName(), id)
	}
	c.UsedRelease(release)
	return release, c.Require(repo, NeedContentsRead, RoleRead)
}

// ReleaseTagged returns the published release of a tag, or nil.
func (r *Repo) ReleaseTagged(tag string) *Release {
	return lists.First(r.Releases, func(release *Release) bool { return release.Tag == tag && !release.Draft })
}

func (r *Release) isFull() bool { return !r.Draft && !r.Prerelease }

// LatestRelease returns the full release that was marked as latest, else that of the newest commit, or nil.
func (r *Repo) LatestRelease() *Release {
	full := lists.Where(r.Releases, (*Release).isFull)
	switch {
	case full == nil:
		return nil
	case slices.Contains(full, r.latestRelease):
		return r.latestRelease
	}
	return slices.MaxFunc(full, func(a, b *Release) int { return cmp.Or(a.CreatedAt.Compare(b.CreatedAt), cmp.Compare(a.ID, b.ID)) })
}

// releaseCommit returns the commit of a tag, or else of the target that the tag would be made at, or nil.
func (r *Repo) releaseCommit(tag, target string) *gitstore.Commit {
	if commit := r.CommitAt(TagPrefix + tag); commit != nil {
		return commit
	}
	if _, isBranch := r.BranchHead(strings.TrimPrefix(target, BranchPrefix)); isBranch || target == "" || gitstore.IsID(target) {
		return r.CommitAt(target)
	}
	return nil
}

func (r *Release) check(fields ReleaseFields) error {
	invalid := func(code, field, message string) *Error {
		return Invalid("release-invalid", FieldError{Resource: "Release", Code: code, Field: field, Message: message})
	}
	switch other := r.Repo.ReleaseTagged(fields.Tag); {
	case tooLong(fields.Name, maxReleaseName):
		return invalid("custom", "name", "name is too long (maximum is 255 characters)")
	case tooLong(fields.Body, maxReleaseBody):
		return invalid("custom", "body", "body is too long (maximum is 125000 characters)")
	case fields.Draft:
		return nil
	case r.Repo.IsEmpty():
		return invalid("custom", "", "Repository is empty.")
	case !gitstore.ValidRefName(TagPrefix + fields.Tag):
		return invalid("custom", "tag_name", "tag_name is not a valid tag")
	case other != nil && other != r:
		return invalid("already_exists", "tag_name", "")
	case r.Repo.releaseCommit(fields.Tag, fields.Target) == nil:
		return invalid("invalid", "target_commitish", "").Because("the target must be a branch or the full id of a commit")
	}
	return nil
}

// CreateRelease adds a release. MakeLatest is "true", "false", "legacy", or "" for the default.
func (f *Forge) CreateRelease(c *Caller, repo *Repo, fields ReleaseFields, makeLatest string) (*Release, error) {
	release := &Release{Repo: repo, Author: c.Account, CreatedAt: f.Now(), ReleaseFields: ReleaseFields{Draft: true}}
	if err := f.applyRelease(c, release, fields, makeLatest); err != nil {
		return nil, err
	}
	release.Node = f.newNode("RE", release)
	repo.Releases = append(repo.Releases, release)
	f.announceRelease(c, release, "created", true)
	return release, nil
}

// EditRelease replaces a release's fields.
func (f *Forge) EditRelease(c *Caller, release *Release, fields ReleaseFields, makeLatest string) error {
	wasDraft := release.Draft
	if err := f.applyRelease(c, release, fields, makeLatest); err != nil {
		return err
	}
	f.announceRelease(c, release, "edited", wasDraft)
	return nil
}

func (f *Forge) applyRelease(c *Caller, release *Release, fields ReleaseFields, makeLatest string) error {
	repo := release.Repo
	fields.Target = cmp.Or(fields.Target, repo.DefaultBranch)
	if err := cmp.Or(c.Require(repo, NeedContentsWrite, RoleWrite), release.check(fields)); err != nil {
		return err
	}
	if fields.Draft {
		release.PublishedAt = time.Time{}
	} else {
		commit := repo.releaseCommit(fields.Tag, fields.Target)
		if _, tagged := repo.Ref(TagPrefix + fields.Tag); !tagged {
			if err := f.createTag(c, repo, fields.Tag, commit.ID); err != nil {
				return err
			}
		}
		release.CreatedAt, release.PublishedAt = commit.Committer.When, cmp.Or(release.PublishedAt, f.Now())
	}
	latest, wasFull := repo.LatestRelease(), release.isFull()
	release.ReleaseFields, release.UpdatedAt = fields, f.Now()
	switch {
	case !release.isFull():
	case makeLatest == "true" || makeLatest == "" && !wasFull:
		repo.latestRelease = release
	case makeLatest == "legacy" || makeLatest == "false" && latest == release:
		repo.latestRelease = nil
	default:
		repo.latestRelease = latest
	}
	return nil
}

func (f *Forge) announceRelease(c *Caller, release *Release, action string, wasDraft bool) {
	actions := []string{action}
	if wasDraft && !release.Draft {
		actions = append(actions, "published", map[bool]string{true: "prereleased", false: "released"}[release.Prerelease])
	}
	for _, action := range actions {
		f.emit(ReleaseChanged{c.change(release.Repo, action), release})
	}
}

// DeleteRelease removes a release, and leaves its tag.
func (f *Forge) DeleteRelease(c *Caller, release *Release) error {
	if err := c.Require(release.Repo, NeedContentsWrite, RoleWrite); err != nil {
		return err
	}
	release.Repo.Releases = lists.Without(release.Repo.Releases, release)
	f.forget(release.Node)
	f.emit(ReleaseChanged{c.change(release.Repo, "deleted"), release})
	return nil
}

// ReleaseNotes lists the pull requests that were merged between two tags. Previous is empty for
// the latest release's, and page is the repository's address on the web.
func (r *Repo) ReleaseNotes(page, tag, target, previous string) (string, error) {
	if latest := r.LatestRelease(); previous == "" && latest != nil && latest.Tag != tag {
		previous = latest.Tag
	}
	head, base := r.releaseCommit(tag, target), r.CommitAt(TagPrefix+previous)
	switch {
	case head == nil:
		return "", Refuse(KindBadRequest, "release-invalid", "Invalid target_commitish parameter")
	case base == nil && previous != "":
		return "", Refuse(KindBadRequest, "release-invalid", "Invalid previous_tag parameter")
	}
	reaches := func(tip *gitstore.Commit, pull *Pull) bool {
		reached, _ := r.Objects.IsAncestor(pull.MergeCommit, tip.ID) // both are in the store
		return reached
	}
	var changes strings.Builder
	for _, pull := range lists.Where(r.Pulls, (*Pull).IsMerged) {
		if reaches(head, pull) && (base == nil || !reaches(base, pull)) {
			fmt.Fprintf(&changes, "* %s by @%s in %s/pull/%d\n", pull.Issue.Title, pull.Issue.Author.Login, page, pull.Issue.Number)
		}
	}
	notes := "**Full Changelog**: " + page + "/commits/" + tag
	if base != nil {
		notes = "**Full Changelog**: " + page + "/compare/" + previous + "..." + tag
	}
	if changes.Len() > 0 {
		notes = "## What's Changed\n" + changes.String() + "\n\n" + notes
	}
	return notes, nil
}
