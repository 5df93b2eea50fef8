package rest

import (
	"strings"

	"github.com/forgerig/forgerig/internal/plainjson"
	"github.com/forgerig/forgerig/stubs/github/internal/forge"
)

// Repo is a repository, as lists and other objects show it.
type Repo struct {
	ID       int64  `json:"id"`
	NodeID   string `json:"node_id"`
	FullName string `json:"full_name"`
	Owner    *User  `json:"owner"`
	forge.RepoSettings
	// Description and Homepage replace those of the settings, to be null when empty.
	Description *string `json:"description"`
	Homepage    *string `json:"homepage"`
	Fork        bool    `json:"fork"`
	repoURLs
	CreatedAt       Time             `json:"created_at"`
	UpdatedAt       Time             `json:"updated_at"`
	PushedAt        Time             `json:"pushed_at"`
	Size            int              `json:"size"`
	StargazersCount int              `json:"stargazers_count"`
	WatchersCount   int              `json:"watchers_count"`
	Watchers        int              `json:"watchers"`
	ForksCount      int              `json:"forks_count"`
	Forks           int              `json:"forks"`
	OpenIssuesCount int              `json:"open_issues_count"`
	OpenIssues      int              `json:"open_issues"`
	Language        *string          `json:"language"`
	License         *struct{}        `json:"license"`
	MirrorURL       *string          `json:"mirror_url"`
	HasDownloads    bool             `json:"has_downloads"`
	HasPages        bool             `json:"has_pages"`
	Disabled        bool             `json:"disabled"`
	Topics          []string         `json:"topics"`
	Visibility      string           `json:"visibility"`
	Permissions     *RolePermissions `json:"permissions,omitempty"`
}

type repoURLs struct {
	URL              string `json:"url"`
	HTMLURL          string `json:"html_url"`
	GitURL           string `json:"git_url"`
	SSHURL           string `json:"ssh_url"`
	CloneURL         string `json:"clone_url"`
	SVNURL           string `json:"svn_url"`
	ForksURL         string `json:"forks_url"`
	KeysURL          string `json:"keys_url"`
	CollaboratorsURL string `json:"collaborators_url"`
	TeamsURL         string `json:"teams_url"`
	HooksURL         string `json:"hooks_url"`
	IssueEventsURL   string `json:"issue_events_url"`
	EventsURL        string `json:"events_url"`
	AssigneesURL     string `json:"assignees_url"`
	BranchesURL      string `json:"branches_url"`
	TagsURL          string `json:"tags_url"`
	BlobsURL         string `json:"blobs_url"`
	GitTagsURL       string `json:"git_tags_url"`
	GitRefsURL       string `json:"git_refs_url"`
	TreesURL         string `json:"trees_url"`
	StatusesURL      string `json:"statuses_url"`
	LanguagesURL     string `json:"languages_url"`
	StargazersURL    string `json:"stargazers_url"`
	ContributorsURL  string `json:"contributors_url"`
	SubscribersURL   string `json:"subscribers_url"`
	SubscriptionURL  string `json:"subscription_url"`
	CommitsURL       string `json:"commits_url"`
	GitCommitsURL    string `json:"git_commits_url"`
	CommentsURL      string `json:"comments_url"`
	IssueCommentURL  string `json:"issue_comment_url"`
	ContentsURL      string `json:"contents_url"`
	CompareURL       string `json:"compare_url"`
	MergesURL        string `json:"merges_url"`
	ArchiveURL       string `json:"archive_url"`
	DownloadsURL     string `json:"downloads_url"`
	IssuesURL        string `json:"issues_url"`
	PullsURL         string `json:"pulls_url"`
	MilestonesURL    string `json:"milestones_url"`
	NotificationsURL string `json:"notifications_url"`
	LabelsURL        string `json:"labels_url"`
	ReleasesURL      string `json:"releases_url"`
	DeploymentsURL   string `json:"deployments_url"`
}

// RolePermissions spells out a role.
type RolePermissions struct {
	Admin    bool `json:"admin"`
	Maintain bool `json:"maintain"`
	Push     bool `json:"push"`
	Triage   bool `json:"triage"`
	Pull     bool `json:"pull"`
}

func rolePermissions(role forge.Role) *RolePermissions {
	return &RolePermissions{role >= forge.RoleAdmin, role >= forge.RoleMaintain, role >= forge.RoleWrite, role >= forge.RoleTriage, role >= forge.RoleRead}
}

