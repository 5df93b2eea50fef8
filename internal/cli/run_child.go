package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/forgerig/forgerig/harness"
	"github.com/forgerig/forgerig/harness/backend"
	"github.com/forgerig/forgerig/internal/proctree"
)

func runInRig(ctx context.Context, host backend.Host, j runJob) (result runResult, err error) {
	world, err := j.Rig.load()
	if err != nil {
		return result, err
	}
	rig, err := host.StartRig(world)
	if err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, rig.Close()) }()
	cmd, err := j.command(ctx, rig)
	if err != nil {
		return result, err
	}
	if err := cmd.Run(); cmd.ProcessState == nil {
		return result, fmt.Errorf("cannot run %s: %w", j.Args[0], err)
	}
	if result.Status = proctree.Status(cmd.ProcessState); result.Status != 0 {
		result.Hints = append(rig.Refusals(), rig.Hints()...)
	}
	if err := rig.Check(); err != nil {
		result.Checks = err.Error()
	} else if result.Status == 0 {
		result.Checks = rig.RemoteMistake()
	}
	return result, j.Rig.saveLedger(rig)
}

func (j runJob) command(ctx context.Context, rig *harness.Rig) (*exec.Cmd, error) {
	// The command can call `forgerig ledger` wherever this binary is installed.
	self, err := os.Executable()
	if err != nil {
		return nil, fmt.Errorf("find this program: %w", err)
	}
	if err := os.Setenv("PATH", os.Getenv("PATH")+string(os.PathListSeparator)+filepath.Dir(self)); err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, j.Args[0], j.Args[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	if j.Foreground {
		proctree.Foreground(cmd)
	}
	if cmd.Env, err = rig.Environ(); err != nil {
		return nil, err
	}
	for _, variable := range j.Env {
		if value, isSet := os.LookupEnv(variable); isSet {
			variable += "=" + value
		} else if !strings.Contains(variable, "=") {
			return nil, fmt.Errorf("--env %s: the variable is not set", variable)
		}
		cmd.Env = append(cmd.Env, variable)
	}

	// A terminal's Ctrl-C reaches the command too, and a second signal would cut its clean-up short.
	interrupted := make(chan os.Signal, 1)
	signal.Notify(interrupted, os.Interrupt)
	cmd.Cancel = func() error {
		select {
		case <-interrupted:
			return nil
		case <-time.After(50 * time.Millisecond):
			return cmd.Process.Signal(syscall.SIGTERM)
		}
	}
	cmd.WaitDelay = 10 * time.Second
	return cmd, nil
}
