package hooks

import (
	"encoding/json"
	"strings"

	"github.com/forgerig/forgerig/internal/plainjson"
	"github.com/forgerig/forgerig/stubs/github/internal/forge"
	"github.com/forgerig/forgerig/stubs/github/internal/rest"
)

// payloadKeys holds every key at the top of a payload, so that a filter's typo can be told.
const payloadKeys = "action after assignee avatar_url base_ref before branch branches changes check_run check_suite client_payload comment " +
	"commit commits compare context created created_at deleted description forced forkee head_commit hook hook_id id inputs installation " +
	"issue label master_branch member milestone name number organization pull_request pusher pusher_type reason ref ref_type release " +
	"repositories repositories_added repositories_removed repository repository_selection requested_reviewer requested_team requester review sender " +
	"sha state target_url thread updated_at workflow zen"

// earlier is the value that a field had before an edit.
type earlier struct {
	From string `json:"from"`
}

type changes struct {
	Title         *earlier `json:"title,omitempty"`
	Body          *earlier `json:"body,omitempty"`
	Name          *earlier `json:"name,omitempty"`
	Color         *earlier `json:"color,omitempty"`
	Description   *earlier `json:"description,omitempty"`
	Homepage      *earlier `json:"homepage,omitempty"`
	DefaultBranch *earlier `json:"default_branch,omitempty"`
	Base          struct {
		Ref *earlier `json:"ref"`
		SHA *earlier `json:"sha"`
	} `json:"base,omitzero"`
	Repository struct {
		Name *earlier `json:"name"`
	} `json:"repository,omitzero"`
}

func changesOf(e event) *changes {
	was := func(field string) *earlier {
		if value, changed := e.Before[field]; changed {
			return &earlier{value}
		}
		return nil
	}
	var c changes
	switch {
	case e.op() == "repository.renamed":
		c.Repository.Name = was("name")
	case e.Action == "edited" && e.name != "repository_dispatch":
		c.Title, c.Body, c.Name, c.Color = was("title"), was("body"), was("name"), was("color")
		c.Description, c.Homepage, c.DefaultBranch = was("description"), was("homepage"), was("default_branch")
		c.Base.Ref, c.Base.SHA = was("base"), was("base_sha")
	default:
		return nil
	}
	return &c
}

// repo is a repository, as a payload's subject.
type repo struct {
	*rest.Repo
	CustomProperties struct{} `json:"custom_properties"`
}

func (v view) repo(r *forge.Repo) repo { return repo{Repo: v.Repo(r)} }

// trackerFields are the keys of the events on an issue or a pull request itself.
type trackerFields struct {
	Issue     *rest.Issue     `json:"issue,omitempty"`
	Number    int             `json:"number,omitempty"`
	Pull      *rest.Pull      `json:"pull_request,omitempty"`
	Label     *rest.Label     `json:"label,omitempty"`
	Assignee  *rest.User      `json:"assignee,omitempty"`
	Milestone *rest.Milestone `json:"milestone,omitempty"`
	Reviewer  *rest.User      `json:"requested_reviewer,omitempty"`
	Team      *rest.Team      `json:"requested_team,omitempty"`
	Before    string          `json:"before,omitempty"`
	After     string          `json:"after,omitempty"`
	Reason    string          `json:"reason,omitempty"`
}

func (v view) tracker(issue *forge.Issue) (trackerFields, error) {
	if issue.Pull == nil {
		return trackerFields{Issue: v.Issue(issue)}, nil
	}
	pull, err := v.Pull(issue.Pull)
	return trackerFields{Number: issue.Number, Pull: &pull}, err
}

func (v view) issueChanged(c forge.IssueChanged) (any, error) {
	fields, err := v.tracker(c.Issue)
	fields.Assignee, fields.Milestone = v.User(c.Assignee), v.Milestone(c.Milestone)
	if c.Label != nil {
		fields.Label = v.Label(c.Label)
	}
	return fields, err
}

func (v view) pullChanged(c forge.PullChanged) (any, error) {
	fields, err := v.tracker(c.Pull.Issue)
	fields.Reviewer, fields.Team = v.User(c.Reviewer), v.Team(c.Team)
	switch c.Action {
	case "synchronize":
		fields.Before, fields.After = c.OldHead, c.Pull.HeadSHA
	case "auto_merge_disabled":
		fields.Reason = "Manually disabled by user"
	}
	return fields, err
}

func (v view) commentChanged(c forge.CommentChanged) any {
	return struct {
		Issue   *rest.Issue   `json:"issue"`
		Comment *rest.Comment `json:"comment"`
	}{v.Issue(c.Comment.Issue), v.Comment(c.Comment)}
}

func (v view) reviewChanged(c forge.ReviewChanged) any {
	review := v.Review(c.Review)
	type hookReview struct {
		rest.Review
		Body  *string `json:"body"`
		State string  `json:"state"`
	}
	return struct {
		Review hookReview      `json:"review"`
		Pull   rest.SimplePull `json:"pull_request"`
	}{hookReview{review, plainjson.OrNull(review.Body), strings.ToLower(review.State)}, v.SimplePull(c.Review.Pull)}
}

