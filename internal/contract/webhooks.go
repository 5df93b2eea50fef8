package contract

import (
	"slices"
	"strings"
)

// Event is a kind of webhook event that the GitHub stub sends.
type Event struct {
	Name string
	// Permissions holds the App permissions of which any one opens the event. With none, an App
	// cannot subscribe: it gets the event anyway.
	Permissions string
	// Actions holds the actions that are sent, and is AnyAction where the client chooses the word.
	Actions string
	// AppsOnly is set if a repository's hook cannot subscribe.
	AppsOnly bool
}

// The words that stand for every action, and for every event.
const (
	AnyAction = "*"
	AnyEvent  = "*"
)

const trackerActions = "opened edited closed reopened assigned unassigned labeled unlabeled milestoned demilestoned locked unlocked"

// Events lists what the stub sends. Its lists are words parted by spaces.
var Events = []Event{
	{Name: "check_run", Permissions: "checks", Actions: "created completed rerequested"},
	{Name: "check_suite", Permissions: "checks", Actions: "requested rerequested completed"},
	{Name: "commit_comment", Permissions: "contents", Actions: "created"},
	{Name: "create", Permissions: "contents"},
	{Name: "delete", Permissions: "contents"},
	{Name: "fork", Permissions: "contents"},
	{Name: "installation", Actions: "created deleted suspend unsuspend", AppsOnly: true},
	{Name: "installation_repositories", Actions: "added removed", AppsOnly: true},
	{Name: "issue_comment", Permissions: "issues", Actions: "created edited deleted"},
	{Name: "issues", Permissions: "issues", Actions: trackerActions},
	{Name: "label", Permissions: "metadata", Actions: "created edited deleted"},
	{Name: "member", Permissions: "members", Actions: "added edited removed"},
	{Name: "milestone", Permissions: "issues pull_requests", Actions: "created edited closed opened deleted"},
	{Name: "ping"},
	{Name: "pull_request", Permissions: "pull_requests", Actions: trackerActions +
		" synchronize converted_to_draft ready_for_review review_requested review_request_removed auto_merge_enabled auto_merge_disabled"},
	{Name: "pull_request_review", Permissions: "pull_requests", Actions: "submitted edited dismissed"},
	{Name: "pull_request_review_comment", Permissions: "pull_requests", Actions: "created edited deleted"},
	{Name: "pull_request_review_thread", Permissions: "pull_requests", Actions: "resolved unresolved"},
	{Name: "push", Permissions: "contents"},
	{Name: "release", Permissions: "contents", Actions: "created edited published released prereleased deleted"},
	{Name: "repository", Permissions: "metadata", Actions: "created edited renamed archived unarchived privatized publicized deleted"},
	{Name: "repository_dispatch", Permissions: "contents", Actions: AnyAction, AppsOnly: true},
	{Name: "status", Permissions: "statuses"},
	{Name: "workflow_dispatch", Permissions: "contents", AppsOnly: true},
}

// UnsentEvents are the other events to which a repository's hook can subscribe.
const UnsentEvents = "branch_protection_configuration branch_protection_rule code_scanning_alert custom_property_values " +
	"dependabot_alert deploy_key deployment deployment_status discussion discussion_comment gollum issue_dependencies meta package " +
	"page_build project project_card project_column public registry_package repository_advisory repository_import repository_ruleset " +
	"repository_vulnerability_alert secret_scanning_alert secret_scanning_alert_location secret_scanning_scan security_and_analysis " +
	"star sub_issues team_add watch workflow_job workflow_run"

// EventNamed returns an event of Events.
func EventNamed(name string) (Event, bool) {
	if i := slices.IndexFunc(Events, func(e Event) bool { return e.Name == name }); i >= 0 {
		return Events[i], true
	}
	return Event{}, false
}

// Subscribable names the events of Events that an App, or else a repository's hook, can ask for.
func Subscribable(forApp bool) []string {
	var names []string
	for _, e := range Events {
		if e.Permissions != "" && (forApp || !e.AppsOnly) {
			names = append(names, e.Name)
		}
	}
	return names
}

// OpenTo reports whether an App that has the permissions may get the event.
func (e Event) OpenTo(permissions map[string]string) bool {
	return e.Permissions == "" || slices.ContainsFunc(strings.Fields(e.Permissions), func(name string) bool {
		return name == "metadata" || permissions[name] != ""
	})
}

// EventOps returns each event.action that is sent, or the bare name of an event that has no action.
func EventOps() []string {
	var ops []string
	for _, e := range Events {
		if e.Actions == "" {
			ops = append(ops, e.Name)
		}
		for action := range strings.FieldsSeq(e.Actions) {
			ops = append(ops, e.Name+"."+action)
		}
	}
	return ops
}
