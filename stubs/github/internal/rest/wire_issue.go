package rest

import (
	"net/url"

	"github.com/forgerig/forgerig/internal/plainjson"
	"github.com/forgerig/forgerig/stubs/github/internal/forge"
	"github.com/forgerig/forgerig/stubs/internal/lists"
)

// Issue is an issue, or a pull request seen as one.
type Issue struct {
	URL               string     `json:"url"`
	RepositoryURL     string     `json:"repository_url"`
	LabelsURL         string     `json:"labels_url"`
	CommentsURL       string     `json:"comments_url"`
	EventsURL         string     `json:"events_url"`
	HTMLURL           string     `json:"html_url"`
	ID                int64      `json:"id"`
	NodeID            string     `json:"node_id"`
	Number            int        `json:"number"`
	Title             string     `json:"title"`
	User              *User      `json:"user"`
	Labels            []*Label   `json:"labels"`
	State             string     `json:"state"`
	Locked            bool       `json:"locked"`
	Assignee          *User      `json:"assignee"`
	Assignees         []*User    `json:"assignees"`
	Milestone         *Milestone `json:"milestone"`
	Comments          int        `json:"comments"`
	CreatedAt         Time       `json:"created_at"`
	UpdatedAt         Time       `json:"updated_at"`
	ClosedAt          Time       `json:"closed_at"`
	AuthorAssociation string     `json:"author_association"`
	ActiveLockReason  *string    `json:"active_lock_reason"`
	Draft             *bool      `json:"draft,omitempty"`
	PullRequest       *IssuePull `json:"pull_request,omitempty"`
	Body              *string    `json:"body"`
	ClosedBy          *User      `json:"closed_by"`
	Reactions         Reactions  `json:"reactions"`
	TimelineURL       string     `json:"timeline_url"`
	ViaApp            *App       `json:"performed_via_github_app"`
	StateReason       *string    `json:"state_reason"`
	// Repository is set where a list spans repositories.
	Repository *Repo `json:"repository,omitempty"`
}

// IssuePull marks an issue as a pull request.
type IssuePull struct {
	URL      string `json:"url"`
	HTMLURL  string `json:"html_url"`
	DiffURL  string `json:"diff_url"`
	PatchURL string `json:"patch_url"`
	MergedAt Time   `json:"merged_at"`
}

// IssueURL is the address of an issue, or of a pull request as an issue, in the API.
func (v View) IssueURL(i *forge.Issue) string { return v.RepoURL(i.Repo) + "/issues/" + itoa(i.Number) }

// IssuePage is the address of an issue or a pull request on the web.
func (v View) IssuePage(i *forge.Issue) string {
	if i.Pull != nil {
		return v.RepoPage(i.Repo) + "/pull/" + itoa(i.Number)
	}
	return v.RepoPage(i.Repo) + "/issues/" + itoa(i.Number)
}

// Issue renders an issue.
func (v View) Issue(i *forge.Issue) *Issue {
	self, page := v.IssueURL(i), v.IssuePage(i)
	wire := &Issue{
		URL: self, RepositoryURL: v.RepoURL(i.Repo), LabelsURL: self + "/labels{/name}", CommentsURL: self + "/comments",
		EventsURL: self + "/events", TimelineURL: self + "/timeline", HTMLURL: page,
		ID: i.ID, NodeID: i.NodeID, Number: i.Number, Title: i.Title, Body: plainjson.OrNull(i.Body), User: v.User(i.Author),
		Labels: lists.Map(i.Labels, v.Label), Assignees: v.Users(i.Assignees), Milestone: v.Milestone(i.Milestone),
		State: i.State, StateReason: plainjson.OrNull(i.StateReason), Locked: i.Locked, ActiveLockReason: plainjson.OrNull(i.LockReason), Comments: len(i.Comments),
		CreatedAt: Time(i.CreatedAt), UpdatedAt: Time(i.UpdatedAt), ClosedAt: Time(i.ClosedAt), ClosedBy: v.User(i.ClosedBy),
		AuthorAssociation: i.Repo.Association(i.Author), Reactions: v.Reactions(self, &i.Reactable), ViaApp: v.App(i.Author.App),
	}
	if len(wire.Assignees) > 0 {
		wire.Assignee = wire.Assignees[0]
	}
	if pull := i.Pull; pull != nil {
		wire.NodeID, wire.Draft = pull.NodeID, new(pull.Draft)
		wire.PullRequest = &IssuePull{wire.RepositoryURL + "/pulls/" + itoa(i.Number), page, page + ".diff", page + ".patch", Time(pull.MergedAt)}
	}
	return wire
}

