package forge

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/forgerig/forgerig/internal/suggest"
	"github.com/forgerig/forgerig/stubs/github/internal/gitstore"
)

// The sides of a diff.
const (
	SideLeft  = "LEFT"
	SideRight = "RIGHT"
)

// Anchor is a place in the diff that a pull request had at one commit.
type Anchor struct {
	CommitID string
	// StartLine is 0, and StartSide empty, unless the place is a range.
	Line, StartLine int
	Side, StartSide string
	Position        int

	mergeBase string
}

// NewThread is a comment and the place that a client gives for it: a Line, a Position or the whole file.
type NewThread struct {
	Body      string        `json:"body"`
	Path      string        `json:"path"`
	Line      Optional[int] `json:"line"`
	Side      string        `json:"side"`
	StartLine int           `json:"start_line"`
	StartSide string        `json:"start_side"`
	Position  int           `json:"position"`
	WholeFile bool          `json:"-"`
}

// misplacement is why a comment cannot go where a client put it. GitHub words each cause in one
// way for a single comment, and in another inside a review.
type misplacement struct {
	rule     string
	single   []FieldError
	inReview string
	hint     string
}

func threadField(field, code, message string) FieldError {
	return FieldError{Resource: "PullRequestReviewComment", Code: code, Field: "pull_request_review_thread." + field, Message: message}
}

func misplacedLine(file *gitstore.FileDiff, side string, line int) *misplacement {
	return &misplacement{"review-comment-outside-diff", []FieldError{threadField("line", "custom", "could not be resolved")}, "Line could not be resolved",
		fmt.Sprintf("line %d of %s is not in the diff on the %s side, which has %s", line, file.Path(), side, commentableLines(file, side))}
}

func misplacedStart(problem, inReview string, at NewThread) *misplacement {
	return &misplacement{"review-comment-range", []FieldError{threadField("start_line", "custom", "pull_request_review_thread.start_line "+problem)},
		cmp.Or(inReview, "Pull request review thread start line "+problem),
		fmt.Sprintf("start_line is %d and line is %d in %s; leave start_line out for a single line", at.StartLine, at.Line.Value, at.Path)}
}

func (m *misplacement) asError() error { return Invalid(m.rule, m.single...).Because("%s", m.hint) }

// commentableLines describes the lines of one side that take a comment, such as "lines 3-9, 20-26".
func commentableLines(file *gitstore.FileDiff, side string) string {
	var spans []string
	first, last := 0, -1
	for _, line := range shownLines(file) {
		number := numberOn(side, line)
		if number == 0 {
			continue
		}
		if number != last+1 {
			first, spans = number, append(spans, "")
		}
		last, spans[len(spans)-1] = number, fmt.Sprintf("%d-%d", first, number)
	}
	if spans == nil {
		return "no lines"
	}
	return "lines " + strings.Join(spans, ", ")
}

func shownLines(file *gitstore.FileDiff) []gitstore.Line {
	if ShownPatch(file) == "" {
		return nil
	}
	return slices.Collect(file.Lines())
}

func numberOn(side string, line gitstore.Line) int {
	if side == SideLeft {
		return line.Old
	}
	return line.New
}

// findLine returns the zero Line if the patch does not show that one.
func findLine(lines []gitstore.Line, side string, number int) gitstore.Line {
	if i := slices.IndexFunc(lines, func(l gitstore.Line) bool { return numberOn(side, l) == number }); i >= 0 && number > 0 {
		return lines[i]
	}
	return gitstore.Line{}
}

// revision is the pull request as it was at one commit.
type revision struct {
	commit, mergeBase string
	diff              *gitstore.Diff
}

// knowsCommit reports whether a commit is, or once was, part of the pull request, or is its base.
func (p *Pull) knowsCommit(sha string) bool {
	if sha == p.HeadSHA || sha == p.BaseSHA {
		return true
	}
	return slices.ContainsFunc(append([]string{p.HeadSHA}, p.formerHeads...), func(head string) bool {
		comparison, err := p.objects().Compare(p.BaseSHA, head)
		return err == nil && slices.ContainsFunc(comparison.Ahead, func(commit *gitstore.Commit) bool { return commit.ID == sha })
	})
}

// foreignCommitHint explains a commit_id that knowsCommit refuses.
func (p *Pull) foreignCommitHint(sha string) string {
	if merged, err := p.testMerge(); err == nil && merged == sha {
		return "commit_id is the test merge commit, which is not part of the pull request; the head is " + p.HeadSHA
	}
	return fmt.Sprintf("commit_id is %q, and the head is %s", sha, p.HeadSHA)
}

func (p *Pull) at(commit string) (revision, error) {
	at := revision{commit: commit, mergeBase: p.MergeBase}
	if commit != p.HeadSHA {
		comparison, err := p.objects().Compare(p.BaseSHA, commit)
		if err != nil {
			return at, err
		}
		at.mergeBase = comparison.MergeBase
	}
	var err error
	at.diff, err = p.objects().Diff(at.mergeBase, commit)
	return at, err
}

