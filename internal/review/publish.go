package review

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"sync"

	"github.com/google/go-github/v62/github"

	"github.com/forgerig/forgerig/internal/forge"
)

// findingsRecord is the content of findings.json.
type findingsRecord struct {
	Version  int      `json:"version"`
	Findings []judged `json:"findings"`
}

// publish checks the agent's findings, and posts those that are new as one review.
func (r *Review) publish(ctx context.Context, answer string) error {
	findings, err := parseFindings(answer)
	if err != nil {
		return fmt.Errorf("the agent's findings: %w", err)
	}
	lines, err := parseAnchors(r.diff)
	if err != nil {
		return err
	}
	p := &publisher{Review: r, selected: selectFindings(findings, lines), earlier: map[int64]bool{}}
	p.self = sync.OnceValues(func() (func(*github.User) bool, error) { return r.forge.Self(ctx) })
	note, err := p.publish(ctx)
	if err != nil {
		return err
	}
	r.notes, r.findings = append(r.notes, note), p.selected
	return r.dir.writeJSON(findingsFile, findingsRecord{1, append([]judged{}, p.selected...)})
}

type publisher struct {
	*Review
	selected []judged
	// earlier holds the ids of the reviews that were there before ours.
	earlier map[int64]bool
	self    func() (func(*github.User) bool, error)
}

func (p *publisher) publish(ctx context.Context) (note string, err error) {
	if len(p.selected) == 0 {
		return "No findings, so nothing was posted.", nil
	}
	posted, err := p.post(ctx)
	if anchorRefused(err) {
		// GitHub has the last word on anchors. It stores nothing of such a review, and does not say which it refused.
		for i, f := range p.selected {
			if f.Fate == fateInline {
				p.selected[i].Fate = fateSummary
			}
		}
		posted, err = p.post(ctx)
	}
	if errors.Is(err, errNothingNew) {
		return "No new findings, so nothing was posted.", nil
	} else if err != nil {
		return "", fmt.Errorf("post the review: %w", err)
	}
	return fmt.Sprintf("Posted %s: %s", count(len(withFate(p.selected, fateInline, fateSummary)), "finding"), posted.GetHTMLURL()), nil
}

var errNothingNew = errors.New("every finding has been posted")

// checkWanted comes before each attempt to post, since another run may have posted meanwhile.
func (p *publisher) checkWanted(ctx context.Context) error {
	if err := p.dropRepeats(ctx); err != nil {
		return fmt.Errorf("read the earlier comments: %w", err)
	}
	if len(withFate(p.selected, fateInline, fateSummary)) == 0 {
		return errNothingNew
	}
	return p.checkFresh(ctx)
}

func (p *publisher) dropRepeats(ctx context.Context) error {
	comments, err := p.forge.ReviewComments(ctx, p.repo, p.input.PR)
	if err != nil {
		return err
	}
	reviews, err := p.forge.Reviews(ctx, p.repo, p.input.PR)
	if err != nil {
		return err
	}
	for _, comment := range comments {
		if err := p.dropThoseIn(comment.GetBody(), comment.User); err != nil {
			return err
		}
	}
	for _, review := range reviews {
		p.earlier[review.GetID()] = true
		if err := p.dropThoseIn(review.GetBody(), review.User); err != nil {
			return err
		}
	}
	return nil
}

func (p *publisher) dropThoseIn(body string, author *github.User) error {
	for i, f := range p.selected {
		if f.Fate != fateInline && f.Fate != fateSummary {
			continue
		}
		ours, err := p.wrote(body, author, f.marker())
		if err != nil {
			return err
		}
		if ours {
			p.selected[i].Fate = fateRepeated
		}
	}
	return nil
}

// wrote reports whether a text is ours and holds the marker. Anybody can copy a marker, to hide a finding.
func (p *publisher) wrote(body string, author *github.User, marker string) (bool, error) {
	if !strings.Contains(body, marker) {
		return false, nil
	}
	isSelf, err := p.self()
	return err == nil && isSelf(author), err
}

func (p *publisher) post(ctx context.Context) (*github.PullRequestReview, error) {
	var own string
	create := func(ctx context.Context) (*github.PullRequestReview, error) {
		if err := p.checkWanted(ctx); err != nil {
			return nil, forge.NotSent(err)
		}
		var request *github.PullRequestReviewRequest
		request, own = draft(p.input.Head, p.selected)
		review, _, err := p.forge.API.PullRequests.CreateReview(ctx, p.repo.Owner, p.repo.Name, p.input.PR, request)
		return review, err
	}
	find := func(ctx context.Context) (*github.PullRequestReview, error) {
		reviews, err := p.forge.Reviews(ctx, p.repo, p.input.PR)
		for _, review := range reviews {
			if p.earlier[review.GetID()] {
				continue
			}
			if ours, err := p.wrote(review.GetBody(), review.User, own); ours || err != nil {
				return review, err
			}
		}
		return nil, err
	}
	return forge.CreateOnce(ctx, create, find)
}

var anchorRefusal = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(line|path) (could not be resolved|must be part of the diff|is invalid)`)
})

func anchorRefused(err error) bool {
	refusal, ok := errors.AsType[*github.ErrorResponse](err)
	return ok && forge.Status(err) == http.StatusUnprocessableEntity && anchorRefusal().MatchString(refusal.Error())
}
