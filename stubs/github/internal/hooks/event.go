// Package hooks turns the forge's changes into GitHub's webhook events. It delivers them to hooks on
// loopback, and writes them as the environment of a GitHub Action.
package hooks

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/forgerig/forgerig/internal/plainjson"
	"github.com/forgerig/forgerig/stubs/github/internal/forge"
	"github.com/forgerig/forgerig/stubs/github/internal/gitstore"
	"github.com/forgerig/forgerig/stubs/github/internal/rest"
)

// event is a change as webhooks name it. Its payload is rendered only for a hook that wants it.
type event struct {
	forge.Change
	name string
	// fields returns a struct of the payload's own keys.
	fields func(view) (any, error)

	// issue and ref are what the event is about, if it is about one.
	issue *forge.Issue
	ref   string
	// sha is the commit that ref was moved to.
	sha string
	// only is set for an event that goes to one App alone, and installation where that is what changed.
	only         *forge.App
	installation *forge.Installation
	// undone is set if a later change has reversed this one, so that the present state contradicts the action.
	undone bool
	// place counts from 1 in the forge's history. It is 0 for what the history does not hold.
	place int
}

// view renders payloads. It needs the forge's lock.
type view struct {
	rest.View
	// forAction is set for GITHUB_EVENT_PATH, which leaves out the files of pushed commits.
	forAction bool
}

func viewOf(f *forge.Forge) view { return view{View: rest.View{Site: rest.DotCom, Forge: f}} }

// opOf is the ledger's name for an event.
func opOf(name, action string) string { return strings.TrimSuffix(name+"."+action, ".") }

func (e event) op() string { return opOf(e.name, e.Action) }

// eventsOf returns the events that GitHub has for a change, which may be none.
func eventsOf(f *forge.Forge, change forge.Event) []event {
	switch c := change.(type) {
	case forge.RefChanged:
		return refEvents(c)
	case forge.RepoChanged:
		return repoEvents(f, c)
	case forge.CheckRunChanged:
		if c.Action == "" {
			return nil
		}
	}
	if e := eventOf(change); e.name != "" {
		e.Change = change.Common()
		return []event{e}
	}
	return nil
}

func eventOf(change forge.Event) event {
	switch c := change.(type) {
	case forge.IssueChanged:
		if c.Issue.Pull != nil {
			return event{name: "pull_request", issue: c.Issue, undone: isUndone(c), fields: with(c, view.issueChanged)}
		}
		return event{name: "issues", issue: c.Issue, undone: isUndone(c), fields: with(c, view.issueChanged)}
	case forge.PullChanged:
		undone := isUndone(forge.IssueChanged{Change: c.Change, Issue: c.Pull.Issue})
		return event{name: "pull_request", issue: c.Pull.Issue, undone: undone, fields: with(c, view.pullChanged)}
	case forge.CommentChanged:
		return event{name: "issue_comment", issue: c.Comment.Issue, fields: plain(c, view.commentChanged)}
	case forge.ReviewChanged:
		return event{name: "pull_request_review", issue: c.Review.Pull.Issue, fields: plain(c, view.reviewChanged)}
	case forge.ReviewCommentChanged:
		return event{name: "pull_request_review_comment", issue: c.Comment.Thread.Pull.Issue, fields: plain(c, view.reviewCommentChanged)}
	case forge.ThreadChanged:
		return event{name: "pull_request_review_thread", issue: c.Thread.Pull.Issue, fields: plain(c, view.threadChanged)}
	case forge.CheckRunChanged:
		return event{name: "check_run", only: askedApp(c.Action, c.Run.Suite), fields: plain(c, view.checkRunChanged)}
	case forge.CheckSuiteChanged:
		return event{name: "check_suite", only: askedApp(c.Action, c.Suite), fields: plain(c, view.checkSuiteChanged)}
	case forge.StatusCreated:
		return event{name: "status", fields: with(c, view.statusCreated)}
	case forge.InstallationChanged:
		return event{name: "installation", only: c.Installation.App, installation: c.Installation, fields: plain(c, view.installationChanged)}
	case forge.ReleaseChanged:
		return event{name: "release", ref: forge.TagPrefix + c.Release.Tag, fields: plain(c, view.releaseChanged)}
	case forge.RepoDispatched:
		return event{name: "repository_dispatch", fields: plain(c, view.repoDispatched)}
	case forge.WorkflowDispatched:
		return event{name: "workflow_dispatch", ref: c.Ref, fields: plain(c, view.workflowDispatched)}
	case forge.LabelChanged:
		return event{name: "label", fields: plain(c, view.labelChanged)}
	case forge.MilestoneChanged:
		return event{name: "milestone", fields: plain(c, view.milestoneChanged)}
	case forge.CommitCommentCreated:
		return event{name: "commit_comment", fields: plain(c, view.commitCommentCreated)}
	case forge.CollaboratorChanged:
		return event{name: "member", fields: plain(c, view.collaboratorChanged)}
	case forge.RepoForked:
		return event{name: "fork", fields: plain(c, view.repoForked)}
	}
	return event{}
}

