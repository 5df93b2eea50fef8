package seal

import (
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// Network is the inside of a seal that was started with Capture. It lasts as long as the process.
type Network struct {
	network
	dns  net.PacketConn
	taps []packetTap
}

type packetTap struct {
	protocol string
	socket   syscall.RawConn
}

// Captured takes over the network of the seal whose command this process is. It returns nil if
// there is none, or if it has been taken. Call it before starting any child.
func Captured() (*Network, error) {
	var first, count int
	if _, err := fmt.Sscanf(os.Getenv(socketsVariable), "%d,%d", &first, &count); err != nil {
		return nil, nil
	}
	n := &Network{}
	n.report = func(Attempt) {}
	plain, plainErr := adopt(first+socketHTTP, net.FileListener)
	secure, secureErr := adopt(first+socketHTTPS, net.FileListener)
	dns, dnsErr := adopt(first+socketDNS, net.FilePacketConn)
	if err := errors.Join(plainErr, secureErr, dnsErr, os.Unsetenv(socketsVariable)); err != nil {
		return nil, fmt.Errorf("take over the seal's network: %w", err)
	}
	n.HTTP, n.HTTPS, n.dns = capturing{plain, &n.network}, capturing{secure, &n.network}, dns
	for socket := socketDatagrams; socket < count; socket++ {
		unix.CloseOnExec(first + socket)
		raw, err := os.NewFile(uintptr(first+socket), "tap").SyscallConn()
		if err != nil {
			return nil, fmt.Errorf("take over the seal's network: %w", err)
		}
		t := packetTap{TCP, raw}
		if socket == socketDatagrams {
			t.protocol = UDP
		}
		n.taps = append(n.taps, t)
	}
	return n, nil
}

// Watch starts to answer for every name, and to report attempts, one at a time.
func (n *Network) Watch(report func(Attempt)) {
	n.mu.Lock()
	n.report = report
	n.mu.Unlock()
	go n.serveDNS(n.dns)
	for _, t := range n.taps {
		go func() {
			_ = t.socket.Read(func(fd uintptr) bool {
				n.drain(t.protocol, fd)
				return false // wait for more
			})
		}()
	}
}

// Settle returns once every attempt so far has been reported. The kernel hands a tap its copy of
// a packet before the program sees the outcome, so none that a finished program made is missed.
func (n *Network) Settle() {
	for _, t := range n.taps {
		_ = t.socket.Control(func(fd uintptr) { n.drain(t.protocol, fd) })
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, attempt := range n.answered {
		n.report(attempt)
	}
	n.answered = nil
}

func (n *Network) drain(protocol string, fd uintptr) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for {
		var packet [tapSize]byte
		_, from, err := unix.Recvfrom(int(fd), packet[:], unix.MSG_DONTWAIT)
		if err != nil {
			return
		}
		n.sawLocked(protocol, target(protocol, packet, from), false)
	}
}

// target returns where a program meant to go: the sender of a refusal, or the addressee of a datagram.
func target(protocol string, packet [tapSize]byte, from unix.Sockaddr) netip.AddrPort {
	if v6, ok := from.(*unix.SockaddrInet6); ok { // these packets come without their IP header
		return netip.AddrPortFrom(netip.AddrFrom16(v6.Addr), binary.BigEndian.Uint16(packet[:]))
	}
	address, port := packet[12:], packet[packet[0]&0xf*4:]
	if protocol == UDP {
		address, port = address[4:], port[2:]
	}
	return netip.AddrPortFrom(netip.AddrFrom4([4]byte(address)), binary.BigEndian.Uint16(port))
}
