package storetest

import (
	"net"
	"net/url"
	"sync"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/local"
)

// Link is a TCP proxy on loopback that fails on demand. Faults add up, and last until Heal.
type Link struct {
	Addr string

	listener net.Listener
	workers  sync.WaitGroup

	mu      sync.Mutex
	changed *sync.Cond
	faults  faults
	conns   map[*linkConn]struct{}
}

type faults struct {
	cut, frozen, dropReplies bool
	delay                    time.Duration
	trap                     *trap
}

// trap waits for a request that contains certain bytes.
type trap struct {
	request []byte
	sprung  chan struct{}
}

// Proxy starts a link to upstream, a host and port.
func Proxy(t testing.TB, upstream string) *Link {
	t.Helper()
	link := newLink(t)
	link.serve(upstream)
	return link
}

// ProxyURL starts a link to the server in a store's URL, and returns the URL that leads through it.
func ProxyURL(t testing.TB, direct string) (string, *Link) {
	t.Helper()
	u, err := url.Parse(direct)
	must(t, err)
	link := Proxy(t, u.Host)
	u.Host = link.Addr
	return u.String(), link
}

// newLink has an address before it has an upstream, so that a broker can advertise it.
func newLink(t testing.TB) *Link {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", local.Loopback(0))
	must(t, err)
	l := &Link{Addr: listener.Addr().String(), listener: listener, conns: map[*linkConn]struct{}{}}
	l.changed = sync.NewCond(&l.mu)
	t.Cleanup(func() {
		check(t, listener.Close())
		l.Cut()
		l.workers.Wait()
	})
	return l
}

// Cut closes every connection, and new ones as they arrive.
func (l *Link) Cut() {
	l.change(func() {
		l.faults.cut = true
		for c := range l.conns {
			c.close()
		}
	})
}

// Freeze holds all traffic, as a suspended server would. Heal delivers it.
func (l *Link) Freeze() { l.change(func() { l.faults.frozen = true }) }

// DropReplies lets requests through and loses what the server sends.
func (l *Link) DropReplies() { l.change(func() { l.faults.dropReplies = true }) }

// Delay holds each piece of a reply for d.
func (l *Link) Delay(d time.Duration) { l.change(func() { l.faults.delay = d }) }

// DropReplyTo lets the next request that contains the given bytes through. When the server answers, the link drops
// that answer and the connection, and closes the returned channel. Other traffic passes.
func (l *Link) DropReplyTo(request string) <-chan struct{} {
	next := &trap{request: []byte(request), sprung: make(chan struct{})}
	l.change(func() { l.faults.trap = next })
	return next.sprung
}

// Heal ends all faults. It closes the connections that lost a reply, as no TCP stream goes on after a gap.
func (l *Link) Heal() {
	l.change(func() {
		l.faults = faults{}
		for c := range l.conns {
			if c.lostReply {
				c.close()
			}
		}
	})
}

func (l *Link) change(edit func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	edit()
	l.changed.Broadcast()
}
