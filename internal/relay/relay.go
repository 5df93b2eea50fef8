// Package relay carries byte streams across the edge of a namespace or a container.
package relay

import (
	"context"
	"errors"
	"io"
	"net"
	"time"
)

// Dial opens the far end for one connection.
type Dial func(ctx context.Context) (net.Conn, error)

// To returns a Dial for the first of the addresses that answers.
func To(network string, addresses ...string) Dial {
	return func(ctx context.Context) (conn net.Conn, err error) {
		var dialer net.Dialer
		for _, address := range addresses {
			if conn, err = dialer.DialContext(ctx, network, address); err == nil {
				break
			}
		}
		return conn, err
	}
}

// Serve joins each connection that l accepts to one from dial. When ctx ends, it closes them and l.
func Serve(ctx context.Context, l net.Listener, dial Dial) {
	defer context.AfterFunc(ctx, func() { _ = l.Close() })()
	for {
		near, err := l.Accept()
		if passing, ok := errors.AsType[*net.OpError](err); ok && passing.Temporary() {
			time.Sleep(10 * time.Millisecond) // out of descriptors, for now
			continue
		} else if err != nil {
			return
		}
		go func() {
			far, err := dial(ctx)
			if err != nil {
				Reset(near)
				return
			}
			Join(ctx, near, far)
		}()
	}
}

// Join copies both ways until both ways have ended, or ctx has, and closes both connections.
func Join(ctx context.Context, a, b net.Conn) {
	closeBoth := func() {
		_ = a.Close()
		_ = b.Close()
	}
	defer closeBoth()
	defer context.AfterFunc(ctx, closeBoth)()
	done := make(chan struct{})
	go func() {
		defer close(done)
		pour(a, b)
	}()
	pour(b, a)
	<-done
}

// Reset closes a connection so that its peer sees a failure, and not an empty answer.
func Reset(conn net.Conn) {
	if tcp, ok := conn.(*net.TCPConn); ok {
		_ = tcp.SetLinger(0)
	}
	_ = conn.Close()
}

func pour(to, from net.Conn) {
	_, err := io.Copy(to, from)
	if half, ok := to.(interface{ CloseWrite() error }); err != nil {
		Reset(to)
	} else if ok {
		_ = half.CloseWrite()
	} else {
		_ = to.Close()
	}
}
