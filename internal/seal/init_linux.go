package seal

import (
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/signal"
	"strconv"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/forgerig/forgerig/internal/tempdir"
)

// forwarded are the signals that the first process passes on to the command.
var forwarded = []os.Signal{unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGTERM, unix.SIGUSR1, unix.SIGUSR2}

// Initialisation runs on one thread, which matters: capabilities belong to a thread, and the
// command inherits those of the thread that starts it.
func init() {
	if len(os.Args) == 2 && os.Args[0] == initName && os.Getpid() == 1 {
		controlFD, _ := strconv.Atoi(os.Args[1])
		syscall.Exit(runInit(controlFD))
	}
}

// runInit is the life of a seal's first process. Descriptors below controlFD are the command's.
func runInit(controlFD int) int {
	conn, err := adopt(controlFD, net.FileConn)
	if err != nil {
		return 1
	}
	control := conn.(*net.UnixConn)
	signals := make(chan os.Signal, len(forwarded))
	signal.Notify(signals, forwarded...)

	var p plan
	if gob.NewDecoder(control).Decode(&p) != nil {
		return 1 // the parent has gone
	}
	pid, err := setUp(control, &p, controlFD)
	if err != nil {
		_, _ = packets{control}.Write(fmt.Appendf(nil, "%c%v", replyFailed, err))
		return 1
	}
	_, _ = control.Write([]byte{replyStarted}) // a parent that has gone is noticed below
	if pid == 0 {
		return 0
	}
	var ending sync.Mutex
	defer ending.Lock()
	go func() {
		_, _ = io.Copy(io.Discard, control) // until the parent has ended, however it does
		ending.Lock()
		defer ending.Unlock()
		_ = unix.Kill(-1, unix.SIGKILL) // every other process of the seal
		if p.Scratch != "" {
			_ = unix.Unmount(p.InMemory, unix.MNT_DETACH) // if there is one
			_ = tempdir.Remove(p.Scratch)
		}
	}()
	go func() {
		for received := range signals {
			if unix.Kill(-pid, received.(syscall.Signal)) != nil { // unless it leads a group
				_ = unix.Kill(pid, received.(syscall.Signal))
			}
		}
	}()
	return Reap(pid)
}

// setUp builds the seal and starts the command, whose process id it returns.
func setUp(control *net.UnixConn, p *plan, inherited int) (int, error) {
	if err := setUpFiles(p); err != nil {
		return 0, fmt.Errorf("set up the mount namespace: %w", err)
	}
	captured, err := setUpNetwork(control, p)
	if err != nil {
		return 0, fmt.Errorf("set up the network namespace: %w", err)
	}
	if err := dropPrivileges(p.Jail != nil); err != nil {
		return 0, fmt.Errorf("drop capabilities: %w", err)
	}
	if p.Path == "" {
		return 0, nil
	}

	attr := &syscall.ProcAttr{Env: os.Environ()}
	for fd := range inherited {
		attr.Files = append(attr.Files, uintptr(fd))
	}
	if p.Capture {
		attr.Env = append(attr.Env, fmt.Sprintf("%s=%d,%d", socketsVariable, inherited, len(captured)))
		attr.Files = append(attr.Files, captured...)
	}
	if p.Jail != nil {
		// A session of its own keeps the command from typing into the caller's terminal.
		attr.Dir, attr.Sys = p.Dir, &syscall.SysProcAttr{Setsid: true}
	}
	pid, err := syscall.ForkExec(p.Path, p.Args, attr)
	if err != nil {
		return 0, fmt.Errorf("start %s: %w", p.Path, err)
	}
	for _, fd := range attr.Files[3:] {
		_ = unix.Close(int(fd))
	}
	return pid, nil
}

// Reap does the work of a namespace's first process: it collects every process that ends, until
// the given one has. It returns that one's exit status, in the manner of a shell.
func Reap(pid int) int {
	for {
		var status unix.WaitStatus
		switch ended, err := unix.Wait4(-1, &status, 0, nil); {
		case err != nil && !errors.Is(err, unix.EINTR):
			return 1
		case ended == pid && status.Signaled():
			return 128 + int(status.Signal())
		case ended == pid:
			return status.ExitStatus()
		}
	}
}