func isUndone(c forge.IssueChanged) bool {
	switch i := c.Issue; c.Action {
	case "opened", "reopened", "closed":
		return (c.Action == "closed") != (i.State == forge.StateClosed)
	case "labeled", "unlabeled":
		return (c.Action == "labeled") != slices.Contains(i.Labels, c.Label)
	case "assigned", "unassigned":
		return (c.Action == "assigned") != slices.Contains(i.Assignees, c.Assignee)
	case "milestoned", "demilestoned":
		return (c.Action == "milestoned") != (i.Milestone == c.Milestone)
	case "locked", "unlocked":
		return (c.Action == "locked") != i.Locked
	case "converted_to_draft", "ready_for_review":
		return (c.Action == "converted_to_draft") != i.Pull.Draft
	}
	return false
}

// checkCurrent refuses a past event whose payload, rendered now, GitHub would not send.
func (e event) checkCurrent() error {
	if !e.undone {
		return nil
	}
	return fmt.Errorf("the %s of %s#%d has been undone since, and its payload would show that: "+
		"run this before the later change, or pick another with --number", e.op(), e.Repo.FullName(), e.issue.Number)
}

func with[C any](change C, render func(view, C) (any, error)) func(view) (any, error) {
	return func(v view) (any, error) { return render(v, change) }
}

func plain[C any](change C, render func(view, C) any) func(view) (any, error) {
	return func(v view) (any, error) { return render(v, change), nil }
}

// askedApp returns the App that a request for checks is meant for, or nil for any other action.
func askedApp(action string, suite *forge.CheckSuite) *forge.App {
	if strings.HasSuffix(action, "requested") {
		return suite.App
	}
	return nil
}

func refEvents(c forge.RefChanged) []event {
	if !strings.HasPrefix(c.Ref, forge.BranchPrefix) && !strings.HasPrefix(c.Ref, forge.TagPrefix) {
		return nil
	}
	events := []event{{Change: c.Change, name: "push", ref: c.Ref, sha: c.New, fields: with(c, view.pushed)}}
	switch gitstore.ZeroID {
	case c.Old:
		events = append(events, event{Change: c.Change, name: "create", ref: c.Ref, sha: c.New, fields: plain(c, view.refCreated)})
	case c.New:
		events = append(events, event{Change: c.Change, name: "delete", ref: c.Ref, sha: c.New, fields: plain(c, view.refDeleted)})
	}
	return events
}

func repoEvents(f *forge.Forge, c forge.RepoChanged) []event {
	events := []event{{Change: c.Change, name: "repository", fields: plain(c, view.repoChanged)}}
	action := map[string]string{"created": "added", "deleted": "removed"}[c.Action]
	if action == "" {
		return events
	}
	for _, installation := range f.InstallationsOn(c.Repo) {
		events = append(events, event{
			Change: forge.Change{Action: action, Sender: c.Sender}, name: "installation_repositories", only: installation.App, installation: installation,
			fields: func(v view) (any, error) { return v.selectionChanged(installation, c), nil },
		})
	}
	return events
}

func pingEvent(hook *forge.Hook, sender *forge.Account) event {
	return event{Change: forge.Change{Repo: hook.Repo, Sender: sender}, name: "ping", fields: plain(hook, view.pinged)}
}

// installationRef is an installation, in an event that is about something else.
type installationRef struct {
	ID     int64  `json:"id"`
	NodeID string `json:"node_id"`
}

// payload returns the event as it is sent through an installation, or with none to a repository's hook.
func (v view) payload(e event, through *forge.Installation) ([]byte, error) {
	own, err := e.fields(v)
	if err != nil {
		return nil, err
	}
	head := struct {
		Action  string   `json:"action,omitempty"`
		Changes *changes `json:"changes,omitempty"`
	}{e.Action, changesOf(e)}
	tail := struct {
		Repository   any        `json:"repository,omitempty"`
		Organization *rest.Org  `json:"organization,omitempty"`
		Sender       *rest.User `json:"sender,omitempty"`
		Installation any        `json:"installation,omitempty"`
	}{Sender: v.User(e.Sender)}
	if e.Repo != nil {
		if tail.Repository = v.repo(e.Repo); e.name == "push" {
			tail.Repository = v.pushedRepo(e.Repo)
		}
		if e.Repo.Owner.Type == forge.TypeOrg {
			tail.Organization = v.Org(e.Repo.Owner)
		}
	}
	if e.installation != nil {
		tail.Installation = v.Installation(e.installation)
	} else if through != nil {
		tail.Installation = installationRef{through.ID, through.NodeID}
	}
	return mergeObjects(head, own, tail)
}

// mergeObjects encodes structs as one JSON object.
func mergeObjects(parts ...any) ([]byte, error) {
	var members [][]byte
	for _, part := range parts {
		object, err := plainjson.Marshal(part)
		if err != nil {
			return nil, err
		}
		if inner := object[1 : len(object)-1]; len(inner) > 0 {
			members = append(members, inner)
		}
	}
	return append(append([]byte("{"), bytes.Join(members, []byte(","))...), '}'), nil
}
