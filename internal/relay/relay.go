// Package relay carries byte streams across the edge of a namespace or a container.
package relay

import (
	"context"
	"errors"
	"io"
	"net"
	"sync"
	"time"
)

// Dial opens the far end for one connection.
type Dial func(ctx context.Context) (io.ReadWriteCloser, error)

// To returns a Dial for the first of the addresses that answers.
func To(network string, addresses ...string) Dial {
	return func(ctx context.Context) (conn io.ReadWriteCloser, err error) {
		var dialer net.Dialer
		for _, address := range addresses {
			if conn, err = dialer.DialContext(ctx, network, address); err == nil {
				break
			}
		}
		return conn, err
	}
}

// Serve joins each connection that l accepts to one from dial. When ctx ends, it closes them and l,
// and returns.
func Serve(ctx context.Context, l net.Listener, dial Dial) {
	defer context.AfterFunc(ctx, func() { _ = l.Close() })()
	var active sync.WaitGroup
	defer active.Wait()
	for {
		near, err := l.Accept()
		if passing, ok := errors.AsType[*net.OpError](err); ok && passing.Temporary() {
			time.Sleep(10 * time.Millisecond) // out of descriptors, for now
			continue
		} else if err != nil {
			return
		}
		active.Go(func() {
			if far, err := dial(context.WithValue(ctx, acceptedKey{}, near)); err != nil {
				Reset(near)
			} else {
				Join(ctx, near, far)
			}
		})
	}
}

type acceptedKey struct{}

// Accepted returns the connection for which Serve calls a Dial with this context.
func Accepted(ctx context.Context) net.Conn {
	conn, _ := ctx.Value(acceptedKey{}).(net.Conn)
	return conn
}

// Join copies both ways until both ways have ended, or ctx has, and closes both connections.
func Join(ctx context.Context, a, b io.ReadWriteCloser) {
	closeBoth := func() { _, _ = a.Close(), b.Close() }
	defer closeBoth()
	defer context.AfterFunc(ctx, closeBoth)()
	var back sync.WaitGroup
	back.Go(func() { pour(a, b) })
	pour(b, a)
	back.Wait()
}

// Reset closes a connection so that its peer sees a failure, and not an empty answer.
func Reset(conn io.Closer) {
	if tcp, ok := conn.(*net.TCPConn); ok {
		_ = tcp.SetLinger(0)
	}
	_ = conn.Close()
}

func pour(to io.WriteCloser, from io.Reader) {
	_, err := io.Copy(to, from)
	if half, ok := to.(interface{ CloseWrite() error }); err != nil {
		Reset(to)
	} else if !ok || half.CloseWrite() != nil {
		_ = to.Close()
	}
}
