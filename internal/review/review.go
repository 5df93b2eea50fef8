package review

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/go-github/v62/github"

	"github.com/forgerig/forgerig/internal/agent/events"
	"github.com/forgerig/forgerig/internal/forge"
	"github.com/forgerig/forgerig/internal/inert"
	"github.com/forgerig/forgerig/internal/launch"
)

// Review is one review of one pull request: call Do, and then Report.
type Review struct {
	config Config
	stages Stages
	getenv func(string) string
	dir    folder
	repo   forge.Repo
	forge  *forge.Client
	plan   *launch.Plan
	skill  string

	input input
	diff  []byte
	// checkedBase is a later base that gives the same diff.
	checkedBase string

	// What there is to report.
	skip     error
	notes    []string
	findings []judged
}

// skipped is a reason to review nothing. It is no failure.
type skipped string

func (s skipped) Error() string { return string(s) }

// Do runs the review and revokes its token. A pull request that is not to be reviewed is no error.
func (r *Review) Do(ctx context.Context) error {
	if _, err := r.forge.Token(ctx); err != nil {
		return err
	}
	begin := r.prepare
	if !r.stages.Prepare {
		begin = r.checkFresh // time has passed since the first half
	}
	err := r.unlessSkipped(begin(ctx))
	if r.stages.Run && err == nil && r.skip == nil {
		err = r.plan.With(ctx, func(session *launch.Session) error { return r.unlessSkipped(r.run(ctx, session)) })
	}
	return errors.Join(err, launch.Steadily(ctx, r.forge.Close))
}

func (r *Review) unlessSkipped(err error) error {
	if reason, ok := errors.AsType[skipped](err); ok {
		r.skip = reason
		return nil
	}
	return err
}

func (r *Review) prepare(ctx context.Context) error {
	pull, err := r.eligible(ctx)
	if err != nil {
		return err
	}
	r.input.Head, r.input.Base = pull.GetHead().GetSHA(), pull.GetBase().GetSHA()
	if err := r.input.check(); err != nil {
		return fmt.Errorf("GitHub's answer: %w", err)
	}
	if r.diff, err = r.forge.Diff(ctx, r.repo, r.input.Base, r.input.Head, MaxDiff); err != nil {
		return err
	}
	if len(r.diff) == 0 {
		return skipped("the pull request changes nothing")
	}
	return r.dir.save(r.input, r.diff)
}

// eligible reads the pull request, and skips it unless it is open, ready, labelled and at the pinned head.
func (r *Review) eligible(ctx context.Context) (*github.PullRequest, error) {
	pull, _, err := r.forge.API.PullRequests.Get(ctx, r.repo.Owner, r.repo.Name, r.input.PR)
	if err != nil {
		return nil, fmt.Errorf("read the pull request: %w", err)
	}
	labelled := slices.ContainsFunc(pull.Labels, func(l *github.Label) bool { return strings.EqualFold(l.GetName(), r.config.Label) })
	switch head := pull.GetHead().GetSHA(); {
	case pull.GetState() == "" || head == "":
		return nil, errors.New("read the pull request: the answer is not one")
	case pull.GetState() != "open":
		return nil, skipped("the pull request is closed")
	case pull.GetDraft() && !r.config.AllowDraft:
		return nil, skipped("the pull request is a draft")
	case !labelled:
		return nil, skipped("the pull request lacks the label " + r.config.Label)
	case r.input.Head != "" && head != r.input.Head:
		return nil, skipped("the head has moved to " + head)
	}
	return pull, nil
}

// checkFresh skips a pull request that is no longer the one that was pinned. A base that moves starts
// no new review, so it ends this one only if it changes the diff.
func (r *Review) checkFresh(ctx context.Context) error {
	pull, err := r.eligible(ctx)
	if err != nil {
		return err
	}
	base := pull.GetBase().GetSHA()
	if base == r.input.Base || base == r.checkedBase {
		return nil
	}
	diff, err := r.forge.Diff(ctx, r.repo, base, r.input.Head, MaxDiff)
	if err != nil && !errors.Is(err, forge.ErrDiffTooLarge) {
		return err
	}
	if !bytes.Equal(diff, r.diff) {
		return skipped("the base has moved to " + base + ", which changes the diff")
	}
	r.checkedBase = base
	return nil
}

func (r *Review) run(ctx context.Context, session *launch.Session) error {
	if err := r.checkFresh(ctx); err != nil {
		return err
	}
	job, err := r.job(ctx, session.GitHubTool())
	if err != nil {
		return err
	}
	r.notes = append(r.notes, "Ran: "+session.String()+".")
	transcript, err := session.Run(ctx, job)
	if err != nil {
		return err
	}
	if err := r.checkFresh(ctx); err != nil {
		return err
	}
	if r.config.Publish == Staged {
		if err := r.publish(ctx, transcript.Answer); err != nil {
			return err
		}
	}
	return r.dir.write(reviewFile, reviewText(transcript))
}

func reviewText(transcript events.Transcript) []byte {
	return []byte(inert.Markdown(strings.Join(transcript.Texts, "\n")) + "\n")
}
