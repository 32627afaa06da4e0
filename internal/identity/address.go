package identity

import (
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/sale"
)

// Address returns the client's address: the peer's or, behind trusted proxies, the last hop
// of X-Forwarded-For that is not one of them. Whatever stands before that hop, the client wrote.
func (v *Verifier) Address(r *http.Request) netip.Addr {
	address := parseHop(r.RemoteAddr)
	lines := r.Header["X-Forwarded-For"]
	if len(lines) > 0 && !v.trusts(address) {
		v.strayHeader.Do(func() {
			v.log.Warn("ignoring X-Forwarded-For from a peer that is not in SLUICE_TRUSTED_PROXIES; "+
				"if the peer is your proxy, all shoppers count as one address until you add it", "peer", address)
		})
		return address
	}
	for hops := strings.Join(lines, ","); hops != "" && v.trusts(address); {
		comma := strings.LastIndexByte(hops, ',')
		hop := parseHop(strings.TrimSpace(hops[comma+1:]))
		if !hop.IsValid() {
			break
		}
		address, hops = hop, hops[:max(comma, 0)]
	}
	return address
}

// Network returns what limits count by: an IPv4 address, or the /64 of an IPv6 one.
func Network(a netip.Addr) string {
	if a = a.Unmap(); a.Is6() {
		return netip.PrefixFrom(a, sale.HomeBits).Masked().String()
	}
	return a.String()
}

func (v *Verifier) trusts(a netip.Addr) bool {
	return slices.ContainsFunc(v.proxies, func(p netip.Prefix) bool { return p.Contains(a) })
}

// parseHop reads an address with or without a port. It returns the zero address for anything else.
func parseHop(text string) netip.Addr {
	withPort, err := netip.ParseAddrPort(text)
	a := withPort.Addr()
	if err != nil {
		a, _ = netip.ParseAddr(strings.Trim(text, "[]"))
	}
	return a.Unmap().WithZone("")
}

func parseProxies(list []string) ([]netip.Prefix, error) {
	var proxies []netip.Prefix
	for _, text := range list {
		if text = strings.TrimSpace(text); text == "" {
			continue
		}
		prefix, _ := netip.ParsePrefix(text)
		if a, err := netip.ParseAddr(text); err == nil {
			prefix = netip.PrefixFrom(a.Unmap(), a.Unmap().BitLen())
		}
		if !prefix.IsValid() || prefix.Addr().Is4In6() {
			return nil, fmt.Errorf("%q is not an address or a range such as 10.0.0.7, 10.0.0.0/8 or fd00::/8", text)
		}
		proxies = append(proxies, prefix)
	}
	return proxies, nil
}
