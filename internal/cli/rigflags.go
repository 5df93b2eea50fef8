package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/forgerig/forgerig/fixtures"
	"github.com/forgerig/forgerig/harness"
	"github.com/forgerig/forgerig/ledger"
)

// rigFlags are those of the commands that start one rig.
type rigFlags struct {
	World  string `json:"world"`
	Ledger string `json:"ledger"`
}

func (f *rigFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.World, "world", "", "the world: a YAML or .txtar `file` (default: a small one with an open pull request)")
	cobra.CheckErr(cmd.MarkFlagFilename("world", "yaml", "yml", "txtar"))
	cmd.Flags().StringVar(&f.Ledger, "ledger", "", "write the ledger to this `file` at the end, one JSON line an entry")
}

// load returns the world. It also checks now, before any work, that the ledger has somewhere to go.
func (f *rigFlags) load() (*fixtures.World, error) {
	if _, err := os.Stat(filepath.Dir(f.Ledger)); err != nil {
		return nil, fmt.Errorf("--ledger: %w", err)
	}
	if f.World == "" {
		return fixtures.Default()
	}
	if f.Ledger != "" && filepath.Clean(f.Ledger) == filepath.Clean(f.World) {
		return nil, errors.New("--ledger would overwrite the world")
	}
	return fixtures.Load(f.World)
}

func (f *rigFlags) saveLedger(rig *harness.Rig) error {
	if f.Ledger == "" {
		return nil
	}
	file, err := os.Create(f.Ledger)
	if err != nil {
		return fmt.Errorf("--ledger: %w", err)
	}
	return errors.Join(rig.Ledger().WriteJSON(file, ledger.Everything()), file.Close())
}
