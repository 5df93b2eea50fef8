package script

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/forgerig/forgerig/internal/freeport"
	"github.com/forgerig/forgerig/internal/httpkit"
)

const readyInterval = 5 * time.Millisecond

func (s *Session) cmdReady(_ bool, args []string) {
	if len(args) != 1 {
		s.Invalidf("usage: ready URL|ADDRESS|FILE")
	}
	probe := func() error { _, err := os.Stat(s.MkAbs(args[0])); return err }
	if address, isAddress, err := loopbackAddress(args[0]); err != nil {
		s.Invalidf("%v", err)
	} else if isAddress {
		probe = func() error { return accepts(s.ctx, address) }
		if len(s.started) > 0 { // with no program, it must be the host's
			s.notePort(address[strings.LastIndexByte(address, ':')+1:])
		}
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
	if !httpkit.IsLoopback(host) {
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
	port, lock, err := freeport.Reserve()
	s.Check(err)
	s.Defer(func() { _ = lock.Close() })
	s.Setenv(args[0], port)
	s.notePort(port)
}

func (s *Session) notePort(port string) {
	number, _ := strconv.Atoi(port) // the callers have checked it
	s.ownPorts = append(s.ownPorts, number)
}
