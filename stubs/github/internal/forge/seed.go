package forge

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/forgerig/forgerig/fixtures"
	"github.com/forgerig/forgerig/stubs/internal/lists"
)

// seed builds the world through the same operations that clients use, so it obeys the same rules.
func (f *Forge) seed(world *fixtures.GitHub) error {
	for _, login := range world.Users {
		user := f.addAccount(login, TypeUser)
		user.Token = f.issueToken(&Token{Account: user}, "ghp_")
	}
	for _, org := range world.Orgs {
		account := f.addAccount(org.Login, TypeOrg)
		account.Members = f.accountsNamed(org.Members)
		account.Owners = slices.Clone(account.Members[:min(len(account.Members), 1)])
	}
	for _, team := range world.Teams {
		f.seedTeam(team)
	}
	for i, app := range world.Apps {
		f.seedApp(i, app)
	}
	for _, step := range []func(*Repo, *fixtures.Repo) error{f.seedRepo, f.seedTracker, f.seedSettings} {
		for i := range world.Repos {
			repo := &world.Repos[i]
			if err := step(f.RepoNamed(repo.FullName), repo); err != nil {
				return err
			}
		}
	}
	for i, app := range world.Apps {
		f.seedInstallations(f.Apps[i], app.Repos)
	}
	return nil
}

func (f *Forge) seedTeam(from fixtures.Team) {
	login, slug, _ := strings.Cut(from.FullName, "/")
	team := &Team{Org: f.Account(login), Slug: slug, Members: f.accountsNamed(from.Members)}
	team.Node = f.newNode("T", team)
	team.Org.Teams = append(team.Org.Teams, team)
}

func (f *Forge) addApp(slug string, permissions Permissions) *App {
	app := &App{Slug: slug, Permissions: withMetadata(permissions), CreatedAt: f.Now(), Owner: f.Accounts[0]}
	app.Node = f.newNode("A", app)
	app.ClientID = fmt.Sprintf("Iv23li%014d", app.ID)
	app.Bot = f.addAccount(slug+"[bot]", TypeBot)
	app.Bot.App = app
	return app
}

func (f *Forge) seedApp(index int, from fixtures.App) {
	app := f.addApp(from.Slug, from.Permissions)
	app.Key = f.config.Keys.RSA(fixtures.AppKeyPurpose(index))
	app.Key.Prepare()
	f.Apps = append(f.Apps, app)
}

// seedInstallations makes one installation for each account that the names mention.
func (f *Forge) seedInstallations(app *App, fullNames []string) {
	for i, fullName := range fullNames {
		login, name, _ := strings.Cut(fullName, "/")
		account := f.Account(login)
		if i == 0 {
			app.Owner = account
		}
		installation := f.InstallationOn(app, account)
		if installation == nil {
			installation = &Installation{App: app, Account: account, CreatedAt: f.Now()}
			installation.Node = f.newNode("INST", installation)
			f.Installations = append(f.Installations, installation)
		}
		if name == "*" {
			installation.All = true
		} else {
			installation.Selected = append(installation.Selected, f.RepoNamed(fullName))
		}
	}
}

// InstallationOn returns an App's installation on an account, or nil.
func (f *Forge) InstallationOn(app *App, account *Account) *Installation {
	return lists.First(f.Installations, func(i *Installation) bool { return i.App == app && i.Account == account })
}

