package rest

import (
	"net/url"

	"github.com/forgerig/forgerig/stubs/github/internal/forge"
	"github.com/forgerig/forgerig/stubs/internal/lists"
)

// User is an account, as other objects show it.
type User struct {
	Login             string `json:"login"`
	ID                int64  `json:"id"`
	NodeID            string `json:"node_id"`
	AvatarURL         string `json:"avatar_url"`
	GravatarID        string `json:"gravatar_id"`
	URL               string `json:"url"`
	HTMLURL           string `json:"html_url"`
	FollowersURL      string `json:"followers_url"`
	FollowingURL      string `json:"following_url"`
	GistsURL          string `json:"gists_url"`
	StarredURL        string `json:"starred_url"`
	SubscriptionsURL  string `json:"subscriptions_url"`
	OrganizationsURL  string `json:"organizations_url"`
	ReposURL          string `json:"repos_url"`
	EventsURL         string `json:"events_url"`
	ReceivedEventsURL string `json:"received_events_url"`
	Type              string `json:"type"`
	UserViewType      string `json:"user_view_type"`
	SiteAdmin         bool   `json:"site_admin"`
}

// User renders an account, or nil.
func (v View) User(a *forge.Account) *User {
	if a == nil {
		return nil
	}
	self, page := v.Site.API+"/users/"+url.PathEscape(a.Login), v.Site.Web+"/"+a.Login
	if a.App != nil {
		page = v.Site.Web + "/apps/" + a.App.Slug
	}
	return &User{
		Login: a.Login, ID: a.ID, NodeID: a.NodeID, AvatarURL: AvatarURL(a), URL: self, HTMLURL: page,
		FollowersURL: self + "/followers", FollowingURL: self + "/following{/other_user}", GistsURL: self + "/gists{/gist_id}",
		StarredURL: self + "/starred{/owner}{/repo}", SubscriptionsURL: self + "/subscriptions", OrganizationsURL: self + "/orgs",
		ReposURL: self + "/repos", EventsURL: self + "/events{/privacy}", ReceivedEventsURL: self + "/received_events",
		Type: a.Type, UserViewType: "public",
	}
}

// Users renders a list of accounts.
func (v View) Users(accounts []*forge.Account) []*User { return lists.Map(accounts, v.User) }

// AvatarURL is the address of an account's picture.
func AvatarURL(a *forge.Account) string {
	return "https://avatars.githubusercontent.com/u/" + itoa(a.ID) + "?v=4"
}

// Org is an organisation, as other objects show it.
type Org struct {
	Login            string  `json:"login"`
	ID               int64   `json:"id"`
	NodeID           string  `json:"node_id"`
	URL              string  `json:"url"`
	ReposURL         string  `json:"repos_url"`
	EventsURL        string  `json:"events_url"`
	HooksURL         string  `json:"hooks_url"`
	IssuesURL        string  `json:"issues_url"`
	MembersURL       string  `json:"members_url"`
	PublicMembersURL string  `json:"public_members_url"`
	AvatarURL        string  `json:"avatar_url"`
	Description      *string `json:"description"`
}

// Org renders an organisation.
func (v View) Org(a *forge.Account) *Org {
	self := v.Site.API + "/orgs/" + a.Login
	return &Org{
		Login: a.Login, ID: a.ID, NodeID: a.NodeID, URL: self, ReposURL: self + "/repos", EventsURL: self + "/events",
		HooksURL: self + "/hooks", IssuesURL: self + "/issues", MembersURL: self + "/members{/member}",
		PublicMembersURL: self + "/public_members{/member}", AvatarURL: AvatarURL(a),
	}
}

// App is a GitHub App.
type App struct {
	ID                 int64             `json:"id"`
	ClientID           string            `json:"client_id"`
	Slug               string            `json:"slug"`
	NodeID             string            `json:"node_id"`
	Owner              *User             `json:"owner"`
	Name               string            `json:"name"`
	Description        string            `json:"description"`
	ExternalURL        string            `json:"external_url"`
	HTMLURL            string            `json:"html_url"`
	CreatedAt          Time              `json:"created_at"`
	UpdatedAt          Time              `json:"updated_at"`
	Permissions        forge.Permissions `json:"permissions"`
	Events             []string          `json:"events"`
	InstallationsCount *int              `json:"installations_count,omitempty"`
}

// App renders an App, or nil.
func (v View) App(app *forge.App) *App {
	if app == nil {
		return nil
	}
	page := v.Site.Web + "/apps/" + app.Slug
	return &App{
		ID: app.ID, ClientID: app.ClientID, Slug: app.Slug, NodeID: app.NodeID, Owner: v.User(app.Owner), Name: app.Slug,
		ExternalURL: page, HTMLURL: page, CreatedAt: Time(app.CreatedAt), UpdatedAt: Time(app.CreatedAt),
		Permissions: app.Permissions, Events: append([]string{}, app.Events...),
	}
}

// Installation is an App's installation.
type Installation struct {
	ID                  int64             `json:"id"`
	ClientID            string            `json:"client_id"`
	Account             *User             `json:"account"`
	RepositorySelection string            `json:"repository_selection"`
	AccessTokensURL     string            `json:"access_tokens_url"`
	RepositoriesURL     string            `json:"repositories_url"`
	HTMLURL             string            `json:"html_url"`
	AppID               int64             `json:"app_id"`
	AppSlug             string            `json:"app_slug"`
	TargetID            int64             `json:"target_id"`
	TargetType          string            `json:"target_type"`
	Permissions         forge.Permissions `json:"permissions"`
	Events              []string          `json:"events"`
	CreatedAt           Time              `json:"created_at"`
	UpdatedAt           Time              `json:"updated_at"`
	SingleFileName      *string           `json:"single_file_name"`
	SuspendedBy         *User             `json:"suspended_by"`
	SuspendedAt         Time              `json:"suspended_at"`
}

// Installation renders an installation.
func (v View) Installation(i *forge.Installation) *Installation {
	wire := &Installation{
		ID: i.ID, ClientID: i.App.ClientID, Account: v.User(i.Account), RepositorySelection: selection(i.All),
		AccessTokensURL: v.Site.API + "/app/installations/" + itoa(i.ID) + "/access_tokens",
		RepositoriesURL: v.Site.API + "/installation/repositories", HTMLURL: v.Site.Web + "/settings/installations/" + itoa(i.ID),
		AppID: i.App.ID, AppSlug: i.App.Slug, TargetID: i.Account.ID, TargetType: i.Account.Type, Permissions: i.App.Permissions,
		Events: append([]string{}, i.App.Events...), CreatedAt: Time(i.CreatedAt), UpdatedAt: Time(i.CreatedAt), SuspendedAt: Time(i.SuspendedAt()),
	}
	if !i.SuspendedAt().IsZero() {
		wire.SuspendedBy = v.User(i.App.Bot)
	}
	return wire
}

func selection(all bool) string {
	if all {
		return "all"
	}
	return "selected"
}
