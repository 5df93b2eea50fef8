// Package seal runs a command in Linux user, network, mount and PID namespaces of its own, with no
// privileges and no helper programs.
//
// The first process in the namespaces is this very binary, which the package takes over while it
// is being initialised, before the costly packages are. That process builds the namespaces, starts
// the command, passes signals on and reaps orphans. When it ends, the kernel ends all the others.
package seal

import (
	"os/exec"
	"sync"

	"github.com/forgerig/forgerig/internal/relay"
)

// TrustBundle is the file in which a jail has Config.Trust.
const TrustBundle = "/etc/ssl/certs/ca-certificates.crt"

// Config says what a sealed command can see and reach. With the zero value it has the host's
// files, and a network that consists of its own loopback.
type Config struct {
	// Ports are the only ways out: a port of the seal's loopback leads to what its Dial opens.
	Ports map[int]relay.Dial
	// Capture makes every name and address lead to the command itself, which must call Captured.
	Capture bool
	// Trust, if set, is the PEM certificate that stands in for the system's trusted roots.
	Trust []byte
	// Scratch, if set, is a folder to remove if the caller is killed, and so cannot. Not for a Jail.
	Scratch string
	// InMemory, if set, is a new folder whose files are kept in memory, and only for the seal. Not for a Jail.
	InMemory string
	// Jail, if set, replaces the host's file system. The command then has no privileges of any
	// kind. Outside a jail, root stays root as far as files and its own processes go.
	Jail *Jail
}

// Jail is a file system that is empty but for /proc, a small /dev, a fresh /tmp and what it lists.
type Jail struct {
	// ReadOnly are paths of the host, shown in the same place. Those that do not exist are left out.
	ReadOnly []string
	// Writable maps folders of the jail to the host's folders that they are.
	Writable map[string]string
	// Files are read-only files, by absolute path.
	Files map[string][]byte
}

// Start starts cmd inside a new seal; wait for it as usual. Signals that are sent to cmd.Process
// reach the command. When the command or the calling process ends, so does every process in the
// seal. A command that a signal ended has the status 128 plus the signal's number.
func Start(cmd *exec.Cmd, config Config) error {
	if cmd.Err != nil {
		return cmd.Err
	}
	return start(cmd, config)
}

// Probe returns nil if commands can be sealed here. Otherwise its one line gives the reason and the remedy.
var Probe = sync.OnceValue(probe)