func (f *Forge) seedRepo(_ *Repo, from *fixtures.Repo) error {
	owner, name, _ := strings.Cut(from.FullName, "/")
	settings := DefaultSettings(name)
	settings.Private, settings.Description, settings.AllowAutoMerge = from.Private, from.Description, from.AllowAutoMerge
	settings.DeleteBranchOnMerge = from.DeleteBranchOnMerge
	parent := f.RepoNamed(from.ForkOf)
	if parent != nil {
		settings.Private, settings.DefaultBranch, settings.HasIssues = parent.Private, parent.DefaultBranch, len(from.Issues) > 0
	} else if len(from.Branches) > 0 {
		settings.DefaultBranch = from.Branches[0].Name
	}
	repo := f.addRepo(f.Account(owner), settings, parent)
	repo.actionsCanApprove = from.ActionsCanApprove
	for _, collaborator := range from.Collaborators {
		repo.Collaborators[f.Account(collaborator.Login)] = ParseRole(collaborator.Role)
	}
	if err := f.createGit(repo); err != nil {
		return err
	}
	if err := f.seedBranches(repo, from); err != nil {
		return fmt.Errorf("%s: %s: %w", from.Position, from.FullName, err)
	}
	return nil
}

func (f *Forge) seedTracker(repo *Repo, from *fixtures.Repo) error {
	c := seeder(f.Accounts[0])
	for _, name := range from.Labels {
		if _, err := f.CreateLabel(c, repo, LabelEdit{Name: Some(name)}); err != nil {
			return fmt.Errorf("%s: label %q: %w", from.Position, name, err)
		}
	}
	for _, title := range from.Milestones {
		if _, err := f.CreateMilestone(c, repo, MilestoneEdit{Title: Some(title)}); err != nil {
			return fmt.Errorf("%s: milestone %q: %w", from.Position, title, err)
		}
	}
	for issue, pull := range from.Numbered() {
		repo.lastNumber = issue.Number - 1
		if err := f.seedIssue(repo, issue, pull); err != nil {
			return fmt.Errorf("%s: GitHub would refuse %s#%d: %w", issue.Position, from.FullName, issue.Number, err)
		}
	}
	return nil
}

// seedIssue builds an issue, or a pull request if one is given.
func (f *Forge) seedIssue(repo *Repo, from *fixtures.Issue, pull *fixtures.Pull) (err error) {
	c := seeder(f.Account(from.Author))
	var issue *Issue
	if pull != nil {
		issue, err = f.seedPull(c, repo, pull)
	} else {
		issue, err = f.CreateIssue(c, repo, IssueEdit{Title: Some(from.Title), Body: Some(from.Body)})
	}
	if err != nil {
		return err
	}
	edit := IssueEdit{Labels: Some(from.Labels), Assignees: Some(from.Assignees)}
	if milestone := repo.MilestoneTitled(from.Milestone); milestone != nil {
		edit.Milestone = Some(milestone.Number)
	}
	if err := f.EditIssue(c, issue, edit); err != nil {
		return err
	}
	for _, comment := range from.Comments {
		for range max(comment.Times, 1) {
			if _, err := f.CreateComment(seeder(f.Account(comment.Author)), issue, comment.Body); err != nil {
				return err
			}
		}
	}
	if from.State == fixtures.StateMerged {
		return f.seedMerge(c, issue.Pull)
	}
	return f.EditIssue(c, issue, IssueEdit{State: Some(cmp.Or(from.State, StateOpen))})
}

// seedSettings comes last, since protection and archiving would stand in the way of the rest.
func (f *Forge) seedSettings(repo *Repo, from *fixtures.Repo) error {
	for _, branch := range from.Branches {
		if rules := branch.Protection; rules != nil {
			protection := &Protection{EnforceAdmins: rules.EnforceAdmins, LinearHistory: rules.LinearHistory, ConversationResolution: rules.ResolveConversations}
			if rules.Checks != nil || rules.Strict {
				protection.Checks = &RequiredChecks{Strict: rules.Strict}
				for _, name := range rules.Checks {
					protection.Checks.Checks = append(protection.Checks.Checks, RequiredCheck{Context: name})
				}
			}
			if rules.Approvals != nil {
				protection.Reviews = &RequiredReviews{Approvals: *rules.Approvals, DismissStale: rules.DismissStale}
			}
			repo.Protections[branch.Name] = protection
		}
	}
	repo.Archived = from.Archived
	return nil
}
