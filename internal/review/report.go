package review

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/forgerig/forgerig/internal/inert"
	"github.com/forgerig/forgerig/internal/textutil"
)

// The states in which a review ends, apart from "failed (exit N)".
const (
	statePrepared  = "prepared"
	stateCompleted = "completed"
	stateSkipped   = "skipped or superseded"
)

// maxListed is the most findings in a summary. findings.json has them all.
const maxListed = 50

// Report writes the summary and the outputs of the Actions step, and prints the state as the last line.
// failure is what Do returned, and status the exit status that an error leads to. Report returns
// failure, with any of its own.
func (r *Review) Report(out io.Writer, failure error, status int) error {
	state := r.state(failure, status)
	summary := []byte(r.summary(state, failure))
	err := r.dir.write(summaryFile, summary)
	if state != statePrepared {
		err = errors.Join(err, r.appendTo("GITHUB_STEP_SUMMARY", summary))
	}
	if r.stages.Prepare {
		eligible := len(r.diff) > 0 && (failure == nil || r.stages.Run)
		err = errors.Join(err, r.appendTo("GITHUB_OUTPUT", fmt.Appendf(nil, "eligible=%t\n", eligible)))
	}
	failure = errors.Join(failure, err)
	for _, line := range r.lines() {
		fmt.Fprintln(out, inert.Log(line))
	}
	fmt.Fprintln(out, "AI review:", r.state(failure, status))
	return inert.Error(failure)
}

func (r *Review) state(failure error, status int) string {
	switch {
	case failure != nil:
		return fmt.Sprintf("failed (exit %d)", status)
	case r.skip != nil:
		return stateSkipped
	case r.stages.Run:
		return stateCompleted
	}
	return statePrepared
}

func (r *Review) lines() []string {
	if r.skip != nil {
		return append(r.notes, fmt.Sprintf("Skipped: %v.", r.skip))
	}
	return r.notes
}

func (r *Review) summary(state string, failure error) string {
	blocks := []string{"## AI review: " + state, fmt.Sprintf("PR #%d; head: %s", r.input.PR, cmp.Or(r.input.Head, "not pinned"))}
	for _, line := range r.lines() {
		blocks = append(blocks, inert.Markdown(line))
	}
	if failure != nil {
		blocks = append(blocks, clip(inert.Markdown("Failed: "+textutil.OneLine(failure.Error())), maxItemRunes))
	}
	var items []string
	for _, f := range r.findings[:min(len(r.findings), maxListed)] {
		items = append(items, f.item()+" ("+f.Fate+")")
	}
	if items != nil {
		blocks = append(blocks, strings.Join(items, "\n"))
	}
	blocks = append(blocks, advisory)
	if run := r.getenv("GITHUB_RUN_ID"); run != "" {
		// The run belongs to the workflow's repository, which need not be the one under review.
		server, repo := cmp.Or(r.getenv("GITHUB_SERVER_URL"), "https://github.com"), cmp.Or(r.getenv("GITHUB_REPOSITORY"), r.input.Repository)
		blocks = append(blocks, fmt.Sprintf("[Artifacts](%s/%s/actions/runs/%s#artifacts)", server, repo, run))
	}
	return strings.Join(blocks, "\n\n") + "\n"
}

// appendTo adds to the file that a variable of the Actions runner names, if it is set.
func (r *Review) appendTo(variable string, data []byte) error {
	path := r.getenv(variable)
	if path == "" {
		return nil
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return fmt.Errorf("%s: %w", variable, err)
	}
	_, err = f.Write(data)
	return errors.Join(err, f.Close())
}
