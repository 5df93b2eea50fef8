// Package freeport finds a loopback port for a server that another program will start.
package freeport

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"strconv"
)

const (
	// Ports come from below the range that systems hand out themselves, so that no connection
	// of a parallel scenario takes one before the server has bound it.
	first, count = 20000, 10000
	attempts     = 100
)

// Reserve returns a free TCP port. Until the lock is closed, no other caller on the machine gets
// that port: the lock is the UDP port of the same number.
func Reserve() (port string, lock io.Closer, err error) {
	for range attempts {
		port = strconv.Itoa(first + rand.IntN(count)) //nolint:gosec // no secret
		if lock, err = reserve("127.0.0.1:" + port); err == nil {
			return port, lock, nil
		}
	}
	return "", nil, fmt.Errorf("found no free port: %w", err)
}

func reserve(address string) (io.Closer, error) {
	lock, err := net.ListenPacket("udp", address)
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		_ = lock.Close()
		return nil, err
	}
	return lock, listener.Close()
}
