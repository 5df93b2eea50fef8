package forge

import (
	"cmp"
	"fmt"
	"time"

	"github.com/forgerig/forgerig/stubs/internal/lists"
)

const (
	maxCheckText       = 65535 // bytes, beside the contract's limit on characters
	maxAnnotationText  = 64 << 10
	maxAnnotationTitle = 255
	maxRunsOfName      = 1000
)

// CheckRun is one of an App's checks on a commit.
type CheckRun struct {
	Node
	Suite                        *CheckSuite
	Name, DetailsURL, ExternalID string
	// Conclusion is empty, and CompletedAt zero, until Status is completed.
	Status, Conclusion     string
	StartedAt, CompletedAt time.Time
	Title, Summary, Text   string
	Annotations            []Annotation
}

// Annotation is a check's remark on some lines of a file.
type Annotation struct {
	Path        string  `json:"path"`
	StartLine   int     `json:"start_line"`
	EndLine     int     `json:"end_line"`
	StartColumn *int    `json:"start_column"`
	EndColumn   *int    `json:"end_column"`
	Level       string  `json:"annotation_level"`
	Title       *string `json:"title"`
	Message     string  `json:"message"`
	RawDetails  *string `json:"raw_details"`
}

// CheckRunChanged is a run's creation or completion, a request to run it again, or with no action any other edit.
type CheckRunChanged struct {
	Change
	Run *CheckRun
}

// CheckRunEdit holds the fields to change, or those of a new run.
type CheckRunEdit struct {
	Name        Optional[string] `json:"name"`
	HeadSHA     string           `json:"head_sha"`
	DetailsURL  Optional[string] `json:"details_url"`
	ExternalID  Optional[string] `json:"external_id"`
	Status      string           `json:"status"`
	Conclusion  string           `json:"conclusion"`
	StartedAt   time.Time        `json:"started_at"`
	CompletedAt time.Time        `json:"completed_at"`
	Output      struct {
		Title   Optional[string] `json:"title"`
		Summary Optional[string] `json:"summary"`
		Text    Optional[string] `json:"text"`
		// Annotations are added to those that the run has.
		Annotations []Annotation `json:"annotations"`
	} `json:"output"`
}

// problem says what is wrong with the annotation, or returns "".
func (a Annotation) problem() string {
	text := func(s *string) string { return *cmp.Or(s, new("")) }
	switch {
	case a.Path == "" || isBlank(a.Message):
		return "the path and the message must not be empty"
	case a.EndLine < a.StartLine:
		return "end_line is before start_line"
	case (a.StartColumn == nil) != (a.EndColumn == nil):
		return "start_column and end_column go together"
	case a.StartColumn != nil && a.StartLine != a.EndLine:
		return "columns are only for an annotation on one line"
	case a.StartColumn != nil && *a.EndColumn < *a.StartColumn:
		return "end_column is before start_column"
	case len(a.Message) > maxAnnotationText || len(text(a.RawDetails)) > maxAnnotationText:
		return "message and raw_details have at most 64 KB each"
	case tooLong(text(a.Title), maxAnnotationTitle):
		return "the title has at most 255 characters"
	}
	return ""
}

func (edit *CheckRunEdit) check(run *CheckRun) error {
	invalid := func(code, field, message string) *Error {
		return Invalid("check-run-invalid", FieldError{Resource: "CheckRun", Code: code, Field: field, Message: message})
	}
	switch {
	case edit.Conclusion == "" && (edit.Status == CheckCompleted || !edit.CompletedAt.IsZero()):
		return InvalidRequest("check-needs-conclusion", `"conclusion" wasn't supplied.`).Because("a completed check run needs a conclusion")
	case edit.Conclusion == "stale":
		return invalid("invalid", "conclusion", "").Because("only GitHub can mark a check run as stale")
	case isBlank(edit.Name.Or(run.Name)):
		return invalid("missing_field", "name", "")
	case edit.DetailsURL.Value != "" && !isWebURL(edit.DetailsURL.Value):
		return invalid("custom", "details_url", "details_url must use the http or https scheme")
	case len(edit.Output.Summary.Value) > maxCheckText:
		return invalid("custom", "summary", fmt.Sprintf("summary exceeds a maximum bytesize of %d", maxCheckText))
	case len(edit.Output.Text.Value) > maxCheckText:
		return invalid("custom", "text", fmt.Sprintf("text exceeds a maximum bytesize of %d", maxCheckText))
	}
	for i, annotation := range edit.Output.Annotations {
		if problem := annotation.problem(); problem != "" {
			return invalid("invalid", "annotations", "").Because("annotation %d: %s", i, problem)
		}
	}
	return nil
}