// Comment is a comment on an issue.
type Comment struct {
	URL               string    `json:"url"`
	HTMLURL           string    `json:"html_url"`
	IssueURL          string    `json:"issue_url"`
	ID                int64     `json:"id"`
	NodeID            string    `json:"node_id"`
	User              *User     `json:"user"`
	CreatedAt         Time      `json:"created_at"`
	UpdatedAt         Time      `json:"updated_at"`
	Body              string    `json:"body"`
	AuthorAssociation string    `json:"author_association"`
	Reactions         Reactions `json:"reactions"`
	ViaApp            *App      `json:"performed_via_github_app"`
}

// Comment renders a comment.
func (v View) Comment(c *forge.Comment) *Comment {
	self := v.RepoURL(c.Issue.Repo) + "/issues/comments/" + itoa(c.ID)
	return &Comment{
		URL: self, HTMLURL: v.IssuePage(c.Issue) + "#issuecomment-" + itoa(c.ID), IssueURL: v.IssueURL(c.Issue),
		ID: c.ID, NodeID: c.NodeID, User: v.User(c.Author), CreatedAt: Time(c.CreatedAt), UpdatedAt: Time(c.UpdatedAt), Body: c.Body,
		AuthorAssociation: c.Issue.Repo.Association(c.Author), Reactions: v.Reactions(self, &c.Reactable), ViaApp: v.App(c.Author.App),
	}
}

// Label is a label.
type Label struct {
	ID          int64   `json:"id"`
	NodeID      string  `json:"node_id"`
	URL         string  `json:"url"`
	Name        string  `json:"name"`
	Color       string  `json:"color"`
	Default     bool    `json:"default"`
	Description *string `json:"description"`
	ArchivedAt  Time    `json:"archived_at"`
	ArchivedBy  *User   `json:"archived_by"`
}

// Label renders a label.
func (v View) Label(l *forge.Label) *Label {
	return &Label{
		ID: l.ID, NodeID: l.NodeID, URL: v.RepoURL(l.Repo) + "/labels/" + url.PathEscape(l.Name),
		Name: l.Name, Color: l.Color, Default: l.Default, Description: plainjson.OrNull(l.Description),
	}
}

// Milestone is a milestone.
type Milestone struct {
	URL          string  `json:"url"`
	HTMLURL      string  `json:"html_url"`
	LabelsURL    string  `json:"labels_url"`
	ID           int64   `json:"id"`
	NodeID       string  `json:"node_id"`
	Number       int     `json:"number"`
	Title        string  `json:"title"`
	Description  *string `json:"description"`
	Creator      *User   `json:"creator"`
	OpenIssues   int     `json:"open_issues"`
	ClosedIssues int     `json:"closed_issues"`
	State        string  `json:"state"`
	CreatedAt    Time    `json:"created_at"`
	UpdatedAt    Time    `json:"updated_at"`
	DueOn        Time    `json:"due_on"`
	ClosedAt     Time    `json:"closed_at"`
}

// Milestone renders a milestone, or nil.
func (v View) Milestone(m *forge.Milestone) *Milestone {
	if m == nil {
		return nil
	}
	self := v.RepoURL(m.Repo) + "/milestones/" + itoa(m.Number)
	return &Milestone{
		URL: self, HTMLURL: v.RepoPage(m.Repo) + "/milestone/" + itoa(m.Number), LabelsURL: self + "/labels",
		ID: m.ID, NodeID: m.NodeID, Number: m.Number, Title: m.Title, Description: plainjson.OrNull(m.Description), Creator: v.User(m.Creator),
		OpenIssues: len(m.Issues(forge.StateOpen)), ClosedIssues: len(m.Issues(forge.StateClosed)), State: m.State,
		CreatedAt: Time(m.CreatedAt), UpdatedAt: Time(m.UpdatedAt), DueOn: Time(m.DueOn), ClosedAt: Time(m.ClosedAt),
	}
}

// Reactions counts the reactions to something.
type Reactions struct {
	URL        string `json:"url"`
	TotalCount int    `json:"total_count"`
	PlusOne    int    `json:"+1"`
	MinusOne   int    `json:"-1"`
	Laugh      int    `json:"laugh"`
	Hooray     int    `json:"hooray"`
	Confused   int    `json:"confused"`
	Heart      int    `json:"heart"`
	Rocket     int    `json:"rocket"`
	Eyes       int    `json:"eyes"`
}

// Reactions renders the counts for the object that has the address self.
func (View) Reactions(self string, target *forge.Reactable) Reactions {
	n := target.Count
	return Reactions{self + "/reactions", len(target.Reactions), n("+1"), n("-1"), n("laugh"), n("hooray"), n("confused"), n("heart"), n("rocket"), n("eyes")}
}
