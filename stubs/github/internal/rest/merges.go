package rest

import (
	"cmp"
	"errors"
	"net/http"

	"github.com/forgerig/forgerig/stubs/github/internal/forge"
)

const mergedMessage = "Pull Request successfully merged"

func mergeOperations(t table) {
	t.add("pulls/check-if-merged", forge.NeedPullsRead, on(pullInPath, checkMerged))
	t.add("pulls/merge", forge.NeedContentsWrite, on(pullInPath, mergePull))
	t.add("pulls/merge-async", forge.NeedContentsWrite, on(pullInPath, mergeAsync))
	t.add("pulls/get-merge-async-result", forge.NeedContentsWrite, on(pullInPath, getAsyncMerge))
	t.add("repos/merge", forge.NeedContentsWrite, mergeBranch)
	t.add("repos/merge-upstream", forge.NeedContentsWrite, mergeUpstream)
}

func checkMerged(c *call, pull *forge.Pull) error {
	if !pull.IsMerged() {
		return forge.NotFound("the pull request has not been merged")
	}
	return c.noContent()
}

func mergePull(c *call, pull *forge.Pull) error {
	var options forge.MergeOptions
	if err := c.decode(&options); err != nil {
		return err
	}
	if err := c.Forge.MergePull(c.Caller, pull, options); err != nil {
		return err
	}
	if options.SHA == "" {
		c.note("the request has no sha, so it merged whatever the head was by then: %s", pull.HeadSHA)
	}
	return c.ok(struct {
		SHA     string `json:"sha"`
		Merged  bool   `json:"merged"`
		Message string `json:"message"`
	}{pull.MergeCommit, true, mergedMessage})
}

type asyncMerge struct {
	Status  string            `json:"status"`
	Details asyncMergeDetails `json:"details"`
}

type asyncMergeDetails struct {
	Message         string `json:"message"`
	SHA             string `json:"sha,omitempty"`
	UUID            string `json:"uuid,omitempty"`
	MergeMethod     string `json:"merge_method,omitempty"`
	MergeAction     string `json:"merge_action,omitempty"`
	ExpectedHeadSHA string `json:"expected_head_sha,omitempty"`
}

func asyncOutcome(pull *forge.Pull, failure string) asyncMerge {
	if failure != "" {
		return asyncMerge{"failed", asyncMergeDetails{Message: failure}}
	}
	return asyncMerge{"merged", asyncMergeDetails{Message: mergedMessage, SHA: pull.MergeCommit}}
}

func mergeAsync(c *call, pull *forge.Pull) error {
	var body struct {
		forge.MergeOptions
		Action string `json:"merge_action"`
	}
	if err := c.decode(&body); err != nil {
		return err
	}
	if body.Action == "merge_queue" {
		return forge.Unmodelled("merge queues")
	}
	result, err := c.Forge.MergeAsync(c.Caller, pull, body.MergeOptions)
	if refusal, ok := errors.AsType[*forge.Error](err); ok && refusal.Kind == forge.KindBadRequest {
		return c.json(http.StatusBadRequest, asyncOutcome(pull, refusal.Message))
	} else if err != nil || result == nil {
		return cmp.Or(err, c.ok(asyncOutcome(pull, "")))
	}
	return c.json(http.StatusAccepted, asyncMerge{"pending", asyncMergeDetails{
		Message: "Merge request is in progress.", UUID: result.UUID, ExpectedHeadSHA: cmp.Or(body.SHA, pull.HeadSHA),
		MergeMethod: cmp.Or(body.Method, "default"), MergeAction: cmp.Or(body.Action, "default"),
	}})
}

func getAsyncMerge(c *call, pull *forge.Pull) error {
	result, err := c.Forge.AsyncMerge(pull, c.param("uuid"))
	if err != nil {
		return err
	}
	c.reply.volatile = true
	return c.ok(asyncOutcome(pull, result.Failure))
}

func mergeBranch(c *call) error {
	var body struct {
		Base    string `json:"base"`
		Head    string `json:"head"`
		Message string `json:"commit_message"`
	}
	if err := c.decode(&body); err != nil {
		return err
	}
	sha, err := c.Forge.MergeBranch(c.Caller, c.repo, body.Base, body.Head, body.Message)
	if err != nil || sha == "" {
		return c.done(err)
	}
	return c.created(c.commit(c.repo.CommitAt(sha)))
}

func mergeUpstream(c *call) error {
	var body struct {
		Branch string `json:"branch"`
	}
	if err := c.decode(&body); err != nil {
		return err
	}
	how, upstream, err := c.Forge.SyncFork(c.Caller, c.repo, body.Branch)
	if err != nil {
		return err
	}
	message := map[string]string{
		forge.SyncNone:        "This branch is not behind the upstream ",
		forge.SyncFastForward: "Successfully fetched and fast-forwarded from upstream ",
		forge.SyncMerge:       "Successfully fetched and merged from upstream ",
	}[how]
	return c.ok(struct {
		Message    string `json:"message"`
		MergeType  string `json:"merge_type"`
		BaseBranch string `json:"base_branch"`
	}{message + upstream + ".", how, upstream})
}
