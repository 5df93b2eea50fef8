package forge

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/forgerig/forgerig/stubs"
)

// Facts describes the state as a person would see it, for comparing one run with another.
func (f *Forge) Facts() []stubs.Fact {
	var facts []stubs.Fact
	for _, object := range slices.AppendSeq(slices.Clone(f.dispatches), maps.Values(f.nodes)) {
		if fact, ok := factOf(object); ok {
			facts = append(facts, fact)
		}
	}
	for _, repo := range f.Repos {
		for name, id := range repo.refs {
			if !repo.Deleted && !isPullRef(name) {
				facts = append(facts, stubs.Fact{Place: name + " of " + repo.FullName(), Text: repo.describeCommit(id)})
			}
		}
	}
	return facts
}

// Created counts what was ever created, deleted or not, by the place of its fact.
func (f *Forge) Created() map[string]int {
	created := map[string]int{}
	for _, object := range slices.Concat(f.created, f.dispatches) {
		if fact, ok := factOf(object); ok {
			created[fact.Place]++
		}
	}
	return created
}

// factOf describes a stored object, unless it only records or repeats what others hold.
func factOf(object any) (stubs.Fact, bool) {
	fact := func(place, format string, args ...any) (stubs.Fact, bool) {
		return stubs.Fact{Place: place, Text: fmt.Sprintf(format, args...)}, true
	}
	switch o := object.(type) {
	case *Repo:
		return fact("a repository of "+o.Owner.Login, "%+v %v", o.RepoSettings, o.Topics)
	case *Issue:
		if o.Pull != nil {
			return fact("a pull request in "+o.Repo.FullName(), "%s, %s", o.Pull.describe(), o.describe())
		}
		return fact("an issue in "+o.Repo.FullName(), "%s", o.describe())
	case *Comment:
		return fact("a comment on "+o.Issue.reference(), "%s%s", o.Body, hidden(o.MinimizedReason))
	case *Review:
		return fact("a review of "+o.Pull.Issue.reference(), "%s: %s%s", o.State, o.Body, hidden(o.MinimizedReason))
	case *ReviewComment:
		t := o.Thread
		return fact("a review comment on "+t.Pull.Issue.reference(), "%s:%d, resolved %t: %s%s", t.Path, t.Original.Line, t.ResolvedBy != nil, o.Body, hidden(o.MinimizedReason))
	case *CommitComment:
		return fact("a commit comment in "+o.Repo.FullName(), "%s", o.Body)
	case *Label:
		return fact("a label in "+o.Repo.FullName(), "%s %s %s", o.Name, o.Color, o.Description)
	case *Milestone:
		return fact("a milestone in "+o.Repo.FullName(), "%s: %s: %s", o.State, o.Title, o.Description)
	case *CheckRun:
		return fact("a check run in "+o.Suite.Repo.FullName(), "%s %s %s, %d annotations: %s: %s", o.Name, o.Status, o.Conclusion, len(o.Annotations), o.Title, o.Summary)
	case *Status:
		return fact("a commit status in "+o.Repo.FullName(), "%s %s: %s", o.Context, o.State, o.Description)
	case *Release:
		return fact("a release of "+o.Repo.FullName(), "%s, draft %t, prerelease %t: %s: %s", o.Tag, o.Draft, o.Prerelease, o.Name, o.Body)
	case *Asset:
		return fact("a release asset of "+o.Release.Repo.FullName(), "%s %s", o.Name, o.Digest)
	case *Invitation:
		return fact("an invitation to "+o.Repo.FullName(), "%s", o.Invitee.Login)
	case RepoDispatched:
		return fact("a repository dispatch in "+o.Repo.FullName(), "%s", o.Action)
	case WorkflowDispatched:
		return fact("a workflow dispatch in "+o.Repo.FullName(), "%s", o.Workflow)
	case *Reaction:
		return fact("a reaction by "+o.Author.Login, "%s", o.Content)
	}
	return stubs.Fact{}, false
}

func (i *Issue) reference() string { return fmt.Sprintf("%s#%d", i.Repo.FullName(), i.Number) }

func (i *Issue) describe() string {
	var tags []string
	for _, label := range i.Labels {
		tags = append(tags, label.Name)
	}
	for _, account := range i.Assignees {
		tags = append(tags, "@"+account.Login)
	}
	if i.Milestone != nil {
		tags = append(tags, "milestone "+i.Milestone.Title)
	}
	if i.Locked {
		tags = append(tags, "locked")
	}
	slices.Sort(tags)
	return fmt.Sprintf("%s %v: %s: %s", strings.TrimSpace(i.State+" "+i.StateReason), tags, i.Title, i.Body)
}

func (p *Pull) describe() string {
	var reviewers []string
	for _, account := range p.RequestedReviewers {
		reviewers = append(reviewers, account.Login)
	}
	for _, team := range p.RequestedTeams {
		reviewers = append(reviewers, team.Org.Login+"/"+team.Slug)
	}
	slices.Sort(reviewers)
	return fmt.Sprintf("into %s, merged %t, draft %t, auto-merge %t, reviewers %v", p.BaseRef, p.MergedBy != nil, p.Draft, p.AutoMerge != nil, reviewers)
}

// describeCommit goes by the files and the subject, since a commit's id depends on its time.
func (r *Repo) describeCommit(id string) string {
	commit, err := r.Objects.Commit(r.Objects.Peel(id))
	if err != nil {
		return id
	}
	return fmt.Sprintf("tree %.12s: %s", commit.Tree, commit.Subject())
}

func hidden(reason string) string {
	if reason == "" {
		return ""
	}
	return " (hidden as " + reason + ")"
}
