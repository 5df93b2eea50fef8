// Package tunnel carries named streams and calls, in both directions, over one connection.
package tunnel

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"time"

	"github.com/hashicorp/yamux"
)

// patience is how long a busy peer may keep silent before it counts as gone.
const patience = 2 * time.Minute

// Tunnel is one end. It is safe for concurrent use.
type Tunnel struct {
	session *yamux.Session
	ctx     context.Context

	mu    sync.Mutex
	names map[string]chan net.Conn
}

// Host returns the end that opened the connection.
func Host(conn io.ReadWriteCloser) *Tunnel { return start(conn, yamux.Client) }

// Guest returns the other end.
func Guest(conn io.ReadWriteCloser) *Tunnel { return start(conn, yamux.Server) }

func start(conn io.ReadWriteCloser, side func(io.ReadWriteCloser, *yamux.Config) (*yamux.Session, error)) *Tunnel {
	config := yamux.DefaultConfig()
	config.LogOutput, config.ConnectionWriteTimeout, config.StreamOpenTimeout = io.Discard, patience, patience
	session, _ := side(conn, config) // it fails only for a bad configuration
	ctx, cancel := context.WithCancel(context.Background())
	t := &Tunnel{session: session, ctx: ctx, names: map[string]chan net.Conn{}}
	go func() {
		defer cancel()
		for {
			accepted, err := session.AcceptStream()
			if err != nil {
				return
			}
			go t.deliver(stream{accepted})
		}
	}()
	return t
}

// Context ends when the tunnel does, whichever end closes it.
func (t *Tunnel) Context() context.Context { return t.ctx }

// Close ends the tunnel and all its streams.
func (t *Tunnel) Close() error { return t.session.Close() }

// Open opens a stream to whatever the other end has, or will have, listening under a name.
func (t *Tunnel) Open(name string) (net.Conn, error) {
	opened, err := t.session.OpenStream()
	if err == nil {
		_, err = opened.Write(append([]byte{byte(len(name))}, name...))
	}
	if err != nil {
		return nil, fmt.Errorf("open %s through the tunnel: %w", name, err)
	}
	return stream{opened}, nil
}

// Dialer returns Open for one name, as a relay.Dial.
func (t *Tunnel) Dialer(name string) func(context.Context) (io.ReadWriteCloser, error) {
	return func(context.Context) (io.ReadWriteCloser, error) { return t.Open(name) }
}

// Listen returns the streams that the other end opens under a name.
func (t *Tunnel) Listen(name string) net.Listener {
	ctx, cancel := context.WithCancel(t.ctx)
	return &listener{t.queue(name), ctx, cancel}
}

func (t *Tunnel) queue(name string) chan net.Conn {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.names[name] == nil {
		t.names[name] = make(chan net.Conn)
	}
	return t.names[name]
}

func (t *Tunnel) deliver(s stream) {
	var size [1]byte
	_, err := io.ReadFull(s, size[:])
	name := make([]byte, size[0])
	if _, nameErr := io.ReadFull(s, name); err != nil || nameErr != nil {
		_ = s.Close()
		return
	}
	select {
	case t.queue(string(name)) <- s:
	case <-t.ctx.Done():
	}
}

type listener struct {
	streams <-chan net.Conn
	ctx     context.Context
	cancel  context.CancelFunc
}

func (l *listener) Accept() (net.Conn, error) {
	select {
	case s := <-l.streams:
		return s, nil
	case <-l.ctx.Done():
		return nil, net.ErrClosed
	}
}

func (l *listener) Close() error {
	l.cancel()
	return nil
}

func (l *listener) Addr() net.Addr { return &net.TCPAddr{} }

// stream closes as a TCP connection does. yamux's own Close only ends the writing half.
type stream struct{ *yamux.Stream }

func (s stream) CloseWrite() error { return s.Stream.Close() }

func (s stream) Close() error {
	return errors.Join(s.SetDeadline(time.Unix(1, 0)), s.Stream.Close())
}

// Func names a function that one end handles and the other calls. Its types must suit encoding/gob.
type Func[In, Out any] string

// None is the argument or the result of a Func that has none.
type None = bool

type (
	argument[In any] struct{ Value In }
	result[Out any]  struct {
		Value Out
		Err   string
	}
)

// Handle answers each call in a goroutine of its own, until the tunnel ends. It returns at once.
func (f Func[In, Out]) Handle(t *Tunnel, handle func(In) (Out, error)) {
	t.Serve(string(f), func(conn net.Conn) {
		var in argument[In]
		var out result[Out]
		err := gob.NewDecoder(conn).Decode(&in)
		if err == nil {
			out.Value, err = handle(in.Value)
		}
		if err != nil {
			out.Err = err.Error()
		}
		_ = gob.NewEncoder(conn).Encode(out) // the caller sees the stream end early
	})
}

// Call runs the function at the other end. An error of the function's own keeps only its text.
func (f Func[In, Out]) Call(t *Tunnel, in In) (Out, error) {
	var out result[Out]
	conn, err := t.Open(string(f))
	if err != nil {
		return out.Value, err
	}
	defer conn.Close()
	if err = gob.NewEncoder(conn).Encode(argument[In]{in}); err == nil {
		err = gob.NewDecoder(conn).Decode(&out)
	}
	if err != nil {
		return out.Value, fmt.Errorf("call %s through the tunnel: %w", f, err)
	} else if out.Err != "" {
		return out.Value, errors.New(out.Err)
	}
	return out.Value, nil
}

// Serve gives each stream of a name to a goroutine of its own, and closes it afterwards. It returns at once.
func (t *Tunnel) Serve(name string, serve func(net.Conn)) {
	l := t.Listen(name)
	go func() {
		for {
			conn, err := l.Accept()
			if err != nil {
				return
			}
			go func() {
				defer conn.Close()
				serve(conn)
			}()
		}
	}()
}
