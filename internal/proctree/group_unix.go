//go:build unix

package proctree

import (
	"os"
	"os/exec"
	"syscall"
)

// OwnGroup makes cmd the leader of a new process group, which a terminal's Ctrl-C does not reach.
func OwnGroup(cmd *exec.Cmd) {
	attributes(cmd).Setpgid = true
}

// OwnSession is OwnGroup, and also takes the terminal away from cmd.
func OwnSession(cmd *exec.Cmd) {
	attributes(cmd).Setsid = true
}

// SignalGroup signals the group of a process that was started with OwnGroup, if any of it is left.
func SignalGroup(leader *os.Process, signal syscall.Signal) {
	_ = syscall.Kill(-leader.Pid, signal)
}

func attributes(cmd *exec.Cmd) *syscall.SysProcAttr {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	return cmd.SysProcAttr
}
