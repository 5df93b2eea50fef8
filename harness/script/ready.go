package script

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/netip"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"
)

const (
	readyInterval = 5 * time.Millisecond
	// Ports come from below the range that systems hand out themselves, so that no connection
	// of a parallel scenario takes one before the server has bound it.
	firstPort, portCount = 20000, 10000
	portAttempts         = 100
)

func (s *Session) cmdReady(_ bool, args []string) {
	if len(args) != 1 {
		s.Invalidf("usage: ready URL|ADDRESS|FILE")
	}
	probe := func() error { _, err := os.Stat(s.MkAbs(args[0])); return err }
	if address, isAddress, err := loopbackAddress(args[0]); err != nil {
		s.Invalidf("%v", err)
	} else if isAddress {
		probe = func() error { return accepts(s.ctx, address) }
	}
	ctx, cancel := s.whileBackgroundHolds()
	defer cancel()
	for probe() != nil {
		select {
		case <-time.After(readyInterval):
		case <-ctx.Done():
			s.Fatalf("%s never became ready: %v", args[0], context.Cause(ctx))
		}
	}
}

// loopbackAddress reads a URL, HOST:PORT or :PORT. Anything else is no address, and so names a file.
func loopbackAddress(target string) (address string, isAddress bool, err error) {
	host, port, err := net.SplitHostPort(target)
	if strings.Contains(target, "://") {
		u, err := url.Parse(target)
		if err != nil {
			return "", true, err
		}
		host, port = u.Hostname(), u.Port()
	} else if _, notNumber := strconv.Atoi(port); errors.Join(err, notNumber) != nil {
		return "", false, nil //nolint:nilerr // it is a file's name
	}
	host = cmp.Or(host, "localhost")
	if ip, _ := netip.ParseAddr(host); host != "localhost" && !ip.IsLoopback() {
		return "", true, fmt.Errorf("%s is not on loopback: ready waits for a program of this scenario, at localhost or 127.0.0.1", target)
	}
	if number, err := strconv.ParseUint(port, 10, 16); err != nil || number == 0 {
		return "", true, fmt.Errorf("%s needs a port from 1 to 65535", target)
	}
	return net.JoinHostPort(host, port), true, nil
}

func accepts(ctx context.Context, address string) error {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return err
	}
	return conn.Close()
}

func (s *Session) cmdPort(_ bool, args []string) {
	if len(args) != 1 || strings.ContainsAny(args[0], "=$:") {
		s.Invalidf("usage: port NAME")
	}
	var err error
	for range portAttempts {
		port := strconv.Itoa(firstPort + rand.IntN(portCount)) //nolint:gosec // no secret
		if err = s.reserve("127.0.0.1:" + port); err == nil {
			s.Setenv(args[0], port)
			return
		}
	}
	s.Fatalf("found no free port: %v", err)
}

// reserve checks that a TCP address is free. It keeps the UDP port of the same number until the
// script ends, as a lock that every other scenario on the machine sees.
func (s *Session) reserve(address string) error {
	var config net.ListenConfig
	lock, err := config.ListenPacket(s.ctx, "udp", address)
	if err != nil {
		return err
	}
	s.Defer(func() { _ = lock.Close() })
	listener, err := config.Listen(s.ctx, "tcp", address)
	if err != nil {
		return err
	}
	return listener.Close()
}
