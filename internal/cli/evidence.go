package cli

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/forgerig/forgerig/internal/evidence"
	"github.com/forgerig/forgerig/internal/evidence/render"
	"github.com/forgerig/forgerig/internal/evidence/report"
	"github.com/forgerig/forgerig/internal/evidence/triage"
)

const compareHelp = `BASELINE and CURRENT are reports from "forgerig test --report", or the output of "go test -json".
The exit status is 0 if the policy passes, 1 if it fails, and 2 for bad input.`

// comparison holds the flags that compare-reports and write-ci-evidence share.
type comparison struct {
	evidence.Options
	annotate bool
}

func (c *comparison) command(name, short string) *cobra.Command {
	cmd := &cobra.Command{
		Use:   name + " BASELINE CURRENT",
		Short: short,
		Long:  short + ".\n\n" + compareHelp,
		Args:  cobra.ExactArgs(2),
		RunE:  c.run,
	}
	flags := cmd.Flags()
	flags.StringVar(&c.Policy, "fail-on", string(triage.NewFailures), "the `policy`: new-failures, any-failures or never")
	flags.StringVar(&c.JSON, "json-report", "", "write the triage as JSON to this `file`")
	flags.StringVar(&c.Markdown, "markdown-report", "", "write the triage as Markdown to this `file`")
	flags.StringVar(&c.JUnit, "junit-report", "", "write JUnit XML to this `file`")
	flags.StringVar(&c.HTML, "html-report", "", "write a self-contained page to this `file`")
	flags.StringVar(&c.Locale, "html-locale", "en", "the `language` of the page: en or ko")
	flags.BoolVar(&c.annotate, "github-annotations", false, "print workflow commands that mark the failing lines")
	return cmd
}

func (c *comparison) run(cmd *cobra.Command, args []string) error {
	c.Baseline, c.Current = args[0], args[1]
	t, err := evidence.Compare(c.Options)
	if err != nil {
		return errors.New(render.Inert(err.Error()))
	}
	out := render.Console(t)
	if c.annotate {
		out = append(out, render.Annotations(t)...)
	}
	if _, err := cmd.OutOrStdout().Write(out); err != nil || t.Success {
		return err
	}
	return exitWith(statusFailed)
}

func newCompareReports() *cobra.Command {
	return new(comparison).command("compare-reports", "Decide whether a run is worse than its baseline")
}

func newWriteCIEvidence() *cobra.Command {
	var c comparison
	var fromEnv, noSummary bool
	cmd := c.command("write-ci-evidence", "Compare a run with its baseline, and write the evidence bundle")
	flags := cmd.Flags()
	flags.StringVar(&c.Dir, "evidence-dir", evidence.DefaultDir, "the `folder` of the bundle")
	flags.StringVar(&c.StepSummary, "github-step-summary", "", "append a step summary to this `file`")
	flags.BoolVar(&fromEnv, "append-github-step-summary", false, "append a step summary to $GITHUB_STEP_SUMMARY, if that is set")
	flags.BoolVar(&noSummary, "no-step-summary", false, "write no step summary, whatever the other flags say")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		switch {
		case c.Dir == "":
			return errors.New("--evidence-dir is empty")
		case noSummary:
			c.StepSummary = ""
		case fromEnv && c.StepSummary == "":
			c.StepSummary = os.Getenv("GITHUB_STEP_SUMMARY")
		}
		return nil
	}
	return cmd
}

func newMergeReports() *cobra.Command {
	var files evidence.RunFiles
	cmd := &cobra.Command{
		Use:   "merge-reports --report FILE SHARD-REPORT...",
		Short: "Join the reports of a sharded run into one",
		Long: "Join the reports of a sharded run into one.\n\n" +
			"The exit status is 2 if a shard is missing or does not belong. Scenarios that failed do not change it:\n" +
			"the verdict is for compare-reports to give.",
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, paths []string) error {
			merged, err := report.Merge(paths)
			if files.Inputs = paths; err == nil {
				err = files.Write(merged)
			}
			if err != nil {
				return errors.New(render.Inert(err.Error()))
			}
			fmt.Fprintln(cmd.OutOrStdout(), merged.Summary)
			return nil
		},
	}
	cmd.Flags().StringVar(&files.Report, "report", "", "write the whole run's report to this `file`")
	cmd.Flags().StringVar(&files.HTML, "html-report", "", "write the whole run's page to this `file`")
	cmd.MarkFlagsOneRequired("report", "html-report")
	return cmd
}
