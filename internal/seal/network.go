package seal

import (
	"cmp"
	"fmt"
	"net"
	"net/netip"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/forgerig/forgerig/internal/relay"
)

// Names get addresses from the range that is set aside for testing networks (RFC 2544).
var (
	// ownAddress is the seal's own. Without one, the C library decides that there is no IPv4.
	ownAddress   = netip.AddrFrom4([4]byte{198, 18, 0, 1})
	firstAddress = netip.AddrFrom4([4]byte{198, 18, 1, 1})
)

// The protocols of an Attempt.
const (
	TCP = "TCP"
	UDP = "UDP"
	DNS = "DNS"
)

// Attempt is a try at reaching something outside the seal.
type Attempt struct {
	Protocol string
	// Host is the name that the program asked for, or else the address.
	Host string
	Port int
	// Answered is set for a lookup, and for a connection to port 80 or 443. Of these, only the last
	// for each host is reported, and not until Settle: a request usually follows, and says more.
	Answered bool
}

// network is what a capturing command knows of the traffic in its seal.
type network struct {
	// HTTP and HTTPS accept the connections to ports 80 and 443 of every name and address.
	HTTP, HTTPS net.Listener

	mu        sync.Mutex
	report    func(Attempt)
	addresses map[string]netip.Addr
	names     map[netip.Addr]string
	last      netip.Addr
	answered  []Attempt
	refused   []int
}

// Refused returns the loopback ports at which a connection found nothing listening, in order.
// It leaves out those that have been in use since, such as that of a server that was starting.
func (n *network) Refused() []int {
	v4, _ := os.ReadFile("/proc/net/tcp")
	v6, _ := os.ReadFile("/proc/net/tcp6")
	sockets := string(v4) + string(v6)
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(n.refused), func(port int) bool {
		return port != 80 && port != 443 && strings.Contains(sockets, fmt.Sprintf(":%04X ", port))
	})
}

// sawLocked takes note of traffic. It returns false for that to the seal's own addresses.
func (n *network) sawLocked(protocol string, to netip.AddrPort, answered bool) bool {
	port := int(to.Port())
	if to.Addr().IsLoopback() || to.Addr() == ownAddress {
		if protocol == TCP && !slices.Contains(n.refused, port) {
			n.refused = append(n.refused, port)
		}
		return false
	}
	attempt := Attempt{protocol, cmp.Or(n.names[to.Addr()], to.Addr().String()), port, answered}
	n.answered = slices.DeleteFunc(n.answered, func(earlier Attempt) bool { return earlier.Host == attempt.Host })
	if answered {
		n.answered = append(n.answered, attempt)
	} else {
		n.report(attempt)
	}
	return true
}

// capturing is a listener on every address that leaves loopback looking unused.
type capturing struct {
	net.Listener
	network *network
}

func (l capturing) Accept() (net.Conn, error) {
	for {
		conn, err := l.Listener.Accept()
		if err != nil {
			return nil, err
		}
		to := conn.LocalAddr().(*net.TCPAddr).AddrPort()
		l.network.mu.Lock()
		outward := l.network.sawLocked(TCP, netip.AddrPortFrom(to.Addr().Unmap(), to.Port()), true)
		l.network.mu.Unlock()
		if outward {
			return conn, nil
		}
		relay.Reset(conn)
	}
}
