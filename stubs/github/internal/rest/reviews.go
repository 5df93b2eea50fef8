package rest

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/forgerig/forgerig/internal/textutil"
	"github.com/forgerig/forgerig/stubs/github/internal/forge"
	"github.com/forgerig/forgerig/stubs/internal/lists"
)

// Review is a review of a pull request.
type Review struct {
	ID                int64       `json:"id"`
	NodeID            string      `json:"node_id"`
	User              *User       `json:"user"`
	Body              string      `json:"body"`
	State             string      `json:"state"`
	HTMLURL           string      `json:"html_url"`
	PullRequestURL    string      `json:"pull_request_url"`
	AuthorAssociation string      `json:"author_association"`
	Links             ReviewLinks `json:"_links"`
	SubmittedAt       Time        `json:"submitted_at,omitzero"`
	CommitID          string      `json:"commit_id"`
}

// ReviewLinks is the _links of a review, which has no Self, or of a review comment.
type ReviewLinks struct {
	Self        Href `json:"self,omitzero"`
	HTML        Href `json:"html"`
	PullRequest Href `json:"pull_request"`
}

// Review renders a review.
func (v View) Review(review *forge.Review) Review {
	pullURL, page := v.pullURL(review.Pull), v.IssuePage(review.Pull.Issue)+"#pullrequestreview-"+itoa(review.ID)
	return Review{
		ID: review.ID, NodeID: review.NodeID, User: v.User(review.Author), Body: review.Body, State: review.State,
		HTMLURL: page, PullRequestURL: pullURL, Links: ReviewLinks{HTML: Href{page}, PullRequest: Href{pullURL}},
		AuthorAssociation: review.Pull.Issue.Repo.Association(review.Author), SubmittedAt: Time(review.SubmittedAt), CommitID: review.CommitID,
	}
}

func reviewOperations(t table) {
	t.add("pulls/list-reviews", forge.NeedPullsRead, on(pullInPath, listReviews))
	t.add("pulls/create-review", forge.NeedPullsWrite, on(pullInPath, createReview))
	t.add("pulls/list-comments-for-review", forge.NeedPullsRead, on(reviewInPath, listCommentsOfReview))
	t.add("pulls/get-review", forge.NeedPullsRead, changeReview(func(*call, *forge.Review, reviewBody) error { return nil }))
	t.add("pulls/update-review", forge.NeedPullsWrite, changeReview(func(c *call, review *forge.Review, body reviewBody) error {
		return c.Forge.EditReview(c.Caller, review, body.Body.Value)
	}))
	t.add("pulls/submit-review", forge.NeedPullsWrite, changeReview(func(c *call, review *forge.Review, body reviewBody) error {
		return c.Forge.SubmitReview(c.Caller, review, body.Event, body.Body)
	}))
	t.add("pulls/dismiss-review", forge.NeedPullsWrite, changeReview(func(c *call, review *forge.Review, body reviewBody) error {
		return c.Forge.DismissReview(c.Caller, review, body.Message)
	}))
	t.add("pulls/delete-pending-review", forge.NeedPullsWrite, changeReview(func(c *call, review *forge.Review, _ reviewBody) error {
		return c.Forge.DeleteReview(c.Caller, review)
	}))
}

func reviewInPath(c *call) (*forge.Review, error) {
	pull, err := pullInPath(c)
	if err != nil {
		return nil, err
	}
	return pull.Review(c.Caller, c.id("review_id"))
}

type reviewBody struct {
	Body    forge.Optional[string] `json:"body"`
	Event   string                 `json:"event"`
	Message string                 `json:"message"`
}

// changeReview answers with the review, after a change.
func changeReview(change func(*call, *forge.Review, reviewBody) error) handler {
	return on(reviewInPath, func(c *call, review *forge.Review) error {
		var body reviewBody
		if err := c.decode(&body); err != nil {
			return err
		}
		if err := change(c, review, body); err != nil {
			return err
		}
		return c.ok(c.Review(review))
	})
}

func listReviews(c *call, pull *forge.Pull) error {
	return list(c, lists.Where(pull.Reviews, func(r *forge.Review) bool { return r.VisibleTo(c.Caller.Account) }), c.Review)
}

func createReview(c *call, pull *forge.Pull) error {
	var from forge.NewReview
	var raw struct {
		Comments []map[string]json.RawMessage `json:"comments"`
	}
	if err := c.decode(&from); err != nil {
		return err
	}
	if err := c.decode(&raw); err != nil {
		return err
	}
	if err := checkDraftComments(raw.Comments); err != nil {
		return err
	}
	review, err := c.Forge.CreateReview(c.Caller, pull, from)
	if err != nil {
		return err
	}
	if review.State == forge.ReviewPending {
		c.note("the request has no event, so the review is pending, and only its author sees it")
	}
	return c.ok(c.Review(review))
}

// checkDraftComments refuses as GitHub does, which hands the list to GraphQL: as threads if any
// comment has a line, and otherwise as comments by position.
func checkDraftComments(comments []map[string]json.RawMessage) error {
	variable, inputType := "comments", "DraftPullRequestReviewComment"
	required, optional := "position", []string{"body", "path"}
	if slices.ContainsFunc(comments, func(c map[string]json.RawMessage) bool { return c["line"] != nil }) {
		variable, inputType = "threads", "DraftPullRequestReviewThread"
		required, optional = "line", append(optional, "side", "start_line", "start_side")
	}
	var problems []string
	for i, comment := range comments {
		for _, key := range slices.Sorted(maps.Keys(comment)) {
			value := string(comment[key])
			if key != required && !slices.Contains(optional, key) {
				problems = append(problems, fmt.Sprintf("%d.%s (Field is not defined on %s)", i, textutil.CamelCase(key), inputType))
			} else if strings.HasSuffix(key, "side") && !slices.Contains([]string{`"LEFT"`, `"RIGHT"`, "null"}, value) {
				problems = append(problems, fmt.Sprintf("%d.%s (Expected %s to be one of: LEFT, RIGHT)", i, textutil.CamelCase(key), value))
			}
		}
		if value := comment[required]; value == nil || string(value) == "null" {
			problems = append(problems, fmt.Sprintf("%d.%s (Expected value to not be null)", i, required))
		}
	}
	if problems == nil {
		return nil
	}
	return forge.Unprocessable("review-comment-fields", fmt.Sprintf("Variable $%s of type [%s] was provided invalid value for %s", variable, inputType, strings.Join(problems, ", "))).
		Because("inside a review, either every comment has a line or every one has a position; comments on a file and replies go to /pulls/N/comments")
}

// listCommentsOfReview leaves out lines and sides, as GitHub does here alone.
func listCommentsOfReview(c *call, review *forge.Review) error {
	return list(c, review.Comments, func(comment *forge.ReviewComment) ReviewComment {
		wire := c.ReviewComment(comment)
		wire.CommentLines = nil
		return wire
	})
}
