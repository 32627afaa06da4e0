package e2e

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/fleettest"
	"github.com/sluice/sluice/internal/local"
	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/storetest"
)

func findNginx(t testing.TB) string {
	for _, name := range []string{"nginx", "/usr/sbin/nginx"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	if os.Getenv("CI") != "" {
		t.Fatal("nginx is not installed, and CI must test deploy/nginx.conf")
	}
	t.Skip("nginx is not installed, so deploy/nginx.conf is not tested")
	return ""
}

// startNginx runs deploy/nginx.conf with the fleet's addresses and deny file. changes are pairs of its text and a replacement.
func startNginx(f *fleettest.Fleet, second *fleettest.Service, changes ...string) *fleettest.Service {
	t, dir := f.T, f.T.TempDir()
	shipped, err := os.ReadFile(filepath.Join(fleettest.Root(), "deploy", "nginx.conf"))
	succeeds(t, err)
	host := func(s *fleettest.Service) string { return strings.TrimPrefix(s.URL, "http://") }
	proxy := &fleettest.Service{}
	if err := local.RetryPorts(func() error {
		listen := local.Loopback(local.FreePort())
		proxy.URL = "http://" + listen
		pairs := slices.Concat(fleettest.NginxIn(dir), []string{
			"listen 80", "listen " + listen, "127.0.0.1:8080", host(f.Ingest), "127.0.0.1:8090", host(second), "127.0.0.1:8082", host(f.Notifier),
		}, changes)
		for i := 0; i < len(pairs); i += 2 {
			if !strings.Contains(string(shipped), pairs[i]) {
				t.Fatalf("deploy/nginx.conf no longer holds %q", pairs[i])
			}
		}
		for name, text := range map[string]string{
			"nginx.conf":       strings.NewReplacer(pairs...).Replace(string(shipped)),
			"sluice-deny.conf": f.MustRun("block", "export"),
		} {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
				return err
			}
		}
		proxy.Process, err = local.StartProcess(t.Context(), local.Command{
			Name: "nginx", Path: findNginx(t), Log: filepath.Join(dir, "log"), Ready: "nginx/",
			Args: []string{"-e", "stderr", "-p", dir, "-c", filepath.Join(dir, "nginx.conf"), "-g", "daemon off;"},
		})
		return err
	}); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = proxy.Kill() })
	return proxy
}

func TestNginxInFrontOfTheFleet(t *testing.T) {
	t.Parallel()
	findNginx(t)
	f := fleettest.Start(t, "SLUICE_TRUSTED_PROXIES=127.0.0.1")
	second := f.Start("ingest")
	proxy := startNginx(f, second)
	f.Sale("drop", `{"stock": 100}`)
	f.Sale("homes", `{"stock": 100, "per_ip": 1}`)

	// Both ingests take orders.
	tally := fleettest.Tally(fleettest.Crowd(60, 20, func(i int) fleettest.Reply { return f.Shopper("drop", fmt.Sprint("s", i)).At(proxy).Buy(1, "") }))
	equal(t, "accepted", tally["202"], 60)
	const orders = `sluice_requests_total{code="ok",route="orders"}`
	equal(t, "both ingests took orders", f.Ingest.Metric(orders) > 0 && second.Metric(orders) > 0, true)

	// The sale is cached, but not for long, and what is personal never is.
	ann := f.Shopper("drop", "ann").At(proxy)
	storetest.Eventually(t, "the sale comes from the cache", func() bool { return ann.Do(http.MethodGet, "", "").Header.Get("X-Cache") == "HIT" })
	mentions(t, string(f.Shopper("drop", "s1").At(proxy).Do(http.MethodGet, "/me", "").Body), "order_id")
	equal(t, "another's tickets", strings.Contains(string(ann.Do(http.MethodGet, "/me", "").Body), "order_id"), false)

	// An event arrives while its stream is open.
	f.AwaitDrained("drop")
	f.Rules(`{"drain_paused": true}`)
	token := ann.Token()
	ticket := fleettest.Insist(func() fleettest.Reply { return ann.Order(token, 1, "") }).Ticket
	events := f.Stream(proxy, ticket.Ticket)
	equal(t, "the first event", (<-events).Status, sale.Queued)
	f.Rules(`{"drain_paused": false}`)
	for event := range events {
		if ticket = event; event.Status != sale.Queued {
			break
		}
	}
	equal(t, "the next status", ticket.Status, sale.Confirmed)
	storetest.Eventually(t, "the cached sale is renewed", func() bool { return ann.Do(http.MethodGet, "", "").Remaining == 39 })

	// A client's own forwarding header does not get through.
	equal(t, "the address's first order", shopperFrom(f, "homes", "bob", "203.0.113.1").At(proxy).Buy(1, "").HTTP, http.StatusAccepted)
	refused(t, shopperFrom(f, "homes", "eve", "203.0.113.2").At(proxy).Buy(1, ""), http.StatusConflict, sale.LimitReached)

	// The request cap refuses in Sluice's words, and never says no to an order.
	strict := ann.At(startNginx(f, second, "rate=500r/s", "rate=1r/m", "burst=2000", "burst=1"))
	awaitCode(t, sale.RateLimited, func() fleettest.Reply { return strict.Do(http.MethodGet, "/me", "") })
	refused(t, strict.Order(token, 1, ""), http.StatusServiceUnavailable, sale.OutcomeUnknown)

	// An open stream counts against the connection cap.
	narrow := startNginx(f, second, "connections 1000", "connections 1")
	<-f.Stream(narrow, ticket.Ticket)
	refused(t, ann.At(narrow).Do(http.MethodGet, "/me", ""), http.StatusTooManyRequests, sale.RateLimited)

	// The deny file stops newcomers, though Sluice has lifted the block since, and lets a retry through.
	f.MustRun("block", "add", "address", "127.0.0.0/8")
	denying := startNginx(f, second)
	f.MustRun("block", "remove", "address", "127.0.0.0/8")
	carl := f.Shopper("drop", "carl")
	awaitCode(t, "", carl.AskToken)
	awaitCode(t, "", carl.At(second).AskToken)
	refused(t, carl.At(denying).AskToken(), http.StatusForbidden, sale.Blocked)
	equal(t, "the retry's order", fleettest.Insist(func() fleettest.Reply { return ann.At(denying).Order(token, 1, "") }).OrderID, ticket.OrderID)

	// Losing an ingest loses no request.
	_ = second.Kill()
	for i := range 4 {
		equal(t, "a token from the ingest that is left", f.Shopper("drop", fmt.Sprint("late", i)).At(proxy).AskToken().HTTP, http.StatusCreated)
	}
}
