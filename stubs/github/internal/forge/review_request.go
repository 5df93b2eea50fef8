package forge

import (
	"fmt"
	"slices"

	"github.com/forgerig/forgerig/stubs/internal/lists"
)

const maxRequestedReviewers = 15

// Reviewers names users by their logins, and teams of the repository's owner by their slugs.
type Reviewers struct {
	Users []string `json:"reviewers"`
	Teams []string `json:"team_reviewers"`
}

// RequestReviewers asks for reviews, beside those that are asked for already.
func (f *Forge) RequestReviewers(c *Caller, pull *Pull, named Reviewers) error {
	return f.request(c, pull, named, slices.Clone(pull.RequestedReviewers), slices.Clone(pull.RequestedTeams))
}

// ReplaceReviewers asks for reviews, and withdraws all other requests.
func (f *Forge) ReplaceReviewers(c *Caller, pull *Pull, named Reviewers) error {
	return f.request(c, pull, named, nil, nil)
}

// request adds the named reviewers to those that are kept, or changes nothing.
func (f *Forge) request(c *Caller, pull *Pull, named Reviewers, users []*Account, teams []*Team) error {
	repo := pull.Issue.Repo
	if err := c.requireAuthorOr(RoleTriage, pull.Issue.Author, pull.Issue); err != nil {
		return err
	}
	for _, login := range named.Users {
		switch account := f.Account(login); {
		case account == pull.Issue.Author:
			return refError("reviewer-is-author", "Review cannot be requested from pull request author.")
		case account == nil || !repo.IsCollaborator(account):
			return errOutsider(repo).Because("%q is no collaborator", login)
		case !slices.Contains(users, account):
			users = append(users, account)
		}
	}
	for _, slug := range named.Teams {
		switch team := repo.Owner.TeamNamed(slug); {
		case team == nil:
			return errOutsider(repo).Because("%s has no team with the slug %q", repo.Owner.Login, slug)
		case !c.SeesMembers(team.Org):
			return errHiddenTeam(team)
		case !slices.Contains(teams, team):
			teams = append(teams, team)
		}
	}
	if len(users)+len(teams) > maxRequestedReviewers {
		return refError("too-many-reviewers", fmt.Sprintf("Review requests are limited to %d reviewers.", maxRequestedReviewers))
	}
	if slices.ContainsFunc(pull.RequestedReviewers, func(a *Account) bool { return !slices.Contains(users, a) }) {
		if err := c.Require(repo, NeedPullsWrite, RoleTriage); err != nil {
			return err
		}
	}
	f.setReviewers(c, pull, users, teams)
	return nil
}

func errOutsider(repo *Repo) *Error {
	return refError("reviewer-not-collaborator", "Reviews may only be requested from collaborators. "+
		"One or more of the users or teams you specified is not a collaborator of the "+repo.FullName()+" repository.")
}

func errHiddenTeam(team *Team) *Error {
	err := Unprocessable("team-hidden", "Could not resolve to a node with the global id of '"+team.NodeID+"'.")
	err.Message = "Validation Failed"
	return err.Because("only a member of %s, or an App with %s, can see its teams", team.Org.Login, NeedMembersRead)
}

// RemoveReviewers withdraws requests for review.
func (f *Forge) RemoveReviewers(c *Caller, pull *Pull, named Reviewers) error {
	repo := pull.Issue.Repo
	if err := c.Require(repo, NeedPullsWrite, RoleTriage); err != nil {
		return err
	}
	users, teams := slices.Clone(pull.RequestedReviewers), slices.Clone(pull.RequestedTeams)
	for _, login := range named.Users {
		users = lists.Without(users, f.Account(login))
	}
	for _, slug := range named.Teams {
		teams = lists.Without(teams, repo.Owner.TeamNamed(slug))
	}
	f.setReviewers(c, pull, users, teams)
	return nil
}

func (f *Forge) setReviewers(c *Caller, pull *Pull, users []*Account, teams []*Team) {
	const added, removed = "review_requested", "review_request_removed"
	report := func(action string, user *Account, team *Team) {
		f.record(c, pull.Issue, IssueEvent{Event: action, Account: user, Team: team})
		f.emit(PullChanged{Change: c.change(pull.Issue.Repo, action), Pull: pull, Reviewer: user, Team: team})
	}
	replace(&pull.RequestedReviewers, users, added, removed, func(user *Account, action string) { report(action, user, nil) })
	replace(&pull.RequestedTeams, teams, added, removed, func(team *Team, action string) { report(action, nil, team) })
}
