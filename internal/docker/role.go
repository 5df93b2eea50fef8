package docker

import (
	"io"
	"os"
	"syscall"

	"github.com/forgerig/forgerig/internal/tunnel"
)

// Role is a job that this program does in a container.
type Role string

// Play does the job and exits, if that is why this process was started. Call it from an init
// function, so that any program that can start a role can also play it. The job may return at once:
// the process lasts as long as the tunnel.
func (r Role) Play(job func(*tunnel.Tunnel)) {
	if len(os.Args) != 3 || os.Args[1] != guestFlag || os.Args[2] != string(r) {
		return
	}
	t := tunnel.Guest(duplex{os.Stdin, os.Stdout, func() { syscall.Exit(0) }})
	os.Stdout = os.Stderr // a stray print must not reach the tunnel
	ready.Handle(t, func(tunnel.None) (tunnel.None, error) { return true, nil })
	job(t)
	select {}
}

const ready tunnel.Func[tunnel.None, tunnel.None] = "ready"

type duplex struct {
	io.Reader
	io.Writer
	close func()
}

func (d duplex) Close() error {
	d.close()
	return nil
}
