package wire

import (
	"net/netip"
	"net/url"
	"strings"
)

// DefaultPorts holds the port of a URL that names none, by scheme.
var DefaultPorts = map[string]string{"http": "80", "https": "443"}

// Host returns a URL's host in lower case, and without a default port.
func Host(u *url.URL) string {
	return strings.TrimSuffix(strings.ToLower(u.Host), ":"+DefaultPorts[u.Scheme])
}

// Origin returns a URL's origin as a browser writes it.
func Origin(u *url.URL) string { return u.Scheme + "://" + Host(u) }

// Subscriber returns the address that a caller is counted by. One IPv6 host usually owns a whole /64.
func Subscriber(addr netip.Addr) netip.Addr {
	if addr = addr.Unmap(); addr.Is6() {
		return netip.PrefixFrom(addr, 64).Masked().Addr()
	}
	return addr
}
