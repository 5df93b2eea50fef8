package seal

import (
	"net"
	"net/netip"
	"strings"

	"golang.org/x/net/dns/dnsmessage"
)

// maxNames bounds the memory that a program can use up by asking for ever new names.
const maxNames = 10_000

func (n *network) serveDNS(conn net.PacketConn) {
	query := make([]byte, 1500)
	for {
		size, from, err := conn.ReadFrom(query)
		if err != nil {
			return
		}
		if reply, err := n.answer(query[:size]); err == nil {
			_, _ = conn.WriteTo(reply, from) // a resolver that gets no answer asks again
		}
	}
}

// answer gives each name an IPv4 address of its own, by which it is known when it is used.
func (n *network) answer(query []byte) ([]byte, error) {
	var parser dnsmessage.Parser
	header, err := parser.Start(query)
	if err != nil {
		return nil, err
	}
	question, err := parser.Question()
	if err != nil {
		return nil, err
	}
	header.Response, header.Authoritative, header.RecursionAvailable = true, true, true
	reply := dnsmessage.Message{Header: header, Questions: []dnsmessage.Question{question}}
	switch address, ok := n.resolve(strings.ToLower(strings.TrimSuffix(question.Name.String(), "."))); {
	case !ok:
		reply.RCode = dnsmessage.RCodeNameError
	case question.Type == dnsmessage.TypeA:
		reply.Answers = []dnsmessage.Resource{{
			Header: dnsmessage.ResourceHeader{Name: question.Name, Class: dnsmessage.ClassINET, TTL: 3600},
			Body:   &dnsmessage.AResource{A: address.As4()},
		}}
	}
	return reply.Pack()
}

func (n *network) resolve(name string) (netip.Addr, bool) {
	if name == "localhost" || strings.HasSuffix(name, ".localhost") {
		return netip.AddrFrom4([4]byte{127, 0, 0, 1}), true
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if address, ok := n.addresses[name]; ok {
		return address, true
	}
	if name == "" || strings.HasSuffix(name, ".arpa") || len(n.names) >= maxNames {
		return netip.Addr{}, false
	}
	if n.last = n.last.Next(); n.names == nil {
		n.last, n.names, n.addresses = firstAddress, map[netip.Addr]string{}, map[string]netip.Addr{}
	}
	n.addresses[name], n.names[n.last] = n.last, name
	n.answered = append(n.answered, Attempt{Protocol: DNS, Host: name, Answered: true})
	return n.last, true
}
