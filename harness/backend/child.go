package backend

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"

	"github.com/forgerig/forgerig/fixtures"
	"github.com/forgerig/forgerig/harness"
	"github.com/forgerig/forgerig/internal/proctree"
	"github.com/forgerig/forgerig/internal/tempdir"
)

// Host is what a task has to work with in the child.
type Host struct {
	backend Backend
	order   order
	dir     string
}

// WorkDir returns an empty folder, which the parent removes.
func (h Host) WorkDir() (string, error) {
	dir := filepath.Join(h.dir, workFolder)
	return dir, os.MkdirAll(dir, 0o700)
}

// Backend returns the name of the backend in use.
func (h Host) Backend() string { return h.backend.Name() }

// StartRig starts the child's rig. The task must close it.
func (h Host) StartRig(world *fixtures.World) (*harness.Rig, error) {
	return h.backend.Start(harness.Config{World: world, Keys: h.order.Keys}, h.order.BackendData)
}

// AnyTask is a Task of any types.
type AnyTask interface {
	serve(ctx context.Context, host Host) (result any, mine bool, err error)
}

func (t Task[J, R]) serve(ctx context.Context, host Host) (any, bool, error) {
	if host.order.Task != t.Name {
		return nil, false, nil
	}
	var job J
	if err := json.Unmarshal(host.order.Job, &job); err != nil {
		return nil, true, fmt.Errorf("decode the job: %w", err)
	}
	result, err := t.Do(ctx, host, job)
	return result, true, err
}

// Serve does this process's task and exits, if it was started as a child. Otherwise it returns at once.
func Serve(tasks []AnyTask, extra ...Backend) {
	dir := os.Getenv(childVar)
	if dir == "" {
		return
	}
	_ = os.Unsetenv(childVar) // a forgerig that the task starts is no child of this kind
	parent := os.Getppid()
	proctree.AdoptOrphans()
	ctx, stop := signal.NotifyContext(context.Background(), proctree.StopSignals...)

	var out outcome[any]
	var err error
	if out.Result, err = serveOrder(ctx, dir, tasks, extra); err != nil {
		out.Error = err.Error()
	}
	proctree.KillChildren()
	err = writeJSON(filepath.Join(dir, outcomeFile), out)
	if os.Getppid() != parent {
		err = tempdir.Remove(dir) // the parent was killed, and will not
	}
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "forgerig:", err)
		os.Exit(1)
	}
	os.Exit(0)
}

func serveOrder(ctx context.Context, dir string, tasks []AnyTask, extra []Backend) (any, error) {
	host := Host{dir: dir}
	path := filepath.Join(dir, orderFile)
	data, err := os.ReadFile(path)
	// The order holds the run's keys, which the program under test has no business finding.
	if err = errors.Join(err, os.Remove(path)); err == nil {
		err = json.Unmarshal(data, &host.order)
	}
	if err != nil {
		return nil, fmt.Errorf("read the job: %w", err)
	}
	if host.backend, err = find(host.order.Backend, extra); err != nil {
		return nil, err
	}
	for _, task := range tasks {
		if result, mine, err := task.serve(ctx, host); mine {
			return result, err
		}
	}
	return nil, fmt.Errorf("this program has no task %q", host.order.Task)
}
