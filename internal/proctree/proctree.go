// Package proctree ends a command together with everything that it started.
package proctree

import (
	"os"
	"syscall"
)

// StopSignals ask a program to clean up and end.
var StopSignals = []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP}

// Status returns a process's exit status as a shell gives it: 128 plus the number of a fatal signal.
func Status(state *os.ProcessState) int {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}
