package sandbox

import (
	"os"
	"os/exec"
	"syscall"
)

func ownGroup(*exec.Cmd) {}

// signalGroup ends the process at once, as Windows has no SIGTERM.
func signalGroup(leader *os.Process, _ syscall.Signal) {
	_ = leader.Kill() // it may be gone already
}

func platformEnv(home, tmp string) []string {
	return []string{"USERPROFILE=" + home, "TEMP=" + tmp, "TMP=" + tmp, "PATHEXT=" + os.Getenv("PATHEXT")}
}
