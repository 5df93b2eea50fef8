package policy

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
)

// unreachable holds the ranges that no policy can open: this host, and its links, where cloud metadata lives.
var unreachable = prefixes("0.0.0.0/8", "127.0.0.0/8", "169.254.0.0/16", "::/127", "fe80::/10", "fd00:ec2::254/128")

// internal holds the ranges that are not public, beyond those that netip knows.
var internal = prefixes("100.64.0.0/10", "192.0.0.0/24", "198.18.0.0/15", "240.0.0.0/4", "64:ff9b:1::/48")

// nat64 holds the IPv6 addresses that a translator turns into the IPv4 address in their last four bytes.
var nat64 = netip.MustParsePrefix("64:ff9b::/96")

func prefixes(texts ...string) []netip.Prefix {
	ranges := make([]netip.Prefix, len(texts))
	for i, text := range texts {
		ranges[i] = netip.MustParsePrefix(text)
	}
	return ranges
}

func plain(address netip.Addr) netip.Addr {
	address = address.Unmap().WithZone("")
	if nat64.Contains(address) {
		return netip.AddrFrom4([4]byte(address.AsSlice()[12:]))
	}
	return address
}

func within(ranges []netip.Prefix, address netip.Addr) bool {
	return slices.ContainsFunc(ranges, func(p netip.Prefix) bool { return p.Contains(plain(address)) })
}

// Unreachable reports whether an address is closed to sandboxes under every policy.
func Unreachable(address netip.Addr) bool { return within(unreachable, address) }

// Reach says which addresses a request's host may resolve to. The zero value allows public ones.
type Reach struct {
	// Private also allows private addresses, as for a host that the policy names exactly.
	Private bool
	// Ranges, if there are any, holds the only addresses allowed.
	Ranges []netip.Prefix
}

// Allows reports whether a sandbox may be connected to an address.
func (r Reach) Allows(address netip.Addr) bool {
	switch {
	case Unreachable(address) || !plain(address).IsGlobalUnicast():
		return false
	case len(r.Ranges) > 0:
		return within(r.Ranges, address)
	}
	return r.Private || !plain(address).IsPrivate() && !within(internal, address)
}

// parseRange reads an item of allowed_ips.
func parseRange(text string) (netip.Prefix, error) {
	parsed, err := netip.ParsePrefix(text)
	if !strings.Contains(text, "/") {
		var address netip.Addr
		address, err = netip.ParseAddr(text)
		parsed = netip.PrefixFrom(address, address.BitLen())
	}
	if err != nil {
		return parsed, fmt.Errorf("%q is not an address or a CIDR range", text)
	}
	if slices.ContainsFunc(unreachable, parsed.Overlaps) {
		return parsed, fmt.Errorf("%q takes in loopback, link-local or unspecified addresses, which a sandbox never reaches", text)
	}
	return parsed, nil
}

func (e *Endpoint) ports() []int {
	if e.Port != 0 {
		return []int{e.Port}
	}
	return e.Ports
}
