package forge

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/forgerig/forgerig/stubs/github/internal/gitstore"
	"github.com/forgerig/forgerig/stubs/internal/lists"
)

// The states of a review.
const (
	ReviewPending          = "PENDING"
	ReviewCommented        = "COMMENTED"
	ReviewApproved         = "APPROVED"
	ReviewChangesRequested = "CHANGES_REQUESTED"
	ReviewDismissed        = "DISMISSED"
)

// The events that submit a review.
const (
	EventComment        = "COMMENT"
	EventApprove        = "APPROVE"
	EventRequestChanges = "REQUEST_CHANGES"
)

var stateAfter = map[string]string{EventComment: ReviewCommented, EventApprove: ReviewApproved, EventRequestChanges: ReviewChangesRequested}

const reasonBodyTooLong = "Body is too long (maximum is 65536 characters)"

// Review is a verdict, a summary and comments. A single comment or reply has a review of its own.
type Review struct {
	Node
	Reactable
	Pull     *Pull
	Author   *Account
	State    string
	Body     string
	CommitID string
	Comments []*ReviewComment
	// MinimizedReason is set while the review is hidden.
	MinimizedReason string
	LastEdit        Edit
	// SubmittedAt is zero while the review is pending.
	CreatedAt, UpdatedAt, SubmittedAt time.Time
}

// ReviewChanged is the submission, edit or dismissal of a review.
type ReviewChanged struct {
	Change
	Review *Review
}

// VisibleTo reports whether an account, which may be nil, can see the review.
func (r *Review) VisibleTo(account *Account) bool {
	return r.State != ReviewPending || r.Author == account
}

// AuthorCanPush reports whether the review counts towards a protected branch's rules.
func (r *Review) AuthorCanPush() bool {
	if app := r.Author.App; app != nil {
		return app.Permissions.Allow(NeedContentsWrite)
	}
	return r.Pull.Issue.Repo.RoleOf(r.Author) >= RoleWrite
}

// Review returns a review that the caller can see.
func (p *Pull) Review(c *Caller, id int64) (*Review, error) {
	review, ok := byID(p.Reviews, id)
	if !ok || !review.VisibleTo(c.Account) {
		return nil, NotFound("pull request %d has no review %d, or it is somebody else's pending one", p.Issue.Number, id)
	}
	return review, nil
}

// PendingReview returns the review that an account has begun, or nil.
func (p *Pull) PendingReview(account *Account) *Review {
	return p.pending[account]
}

// NewReview is a review to create. With no Event it stays pending, and with no CommitID it is of the head.
type NewReview struct {
	CommitID string      `json:"commit_id"`
	Event    string      `json:"event"`
	Body     string      `json:"body"`
	Comments []NewThread `json:"comments"`
}

// requireReviewer refuses a caller who may not add to the pull request's reviews.
func (c *Caller) requireReviewer(pull *Pull) error {
	err := c.requireVoice(pull.Issue)
	if refusal, ok := err.(*Error); ok && refusal.Rule == "issue-locked" { //nolint:errorlint // requireVoice wraps nothing
		return Unprocessable(refusal.Rule, "lock prevents review")
	}
	return err
}

// CreateReview stores a review with all of its comments, or nothing.
func (f *Forge) CreateReview(c *Caller, pull *Pull, from NewReview) (*Review, error) {
	commit := cmp.Or(from.CommitID, pull.HeadSHA)
	switch err := c.requireReviewer(pull); {
	case err != nil:
		return nil, err
	case !gitstore.IsID(commit):
		return nil, Unprocessable("review-commit", "Variable $commitOID of type GitObjectID was provided invalid value").Because("commit_id must have all 40 digits")
	case !pull.knowsCommit(commit):
		return nil, Unprocessable("review-commit", "The commitOID is not part of the pull request").Because("%s", pull.foreignCommitHint(commit))
	case pull.PendingReview(c.Account) != nil:
		return nil, Unprocessable("review-pending", "User can only have one pending review per pull request")
	}
	threads, err := pull.placeAll(commit, from.Comments)
	if err != nil {
		return nil, err
	}
	if err := pull.checkVerdict(c, from.Event, from.Body, len(threads), ""); err != nil {
		return nil, err
	}
	review := f.addReview(c, pull, commit)
	review.Body = from.Body
	for i, thread := range threads {
		if _, err := f.addThread(review, thread, from.Comments[i].Body); err != nil {
			return nil, err
		}
	}
	if from.Event != "" {
		f.submit(c, review, from.Event)
	}
	return review, nil
}

