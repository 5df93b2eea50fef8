package forge

import (
	"cmp"
	"strings"
	"time"

	"github.com/forgerig/forgerig/stubs/internal/lists"
)

// Milestone is a repository's milestone.
type Milestone struct {
	Node
	Repo                      *Repo
	Number                    int
	Title, Description, State string
	Creator                   *Account
	// DueOn and ClosedAt may be zero.
	DueOn, CreatedAt, UpdatedAt, ClosedAt time.Time
}

// MilestoneChanged is a change of a Milestone.
type MilestoneChanged struct {
	Change
	Milestone *Milestone
}

// MilestoneEdit holds the fields to change, or those of a new milestone.
type MilestoneEdit struct {
	Title       Optional[string]    `json:"title"`
	Description Optional[string]    `json:"description"`
	State       Optional[string]    `json:"state"`
	DueOn       Optional[time.Time] `json:"due_on"`
}

// MilestoneNumbered returns a milestone, or nil.
func (r *Repo) MilestoneNumbered(number int) *Milestone {
	return lists.First(r.Milestones, func(m *Milestone) bool { return m.Number == number })
}

// MilestoneTitled returns a milestone by its title in any case, or nil.
func (r *Repo) MilestoneTitled(title string) *Milestone {
	return lists.First(r.Milestones, func(m *Milestone) bool { return strings.EqualFold(m.Title, title) })
}

// Issues returns the issues and pull requests of the milestone that are in a state.
func (m *Milestone) Issues(state string) []*Issue {
	return lists.Where(m.Repo.Issues, func(i *Issue) bool { return i.Milestone == m && i.State == state })
}

func checkMilestone(m *Milestone, edit MilestoneEdit) error {
	title := edit.Title.Or(m.Title)
	switch other := m.Repo.MilestoneTitled(title); {
	case isBlank(title):
		return Invalid("milestone-invalid", FieldError{Resource: "Milestone", Code: "missing_field", Field: "title"})
	case other != nil && other != m:
		return Invalid("milestone-invalid", FieldError{Resource: "Milestone", Code: "already_exists", Field: "title"})
	}
	return nil
}

// CreateMilestone adds a milestone.
func (f *Forge) CreateMilestone(c *Caller, repo *Repo, edit MilestoneEdit) (*Milestone, error) {
	m := &Milestone{Repo: repo, Creator: c.Account, State: StateOpen, CreatedAt: f.Now()}
	if err := cmp.Or(c.Require(repo, NeedTrackerWrite, RoleWrite), checkMilestone(m, edit)); err != nil {
		return nil, err
	}
	repo.lastMilestone++
	m.Node, m.Number = f.newNode("MI", m), repo.lastMilestone
	repo.Milestones = append(repo.Milestones, m)
	f.applyMilestone(&Change{}, m, edit)
	f.emit(MilestoneChanged{c.change(repo, "created"), m})
	return m, nil
}

// EditMilestone changes a milestone.
func (f *Forge) EditMilestone(c *Caller, m *Milestone, edit MilestoneEdit) error {
	if err := cmp.Or(c.Require(m.Repo, NeedTrackerWrite, RoleWrite), checkMilestone(m, edit)); err != nil {
		return err
	}
	change, state := c.change(m.Repo, "edited"), m.State
	f.applyMilestone(&change, m, edit)
	if m.State != state {
		change.Action = map[string]string{StateOpen: "opened", StateClosed: "closed"}[m.State]
	}
	f.emit(MilestoneChanged{change, m})
	return nil
}

func (f *Forge) applyMilestone(change *Change, m *Milestone, edit MilestoneEdit) {
	change.edit("title", &m.Title, edit.Title)
	change.edit("description", &m.Description, edit.Description)
	m.DueOn, m.UpdatedAt = edit.DueOn.Or(m.DueOn), f.Now()
	if m.State = cmp.Or(edit.State.Value, m.State); m.State == StateOpen {
		m.ClosedAt = time.Time{}
	} else if m.ClosedAt.IsZero() {
		m.ClosedAt = m.UpdatedAt
	}
}

// DeleteMilestone removes a milestone from the repository and its issues.
func (f *Forge) DeleteMilestone(c *Caller, m *Milestone) error {
	if err := c.Require(m.Repo, NeedTrackerWrite, RoleWrite); err != nil {
		return err
	}
	for _, issue := range m.Repo.Issues {
		if issue.Milestone == m {
			issue.Milestone = nil
		}
	}
	m.Repo.Milestones = lists.Without(m.Repo.Milestones, m)
	f.forget(m.Node)
	f.emit(MilestoneChanged{c.change(m.Repo, "deleted"), m})
	return nil
}

func (f *Forge) setMilestone(c *Caller, issue *Issue, milestone *Milestone) {
	step := func(action string, concerned, result *Milestone) {
		if concerned != nil {
			issue.Milestone = result
			f.record(c, issue, IssueEvent{Event: action, To: concerned.Title})
			f.emit(IssueChanged{Change: c.change(issue.Repo, action), Issue: issue, Milestone: concerned})
		}
	}
	if issue.Milestone != milestone {
		step("demilestoned", issue.Milestone, nil)
		step("milestoned", milestone, milestone)
	}
}