// CheckRun returns a run by its id.
func (f *Forge) CheckRun(c *Caller, repo *Repo, id int64) (*CheckRun, error) {
	if run, ok := f.Node(NodeID("CR", id, "")).(*CheckRun); ok && run.Suite.Repo == repo {
		return run, c.Require(repo, NeedChecksRead, RoleRead)
	}
	return nil, NotFound("%s has no check run %d", repo.FullName(), id)
}

// CreateCheckRun adds a run to the caller's suite on a commit.
func (f *Forge) CreateCheckRun(c *Caller, repo *Repo, edit CheckRunEdit) (*CheckRun, error) {
	run := &CheckRun{Status: CheckQueued, StartedAt: f.Now()}
	if err := cmp.Or(c.requireChecker(repo, nil, ""), edit.check(run), repo.checkHeadSHA(edit.HeadSHA)); err != nil {
		return nil, err
	}
	suite, _ := f.suiteOf(c.Account.App, repo, edit.HeadSHA)
	if same := lists.Where(suite.Runs, func(other *CheckRun) bool { return other.Name == edit.Name.Value }); len(same) >= maxRunsOfName {
		suite.Runs = lists.Without(suite.Runs, same[0])
		f.forget(same[0].Node)
	}
	run.Node, run.Suite = f.newNode("CR", run), suite
	suite.Runs = append(suite.Runs, run)
	f.applyRun(c, run, edit, "created")
	return run, nil
}

// EditCheckRun changes one of the caller's runs.
func (f *Forge) EditCheckRun(c *Caller, run *CheckRun, edit CheckRunEdit) error {
	if err := cmp.Or(c.requireChecker(run.Suite.Repo, run.Suite.App, "check run"), edit.check(run)); err != nil {
		return err
	}
	f.applyRun(c, run, edit, "")
	return nil
}

func (f *Forge) applyRun(c *Caller, run *CheckRun, edit CheckRunEdit, action string) {
	suite, output := run.Suite, edit.Output
	run.Name, run.DetailsURL, run.ExternalID = edit.Name.Or(run.Name), edit.DetailsURL.Or(run.DetailsURL), edit.ExternalID.Or(run.ExternalID)
	run.Title, run.Summary, run.Text = output.Title.Or(run.Title), output.Summary.Or(run.Summary), output.Text.Or(run.Text)
	run.Annotations, run.StartedAt = append(run.Annotations, output.Annotations...), cmp.Or(edit.StartedAt, run.StartedAt)
	if edit.Conclusion != "" {
		run.Status, run.Conclusion, run.CompletedAt = CheckCompleted, edit.Conclusion, cmp.Or(edit.CompletedAt, f.Now())
	} else if edit.Status != "" {
		run.Status, run.Conclusion, run.CompletedAt = edit.Status, "", time.Time{}
	}
	suite.rerequested, suite.UpdatedAt = false, f.Now()
	if action != "" || edit.Conclusion == "" {
		f.emit(CheckRunChanged{c.change(suite.Repo, action), run})
	}
	if edit.Conclusion != "" {
		f.emit(CheckRunChanged{c.change(suite.Repo, "completed"), run})
		if status, _ := suite.Outcome(); status == CheckCompleted {
			f.emit(CheckSuiteChanged{c.change(suite.Repo, "completed"), suite})
		}
	}
}

// RerequestRun puts a run's suite back in the queue, and tells the App. The run itself stays as it is.
func (f *Forge) RerequestRun(c *Caller, run *CheckRun) error {
	if err := c.requireRerequester(run.Suite, "check run"); err != nil {
		return err
	}
	if run.Status != CheckCompleted {
		return Refuse(KindInvalid, "check-not-completed", "This check run is not yet completed")
	}
	run.Suite.rerequested, run.Suite.UpdatedAt = true, f.Now()
	f.emit(CheckRunChanged{c.change(run.Suite.Repo, "rerequested"), run})
	return nil
}
