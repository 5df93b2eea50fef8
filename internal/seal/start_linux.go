package seal

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/forgerig/forgerig/internal/relay"
)

// initName is the argument zero by which the binary knows that it is the first process of a seal.
const initName = "forgerig-seal"

// plan is what the first process is sent over the control socket.
type plan struct {
	Path     string // empty for a probe
	Args     []string
	Dir      string
	Scratch  string
	InMemory string
	Ports    []int
	Capture  bool
	Trust    *trust
	Jail     *Jail
}

// The first process answers with messages that each start with one of these bytes.
const (
	replyListener = 'L' // the port follows, and the listener is attached
	replyStarted  = 'S'
	replyFailed   = 'F' // the reason follows
)

func start(cmd *exec.Cmd, config Config) error {
	p := plan{
		Path: cmd.Path, Args: cmd.Args, Dir: cmd.Dir, Scratch: config.Scratch, InMemory: config.InMemory,
		Ports: slices.Sorted(maps.Keys(config.Ports)), Capture: config.Capture, Jail: config.Jail,
	}
	var err error
	if config.Trust != nil {
		if p.Trust, err = newTrust(config.Trust); err != nil {
			return err
		}
	}
	if config.Jail != nil {
		cmd.Dir = "/" // the command's own folder is not there yet
	}
	control, err := startInit(cmd)
	if err != nil {
		return fmt.Errorf("create namespaces: %w", err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	if err := handOver(ctx, control, p, config.Ports); err != nil {
		cancel()
		_ = control.Close()
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		return err
	}
	go func() {
		_, _ = io.Copy(io.Discard, control) // until the first process has ended
		cancel()
		_ = control.Close()
	}()
	return nil
}

// startInit starts the first process in cmd's stead, and returns the control socket.
func startInit(cmd *exec.Cmd) (*net.UnixConn, error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	ours, theirs := os.NewFile(uintptr(pair[0]), "control"), os.NewFile(uintptr(pair[1]), "control")
	defer ours.Close()
	defer theirs.Close()
	control, err := net.FileConn(ours)
	if err != nil {
		return nil, err
	}

	cmd.Path, cmd.Args = "/proc/self/exe", []string{initName, strconv.Itoa(3 + len(cmd.ExtraFiles))}
	cmd.ExtraFiles = append(slices.Clip(cmd.ExtraFiles), theirs)
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	attr := cmd.SysProcAttr
	attr.Pdeathsig = 0 // it follows a thread, whereas the control socket follows the process
	attr.Cloneflags = unix.CLONE_NEWUSER | unix.CLONE_NEWNET | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWIPC
	// Without these, a user other than root would lose its hold on the namespaces at exec.
	attr.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN, unix.CAP_NET_RAW, unix.CAP_NET_BIND_SERVICE, unix.CAP_SETPCAP}
	attr.UidMappings = sameIDs("/proc/self/uid_map", os.Geteuid(), unix.CAP_SETUID)
	attr.GidMappings = sameIDs("/proc/self/gid_map", os.Getegid(), unix.CAP_SETGID)
	setgroups, _ := os.ReadFile("/proc/self/setgroups")
	attr.GidMappingsEnableSetgroups = holds(unix.CAP_SETGID) && strings.HasPrefix(string(setgroups), "allow")
	if err := cmd.Start(); err != nil {
		_ = control.Close()
		if failed, ok := errors.AsType[*os.PathError](err); ok && failed.Path == cmd.Path {
			err = failed.Err
		}
		return nil, err
	}
	return control.(*net.UnixConn), nil
}

// sameIDs keeps the caller's own id as it is, and everybody else's too where the caller may.
func sameIDs(mapFile string, own int, capability uint) []syscall.SysProcIDMap {
	known, err := os.ReadFile(mapFile)
	if err != nil || !holds(capability) {
		return []syscall.SysProcIDMap{{ContainerID: own, HostID: own, Size: 1}}
	}
	var ranges []syscall.SysProcIDMap
	for line := range strings.Lines(string(known)) {
		var first, outside, size uint32
		if _, err := fmt.Sscan(line, &first, &outside, &size); err == nil {
			ranges = append(ranges, syscall.SysProcIDMap{ContainerID: int(first), HostID: int(first), Size: int(min(size, 1<<31-1))})
		}
	}
	return ranges
}

// handOver sends the plan, and relays each port that comes back until ctx ends.
func handOver(ctx context.Context, control *net.UnixConn, p plan, ports map[int]relay.Dial) error {
	if err := gob.NewEncoder(packets{control}).Encode(p); err != nil {
		return fmt.Errorf("set up namespaces: %w", err)
	}
	message, attached := make([]byte, packetSize), make([]byte, unix.CmsgSpace(4))
	for {
		size, attachedSize, _, _, err := control.ReadMsgUnix(message, attached)
		if err != nil || size == 0 {
			return errors.New("set up namespaces: their first process ended early")
		}
		switch text := string(message[1:size]); message[0] {
		case replyStarted:
			return nil
		case replyFailed:
			return errors.New(text)
		case replyListener:
			l, err := attachedListener(attached[:attachedSize])
			if err != nil {
				return fmt.Errorf("relay port %s: %w", text, err)
			}
			port, _ := strconv.Atoi(text)
			go relay.Serve(ctx, l, ports[port])
		}
	}
}

func attachedListener(attached []byte) (net.Listener, error) {
	messages, err := unix.ParseSocketControlMessage(attached)
	if err != nil || len(messages) == 0 {
		return nil, errors.Join(unix.EMFILE, err)
	}
	fds, err := unix.ParseUnixRights(&messages[0])
	if err != nil {
		return nil, err
	}
	return adopt(fds[0], net.FileListener)
}

// adopt turns a descriptor into a connection or a listener, which children do not inherit.
func adopt[T any](fd int, convert func(*os.File) (T, error)) (T, error) {
	file := os.NewFile(uintptr(fd), "socket")
	defer file.Close()
	return convert(file)
}

// packetSize is the most that one message on the control socket holds. It is what a bufio.Reader,
// and so a gob decoder, asks for at the least.
const packetSize = 4096

// packets writes a stream as messages.
type packets struct{ conn net.Conn }

func (w packets) Write(p []byte) (int, error) {
	for packet := range slices.Chunk(p, packetSize) {
		if _, err := w.conn.Write(packet); err != nil {
			return 0, err
		}
	}
	return len(p), nil
}
