package rest

import (
	"cmp"

	"github.com/forgerig/forgerig/internal/plainjson"
	"github.com/forgerig/forgerig/stubs/github/internal/forge"
	"github.com/forgerig/forgerig/stubs/internal/lists"
)

// SimplePull is a pull request as lists show it: without its size or mergeability.
type SimplePull struct {
	URL                string     `json:"url"`
	ID                 int64      `json:"id"`
	NodeID             string     `json:"node_id"`
	HTMLURL            string     `json:"html_url"`
	DiffURL            string     `json:"diff_url"`
	PatchURL           string     `json:"patch_url"`
	IssueURL           string     `json:"issue_url"`
	Number             int        `json:"number"`
	State              string     `json:"state"`
	Locked             bool       `json:"locked"`
	Title              string     `json:"title"`
	User               *User      `json:"user"`
	Body               *string    `json:"body"`
	CreatedAt          Time       `json:"created_at"`
	UpdatedAt          Time       `json:"updated_at"`
	ClosedAt           Time       `json:"closed_at"`
	MergedAt           Time       `json:"merged_at"`
	MergeCommitSHA     *string    `json:"merge_commit_sha"`
	Assignee           *User      `json:"assignee"`
	Assignees          []*User    `json:"assignees"`
	RequestedReviewers []*User    `json:"requested_reviewers"`
	RequestedTeams     []*Team    `json:"requested_teams"`
	Labels             []*Label   `json:"labels"`
	Milestone          *Milestone `json:"milestone"`
	Draft              bool       `json:"draft"`
	CommitsURL         string     `json:"commits_url"`
	ReviewCommentsURL  string     `json:"review_comments_url"`
	ReviewCommentURL   string     `json:"review_comment_url"`
	CommentsURL        string     `json:"comments_url"`
	StatusesURL        string     `json:"statuses_url"`
	Head               PullEnd    `json:"head"`
	Base               PullEnd    `json:"base"`
	Links              PullLinks  `json:"_links"`
	AuthorAssociation  string     `json:"author_association"`
	AutoMerge          *AutoMerge `json:"auto_merge"`
	ActiveLockReason   *string    `json:"active_lock_reason"`
}

// Pull is a pull request in full.
type Pull struct {
	SimplePull
	Merged              bool   `json:"merged"`
	Mergeable           *bool  `json:"mergeable"`
	Rebaseable          *bool  `json:"rebaseable"`
	MergeableState      string `json:"mergeable_state"`
	MergedBy            *User  `json:"merged_by"`
	Comments            int    `json:"comments"`
	ReviewComments      int    `json:"review_comments"`
	MaintainerCanModify bool   `json:"maintainer_can_modify"`
	Commits             int    `json:"commits"`
	Additions           int    `json:"additions"`
	Deletions           int    `json:"deletions"`
	ChangedFiles        int    `json:"changed_files"`
}

// PullEnd is the head or the base of a pull request. Repo is null for a fork that was deleted.
type PullEnd struct {
	Label string `json:"label"`
	Ref   string `json:"ref"`
	SHA   string `json:"sha"`
	User  *User  `json:"user"`
	Repo  *Repo  `json:"repo"`
}

// Href is one item of _links.
type Href struct {
	Href string `json:"href"`
}

// PullLinks is the _links of a pull request.
type PullLinks struct {
	Self           Href `json:"self"`
	HTML           Href `json:"html"`
	Issue          Href `json:"issue"`
	Comments       Href `json:"comments"`
	ReviewComments Href `json:"review_comments"`
	ReviewComment  Href `json:"review_comment"`
	Commits        Href `json:"commits"`
	Statuses       Href `json:"statuses"`
}

// AutoMerge is a standing request to merge.
type AutoMerge struct {
	EnabledBy     *User  `json:"enabled_by"`
	MergeMethod   string `json:"merge_method"`
	CommitTitle   string `json:"commit_title"`
	CommitMessage string `json:"commit_message"`
}

func (v View) pullURL(pull *forge.Pull) string {
	return v.RepoURL(pull.Issue.Repo) + "/pulls/" + itoa(pull.Issue.Number)
}

