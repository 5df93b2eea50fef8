package proctree

import (
	"os/exec"
	"os/signal"

	"golang.org/x/sys/unix"
)

// InForeground reports whether standard input is a terminal whose foreground job this process belongs to.
func InForeground() bool {
	group, err := unix.IoctlGetUint32(0, unix.TIOCGPGRP)
	return err == nil && int(group) == unix.Getpgrp()
}

// Foreground makes cmd a job of its own, in the foreground of the terminal that is standard input.
func Foreground(cmd *exec.Cmd) {
	attributes(cmd).Foreground = true
}

// TakeTerminal puts this process's job in the foreground again.
func TakeTerminal() {
	signal.Ignore(unix.SIGTTOU)                                    // which would stop a job in the background for asking
	_ = unix.IoctlSetPointerInt(0, unix.TIOCSPGRP, unix.Getpgrp()) // the terminal may have gone
}
