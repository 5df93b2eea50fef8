package proctree

import (
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

// FollowParent has cmd sent SIGTERM if this process dies first.
func FollowParent(cmd *exec.Cmd) {
	attributes(cmd).Pdeathsig = syscall.SIGTERM
}

// DieWithParent has cmd killed if this process dies first.
func DieWithParent(cmd *exec.Cmd) {
	attributes(cmd).Pdeathsig = syscall.SIGKILL
}

// AdoptOrphans makes this process the parent of any descendant whose own parent ends, as a daemon's does.
func AdoptOrphans() {
	_ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) // without it, process groups still apply
}

// KillChildren ends and reaps this process's children, and with AdoptOrphans all of its descendants.
// Nothing else may be waiting for them.
func KillChildren() {
	for {
		// A process with no child at all, which is the usual case, need not search /proc.
		if _, err := syscall.Wait4(-1, nil, syscall.WNOHANG, nil); err != nil {
			return
		}
		killed := false
		for _, pid := range families()[os.Getpid()] {
			if syscall.Kill(pid, syscall.SIGKILL) == nil {
				killed = true
				_, _ = syscall.Wait4(pid, nil, 0, nil)
			}
		}
		if !killed {
			return
		}
	}
}

// families maps the id of each process to those of its children.
func families() map[int][]int {
	children := map[int][]int{}
	for pid, stat := range processes {
		children[stat.parent] = append(children[stat.parent], pid)
	}
	return children
}
