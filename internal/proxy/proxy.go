// Package proxy is the CONNECT and TLS code under both the front door and the gateway.
package proxy

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/forgerig/forgerig/certgen"
)

const handshakeTimeout = 30 * time.Second

// Config sets up a Server.
type Config struct {
	// CA signs a certificate for each host that clients ask for.
	CA *certgen.CA
	// HandshakeFailed, if set, hears of clients that gave up on TLS, usually for not trusting the CA.
	HandshakeFailed func(host string, err error)
}

// Server serves plain listeners, TLS listeners and the inside of CONNECT tunnels, with a handler each.
type Server struct {
	config  Config
	tls     *tls.Config
	http    *http.Server
	ready   *connQueue
	closing context.Context
	cancel  context.CancelFunc

	mu       sync.Mutex // orders additions to active against Close
	active   sync.WaitGroup
	handlers sync.Map // net.Conn to http.Handler, from enqueue until the connection is accepted
}

type handlerKey struct{}

// New starts a Server with no listeners.
func New(config Config) *Server {
	s := &Server{config: config, ready: newConnQueue()}
	s.closing, s.cancel = context.WithCancel(context.Background())
	s.tls = &tls.Config{MinVersion: tls.VersionTLS12, NextProtos: []string{"h2", "http/1.1"}, GetCertificate: s.certificate}
	s.http = &http.Server{
		Handler:                      http.HandlerFunc(s.dispatch),
		DisableGeneralOptionsHandler: true, // or "OPTIONS *" would be answered unrecorded
		ReadHeaderTimeout:            time.Minute,
		ErrorLog:                     log.New(io.Discard, "", 0), // clients that hang up are routine
		// Git on curl 7.88, as Debian 12 has it, can hang for good once an upload fills the window.
		HTTP2:       &http.HTTP2Config{MaxReceiveBufferPerConnection: 1 << 30, MaxReceiveBufferPerStream: 1 << 30},
		BaseContext: func(net.Listener) context.Context { return s.closing },
		ConnContext: func(ctx context.Context, conn net.Conn) context.Context {
			handler, _ := s.handlers.LoadAndDelete(conn)
			return context.WithValue(ctx, handlerKey{}, handler)
		},
	}
	s.spawn(func() { _ = s.http.Serve(s.ready) }) // it only ever returns because of Close
	return s
}

// Serve serves plain HTTP, proxy requests included, on l until Close. It returns at once.
func (s *Server) Serve(l net.Listener, h http.Handler) {
	s.accept(l, func(conn net.Conn) { s.enqueue(conn, h) })
}

// ServeTLS serves HTTPS on l until Close, under whatever name the client asks for. It returns at once.
func (s *Server) ServeTLS(l net.Listener, h http.Handler) {
	s.accept(l, func(conn net.Conn) {
		host, _, _ := net.SplitHostPort(conn.LocalAddr().String())
		s.ServeConn(conn, host, h)
	})
}

// Intercept accepts a CONNECT request, and serves what the client sends through the tunnel with h.
func (s *Server) Intercept(w http.ResponseWriter, r *http.Request, h http.Handler) error {
	conn, err := Hijack(w)
	if err != nil {
		return err
	}
	s.ServeConn(conn, r.URL.Hostname(), h)
	return nil
}

// ServeConn serves one connection that is meant for host, ending TLS if the client speaks it.
func (s *Server) ServeConn(conn net.Conn, host string, h http.Handler) {
	if !s.spawn(func() { s.handshake(conn, host, h) }) {
		_ = conn.Close()
	}
}

// Close ends every listener and connection, and waits for the handlers, whose contexts it cancels.
func (s *Server) Close() error {
	s.mu.Lock()
	s.cancel()
	s.mu.Unlock()
	err := s.http.Close()
	s.active.Wait()
	return err
}

func (s *Server) dispatch(w http.ResponseWriter, r *http.Request) {
	if !s.enter() {
		panic(http.ErrAbortHandler)
	}
	defer s.active.Done()
	h, _ := r.Context().Value(handlerKey{}).(http.Handler)
	h.ServeHTTP(w, r)
}

// enter registers work for Close to wait for, unless it is too late to start any.
func (s *Server) enter() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closing.Err() != nil {
		return false
	}
	s.active.Add(1)
	return true
}

func (s *Server) spawn(work func()) bool {
	if !s.enter() {
		return false
	}
	go func() {
		defer s.active.Done()
		work()
	}()
	return true
}

func (s *Server) accept(l net.Listener, serve func(net.Conn)) {
	context.AfterFunc(s.closing, func() { _ = l.Close() })
	s.spawn(func() {
		for s.closing.Err() == nil {
			conn, err := l.Accept()
			if errors.Is(err, net.ErrClosed) {
				return
			} else if err != nil {
				time.Sleep(10 * time.Millisecond) // out of descriptors, for now
				continue
			}
			serve(conn)
		}
	})
}

func (s *Server) enqueue(conn net.Conn, h http.Handler) {
	s.handlers.Store(conn, h)
	select {
	case s.ready.conns <- conn:
	case <-s.closing.Done():
		_ = conn.Close()
	}
}

func (s *Server) handshake(conn net.Conn, host string, h http.Handler) {
	ctx, cancel := context.WithTimeout(s.closing, handshakeTimeout)
	defer cancel()
	stop := context.AfterFunc(ctx, func() { _ = conn.Close() })
	peeked, isTLS, err := sniff(conn, host)
	served := net.Conn(peeked)
	if err == nil && isTLS {
		secure := tls.Server(peeked, s.tls)
		if err = secure.Handshake(); err != nil && ctx.Err() == nil && !isHangUp(err) && s.config.HandshakeFailed != nil {
			s.config.HandshakeFailed(peeked.host, err)
		}
		served = secure
	}
	if !stop() || err != nil {
		_ = conn.Close()
		return
	}
	s.enqueue(served, h)
}

// isHangUp tells a client that merely left, which is routine, from one that refused the handshake.
func isHangUp(err error) bool {
	hangUps := []error{io.EOF, io.ErrUnexpectedEOF, net.ErrClosed, syscall.ECONNRESET, syscall.EPIPE}
	return slices.ContainsFunc(hangUps, func(hangUp error) bool { return errors.Is(err, hangUp) })
}

func (s *Server) certificate(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
	conn, _ := hello.Conn.(*peekedConn)
	if hello.ServerName != "" {
		conn.host = hello.ServerName
	}
	return s.config.CA.Leaf(conn.host)
}
