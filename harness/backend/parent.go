package backend

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"github.com/forgerig/forgerig/certgen"
	"github.com/forgerig/forgerig/fixtures"
	"github.com/forgerig/forgerig/harness"
	"github.com/forgerig/forgerig/internal/proctree"
	"github.com/forgerig/forgerig/internal/tempdir"
)

const (
	// childVar names the folder through which a child gets its order and returns its outcome.
	childVar    = "FORGERIG_CHILD"
	orderFile   = "order.json"
	outcomeFile = "outcome.json"
	workFolder  = "work"

	// stopGrace is how long a child has to clean up after it is told to stop.
	stopGrace = 15 * time.Second
)

// Task is work that runs in a child: a job of type J gives a result of type R. Both travel as JSON.
type Task[J, R any] struct {
	Name string
	// Do runs in the child. Its context ends when the parent's does.
	Do func(ctx context.Context, host Host, job J) (R, error)
}

// Launch says how to start a child.
type Launch struct {
	Backend Opened
	// World is the one that the child will load.
	World *fixtures.World
	// Files is how many files the child will write in its Host's WorkDir.
	Files int
	// Attached gives the child this process's standard streams and terminal.
	Attached bool
}

type order struct {
	Task        string          `json:"task"`
	Backend     string          `json:"backend"`
	BackendData json.RawMessage `json:"backend_data,omitempty"`
	Keys        *certgen.Keys   `json:"keys"`
	Job         json.RawMessage `json:"job"`
}

type outcome[R any] struct {
	Result R      `json:"result"`
	Error  string `json:"error,omitempty"`
}

// Run does the task in a new child, which is this same program: its main function must call Serve.
// Nothing of the child is left afterwards, be it a process or a temporary file.
func (t Task[J, R]) Run(ctx context.Context, launch Launch, job J) (result R, err error) {
	dir, err := tempdir.New()
	if err != nil {
		return result, fmt.Errorf("make a temporary folder: %w", err)
	}
	defer func() { err = errors.Join(err, tempdir.Remove(dir)) }()

	var output bytes.Buffer
	cmd, err := childCommand(ctx, dir, launch.Attached, &output)
	if err != nil {
		return result, err
	}
	if err := t.writeOrder(dir, launch, job); err != nil {
		return result, err
	}
	runErr := launch.Backend.Launch(cmd, launch, dir)
	if runErr == nil {
		runErr = cmd.Wait()
	}

	var out outcome[R]
	if data, err := os.ReadFile(filepath.Join(dir, outcomeFile)); err != nil || json.Unmarshal(data, &out) != nil {
		if ctx.Err() != nil {
			return result, context.Cause(ctx)
		}
		return result, fmt.Errorf("the rig's process ended without a result: %w\n%s", cmp.Or(runErr, errors.New("exit status 0")), bytes.TrimSpace(output.Bytes()))
	}
	if out.Error != "" {
		return out.Result, errors.New(out.Error)
	}
	return out.Result, nil
}

func childCommand(ctx context.Context, dir string, attached bool, output *bytes.Buffer) (*exec.Cmd, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, fmt.Errorf("find this program: %w", err)
	}
	cmd := exec.CommandContext(ctx, self)
	// With its temporary files inside dir, even a child that is killed leaves none.
	cmd.Env = append(os.Environ(), childVar+"="+dir, "TMPDIR="+dir, "TMP="+dir)
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = stopGrace
	proctree.FollowParent(cmd)
	if attached {
		cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	} else {
		cmd.Stdout, cmd.Stderr = output, output
		proctree.OwnGroup(cmd)
	}
	return cmd, nil
}

func (t Task[J, R]) writeOrder(dir string, launch Launch, job J) error {
	keys, err := harness.SharedKeys()
	if err != nil {
		return err
	}
	o := order{Task: t.Name, Backend: launch.Backend.Name(), Keys: keys.Only(launch.World.KeyPurposes()...)}
	o.BackendData = launch.Backend.shared
	if o.Job, err = json.Marshal(job); err != nil {
		return fmt.Errorf("encode the job: %w", err)
	}
	return writeJSON(filepath.Join(dir, orderFile), o)
}

func writeJSON(path string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return fmt.Errorf("encode %s: %w", filepath.Base(path), err)
	}
	return os.WriteFile(path, data, 0o600)
}