// SimplePull renders a pull request for a list.
func (v View) SimplePull(pull *forge.Pull) SimplePull {
	issue, repoURL, url, page := pull.Issue, v.RepoURL(pull.Issue.Repo), v.pullURL(pull), v.IssuePage(pull.Issue)
	issueURL := v.IssueURL(issue)
	links := PullLinks{
		Self: Href{url}, HTML: Href{page}, Issue: Href{issueURL}, Comments: Href{issueURL + "/comments"},
		ReviewComments: Href{url + "/comments"}, ReviewComment: Href{repoURL + "/pulls/comments{/number}"},
		Commits: Href{url + "/commits"}, Statuses: Href{repoURL + "/statuses/" + pull.HeadSHA},
	}
	wire := SimplePull{
		URL: url, ID: pull.ID, NodeID: pull.NodeID, HTMLURL: page, DiffURL: page + ".diff", PatchURL: page + ".patch", IssueURL: issueURL,
		Number: issue.Number, State: issue.State, Locked: issue.Locked, ActiveLockReason: plainjson.OrNull(issue.LockReason),
		Title: issue.Title, Body: plainjson.OrNull(issue.Body), User: v.User(issue.Author), AuthorAssociation: issue.Repo.Association(issue.Author),
		CreatedAt: Time(issue.CreatedAt), UpdatedAt: Time(issue.UpdatedAt), ClosedAt: Time(issue.ClosedAt), MergedAt: Time(pull.MergedAt),
		MergeCommitSHA: plainjson.OrNull(pull.TestMergeSHA()), Draft: pull.Draft, Labels: lists.Map(issue.Labels, v.Label), Milestone: v.Milestone(issue.Milestone),
		Assignees: lists.Map(issue.Assignees, v.User), RequestedReviewers: lists.Map(pull.RequestedReviewers, v.User), RequestedTeams: lists.Map(pull.RequestedTeams, v.Team),
		CommitsURL: links.Commits.Href, ReviewCommentsURL: links.ReviewComments.Href, ReviewCommentURL: links.ReviewComment.Href,
		CommentsURL: links.Comments.Href, StatusesURL: links.Statuses.Href, Links: links,
		Head: v.pullEnd(pull.HeadRepo, pull.HeadRef, pull.HeadSHA), Base: v.pullEnd(issue.Repo, pull.BaseRef, pull.BaseSHA),
	}
	if len(wire.Assignees) > 0 {
		wire.Assignee = wire.Assignees[0]
	}
	if auto := pull.AutoMerge; auto != nil {
		title, body := pull.DefaultMessage(auto.Method)
		wire.AutoMerge = &AutoMerge{v.User(auto.EnabledBy), auto.Method, cmp.Or(auto.Title, title), auto.Message.Or(body)}
	}
	return wire
}

func (v View) pullEnd(repo *forge.Repo, branch, sha string) PullEnd {
	end := PullEnd{Label: repo.Owner.Login + ":" + branch, Ref: branch, SHA: sha, User: v.User(repo.Owner)}
	if !repo.Deleted {
		end.Repo = v.Repo(repo)
	}
	return end
}

// Pull renders a pull request in full, with as much of its mergeability as is known.
func (v View) Pull(pull *forge.Pull) (Pull, error) {
	state, err := pull.Mergeability()
	if err != nil {
		return Pull{}, err
	}
	return v.pullAt(pull, state)
}

func (v View) pullAt(pull *forge.Pull, state forge.Mergeability) (Pull, error) {
	diff, err := pull.Diff()
	if err != nil {
		return Pull{}, err
	}
	wire := Pull{
		SimplePull: v.SimplePull(pull), Merged: pull.IsMerged(), MergedBy: v.User(pull.MergedBy), MergeableState: state.State,
		Comments: len(pull.Issue.Comments), ReviewComments: len(pull.Comments), MaintainerCanModify: pull.MaintainerCanModify && pull.IsOpen(),
		Commits: len(pull.Commits), Additions: diff.Additions, Deletions: diff.Deletions, ChangedFiles: len(diff.Files),
	}
	if wire.MergeCommitSHA = plainjson.OrNull(cmp.Or(pull.MergeCommit, state.Commit)); state.State != forge.MergeUnknown {
		wire.Mergeable, wire.Rebaseable = new(state.Commit != ""), &state.Rebaseable
	}
	return wire, nil
}
