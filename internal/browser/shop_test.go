//go:build browser

package browser

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/sluice/sluice/internal/fleettest"
	"github.com/sluice/sluice/internal/storetest"
)

// shop is one sale behind a proxy, which joins ingest and notifier as nginx does, and can misbehave.
type shop struct {
	t        *testing.T
	f        *fleettest.Fleet
	id, URL  string
	upstream http.Handler

	mu     sync.Mutex
	faults map[string]http.HandlerFunc
	asked  []string
}

func newShop(t *testing.T, f *fleettest.Fleet, id, terms string) *shop {
	t.Helper()
	f.Sale(id, terms)
	s := &shop{t: t, f: f, id: id, faults: map[string]http.HandlerFunc{}}
	s.upstream = &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			to := f.Ingest
			if strings.HasSuffix(r.In.URL.Path, "/events") {
				to = f.Notifier
			}
			target, _ := url.Parse(to.URL)
			r.SetURL(target)
		},
		Transport:    &http.Transport{DisableKeepAlives: true},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
	}
	proxy := httptest.NewServer(s)
	t.Cleanup(func() {
		proxy.CloseClientConnections()
		proxy.Close()
	})
	s.URL = proxy.URL + "/s/" + id
	storetest.Eventually(t, "ingest is ready for the sale", func() bool {
		return f.Shopper(id, "early-bird").Do(http.MethodGet, "/me", "").HTTP == http.StatusOK
	})
	return s
}

func (s *shop) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	s.asked = append(s.asked, r.URL.Path)
	handler := s.upstream
	for suffix, fault := range s.faults {
		if fault != nil && strings.HasSuffix(r.URL.Path, suffix) {
			handler = fault
		}
	}
	s.mu.Unlock()
	handler.ServeHTTP(w, r)
}

// fault gives the paths with this ending to another handler, or back to Sluice if that is nil.
func (s *shop) fault(suffix string, handler http.HandlerFunc) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults[suffix] = handler
}

// loseAnswer lets Sluice do the work, and gives the browser a proxy's error page.
func (s *shop) loseAnswer(w http.ResponseWriter, r *http.Request) {
	s.upstream.ServeHTTP(httptest.NewRecorder(), r)
	w.WriteHeader(http.StatusBadGateway)
	_, _ = io.WriteString(w, "<h1>Bad Gateway</h1>")
}

// requests counts the requests so far whose path has this ending.
func (s *shop) requests(suffix string) (n int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, path := range s.asked {
		if strings.HasSuffix(path, suffix) {
			n++
		}
	}
	return n
}

// visit opens the page in a new browser, as the shop's login would.
func (s *shop) visit(shopper string, failures ...any) *tab {
	s.t.Helper()
	return newTab(s.t).expect(failures...).open(s.URL + "#jwt=" + fleettest.Login(shopper))
}

func (s *shop) change(terms string) {
	s.t.Helper()
	s.f.Must(http.MethodPatch, "/v1/sales/"+s.id, terms, nil)
}

// wantOrders fails the test unless the sale has this many orders, once none is queued.
func (s *shop) wantOrders(want int) {
	s.t.Helper()
	s.f.AwaitDrained(s.id)
	if got := s.f.Count("SELECT count(*) FROM orders WHERE sale_id = $1", s.id); got != want {
		s.t.Fatalf("the sale has %d orders, want %d", got, want)
	}
}

func (b *tab) headline(text string) {
	b.t.Helper()
	b.see("#headline", text)
}

// pageModule is an expression for one of the page's own modules.
func pageModule(name string) string {
	return fmt.Sprintf("import(new URL(%q, document.querySelector('script').src))", name)
}