// placeAll joins the causes of all failures into one string, which names no comment. The hint does.
func (p *Pull) placeAll(commit string, comments []NewThread) (threads []*Thread, err error) {
	if len(comments) == 0 {
		return nil, nil
	}
	at, err := p.at(commit)
	if err != nil {
		return nil, err
	}
	var rule string
	var reasons, hints []string
	for _, comment := range comments {
		thread, problem := at.place(comment)
		if problem == nil && tooLong(comment.Body, MaxBody) {
			problem = &misplacement{rule: "body-too-long", inReview: reasonBodyTooLong, hint: "the comment on " + comment.Path + " is too long"}
		}
		if threads = append(threads, thread); problem != nil {
			rule, reasons, hints = cmp.Or(rule, problem.rule), append(reasons, problem.inReview), append(hints, problem.hint)
		}
	}
	if rule != "" {
		return nil, Unprocessable(rule, sentence(reasons)).Because("%s", strings.Join(hints, "; "))
	}
	return threads, nil
}

// checkVerdict takes the words with which the operation refuses a comment that says nothing.
func (p *Pull) checkVerdict(c *Caller, event, body string, comments int, saysNothing string) error {
	empty, own := isBlank(body) && comments == 0, c.Account == p.Issue.Author
	switch {
	case event != "" && stateAfter[event] == "":
		return Unprocessable("review-event", "Variable $event of type PullRequestReviewEvent was provided invalid value").
			Because("the event is APPROVE, REQUEST_CHANGES or COMMENT; a pending review has none")
	case tooLong(body, MaxBody):
		return Unprocessable("body-too-long", reasonBodyTooLong)
	case event == EventComment && empty:
		return Unprocessable("review-empty", saysNothing).Because("a COMMENT review needs a body or a comment")
	case event == EventRequestChanges && empty:
		return Unprocessable("review-empty", "Review You need to leave a comment indicating the requested changes.")
	case event == EventApprove && own:
		return Unprocessable("review-own-pull", "Review Can not approve your own pull request")
	case event == EventApprove && c.isBarredJob(p.Issue.Repo):
		return Unprocessable(ruleActionsBarred, "GitHub Actions is not permitted to approve pull requests.").Because(hintActionsBarred)
	case event == EventRequestChanges && own:
		return Unprocessable("review-own-pull", "Review Can not request changes on your own pull request")
	}
	return nil
}

// addReview stores a pending review.
func (f *Forge) addReview(c *Caller, pull *Pull, commit string) *Review {
	now := f.Now()
	review := &Review{Pull: pull, Author: c.Account, State: ReviewPending, CommitID: commit, CreatedAt: now, UpdatedAt: now}
	review.Node = f.newNode("PRR", review)
	pull.Reviews, pull.pending[c.Account] = append(pull.Reviews, review), review
	return review
}

// submit publishes a pending review and its comments.
func (f *Forge) submit(c *Caller, review *Review, event string) {
	pull, repo := review.Pull, review.Pull.Issue.Repo
	review.State = stateAfter[event]
	review.SubmittedAt = f.Now()
	delete(pull.pending, review.Author)
	pull.RequestedReviewers = lists.Without(pull.RequestedReviewers, review.Author)
	pull.RequestedTeams = lists.Where(pull.RequestedTeams, func(t *Team) bool { return !t.HasMember(review.Author) || review.Author == pull.Issue.Author })
	for _, comment := range review.Comments {
		pull.Comments, repo.ReviewComments = insertByID(pull.Comments, comment), insertByID(repo.ReviewComments, comment)
	}
	f.record(c, pull.Issue, IssueEvent{Event: "reviewed", Subject: review})
	f.emit(ReviewChanged{c.change(repo, "submitted"), review})
	for _, comment := range review.Comments {
		f.emit(ReviewCommentChanged{c.change(repo, "created"), comment})
	}
}

func insertByID(comments []*ReviewComment, comment *ReviewComment) []*ReviewComment {
	i, _ := slices.BinarySearchFunc(comments, comment, func(a, b *ReviewComment) int { return cmp.Compare(a.ID, b.ID) })
	return slices.Insert(comments, i, comment)
}

