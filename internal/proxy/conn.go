package proxy

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"
)

// tlsHandshakeRecord is the first byte that a TLS client sends.
const tlsHandshakeRecord = 0x16

// Hijack accepts a CONNECT request and returns the client's end of the tunnel.
func Hijack(w http.ResponseWriter) (net.Conn, error) {
	return hijack(w, "HTTP/1.1 200 Connection established\r\n\r\n")
}

// Upgrade accepts a request to switch to a protocol, and returns the connection.
func Upgrade(w http.ResponseWriter, protocol string) (net.Conn, error) {
	return hijack(w, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: "+protocol+"\r\n\r\n")
}

func hijack(w http.ResponseWriter, answer string) (net.Conn, error) {
	conn, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return nil, fmt.Errorf("open tunnel: %w", err)
	}
	if _, err := io.WriteString(conn, answer); err != nil {
		_ = conn.Close()
		return nil, fmt.Errorf("open tunnel: %w", err)
	}
	early, _ := buffered.Peek(buffered.Reader.Buffered()) // a client need not wait for the 200
	return &peekedConn{Conn: conn, unread: early}, nil
}

// peekedConn gives back bytes that were read ahead.
type peekedConn struct {
	net.Conn
	unread []byte
	// host is the name that the client is after: the tunnel's target, until TLS names one.
	host string
}

func (c *peekedConn) Read(p []byte) (int, error) {
	if len(c.unread) == 0 {
		return c.Conn.Read(p)
	}
	n := copy(p, c.unread)
	c.unread = c.unread[n:]
	return n, nil
}

func sniff(conn net.Conn, host string) (peeked *peekedConn, isTLS bool, err error) {
	first := make([]byte, 1)
	_, err = io.ReadFull(conn, first)
	return &peekedConn{Conn: conn, unread: first, host: host}, first[0] == tlsHandshakeRecord, err
}

// connQueue is the listener through which prepared connections reach the one http.Server.
type connQueue struct {
	conns  chan net.Conn
	closed chan struct{}
	once   sync.Once
}

func newConnQueue() *connQueue {
	return &connQueue{conns: make(chan net.Conn), closed: make(chan struct{})}
}

func (q *connQueue) Accept() (net.Conn, error) {
	select {
	case conn := <-q.conns:
		return conn, nil
	case <-q.closed:
		return nil, net.ErrClosed
	}
}

func (q *connQueue) Close() error {
	q.once.Do(func() { close(q.closed) })
	return nil
}

func (q *connQueue) Addr() net.Addr { return &net.TCPAddr{} }
