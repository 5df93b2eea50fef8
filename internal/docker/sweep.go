package docker

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"syscall"
	"time"

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/client"

	"github.com/forgerig/forgerig/internal/textutil"
)

// The labels of our containers and images.
const (
	Label        = "dev.forgerig"         // a container's role, or "image"
	LabelProcess = "dev.forgerig.process" // the id of the process that started it
	labelMachine = "dev.forgerig.machine" // where that id means something
)

// abandonedAfter is the age at which a container that is not running is nobody's.
const abandonedAfter = 10 * time.Minute

func ownLabels(role string) map[string]string {
	return map[string]string{Label: role, LabelProcess: strconv.Itoa(os.Getpid()), labelMachine: machine()}
}

// machine names the space in which this process's id is unique.
func machine() string {
	name, _ := os.Hostname()
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	namespace, _ := os.Readlink("/proc/self/ns/pid")
	return textutil.OneLine(name + " " + string(boot) + " " + namespace)
}

// Sweep removes the containers of runs that have died. Those that were running have ended by
// themselves, so this is for one that was yet to start, or that is stuck.
func (e *Engine) Sweep(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	listed, err := e.api.ContainerList(ctx, client.ContainerListOptions{All: true, Filters: client.Filters{}.Add("label", Label)})
	if err != nil {
		return fmt.Errorf("list containers: %w", err)
	}
	for _, c := range listed.Items {
		if isAbandoned(c) {
			_ = e.remove(ctx, c.ID) // what a dead run left is no reason to fail this one
		}
	}
	return nil
}

func isAbandoned(c container.Summary) bool {
	if pid, err := strconv.Atoi(c.Labels[LabelProcess]); err == nil && c.Labels[labelMachine] == machine() && !isAlive(pid) {
		return true
	}
	return c.State != container.StateRunning && time.Since(time.Unix(c.Created, 0)) > abandonedAfter
}

func isAlive(pid int) bool {
	process, err := os.FindProcess(pid)
	if err != nil {
		return false
	}
	defer func() { _ = process.Release() }()
	return !errors.Is(process.Signal(syscall.Signal(0)), os.ErrProcessDone)
}