// SubmitReview publishes a pending review. A body that is set replaces the one that it has.
func (f *Forge) SubmitReview(c *Caller, review *Review, event string, body Optional[string]) error {
	if err := c.requireReviewer(review.Pull); err != nil {
		return err
	}
	if review.State != ReviewPending || review.Author != c.Account {
		verb := map[string]string{EventComment: "comment", EventApprove: "approve", EventRequestChanges: "request changes for"}[event]
		return &Error{Kind: KindInvalid, Rule: "review-not-pending", Message: "Validation Failed", Reasons: []string{"Could not " + verb + " pull request review."}}
	}
	const saysNothing = "Could not comment for pull request review. You need to leave a comment indicating the requested changes."
	if err := review.Pull.checkVerdict(c, event, body.Or(review.Body), len(review.Comments), saysNothing); err != nil {
		return err
	}
	review.Body = body.Or(review.Body)
	f.submit(c, review, event)
	return nil
}

// EditReview replaces a review's summary.
func (f *Forge) EditReview(c *Caller, review *Review, body string) error {
	switch err := c.requireAuthorOr(RoleWrite, review.Author, review.Pull.Issue); {
	case err != nil:
		return err
	case tooLong(body, MaxBody):
		return Unprocessable("body-too-long", reasonBodyTooLong)
	case isBlank(body):
		return Unprocessable("body-blank", "Body can't be blank")
	}
	change := c.change(review.Pull.Issue.Repo, "edited")
	if change.edit("body", &review.Body, Some(body)); change.Before != nil && review.State != ReviewPending {
		review.LastEdit, review.UpdatedAt = Edit{c.Account, f.Now()}, f.Now()
		f.emit(ReviewChanged{change, review})
	}
	return nil
}

// MinimizeReview hides a review for a reason, or shows it again if the reason is "".
func (f *Forge) MinimizeReview(c *Caller, review *Review, reason string) error {
	err := c.requireAuthorOr(RoleTriage, review.Author, review.Pull.Issue)
	if err == nil {
		review.MinimizedReason = reason
	}
	return err
}

// DeleteReview discards a pending review and its comments.
func (f *Forge) DeleteReview(c *Caller, review *Review) error {
	if err := c.Require(review.Pull.Issue.Repo, NeedPullsWrite, RoleRead); err != nil {
		return err
	}
	if review.State != ReviewPending || review.Author != c.Account {
		return refError("review-not-pending", "Can not delete a non-pending pull request review")
	}
	for _, comment := range slices.Clone(review.Comments) {
		f.removeReviewComment(comment)
	}
	delete(review.Pull.pending, review.Author)
	f.removeReview(review)
	return nil
}

func (f *Forge) removeReview(review *Review) {
	pull := review.Pull
	pull.Reviews = lists.Without(pull.Reviews, review)
	pull.Issue.Timeline = slices.DeleteFunc(pull.Issue.Timeline, func(e *IssueEvent) bool { return e.Subject == review })
	f.forget(review.Node)
}

// DismissReview voids an approval or a request for changes.
func (f *Forge) DismissReview(c *Caller, review *Review, message string) error {
	switch err := c.Require(review.Pull.Issue.Repo, NeedPullsWrite, RoleWrite); {
	case err != nil:
		return err
	case review.State != ReviewApproved && review.State != ReviewChangesRequested:
		return &Error{Kind: KindInvalid, Rule: "review-not-dismissable", Message: "Validation Failed",
			Reasons: []string{"Can not dismiss a " + strings.ToLower(review.State) + " pull request review"}}
	case isBlank(message):
		return Unprocessable("body-blank", "A message is required to dismiss a pull request review")
	}
	f.dismiss(c, review, message)
	return nil
}

// dismiss records the review's earlier state as the event's From, and the message as its To.
func (f *Forge) dismiss(c *Caller, review *Review, message string) {
	issue := review.Pull.Issue
	f.record(c, issue, IssueEvent{Event: "review_dismissed", From: strings.ToLower(review.State), To: message, ReviewID: review.ID})
	review.State = ReviewDismissed
	f.emit(ReviewChanged{c.change(issue.Repo, "dismissed"), review})
}

// dismissStale voids the approvals after a push that changed the diff, where the base asks for that.
func (f *Forge) dismissStale(c *Caller, pull *Pull, oldBase, oldHead string) error {
	rules := pull.Issue.Repo.Protections[pull.BaseRef]
	if rules == nil || rules.Reviews == nil || !rules.Reviews.DismissStale {
		return nil
	}
	before, err := pull.objects().Diff(oldBase, oldHead)
	if err != nil {
		return err
	}
	after, err := pull.Diff()
	if err != nil || before.Text == after.Text {
		return err
	}
	for _, review := range pull.Reviews {
		if review.State == ReviewApproved {
			f.dismiss(c, review, "")
		}
	}
	return nil
}