// place returns a thread that has no ids or comments yet.
func (r revision) place(at NewThread) (*Thread, *misplacement) {
	file := r.diff.File(at.Path)
	if file == nil {
		return nil, &misplacement{"review-comment-path", []FieldError{threadField("path", "invalid", "could not be resolved")}, "Path could not be resolved",
			fmt.Sprintf("the pull request does not change %q at %s%s", at.Path, r.commit, r.pathHint(at.Path))}
	}
	anchor := Anchor{CommitID: r.commit, mergeBase: r.mergeBase, Line: 1, Side: SideRight, Position: 1}
	var end gitstore.Line
	var problem *misplacement
	switch {
	case at.WholeFile:
	case at.Line.Set:
		end, problem = anchor.byLine(file, at)
	default:
		end, problem = anchor.byPosition(file, at.Position)
	}
	return &Thread{Path: at.Path, WholeFile: at.WholeFile, DiffHunk: end.Context, Anchor: anchor, Original: anchor}, problem
}

func (r revision) pathHint(path string) string {
	var paths []string
	for _, file := range r.diff.Files {
		if file.Old.Path == path {
			return "; it was renamed to " + file.Path()
		}
		paths = append(paths, file.Path())
	}
	return suggest.Hint(path, paths)
}

func (a *Anchor) byLine(file *gitstore.FileDiff, at NewThread) (gitstore.Line, *misplacement) {
	lines := shownLines(file)
	a.Line, a.Side = at.Line.Value, cmp.Or(at.Side, SideRight)
	end := findLine(lines, a.Side, a.Line)
	if a.Position = end.Position; end.Hunk == 0 {
		return end, misplacedLine(file, a.Side, a.Line)
	}
	if at.StartLine == 0 {
		return end, nil
	}
	a.StartLine, a.StartSide = at.StartLine, cmp.Or(at.StartSide, a.Side)
	switch start := findLine(lines, a.StartSide, a.StartLine); {
	case start.Position > end.Position || a.StartSide == a.Side && a.StartLine > a.Line:
		return end, misplacedStart("must precede the end line.", "Start position could not be resolved", at)
	case start.Position == end.Position:
		return end, misplacedStart("must precede the end line.", "", at)
	case start.Hunk != end.Hunk:
		return end, misplacedStart("must be part of the same hunk as the line.", "", at)
	}
	return end, nil
}

// byPosition takes a later hunk's header, or the note on a missing newline, for the line before it.
func (a *Anchor) byPosition(file *gitstore.FileDiff, position int) (end gitstore.Line, _ *misplacement) {
	last := 0
	for _, line := range shownLines(file) {
		if last = line.Position; last <= position && line.Old+line.New > 0 {
			end = line
		}
	}
	if position < 1 || position > last {
		return end, &misplacement{"review-comment-position", []FieldError{threadField("position", "invalid", ""), threadField("diff_hunk", "missing_field", "")},
			"Position could not be resolved", fmt.Sprintf("position counts the lines of the patch, not of the file, and the patch of %s has %d", file.Path(), last)}
	}
	if a.Position, a.Line = position, end.New; end.New == 0 {
		a.Side, a.Line = SideLeft, end.Old
	}
	return end, nil
}

// carry moves the thread to where its lines are in the pull request's diff now, or marks it outdated.
// It starts from the original place, so a thread comes back when its lines do.
func (t *Thread) carry() error {
	now, err := t.Pull.at(t.Pull.HeadSHA)
	if err != nil {
		return err
	}
	moved, err := t.follow(now)
	if err != nil {
		return err
	}
	if t.Outdated = moved == nil; moved != nil {
		t.Anchor = *moved
	}
	return nil
}

// follow returns nil if a line of the thread was rewritten, or has left the diff.
func (t *Thread) follow(now revision) (*Anchor, error) {
	from, file := t.Original, now.diff.File(t.Path)
	moved := from
	moved.CommitID, moved.mergeBase = now.commit, now.mergeBase
	if file == nil {
		return nil, nil
	}
	if t.WholeFile {
		return &moved, nil
	}
	onLeft, err := t.changeBetween(from.mergeBase, now.mergeBase, file.Old.Path)
	if err != nil {
		return nil, err
	}
	onRight, err := t.changeBetween(from.CommitID, now.commit, t.Path)
	if err != nil {
		return nil, err
	}
	changes := map[string]*gitstore.FileDiff{SideLeft: onLeft, SideRight: onRight}
	for line := from.StartLine; from.StartSide == from.Side && line < from.Line; line++ {
		if changes[from.Side].Follow(line) == 0 {
			return nil, nil
		}
	}
	if moved.Line = changes[from.Side].Follow(from.Line); from.StartLine != 0 {
		moved.StartLine = changes[from.StartSide].Follow(from.StartLine)
	}
	if moved.Position = findLine(shownLines(file), moved.Side, moved.Line).Position; moved.Position == 0 || from.StartLine != 0 && moved.StartLine == 0 {
		return nil, nil
	}
	return &moved, nil
}

// changeBetween returns what happened to a file between two commits: an empty change if nothing did.
func (t *Thread) changeBetween(from, to, path string) (*gitstore.FileDiff, error) {
	diff, err := t.Pull.objects().Diff(from, to)
	if err != nil {
		return nil, err
	}
	return cmp.Or(diff.File(path), &gitstore.FileDiff{}), nil
}