func (v view) reviewCommentChanged(c forge.ReviewCommentChanged) any {
	return struct {
		Comment rest.ReviewComment `json:"comment"`
		Pull    rest.SimplePull    `json:"pull_request"`
	}{v.ReviewComment(c.Comment), v.SimplePull(c.Comment.Thread.Pull)}
}

func (v view) threadChanged(c forge.ThreadChanged) any {
	var fields struct {
		Thread struct {
			NodeID   string               `json:"node_id"`
			Comments []rest.ReviewComment `json:"comments"`
		} `json:"thread"`
		Pull rest.SimplePull `json:"pull_request"`
	}
	fields.Thread.NodeID, fields.Pull = c.Thread.NodeID, v.SimplePull(c.Thread.Pull)
	for _, comment := range c.Thread.Comments {
		if comment.Review.State != forge.ReviewPending {
			fields.Thread.Comments = append(fields.Thread.Comments, v.ReviewComment(comment))
		}
	}
	return fields
}

func (v view) suite(suite *forge.CheckSuite) rest.CheckSuite {
	wire := v.CheckSuite(suite)
	wire.Repository = nil
	return wire
}

func (v view) checkRunChanged(c forge.CheckRunChanged) any {
	type hookRun struct {
		rest.CheckRun
		Suite rest.CheckSuite `json:"check_suite"`
	}
	return struct {
		Run hookRun `json:"check_run"`
	}{hookRun{v.CheckRun(c.Run), v.suite(c.Run.Suite)}}
}

func (v view) checkSuiteChanged(c forge.CheckSuiteChanged) any {
	return struct {
		Suite rest.CheckSuite `json:"check_suite"`
	}{v.suite(c.Suite)}
}

// shortRepo is a repository, in an installation's list.
type shortRepo struct {
	ID       int64  `json:"id"`
	NodeID   string `json:"node_id"`
	Name     string `json:"name"`
	FullName string `json:"full_name"`
	Private  bool   `json:"private"`
}

func shorten(r *forge.Repo) shortRepo {
	return shortRepo{r.ID, r.NodeID, r.Name, r.FullName(), r.Private}
}

func (v view) installationChanged(c forge.InstallationChanged) any {
	var fields struct {
		Repositories []shortRepo `json:"repositories,omitzero"`
	}
	if c.Action == "created" || c.Action == "deleted" {
		fields.Repositories = []shortRepo{}
		for _, r := range v.Forge.Repos {
			if c.Installation.Covers(r) {
				fields.Repositories = append(fields.Repositories, shorten(r))
			}
		}
	}
	return fields
}

func (v view) selectionChanged(installation *forge.Installation, c forge.RepoChanged) any {
	added, removed := []shortRepo{shorten(c.Repo)}, []shortRepo{}
	if c.Action == "deleted" {
		added, removed = removed, added
	}
	return struct {
		Selection string      `json:"repository_selection"`
		Added     []shortRepo `json:"repositories_added"`
		Removed   []shortRepo `json:"repositories_removed"`
		Requester *rest.User  `json:"requester"`
	}{v.Installation(installation).RepositorySelection, added, removed, nil}
}

func (view) repoChanged(forge.RepoChanged) any { return struct{}{} }

func (v view) repoForked(c forge.RepoForked) any {
	return struct {
		Forkee *rest.Repo `json:"forkee"`
	}{v.Repo(c.Fork)}
}

func (v view) releaseChanged(c forge.ReleaseChanged) any {
	return struct {
		Release rest.Release `json:"release"`
	}{v.Release(c.Release)}
}

func (view) repoDispatched(c forge.RepoDispatched) any {
	return struct {
		Branch  string          `json:"branch"`
		Payload json.RawMessage `json:"client_payload"`
	}{c.Repo.DefaultBranch, c.Payload}
}

func (view) workflowDispatched(c forge.WorkflowDispatched) any {
	return struct {
		Inputs   map[string]string `json:"inputs"`
		Ref      string            `json:"ref"`
		Workflow string            `json:"workflow"`
	}{c.Inputs, c.Ref, c.Workflow}
}

func (v view) labelChanged(c forge.LabelChanged) any { return trackerFields{Label: v.Label(c.Label)} }

func (v view) milestoneChanged(c forge.MilestoneChanged) any {
	return trackerFields{Milestone: v.Milestone(c.Milestone)}
}

func (v view) commitCommentCreated(c forge.CommitCommentCreated) any {
	return struct {
		Comment rest.CommitComment `json:"comment"`
	}{v.CommitComment(c.Comment)}
}

func (v view) collaboratorChanged(c forge.CollaboratorChanged) any {
	return struct {
		Member *rest.User `json:"member"`
	}{v.User(c.Member)}
}

func (v view) pinged(hook *forge.Hook) any {
	return struct {
		Zen    string    `json:"zen"`
		HookID int64     `json:"hook_id"`
		Hook   rest.Hook `json:"hook"`
	}{"Keep it logically awesome.", hook.ID, v.Hook(hook)}
}
