package identity

import (
	"log/slog"
	"net/http"
	"net/netip"
	"strings"
	"testing"
)

func from(peer string, forwarded ...string) *http.Request {
	return &http.Request{RemoteAddr: peer, Header: http.Header{"X-Forwarded-For": forwarded}}
}

func TestAddress(t *testing.T) {
	v := verifier(t, Config{Guests: true, TrustedProxies: []string{"10.0.0.0/8", " fd00::1 ", ""}})
	for _, c := range []struct {
		r    *http.Request
		want string
	}{
		{from("203.0.113.9:1"), "203.0.113.9"},
		{from("[::ffff:203.0.113.9]:1"), "203.0.113.9"},
		{from("203.0.113.9:1", "198.51.100.1"), "203.0.113.9"},
		{from("10.0.0.1:1"), "10.0.0.1"},
		{from("10.0.0.1:1", "198.51.100.1, 203.0.113.9,10.0.0.2"), "203.0.113.9"},
		{from("10.0.0.1:1", "198.51.100.1", "203.0.113.9", "10.0.0.2"), "203.0.113.9"},
		{from("10.0.0.1:1", "10.0.0.3, 10.0.0.2"), "10.0.0.3"},
		{from("10.0.0.1:1", "198.51.100.1, unknown"), "10.0.0.1"},
		{from("10.0.0.1:1", "junk, 203.0.113.9:4711"), "203.0.113.9"},
		{from("[::ffff:10.0.0.1]:1", "::ffff:203.0.113.9"), "203.0.113.9"},
		{from("[fd00::1%eth0]:1", "[2001:db8::7]"), "2001:db8::7"},
	} {
		if got := v.Address(c.r).String(); got != c.want {
			t.Errorf("%s %q: got %s, want %s", c.r.RemoteAddr, c.r.Header, got, c.want)
		}
	}
}

func TestAStrayHeaderIsLoggedOnce(t *testing.T) {
	var log strings.Builder
	v := verifier(t, Config{Guests: true, TrustedProxies: []string{"10.0.0.1"}})
	v.log = slog.New(slog.NewTextHandler(&log, nil))
	v.Address(from("10.0.0.1:1", "198.51.100.1"))
	v.Address(from("203.0.113.9:1"))
	if log.Len() > 0 {
		t.Errorf("logged without cause: %s", &log)
	}
	for range 2 {
		v.Address(from("203.0.113.9:1", "198.51.100.1"))
	}
	if strings.Count(log.String(), "SLUICE_TRUSTED_PROXIES") != 1 {
		t.Errorf("got %q", &log)
	}
}

func TestNetwork(t *testing.T) {
	for address, want := range map[string]string{
		"203.0.113.9": "203.0.113.9", "::ffff:203.0.113.9": "203.0.113.9", "2001:db8:1:2:3:4:5:6": "2001:db8:1:2::/64",
	} {
		if got := Network(netip.MustParseAddr(address)); got != want {
			t.Errorf("%s: got %s, want %s", address, got, want)
		}
	}
}

func FuzzAClientCannotChooseItsAddress(f *testing.F) {
	for _, seed := range []string{"", "198.51.100.1", "10.0.0.2, unknown", "[fe80::1%eth0]:80,,"} {
		f.Add(seed)
	}
	v := verifier(f, Config{Guests: true, TrustedProxies: []string{"10.0.0.0/8"}})
	f.Fuzz(func(t *testing.T, written string) {
		if got := v.Address(from("10.0.0.1:1", written+", 203.0.113.9")); got.String() != "203.0.113.9" {
			t.Errorf("behind a proxy, got %s", got)
		}
		if got := v.Address(from("10.0.0.1:1", written)); !got.IsValid() || got.Is4In6() || got.Zone() != "" {
			t.Errorf("as the proxy's own word, got %s", got)
		}
	})
}
