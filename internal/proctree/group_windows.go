package proctree

import (
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

// OwnGroup does nothing on Windows.
func OwnGroup(*exec.Cmd) {}

// OwnSession does nothing on Windows.
func OwnSession(*exec.Cmd) {}

// SignalGroup ends a process and its descendants, as Windows has no gentler signal to send.
func SignalGroup(leader *os.Process, _ syscall.Signal) {
	_ = exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(leader.Pid)).Run()
}
