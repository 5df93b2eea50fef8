package seal

import (
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"slices"

	"golang.org/x/sys/unix"
)

// socketsVariable tells a capturing command which descriptors it was given, as FIRST,COUNT.
const socketsVariable = "FORGERIG_SEAL_SOCKETS"

// The sockets that a capturing command is given, in order. The last is missing without IPv6.
const (
	socketHTTP = iota
	socketHTTPS
	socketDNS
	socketDatagrams
	socketRefusals
	socketRefusals6
)

// setUpNetwork sends the parent a listener for each way out, and returns the capturing sockets.
func setUpNetwork(control *net.UnixConn, p *plan) ([]uintptr, error) {
	if err := raiseLoopback(p.Capture); err != nil {
		return nil, fmt.Errorf("bring up loopback: %w", err)
	}
	for _, port := range p.Ports {
		err := sendListener(control, port, unix.AF_INET, &unix.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}, Port: port})
		if err != nil {
			return nil, fmt.Errorf("listen on port %d: %w", port, err)
		}
		_ = sendListener(control, port, unix.AF_INET6, &unix.SockaddrInet6{Addr: [16]byte{15: 1}, Port: port}) // IPv6 may be off
	}
	if !p.Capture {
		return nil, nil
	}
	if err := claimEveryAddress(unix.AF_INET); err != nil {
		return nil, fmt.Errorf("add a route: %w", err)
	}
	_ = claimEveryAddress(unix.AF_INET6)
	return openCapturingSockets()
}

func raiseLoopback(withOwnAddress bool) error {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	flags, _ := unix.NewIfreq("lo")
	flags.SetUint16(unix.IFF_UP)
	if err := unix.IoctlIfreq(fd, unix.SIOCSIFFLAGS, flags); err != nil || !withOwnAddress {
		return err
	}
	address, _ := unix.NewIfreq("lo:1")
	return errors.Join(address.SetInet4Addr(ownAddress.AsSlice()), unix.IoctlIfreq(fd, unix.SIOCSIFADDR, address))
}

// claimEveryAddress does what `ip route add local default dev lo` does. A packet to any address is
// then delivered inside the seal, where it can be seen, instead of failing for want of a route.
func claimEveryAddress(family uint8) error {
	fd, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_RAW|unix.SOCK_CLOEXEC, unix.NETLINK_ROUTE)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	request := struct {
		Header    unix.NlMsghdr
		Route     unix.RtMsg
		Attribute unix.RtAttr
		Interface uint32
	}{
		unix.NlMsghdr{Type: unix.RTM_NEWROUTE, Flags: unix.NLM_F_REQUEST | unix.NLM_F_CREATE | unix.NLM_F_ACK},
		unix.RtMsg{Family: family, Table: unix.RT_TABLE_LOCAL, Protocol: unix.RTPROT_BOOT, Scope: unix.RT_SCOPE_HOST, Type: unix.RTN_LOCAL},
		unix.RtAttr{Len: unix.SizeofRtAttr + 4, Type: unix.RTA_OIF},
		1, // loopback, in every namespace
	}
	request.Header.Len = uint32(binary.Size(request))
	message, err := binary.Append(nil, binary.NativeEndian, request)
	if err != nil {
		return err
	}
	if _, err := unix.Write(fd, message); err != nil {
		return err
	}
	if _, err := unix.Read(fd, message); err != nil {
		return err
	}
	if code := int32(binary.NativeEndian.Uint32(message[unix.SizeofNlMsghdr:])); code != 0 {
		return unix.Errno(-code)
	}
	return nil
}

func openCapturingSockets() ([]uintptr, error) {
	var sockets []uintptr
	keep := func(fd int, err error) error {
		if err == nil {
			sockets = append(sockets, uintptr(fd))
		}
		return err
	}
	err := errors.Join(
		keep(listenEverywhere(80)),
		keep(listenEverywhere(443)),
		keep(bind(unix.AF_INET, unix.SOCK_DGRAM, &unix.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}, Port: 53})),
		keep(tap(unix.AF_INET, unix.IPPROTO_UDP, outboundFilter)),
		keep(tap(unix.AF_INET, unix.IPPROTO_TCP, slices.Concat(skipIPv4Header, refusalFilter))),
	)
	_ = keep(tap(unix.AF_INET6, unix.IPPROTO_TCP, refusalFilter))
	return sockets, err
}

func listenEverywhere(port int) (int, error) {
	fd, err := bind(unix.AF_INET6, unix.SOCK_STREAM, &unix.SockaddrInet6{Port: port})
	if err != nil {
		return bind(unix.AF_INET, unix.SOCK_STREAM, &unix.SockaddrInet4{Port: port})
	}
	return fd, nil
}

func sendListener(control *net.UnixConn, port, family int, address unix.Sockaddr) error {
	fd, err := bind(family, unix.SOCK_STREAM, address)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	_, _, err = control.WriteMsgUnix(fmt.Appendf(nil, "%c%d", replyListener, port), unix.UnixRights(fd), nil)
	return err
}

// bind opens a socket at an address, and listens on it if it is a stream.
func bind(family, kind int, address unix.Sockaddr) (int, error) {
	fd, err := unix.Socket(family, kind|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return 0, err
	}
	// So that ports 80 and 443 of loopback can lead out, while those of other addresses are captured.
	err = errors.Join(unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_REUSEPORT, 1), unix.Bind(fd, address))
	if err == nil && kind == unix.SOCK_STREAM {
		err = unix.Listen(fd, unix.SOMAXCONN)
	}
	if err != nil {
		_ = unix.Close(fd)
	}
	return fd, err
}

// tapSize is how much of a packet a tap keeps: the longest IPv4 header, and the ports after it.
const tapSize = 64

var (
	skipIPv4Header = []unix.SockFilter{{Code: unix.BPF_LDX | unix.BPF_B | unix.BPF_MSH}}
	// refusalFilter keeps the kernel's answer to a connection that nothing listens for:
	// a segment with the flags RST and ACK and the sequence number 0.
	refusalFilter = []unix.SockFilter{
		{Code: unix.BPF_LD | unix.BPF_B | unix.BPF_IND, K: 13},
		{Code: unix.BPF_JMP | unix.BPF_JEQ, K: 0x14, Jf: 3},
		{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_IND, K: 4},
		{Code: unix.BPF_JMP | unix.BPF_JEQ, K: 0, Jf: 1},
		{Code: unix.BPF_RET, K: tapSize},
		{Code: unix.BPF_RET},
	}
	// outboundFilter keeps the IPv4 packets that are not for 127.0.0.0/8.
	outboundFilter = []unix.SockFilter{
		{Code: unix.BPF_LD | unix.BPF_B | unix.BPF_ABS, K: 16},
		{Code: unix.BPF_JMP | unix.BPF_JEQ, K: 127, Jt: 1},
		{Code: unix.BPF_RET, K: tapSize},
		{Code: unix.BPF_RET},
	}
)

// tap opens a socket that gets a copy of each of the seal's own packets that the filter keeps.
func tap(family, protocol int, filter []unix.SockFilter) (int, error) {
	fd, err := unix.Socket(family, unix.SOCK_RAW|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, protocol)
	if err != nil {
		return 0, err
	}
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	return fd, unix.SetsockoptSockFprog(fd, unix.SOL_SOCKET, unix.SO_ATTACH_FILTER, &program)
}
