package forge

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/forgerig/forgerig/stubs/github/internal/gitstore"
)

const (
	workflowDir   = ".github/workflows"
	checkExpected = "expected"

	reasonLocked      = "Cannot change this locked branch"
	reasonMergeCommit = "This branch must not contain merge commits."
)

// binding returns the protection of a branch, or nil if it has none or the caller may bypass it.
func (c *Caller) binding(repo *Repo, branch string) *Protection {
	rules := repo.Protections[branch]
	if rules == nil || c.seeding || !rules.EnforceAdmins && c.Installation() == nil && repo.RoleOf(c.Account) == RoleAdmin {
		return nil
	}
	return rules
}

// protectionAgainst returns GitHub's reasons for refusing to move a branch, or nil.
func (c *Caller) protectionAgainst(move refMove) (reasons []string) {
	rules := move.repo.Protections[move.branch]
	if rules == nil || move.old == "" || move.old == move.new {
		return nil
	}
	add := func(applies bool, reason string) {
		if applies {
			reasons = append(reasons, reason)
		}
	}
	// These two bind administrators too.
	add(move.new == "" && !rules.AllowDeletions, "Cannot delete this branch")
	add(move.forced && !rules.AllowForcePushes, "Cannot force-push to this branch")
	if c.binding(move.repo, move.branch) == nil {
		return reasons
	}
	add(rules.Locked, reasonLocked)
	if move.new == "" {
		return reasons
	}
	add(rules.LinearHistory && slices.ContainsFunc(move.gainedCommits, (*gitstore.Commit).IsMerge), reasonMergeCommit)
	if !move.landsReadyPull(rules) {
		add(rules.Reviews != nil, "Changes must be made through a pull request.")
		unmet := move.repo.unmetChecks(rules, move.new, false)
		add(unmet != "", unmet)
	}
	return reasons
}

// landsReadyPull reports whether the move is the merge of a pull request that meets the rules,
// made by hand and with nothing added.
func (m refMove) landsReadyPull(rules *Protection) bool {
	commit, err := m.repo.Objects.Commit(m.new)
	return err == nil && slices.ContainsFunc(m.repo.openPullsInto(m.branch), func(pull *Pull) bool {
		if pull.Draft || pull.blockers(rules) != nil {
			return false
		}
		tree, err := m.repo.Objects.Merge(m.old, pull.HeadSHA)
		return err == nil && tree == commit.Tree && (commit.ID == pull.HeadSHA || slices.Equal(commit.Parents, []string{m.old, pull.HeadSHA}))
	})
}

// unmetChecks returns GitHub's sentence about the required checks that a commit has not passed, or "".
// On a branch that must be up to date and is behind, none counts.
func (r *Repo) unmetChecks(rules *Protection, sha string, behind bool) string {
	if rules.Checks == nil {
		return ""
	}
	var results []checkResult
	if !behind || !rules.Checks.Strict {
		results = r.checkResults(sha)
	}
	var unmet []checkResult
	counts := map[string]int{}
	for _, required := range rules.Checks.Checks {
		if state := required.stateIn(results); state != checkPassed {
			unmet = append(unmet, checkResult{Name: required.Context, State: state})
			counts[state]++
		}
	}
	switch {
	case len(unmet) == 0:
		return ""
	case len(unmet) == 1:
		return fmt.Sprintf(`Required status check "%s" is %s.`, unmet[0].Name, unmet[0].State)
	case len(counts) == 1:
		return fmt.Sprintf("%d of %d required status checks are %s.", len(unmet), len(rules.Checks.Checks), unmet[0].State)
	}
	var parts []string
	for _, state := range []string{checkExpected, checkPending, checkFailing} { // GitHub does not count runs in progress here
		if counts[state] > 0 {
			parts = append(parts, fmt.Sprint(counts[state], " ", state))
		}
	}
	return fmt.Sprintf("%d of %d required status checks have not succeeded: %s.", len(unmet), len(rules.Checks.Checks), sentence(parts))
}

// stateIn judges a required check. If a status and a check run share its name, both must pass.
func (required RequiredCheck) stateIn(results []checkResult) string {
	state := ""
	for _, result := range results {
		if result.Name == required.Context && (required.AppID <= 0 || required.AppID == result.AppID) && (state == "" || result.State != checkPassed) {
			state = result.State
		}
	}
	return cmp.Or(state, checkExpected)
}

// sentence joins parts as GitHub's refusals do: "a and b", or "a, b, and c".
func sentence(parts []string) string {
	if last := len(parts) - 1; last > 1 {
		return strings.Join(parts[:last], ", ") + ", and " + parts[last]
	}
	return strings.Join(parts, " and ")
}

// forbiddenWorkflow returns a workflow file that one commit or tree adds to another, and that the caller may not write, or "".
// As on GitHub, a file that some branch already has, with the same path and content, is anybody's to push.
func (c *Caller) forbiddenWorkflow(repo *Repo, before, after string) string {
	if after == "" {
		return ""
	}
	at := func(sha, path string) string {
		tree, _ := repo.Objects.TreeOf(repo.Objects.Peel(sha)) // what is no commit may be a tree itself
		entry, _ := repo.Objects.Lookup(cmp.Or(tree, sha), path)
		return entry.ID
	}
	folder := at(after, workflowDir)
	if folder == "" || folder == at(before, workflowDir) {
		return ""
	}
	files, _ := repo.Objects.Tree(folder)
	branches := repo.StoredRefs(BranchPrefix)
	for _, file := range files {
		path := workflowDir + "/" + file.Path
		if !slices.ContainsFunc(branches, func(branch gitstore.Ref) bool { return at(branch.ID, path) == file.ID }) {
			if c.Require(repo, NeedWorkflows, RoleRead) != nil {
				return path
			}
			break
		}
	}
	return ""
}

func errWorkflowByAPI(path string) *Error {
	return ErrIntegration("changing %s needs %s", path, NeedWorkflows)
}

func errWorkflow(path string) *Error {
	return Refuse(KindForbidden, "workflow-permission", "refusing to allow a GitHub App to create or update workflow `"+path+"` without `workflows` permission")
}