// Repo renders a repository as other objects show it, or nil.
func (v View) Repo(r *forge.Repo) *Repo {
	if r == nil {
		return nil
	}
	return &Repo{
		ID: r.ID, NodeID: r.NodeID, FullName: r.FullName(), Owner: v.User(r.Owner), RepoSettings: r.RepoSettings,
		Description: plainjson.OrNull(r.Description), Homepage: plainjson.OrNull(r.Homepage), Fork: r.Parent != nil, repoURLs: v.repoURLs(r),
		CreatedAt: Time(r.CreatedAt), UpdatedAt: Time(r.UpdatedAt), PushedAt: Time(r.PushedAt),
		ForksCount: len(r.Forks), Forks: len(r.Forks), OpenIssuesCount: r.OpenIssues, OpenIssues: r.OpenIssues,
		HasDownloads: true, Topics: append([]string{}, r.Topics...), Visibility: r.Visibility(),
	}
}

// ownRepo adds the caller's permissions. An App has no role, so GitHub shows it none, whatever it may do.
func (v View) ownRepo(r *forge.Repo) *Repo {
	wire := v.Repo(r)
	switch {
	case v.Caller == nil || v.Caller.Account == nil:
	case v.Caller.Account.App != nil:
		wire.Permissions = rolePermissions(forge.RoleNone)
	default:
		wire.Permissions = rolePermissions(r.RoleOf(v.Caller.Account))
	}
	return wire
}

// FullRepo is a repository, as it is shown by itself.
type FullRepo struct {
	*Repo
	Organization     *User `json:"organization,omitempty"`
	Parent           *Repo `json:"parent,omitempty"`
	Source           *Repo `json:"source,omitempty"`
	NetworkCount     int   `json:"network_count"`
	SubscribersCount int   `json:"subscribers_count"`
}

// FullRepo renders a repository by itself.
func (v View) FullRepo(r *forge.Repo) FullRepo {
	wire := FullRepo{Repo: v.ownRepo(r), NetworkCount: len(r.Source().Forks)}
	if r.Owner.Type == forge.TypeOrg {
		wire.Organization = v.User(r.Owner)
	}
	if r.Parent != nil {
		wire.Parent, wire.Source = v.Repo(r.Parent), v.Repo(r.Source())
	}
	return wire
}

func (v View) repoURLs(r *forge.Repo) repoURLs {
	self, page := v.RepoURL(r), v.RepoPage(r)
	_, host, _ := strings.Cut(v.Site.Web, "://")
	return repoURLs{
		URL: self, HTMLURL: page, SVNURL: page, CloneURL: page + ".git",
		GitURL: "git://" + host + "/" + r.FullName() + ".git", SSHURL: "git@" + host + ":" + r.FullName() + ".git",
		ForksURL: self + "/forks", KeysURL: self + "/keys{/key_id}", CollaboratorsURL: self + "/collaborators{/collaborator}",
		TeamsURL: self + "/teams", HooksURL: self + "/hooks", IssueEventsURL: self + "/issues/events{/number}",
		EventsURL: self + "/events", AssigneesURL: self + "/assignees{/user}", BranchesURL: self + "/branches{/branch}",
		TagsURL: self + "/tags", BlobsURL: self + "/git/blobs{/sha}", GitTagsURL: self + "/git/tags{/sha}",
		GitRefsURL: self + "/git/refs{/sha}", TreesURL: self + "/git/trees{/sha}", StatusesURL: self + "/statuses/{sha}",
		LanguagesURL: self + "/languages", StargazersURL: self + "/stargazers", ContributorsURL: self + "/contributors",
		SubscribersURL: self + "/subscribers", SubscriptionURL: self + "/subscription", CommitsURL: self + "/commits{/sha}",
		GitCommitsURL: self + "/git/commits{/sha}", CommentsURL: self + "/comments{/number}", IssueCommentURL: self + "/issues/comments{/number}",
		ContentsURL: self + "/contents/{+path}", CompareURL: self + "/compare/{base}...{head}", MergesURL: self + "/merges",
		ArchiveURL: self + "/{archive_format}{/ref}", DownloadsURL: self + "/downloads", IssuesURL: self + "/issues{/number}",
		PullsURL: self + "/pulls{/number}", MilestonesURL: self + "/milestones{/number}", NotificationsURL: self + "/notifications{?since,all,participating}",
		LabelsURL: self + "/labels{/name}", ReleasesURL: self + "/releases{/id}", DeploymentsURL: self + "/deployments",
	}
}
