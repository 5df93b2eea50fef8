package forge

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/forgerig/forgerig/stubs/internal/lists"
)

const asyncMergeLifetime = 24 * time.Hour

// AutoMerge is a standing request to merge a pull request once its base's rules are met.
type AutoMerge struct {
	MergeOptions
	EnabledBy *Account
	EnabledAt time.Time

	caller Caller
}

// EnableAutoMerge refuses, in GraphQL's words, a pull request that has nothing to wait for.
func (f *Forge) EnableAutoMerge(c *Caller, pull *Pull, options MergeOptions) error {
	repo := pull.Issue.Repo
	options.Method = cmp.Or(options.Method, MethodMerge)
	refuse := func(reason string) error { return refError("auto-merge", "Pull request "+reason) }
	switch err := cmp.Or(c.Require(repo, NeedContentsWrite, RoleWrite), c.Require(repo, NeedPullsWrite, RoleWrite)); {
	case err != nil:
		return err
	case !repo.AllowAutoMerge:
		return refuse("Auto merge is not allowed for this repository")
	case !pull.IsOpen():
		return refuse("Pull request is closed")
	case pull.Draft:
		return refuse("Pull request is a draft")
	case options.SHA != "" && options.SHA != pull.HeadSHA:
		return refuse("expected head oid does not match the current head")
	case repo.checkMethod(options.Method) != nil:
		return refuse("Merge method " + options.Method + " merging is not allowed on this repository")
	case pull.blockers(repo.Protections[pull.BaseRef]) == nil:
		return refuse("Pull request is in " + pull.mergeState() + " status")
	}
	options.SHA = ""
	pull.AutoMerge = &AutoMerge{MergeOptions: options, EnabledBy: c.Account, EnabledAt: f.Now(), caller: Caller{Account: c.Account, Token: c.Token}}
	f.autoMerges = append(lists.Without(f.autoMerges, pull), pull)
	f.record(c, pull.Issue, IssueEvent{Event: "auto_" + options.Method + "_enabled"})
	f.emit(PullChanged{Change: c.change(repo, "auto_merge_enabled"), Pull: pull})
	return nil
}

// DisableAutoMerge withdraws the request, if there is one.
func (f *Forge) DisableAutoMerge(c *Caller, pull *Pull) error {
	err := c.requireAuthorOr(RoleWrite, pull.Issue.Author, pull.Issue)
	if err == nil {
		f.endAutoMerge(c, pull)
	}
	return err
}

func (f *Forge) endAutoMerge(c *Caller, pull *Pull) {
	if pull.AutoMerge == nil {
		return
	}
	pull.AutoMerge, f.autoMerges = nil, lists.Without(f.autoMerges, pull)
	f.record(c, pull.Issue, IssueEvent{Event: "auto_merge_disabled"})
	f.emit(PullChanged{Change: c.change(pull.Issue.Repo, "auto_merge_disabled"), Pull: pull})
}

// runAutoMerges merges the pull requests that have nothing left to wait for. It follows each Write.
func (f *Forge) runAutoMerges() {
	for _, pull := range slices.Clone(f.autoMerges) {
		if pull.IsOpen() && pull.blockers(pull.Issue.Repo.Protections[pull.BaseRef]) == nil {
			pull.polled.Store(true)
			_ = f.MergePull(&pull.AutoMerge.caller, pull, pull.AutoMerge.MergeOptions) // one that conflicts goes on waiting
		}
	}
}

// AsyncMerge is the outcome of a merge that a client asked for in the background.
type AsyncMerge struct {
	UUID string
	// Failure is empty if the merge was made.
	Failure string

	madeAt time.Time
}

// MergeAsync tries the merge at once, and keeps the outcome for the client to fetch.
// It returns nil if the pull request was merged already.
func (f *Forge) MergeAsync(c *Caller, pull *Pull, options MergeOptions) (*AsyncMerge, error) {
	switch err := c.Require(pull.Issue.Repo, NeedContentsWrite, RoleWrite); {
	case err != nil || pull.IsMerged():
		return nil, err
	case !pull.IsOpen():
		return nil, Refuse(KindBadRequest, "pull-closed", "Pull request is closed.")
	case pull.Draft:
		return nil, Refuse(KindBadRequest, "pull-draft", "Pull request is still a draft.")
	}
	result := &AsyncMerge{UUID: fmt.Sprintf("00000000-0000-4000-8000-%012x", f.nextID("ASYNC")), madeAt: f.Now()}
	pull.polled.Store(true) // the background job retries past a base that has just moved
	err := f.MergePull(c, pull, options)
	if refusal, ok := errors.AsType[*Error](err); ok {
		result.Failure, err = refusal.Message, nil
	}
	pull.asyncMerges = append(pull.asyncMerges, result)
	return result, err
}

// AsyncMerge returns an outcome that is under a day old.
func (f *Forge) AsyncMerge(pull *Pull, uuid string) (*AsyncMerge, error) {
	result := lists.First(pull.asyncMerges, func(m *AsyncMerge) bool { return m.UUID == uuid && f.Now().Sub(m.madeAt) < asyncMergeLifetime })
	if result == nil {
		return nil, NotFound("the pull request has no merge request %q from the last 24 hours", uuid)
	}
	return result, nil
}
