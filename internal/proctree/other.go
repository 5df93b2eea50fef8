//go:build !linux

package proctree

import (
	"net/netip"
	"os"
	"os/exec"
)

// FollowParent does nothing outside Linux.
func FollowParent(*exec.Cmd) {}

// DieWithParent does nothing outside Linux.
func DieWithParent(*exec.Cmd) {}

// AdoptOrphans does nothing outside Linux.
func AdoptOrphans() {}

// KillChildren does nothing outside Linux, where a process that leaves its group cannot be traced.
func KillChildren() {}

// Dialers finds nothing outside Linux.
func Dialers(_ int, _, _ netip.AddrPort) []string { return nil }

// GroupUsage knows of nothing outside Linux.
func GroupUsage(*os.Process) Usage { return Usage{} }

// InForeground is false outside Linux, where no command needs to be lent the terminal.
func InForeground() bool { return false }

// Foreground does nothing outside Linux.
func Foreground(*exec.Cmd) {}

// TakeTerminal does nothing outside Linux.
func TakeTerminal() {}
