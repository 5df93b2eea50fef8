package cli

import (
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/forgerig/forgerig/harness/script"
	"github.com/forgerig/forgerig/internal/evidence"
	"github.com/forgerig/forgerig/internal/evidence/report"
)

const packName = "forgerig"

// testReport is the part of `forgerig test` that picks a shard and writes the reports.
type testReport struct {
	files     evidence.RunFiles
	shardFlag string
	shard     *report.Shard
}

func (r *testReport) addFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&r.files.Report, "report", "", "write a JSON report to this `file`")
	cmd.Flags().StringVar(&r.files.HTML, "html-report", "", "write a self-contained page to this `file`")
	cmd.Flags().StringVar(&r.shardFlag, "shard", "", "run only part `I/N` of the scenarios")
}

// begin returns the scenarios to run.
func (r *testReport) begin(all []script.Scenario) ([]script.Scenario, error) {
	shard, err := report.ParseShard(r.shardFlag)
	if err != nil {
		return nil, fmt.Errorf("--shard: %w", err)
	}
	// In `--report a.txtar b.txtar`, the report's name was forgotten.
	for _, path := range []string{r.files.Report, r.files.HTML} {
		if filepath.Ext(path) == ".txtar" {
			return nil, fmt.Errorf("%s is a scenario's name, and no place for a report", path)
		}
	}
	r.shard = shard.Of(script.Names(all))
	scenarios := script.InShard(shard, all)
	return scenarios, r.files.Reserve(packName, r.shard, script.Names(scenarios))
}

func (r *testReport) write(results []script.Result) error {
	if !r.files.Wanted() {
		return nil
	}
	cases := make([]report.Case, len(results))
	for i := range results {
		cases[i] = results[i].Case()
	}
	run := report.New(packName, cases)
	run.Shard = r.shard
	return r.files.Write(run)
}
