package rest

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/forgerig/forgerig/stubs/github/internal/forge"
	"github.com/forgerig/forgerig/stubs/internal/lists"
)

func pullOperations(t table) {
	t.add("pulls/list", forge.NeedPullsRead, listPulls)
	t.add("pulls/create", forge.NeedPullsWrite, createPull)
	t.add("pulls/get", "pull_requests=read; contents=read", on(pullInPath, getPull))
	t.add("pulls/update", forge.NeedPullsWrite, on(pullInPath, updatePull))
	t.add("pulls/list-files", forge.NeedPullsRead, on(pullInPath, listPullFiles))
	t.add("pulls/list-commits", forge.NeedPullsRead, on(pullInPath, listPullCommits))
	t.add("pulls/update-branch", forge.NeedPullsWrite, on(pullInPath, updatePullBranch))
	t.add("pulls/list-requested-reviewers", forge.NeedPullsRead, on(pullInPath, listReviewers))
	t.add("pulls/request-reviewers", forge.NeedPullsWrite, on(pullInPath, requestReviewers))
	t.add("pulls/rerequest-reviewers", forge.NeedPullsWrite, on(pullInPath, requestReviewers))
	t.add("pulls/remove-requested-reviewers", forge.NeedPullsWrite, on(pullInPath, removeReviewers))
}

func pullInPath(c *call) (*forge.Pull, error) { return c.repo.Pull(c.number("pull_number")) }

func listPulls(c *call) error {
	state, base, sort := c.arg("state"), c.arg("base"), c.arg("sort")
	// GitHub passes over a head that has no owner, and lists every pull request.
	owner, head, byHead := strings.Cut(c.arg("head"), ":")
	owner, _, _ = strings.Cut(owner, "/")
	monthAgo := c.Forge.Now().AddDate(0, -1, 0)
	c.reply.volatile = sort == "long-running"
	pulls := lists.Where(c.repo.Pulls, func(p *forge.Pull) bool {
		return (state == "all" || state == p.Issue.State) && (base == "" || base == p.BaseRef) &&
			(!byHead || strings.EqualFold(owner, p.HeadRepo.Owner.Login) && head == p.HeadRef) &&
			(sort != "long-running" || p.Issue.CreatedAt.Before(monthAgo) && p.Issue.UpdatedAt.After(monthAgo))
	})
	switch sort {
	case "updated":
		slices.SortStableFunc(pulls, func(a, b *forge.Pull) int { return a.Issue.UpdatedAt.Compare(b.Issue.UpdatedAt) })
	case "popularity":
		slices.SortStableFunc(pulls, func(a, b *forge.Pull) int { return cmp.Compare(len(a.Issue.Comments), len(b.Issue.Comments)) })
	}
	if direction := c.query.Get("direction"); direction == "desc" || direction == "" && sort == "created" {
		slices.Reverse(pulls)
	}
	return list(c, pulls, c.SimplePull)
}

func createPull(c *call) error {
	var from forge.NewPull
	if err := c.decode(&from); err != nil {
		return err
	}
	pull, err := c.Forge.CreatePull(c.Caller, c.repo, from)
	if err != nil {
		return err
	}
	c.reply.location = c.pullURL(pull)
	return c.answerPull(http.StatusCreated, pull)
}

func (c *call) answerPull(status int, pull *forge.Pull) error {
	wire, err := c.Pull(pull)
	if err != nil {
		return err
	}
	return c.json(status, wire)
}

func getPull(c *call, pull *forge.Pull) error {
	if format := c.media(); format == "diff" || format == "patch" {
		if err := c.Caller.Require(c.repo, forge.NeedContentsRead, forge.RoleRead); err != nil {
			return err
		}
		diff, err := pull.WholeDiff()
		if err != nil {
			return err
		}
		return c.answerChange(format, diff, pull.Commits)
	}
	state, err := c.Forge.Poll(pull)
	if err != nil {
		return err
	}
	if c.reply.volatile = state.State == forge.MergeUnknown && pull.IsOpen(); c.reply.volatile {
		c.note("mergeable is null, which means not yet known; a later read has it")
	}
	wire, err := c.pullAt(pull, state)
	return cmp.Or(err, c.dated(pull.Issue.UpdatedAt, wire))
}

// text answers in one of GitHub's own media types.
func (c *call) text(format, text string) error {
	return c.raw("application/vnd.github."+format+"; charset=utf-8", []byte(text))
}

func updatePull(c *call, pull *forge.Pull) error {
	var edit forge.PullEdit
	if err := c.decode(&edit); err != nil {
		return err
	}
	if err := c.Forge.EditPull(c.Caller, pull, edit); err != nil {
		return err
	}
	return c.answerPull(http.StatusOK, pull)
}

func listPullFiles(c *call, pull *forge.Pull) error {
	diff, err := pull.Diff()
	if err != nil {
		return err
	}
	files := c.files(c.repo, page(c, firstOf(diff.Files, forge.MaxPullFiles)), pull.MergeBase, pull.HeadSHA)
	if i := slices.IndexFunc(files, func(file File) bool { return file.Patch == "" }); i >= 0 {
		c.note("%s has no patch, like any file that is binary, large, empty or only renamed", files[i].Filename)
	}
	return c.ok(files)
}

func firstOf[T any](items []T, limit int) []T { return items[:min(len(items), limit)] }

func listPullCommits(c *call, pull *forge.Pull) error {
	return list(c, firstOf(pull.Commits, forge.MaxPullCommits), c.commit)
}

func updatePullBranch(c *call, pull *forge.Pull) error {
	var body struct {
		ExpectedHeadSHA string `json:"expected_head_sha"`
	}
	if err := c.decode(&body); err != nil {
		return err
	}
	if err := c.Forge.UpdateBranch(c.Caller, pull, body.ExpectedHeadSHA); err != nil {
		return err
	}
	return c.json(http.StatusAccepted, struct {
		Message string `json:"message"`
		URL     string `json:"url"`
	}{"Updating pull request branch.", c.pullURL(pull)})
}

func listReviewers(c *call, pull *forge.Pull) error {
	return c.ok(struct {
		Users []*User `json:"users"`
		Teams []*Team `json:"teams"`
	}{lists.Map(pull.RequestedReviewers, c.User), lists.Map(pull.RequestedTeams, c.Team)})
}

func requestReviewers(c *call, pull *forge.Pull) error {
	var body forge.Reviewers
	if err := c.decode(&body); err != nil {
		return err
	}
	if err := c.Forge.RequestReviewers(c.Caller, pull, body); err != nil {
		return err
	}
	return c.created(c.SimplePull(pull))
}

func removeReviewers(c *call, pull *forge.Pull) error {
	var body forge.Reviewers
	if err := c.decode(&body); err != nil {
		return err
	}
	if err := c.Forge.RemoveReviewers(c.Caller, pull, body); err != nil {
		return err
	}
	return c.ok(c.SimplePull(pull))
}
