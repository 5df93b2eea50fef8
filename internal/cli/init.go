package cli

import (
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
)

//go:embed first.txtar.in
var firstScenario []byte

func newInitCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "init [FOLDER | FILE.txtar]",
		Short: "Write a first scenario that passes (default folder: testdata)",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			path := append(args, "testdata")[0]
			if filepath.Ext(path) != ".txtar" {
				path = filepath.Join(path, "first.txtar")
			}
			if err := writeNew(path, firstScenario); err != nil {
				return err
			}
			fmt.Fprintf(cmd.OutOrStdout(), "wrote %s; run it with: forgerig test -v %[1]s\n", path)
			return nil
		},
	}
}

func writeNew(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s is already there, and was left as it is", path)
	} else if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Close())
}
