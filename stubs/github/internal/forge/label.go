package forge

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/forgerig/forgerig/stubs/internal/lists"
)

const (
	maxLabelName        = 50
	maxLabelDescription = 100
	maxIssueLabels      = 100
	defaultLabelColor   = "ededed"
)

var labelColor = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[0-9a-fA-F]{6}$`) })

// Label is a repository's label.
type Label struct {
	Node
	Repo                     *Repo
	Name, Color, Description string
	// Default is set for the labels that a new repository comes with.
	Default bool
}

// LabelChanged is the creation, edit or deletion of a Label.
type LabelChanged struct {
	Change
	Label *Label
}

// LabelEdit holds the fields to change, or those of a new label.
type LabelEdit struct {
	Name, Color, Description Optional[string]
}

// LabelNamed returns a label by its name in any case, or nil.
func (r *Repo) LabelNamed(name string) *Label {
	name = strings.TrimSpace(name)
	return lists.First(r.Labels, func(l *Label) bool { return strings.EqualFold(l.Name, name) })
}

// isOnlyEmoji reports whether text has nothing but pictographs, what joins and varies them, and spaces.
func isOnlyEmoji(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool {
		pictograph := 0x1F000 <= r && r <= 0x1FAFF || 0x2600 <= r && r <= 0x27BF || r == '⭐'
		return !pictograph && !unicode.In(r, unicode.White_Space, unicode.Join_Control, unicode.Variation_Selector)
	})
}

// checkLabel validates what a label would become.
func checkLabel(label *Label, edit LabelEdit) error {
	var problems []FieldError
	add := func(code, field, message string) {
		problems = append(problems, FieldError{Resource: "Label", Code: code, Field: field, Message: message})
	}
	name := edit.Name.Or(label.Name)
	switch other := label.Repo.LabelNamed(name); {
	case isBlank(name):
		add("missing_field", "name", "")
	case tooLong(name, maxLabelName):
		add("custom", "name", fmt.Sprintf("name is too long (maximum is %d characters)", maxLabelName))
	case isOnlyEmoji(name):
		add("custom", "name", "name must contain more than native emoji")
	case other != nil && other != label:
		add("already_exists", "name", "")
	}
	if !labelColor().MatchString(edit.Color.Or(label.Color)) {
		add("invalid", "color", "")
	}
	if tooLong(edit.Description.Value, maxLabelDescription) {
		add("custom", "description", fmt.Sprintf("description is too long (maximum is %d characters)", maxLabelDescription))
	}
	if problems != nil {
		return Invalid("label-invalid", problems...)
	}
	return nil
}

// CreateLabel adds a label to a repository.
func (f *Forge) CreateLabel(c *Caller, repo *Repo, edit LabelEdit) (*Label, error) {
	if err := cmp.Or(c.Require(repo, NeedTrackerWrite, RoleWrite), checkLabel(&Label{Repo: repo, Color: defaultLabelColor}, edit)); err != nil {
		return nil, err
	}
	return f.addLabel(c, repo, edit.Name.Value, edit.Color.Or(defaultLabelColor), edit.Description.Value), nil
}

func (f *Forge) addLabel(c *Caller, repo *Repo, name, color, description string) *Label {
	label := f.storeLabel(repo, name, color, description)
	f.emit(LabelChanged{c.change(repo, "created"), label})
	return label
}

func (f *Forge) storeLabel(repo *Repo, name, color, description string) *Label {
	label := &Label{Repo: repo, Name: strings.TrimSpace(name), Color: color, Description: description}
	label.Node = f.newNode("LA", label)
	repo.Labels = append(repo.Labels, label)
	return label
}

// EditLabel changes a label, on every issue that has it.
func (f *Forge) EditLabel(c *Caller, label *Label, edit LabelEdit) error {
	if err := cmp.Or(c.Require(label.Repo, NeedTrackerWrite, RoleWrite), checkLabel(label, edit)); err != nil {
		return err
	}
	change := c.change(label.Repo, "edited")
	change.edit("name", &label.Name, edit.Name)
	change.edit("color", &label.Color, edit.Color)
	change.edit("description", &label.Description, edit.Description)
	if change.Before != nil {
		f.emit(LabelChanged{change, label})
	}
	return nil
}

// DeleteLabel removes a label from the repository and its issues.
func (f *Forge) DeleteLabel(c *Caller, label *Label) error {
	repo := label.Repo
	if err := c.Require(repo, NeedTrackerWrite, RoleWrite); err != nil {
		return err
	}
	for _, issue := range repo.Issues {
		issue.Labels = lists.Without(issue.Labels, label)
	}
	repo.Labels = lists.Without(repo.Labels, label)
	f.forget(label.Node)
	f.emit(LabelChanged{c.change(repo, "deleted"), label})
	return nil
}

// LabelNames returns the names of the issue's labels.
func (i *Issue) LabelNames() []string {
	names := make([]string, len(i.Labels))
	for n, label := range i.Labels {
		names[n] = label.Name
	}
	return names
}

// AddLabels puts labels on an issue, and creates those that the repository lacks.
func (f *Forge) AddLabels(c *Caller, issue *Issue, names []string) error {
	return f.SetLabels(c, issue, append(issue.LabelNames(), names...))
}

// RemoveLabel takes a label off an issue, and refuses if the issue does not have it.
func (f *Forge) RemoveLabel(c *Caller, issue *Issue, name string) error {
	if err := c.Require(issue.Repo, issue.WriteNeed(), RoleTriage); err != nil {
		return err
	}
	label := issue.Repo.LabelNamed(name)
	if !slices.Contains(issue.Labels, label) {
		return Refuse(KindNotFound, "label-not-on-issue", "Label does not exist").Because("#%d has the labels %q", issue.Number, issue.LabelNames())
	}
	f.setLabels(c, issue, lists.Without(issue.LabelNames(), label.Name))
	return nil
}

// SetLabels replaces an issue's labels, and creates those that the repository lacks.
func (f *Forge) SetLabels(c *Caller, issue *Issue, names []string) error {
	if err := cmp.Or(c.Require(issue.Repo, issue.WriteNeed(), RoleTriage), checkLabelNames(names)); err != nil {
		return err
	}
	f.setLabels(c, issue, names)
	return nil
}

func checkLabelNames(names []string) error {
	distinct := map[string]bool{}
	for _, name := range names {
		if isOnlyEmoji(name) || tooLong(name, maxLabelName) {
			return Invalid("label-invalid", FieldError{Value: name, Resource: "Label", Field: "name", Code: "invalid"}).
				Because("a label's name has 1 to %d characters, not all of them emoji or spaces", maxLabelName)
		}
		distinct[strings.ToLower(name)] = true
	}
	if len(distinct) > maxIssueLabels {
		return Invalid("too-many-labels", FieldError{Resource: "Issue", Field: "labels", Code: "invalid", Message: "Issues cannot have more than 100 labels"})
	}
	return nil
}

func (f *Forge) setLabels(c *Caller, issue *Issue, names []string) {
	var wanted []*Label
	for _, name := range names {
		label := issue.Repo.LabelNamed(name)
		if label == nil {
			label = f.addLabel(c, issue.Repo, name, defaultLabelColor, "")
		}
		wanted = append(wanted, label)
	}
	replace(&issue.Labels, wanted, "labeled", "unlabeled", func(label *Label, action string) {
		f.record(c, issue, IssueEvent{Event: action, Label: new(*label)})
		f.emit(IssueChanged{Change: c.change(issue.Repo, action), Issue: issue, Label: label})
	})
}

// replace makes a list hold the wanted items, one step at a time, and reports each step once it is made.
func replace[T comparable](list *[]T, wanted []T, added, removed string, report func(item T, action string)) {
	for _, item := range slices.Clone(*list) {
		if !slices.Contains(wanted, item) {
			*list = lists.Without(*list, item)
			report(item, removed)
		}
	}
	for _, item := range wanted {
		if !slices.Contains(*list, item) {
			*list = append(*list, item)
			report(item, added)
		}
	}
}
