package review

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/google/go-github/v62/github"

	"github.com/forgerig/forgerig/internal/inert"
	"github.com/forgerig/forgerig/internal/textutil"
)

const (
	maxCommentRunes = 8000
	maxItemRunes    = 2000

	advisory = "This is a model's advice, and it may be wrong. It neither approves nor blocks the pull request."
)

// A marker is a hidden comment by which a later run knows what was posted. Model text cannot hold one.
func marker(kind, id string) string { return fmt.Sprintf("<!-- forgerig:%s v1 %s -->", kind, id) }

func (f judged) marker() string { return marker("finding", f.ID) }

// item is the finding as one line of a list.
func (f judged) item() string {
	place := cmp.Or(f.File, "general")
	if f.Line > 0 {
		place += fmt.Sprintf(":%d", f.Line)
	}
	place = strings.ReplaceAll(clip(place, 300), "`", "'")
	return clip(inert.Markdown(textutil.OneLine(fmt.Sprintf("- **%s** `%s`: %s", f.Severity, place, f.Message))), maxItemRunes)
}

// draft returns the one review that carries the findings, and the marker that is its own.
func draft(head string, findings []judged) (review *github.PullRequestReviewRequest, own string) {
	review = &github.PullRequestReviewRequest{CommitID: &head, Event: new("COMMENT")}
	identity, items := []string{head}, ""
	var markers []string
	for _, f := range withFate(findings, fateInline, fateSummary) {
		// The body has every finding's marker, so that one read of the reviews shows all that another run has posted.
		identity, markers = append(identity, f.ID), append(markers, f.marker())
		if f.Fate == fateSummary {
			items += f.item() + "\n"
			continue
		}
		// The marker goes first, where a code fence that the model left open cannot show it.
		body := fmt.Sprintf("%s\n**%s**: %s", f.marker(), f.Severity, clip(inert.Markdown(f.Message), maxCommentRunes))
		review.Comments = append(review.Comments, &github.DraftReviewComment{Path: &f.File, Line: new(int(f.Line)), Side: new("RIGHT"), Body: &body})
	}
	own = marker("review", digest(identity...))
	body := fmt.Sprintf("%s\n**AI review** of %s: %s.\n\n", strings.Join(append([]string{own}, markers...), "\n"), head[:7], count(len(identity)-1, "new finding"))
	if items != "" {
		body += "Not on a line of the diff:\n\n" + items + "\n"
	}
	if left := len(withFate(findings, fateOverCap)); left > 0 {
		body += fmt.Sprintf("Left out, being past the cap: %s.\n\n", count(left, "finding"))
	}
	review.Body = new(body + advisory)
	return review, own
}

func count(n int, noun string) string {
	return fmt.Sprintf("%d %s", n, textutil.Plural(n, noun, noun+"s"))
}

func clip(text string, limit int) string {
	if runes := []rune(text); len(runes) > limit {
		return string(runes[:limit-1]) + "…"
	}
	return text
}
